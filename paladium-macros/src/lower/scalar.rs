//! The methods of floats and integers.

use paladium_ir::rules::Prim;
use paladium_ir::{Effect, Expr, Kind, Name, Snippet, Ty};
use quote::quote;

use super::method::{Method, method_syntax};
use super::value::Val;
use super::{Lowerer, Res};
use crate::written::is_one_of;

pub const PREDICATES: &str = "is_nan is_finite is_infinite is_normal is_subnormal is_sign_positive is_sign_negative is_zero is_one is_positive is_negative";
const COMPARISONS: &str = "lt le gt ge eq ne";
const CLASSIFIERS: &str =
    "partial_cmp total_cmp classify to_usize to_isize to_i8 to_i16 to_i32 to_i64 to_u8 to_u16 to_u32 to_u64";
const OPERATORS: [(&str, &str); 5] = [("add", "+"), ("sub", "-"), ("mul", "*"), ("div", "/"), ("rem", "%")];

/// Methods of integers whose operands and result all have one type.
const CLOSED: &str = "min max clamp abs signum isqrt div_ceil div_euclid rem_euclid next_power_of_two next_multiple_of saturating_add \
    saturating_sub saturating_mul wrapping_add wrapping_sub wrapping_mul wrapping_neg";

/// Whether a value with this method is surely a float.
pub fn is_float_method(name: &str) -> bool {
    Prim::from_method(name).is_some()
        || [PREDICATES, CLASSIFIERS, "sin_cos to_f32 to_f64 to_bits neg"].iter().any(|list| is_one_of(list, name))
}

impl Lowerer {
    /// Applies a row of the rule table. `via` is the function that computes it, if the usual one does not.
    pub(super) fn apply_prim(&mut self, prim: Prim, args: Vec<Val>, ty: Ty, via: Option<Snippet>) -> Res<Val> {
        if args.len() != prim.arity() {
            return self.refuse(format!("`{}` takes {} operands", prim.name(), prim.arity()));
        }
        let operand = |(at, arg)| self.scalar(arg, if prim.takes_integer(at) { Ty::I32 } else { ty });
        let args = args.into_iter().enumerate().map(operand).collect::<Res<_>>()?;
        Ok(self.define(ty, Expr::Prim(prim, args, via)).into())
    }

    /// A conversion of `num_traits`. Unlike `as`, it may be given a dual number, which must not lose a slope.
    pub(super) fn convert_by_trait(&mut self, val: Val, target: Ty) -> Res<Val> {
        let (rt, is_active) = (self.rt.clone(), self.is_active(&val));
        let source = self.atom(self.peel(val))?;
        if !matches!(self.vars.types.name(self.vars.atom_ty(source)), Some(Name::Primitive(_))) {
            self.cheap(
                Ty::UNIT,
                &[source],
                |source| quote!(#rt::Primitive::before_conversion(#(&#source)*, #is_active)),
            );
        }
        self.convert(Val::Atom(source), target)
    }

    pub(super) fn float_method(&mut self, receiver: &Val, method: &Method) -> Res<Option<Val>> {
        let (name, ident, ty) = (method.name.as_str(), &method.ident, self.fresh(Kind::Float));
        let all = || [receiver].into_iter().chain(&method.args).cloned().collect::<Vec<_>>();
        let operator = OPERATORS
            .iter()
            .find(|(operator, _)| name.trim_end_matches("_assign") == *operator && method.args.len() == 1);
        if let Some(prim) = Prim::from_method(name).or((name == "neg").then_some(Prim::Neg)) {
            return self.apply_prim(prim, all(), ty, None).map(Some);
        }
        if let Some((_, op)) = operator {
            let (op, right) = (syn::parse_str(op).expect("it is an operator"), method.args[0].clone());
            if !name.ends_with("_assign") {
                return self.scalar_operator(&op, Kind::Float, receiver.clone(), right).map(Some);
            }
            let place = self.place(self.peel(receiver.clone()))?;
            return self.update(&place, &op, Kind::Float, right).map(Some);
        }
        let val = match name {
            "sin_cos" => {
                let angle = self.scalar(receiver.clone(), ty)?;
                Val::Tuple(vec![self.prim(Prim::Sin, vec![angle]), self.prim(Prim::Cos, vec![angle])])
            }
            "clone" | "to_owned" => Val::Atom(self.scalar(receiver.clone(), ty)?),
            "into" | "as_" => {
                let target = self
                    .hinted(method.hint)
                    .filter(|&ty| self.kind(ty) != Kind::Opaque || self.vars.types.name(ty).is_some());
                let target = target.unwrap_or_else(|| self.fresh(Kind::Float));
                if matches!(self.kind(target), Kind::Maybe(..)) {
                    let payload = self.scalar(receiver.clone(), ty)?;
                    return Ok(Some(self.present(paladium_ir::Wrapper::Option, payload).into()));
                }
                self.vars.types.unify(target, ty);
                let source = self.scalar_of(receiver.clone(), Kind::Float)?;
                self.convert(Val::Atom(source), target)?
            }
            "to_f32" | "to_f64" => {
                let source = self.scalar(receiver.clone(), ty)?;
                let converted =
                    self.convert_by_trait(Val::Atom(source), if name == "to_f32" { Ty::F32 } else { Ty::F64 })?;
                self.certainly(converted)
            }
            _ if is_one_of(PREDICATES, name) => {
                let value = self.scalar(receiver.clone(), ty)?;
                self.cheap(Ty::BOOL, &[value], |value| quote!(#(#value)*.#ident()))
            }
            _ if is_one_of(COMPARISONS, name) || is_one_of(CLASSIFIERS, name) || name == "to_string" => {
                let values =
                    all().into_iter().map(|val| self.scalar(val, ty).map(Val::Atom)).collect::<Res<Vec<_>>>()?;
                let result = if is_one_of(COMPARISONS, name) { Ty::BOOL } else { self.fresh(Kind::Opaque) };
                let var = self.host_value(result, Effect::Contained, &values, |parts| {
                    let (first, others) = (&parts[0], &parts[1..]);
                    quote!(#first.#ident(#(&#others),*))
                })?;
                if name == "to_string" && self.is_active(receiver) {
                    self.activity.formatted.insert(var);
                }
                var.into()
            }
            _ if is_one_of("to_bits to_le_bytes to_be_bytes to_ne_bytes integer_decode", name)
                && self.is_active(receiver) =>
            {
                return self.refuse("the bits of a float have no derivative; use float arithmetic, or take the bits of `stop_gradient(..)` of it");
            }
            _ => return Ok(None),
        };
        Ok(Some(val))
    }

    pub(super) fn int_method(&mut self, receiver: &Val, method: &Method) -> Res<Option<Val>> {
        let (ident, ty) = (&method.ident, self.fresh(Kind::Int));
        let first = self.scalar(receiver.clone(), ty)?;
        let argument = match method.name.as_str() {
            "clone" | "to_owned" => return Ok(Some(Val::Atom(first))),
            "pow" => self.written(&syn::parse_quote!(u32)),
            name if is_one_of(CLOSED, name) => ty,
            _ => return Ok(None),
        };
        let others = method.args.iter().map(|arg| self.scalar(arg.clone(), argument));
        let operands = [Ok(first)].into_iter().chain(others).collect::<Res<Vec<_>>>()?;
        Ok(Some(self.cheap(ty, &operands, |operands| method_syntax(ident, operands))))
    }
}
