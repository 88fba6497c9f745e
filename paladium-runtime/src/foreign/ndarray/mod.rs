//! `ndarray`'s arrays, and the operations of neural networks on them.

mod arithmetic;
pub(crate) mod layout;
mod rearranging;
mod shape;
pub(crate) mod spare;
pub mod tensor;
mod types;
