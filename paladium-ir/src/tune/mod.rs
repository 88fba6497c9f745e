//! Passes that shape finished sweeps so that the host compiler vectorises their loops.

mod affine;
mod fission;
mod order;
mod stencil;
mod sums;
mod views;

use crate::{Block, Vars, simplify};

/// Runs all the passes on a sweep.
pub fn tune(vars: &mut Vars, block: &mut Block) {
    simplify::share(vars, block);
    simplify::remove_dead(vars, block);
    fission::separate_sums(vars, block);
    order::ascend(vars, block);
    views::take_views(vars, block);
    simplify::remove_dead(vars, block);
}
