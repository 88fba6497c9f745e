//! The sweeps of `grad` and `value_and_grad`, for a differentiable function that calls them.
//!
//! A Hessian is symmetric, so the gradient's derivative is a Hessian times a vector in either mode. The reverse sweep
//! learns that vector last. It runs the function again if it may, and otherwise uses a whole Hessian that was saved.

use alloc::vec::Vec;

use super::matrices::unit;
use super::second::Recording;
use super::{
    Chooser, Delivers, Directions, Dots, Gathers, Lack, Loads, MANY, Mode, Outlet, Picking, Program, Saved, SavedDots,
    Saves, Second, Tape, Types, Witness, callee, demand, empty, filled, for_arities, one, scaled, take, witness,
};
use crate::{Parameters, Scalar, Tangent};

/// What a call gives of a value `T` and a gradient `G`.
pub trait Reports<T, G> {
    /// Its result, which is also that result's tangent.
    type Report: Tangent;

    /// The result.
    fn join(value: T, gradient: G) -> Self::Report;

    /// The parts of its tangent.
    fn split(report: Self::Report) -> (T, G);
}

/// `grad`.
pub enum Alone {}

/// `value_and_grad`.
pub enum WithValue {}

impl<T: Tangent, G: Tangent> Reports<T, G> for Alone {
    type Report = G;

    #[inline(always)]
    fn join(_: T, gradient: G) -> G {
        gradient
    }

    #[inline(always)]
    fn split(gradient: G) -> (T, G) {
        (empty(), gradient)
    }
}

impl<T: Tangent, G: Tangent> Reports<T, G> for WithValue {
    type Report = (T, G);

    #[inline(always)]
    fn join(value: T, gradient: G) -> (T, G) {
        (value, gradient)
    }

    #[inline(always)]
    fn split(report: (T, G)) -> (T, G) {
        report
    }
}

/// What a nested derivative lacks.
pub(super) enum ThirdOrder {}

impl Lack for ThirdOrder {
    const IS_MISSING: bool = true;
    const HAS_DETOUR: bool = false;
    const MESSAGE: &str = "this is a third derivative: a second one, of a function that takes a derivative itself; \
                           make the innermost function generic over `Float`, and call it on `Dual`s";
}

/// The types of a function that returns one float `T`.
pub trait LossTypes<T>: Types<Output = T, Seed = T, Written = (), Slots: Send + 'static> {}

impl<T, F: Types<Output = T, Seed = T, Written = (), Slots: Send + 'static>> LossTypes<T> for F {}

/// Slots of zeros in the shape of the inputs, the gradient, and its derivative in each float of the inputs.
type Curvature<F> = (<F as Types>::Slots, <F as Types>::Slots, Vec<<F as Types>::Slots>);

callee! {
    /// The gradient of the function with the sweeps `P` and the channels `C`, which `R` reports.
    NestedGrad[P, C, R][P, C, R] of (P, C, R)
}

impl<P, C, R> NestedGrad<P, C, R> {
    /// Whether it is free of effects.
    #[inline(always)]
    pub fn is_repeatable<F: Types>(self, _: Witness<F>, _: super::Query) -> bool
    where
        P: Program<F>,
    {
        P::repeats().is_some()
    }

    /// Runs the function once, with `dots`. Gives the result, its dots, and the adjoints of all the slots and their dots.
    fn along<F: LossTypes<T>, T: Scalar, const K: usize>(
        call: impl FnOnce(F::Args) -> R::Report,
        args: F::Args,
        dots: Dots<K, F::Slots>,
    ) -> (R::Report, Dots<K, T>, F::Slots, Dots<K, F::Slots>)
    where
        P: Program<F>,
        R: Reports<T, F::Inputs>,
    {
        let (along, zeros, copy) = (dots.along(), P::zeros(&args), P::repeats().and_then(|_| P::copy(&args)));
        let ((mut recording, (value, _)), mut gradient) =
            (Recording::<F, K>::new::<P>(args, dots), empty::<F::Slots>());
        let slot_dots = along.each(|direction| {
            let (slots, slot_dots) = recording.pull::<P>(direction, T::one(), direction == 0);
            gradient.add_tangent(slots);
            slot_dots
        });
        // The plain call rounds in its own way, and gives the value wherever that has no cost in effects.
        let report = match copy {
            Some(args) => call(args),
            None => R::join(value, filled(zeros, Some(P::report(gradient.clone())))),
        };
        (report, recording.result_dots, gradient, slot_dots)
    }

    #[inline(always)]
    fn record<F: LossTypes<T>, T: Scalar>(
        call: impl FnOnce(F::Args) -> R::Report,
        tape: &mut Tape,
        given: &[bool],
        args: F::Args,
    ) -> R::Report
    where
        P: Program<F>,
        C: Saves<F::Args>,
        R: Reports<T, F::Inputs>,
    {
        if P::repeats().is_some() && C::can_save(given) {
            C::save(&args, given, tape);
            tape.push(true);
            return call(args);
        }
        let zeros = P::zeros(&args);
        let along = Directions::<MANY>::new(zeros.flat_len().max(1));
        let (report, _, gradient, mut rows) = Self::along(call, args, along.each(|at| P::expand(unit(&zeros, at))));
        let rows = along.all().map(|at| take(&mut rows[at])).collect();
        tape.push_boxed::<Curvature<F>>((P::expand(zeros), gradient, rows));
        tape.push(false);
        report
    }

    /// The adjoints of all the slots.
    #[inline(always)]
    fn pull<'t, F: LossTypes<T>, T: Scalar, Again>(
        mode: impl Mode,
        saved: &mut Saved<'t>,
        again: Again,
        seed: R::Report,
    ) -> F::Slots
    where
        P: Program<F>,
        C: Loads<'t, Again, F::Args>,
        R: Reports<T, F::Inputs>,
    {
        let (of_value, of_gradient) = R::split(seed);
        if saved.pop() {
            let (dots, mut adjoints) = (&mut P::expand(of_gradient), empty());
            let second = Second {
                dots,
                wants_slots: false,
                slots: &mut empty(),
                slot_dots: &mut adjoints,
                seed: T::one(),
                seed_dot: of_value,
            };
            P::fused_dots(
                Picking(mode),
                &mut Tape::default(),
                C::load(again, saved),
                &mut one(Tape::default()),
                second,
            );
            return adjoints;
        }
        let (zeros, gradient, rows) = saved.pop_boxed::<Curvature<F>>(witness());
        let mut adjoints = scaled(gradient.clone(), of_value);
        for (row, weight) in rows.iter().zip(filled(P::report(zeros.clone()), Some(of_gradient)).to_flat()) {
            adjoints.add_tangent(scaled(row.clone(), weight));
        }
        adjoints
    }
}

macro_rules! sweeps {
    ($($at:tt $channel:ident $slot:ident $arg:ident $tangent:ident)+) => {
        #[allow(missing_docs, non_snake_case, clippy::too_many_arguments, reason = "these are the contract's functions")]
        impl<P, $($channel,)+ R> NestedGrad<P, ($($channel,)+), R> {
            #[inline(always)]
            pub fn forward<F: LossTypes<T, Args = ($($arg,)+)>, T: Scalar, $($arg),+>(
                self,
                function: impl FnOnce($($arg),+) -> R::Report,
                _: Witness<F>,
                _: impl Mode,
                tape: &mut Tape,
                given: [bool; [$($at),+].len()],
                $($arg: $arg,)+
            ) -> R::Report
            where
                P: Program<F>,
                ($($channel,)+): Saves<F::Args>,
                R: Reports<T, F::Inputs>,
            {
                Self::record(|($($arg,)+)| function($($arg),+), tape, &given, ($($arg,)+))
            }

            #[inline(always)]
            pub fn backward<'t, F: LossTypes<T, Args = ($($arg,)+)>, T: Scalar, S, $($arg),+>(
                self,
                _: Witness<F>,
                mode: impl Mode,
                saved: &mut Saved<'t>,
                again: ($(Option<$arg>,)+),
                slots: S,
                seed: R::Report,
            ) where
                P: Program<F>,
                ($($channel,)+): Loads<'t, ($(Option<$arg>,)+), F::Args> + Delivers<S, F::Slots>,
                R: Reports<T, F::Inputs>,
            {
                <($($channel,)+)>::deliver(slots, Self::pull(mode, saved, again, seed));
            }

            /// With the seed known, the function runs once in any case.
            #[inline(always)]
            pub fn fused<F: LossTypes<T, Args = ($($arg,)+)>, T: Scalar, S, $($arg),+>(
                self,
                function: impl FnOnce($($arg),+) -> R::Report,
                _: Witness<F>,
                _: impl Mode,
                _: &mut Tape,
                _: bool,
                $($arg: $arg,)+
                slots: S,
                seed: R::Report,
            ) -> R::Report
            where
                P: Program<F>,
                ($($channel,)+): Delivers<S, F::Slots>,
                R: Reports<T, F::Inputs>,
            {
                let (of_value, of_gradient) = R::split(seed);
                let call = |($($arg,)+)| function($($arg),+);
                let (report, _, gradient, rows) = Self::along(call, ($($arg,)+), one(P::expand(of_gradient)));
                <($($channel,)+)>::deliver(slots, filled(scaled(gradient, of_value), Some(rows.only())));
                report
            }

            #[inline(always)]
            pub fn forward_dots<F: LossTypes<T, Args = ($($arg,)+)>, T: Scalar, const K: usize, S, $($arg),+>(
                self,
                function: impl FnOnce($($arg),+) -> R::Report,
                _: Witness<F>,
                _: impl Mode,
                _: &mut Tape,
                _: [bool; [$($at),+].len()],
                $($arg: $arg,)+
                _: bool,
                dot_tape: &mut Dots<K, Tape>,
                dots: S,
                result_dot: impl Outlet<K, R::Report, false>,
            ) -> R::Report
            where
                P: Program<F>,
                ($($channel,)+): Gathers<K, S, F::Args, F::Slots>,
                R: Reports<T, F::Inputs>,
            {
                let (along, args) = (dot_tape.along(), ($($arg,)+));
                let dots = <($($channel,)+)>::gather(along, dots, &args);
                let (report, value_dots, _, mut rows) = Self::along(|($($arg,)+)| function($($arg),+), args, dots);
                result_dot.fill(along.each(|at| R::join(value_dots[at], P::report(take(&mut rows[at])))));
                report
            }

            #[inline(always)]
            pub fn fused_dots<F: LossTypes<T, Args = ($($arg,)+)>, T: Scalar, $($arg),+>(
                self,
                _: impl FnOnce($($arg),+) -> R::Report,
                _: Witness<F>,
                mode: impl Mode,
                _: &mut Tape,
                _: bool,
                $(_: $arg,)+
                _: impl Sized,
                _: R::Report,
                _: &mut Dots<1, Tape>,
                _: impl Sized,
                _: impl Sized,
                _: R::Report,
                _: impl Sized,
            ) -> R::Report
            where
                P: Program<F>,
                R: Reports<T, F::Inputs>,
            {
                third_order(mode.chooser())
            }

            #[inline(always)]
            pub fn backward_dots<F: LossTypes<T, Args = ($($arg,)+)>, T: Scalar, $($arg),+>(
                self,
                _: Witness<F>,
                mode: impl Mode,
                _: &mut Saved,
                _: ($(Option<$arg>,)+),
                _: impl Sized,
                _: R::Report,
                _: &mut SavedDots,
                _: impl Sized,
                _: impl Sized,
                _: R::Report,
            ) where
                P: Program<F>,
                R: Reports<T, F::Inputs>,
            {
                third_order(mode.chooser())
            }
        }
    };
}
for_arities!(sweeps);

/// Fails the build if it is ever called.
#[inline(always)]
pub(super) fn third_order<R>(chooser: Witness<impl Chooser>) -> R {
    demand::<ThirdOrder, _>(chooser);
    super::never()
}
