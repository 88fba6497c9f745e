//! Automatic differentiation for stable Rust, done at compile time.

pub use paladium_macros::expr;
pub use paladium_runtime::Expr;
pub use paladium_runtime::Scalar;
pub use paladium_runtime::Traced;
#[doc(hidden)]
pub use paladium_runtime::expr as __expr;
pub use paladium_runtime::{Function, Named, Node, ParseError, Value, VariableError, vars};
pub use paladium_runtime::{GradientMismatch, check_gradient, check_gradient_within};
pub use paladium_runtime::{NumberLike, Transcendental};
