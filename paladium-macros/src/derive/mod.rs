//! `#[derive(Differentiable)]`: read the type, declare its tangent, and implement the traits of both.

mod bounds;
mod declaration;
mod input;
mod operators;
mod pattern;
mod portable;
mod traits;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

use crate::{census, written};
use input::Input;

/// The tangent type of `item`, and the impls that tie the two together.
pub fn expand(item: TokenStream) -> syn::Result<TokenStream> {
    crate::limits::check(&item)?;
    let item: syn::DeriveInput = syn::parse2(item)?;
    let input = Input::new(item.clone())?;
    census::note_record(&item.ident, record(&item, &input));
    let declaration = declaration::tangent(&input);
    let impls = [
        traits::differentiable(&input, &input.value),
        traits::differentiable(&input, &input.tangent),
        traits::tangent(&input),
        traits::fields(&input),
        traits::blank(&input),
        declaration::standard_traits(&input),
        operators::arithmetic(&input),
        portable::impls(&input),
    ];
    Ok(quote! {
        #declaration

        #[allow(deprecated, unused_parens, unused_variables, clippy::all, clippy::pedantic, clippy::nursery)]
        const _: () = { #(#impls)* };
    })
}

/// What functions on the type may know of its fields.
fn record(item: &syn::DeriveInput, input: &Input) -> census::Record {
    let written = if let syn::Data::Struct(data) = &item.data { Vec::from_iter(&data.fields) } else { Vec::new() };
    let known = |(written, field): (&&syn::Field, &input::Field)| {
        let is_plain = field.carrier.is_some() && !field.is_boxed || written::is_plainly_discrete(&written.ty);
        Some((written.ident.as_ref().filter(|_| is_plain)?.to_string(), written.ty.to_token_stream().to_string()))
    };
    census::Record {
        generics: item.generics.type_params().map(|parameter| parameter.ident.to_string()).collect(),
        fields: written.iter().zip(&input.variants[0].fields).filter_map(known).collect(),
    }
}
