//! A `let` that chooses between things which exist only during lowering: mutable references, closures and functions.
//! The rest of its block moves into each branch, where the name stands for one of them.

use syn::{Expr, Stmt, parse_quote};

use super::Lowerer;
use super::scope::Key;
use super::value::Val;
use crate::host::words;

impl Lowerer {
    /// `stmt` and the `rest` of its block as one branching expression, if `stmt` makes such a choice.
    pub(super) fn fork(&self, stmt: &Stmt, rest: &[Stmt]) -> Option<Expr> {
        let Stmt::Local(syn::Local { pat, init: Some(syn::LocalInit { expr, diverge: None, .. }), .. }) = stmt else {
            return None;
        };
        let is_branch = matches!(**expr, Expr::If(_) | Expr::Match(_));
        if !is_branch || !self.is_symbolic(expr) {
            return None;
        }
        // What a branch binds would be in scope for the rest.
        let (mut forked, later) = ((**expr).clone(), words(&quote::quote!(#(#rest)*)));
        let is_hidden = |pattern: &syn::Pat| {
            let mut names = super::pattern::names(pattern).into_iter().map(|binding| Key::of(&binding.ident).name);
            names.any(|name| !name.starts_with(char::is_uppercase) && later.contains(&name))
        };
        let continued = |value: &dyn quote::ToTokens| parse_quote!({ let #pat = #value; #(#rest)* });
        match &mut forked {
            Expr::If(syn::ExprIf { cond, then_branch, else_branch: Some((_, otherwise)), .. }) => {
                let is_clear = match &**cond {
                    Expr::Let(test) => !is_hidden(&test.pat),
                    cond => !words(cond).contains(&"let".into()),
                };
                let (then, other): (syn::Block, syn::Block) = (continued(then_branch), continued(otherwise));
                (*then_branch, **otherwise) = (then, parse_quote!(#other));
                is_clear.then_some(forked)
            }
            Expr::Match(matched) => {
                for arm in &mut matched.arms {
                    let body: syn::Block = continued(&arm.body);
                    *arm.body = parse_quote!(#body);
                }
                let binds = |arm: &syn::Arm| {
                    is_hidden(&arm.pat) || arm.guard.iter().any(|(_, guard)| words(guard).contains(&"let".into()))
                };
                (!matched.arms.iter().any(binds)).then_some(forked)
            }
            _ => None,
        }
    }

    /// Whether `expr`, or one of its branches, is plainly one of those things.
    pub(super) fn is_symbolic(&self, expr: &Expr) -> bool {
        let ends_so =
            |block: &syn::Block| matches!(block.stmts.last(), Some(Stmt::Expr(last, None)) if self.is_symbolic(last));
        match expr {
            Expr::Reference(reference) => reference.mutability.is_some() || self.is_symbolic(&reference.expr),
            Expr::Closure(_) | Expr::Path(_) if !self.hindsight.follows_closures => false,
            Expr::Closure(_) => true,
            Expr::Path(path) => match path.path.get_ident().and_then(|name| self.scope.get(&Key::of(name))) {
                Some(val) => matches!(val, Val::Closure(_) | Val::Callback(..)),
                None => path.path.segments.len() > 1 && super::call::is_function(path) || self.is_item(path),
            },
            Expr::Call(call) => self.is_boxed_closure(call),
            Expr::Tuple(tuple) => tuple.elems.iter().any(|part| self.is_symbolic(part)),
            Expr::Paren(inner) => self.is_symbolic(&inner.expr),
            Expr::Block(block) => ends_so(&block.block),
            Expr::If(branch) => ends_so(&branch.then_branch),
            Expr::Match(matched) => matched.arms.iter().any(|arm| self.is_symbolic(&arm.body)),
            _ => false,
        }
    }

    /// Whether `call` is `Box::new` of a closure.
    pub(super) fn is_boxed_closure(&self, call: &syn::ExprCall) -> bool {
        words(&call.func) == ["Box", "new"] && call.args.iter().any(|arg| self.is_symbolic(arg))
    }

    /// Whether `path` is spelt as a function is, and no pattern in the body binds its name.
    fn is_item(&self, path: &syn::ExprPath) -> bool {
        super::call::is_function(path) && !words(path).iter().any(|name| self.facts.bound.contains(name))
    }
}
