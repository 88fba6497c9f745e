//! Paladium's procedural macros. Use them through the `paladium` crate.
