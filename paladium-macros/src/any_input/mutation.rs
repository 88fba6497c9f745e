//! Changes an invocation at random. An item stays one that parses, since rustc hands over no other.

use std::hash::{DefaultHasher, Hash, Hasher};

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::visit_mut::{self, VisitMut};

use super::corpus::{Invocation, Macro};

pub struct Mutator<'a> {
    random: DefaultHasher,
    corpus: &'a [Invocation],
}

/// The syntax trees that an item can give to another, or to itself.
#[derive(Default)]
struct Parts {
    exprs: Vec<syn::Expr>,
    patterns: Vec<syn::Pat>,
    types: Vec<syn::Type>,
    statements: Vec<syn::Stmt>,
    methods: Vec<syn::Ident>,
}

/// Puts one of `parts` in place of a node, once it has passed as many as `skip`.
struct Graft {
    parts: Parts,
    choice: usize,
    skip: usize,
}

impl<'a> Mutator<'a> {
    pub fn new(seed: u64, corpus: &'a [Invocation]) -> Self {
        let mut random = DefaultHasher::new();
        seed.hash(&mut random);
        Mutator { random, corpus }
    }

    fn below(&mut self, end: usize) -> usize {
        self.random.write_u8(0);
        self.random.finish() as usize % end
    }

    fn any(&mut self, called: Macro) -> &'a Invocation {
        let all: Vec<_> = self.corpus.iter().filter(|invocation| invocation.called == called).collect();
        all[self.below(all.len())]
    }

    pub fn mutant(&mut self) -> Invocation {
        let others = [Macro::Derive, Macro::Expr, Macro::Grad];
        let called = others.get(self.below(10)).copied().unwrap_or(Macro::Differentiable);
        let mut mutant = self.any(called).clone();
        let (mut left, is_item) = (1 + self.below(4), matches!(called, Macro::Differentiable | Macro::Derive));
        while left > 0 {
            let donor = if self.below(2) == 0 { mutant.input.clone() } else { self.any(called).input.clone() };
            let input = if is_item && self.below(3) > 0 {
                self.graft(&mutant.input, donor)
            } else {
                self.splice(mutant.input.clone(), &all_tokens(donor))
            };
            if !is_item || syn::parse2::<syn::Item>(input.clone()).is_ok() {
                (mutant.input, left) = (input, left - 1);
            }
        }
        match self.below(12) {
            0 => mutant.arguments = self.any(called).arguments.clone(),
            1 => mutant.arguments = self.splice(mutant.arguments, &all_tokens(mutant.input.clone())),
            // This makes lanes, whatever the build.
            2..5 if mutant.arguments.is_empty() => mutant.arguments = quote::quote!(explain),
            _ => {}
        }
        mutant
    }

    /// Replaces up to two tokens, at any depth, by up to one of `spare`.
    fn splice(&mut self, tokens: TokenStream, spare: &[TokenTree]) -> TokenStream {
        let mut tokens: Vec<TokenTree> = tokens.into_iter().collect();
        let at = self.below(tokens.len() + 1);
        if let Some(TokenTree::Group(group)) = tokens.get_mut(at).filter(|_| self.below(8) > 0) {
            *group = Group::new(group.delimiter(), self.splice(group.stream(), spare));
        } else {
            let (end, new) = (tokens.len().min(at + self.below(3)), spare.get(self.below(spare.len() * 4 / 3 + 1)));
            tokens.splice(at..end, new.cloned());
        }
        tokens.into_iter().collect()
    }

    fn graft(&mut self, item: &TokenStream, donor: TokenStream) -> TokenStream {
        let [mut item, donor] = [item.clone(), donor].map(|tokens| syn::parse2::<syn::Item>(tokens).unwrap());
        let [own, parts] = [&item, &donor].map(|item| {
            let mut parts = Parts::default();
            parts.visit_item(item);
            parts
        });
        let nodes = own.exprs.len() + own.patterns.len() + own.types.len() + own.statements.len() + own.methods.len();
        Graft { parts, choice: self.below(usize::MAX), skip: self.below(nodes + 1) }.visit_item_mut(&mut item);
        item.into_token_stream()
    }
}

fn all_tokens(tokens: TokenStream) -> Vec<TokenTree> {
    let within =
        |token: &TokenTree| if let TokenTree::Group(group) = token { all_tokens(group.stream()) } else { vec![] };
    tokens.into_iter().flat_map(|token| [within(&token), vec![token]].concat()).collect()
}

macro_rules! nodes {
    ($($list:ident: $Node:ty, $visit:ident, $visit_mut:ident $(, in $field:ident)?;)+) => {
        impl Visit<'_> for Parts {$(
            fn $visit(&mut self, node: &$Node) {
                self.$list.push(node $(.$field)?.clone());
                visit::$visit(self, node);
            }
        )+}

        impl VisitMut for Graft {$(
            fn $visit_mut(&mut self, node: &mut $Node) {
                self.skip = self.skip.wrapping_sub(1);
                if self.skip == usize::MAX && !self.parts.$list.is_empty() {
                    (*node) $(.$field)? = self.parts.$list[self.choice % self.parts.$list.len()].clone();
                }
                visit_mut::$visit_mut(self, node);
            }
        )+}
    };
}
nodes! {
    exprs: syn::Expr, visit_expr, visit_expr_mut;
    patterns: syn::Pat, visit_pat, visit_pat_mut;
    types: syn::Type, visit_type, visit_type_mut;
    statements: syn::Stmt, visit_stmt, visit_stmt_mut;
    methods: syn::ExprMethodCall, visit_expr_method_call, visit_expr_method_call_mut, in method;
}
