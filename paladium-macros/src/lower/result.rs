//! The function's result: `return`, `?`, failures, and the extra part of an `aux` result.

use std::collections::HashSet;

use paladium_ir::{Atom, Effect, Exit, Kind, Stmt, Ty, Var, Vars, Wrapper};
use quote::quote;

use super::control::Reach;
use super::value::Val;
use super::verbatim::Sight;
use super::{Fail, Hint, Lowerer, Res, refuse_at};
use crate::emit;
use crate::signature::Signature;

/// What is known of the function's result.
pub struct Outcome {
    /// Holds the result, without the extra part.
    pub result: Var,
    pub wrapper: Option<Wrapper>,
    pub aux: bool,
    /// The function's result type, with `()` for its payload.
    pub unit_type: Option<syn::Type>,
    /// The variables that hold `None` or an `Err`.
    pub failures: HashSet<Var>,
    /// The variables that hold a result whose extra part has been set aside.
    pub stripped: HashSet<Var>,
}

impl Outcome {
    pub fn new(vars: &mut Vars) -> Outcome {
        let result = vars.add_mutable("result", Ty::OPAQUE);
        Outcome {
            result,
            wrapper: None,
            aux: false,
            unit_type: None,
            failures: HashSet::new(),
            stripped: HashSet::new(),
        }
    }
}

impl Lowerer {
    /// Lowers the function's body, whose value is its result.
    pub(super) fn returning(&mut self, signature: &Signature, body: impl FnOnce(&mut Self) -> Res<Val>) -> Res<Val> {
        self.vars[self.outcome.result].ty = self.written(&signature.wrapped(signature.differentiated.clone()));
        (self.outcome.wrapper, self.outcome.aux) = (signature.wrapper, signature.aux);
        self.outcome.unit_type = signature.wrapper.map(|_| signature.wrapped(syn::parse_quote!(())));
        self.join(Reach::Return, Hint::Return, |this, _| body(this))
    }

    pub(super) fn return_value(&mut self, val: Val) -> Res<Val> {
        let var = if let Val::Place(place) = &val { place.whole() } else { None };
        let fails = self.outcome.wrapper.is_some() && var.is_some_and(|var| self.outcome.failures.contains(&var));
        let val =
            match val {
                _ if !self.outcome.aux || fails || var.is_some_and(|var| self.outcome.stripped.contains(&var)) => val,
                _ if self.outcome.wrapper.is_none() => self.strip_extra(val)?,
                _ if let Some(map) = self.outcome.wrapper.and_then(|wrapper| super::library::maybe("map", wrapper)) => {
                    let strip = Val::Native(std::rc::Rc::new(|this, mut pairs| this.strip_extra(pairs.remove(0))));
                    self.inline_library(map, vec![val, strip], Hint::None)?
                }
                _ => return self.refuse(
                    "with `aux`, Paladium must see the pair; return it as `Ok((loss, extra))` or `Some((loss, extra))`",
                ),
            };
        let stored = self.store(&self.outcome.result.into(), val);
        self.recover(stored.map(|()| Val::UNIT))?;
        self.emit(Stmt::Break(self.targets[0].label, if fails { Exit::Failure } else { Exit::Normal }));
        Err(Fail::Diverged)
    }

    /// The loss of `(loss, extra)`. The extra part may be anything, and has no derivative.
    pub(super) fn with_extra(&mut self, pair: &syn::ExprTuple) -> Res<Val> {
        let [loss, extra] = pair.elems.iter().collect::<Vec<_>>()[..] else {
            return refuse_at(pair, "with `aux`, the result is a pair");
        };
        let loss = self.operand(loss, Hint::None)?;
        let extra = self.sighted(extra, Sight::Takes)?;
        self.strip_extra(Val::Tuple(vec![loss, extra]))
    }

    pub(super) fn strip_extra(&mut self, pair: Val) -> Res<Val> {
        if matches!(&pair, Val::Place(place) if self.outcome.stripped.contains(&place.root)) {
            return Ok(pair);
        }
        let pair = if let Val::Tuple(_) = pair { pair } else { Val::Place(self.place(pair)?) };
        let (loss, extra) = (self.field(pair.clone(), &0.into())?, self.field(pair, &1.into())?);
        let loss = self.atom(loss)?;
        let loss = self.define(self.vars.atom_ty(loss), paladium_ir::Expr::Atom(loss));
        let holder = emit::extra_ident();
        let keep = self.host_code(
            Effect::Contained,
            &[extra],
            |parts| quote!(#holder = ::core::option::Option::Some(#(#parts)*)),
        )?;
        self.emit(Stmt::Run(keep, Vec::new()));
        self.outcome.stripped.insert(loss);
        Ok(loss.into())
    }

    /// `expr?`.
    pub(super) fn question_mark(&mut self, expr: &syn::Expr) -> Res<Val> {
        let val = self.operand(expr, Hint::None)?;
        self.try_value(val)
    }

    pub(super) fn try_value(&mut self, val: Val) -> Res<Val> {
        let end = self.target_of(|reach| *reach == Reach::Return)?;
        let returned = self.hinted(self.targets[end].hint).map(|ty| self.kind(ty));
        let wrapper = match (self.wrapper_of(&val), returned) {
            (Wrapper::Either, Some(Kind::Maybe(_, wrapper))) => wrapper,
            (Wrapper::Either, _) => self.outcome.wrapper.unwrap_or(Wrapper::Option),
            (wrapper, _) => wrapper,
        };
        let present = self.is_present(&val)?;
        self.unless(present, |this| {
            let failure = match wrapper {
                Wrapper::Option | Wrapper::Either => this.none(&quote!(::core::option::Option::None)),
                Wrapper::Result => {
                    let ty = this.maybe_type(wrapper);
                    let failure = this.host_value(ty, Effect::Contained, std::slice::from_ref(&val), |parts| {
                        quote!(::core::result::Result::Err(::core::convert::From::from(#(#parts)*.err().unwrap())))
                    })?;
                    this.outcome.failures.insert(failure);
                    failure.into()
                }
            };
            this.leave(end, failure)
        })?;
        self.payload(val, true)
    }

    /// Whether `val` is an `Option` or a `Result`.
    pub(super) fn wrapper_of(&mut self, val: &Val) -> Wrapper {
        match self.kind_behind(val) {
            Some(Kind::Maybe(_, wrapper)) => wrapper,
            Some(_) => Wrapper::Either,
            None => Wrapper::Option,
        }
    }

    /// `Some(payload)` or `Ok(payload)`.
    pub(super) fn present(&mut self, wrapper: Wrapper, payload: Atom) -> Var {
        let ty = self.fresh(Kind::Maybe(self.vars.atom_ty(payload), wrapper));
        self.define(ty, paladium_ir::Expr::Build(paladium_ir::Shape::Present(wrapper), vec![payload]))
    }
}
