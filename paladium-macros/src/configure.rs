//! `#[cfg]` inside an item. A macro cannot evaluate it, so it hands rustc both outcomes to choose from.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::visit_mut::{self, VisitMut};

/// The first `cfg` predicate in `item`, and the item with it true and with it false.
pub fn split(item: &syn::Item) -> syn::Result<Option<(TokenStream, [syn::Item; 2])>> {
    let Some(predicate) = first_predicate(item.to_token_stream()) else { return Ok(None) };
    let outcome = |holds| {
        let mut decided: syn::Item = syn::parse2(decide(item.to_token_stream(), &predicate.to_string(), holds))?;
        RemoveDisabled.visit_item_mut(&mut decided);
        syn::Result::Ok(decided)
    };
    Ok(Some((predicate.clone(), [outcome(true)?, outcome(false)?])))
}

/// The predicate, if `attribute` is `[cfg(..)]` and not one that [`decide`] left.
fn predicate_of(attribute: &TokenTree) -> Option<TokenStream> {
    let TokenTree::Group(attribute) = attribute else { return None };
    match attribute.stream().into_iter().collect::<Vec<_>>().as_slice() {
        [TokenTree::Ident(name), TokenTree::Group(predicate)]
            if name == "cfg" && attribute.delimiter() == Delimiter::Bracket =>
        {
            Some(predicate.stream()).filter(|predicate| predicate.to_string() != "false")
        }
        _ => None,
    }
}

fn first_predicate(tokens: TokenStream) -> Option<TokenStream> {
    let mut after_pound = false;
    tokens.into_iter().find_map(|token| {
        let own = predicate_of(&token).filter(|_| after_pound);
        after_pound = matches!(&token, TokenTree::Punct(punct) if punct.as_char() == '#');
        own.or_else(|| if let TokenTree::Group(group) = token { first_predicate(group.stream()) } else { None })
    })
}

/// Removes each `#[cfg(predicate)]` if it holds, and makes it `#[cfg(false)]` if not.
fn decide(tokens: TokenStream, predicate: &str, holds: bool) -> TokenStream {
    let mut decided: Vec<TokenTree> = Vec::new();
    for token in tokens {
        let after_pound = matches!(decided.last(), Some(TokenTree::Punct(punct)) if punct.as_char() == '#');
        if after_pound && predicate_of(&token).is_some_and(|found| found.to_string() == predicate) {
            decided.pop();
            decided.extend((!holds).then(|| quote!(#[cfg(false)])).into_iter().flatten());
        } else if let TokenTree::Group(group) = &token {
            let mut inner = Group::new(group.delimiter(), decide(group.stream(), predicate, holds));
            inner.set_span(group.span());
            decided.push(inner.into());
        } else {
            decided.push(token);
        }
    }
    decided.into_iter().collect()
}

struct RemoveDisabled;

/// Whether one of the attributes that `node` starts with is `#[cfg(false)]`.
fn is_enabled(node: &impl ToTokens) -> bool {
    let tokens: Vec<TokenTree> = node.to_token_stream().into_iter().collect();
    let mut attributes = tokens.chunks_exact(2).take_while(|pair| pair[0].to_string() == "#");
    !attributes.any(|pair| pair[1].to_string().replace(' ', "") == "[cfg(false)]")
}

fn retain<T: ToTokens, P: Default>(list: &mut syn::punctuated::Punctuated<T, P>) {
    if !list.iter().all(is_enabled) {
        *list = std::mem::take(list).into_iter().filter(is_enabled).collect();
    }
}

impl VisitMut for RemoveDisabled {
    fn visit_block_mut(&mut self, block: &mut syn::Block) {
        block.stmts.retain(is_enabled);
        visit_mut::visit_block_mut(self, block);
    }

    fn visit_item_impl_mut(&mut self, block: &mut syn::ItemImpl) {
        block.items.retain(is_enabled);
        visit_mut::visit_item_impl_mut(self, block);
    }

    fn visit_item_trait_mut(&mut self, declaration: &mut syn::ItemTrait) {
        declaration.items.retain(is_enabled);
        visit_mut::visit_item_trait_mut(self, declaration);
    }

    fn visit_signature_mut(&mut self, signature: &mut syn::Signature) {
        retain(&mut signature.inputs);
    }

    fn visit_expr_mut(&mut self, expr: &mut syn::Expr) {
        match expr {
            syn::Expr::Match(matched) => matched.arms.retain(is_enabled),
            syn::Expr::Struct(literal) => retain(&mut literal.fields),
            syn::Expr::Array(syn::ExprArray { elems: list, .. })
            | syn::Expr::Tuple(syn::ExprTuple { elems: list, .. })
            | syn::Expr::Call(syn::ExprCall { args: list, .. })
            | syn::Expr::MethodCall(syn::ExprMethodCall { args: list, .. }) => retain(list),
            _ => {}
        }
        visit_mut::visit_expr_mut(self, expr);
    }
}
