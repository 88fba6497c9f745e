//! Finding the sweeps of a function that belongs to another crate's type. The rules themselves are in `foreign`.

use super::{ByRef, ByValue, Callee, OwnedMaybe};

#[cfg(not(feature = "glam"))]
pub use super::Plain as OfGlam;
#[cfg(feature = "glam")]
pub use crate::foreign::glam::OfGlam;
#[cfg(feature = "ndarray")]
pub use crate::foreign::ndarray::layout::places;
#[cfg(feature = "nalgebra")]
pub use nalgebra;
#[cfg(feature = "ndarray")]
pub use ndarray;

/// A type of another crate, with a method or an associated function whose [`key`](super::key) is `NAME`.
pub trait Known<const NAME: u64> {
    /// How the method takes `self`, or else [`Makes`] or [`MayMake`].
    type By;
    /// The sweeps, for a call with `ARITY` arguments.
    type Sweeps<const ARITY: usize>: Callee;
}

/// A function that returns `Self`.
pub enum Makes {}

/// A function that returns `Self` in an `Option` or a `Result`.
pub enum MayMake {}

/// Infers the generic arguments that a path leaves out of its type `T`, from the function's result `Y`.
pub trait Infers<T: ?Sized, Y> {}

impl<T> Infers<T, T> for Makes {}
impl<Y: OwnedMaybe> Infers<Y::Payload, Y> for MayMake {}
impl<T: ?Sized, Y> Infers<T, Y> for ByRef {}
impl<T: ?Sized, Y> Infers<T, Y> for ByValue {}

/// The name whose [`key`](super::key) is `NAME`, as a type.
pub enum Name<const NAME: u64> {}

/// The `Op` of an operator.
pub trait Named {
    /// The [`Name`] of its trait's method.
    type Name;
}

impl Named for super::Convert {
    type Name = Name<{ super::key("from") }>;
}
