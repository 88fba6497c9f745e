//! Rust's integer operations, in those of a machine word and with a check wherever Rust would panic.
//!
//! A type of fewer than 32 bits is held in a whole word. `usize` and `isize` have one word, and fail where Rust's would
//! need more.

use paladium_ir::Comparison::{Equal, Less, LessOrEqual, NotEqual};
use paladium_ir::{Atom, Comparison, Expr, IntOp, Ty};

use super::{Checker, Range, fits};
use crate::portable::Number;
use crate::shader::program::{Exact, Op};

fn bits(number: Number) -> i128 {
    (number.range().end() - number.range().start() + 1).ilog2().into()
}

impl Checker<'_> {
    /// Appends the code for an operation whose result is a `ty`.
    pub(super) fn exact(&mut self, op: Exact, operands: &[Atom], ty: Ty, fault: usize) -> Atom {
        let (number, a, b) = (self.program.number(ty), operands[0], operands[operands.len() - 1]);
        match op {
            Exact::Convert if self.program.number_of(a).is_float() => self.truncated(a, ty, fault),
            Exact::Convert => {
                if number.is_narrowed() {
                    self.require_within(a, number.range().into_inner(), fault);
                }
                let word = self.define(ty, Expr::Cast(a));
                if fits(self.range(a), number) { word } else { self.wrapped(word) }
            }
            Exact::Checked(op) => self.checked(op, a, b, fault),
            Exact::Wrapping(op) if number.is_narrowed() => self.checked(op, a, b, fault),
            Exact::Wrapping(op) => {
                let word = self.int(op, a, b);
                self.wrapped(word)
            }
            Exact::Complement if number != Number::Usize => {
                let ones = if number.is_signed() { -1 } else { *number.range().end() };
                self.apply(Op::Bits("^"), &[a, Atom::Int(ones, ty)])
            }
            Exact::RotateLeft if !number.is_narrowed() => self.rotated(a, b),
            Exact::Complement | Exact::RotateLeft => {
                self.check(Atom::Bool(false), fault);
                a
            }
            Exact::Shift(direction) => {
                self.require_within(b, (0, bits(number) - 1), fault);
                let count = self.program.ty(Number::U32);
                let by = self.define(count, Expr::Cast(b));
                let word = self.apply(Op::Bits(direction), &[a, by]);
                if direction == "<<" && number.is_narrowed() {
                    let back = self.apply(Op::Bits(">>"), &[word, by]);
                    self.require(Equal, back, a, fault);
                }
                if direction == "<<" { self.wrapped(word) } else { word }
            }
        }
    }

    fn define(&mut self, ty: Ty, expr: Expr) -> Atom {
        self.program.evaluate(ty, &expr).unwrap_or_else(|| {
            let var = self.program.vars.define(&mut self.out, ty, expr.clone());
            self.note(var, &expr);
            var.into()
        })
    }

    fn int(&mut self, op: IntOp, a: Atom, b: Atom) -> Atom {
        self.define(self.program.vars.atom_ty(a), Expr::Int(op, a, b))
    }

    fn compare(&mut self, comparison: Comparison, a: Atom, b: Atom) -> Atom {
        self.define(Ty::BOOL, Expr::Compare(comparison, a, b))
    }

    /// An operation whose result has the type of its first operand, after a condition.
    fn apply(&mut self, op: Op, operands: &[Atom]) -> Atom {
        let ty = self.program.vars.atom_ty(operands[usize::from(op == Op::Select)]);
        let expr = self.program.expr(op, operands);
        self.define(ty, expr)
    }

    fn require(&mut self, comparison: Comparison, a: Atom, b: Atom, fault: usize) {
        let holds = self.compare(comparison, a, b);
        self.check(holds, fault);
    }

    fn require_within(&mut self, value: Atom, (low, high): Range, fault: usize) {
        let ((least, most), ty) = (self.range(value), self.program.vars.atom_ty(value));
        if low > least {
            self.require(LessOrEqual, Atom::Int(low, ty), value, fault);
        }
        if high < most {
            self.require(LessOrEqual, value, Atom::Int(high, ty), fault);
        }
    }

    /// A word, wrapped around into the range of its type.
    fn wrapped(&mut self, word: Atom) -> Atom {
        let (number, ty) = (self.program.number_of(word), self.program.vars.atom_ty(word));
        let spare = Atom::Int(32 - bits(number), self.program.ty(Number::U32));
        match (bits(number) < 32, number.is_signed()) {
            (false, _) => word,
            (true, false) => self.apply(Op::Bits("&"), &[word, Atom::Int(*number.range().end(), ty)]),
            (true, true) => {
                let raised = self.apply(Op::Bits("<<"), &[word, spare]);
                self.apply(Op::Bits(">>"), &[raised, spare])
            }
        }
    }

    fn checked(&mut self, op: IntOp, a: Atom, b: Atom, fault: usize) -> Atom {
        let (number, ty) = (self.program.number_of(a), self.program.vars.atom_ty(a));
        let ((low, high), [zero, one]) = (number.range().into_inner(), [0, 1].map(|value| Atom::Int(value, ty)));
        if matches!(op, IntOp::Div | IntOp::Rem) {
            self.require(NotEqual, b, zero, fault);
            self.exclude_lowest_by_minus_one(a, b, fault);
            return self.int(op, a, b);
        }
        let is_safe = self.result_range(op, a, b).is_some_and(|range| fits(range, number));
        let result = self.int(op, a, b);
        match (op, a.as_int(), b.as_int()) {
            _ if is_safe => {}
            _ if bits(number) < 32 => {
                let wrapped = self.wrapped(result);
                self.require(Equal, wrapped, result, fault);
            }
            (IntOp::Mul, Some(factor @ 1..), _) => self.require_within(b, (low / factor, high / factor), fault),
            (IntOp::Mul, _, Some(factor @ 1..)) => self.require_within(a, (low / factor, high / factor), fault),
            (IntOp::Mul, ..) => {
                self.exclude_lowest_by_minus_one(b, a, fault);
                let is_zero = self.compare(Equal, a, zero);
                let divisor = self.apply(Op::Select, &[is_zero, one, a]);
                let back = self.int(IntOp::Div, result, divisor);
                let back = self.apply(Op::Select, &[is_zero, b, back]);
                self.require(Equal, back, b, fault);
            }
            (IntOp::Add, ..) if !number.is_signed() => self.require(LessOrEqual, a, result, fault),
            _ if !number.is_signed() => self.require(LessOrEqual, b, a, fault),
            _ => {
                // The result has wrapped around if it has moved away from `a` in the wrong direction.
                let (lower, upper) = if op == IntOp::Add { (result, a) } else { (a, result) };
                let (has_reversed, should) = (self.compare(Less, lower, upper), self.compare(Less, b, zero));
                self.require(Equal, has_reversed, should, fault);
            }
        }
        result
    }

    /// Checks against the one division, and the one product, that overflows by a sign alone.
    fn exclude_lowest_by_minus_one(&mut self, a: Atom, b: Atom, fault: usize) {
        let (low, ty) = (*self.program.number_of(a).range().start(), self.program.vars.atom_ty(a));
        if self.range(a).0 == low && self.range(b).0 < 0 {
            let others = [(a, low), (b, -1)].map(|(atom, value)| self.compare(NotEqual, atom, Atom::Int(value, ty)));
            let either = self.apply(Op::Bits("|"), &others);
            self.check(either, fault);
        }
    }

    /// A float as an integer, which saturates and is 0 for NaN.
    fn truncated(&mut self, x: Atom, ty: Ty, fault: usize) -> Atom {
        let (number, float) = (self.program.number(ty), self.program.vars.atom_ty(x));
        let (low, high) = number.range().into_inner();
        let is_nan = self.program.apply(&mut self.out, Ty::BOOL, Op::Test("is_nan"), &[x]);
        let x = self.apply(Op::Select, &[is_nan, Atom::float(0.0, float), x]);
        let is_high = self.compare(LessOrEqual, Atom::float((high + 1) as f64, float), x);
        let is_low = self.compare(Less, x, Atom::float(low as f64, float));
        let is_outside = self.apply(Op::Bits("|"), &[is_high, is_low]);
        if number.is_narrowed() {
            let is_kept = self.define(Ty::BOOL, Expr::Not(if number.is_signed() { is_outside } else { is_high }));
            self.check(is_kept, fault);
        }
        let inside = self.apply(Op::Select, &[is_outside, Atom::float(0.0, float), x]);
        let value = self.define(ty, Expr::Cast(inside));
        let value = self.apply(Op::Select, &[is_high, Atom::Int(high, ty), value]);
        self.apply(Op::Select, &[is_low, Atom::Int(low, ty), value])
    }

    fn rotated(&mut self, a: Atom, by: Atom) -> Atom {
        let (number, [ty, count]) = (self.program.number_of(a), [a, by].map(|atom| self.program.vars.atom_ty(atom)));
        let unsigned = self.program.ty(if number.words() == 2 { Number::U64 } else { Number::U32 });
        let word = self.define(unsigned, Expr::Cast(a));
        let word = self.apply(Op::Bits("&"), &[word, Atom::Int((1 << bits(number)) - 1, unsigned)]);
        let back = self.int(IntOp::Sub, Atom::Int(64, count), by);
        let halves = [("<<", by), (">>", back)].map(|(direction, by)| {
            let by = self.int(IntOp::Rem, by, Atom::Int(bits(number), count));
            self.apply(Op::Bits(direction), &[word, by])
        });
        let word = self.apply(Op::Bits("|"), &halves);
        let word = self.define(ty, Expr::Cast(word));
        self.wrapped(word)
    }
}
