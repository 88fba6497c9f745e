//! Asks what a value's type can do, without demanding it.
//!
//! Method lookup tries an inherent method whose bounds hold, then a trait's by value, then a trait's by reference.

use super::{Indexed, Unlocated, Witness};
use crate::Differentiable;

/// A value whose type is in question.
pub struct Probe<'a, T: ?Sized>(pub &'a T);

impl<T: Differentiable + ?Sized> Probe<'_, T> {
    /// Makes `tangent` stand for the value's tangent type.
    #[inline(always)]
    pub fn mirror<Other>(self, _tangent: Witness<T::Tangent>, _otherwise: Witness<Other>) {}
}

impl<'r, T: ?Sized> Probe<'_, &'r T> {
    /// No copy, since it would keep a borrow alive.
    #[inline(always)]
    pub fn spare(self) -> Option<&'r T> {
        None
    }
}

/// The answer for a type that is `Copy`.
pub trait IsCopy<T> {
    /// A copy.
    fn spare(self) -> Option<T>;
}

impl<T: Copy> IsCopy<T> for Probe<'_, T> {
    #[inline(always)]
    fn spare(self) -> Option<T> {
        Some(*self.0)
    }
}

/// The answers for a type that can do none of it.
pub trait Lacks<T: ?Sized> {
    /// Makes `tangent` stand for the type `otherwise`.
    #[inline(always)]
    fn mirror<D>(&self, _tangent: Witness<D>, _otherwise: Witness<D>) {}

    /// No copy.
    #[inline(always)]
    fn spare(&self) -> Option<T>
    where
        T: Sized,
    {
        None
    }
}

impl<T: ?Sized> Lacks<T> for Probe<'_, T> {}

/// A value and an index, of which it is in question whether Paladium can follow the one into the other.
pub struct IndexProbe<'a, T: ?Sized, I>(pub &'a T, pub &'a I);

impl<T: Indexed<I> + ?Sized, I> IndexProbe<'_, T, I> {
    /// Where the index leads.
    #[inline(always)]
    #[track_caller]
    pub fn locate(self) -> T::Key {
        self.0.locate(self.1)
    }
}

/// The answer where it cannot.
pub trait NotIndexed {
    /// Nowhere.
    #[inline(always)]
    fn locate(&self) -> Unlocated {
        Unlocated
    }
}

impl<T: ?Sized, I> NotIndexed for IndexProbe<'_, T, I> {}

/// Two values, of which it is in question whether they have one type.
pub struct Twins<A, B>(pub A, pub B);

/// They have.
pub struct Alike;

/// They have not.
pub struct Unlike;

impl<T> Twins<T, T> {
    /// Whether they have.
    pub fn likeness(self) -> Alike {
        Alike
    }
}

/// The answer where they have not.
pub trait Differs {
    /// Whether they have.
    fn likeness(&self) -> Unlike {
        Unlike
    }
}

impl<A, B> Differs for Twins<A, B> {}

/// A type of which it is in question whether it is `Copy`.
pub struct Copies<T>(core::marker::PhantomData<T>);

impl<T: Copy> Copies<T> {
    /// It is.
    pub const HOLDS: bool = true;

    /// A copy.
    #[inline(always)]
    pub fn copy_of(value: &T) -> T {
        *value
    }
}

/// The answers for a type that is not known to be `Copy`.
pub trait MayNotCopy<T> {
    /// It is not.
    const HOLDS: bool = false;

    /// Never called.
    fn copy_of(_value: &T) -> T {
        unreachable!("the type is not `Copy`")
    }
}

impl<T> MayNotCopy<T> for Copies<T> {}
