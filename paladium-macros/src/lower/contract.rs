//! The caller's side of the call contract: functions, methods and operators that rustc resolves.

use std::collections::HashMap;

use paladium_ir::rules::Prim;
use paladium_ir::{Access, Arg, Call, Effect, Kind, Mutability, Place, Step, Stmt, Storage, Sweep, Ty};
use proc_macro2::{Span, TokenStream};
use quote::quote;

use super::passing::Expected;
use super::value::Val;
use super::{Fail, Hint, Lowerer, Res};
use crate::host::{Callee, Op, Passed, Target};

const PLAIN_CALLEE: &str = "this closure has a derivative, which the function that it is passed to would lose; put \
    `#[differentiable]` on that function, or capture `stop_gradient(..)` of the values";

/// Whether one of two places is a part of the other, as far as their fields tell.
fn may_overlap(a: &Place, b: &Place) -> bool {
    let differ =
        |(a, b): (&Step, &Step)| a != b && matches!(a, Step::Field(_) | Step::Member(_) | Step::Variant { .. });
    let is_index = |(a, _): &(&Step, &Step)| matches!(a, Step::Index(_) | Step::Span { .. } | Step::Keyed { .. });
    a.root == b.root && !a.path.iter().zip(&b.path).take_while(|steps| !is_index(steps)).any(differ)
}

impl Lowerer {
    /// Calls a function by its path.
    pub(super) fn call_function(
        &mut self,
        target: Target,
        arg_spans: Vec<Span>,
        vals: Vec<Val>,
        hint: Hint,
    ) -> Res<Val> {
        self.contract_call(target, arg_spans, vals, None, hint)
    }

    /// Calls a method. `only_reads` says that one of its name is not expected to change its receiver.
    pub(super) fn call_method(
        &mut self,
        (name, turbofish): (&syn::Ident, Option<syn::AngleBracketedGenericArguments>),
        only_reads: bool,
        arg_spans: Vec<Span>,
        mut vals: Vec<Val>,
        hint: Hint,
    ) -> Res<Val> {
        let (place, reference) = (self.place(self.peel(vals[0].clone()))?, self.reference_kind(&vals[0]));
        let is_dynamic = self.is_trait_object(self.vars.place_ty(&place));
        let root = &self.vars[place.root];
        let is_temporary = root.name.is_none() && self.reference_kind(&place.root.into()).is_none();
        let is_lent = |val: &Val| matches!(val, Val::Ref(other, _) if may_overlap(&place, other));
        let is_shared = self.vars.is_shared(&place)
            || matches!(vals[0], Val::Ref(_, Mutability::Shared) | Val::Shared(_))
            || vals[1..].iter().any(is_lent);
        let can_change = (root.mutable || self.is_mutable_reference(root.ty)) && !only_reads && !is_shared;
        let access = match () {
            () if can_change && !is_temporary => Access::Modify,
            () if is_shared || !self.vars.may_move(&place) || place.path.contains(&Step::Deref) => Access::Read,
            () => Access::Consume,
        };
        // What a method does to a temporary, nothing else can see.
        let lends_mutably = access == Access::Modify || access == Access::Consume && is_temporary && !only_reads;
        self.vars[place.root].mutable |= lends_mutably && is_temporary;
        vals[0] = Val::Ref(place, if access == Access::Modify { Mutability::Mutable } else { Mutability::Shared });
        let target = Target::Method { name: name.clone(), turbofish, lends_mutably, reference, is_dynamic };
        self.contract_call(target, arg_spans, vals, Some(access), hint)
    }

    /// Calls an operator. `plain` is a closure that applies it, to `()` as well if it has one operand.
    pub(super) fn call_operator(&mut self, op: Op, plain: TokenStream, mut vals: Vec<Val>) -> Res<Val> {
        let assigns = matches!(vals[0], Val::Ref(_, Mutability::Mutable));
        for val in &mut vals[usize::from(assigns)..] {
            // An operator takes the tangent of a sequence whole, and a slot may be a slice.
            let kind = self.kind_behind(val);
            if matches!(kind, Some(Kind::Seq(..))) || matches!(val, Val::Path(_)) {
                *val = Val::Atom(self.atom(val.clone())?);
            }
            if let (Some(Kind::Seq(_, Storage::Slice)), &Val::Atom(slice)) = (kind, &*val) {
                let copy = self.cell("slice", slice);
                *val = Val::Atom(self.atom(Val::Place(copy))?);
            }
        }
        if let [Val::Ref(target, Mutability::Mutable), term] = vals.as_slice()
            && self.is_active(term)
        {
            let term = self.place(self.peel(term.clone()))?;
            self.activate(target, Some(term))?;
        }
        vals.resize(2, Val::UNIT);
        self.contract_call(Target::Operator { op, plain, assigns }, vec![self.span; 2], vals, None, Hint::None)
    }

    /// `receiver` is what a method may do to the first of `vals`, which is then a reference.
    fn contract_call(
        &mut self,
        target: Target,
        arg_spans: Vec<Span>,
        mut vals: Vec<Val>,
        receiver: Option<Access>,
        hint: Hint,
    ) -> Res<Val> {
        let (span, is_operator) = (self.span, matches!(target, Target::Operator { .. }));
        let arg_spans: Vec<Span> = arg_spans.into_iter().map(|place| span.located_at(place)).collect();
        let copies = self.separate(&mut vals)?;
        let (mut args, mut active, mut writes) = (Vec::new(), Vec::new(), hint == Hint::Type(Ty::UNIT));
        let (mut closures, mut passed, mut varies) =
            (Vec::new(), HashMap::new(), matches!(target, Target::Callback(..)));
        for ((val, &span), expected) in vals.into_iter().zip(&arg_spans).zip(self.expected(&target, arg_spans.len())) {
            self.span = span;
            if let Some(argument) = self.pass(&val, args.len(), &expected)? {
                let has_captures = !matches!(argument.passed, Passed::Written { captures: false });
                (varies, writes) = (varies || has_captures, writes || has_captures);
                passed.insert(args.len(), argument.passed);
                closures.extend(argument.closure);
                args.push(Arg::Inline(argument.code));
                active.push(false);
                continue;
            }
            if let Val::Ref(place, Mutability::Mutable) = &val
                && !is_operator
            {
                self.lend_for_output(place)?;
            }
            if matches!((&expected, &val), (Expected::Closure(_), Val::Place(_) | Val::Ref(..))) {
                self.hindsight.follows_closures = true;
                self.demand_passive(std::slice::from_ref(&val))?;
                args.push(Arg::Inline(self.host_code(Effect::Unknown, &[val], |parts| parts[0].clone())?));
                active.push(false);
                continue;
            }
            active.push(self.is_active(&val) && !(args.is_empty() && matches!(target, Target::Callback(..))));
            writes |= active[args.len()] && matches!(val, Val::Ref(_, Mutability::Mutable));
            args.push(match (val, receiver.filter(|_| args.is_empty())) {
                (Val::Ref(place, _), Some(access)) => Arg::Receiver(place, access),
                (Val::Ref(place, mutability), None) => Arg::Ref(place, mutability),
                (Val::Shared(target), _) => Arg::Ref(self.place(*target)?, Mutability::Shared),
                (val @ (Val::Closure(_) | Val::Callback(..) | Val::Path(_)), _) if !active[args.len()] => {
                    Arg::Inline(self.host_code(Effect::Unknown, &[val], |parts| parts[0].clone())?)
                }
                (Val::Closure(_) | Val::Callback(..), _) => return self.refuse(PLAIN_CALLEE),
                (val, _) => Arg::Value(self.atom(val)?),
            });
        }
        let gives_unit = matches!(target, Target::Operator { assigns: true, .. });
        let ty = self.fresh(Kind::Opaque);
        if let Target::Function(path) = &target {
            self.evidence.returned.extend(crate::census::returned(path).map(|returned| (ty, returned)));
        }
        let (callee, result) = (self.host.add(quote!()), (!gives_unit).then(|| self.vars.add(ty)));
        let (fuses, rereads) = match &target {
            Target::Method { name, .. } => (Prim::from_method(&name.to_string()).is_none(), true),
            &Target::Callback(position, _) => {
                self.note_callback_arguments(position, &active[1..]);
                (false, false)
            }
            _ => (!is_operator, true),
        };
        // The two sweeps of a closure cannot both borrow what it captures.
        let fuses = fuses && passed.is_empty();
        let lent = (0..args.len()).filter(|&at| matches!(args[at], Arg::Ref(_, Mutability::Mutable))).collect();
        self.host
            .callees
            .insert(callee, Callee { target, span, arg_spans, writes, lent, origins: Vec::new(), closures: passed });
        let call = Stmt::Call(Call {
            callee,
            args,
            active,
            result,
            sweep: Sweep::Plain,
            fuses,
            rereads,
            varies,
            closures,
            lanes: None,
        });
        if let Some(result) = result {
            self.call_results.insert(result);
            self.activity.mark(result);
            if !varies {
                self.note_doubtful(result, &call);
            }
        }
        self.emit(call);
        for (original, copy) in copies {
            let is_sequence = matches!(self.kind(self.vars.place_ty(&original)), Kind::Seq(..));
            let code = if is_sequence {
                quote!(|to, from| for at in 0..to.len() {
                    to[at] = from[at].clone();
                })
            } else {
                quote!(|to, from| *to = from.clone())
            };
            self.inline_library(
                code,
                vec![Val::Ref(original, Mutability::Mutable), Val::Ref(copy, Mutability::Shared)],
                Hint::None,
            )?;
        }
        Ok(result.map_or(Val::UNIT, Val::from))
    }

    /// Readies `place` for whatever a callee writes to it. What stays passive, rustc checks that the callee may.
    fn lend_for_output(&mut self, place: &Place) -> Res<()> {
        let (types, ty) = (&self.vars.types, self.vars.place_ty(place));
        let is_unknown =
            matches!(types.kind(ty), Kind::Seq(item, _) if types.is_opaque(*item) && types.name(*item).is_none());
        if is_unknown || types.any(ty, &|kind| *kind == Kind::Float) {
            return self.activate(place, None);
        }
        let root = self.vars[place.root].ty;
        let is_own = types.is_opaque(root)
            || self.is_record_type(types.project(root, &Step::Index(paladium_ir::Atom::index(0))));
        if is_own && !types.is_discrete(ty) && self.reference_kind(&place.root.into()).is_none() {
            self.activity.lent.extend((!self.activity.has(place.root)).then_some(place.root));
            self.activity.activate(place.root);
        }
        Ok(())
    }

    /// Gives each reference a variable of its own, as the contract asks. A reference that may overlap a mutable one
    /// becomes a copy; those that must be copied back are returned.
    fn separate(&mut self, vals: &mut [Val]) -> Res<Vec<(Place, Place)>> {
        let place_of =
            |val: &Val| if let Val::Ref(place, _) | Val::Place(place) = val { Some(place.clone()) } else { None };
        let root = |val: &Val| place_of(val).map(|place| place.root);
        let is_mutable = |val: &Val| matches!(val, Val::Ref(_, Mutability::Mutable));
        let mut copies = Vec::new();
        for at in 0..vals.len() {
            let sharers: Vec<usize> = (0..vals.len())
                .filter(|&other| root(&vals[at]).is_some() && root(&vals[other]) == root(&vals[at]))
                .collect();
            let owner = sharers.iter().copied().find(|&other| is_mutable(&vals[other])).or(sharers.first().copied());
            let Some(owner) = owner.filter(|&owner| owner != at) else { continue };
            let (Some(place), Some(owned)) = (place_of(&vals[at]), place_of(&vals[owner])) else {
                return Err(Fail::Poisoned);
            };
            let is_apart = !may_overlap(&place, &owned);
            let has_floats = self.vars.types.any(self.vars.place_ty(&place), &|kind| *kind == Kind::Float);
            let stays_passive = !is_mutable(&vals[at]) || self.vars.types.is_discrete(self.vars.place_ty(&place));
            vals[at] = match vals[at].clone() {
                val if !self.place_is_active(&place)
                    && (!is_mutable(&vals[owner]) || is_apart && !has_floats && stays_passive) =>
                {
                    val
                }
                Val::Ref(_, mutability)
                    if is_mutable(&vals[owner]) && (!is_apart || mutability == Mutability::Mutable) =>
                {
                    let is_slice = matches!(place.path.last(), Some(Step::Span { .. }));
                    let copy = if is_slice { self.copy_to_vec(place.clone()) } else { self.cloned(place.clone()) };
                    self.vars[copy].mutable = mutability == Mutability::Mutable;
                    copies.extend(self.vars[copy].mutable.then(|| (place, copy.into())));
                    Val::Ref(copy.into(), mutability)
                }
                // What is passed by value twice is `Copy`.
                Val::Place(_) => {
                    let ty = self.place_ty(&place);
                    self.define(ty, paladium_ir::Expr::Read(place)).into()
                }
                val => self.atom(val)?.var().map_or(Val::Poison, Val::from),
            };
        }
        Ok(copies)
    }
}
