//! Passes that make a block cheaper to differentiate or to run. None changes a value by even a bit.

mod dead;
mod exits;
mod extremes;
mod hoist;
mod share;
mod sums;

pub use dead::remove_dead;
pub use exits::{abort_on_failure, straighten_exits};
pub use extremes::skip_losers;
pub use share::share;

use crate::{Block, Vars};

/// Readies a function's body for differentiation.
pub fn prepare(vars: &mut Vars, body: &mut Block) {
    straighten_exits(vars, body);
    tidy(vars, body);
}

/// The same, but for its exits.
pub fn tidy(vars: &mut Vars, body: &mut Block) {
    sums::find_sums(vars, body);
    share(vars, body);
    remove_dead(vars, body);
    hoist::hoist(vars, body);
}
