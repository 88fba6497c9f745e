//! The types and bounds that a function's sweeps and public calls are declared with.

use paladium_ir::Mutability;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::spanned::Spanned;
use syn::{Ident, Type, parse_quote};

use crate::host::locate;
use crate::signature::{Parameter, Signature};
use crate::written::{Written, referent};

pub struct Interface<'a> {
    pub signature: &'a Signature,
    pub function: &'a syn::ItemFn,
    pub rt: TokenStream,
    /// The function's generics, with the bounds that its derivatives add.
    pub generics: syn::Generics,
    /// For each parameter, whether the sweeps give it a derivative. That may be more than `wrt` asks for.
    pub has_slot: Vec<bool>,
    floats: Vec<Ident>,
}

impl<'a> Interface<'a> {
    pub fn new(
        function: &'a syn::ItemFn,
        signature: &'a Signature,
        rt: TokenStream,
        floats: Vec<Ident>,
        has_slot: Vec<bool>,
    ) -> Self {
        let mut generics = signature.generics.clone();
        for name in signature.generics.type_params().map(|parameter| &parameter.ident) {
            if floats.contains(name) {
                generics.make_where_clause().predicates.push(parse_quote!(#name: #rt::Scalar));
            } else if signature.is_differentiated_in(name) {
                generics.make_where_clause().predicates.push(parse_quote!(#name: #rt::Differentiable));
            }
        }
        generics.make_where_clause();
        Interface { signature, function, rt, generics, has_slot, floats }
    }

    /// The `where` clause, open for further bounds.
    pub fn bounds(&self) -> TokenStream {
        let predicates = self.generics.where_clause.iter().flat_map(|clause| &clause.predicates);
        quote!(where #(#predicates,)*)
    }

    pub fn tangent(&self, ty: &Type) -> TokenStream {
        match Written::of(ty) {
            Written::Float(_) => ty.to_token_stream(),
            Written::Int(_) | Written::Bool => quote!(()),
            Written::Vec(item) | Written::Slice(item) => {
                let item = self.tangent(item);
                quote!(::std::vec::Vec<#item>)
            }
            Written::Array(item, len) => {
                let item = self.tangent(item);
                quote!([#item; #len])
            }
            Written::Tuple(parts) => {
                let parts = parts.into_iter().map(|part| self.tangent(part));
                quote!((#(#parts,)*))
            }
            Written::Maybe(payload, _) => {
                let payload = self.tangent(payload);
                quote!(::core::option::Option<#payload>)
            }
            Written::Ref(target, _) => self.tangent(target),
            Written::Other(ty) if self.floats.iter().any(|float| *float == ty.to_token_stream().to_string()) => {
                ty.to_token_stream()
            }
            Written::Other(_) | Written::Inferred => {
                let rt = &self.rt;
                locate(quote!(<#ty as #rt::Differentiable>::Tangent), ty.span())
            }
        }
    }

    /// The item type of a parameter that is a slice or a `Vec`.
    pub fn item_of(parameter: &Parameter) -> Option<&Type> {
        match Written::of(referent(&parameter.ty)) {
            Written::Vec(item) | Written::Slice(item) => Some(item),
            _ => None,
        }
    }

    /// Whether a parameter's slot is a slice. That of a `&mut Vec` is not, since its length can change.
    pub fn has_slice_slot(parameter: &Parameter) -> bool {
        let can_grow = matches!(Written::of(&parameter.ty), Written::Ref(target, Mutability::Mutable) if matches!(Written::of(target), Written::Vec(_)));
        Self::item_of(parameter).is_some() && !can_grow
    }

    /// What a buffer for a parameter's gradient points to.
    pub fn buffer(&self, parameter: &Parameter) -> TokenStream {
        match Self::item_of(parameter).map(|item| self.tangent(item)) {
            Some(item) => quote!([#item]),
            None => self.tangent(&parameter.ty),
        }
    }

    /// The plain function, as a value.
    pub fn function_value(&self) -> TokenStream {
        let (name, arguments) = (&self.function.sig.ident, self.generic_names(true));
        if arguments.is_empty() { quote!(#name) } else { quote!(#name::<#(#arguments),*>) }
    }

    /// The names of the type and const parameters that the user wrote, or of those that stand for `impl Trait`.
    pub fn generic_names(&self, written: bool) -> Vec<&Ident> {
        let is_written = |name: &Ident| self.function.sig.generics.params.iter().any(|own| name_of(own) == Some(name));
        self.generics.params.iter().filter_map(name_of).filter(|name| is_written(name) == written).collect()
    }

    /// What carries the generic arguments from a call's forward sweep to its backward one.
    pub fn site(&self) -> TokenStream {
        let (rt, written, implied) = (&self.rt, self.generic_names(true), self.generic_names(false));
        if written.is_empty() && implied.is_empty() {
            return quote!(#rt::Witness<()>);
        }
        quote!(#rt::Witness<(PaladiumGenerics<#(#written),*>, (#(*const #implied,)*))>)
    }

    /// The type that [`Interface::site`] uses, and the function through which a caller's turbofish reaches it.
    pub fn site_items(&self) -> (TokenStream, TokenStream) {
        let declare = |parameter: &syn::GenericParam| match parameter {
            syn::GenericParam::Type(syn::TypeParam { ident, .. }) => Some(quote!(#ident: ?::core::marker::Sized)),
            syn::GenericParam::Const(syn::ConstParam { ident, ty, .. }) => Some(quote!(const #ident: #ty)),
            syn::GenericParam::Lifetime(_) => None,
        };
        let (rt, generics, names) = (&self.rt, &self.function.sig.generics, self.generic_names(true));
        let (declared, types): (Vec<_>, _) =
            (generics.params.iter().filter_map(declare).collect(), generics.type_params().map(|ty| &ty.ident));
        if self.generics.params.iter().all(|parameter| name_of(parameter).is_none()) {
            return Default::default();
        }
        let holder = quote!(#[doc(hidden)] pub struct PaladiumGenerics<#(#declared),*>(#(::core::marker::PhantomData<#types>),*););
        (
            holder,
            quote!(#[doc(hidden)] pub fn with_generics<#(#declared),*>(_: #rt::Witness<(PaladiumGenerics<#(#names),*>, impl ::core::marker::Sized)>) {}),
        )
    }
}

fn name_of(parameter: &syn::GenericParam) -> Option<&Ident> {
    match parameter {
        syn::GenericParam::Type(syn::TypeParam { ident, .. })
        | syn::GenericParam::Const(syn::ConstParam { ident, .. }) => Some(ident),
        syn::GenericParam::Lifetime(_) => None,
    }
}
