//! `#[checkpoint]` on a loop, which rustc would refuse in the function as it is written.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::{ToTokens, quote_spanned};

/// Why a loop cannot have the attribute.
pub const NO_COUNT: &str =
    "`#[checkpoint]` must know the number of iterations beforehand; write a `for` loop over a range or a slice";

/// `tokens`, with each `#[checkpoint]` made into an attribute that rustc ignores.
pub fn disarm(tokens: TokenStream) -> TokenStream {
    let mut after_pound = false;
    let each = |token: TokenTree| {
        let is_attribute =
            std::mem::replace(&mut after_pound, matches!(&token, TokenTree::Punct(punct) if punct.as_char() == '#'));
        let TokenTree::Group(group) = token else { return token };
        let is_ours =
            is_attribute && group.delimiter() == Delimiter::Bracket && group.stream().to_string() == "checkpoint";
        let inner =
            if is_ours { quote_spanned!(group.span()=> cfg_attr(false, checkpoint)) } else { disarm(group.stream()) };
        let mut disarmed = Group::new(group.delimiter(), inner);
        disarmed.set_span(group.span());
        disarmed.into()
    };
    if crate::host::words(&tokens).iter().any(|word| word == "checkpoint") {
        tokens.into_iter().map(each).collect()
    } else {
        tokens
    }
}

/// The attribute that was `#[checkpoint]`, if there is one.
pub fn find(attributes: &[syn::Attribute]) -> Option<&syn::Attribute> {
    attributes
        .iter()
        .find(|attribute| attribute.meta.to_token_stream().to_string().replace(' ', "") == "cfg_attr(false,checkpoint)")
}
