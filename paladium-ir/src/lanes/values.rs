//! Definitions in lanes. Arithmetic is done on all lanes at once, and anything else in a loop over them.

use super::forms::{Form, lanes_of};
use super::widen::{BRANCHES, COUNTS, MIXES, Widener};
use super::{LaneOp, Obstacle, WIDTH, has_vector_form};
use crate::rules::Prim;
use crate::{
    Atom, Block, Effect, Expr, Foreign, Input, Kind, Mutability, Name, Place, Step, Stmt, Storage, Ty, Use, Var,
};

const HOST: Obstacle = "it has code that Paladium cannot see into";

/// Whether the host compiler may turn a power with this operand into another operation, as it does in the function.
fn is_folded(operand: &Atom) -> bool {
    operand.as_float().is_some_and(|value| (2.0 * value).fract() == 0.0 || value.log2().fract() == 0.0)
}

impl Widener<'_> {
    /// Appends the definition of `var`.
    pub(super) fn define(&mut self, var: Var, expr: Expr, out: &mut Block) -> Result<(), Obstacle> {
        if let Expr::Lanes(op, inputs) = expr {
            return self.spread_operands(var, op, inputs, out);
        }
        self.check_host_code(&expr, self.vars[var].ty)?;
        let ty = self.vars[var].ty;
        let expr = match self.forms.of(var) {
            _ if self.has_lanes(var.into()) => self.scalar(ty, expr, out)?,
            Form::Shared if !self.varies(&expr) => self.shared(expr)?,
            Form::Shared if self.vars.is_scalar(var) => self.agreed(ty, expr, out)?,
            Form::Shared if self.vars.types.resolve(ty) == Ty::UNIT && self.forms.is_unused(var) => {
                self.check_idle_lanes(&expr)?;
                return self.each_lane(Stmt::Let(var, expr), None, out);
            }
            Form::Shared => return Err("it has a value that is not known to be made of floats"),
            _ => self.aggregate(var, expr, out)?,
        };
        out.push(Stmt::Let(var, expr));
        Ok(())
    }

    /// Appends an operation that is on lanes already, but may be given floats that all share.
    fn spread_operands(
        &mut self,
        var: Var,
        op: LaneOp,
        mut inputs: Vec<Input>,
        out: &mut Block,
    ) -> Result<(), Obstacle> {
        for input in &mut inputs {
            match input {
                Input::Value(atom) if self.vars.types.is_float(self.vars.atom_ty(*atom)) => {
                    *atom = self.spread(*atom, out)?
                }
                Input::Value(_) => {}
                _ if self.mask.is_some() => return Err(BRANCHES),
                _ => {}
            }
        }
        out.push(Stmt::Let(var, Expr::Lanes(op, inputs)));
        Ok(())
    }

    /// Appends a host statement that defines nothing.
    pub(super) fn run(&mut self, foreign: Foreign, out: &mut Block) -> Result<(), Obstacle> {
        let expr = Expr::Foreign(foreign.clone());
        self.check_host_code(&expr, Ty::OPAQUE)?;
        if self.varies(&expr) {
            return self.each_lane(Stmt::Run(foreign, Vec::new()), None, out);
        }
        out.push(Stmt::Run(foreign, Vec::new()));
        Ok(())
    }

    /// Host code may run once for all lanes, or once for each, if it only reads what still has its own type. A check
    /// of bounds, which gives `()`, reads a sequence of any type.
    fn check_host_code(&self, expr: &Expr, ty: Ty) -> Result<(), Obstacle> {
        let Expr::Foreign(foreign) = expr else { return Ok(()) };
        let is_check = foreign.effect == Effect::Cheap && ty == Ty::UNIT;
        let is_intact = |var: Var| self.forms.of(var) == Form::Shared || self.vars.is_scalar(var);
        let is_allowed = |input: &Input| match input {
            Input::Value(atom) => self.vars.types.is_copy(self.vars.atom_ty(*atom)) && atom.var().is_none_or(is_intact),
            Input::Reads(place) => is_check || is_intact(place.root),
            Input::Measures(_) => true,
            Input::Writes(_) => false,
        };
        if foreign.effect != Effect::Unknown && foreign.inputs.iter().all(is_allowed) { Ok(()) } else { Err(HOST) }
    }

    fn varies(&self, expr: &Expr) -> bool {
        expr.mentioned().into_iter().any(|used| self.has_lanes(used.into()))
    }

    /// `expr`, which is computed once for all lanes.
    fn shared(&self, expr: Expr) -> Result<Expr, Obstacle> {
        let is_intact = expr.mentioned().into_iter().all(|used| self.forms.of(used) == Form::Shared);
        match expr {
            Expr::Take(_) | Expr::Total(_) | Expr::Scaled(..) | Expr::Spare(_) => Err(MIXES),
            Expr::Len(_) | Expr::IsPresent(_) | Expr::Foreign(_) => Ok(expr),
            _ if is_intact => Ok(expr),
            _ => Err(MIXES),
        }
    }

    /// What computes the scalar `expr` in lanes of type `ty`.
    pub(super) fn scalar(&mut self, ty: Ty, expr: Expr, out: &mut Block) -> Result<Expr, Obstacle> {
        let value = match expr {
            Expr::Zero => return Ok(expr),
            Expr::Clone(place) => return self.scalar(ty, Expr::Read(place), out),
            Expr::Atom(atom) | Expr::Detach(atom) if self.vars.types.is_scalar(self.vars.atom_ty(atom)) => {
                self.spread(atom, out)?
            }
            Expr::Read(ref place) if self.forms.of(place.root) != Form::Shared => {
                if self.common_form(place)? == Form::Lanes {
                    return Ok(expr);
                }
                let item = self.vars.define(out, self.vars.place_ty(place), expr);
                self.op(out, ty, LaneOp::Spread, [item.into()])
            }
            Expr::Take(ref place) | Expr::Total(ref place) if self.common_form(place)? == Form::Lanes => {
                return self.taken(ty, expr, out);
            }
            Expr::Prim(Prim::Chain, args, None) => return self.scalar(ty, Expr::prim(Prim::Mul, args), out),
            Expr::Scaled(a, b) if self.scalar_ty(a) == self.scalar_ty(b) => {
                return self.scalar(ty, Expr::prim(Prim::Mul, [a, b]), out);
            }
            Expr::Prim(prim @ (Prim::Quotient | Prim::Recip), args, None) => {
                let one = Atom::float(1.0, self.scalar_ty(args[0]));
                let operands = if prim == Prim::Recip { vec![one, args[0]] } else { args };
                return self.scalar(ty, Expr::prim(Prim::Div, operands), out);
            }
            Expr::Prim(Prim::Powi, args, None) if args[1].as_int() == Some(2) => {
                return self.arithmetic(Prim::Mul, &[args[0], args[0]], out);
            }
            Expr::Prim(prim @ (Prim::Add | Prim::Sub | Prim::Mul | Prim::Div | Prim::Neg), args, None) => {
                return self.arithmetic(prim, &args, out);
            }
            Expr::Prim(prim, ref args, None)
                if has_vector_form(prim) && self.varies(&expr) && !args.iter().any(is_folded) =>
            {
                self.check_idle_lanes(&expr)?;
                return self.arithmetic(prim, args, out);
            }
            _ => self.one_by_one(ty, expr, out)?,
        };
        Ok(Expr::Atom(value))
    }

    fn arithmetic(&mut self, prim: Prim, args: &[Atom], out: &mut Block) -> Result<Expr, Obstacle> {
        let mut inputs = vec![Input::Value(self.simd.into())];
        for &arg in args {
            inputs.push(Input::Value(self.spread(arg, out)?));
        }
        Ok(Expr::Lanes(LaneOp::Arithmetic(prim), inputs))
    }

    fn taken(&mut self, ty: Ty, expr: Expr, out: &mut Block) -> Result<Expr, Obstacle> {
        let (Expr::Take(place), Some(_)) = (&expr, self.mask) else {
            return if self.mask.is_none() { Ok(expr) } else { Err(MIXES) };
        };
        let (value, zero) =
            (self.vars.define(out, ty, Expr::Read(place.clone())), self.vars.define(out, ty, Expr::Zero));
        let left = self.stored(place, zero.into(), out)?;
        out.push(Stmt::Store(place.clone(), left));
        Ok(Expr::Atom(value.into()))
    }

    fn one_by_one(&mut self, ty: Ty, expr: Expr, out: &mut Block) -> Result<Atom, Obstacle> {
        let item = self.vars.add(self.vars.types.project(ty, &Step::Index(Atom::index(0))));
        if !self.varies(&expr) {
            out.push(Stmt::Let(item, self.shared(expr)?));
            return self.spread(item.into(), out);
        }
        self.check_idle_lanes(&expr)?;
        if matches!(expr, Expr::Take(_) | Expr::Total(_) | Expr::Scaled(..)) {
            return Err(MIXES);
        }
        let lanes = self.vars.add_mutable("lanes", ty);
        out.push(Stmt::Let(lanes, Expr::Zero));
        self.each_lane(Stmt::Let(item, expr), Some(lanes), out)?;
        Ok(self.vars.define(out, ty, Expr::Read(lanes.into())).into())
    }

    /// The one value of the count `expr`. If the lanes disagree on it, they give way to the scalar loop.
    fn agreed(&mut self, ty: Ty, expr: Expr, out: &mut Block) -> Result<Expr, Obstacle> {
        let ty = lanes_of(&mut self.vars.types, ty)?;
        let each = self.scalar(ty, expr, out)?;
        let each = self.vars.define(out, ty, each);
        let (agree, mut otherwise) = (self.op(out, Ty::BOOL, LaneOp::Agree, [each.into()]), Block::new());
        self.leave(&mut otherwise)?;
        out.push(Stmt::If(agree, Block::new(), otherwise));
        Ok(Expr::Read(Place::from(each).at(Atom::index(0))))
    }

    /// What computes an aggregate whose floats have lanes, or a reference to one.
    fn aggregate(&mut self, var: Var, mut expr: Expr, out: &mut Block) -> Result<Expr, Obstacle> {
        let form = self.forms.of(var);
        // The dot of a shared reference is a copy too, but nothing writes to it.
        let is_owned_copy = matches!(expr, Expr::Clone(_)) && form != Form::Lanes && self.vars[var].tangent.is_none();
        match &mut expr {
            Expr::Zero | Expr::PopSlice => {}
            Expr::Repeat(_, Some(len)) if self.has_lanes(*len) => return Err(COUNTS),
            Expr::Repeat(item, _) => *item = self.part(*item, out)?,
            Expr::Build(_, parts) => {
                for part in parts {
                    *part = self.part(*part, out)?;
                }
            }
            Expr::Atom(atom) | Expr::Detach(atom) if self.forms.of_atom(*atom) == form => {}
            Expr::Borrow(place, Mutability::Shared) | Expr::View(place, Mutability::Shared)
                if self.forms.scatters(place) =>
            {
                let place = place.clone();
                let items = self.transposed(&place, expr, out)?;
                self.vars[var].ty = self.vars[items].ty;
                return Ok(Expr::Atom(items.into()));
            }
            Expr::Read(place) | Expr::Clone(place) | Expr::Borrow(place, _) | Expr::View(place, _)
                if self.common_form(place)? == form && !is_owned_copy => {}
            Expr::Take(place) | Expr::Total(place) if self.common_form(place)? == form && self.mask.is_none() => {}
            _ => return Err(MIXES),
        }
        Ok(expr)
    }

    fn part(&mut self, part: Atom, out: &mut Block) -> Result<Atom, Obstacle> {
        match self.forms.of_atom(part) {
            _ if self.vars.types.is_float(self.vars.atom_ty(part)) => self.spread(part, out),
            Form::Lanes => Ok(part),
            _ => Err(MIXES),
        }
    }

    /// The items in lanes of the sequence at `place`, of which each lane has its own. `borrow` refers to it.
    pub(super) fn transposed(&mut self, place: &Place, borrow: Expr, out: &mut Block) -> Result<Var, Obstacle> {
        let item = self.vars.place_ty(&place.at(Atom::index(0)));
        let is_data = place.root.index() < self.first_local && self.forms.of(place.root) == Form::Shared;
        if !is_data || !self.vars.types.is_float(item) || self.mask.is_some() {
            return Err(MIXES);
        }
        let types = &mut self.vars.types;
        let [row, items] = [item, lanes_of(types, item)?].map(|item| {
            let slice = types.add(Kind::Seq(item, Storage::Slice));
            types.add(Kind::Ref(slice, Mutability::Shared))
        });
        let rows = types.named(Kind::Opaque, Name::Lanes(row));
        let (row, rows) = (self.vars.add(row), self.vars.add_mutable("rows", rows));
        out.push(Stmt::Let(rows, Expr::Zero));
        let is_view = matches!(borrow, Expr::View(..));
        self.each_lane(Stmt::Let(row, borrow), Some(rows), out)?;
        if !is_view {
            let (agree, mut otherwise) = (self.op(out, Ty::BOOL, LaneOp::Agree, [rows.into()]), Block::new());
            self.leave(&mut otherwise)?;
            out.push(Stmt::If(agree, Block::new(), otherwise));
        }
        let buffer = self.vars.add_mutable("transposed", Ty::OPAQUE);
        self.header.push(Stmt::Let(buffer, Expr::Zero));
        let inputs = vec![Input::Writes(buffer.into()), Input::Value(rows.into())];
        Ok(self.vars.define(out, items, Expr::Lanes(LaneOp::Transpose, inputs)))
    }

    /// Appends a loop that runs `stmt` in each lane, and stores what it defines in that lane of `results`.
    pub(super) fn each_lane(&mut self, mut stmt: Stmt, results: Option<Var>, out: &mut Block) -> Result<(), Obstacle> {
        let (lane, mut body, mut is_intact) = (self.vars.add(Ty::USIZE), Block::new(), true);
        self.vars[lane].name = Some("lane".into());
        stmt.uses_mut(&mut |mut used| {
            let mut own = |atom: Atom| match atom.var().filter(|_| self.has_lanes(atom)) {
                Some(var) => {
                    self.vars.define(&mut body, self.scalar_ty(atom), Expr::Read(Place::from(var).at(lane))).into()
                }
                None => atom,
            };
            used.map_atoms(&mut own);
            if let Use::Place(place, _) = used {
                place.root = own(place.root.into()).var().unwrap_or(place.root);
                is_intact &= self.forms.of(place.root) == Form::Shared;
            }
        });
        let store = results.map(|results| Stmt::Store(Place::from(results).at(lane), stmt.defined()[0].into()));
        body.extend([stmt].into_iter().chain(store));
        out.push(Stmt::counted(lane, Atom::index(WIDTH), body));
        if is_intact { Ok(()) } else { Err(MIXES) }
    }

    /// The scalar `atom`, in lanes.
    pub(super) fn spread(&mut self, atom: Atom, out: &mut Block) -> Result<Atom, Obstacle> {
        if self.has_lanes(atom) {
            return Ok(atom);
        }
        let ty = self.vars.atom_ty(atom);
        let ty = lanes_of(&mut self.vars.types, ty)?;
        Ok(self.op(out, ty, LaneOp::Spread, [atom]))
    }

    /// The type of one lane of `atom`.
    pub(super) fn scalar_ty(&self, atom: Atom) -> Ty {
        let ty = self.vars.atom_ty(atom);
        self.vars.types.resolve(if let Some(Name::Lanes(item)) = self.vars.types.name(ty) { item } else { ty })
    }

    /// Appends an operation on lanes.
    pub(super) fn op<const N: usize>(&mut self, out: &mut Block, ty: Ty, op: LaneOp, operands: [Atom; N]) -> Atom {
        self.vars.define(out, ty, Expr::Lanes(op, operands.map(Input::Value).into())).into()
    }
}
