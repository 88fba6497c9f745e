//! Rewrites an innermost loop to step a group of iterations at a time, before its floats get lanes.
//!
//! The counter, and each index that advances with it, becomes that of the group's first iteration. The last group may
//! be short. Its idle lanes repeat the first, so they neither panic nor leave a function's ordinary range, and they are
//! never stored or added to anything.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::{LaneOp, Obstacle, WIDTH};
use crate::rules::Prim;
use crate::tune::{Strides, is_independent, set_terms_aside};
use crate::{
    Access, Atom, Block, Comparison, Expr, For, Input, IntOp, Kind, Place, Sign, Step, Stmt, Ty, Var, Vars, contains,
};

const DEPENDS: Obstacle = "an iteration depends on the one before, or on its counter in more than an index";

/// The most statements in a body that is worth a second copy, with which only the last group needs masks.
const LONGEST: usize = 64;

/// A loop over groups.
pub struct Grouped {
    /// The code whose floats are to get lanes.
    pub lanes: Block,
    /// Scalar code to follow it.
    pub after: Block,
    /// Whether it changes the order of one of the value's sums, even without `fast_math`.
    pub reorders: bool,
}

/// The state of one rewrite.
pub struct Groups<'a> {
    vars: &'a mut Vars,
    strides: Strides,
    /// The variables from outside that the loop writes.
    written: HashSet<Var>,
    simd: Var,
    /// How many lanes of the group are busy.
    len: Var,
    /// The lanes that stand for each float from outside until the loop ends: its partial sums, or its last values.
    sums: BTreeMap<Var, Var>,
    carried: BTreeMap<Var, Var>,
}

impl<'a> Groups<'a> {
    /// Rewrites the loop `stmt`. The variables from `first_new` on were made for its views.
    pub fn rewrite(vars: &'a mut Vars, stmt: Stmt, first_new: usize) -> Result<Grouped, Obstacle> {
        let locals = stmt.locals();
        let written: BTreeSet<Var> = stmt.written(vars).difference(&locals).copied().collect();
        let is_carried = |var: Var| var.index() >= first_new && vars.is_float(var);
        let (is_free, reorders) = (is_independent(vars, &stmt, is_carried), reorders(vars, &stmt, &written));
        let (carried, others): (Vec<Var>, Vec<Var>) = written.iter().partition(|&&var| is_carried(var));
        let (Stmt::For(mut counted), true) = (stmt, is_free) else { return Err(DEPENDS) };
        let values: Vec<Var> =
            others.into_iter().filter(|&var| vars.is_float(var) && vars[var].tangent.is_none()).collect();
        let terms = set_terms_aside(vars, &mut counted.body, &values);

        let (mut lanes, written) = (Block::new(), HashSet::from_iter(written));
        let mut this = Groups {
            strides: Strides::of(&counted, &locals | &written),
            written,
            simd: vars.define(&mut lanes, Ty::OPAQUE, Expr::Lanes(LaneOp::Simd, Vec::new())),
            len: vars.add(Ty::USIZE),
            sums: BTreeMap::new(),
            carried: carried.into_iter().map(|var| (var, vars.twin(var))).collect(),
            vars,
        };
        counted.body = this.block(std::mem::take(&mut counted.body))?;
        terms.into_iter().for_each(|(sum, term)| this.add_terms(sum, term, &mut counted.body));
        let nothing = |parts: Var| Stmt::Let(parts, Expr::Atom(Atom::float(-0.0, this.vars[parts].ty)));
        lanes.extend(this.sums.values().copied().map(nothing));
        lanes.extend(this.carried.iter().map(|(&var, &lanes)| Stmt::Let(lanes, Expr::Read(var.into()))));
        this.repeat(&counted, &mut lanes);
        for (sum, parts) in std::mem::take(&mut this.sums) {
            let parts = this.vars.define(&mut lanes, this.vars[sum].ty, Expr::Read(parts.into()));
            this.add_total(sum.into(), Sign::Plus, parts.into(), &mut lanes);
        }
        Ok(Grouped { lanes, after: this.last_carried(counted.count), reorders })
    }

    /// Appends code that runs the body of `counted` for each group.
    fn repeat(&mut self, counted: &For, out: &mut Block) {
        let (vars, width) = (&mut *self.vars, Atom::index(WIDTH));
        let group = vars.add(Ty::USIZE);
        let over =
            |count: Var, body| For { counter: group, count: count.into(), disjoint: Vec::new(), body, ..*counted };
        let mut each = vec![Stmt::Let(counted.counter, Expr::Int(IntOp::Mul, group.into(), width))];
        if counted.body.len() > LONGEST || contains(&counted.body, Stmt::uses_tape) {
            let left = vars.define(&mut each, Ty::USIZE, Expr::Int(IntOp::Sub, counted.count, counted.counter.into()));
            each.push(Stmt::Let(self.len, Expr::Int(IntOp::Min, left.into(), width)));
            let count = vars.define(out, Ty::USIZE, Expr::Int(IntOp::DivCeil, counted.count, width));
            return out.push(Stmt::For(over(count, [each, counted.body.clone()].concat())));
        }
        each.push(Stmt::Let(self.len, Expr::Atom(width)));
        let count = vars.define(out, Ty::USIZE, Expr::Int(IntOp::Div, counted.count, width));
        let left = vars.define(out, Ty::USIZE, Expr::Int(IntOp::Rem, counted.count, width)).into();
        let has_rest = vars.define(out, Ty::BOOL, Expr::Compare(Comparison::Less, Atom::index(0), left));
        let start = Stmt::Let(counted.counter, Expr::Int(IntOp::Sub, counted.count, left));
        let last = [vec![start, Stmt::Let(self.len, Expr::Atom(left))], counted.body.clone()].concat();
        // The iterations are independent, and only those of an ascending loop carry anything.
        out.push(Stmt::For(over(count, [each, counted.body.clone()].concat())));
        out.push(Stmt::If(has_rest.into(), vars.duplicate(&last, &mut HashMap::new()), Block::new()));
    }

    /// The lanes that hold the partial sums of `sum`.
    fn parts(&mut self, sum: Var) -> Var {
        *self.sums.entry(sum).or_insert_with(|| self.vars.add_mutable("parts", self.vars[sum].ty))
    }

    /// Appends the addition of each busy lane's `term` to one of the value's sums.
    fn add_terms(&mut self, sum: Var, term: Var, out: &mut Block) {
        let (ty, parts) = (self.vars[sum].ty, self.parts(sum));
        let [so_far, terms] = [parts, term].map(|var| self.vars.define(out, ty, Expr::Read(var.into())));
        let mut inputs = [self.simd, so_far, terms, self.len].map(|var| Input::Value(var.into())).to_vec();
        inputs.insert(1, Input::Writes(sum.into()));
        let raised = self.vars.define(out, ty, Expr::Lanes(LaneOp::AddTerms, inputs));
        out.push(Stmt::Store(parts.into(), raised.into()));
    }

    /// Code that leaves in each carried variable what the last of `count` iterations did.
    fn last_carried(self, count: Atom) -> Block {
        let mut after = Block::new();
        for (var, lanes) in self.carried {
            let last = self.vars.define(&mut after, Ty::USIZE, Expr::Int(IntOp::Sub, count, Atom::index(1)));
            let lane = self.vars.define(&mut after, Ty::USIZE, Expr::Int(IntOp::Rem, last.into(), Atom::index(WIDTH)));
            let value = self.vars.define(&mut after, self.vars[var].ty, Expr::Read(Place::from(lanes).at(lane)));
            after.push(Stmt::Store(var.into(), value.into()));
        }
        after
    }

    fn block(&mut self, block: Block) -> Result<Block, Obstacle> {
        let (mut out, mut stmts) = (Block::new(), block.into_iter().peekable());
        while let Some(stmt) = stmts.next() {
            if let Stmt::Let(old, Expr::Read(place)) = &stmt
                && let Some(&lanes) = self.carried.get(&place.root)
                && let Some(Stmt::Store(_, new)) =
                    stmts.next_if(|next| matches!(next, Stmt::Store(same, _) if same == place))
            {
                let earlier = self.vars.define(&mut out, self.vars[*old].ty, Expr::Read(lanes.into()));
                out.push(Stmt::Let(*old, Expr::Lanes(LaneOp::Delayed, [earlier.into(), new].map(Input::Value).into())));
                out.push(Stmt::Store(lanes.into(), new));
            } else {
                self.stmt(stmt, &mut out)?;
            }
        }
        Ok(out)
    }

    fn stmt(&mut self, mut stmt: Stmt, out: &mut Block) -> Result<(), Obstacle> {
        match &stmt {
            Stmt::Let(var, Expr::Int(..)) if self.strides.advances(*var) && !self.vars[*var].mutable => out.push(stmt),
            Stmt::Let(var, Expr::Cast(Atom::Var(index))) if self.strides.advances(*index) => {
                let inputs = vec![Input::Value((*index).into()), Input::Value(self.len.into())];
                let each = self.vars.define(out, Ty::USIZE, Expr::Lanes(LaneOp::BusyCounters, inputs));
                out.push(Stmt::Let(*var, Expr::Cast(each.into())));
            }
            Stmt::Let(var, expr @ (Expr::Read(item) | Expr::Take(item))) if let Some(items) = self.items(item) => {
                out.push(Stmt::Let(*var, self.load(&items)));
                if matches!(expr, Expr::Take(_)) {
                    self.store(items, Atom::float(0.0, self.vars.place_ty(item)), out);
                }
            }
            Stmt::Store(item, value) if let Some(items) = self.items(item) => self.store(items, *value, out),
            Stmt::Accumulate(item, sign, value) if let Some(items) = self.items(item) => {
                let (ty, prim) = (self.vars.place_ty(item), if *sign == Sign::Plus { Prim::Add } else { Prim::Sub });
                let old = self.vars.define(out, ty, self.load(&items));
                let new = self.vars.define(out, ty, Expr::prim(prim, [old.into(), *value]));
                self.store(items, new.into(), out);
            }
            Stmt::Accumulate(sum, sign, value) if self.is_sum(sum) => {
                let ty = self.vars.place_ty(sum);
                let inputs = [self.simd.into(), *value, self.len.into()].map(Input::Value).into();
                let terms = self.vars.define(out, ty, Expr::Lanes(LaneOp::Busy, inputs)).into();
                if sum.whole().is_some_and(|sum| self.vars.is_float(sum)) {
                    let parts = self.parts(sum.root);
                    out.push(Stmt::Accumulate(parts.into(), *sign, terms));
                } else {
                    self.add_total(sum.clone(), *sign, terms, out);
                }
            }
            _ => {
                let mut varies = false;
                stmt.uses(&mut |used| {
                    used.vars(&mut |var| varies |= self.strides.advances(var) || self.written.contains(&var));
                });
                if varies {
                    return Err(DEPENDS);
                }
                for inner in stmt.blocks_mut() {
                    *inner = self.block(std::mem::take(inner))?;
                }
                out.push(stmt);
            }
        }
        Ok(())
    }

    fn is_plain_float(&self, place: &Place) -> bool {
        self.vars.types.is_float(self.vars.place_ty(place)) && !self.vars.is_field(place)
    }

    /// Whether `place` is a float from outside, and the same one in every iteration.
    fn is_sum(&self, place: &Place) -> bool {
        self.written.contains(&place.root) && self.is_plain_float(place) && self.strides.is_steady(place)
    }

    /// The group's items, if `item` is a float from outside that advances with the counter.
    fn items(&self, item: &Place) -> Option<Place> {
        let ((sequence, start), (at, _)) = (item.as_item()?, self.strides.step_of(item)?);
        let is_sequence =
            matches!(self.vars.types.kind(self.vars.types.referent(self.vars.place_ty(&sequence))), Kind::Seq(..));
        let is_outside = self.written.contains(&item.root) || !self.strides.varies(item.root);
        (at == sequence.path.len() && is_sequence && is_outside && self.is_plain_float(item))
            .then(|| sequence.then(Step::Span { start, len: self.len.into() }))
    }

    fn load(&self, items: &Place) -> Expr {
        Expr::Lanes(LaneOp::Load, vec![Input::Value(self.simd.into()), Input::Reads(items.clone())])
    }

    fn store(&mut self, items: Place, value: Atom, out: &mut Block) {
        let inputs = vec![Input::Value(self.simd.into()), Input::Writes(items), Input::Value(value)];
        self.vars.define(out, Ty::UNIT, Expr::Lanes(LaneOp::Store, inputs));
    }

    fn add_total(&mut self, sum: Place, sign: Sign, terms: Atom, out: &mut Block) {
        let inputs = vec![Input::Writes(sum), Input::Value(self.simd.into()), Input::Value(terms)];
        self.vars.define(out, Ty::UNIT, Expr::Lanes(LaneOp::Accumulate(sign), inputs));
    }
}

/// Whether the loop adds to one of the value's variables twice, or to one item of it in every iteration.
fn reorders(vars: &Vars, stmt: &Stmt, written: &BTreeSet<Var>) -> bool {
    let Stmt::For(counted) = stmt else { return false };
    let (strides, mut seen, mut reorders) = (Strides::of(counted, stmt.locals()), HashSet::new(), false);
    stmt.places(&mut |place, access| {
        if access == Access::Accumulate && written.contains(&place.root) && vars[place.root].tangent.is_none() {
            reorders |= !seen.insert(place.root) || !vars.is_float(place.root) && strides.is_steady(place);
        }
    });
    reorders
}
