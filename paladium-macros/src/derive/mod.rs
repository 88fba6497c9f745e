//! `#[derive(Differentiable)]`: read the type, declare its tangent, and implement the traits of both.

mod bounds;
mod declaration;
mod input;
mod operators;
mod pattern;
mod traits;

use proc_macro2::TokenStream;
use quote::quote;

use input::Input;

/// The tangent type of `item`, and the impls that tie the two together.
pub fn expand(item: TokenStream) -> syn::Result<TokenStream> {
    let input = Input::new(syn::parse2(item)?)?;
    let declaration = declaration::tangent(&input);
    let impls = [
        traits::differentiable(&input, &input.value),
        traits::differentiable(&input, &input.tangent),
        traits::tangent(&input),
        traits::fields(&input),
        declaration::standard_traits(&input),
        operators::arithmetic(&input),
    ];
    Ok(quote! {
        #declaration

        #[allow(deprecated, unused_parens, unused_variables, clippy::all, clippy::pedantic, clippy::nursery)]
        const _: () = { #(#impls)* };
    })
}
