//! Reaching the parts of a tangent, which come into being when they are first reached.

use alloc::boxed::Box;
use alloc::vec::Vec;

use super::{Sink, sink};
use crate::{Scalar, Tangent};

/// The tangent of a sequence.
#[diagnostic::on_unimplemented(
    message = "Paladium took this value for an array, a slice or a `Vec`, but its tangent is `{Self}`",
    note = "if it has a type of your own, write that type on a `let`"
)]
pub trait Items {
    /// The tangent of an item, or [`Sink`].
    type Item;

    /// The items, of which there are at least `len` if the sequence can grow.
    fn at_least(&mut self, len: usize) -> &mut [Self::Item];

    /// Drops the items from `len` on, if the sequence can shrink.
    #[inline(always)]
    fn at_most(&mut self, _len: usize) {}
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

    #[inline(always)]
    fn at_most(&mut self, len: usize) {
        self.truncate(len);
    }
}

#[cold]
#[inline(never)]
fn grow<D: Tangent>(items: &mut Vec<D>, len: usize) {
    items.resize_with(len, D::empty_tangent);
}

impl<D> Items for [D] {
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

/// The tangent of an `Option` or a `Result`.
#[diagnostic::on_unimplemented(
    message = "Paladium took this value for an `Option` or a `Result`, but its tangent is `{Self}`",
    note = "if it has a type of your own, write that type on a `let`"
)]
pub trait Optional {
    /// The tangent of what `Some` or `Ok` holds, or [`Sink`].
    type Payload;

    /// That tangent.
    fn payload_part(&mut self) -> &mut Self::Payload;
}

impl<D: Tangent> Optional for Option<D> {
    type Payload = D;

    #[inline(always)]
    fn payload_part(&mut self) -> &mut D {
        self.get_or_insert_with(D::empty_tangent)
    }
}

/// The tangent of what `Some` or `Ok` holds.
#[inline(always)]
pub fn payload_tangent<D: Optional>(tangent: &mut D) -> &mut D::Payload {
    tangent.payload_part()
}

macro_rules! sinks {
    ($($empty:ty),*) => {$(
        impl Items for $empty {
            type Item = Sink;

            #[inline(always)]
            fn at_least(&mut self, len: usize) -> &mut [Sink] {
                &mut Box::leak(Box::new([Sink; usize::MAX]))[..len]
            }
        }

        impl Optional for $empty {
            type Payload = Sink;

            #[inline(always)]
            fn payload_part(&mut self) -> &mut Sink {
                sink()
            }
        }
    )*};
}
sinks!(Sink, ());

/// Where a `D` is kept: in a `D`, or not at all.
#[diagnostic::on_unimplemented(
    message = "Paladium cannot carry a derivative of type `{D}` to this value, whose tangent is `{Self}`",
    note = "every type on the way needs `#[derive(Differentiable)]`"
)]
pub trait Part<D> {
    /// The tangent, if it is kept.
    fn kept(&mut self) -> Option<&mut D>;
}

#[diagnostic::do_not_recommend]
impl<D: Tangent> Part<D> for D {
    #[inline(always)]
    fn kept(&mut self) -> Option<&mut D> {
        Some(self)
    }
}

#[diagnostic::do_not_recommend]
impl<D> Part<D> for Sink {
    #[inline(always)]
    fn kept(&mut self) -> Option<&mut D> {
        None
    }
}

/// A part that can be made zero, whatever its type.
pub trait Clear {
    /// Makes it zero.
    fn clear_part(&mut self);
}

impl<D: Tangent> Clear for D {
    #[inline(always)]
    fn clear_part(&mut self) {
        *self = D::empty_tangent();
    }
}

impl Clear for Sink {
    #[inline(always)]
    fn clear_part(&mut self) {}
}

/// A copy of a part.
#[inline(always)]
pub fn peek<D: Tangent>(part: &mut impl Part<D>) -> D {
    part.kept().map_or_else(D::empty_tangent, |tangent| tangent.clone())
}

/// A part, leaving zero in its place.
#[inline(always)]
pub fn take_part<D: Tangent>(part: &mut impl Part<D>) -> D {
    part.kept().map_or_else(D::empty_tangent, take)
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
pub fn add<D: Tangent>(sum: &mut impl Part<D>, term: D) {
    if let Some(sum) = sum.kept() {
        sum.add_tangent(term);
    }
}

/// `sum += term`, where the two may be different kinds of sequence.
#[inline(always)]
pub fn add_items<D: Tangent>(sum: &mut (impl Items<Item: Part<D>> + ?Sized), mut term: impl Items<Item = D>) {
    let term = term.at_least(0);
    for (sum, term) in sum.at_least(term.len()).iter_mut().zip(term) {
        add(sum, take(term));
    }
}

/// The sum of the items, which become zero.
#[inline(always)]
pub fn total<S: Items<Item: Tangent> + ?Sized>(items: &mut S) -> S::Item {
    let mut sum = S::Item::empty_tangent();
    items.at_least(0).iter_mut().for_each(|item| sum.add_tangent(take(item)));
    sum
}

/// `tangent * factor`.
#[inline(always)]
pub fn scaled<D: Tangent>(mut tangent: D, factor: impl Scalar) -> D {
    tangent.scale_tangent(factor);
    tangent
}
