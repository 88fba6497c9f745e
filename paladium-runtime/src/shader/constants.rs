//! Expressions that need no code, because they come to a constant or to one of their operands.

use paladium_ir::rules::Prim;
use paladium_ir::{Atom, Comparison, Expr, IntOp, Ty};

use super::program::{Exact, Op, Program};
use crate::portable::Number;

impl Program {
    /// What `expr`, of type `ty`, comes to. No bit of any value changes.
    pub fn evaluate(&self, ty: Ty, expr: &Expr) -> Option<Atom> {
        match *expr {
            Expr::Atom(atom) => Some(atom),
            Expr::Detach(atom) if atom.var().is_none() || !self.vars.types.is_float(ty) => Some(atom),
            Expr::Not(Atom::Bool(holds)) => Some(Atom::Bool(!holds)),
            Expr::Compare(comparison, a, b) => compared(comparison, a, b).map(Atom::Bool),
            Expr::Int(op, a, b) => self.integer(op, a, b, ty),
            Expr::Cast(atom) => self.converted(atom, ty),
            Expr::Prim(prim, ref args, _) => self.arithmetic(prim, args, ty),
            Expr::Foreign(ref foreign) => match self.op(foreign) {
                (Op::Exact(Exact::Checked(op), _), operands) => self.integer(op, operands[0], operands[1], ty),
                (Op::Exact(Exact::Convert, _), operands) => self.converted(operands[0], ty),
                (op, operands) => match (op, &operands[..]) {
                    (Op::Select, &[Atom::Bool(holds), then, otherwise]) => Some(if holds { then } else { otherwise }),
                    (Op::Bits(op @ ("&" | "|")), &([Atom::Bool(known), other] | [other, Atom::Bool(known)])) => {
                        Some(if known == (op == "&") { other } else { Atom::Bool(known) })
                    }
                    _ => None,
                },
            },
            _ => None,
        }
    }

    /// `value`, if it is surely one of `ty`.
    fn fitting(&self, value: i128, ty: Ty) -> Option<Atom> {
        self.known(ty).map_or(0..=127, Number::range).contains(&value).then_some(Atom::Int(value, ty))
    }

    fn integer(&self, op: IntOp, a: Atom, b: Atom, ty: Ty) -> Option<Atom> {
        // An endless range ends at Rust's `usize::MAX`, which must not be left as a constant.
        let is_endless = |bound: i128| bound > u32::MAX.into() && self.known(ty) == Some(Number::Usize);
        match (op, a.as_int(), b.as_int()) {
            (IntOp::Add | IntOp::Sub | IntOp::SaturatingSub, _, Some(0)) | (IntOp::Mul | IntOp::Div, _, Some(1)) => {
                Some(a)
            }
            (IntOp::Add, Some(0), _) | (IntOp::Mul, Some(1), _) => Some(b),
            (IntOp::Min, Some(bound), None) if is_endless(bound) => Some(b),
            (IntOp::Min, None, Some(bound)) if is_endless(bound) => Some(a),
            (IntOp::Min, ..) if a == b => Some(a),
            (IntOp::SaturatingSub, Some(a), Some(b)) if is_endless(a) => Some(Atom::Int((a - b).max(0), ty)),
            (_, Some(a), Some(b)) => {
                let value = match op {
                    IntOp::Add => a + b,
                    IntOp::Sub => a - b,
                    IntOp::SaturatingSub => (a - b).max(self.known(ty).map_or(i128::MIN, |it| *it.range().start())),
                    IntOp::Mul => a.checked_mul(b)?,
                    IntOp::Div => a.checked_div(b)?,
                    IntOp::Rem if b != -1 => a.checked_rem(b)?,
                    IntOp::Min => a.min(b),
                    _ => return None,
                };
                self.fitting(value, ty)
            }
            _ => None,
        }
    }

    fn converted(&self, atom: Atom, ty: Ty) -> Option<Atom> {
        let types = &self.vars.types;
        match atom {
            _ if types.resolve(self.vars.atom_ty(atom)) == types.resolve(ty) => Some(atom),
            Atom::Int(value, _) if !types.is_float(ty) => self.fitting(value, ty),
            Atom::Float(bits, own) if types.is_float(ty) => match (self.known(own), self.known(ty)) {
                (Some(Number::F32), _) | (_, Some(Number::F32)) => {
                    Some(Atom::float((f64::from_bits(bits) as f32).into(), ty))
                }
                (source, _) => source.map(|_| Atom::Float(bits, ty)),
            },
            Atom::Int(value, _) if value.abs() < 1 << 24 => Some(Atom::float(value as f64, ty)),
            _ => None,
        }
    }

    fn arithmetic(&self, prim: Prim, args: &[Atom], ty: Ty) -> Option<Atom> {
        let constants: Vec<Option<f64>> = args.iter().map(|arg| arg.as_float()).collect();
        let (a, b) = match (prim, &constants[..]) {
            (Prim::Neg, &[Some(value)]) => return Some(Atom::float(-value, ty)),
            (Prim::Add, [Some(zero @ 0.0), _]) if zero.is_sign_negative() => return Some(args[1]),
            (Prim::Sub, [_, Some(zero @ 0.0)]) if zero.is_sign_positive() => return Some(args[0]),
            (Prim::Mul | Prim::Chain, [Some(1.0), _]) => return Some(args[1]),
            (Prim::Mul | Prim::Chain | Prim::Div, [_, Some(1.0)]) => return Some(args[0]),
            (Prim::Add | Prim::Sub | Prim::Mul | Prim::Div, &[Some(a), Some(b)]) => (a, b),
            _ => return None,
        };
        let value = match self.known(ty)? {
            Number::F32 => crate::prim::apply(prim, &[a as f32, b as f32]).into(),
            _ => crate::prim::apply(prim, &[a, b]),
        };
        Some(Atom::float(value, ty))
    }
}

fn compared(comparison: Comparison, a: Atom, b: Atom) -> Option<bool> {
    let order = match (a, b) {
        (Atom::Int(a, _), Atom::Int(b, _)) => a.cmp(&b),
        (Atom::Bool(a), Atom::Bool(b)) => a.cmp(&b),
        _ => return None,
    };
    Some(match comparison {
        Comparison::Less => order.is_lt(),
        Comparison::LessOrEqual => order.is_le(),
        Comparison::Equal => order.is_eq(),
        Comparison::NotEqual => order.is_ne(),
    })
}
