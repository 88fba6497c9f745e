//! What the public calls, such as `grad`, do around a sweep.

use core::sync::atomic::{AtomicBool, Ordering};

use super::Tape;
use super::tape::Speculation;
use crate::{Differentiable, Scalar, Tangent};

/// The tangent of a result that has a gradient.
#[diagnostic::on_unimplemented(
    message = "only a function that returns one float has a gradient",
    label = "this function's result has the tangent `{Self}`",
    note = "use `vjp` or `pullback`, which take the adjoint of the result"
)]
pub trait Loss {
    /// The result's derivative in itself.
    fn unit_seed() -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: Scalar> Loss for T {
    #[inline(always)]
    fn unit_seed() -> T {
        T::one()
    }
}

/// Remembers whether one function's speculations have ever failed.
pub struct Guesses(AtomicBool);

impl Guesses {
    /// None has failed yet.
    #[allow(clippy::new_without_default, reason = "it only initialises statics")]
    pub const fn new() -> Self {
        Guesses(AtomicBool::new(false))
    }

    /// A tape for one attempt.
    #[inline(always)]
    pub fn tape(&self) -> Tape {
        let mut tape = Tape::default();
        if !self.0.load(Ordering::Relaxed) {
            tape.speculation = Speculation::Allowed;
        }
        tape
    }

    /// Whether the attempt on `tape` guessed right. If not, no later one guesses.
    #[inline(always)]
    pub fn held(&self, tape: &Tape) -> bool {
        let failed = tape.speculation == Speculation::Failed;
        if failed {
            self.0.store(true, Ordering::Relaxed);
        }
        !failed
    }
}

/// Whether these tangents hold no NaN and no infinity.
#[inline(always)]
#[allow(clippy::eq_op, reason = "the difference is NaN for those, and has no bits set for any other")]
pub fn is_finite<D: Tangent>(tangents: &[D]) -> bool {
    tangents.iter().fold(0, |found, tangent| found | tangent.tangent_bits(|entry| (entry - entry).to_bits())) == 0
}

/// Zeroes the gradient of the sequence `name`.
#[inline(always)]
#[track_caller]
pub fn reset_items<T: Differentiable>(name: &str, items: &[T], gradient: &mut [T::Tangent]) {
    let (expected, found) = (items.len(), gradient.len());
    assert!(expected == found, "`{name}` has {expected} items, but the buffer for its gradient has {found}");
    items.iter().zip(gradient).for_each(|(item, tangent)| item.reset_tangent(tangent));
}

/// Panics unless `seed` has the shape of `zero`.
#[track_caller]
pub fn check_seed<D: Tangent>(seed: &D, zero: &D) {
    if let Some(mismatch) = seed.tangent_mismatch(zero) {
        panic!("{}", mismatch.between("`dy`", "the function's output"));
    }
}

/// Calls `code`, which is kept out of the way of the usual path.
#[cold]
#[inline(never)]
pub fn rarely<R>(code: impl FnOnce() -> R) -> R {
    code()
}

/// The adjoint of the `&mut` parameters of a function that returns `()`, with or without a `()` in front.
pub trait OutputSeed<D> {
    /// The adjoint alone.
    fn into_seed(self) -> D;
}

impl<D> OutputSeed<D> for D {
    fn into_seed(self) -> D {
        self
    }
}

impl<D> OutputSeed<D> for ((), D) {
    fn into_seed(self) -> D {
        self.1
    }
}
