//! Conversions. A number becomes a constant, and a dual becomes a plain float only if it is one.

use num_traits::{FromPrimitive, NumCast, ToPrimitive};

use super::Dual;
use crate::Scalar;

macro_rules! lossless {
    ($($number:ty)*) => {$(
        impl<T: Scalar + From<$number>> From<$number> for Dual<T> {
            #[inline]
            fn from(number: $number) -> Self {
                Dual::constant(number.into())
            }
        }
    )*};
}
lossless!(f32 f64 i8 i16 i32 u8 u16 u32);

macro_rules! primitives {
    (integers: $($integer:ident $to_integer:ident $from_integer:ident),*; floats: $($float:ident $to_float:ident $from_float:ident),*;) => {
        /// An integer has no slope to lose. `to_f32` and `to_f64` panic unless the dual is a constant.
        impl<T: Scalar> ToPrimitive for Dual<T> {
            $(
                #[inline]
                fn $to_integer(&self) -> Option<$integer> {
                    self.value.$to_integer()
                }
            )*
            $(
                #[inline]
                #[track_caller]
                fn $to_float(&self) -> Option<$float> {
                    self.value_of_constant().$to_float()
                }
            )*
        }

        impl<T: Scalar + FromPrimitive> FromPrimitive for Dual<T> {
            primitives!(@from $($integer $from_integer)* $($float $from_float)*);
        }
    };
    (@from $($number:ident $from:ident)*) => {$(
        #[inline]
        fn $from(number: $number) -> Option<Self> {
            T::$from(number).map(Dual::constant)
        }
    )*};
}
primitives! {
    integers:
        i8 to_i8 from_i8, i16 to_i16 from_i16, i32 to_i32 from_i32, i64 to_i64 from_i64, i128 to_i128 from_i128,
        u8 to_u8 from_u8, u16 to_u16 from_u16, u32 to_u32 from_u32, u64 to_u64 from_u64, u128 to_u128 from_u128,
        isize to_isize from_isize, usize to_usize from_usize;
    floats: f32 to_f32 from_f32, f64 to_f64 from_f64;
}

/// Gives a constant. `NumCast` cannot see the slope of a dual that it is given, so it panics if there is one.
impl<T: Scalar> NumCast for Dual<T> {
    #[inline]
    fn from<N: ToPrimitive>(number: N) -> Option<Self> {
        T::from(number).map(Dual::constant)
    }
}
