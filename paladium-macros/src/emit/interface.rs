//! The types and bounds that a function's sweeps and public calls are declared with.

use std::collections::HashMap;

use paladium_ir::Mutability;
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Ident, Type};

use super::contract::SlotKind;
use crate::hidden;
use crate::host::{locate, words};
use crate::lower::Lowered;
use crate::signature::{Owner, Parameter, Signature};
use crate::written::{Written, is_plainly_discrete, referent};

pub struct Interface<'a> {
    pub signature: &'a Signature,
    pub function: &'a syn::ItemFn,
    /// Its body, unless it has custom rules or was refused.
    pub lowered: Option<&'a Lowered>,
    pub rt: TokenStream,
    /// The function's generics, with the bounds that its derivatives add.
    pub generics: syn::Generics,
    /// Those bounds alone.
    pub added: Vec<syn::WherePredicate>,
    /// The slot that the sweeps take for each parameter. That may be more than `wrt` asks for.
    pub slots: Vec<SlotKind>,
    /// Tells the function's hidden items from those of the functions beside it.
    pub stem: &'a str,
    /// The generic parameters that are floats.
    pub floats: Vec<Ident>,
    /// For each closure parameter that has a derivative, by name, which of its arguments may have one.
    callbacks: HashMap<Ident, Vec<bool>>,
}

impl<'a> Interface<'a> {
    pub fn new(
        function: &'a syn::ItemFn,
        signature: &'a Signature,
        rt: TokenStream,
        lowered: Option<&'a Lowered>,
        stem: &'a str,
    ) -> Self {
        let names = signature.generics.type_params().map(|parameter| parameter.ident.clone());
        let floats: Vec<Ident> = lowered.map_or_else(
            || names.filter(|name| signature.is_generic_float(name)).collect(),
            |lowered| lowered.generic_floats.clone(),
        );
        let in_trait = signature.owner.as_ref().is_some_and(|owner| owner.is_trait);
        let callback = |(at, parameter): (usize, &Parameter)| {
            let inputs = parameter.closure.as_ref()?.inputs.iter();
            let declared = (in_trait && parameter.wants_captures)
                .then(|| inputs.map(|input| !is_plainly_discrete(input)).collect());
            Some((
                parameter.name.clone(),
                lowered.map_or(declared, |lowered| lowered.host.callbacks.get(&at).cloned())?,
            ))
        };
        let callbacks: HashMap<_, _> = signature.parameters.iter().enumerate().filter_map(callback).collect();
        let slot = |(at, parameter): (usize, &Parameter)| match lowered {
            _ if callbacks.contains_key(&parameter.name) => SlotKind::Callback,
            Some(lowered) if lowered.is_partial[at] => SlotKind::Partial,
            _ if !lowered.map_or(parameter.is_active, |lowered| lowered.function.params[at].active) => {
                SlotKind::Passive
            }
            _ if Self::has_slice_slot(parameter) => SlotKind::Items,
            _ => SlotKind::Whole,
        };
        let slots = signature.parameters.iter().enumerate().map(slot).collect();
        let (mut generics, added) = (signature.generics.clone(), signature.derivative_bounds(&rt, &floats));
        generics.make_where_clause().predicates.extend(added.iter().cloned());
        Interface { signature, function, lowered, rt, generics, added, slots, stem, floats, callbacks }
    }

    fn is_outer(&self, parameter: &syn::GenericParam) -> bool {
        let name = |parameter: &syn::GenericParam| {
            words(parameter)
                .first()
                .cloned()
                .filter(|word| word != "const")
                .or(name_of(parameter).map(Ident::to_string))
        };
        self.signature.owner.iter().flat_map(|owner| &owner.generics.params).any(|outer| name(outer) == name(parameter))
    }

    /// The generic parameters that the function's `impl` or trait does not declare.
    pub fn own_generics(&self) -> TokenStream {
        let mut generics = self.generics.clone();
        generics.params = generics.params.into_iter().filter(|parameter| !self.is_outer(parameter)).collect();
        generics.into_token_stream()
    }

    /// The `where` clause of a function that stands beside this one, open for further bounds.
    pub fn member_bounds(&self) -> TokenStream {
        let in_trait = self.signature.owner.as_ref().is_some_and(|owner| owner.is_trait);
        let (bounds, sized) = (self.bounds(), in_trait.then(|| quote!(Self: ::core::marker::Sized,)));
        quote!(#bounds #sized)
    }

    /// The tangents of the arguments and of the result of a closure parameter, if it has a derivative.
    pub fn callback_types(&self, parameter: &Parameter) -> Option<TokenStream> {
        let (rt, closure) = (&self.rt, parameter.closure.as_ref()?);
        let adjoint =
            |(input, &is_active): (&Type, &bool)| if is_active { self.tangent(input) } else { quote!(#rt::Sink) };
        let adjoints = closure.inputs.iter().zip(self.callbacks.get(&parameter.name)?).map(adjoint).collect();
        let (adjoints, seed) = (super::closure::list(rt, adjoints, |ty| quote!(<#ty>)), self.tangent(&closure.output));
        Some(quote!(#adjoints, #seed))
    }

    /// The `where` clause of a public call, which is given plain closures. It is open for further bounds.
    pub fn entry_bounds(&self) -> TokenStream {
        let (rt, bounds) = (&self.rt, self.member_bounds());
        let callbacks = self.signature.parameters.iter().filter_map(|parameter| self.callback_types(parameter));
        quote!(#bounds #(for<'paladium> #rt::Discard: #rt::Callback<#callbacks>,)*)
    }

    /// What the function's path starts with, if it has an owner.
    pub fn owner_path(&self) -> Option<TokenStream> {
        let Owner { ty, trait_path, .. } = self.signature.owner.as_ref()?;
        let trait_path = trait_path.iter();
        Some(quote!(<#ty #(as #trait_path)*>))
    }

    /// The name of one of the public calls.
    pub fn entry_name(&self, call: &str) -> Ident {
        let name = self.function.sig.ident.unraw();
        if self.signature.owner.is_some() { format_ident!("{name}_{call}") } else { format_ident!("{call}") }
    }

    /// The `where` clause, open for further bounds.
    pub fn bounds(&self) -> TokenStream {
        let predicates = self.generics.where_clause.iter().flat_map(|clause| &clause.predicates);
        quote!(where #(#predicates,)*)
    }

    pub fn tangent(&self, ty: &Type) -> TokenStream {
        // A trait's own bounds keep rustc from seeing through the tangent of `Self`.
        let is_implementor = |owner: &Owner| {
            owner.trait_path.is_some() && words(&owner.ty) == words(ty) && !owner.generics.params.is_empty()
        };
        match Written::of(ty) {
            Written::Vec(_) | Written::Array(..) | Written::Tuple(_) | Written::Maybe(..) | Written::Ref(..)
                if self.signature.owner.as_ref().is_some_and(is_implementor) =>
            {
                let rt = &self.rt;
                quote!(<#ty as #rt::Differentiable>::Tangent)
            }
            Written::Float(_) => ty.to_token_stream(),
            Written::Int(_) | Written::Bool => quote!(()),
            Written::Vec(item) | Written::Slice(item) => {
                let (rt, item) = (&self.rt, self.tangent(item));
                quote!(#rt::Vec<#item>)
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
            Written::Other(ty) if self.may_lack_derive(ty) => {
                let rt = &self.rt;
                locate(quote!(<#ty as #rt::Checked<{ #rt::check_parameter::<#ty>() }>>::Tangent), ty.span())
            }
            Written::Other(_) | Written::Inferred => {
                let rt = &self.rt;
                locate(quote!(<#ty as #rt::Differentiable>::Tangent), ty.span())
            }
        }
    }

    /// Whether `ty` is a plain name that no derive has been seen for. Its tangent is then spelt so that rustc gives one
    /// error if it has none, and not one for each call (`generated/derived.rs`).
    fn may_lack_derive(&self, ty: &Type) -> bool {
        let Type::Path(syn::TypePath { qself: None, path }) = ty else { return false };
        let is_known = |name: &Ident| {
            name == "Self" || self.generic_names().contains(&name) || crate::census::record(&name.to_string()).is_some()
        };
        path.get_ident().is_some_and(|name| !is_known(name))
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
        let (owner, name, arguments) = (self.owner_path().into_iter(), &self.function.sig.ident, self.own_names(true));
        let arguments = (!arguments.is_empty()).then(|| quote!(::<#(#arguments),*>));
        quote!(#(#owner::)* #name #arguments)
    }

    /// The function's own type and const parameters: those that the user wrote, or those that stand for `impl Trait`.
    pub fn own_names(&self, written: bool) -> Vec<&Ident> {
        let is_written = |name: &Ident| self.function.sig.generics.params.iter().any(|own| name_of(own) == Some(name));
        let own = self.generics.params.iter().filter(|parameter| !self.is_outer(parameter));
        own.filter_map(name_of).filter(|name| is_written(name) == written).collect()
    }

    /// The names of all the type and const parameters.
    pub fn generic_names(&self) -> Vec<&Ident> {
        self.generics.params.iter().filter_map(name_of).collect()
    }

    /// The types that hold the generic arguments which a turbofish gives, and the others, each with its parameters.
    fn holders(&self) -> [(Ident, Vec<&syn::GenericParam>); 2] {
        let written = self.own_names(true);
        let named = self.generics.params.iter().filter(|parameter| name_of(parameter).is_some());
        let (own, others) = named.partition(|parameter| name_of(parameter).is_some_and(|name| written.contains(&name)));
        [(hidden::item("generics", self.stem), own), (hidden::item("other_generics", self.stem), others)]
    }

    /// What carries the generic arguments from a call's forward sweep to its backward one.
    pub fn site(&self) -> TokenStream {
        self.site_of(|name| self.signature.stand_in_for(name).unwrap_or(quote!(#name)))
    }

    /// The same, as a sweep declares it that has no arguments to learn the generic ones from.
    pub fn bare_site(&self) -> TokenStream {
        self.site_of(|name| quote!(#name))
    }

    fn site_of(&self, argument: impl Fn(&Ident) -> TokenStream) -> TokenStream {
        let holders = self.holders().map(|(holder, parameters)| {
            let names = parameters.iter().copied().filter_map(name_of).map(&argument);
            if parameters.is_empty() { quote!(()) } else { quote!(#holder<#(#names),*>) }
        });
        let rt = &self.rt;
        quote!(#rt::Witness<(#(#holders),*)>)
    }

    /// The types that [`Interface::site`] uses, and the function through which a caller's turbofish reaches it.
    pub fn site_items(&self) -> (Vec<TokenStream>, Option<TokenStream>) {
        let declare = |parameters: &[&syn::GenericParam]| {
            let declared = parameters.iter().map(|parameter| match parameter {
                syn::GenericParam::Const(syn::ConstParam { ident, ty, .. }) => quote!(const #ident: #ty),
                _ => name_of(parameter).map(|name| quote!(#name: ?::core::marker::Sized)).unwrap_or_default(),
            });
            quote!(<#(#declared),*>)
        };
        let holder = |(name, parameters): &(Ident, Vec<&syn::GenericParam>)| {
            let types = parameters
                .iter()
                .copied()
                .filter(|parameter| matches!(parameter, syn::GenericParam::Type(_)))
                .filter_map(name_of);
            let declared = declare(parameters);
            (!parameters.is_empty())
                .then(|| quote!(#[doc(hidden)] pub struct #name #declared(#(::core::marker::PhantomData<#types>),*);))
        };
        let (rt, holders, names) = (&self.rt, self.holders(), self.own_names(true));
        let (own, declared) = (&holders[0].0, declare(&holders[0].1));
        let with_generics = (!names.is_empty()).then(|| {
            quote!(#[doc(hidden)] pub fn with_generics #declared(self, _: #rt::Witness<(#own<#(#names),*>, impl ::core::marker::Sized)>) {})
        });
        (holders.iter().filter_map(holder).collect(), with_generics)
    }
}

fn name_of(parameter: &syn::GenericParam) -> Option<&Ident> {
    match parameter {
        syn::GenericParam::Type(syn::TypeParam { ident, .. })
        | syn::GenericParam::Const(syn::ConstParam { ident, .. }) => Some(ident),
        syn::GenericParam::Lifetime(_) => None,
    }
}
