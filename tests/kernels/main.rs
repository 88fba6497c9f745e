//! Kernels and shaders, on the CPU and on each device whose feature is on. A device that is missing fails the tests.
//!
//! `.ci/without-gpu cargo test --features wgpu,cuda,glam --test kernels` runs them all on a machine with no GPU.

#[macro_use]
mod devices;
mod calls;
mod errors;
#[cfg(all(feature = "glam", any(feature = "wgpu", feature = "cuda")))]
mod glam;
mod language;
mod pitfalls;
#[cfg(any(feature = "wgpu", feature = "cuda"))]
#[path = "../reference/mod.rs"]
#[allow(dead_code, reason = "these tests have a tolerance of their own")]
mod reference;
#[cfg(any(feature = "wgpu", feature = "cuda"))]
mod rows;
mod sources;
mod strips;
mod values;
