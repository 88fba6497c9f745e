//! The adjoint of each statement that has no block inside it.

use super::frame::Keeping;
use super::{Reverser, tangent_var};
use crate::partial::{Arithmetic, Signed, operands_of, partial};
use crate::rules::{Prim, Term};
use crate::{Atom, Block, Expr, Place, Sign, Step, Stmt, Ty, Var};

impl Reverser<'_> {
    /// Appends the reverse of `stmt` to `out`.
    pub(super) fn adjoint(&mut self, stmt: &Stmt, out: &mut Block) {
        match stmt {
            Stmt::Let(var, expr) if self.vars.is_float(*var) => {
                if let Some(adjoint) = self.float_adjoint(*var, out) {
                    self.define_float(*var, expr, adjoint, out);
                }
            }
            Stmt::Let(var, expr) => {
                if let Some(&tangent) = self.tangents.get(var) {
                    self.define_aggregate(expr, tangent, out);
                }
            }
            Stmt::Store(place, value) => {
                let place = self.tangent_place(place);
                self.take_into(place, *value, out);
            }
            Stmt::Accumulate(place, sign, value) if self.is_active(*value) => {
                let read = Expr::Read(self.tangent_place(place));
                let adjoint = self.vars.define(out, self.vars.atom_ty(*value), read);
                self.contribute(*value, Signed(*sign, adjoint.into()), out);
            }
            Stmt::Append(place, value, len) => {
                let (place, len) = (self.tangent_place(place), self.recall(*len));
                if self.is_active(*value) {
                    self.take_into(place.at(len), *value, out);
                }
                out.push(Stmt::Truncate(place, len));
            }
            Stmt::Swap(a, b) => {
                let places = [self.tangent_place(a), self.tangent_place(b)];
                let taken = places.clone().map(|place| self.take(place, None, out));
                for (place, taken) in places.into_iter().rev().zip(taken) {
                    out.push(Stmt::Accumulate(place, Sign::Plus, taken.into()));
                }
            }
            _ => {}
        }
    }

    fn define_float(&mut self, var: Var, expr: &Expr, adjoint: Signed, out: &mut Block) {
        match expr {
            Expr::Atom(value) => self.contribute(*value, adjoint, out),
            Expr::Read(place) | Expr::Clone(place) | Expr::Extract(place) => self.add_to(place, adjoint, out),
            Expr::Unwrap(place) => self.add_to(&place.then(Step::Payload), adjoint, out),
            Expr::Cast(value) if self.is_active(*value) => {
                let cast = match value.var().filter(|&value| !self.vars.is_float(value)) {
                    Some(opaque) => self.tangent_value(opaque),
                    None => self.vars.add(self.vars.atom_ty(*value)),
                };
                let adjoint = self.arithmetic(self.vars[var].ty, out).settle(adjoint);
                out.push(Stmt::Let(cast, Expr::Cast(adjoint)));
                self.contribute(*value, Signed(Sign::Plus, cast.into()), out);
            }
            Expr::Prim(prim, args, _)
                if let &[arg] = args.as_slice()
                    && self.is_active(arg)
                    && let Some((sign, partial)) = self.computed_partial(*prim, arg) =>
            {
                let (partial, adjoint) = (self.recall(partial.into()), Signed(adjoint.0.times(sign), adjoint.1));
                let term = self.arithmetic(self.vars[var].ty, out).chain(adjoint, &Term::Arg(0), &[Some(partial)]);
                self.contribute(arg, term, out);
            }
            Expr::Prim(prim, args, _) => {
                for (position, &arg) in args.iter().enumerate() {
                    let recall = |reverser: &mut Self, atom, _: &mut Block| Some(reverser.recall(atom));
                    if self.is_active(arg)
                        && let Some(Some(term)) = self.times_partial(adjoint, (var, *prim, args), position, out, recall)
                    {
                        self.contribute(arg, term, out);
                    }
                }
            }
            _ => {}
        }
    }

    /// A costly partial of `prim(arg)` that the open block computes anyway, as it does with both `sin` and `cos`.
    fn computed_partial(&self, prim: Prim, arg: Atom) -> Option<(Sign, Var)> {
        let (sign, term) = match prim.partial_ref(0)? {
            Term::Apply(Prim::Neg, inner) => (Sign::Minus, &inner[0]),
            term => (Sign::Plus, term),
        };
        let wanted = match term {
            Term::Apply(row, terms) if terms[..] == [Term::Arg(0)] => (*row, arg.var()?),
            _ => return None,
        };
        // Where the reverse follows in the same scope, the two are shared afterwards.
        let frame = self.frames.last().filter(|frame| frame.keeping != Keeping::Scope)?;
        frame.costly.get(&wanted).map(|&var| (sign, var))
    }

    /// `factor` times a partial of `result = prim(args)`, with the operands that `get` gives.
    /// The outer `None` is a failure of `get`, and the inner one a partial that is always zero.
    pub(super) fn times_partial(
        &mut self,
        factor: Signed,
        (result, prim, args): (Var, Prim, &[Atom]),
        position: usize,
        out: &mut Block,
        mut get: impl FnMut(&mut Self, Atom, &mut Block) -> Option<Atom>,
    ) -> Option<Option<Signed>> {
        let Some(term) = partial(prim, args, position) else {
            return Some(None);
        };
        let (mut wanted, mut operands) = (Vec::new(), vec![None; args.len() + 1]);
        operands_of(&term, args.len(), &mut wanted);
        wanted.sort_unstable();
        for at in wanted {
            operands[at] = Some(get(self, args.get(at).copied().unwrap_or(result.into()), out)?);
        }
        Some(Some(self.arithmetic(self.vars[result].ty, out).chain(factor, &term, &operands)))
    }

    fn define_aggregate(&mut self, expr: &Expr, tangent: Var, out: &mut Block) {
        let whole = Signed(Sign::Plus, tangent.into());
        match expr {
            Expr::Atom(value) => self.contribute(*value, whole, out),
            Expr::Read(place) | Expr::Clone(place) | Expr::Borrow(place, _) | Expr::Extract(place) => {
                self.add_to(place, whole, out)
            }
            Expr::Struct(_, fields, base) => {
                for &(step, part) in fields {
                    if self.is_active(part) || base.is_some() {
                        let place = self.tangent_path(Place { root: tangent, path: vec![step] });
                        self.take_into(place, part, out);
                    }
                }
                base.iter().for_each(|base| self.add_to(base, whole, out));
            }
            Expr::Unwrap(place) => self.add_to(&place.then(Step::Payload), whole, out),
            Expr::Build(shape, parts) => {
                for (position, &part) in parts.iter().enumerate() {
                    if self.is_active(part) {
                        self.take_into(Place::from(tangent).then(shape.step(position)), part, out);
                    }
                }
            }
            Expr::Repeat(Atom::Var(item), _) if self.activity.has(*item) => {
                let total = self.tangent_value(*item);
                out.push(Stmt::Let(total, Expr::Total(tangent.into())));
                self.contribute((*item).into(), Signed(Sign::Plus, total.into()), out);
            }
            _ => {}
        }
    }

    pub(super) fn arithmetic<'b>(&'b mut self, ty: Ty, block: &'b mut Block) -> Arithmetic<'b> {
        Arithmetic { vars: self.vars, block, ty }
    }

    pub(super) fn is_active(&self, atom: Atom) -> bool {
        atom.var().is_some_and(|var| self.activity.has(var))
    }

    /// The whole adjoint of a float, at its definition.
    pub(super) fn float_adjoint(&mut self, var: Var, out: &mut Block) -> Option<Signed> {
        let ty = self.vars[var].ty;
        let direct = self.frame().adjoints.remove(&var);
        let held = self
            .tangents
            .get(&var)
            .map(|&tangent| Signed(Sign::Plus, self.vars.define(out, ty, Expr::Read(tangent.into())).into()));
        match (held, direct) {
            (Some(held), Some(direct)) => Some(self.arithmetic(ty, out).sum(held, direct)),
            (held, direct) => held.or(direct),
        }
    }

    /// Adds `adjoint` to that of `target`.
    pub(super) fn contribute(&mut self, target: Atom, adjoint: Signed, out: &mut Block) {
        let Some(var) = target.var().filter(|&var| self.activity.has(var)) else {
            return;
        };
        let local = self.definitions.get(&var).is_some_and(|definition| definition.frame + 1 == self.frames.len());
        if local && self.vars.is_float(var) && self.vars.types.is_float(self.vars.atom_ty(adjoint.1)) {
            let total = match self.frame().adjoints.remove(&var) {
                Some(earlier) => self.arithmetic(self.vars[var].ty, out).sum(earlier, adjoint),
                None => adjoint,
            };
            self.frame().adjoints.insert(var, total);
        } else {
            self.add_to(&var.into(), adjoint, out);
        }
    }

    /// Adds `adjoint` to the tangent of `place`.
    pub(super) fn add_to(&mut self, place: &Place, Signed(sign, adjoint): Signed, out: &mut Block) {
        if !self.activity.has(place.root) {
            return;
        }
        let place = self.tangent_place(place);
        let wanted = self.vars[place.root].tangent.and_then(|tangent| tangent.wanted);
        let add = Stmt::Accumulate(place, sign, adjoint);
        out.push(match wanted {
            Some(wanted) => Stmt::If(wanted.into(), vec![add], Block::new()),
            None => add,
        });
    }

    /// Moves the tangent at `place` to the adjoint of `value`.
    fn take_into(&mut self, place: Place, value: Atom, out: &mut Block) {
        let taken = self.take(place, Some(value), out);
        self.contribute(value, Signed(Sign::Plus, taken.into()), out);
    }

    fn take(&mut self, place: Place, like: Option<Atom>, out: &mut Block) -> Var {
        let ty = like.map_or(self.vars.place_ty(&place), |value| self.vars.atom_ty(value));
        let taken = self.tangent_value(place.root);
        self.vars[taken].ty = ty;
        if self.vars.is_float(taken) {
            self.vars[taken].tangent = None;
        }
        out.push(Stmt::Let(taken, Expr::Take(place)));
        taken
    }

    /// A new unnamed variable for a tangent of `of` that is set once.
    pub(super) fn tangent_value(&mut self, of: Var) -> Var {
        let var = tangent_var(self.vars, of, false);
        self.vars[var].name = None;
        self.vars[var].mutable = false;
        var
    }

    /// The variable that holds the adjoint of `var`, which is made on first use.
    pub(super) fn tangent(&mut self, var: Var) -> Var {
        if let Some(&tangent) = self.tangents.get(&var) {
            return tangent;
        }
        let tangent = tangent_var(self.vars, var, false);
        let frame = self.definitions.get(&var).map_or(0, |definition| definition.frame);
        self.frames[frame].header.push(Stmt::Let(tangent, Expr::Zero));
        self.tangents.insert(var, tangent);
        tangent
    }

    /// The part of a tangent that mirrors `place`.
    pub(super) fn tangent_place(&mut self, place: &Place) -> Place {
        let root = self.tangent(place.root);
        self.tangent_path(Place { root, path: place.path.clone() })
    }

    /// `place`, whose root is a tangent, with the steps that a tangent has.
    fn tangent_path(&mut self, mut place: Place) -> Place {
        place.path.retain(|step| *step != Step::Deref);
        for step in &mut place.path {
            if let Step::Keyed { index, .. } = step
                && self.vars.types.resolve(self.vars.atom_ty(*index)) != Ty::USIZE
            {
                *index = Atom::index(0);
            }
        }
        place.map_atoms(&mut |atom| self.recall(atom));
        place
    }
}
