//! The types that have a derivative, and the type of that derivative.

use alloc::boxed::Box;
use alloc::rc::Rc;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::marker::PhantomData;

use crate::Tangent;

/// A type that derivatives can be taken in or of.
///
/// | type | tangent |
/// |---|---|
/// | `f32`, `f64` | the same |
/// | arrays, tuples, `Option` | the same shape, of tangents |
/// | `[T]`, `Vec<T>` | a `Vec` of tangents |
/// | `&T`, `Box<T>`, `Rc<T>`, `Arc<T>` | that of `T` |
/// | integers, `bool`, `char`, strings, paths, times, `Range<usize>`, `PhantomData` | `()` |
/// | a type with `#[derive(Differentiable)]` | a type with the same fields, of tangents |
///
/// Write an implementation by hand only for a type whose fields the derive cannot see, such as a wrapper of another
/// crate's. Its tangent is one of those above, and has the same floats in the same order as the two visits.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot carry a derivative",
    label = "a differentiated value would be lost in here",
    note = "keep differentiated values in floats, arrays, slices, `Vec`s, tuples, `Option`s and types with `#[derive(Differentiable)]`",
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

    /// Calls `visit` with each float that has a derivative, in the order of the fields and items.
    fn visit_floats(&self, visit: &mut impl FnMut(f64));

    /// Lets `visit` change each float, in the order of [`visit_floats`](Self::visit_floats).
    fn visit_floats_mut(&mut self, visit: &mut impl FnMut(&mut f64));

    /// Whether the two have the same shape and the same floats, as far as a [`sample`] of each sequence shows.
    #[doc(hidden)]
    #[inline]
    fn has_floats_of(&self, other: &Self) -> bool {
        let digest = |value: &Self| {
            let mut digest = 0u64;
            value.visit_floats(&mut |float| digest = (digest.rotate_left(7) ^ float.to_bits()).wrapping_add(1));
            digest
        };
        digest(self) == digest(other)
    }
}

/// The positions at which two sequences of this length are compared: all in a debug build, and else at most eight.
#[inline(always)]
pub(crate) fn sample(len: usize) -> impl Iterator<Item = usize> {
    let is_whole = cfg!(debug_assertions) || len <= 8;
    (0..if is_whole { len } else { 8 })
        .map(move |at| if is_whole { at } else { ((len - 1) as u64 * at as u64 / 7) as usize })
}

macro_rules! floats {
    ($($float:ty)*) => {$(
        impl Differentiable for $float {
            type Tangent = $float;

            #[inline]
            fn zero_tangent(&self) -> $float {
                0.0
            }

            #[inline]
            fn visit_floats(&self, visit: &mut impl FnMut(f64)) {
                visit(f64::from(*self));
            }

            #[inline]
            fn visit_floats_mut(&mut self, visit: &mut impl FnMut(&mut f64)) {
                let mut wide = f64::from(*self);
                visit(&mut wide);
                *self = wide as $float;
            }

            #[inline(always)]
            fn has_floats_of(&self, other: &Self) -> bool {
                self.to_bits() == other.to_bits()
            }
        }
    )*};
}
floats!(f32 f64);

macro_rules! discrete {
    ($($leaf:ty $(where $generic:ident)?),*) => {$(
        impl$(<$generic: ?Sized>)? Differentiable for $leaf {
            type Tangent = ();

            #[inline]
            fn zero_tangent(&self) {}

            #[inline]
            fn visit_floats(&self, _: &mut impl FnMut(f64)) {}

            #[inline]
            fn visit_floats_mut(&mut self, _: &mut impl FnMut(&mut f64)) {}
        }
    )*};
}
discrete!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize);
discrete!(bool, char, str, String, (), core::cmp::Ordering, PhantomData<T> where T);
discrete!(core::ops::Range<usize>, core::time::Duration);
#[cfg(feature = "std")]
discrete!(std::time::Instant, std::path::Path, std::path::PathBuf);

/// The visits of a type that has `iter` and `iter_mut`.
macro_rules! visit_items {
    () => {
        #[inline]
        fn visit_floats(&self, visit: &mut impl FnMut(f64)) {
            self.iter().for_each(|item| item.visit_floats(visit));
        }

        #[inline]
        fn visit_floats_mut(&mut self, visit: &mut impl FnMut(&mut f64)) {
            self.iter_mut().for_each(|item| item.visit_floats_mut(visit));
        }
    };
}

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

    #[inline(always)]
    fn has_floats_of(&self, other: &Self) -> bool {
        self.len() == other.len() && sample(self.len()).all(|at| self[at].has_floats_of(&other[at]))
    }

    visit_items!();
}

macro_rules! pointers {
    ($([$($generics:tt)*] $pointer:ty => $target:ty, $write:expr;)*) => {$(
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

            #[inline]
            fn visit_floats(&self, visit: &mut impl FnMut(f64)) {
                <$target>::visit_floats(self, visit);
            }

            #[inline]
            fn visit_floats_mut(&mut self, visit: &mut impl FnMut(&mut f64)) {
                match $write(&mut *self) {
                    Some(target) => <$target>::visit_floats_mut(target, visit),
                    None => <$target>::visit_floats(self, &mut |_| {
                        panic!("cannot update the floats in a `{}` that is shared", core::any::type_name::<Self>())
                    }),
                }
            }

            #[inline(always)]
            fn has_floats_of(&self, other: &Self) -> bool {
                core::ptr::eq::<$target>(&**self, &**other) || <$target>::has_floats_of(self, other)
            }
        }
    )*};
}
// `&mut T` is left out on purpose: a write through one that the macro cannot follow would lose its derivative.
pointers! {
    [T: Differentiable + ?Sized] &T => T, |_| None;
    [T: Differentiable + ?Sized] Box<T> => T, Some;
    [T: Differentiable + ?Sized] Rc<T> => T, Rc::get_mut;
    [T: Differentiable + ?Sized] Arc<T> => T, Arc::get_mut;
    [T: Differentiable] Vec<T> => [T], Some;
}

impl<T: Differentiable, const N: usize> Differentiable for [T; N] {
    type Tangent = [T::Tangent; N];

    #[inline]
    fn zero_tangent(&self) -> Self::Tangent {
        self.each_ref().map(T::zero_tangent)
    }

    #[inline(always)]
    fn has_floats_of(&self, other: &Self) -> bool {
        <[T]>::has_floats_of(self, other)
    }

    visit_items!();
}

impl<T: Differentiable> Differentiable for Option<T> {
    type Tangent = Option<T::Tangent>;

    #[inline]
    fn zero_tangent(&self) -> Self::Tangent {
        self.as_ref().map(T::zero_tangent)
    }

    #[inline(always)]
    fn has_floats_of(&self, other: &Self) -> bool {
        self.as_slice().has_floats_of(other.as_slice())
    }

    visit_items!();
}

impl<T: Differentiable, E> Differentiable for Result<T, E> {
    type Tangent = Option<T::Tangent>;

    #[inline]
    fn zero_tangent(&self) -> Self::Tangent {
        self.as_ref().ok().map(T::zero_tangent)
    }

    #[inline(always)]
    fn has_floats_of(&self, other: &Self) -> bool {
        self.as_ref().ok().has_floats_of(&other.as_ref().ok())
    }

    visit_items!();
}

macro_rules! tuple {
    ($($part:ident $at:tt)+) => {
        impl<$($part: Differentiable),+> Differentiable for ($($part,)+) {
            type Tangent = ($($part::Tangent,)+);

            #[inline]
            fn zero_tangent(&self) -> Self::Tangent {
                ($(self.$at.zero_tangent(),)+)
            }

            #[inline]
            fn visit_floats(&self, visit: &mut impl FnMut(f64)) {
                $(self.$at.visit_floats(visit);)+
            }

            #[inline]
            fn visit_floats_mut(&mut self, visit: &mut impl FnMut(&mut f64)) {
                $(self.$at.visit_floats_mut(visit);)+
            }

            #[inline(always)]
            fn has_floats_of(&self, other: &Self) -> bool {
                $(self.$at.has_floats_of(&other.$at))&&+
            }
        }
    };
}
crate::generated::for_tuples!(tuple);
