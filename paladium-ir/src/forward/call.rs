//! The dots that go into a call, and those that come out.

use super::Dotter;
use crate::{Access, Arg, Atom, Block, Call, Dotted, Expr, IntOp, Mutability, Place, Stmt, Sweep, Ty, Var};

impl Dotter<'_> {
    /// Appends the dotted form of the sweep that `call` runs.
    pub(super) fn call(&mut self, call: &Call, out: &mut Block) {
        let active = call.args.iter().zip(&call.active).map(|(arg, &active)| active.then_some(arg));
        let (args, slots, seed): (Vec<Option<&Arg>>, &[Option<Place>], _) = match &call.sweep {
            Sweep::Backward { again, slots, seed } => {
                let supplied = again.iter().zip(slots).map(|(again, slot)| slot.as_ref().and(again.as_ref()));
                (supplied.map(|again| again.map(|(arg, _)| arg)).collect(), slots, *seed)
            }
            Sweep::Fused { slots, seed, .. } => (active.collect(), slots, Some(*seed)),
            _ => (active.collect(), &[], None),
        };
        let mut dots: Vec<Option<Place>> = Vec::new();
        for arg in args {
            let dot = arg.and_then(|arg| self.argument_dot(arg, &dots, out));
            dots.push(dot);
        }
        let dotted = Dotted {
            sweep: call.sweep.clone(),
            args: dots,
            slots: slots.iter().map(|slot| self.dot_place(slot.as_ref()?, out)).collect(),
            seed: seed.and_then(|seed| self.value_dot(seed, out)),
            result: call.result.and_then(|result| self.zero_cell(result, out)).map(Place::from),
            records: self.records.map_or(Atom::Bool(true), Atom::from),
        };
        let closures = self.closures(&call.closures, &dotted, out);
        out.push(Stmt::Call(Call { sweep: Sweep::Dotted(Box::new(dotted)), closures, ..call.clone() }));
    }

    /// The place that lends the dot of `arg`. It shares no variable with the `earlier` ones.
    fn argument_dot(&mut self, arg: &Arg, earlier: &[Option<Place>], out: &mut Block) -> Option<Place> {
        let (place, is_output) = match arg {
            Arg::Value(atom) => (&Place::from(atom.var()?), false),
            Arg::Place(place) => (place, false),
            Arg::Ref(place, mutability) => (place, *mutability == Mutability::Mutable),
            Arg::Receiver(place, access) => (place, *access == Access::Modify),
            Arg::Inline(_) => return None,
        };
        let Some(dot) = self.dot_place(place, out) else {
            // An output needs somewhere to put its dot, even if that turns out to be zero.
            let cell = is_output.then(|| self.dot_var(place.root))?;
            out.push(Stmt::Let(cell, Expr::Zero));
            return Some(self.mirrored(cell, &place.path));
        };
        if self.spares.contains(&dot.root) {
            return Some(dot.root.into());
        }
        if earlier.iter().flatten().any(|other| other.root == dot.root) {
            return Some(self.copy_if(dot, Atom::Bool(true), out).into());
        }
        Some(dot)
    }

    /// The dot of a copy of `place`, which is made if the copy is.
    pub(super) fn define_spare(&mut self, spare: Var, place: &Place, out: &mut Block) {
        let Some(dot) = self.dot_place(place, out) else { return };
        let is_made = self.vars.define(out, Ty::BOOL, Expr::IsPresent(spare.into()));
        let copy = self.copy_if(dot, is_made.into(), out);
        self.spares.insert(copy);
        self.cells.insert(spare, copy);
    }

    /// Defines an `Option` with a copy of the tangent at `dot`, if `flag` holds and there is one.
    fn copy_if(&mut self, dot: Place, mut flag: Atom, out: &mut Block) -> Var {
        if let Some(wanted) = self.wanted_flag(dot.root) {
            flag = self.vars.define(out, Ty::BOOL, Expr::Int(IntOp::Min, flag, wanted.into())).into();
        }
        let copy = self.vars.add_mutable("dot_copy", Ty::OPAQUE);
        out.push(Stmt::Let(copy, Expr::CloneIf(dot, flag)));
        copy
    }
}
