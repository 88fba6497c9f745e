//! Calls in lanes. A float goes in lanes and an integer does not. A sequence goes as it is held, and its slot alike.

use super::forms::{Form, is_named};
use super::widen::Widener;
use super::{LaneCall, Obstacle};
use crate::{
    Arg, Atom, Block, Call, Dotted, Expr, Kind, Mutability, Name, Place, Stmt, Storage, Sweep, TangentInfo, Ty,
};

const ARGUMENT: Obstacle = "it calls a method, or passes more than floats, slices of them and integers that all share";
const SLOT: Obstacle = "it passes each iteration a slice of its own that needs a gradient";

impl Widener<'_> {
    /// Rewrites `call`, and appends what must come before it.
    pub(super) fn call(&mut self, call: &mut Call, out: &mut Block) -> Result<(), Obstacle> {
        if !call.fuses {
            return Err("it has an operator or a method on a value of unknown type");
        }
        if !matches!(call.sweep.plain(), Sweep::Backward { .. }) {
            self.pass_arguments(call, out)?;
        }
        let found = self.calls.iter().rfind(|(earlier, _)| earlier.callee == call.callee);
        let (LaneCall { signature, .. }, forms) = found.cloned().ok_or(ARGUMENT)?;
        call.lanes = Some(signature);
        match &mut call.sweep {
            Sweep::Dotted(dotted) => self.dots(dotted, &forms, out),
            sweep => self.sweep(sweep, &forms, out),
        }
    }

    /// Rewrites a sweep and its dots, each of which goes in the form of its argument.
    fn dots(&mut self, dotted: &mut Dotted, forms: &[Form], out: &mut Block) -> Result<(), Obstacle> {
        for (dot, &form) in dotted.args.iter_mut().zip(forms).filter_map(|(dot, form)| Some((dot.as_mut()?, form))) {
            let (ty, tangent) = (self.vars.place_ty(dot), self.vars[dot.root].tangent.ok_or(ARGUMENT)?);
            if self.vars.types.is_float(ty) && self.common_form(dot)? == Form::Shared && tangent.wanted.is_none() {
                let shared = self.vars.define(out, ty, Expr::Read(dot.clone()));
                let lanes = self.spread(shared.into(), out)?;
                let cell = self.vars.add_mutable("dot", self.vars.atom_ty(lanes));
                self.vars[cell].tangent = Some(TangentInfo { borrowed: false, ..tangent });
                out.push(Stmt::Let(cell, Expr::Atom(lanes)));
                *dot = cell.into();
            } else if self.common_form(dot)? != form {
                return Err(SLOT);
            }
        }
        dotted.seed = dotted.seed.map(|seed| self.spread(seed, out)).transpose()?;
        dotted.result.take_if(|result| !self.vars.is_float(result.root));
        self.check_slots(&dotted.slots, forms)?;
        self.sweep(&mut dotted.sweep, forms, out)
    }

    /// Rewrites a sweep whose arguments have these `forms`.
    fn sweep(&mut self, sweep: &mut Sweep, forms: &[Form], out: &mut Block) -> Result<(), Obstacle> {
        let (slots, seed) = match sweep {
            Sweep::Plain | Sweep::Dotted(_) => return Err(ARGUMENT),
            Sweep::Forward(given) => {
                return if given.iter().any(|&flag| self.has_lanes(flag)) { Err(ARGUMENT) } else { Ok(()) };
            }
            Sweep::Fused { slots, seed, .. } => (slots, Some(seed)),
            Sweep::Backward { again, slots, seed } => {
                for ((arg, flag), &form) in
                    again.iter_mut().zip(forms).filter_map(|(again, form)| Some((again.as_mut()?, form)))
                {
                    if self.argument(arg, out)?.0 != form || self.has_lanes(*flag) {
                        return Err(ARGUMENT);
                    }
                }
                (slots, seed.as_mut())
            }
        };
        if let Some(seed) = seed {
            *seed = self.spread(*seed, out)?;
        }
        self.check_slots(slots, forms)
    }

    fn check_slots(&self, slots: &[Option<Place>], forms: &[Form]) -> Result<(), Obstacle> {
        let fits = |(slot, &form): (&Option<Place>, &Form)| {
            slot.as_ref().is_none_or(|slot| self.common_form(slot) == Ok(form))
        };
        if slots.iter().zip(forms).all(fits) { Ok(()) } else { Err(SLOT) }
    }

    /// Rewrites the arguments, and notes the signature that the callee must have.
    fn pass_arguments(&mut self, call: &mut Call, out: &mut Block) -> Result<(), Obstacle> {
        let (forms, types) = call.args.iter_mut().map(|arg| self.argument(arg, out)).collect::<Result<_, _>>()?;
        let result = match call.result {
            Some(result) if self.vars.is_float(result) => self.vars[result].ty,
            Some(result) if !self.forms.is_unused(result) => return Err("it calls a function for more than one float"),
            _ => Ty::UNIT,
        };
        call.result.take_if(|_| result == Ty::UNIT);
        let arguments = self.vars.types.add(Kind::Tuple(types));
        let signature = self.vars.types.add(Kind::Tuple(vec![arguments, result]));
        let has_dots = matches!(call.sweep, Sweep::Dotted(_));
        self.calls.push((LaneCall { callee: call.callee, signature, has_dots }, forms));
        Ok(())
    }

    /// Rewrites one argument as a scalar or as a reference to a sequence, and gives its form and its type.
    fn argument(&mut self, arg: &mut Arg, out: &mut Block) -> Result<(Form, Ty), Obstacle> {
        // If a literal is not of the likeliest type, the callee has no sweeps of this signature.
        if let Arg::Value(Atom::Float(_, ty) | Atom::Int(0.., ty)) = arg
            && !is_named(&self.vars.types, *ty)
        {
            *ty = if self.vars.types.is_float(*ty) { Ty::F64 } else { Ty::USIZE };
        }
        let (place, lent) = match arg {
            Arg::Value(atom) if self.vars.types.is_float(self.vars.atom_ty(*atom)) => {
                *atom = self.spread(*atom, out)?;
                return Ok((Form::Lanes, self.vars.atom_ty(*atom)));
            }
            Arg::Value(Atom::Var(var)) => (Place::from(*var), None),
            Arg::Value(atom) => return self.shared_scalar(self.vars.atom_ty(*atom)),
            Arg::Place(place) => (place.clone(), None),
            Arg::Ref(place, mutability) => (place.clone(), Some(*mutability)),
            Arg::Receiver(..) | Arg::Inline(_) => return Err(ARGUMENT),
        };
        let ty = self.vars.place_ty(&place);
        let (place, mutability) = match (self.vars.types.kind(ty), lent) {
            (Kind::Seq(..), Some(mutability)) | (&Kind::Ref(_, mutability), None) => (place, mutability),
            (Kind::Float, None) if self.common_form(&place)? == Form::Lanes => return Ok((Form::Lanes, ty)),
            (Kind::Int | Kind::Bool, None) if !self.forms.scatters(&place) => return self.shared_scalar(ty),
            _ => return Err(ARGUMENT),
        };
        self.sequence(arg, place, mutability, out)
    }

    fn shared_scalar(&self, ty: Ty) -> Result<(Form, Ty), Obstacle> {
        if is_named(&self.vars.types, ty) { Ok((Form::Shared, ty)) } else { Err(ARGUMENT) }
    }

    fn sequence(
        &mut self,
        arg: &mut Arg,
        mut place: Place,
        mutability: Mutability,
        out: &mut Block,
    ) -> Result<(Form, Ty), Obstacle> {
        let mut form = self.forms.of(place.root);
        if self.forms.scatters(&place) && matches!(arg, Arg::Ref(_, Mutability::Shared)) {
            let items = self.transposed(&place, Expr::Borrow(place.clone(), mutability), out)?;
            (place, form) = (items.into(), Form::Lanes);
        }
        let types = &self.vars.types;
        let &Kind::Seq(item, _) = types.kind(types.referent(self.vars.place_ty(&place))) else { return Err(ARGUMENT) };
        let is_flat = is_named(types, item) || matches!(types.name(item), Some(Name::Lanes(_) | Name::Item(..)));
        if !is_flat || self.forms.scatters(&place) || mutability == Mutability::Mutable && form != Form::Lanes {
            return Err(ARGUMENT);
        }
        *arg = Arg::Ref(place, mutability);
        let slice = self.vars.types.add(Kind::Seq(item, Storage::Slice));
        Ok((form, self.vars.types.add(Kind::Ref(slice, mutability))))
    }
}
