//! The caller's side of the call contract.

use super::recall::Source;
use super::{Reverser, tangent_var};
use crate::partial::Signed;
use crate::{Arg, Atom, Block, Call, Expr, Kind, Mutability, Place, Sign, Step, Stmt, Storage, Sweep, Var};

/// A call's slots, and the floats among them that were made for it, each with the argument it belongs to.
struct Slots {
    places: Vec<Option<Place>>,
    floats: Vec<(Var, Var)>,
}

impl Reverser<'_> {
    /// Appends a call's backward sweep to `out`, and returns its forward sweep.
    pub(super) fn call(&mut self, call: &Call, out: &mut Block) -> Stmt {
        let seed = call.result.and_then(|result| {
            if !self.vars.is_float(result) {
                return self.tangents.get(&result).map(|&tangent| tangent.into());
            }
            let adjoint = self.float_adjoint(result, out)?;
            Some(self.arithmetic(self.vars[result].ty, out).settle(adjoint))
        });
        let Slots { places: slots, floats } = self.slots(call, out);
        let again: Vec<_> = call.args.iter().map(|arg| self.again(arg)).collect();
        let flags = again.iter().map(|again| again.as_ref().map_or(Atom::Bool(false), |(_, flag)| *flag)).collect();
        let sweep = Sweep::Backward { again, slots, seed };
        out.push(Stmt::Call(Call { callee: call.callee, args: Vec::new(), active: Vec::new(), result: None, sweep }));
        for (arg, slot) in floats {
            let adjoint = self.vars.define(out, self.vars[arg].ty, Expr::Read(slot.into()));
            self.contribute(arg.into(), Signed(Sign::Plus, adjoint.into()), out);
        }
        Stmt::Call(Call { sweep: Sweep::Forward(flags), ..call.clone() })
    }

    /// Appends both sweeps of a call whose result has the adjoint `seed`.
    pub(super) fn fused_call(&mut self, call: &Call, seed: Atom, out: &mut Block) {
        let Slots { places: slots, floats } = self.slots(call, out);
        let sweep = Sweep::Fused { slots, seed, once: self.runs_once() };
        out.push(Stmt::Call(Call { sweep, ..call.clone() }));
        for (arg, slot) in floats {
            let adjoint = self.vars.define(out, self.vars[arg].ty, Expr::Read(slot.into()));
            self.add_to(&arg.into(), Signed(Sign::Plus, adjoint.into()), out);
        }
    }

    /// Assumes that no two arguments but floats share a variable.
    fn slots(&mut self, call: &Call, out: &mut Block) -> Slots {
        let mut floats = Vec::new();
        let mut slot = |(arg, &active): (&Arg, &bool)| match *arg {
            Arg::Value(Atom::Var(var)) if active && self.activity.has(var) => {
                if !self.vars.is_float(var) {
                    return Some(self.tangent(var).into());
                }
                let slot = tangent_var(self.vars, var, false);
                out.push(Stmt::Let(slot, Expr::Zero));
                floats.push((var, slot));
                Some(slot.into())
            }
            // An output needs a slot even if all that it is given turns out to be constant.
            Arg::Ref(ref place, Mutability::Mutable) if active => Some(self.tangent_place(place)),
            Arg::Place(ref place) | Arg::Ref(ref place, _) if active && self.activity.has(place.root) => {
                Some(self.tangent_place(place))
            }
            _ => None,
        };
        let places = call.args.iter().zip(&call.active).map(&mut slot).collect();
        Slots { places, floats }
    }

    /// The argument as the backward sweep can supply it for nothing, and the flag that says whether it can.
    fn again(&mut self, arg: &Arg) -> Option<(Arg, Atom)> {
        let always = Atom::Bool(true);
        let (place, by_value) = match *arg {
            Arg::Inline(_) | Arg::Ref(_, Mutability::Mutable) => return None,
            Arg::Value(Atom::Var(var)) if self.supplied.contains_key(&var) => (var.into(), true),
            Arg::Value(atom) if self.vars.types.is_scalar(self.vars.atom_ty(atom)) => {
                return (self.saves_for(atom) == Some(0)).then(|| (Arg::Value(self.recall(atom)), always));
            }
            Arg::Value(atom) => {
                let place = Place::from(atom.var()?);
                match self.vars.types.kind(self.vars.atom_ty(atom)) {
                    Kind::Ref(_, Mutability::Shared) => (place.then(Step::Deref), false),
                    _ => (place, true),
                }
            }
            Arg::Place(ref place) => (place.clone(), true),
            Arg::Ref(ref place, Mutability::Shared) => (place.clone(), false),
        };
        if by_value && self.vars.may_move(&place) {
            return None;
        }
        let (place, flag) = match self.source(&place) {
            Source::Unchanged(place) => (self.recall_place(place), always),
            Source::Supplied(place, given) => (self.recall_place(place), given.into()),
            Source::Lost(_) if by_value => return None,
            Source::Lost(place) => {
                let owned = match self.vars.types.kind(self.vars.place_ty(&place)) {
                    Kind::Seq(_, storage @ (Storage::Vec | Storage::Slice)) => *storage == Storage::Vec,
                    _ => return None,
                };
                let frame = self.snapshot_frame(&place, self.frames.len() - 1, usize::MAX)?;
                (self.snapshot(frame, &place, owned), always)
            }
        };
        Some((if by_value { Arg::Place(place) } else { Arg::Ref(place, Mutability::Shared) }, flag))
    }
}
