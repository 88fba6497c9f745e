//! Function calls, and the caller's side of the call contract.

use paladium_ir::{Arg, Call, Effect, Kind, Mutability, Place, Stmt, Storage, Sweep, Ty, Wrapper};
use proc_macro2::Span;
use quote::quote;
use syn::spanned::Spanned;

use super::method::is_one_of;
use super::value::Val;
use super::verbatim::Sight;
use super::{Fail, Hint, Lowerer, Res};
use crate::host::Callee;

/// The last two names of a path.
fn owner_and_name(path: &syn::ExprPath) -> (String, String) {
    let mut names = path.path.segments.iter().rev().map(|segment| segment.ident.to_string());
    let name = names.next().unwrap_or_default();
    let qualifier = path.qself.as_ref().and_then(|qself| crate::written::last_segment(&qself.ty)).map(|(name, _)| name);
    (qualifier.or(names.next()).unwrap_or_default(), name)
}

impl Lowerer {
    pub(super) fn call(&mut self, call: &syn::ExprCall, hint: Hint) -> Res<Val> {
        let function = self.place_expr(&call.func, Hint::None)?;
        let Val::Path(path) = &function else {
            if matches!(function, Val::Place(_) | Val::Ref(..)) {
                self.leave_if_passive(&call.clone().into())?;
            }
            let args = self.operands(&call.args, |_, _| Hint::None)?;
            return self.apply(&function, args, hint);
        };
        let (owner, name) = owner_and_name(path);
        let inner = self.hint_inside(hint, paladium_ir::Step::Payload);
        let args = match (name.as_str(), call.args.first()) {
            ("Err", Some(reason)) if is_one_of("Result", &owner) || owner.is_empty() => vec![self.reason(reason)?],
            ("Some" | "Ok", Some(payload)) if hint == Hint::Return && self.outcome.aux => {
                let pair = self.expr(payload, Hint::Return)?;
                let (loss, wrapper) = (self.strip_extra(pair)?, self.wrapper_of(&self.outcome.result.into()));
                let wrapped = self.atom(loss).map(|loss| self.present(wrapper, loss))?;
                self.outcome.stripped.insert(wrapped);
                return Ok(wrapped.into());
            }
            ("Some" | "Ok", _) => self.operands(&call.args, |_, _| inner)?,
            _ => {
                if !self.is_standard(&owner, &name) {
                    self.leave_if_passive(&call.clone().into())?;
                }
                let mut args = Vec::new();
                for arg in &call.args {
                    let start = self.block.len();
                    let val = self.argument(arg, if name == "zip" { Hint::Iterator } else { Hint::None });
                    let mut val = self.recover(val)?;
                    if matches!(val, Val::Iter(_)) && !self.is_standard(&owner, &name) && !self.is_active(&val) {
                        self.block.truncate(start);
                        val = self.sighted(arg, Sight::Blind)?;
                    }
                    args.push(self.settle(val));
                }
                args.into_iter().collect::<Res<_>>()?
            }
        };
        self.call_path(path, call.args.iter().map(Spanned::span).collect(), args, hint)
    }

    /// An argument of a function whose parameter types cannot be seen. A reference inside `Some(..)` or a tuple is
    /// built before rustc could coerce it, so one to a `Vec` is taken to be meant as a slice.
    fn argument(&mut self, arg: &syn::Expr, hint: Hint) -> Res<Val> {
        let part = |this: &mut Self, part: &syn::Expr, arrays_too: bool| match this.operand(part, Hint::None)? {
            Val::Ref(place, by) if matches!(this.kind(this.vars.place_ty(&place)), Kind::Seq(_, storage) if arrays_too || storage == Storage::Vec) => {
                Ok(Val::Ref(this.whole_span(Val::Place(place))?, by))
            }
            val => Ok(val),
        };
        match arg {
            syn::Expr::Tuple(tuple) => {
                tuple.elems.iter().map(|inner| part(self, inner, false)).collect::<Res<_>>().map(Val::Tuple)
            }
            syn::Expr::Call(syn::ExprCall { func, args, .. })
                if matches!(&**func, syn::Expr::Path(path) if path.path.is_ident("Some"))
                    && matches!(args.first(), Some(syn::Expr::Reference(_))) =>
            {
                let payload = part(self, &args[0], true).and_then(|payload| self.atom(payload))?;
                Ok(self.present(Wrapper::Option, payload).into())
            }
            _ => self.lasting(arg, hint),
        }
    }

    /// What an `Err` holds, which is passive whatever it is made of.
    fn reason(&mut self, reason: &syn::Expr) -> Res<Val> {
        if self.scan(reason).is_stuck() { self.operand(reason, Hint::None) } else { self.sighted(reason, Sight::Takes) }
    }

    pub(super) fn call_path(&mut self, path: &syn::ExprPath, spans: Vec<Span>, args: Vec<Val>, hint: Hint) -> Res<Val> {
        let (owner, name) = owner_and_name(path);
        if let Some(val) = self.standard_function(path, (&owner, &name), &args, hint)? {
            return Ok(val);
        }
        if let Some(val) = self.associated_function(path, (&owner, &name), &args, hint)? {
            return Ok(val);
        }
        if !self.any_active(&args) {
            return self.plain_call(Val::Path(path.clone().into()), args);
        }
        let is_type = |name: &str| name.starts_with(char::is_uppercase) || crate::written::number(name).is_some();
        if is_type(&owner) || is_type(&name) || path.qself.is_some() || is_one_of("mem ptr iter array", &owner) {
            return super::refuse_at(
                path,
                "Paladium has no derivative for this function; keep differentiated values in floats, tuples, \
                 arrays and `Vec`s, and pass them to free `#[differentiable]` functions",
            );
        }
        self.differentiable_call(path, spans, args, hint)
    }

    /// A call that no differentiated value goes into.
    pub(super) fn plain_call(&mut self, function: Val, args: Vec<Val>) -> Res<Val> {
        let (ty, vals): (_, Vec<Val>) = (self.fresh(Kind::Opaque), [function].into_iter().chain(args).collect());
        let result = self.host_value(ty, Effect::Unknown, &vals, |parts| {
            let (function, args) = (&parts[0], &parts[1..]);
            quote!(#function(#(#args),*))
        })?;
        Ok(result.into())
    }

    fn differentiable_call(
        &mut self,
        path: &syn::ExprPath,
        arg_spans: Vec<Span>,
        mut vals: Vec<Val>,
        hint: Hint,
    ) -> Res<Val> {
        let copies = self.separate(&mut vals)?;
        let (mut args, mut active, mut writes) = (Vec::new(), Vec::new(), hint == Hint::Type(Ty::UNIT));
        for (val, &span) in vals.into_iter().zip(&arg_spans) {
            self.span = span;
            if let Val::Ref(place, Mutability::Mutable) = &val
                && self.may_receive_floats(self.vars.place_ty(place))
            {
                self.activate(place)?;
            }
            active.push(self.is_active(&val));
            writes |= active[args.len()] && matches!(val, Val::Ref(_, Mutability::Mutable));
            args.push(match val {
                Val::Ref(place, mutability) => Arg::Ref(place, mutability),
                Val::Shared(target) => Arg::Ref(self.place(*target)?, Mutability::Shared),
                Val::Closure(_) | Val::Path(_) if !active[args.len()] => {
                    Arg::Inline(self.host_code(Effect::Unknown, &[val], |parts| parts[0].clone())?)
                }

                val => Arg::Value(self.atom(val)?),
            });
        }
        let ty = self.fresh(Kind::Opaque);
        let (callee, result) = (self.host.add(path), self.vars.add(ty));
        self.host.callees.insert(callee, Callee { path: path.path.clone(), arg_spans, writes });
        self.call_results.insert(result);
        self.activity.mark(result);
        self.emit(Stmt::Call(Call { callee, args, active, result: Some(result), sweep: Sweep::Plain }));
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
        Ok(result.into())
    }

    /// Whether a callee is expected to write floats to a `ty`: it holds some, or is a `Vec` that is still empty.
    fn may_receive_floats(&self, ty: Ty) -> bool {
        let types = &self.vars.types;
        let is_unknown =
            matches!(types.kind(ty), Kind::Seq(item, _) if types.is_opaque(*item) && types.name(*item).is_none());
        is_unknown || types.any(ty, &|kind| *kind == Kind::Float)
    }

    /// Gives each reference a variable of its own, as the contract asks. A reference that shares one with a
    /// mutable reference becomes a copy; those that must be copied back are returned.
    fn separate(&mut self, vals: &mut [Val]) -> Res<Vec<(Place, Place)>> {
        let root = |val: &Val| if let Val::Ref(place, _) | Val::Place(place) = val { Some(place.root) } else { None };
        let is_mutable = |val: &Val| matches!(val, Val::Ref(_, Mutability::Mutable));
        let mut copies = Vec::new();
        for at in 0..vals.len() {
            let sharers: Vec<usize> = (0..vals.len())
                .filter(|&other| root(&vals[at]).is_some() && root(&vals[other]) == root(&vals[at]))
                .collect();
            let owner = sharers.iter().copied().find(|&other| is_mutable(&vals[other])).or(sharers.first().copied());
            let Some(owner) = owner.filter(|&owner| owner != at) else { continue };
            let (Val::Ref(place, _) | Val::Place(place)) = vals[at].clone() else { return Err(Fail::Poisoned) };
            let is_fields = !place
                .path
                .iter()
                .any(|step| matches!(step, paladium_ir::Step::Span { .. } | paladium_ir::Step::Index(_)));
            vals[at] = match vals[at].clone() {
                val if !self.place_is_active(&place)
                    && (!is_mutable(&vals[owner])
                        || is_fields
                            && !self.vars.types.any(self.vars.place_ty(&place), &|kind| *kind == Kind::Float)) =>
                {
                    val
                }
                Val::Ref(_, mutability) if is_mutable(&vals[owner]) => {
                    let is_slice = matches!(place.path.last(), Some(paladium_ir::Step::Span { .. }));
                    let copy = if is_slice { self.copy_to_vec(place.clone()) } else { self.cloned(place.clone()) };
                    self.vars[copy].mutable = mutability == Mutability::Mutable;
                    copies.extend(self.vars[copy].mutable.then(|| (place, copy.into())));
                    Val::Ref(copy.into(), mutability)
                }
                Val::Place(_) => self.cloned(place).into(),
                val => self.atom(val)?.var().map_or(Val::Poison, Val::from),
            };
        }
        Ok(copies)
    }
}
