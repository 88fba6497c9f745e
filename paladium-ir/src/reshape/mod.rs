//! Passes that rebuild a function's loops before it is differentiated, in an optimised build. None changes a bit of its
//! value.

mod items;
mod merge;
mod unroll;

pub(crate) use items::forward_items;

use crate::{Block, Exit, Function, Stmt, Var, Vars, contains, simplify};

/// Writes out the short loops of a function that has just been lowered, and lists their counters.
pub fn unroll(Function { vars, body, .. }: &mut Function) -> Vec<Var> {
    straighten(vars, body);
    simplify::tidy(vars, body);
    let unrolled = unroll::unroll(vars, body);
    if !unrolled.is_empty() {
        simplify::share(vars, body);
    }
    forward_items(vars, body);
    unrolled
}

/// Merges the loops of a function that [`unroll`] has seen, and lists their counters.
pub fn merge(Function { vars, params, body, .. }: &mut Function) -> Vec<Var> {
    merge::merge_loops(vars, &params.iter().map(|param| param.var).collect::<Vec<_>>(), body)
}

/// Whether an optimised build will merge any loops of a function that has just been lowered.
pub fn merges(function: &Function) -> bool {
    let mut function = function.clone();
    unroll(&mut function);
    !merge(&mut function).is_empty()
}

/// Straightens a body's exits. A failing return keeps its shape, by which the joint sweep finds it.
fn straighten(vars: &Vars, block: &mut Block) {
    if contains(block, |stmt| matches!(stmt, Stmt::Break(_, Exit::Failure))) {
        block.iter_mut().flat_map(Stmt::blocks_mut).for_each(|inner| straighten(vars, inner));
    } else {
        simplify::straighten_exits(vars, block);
    }
}
