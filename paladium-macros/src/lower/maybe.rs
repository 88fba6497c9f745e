//! `Option` and `Result`.

use std::rc::Rc;

use paladium_ir::{Atom, Effect, Expr, Kind, Mutability, Place, Step, Ty, Wrapper};
use quote::{ToTokens, quote};

use super::control::Reach;
use super::method::{Method, method_syntax};
use super::value::Val;
use super::{Hint, Lowerer, Res};
use crate::written::is_one_of;

type Payload = Rc<dyn Fn(&mut Lowerer) -> Res<Val>>;

/// An `Option` that has not been built. Its payload reads no memory, so it can be lowered where it is used.
#[derive(Clone)]
pub struct Maybe {
    pub present: Atom,
    pub payload: Payload,
    /// What the payload comes from.
    pub parts: Vec<Val>,
}

impl Maybe {
    pub fn lazily(present: Atom, parts: Vec<Val>, payload: impl Fn(&mut Lowerer) -> Res<Val> + 'static) -> Val {
        Val::Maybe(Maybe { present, parts, payload: Rc::new(payload) })
    }
}

impl Lowerer {
    pub(super) fn maybe_type(&mut self, wrapper: Wrapper) -> Ty {
        let payload = self.fresh(Kind::Opaque);
        self.fresh(Kind::Maybe(payload, wrapper))
    }

    pub(super) fn none(&mut self, spelling: &impl ToTokens) -> Val {
        let ty = self.maybe_type(Wrapper::Option);
        let var = self.constant(spelling, ty);
        self.outcome.failures.insert(var);
        var.into()
    }

    /// `Some(val)`.
    pub(super) fn certainly(&self, val: Val) -> Val {
        Maybe::lazily(Atom::Bool(true), vec![val.clone()], move |_| Ok(val.clone()))
    }

    /// Builds the `Option`.
    pub(super) fn option_of(&mut self, maybe: &Maybe) -> Res<Atom> {
        let option = self.join(Reach::Hidden, Hint::None, |this, end| {
            this.when(maybe.present, |this| {
                let payload = (maybe.payload)(this).and_then(|payload| this.atom(payload))?;
                let some = this.present(Wrapper::Option, payload);
                this.leave(end, some.into())
            })?;
            Ok(this.none(&quote!(::core::option::Option::None)))
        })?;
        self.atom(option)
    }

    pub(super) fn is_present(&mut self, val: &Val) -> Res<Atom> {
        match self.peel(val.clone()) {
            Val::Maybe(maybe) => Ok(maybe.present),
            val => {
                let place = self.place(val)?;
                Ok(self.define(Ty::BOOL, Expr::IsPresent(place)).into())
            }
        }
    }

    /// The payload of a `val` that has one: its place, or with `by_value` perhaps the payload itself.
    pub(super) fn payload(&mut self, val: Val, by_value: bool) -> Res<Val> {
        let place = match self.peel(val) {
            Val::Maybe(maybe) => return (maybe.payload)(self),
            val => self.place(val)?,
        };
        let ty = self.place_ty(&place.then(Step::Payload));
        let is_owned = place.path.iter().all(|step| matches!(step, Step::Field(_) | Step::Member(_)));
        if !by_value || !is_owned || self.vars.types.is_copy(ty) {
            return Ok(Val::Place(place.then(Step::Payload)));
        }
        let was_result = self.call_results.contains(&place.root);
        let var = self.define(ty, Expr::Unwrap(place));
        self.call_results.extend(was_result.then_some(var));
        Ok(var.into())
    }

    pub(super) fn maybe_method(&mut self, receiver: &Val, method: &Method) -> Res<Option<Val>> {
        let ident = &method.ident;
        let val = match method.name.as_str() {
            "is_some" | "is_ok" => Val::Atom(self.is_present(receiver)?),
            "is_none" | "is_err" => {
                let present = self.is_present(receiver)?;
                self.define(Ty::BOOL, Expr::Not(present)).into()
            }
            "unwrap" | "expect" => {
                let present = self.is_present(receiver)?;
                self.unless(present, |this| {
                    let absent = match this.peel(receiver.clone()) {
                        Val::Maybe(_) => Val::Path(Rc::new(syn::parse_quote!(::core::option::Option::<()>::None))),
                        absent => absent,
                    };
                    let vals: Vec<Val> = [absent].into_iter().chain(method.args.clone()).collect();
                    let panic = this.host_code(Effect::Contained, &vals, |parts| method_syntax(ident, parts))?;
                    this.emit(paladium_ir::Stmt::Run(panic, Vec::new()));
                    this.unreachable::<()>()
                })?;
                self.payload(receiver.clone(), true)?
            }
            "as_ref" | "as_mut" | "as_deref"
                if !matches!(receiver, Val::Maybe(_)) && self.wrapper_of(receiver) != Wrapper::Result =>
            {
                let mutability = if method.name == "as_mut" { Mutability::Mutable } else { Mutability::Shared };
                let (present, place) = (self.is_present(receiver)?, self.place(self.peel(receiver.clone()))?);
                let payload: Place = place.then(Step::Payload);
                let is_deref = method.name == "as_deref";
                Maybe::lazily(present, vec![Val::Place(place)], move |this| {
                    let payload = if is_deref {
                        this.whole_span(this.peel(Val::Place(payload.clone())))?
                    } else {
                        payload.clone()
                    };
                    Ok(Val::Ref(payload, mutability))
                })
            }
            name => {
                let takes_reason = matches!(method.args.first(), Some(Val::Closure(closure)) if closure.arity() == 1);
                let wrapper = match self.wrapper_of(receiver) {
                    Wrapper::Either if name == "map_err" || name.ends_with("or_else") && takes_reason => {
                        Wrapper::Result
                    }
                    Wrapper::Either if is_one_of("filter zip or_else", name) => Wrapper::Option,
                    wrapper => wrapper,
                };
                return self.library_method(super::library::maybe(name, wrapper), receiver, method);
            }
        };
        Ok(Some(val))
    }
}
