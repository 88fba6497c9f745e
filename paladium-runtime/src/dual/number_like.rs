//! Duals in `Value` and `expr!`.

use core::cmp::Ordering;

use paladium_ir::rules::Prim;

use super::Dual;
use crate::number_like::rows_as_methods;
use crate::{NumberLike, Scalar, Transcendental, prim};

impl<T: Scalar + NumberLike> NumberLike for Dual<T> {
    rows_as_methods!(NumberLike);

    #[inline]
    fn from_int(n: i64) -> Self {
        Dual::constant(T::from_int(n))
    }

    /// By value and then by slope, so that only a constant is taken for 0 or 1.
    #[inline]
    fn compare(&self, other: &Self) -> Option<Ordering> {
        Some(self.value.compare(&other.value)?.then(self.slope.compare(&other.slope)?))
    }

    #[inline(always)]
    fn is_native_nan(number: &Self) -> bool {
        T::is_native_nan(&number.value) | T::is_native_nan(&number.slope)
    }
}

impl<T: Scalar + NumberLike> Transcendental for Dual<T> {
    rows_as_methods!(Transcendental);
}
