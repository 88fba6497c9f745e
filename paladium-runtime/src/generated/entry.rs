//! What the public calls, such as `grad`, do around a sweep.

use core::sync::atomic::{AtomicU8, Ordering};

use super::Tape;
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

/// Remembers which of one function's guesses have ever failed.
pub struct Guesses(AtomicU8);

impl Guesses {
    /// None has failed yet.
    #[allow(clippy::new_without_default, reason = "it only initialises statics")]
    pub const fn new() -> Self {
        Guesses(AtomicU8::new(0))
    }

    /// A tape for one attempt.
    #[inline(always)]
    pub fn tape(&self) -> Tape {
        let mut tape = Tape::default();
        tape.allowed = !self.0.load(Ordering::Relaxed);
        tape
    }

    /// Whether the attempt on `tape` guessed right. If not, no later one makes a guess of that kind.
    #[inline(always)]
    pub fn held(&self, tape: &Tape) -> bool {
        if tape.failed != 0 {
            self.0.fetch_or(tape.failed, Ordering::Relaxed);
        }
        tape.failed == 0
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
