//! The dot of each statement. A linear one is done again on the dots, and a row of the rule table uses its partials.

use super::Dotter;
use crate::partial::{Signed, partial};
use crate::rules::Prim;
use crate::{Atom, Block, Expr, Place, Sign, Step, Stmt, Ty, Var};

impl Dotter<'_> {
    /// `block`, with the dots of its statements.
    pub(super) fn block(&mut self, block: &[Stmt]) -> Block {
        let mut out = Block::new();
        block.iter().for_each(|stmt| self.statement(stmt, &mut out));
        out
    }

    fn statement(&mut self, stmt: &Stmt, out: &mut Block) {
        match stmt {
            // A slot and its dot are wanted apart, so each addition is guarded by itself.
            Stmt::If(Atom::Var(flag), then, _) if self.wanted.contains(flag) => out.extend(self.block(then)),
            Stmt::If(Atom::Var(flag), then, otherwise) if self.given.contains(flag) => {
                self.unless_given(*flag, then, otherwise, out)
            }
            Stmt::Call(call) => self.call(call, out),
            Stmt::Tape(op) => self.tape(op, out),
            Stmt::Store(place, _) if self.columns.contains(&place.root) => {
                self.recorded(out, |this, out| this.simple(stmt, out))
            }
            _ if stmt.blocks().next().is_some() => {
                let mut dotted = stmt.clone();
                dotted.blocks_mut().for_each(|block| *block = self.block(block));
                out.push(dotted);
            }
            _ => self.simple(stmt, out),
        }
    }

    /// Appends `stmt`, in a branch if it adds to a tangent that may not be wanted.
    fn push_guarded(&self, stmt: Stmt, out: &mut Block) {
        let wanted = if let Stmt::Accumulate(place, ..) = &stmt { self.wanted_flag(place.root) } else { None };
        out.push(match wanted {
            Some(wanted) => Stmt::If(wanted.into(), vec![stmt], Block::new()),
            None => stmt,
        });
    }

    /// Appends a statement that has no block inside it, and then its dot.
    fn simple(&mut self, stmt: &Stmt, out: &mut Block) {
        self.push_guarded(stmt.clone(), out);
        match stmt {
            Stmt::Let(var, _) if !self.activity.has(*var) => {}
            Stmt::Let(var, expr) if self.vars.is_float(*var) => self.define_float(*var, expr, out),
            Stmt::Let(var, expr) if self.vars[*var].tangent.is_some() => self.define_adjoint(*var, expr, out),
            Stmt::Let(var, expr) => self.define_aggregate(*var, expr, out),
            Stmt::Store(place, _) if self.vars.types.is_discrete(self.vars.place_ty(place)) => {}
            Stmt::Store(place, value) => {
                if let Some(target) = self.dot_place(place, out) {
                    self.store(target, *value, out);
                }
            }
            Stmt::Accumulate(place, sign, value) => {
                let Some(target) = self.dot_place(place, out) else { return };
                let ty = self.vars.atom_ty(*value);
                let term = if self.vars.types.is_float(ty) {
                    self.float_dot(*value, ty, out)
                } else {
                    self.value_dot(*value, out).map(|dot| Signed(Sign::Plus, dot))
                };
                if let Some(Signed(own, dot)) = term {
                    self.push_guarded(Stmt::Accumulate(target, sign.times(own), dot), out);
                }
            }
            Stmt::Append(place, value, len) => {
                let Some(target) = self.dot_place(place, out) else { return };
                match self.value_dot(*value, out) {
                    Some(dot) => out.push(Stmt::Append(target, dot, *len)),
                    None => out.push(Stmt::Truncate(target, *len)),
                }
            }
            Stmt::Truncate(place, len) => {
                let target = self.dot_place(place, out);
                out.extend(target.map(|target| Stmt::Truncate(target, *len)));
            }
            Stmt::Swap(a, b) => {
                let (Some(a), Some(b)) = (self.dot_place(a, out), self.dot_place(b, out)) else { return };
                let taken = [self.take(a.clone(), out), self.take(b.clone(), out)];
                out.extend([b, a].into_iter().zip(taken).map(|(to, dot)| Stmt::Accumulate(to, Sign::Plus, dot.into())));
            }
            _ => {
                for &var in stmt.defined() {
                    self.zero_cell(var, out);
                }
            }
        }
    }

    /// Gives `var` a dot that starts at zero, if it needs one.
    pub(super) fn zero_cell(&mut self, var: Var, out: &mut Block) -> Option<Var> {
        let cell = self.activity.has(var).then(|| self.new_cell(var))?;
        out.push(Stmt::Let(cell, Expr::Zero));
        Some(cell)
    }

    fn define_float(&mut self, var: Var, expr: &Expr, out: &mut Block) {
        let (ty, dot) = (self.vars[var].ty, self.float_value(var, expr, out));
        if self.vars[var].mutable || self.vars[var].tangent.is_some() {
            let value = dot.map_or(Expr::Zero, |dot| Expr::Atom(self.arithmetic(ty, out).settle(dot)));
            out.push(Stmt::Let(self.new_cell(var), value));
        } else {
            self.floats.extend(dot.map(|dot| (var, dot)));
        }
    }

    /// The dot of the float `var`, unless it is zero.
    fn float_value(&mut self, var: Var, expr: &Expr, out: &mut Block) -> Option<Signed> {
        let ty = self.vars[var].ty;
        let (sign, dot) = match expr {
            Expr::Atom(value) => return self.float_dot(*value, ty, out),
            Expr::Read(place) | Expr::Clone(place) | Expr::Extract(place) => return self.read_float(place, ty, out),
            Expr::Unwrap(place) => return self.read_float(&place.then(Step::Payload), ty, out),
            Expr::Prim(prim, args, _) => return self.through_row(var, *prim, args, out),
            Expr::Scaled(a, b) => return self.through_row(var, Prim::Chain, &[*a, *b], out),
            Expr::Take(place) => (Sign::Plus, Expr::Take(self.dot_place(place, out)?)),
            Expr::Total(place) => (Sign::Plus, Expr::Total(self.dot_place(place, out)?)),
            Expr::Cast(value) if self.vars.types.is_float(self.vars.atom_ty(*value)) => {
                let Signed(sign, dot) = self.float_dot(*value, self.vars.atom_ty(*value), out)?;
                (sign, Expr::Cast(dot))
            }
            Expr::Cast(value) => (Sign::Plus, Expr::Cast(self.value_dot(*value, out)?)),
            _ => return None,
        };
        Some(Signed(sign, self.vars.define(out, ty, dot).into()))
    }

    /// The sum of each argument's dot times its partial.
    fn through_row(&mut self, result: Var, prim: Prim, args: &[Atom], out: &mut Block) -> Option<Signed> {
        let operands: Vec<Option<Atom>> = args.iter().copied().chain([result.into()]).map(Some).collect();
        let (ty, mut total) = (self.vars[result].ty, None);
        for (position, &arg) in args.iter().enumerate() {
            let Some(slope) = partial(prim, args, position) else { continue };
            let Some(dot) = self.float_dot(arg, ty, out) else { continue };
            let mut arithmetic = self.arithmetic(ty, out);
            let term = arithmetic.chain(dot, &slope, &operands);
            total = Some(total.map_or(term, |total| arithmetic.sum(total, term)));
        }
        total
    }

    /// The dot of an adjoint that is no float.
    fn define_adjoint(&mut self, var: Var, expr: &Expr, out: &mut Block) {
        let dot = match expr {
            Expr::Take(place) => self.dot_place(place, out).map(Expr::Take),
            Expr::Total(place) => self.dot_place(place, out).map(Expr::Total),
            Expr::Atom(value) => self.value_dot(*value, out).map(Expr::Atom),
            Expr::Cast(value) => self.value_dot(*value, out).map(Expr::Cast),
            &Expr::Scaled(tangent, factor) => return self.define_scaled(var, tangent, factor, out),
            _ => None,
        };
        out.push(Stmt::Let(self.new_cell(var), dot.unwrap_or(Expr::Zero)));
    }

    /// The product rule for a tangent and a float. The definition of `var`, which ends `out`, uses the tangent up.
    fn define_scaled(&mut self, var: Var, tangent: Atom, factor: Atom, out: &mut Block) {
        let (definition, cell) = (out.pop(), self.new_cell(var));
        let dot = self.value_dot(tangent, out);
        out.push(Stmt::Let(cell, dot.map_or(Expr::Zero, |dot| Expr::Scaled(dot, factor))));
        if let (Some(tangent), Some(factor_dot)) = (tangent.var(), self.settled_dot(factor, out)) {
            let [copy, term] = [(); 2].map(|()| self.temporary(tangent));
            out.extend([
                Stmt::Let(copy, Expr::Clone(tangent.into())),
                Stmt::Let(term, Expr::Scaled(copy.into(), factor_dot)),
                Stmt::Accumulate(cell.into(), Sign::Plus, term.into()),
            ]);
        }
        out.extend(definition);
    }

    fn define_aggregate(&mut self, var: Var, expr: &Expr, out: &mut Block) {
        match expr {
            Expr::PopSlice => return out.push(Stmt::Let(self.borrowed_cell(var), Expr::PopSlice)),
            Expr::Spare(place) => return self.define_spare(var, place, out),
            _ => {}
        }
        let cell = self.dot_var(var);
        match expr {
            Expr::Atom(Atom::Var(value)) => self.copy_into(cell, &(*value).into(), true, out),
            Expr::Read(place) | Expr::Extract(place) | Expr::Struct(_, _, Some(place)) => {
                self.copy_into(cell, place, true, out)
            }
            Expr::Clone(place) | Expr::Borrow(place, _) => self.copy_into(cell, place, false, out),
            Expr::Unwrap(place) => self.copy_into(cell, &place.then(Step::Payload), true, out),
            _ => out.push(Stmt::Let(cell, Expr::Zero)),
        }
        self.cells.insert(var, cell);
        match expr {
            Expr::Struct(_, fields, base) => {
                for &(step, part) in fields {
                    if base.is_some() || self.is_active(part) {
                        self.store(self.mirrored(cell, &[step]), part, out);
                    }
                }
            }
            // From the last, so that a `Vec` grows once.
            Expr::Build(shape, parts) => {
                for (position, &part) in parts.iter().enumerate().rev() {
                    if self.is_active(part) {
                        self.store(Place::from(cell).then(shape.step(position)), part, out);
                    }
                }
            }
            Expr::Repeat(item @ Atom::Var(original), _) if self.is_active(*item) => {
                let (len, counter) =
                    (self.vars.define(out, Ty::USIZE, Expr::Len(var.into())), self.vars.add(Ty::USIZE));
                let (copy, mut body) = (self.temporary(*original), Block::new());
                self.copy_into(copy, &(*original).into(), false, &mut body);
                body.push(Stmt::Store(Place::from(cell).at(counter), copy.into()));
                out.push(Stmt::counted_down(counter, len.into(), body));
            }
            _ => {}
        }
    }

    pub(super) fn is_active(&self, atom: Atom) -> bool {
        atom.var().is_some_and(|var| self.activity.has(var))
    }

    /// A branch on whether an argument is supplied again. Its own dot is supplied with it or not at all.
    fn unless_given(&mut self, given: Var, then: &Block, otherwise: &Block, out: &mut Block) {
        // Without a backward sweep every flag is set, so what is saved here needs no other test.
        let records = self.records.take();
        let otherwise = self.block(otherwise);
        self.records = records;
        // Tuning sees through one branch only, so the branch on the dot stands beside this one.
        if let [Stmt::Let(read, Expr::Read(place)), Stmt::Store(restored, _)] = then.as_slice()
            && let Some(source) = self.dot_place(place, out)
            && let Some(wanted) = self.wanted_flag(source.root)
            && let Some(target) = self.dot_place(restored, out)
        {
            let mut reread = Block::new();
            let dot = self.vars.define(&mut reread, self.vars[*read].ty, Expr::Read(source));
            reread.push(Stmt::Store(target, dot.into()));
            out.extend([
                Stmt::If(given.into(), then.clone(), otherwise),
                Stmt::If(wanted.into(), reread, Block::new()),
            ]);
        } else {
            out.push(Stmt::If(given.into(), self.block(then), otherwise));
        }
    }
}
