//! Dual numbers, which carry a derivative through any function that is generic over its float.

mod convert;
mod float;
#[cfg(feature = "std")]
mod number_like;
mod operators;
mod rows;
mod scalar;

use core::cmp::Ordering;
use core::fmt;

use crate::Scalar;
use crate::tangent::is_all_zero;

/// A value, and its derivative in one direction.
///
/// It is a `num_traits::Float` and a [`Scalar`], so generic functions and their derivatives run on it. It nests, and
/// each level adds an order. `docs/dual.md` has more.
///
/// ```
/// # use paladium_runtime::{Dual, Scalar};
/// fn cube<T: Scalar>(x: T) -> T {
///     x * x * x
/// }
///
/// assert_eq!(cube(Dual::variable(2.0)).slope, 12.0);
/// assert_eq!(cube(Dual::variable(Dual::variable(5.0))).slope.slope, 30.0);
/// ```
///
/// Comparisons, `==` included, look at the value alone, so a function takes the branches that it takes on plain floats.
///
/// # Panics
///
/// Whatever would turn a dual into a plain float, such as `to_f64`, panics if that would lose a slope.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Dual<T = f64> {
    /// What the same operations give on a plain `T`, bit for bit.
    pub value: T,
    /// The derivative of the value.
    pub slope: T,
}

impl<T> Dual<T> {
    /// A value that changes at the rate `slope`.
    #[inline]
    pub const fn new(value: T, slope: T) -> Self {
        Dual { value, slope }
    }
}

impl<T: Scalar> Dual<T> {
    /// The variable to differentiate in, whose slope is one.
    #[inline]
    pub fn variable(value: T) -> Self {
        Dual::new(value, T::one())
    }

    /// A constant, whose slope is zero.
    #[inline]
    pub fn constant(value: T) -> Self {
        Dual::new(value, T::zero())
    }

    /// The value, on its way to a type that has no room for a slope.
    #[inline]
    #[track_caller]
    fn value_of_constant(self) -> T {
        assert!(
            is_all_zero(&self.slope),
            "{self:?} is being turned into a plain float, which would lose its slope; \
             keep it in the generic float type, or take its `value` if the slope is not wanted"
        );
        self.value
    }
}

impl<T: PartialEq> PartialEq for Dual<T> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl<T: PartialOrd> PartialOrd for Dual<T> {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        self.value.partial_cmp(&other.value)
    }
}

macro_rules! formats {
    ($($format:ident)*) => {$(
        /// `(value, slope)`, with the options applied to each.
        impl<T: fmt::$format> fmt::$format for Dual<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("(")?;
                self.value.fmt(f)?;
                f.write_str(", ")?;
                self.slope.fmt(f)?;
                f.write_str(")")
            }
        }
    )*};
}
formats!(Display LowerExp UpperExp);
