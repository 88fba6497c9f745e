//! Automatic differentiation for stable Rust, done at compile time.

pub use paladium_runtime::Scalar;
pub use paladium_runtime::Traced;
pub use paladium_runtime::{Function, Named, Node, ParseError, Value, VariableError, vars};
pub use paladium_runtime::{GradientMismatch, check_gradient, check_gradient_within};
pub use paladium_runtime::{NumberLike, Transcendental};
