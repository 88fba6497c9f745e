//! The methods that floats have in `std`, for a build without it.

use num_traits::Euclid;
pub use num_traits::Float as _;

use crate::Scalar;

/// Those that neither `core` nor `Float` has.
#[allow(dead_code, reason = "another crate may bring in `std`, whose methods then come first")]
pub trait Methods: Scalar + Euclid {
    fn rem_euclid(self, divisor: Self) -> Self {
        Euclid::rem_euclid(&self, &divisor)
    }

    fn div_euclid(self, divisor: Self) -> Self {
        Euclid::div_euclid(&self, &divisor)
    }

    fn round_ties_even(self) -> Self {
        Self::narrowed(libm::roundeven(self.widened()))
    }
}

impl<T: Scalar + Euclid> Methods for T {}
