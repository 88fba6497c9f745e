//! Users' own types and rules, through the public API.

#![forbid(unsafe_code)]

pub mod derive;
mod rules;
mod rules_as_callees;
mod tangents;
