//! `#[differentiable]` on each kind of item.
//!
//! An expansion may need answers that only rustc has: whether a `cfg` holds, and what a trait or a callee declares. It
//! then stops, and leaves a macro call that resumes it with the answer.

mod ask;
mod callees;
mod function;
mod implementation;
mod index;
mod maker;
mod method;
mod module;
mod operator;
mod slope;
mod traits;

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::{Parse, ParseStream};

use crate::options::Options;
use crate::{configure, limits};
pub use ask::{Answers, Declared, Summary};
pub use slope::Argument;

/// An expansion that has yet to write an item's derivatives.
pub struct Expansion {
    answers: Answers,
    arguments: TokenStream,
    item: syn::Item,
}

impl Parse for Expansion {
    fn parse(input: ParseStream) -> syn::Result<Expansion> {
        let (answers, arguments) = (input.parse()?, input.parse::<Group>()?.stream());
        Ok(Expansion { answers, arguments, item: syn::parse2(open_statements(input.parse()?))? })
    }
}

/// The item as it was written, with its derivatives or the reasons that it has none.
pub fn expand(arguments: TokenStream, item: TokenStream) -> TokenStream {
    if let Err(error) = limits::check(&item).and(limits::check(&arguments)) {
        return TokenStream::from_iter([item, error.into_compile_error()]);
    }
    let parsed = syn::parse2(open_statements(item.clone())).unwrap_or(syn::Item::Verbatim(item.clone()));
    let misplaced = |message: &str| {
        let error = syn::Error::new_spanned(&item, message).into_compile_error();
        quote!(#item #error)
    };
    let options = Options::parse(arguments.clone());
    let written = match &parsed {
        syn::Item::Fn(function) if function.sig.receiver().is_some() => {
            return misplaced(
                "a method's derivatives are declared by its `impl` or trait; put `#[differentiable]` on that",
            );
        }
        syn::Item::Fn(function) => function::written(function, &item, options.as_ref().ok()),
        syn::Item::Impl(block) if !implementation::needs_answer(block) => {
            implementation::written(block, options.as_ref().unwrap_or(&Options::default())).into_token_stream()
        }
        syn::Item::Impl(_) | syn::Item::Trait(_) => TokenStream::new(),
        syn::Item::Mod(module) => return module::expand(module.clone(), options),
        syn::Item::Struct(_) | syn::Item::Enum(_) => {
            return misplaced("a type takes `#[derive(Differentiable)]` in place of this attribute");
        }
        _ => {
            return misplaced(
                "`#[differentiable]` goes on a function with a body, an `impl`, a trait or an inline `mod`",
            );
        }
    };
    let derivatives = Expansion { answers: Answers::default(), arguments, item: parsed }.resume();
    quote!(#written #derivatives)
}

/// A free function as it was written, with its derivatives and the calls of a kernel.
pub fn expand_kernel(arguments: TokenStream, item: TokenStream) -> TokenStream {
    match syn::parse2::<syn::ItemFn>(open_statements(item.clone())) {
        Ok(function) if function.sig.receiver().is_none() => expand(quote!(__kernel, #arguments), item),
        _ => {
            let error = syn::Error::new_spanned(&item, "`#[kernel]` goes on a free function").into_compile_error();
            quote!(#item #error)
        }
    }
}

impl Expansion {
    /// The derivatives, or the next question on the way to them.
    pub fn resume(self) -> TokenStream {
        let (options, mut errors) = match Options::parse(self.arguments.clone()) {
            Ok(options) => (options, Vec::new()),
            Err(error) => (Options::default(), vec![error]),
        };
        let (rt, answers, arguments) = (options.runtime(), &self.answers, &self.arguments);
        match configure::split(&self.item) {
            Ok(Some((predicate, [holds, fails]))) if options.rules.is_none() => {
                let resume = quote!(#rt::resume!);
                return quote! {
                    #[cfg(#predicate)] #resume { #answers (#arguments) #holds }
                    #[cfg(not(#predicate))] #resume { #answers (#arguments) #fails }
                };
            }
            outcome => errors.extend(outcome.err()),
        }
        if let Some(question) = self.ask(&rt) {
            return question;
        }
        if !matches!(self.item, syn::Item::Fn(_)) {
            errors.extend(options.check_only_crate(arguments).err());
        }
        let derivatives = match self.item {
            syn::Item::Fn(function) => function::derivatives(function, (options, arguments), self.answers, &mut errors),
            syn::Item::Impl(block) => implementation::derivatives(&block, &options, &self.answers, &mut errors),
            syn::Item::Trait(declaration) => traits::expand(declaration, &options, &mut errors),
            _ => TokenStream::new(),
        };
        let errors = errors.into_iter().map(syn::Error::into_compile_error);
        quote!(#derivatives #(#errors)*)
    }
}

/// Takes the invisible brackets off each `let` that `macro_rules!` has pasted, which syn cannot parse inside them.
fn open_statements(tokens: TokenStream) -> TokenStream {
    let open = |token| {
        let TokenTree::Group(group) = token else { return TokenStream::from(token) };
        let inner = open_statements(group.stream());
        if group.delimiter() == Delimiter::None
            && inner.clone().into_iter().next().is_some_and(|first| first.to_string() == "let")
        {
            return quote!(#inner;);
        }
        let mut opened = Group::new(group.delimiter(), inner);
        opened.set_span(group.span());
        TokenTree::from(opened).into()
    };
    tokens.into_iter().flat_map(open).collect()
}

/// Whether the last name in the path of `attribute` is `name`.
pub fn is_named(attribute: &syn::Attribute, name: &str) -> bool {
    attribute.path().segments.last().is_some_and(|last| last.ident == name)
}

/// Takes the attributes with this name out of `attributes`, and gives the arguments of the last.
pub fn take_attribute(attributes: &mut Vec<syn::Attribute>, name: &str) -> Option<TokenStream> {
    let taken = attributes.extract_if(.., |attribute| is_named(attribute, name)).last()?;
    Some(taken.meta.require_list().map(|list| list.tokens.clone()).unwrap_or_default())
}
