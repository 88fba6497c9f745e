//! Runs the iterations of a fused loop side by side, in vector lanes.
//!
//! Each lane does one iteration's scalar arithmetic, and the value's terms are added in order, so no bit of the value
//! changes. All lanes take one path: they agree on every trip count, and a branch on which they differ is masked.
//!
//! Lanes only run in a sweep's unguarded attempt. So a `chain` is a product, and lanes that turn out to disagree
//! after they have added to the gradient can have the attempt repeated without them.
//!
//! Innermost loops run in lanes too, whether or not they are fused: some always, and more under `fast_math`.

mod batches;
mod buffers;
mod callee;
mod calls;
mod forms;
mod groups;
mod innermost;
mod loops;
mod rows;
mod values;
mod widen;

pub use callee::LaneSweeps;
pub use rows::RowSweep;

use crate::forward::{DottedSweeps, forward};
use crate::reverse::{Extremes, untuned};
use crate::rules::Prim;
use crate::{Expr, Function, Sign, Snippet, Stmt, Sweeps, Ty, Var, reshape, simplify, tune};

/// How many iterations run at once.
pub const WIDTH: usize = 8;

/// How many neighbouring adjoints have their lanes added up at once.
pub const BATCH: usize = 4;

/// Why code cannot run in lanes, as a clause about it.
pub type Obstacle = &'static str;

/// What a call in lanes asks of its callee.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LaneCall {
    /// The callee.
    pub callee: Snippet,
    /// The pair of the types of its arguments and of its result in lanes.
    pub signature: Ty,
    /// Whether its sweeps must have dots.
    pub has_dots: bool,
}

/// What a sweep must be for some code in lanes to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Need {
    /// An unguarded attempt that can be repeated without lanes.
    Retreat,
    /// Any that is unguarded.
    Unguarded,
    /// One with `fast_math`.
    FastMath,
}

/// What `stmt` needs, if it is a branch that holds code in lanes.
pub fn need_of(stmt: &Stmt) -> Option<Need> {
    let Stmt::If(_, then, _) = stmt else { return None };
    if let Stmt::Let(_, Expr::Lanes(LaneOp::Ready(need, _), _)) = then.first()? { Some(*need) } else { None }
}

/// What has come of trying lanes on a function.
pub struct Outcome {
    /// Its sweeps for a caller that has lanes.
    pub callee: Result<LaneSweeps, Obstacle>,
    /// The same, with dots.
    pub dotted_callee: Option<LaneSweeps>,
    /// Its joint sweep with a lane for each row of its Jacobian.
    pub rows: Option<RowSweep>,
    /// Whether each loop of its joint sweep runs in lanes, by its counter.
    pub loops: Vec<(Var, Result<(), Obstacle>)>,
    /// The counters of the innermost loops that do, each with what it needs.
    pub innermost: Vec<(Var, Need)>,
    /// The counters of the loops that have been written out.
    pub unrolled: Vec<Var>,
    /// Those of the loops that have been merged with their neighbours.
    pub merged: Vec<Var>,
}

/// Like [`reverse_with_dots`](crate::reverse_with_dots), with lanes wherever they can be had.
pub fn reverse(function: &mut Function) -> (Sweeps, Outcome, DottedSweeps) {
    let mut written = function.body.clone();
    let unrolled = reshape::unroll(function);
    let (callee, dotted_callee) = callee::sweeps(function);
    let rows = rows::in_lanes(function);
    let merged = reshape::merge(function);
    let mut sweeps = untuned(function, Extremes::SkipLosers);
    let dotted = forward(function, &sweeps, Some(|vars, joint| drop(loops::run_in_lanes(vars, joint))));
    sweeps.tidy(&mut function.vars);
    tune::scale_in_place(&mut function.vars, &mut sweeps.joint);

    let loops = loops::run_in_lanes(&mut function.vars, &mut sweeps.joint);
    let innermost = innermost::run_in_lanes(&mut function.vars, &mut [&mut sweeps.joint]);
    innermost::run_in_lanes(&mut function.vars, &mut [&mut sweeps.forward, &mut sweeps.backward]);
    sweeps.blocks_mut().into_iter().for_each(|block| tune::shape(&mut function.vars, block));
    // Pictures and GPUs get the same body in every build.
    simplify::prepare(&mut function.vars, &mut written);
    simplify::skip_losers(&mut function.vars, &mut written);
    function.body = written;
    (sweeps, Outcome { callee, dotted_callee, rows, loops, innermost, unrolled, merged }, dotted)
}

/// Whether the runtime has a form of this function for lanes, which is a vector one under `fast_math`.
fn has_vector_form(prim: Prim) -> bool {
    use Prim::{Cos, Exp, Ln, Powf, Sigmoid, SigmoidSlope, Sin, Softplus, Tanh, TanhSlope};
    matches!(prim, Exp | Ln | Sin | Cos | Tanh | Powf | Sigmoid | Softplus | TanhSlope | SigmoidSlope)
}

/// An operation on lanes that is not the same for each.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum LaneOp {
    /// Whether this attempt may use lanes, and each of these callees has them. It starts the first arm of a branch,
    /// which only runs in a sweep that has what is needed.
    Ready(Need, Vec<LaneCall>),
    /// Has the attempt repeated without lanes.
    GiveUp,
    /// The `usize`s from the operand upwards.
    Counters,
    /// As many of those as the second operand says, and the first again in the idle lanes.
    BusyCounters,
    /// Each lane's neighbour in the second operand, and for the first lane the last of the first operand.
    Delayed,
    /// A scalar in every lane, or lanes as they are.
    Spread,
    /// What proves that the CPU has vectors. The next eight take it.
    Simd,
    /// The items of a slice, and its first again in the idle lanes.
    Load,
    /// Writes the first lanes to a slice.
    Store,
    /// As many lanes as the last operand says, and in the others what adds nothing.
    Busy,
    /// Adds the busy lanes' terms to one of the value's sums in order, or under `fast_math` to partial sums, which it
    /// gives.
    AddTerms,
    /// An operator or a function in each lane.
    Arithmetic(Prim),
    /// The last operand, plus or minus the product of the two before it, rounded once if the CPU can.
    AddProduct(Sign),
    /// The sum of the lanes.
    Total,
    /// Adds each lane to its own lane of a place, or all of them to a place that has none.
    Accumulate(Sign),
    /// The same for a batch of neighbouring places.
    AccumulateBatch(Sign),
    /// The second operand where the first holds, and the third elsewhere.
    Select,
    /// Whether any lane holds.
    Any,
    /// Whether all lanes are equal.
    Agree,
    /// Copies a slice for each lane, all of one length, into a buffer, and gives the slice of their items in lanes.
    Transpose,
}
