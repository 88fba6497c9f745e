//! A function of an `impl` or a trait, rewritten as a free function with its owner's generic parameters.

use std::collections::HashMap;

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{Type, parse_quote};

use super::take_attribute;
use crate::options::Options;
use crate::signature::{Context, Owner, Signature};
use crate::written::{self, Written};

/// The iterators of sequences that a function may name as its result.
const ITERATORS: &str = "Iter IterMut IntoIter Chunks ChunksExact Windows Copied Cloned Enumerate Zip";

/// What the attributes inside an `impl`, a trait or a module ask for one function.
pub enum Marking {
    Passive,
    /// `#[differentiable(..)]`, with these arguments.
    Explicit(TokenStream),
    Unmarked,
}

impl Marking {
    /// Takes the attributes that say it.
    pub fn take(attributes: &mut Vec<syn::Attribute>) -> Marking {
        match (take_attribute(attributes, "passive"), take_attribute(attributes, "differentiable")) {
            (Some(_), _) => Marking::Passive,
            (None, Some(arguments)) => Marking::Explicit(arguments),
            (None, None) => Marking::Unmarked,
        }
    }

    /// The function's options, unless it is left out. An unmarked one is if its signature shows that it has no
    /// derivative, or can have none; a call that needs one is then refused.
    pub fn arguments(self, signature: &syn::Signature) -> Option<TokenStream> {
        match self {
            Marking::Passive => None,
            Marking::Explicit(arguments) => Some(arguments),
            Marking::Unmarked => {
                let mut errors = Vec::new();
                let read = Signature::new(signature, &Options::default(), Context::default(), &mut errors);
                let lends = read.output.to_token_stream().to_string().split(' ').any(|word| word == "mut");
                let has_inputs =
                    read.parameters.iter().any(|parameter| parameter.is_active || parameter.wants_captures);
                let is_formatter = read
                    .parameters
                    .iter()
                    .any(|parameter| crate::host::words(&parameter.ty).contains(&"Formatter".into()));
                let saves = !read.has_outputs() && crate::host::words(&read.output).contains(&"io".into());
                let iterates = written::last_segment(&read.value)
                    .is_some_and(|(name, _)| written::is_one_of(ITERATORS, &name))
                    || crate::host::words(&read.value).contains(&"Iterator".into());
                (errors.is_empty() && has_inputs && !lends && !is_formatter && !iterates && !saves)
                    .then(TokenStream::new)
            }
        }
    }
}

/// Writes out `Self` and its associated types.
pub struct Expander {
    pub owner: Owner,
    associated: HashMap<String, Type>,
}

/// `ty` as it is written at the start of an expression, a literal or a pattern, and whether it can be.
fn as_path(ty: &Type) -> (TokenStream, bool) {
    match ty {
        Type::Group(syn::TypeGroup { elem, .. }) | Type::Paren(syn::TypeParen { elem, .. }) => as_path(elem),
        Type::Path(path) => {
            let mut path = path.clone();
            for segment in &mut path.path.segments {
                if let syn::PathArguments::AngleBracketed(arguments) = &mut segment.arguments {
                    arguments.colon2_token.get_or_insert_default();
                }
            }
            (path.into_token_stream(), true)
        }
        _ => (Group::new(Delimiter::None, ty.to_token_stream()).into_token_stream(), false),
    }
}

impl Expander {
    pub fn new(mut owner: Owner, associated: impl IntoIterator<Item = (String, Type)>) -> Expander {
        owner.ty = syn::parse2(as_path(&owner.ty).0).unwrap_or(owner.ty);
        let mut expander = Expander { owner, associated: HashMap::new() };
        for (name, ty) in associated {
            let ty = syn::parse2(expander.tokens(ty.to_token_stream(), false)).unwrap_or(ty);
            expander.associated.insert(name, ty);
        }
        expander.owner.generics = expander.generics(&expander.owner.generics);
        expander.owner.trait_path =
            expander.owner.trait_path.as_ref().and_then(|path| syn::parse2(expander.tokens(quote!(#path), false)).ok());
        expander
    }

    fn generics(&self, generics: &syn::Generics) -> syn::Generics {
        let clause = &generics.where_clause;
        let holder: syn::Result<syn::Signature> =
            syn::parse2(self.tokens(quote!(fn holder #generics() #clause), false));
        holder.map_or(generics.clone(), |holder| holder.generics)
    }

    /// `tokens` without `Self`. In a body, the items that have a `Self` of their own are left alone.
    pub fn tokens(&self, tokens: TokenStream, is_body: bool) -> TokenStream {
        let (tokens, mut expanded): (Vec<TokenTree>, _) = (tokens.into_iter().collect(), TokenStream::new());
        let (mut rest, mut in_item) = (tokens.as_slice(), false);
        let starts_path =
            |tokens: &[TokenTree]| matches!(tokens, [a, b, ..] if a.to_string() == ":" && b.to_string() == ":");
        while let [token, after @ ..] = rest {
            rest = after;
            match token {
                TokenTree::Group(group) if in_item => {
                    in_item = group.delimiter() != Delimiter::Brace;
                    expanded.extend([token.clone()]);
                }
                TokenTree::Group(group) => {
                    let mut inner = Group::new(group.delimiter(), self.tokens(group.stream(), is_body));
                    inner.set_span(group.span());
                    expanded.extend([TokenTree::from(inner)]);
                }
                TokenTree::Ident(word) if word == "Self" && !in_item => {
                    let associated = after
                        .get(2)
                        .filter(|_| starts_path(after))
                        .and_then(|name| self.associated.get(&name.to_string()));
                    rest = if associated.is_some() { &after[3..] } else { after };
                    let (ty, is_path) = as_path(associated.unwrap_or(&self.owner.ty));
                    let ty = crate::host::locate(ty, word.span());
                    expanded.extend(if !is_path && starts_path(rest) { quote!(<#ty>) } else { ty });
                }
                _ => {
                    let text = token.to_string();
                    in_item = in_item && text != ";" || is_body && written::is_one_of("impl trait struct enum", &text);
                    expanded.extend([token.clone()]);
                }
            }
        }
        expanded
    }

    /// The free function that a method stands for. Its receiver keeps its name, and has its type written out.
    pub fn function(
        &self,
        attributes: &[syn::Attribute],
        signature: &syn::Signature,
        body: &syn::Block,
    ) -> syn::Result<syn::ItemFn> {
        let mut signature = signature.clone();
        if let Some(syn::FnArg::Receiver(receiver)) = signature.inputs.first_mut() {
            let is_plain = matches!(Written::of(written::referent(&receiver.ty)), Written::Other(ty) if quote!(#ty).to_string() == "Self");
            if !is_plain {
                let message = "Paladium differentiates methods that take `self`, `&self` or `&mut self`; mark this one `#[passive]`";
                return Err(syn::Error::new_spanned(receiver, message));
            }
            receiver.mutability = receiver.mutability.filter(|_| receiver.reference.is_none());
            (receiver.reference, receiver.colon_token) = (None, Some(Default::default()));
        }
        let (signature, body) =
            (self.tokens(signature.into_token_stream(), false), self.tokens(body.to_token_stream(), true));
        let mut function: syn::ItemFn = syn::parse2(quote!(#(#attributes)* #signature #body))?;
        let (own, outer) = (function.sig.generics.clone(), &self.owner.generics);
        let parameters = outer.params.iter().cloned().map(without_default).chain(own.params);
        let predicates = outer.where_clause.iter().chain(&own.where_clause).flat_map(|clause| &clause.predicates);
        function.sig.generics = parse_quote!(<#(#parameters),*>);
        function.sig.generics.where_clause = Some(parse_quote!(where #(#predicates),*));
        Ok(function)
    }

    /// The options in `arguments`, with the crate path of those `around` them.
    pub fn options(&self, arguments: TokenStream, around: &Options, errors: &mut Vec<syn::Error>) -> Options {
        let options =
            Options::parse(self.tokens(arguments, false)).map_err(|error| errors.push(error)).unwrap_or_default();
        errors.extend(
            options
                .name
                .iter()
                .map(|name| syn::Error::new_spanned(name, "a method's derivatives take its own name, with a suffix")),
        );
        Options { krate: around.krate.clone(), ..options }
    }
}

fn without_default(mut parameter: syn::GenericParam) -> syn::GenericParam {
    match &mut parameter {
        syn::GenericParam::Type(ty) => (ty.eq_token, ty.default) = (None, None),
        syn::GenericParam::Const(constant) => (constant.eq_token, constant.default) = (None, None),
        syn::GenericParam::Lifetime(_) => {}
    }
    parameter
}
