//! Finds a callee's sweeps in lanes, which only some functions have.

use super::{Mode, Saved, Tape, Witness};

/// Sweeps that can run in lanes. `Signature` is the pair of the types of their arguments and of their result.
pub trait TakesLanes<Signature> {}

/// Sweeps of which it is in question whether they can run in lanes.
pub struct LaneProbe<S, Signature>(pub S, pub Witness<Signature>);

impl<S: TakesLanes<Signature>, Signature> LaneProbe<S, Signature> {
    /// The sweeps.
    #[inline(always)]
    pub fn in_lanes(self) -> S {
        self.0
    }
}

/// The answer for sweeps that cannot.
pub trait TakesNoLanes: Sized {
    /// What stands in for them.
    #[inline(always)]
    fn in_lanes(self) -> NoLanes {
        NoLanes
    }
}

impl<S, Signature> TakesNoLanes for LaneProbe<S, Signature> {}

/// Stands in for sweeps in lanes, in code that then never runs.
pub struct NoLanes;

#[allow(missing_docs, reason = "these are the contract's functions")]
impl NoLanes {
    #[inline(always)]
    pub fn lanes_are_ready<Signature>(self, _: Witness<Signature>, _depth: u32) -> bool {
        false
    }

    pub fn forward_lanes<A, Y>(
        self,
        _: Witness<(A, Y)>,
        _: impl Mode,
        _: &mut Tape,
        _given: impl Sized,
        _args: A,
    ) -> Y {
        super::never()
    }

    pub fn backward_lanes<A, Y>(
        self,
        _: Witness<(A, Y)>,
        _: impl Mode,
        _: &mut Saved,
        _again: impl Sized,
        _slots: impl Sized,
        _: Y,
    ) {
    }

    pub fn fused_lanes<A, Y>(
        self,
        _: Witness<(A, Y)>,
        _: impl Mode,
        _: &mut Tape,
        _args: A,
        _slots: impl Sized,
        _seed: Y,
    ) -> Y {
        super::never()
    }
}
