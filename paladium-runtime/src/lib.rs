//! What Paladium's generated code calls at run time. Use it through the `paladium` crate.

mod check;
#[doc(hidden)]
pub mod prim;
mod scalar;
mod special;
mod traced;

pub use check::{GradientMismatch, check_gradient, check_gradient_within};
pub use scalar::Scalar;
pub use traced::Traced;
