//! Small functions of the kinds that other differentiators have got wrong, each with its answer.
//!
//! They are a binary of their own so that they can be run in release mode too, where CPU dispatch is on.

#![allow(
    clippy::assign_op_pattern,
    clippy::misrefactored_assign_op,
    clippy::needless_range_loop,
    reason = "the tests cover Rust as people write it"
)]

#[macro_use]
#[path = "../behaviour/oracle.rs"]
mod oracle;

mod checkpoints;
mod combinations;
mod fast_math;
mod flow;
mod lanes;
mod limits;
mod reshaping;
mod second_order;
mod singularities;
mod subprograms;
mod tuning;
