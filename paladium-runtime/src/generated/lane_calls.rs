//! Finds a callee's sweeps in lanes, which only some functions have.
//!
//! With dots, the tapes, the slots, the seed and the result are each a pair, whose second part is for the dots.
//! Without, the dots of the arguments are `()`.

use super::{Mode, Witness};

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

/// Declares the stand-ins for one family of sweeps in lanes. `$result` is what they give for the result `Y`.
macro_rules! stand_ins {
    ($($vis:vis fn $ready:ident, $forward:ident, $backward:ident, $fused:ident, $result:ty;)*) => {$(
        #[inline(always)]
        $vis fn $ready<Signature>(self, _: Witness<Signature>, _depth: u32) -> bool {
            false
        }

        $vis fn $forward<A, Y>(
            self, _: Witness<(A, Y)>, _: impl Mode, _tapes: impl Sized, _given: impl Sized, _args: A, _dots: impl Sized,
        ) -> $result {
            super::never()
        }

        $vis fn $backward<A, Y>(
            self, _: Witness<(A, Y)>, _: impl Mode, _saved: impl Sized, _again: impl Sized, _dots: impl Sized,
            _slots: impl Sized, _seed: $result,
        ) {
        }

        $vis fn $fused<A, Y>(
            self, _: Witness<(A, Y)>, _: impl Mode, _tapes: impl Sized, _args: A, _dots: impl Sized,
            _slots: impl Sized, _seed: $result,
        ) -> $result {
            super::never()
        }
    )*};
}

#[allow(missing_docs, clippy::too_many_arguments, reason = "these are the contract's functions")]
impl NoLanes {
    stand_ins!(pub fn lanes_are_ready, forward_lanes, backward_lanes, fused_lanes, Y;);
}

/// Stands in for sweeps in lanes with dots, which a function that has them without may lack.
#[allow(missing_docs, clippy::too_many_arguments, reason = "these are the contract's functions")]
pub trait NoDottedLanes: Sized {
    stand_ins!(fn dotted_lanes_are_ready, forward_dotted_lanes, backward_dotted_lanes, fused_dotted_lanes, (Y, Y););
}

impl<S> NoDottedLanes for S {}
