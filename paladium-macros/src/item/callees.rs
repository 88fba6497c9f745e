//! Finds the callees that may take or return closures, which are worth a question.

use std::collections::{HashMap, HashSet};

use syn::visit::{self, Visit};
use syn::{Expr, Path};

use super::Answers;
use super::function::STANDARD_MACROS;
use crate::callback::Callback;
use crate::hidden;
use crate::lower::declared_names;
use crate::written::is_one_of;

/// The paths to ask about in `item`, the likeliest first.
pub fn worth_asking(item: &syn::Item, answers: &Answers) -> Vec<Path> {
    let functions: Vec<_> = match item {
        syn::Item::Fn(function) => vec![(&function.sig, &*function.block)],
        syn::Item::Impl(block) => {
            let parts = |item| {
                if let &syn::ImplItem::Fn(syn::ImplItemFn { ref sig, ref block, .. }) = item {
                    Some((sig, block))
                } else {
                    None
                }
            };
            block.items.iter().filter_map(parts).collect()
        }
        _ => Vec::new(),
    };
    let (mut likely, mut possible) = (Vec::new(), Vec::new());
    for (signature, block) in functions {
        let mut body = Body::default();
        body.visit_signature(signature);
        body.visit_block(block);
        let is_closure = |input: &&syn::PatType| Callback::of(&input.ty, &signature.generics).is_some();
        let inputs = signature
            .inputs
            .iter()
            .filter_map(|input| if let syn::FnArg::Typed(input) = input { Some(input) } else { None });
        body.closures.extend(inputs.filter(is_closure).flat_map(|input| crate::host::words(&input.pat)));
        for (function, args) in &body.calls {
            likely.extend(body.maker(function));
            let Some(path) = body.local.item(function) else { continue };
            if args.iter().any(|arg| body.is_function(arg)) {
                likely.push(path.clone());
            } else if args.iter().any(|arg| body.maker(arg).is_some()) {
                possible.push(path.clone());
            }
            let closures = answers.shape(path).into_iter().flat_map(|shape| shape.parameters);
            likely.extend(args.iter().zip(closures).filter_map(|(arg, closure)| closure.and(body.maker(arg))));
        }
        likely.extend(body.applied.iter().filter_map(|arg| body.maker(arg)));
    }
    likely.into_iter().chain(possible).collect()
}

/// What one function binds and calls.
#[derive(Default)]
struct Body<'a> {
    local: Locals,
    closures: HashSet<String>,
    /// What each `let` is given.
    given: HashMap<String, &'a Expr>,
    calls: Vec<(&'a Expr, Vec<&'a Expr>)>,
    /// The arguments of the methods that iterators call.
    applied: Vec<&'a Expr>,
}

/// `expr` without the brackets and the `&` around it.
pub fn bare(expr: &Expr) -> &Expr {
    match expr {
        Expr::Paren(syn::ExprParen { expr, .. })
        | Expr::Group(syn::ExprGroup { expr, .. })
        | Expr::Reference(syn::ExprReference { expr, .. }) => bare(expr),
        _ => expr,
    }
}

fn name_of(expr: &Expr) -> Option<String> {
    if let Expr::Path(path) = bare(expr) { path.path.get_ident().map(ToString::to_string) } else { None }
}

/// The names that mean something else outside a function.
#[derive(Default)]
pub struct Locals(HashSet<String>);

impl Locals {
    pub fn of(signature: &syn::Signature, block: &syn::Block) -> Locals {
        let mut body = Body::default();
        body.visit_signature(signature);
        body.visit_block(block);
        body.local
    }

    /// The path that `expr` is, if it can be imported beside the function, and may be a function of the user's.
    pub fn item<'e>(&self, expr: &'e Expr) -> Option<&'e Path> {
        let Expr::Path(syn::ExprPath { qself: None, path, .. }) = bare(expr) else { return None };
        let names: Vec<String> = path.segments.iter().map(|segment| segment.ident.to_string()).collect();
        let (name, modules) = names.split_last()?;
        // A lower-case name with a digit is more likely a type, such as `f64`.
        let is_module = |name: &String| {
            !name.contains(|c: char| c.is_uppercase() || c.is_ascii_digit())
                && !is_one_of("std core mem iter array libm math usize isize str bool char", name)
        };
        let is_own = modules.iter().all(is_module)
            && !name.starts_with(char::is_uppercase)
            && !is_one_of("stop_gradient drop", name)
            && !is_one_of(STANDARD_MACROS, name)
            && (modules.is_empty() || name != hidden::SLOPED && !hidden::NESTED.contains(&name.as_str()));
        (is_own && !self.0.contains(&names[0]) && !self.0.contains("*")).then_some(path)
    }

    /// Whether `path` is spelt as a function is, and is no name of the function's own.
    pub fn is_function(&self, path: &syn::ExprPath) -> bool {
        let is_local = path.path.get_ident().is_some_and(|name| name == "self" || self.0.contains(&name.to_string()));
        !is_local
            && path.path.segments.last().is_some_and(|last| last.ident.to_string().starts_with(char::is_lowercase))
    }
}

impl Body<'_> {
    /// What `expr` was given, if it is a variable.
    fn source<'e>(&'e self, expr: &'e Expr) -> &'e Expr {
        bare(name_of(expr).and_then(|name| self.given.get(&name).copied()).unwrap_or(expr))
    }

    /// The function whose result `expr` is.
    fn maker(&self, expr: &Expr) -> Option<Path> {
        if let Expr::Call(call) = self.source(expr) { self.local.item(&call.func).cloned() } else { None }
    }

    fn is_function(&self, expr: &Expr) -> bool {
        match self.source(expr) {
            Expr::Closure(_) => true,
            Expr::Call(call) => {
                crate::host::words(&call.func) == ["Box", "new"]
                    && call.args.iter().any(|arg| matches!(arg, Expr::Closure(_)))
            }
            source @ Expr::Path(path) => {
                self.local.is_function(path) || name_of(source).is_some_and(|name| self.closures.contains(&name))
            }
            _ => false,
        }
    }
}

impl<'a> Visit<'a> for Body<'a> {
    fn visit_item(&mut self, item: &'a syn::Item) {
        self.local.0.extend(declared_names(item));
        self.closures.extend(declared_names(item).into_iter().filter(|name| name.starts_with(char::is_lowercase)));
    }

    fn visit_pat_ident(&mut self, binding: &'a syn::PatIdent) {
        self.local.0.insert(binding.ident.to_string());
        visit::visit_pat_ident(self, binding);
    }

    fn visit_local(&mut self, local: &'a syn::Local) {
        if let (syn::Pat::Ident(binding), Some(init)) = (&local.pat, &local.init) {
            self.given.insert(binding.ident.to_string(), &init.expr);
        }
        visit::visit_local(self, local);
    }

    fn visit_expr_call(&mut self, call: &'a syn::ExprCall) {
        self.calls.push((&call.func, call.args.iter().collect()));
        visit::visit_expr_call(self, call);
    }

    fn visit_expr_method_call(&mut self, call: &'a syn::ExprMethodCall) {
        let applies = is_one_of("map for_each fold reduce filter_map flat_map", &call.method.to_string());
        self.applied.extend(call.args.last().filter(|_| applies));
        visit::visit_expr_method_call(self, call);
    }
}
