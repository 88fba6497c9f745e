//! What only generated code calls. Nothing here is a stable interface.

mod blank;
mod channels;
mod clones;
mod closure;
mod content;
mod contract;
mod copies;
mod derived;
mod dispatch;
mod dot_tape;
mod dots;
mod entry;
mod fields;
mod hiding;
mod index_mut;
mod indexing;
#[cfg(feature = "std")]
pub mod kernel;
mod known;
mod lane_calls;
mod lane_rows;
pub mod lanes;
#[cfg(feature = "std")]
mod loan;
mod matrices;
mod method;
mod nested_grad;
mod nested_jvp;
mod operator;
mod parts;
mod plain;
#[cfg(feature = "std")]
mod port;
mod probe;
mod program;
mod query;
mod refusals;
mod rerun;
mod rows;
mod rule;
mod second;
mod simd;
#[cfg(feature = "std")]
pub mod sketch;
mod sloped;
mod slots;
mod sorter;
mod spare;
mod tape;
mod total;
mod values;
mod witness;

pub use alloc::{borrow::ToOwned, boxed::Box, string::String, vec, vec::Vec};

pub use channels::*;
pub use clones::*;
pub use closure::*;
pub use content::*;
pub use contract::*;
pub use copies::*;
pub use derived::*;
pub use dispatch::*;
pub use dot_tape::*;
pub use dots::*;
pub use entry::*;
pub use fields::*;
pub use hiding::*;
pub use index_mut::*;
pub use indexing::*;
pub use known::*;
pub use lane_calls::*;
pub use lane_rows::*;
pub use libm;
#[cfg(feature = "std")]
pub use loan::*;
pub use matrices::*;
pub use method::*;
pub use nested_grad::*;
pub use nested_jvp::*;
pub use operator::*;
pub use parts::*;
pub use plain::*;
#[cfg(feature = "std")]
pub use port::*;
pub use probe::*;
pub use program::*;
pub use query::Query;
pub use refusals::*;
pub use rerun::*;
pub use rows::*;
pub use rule::*;
pub use simd::*;

pub use blank::*;
pub use sloped::*;
pub use slots::*;
pub use sorter::*;
pub use spare::release_tape_memory;
pub use tape::*;
pub use total::*;
pub use values::*;
pub use witness::*;

pub use crate::tangent::{Mismatch, add_checked, is_all_zero};
pub use crate::{Differentiable, Matrix, Scalar, Tangent, Traced, prim};

/// The traits that method calls in generated code fall back on.
pub mod fallbacks {
    pub use super::{
        Callee as _, ClonesFreely as _, Differs as _, Direct as _, IntegerMethods as _, IsCopy as _, Lacks as _,
        Mode as _, Namesake as _, NoDottedLanes as _, NoPointer as _, NoRoute as _, NotAgain as _, NotIndexed as _,
        TakesNoLanes as _, Unsearched as _, Unwatched as _, Witnessed as _,
    };
    #[cfg(any(feature = "nalgebra", feature = "ndarray"))]
    pub use crate::foreign::elements::Elements as _;
}

/// Invokes a macro with the type names and field numbers of each size of tuple.
macro_rules! for_tuples {
    ($each:ident) => {
        $crate::generated::for_tuples!($each [] A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11);
    };
    ($each:ident [$($done:tt)*]) => {};
    ($each:ident [$($done:tt)*] $part:ident $at:tt $($rest:tt)*) => {
        $each!($($done)* $part $at);
        $crate::generated::for_tuples!($each [$($done)* $part $at] $($rest)*);
    };
}
pub(crate) use for_tuples;
