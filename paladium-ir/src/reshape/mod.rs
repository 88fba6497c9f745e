//! Passes that rebuild a function's loops before it is differentiated, in an optimised build. None changes a bit of its
//! value.

mod merge;
mod unroll;

pub use merge::merge_loops;
pub use unroll::unroll;

use crate::{Block, Exit, Stmt, Vars, contains, simplify};

/// Straightens a body's exits for these passes. A failing return keeps its shape, by which the joint sweep finds it.
pub fn straighten(vars: &Vars, block: &mut Block) {
    if contains(block, |stmt| matches!(stmt, Stmt::Break(_, Exit::Failure))) {
        block.iter_mut().flat_map(Stmt::blocks_mut).for_each(|inner| straighten(vars, inner));
    } else {
        simplify::straighten_exits(vars, block);
    }
}
