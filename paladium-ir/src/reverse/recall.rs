//! How the reverse sweep gets a value of the forward one: from scope, by recomputing it, or by saving it.

use std::collections::HashSet;

use super::Reverser;
use super::frame::{Definition, Iteration, Keeping, Recall, Saved};
use crate::rules::Prim;
use crate::{
    Atom, Block, Effect, Expr, Input, Kind, Mutability, Place, Step, Stmt, Storage, TapeOp, Use, Var, contains,
};

/// How many operations may be repeated to spare one save.
const MOST_RECOMPUTED: usize = 48;

/// Where the reverse sweep finds what a place held.
pub enum Source {
    /// In the place itself.
    Unchanged(Place),
    /// In the argument that the caller supplies again, if the flag is set.
    Supplied(Place, Var),
    /// Nowhere.
    Lost,
}

/// How one value is recalled.
enum Plan {
    Available(Var),
    Recompute(Expr),
    /// By reading an item of a snapshot, taken in the given frame.
    Snapshot(usize, Place, Atom),
    /// By repeating a read if the flag is set, and from the tape if not.
    Either(Var, Expr),
    Save,
}

impl Reverser<'_> {
    /// What stands for `atom` in the reverse sweep.
    pub(super) fn recall(&mut self, atom: Atom) -> Atom {
        let Some(var) = atom.var() else { return atom };
        let frame = self.definitions.get(&var).map_or(0, |definition| definition.frame);
        let plan = match self.plan(var) {
            Plan::Available(var) => return var.into(),
            // One save is never worse than one other, and an operand's may serve twice.
            _ if self.vars.is_scalar(var) && self.saves_for(atom).is_none_or(|saves| saves > 1) => Plan::Save,
            Plan::Recompute(expr) if self.saves_an_operand_for(var, &expr) => Plan::Save,
            plan => plan,
        };
        let restored = self.vars.twin(var);
        let recall = match plan {
            Plan::Recompute(expr) => Recall::Compute(restored, self.recall_expr(expr)),
            Plan::Snapshot(frame, sequence, index) => {
                let item = self.snapshot(frame, &sequence, false).at(self.recall(index));
                Recall::Compute(restored, Expr::Read(item))
            }
            Plan::Either(given, expr) => {
                Recall::Load(Saved { value: var, restored, unless: Some((given, self.recall_expr(expr))) })
            }
            Plan::Save | Plan::Available(_) => Recall::Load(Saved { value: var, restored, unless: None }),
        };
        self.frames[frame].recalls.push(recall);
        self.frames[frame].recalled.insert(var, restored);
        restored.into()
    }

    /// Whether recomputing the sum `var` would save a term that nothing else uses, in place of the sum itself.
    fn saves_an_operand_for(&self, var: Var, expr: &Expr) -> bool {
        let (Expr::Prim(Prim::Add | Prim::Sub, terms, _), Some(definition)) = (expr, self.definitions.get(&var)) else {
            return false;
        };
        let is_private = |term: Var| {
            let Some(own) = self.definitions.get(&term).filter(|own| own.frame == definition.frame) else {
                return false;
            };
            let mut uses = 0;
            self.frames[own.frame]
                .stmts
                .iter()
                .for_each(|stmt| stmt.mentions(&mut |used| uses += usize::from(used == term)));
            uses == 1 && matches!(own.expr, Some(Expr::Read(_))) && matches!(self.plan(term), Plan::Save)
        };
        terms.iter().filter_map(|term| term.var()).any(is_private)
    }

    /// `place`, which [`Reverser::source`] gave, as the reverse sweep reaches it.
    pub(super) fn recall_place(&mut self, mut place: Place) -> Place {
        place.map_atoms(&mut |atom| self.recall(atom));
        if self.is_constant(place.root) {
            place.root = self.recall(place.root.into()).var().unwrap_or(place.root);
        }
        place
    }

    fn recall_expr(&mut self, mut expr: Expr) -> Expr {
        expr.uses_mut(&mut |used| match used {
            Use::Atom(atom) => *atom = self.recall(*atom),
            Use::Place(place, _) => *place = self.recall_place(place.clone()),
        });
        expr
    }

    /// How many more values recalling `atom` would save, or `None` if it would repeat too much.
    pub(super) fn saves_for(&self, atom: Atom) -> Option<usize> {
        let (mut pending, mut seen, mut saves) = (vec![atom], Vec::new(), 0);
        while let Some(atom) = pending.pop() {
            let Some(var) = atom.var().filter(|var| !seen.contains(var)) else {
                continue;
            };
            seen.push(var);
            if seen.len() > MOST_RECOMPUTED {
                return None;
            }
            match self.plan(var) {
                Plan::Available(_) => {}
                Plan::Snapshot(_, _, index) => pending.push(index),
                Plan::Recompute(expr) | Plan::Either(_, expr) => expr.uses(&mut |used| match used {
                    Use::Atom(atom) => pending.push(*atom),
                    Use::Place(place, _) => pending.extend(place.atoms()),
                }),
                Plan::Save => saves += 1,
            }
        }
        Some(saves)
    }

    fn plan(&self, var: Var) -> Plan {
        let definition = self.definitions.get(&var);
        let frame = &self.frames[definition.map_or(0, |definition| definition.frame)];
        if let Some(&restored) = frame.recalled.get(&var) {
            return Plan::Available(restored);
        }
        let Some(definition) = definition else {
            return match self.source(&var.into()) {
                Source::Supplied(place, given) => Plan::Either(given, Expr::Read(place)),
                Source::Unchanged(_) | Source::Lost => Plan::Available(var),
            };
        };
        let expr = match (frame.keeping, definition.expr) {
            (Keeping::Scope, _) => return Plan::Available(var),
            (Keeping::Variables, _) if self.vars.is_scalar(var) => return Plan::Save,
            (_, None) => return Plan::Save,
            (_, Some(expr)) => expr,
        };
        let reread = |place: &Place, read: fn(Place) -> Expr| match self.source(place) {
            Source::Unchanged(place) => Plan::Recompute(read(place)),
            Source::Supplied(place, given) => Plan::Either(given, read(place)),
            Source::Lost => Plan::Save,
        };
        match expr {
            Expr::Prim(prim, ..) if prim.is_costly() => Plan::Save,
            Expr::Read(place) => self.snapshot_plan(place, definition).unwrap_or_else(|| reread(place, Expr::Read)),
            Expr::Len(place) => reread(place, Expr::Len),
            Expr::IsPresent(place) => reread(place, Expr::IsPresent),
            Expr::Foreign(foreign)
                if foreign.effect == Effect::Cheap && foreign.inputs.iter().all(|input| self.can_repeat(input)) =>
            {
                Plan::Recompute(expr.clone())
            }
            Expr::Atom(_)
            | Expr::Prim(..)
            | Expr::Int(..)
            | Expr::Compare(..)
            | Expr::Not(_)
            | Expr::Cast(_)
            | Expr::Detach(_)
                if expr.mentioned().iter().all(|&operand| self.vars.is_scalar(operand)) =>
            {
                Plan::Recompute(expr.clone())
            }
            _ => Plan::Save,
        }
    }

    fn can_repeat(&self, input: &Input) -> bool {
        match input {
            Input::Value(atom) => self.vars.types.is_scalar(self.vars.atom_ty(*atom)),
            Input::Reads(place) | Input::Measures(place) => {
                matches!(self.source(place), Source::Unchanged(same) if same == *place)
            }
            Input::Writes(_) => false,
        }
    }

    /// Whether `var` is a constant of the host program, which can be named again anywhere.
    fn is_constant(&self, var: Var) -> bool {
        let expr = self.definitions.get(&var).and_then(|definition| definition.expr);
        !self.vars[var].mutable
            && self.vars.types.is_copy(self.vars[var].ty)
            && matches!(expr, Some(Expr::Foreign(code)) if code.is_constant())
    }

    /// Where the reverse of the current statement finds what `place` holds during it.
    pub(super) fn source(&self, place: &Place) -> Source {
        let root = place.root;
        if !place.atoms().all(|index| self.vars.types.is_scalar(self.vars.atom_ty(index))) {
            return Source::Lost;
        }
        if let Some(companions) = self.supplied.get(&root) {
            if self.vars.types.any(self.vars[root].ty, &|kind| matches!(kind, Kind::Ref(_, Mutability::Mutable))) {
                return Source::Lost;
            }
            let path = [Step::Payload].into_iter().chain(place.path.iter().copied()).collect();
            return Source::Supplied(Place { root: companions.again, path }, companions.given);
        }
        if self.is_constant(root) || self.is_unchanged(root) {
            return Source::Unchanged(place.clone());
        }
        // A copy or a borrow holds what its original held.
        let copied =
            self.definitions.get(&root).filter(|definition| self.frames[definition.frame].keeping != Keeping::Scope);
        let original = match (copied.and_then(|definition| definition.expr), place.path.as_slice()) {
            _ if self.vars[root].mutable => None,
            (Some(Expr::Read(original)), path) => Some((original, path)),
            (Some(Expr::Borrow(original, Mutability::Shared)), [Step::Deref, path @ ..]) => Some((original, path)),
            _ => None,
        };
        match original
            .map(|(original, path)| self.source(&Place { root: original.root, path: [&original.path, path].concat() }))
        {
            Some(Source::Lost) | None => Source::Lost,
            Some(source) => source,
        }
    }

    /// Whether `var` is still in scope and as it is now when the region's reverse runs.
    fn is_unchanged(&self, var: Var) -> bool {
        let region = &self.frames[self.region()];
        let in_scope = |var: Var| {
            self.definitions.get(&var).is_none_or(|found| self.frames[found.frame].keeping == Keeping::Scope)
        };
        if region.keeping != Keeping::Scope || !in_scope(var) {
            return false;
        }
        // Reading through a borrow would keep it alive while its lender is written.
        !self.with_lenders(var).into_iter().any(|var| self.is_written_later(var))
    }

    /// Whether `var` may hold a view of something that is written before the region's reverse runs.
    pub(super) fn has_expiring_view(&self, var: Var) -> bool {
        let mut views = self.with_lenders(var).into_iter().filter(|&var| self.vars[var].is_view);
        views.any(|view| self.with_lenders(view).into_iter().any(|var| self.is_written_later(var)))
    }

    fn is_written_later(&self, var: Var) -> bool {
        let region = &self.frames[self.region()];
        region.last_write.get(&var).is_some_and(|&position| position >= region.current)
    }

    /// `var`, and all that it may borrow from.
    fn with_lenders(&self, var: Var) -> HashSet<Var> {
        let (mut pending, mut found) = (vec![var], HashSet::new());
        while let Some(var) = pending.pop() {
            if found.insert(var) {
                pending.extend(self.lenders.get(&var).into_iter().flatten());
            }
        }
        found
    }

    fn snapshot_plan(&self, place: &Place, read: &Definition) -> Option<Plan> {
        let (sequence, index) = place.as_item().filter(|_| self.has_heap)?;
        // A sequence that two nested loops scan from its start is read many times over.
        let scan = self.frames.iter().find_map(|frame| match frame.iteration {
            Some(Iteration::Counted(counted, _)) if index.var() == Some(counted.counter) => Some(counted),
            _ => None,
        });
        let loops = match scan {
            // A loop with loops in it would push the items one by one.
            Some(counted) if self.is_length(counted.count, &sequence) && contains(&counted.body, Stmt::is_loop) => 1,
            Some(_) => 2,
            None => usize::MAX,
        };
        let frame = self.snapshot_frame(&sequence, read.frame, loops)?;
        Some(Plan::Snapshot(frame, sequence, index))
    }

    fn is_length(&self, count: Atom, sequence: &Place) -> bool {
        let expr = count.var().and_then(|var| self.definitions.get(&var)?.expr);
        matches!(expr, Some(Expr::Len(measured)) if measured == sequence)
    }

    /// The open block whose current statement is best followed by a copy of `sequence`, for a use in block
    /// `user`. A copy pays if the sequence was itself made as often, or if the use is `loops` loops deeper.
    pub(super) fn snapshot_frame(&self, sequence: &Place, user: usize, loops: usize) -> Option<usize> {
        let flat = matches!(self.vars.types.kind(self.vars.place_ty(sequence)), Kind::Seq(item, _) if self.vars.types.is_float(*item));
        let original = match self.source(sequence) {
            Source::Unchanged(_) => false,
            Source::Supplied(..) => self.supplied.contains_key(&sequence.root),
            Source::Lost => true,
        };
        if !flat || !original || sequence.is_checked() {
            return None;
        }
        let home = self.definitions.get(&sequence.root).map(|definition| definition.frame);
        let loops_between = |outer: usize, inner: usize| {
            self.frames[outer + 1..=inner].iter().filter(|frame| frame.iteration.is_some()).count()
        };
        let frame = (home.unwrap_or(0).max(self.region())..user).find(|&frame| {
            let around = self.frames[frame].stmts.get(self.frames[frame].current);
            around.is_some_and(|stmt| !stmt.may_exit() && !stmt.written(self.vars).contains(&sequence.root))
        })?;
        let fresh = home.is_some_and(|home| loops_between(home, frame) == 0)
            && !self.vars.types.may_borrow(self.vars[sequence.root].ty);
        (loops_between(frame, user) >= if fresh { 1 } else { loops }).then_some(frame)
    }

    /// A copy of `sequence` for the reverse of the current statement of `frame`: a slice, or a `Vec` if `owned`.
    pub(super) fn snapshot(&mut self, frame: usize, sequence: &Place, owned: bool) -> Place {
        if let Some(copy) = self.frames[frame].snapshots.get(&(sequence.clone(), owned)) {
            return copy.clone();
        }
        let item = self.vars.types.project(self.vars.place_ty(sequence), &Step::Index(Atom::index(0)));
        let slice = self.vars.types.add(Kind::Seq(item, Storage::Slice));
        let reference = self.vars.types.add(Kind::Ref(slice, Mutability::Shared));
        let (mut save, mut load) = (vec![Stmt::Tape(TapeOp::PushSlice(sequence.clone()))], Block::new());
        let mut var = self.vars.define(&mut load, reference, Expr::PopSlice);
        if let Source::Supplied(place, given) = self.source(sequence) {
            let (either, mut reread) = (self.vars.add(reference), Block::new());
            let again = self.vars.define(&mut reread, reference, Expr::Borrow(place, Mutability::Shared));
            reread.push(Stmt::Store(either.into(), again.into()));
            load.push(Stmt::Store(either.into(), var.into()));
            load = vec![Stmt::Declare(either), Stmt::If(given.into(), reread, load)];
            save = vec![Stmt::If(given.into(), Block::new(), save)];
            var = either;
        }
        self.vars[var].name = self.vars[sequence.root].name.as_ref().map(|name| format!("saved_{name}"));
        let mut copy = Place::from(var).then(Step::Deref);
        if owned {
            let vec = self.vars.types.add(Kind::Seq(item, Storage::Vec));
            copy = self.vars.define(&mut load, vec, Expr::Clone(copy)).into();
        }
        let frame = &mut self.frames[frame];
        frame.around.forward.splice(..0, save);
        frame.around.backward.extend(load);
        frame.snapshots.insert((sequence.clone(), owned), copy.clone());
        copy
    }
}
