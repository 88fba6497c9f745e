//! Checks that a clone has the floats of its original, since a derivative takes `clone` for the identity.
//!
//! The optimiser drops the comparison of floats that it has seen copied.

use super::Probe;
use crate::Differentiable;
use crate::differentiable::sample;

impl<T: Differentiable + ?Sized> Probe<'_, T> {
    /// Panics unless the value has the floats of `original`.
    #[inline(always)]
    #[track_caller]
    pub fn expect_clone_of(self, original: &T) {
        if !self.0.has_floats_of(original) {
            changed(core::any::type_name::<T>());
        }
    }
}

impl<T: Differentiable> Probe<'_, [T]> {
    /// Panics unless the items have the floats of `originals`.
    #[inline(always)]
    #[track_caller]
    pub fn expect_clones_of<'a>(self, mut originals: impl Iterator<Item = &'a T>)
    where
        T: 'a,
    {
        let mut passed = 0;
        for at in sample(self.0.len()) {
            if let Some(original) = originals.nth(at - passed) {
                Probe(&self.0[at]).expect_clone_of(original);
            }
            passed = at + 1;
        }
    }

    /// Panics unless the first item of a `vec![item; len]` has the floats of the last, which is `item` itself.
    #[inline(always)]
    #[track_caller]
    pub fn expect_repeats(self) {
        if let [first, .., last] = self.0 {
            Probe(first).expect_clone_of(last);
        }
    }
}

/// The same checks, for a type that has no derivative to lose.
#[allow(missing_docs, reason = "they do nothing")]
pub trait ClonesFreely {
    #[inline(always)]
    fn expect_clone_of(&self, _: impl Sized) {}

    #[inline(always)]
    fn expect_clones_of(&self, _: impl Sized) {}

    #[inline(always)]
    fn expect_repeats(&self) {}
}

impl<T: ?Sized> ClonesFreely for Probe<'_, T> {}

#[cold]
#[track_caller]
fn changed(name: &str) -> ! {
    panic!(
        "a clone of a `{name}` has other floats than its original, so its derivative would be wrong; \
         derive `Clone`, and make the change in a `#[differentiable]` method of another name"
    )
}
