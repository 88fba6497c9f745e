//! What Paladium's generated code calls at run time. Use it through the `paladium` crate.

mod check;
mod device;
mod differentiable;
mod dual;
mod error;
#[cfg(feature = "foreign")]
mod foreign;
#[doc(hidden)]
pub mod generated;
mod matrix;
mod number_like;
mod parameters;
mod portable;
#[doc(hidden)]
pub mod prim;
mod scalar;
mod shader;
mod special;
mod tangent;
mod traced;
mod value;

pub use check::{GradientMismatch, check_gradient, check_gradient_of, check_gradient_within};
pub use device::{Buffer, Device, Gradient, Items};
pub use differentiable::Differentiable;
pub use dual::Dual;
pub use error::{Error, ErrorKind};
#[cfg(feature = "nalgebra")]
pub use foreign::nalgebra::IsometryTangent;
#[cfg(feature = "ndarray")]
pub use foreign::ndarray::tensor;
pub use generated::release_tape_memory;
pub use matrix::Matrix;
pub use number_like::{NumberLike, Transcendental};
pub use parameters::Parameters;
pub use portable::Portable;
pub use scalar::Scalar;
pub use shader::Source;
pub use tangent::Tangent;
pub use traced::Traced;
#[doc(hidden)]
pub use value::expr;
pub use value::expr::Expr;
pub use value::{Function, Named, Node, ParseError, Value, ValueKernel, VariableError};
