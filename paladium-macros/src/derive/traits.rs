//! Paladium's own traits, for the user's type and its tangent.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::parse_quote;

use super::bounds;
use super::input::{Field, Input, Side, Variant, implement};

/// `Differentiable` for either side, since a tangent is its own tangent.
pub fn differentiable(input: &Input, side: &Side) -> TokenStream {
    let (rt, tangent) = (&input.rt, input.tangent.ty());
    let pass = |field: &Field| {
        let checked = field.carrier.as_ref().filter(|_| side.name == input.value.name).and_then(|ty| input.checked(ty));
        checked.map(|checked| quote!(<() as #checked>::pass))
    };
    let call = |method: TokenStream, field: &Field, rest: TokenStream| {
        let (own, pass) = (field.own(), pass(field));
        quote!(#rt::Differentiable::#method(#pass(#own), #rest))
    };
    let zero = input.match_self(side, |variant| {
        input.construct(variant, |field, _| call(quote!(zero_tangent), field, TokenStream::new()))
    });
    let reset_part = |field: &Field| {
        let other = field.other();
        let part = field.unboxed(quote!(*#other));
        call(quote!(reset_tangent), field, quote!(&mut #part))
    };
    let reset = input.match_both(
        side,
        |variant| statements(variant, reset_part),
        quote!(*__other = #rt::Differentiable::zero_tangent(__own);),
    );
    let [visit, visit_mut] = [quote!(visit_floats), quote!(visit_floats_mut)].map(|method| {
        input.match_self(side, |variant| statements(variant, |field| call(method.clone(), field, quote!(__visit))))
    });
    let compare = |field: &Field, _: &syn::Type| {
        let (other, pass) = (field.other(), pass(field));
        let is_same = call(quote!(has_floats_of), field, quote!(#pass(#other)));
        quote!(&& #is_same)
    };
    let compare = |variant: &Variant| quote!(true).into_iter().chain(variant.each(compare)).collect();
    let is_same = input.match_pair([side, side], compare, quote!(false));
    let items = quote! {
        type Tangent = #tangent;

        #[inline(always)]
        fn zero_tangent(&self) -> #tangent { #zero }

        #[inline]
        fn reset_tangent(&self, __other: &mut #tangent) { #reset }

        #[inline]
        fn visit_floats(&self, __visit: &mut impl ::core::ops::FnMut(f64)) { #visit }

        #[inline]
        fn visit_floats_mut(&mut self, __visit: &mut impl ::core::ops::FnMut(&mut f64)) { #visit_mut }

        #[inline]
        fn has_floats_of(&self, __other: &Self) -> bool { #is_same }
    };
    side.implement(quote!(#rt::Differentiable), items)
}

/// `Tangent`.
pub fn tangent(input: &Input) -> TokenStream {
    let (rt, side) = (&input.rt, &input.tangent);
    let own = |field: &Field| {
        let own = field.own();
        field.unboxed(quote!(*#own))
    };
    let content = if input.active().next().is_some() { quote!(Floats) } else { quote!(Empty) };
    let empty = empty(input, finite(input));
    let add_part = |field: &Field| {
        let (own, other) = (own(field), field.unboxed(field.other().into_token_stream()));
        quote!(#rt::Tangent::add_tangent(&mut #own, #other))
    };
    // A derivative follows its value's variant, so of two tangents that differ, one is a zero with no shape.
    let add = input.match_both(
        side,
        |variant| statements(variant, add_part),
        quote!(if !#rt::is_all_zero(&__other) { *__own = __other; }),
    );
    let scale = input.match_self(side, |variant| {
        let parts = variant.active().map(|(field, _)| own(field));
        quote!(#(#rt::Tangent::scale_tangent(&mut #parts, __factor);)*)
    });
    let bits = input.match_self(side, |variant| {
        let parts = variant.active().map(|(field, _)| own(field));
        quote!(0 #(| #rt::Tangent::tangent_bits(&#parts, __bits))*)
    });
    let mismatch = mismatch(input);
    let items = quote! {
        type Content = #rt::#content;

        #[inline(always)]
        fn empty_tangent() -> Self { #empty }

        #[inline(always)]
        fn add_tangent(&mut self, __other: Self) { #add }

        #[inline(always)]
        fn scale_tangent(&mut self, __factor: impl #rt::Scalar) { #scale }

        #[inline(always)]
        fn tangent_bits(&self, __bits: impl ::core::ops::Fn(f64) -> u64 + ::core::marker::Copy) -> u64 { #bits }

        #[inline(always)]
        fn tangent_mismatch(&self, __other: &Self) -> ::core::option::Option<#rt::Mismatch> { #mismatch }
    };
    side.implement(quote!(#rt::Tangent), items)
}

/// A variant that does not hold its own type, so that an empty one ends.
fn finite(input: &Input) -> &Variant {
    let finite = input.variants.iter().find(|variant| variant.fields.iter().all(|field| !field.is_boxed));
    finite.unwrap_or(&input.variants[0])
}

/// `Blank`, for the user's type, wherever its fields allow it.
pub fn blank(input: &Input) -> TokenStream {
    let (rt, side, variant) = (&input.rt, &input.value, finite(input));
    let (mut generics, mut values) = (side.generics.clone(), Vec::new());
    for (at, Field { member, ty, .. }) in variant.fields.iter().enumerate() {
        generics.make_where_clause().predicates.push(parse_quote!(for<'__any> (#ty): #rt::BlankField<#at>));
        values.push(quote!(#member: #rt::BlankField::<#at>::blank_field()));
    }
    generics.make_where_clause().predicates.push(parse_quote!(for<'__any> Self: ::core::marker::Sized));
    let path = variant.path(side);
    let items = quote! {
        #[inline(always)]
        fn blank_value() -> Self { #path { #(#values),* } }
    };
    implement(&generics, quote!(#rt::Blank), side.ty(), items)
}

fn mismatch(input: &Input) -> TokenStream {
    let (rt, side) = (&input.rt, &input.tangent);
    let compare = |variant: &Variant| {
        let parts = variant.each(|field, _| {
            let [own, other] = [field.own(), field.other()].map(|name| field.unboxed(quote!(*#name)));
            quote!(.or_else(|| #rt::Tangent::tangent_mismatch(&#own, &#other)))
        });
        quote!(::core::option::Option::None #parts)
    };
    let paths = input.variants.iter().map(|variant| variant.path(side));
    let names = input.variants.iter().map(|variant| variant.name.as_ref().unwrap_or(&side.name).unraw().to_string());
    let mixed = quote! {
        let __name = |__tangent: &Self| match __tangent { #(#paths { .. } => #names,)* };
        ::core::option::Option::Some(#rt::Mismatch::Variants(__name(__own), __name(__other)))
    };
    input.match_both(side, compare, mixed)
}

/// `Field`, for every field of the user's type.
pub fn fields(input: &Input) -> TokenStream {
    input.variants.iter().flat_map(|variant| variant.fields.iter().map(|each| field(input, variant, each))).collect()
}

fn field(input: &Input, variant: &Variant, field: &Field) -> TokenStream {
    let (rt, side) = (&input.rt, &input.tangent);
    let key = |name: String| quote!({ #rt::key(#name) });
    let mut generics = side.generics.clone();
    let variant_key = match &variant.name {
        Some(name) => key(name.unraw().to_string()),
        None => {
            generics.params.push(parse_quote!(const __VARIANT: u64));
            quote!(__VARIANT)
        }
    };
    let (part, body) = match &field.carrier {
        None => (quote!(#rt::Sink), quote!(#rt::sink())),
        Some(carrier) if bounds::is_surely_public(carrier, &generics) => {
            (quote!(<#carrier as #rt::Differentiable>::Tangent), reach(input, variant, field))
        }
        Some(carrier) => {
            // An associated type may not name a private type, but a bound may.
            generics.params.push(parse_quote!(__Part: #rt::Tangent));
            generics
                .make_where_clause()
                .predicates
                .push(parse_quote!(for<'__any> #carrier: #rt::Differentiable<Tangent = __Part>));
            (quote!(__Part), reach(input, variant, field))
        }
    };
    let name_key = key(field.name());
    let items = quote! {
        type Part = #part;

        #[inline(always)]
        fn part(&mut self) -> &mut #part { #body }
    };
    let implementation = implement(&generics, quote!(#rt::Field<#variant_key, #name_key>), side.ty(), items);
    quote!(#[diagnostic::do_not_recommend] #implementation)
}

/// A `&mut` to an active field's tangent in `self`, which first turns to `variant`.
fn reach(input: &Input, variant: &Variant, field: &Field) -> TokenStream {
    let (path, member, own) = (variant.path(&input.tangent), &field.member, field.own());
    let part = field.unboxed(quote!(*#own));
    if input.variants.len() == 1 {
        return quote!(let #path { #member: #own, .. } = self; &mut #part);
    }
    let empty = empty(input, variant);
    quote! {
        if !::core::matches!(self, #path { .. }) {
            *self = #empty;
        }
        let #path { #member: #own, .. } = self else { ::core::unreachable!() };
        &mut #part
    }
}

fn empty(input: &Input, variant: &Variant) -> TokenStream {
    let rt = &input.rt;
    input.construct(variant, |_, _| quote!(#rt::Tangent::empty_tangent()))
}

/// `call` of each active field, as statements.
fn statements(variant: &Variant, call: impl Fn(&Field) -> TokenStream) -> TokenStream {
    let calls = variant.active().map(|(field, _)| call(field));
    quote!(#(#calls;)*)
}
