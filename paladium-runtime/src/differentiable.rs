//! The types that have a derivative, and the type of that derivative.

use crate::Tangent;

/// A type that derivatives can be taken in or of.
///
/// | type | tangent |
/// |---|---|
/// | `f32`, `f64` | the same |
/// | arrays, tuples, `Option` | the same shape, of tangents |
/// | `[T]`, `Vec<T>` | a `Vec` of tangents |
/// | `&T`, `Box<T>` | that of `T` |
/// | integers, `bool`, `char`, strings | `()` |
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot carry a derivative",
    label = "a differentiated value would be lost in here",
    note = "keep differentiated values in floats, arrays, slices, `Vec`s, tuples and `Option`s",
    note = "if this is a parameter that needs no derivative, leave it out of `#[differentiable(wrt(..))]`"
)]
pub trait Differentiable {
    /// The type of a small change to a value, and so of a gradient.
    type Tangent: Tangent;

    /// A tangent of zeros, with this value's shape.
    fn zero_tangent(&self) -> Self::Tangent;

    /// Makes `tangent` equal to [`zero_tangent`](Self::zero_tangent), reusing its memory.
    #[inline]
    fn reset_tangent(&self, tangent: &mut Self::Tangent) {
        *tangent = self.zero_tangent();
    }
}

macro_rules! leaves {
    ($tangent:ty = $zero:expr; $($leaf:ty),*) => {$(
        impl Differentiable for $leaf {
            type Tangent = $tangent;

            #[inline]
            fn zero_tangent(&self) -> Self::Tangent {
                $zero
            }
        }
    )*};
}
leaves!(f32 = 0.0; f32);
leaves!(f64 = 0.0; f64);
leaves!(() = (); u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize, bool, char, str, String, (), core::cmp::Ordering);

impl<T: Differentiable> Differentiable for [T] {
    type Tangent = Vec<T::Tangent>;

    #[inline]
    fn zero_tangent(&self) -> Self::Tangent {
        self.iter().map(T::zero_tangent).collect()
    }

    #[inline]
    fn reset_tangent(&self, tangent: &mut Self::Tangent) {
        tangent.resize_with(self.len(), Tangent::empty_tangent);
        self.iter().zip(tangent).for_each(|(item, tangent)| item.reset_tangent(tangent));
    }
}

macro_rules! pointers {
    ($([$($generics:tt)*] $pointer:ty => $target:ty;)*) => {$(
        impl<$($generics)*> Differentiable for $pointer {
            type Tangent = <$target as Differentiable>::Tangent;

            #[inline]
            fn zero_tangent(&self) -> Self::Tangent {
                <$target>::zero_tangent(self)
            }

            #[inline]
            fn reset_tangent(&self, tangent: &mut Self::Tangent) {
                <$target>::reset_tangent(self, tangent);
            }
        }
    )*};
}
// `&mut T` is left out on purpose: a write through one that the macro cannot follow would lose its derivative.
pointers! {
    [T: Differentiable + ?Sized] &T => T;
    [T: Differentiable + ?Sized] Box<T> => T;
    [T: Differentiable] Vec<T> => [T];
}

impl<T: Differentiable, const N: usize> Differentiable for [T; N] {
    type Tangent = [T::Tangent; N];

    #[inline]
    fn zero_tangent(&self) -> Self::Tangent {
        self.each_ref().map(T::zero_tangent)
    }
}

impl<T: Differentiable> Differentiable for Option<T> {
    type Tangent = Option<T::Tangent>;

    #[inline]
    fn zero_tangent(&self) -> Self::Tangent {
        self.as_ref().map(T::zero_tangent)
    }
}

impl<T: Differentiable, E> Differentiable for Result<T, E> {
    type Tangent = Option<T::Tangent>;

    #[inline]
    fn zero_tangent(&self) -> Self::Tangent {
        self.as_ref().ok().map(T::zero_tangent)
    }
}

macro_rules! tuple {
    ($($part:ident $at:tt)+) => {
        impl<$($part: Differentiable),+> Differentiable for ($($part,)+) {
            type Tangent = ($($part::Tangent,)+);

            #[inline]
            fn zero_tangent(&self) -> Self::Tangent {
                ($(self.$at.zero_tangent(),)+)
            }
        }
    };
}
crate::generated::for_tuples!(tuple);
