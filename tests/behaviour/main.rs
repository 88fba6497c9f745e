//! What Paladium does, seen through its public API: a module for each topic.

#[macro_use]
mod oracle;

mod api;
mod bindings;
mod calls;
mod collections;
mod control_flow;
mod fallible;
mod iterators;
mod memory;
mod numbers;
mod passive;
mod programs;
#[path = "../reference/mod.rs"]
mod reference;
mod rules;
mod spellings;
