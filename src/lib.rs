#![doc = include_str!("../README.md")]

// The macros' output names this crate as its users do.
extern crate self as paladium;

pub mod math;
mod stop;

pub use paladium_macros::{Differentiable, differentiable, expr};
#[doc(hidden)]
pub use paladium_runtime::expr as __expr;
pub use paladium_runtime::{Differentiable, Parameters, Scalar, Tangent, Traced, release_tape_memory};
pub use paladium_runtime::{Expr, Function, Named, Node, ParseError, Value, VariableError, vars};
pub use paladium_runtime::{GradientMismatch, check_gradient, check_gradient_of, check_gradient_within};
pub use paladium_runtime::{NumberLike, Transcendental};
pub use stop::stop_gradient;

/// What most programs need.
pub mod prelude {
    pub use crate::{Differentiable, Parameters, Traced, Value, differentiable, expr, stop_gradient, vars};
}

/// What generated code calls. Nothing here is a stable interface.
#[doc(hidden)]
pub mod __private {
    pub use paladium_runtime::generated::*;

    pub use crate::stop_gradient;
}

/// The manual's pages, so that their examples run as doctests.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../docs/differentiable.md")]
    mod differentiable {}
    #[doc = include_str!("../docs/expr.md")]
    mod expr {}
    #[doc = include_str!("../docs/rules.md")]
    mod rules {}
    #[doc = include_str!("../docs/types.md")]
    mod types {}
    #[doc = include_str!("../docs/value.md")]
    mod value {}
}
