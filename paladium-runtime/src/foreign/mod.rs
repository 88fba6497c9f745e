//! Derivatives for the types of other crates, each behind a feature.
//!
//! The other crate's own code computes every value, and a *rule* gives the derivative. A rule does not see types, but
//! their *shapes*, which are the same for `f32` and `f64`, for a reference, and for a view. It is generic over its
//! float, so second derivatives are the same rule on dual numbers.
//!
//! | file | holds |
//! |---|---|
//! | `shape`, `fixed` | the shapes that the crates share |
//! | `shaped` | the shape of a type |
//! | `rule` | what a rule is, and the macro that writes a table of them |
//! | `names` | which rule a method or a constructor has |
//! | `sweeps`, `calls`, `operators` | the call contract around a rule |
//! | `small`, `grid`, `tiles`, `elements` | the algebra that rules are written in |
#![allow(dead_code, unused_imports, unused_macros, reason = "each feature uses a part of what they share")]

mod calls;
#[cfg(any(feature = "nalgebra", feature = "ndarray"))]
pub(crate) mod elements;
mod fixed;
#[cfg(any(feature = "nalgebra", feature = "ndarray"))]
mod grid;
mod names;
mod operators;
mod rule;
mod shape;
mod shaped;
mod small;
mod sweeps;
#[cfg(all(target_arch = "x86_64", any(feature = "nalgebra", feature = "ndarray")))]
mod tiles;

#[cfg(feature = "complex")]
mod complex;
#[cfg(feature = "glam")]
pub(crate) mod glam;
#[cfg(feature = "nalgebra")]
pub(crate) mod nalgebra;
#[cfg(feature = "ndarray")]
pub(crate) mod ndarray;

/// What a table of rules is written with.
mod prelude {
    pub(crate) use super::fixed::{Columns, Fixed, Floats, Form, Number, fixed_tangent, fixed_type, forms};
    pub(crate) use super::names::{fields, foreign_type, names};
    pub(crate) use super::operators::{operator, scaling, summand};
    pub(crate) use super::rule::{add_to, guards, rules};
    pub(crate) use super::shape::{List, Optional, Owned, Passive, Setting, Shape, View};
    pub(crate) use super::shaped::{Shaped, by_reference, passive_type, settings, shaped};
    pub(crate) use super::small::{M, V};
    pub(crate) use crate::differentiable::sample;
    pub(crate) use crate::generated::{Items, Mode, Saved, Tape, lit};
    pub(crate) use crate::{Differentiable, Dual, Scalar, Tangent, prim};
}
