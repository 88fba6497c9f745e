//! Paladium's intermediate representation, its rule table and the transforms on them.
//!
//! This crate is an implementation detail of `paladium`, with no stable interface.

pub mod rules;
