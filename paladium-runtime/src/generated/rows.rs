//! The rule table at run time, for floats that the macro could not tell from a user's type.

use super::{DotSlot, Dots, Mode, Outlet, Record, Saved, SavedDots, Slot, Tape, Witness, callee, empty};
use crate::{Differentiable, Scalar, Tangent};

/// An argument of a row: a float, an `i32`, or `()` where the row has fewer.
pub trait Operand: Differentiable<Tangent: Record> + Record {
    /// Stands for one that no partial reads.
    fn unread() -> Self;
}

impl<T: Scalar> Operand for T {
    #[inline(always)]
    fn unread() -> T {
        T::zero()
    }
}

impl Operand for i32 {
    #[inline(always)]
    fn unread() -> i32 {
        0
    }
}

impl Operand for () {
    #[inline(always)]
    fn unread() {}
}

impl Record for () {
    const WORDS: usize = 0;

    #[inline(always)]
    fn write_words(self, _: &mut [u64]) {}

    #[inline(always)]
    fn read_words(_: &[u64]) {}
}

/// The arguments of the row `R`.
pub type Arguments<R, T> = (T, <R as Row<T>>::Second, <R as Row<T>>::Third);

/// The tangents of those arguments.
pub type Tangents<R, T> = <Arguments<R, T> as Differentiable>::Tangent;

/// A row of the rule table. The macro crate writes one for each.
pub trait Row<T: Scalar> {
    /// The type of its second argument.
    type Second: Operand;
    /// The type of its third argument.
    type Third: Operand;
    /// Whether its partials read each argument, and then the result.
    const READS: [bool; 4];
    /// The row itself, if it is one instruction on one argument, and so costs less to repeat than to save.
    const REPEAT: Option<fn(T) -> T>;

    /// `factor` times each partial.
    fn partials(mode: impl Mode, args: Arguments<Self, T>, result: T, factor: T) -> Tangents<Self, T>;

    /// The dot of the result.
    fn dot(mode: impl Mode, args: Arguments<Self, T>, result: T, dots: Tangents<Self, T>) -> T;

    /// `factor` times the dot of each partial.
    fn partial_dots(
        mode: impl Mode,
        args: Arguments<Self, T>,
        result: T,
        dots: Tangents<Self, T>,
        factor: T,
    ) -> Tangents<Self, T>;
}

/// Saves what a row's partials read and will not be given.
#[inline(always)]
pub(super) fn push<R: Row<T>, T: Scalar>(tape: &mut Tape, given: [bool; 3], (a, b, c): Arguments<R, T>, result: T) {
    #[inline(always)]
    fn save(tape: &mut Tape, is_needed: bool, value: impl Record) {
        if is_needed {
            tape.push(value);
        }
    }
    save(tape, R::READS[0] && !given[0], a);
    save(tape, R::READS[1] && !given[1], b);
    save(tape, R::READS[2] && !given[2], c);
    save(tape, R::READS[3] && !(given[0] && R::REPEAT.is_some()), result);
}

/// The adjoints of a row's arguments.
#[inline(always)]
pub(super) fn pull<R: Row<T>, T: Scalar>(
    mode: impl Mode,
    saved: &mut Saved,
    (a, b, c): (Option<T>, Option<R::Second>, Option<R::Third>),
    seed: T,
) -> Tangents<R, T> {
    #[inline(always)]
    fn load<V: Operand>(saved: &mut Saved, is_read: bool, again: Option<V>) -> V {
        match again {
            Some(value) => value,
            None if is_read => saved.pop(),
            None => V::unread(),
        }
    }
    let result = load(saved, R::READS[3], R::REPEAT.zip(a).map(|(row, a)| row(a)));
    let c = load(saved, R::READS[2], c);
    let b = load(saved, R::READS[1], b);
    R::partials(mode, (load(saved, R::READS[0], a), b, c), result, seed)
}

/// The dots of a row's result, from the `dots` of its arguments. If it `records`, it saves all of them.
#[inline(always)]
pub(super) fn push_dots<R: Row<T>, T: Scalar, const K: usize>(
    mode: impl Mode,
    (records, tape, dot_tape): (bool, &mut Tape, &mut Dots<K, Tape>),
    (args, result): (Arguments<R, T>, T),
    mut dots: impl FnMut(usize) -> Tangents<R, T>,
) -> Dots<K, T> {
    if records {
        tape.push((args, result));
    }
    dot_tape.along().each(
        #[inline(always)]
        |direction| {
            let dots = dots(direction);
            if records {
                dot_tape[direction].push(dots);
            }
            R::dot(mode, args, result, dots)
        },
    )
}

/// The adjoints of a row's arguments, and their dots.
#[inline(always)]
pub(super) fn pull_dots<R: Row<T>, T: Scalar>(
    mode: impl Mode,
    (saved, saved_dots): (&mut Saved, &mut SavedDots),
    (seed, seed_dot): (T, T),
) -> (Tangents<R, T>, Tangents<R, T>) {
    let (args, result) = saved.pop();
    let mut dots = R::partials(mode, args, result, seed_dot);
    dots.add_tangent(R::partial_dots(mode, args, result, saved_dots.pop(), seed));
    (R::partials(mode, args, result, seed), dots)
}

/// A copy of one direction's dot among those that a slot gave.
#[inline(always)]
pub(super) fn dot_along<D: Tangent, const K: usize>(dots: &Option<Dots<K, &mut D>>, direction: usize) -> D {
    dots.as_ref().map_or_else(empty, |dots| dots[direction].clone())
}

/// Adds to a tangent, if it is wanted.
#[inline(always)]
pub(super) fn add_to<D: Tangent>(sum: Option<&mut D>, term: D) {
    if let Some(sum) = sum {
        sum.add_tangent(term);
    }
}

callee! {
    /// The method of floats that is the row `R`, which has `ARITY` arguments.
    RowMethod[R, const ARITY: usize][R, ARITY] of R
}

impl<R, const ARITY: usize> RowMethod<R, ARITY> {
    /// It has no effects.
    #[inline(always)]
    pub fn is_repeatable<T>(self, _: Witness<T>, _: super::Query) -> bool {
        true
    }
}

macro_rules! methods {
    ($($arity:literal: ($($arg:ident $at:tt $ty:ident),*) ($($missing:ident $absent:ident),*);)*) => {$(
        #[allow(missing_docs, clippy::too_many_arguments, reason = "these are the contract's functions")]
        impl<R> RowMethod<R, $arity> {
            #[inline(always)]
            pub fn forward<T: Scalar>(
                self,
                plain: impl FnOnce(T, $(R::$ty),*) -> T,
                _: Witness<T>,
                _: impl Mode,
                tape: &mut Tape,
                given: [bool; $arity],
                a: T,
                $($arg: R::$ty,)*
            ) -> T
            where
                R: Row<T, $($absent = ()),*>,
            {
                $(let $missing = ();)*
                let result = plain(a, $($arg),*);
                push::<R, T>(tape, core::array::from_fn(|at| at >= $arity || given[at]), (a, $($arg,)* $($missing),*), result);
                result
            }

            #[inline(always)]
            pub fn backward<T: Scalar>(
                self,
                _: Witness<T>,
                mode: impl Mode,
                saved: &mut Saved,
                (a, $($arg,)*): (Option<T>, $(Option<R::$ty>,)*),
                mut slots: (impl Slot<T>, $(impl Slot<<R::$ty as Differentiable>::Tangent>,)*),
                seed: T,
            ) where
                R: Row<T, $($absent = ()),*>,
            {
                $(let $missing = Some(());)*
                let adjoints = pull::<R, T>(mode, saved, (a, $($arg,)* $($missing),*), seed);
                add_to(slots.0.tangent(0), adjoints.0);
                $(add_to(slots.$at.tangent(0), adjoints.$at);)*
            }

            #[inline(always)]
            pub fn forward_dots<T: Scalar, const K: usize>(
                self,
                plain: impl FnOnce(T, $(R::$ty),*) -> T,
                _: Witness<T>,
                mode: impl Mode,
                tape: &mut Tape,
                _: [bool; $arity],
                a: T,
                $($arg: R::$ty,)*
                records: bool,
                dot_tape: &mut Dots<K, Tape>,
                mut dots: (impl DotSlot<K, T>, $(impl DotSlot<K, <R::$ty as Differentiable>::Tangent>,)*),
                result_dot: impl Outlet<K, T, false>,
            ) -> T
            where
                R: Row<T, $($absent = ()),*>,
            {
                $(let $missing = ();)*
                let (args, result) = ((a, $($arg,)* $($missing),*), plain(a, $($arg),*));
                let dots = (dots.0.dots(0), $(dots.$at.dots(0),)*);
                let along = |direction| (dot_along(&dots.0, direction), $(dot_along(&dots.$at, direction),)* $($missing),*);
                result_dot.fill(push_dots::<R, T, K>(mode, (records, tape, dot_tape), (args, result), along));
                result
            }

            #[inline(always)]
            pub fn backward_dots<T: Scalar>(
                self,
                _: Witness<T>,
                mode: impl Mode,
                saved: &mut Saved,
                _: (Option<T>, $(Option<R::$ty>,)*),
                mut slots: (impl Slot<T>, $(impl Slot<<R::$ty as Differentiable>::Tangent>,)*),
                seed: T,
                saved_dots: &mut SavedDots,
                _: impl Sized,
                mut slot_dots: (impl Slot<T>, $(impl Slot<<R::$ty as Differentiable>::Tangent>,)*),
                seed_dot: T,
            ) where
                R: Row<T, $($absent = ()),*>,
            {
                let (adjoints, dots) = pull_dots::<R, T>(mode, (saved, saved_dots), (seed, seed_dot));
                add_to(slots.0.tangent(0), adjoints.0);
                add_to(slot_dots.0.tangent(0), dots.0);
                $(add_to(slots.$at.tangent(0), adjoints.$at); add_to(slot_dots.$at.tangent(0), dots.$at);)*
            }
        }
    )*};
}
methods! {
    1: () (b Second, c Third);
    2: (b 1 Second) (c Third);
    3: (b 1 Second, c 2 Third) ();
}
