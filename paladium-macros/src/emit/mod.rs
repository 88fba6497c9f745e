//! IR to Rust.

mod call;
mod contract;
mod entries;
mod expr;
mod interface;
mod picture;
mod printer;
mod stmt;

use paladium_ir::{Stmt, contains};
use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};

use crate::host::{locate, private_ident};
use crate::lower::Lowered;
use crate::options::Options;
use crate::signature::Signature;
pub use contract::Bodies;
use entries::Entries;
pub use interface::Interface;

/// The variable that holds the extra part of an `aux` result.
pub fn extra_ident() -> Ident {
    private_ident("extra_result")
}

/// The type that shares the function's name, with its derivatives. If lowering failed they are stubs, so that one
/// mistake gives one message.
pub fn derivatives(
    function: &syn::ItemFn,
    signature: &Signature,
    options: &Options,
    lowered: Option<Lowered>,
) -> TokenStream {
    let (rt, parameters) = (options.runtime(), &signature.parameters);
    let differentiated = lowered.map(|mut lowered| (paladium_ir::reverse(&mut lowered.function), lowered));
    let floats = signature
        .generics
        .type_params()
        .map(|parameter| parameter.ident.clone())
        .filter(|name| signature.is_generic_float(name));
    let (floats, has_slot, is_copy, dispatches) = match &differentiated {
        Some((_, Lowered { function, generic_floats, .. })) => (
            generic_floats.clone(),
            function.params.iter().map(|param| param.active).collect(),
            function.params.iter().map(|param| function.vars.types.is_copy(function.vars[param.var].ty)).collect(),
            contains(&function.body, |stmt| stmt.is_loop() || matches!(stmt, Stmt::Call(_))),
        ),
        None => (
            floats.collect(),
            parameters.iter().map(|parameter| parameter.is_active).collect(),
            parameters.iter().map(|parameter| crate::written::is_plainly_copy(&parameter.ty)).collect(),
            false,
        ),
    };
    let interface = Interface::new(function, signature, rt.clone(), floats, has_slot);
    let contract = contract::functions(
        &interface,
        options,
        differentiated.as_ref().map(|(sweeps, lowered)| (&lowered.function, &lowered.host, sweeps)),
    );
    let ((named_gradients, entries), (generics_holder, with_generics)) =
        (Entries { interface: &interface, is_copy, dispatches }.items(), interface.site_items());

    let pictures = picture::functions(differentiated.as_ref().map(|(_, lowered)| lowered));

    let tests = differentiated.iter().flat_map(|(_, lowered)| &lowered.host.equality_tests);
    let warnings = tests.map(|&span| {
        let rt = locate(rt.clone(), span);
        quote_spanned!(span=> let _ = #rt::BranchOnEquality;)
    });
    let (vis, name) = (&function.vis, options.name.as_ref().unwrap_or(&function.sig.ident));
    let lints = function
        .attrs
        .iter()
        .filter(|attribute| attribute.path().is_ident("allow") || attribute.path().is_ident("expect"));
    let lints = lints.filter_map(|attribute| attribute.meta.require_list().ok()).map(|list| &list.tokens);
    let doc = format!("The derivatives of the function `{}`.", function.sig.ident);
    quote! {
        #[doc = #doc]
        #[allow(non_camel_case_types, dead_code)]
        #[derive(::core::fmt::Debug)]
        #vis enum #name {}

        #(#[allow(#lints)])*
        const _: () = {
            #(#warnings)*

            #[allow(warnings, unused, unconditional_panic, arithmetic_overflow, overflowing_literals, clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
            const _: () = {
                #named_gradients
                #generics_holder
                impl #rt::Callee for #name {}
                impl #name {
                    #entries
                    #pictures
                    #contract
                    #with_generics
                }
            };
        };
    }
}
