//! The sweeps of `jvp`, for a differentiable function that calls it.
//!
//! Its reverse is the function's own reverse with dots. The adjoint of the result's dot seeds that, and gives the
//! adjoint of the direction. The dots of those adjoints are the adjoints of the arguments.

use alloc::vec::Vec;
use core::cell::RefCell;

use super::matrices::unit;
use super::nested_grad::third_order;
use super::program::check_direction;
use super::second::Recording;
use super::{
    Delivers, Dots, Gathers, Guarded, Mode, Outlet, Picking, Program, Saved, SavedDots, Second, Tape, Types, Witness,
    callee, empty, filled, for_arities, one, witness,
};
use crate::prim::chain;
use crate::{Differentiable, Parameters};

/// The result of `jvp`.
type Pair<F> = (<F as Types>::Output, <F as Types>::Seed);

/// Its tangent.
type Seeds<F> = (<F as Types>::Seed, <F as Types>::Seed);

callee! {
    /// The `jvp` of the function with the sweeps `P` and the channels `C`. `V` is the channel of the direction.
    NestedJvp[P, C, V][P, C, V] of (P, C, V)
}

/// A direction as it was passed, in the slots of a function with these `args`.
#[inline(always)]
fn dots_of<P: Program<F>, F: Types>(
    direction: &impl Differentiable<Tangent = F::Inputs>,
    args: &F::Args,
) -> Dots<1, F::Slots> {
    let mut inputs = direction.zero_tangent();
    inputs.unflatten(&direction.to_flat());
    check_direction(&inputs, &P::zeros(args));
    one(P::expand(inputs))
}

/// The sum of the products of the entries.
fn inner(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(&a, &b)| chain(a, b)).sum()
}

const INFALLIBLE: &str = "only a function that cannot fail has a nested `jvp`";

impl<P, C, V> NestedJvp<P, C, V> {
    /// Whether it is free of effects.
    #[inline(always)]
    pub fn is_repeatable<F: Types, U>(self, _: Witness<(F, U)>, _: super::Query) -> bool
    where
        P: Program<F>,
    {
        P::repeats().is_some()
    }

    #[inline(always)]
    fn record<F: Types>(tape: &mut Tape, args: F::Args, mut dots: Dots<1, F::Slots>) -> Pair<F>
    where
        P: Program<F>,
    {
        let (mut dot_tape, mut result_dot) = (one(Tape::default()), one(empty()));
        let (result, zero) =
            P::forward_dots(Picking(Guarded), (true, tape, &mut dot_tape), false, args, &mut dots, &mut result_dot);
        tape.push_boxed(RefCell::new(dot_tape.only()));
        (result, filled(zero.expect(INFALLIBLE).0, Some(result_dot.only())))
    }

    /// The adjoints of the arguments, and that of the direction.
    #[inline(always)]
    fn pull<F: Types>(mode: impl Mode, saved: &mut Saved, (seed_dot, seed): Seeds<F>) -> (F::Slots, F::Inputs)
    where
        P: Program<F>,
    {
        let mut dot_tape = saved.pop_boxed::<RefCell<Tape>>(witness()).borrow_mut();
        let (mut slots, mut slot_dots) = (empty(), empty());
        let second = Second {
            dots: &mut empty(),
            wants_slots: true,
            slots: &mut slots,
            slot_dots: &mut slot_dots,
            seed,
            seed_dot,
        };
        P::backward_dots(Picking(mode), saved, None, &mut dot_tape.saved_dots(), second);
        (slot_dots, P::report(slots))
    }

    /// The result and its dots, from those of the arguments, which have the shape of `zeros`, and those of the direction.
    ///
    /// Each float of the function's result takes a backward sweep, which serves all the directions.
    fn push<F: Types, const K: usize>(
        (args, direction): (F::Args, Dots<1, F::Slots>),
        zeros: F::Slots,
        (mut dots, mut direction_dots): (Dots<K, F::Slots>, Dots<K, F::Inputs>),
    ) -> (Pair<F>, Dots<K, Seeds<F>>)
    where
        P: Program<F>,
    {
        let (mut recording, (result, zero)) = Recording::<F, 1>::new::<P>(args, direction);
        let (zero, flat) = (zero.expect(INFALLIBLE).0, |slots| filled(zeros.clone(), Some(slots)).to_flat());
        let (dots, direction_dots) =
            (dots.parts(|dot| dot.to_flat()), direction_dots.parts(|dot| flat(P::expand(dot.clone()))));
        let pull = |at| {
            let (slopes, bends) = recording.pull::<P>(0, unit(&zero, at), true);
            let (slopes, bends) = (flat(slopes), flat(bends));
            dots.along()
                .each(|k| [inner(&slopes, &dots[k]), inner(&bends, &dots[k]) + inner(&slopes, &direction_dots[k])])
        };
        let entries: Vec<Dots<K, [f64; 2]>> = (0..zero.flat_len()).map(pull).collect();
        let tangent = |k: usize, part: usize| {
            let mut tangent = zero.clone();
            tangent.unflatten(&entries.iter().map(|entry| entry[k][part]).collect::<Vec<_>>());
            tangent
        };
        let result_dots = dots.along().each(|k| (tangent(k, 0), tangent(k, 1)));
        ((result, filled(zero, Some(recording.result_dots.only()))), result_dots)
    }
}

macro_rules! sweeps {
    ($($at:tt $channel:ident $slot:ident $arg:ident $tangent:ident)+) => {
        #[allow(missing_docs, non_snake_case, clippy::too_many_arguments, reason = "these are the contract's functions")]
        impl<P, $($channel,)+ V> NestedJvp<P, ($($channel,)+), V> {
            #[inline(always)]
            pub fn forward<F: Types<Args = ($($arg,)+)>, U: Differentiable<Tangent = F::Inputs>, $($arg),+>(
                self,
                _: impl FnOnce($($arg,)+ U) -> Pair<F>,
                _: Witness<(F, U)>,
                _: impl Mode,
                tape: &mut Tape,
                _: [bool; [$($at),+].len() + 1],
                $($arg: $arg,)+
                direction: U,
            ) -> Pair<F>
            where
                P: Program<F>,
            {
                let args = ($($arg,)+);
                let dots = dots_of::<P, F>(&direction, &args);
                Self::record(tape, args, dots)
            }

            #[inline(always)]
            pub fn backward<F: Types<Args = ($($arg,)+)>, U, S, $($arg, $slot),+>(
                self,
                _: Witness<(F, U)>,
                mode: impl Mode,
                saved: &mut Saved,
                _: ($(Option<$arg>,)+ Option<U>),
                ($($slot,)+ direction): ($($slot,)+ S),
                seed: Seeds<F>,
            ) where
                P: Program<F>,
                ($($channel,)+): Delivers<($($slot,)+), F::Slots>,
                V: Delivers<S, F::Inputs>,
            {
                let (adjoints, of_direction) = Self::pull(mode, saved, seed);
                <($($channel,)+)>::deliver(($($slot,)+), adjoints);
                V::deliver(direction, of_direction);
            }

            #[inline(always)]
            pub fn forward_dots<F: Types<Args = ($($arg,)+)>, U: Differentiable<Tangent = F::Inputs>, const K: usize, S, $($arg, $slot),+>(
                self,
                _: impl FnOnce($($arg,)+ U) -> Pair<F>,
                _: Witness<(F, U)>,
                _: impl Mode,
                _: &mut Tape,
                _: [bool; [$($at),+].len() + 1],
                $($arg: $arg,)+
                direction: U,
                _: bool,
                dot_tape: &mut Dots<K, Tape>,
                ($($slot,)+ direction_dots): ($($slot,)+ S),
                result_dot: impl Outlet<K, Seeds<F>, false>,
            ) -> Pair<F>
            where
                P: Program<F>,
                ($($channel,)+): Gathers<K, ($($slot,)+), F::Args, F::Slots>,
                V: Gathers<K, S, U, F::Inputs>,
            {
                let (along, args) = (dot_tape.along(), ($($arg,)+));
                let (own, zeros) = (dots_of::<P, F>(&direction, &args), <($($channel,)+)>::zeros(&args));
                let dots = (<($($channel,)+)>::gather(along, ($($slot,)+), &args), V::gather(along, direction_dots, &direction));
                let (result, dots) = Self::push((args, own), zeros, dots);
                result_dot.fill(dots);
                result
            }

            #[inline(always)]
            pub fn backward_dots<F: Types<Args = ($($arg,)+)>, U, $($arg),+>(
                self,
                _: Witness<(F, U)>,
                mode: impl Mode,
                _: &mut Saved,
                _: ($(Option<$arg>,)+ Option<U>),
                _: impl Sized,
                _: Seeds<F>,
                _: &mut SavedDots,
                _: impl Sized,
                _: impl Sized,
                _: Seeds<F>,
            ) where
                P: Program<F>,
            {
                third_order(mode.chooser())
            }
        }
    };
}
for_arities!(sweeps);
