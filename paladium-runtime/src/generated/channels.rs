//! How a nested derivative reaches each parameter of its function: the kind of slot, and the way to save the argument.
//!
//! The macro names one [`Channel`] for each parameter, which lets the sweeps in `nested` be written once for all.

use alloc::borrow::ToOwned;
use alloc::vec::Vec;
use core::marker::PhantomData;

use super::{
    Directions, DotSlot, Dots, PartialSlot, PassiveSlot, Record, Saved, Slot, Tape, add_items, add_to, filled, take,
};
use crate::{Differentiable, Scalar, Tangent};

/// A parameter whose slot is of the kind `S`, and whose argument is saved in the way `K`.
pub struct Channel<S, K>(PhantomData<(S, K)>);

/// The kinds of slot, and the ways to save an argument.
pub mod channel {
    /// A slot that takes no derivative.
    pub enum Passive {}
    /// A slot for the whole tangent.
    pub enum Whole {}
    /// A slot for the items of a sequence.
    pub enum Items {}
    /// A slot for a tangent of which only some fields are complete.
    pub enum Partial {}

    /// A scalar is saved as it is.
    pub enum Word {}
    /// A slice of floats is copied.
    pub enum Floats {}
    /// Nothing else is saved.
    pub enum Lost {}
}
use channel::{Floats, Items, Lost, Partial, Passive, Whole, Word};

/// Channels that add the tangents `D` to the slots `S`.
pub trait Delivers<S, D> {
    /// Adds them.
    fn deliver(slots: S, tangents: D);
}

/// Channels that read the dots `D` of the arguments `A` from the slots `S`.
pub trait Gathers<const K: usize, S, A, D> {
    /// Zeros in the shape of the arguments.
    fn zeros(args: &A) -> D;

    /// The dots, in that shape.
    fn gather(along: Directions<K>, slots: S, args: &A) -> Dots<K, D>;
}

/// Channels that save the arguments `A`.
pub trait Saves<A> {
    /// Whether all that are not `given` can be saved.
    fn can_save(given: &[bool]) -> bool;

    /// Saves those.
    fn save(args: &A, given: &[bool], tape: &mut Tape);
}

/// Channels that make the arguments `A` of what is supplied `Again` and what is on a tape that lives for `'t`.
pub trait Loads<'t, Again, A> {
    /// The arguments.
    fn load(again: Again, saved: &mut Saved<'t>) -> A;
}

macro_rules! deliveries {
    ($([$($generics:tt)*] $kind:ty, $tangent:ty, |$slot:pat_param, $term:pat_param| $body:expr;)*) => {$(
        impl<K, $($generics)*> Delivers<S, $tangent> for Channel<$kind, K> {
            #[inline(always)]
            fn deliver($slot: S, $term: $tangent) {
                $body
            }
        }
    )*};
}
deliveries! {
    [S: PassiveSlot] Passive, (), |_, ()| ();
    [S: Slot<D>, D: Tangent] Whole, D, |mut slot, term| add_to(slot.tangent(0), term);
    [S: Slot<D> + PartialSlot, D: Tangent] Partial, D, |mut slot, term| add_to(slot.tangent(0), term);
    [S: Slot<[D]>, D: Tangent] Items, Vec<D>, |mut slot, term| if let Some(sum) = slot.tangent(term.len()) {
        add_items(sum, term);
    };
}

impl<const K: usize, Way, S, A> Gathers<K, S, A, ()> for Channel<Passive, Way> {
    #[inline(always)]
    fn zeros(_: &A) {}

    #[inline(always)]
    fn gather(along: Directions<K>, _: S, _: &A) -> Dots<K, ()> {
        along.each(|_| ())
    }
}

macro_rules! gatherings {
    ($($kind:ty, $target:ty, $tangent:ty, |$zero:pat_param| $len:expr;)*) => {$(
        impl<const K: usize, Way, S, A, D> Gathers<K, S, A, $tangent> for Channel<$kind, Way>
        where
            S: DotSlot<K, $target>,
            A: Differentiable<Tangent = $tangent>,
            D: Tangent,
        {
            #[inline(always)]
            fn zeros(arg: &A) -> $tangent {
                arg.zero_tangent()
            }

            #[inline(always)]
            fn gather(along: Directions<K>, mut slot: S, arg: &A) -> Dots<K, $tangent> {
                let zero = arg.zero_tangent();
                let $zero = &zero;
                let dots = slot.dots($len);
                along.each(|at| filled(zero.clone(), dots.as_ref().map(|dots| (*dots[at]).to_owned())))
            }
        }
    )*};
}
gatherings! {
    Whole, D, D, |_| 0;
    Partial, D, D, |_| 0;
    Items, [D], Vec<D>, |zero| zero.len();
}

macro_rules! savings {
    ($([$($generics:tt)*] $way:ty, $arg:ty, $can:literal, |$value:pat_param, $tape:pat_param| $save:expr, |$saved:pat_param| $load:expr;)*) => {$(
        impl<'a, S, $($generics)*> Saves<$arg> for Channel<S, $way> {
            #[inline(always)]
            fn can_save(given: &[bool]) -> bool {
                $can || given[0]
            }

            #[inline(always)]
            fn save($value: &$arg, given: &[bool], $tape: &mut Tape) {
                if !given[0] {
                    $save
                }
            }
        }

        impl<'a, 't: 'a, S, $($generics)*> Loads<'t, Option<$arg>, $arg> for Channel<S, $way> {
            #[inline(always)]
            fn load(again: Option<$arg>, $saved: &mut Saved<'t>) -> $arg {
                again.unwrap_or_else(|| $load)
            }
        }
    )*};
}
savings! {
    [A: Record] Word, A, true, |value, tape| tape.push(*value), |saved| saved.pop();
    [T: Scalar] Floats, &'a [T], true, |items, tape| tape.push_slice(items), |saved| saved.pop_slice();
    [A] Lost, A, false, |_, _| (), |_| unreachable!("it was given");
}

/// Implements the traits for a tuple of channels, from the names of each position's types.
macro_rules! tuple {
    ($($at:tt $channel:ident $slot:ident $arg:ident $tangent:ident)+) => {
        impl<$($channel: Delivers<$slot, $tangent>, $slot, $tangent),+> Delivers<($($slot,)+), ($($tangent,)+)> for ($($channel,)+) {
            #[inline(always)]
            fn deliver(slots: ($($slot,)+), tangents: ($($tangent,)+)) {
                $($channel::deliver(slots.$at, tangents.$at);)+
            }
        }

        impl<const K: usize, $($channel: Gathers<K, $slot, $arg, $tangent>, $slot, $arg, $tangent: Tangent),+>
            Gathers<K, ($($slot,)+), ($($arg,)+), ($($tangent,)+)> for ($($channel,)+)
        {
            #[inline(always)]
            fn zeros(args: &($($arg,)+)) -> ($($tangent,)+) {
                ($($channel::zeros(&args.$at),)+)
            }

            #[inline(always)]
            fn gather(along: Directions<K>, slots: ($($slot,)+), args: &($($arg,)+)) -> Dots<K, ($($tangent,)+)> {
                let mut dots = ($($channel::gather(along, slots.$at, &args.$at),)+);
                along.each(|direction| ($(take(&mut dots.$at[direction]),)+))
            }
        }

        impl<$($channel: Saves<$arg>, $arg),+> Saves<($($arg,)+)> for ($($channel,)+) {
            #[inline(always)]
            fn can_save(given: &[bool]) -> bool {
                $($channel::can_save(&given[$at..]))&&+
            }

            #[inline(always)]
            fn save(args: &($($arg,)+), given: &[bool], tape: &mut Tape) {
                // From the last, so that the first is loaded first.
                for position in (0..given.len()).rev() {
                    $(if position == $at { $channel::save(&args.$at, &given[$at..], tape); })+
                }
            }
        }

        impl<'t, $($channel: Loads<'t, Option<$arg>, $arg>, $arg),+> Loads<'t, ($(Option<$arg>,)+), ($($arg,)+)> for ($($channel,)+) {
            #[inline(always)]
            fn load(again: ($(Option<$arg>,)+), saved: &mut Saved<'t>) -> ($($arg,)+) {
                ($($channel::load(again.$at, saved),)+)
            }
        }
    };
}
super::for_arities!(tuple);

/// Invokes a macro for each number of parameters that the function of a nested derivative may have.
macro_rules! for_arities {
    ($each:ident) => {
        $crate::generated::for_arities!($each []
            0 C0 S0 A0 D0 1 C1 S1 A1 D1 2 C2 S2 A2 D2 3 C3 S3 A3 D3 4 C4 S4 A4 D4
            5 C5 S5 A5 D5 6 C6 S6 A6 D6 7 C7 S7 A7 D7 8 C8 S8 A8 D8 9 C9 S9 A9 D9
        );
    };
    ($each:ident [$($done:tt)*]) => {};
    ($each:ident [$($done:tt)*] $at:tt $channel:ident $slot:ident $arg:ident $tangent:ident $($rest:tt)*) => {
        $each!($($done)* $at $channel $slot $arg $tangent);
        $crate::generated::for_arities!($each [$($done)* $at $channel $slot $arg $tangent] $($rest)*);
    };
}
pub(crate) use for_arities;
