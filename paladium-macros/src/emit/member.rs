//! The hidden methods that stand beside a function of an `impl` or a trait.

use paladium_ir::Mutability;
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::ext::IdentExt;

use super::contract::{Bodies, Declaration, SlotKind, attributes};
use super::{Derivatives, allow_all};
use crate::hidden;
use crate::host::private_ident;
use crate::item::Declared;
use crate::written::Written;

/// The resolver of the method `signature`, and what hands over its receiver if that is taken by value.
pub(super) fn method_resolvers(
    rt: &TokenStream,
    vis: &syn::Visibility,
    signature: &syn::Signature,
    sweeps: TokenStream,
) -> Option<TokenStream> {
    let (name, allow) = (signature.ident.unraw().to_string(), allow_all());
    let (resolver, take) = (hidden::resolver(&name), hidden::taker(&name));
    let (by, taker) = match Written::of(&signature.receiver()?.ty) {
        Written::Ref(_, Mutability::Shared) => (quote!(ByRef), None),
        Written::Ref(_, Mutability::Mutable) => (quote!(ByMut), None),
        _ => (
            quote!(ByValue),
            Some(
                quote!(#[doc(hidden)] #[inline(always)] #allow #vis fn #take(self) -> Self where Self: ::core::marker::Sized { self }),
            ),
        ),
    };
    Some(quote! {
        #[doc(hidden)] #allow
        #vis fn #resolver(&self) -> #rt::Method<#rt::#by, Self, #sweeps> where Self: ::core::marker::Sized { #rt::Callee::NEW }
        #taker
    })
}

/// The resolver of a method that is left out. It tells a caller how the method takes `self`.
pub fn passive_resolvers(rt: &TokenStream, vis: &syn::Visibility, signature: &syn::Signature) -> TokenStream {
    let lends = |input: &syn::FnArg| {
        let (syn::FnArg::Receiver(syn::Receiver { ty, .. }) | syn::FnArg::Typed(syn::PatType { ty, .. })) = input;
        matches!(Written::of(ty), Written::Ref(_, Mutability::Mutable))
    };
    let (arity, writes) = (signature.inputs.len(), signature.inputs.iter().any(lends));
    method_resolvers(rt, vis, signature, quote!(#rt::Plain<#arity, #writes>)).unwrap_or_default()
}

/// A statement that does not build once it is needed, and a value of any type.
fn fail(mode: &Ident, message: &str) -> TokenStream {
    quote!({
        fn missing<Mode, Any>(_: &Mode) -> Any {
            const { ::core::assert!(::core::mem::size_of::<*const Mode>() == 0, #message) }
            ::core::unreachable!()
        }
        missing(#mode)
    })
}

/// The hidden method of the trait `name` that only an annotated `impl` overrides.
pub fn annotation_guard(name: &Ident) -> TokenStream {
    let message =
        format!("a derivative goes through an `impl {name}` that has none; put `#[differentiable]` on that `impl`");
    let (guard, mode, allow) = (hidden::of_trait("annotated", "impl"), private_ident("mode"), allow_all());
    let body = fail(&mode, &message);
    quote!(#[doc(hidden)] #allow fn #guard<Mode>(#mode: &Mode) where Self: ::core::marker::Sized #body)
}

/// For a differentiable method that an `impl` marks as passive, what keeps it from the default's derivative.
pub fn passive_override(declared: &Declared) -> TokenStream {
    let message =
        format!("a derivative goes through the method `{}`, which this `impl` marks as `#[passive]`", declared.name);
    let (guard, mode, allow) = (hidden::of_trait("inherited", &declared.name), private_ident("mode"), allow_all());
    let body = fail(&mode, &message);
    quote!(#[doc(hidden)] #allow fn #guard<Mode>(#mode: &Mode) #body)
}

impl Derivatives {
    fn name(&self) -> String {
        self.function.sig.ident.unraw().to_string()
    }

    /// What a trait tells the `impl`s of this method.
    pub fn declared(&self) -> Declared {
        Declared { name: self.name(), slots: self.interface().slots, aux: self.signature.aux }
    }

    /// The bounds that the derivatives need beyond the function's own.
    pub fn added_bounds(&self) -> Vec<syn::WherePredicate> {
        self.interface().added
    }

    /// The methods through which a caller finds the sweeps.
    pub fn resolvers(&self, vis: &syn::Visibility) -> TokenStream {
        let (mut interface, sweeps, allow) = (self.interface(), self.sweeps_type(), allow_all());
        let types: Vec<_> = self.signature.parameters.iter().map(crate::signature::Parameter::plain_ty).collect();
        let (output, outer) =
            (&self.signature.output, self.signature.owner.as_ref().map(|owner| &owner.generics.params));
        // rustc cannot infer a generic argument that only a turbofish gives.
        interface.generics = crate::generics::needed_by(&quote!(#(#types)* #output #outer), &interface.generics);
        let (rt, generics, bounds) = (&interface.rt, interface.own_generics(), interface.member_bounds());
        let (of_method, resolver) =
            (method_resolvers(rt, vis, &self.function.sig, quote!(#sweeps)), hidden::path_resolver(&self.name()));
        let nested = self.nested_resolvers(vis);
        quote! {
            #of_method #nested
            #[doc(hidden)] #allow
            #vis fn #resolver #generics(&self, _: impl ::core::ops::FnOnce(#(#types),*) -> #output) -> #sweeps #bounds { #sweeps }
        }
    }

    /// The hidden methods of a trait for this function, with the code that `body` gives each.
    fn trait_methods(&self, slots: &[SlotKind], body: impl Fn(&Declaration) -> TokenStream) -> TokenStream {
        let (interface, attributes, allow) = (self.interface(), attributes(), allow_all());
        let (own, bounds) = (interface.own_generics(), interface.member_bounds());
        let define = |declaration: Declaration| {
            let generics = declaration.generics(&own);
            let (name, output, body) =
                (hidden::of_trait(declaration.name, &self.name()), &declaration.output, body(&declaration));
            let parameters =
                declaration.parameters.iter().filter(|(name, _)| name != "site").map(|(name, ty)| quote!(#name: #ty));
            quote!(#attributes #allow fn #name #generics(#(#parameters),*) -> #output #bounds { #body })
        };
        interface.declarations(&interface.argument_names(), slots).into_iter().map(define).collect()
    }

    /// A call of one of the sweeps from the hidden method of a trait, whose slots are of the `declared` kinds.
    fn hand_on(&self, declaration: &Declaration, declared: &[SlotKind]) -> TokenStream {
        let (interface, sweeps) = (self.interface(), self.sweeps_type());
        let (rt, site, name) = (&interface.rt, interface.site(), quote::format_ident!("{}", declaration.name));
        let adapt = |slots: &Ident| {
            let slot = |(at, (kind, parameter)): (usize, (&SlotKind, &crate::signature::Parameter))| {
                let (field, tangent) = (syn::Index::from(at), interface.tangent(&parameter.ty));
                match (kind, interface.slots[at]) {
                    (SlotKind::Passive, _) => quote!(#rt::Discard),
                    (SlotKind::Whole, SlotKind::Items) if declaration.has_directions() => {
                        quote!(#rt::DotSlot::<_, #tangent>::dots(&mut #slots.#field, 0))
                    }
                    (SlotKind::Whole, SlotKind::Items) => quote!(#rt::Slot::<#tangent>::tangent(&mut #slots.#field, 0)),
                    _ => quote!(#slots.#field),
                }
            };
            let adapted = declared.iter().zip(&self.signature.parameters).enumerate().map(slot);
            quote!((#(#adapted,)*))
        };
        let is_slots = |name: &&Ident| ["slots", "dots", "slot_dots"].iter().any(|slots| *name == slots);
        let names = declaration.parameters.iter().map(|(name, _)| name);
        let arguments = names.clone().map(|name| match name {
            _ if name == "site" => quote!(#rt::witness() as #site),
            _ if is_slots(&name) => adapt(name),
            _ => quote!(#name),
        });
        let tuples = names.filter(is_slots);
        quote!(#(let mut #tuples = #tuples;)* #sweeps.#name(#(#arguments),*))
    }

    /// The hidden methods in an `impl` of a trait that has `declared` this function.
    pub fn overrides(&self, declared: &Declared) -> TokenStream {
        self.trait_methods(&declared.slots, |declaration| self.hand_on(declaration, &declared.slots))
    }

    /// The hidden methods in the trait itself, which has the derivatives `default` if the function has a body there.
    pub fn provided(&self, default: Option<&Derivatives>) -> TokenStream {
        let (interface, mode, allow) = (self.interface(), private_ident("mode"), allow_all());
        let guards = [hidden::of_trait("annotated", "impl"), hidden::of_trait("inherited", &self.name())];
        let (owner, inherited, rt) = (interface.owner_path(), &guards[1], &interface.rt);
        let methods = self.trait_methods(&interface.slots, |declaration| match default {
            Some(default) if declaration.name == "is_repeatable" => default.hand_on(declaration, &interface.slots),
            None if declaration.name == "is_repeatable" => quote!(false),
            _ => {
                let call =
                    default.map_or(quote!(#rt::never()), |default| default.hand_on(declaration, &interface.slots));
                quote!(#(#owner::#guards(&#mode);)* #call)
            }
        });
        quote!(#[doc(hidden)] #[inline(always)] #allow fn #inherited<Mode>(_: &Mode) where Self: ::core::marker::Sized {} #methods)
    }

    /// The sweeps of a trait's method, which call its hidden methods.
    pub(super) fn dispatch(&self) -> Bodies {
        let interface = self.interface();
        let (owner, generics) =
            (interface.owner_path(), [interface.own_names(true), interface.own_names(false)].concat());
        interface.declarations(&interface.argument_names(), &interface.slots).map(|declaration| {
            let (name, directions) =
                (hidden::of_trait(declaration.name, &self.name()), declaration.has_directions().then(|| quote!(_)));
            let arguments = declaration.parameters.iter().map(|(name, _)| name).filter(|name| *name != "site");
            quote!({ #owner::#name::<#(#generics,)* #directions>(#(#arguments),*) })
        })
    }
}
