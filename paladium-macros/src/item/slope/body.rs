//! Rewrites a body so that each `grad!` has its closure written in place, and each callee gets the slopes that it takes.

use std::collections::HashSet;

use quote::{ToTokens, format_ident, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Ident, parse_quote};

use super::argument::{self, Argument, refusal};
use crate::callback::Callback;
use crate::hidden;
use crate::host::{locate, private_ident, words};
use crate::item::Answers;
use crate::item::callees::{Locals, bare};
use crate::lower::{declared_names, is_same_variable};

/// Which copy of a body is rewritten.
#[derive(Clone, Copy)]
pub enum Stage<'a> {
    /// The function itself, which is written before anything is known of its callees.
    Plain,
    Derivative(&'a Answers),
}

/// What is known of an expression that may be a function.
#[derive(Clone)]
enum Source {
    /// It has this code, which means the same here.
    Code(syn::ExprClosure),
    /// A parameter that has a slope.
    Sloped(Ident),
    /// A closure parameter that has none.
    Parameter,
}

struct Rewriter<'a> {
    stage: Stage<'a>,
    krate: &'a syn::Path,
    locals: Locals,
    known: Vec<(Ident, Source)>,
    mutable: HashSet<String>,
    /// Whether the code is a macro's arguments, which the macro may print or read.
    is_in_macro: bool,
    is_changed: bool,
}

/// Rewrites the body of a function whose parameters `sloped` have slopes, and says whether it has changed.
pub fn rewrite(
    signature: &syn::Signature,
    block: &mut syn::Block,
    sloped: Vec<Ident>,
    krate: &syn::Path,
    stage: Stage,
) -> bool {
    let (locals, known, mutable) = (Locals::of(signature, block), Vec::new(), HashSet::new());
    let mut rewriter = Rewriter { stage, krate, locals, known, mutable, is_in_macro: false, is_changed: false };
    for input in &signature.inputs {
        rewriter.visit_fn_arg_mut(&mut input.clone());
        if let syn::FnArg::Typed(syn::PatType { pat, ty, .. }) = input
            && let (syn::Pat::Ident(binding), Some(_)) = (&**pat, Callback::of(ty, &signature.generics))
        {
            let name = binding.ident.clone();
            rewriter
                .known
                .push((name.clone(), if sloped.contains(&name) { Source::Sloped(name) } else { Source::Parameter }));
        }
    }
    rewriter.visit_block_mut(block);
    rewriter.is_changed
}

impl Rewriter<'_> {
    fn source(&self, expr: &Expr) -> Option<Source> {
        match bare(expr) {
            Expr::Closure(closure) => Some(Source::Code(closure.clone())),
            Expr::Path(path) if self.locals.is_function(path) => {
                let point = private_ident("point");
                Some(Source::Code(
                    syn::parse2(locate(quote!(|#point| #path(#point)), path.path.segments.last()?.ident.span()))
                        .ok()?,
                ))
            }
            Expr::Path(path) => {
                let name = path.path.get_ident()?;
                self.known.iter().find(|(known, _)| is_same_variable(known, name)).map(|(_, source)| source.clone())
            }
            _ => None,
        }
    }

    /// Notes that `name` means something else from here on.
    fn shadow(&mut self, name: &str) {
        let is_hidden = |(known, source): &(Ident, Source)| {
            known == name || matches!(source, Source::Code(code) if free_words(code).iter().any(|word| word == name))
        };
        self.known.retain(|known| !is_hidden(known));
    }

    /// The slope of `function`, or why there is none.
    fn slope_of(&self, function: &Expr, expected: &Callback) -> Expr {
        match self.source(function) {
            Some(Source::Code(code)) => {
                let slope = argument::slope(&code, expected, self.krate);
                parse_quote!(&#slope)
            }
            Some(Source::Sloped(name)) => Expr::Verbatim(hidden::slope(&name).into_token_stream()),
            source => no_gradient(function, source.is_some()),
        }
    }

    /// What stands for `grad!(function, at)`, unless it stays.
    fn gradient(&self, mac: &syn::Macro) -> Option<Expr> {
        let list = arguments(mac).filter(|_| mac.path.segments.last().is_some_and(|last| last.ident == "grad"))?;
        let Expr::Array(list) = list else { return None };
        let ([function, at], path) = (<[&Expr; 2]>::try_from(Vec::from_iter(&list.elems)).ok()?, &mac.path);
        let Expr::Path(name) = bare(function) else { return None };
        Some(match (self.source(function), self.stage) {
            _ if self.locals.is_function(name) => parse_quote!(#name::grad(#at)),
            (Some(Source::Code(code)), Stage::Plain) => parse_quote!({ let _ = &#name; #path!(#code, #at) }),
            (Some(Source::Code(code)), Stage::Derivative(_)) => parse_quote!(#path!(#code, #at)),
            (Some(Source::Sloped(name)), _) => {
                let slope = hidden::slope(&name);
                parse_quote!(#slope(#at))
            }
            (source, _) => no_gradient(function, source.is_some()),
        })
    }

    /// Has each closure among the arguments ask whether its slope is wanted.
    fn ask(&mut self, call: &mut syn::ExprCall, sources: Vec<Option<Source>>) {
        let Some(callee) = self.locals.item(&call.func).filter(|_| !self.is_in_macro).cloned() else {
            return;
        };
        for (position, (arg, source)) in call.args.iter_mut().zip(sources).enumerate() {
            let Some(Source::Code(code)) = source else { continue };
            // A block would drop a borrowed temporary.
            let arg = match arg {
                Expr::Reference(borrow) if !is_variable(&borrow.expr, &self.locals) => &mut *borrow.expr,
                arg => arg,
            };
            if code.inputs.len() == 1 {
                *arg = Argument::ask(&callee, position, self.krate, arg, &code);
                self.is_changed = true;
            }
        }
    }

    /// Calls the callee's twin, if it has one.
    fn call_twin(&mut self, call: &mut syn::ExprCall, answers: &Answers) {
        let Some(shape) = self.locals.item(&call.func).and_then(|callee| answers.shape(callee)) else { return };
        let mut slopes = Vec::new();
        for (position, arg) in call.args.iter_mut().enumerate() {
            let Some(expected) = shape.sloped(position) else { continue };
            slopes.push(self.slope_of(arg, expected));
            let arg = if let Expr::Reference(borrow) = arg { &mut *borrow.expr } else { arg };
            if let (Some(Source::Code(code)), false) = (self.source(arg), is_variable(arg, &self.locals)) {
                *arg = argument::typed(&code, expected).unwrap_or(code).into();
            }
        }
        let Expr::Path(syn::ExprPath { path, .. }) = &mut bare(&call.func).clone() else { return };
        let Some(last) = path.segments.last_mut().filter(|_| !slopes.is_empty()) else { return };
        let ident = format_ident!("{}", hidden::SLOPED, span = last.ident.span());
        let arguments = std::mem::take(&mut last.arguments);
        path.segments.push(syn::PathSegment { ident, arguments });
        *call.func = parse_quote!(#path);
        call.args.extend(slopes);
        self.is_changed = true;
    }
}

fn is_variable(expr: &Expr, locals: &Locals) -> bool {
    matches!(bare(expr), Expr::Path(path) if !locals.is_function(path))
}

/// The words of a closure that are not its parameters.
fn free_words(closure: &syn::ExprClosure) -> Vec<String> {
    let own = words(&closure.inputs);
    words(&closure.body).into_iter().filter(|word| !own.contains(word)).collect()
}

/// The arguments of a macro as an array, if they are expressions.
fn arguments(mac: &syn::Macro) -> Option<Expr> {
    let tokens = &mac.tokens;
    syn::parse2(quote!([#tokens])).ok()
}

fn no_gradient(function: &Expr, is_parameter: bool) -> Expr {
    let message = if is_parameter {
        "the gradient of this closure is needed, but its callers do not pass one; it must be an `Fn` of one argument, \
         and a parameter of a free function that puts it in `grad!` or lists it in `takes_grad(..)`"
    } else {
        "the gradient of this closure is needed, but Paladium cannot see its code from here; write the closure in place"
    };
    refusal(function, message)
}

impl VisitMut for Rewriter<'_> {
    fn visit_item_mut(&mut self, _: &mut syn::Item) {}

    fn visit_pat_ident_mut(&mut self, binding: &mut syn::PatIdent) {
        self.shadow(&binding.ident.to_string());
        self.mutable.extend(binding.mutability.map(|_| binding.ident.to_string()));
        visit_mut::visit_pat_ident_mut(self, binding);
    }

    fn visit_block_mut(&mut self, block: &mut syn::Block) {
        let outer = self.known.clone();
        for stmt in &block.stmts {
            let names = if let syn::Stmt::Item(item) = stmt { declared_names(item) } else { Vec::new() };
            self.known.retain(|(_, source)| !matches!(source, Source::Code(_)) || !names.contains(&"*".into()));
            names.iter().for_each(|name| self.shadow(name));
        }
        visit_mut::visit_block_mut(self, block);
        self.known = outer;
    }

    fn visit_local_mut(&mut self, local: &mut syn::Local) {
        let written = local.init.as_ref().map(|init| (*init.expr).clone());
        local.init.iter_mut().for_each(|init| self.visit_local_init_mut(init));
        self.visit_pat_mut(&mut local.pat);
        let (syn::Pat::Ident(syn::PatIdent { ident, mutability: None, .. }), Some(Expr::Closure(code))) =
            (&local.pat, written)
        else {
            return;
        };
        // What `move` has copied may change afterwards.
        let is_stale = |word: &String| ident == word || code.capture.is_some() && self.mutable.contains(word);
        if local.attrs.iter().all(|attribute| !attribute.path().is_ident("cfg"))
            && !free_words(&code).iter().any(is_stale)
        {
            self.known.push((ident.clone(), Source::Code(syn::ExprClosure { capture: None, ..code })));
        }
    }

    fn visit_stmt_mut(&mut self, stmt: &mut syn::Stmt) {
        let syn::Stmt::Macro(syn::StmtMacro { attrs, mac, semi_token }) = stmt else {
            return visit_mut::visit_stmt_mut(self, stmt);
        };
        let (mut expr, is_observer) = (parse_quote!(#(#attrs)* #mac), crate::lower::is_observer(mac));
        let named = words(&mac.tokens);
        self.visit_expr_mut(&mut expr);
        match expr {
            Expr::Macro(rewritten) => *mac = rewritten.mac,
            expr => return *stmt = syn::Stmt::Expr(expr, *semi_token),
        }
        // The macro may bind any name that it is given.
        named.iter().filter(|_| !is_observer).for_each(|name| self.shadow(name));
    }

    fn visit_macro_mut(&mut self, mac: &mut syn::Macro) {
        let Some(mut list) = arguments(mac) else { return };
        let outer = (std::mem::take(&mut self.is_changed), self.is_in_macro);
        self.is_in_macro |= !mac.path.is_ident("vec");
        self.visit_expr_mut(&mut list);
        if self.is_changed {
            let inside =
                |token| if let proc_macro2::TokenTree::Group(group) = token { group.stream() } else { token.into() };
            mac.tokens = list.into_token_stream().into_iter().flat_map(inside).collect();
        }
        (self.is_changed, self.is_in_macro) = (self.is_changed || outer.0, outer.1);
    }

    fn visit_arm_mut(&mut self, arm: &mut syn::Arm) {
        let outer = self.known.clone();
        visit_mut::visit_arm_mut(self, arm);
        self.known = outer;
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        let outer = matches!(expr, Expr::Closure(_) | Expr::ForLoop(_) | Expr::If(_) | Expr::While(_))
            .then(|| self.known.clone());
        let sources = if let Expr::Call(call) = expr {
            call.args.iter().map(|arg| self.source(arg)).collect()
        } else {
            Vec::new()
        };
        visit_mut::visit_expr_mut(self, expr);
        match (&mut *expr, self.stage) {
            (Expr::Call(call), Stage::Plain) => self.ask(call, sources),
            (Expr::Call(call), Stage::Derivative(answers)) => self.call_twin(call, answers),
            (Expr::Macro(invocation), _) if let Some(gradient) = self.gradient(&invocation.mac) => {
                (*expr, self.is_changed) = (gradient, true);
            }
            _ => {}
        }
        self.known = outer.unwrap_or_else(|| std::mem::take(&mut self.known));
    }
}
