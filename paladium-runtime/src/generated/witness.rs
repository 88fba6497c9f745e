//! Carries a type that the macro cannot name from one place in generated code to another.

use core::marker::PhantomData;

use crate::{Differentiable, Scalar};

/// Stands for `T`, which rustc infers from any one use.
pub struct Witness<T>(PhantomData<fn(T) -> T>);

impl<T> Clone for Witness<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Witness<T> {}

/// A witness for a type that is yet to be inferred.
#[inline(always)]
pub const fn witness<T>() -> Witness<T> {
    Witness(PhantomData)
}

impl<T> Witness<T> {
    /// `value`, which must be a `T`.
    #[inline(always)]
    pub fn pin(self, value: T) -> T {
        value
    }

    /// Makes `T` the tangent type of `value`.
    #[inline(always)]
    pub fn mirror<V: Differentiable<Tangent = T>>(self, _value: &V) {}

    /// A constant.
    #[inline(always)]
    pub fn lit(self, value: f64) -> T
    where
        T: Scalar,
    {
        T::narrowed(value)
    }
}

/// A value for code that is only there to be type-checked.
pub fn never<T>() -> T {
    unreachable!("this code only gives types")
}
