//! Iterator chains with closures.

mod adapters;
mod consumers;
mod state;
