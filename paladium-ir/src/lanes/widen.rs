//! Rewrites statements so that they run for all lanes at once. Assumes that each variable has the type of its form.

use super::forms::{Form, Forms};
use super::{LaneCall, LaneOp, Obstacle};
use crate::{Atom, Block, Exit, Expr, Input, IntOp, Label, Name, Place, Sign, Stmt, TapeOp, Ty, Var, Vars};

pub const BRANCHES: Obstacle =
    "its iterations may take different branches, in which there is more than light arithmetic";
pub const COUNTS: Obstacle = "its iterations differ in a length or a trip count";
pub const MIXES: Obstacle = "it copies, reorders or picks from a sequence in a way that differs between iterations";

/// The way from a loop in lanes to the scalar loop that follows it.
#[derive(Clone, Copy)]
pub struct Retreat {
    pub label: Label,
    /// Whether the lanes may have added to the gradient by now.
    pub is_late: bool,
}

/// The state of one rewrite.
pub struct Widener<'a> {
    pub vars: &'a mut Vars,
    pub forms: Forms,
    /// Holds [`LaneOp::Simd`].
    pub simd: Var,
    /// The lanes that run, unless all do. At least one does.
    pub mask: Option<Var>,
    /// What lanes do that disagree. In a callee they cannot.
    pub retreat: Option<Retreat>,
    /// Definitions that go in front of the code.
    pub header: Block,
    /// Each call that has been met, and the forms of its arguments.
    pub calls: Vec<(LaneCall, Vec<Form>)>,
    /// The variables that are older than this one stand outside the code, and stay as they are all through it.
    pub first_local: usize,
    /// The item of the last slice that was pushed, whose dots follow it.
    pushed_item: Ty,
}

impl<'a> Widener<'a> {
    /// Gives the variables of `forms` their types.
    pub fn new(vars: &'a mut Vars, forms: Forms, first_local: usize) -> Result<Self, Obstacle> {
        forms.apply(vars)?;
        let simd = vars.add(Ty::OPAQUE);
        vars[simd].name = Some("simd".into());
        let header = vec![Stmt::Let(simd, Expr::Lanes(LaneOp::Simd, Vec::new()))];
        let (calls, pushed_item) = (Vec::new(), Ty::OPAQUE);
        Ok(Widener { vars, forms, simd, mask: None, retreat: None, header, calls, first_local, pushed_item })
    }

    /// `block`, in lanes.
    pub fn block(&mut self, block: Block) -> Result<Block, Obstacle> {
        let mut out = Block::new();
        block.into_iter().try_for_each(|stmt| self.stmt(stmt, &mut out))?;
        Ok(out)
    }

    /// Appends `stmt` in lanes.
    pub fn stmt(&mut self, mut stmt: Stmt, out: &mut Block) -> Result<(), Obstacle> {
        match &mut stmt {
            Stmt::Let(var, expr) => return self.define(*var, expr.clone(), out),
            Stmt::Store(place, value) => *value = self.stored(place, *value, out)?,
            Stmt::Accumulate(place, sign, value) => return self.accumulate(place.clone(), *sign, *value, out),
            Stmt::If(condition, then, otherwise) if self.has_lanes(*condition) => {
                return self.masked(*condition, [std::mem::take(then), std::mem::take(otherwise)], out);
            }
            Stmt::For(counted) if self.has_lanes(counted.count) => return Err(COUNTS),
            Stmt::For(counted) => counted.disjoint.clear(),
            Stmt::If(..) | Stmt::Loop(_) | Stmt::Scope(..) => {}
            Stmt::Declare(var) if self.has_lanes((*var).into()) => {
                self.vars[*var].mutable = true;
                stmt = Stmt::Let(*var, Expr::Zero);
            }
            Stmt::Declare(_) => {}
            _ if self.mask.is_some() => return Err(BRANCHES),
            Stmt::Run(foreign, defined) if defined.is_empty() => return self.run(foreign.clone(), out),
            Stmt::Run(..) | Stmt::Abort(_) => return Err("it has code that Paladium cannot see into"),
            Stmt::Append(place, value, _) => *value = self.stored(place, *value, out)?,
            Stmt::Truncate(_, len) if self.has_lanes(*len) => return Err(COUNTS),
            Stmt::Truncate(place, _) => drop(self.common_form(place)?),
            Stmt::Swap(a, b) if self.common_form(a)? != self.common_form(b)? => return Err(MIXES),
            Stmt::Call(call) => self.call(call, out)?,
            Stmt::Break(label, _) if self.retreat.is_some_and(|retreat| retreat.label == *label) => {
                return self.leave(out);
            }
            Stmt::Tape(_) if self.forms.are_adjoints => {}
            Stmt::Tape(op) | Stmt::DotTape(op) => self.tape(op, out)?,
            Stmt::Swap(..) | Stmt::Break(..) | Stmt::Unreachable => {}
        }
        for inner in stmt.blocks_mut() {
            *inner = self.block(std::mem::take(inner))?;
        }
        out.push(stmt);
        Ok(())
    }

    /// Appends the code that leaves the rest of the loop to the scalar one.
    pub(super) fn leave(&mut self, out: &mut Block) -> Result<(), Obstacle> {
        let Retreat { label, is_late } = self.retreat.filter(|_| self.mask.is_none()).ok_or(COUNTS)?;
        if is_late {
            self.op(out, Ty::UNIT, LaneOp::GiveUp, []);
        }
        out.push(Stmt::Break(label, Exit::Normal));
        Ok(())
    }

    /// The form of `place`, which must be the same part in every lane.
    pub(super) fn common_form(&self, place: &Place) -> Result<Form, Obstacle> {
        if self.forms.scatters(place) { Err(MIXES) } else { Ok(self.forms.of(place.root)) }
    }

    /// What must be written to `place` for the running lanes to hold `value` there.
    pub(super) fn stored(&mut self, place: &Place, value: Atom, out: &mut Block) -> Result<Atom, Obstacle> {
        let (form, ty) = (self.common_form(place)?, self.vars.atom_ty(value));
        if form == Form::Lanes && self.vars.types.is_scalar(ty) {
            let value = self.spread(value, out)?;
            let Some(mask) = self.mask else { return Ok(value) };
            let ty = self.vars.atom_ty(value);
            let old = self.vars.define(out, ty, Expr::Read(place.clone()));
            return Ok(self.op(out, ty, LaneOp::Select, [mask.into(), value, old.into()]));
        }
        match self.mask {
            Some(_) => Err(BRANCHES),
            None if form != self.forms.of_atom(value) => Err(MIXES),
            None => Ok(value),
        }
    }

    fn accumulate(&mut self, place: Place, sign: Sign, value: Atom, out: &mut Block) -> Result<(), Obstacle> {
        let (form, is_adjoint) = (self.forms.of(place.root), self.vars[place.root].tangent.is_some());
        if !self.vars.types.is_float(self.vars.atom_ty(value)) || form == Form::Shared && !is_adjoint {
            // One addition would stand for one in each lane.
            if form != Form::Lanes && is_adjoint || self.has_lanes(value) {
                return Err(MIXES);
            }
            let value = self.stored(&place, value, out)?;
            out.push(Stmt::Accumulate(place, sign, value));
            return Ok(());
        }
        let mut term = self.spread(value, out)?;
        let (lanes, scalar) = (self.vars.atom_ty(term), self.scalar_ty(term));
        if form == Form::Shared && self.forms.scatters(&place) && self.mask.is_none() {
            return self.each_lane(Stmt::Accumulate(place, sign, term), None, out);
        }
        if let Some(mask) = self.mask {
            let nothing = self.spread(Atom::float(if sign == Sign::Plus { -0.0 } else { 0.0 }, scalar), out)?;
            term = self.op(out, lanes, LaneOp::Select, [mask.into(), term, nothing]);
        }
        self.common_form(&place)?;
        let may_be_sink = self.vars.is_field(&place) || !self.vars.types.is_float(self.vars.place_ty(&place));
        if form == Form::Shared && may_be_sink {
            let total = self.op(out, scalar, LaneOp::Total, [self.simd.into(), term]);
            out.push(Stmt::Accumulate(place, sign, total));
        } else {
            let inputs = vec![Input::Writes(place), Input::Value(self.simd.into()), Input::Value(term)];
            self.vars.define(out, Ty::UNIT, Expr::Lanes(LaneOp::Accumulate(sign), inputs));
        }
        Ok(())
    }

    /// Runs each arm of a branch if any lane takes it, so that what the lanes share may panic as it would have.
    fn masked(&mut self, condition: Atom, arms: [Block; 2], out: &mut Block) -> Result<(), Obstacle> {
        let (outer, ty) = (self.mask, self.vars.atom_ty(condition));
        for (arm, holds) in arms.into_iter().zip([Expr::Atom(condition), Expr::Not(condition)]) {
            if arm.is_empty() {
                continue;
            }
            let holds = self.scalar(ty, holds, out)?;
            let mut mask = self.vars.define(out, ty, holds);
            if let Some(outer) = outer {
                let both = self.scalar(ty, Expr::Int(IntOp::Min, outer.into(), mask.into()), out)?;
                mask = self.vars.define(out, ty, both);
            }
            let any = self.op(out, Ty::BOOL, LaneOp::Any, [mask.into()]);
            self.mask = Some(mask);
            out.push(Stmt::If(any, self.block(arm)?, Block::new()));
            self.mask = outer;
        }
        Ok(())
    }

    /// A pop cannot see its push, so each kind of value is on the tape in one form.
    fn tape(&mut self, op: &mut TapeOp, out: &mut Block) -> Result<(), Obstacle> {
        match op {
            TapeOp::Push(values) => {
                for value in values {
                    match self.vars.types.kind(self.vars.atom_ty(*value)) {
                        crate::Kind::Float | crate::Kind::Bool => *value = self.spread(*value, out)?,
                        _ if self.has_lanes(*value) => return Err("it saves an index that differs between iterations"),
                        _ => {}
                    }
                }
            }
            TapeOp::PushBoxed(_) | TapeOp::PopBoxed(..) | TapeOp::Fresh => return Err("it has a `#[checkpoint]` loop"),
            TapeOp::PushSlice(place) => {
                match self.common_form(place)? {
                    Form::Lanes => {}
                    // A parameter's copy is popped beside the parameter, and takes its form.
                    Form::Like(_) if self.is_parameter(place.root) => {}
                    _ => return Err(MIXES),
                }
                self.pushed_item = self.vars.place_ty(&place.at(Atom::index(0)));
            }
            TapeOp::PushZeros(item, _) => *item = self.pushed_item,
            TapeOp::Columns(_, lens) | TapeOp::PopColumns(_, lens) if lens.iter().any(|&len| self.has_lanes(len)) => {
                return Err(COUNTS);
            }
            _ => {}
        }
        Ok(())
    }

    fn is_parameter(&self, var: Var) -> bool {
        var.index() < self.first_local
    }

    /// Whether `atom` is a scalar that has lanes.
    pub(super) fn has_lanes(&self, atom: Atom) -> bool {
        matches!(self.vars.types.name(self.vars.atom_ty(atom)), Some(Name::Lanes(_)))
    }

    /// Refuses, under a mask, what an idle lane must not do or would waste time on.
    pub(super) fn check_idle_lanes(&self, expr: &Expr) -> Result<(), Obstacle> {
        let is_costly = matches!(expr, Expr::Prim(prim, ..) if prim.is_costly());
        if self.mask.is_some() && (is_costly || !expr.is_total()) { Err(BRANCHES) } else { Ok(()) }
    }
}
