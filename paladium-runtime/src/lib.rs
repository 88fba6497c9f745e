//! What Paladium's generated code calls at run time. Use it through the `paladium` crate.

mod check;
mod differentiable;
#[doc(hidden)]
pub mod generated;
#[doc(hidden)]
pub mod prim;
mod scalar;
mod special;
mod tangent;
mod traced;

pub use check::{GradientMismatch, check_gradient, check_gradient_within};
pub use differentiable::Differentiable;
pub use generated::release_tape_memory;
pub use scalar::Scalar;
pub use tangent::Tangent;
pub use traced::Traced;
