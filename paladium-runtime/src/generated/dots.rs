//! Dots: the derivatives that forward mode carries beside the values, along each of a set of directions.

use alloc::vec::Vec;
use core::ops::{Index, IndexMut, Range};

use super::{Discard, Items, Part, Sink, Slot, Witness, at, empty, peek, take};
use crate::{Scalar, Tangent};

/// The number of directions that stands for any number. Their dots are on the heap.
pub const MANY: usize = 0;

/// `K` directions, or with [`MANY`] as many as it says.
#[derive(Clone, Copy)]
pub struct Directions<const K: usize>(usize);

impl<const K: usize> Directions<K> {
    /// `count` directions, of which there must be at least one. Only [`MANY`] looks at it.
    #[inline(always)]
    pub fn new(count: usize) -> Self {
        Directions(count)
    }

    /// How many there are.
    #[inline(always)]
    pub fn count(self) -> usize {
        if K == MANY { self.0 } else { K }
    }

    /// Their positions.
    #[inline(always)]
    pub fn all(self) -> Range<usize> {
        0..self.count()
    }

    /// `part` of each, in order.
    #[inline(always)]
    pub fn each<D>(self, mut part: impl FnMut(usize) -> D) -> Dots<K, D> {
        let few = core::array::from_fn(&mut part);
        Dots { few, many: if K == MANY { self.all().map(part).collect() } else { Vec::new() } }
    }

    /// Dots of zero.
    #[inline(always)]
    pub fn zeros<D: Tangent>(self, _: Witness<D>) -> Dots<K, D> {
        self.each(|_| empty())
    }
}

/// A `D` for each of `K` directions.
// With an associated type in place of the two fields, dots that are references would borrow until they are dropped.
pub struct Dots<const K: usize, D> {
    few: [D; K],
    many: Vec<D>,
}

/// `part`, along the only direction.
#[inline(always)]
pub fn one<D>(part: D) -> Dots<1, D> {
    Dots { few: [part], many: Vec::new() }
}

impl<D> Dots<1, D> {
    /// The only part.
    #[inline(always)]
    pub fn only(self) -> D {
        let [part] = self.few;
        part
    }
}

impl<const K: usize, D> Dots<K, D> {
    /// The directions.
    #[inline(always)]
    pub fn along(&self) -> Directions<K> {
        Directions(self.many.len())
    }

    /// What `part` makes of each.
    #[inline(always)]
    pub fn parts<'a, R>(&'a mut self, mut part: impl FnMut(&'a mut D) -> R) -> Dots<K, R> {
        let few = self.few.each_mut().map(&mut part);
        Dots { few, many: if K == MANY { self.many.iter_mut().map(part).collect() } else { Vec::new() } }
    }

    /// A reference to each.
    #[inline(always)]
    pub fn lend(&mut self) -> Dots<K, &mut D> {
        self.parts(|part| part)
    }
}

impl<const K: usize, D> Index<usize> for Dots<K, D> {
    type Output = D;

    #[inline(always)]
    fn index(&self, direction: usize) -> &D {
        if K == MANY { &self.many[direction] } else { &self.few[direction] }
    }
}

impl<const K: usize, D> IndexMut<usize> for Dots<K, D> {
    #[inline(always)]
    fn index_mut(&mut self, direction: usize) -> &mut D {
        if K == MANY { &mut self.many[direction] } else { &mut self.few[direction] }
    }
}

/// Where a callee finds the dots of one argument, as `D`s: a [`Slot`] for each direction.
#[diagnostic::on_unimplemented(
    message = "the derivative in this argument is a `{D}`, which Paladium cannot find in `{Self}`",
    note = "pass a value of the parameter's own type, and write that type on its `let`"
)]
pub trait DotSlot<const K: usize, D: ?Sized> {
    /// The dots, unless they are zero. That of a sequence has `len` items.
    fn dots(&mut self, len: usize) -> Option<Dots<K, &mut D>>;
}

#[diagnostic::do_not_recommend]
impl<const K: usize, D: ?Sized> DotSlot<K, D> for Discard {
    #[inline(always)]
    fn dots(&mut self, _: usize) -> Option<Dots<K, &mut D>> {
        None
    }
}

#[diagnostic::do_not_recommend]
impl<const K: usize, D: ?Sized, S: DotSlot<K, D>> DotSlot<K, D> for Option<S> {
    #[inline(always)]
    fn dots(&mut self, len: usize) -> Option<Dots<K, &mut D>> {
        self.as_mut()?.dots(len)
    }
}

#[diagnostic::do_not_recommend]
impl<const K: usize, D: ?Sized, S: Slot<D>> DotSlot<K, D> for Dots<K, S> {
    #[inline(always)]
    fn dots(&mut self, len: usize) -> Option<Dots<K, &mut D>> {
        self[0].tangent(len)?;
        Some(self.parts(
            #[inline(always)]
            |slot| slot.tangent(len).expect("all directions have dots, or none has"),
        ))
    }
}

/// The dots of an argument, and whether it has any. If it has none, zeros in `spare` stand in.
#[inline(always)]
pub fn open_dots<'a, const K: usize, D: Tangent>(
    along: Directions<K>,
    slot: &'a mut impl DotSlot<K, D>,
    spare: &'a mut Option<Dots<K, D>>,
) -> (Dots<K, &'a mut D>, bool) {
    match slot.dots(0) {
        Some(dots) => (dots, true),
        None => (spare.insert(along.each(|_| empty())).lend(), false),
    }
}

/// The dots of a sequence of `len` items, and whether it has any.
#[inline(always)]
pub fn open_item_dots<const K: usize, D>(
    along: Directions<K>,
    slot: &mut impl DotSlot<K, [D]>,
    len: usize,
) -> (Dots<K, &mut [D]>, bool) {
    match slot.dots(len) {
        Some(dots) => (dots, true),
        None => (along.each(|_| Default::default()), false),
    }
}

/// A slot that is passed on, and used again afterwards.
pub struct Lent<'a, S>(pub &'a mut S);

#[diagnostic::do_not_recommend]
impl<D: ?Sized, S: Slot<D>> Slot<D> for Lent<'_, S> {
    #[inline(always)]
    fn tangent(&mut self, len: usize) -> Option<&mut D> {
        self.0.tangent(len)
    }
}

/// Where a callee puts the dots of its result. With `AUX`, the result has an extra part, whose dots stay zero.
pub trait Outlet<const K: usize, D, const AUX: bool> {
    /// Takes them.
    fn fill(self, dots: Dots<K, D>);
}

impl<const K: usize, D, const AUX: bool> Outlet<K, D, AUX> for Discard {
    #[inline(always)]
    fn fill(self, _: Dots<K, D>) {}
}

macro_rules! outlets {
    ($([$($extra:ident)?] $whole:ty, $part:ty, $aux:literal, |$dot:ident| $widen:expr;)*) => {$(
        impl<const K: usize, D: Tangent, $($extra: Tangent)?> Outlet<K, $part, $aux> for Dots<K, &mut $whole> {
            #[inline(always)]
            fn fill(mut self, mut dots: Dots<K, $part>) {
                for direction in self.along().all() {
                    let $dot = take(&mut dots[direction]);
                    *self[direction] = $widen;
                }
            }
        }
    )*};
}
outlets! {
    [] D, D, false, |dot| dot;
    [X] (D, X), D, true, |dot| (dot, empty());
    [X] Option<(D, X)>, Option<D>, true, |dot| dot.map(|dot| (dot, empty()));
}

/// `part = dot`, if the part keeps one.
#[inline(always)]
pub fn put<D>(part: &mut impl Part<D>, dot: D) {
    if let Some(part) = part.kept() {
        *part = dot;
    }
}

/// A copy of `items`, which may be another kind of sequence.
#[inline(always)]
pub fn peek_items<D: Tangent + Items<Item: Tangent>>(items: &mut (impl Items<Item: Part<D::Item>> + ?Sized)) -> D {
    let (mut copy, items) = (D::empty_tangent(), items.at_least(0));
    for (copy, item) in copy.at_least(items.len()).iter_mut().zip(items) {
        *copy = peek(item);
    }
    copy
}

/// The dot of a `Vec` whose items have the dots `D`.
pub trait Appends<D> {
    /// Takes the dot of an item that is pushed when there are `len`.
    fn append_dot(&mut self, len: usize, dot: D);
}

impl<D: Tangent> Appends<D> for Vec<D> {
    #[inline(always)]
    fn append_dot(&mut self, len: usize, dot: D) {
        if self.len() == len { self.push(dot) } else { *at(self, len) = dot }
    }
}

impl<D> Appends<D> for Sink {
    #[inline(always)]
    fn append_dot(&mut self, _: usize, _: D) {}
}

impl<D> Appends<D> for () {
    #[inline(always)]
    fn append_dot(&mut self, _: usize, _: D) {}
}

/// The dot of a number of unknown type: a float, or the empty tangent of an integer.
pub trait NumberDot {
    /// The dot of that number as a `T`.
    fn cast_dot<T: Scalar>(self) -> T;
}

impl<D: Scalar> NumberDot for D {
    #[inline(always)]
    fn cast_dot<T: Scalar>(self) -> T {
        super::cast(self)
    }
}

impl NumberDot for () {
    #[inline(always)]
    fn cast_dot<T: Scalar>(self) -> T {
        empty()
    }
}
