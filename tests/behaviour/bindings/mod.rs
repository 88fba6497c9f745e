//! `let`, patterns, assignment, and functions that attributes and macros have a hand in.

mod expansion;
mod patterns;
