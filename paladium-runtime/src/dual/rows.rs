//! Every row of the rule table on dual numbers. `build.rs` writes the functions from the table.
#![allow(clippy::approx_constant, reason = "the table's constants are written out in digits")]

use super::Dual;
use crate::Scalar;
use crate::prim::{self, Functions, HasFunctions};
use crate::tangent::is_all_zero;

/// Implements the rows for a [`Dual`], from those of its parts.
pub struct Lifted;

impl<T: Scalar> HasFunctions for Dual<T> {
    type PaladiumFunctions = Lifted;
}

/// `slope` times a costly partial, which is not computed for a constant.
#[inline(always)]
fn chain_lazily<T: Scalar>(slope: T, partial: impl FnOnce() -> T) -> T {
    if is_all_zero(&slope) { T::zero() } else { prim::chain(slope, partial()) }
}

include!(concat!(env!("OUT_DIR"), "/dual_rows.rs"));
