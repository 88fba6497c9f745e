//! `expr!`: tokens to a tree (`parse`), to IR (`lower`), through the reverse transform, and to three
//! closures (`emit`) that `paladium::Expr` holds.

mod emit;
mod grads;
mod lower;
mod parse;
mod tree;

use paladium_ir::rules::Prim;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;

use crate::host::{CRATE, locate};
use lower::{Calls, Lowered};
use tree::{Block, Constant};

/// The functions of `paladium::math` that are rows of the rule table.
const MATH: [Prim; 10] = {
    use Prim::*;
    [Relu, Sigmoid, Softplus, Erf, Erfc, NormalCdf, Gamma, Lgamma, Digamma, LnBeta]
};

pub fn expand(krate: &TokenStream, input: TokenStream) -> TokenStream {
    match crate::limits::check(&input).and_then(|()| parse::block(input)) {
        Ok(block) => CRATE.fill(generate(&block), &mut |_, span| locate(krate.clone(), span)),
        Err(error) => {
            let error = error.to_compile_error();
            quote!({ #error })
        }
    }
}

fn generate(block: &Block) -> TokenStream {
    let rt = runtime();
    let names: Vec<String> = block.variables.iter().map(|variable| variable.name.unraw().to_string()).collect();
    let constants = block.constants.iter().map(|constant| match constant {
        Constant::Number(rust) => quote!((#rust).clone()),
        Constant::Exponent(rust) => quote!(#rt::exponent(#rust)),
    });
    let annotation = block.variables.iter().find_map(|variable| variable.ty.as_ref());
    let number = match annotation {
        Some(ty) => quote!(#ty),
        None if block.constants.iter().any(|constant| matches!(constant, Constant::Number(_))) => {
            quote!(_)
        }
        None => quote!(f64),
    };
    let same_types = block.variables.iter().filter_map(|variable| variable.ty.as_ref());

    let start = emit::start(block, &Lowered::start(block));
    let value = emit::value(block, &Lowered::new(block, Calls::Whole));
    let (trace, guards) = emit::trace(block, Lowered::new(block, Calls::Linearised));
    let (grads_type, grads) = grads::define(block, &names);
    let ambiguities = block.bare_names.iter().map(refuse_if_shadowed);
    quote! {{
        #(#ambiguities)*
        let constants = #rt::Constants::<#number, _>::new([#(#constants),*]) #(.of::<#same_types>())*;
        {
            #grads_type
            constants.into_expr(&[#(#names),*], #rt::Guards::#guards, #start, #value, #trace, #grads, #value)
        }
    }}
}

/// Fails to compile if `name`, which is read as a built-in function, also names one of the user's.
///
/// An import of a name that a glob brings in is ambiguous if an outer scope has another such name.
fn refuse_if_shadowed((name, prim): &(Ident, Prim)) -> TokenStream {
    let built_in = if MATH.contains(prim) && name == prim.name() {
        let krate = CRATE.ident(0, Span::call_site());
        quote!(pub use #krate::math::#name;)
    } else {
        quote!(pub fn #name() {})
    };
    quote_spanned! {name.span()=>
        #[allow(unused)]
        const _: () = {
            mod built_in_function { #built_in }
            use built_in_function::*;
            use #name as _;
        };
    }
}

fn runtime() -> TokenStream {
    let krate = CRATE.ident(0, Span::call_site());
    quote!(#krate::__expr)
}
