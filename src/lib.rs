#![doc = include_str!("../README.md")]
#![cfg_attr(not(feature = "std"), no_std)]

extern crate alloc;
// The macros' output names this crate as its users do.
extern crate self as paladium;

#[cfg(feature = "argmin")]
pub mod argmin;
mod macros;
pub mod math;
mod stop;

#[cfg(feature = "std")]
pub use paladium_macros::kernel;
pub use paladium_macros::{Differentiable, differentiable};
#[cfg(feature = "nalgebra")]
pub use paladium_runtime::IsometryTangent;
#[doc(hidden)]
#[cfg(feature = "std")]
pub use paladium_runtime::expr as __expr;
#[cfg(feature = "ndarray")]
pub use paladium_runtime::tensor;
#[cfg(feature = "std")]
pub use paladium_runtime::{Buffer, Device, Error, ErrorKind, Gradient, Items, Portable, Source};
pub use paladium_runtime::{Differentiable, Dual, Matrix, Parameters, Scalar, Tangent, Traced, release_tape_memory};
#[cfg(feature = "std")]
pub use paladium_runtime::{Expr, Function, Named, Node, ParseError, Value, ValueKernel, VariableError, vars};
pub use paladium_runtime::{GradientMismatch, check_gradient, check_gradient_of, check_gradient_within};
#[cfg(feature = "std")]
pub use paladium_runtime::{NumberLike, Transcendental};
pub use stop::stop_gradient;

/// What most programs need.
pub mod prelude {
    #[cfg(feature = "std")]
    pub use crate::{Device, Value, expr, kernel, vars};
    pub use crate::{Differentiable, Parameters, Traced, differentiable, grad, stop_gradient};
}

/// What generated code calls. Nothing here is a stable interface.
#[doc(hidden)]
pub mod __private {
    pub use paladium_runtime::generated::*;

    pub use paladium_macros::{argument, expr, grad, resume};

    pub use crate::{__plain_trait as plain_trait, stop_gradient};

    /// The rule table, for floats that the macro could not tell from a type of the user's.
    #[allow(missing_docs, non_camel_case_types, unused_variables, clippy::all)]
    pub mod rows {
        use paladium_runtime::generated::*;

        paladium_macros::rows!();
    }

    /// The traits that generated code needs in scope.
    pub mod lookup {
        pub use paladium_runtime::generated::fallbacks::*;

        pub use super::rows::FloatMethods as _;
    }
}

/// Answers for a trait that is not differentiable.
#[doc(hidden)]
#[macro_export]
macro_rules! __plain_trait {
    ({ $($resume:tt)* } [$($answers:tt)*] $($rest:tt)*) => { $($resume)* { [$($answers)* ""] $($rest)* } };
}

/// The manual's pages, so that their examples run as doctests.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../docs/differentiable.md")]
    mod differentiable {}
    #[doc = include_str!("../docs/dual.md")]
    mod dual {}
    #[doc = include_str!("../docs/errors.md")]
    mod errors {}
    #[doc = include_str!("../docs/expr.md")]
    mod expr {}
    #[doc = include_str!("../docs/fast_math.md")]
    mod fast_math {}
    #[doc = include_str!("../docs/forward.md")]
    mod forward {}
    #[doc = include_str!("../docs/kernels.md")]
    mod kernels {}
    #[doc = include_str!("../docs/rules.md")]
    mod rules {}
    #[doc = include_str!("../docs/tutorial.md")]
    mod tutorial {}
    #[doc = include_str!("../docs/types.md")]
    mod types {}
    #[doc = include_str!("../docs/value.md")]
    mod value {}
}
