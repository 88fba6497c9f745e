//! What Paladium's generated code calls at run time. Use it through the `paladium` crate.

mod scalar;

pub use scalar::Scalar;
