//! What Paladium's generated code calls at run time. Use it through the `paladium` crate.

#[doc(hidden)]
pub mod prim;
mod scalar;
mod special;
mod traced;

pub use scalar::Scalar;
pub use traced::Traced;
