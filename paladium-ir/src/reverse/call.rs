//! The caller's side of the call contract.

use super::closure::Reversed;
use super::frame::Keeping;
use super::recall::Source;
use super::{Reverser, tangent_var};
use crate::partial::Signed;
use crate::{
    Access, Arg, Atom, Block, Call, Expr, IntOp, Kind, Mutability, Place, Sign, Step, Stmt, Storage, Sweep, Ty, Var,
    Wrapper,
};

const ALWAYS: Atom = Atom::Bool(true);

/// A call's slots, and the floats among them that were made for it, each with the argument it belongs to.
struct Slots {
    places: Vec<Option<Place>>,
    floats: Vec<(Var, Var)>,
}

impl<'a> Reverser<'a> {
    /// Appends a call's backward sweep to `out`, and returns its forward sweep.
    pub(super) fn call(&mut self, call: &'a Call, out: &mut Block) -> Block {
        let seed = call.result.and_then(|result| {
            if !self.vars.is_float(result) {
                return self.tangents.get(&result).map(|&tangent| tangent.into());
            }
            let adjoint = self.float_adjoint(result, out)?;
            Some(self.arithmetic(self.vars[result].ty, out).settle(adjoint))
        });
        let Slots { places: slots, floats } = self.slots(call, out);
        let mut forward = Block::new();
        let (again, flags) = call
            .args
            .iter()
            .map(|arg| call.rereads.then(|| self.again(arg, &mut forward)).flatten().unzip())
            .map(|(again, flag)| (again, flag.unwrap_or(Atom::Bool(false))))
            .unzip();
        let Reversed { forward: closures, backward, after } = self.closures(&call.closures, &slots, out);
        let sweep = Sweep::Backward { again, slots, seed };
        out.push(Stmt::Call(Call {
            args: Vec::new(),
            active: Vec::new(),
            result: None,
            sweep,
            closures: backward,
            ..*call
        }));
        out.extend(after);
        for (arg, slot) in floats {
            let adjoint = self.vars.define(out, self.vars[arg].ty, Expr::Read(slot.into()));
            self.contribute(arg.into(), Signed(Sign::Plus, adjoint.into()), out);
        }
        forward.push(Stmt::Call(Call { sweep: Sweep::Forward(flags), closures, ..call.clone() }));
        forward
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
            Arg::Ref(ref place, Mutability::Mutable) | Arg::Receiver(ref place, Access::Modify) if active => {
                Some(self.tangent_place(place))
            }
            Arg::Place(ref place) | Arg::Ref(ref place, _) | Arg::Receiver(ref place, _)
                if active && self.activity.has(place.root) =>
            {
                Some(self.tangent_place(place))
            }
            _ => None,
        };
        let places = call.args.iter().zip(&call.active).map(&mut slot).collect();
        Slots { places, floats }
    }

    /// The argument as the backward sweep can supply it for nothing, with the flag that says there whether it can, and
    /// the flag that says so in the forward sweep, to which code may be appended.
    fn again(&mut self, arg: &Arg, forward: &mut Block) -> Option<((Arg, Atom), Atom)> {
        let (place, by_value) = match *arg {
            Arg::Inline(_) | Arg::Ref(_, Mutability::Mutable) => return None,
            Arg::Receiver(ref place, access) => {
                let (Arg::Ref(again, _), has, given) = self.lent(place, access == Access::Read, forward)? else {
                    return None;
                };
                return Some(((Arg::Ref(again, Mutability::Shared), has), given));
            }
            Arg::Value(Atom::Var(var)) if self.supplied.contains_key(&var) => (var.into(), true),
            Arg::Value(atom) if self.vars.types.is_scalar(self.vars.atom_ty(atom)) => {
                let is_free = self.saves_for(atom) == Some(0);
                return is_free.then(|| ((Arg::Value(self.recall(atom)), ALWAYS), ALWAYS));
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
        let (arg, has, given) = if by_value { self.copied(&place, forward) } else { self.lent(&place, true, forward) }?;
        Some(((arg, has), given))
    }

    /// What `place` holds, by value.
    fn copied(&mut self, place: &Place, forward: &mut Block) -> Option<(Arg, Atom, Atom)> {
        let is_copy = self.vars.types.is_copy(self.vars.place_ty(place));
        match self.source(place) {
            Source::Unchanged(same) if is_copy => Some((Arg::Place(self.recall_place(same)), ALWAYS, ALWAYS)),
            Source::Supplied(same, given) if is_copy => {
                Some((Arg::Place(self.recall_place(same)), given.into(), given.into()))
            }
            _ if !self.may_be_copy(place) => None,
            Source::Unchanged(same) => {
                let (_, given) = self.spare(place, forward);
                Some((Arg::Place(self.recall_place(same)), ALWAYS, given))
            }
            Source::Supplied(same, has) => {
                let (_, is_copy) = self.spare(place, forward);
                let given = self.vars.define(forward, Ty::BOOL, Expr::Int(IntOp::Min, has.into(), is_copy));
                Some((Arg::Place(self.recall_place(same)), has.into(), given.into()))
            }
            Source::Lost => self.kept_spare(place, forward).map(|(copy, has)| (Arg::Place(copy), has, has)),
        }
    }

    /// A reference to what `place` holds. `stays` says that the call itself leaves it there.
    fn lent(&mut self, place: &Place, stays: bool, forward: &mut Block) -> Option<(Arg, Atom, Atom)> {
        let (place, has) = match self.source(place) {
            Source::Unchanged(place) if stays => (self.recall_place(place), ALWAYS),
            Source::Supplied(place, given) => (self.recall_place(place), given.into()),
            _ if let Kind::Seq(_, storage @ (Storage::Vec | Storage::Slice)) =
                *self.vars.types.kind(self.vars.place_ty(place)) =>
            {
                let frame = self.snapshot_frame(place, self.frames.len() - 1, usize::MAX).filter(|_| stays)?;
                (self.snapshot(frame, place, storage == Storage::Vec), ALWAYS)
            }
            _ => self.kept_spare(place, forward)?,
        };
        Some((Arg::Ref(place, Mutability::Shared), has, has))
    }

    /// Whether `place` has a type of the user's in it, and nothing that is known not to be `Copy` or to borrow.
    fn may_be_copy(&self, place: &Place) -> bool {
        let (types, ty) = (&self.vars.types, self.vars.place_ty(place));
        let rules_out = |kind: &Kind| matches!(kind, Kind::Ref(..) | Kind::Seq(_, Storage::Vec | Storage::Slice));
        let is_slice = matches!(place.path.last(), Some(Step::Span { .. }));
        types.any(ty, &|kind| *kind == Kind::Opaque) && !types.any(ty, &rules_out) && !is_slice
    }

    /// Appends a copy of `place` that is there if its type allows, and gives it with the flag that says so.
    fn spare(&mut self, place: &Place, forward: &mut Block) -> (Place, Atom) {
        let ty = self.vars.types.add(Kind::Maybe(Ty::OPAQUE, Wrapper::Either));
        let spare = Place::from(self.vars.define(forward, ty, Expr::Spare(place.clone())));
        let has = self.vars.define(forward, Ty::BOOL, Expr::IsPresent(spare.clone()));
        (spare.then(Step::Payload), has.into())
    }

    /// Such a copy, if it will still be in scope when the reverse runs.
    fn kept_spare(&mut self, place: &Place, forward: &mut Block) -> Option<(Place, Atom)> {
        let lasts = self.frame().keeping == Keeping::Scope && self.may_be_copy(place);
        (lasts && !self.has_expiring_view(place.root)).then(|| self.spare(place, forward))
    }
}
