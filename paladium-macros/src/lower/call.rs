//! Calls of functions by their paths.

use paladium_ir::rules::Prim;
use paladium_ir::{Effect, Kind, Storage, Wrapper};
use proc_macro2::Span;
use quote::quote;
use syn::spanned::Spanned;

use super::record::STANDARD_TYPES;
use super::value::Val;
use super::verbatim::Sight;
use super::{Hint, Lowerer, Res};
use crate::hidden;
use crate::host::{Op, Target};
use crate::written::is_one_of;

/// The last two names of a path.
fn owner_and_name(path: &syn::ExprPath) -> (String, String) {
    let mut names = path.path.segments.iter().rev().map(|segment| segment.ident.to_string());
    let name = names.next().unwrap_or_default();
    let qualifier = path.qself.as_ref().and_then(|qself| crate::written::last_segment(&qself.ty)).map(|(name, _)| name);
    (qualifier.or(names.next()).unwrap_or_default(), name)
}

/// Whether `path` is spelt as a function is, and not as a constant.
pub fn is_function(path: &syn::ExprPath) -> bool {
    path.path.segments.last().is_some_and(|last| last.ident.to_string().starts_with(char::is_lowercase))
}

impl Lowerer {
    pub(super) fn call(&mut self, call: &syn::ExprCall, hint: Hint) -> Res<Val> {
        let function = self.place_expr(&call.func, Hint::None)?;
        let Val::Path(path) = &function else {
            if matches!(function, Val::Place(_) | Val::Ref(..) | Val::Callback(..)) {
                self.leave_if_passive(&call.clone().into())?;
            }
            let args = self.operands(&call.args, |_, _| Hint::None)?;
            return self.apply(&function, args, hint);
        };
        if let Some(Some(shape)) = self.shape_of(&path.path)
            && let Some(returned) = &shape.returned
        {
            let args = self.operands(&call.args, |_, _| Hint::None)?;
            return self.make_closure(path, &shape, returned, args);
        }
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
                let is_followed = self.hindsight.follows_closures && self.is_boxed_closure(call);
                if !self.is_standard(&owner, &name) && !is_followed {
                    self.leave_if_passive(&call.clone().into())?;
                }
                let (mut args, iterators) = (Vec::new(), self.iterator_parameters(path));
                for (at, arg) in call.args.iter().enumerate() {
                    let start = self.block.len();
                    let val = self.argument(
                        arg,
                        if is_one_of("zip from_iter from_iterator from_row_iterator", &name)
                            || iterators.get(at) == Some(&true)
                        {
                            Hint::Iterator
                        } else {
                            Hint::None
                        },
                    );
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
        if let ("Box", "new", [function @ (Val::Closure(_) | Val::Path(_))]) =
            (owner.as_str(), name.as_str(), args.as_slice())
            && self.hindsight.follows_closures
            && !matches!(function, Val::Path(path) if !is_function(path))
        {
            return Ok(function.clone().wrapped(|code| quote!(#path(#code))));
        }
        if !self.any_active(&args) {
            return self.plain_call(Val::Path(path.clone().into()), args);
        }
        if let Some(val) = self.foreign_constructor((path, &name), &args, hint)? {
            return Ok(val);
        }
        let is_type = |name: &str| name.starts_with(char::is_uppercase) || crate::written::number(name).is_some();
        match (owner.as_str(), name.as_str(), args.as_slice()) {
            ("Box" | "Rc" | "Arc", "new", [val]) => self.boxed(path, val.clone()),
            (_, _, [_] | [_, _])
                if let Some((row, false)) = crate::generics::operator(&owner)
                    && row == name =>
            {
                let plain = if args.len() == 1 { quote!(|value, ()| #path(value)) } else { quote!(|a, b| #path(a, b)) };
                self.call_operator(Prim::from_name(&name).map_or(Op::Convert, Op::Row), plain, args)
            }
            _ if is_one_of(STANDARD_TYPES, &owner) || is_one_of("mem ptr iter array thread", &owner) => {
                super::refuse_at(
                    path,
                    "Paladium has no derivative for this function; keep differentiated values in floats, tuples, \
                 arrays, `Vec`s and types with `#[derive(Differentiable)]`",
                )
            }
            _ if name.starts_with(char::is_uppercase) => self.constructor(path, args),
            (_, "from", [_]) if is_type(&owner) => {
                self.call_operator(Op::Convert, quote!(|source, ()| #path(source)), args)
            }
            _ if is_type(&owner)
                || path.qself.is_some()
                || [hidden::CAPTURES, hidden::CALL, hidden::SLOPED].contains(&name.as_str()) =>
            {
                let of_trait =
                    path.qself.as_ref().map_or(self.traits.contains(&owner), |qself| qself.as_token.is_some());
                self.call_function(Target::Associated { path: path.clone(), of_trait }, spans, args, hint)
            }
            _ if let Some(result) = self.inline_sibling(path, &args) => result,
            _ => {
                let target =
                    super::nested::nested_target(&path.path).unwrap_or_else(|| Target::Function(path.path.clone()));
                self.call_function(target, spans, args, hint)
            }
        }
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
}
