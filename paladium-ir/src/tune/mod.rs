//! Passes that shape finished sweeps so that the host compiler vectorises their loops.

use crate::{Block, Vars, simplify};

/// Runs all the passes on a sweep.
pub fn tune(vars: &mut Vars, block: &mut Block) {
    simplify::share(vars, block);
    simplify::remove_dead(vars, block);
}
