//! Branches, loops and the ways out of them.

mod branches;
mod loops;
