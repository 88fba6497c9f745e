//! What Paladium's generated code calls at run time. Use it through the `paladium` crate.

#![cfg_attr(not(feature = "std"), no_std)]

extern crate alloc;

mod check;
#[cfg(feature = "std")]
mod device;
mod differentiable;
mod dual;
#[cfg(feature = "std")]
mod error;
#[cfg(feature = "foreign")]
mod foreign;
#[doc(hidden)]
pub mod generated;
mod matrix;
#[cfg(not(feature = "std"))]
mod methods;
#[cfg(feature = "std")]
mod number_like;
mod parameters;
#[cfg(feature = "std")]
mod portable;
#[doc(hidden)]
pub mod prim;
mod scalar;
#[cfg(feature = "std")]
mod shader;
mod special;
mod tangent;
mod traced;
#[cfg(feature = "std")]
mod value;

pub use check::{GradientMismatch, check_gradient, check_gradient_of, check_gradient_within};
#[cfg(feature = "std")]
pub use device::{Buffer, Device, Gradient, Items};
pub use differentiable::Differentiable;
pub use dual::Dual;
#[cfg(feature = "std")]
pub use error::{Error, ErrorKind};
#[cfg(feature = "nalgebra")]
pub use foreign::nalgebra::IsometryTangent;
#[cfg(feature = "ndarray")]
pub use foreign::ndarray::tensor;
pub use generated::release_tape_memory;
pub use matrix::Matrix;
#[cfg(feature = "std")]
pub use number_like::{NumberLike, Transcendental};
pub use parameters::Parameters;
#[cfg(feature = "std")]
pub use portable::Portable;
pub use scalar::Scalar;
#[cfg(feature = "std")]
pub use shader::Source;
pub use tangent::Tangent;
pub use traced::Traced;
#[doc(hidden)]
#[cfg(feature = "std")]
pub use value::expr;
#[cfg(feature = "std")]
pub use value::expr::Expr;
#[cfg(feature = "std")]
pub use value::{Function, Named, Node, ParseError, Value, ValueKernel, VariableError};
