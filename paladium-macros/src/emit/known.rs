//! The resolvers of other crates' methods and associated functions, which no `impl` of theirs can declare.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use crate::hidden;
use crate::host::{Callee, Target};
use crate::written::is_one_of;

/// Traits for the types that the runtime knows `callee` of. They take `&self`, and so win over the stand-in `alias`.
pub fn traits(rt: &TokenStream, alias: &Ident, callee: &Callee) -> Vec<(Ident, TokenStream)> {
    let (name, arity) = (callee.target.name(), callee.arg_spans.len());
    let key = quote!({ #rt::key(#name) });
    let (known, sweeps) = (quote!(#rt::Known<#key>), quote!(<Self as #rt::Known<#key>>::Sweeps<#arity>));
    let methods = match callee.target {
        _ if !cfg!(feature = "foreign") => Vec::new(),
        Target::Method { .. } => {
            let (resolver, take) = (hidden::resolver(&name), hidden::taker(&name));
            let method = quote!(#rt::Method<<Self as #known>::By, Self, #sweeps>);
            vec![
                (known, quote!(fn #resolver(&self) -> #method { #rt::Callee::NEW })),
                (
                    quote!(#rt::Known<#key, By = #rt::ByValue>),
                    quote!(#[inline(always)] fn #take(self) -> Self where Self: ::core::marker::Sized { self }),
                ),
            ]
        }
        Target::Associated { of_trait: false, .. } => {
            let (resolver, args) = (hidden::path_resolver(&name), (0..arity).map(|at| format_ident!("Arg{at}")));
            let args = quote!(#(#args,)*);
            let resolve = quote! {
                fn #resolver<#args Y>(&self, _: impl ::core::ops::FnOnce(#args) -> Y) -> #sweeps
                where <Self as #known>::By: #rt::Infers<Self, Y> { #rt::Callee::NEW }
            };
            vec![(known, resolve)]
        }
        _ => Vec::new(),
    };
    let declare = |(at, (bound, method))| {
        let name = trait_name(alias, at);
        let code = quote!(pub trait #name: #bound { #method } impl<T: #bound + ?::core::marker::Sized> #name for T {});
        (name, code)
    };
    methods.into_iter().enumerate().map(declare).collect()
}

fn trait_name(alias: &Ident, at: usize) -> Ident {
    format_ident!("{alias}_known_{at}")
}

/// The trait that resolves `path`, if that makes one of `nalgebra`'s `Unit`s. A method call could not find it, since a
/// `Unit` dereferences to a type that is yet to be inferred.
pub fn of_wrapper(alias: &Ident, path: &syn::Path) -> Option<Ident> {
    let names: Vec<String> = path.segments.iter().map(|segment| segment.ident.to_string()).collect();
    let is_unit = matches!(names.as_slice(), [.., owner, name] if owner == "Unit" && is_one_of("new_normalize new_unchecked try_new", name));
    (cfg!(feature = "foreign") && is_unit).then(|| trait_name(alias, 0))
}
