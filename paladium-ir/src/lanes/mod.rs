//! Runs the iterations of a fused loop side by side, in vector lanes.
//!
//! Each lane does one iteration's scalar arithmetic, and the value's terms are added in order, so no bit of the value
//! changes. All lanes take one path: they agree on every trip count, and a branch on which they differ is masked.
//!
//! Lanes only run in a sweep's unguarded attempt. So a `chain` is a product, and lanes that turn out to disagree
//! after they have added to the gradient can have the attempt repeated without them.

mod buffers;
mod callee;
mod calls;
mod forms;
mod loops;
mod values;
mod widen;

pub use callee::LaneSweeps;
pub(crate) use loops::is_in_lanes;

use crate::forward::{DottedSweeps, forward};
use crate::reverse::{Extremes, untuned};
use crate::rules::Prim;
use crate::{Function, Sign, Snippet, Sweeps, Ty, Var, tune};

/// How many iterations run at once.
pub const WIDTH: usize = 8;

/// Why code cannot run in lanes, as a clause about it.
pub type Obstacle = &'static str;

/// A callee, and the pair of the types of its arguments and of its result in lanes.
pub type LaneCall = (Snippet, Ty);

/// What has come of trying lanes on a function.
pub struct Outcome {
    /// Its sweeps for a caller that has lanes.
    pub callee: Result<LaneSweeps, Obstacle>,
    /// Whether each loop of its joint sweep runs in lanes, by its counter.
    pub loops: Vec<(Var, Result<(), Obstacle>)>,
}

/// Like [`reverse_with_dots`](crate::reverse_with_dots), with lanes wherever they can be had.
pub fn reverse(function: &mut Function) -> (Sweeps, Outcome, DottedSweeps) {
    let tidy = |function: &mut Function, mut sweeps: Sweeps| {
        let seed = sweeps.seed;
        sweeps.blocks_mut().into_iter().for_each(|block| tune::tidy(&mut function.vars, block, seed));
        sweeps
    };
    let callee = callee::may_take_lanes(function).and_then(|()| {
        let body = function.body.clone();
        let sweeps = untuned(function, Extremes::AsWritten);
        let sweeps = tidy(function, sweeps);
        function.body = body;
        callee::in_lanes(function, sweeps)
    });
    let sweeps = untuned(function, Extremes::SkipLosers);
    let dotted = forward(function, &sweeps);
    let mut sweeps = tidy(function, sweeps);
    let loops = loops::run_in_lanes(&mut function.vars, &mut sweeps.joint);
    sweeps.blocks_mut().into_iter().for_each(|block| tune::shape(&mut function.vars, block));
    (sweeps, Outcome { callee, loops }, dotted)
}

/// An operation on lanes that is not the same for each.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum LaneOp {
    /// Whether this attempt may use lanes, and each of these callees has them.
    Ready(Vec<LaneCall>),
    /// Has the attempt repeated without lanes.
    GiveUp,
    /// The `usize`s from the operand upwards.
    Counters,
    /// A scalar in every lane, or lanes as they are.
    Spread,
    /// What proves that the CPU has vectors. The next three take it.
    Simd,
    /// An operator in each lane.
    Arithmetic(Prim),
    /// The sum of the lanes.
    Total,
    /// Adds each lane to its own lane of a place, or all of them to a place that has none.
    Accumulate(Sign),
    /// The second operand where the first holds, and the third elsewhere.
    Select,
    /// Whether any lane holds.
    Any,
    /// Whether all lanes are equal.
    Agree,
    /// Copies a slice for each lane, all of one length, into a buffer, and gives the slice of their items in lanes.
    Transpose,
}
