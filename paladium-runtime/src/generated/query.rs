//! The question that a walk over a function's calls answers.

#[cfg(feature = "std")]
use super::sketch::Open;

/// Without `std` there are no sketches to collect.
#[cfg(not(feature = "std"))]
type Open = core::convert::Infallible;

/// What a walk over a function's calls is for: their effects, or their sketches.
#[derive(Clone, Copy)]
pub struct Query<'a> {
    pub(super) depth: u32,
    #[cfg_attr(not(feature = "std"), allow(dead_code))]
    pub(super) open: Option<&'a Open>,
}

impl Query<'_> {
    /// Asks whether a function and its callees, to this depth, are free of effects.
    #[inline(always)]
    pub const fn effects(depth: u32) -> Self {
        Query { depth, open: None }
    }

    /// Whether callees may still be asked about effects.
    #[inline(always)]
    pub fn goes_deeper(self) -> bool {
        self.depth > 0
    }

    /// The question for those callees.
    #[inline(always)]
    pub fn deeper(self) -> Self {
        Query::effects(self.depth - 1)
    }
}
