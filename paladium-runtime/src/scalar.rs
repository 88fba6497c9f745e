//! The floating-point types that derivatives are taken in.

use core::ops::{AddAssign, SubAssign};

use bytemuck::Pod;
use num_traits::Float;

use crate::generated::lanes::Lane;
use crate::generated::{Blank, FromFloat, Primitive, Real, Record};
use crate::prim::HasFunctions;
use crate::{Differentiable, Tangent};

/// A floating-point type that Paladium differentiates: `f32`, `f64`, or a [`Dual`](crate::Dual) of one.
///
/// The derivatives of a function generic over `T: Float` also ask for `T: Scalar`.
pub trait Scalar:
    Float
    + Send
    + AddAssign
    + SubAssign
    + Differentiable<Tangent = Self>
    + Tangent
    + Record
    + Pod
    + Lane
    + Primitive<Bare = Self, Class = Real>
    + FromFloat
    + Blank
    + HasFunctions
{
    /// The nearest value to `value`.
    #[doc(hidden)]
    fn narrowed(value: f64) -> Self;

    /// This value as an `f64`. It panics for a dual that has a slope.
    #[doc(hidden)]
    fn widened(self) -> f64;

    /// This value as an `f64`, without a dual's slopes: the adjoint of a plain float has no use for them.
    #[doc(hidden)]
    #[inline(always)]
    fn widened_value(self) -> f64 {
        self.widened()
    }
}

macro_rules! scalars {
    ($($float:ty)*) => {$(
        impl Scalar for $float {
            #[inline(always)]
            fn narrowed(value: f64) -> Self {
                value as $float
            }

            #[inline(always)]
            fn widened(self) -> f64 {
                self.into()
            }
        }
    )*};
}
scalars!(f32 f64);
