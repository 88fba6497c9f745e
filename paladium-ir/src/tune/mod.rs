//! Passes that shape finished sweeps so that the host compiler vectorises their loops.

mod affine;
mod factors;
mod order;
mod rows;
mod stencil;
mod strips;
mod sums;
mod views;

use crate::{Block, Var, Vars, simplify};

/// Runs all the passes on a sweep.
pub fn tune(vars: &mut Vars, block: &mut Block, seed: Var) {
    simplify::share(vars, block);
    factors::regroup(vars, block, seed);
    simplify::remove_dead(vars, block);
    order::ascend(vars, block);
    views::take_views(vars, block);
    simplify::remove_dead(vars, block);
}
