//! `sum` and `product` into a type that the macro cannot see. Each is an [`Operator`] whose one operand is a `Vec` of
//! the items.

use alloc::vec::Vec;
use core::iter::{Product, Sum};

use super::{DotPair, Items, Mode, Operator, Outlet, Pair, Primitive, Saved, SavedDots, Tape, Tapes, empty};
use crate::{Differentiable, Tangent};

/// The `Op` of `sum`.
pub enum Summation {}

/// The `Op` of `product`.
pub enum Multiplication {}

/// `Sum`, as a function that has a derivative in its argument.
pub trait SumOf<Item>: Sum<Item> {
    /// The sum of the items.
    fn total_of(items: Vec<Item>) -> Self {
        items.into_iter().sum()
    }
}

impl<Item, Y: Sum<Item>> SumOf<Item> for Y {}

/// The same for `Product`.
pub trait ProductOf<Item>: Product<Item> {
    /// The product of the items.
    fn total_of(items: Vec<Item>) -> Self {
        items.into_iter().product()
    }
}

impl<Item, Y: Product<Item>> ProductOf<Item> for Y {}

/// Adds `term` to the first `len` of `tangents`, if they are wanted.
#[inline(always)]
fn add_to_each<D: Tangent>(tangents: Option<&mut Vec<D>>, len: usize, term: &D) {
    let each = tangents.into_iter().flat_map(|tangents| &mut tangents.at_least(len)[..len]);
    each.for_each(|tangent| tangent.add_tangent(term.clone()));
}

/// A type whose `Sum` only adds, or a reference to one.
pub trait Summand {
    /// The type of the sum.
    type Total;
}

// A type that the macro took for a user's may turn out to be an alias of a number.
impl<T: Primitive> Summand for T {
    type Total = T::Bare;
}

#[diagnostic::do_not_recommend]
impl<Item, T> Operator<Summation, (), T> for Vec<Item>
where
    Item: Summand<Total = T> + Differentiable,
    T: Differentiable<Tangent = Item::Tangent>,
{
    #[inline(always)]
    fn operate(
        plain: impl FnOnce(Self, ()) -> T,
        _: impl Mode,
        tape: &mut Tape,
        _: [bool; 2],
        items: Self,
        (): (),
    ) -> T {
        tape.push(items.len());
        plain(items, ())
    }

    #[inline(always)]
    fn operate_back(
        _: impl Mode,
        saved: &mut Saved,
        _: (Option<Self>, Option<()>),
        slots: Pair<Self, ()>,
        seed: T::Tangent,
    ) {
        add_to_each(slots.0, saved.pop(), &seed);
    }

    #[inline(always)]
    fn operate_dots<const K: usize>(
        plain: impl FnOnce(Self, ()) -> T,
        _: impl Mode,
        (records, tape, dot_tape): Tapes<K>,
        _: [bool; 2],
        (items, ()): (Self, ()),
        (dots, _): DotPair<K, Self, ()>,
        result_dot: impl Outlet<K, T::Tangent, false>,
    ) -> T {
        if records {
            tape.push(items.len());
        }
        result_dot.fill(dot_tape.along().each(|direction| {
            let mut total: T::Tangent = empty();
            dots.iter().flat_map(|dots| dots[direction].iter()).for_each(|dot| total.add_tangent(dot.clone()));
            total
        }));
        plain(items, ())
    }

    #[inline(always)]
    fn operate_back_dots(
        _: impl Mode,
        (saved, _): (&mut Saved, &mut SavedDots),
        _: (Option<Self>, Option<()>),
        _: Pair<Self, ()>,
        [slots, slot_dots]: [Pair<Self, ()>; 2],
        (seed, seed_dot): (T::Tangent, T::Tangent),
    ) {
        let len = saved.pop();
        add_to_each(slots.0, len, &seed);
        add_to_each(slot_dots.0, len, &seed_dot);
    }

    #[inline(always)]
    fn operates_purely(_: super::Query) -> bool {
        true
    }
}
