//! Checks that a `#[checkpoint]` loop does the same when it runs again.

use alloc::vec::Vec;

use crate::Scalar;

/// Floats that can be summed up in one word.
pub trait Digest {
    /// `so_far`, with these floats mixed in.
    fn digest(&self, so_far: usize) -> usize;
}

impl<T: Scalar> Digest for T {
    #[inline]
    fn digest(&self, so_far: usize) -> usize {
        // Two runs need not make the same NaN.
        let bits = if self.is_nan() { 0 } else { self.widened_value().to_bits() };
        so_far.rotate_left(7) ^ (bits ^ (bits >> 32)) as usize
    }
}

macro_rules! sequences {
    ($([$($generics:tt)*] $sequence:ty),*) => {$(
        impl<D: Digest, $($generics)*> Digest for $sequence {
            #[inline]
            fn digest(&self, so_far: usize) -> usize {
                self.iter().fold(so_far, |so_far, item| item.digest(so_far))
            }
        }
    )*};
}
sequences!([] [D], [] Vec<D>, [const N: usize] [D; N]);

/// Panics unless two runs of a segment left floats with one digest.
#[inline]
#[track_caller]
pub fn expect_same_run(first: usize, second: usize) {
    assert!(
        first == second,
        "a `#[checkpoint]` loop gave other values when it ran again, so its gradient would be wrong; \
         keep all that it depends on, such as a random generator, in variables of the function"
    );
}
