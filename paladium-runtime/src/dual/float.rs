//! The arithmetic traits of `num_traits`. Each method is a constant, a test of the value, or a row of the rule table.

use core::num::FpCategory;

use num_traits::float::FloatCore;
use num_traits::{Bounded, Float, FloatConst, Inv, MulAdd, Num, One, Pow, Signed, Zero};

use super::Dual;
use crate::{Scalar, prim};

/// Functions that give a constant of `T`.
macro_rules! constants {
    ($($name:ident)*) => {$(
        #[inline]
        fn $name() -> Self {
            Dual::constant(T::$name())
        }
    )*};
}

/// Methods that are the row of their name.
macro_rules! rows {
    ($($name:ident($($arg:ident: $ty:ty),*))*) => {$(
        #[inline]
        fn $name(self, $($arg: $ty),*) -> Self {
            prim::$name(self, $($arg),*)
        }
    )*};
}

/// Methods that ask about the value.
macro_rules! questions {
    ($($name:ident)* => $answer:ty) => {$(
        #[inline]
        fn $name(self) -> $answer {
            self.value.$name()
        }
    )*};
}

/// The methods that `Float` and `FloatCore` both have.
macro_rules! core_methods {
    () => {
        constants!(nan infinity neg_infinity neg_zero epsilon min_value min_positive_value max_value);
        questions!(is_nan is_infinite is_finite is_normal is_subnormal is_sign_positive is_sign_negative => bool);
        questions!(classify => FpCategory);
        rows! {
            floor() ceil() round() trunc() fract() abs() signum() recip() to_degrees() to_radians()
            powi(n: i32) max(other: Self) min(other: Self) clamp(low: Self, high: Self)
        }

        #[track_caller]
        fn integer_decode(self) -> (u64, i16, i8) {
            self.value_of_constant().integer_decode()
        }
    };
}

impl<T: Scalar> FloatCore for Dual<T> {
    core_methods!();
}

impl<T: Scalar> Float for Dual<T> {
    core_methods!();
    rows! {
        mul_add(factor: Self, term: Self) abs_sub(other: Self) copysign(sign: Self)
        sqrt() cbrt() powf(exponent: Self) hypot(other: Self)
        exp() exp2() exp_m1() ln() ln_1p() log2() log10() log(base: Self)
        sin() cos() tan() asin() acos() atan() atan2(other: Self)
        sinh() cosh() tanh() asinh() acosh() atanh()
    }

    #[inline]
    fn sin_cos(self) -> (Self, Self) {
        (prim::sin(self), prim::cos(self))
    }
}

impl<T: Scalar + FloatConst> FloatConst for Dual<T> {
    constants! {
        E PI TAU SQRT_2 LN_2 LN_10 LOG2_E LOG2_10 LOG10_E LOG10_2
        FRAC_1_PI FRAC_2_PI FRAC_2_SQRT_PI FRAC_1_SQRT_2 FRAC_PI_2 FRAC_PI_3 FRAC_PI_4 FRAC_PI_6 FRAC_PI_8
    }
}

impl<T: Scalar> Bounded for Dual<T> {
    constants!(min_value max_value);
}

impl<T: Scalar> Zero for Dual<T> {
    constants!(zero);

    /// Whether the value is zero, as `==` would say.
    #[inline]
    fn is_zero(&self) -> bool {
        self.value.is_zero()
    }
}

impl<T: Scalar> One for Dual<T> {
    constants!(one);
}

impl<T: Scalar> Num for Dual<T> {
    type FromStrRadixErr = T::FromStrRadixErr;

    fn from_str_radix(text: &str, radix: u32) -> Result<Self, T::FromStrRadixErr> {
        T::from_str_radix(text, radix).map(Dual::constant)
    }
}

impl<T: Scalar> Signed for Dual<T> {
    #[inline]
    fn abs(&self) -> Self {
        prim::abs(*self)
    }

    #[inline]
    fn abs_sub(&self, other: &Self) -> Self {
        prim::abs_sub(*self, *other)
    }

    #[inline]
    fn signum(&self) -> Self {
        prim::signum(*self)
    }

    #[inline]
    fn is_positive(&self) -> bool {
        self.value.is_sign_positive()
    }

    #[inline]
    fn is_negative(&self) -> bool {
        self.value.is_sign_negative()
    }
}

impl<T: Scalar> Inv for Dual<T> {
    type Output = Self;

    #[inline]
    fn inv(self) -> Self {
        prim::recip(self)
    }
}

impl<T: Scalar> MulAdd for Dual<T> {
    type Output = Self;

    rows!(mul_add(factor: Self, term: Self));
}

impl<T: Scalar> Pow<Self> for Dual<T> {
    type Output = Self;

    #[inline]
    fn pow(self, exponent: Self) -> Self {
        prim::powf(self, exponent)
    }
}

impl<T: Scalar> Pow<i32> for Dual<T> {
    type Output = Self;

    #[inline]
    fn pow(self, exponent: i32) -> Self {
        prim::powi(self, exponent)
    }
}
