//! What an optimiser does with a value: step it, and copy its floats to and from a slice.

use alloc::vec;
use alloc::vec::Vec;

use crate::tangent::is_all_zero;
use crate::{Differentiable, Scalar, Tangent};

/// A [`Differentiable`] value or a tangent, seen as the list of its floats.
///
/// The floats come in the order of the fields and items, and passive fields are left out. A value and its tangent have
/// the same order.
///
/// A float behind a `&`, or in an `Rc` or `Arc` that is shared, cannot be changed: `step` and `unflatten` panic.
// Apart from `Differentiable`, so that a bound on that trait does not make a user's own `step` ambiguous.
pub trait Parameters: Differentiable {
    /// One step of gradient descent: subtracts `rate` times `tangent` from this value.
    ///
    /// # Panics
    ///
    /// If the tangent differs from the value in a length or a variant, unless it is all zero.
    #[track_caller]
    fn step(&mut self, tangent: &Self::Tangent, rate: impl Scalar) {
        if let Some(mismatch) = tangent.tangent_mismatch(&self.zero_tangent()) {
            assert!(is_all_zero(tangent), "{}", mismatch.between("the tangent", "the value"));
            return;
        }
        let rate = rate.widened();
        update(self, &tangent.to_flat(), |value, slope| value - rate * slope);
    }

    /// The number of floats.
    fn flat_len(&self) -> usize {
        let mut len = 0;
        self.visit_floats(&mut |_| len += 1);
        len
    }

    /// The floats, in a new vector.
    fn to_flat(&self) -> Vec<f64> {
        let mut flat = vec![0.0; self.flat_len()];
        self.flatten_into(&mut flat);
        flat
    }

    /// Copies the floats to `flat`.
    ///
    /// # Panics
    ///
    /// If `flat` does not have the length [`flat_len`](Self::flat_len).
    #[track_caller]
    fn flatten_into<T: Scalar>(&self, flat: &mut [T]) {
        check_len(self, flat.len());
        let mut entries = flat.iter_mut();
        self.visit_floats(&mut |value| {
            if let Some(entry) = entries.next() {
                *entry = T::narrowed(value);
            }
        });
    }

    /// Overwrites the floats with those of `flat`. Lengths, variants and passive fields stay as they are.
    ///
    /// # Panics
    ///
    /// If `flat` does not have the length [`flat_len`](Self::flat_len).
    #[track_caller]
    fn unflatten<T: Scalar>(&mut self, flat: &[T]) {
        update(self, flat, |_, entry| entry);
    }
}

impl<P: Differentiable + ?Sized> Parameters for P {}

/// Replaces each float of `parameters` with `combine` of it and its entry in `flat`.
#[track_caller]
fn update<P: Parameters + ?Sized>(parameters: &mut P, flat: &[impl Scalar], combine: impl Fn(f64, f64) -> f64) {
    check_len(parameters, flat.len());
    let mut entries = flat.iter();
    parameters.visit_floats_mut(&mut |value| {
        if let Some(entry) = entries.next() {
            *value = combine(*value, entry.widened());
        }
    });
}

#[track_caller]
fn check_len<P: Parameters + ?Sized>(parameters: &P, found: usize) {
    let expected = parameters.flat_len();
    assert!(expected == found, "the value has {expected} floats, but the slice has {found}");
}
