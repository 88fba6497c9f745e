//! The number types that [`Value`](crate::Value) and `expr!` compute in.

use std::cmp::Ordering;

use paladium_ir::rules::Prim;

use crate::{Scalar, prim};

/// A number that [`Value`](crate::Value) and `expr!` can compute in. It need not be `Copy`.
///
/// Seven methods give the operators, and every function that reduces to powers and logarithms,
/// such as `sqrt` and `hypot`. [`Transcendental`] adds `exp`, `sin` and their relatives.
pub trait NumberLike: Clone {
    /// `self + other`.
    fn plus(&self, other: &Self) -> Self;
    /// `self - other`.
    fn minus(&self, other: &Self) -> Self;
    /// `self * other`.
    fn times(&self, other: &Self) -> Self;
    /// `self / other`.
    fn div(&self, other: &Self) -> Self;
    /// `self` to the power of `exponent`.
    fn pow(&self, exponent: &Self) -> Self;
    /// The natural logarithm.
    fn log(&self) -> Self;
    /// The integer `n`.
    fn from_int(n: i64) -> Self;

    /// Orders two numbers, or gives `None`, as by default, if the type cannot.
    ///
    /// With it, two variables of one name and different values are an error, a zero factor stops
    /// the chain rule, and `simplify` recognises literals that are 0, 1 or equal.
    fn compare(&self, _other: &Self) -> Option<Ordering> {
        None
    }

    /// A float written in a formula. By default, its shortest decimal form: `0.1` is `1 / 10`.
    fn from_f64(value: f64) -> Self {
        let text = format!("{value:e}");
        let Some((mantissa, exponent)) = text.split_once('e') else {
            // An infinity or NaN is whatever the type makes of dividing by zero.
            return Self::from_int(value.signum() as i64).div(&Self::from_int(0));
        };
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let integer = |text: &str| text.parse::<i64>().expect("a float has at most 17 digits");
        let digits = Self::from_int(integer(&format!("{whole}{fraction}")));
        let shift = integer(exponent) - fraction.len() as i64;
        let ten = Self::from_int(10);
        let scale = (0..shift.abs()).fold(Self::from_int(1), |scale, _| scale.times(&ten));
        if shift < 0 { digits.div(&scale) } else { digits.times(&scale) }
    }

    /// Whether [`NumberLike::native`] has every row.
    #[doc(hidden)]
    const IS_NATIVE: bool = false;

    /// Whether a number of a native type is NaN.
    #[doc(hidden)]
    fn is_native_nan(_number: &Self) -> bool {
        false
    }

    /// The type's own routine for a row of the rule table.
    #[doc(hidden)]
    fn native(_prim: Prim, _args: &[Self]) -> Option<Self> {
        None
    }
}

/// A [`NumberLike`] with the exponential, circular and hyperbolic functions.
///
/// The others, such as `tan`, `asin`, `tanh` and `sigmoid`, are built from these four.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no `exp`, `sin` or other transcendental functions",
    note = "implement `paladium::Transcendental` for it"
)]
pub trait Transcendental: NumberLike {
    /// e to the power of `self`.
    fn exp(&self) -> Self;
    /// The sine of an angle in radians.
    fn sin(&self) -> Self;
    /// The cosine of an angle in radians.
    fn cos(&self) -> Self;
    /// The inverse tangent, in radians.
    fn atan(&self) -> Self;

    /// The constant π.
    fn pi() -> Self {
        Self::from_int(4).times(&Self::from_int(1).atan())
    }

    /// The constant e.
    fn e() -> Self {
        Self::from_int(1).exp()
    }
}

/// Whether `number` is known to equal `n`.
pub(crate) fn is_int<T: NumberLike>(number: &T, n: i64) -> bool {
    number.compare(&T::from_int(n)) == Some(Ordering::Equal)
}

/// Whether the two are not known to differ.
pub(crate) fn may_equal<T: NumberLike>(a: &T, b: &T) -> bool {
    a.compare(b).is_none_or(Ordering::is_eq)
}

/// The methods of either trait that are alike for every [`Scalar`].
macro_rules! rows_as_methods {
    (NumberLike) => {
        rows_as_methods!(plus add(other), minus sub(other), times mul(other), div div(other), pow powf(other), log ln());

        #[inline]
        fn from_f64(value: f64) -> Self {
            Self::narrowed(value)
        }

        const IS_NATIVE: bool = true;

        #[inline(always)]
        fn native(prim: Prim, args: &[Self]) -> Option<Self> {
            Some(prim::apply(prim, args))
        }
    };
    (Transcendental) => {
        rows_as_methods!(exp exp(), sin sin(), cos cos(), atan atan());

        #[inline]
        fn pi() -> Self {
            Self::narrowed(std::f64::consts::PI)
        }

        #[inline]
        fn e() -> Self {
            Self::narrowed(std::f64::consts::E)
        }
    };
    ($($method:ident $row:ident($($other:ident)?)),*) => {$(
        #[inline]
        fn $method(&self $(, $other: &Self)?) -> Self {
            prim::$row(*self $(, *$other)?)
        }
    )*};
}
pub(crate) use rows_as_methods;

macro_rules! floats {
    ($($float:ident)*) => {$(
        impl NumberLike for $float {
            rows_as_methods!(NumberLike);

            #[inline]
            fn from_int(n: i64) -> Self {
                n as $float
            }

            /// NaN equals itself here, and is above every number.
            #[inline]
            fn compare(&self, other: &Self) -> Option<Ordering> {
                self.partial_cmp(other).or(Some(self.is_nan().cmp(&other.is_nan())))
            }

            #[inline(always)]
            fn is_native_nan(number: &Self) -> bool {
                number.is_nan()
            }
        }

        impl Transcendental for $float {
            rows_as_methods!(Transcendental);
        }
    )*};
}
floats!(f32 f64);
