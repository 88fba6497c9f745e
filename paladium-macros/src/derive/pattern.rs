//! Taking a variant apart and putting one together, with the same syntax for every style of struct and enum.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::{Ident, Type};

use super::input::{Field, Input, Side, Style, Variant};

impl Input {
    /// A `match` on `self`, which binds each active field to its [`Field::own`].
    pub fn match_self(&self, side: &Side, body: impl Fn(&Variant) -> TokenStream) -> TokenStream {
        let arms = self.variants.iter().map(|variant| {
            let (pattern, body) = (variant.pattern(side, Field::own), body(variant));
            quote!(#pattern => { #body })
        });
        quote!(match self { #(#arms)* })
    }

    /// A `match` on `self` and the tangent `other`, which also binds each [`Field::other`]. `mixed` is for when they
    /// are at different variants.
    pub fn match_both(&self, side: &Side, body: impl Fn(&Variant) -> TokenStream, mixed: TokenStream) -> TokenStream {
        self.match_pair([side, &self.tangent], body, mixed)
    }

    /// The same, where `self` and `other` are of these two sides.
    pub fn match_pair(
        &self,
        sides: [&Side; 2],
        body: impl Fn(&Variant) -> TokenStream,
        mixed: TokenStream,
    ) -> TokenStream {
        let arms = self.variants.iter().map(|variant| {
            let (own, other) = (variant.pattern(sides[0], Field::own), variant.pattern(sides[1], Field::other));
            let body = body(variant);
            quote!((#own, #other) => { #body })
        });
        let mixed = (self.variants.len() > 1).then(|| quote!((__own, __other) => { #mixed }));
        quote!(match (self, __other) { #(#arms)* #mixed })
    }

    /// The tangent at `variant`, with `part` for each active field.
    pub fn construct(&self, variant: &Variant, part: impl Fn(&Field, &Type) -> TokenStream) -> TokenStream {
        let fields = variant.fields.iter().filter_map(|field| {
            let value = match &field.carrier {
                Some(carrier) if field.is_boxed => {
                    let (rt, part) = (&self.rt, part(field, carrier));
                    quote!(#rt::Box::new(#part))
                }
                Some(carrier) => part(field, carrier),
                None if variant.style == Style::Tuple => quote!(()),
                None => return None,
            };
            let member = &field.member;
            Some(quote!(#member: #value))
        });
        let path = variant.path(&self.tangent);
        quote!(#path { #(#fields),* })
    }
}

impl Variant {
    /// A pattern that binds each active field to its `binding`.
    pub fn pattern(&self, side: &Side, binding: fn(&Field) -> Ident) -> TokenStream {
        let (members, bindings): (Vec<_>, Vec<_>) =
            self.active().map(|(field, _)| (&field.member, binding(field))).unzip();
        let path = self.path(side);
        quote!(#path { #(#members: #bindings,)* .. })
    }

    /// `code` for each active field, one after another.
    pub fn each(&self, code: impl Fn(&Field, &Type) -> TokenStream) -> TokenStream {
        self.active().map(|(field, carrier)| code(field, carrier)).collect()
    }

    /// The path that constructs it.
    pub fn path(&self, side: &Side) -> TokenStream {
        let (ty, name) = (&side.name, self.name.iter());
        quote!(#ty #(::#name)*)
    }
}

impl Field {
    /// The name of this field of `self`. A pattern would read a plain name as a constant of the user's.
    pub fn own(&self) -> Ident {
        format_ident!("__own_{}", self.name(), span = Span::mixed_site())
    }

    /// The name of this field of `other`.
    pub fn other(&self) -> Ident {
        format_ident!("__other_{}", self.name(), span = Span::mixed_site())
    }

    /// The tangent that `stored` is or points to, as a place, from a place of the field's own type.
    pub fn unboxed(&self, stored: TokenStream) -> TokenStream {
        if self.is_boxed { quote!(*#stored) } else { stored }
    }
}
