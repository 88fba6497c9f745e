//! Reaching the parts of a tangent, which come into being when they are first reached.

use crate::{Scalar, Tangent};

/// The tangent of a sequence.
#[diagnostic::on_unimplemented(
    message = "Paladium cannot index this value, whose tangent is `{Self}`",
    note = "differentiated values can be indexed in arrays, slices and `Vec`s"
)]
pub trait Items {
    /// The tangent of an item.
    type Item: Tangent;

    /// The items, of which there are at least `len` if the sequence can grow.
    fn at_least(&mut self, len: usize) -> &mut [Self::Item];
}

impl<D: Tangent> Items for Vec<D> {
    type Item = D;

    #[inline(always)]
    fn at_least(&mut self, len: usize) -> &mut [D] {
        if self.len() < len {
            grow(self, len);
        }
        self
    }
}

#[cold]
#[inline(never)]
fn grow<D: Tangent>(items: &mut Vec<D>, len: usize) {
    items.resize_with(len, D::empty_tangent);
}

impl<D: Tangent> Items for [D] {
    type Item = D;

    #[inline(always)]
    fn at_least(&mut self, _: usize) -> &mut [D] {
        self
    }
}

impl<D: Tangent, const N: usize> Items for [D; N] {
    type Item = D;

    #[inline(always)]
    fn at_least(&mut self, _: usize) -> &mut [D] {
        self
    }
}

/// One item's tangent.
#[inline(always)]
pub fn at<S: Items + ?Sized>(items: &mut S, index: usize) -> &mut S::Item {
    &mut items.at_least(index + 1)[index]
}

/// The tangents of `len` items from `start`.
#[inline(always)]
pub fn span<S: Items + ?Sized>(items: &mut S, start: usize, len: usize) -> &mut [S::Item] {
    &mut items.at_least(start + len)[start..][..len]
}

/// The tangent of what `Some` or `Ok` holds.
#[inline(always)]
pub fn payload_tangent<D: Tangent>(tangent: &mut Option<D>) -> &mut D {
    tangent.get_or_insert_with(D::empty_tangent)
}

/// A zero with no shape.
#[inline(always)]
pub fn empty<D: Tangent>() -> D {
    D::empty_tangent()
}

/// A tangent, leaving zero in its place.
#[inline(always)]
pub fn take<D: Tangent>(tangent: &mut D) -> D {
    core::mem::replace(tangent, D::empty_tangent())
}

/// `sum += term`.
#[inline(always)]
pub fn add<D: Tangent>(sum: &mut D, term: D) {
    sum.add_tangent(term);
}

/// `sum += term`, where the two may be different kinds of sequence.
#[inline(always)]
pub fn add_items<D: Tangent>(sum: &mut (impl Items<Item = D> + ?Sized), mut term: impl Items<Item = D>) {
    let term = term.at_least(0);
    for (sum, term) in sum.at_least(term.len()).iter_mut().zip(term) {
        sum.add_tangent(take(term));
    }
}

/// The sum of the items, which become zero.
#[inline(always)]
pub fn total<S: Items + ?Sized>(items: &mut S) -> S::Item {
    let mut sum = S::Item::empty_tangent();
    items.at_least(0).iter_mut().for_each(|item| sum.add_tangent(take(item)));
    sum
}

/// `tangent * factor`.
#[inline(always)]
pub fn scaled<D: Tangent>(mut tangent: D, factor: impl Scalar) -> D {
    tangent.scale_tangent(factor.widened());
    tangent
}
