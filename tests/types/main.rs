//! Users' own types and rules, through the public API.

#![forbid(unsafe_code)]

pub mod derive;
