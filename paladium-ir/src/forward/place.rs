//! Reading and writing the dots of operands and places.

use std::collections::{HashMap, HashSet};

use super::Dotter;
use crate::partial::{Arithmetic, Signed};
use crate::{Atom, Block, Expr, Kind, Place, Sign, Step, Stmt, Storage, Ty, Var, use_counts};

/// The variables that `block` mentions once, in the loop that defines them.
pub fn spent(block: &Block) -> HashSet<Var> {
    fn visit(block: &Block, own: &mut HashSet<Var>, counts: &HashMap<Var, usize>, found: &mut HashSet<Var>) {
        for stmt in block {
            stmt.uses(&mut |used| {
                used.vars(&mut |var| found.extend((counts[&var] == 1 && own.contains(&var)).then_some(var)))
            });
            own.extend(stmt.defined());
            let mut inner = HashSet::new();
            let own = if stmt.repeats() { &mut inner } else { &mut *own };
            stmt.blocks().for_each(|block| visit(block, own, counts, found));
        }
    }
    let mut found = HashSet::new();
    visit(block, &mut HashSet::new(), &use_counts(block), &mut found);
    found
}

impl Dotter<'_> {
    pub(super) fn arithmetic<'b>(&'b mut self, ty: Ty, block: &'b mut Block) -> Arithmetic<'b> {
        Arithmetic { vars: self.vars, block, ty }
    }

    /// Where the dot of `place` is, unless it is zero.
    pub(super) fn dot_place(&mut self, place: &Place, out: &mut Block) -> Option<Place> {
        if !self.activity.has(place.root) {
            return None;
        }
        if let Some(param) = self.again.get(&place.root) {
            return Some(self.mirrored(self.cells[param], &place.path[1..]));
        }
        if let Some(&cell) = self.cells.get(&place.root) {
            return Some(self.mirrored(cell, &place.path));
        }
        let dot = self.settled_dot(place.root.into(), out)?;
        let cell = self.dot_var(place.root);
        out.push(Stmt::Let(cell, Expr::Atom(dot)));
        Some(cell.into())
    }

    /// The part of the tangent `root` that `path` leads to in its value.
    pub(super) fn mirrored(&self, root: Var, path: &[Step]) -> Place {
        let mirror = |step: &Step| match *step {
            Step::Deref => None,
            Step::Keyed { index, key } if self.vars.types.resolve(self.vars.atom_ty(index)) != Ty::USIZE => {
                Some(Step::Keyed { index: Atom::index(0), key })
            }
            step => Some(step),
        };
        Place { root, path: path.iter().filter_map(mirror).collect() }
    }

    /// The dot of an operand that is used as a float of type `ty`, unless it is zero.
    pub(super) fn float_dot(&mut self, atom: Atom, ty: Ty, out: &mut Block) -> Option<Signed> {
        let var = atom.var()?;
        if self.cells.contains_key(&var) {
            self.read_float(&var.into(), ty, out)
        } else {
            self.floats.get(&var).copied()
        }
    }

    /// The dot of a float, with its sign applied.
    pub(super) fn settled_dot(&mut self, atom: Atom, out: &mut Block) -> Option<Atom> {
        let ty = self.vars.atom_ty(atom);
        let dot = self.float_dot(atom, ty, out)?;
        Some(self.arithmetic(ty, out).settle(dot))
    }

    /// The dot of the float at `place`, unless it is zero.
    pub(super) fn read_float(&mut self, place: &Place, ty: Ty, out: &mut Block) -> Option<Signed> {
        if let Some(&dot) = self.floats.get(&place.root) {
            return Some(dot);
        }
        let (place, mut read) = (self.dot_place(place, out)?, Block::new());
        let wanted = self.wanted_flag(place.root);
        let mut dot = self.vars.define(&mut read, ty, Expr::Read(place));
        match wanted {
            Some(wanted) => {
                let either = self.vars.add(ty);
                read.push(Stmt::Store(either.into(), dot.into()));
                let zero = vec![Stmt::Store(either.into(), Atom::float(0.0, ty))];
                out.extend([Stmt::Declare(either), Stmt::If(wanted.into(), read, zero)]);
                dot = either;
            }
            None => out.append(&mut read),
        }
        Some(Signed(Sign::Plus, dot.into()))
    }

    /// Defines `target` as a copy of the dot of `place`. With `consumes`, the value itself is taken by value.
    pub(super) fn copy_into(&mut self, target: Var, place: &Place, consumes: bool, out: &mut Block) {
        let Some(source) = self.dot_place(place, out) else {
            return out.push(Stmt::Let(target, Expr::Zero));
        };
        let Some(wanted) = self.wanted_flag(source.root) else {
            let moves = consumes && self.is_moved(place, &source, target);
            return out.push(Stmt::Let(target, if moves { Expr::Take(source) } else { Expr::Clone(source) }));
        };
        self.copy_if_wanted(target, source, wanted, out);
    }

    /// Defines `target` as a copy of the dot at `source`, which is zero without the flag `wanted`.
    pub(super) fn copy_if_wanted(&mut self, target: Var, source: Place, wanted: Var, out: &mut Block) {
        let copy = self.temporary(target);
        let read = vec![Stmt::Let(copy, Expr::Clone(source)), Stmt::Store(target.into(), copy.into())];
        out.extend([Stmt::Let(target, Expr::Zero), Stmt::If(wanted.into(), read, Block::new())]);
    }

    /// Whether nothing will read the dot at `source` after `place` has been taken by value.
    fn is_moved(&self, place: &Place, source: &Place, target: Var) -> bool {
        let (types, ty) = (&self.vars.types, self.vars[place.root].ty);
        let is_own = self.vars[source.root].tangent.is_some_and(|tangent| !tangent.borrowed);
        let is_last = self.spent.contains(&place.root) || matches!(types.kind(ty), Kind::Seq(_, Storage::Vec));
        is_own && is_last && place.path.is_empty() && types.resolve(ty) == types.resolve(self.vars[target].ty)
    }

    /// A new unnamed variable for a dot of `like`.
    pub(super) fn temporary(&mut self, like: Var) -> Var {
        let var = self.dot_var(like);
        self.vars[var].name = None;
        var
    }

    /// The dot of an operand of any type, by value, unless it is zero.
    pub(super) fn value_dot(&mut self, atom: Atom, out: &mut Block) -> Option<Atom> {
        let var = atom.var().filter(|&var| self.activity.has(var))?;
        if self.vars.is_float(var) {
            return self.settled_dot(atom, out);
        }
        if self.vars[var].tangent.is_some() {
            return Some(self.cells[&var].into());
        }
        let copy = self.temporary(var);
        self.copy_into(copy, &var.into(), true, out);
        Some(copy.into())
    }

    /// Moves out the dot at `place`, which is a tangent.
    pub(super) fn take(&mut self, place: Place, out: &mut Block) -> Var {
        let taken = self.temporary(place.root);
        self.vars[taken].ty = self.vars.place_ty(&place);
        out.push(Stmt::Let(taken, Expr::Take(place)));
        taken
    }

    /// Overwrites the dot at `target` with that of `value`.
    pub(super) fn store(&mut self, mut target: Place, value: Atom, out: &mut Block) {
        let (own, ty) = (self.vars.place_ty(&target), self.vars.atom_ty(value));
        let is_array = |ty| match self.vars.types.kind(self.vars.types.referent(ty)) {
            Kind::Seq(_, storage) => Some(matches!(storage, Storage::Array(_))),
            _ => None,
        };
        let coerces = is_array(own) != is_array(ty);
        let zero = self.vars.types.is_float(ty).then_some(Atom::float(0.0, ty));
        match self.value_dot(value, out).or(zero) {
            Some(dot) if !coerces => {
                // Storing to a reference itself would point it elsewhere.
                if target.path.is_empty() && self.vars[target.root].tangent.is_some_and(|tangent| tangent.borrowed) {
                    target.path.push(Step::Deref);
                }
                out.push(Stmt::Store(target, dot));
            }
            dot => {
                self.take(target.clone(), out);
                out.extend(dot.map(|dot| Stmt::Accumulate(target, Sign::Plus, dot)));
            }
        }
    }
}
