//! The oracle's number. It shares no code and no table with Paladium, and makes the manual's choices at kinks.

use std::cell::Cell;
use std::cmp::Ordering;
use std::iter::{Product, Sum};
use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use crate::seed::Seed;

thread_local! {
    /// How many more operations may run before the point is given up as too slow.
    pub static FUEL: Cell<usize> = const { Cell::new(usize::MAX) };
    /// By what part of itself each result is moved, at most, to find where rounding would matter.
    pub static NOISE: Cell<f64> = const { Cell::new(0.0) };
}

/// A value with its slopes along two directions, and its second derivative along both.
#[derive(Clone, Copy, Debug, Default)]
pub struct Jet {
    pub value: f64,
    pub slopes: [f64; 3],
    /// What `slopes` would be if no terms cancelled, which bounds their rounding errors in any order of summation.
    pub bounds: [f64; 3],
}

/// A constant.
pub fn lit(value: f64) -> Jet {
    Jet { value, ..Jet::default() }
}

pub fn stop_gradient(x: Jet) -> Jet {
    lit(x.value)
}

pub fn relu(x: Jet) -> Jet {
    if x.value <= 0.0 { lit(0.0) } else { x }
}

pub fn sigmoid(x: Jet) -> Jet {
    let (y, rest) = (1.0 / (1.0 + (-x.value).exp()), 1.0 / (1.0 + x.value.exp()));
    x.unary(y, y * rest, y * rest * (rest - y))
}

pub fn logsumexp(items: &[Jet]) -> Jet {
    let largest = lit(items.iter().fold(f64::NEG_INFINITY, |largest, item| largest.max(item.value)));
    largest + items.iter().map(|item| (item - largest).exp()).sum::<Jet>().ln()
}

/// The result of an operation, with noise that depends on it alone, so that equal results stay equal.
fn disturbed(value: f64, operands: [f64; 2]) -> f64 {
    if NOISE.get() == 0.0 || operands.iter().any(|operand| operand.abs() == value.abs()) {
        return value;
    }
    assert!(value.abs() < 1e6 || value.is_nan(), "a value is so large that its rounding hides the others");
    value * (1.0 + NOISE.get() * (2.0 * Seed(value.abs().to_bits()).at(0).uniform() - 1.0))
}

/// The chain rule, from the partials in `a` and `b` and those in `aa`, `ab` and `bb`.
fn chain(a: [f64; 3], b: [f64; 3], [fa, fb, faa, fab, fbb]: [f64; 5]) -> [f64; 3] {
    let curved = faa * a[0] * a[1] + fab * (a[0] * b[1] + a[1] * b[0]) + fbb * b[0] * b[1];
    [fa * a[0] + fb * b[0], fa * a[1] + fb * b[1], fa * a[2] + fb * b[2] + curved]
}

impl Jet {
    pub fn input(value: f64, first: f64, second: f64) -> Jet {
        Jet { value, slopes: [first, second, 0.0], bounds: [first.abs(), second.abs(), 0.0] }
    }

    fn binary(self, other: Jet, value: f64, partials: [f64; 5]) -> Jet {
        FUEL.set(FUEL.get().checked_sub(1).expect("the oracle has fuel"));
        let (value, slopes) = (disturbed(value, [self.value, other.value]), chain(self.slopes, other.slopes, partials));
        Jet { value, slopes, bounds: chain(self.bounds, other.bounds, partials.map(f64::abs)) }
    }

    fn unary(self, value: f64, first: f64, second: f64) -> Jet {
        self.binary(lit(0.0), value, [first, 0.0, second, 0.0, 0.0])
    }

    pub fn sin(self) -> Jet {
        self.unary(self.value.sin(), self.value.cos(), -self.value.sin())
    }

    pub fn cos(self) -> Jet {
        self.unary(self.value.cos(), -self.value.sin(), -self.value.cos())
    }

    pub fn tanh(self) -> Jet {
        let (y, slope) = (self.value.tanh(), self.value.cosh().powi(-2));
        self.unary(y, slope, -2.0 * y * slope)
    }

    pub fn atan(self) -> Jet {
        let slope = 1.0 / (1.0 + self.value * self.value);
        self.unary(self.value.atan(), slope, -2.0 * self.value * slope * slope)
    }

    pub fn exp(self) -> Jet {
        self.unary(self.value.exp(), self.value.exp(), self.value.exp())
    }

    pub fn ln(self) -> Jet {
        self.unary(self.value.ln(), 1.0 / self.value, -self.value.powi(-2))
    }

    pub fn sqrt(self) -> Jet {
        let y = self.value.sqrt();
        self.unary(y, 0.5 / y, -0.25 / (y * self.value))
    }

    pub fn recip(self) -> Jet {
        lit(1.0) / self
    }

    pub fn powi(self, n: i32) -> Jet {
        let (x, k) = (self.value, f64::from(n));
        self.unary(x.powi(n), k * x.powi(n - 1), k * (k - 1.0) * x.powi(n - 2))
    }

    pub fn powf(self, exponent: Jet) -> Jet {
        Jet { value: self.value.powf(exponent.value), ..(self.ln() * exponent).exp() }
    }

    pub fn hypot(self, other: Jet) -> Jet {
        Jet { value: self.value.hypot(other.value), ..(self * self + other * other).sqrt() }
    }

    pub fn mul_add(self, factor: Jet, term: Jet) -> Jet {
        Jet { value: self.value.mul_add(factor.value, term.value), ..self * factor + term }
    }

    pub fn abs(self) -> Jet {
        self.unary(self.value.abs(), if self.value == 0.0 { 0.0 } else { self.value.signum() }, 0.0)
    }

    pub fn floor(self) -> Jet {
        lit(self.value.floor())
    }

    pub fn max(self, other: Jet) -> Jet {
        self.either(other, self.value.max(other.value))
    }

    pub fn min(self, other: Jet) -> Jet {
        self.either(other, self.value.min(other.value))
    }

    /// The operand that has `value`, or half of each.
    fn either(self, other: Jet, value: f64) -> Jet {
        match (self.value == value, other.value == value) {
            (true, false) => self,
            (false, true) => other,
            _ => self.binary(other, value, [0.5, 0.5, 0.0, 0.0, 0.0]),
        }
    }

    pub fn clamp(self, low: Jet, high: Jet) -> Jet {
        match () {
            () if self < low => low,
            () if self > high => high,
            () => self,
        }
    }

    pub fn total_cmp(&self, other: &Jet) -> Ordering {
        self.value.total_cmp(&other.value)
    }
}

macro_rules! operator {
    ($Op:ident $op:ident $Assign:ident $assign:ident |$a:ident, $b:ident| $value:expr, $partials:expr) => {
        operator!(@for $Op $op |$a, $b| $value, $partials; Jet, Jet; Jet, &Jet; &Jet, Jet; &Jet, &Jet);
        impl $Assign for Jet {
            fn $assign(&mut self, other: Jet) {
                *self = $Op::$op(*self, other);
            }
        }
    };
    (@for $Op:ident $op:ident |$a:ident, $b:ident| $value:expr, $partials:expr $(; $Left:ty, $Right:ty)+) => {$(
        impl $Op<$Right> for $Left {
            type Output = Jet;

            fn $op(self, other: $Right) -> Jet {
                let ($a, $b) = (self.value, other.value);
                self.binary(other.to_owned(), $value, $partials)
            }
        }
    )+};
}
operator!(Add add AddAssign add_assign |a, b| a + b, [1.0, 1.0, 0.0, 0.0, 0.0]);
operator!(Sub sub SubAssign sub_assign |a, b| a - b, [1.0, -1.0, 0.0, 0.0, 0.0]);
operator!(Mul mul MulAssign mul_assign |a, b| a * b, [b, a, 0.0, 1.0, 0.0]);
operator!(Div div DivAssign div_assign |a, b| a / b, [1.0 / b, -a / (b * b), 0.0, -b.powi(-2), 2.0 * a / b.powi(3)]);

impl Neg for Jet {
    type Output = Jet;

    fn neg(self) -> Jet {
        self.unary(-self.value, -1.0, 0.0)
    }
}

impl PartialEq for Jet {
    fn eq(&self, other: &Jet) -> bool {
        self.value == other.value
    }
}

impl PartialOrd for Jet {
    fn partial_cmp(&self, other: &Jet) -> Option<Ordering> {
        self.value.partial_cmp(&other.value)
    }
}

impl<Term> Sum<Term> for Jet
where
    Jet: Add<Term, Output = Jet>,
{
    fn sum<I: Iterator<Item = Term>>(terms: I) -> Jet {
        terms.fold(lit(-0.0), Add::add)
    }
}

impl Product for Jet {
    fn product<I: Iterator<Item = Jet>>(factors: I) -> Jet {
        factors.fold(lit(1.0), Mul::mul)
    }
}

/// `place += value` and the like, with the value evaluated first, as it is for floats.
#[macro_export]
macro_rules! update {
    ($place:expr, $operator:tt $value:expr) => {{
        let value = $value;
        $place $operator value;
    }};
}
