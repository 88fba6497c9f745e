//! Cheap values, which fill an array until `map` or `from_fn` has computed its items.

use alloc::boxed::Box;
use alloc::rc::Rc;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::marker::PhantomData;

/// A type with such a value.
#[diagnostic::on_unimplemented(
    message = "Paladium cannot build an array of `{Self}` item by item",
    note = "derive `Differentiable` for the type of each field, write the items out, or collect them into a `Vec`"
)]
pub trait Blank {
    /// That value.
    fn blank_value() -> Self;
}

/// [`Blank`], for the field at a position. Two bounds on types that differ only in a lifetime would be ambiguous.
pub trait BlankField<const AT: usize>: Sized {
    /// That value.
    fn blank_field() -> Self;
}

impl<T: Blank, const AT: usize> BlankField<AT> for T {
    #[inline(always)]
    fn blank_field() -> T {
        T::blank_value()
    }
}

macro_rules! defaults {
    ($([$($generic:ident)?] $blank:ty),*) => {$(
        impl<$($generic)?> Blank for $blank {
            #[inline(always)]
            fn blank_value() -> Self {
                Self::default()
            }
        }
    )*};
}
defaults!([] f32, [] f64, [] u8, [] u16, [] u32, [] u64, [] u128, [] usize, [] i8, [] i16, [] i32, [] i64, [] i128, [] isize, [] bool);
defaults!([] (), [] char, [] String, [] &str, [T] Vec<T>, [T] Option<T>, [T] &[T], [T] Box<[T]>, [T] PhantomData<T>);

macro_rules! pointers {
    ($($pointer:ident)*) => {$(
        impl<T: Blank> Blank for $pointer<T> {
            fn blank_value() -> Self {
                $pointer::new(T::blank_value())
            }
        }
    )*};
}
pointers!(Box Rc Arc);

impl<T: Blank, const N: usize> Blank for [T; N] {
    #[inline(always)]
    fn blank_value() -> Self {
        core::array::from_fn(|_| T::blank_value())
    }
}

macro_rules! tuple {
    ($($part:ident $at:tt)+) => {
        impl<$($part: Blank),+> Blank for ($($part,)+) {
            #[inline(always)]
            fn blank_value() -> Self {
                ($($part::blank_value(),)+)
            }
        }
    };
}
super::for_tuples!(tuple);

/// A blank array of an inferred length.
#[inline(always)]
pub fn blank_array<T: Blank, const N: usize>() -> [T; N] {
    Blank::blank_value()
}

/// A blank array as long as the given one.
#[inline(always)]
pub fn blank_like<T: Blank, U, const N: usize>(_: &[U; N]) -> [T; N] {
    Blank::blank_value()
}
