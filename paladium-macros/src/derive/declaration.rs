//! The tangent type, and the traits that `#[derive]` would give it but for the bounds that it adds.

use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::parse_quote;

use super::input::{Field, Input, Style, Variant, implement};

/// The declaration of the tangent type.
pub fn tangent(input: &Input) -> TokenStream {
    let (vis, name, generics) = (&input.vis, &input.tangent.name, &input.tangent.generics);
    let bounds = &generics.where_clause;
    let item = match input.variants.as_slice() {
        [only @ Variant { name: None, style, .. }] => {
            let fields = fields(input, only);
            match style {
                Style::Named => quote!(struct #name #generics #bounds #fields),
                Style::Tuple | Style::Unit => quote!(struct #name #generics #fields #bounds;),
            }
        }
        variants => {
            let variants = variants.iter().map(|variant| {
                let (name, fields) = (&variant.name, fields(input, variant));
                quote!(#[doc = "The tangent of the variant of this name."] #name #fields)
            });
            quote!(enum #name #generics #bounds { #(#variants),* })
        }
    };
    let doc = format!("The tangent of `{}`: the derivative in each of its fields.", input.value.name.unraw());
    quote! {
        #[doc = #doc]
        #[allow(dead_code, deprecated, nonstandard_style, private_bounds, private_interfaces, unreachable_pub)]
        #[allow(clippy::all, clippy::pedantic, clippy::nursery)]
        #vis #item
    }
}

fn fields(input: &Input, variant: &Variant) -> TokenStream {
    let fields = variant.fields.iter().filter_map(|field| {
        let (vis, member, doc) = (&field.vis, &field.member, format!("The derivative in `{}`.", field.name()));
        match (variant.style, stored(input, field)) {
            (Style::Named, ty) => ty.map(|ty| quote!(#[doc = #doc] #vis #member: #ty)),
            (_, Some(ty)) => Some(quote!(#[doc = #doc] #vis #ty)),
            (_, None) => Some(quote!(#[doc = "A passive field's place."] #vis ())),
        }
    });
    match variant.style {
        Style::Named => quote!({ #(#fields),* }),
        Style::Tuple => quote!((#(#fields),*)),
        Style::Unit => TokenStream::new(),
    }
}

/// The type of an active field in the tangent.
pub fn stored(input: &Input, field: &Field) -> Option<TokenStream> {
    let (rt, carrier) = (&input.rt, field.carrier.as_ref()?);
    let via = input.checked(carrier).unwrap_or_else(|| quote!(#rt::Differentiable));
    let tangent = quote!(<#carrier as #via>::Tangent);
    Some(if field.is_boxed { quote!(#rt::Box<#tangent>) } else { tangent })
}

/// `Clone`, `Debug`, `Default`, `PartialEq`, and `Copy` where the fields have it.
pub fn standard_traits(input: &Input) -> TokenStream {
    let (rt, side) = (&input.rt, &input.tangent);
    let clone = input.match_self(side, |variant| {
        input.construct(variant, |field, _| {
            let own = field.own();
            let part = field.unboxed(quote!(*#own));
            quote!(::core::clone::Clone::clone(&#part))
        })
    });
    let same = |variant: &Variant| {
        let (own, other): (Vec<_>, Vec<_>) = variant.active().map(|(field, _)| (field.own(), field.other())).unzip();
        quote!(true #(&& ::core::cmp::PartialEq::eq(#own, #other))*)
    };
    let eq = input.match_both(side, same, quote!(false));
    let debug = input.match_self(side, |variant| debug(input, variant));
    let impls = [
        side.implement(quote!(::core::clone::Clone), quote!(#[inline(always)] fn clone(&self) -> Self { #clone })),
        side.implement(quote!(::core::cmp::PartialEq), quote!(#[inline] fn eq(&self, __other: &Self) -> bool { #eq })),
        side.implement(
            quote!(::core::fmt::Debug),
            quote!(fn fmt(&self, __out: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result { #debug }),
        ),
        side.implement(
            quote!(::core::default::Default),
            quote!(#[inline] fn default() -> Self { #rt::Differentiable::zero_tangent(&#rt::empty::<Self>()) }),
        ),
    ];
    let copy = copy(input);
    quote!(#(#impls)* #copy)
}

fn debug(input: &Input, variant: &Variant) -> TokenStream {
    let name = variant.name.as_ref().unwrap_or(&input.tangent.name).unraw().to_string();
    if variant.style == Style::Named {
        let (names, parts): (Vec<_>, Vec<_>) = variant.active().map(|(field, _)| (field.name(), field.own())).unzip();
        return quote!(__out.debug_struct(#name) #(.field(#names, #parts))* .finish());
    }
    let parts = variant.fields.iter().map(|field| match (&field.carrier, field.own()) {
        (Some(_), own) => quote!(#own),
        (None, _) => quote!(&()),
    });
    quote!(__out.debug_tuple(#name) #(.field(#parts))* .finish())
}

fn copy(input: &Input) -> TokenStream {
    let mut generics = input.tangent.generics.clone();
    for ty in input.active().filter_map(|(field, _)| stored(input, field)) {
        // The `for` keeps a bound that is plainly false from being an error.
        generics.make_where_clause().predicates.push(parse_quote!(for<'__any> #ty: ::core::marker::Copy));
    }
    implement(&generics, quote!(::core::marker::Copy), input.tangent.ty(), TokenStream::new())
}
