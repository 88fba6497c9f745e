//! The operators and methods that the standard library gives to numbers, and a few that it gives to anything.

use paladium_ir::rules::Prim;
use paladium_ir::{Atom, Comparison, Expr, IntOp, Kind, Ty};

use super::node::Node;
use super::{Linker, Res};
use crate::portable::Number;
use crate::shader::program::{Exact, Fault, Op};

const ARITHMETIC: [(&str, Prim, IntOp); 5] = [
    ("+", Prim::Add, IntOp::Add),
    ("-", Prim::Sub, IntOp::Sub),
    ("*", Prim::Mul, IntOp::Mul),
    ("/", Prim::Div, IntOp::Div),
    ("%", Prim::Rem, IntOp::Rem),
];

const TESTS: [&str; 5] = ["is_nan", "is_finite", "is_infinite", "is_normal", "is_sign_negative"];

impl Linker {
    fn ty_of(&self, atom: Atom) -> Ty {
        self.program.vars.atom_ty(atom)
    }

    fn kind_of(&self, atom: Atom) -> Kind {
        self.program.vars.types.kind(self.ty_of(atom)).clone()
    }

    fn apply(&mut self, ty: Ty, op: Op, operands: &[Atom]) -> Atom {
        let (program, block) = self.open();
        program.apply(block, ty, op, operands)
    }

    fn exact(&mut self, ty: Ty, op: Exact, operands: &[Atom]) -> Atom {
        let fault = self.program.fault(Fault::Overflow(self.at.clone()));
        self.apply(ty, Op::Exact(op, fault), operands)
    }

    fn checked(&mut self, op: IntOp, a: Atom, b: Atom) -> Atom {
        self.exact(self.ty_of(a), Exact::Checked(op), &[a, b])
    }

    /// `then` if `a < b`, and otherwise `otherwise`.
    fn if_less(&mut self, (a, b): (Atom, Atom), then: Atom, otherwise: Atom) -> Res<Atom> {
        let is_less = self.compare(Comparison::Less, a, b)?;
        Ok(self.apply(self.ty_of(then), Op::Select, &[is_less, then, otherwise]))
    }

    fn check_bounds_of_clamp(&mut self, low: Atom, high: Atom) -> Res<()> {
        if low
            .as_float()
            .zip(high.as_float())
            .is_none_or(|(low, high)| low.partial_cmp(&high).is_none_or(|it| it.is_gt()))
        {
            let is_ordered = self.compare(Comparison::LessOrEqual, low, high)?;
            self.check(is_ordered, Fault::Panic("the bounds of `clamp` are out of order".into(), self.at.clone()));
        }
        Ok(())
    }

    pub(super) fn prim(&mut self, prim: Prim, args: Vec<Atom>) -> Res<Atom> {
        let ty = self.program.vars.types.add(Kind::Float);
        for (position, &arg) in args.iter().enumerate() {
            self.unify(arg, if prim.takes_integer(position) { Ty::I32 } else { ty })?;
        }
        if prim == Prim::Clamp {
            self.check_bounds_of_clamp(args[1], args[2])?;
        }
        self.program.first_uses.entry(prim.name()).or_insert_with(|| self.at.clone());
        Ok(self.define(ty, Expr::prim(prim, args)))
    }

    /// `value as ty`.
    pub(super) fn cast(&mut self, value: Atom, ty: Ty) -> Atom {
        if self.program.vars.types.is_float(ty) {
            self.define(ty, Expr::Cast(value))
        } else {
            self.exact(ty, Exact::Convert, &[value])
        }
    }

    /// The scalars that `nodes` are or refer to, if they all are.
    fn scalars(&mut self, nodes: &[Node]) -> Res<Option<Vec<Atom>>> {
        let mut atoms = Vec::new();
        for node in nodes {
            match self.peel(node.clone())? {
                scalar @ (Node::Scalar(_) | Node::Cell(_)) => atoms.push(self.load(scalar)?),
                _ => return Ok(None),
            }
        }
        Ok(Some(atoms))
    }

    /// An operator, if its operands are scalars. An assigning one has a `&mut` on its left.
    pub(super) fn operator(&mut self, symbol: &str, operands: Vec<Node>) -> Res<Option<Node>> {
        let Some(atoms) = self.scalars(&operands)? else { return Ok(None) };
        let assigned = symbol.strip_suffix('=').filter(|plain| !["<", ">", "=", "!"].contains(plain));
        let value = match atoms[..] {
            [a] => self.unary(symbol, a)?,
            [a, b] => self.binary(assigned.unwrap_or(symbol), a, b)?,
            _ => None,
        };
        match (value.map(Node::Scalar), assigned) {
            (Some(value), Some(_)) => {
                let place = self.peel(operands[0].clone())?;
                self.assign(place, value).map(|()| Some(Node::UNIT))
            }
            (value, _) => Ok(value),
        }
    }

    fn unary(&mut self, symbol: &str, a: Atom) -> Res<Option<Atom>> {
        Ok(Some(match (symbol, self.kind_of(a), a) {
            ("-", Kind::Float, _) => self.prim(Prim::Neg, vec![a])?,
            ("-", _, Atom::Int(value, ty)) => Atom::Int(-value, ty),
            ("-", ..) => self.checked(IntOp::Sub, Atom::Int(0, self.ty_of(a)), a),
            ("!", Kind::Bool, _) => self.define(Ty::BOOL, Expr::Not(a)),
            ("!", ..) => self.exact(self.ty_of(a), Exact::Complement, &[a]),
            _ => return Ok(None),
        }))
    }

    fn binary(&mut self, symbol: &str, a: Atom, b: Atom) -> Res<Option<Atom>> {
        let ty = self.ty_of(a);
        if let Some(shift) = ["<<", ">>"].into_iter().find(|shift| *shift == symbol) {
            return Ok(Some(self.exact(ty, Exact::Shift(shift), &[a, b])));
        }
        self.unify(b, ty)?;
        let is_ordered = self.kind_of(a) != Kind::Bool;
        Ok(Some(match symbol {
            "<" if is_ordered => self.compare(Comparison::Less, a, b)?,
            ">" if is_ordered => self.compare(Comparison::Less, b, a)?,
            "<=" if is_ordered => self.compare(Comparison::LessOrEqual, a, b)?,
            ">=" if is_ordered => self.compare(Comparison::LessOrEqual, b, a)?,
            "==" => self.compare(Comparison::Equal, a, b)?,
            "!=" => self.compare(Comparison::NotEqual, a, b)?,
            "^" if !is_ordered => self.compare(Comparison::NotEqual, a, b)?,
            _ if let Some(op) = ["&", "|", "^"].into_iter().find(|op| *op == symbol) => {
                self.apply(ty, Op::Bits(op), &[a, b])
            }
            _ => match ARITHMETIC.into_iter().find(|(own, ..)| *own == symbol) {
                Some((_, prim, _)) if self.kind_of(a) == Kind::Float => self.prim(prim, vec![a, b])?,
                Some((.., op)) => self.checked(op, a, b),
                None => return Ok(None),
            },
        }))
    }

    /// A method of the standard library, if it is one that a GPU has.
    pub(super) fn method(&mut self, name: &str, args: Vec<Node>) -> Res<Option<Node>> {
        if let Some(atoms) = self.scalars(&args)? {
            let value = match (name, self.kind_of(atoms[0])) {
                ("clone" | "to_owned", _) => Some(atoms[0]),
                (_, Kind::Float) => self.float_method(name, atoms)?,
                (_, Kind::Int) => self.int_method(name, &atoms)?,
                _ => None,
            };
            return Ok(value.map(Node::Scalar));
        }
        Ok(Some(match (name, self.peel(args[0].clone())?, args.len()) {
            ("len", Node::Sequence(sequence), 1) => Node::Scalar(sequence.len),
            ("is_empty", Node::Sequence(sequence), 1) => {
                Node::Scalar(self.compare(Comparison::Equal, sequence.len, Atom::index(0))?)
            }
            ("clone", value, 1) => self.snapshot(value, "_")?,
            ("is_some" | "is_ok", Node::Maybe(present, _), 1) => *present,
            ("unwrap", Node::Maybe(present, Some(payload)), 1) => {
                let present = self.load(*present)?;
                self.check(present, Fault::Panic("`unwrap` finds nothing".into(), self.at.clone()));
                *payload
            }
            _ => return Ok(None),
        }))
    }

    fn float_method(&mut self, name: &str, args: Vec<Atom>) -> Res<Option<Atom>> {
        if let Some(prim) = Prim::from_method(name).filter(|prim| prim.arity() == args.len()) {
            return self.prim(prim, args).map(Some);
        }
        let (x, ty) = (args[0], self.ty_of(args[0]));
        Ok(Some(match name {
            _ if let Some(test) = TESTS.into_iter().find(|test| *test == name) => {
                self.apply(Ty::BOOL, Op::Test(test), &[x])
            }
            "is_sign_positive" => {
                let is_negative = self.apply(Ty::BOOL, Op::Test("is_sign_negative"), &[x]);
                self.define(Ty::BOOL, Expr::Not(is_negative))
            }
            "is_zero" => self.compare(Comparison::Equal, x, Atom::float(0.0, ty))?,
            "to_bits" if let Some(float) = self.program.known(ty) => {
                let bits = self.number_type(if float == Number::F32 { Number::U32 } else { Number::U64 });
                self.apply(bits, Op::Reinterpret, &[x])
            }
            _ => return Ok(None),
        }))
    }

    fn int_method(&mut self, name: &str, args: &[Atom]) -> Res<Option<Atom>> {
        let ty = self.ty_of(args[0]);
        let [zero, one] = [0, 1].map(|value| Atom::Int(value, ty));
        if !["pow", "rotate_left", "rotate_right", "offset_by"].contains(&name) {
            args.iter().try_for_each(|&arg| self.unify(arg, ty))?;
        }
        Ok(Some(match (name, args) {
            ("min", &[a, b]) => self.define(ty, Expr::Int(IntOp::Min, a, b)),
            ("max", &[a, b]) => self.if_less((a, b), b, a)?,
            ("clamp", &[a, low, high]) => {
                self.check_bounds_of_clamp(low, high)?;
                let raised = self.if_less((a, low), low, a)?;
                self.define(ty, Expr::Int(IntOp::Min, raised, high))
            }
            ("abs", &[a]) => {
                let negated = self.checked(IntOp::Sub, zero, a);
                self.if_less((a, zero), negated, a)?
            }
            ("signum", &[a]) => {
                let positive = self.if_less((zero, a), one, zero)?;
                self.if_less((a, zero), Atom::Int(-1, ty), positive)?
            }
            ("pow", &[a, Atom::Int(power @ 0..=64, _)]) => {
                (0..power).fold(one, |product, _| self.checked(IntOp::Mul, product, a))
            }
            ("is_multiple_of", &[a, b]) => {
                let divisor = self.if_less((zero, b), b, one)?;
                let rest = self.checked(IntOp::Rem, a, divisor);
                let rest = self.if_less((zero, b), rest, a)?;
                self.compare(Comparison::Equal, rest, zero)?
            }
            ("div_ceil", &[a, b]) => {
                let (quotient, rest) = (self.checked(IntOp::Div, a, b), self.checked(IntOp::Rem, a, b));
                let carry = self.if_less((zero, rest), one, zero)?;
                self.checked(IntOp::Add, quotient, carry)
            }
            ("div_euclid" | "rem_euclid", &[a, b]) => {
                let (quotient, rest) = (self.checked(IntOp::Div, a, b), self.checked(IntOp::Rem, a, b));
                let (value, step, ops) = match name {
                    "div_euclid" => (quotient, one, [IntOp::Add, IntOp::Sub]),
                    _ => (rest, b, [IntOp::Sub, IntOp::Add]),
                };
                let [if_negative, if_positive] = ops.map(|op| self.define(ty, Expr::Int(op, value, step)));
                let mended = self.if_less((b, zero), if_negative, if_positive)?;
                self.if_less((rest, zero), mended, value)?
            }
            ("saturating_sub", &[a, b]) if self.program.known(ty).is_some_and(|number| !number.is_signed()) => {
                self.define(ty, Expr::Int(IntOp::SaturatingSub, a, b))
            }
            ("f32_from_bits" | "f64_from_bits", &[bits]) => {
                let numbers =
                    if name == "f32_from_bits" { [Number::U32, Number::F32] } else { [Number::U64, Number::F64] };
                let [word, float] = numbers.map(|number| self.number_type(number));
                self.unify(bits, word)?;
                self.apply(float, Op::Reinterpret, args)
            }
            ("wrapping_add", _) => self.exact(ty, Exact::Wrapping(IntOp::Add), args),
            ("wrapping_sub", _) => self.exact(ty, Exact::Wrapping(IntOp::Sub), args),
            ("wrapping_mul", _) => self.exact(ty, Exact::Wrapping(IntOp::Mul), args),
            ("wrapping_neg", &[a]) => self.exact(ty, Exact::Wrapping(IntOp::Sub), &[zero, a]),
            ("rotate_left" | "rotate_right", &[a, mut by]) => {
                let count = self.number_type(Number::U32);
                self.unify(by, count)?;
                if name == "rotate_right" {
                    by = self.define(count, Expr::Int(IntOp::Sub, Atom::Int(64, count), by));
                }
                self.exact(ty, Exact::RotateLeft, &[a, by])
            }
            // The last two are the compiler's own, for counting through a range.
            ("steps_to", &[start, end]) => {
                let end = self.if_less((start, end), end, start)?;
                let steps = self.checked(IntOp::Sub, end, start);
                self.cast(steps, Ty::USIZE)
            }
            ("offset_by", &[start, steps]) => {
                let steps = self.cast(steps, ty);
                self.define(ty, Expr::Int(IntOp::Add, start, steps))
            }
            _ => return Ok(None),
        }))
    }
}
