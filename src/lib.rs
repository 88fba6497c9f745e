//! Automatic differentiation for stable Rust, done at compile time.

pub use paladium_runtime::Scalar;
pub use paladium_runtime::Traced;
