//! Which fields a value is computed from.
//!
//! The macro cannot see that a field is passive, so it takes whatever is read from a differentiated struct for
//! differentiated too. Where that would lead to a refusal, rustc is given the fields, and refuses only if one of them
//! has a derivative.

use std::collections::{HashMap, HashSet};

use paladium_ir::{Access, Arg, Block, Expr, Kind, Mutability, Place, Stmt, Use, Var};
use proc_macro2::Span;

use super::Lowerer;
use crate::host::{Expectation, Origin};

pub const GIVEN_TO_HOST: &str = "this value is differentiated, but Paladium cannot differentiate the code that it is given to; \
    use `stop_gradient(..)` of it, or move that code into a `#[differentiable]` function";

/// The places that each variable takes values from.
type Sources = HashMap<Var, Vec<Place>>;

/// `unseen` stands for what closures capture.
fn sources(body: &Block, unseen: Var) -> Sources {
    let mut sources = Sources::new();
    let mut add = |stmt: &Stmt| {
        if matches!(stmt, Stmt::Let(_, Expr::Foreign(_) | Expr::Detach(_)) | Stmt::Run(..))
            || stmt.blocks().next().is_some() && !matches!(stmt, Stmt::Call(_))
        {
            return;
        }
        let (mut from, mut to) = (Vec::new(), stmt.defined().to_vec());
        stmt.uses(&mut |used| match used {
            Use::Atom(atom) => from.extend(atom.var().map(Place::from)),
            Use::Place(_, Access::Inspect) => {}
            Use::Place(place, access) => {
                to.extend(matches!(access, Access::Store | Access::Accumulate | Access::Modify).then_some(place.root));
                from.extend((!matches!(access, Access::Store | Access::Accumulate)).then(|| place.clone()));
            }
        });
        from.extend(matches!(stmt, Stmt::Call(call) if call.varies).then(|| unseen.into()));
        to.into_iter().for_each(|var| sources.entry(var).or_default().extend(from.iter().cloned()));
    };
    body.iter().for_each(|stmt| stmt.walk(&mut add));
    sources
}

fn place_of(arg: &Arg) -> Option<Place> {
    match arg {
        Arg::Value(atom) => atom.var().map(Place::from),
        Arg::Place(place) | Arg::Ref(place, _) | Arg::Receiver(place, _) => Some(place.clone()),
        Arg::Inline(_) => None,
    }
}

impl Lowerer {
    /// Has rustc check that `value` has no derivative, or with a `target` that one would be kept there.
    pub(super) fn expect(&mut self, value: Place, target: Option<Place>, span: Span) {
        let code = self.host.add(quote::quote!(()));
        let check = paladium_ir::Foreign { code, inputs: Vec::new(), effect: paladium_ir::Effect::Cheap };
        self.define(paladium_ir::Ty::UNIT, Expr::Foreign(check));
        self.host.expectations.insert(code, Expectation { span, value, target, origin: Origin::Certain });
    }

    /// Finds the origin of each argument and of each value with an expectation, in the finished body.
    pub(super) fn trace_origins(&mut self) {
        let (body, mut expected, mut called) = (std::mem::take(&mut self.block), HashSet::new(), HashSet::new());
        let sources = sources(&body, self.unseen);
        self.activity.mark(self.unseen);
        let mut trace = |stmt: &Stmt| match stmt {
            Stmt::Let(_, Expr::Foreign(check))
                if let Some(mut expectation) = self.host.expectations.remove(&check.code) =>
            {
                expectation.origin = self.origin(&sources, vec![expectation.value.clone()]);
                let has_floats =
                    self.vars.types.any(self.vars.place_ty(&expectation.value), &|kind| *kind == Kind::Float);
                if expectation.origin == Origin::Certain && expectation.target.is_none() && has_floats {
                    self.errors.push(syn::Error::new(expectation.span, GIVEN_TO_HOST));
                }
                expected.insert(check.code);
                self.host.expectations.insert(check.code, expectation);
            }
            Stmt::Call(call) => {
                let active = || call.args.iter().zip(&call.active).filter(|(_, active)| **active);
                let origin = |(arg, &is_active): (&Arg, &bool)| match arg {
                    _ if !is_active => Origin::Certain,
                    Arg::Ref(_, Mutability::Mutable) | Arg::Receiver(_, Access::Modify) if call.varies => {
                        Origin::Certain
                    }
                    Arg::Ref(_, Mutability::Mutable) | Arg::Receiver(_, Access::Modify) => {
                        self.origin(&sources, active().filter_map(|(arg, _)| place_of(arg)).collect())
                    }
                    // The slot of a field says for itself whether it is passive.
                    _ if place_of(arg).is_some_and(|place| self.vars.is_field(&place)) => Origin::Certain,
                    _ => self.origin(&sources, place_of(arg).into_iter().collect()),
                };
                let origins = call.args.iter().zip(&call.active).map(origin).collect();
                self.host.callees.entry(call.callee).and_modify(|callee| callee.origins = origins);
                called.insert(call.callee);
            }
            _ => {}
        };
        body.iter().for_each(|stmt| stmt.walk(&mut trace));
        self.host.expectations.retain(|code, _| expected.contains(code));
        self.host.callees.retain(|callee, _| called.contains(callee));
        self.block = body;
    }

    fn origin(&self, sources: &Sources, mut pending: Vec<Place>) -> Origin {
        let (mut seen, mut fields) = (HashSet::new(), Vec::new());
        while let Some(place) = pending.pop() {
            if !self.activity.has(place.root) || self.vars.types.is_discrete(self.vars.place_ty(&place)) {
                continue;
            }
            if self.vars.is_field(&place) || self.activity.lent.contains(&place.root) {
                fields.extend((!fields.contains(&place)).then_some(place));
            } else if self.params.contains(&place.root) || place.root == self.unseen {
                return Origin::Certain;
            } else if seen.insert(place.root) {
                pending.extend(sources.get(&place.root).into_iter().flatten().cloned());
            }
        }
        Origin::Fields(fields)
    }
}
