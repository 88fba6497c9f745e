//! The numbers that `simplify` folds: exact fractions while they fit, and then the number type.

use std::cmp::Ordering;

use crate::NumberLike;
use crate::number_like::is_int;

#[derive(Clone)]
pub(super) enum Coefficient<T> {
    /// In lowest terms, with a positive denominator.
    Fraction(i64, i64),
    Number(T),
}

use Coefficient::{Fraction, Number};

impl<T: NumberLike> Coefficient<T> {
    pub fn int(n: i64) -> Self {
        Fraction(n, 1)
    }

    fn fraction(numerator: i128, denominator: i128) -> Option<Self> {
        let (mut gcd, mut rest) = (denominator, numerator.abs());
        while rest != 0 {
            (gcd, rest) = (rest, gcd % rest);
        }
        Some(Fraction((numerator / gcd).try_into().ok()?, (denominator / gcd).try_into().ok()?))
    }

    pub fn to_number(&self) -> T {
        match self {
            Fraction(n, 1) => T::from_int(*n),
            Fraction(n, d) => T::from_int(*n).div(&T::from_int(*d)),
            Number(number) => number.clone(),
        }
    }

    pub fn is(&self, n: i64) -> bool {
        match self {
            Fraction(numerator, denominator) => (*numerator, *denominator) == (n, 1),
            Number(number) => is_int(number, n),
        }
    }

    pub fn is_negative(&self) -> bool {
        match self {
            Fraction(numerator, _) => *numerator < 0,
            Number(number) => number.compare(&T::from_int(0)) == Some(Ordering::Less),
        }
    }

    pub fn plus(&self, other: &Self) -> Self {
        self.exactly(other, |[a, b, c, d]| (a * d + c * b, b * d))
            .unwrap_or_else(|| Number(self.to_number().plus(&other.to_number())))
    }

    pub fn times(&self, other: &Self) -> Self {
        self.exactly(other, |[a, b, c, d]| (a * c, b * d))
            .unwrap_or_else(|| Number(self.to_number().times(&other.to_number())))
    }

    /// `other` is not zero.
    pub fn over(&self, other: &Self) -> Self {
        self.exactly(other, |[a, b, c, d]| (a * d * c.signum(), b * c.abs()))
            .unwrap_or_else(|| Number(self.to_number().div(&other.to_number())))
    }

    /// `self` is not zero, unless `n` is positive.
    pub fn powi(&self, n: i32) -> Self {
        let exact = || {
            let &Fraction(a, b) = self else { return None };
            let power = Fraction(a.checked_pow(n.unsigned_abs())?, b.checked_pow(n.unsigned_abs())?);
            Some(if n < 0 { Self::int(1).over(&power) } else { power })
        };
        exact().unwrap_or_else(|| Number(self.to_number().pow(&T::from_int(n.into()))))
    }

    /// Combines `a / b` and `c / d`, if both are fractions and the result fits in one.
    fn exactly(&self, other: &Self, combine: fn([i128; 4]) -> (i128, i128)) -> Option<Self> {
        let (&Fraction(a, b), &Fraction(c, d)) = (self, other) else {
            return None;
        };
        let (numerator, denominator) = combine([a, b, c, d].map(i128::from));
        Self::fraction(numerator, denominator)
    }
}
