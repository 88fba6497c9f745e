//! `#[differentiable]`: parse, lower to the IR, differentiate, and print.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::quote;

use crate::options::Options;
use crate::signature::Signature;
use crate::{configure, emit, lower};

/// The function as it was written, followed by its derivatives or by the reasons that it has none.
pub fn expand(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let function = match syn::parse2::<syn::ItemFn>(open_statements(item.clone())) {
        Ok(function) => function,
        Err(_) => {
            let error = syn::Error::new_spanned(&item, "`#[differentiable]` goes on a function with a body")
                .into_compile_error();
            return quote!(#item #error);
        }
    };
    let (mut options, mut errors) = match Options::parse(arguments.clone()) {
        Ok(options) => (options, Vec::new()),
        Err(error) => (Options::default(), vec![error]),
    };
    // A function may be written for its derivatives alone.
    let original = (!options.derivatives_only).then(|| quote!(#[allow(dead_code)] #item));

    let split = if options.rules.is_some() { Ok(None) } else { configure::split(&function) };
    let derivatives = match split {
        Ok(Some((predicate, [holds, fails]))) if errors.is_empty() => {
            let krate = &options.krate;
            let again = (!options.derivatives_only).then(|| quote!(__derivatives_only,));
            let attribute = quote!(#[#krate::differentiable(#again #arguments)]);
            quote!(#[cfg(#predicate)] #attribute #holds #[cfg(not(#predicate))] #attribute #fails)
        }
        outcome => {
            errors.extend(outcome.err());
            let signature = Signature::new(&function.sig, &options, &mut errors);
            let is_declarable = Signature::is_declarable(&function.sig);
            errors.extend(options.rules.as_ref().and_then(|rules| rules.check(&signature).err()));
            options.rules.take_if(|_| !errors.is_empty());
            let lowered = (errors.is_empty() && options.rules.is_none())
                .then(|| lower::function(&function, &signature, &options));
            let lowered = lowered.and_then(|lowered| lowered.map_err(|found| errors.extend(found)).ok());
            if is_declarable { emit::derivatives(&function, &signature, &options, lowered) } else { TokenStream::new() }
        }
    };
    let errors = errors.into_iter().map(syn::Error::into_compile_error);
    quote!(#original #derivatives #(#errors)*)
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
