//! The standard library's methods, written in the Rust that Paladium lowers directly. Each is a closure that takes
//! the receiver first, and visits items in the same order as the original, so that values agree to the bit.

mod iterators;
mod options;
mod sequences;

pub use iterators::{adapter, consumer, length, reversed};
pub use options::{boolean, maybe, until_failure};
pub use sequences::{arrays, sequence};
