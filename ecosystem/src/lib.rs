//! The manual's page on other crates, so that its examples run as doctests.
#![cfg(doctest)]
#![doc = include_str!("../../docs/crates.md")]
