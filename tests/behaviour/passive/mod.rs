//! Code through which no differentiated value flows.

mod data;
mod effects;
mod panics;
