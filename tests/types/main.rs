//! Users' own types and rules, through the public API.

#![allow(
    clippy::assign_op_pattern,
    clippy::op_ref,
    clippy::type_complexity,
    clippy::useless_vec,
    reason = "the tests cover Rust as people write it"
)]
#![forbid(unsafe_code)]

#[macro_use]
#[allow(dead_code, reason = "each binary uses a part of it")]
#[path = "../behaviour/oracle.rs"]
mod oracle;

mod choices;
mod clones;
mod closures;
pub mod derive;
mod fields;
mod idioms;
mod index_mut;
mod libraries;
mod methods;
mod namesakes;
mod operators;
mod rules;
mod rules_as_callees;
mod tangents;
mod totals;
mod traits;
