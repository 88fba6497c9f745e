//! Passes that shape finished sweeps so that the host compiler vectorises their loops.

mod affine;
mod factors;
mod in_place;
mod order;
mod rows;
mod skips;
mod stencil;
mod strips;
mod sums;
mod views;

pub use affine::Strides;
pub use in_place::scale_in_place;
pub use order::is_independent;
pub use strips::set_terms_aside;
pub use views::{take_plain_views, take_views_for_groups};

use crate::{Block, Var, Vars, simplify};

/// Runs the passes that serve scalars and lanes alike.
pub fn tidy(vars: &mut Vars, block: &mut Block, seed: Var) {
    simplify::share(vars, block);
    factors::regroup(vars, block, seed);
    simplify::remove_dead(vars, block);
    order::ascend(vars, block);
}

/// Shapes the scalar loops of a tidy sweep.
pub fn shape(vars: &mut Vars, block: &mut Block) {
    views::take_views(vars, block);
    simplify::remove_dead(vars, block);
}
