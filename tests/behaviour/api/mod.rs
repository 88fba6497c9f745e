//! The calls and options of `#[differentiable]`. The numbers are exact in binary.

mod derivatives;
mod options;
mod tangents;
