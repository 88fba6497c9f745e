//! Functions that take or return an iterator of differentiated values, or a stand-in for a slice.
//!
//! Such a type has no tangent, so the function has no sweeps. It is a *template*: its [siblings](crate::siblings) lower
//! its body where they call it, as they do a closure's, and its iterators stay as lazy as they are in Rust.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::visit_mut::VisitMut;
use syn::{FnArg, Type, TypeParamBound};

use crate::generics::{FLOATS, bounds, bounds_of, trait_path};
use crate::host::{private_ident, words};
use crate::options::{Options, Wrt};
use crate::written::{self, Written, is_one_of, lent_items, trait_names};

/// The bounds under which a method means what it does on the type itself, as it will in the caller.
const TRANSPARENT: &str = "Iterator IntoIterator ExactSizeIterator DoubleEndedIterator AsRef Fn FnMut FnOnce Clone Copy \
    Debug Send Sync Sized";

/// What other code may ask of a differentiable function.
const CALLS: &str = "SWEEPS grad value_and_grad value_and_grad_into trace vjp pullback jvp jacobian jacobian_into hvp \
    hessian mermaid dot wgsl cuda";

/// What a type is known to be by its bounds alone.
enum Bounded {
    Iterator(Type),
    Slice(Type),
}

impl Bounded {
    fn of(ty: &Type, generics: &syn::Generics) -> Option<Bounded> {
        let bounds = own_bounds(ty, generics);
        let lent = lent_items(bounds.iter().copied())?;
        if trait_names(bounds).any(|name| name.ends_with("Iterator")) {
            return Some(Bounded::Iterator(lent));
        }
        matches!(Written::of(&lent), Written::Slice(_)).then_some(Bounded::Slice(lent))
    }
}

fn own_bounds<'a>(ty: &'a Type, generics: &'a syn::Generics) -> Vec<&'a TypeParamBound> {
    match ty {
        Type::ImplTrait(unnamed) => unnamed.bounds.iter().collect(),
        _ => bounds_of(generics, ty),
    }
}

fn parameters(signature: &syn::Signature) -> impl Iterator<Item = &syn::PatType> {
    signature.inputs.iter().filter_map(|input| if let FnArg::Typed(input) = input { Some(input) } else { None })
}

fn result(signature: &syn::Signature) -> Option<&Type> {
    if let syn::ReturnType::Type(_, ty) = &signature.output { Some(ty) } else { None }
}

/// A type or a constant of `generics` whose name is in `code`.
pub fn named_generic<'a>(generics: &'a syn::Generics, code: &impl ToTokens) -> Option<&'a syn::Ident> {
    let (constants, named) = (generics.const_params().map(|constant| &constant.ident), words(code));
    generics.type_params().map(|ty| &ty.ident).chain(constants).find(|name| named.contains(&name.unraw().to_string()))
}

/// Whether `function` needs to be a template, and can be one.
pub fn is_template(function @ syn::ItemFn { sig, block, .. }: &syn::ItemFn, options: &Options) -> bool {
    let names = |listed: &Wrt, input: &syn::PatType| words(&input.pat).contains(&listed.name.unraw().to_string());
    let is_wanted = |input| options.wrt.as_ref().is_none_or(|wrt| wrt.iter().any(|listed| names(listed, input)));
    let hides_floats = |input: &syn::PatType| match Bounded::of(written::referent(&input.ty), &sig.generics) {
        Some(Bounded::Iterator(lent) | Bounded::Slice(lent)) => !written::is_plainly_discrete(&lent),
        None => false,
    };
    let is_needed = match result(sig).filter(|ty| words(ty).contains(&"impl".into())) {
        Some(ty) => matches!(Bounded::of(ty, &sig.generics), Some(Bounded::Iterator(_))),
        None => parameters(sig).any(|input| hides_floats(input) && is_wanted(input)),
    };
    let is_ordinary = sig.asyncness.is_none() && sig.unsafety.is_none() && sig.receiver().is_none();
    is_needed
        && is_ordinary
        && options.asks_only_for_derivatives()
        && options.wrt.iter().flatten().all(|listed| parameters(sig).any(|input| names(listed, input)))
        && has_transparent_bounds(function)
        && named_generic(&sig.generics, block).is_none()
        && !words(block).iter().any(|word| is_one_of("cfg static thread_local", word))
}

fn has_transparent_bounds(syn::ItemFn { sig, .. }: &syn::ItemFn) -> bool {
    let unnamed = parameters(sig).flat_map(|input| own_bounds(written::referent(&input.ty), &sig.generics));
    let all = bounds(&sig.generics).into_iter().map(|(_, bound)| bound).chain(unnamed);
    trait_names(all).all(|name| is_one_of(TRANSPARENT, &name) || is_one_of(FLOATS, &name))
}

/// For each parameter of a template, whether it is an iterator.
pub fn iterators(signature: &syn::Signature) -> impl Iterator<Item = bool> {
    parameters(signature).map(|input| matches!(Bounded::of(&input.ty, &signature.generics), Some(Bounded::Iterator(_))))
}

/// A template as a closure, for arguments that are `active` or not.
pub fn closure(mut function: syn::ItemFn, active: &[bool]) -> TokenStream {
    let own = function.sig.generics.lifetimes().map(|declared| declared.lifetime.clone()).collect();
    Elide(own).visit_item_fn_mut(&mut function);
    let syn::ItemFn { sig: sig @ syn::Signature { generics, .. }, block, .. } = &function;

    let args: Vec<_> = (0..sig.inputs.len()).map(|at| private_ident(&format!("__argument{at}"))).collect();
    let bindings = parameters(sig)
        .zip(args.iter().zip(active))
        .map(|(input, (arg, &is_active))| binding(&input.pat, &input.ty, arg, is_active, generics));
    let (ty, value) = (result(sig).cloned().unwrap_or(syn::parse_quote!(())), private_ident("__result"));
    let annotation = is_nameable(&ty, generics).then(|| quote!(-> #ty));
    let body = binding(&value, &ty, &quote!((|| #annotation #block)()), true, generics);
    quote!(|#(#args),*| { #(#bindings)* #body #value })
}

/// Binds `value` as the type `ty`. It keeps every type that can be written in a caller, since literals may depend on it.
fn binding(
    pattern: &impl ToTokens,
    ty: &Type,
    value: &impl ToTokens,
    is_active: bool,
    generics: &syn::Generics,
) -> TokenStream {
    match Bounded::of(ty, generics) {
        Some(Bounded::Iterator(item)) if is_nameable(&item, generics) => {
            quote!(let #pattern = #value.into_iter().map(|item: #item| item);)
        }
        Some(Bounded::Slice(slice)) if is_nameable(&slice, generics) => {
            let lent = if is_active { quote!(&#value[..]) } else { quote!(#value.as_ref()) };
            quote!(let #pattern: &#slice = #lent;)
        }
        _ if is_nameable(ty, generics) => quote!(let #pattern: #ty = #value;),
        _ if let Some(syn::ParenthesizedGenericArguments { inputs, output, .. }) = call_signature(ty, generics) => {
            let names: Vec<_> = (0..inputs.len()).map(|at| private_ident(&format!("__input{at}"))).collect();
            let inputs = inputs.iter();
            quote!(let #pattern = |#(#names: #inputs),*| #output { #value(#(#names),*) };)
        }
        _ => quote!(let #pattern = #value;),
    }
}

fn is_nameable(ty: &impl ToTokens, generics: &syn::Generics) -> bool {
    !words(ty).contains(&"impl".into()) && named_generic(generics, ty).is_none()
}

/// What a closure of the type `ty` takes and returns, if a closure in a caller can say so.
fn call_signature<'a>(ty: &'a Type, generics: &'a syn::Generics) -> Option<&'a syn::ParenthesizedGenericArguments> {
    own_bounds(ty, generics).into_iter().find_map(|bound| match &trait_path(bound)?.segments.last()?.arguments {
        syn::PathArguments::Parenthesized(signature) if is_nameable(signature, generics) => {
            (!signature.output.to_token_stream().to_string().contains('&')).then_some(signature)
        }
        _ => None,
    })
}

/// Writes `'_` for these lifetimes.
struct Elide(Vec<syn::Lifetime>);

impl VisitMut for Elide {
    fn visit_lifetime_mut(&mut self, lifetime: &mut syn::Lifetime) {
        if self.0.contains(lifetime) {
            lifetime.ident = format_ident!("_");
        }
    }
}

/// Stands in for a template's derivatives, so that code which asks for one is told why there is none.
pub fn refusals(name: &syn::Ident, rt: &TokenStream) -> TokenStream {
    let calls = CALLS.split_whitespace().map(|call| format_ident!("{call}"));
    quote! {
        impl #rt::Namesake for #name {}
        #[doc(hidden)]
        #[allow(dead_code, non_upper_case_globals, clippy::all, clippy::pedantic, clippy::restriction)]
        impl #name where for<'any> Self: #rt::NoTemplate<'any> {
            #(pub const #calls: () = ();)*
        }
    }
}
