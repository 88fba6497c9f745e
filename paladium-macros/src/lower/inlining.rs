//! Calls of a function's [siblings](crate::siblings), which are lowered in place, as closures are.
//!
//! A [template](crate::template) always is. Any other callee stays inlined only if that leaves nothing but arithmetic on
//! known types, and no loop in a loop, and else is called on the next attempt.

use std::collections::BTreeMap;

use paladium_ir::{Effect, Expr, Kind, Stmt, Ty, contains};
use quote::quote;

use super::block::{Facts, declared_names};
use super::pattern::names;
use super::value::Val;
use super::{Hint, Lowerer, Res};

use crate::siblings::{Sibling, Siblings};
use crate::template;

/// How many tokens inlining may add to a function.
const BUDGET: usize = 3000;

/// How often a template may be open at once, as it is when the items that it is given call it too.
const DEEPEST: usize = 6;

/// What one attempt at lowering may inline, and has.
#[derive(Clone, Default)]
pub struct Inlining {
    siblings: Siblings,
    /// Whether to inline those that could be called.
    optimises: bool,
    /// Whether a callee may have loops, which only pays if they are merged with others.
    takes_loops: bool,
    /// Whether one has had any.
    pub has_loops: bool,
    /// The callees whose bodies are being lowered.
    open: Vec<String>,
    spent: usize,
    /// The fingerprint of each callee that has been inlined.
    pub done: BTreeMap<String, u64>,
}

impl Inlining {
    pub fn among(siblings: Siblings, takes_loops: bool) -> Inlining {
        Inlining { siblings, optimises: true, takes_loops, ..Inlining::default() }
    }

    pub fn of_templates(siblings: Siblings) -> Inlining {
        Inlining { siblings, ..Inlining::default() }
    }
}

impl Lowerer {
    /// The value of a call, if its callee is inlined.
    pub(super) fn inline_sibling(&mut self, path: &syn::ExprPath, args: &[Val]) -> Option<Res<Val>> {
        let name = path.path.get_ident().filter(|_| path.qself.is_none())?.to_string();
        let siblings = self.inlining.siblings.clone();
        let Sibling { text, size, fingerprint, is_template } = siblings.get(&name)?;
        let is_wanted = *is_template || self.inlining.optimises && !self.hindsight.called.contains(&name);
        let is_hidden = self.host.items.iter().any(|item| declared_names(item).contains(&name));
        let callee: syn::ItemFn = (is_wanted && !is_hidden).then(|| syn::parse_str(text).ok())??;
        if *is_template {
            self.inlining.done.insert(name, *fingerprint);
            return Some(self.inline_template(callee, args));
        }
        if self.inlining.open.contains(&name) || self.inlining.spent + size > BUDGET || !self.fits(&callee, args) {
            return None;
        }
        self.inlining.spent += size;
        self.inlining.done.insert(name.clone(), *fingerprint);
        self.inlining.open.push(name);
        let (caller, errors, items) = (std::mem::take(&mut self.block), self.errors.len(), self.host.items.len());
        let result = self.inline_body(&callee, args.to_vec());
        let (body, name) = (std::mem::replace(&mut self.block, caller), self.inlining.open.pop());

        let is_clean = result.is_ok() && self.errors.len() == errors && self.host.items.len() == items;
        let depth = loop_depth(&body);
        if !is_clean
            || depth > usize::from(self.inlining.takes_loops)
            || contains(&body, |stmt| !self.is_arithmetic(stmt))
        {
            self.hindsight.called.extend(name);
        }
        self.inlining.has_loops |= depth > 0;
        self.block.extend(body);
        Some(result)
    }

    /// For each parameter of the template at `path`, whether it is an iterator. Any other function has none.
    pub(super) fn iterator_parameters(&self, path: &syn::ExprPath) -> Vec<bool> {
        let sibling = path.path.get_ident().and_then(|name| self.inlining.siblings.get(&name.to_string()));
        let callee = sibling.filter(|sibling| sibling.is_template).map(|sibling| syn::parse_str(&sibling.text));
        callee.and_then(Result::ok).map_or(Vec::new(), |callee: syn::ItemFn| template::iterators(&callee.sig).collect())
    }

    fn inline_template(&mut self, callee: syn::ItemFn, args: &[Val]) -> Res<Val> {
        let active: Vec<bool> = args.iter().map(|arg| self.is_active(arg)).collect();
        let (name, code) = (callee.sig.ident.to_string(), template::closure(callee.clone(), &active));
        if self.inlining.open.iter().filter(|open| **open == name).count() == DEEPEST {
            return self.refuse(format!(
                "`{name}` is inlined, so it cannot call itself; let it take a slice and return a `Vec`"
            ));
        }
        if let Some(hidden) = template::named_generic(&self.own_generics, &code) {
            return self
                .refuse(format!("`{name}` is inlined here, where its `{hidden}` is a generic parameter; rename one"));
        }
        self.facts.learn(&callee.block, &code);
        // The `map` of a passive iterator could be taken for that of an `Option`.
        let known = |(arg, is_iterator): (&Val, bool)| {
            if is_iterator { self.iter_of(arg.clone()).map(Val::Iter) } else { Ok(arg.clone()) }
        };
        let args = args.iter().zip(template::iterators(&callee.sig)).map(known).collect::<Res<_>>()?;
        self.inlining.open.push(name);
        let result = self.inline_library(code, args, Hint::None);
        self.inlining.open.pop();
        result
    }

    /// Whether the caller's generics hide no name of `callee`, and rustc need not coerce any of `args`.
    fn fits(&mut self, callee: &syn::ItemFn, args: &[Val]) -> bool {
        template::named_generic(&self.own_generics, callee).is_none()
            && callee.sig.inputs.len() == args.len()
            && callee.sig.inputs.iter().zip(args).all(|(input, arg)| self.takes_as_it_is(input, arg))
    }

    /// Whether `arg` is known to be what `input` declares. It then has that type, which may be written nowhere else.
    fn takes_as_it_is(&mut self, input: &syn::FnArg, arg: &Val) -> bool {
        let syn::FnArg::Typed(input) = input else { return false };
        let declared = self.written(&input.ty);
        let (declared, found) = match (self.kind(declared), arg) {
            (Kind::Ref(target, _), Val::Ref(place, _)) => (target, self.place_ty(place)),
            (Kind::Ref(..), _) | (_, Val::Ref(..) | Val::Shared(_)) => return false,
            _ => (declared, self.type_behind(arg)),
        };
        let is_owned = |ty| self.is_numeric(ty) && !self.vars.types.may_borrow(ty);
        let is_scalar = self.vars.types.is_scalar(declared) && !matches!(arg, Val::Ref(..));
        let is_known = is_owned(declared) && (is_scalar || is_owned(found)) && !names(&input.pat).is_empty();
        if is_known && !is_scalar {
            self.vars.types.unify(declared, found);
        }
        is_known
    }

    fn inline_body(&mut self, callee: &syn::ItemFn, args: Vec<Val>) -> Res<Val> {
        let (inputs, block) = (&callee.sig.inputs, &callee.block);
        let code = match &callee.sig.output {
            syn::ReturnType::Default => quote!(|#inputs| -> () #block),
            syn::ReturnType::Type(_, ty) => quote!(|#inputs| {
                let result: #ty = (|| -> #ty #block)();
                result
            }),
        };
        let outer = std::mem::replace(&mut self.facts, Facts::of(callee));
        let result = self.inline_library(code, args, Hint::None);
        self.facts = outer;
        // A result is a temporary, which may be borrowed mutably.
        match result? {
            Val::Place(place) => {
                let value = self.atom(Val::Place(place))?;
                Ok(self.define(self.vars.atom_ty(value), Expr::Atom(value)).into())
            }
            result => Ok(result),
        }
    }

    fn is_numeric(&self, ty: Ty) -> bool {
        !self.vars.types.any(ty, &|kind| matches!(kind, Kind::Opaque | Kind::Maybe(..)))
    }

    fn is_arithmetic(&self, stmt: &Stmt) -> bool {
        match stmt {
            Stmt::Call(_) => false,
            Stmt::Let(_, Expr::Foreign(code)) | Stmt::Run(code, _) if code.effect == Effect::Unknown => false,
            _ => stmt.defined().iter().all(|&var| self.is_numeric(self.vars[var].ty)),
        }
    }
}

/// How deep the loops in `block` nest, apart from those that are short enough to be written out.
fn loop_depth(block: &[Stmt]) -> usize {
    let depth = |stmt: &Stmt| {
        let is_short = matches!(stmt, Stmt::For(counted) if counted.is_short());
        usize::from(stmt.is_loop() && !is_short) + stmt.blocks().map(|inner| loop_depth(inner)).max().unwrap_or(0)
    };
    block.iter().map(depth).max().unwrap_or(0)
}
