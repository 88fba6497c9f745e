//! A function's sweeps with its arguments in one tuple, so that `jvp`, `hvp` and the matrices are written only once.

use super::dispatch::tuned;
use super::{
    Callee, Dots, Guarded, Guesses, Mode, Picking, Saved, SavedDots, Tape, Tapes, Unguarded, dispatch, empty, filled,
    is_finite, one, rarely,
};
use crate::{Scalar, Tangent};

/// The types that a function's sweeps work on, at one choice of its generic arguments.
// As associated types of `Program` itself, they could not be private.
pub trait Types {
    /// The witness of those generic arguments.
    type Site: Copy;
    /// The arguments.
    type Args;
    /// The result.
    type Output;
    /// The gradients that the public calls give.
    type Inputs: Tangent;
    /// The tangents of all the parameters that have slots.
    type Slots: Tangent;
    /// The tangent of the result, as the sweeps take it.
    type Seed: Tangent;
    /// The tangents of the active `&mut` parameters.
    type Written: Tangent;
}

impl<S: Copy, A, Y, I: Tangent, D: Tangent, E: Tangent, W: Tangent> Types for (S, A, Y, I, D, E, W) {
    type Site = S;
    type Args = A;
    type Output = Y;
    type Inputs = I;
    type Slots = D;
    type Seed = E;
    type Written = W;
}

/// The tangents of a function's outputs.
pub type Outputs<F> = (<F as Types>::Seed, <F as Types>::Written);

/// The sweeps of a function with the types `F`.
pub trait Program<F: Types>: Callee {
    /// Whether there is enough work in the function to pay for choosing vector instructions.
    const DISPATCHES: bool;
    /// Whether it has a `&mut` parameter with a slot.
    const WRITES: bool;
    /// Whether it may have lanes.
    const TUNES: bool;

    /// The number of rows of its Jacobian, if [`Program::all_rows`] can give them.
    #[inline(always)]
    fn rows_in_lanes() -> Option<usize> {
        None
    }

    /// The result. The Jacobian overwrites `entries`, and is right if the flag says that it is finite.
    fn all_rows(_: impl Mode, _: F::Args, _entries: &mut [impl Scalar]) -> (F::Output, bool) {
        super::never()
    }

    /// Whether it has no effects, and what is known of its speculations if so.
    fn repeats() -> Option<&'static Guesses>;

    /// A copy of the arguments, if all are known to be `Copy`.
    fn copy(args: &F::Args) -> Option<F::Args>;

    /// Zeros in the shape of the arguments.
    fn zeros(args: &F::Args) -> F::Inputs;

    /// The slots that hold `inputs`.
    fn expand(inputs: F::Inputs) -> F::Slots;

    /// The inputs among `slots`.
    fn report(slots: F::Slots) -> F::Inputs;

    /// Exchanges `written` with the same tangents among `slots`.
    fn exchange(slots: &mut F::Slots, written: &mut F::Written);

    /// The forward sweep, which is promised the arguments again if they can be copied.
    fn forward(mode: impl Mode, tape: &mut Tape, args: F::Args) -> Shaped<F::Output, Outputs<F>>;

    /// The backward sweep.
    fn backward(mode: impl Mode, saved: &mut Saved, again: Option<F::Args>, slots: &mut F::Slots, seed: F::Seed);

    /// The forward sweep, with dots. It is promised the arguments again only if they are `given`.
    fn forward_dots<const K: usize>(
        mode: impl Mode,
        tapes: Tapes<K>,
        given: bool,
        args: F::Args,
        dots: &mut Dots<K, F::Slots>,
        result_dot: &mut Dots<K, F::Seed>,
    ) -> Shaped<F::Output, Outputs<F>>;

    /// The backward sweep, with dots.
    fn backward_dots(
        mode: impl Mode,
        saved: &mut Saved,
        again: Option<F::Args>,
        saved_dots: &mut SavedDots,
        second: Second<F::Slots, F::Seed>,
    );

    /// Both, with dots.
    fn fused_dots(
        mode: impl Mode,
        tape: &mut Tape,
        args: F::Args,
        dot_tape: &mut Dots<1, Tape>,
        second: Second<F::Slots, F::Seed>,
    ) -> F::Output;
}

/// A result, with zeros in the shape of the outputs unless it is a failure.
pub type Shaped<Y, Outputs> = (Y, Option<Outputs>);

/// The tangents that a reverse sweep with dots works on.
pub struct Second<'a, Slots, Seed> {
    /// The dots of the arguments.
    pub dots: &'a mut Slots,
    /// Whether the adjoints themselves are wanted. Those of `&mut` parameters always are.
    pub wants_slots: bool,
    /// The adjoints.
    pub slots: &'a mut Slots,
    /// Their dots.
    pub slot_dots: &'a mut Slots,
    /// The result's adjoint.
    pub seed: Seed,
    /// Its dot.
    pub seed_dot: Seed,
}

/// Calls `sweep`, with vector instructions if `pays`.
#[inline(always)]
pub(super) fn dispatch_if<R>(pays: bool, sweep: impl FnOnce() -> R) -> R {
    if pays { dispatch(sweep) } else { sweep() }
}

#[track_caller]
#[inline(always)]
pub(super) fn check_direction<D: Tangent>(dx: &D, zero: &D) {
    if let Some(mismatch) = dx.tangent_mismatch(zero) {
        panic!("{}", mismatch.between("`dx`", "the function's input"));
    }
}

/// The dots of a function's outputs, from those of its result and its slots, in the shape of `zero`.
#[inline(always)]
pub(super) fn outputs_of<P: Program<F>, F: Types>(
    zero: Outputs<F>,
    result_dot: F::Seed,
    dots: &mut F::Slots,
) -> Outputs<F> {
    let mut written = empty();
    P::exchange(dots, &mut written);
    filled(zero, Some((result_dot, written)))
}

/// The result, and the dots of the outputs along `dx`.
#[track_caller]
#[inline(always)]
pub fn jvp<P: Program<F>, F: Types>(_: P, _: F::Site, args: F::Args, dx: F::Inputs) -> Shaped<F::Output, Outputs<F>> {
    check_direction(&dx, &P::zeros(&args));
    let (mut dots, mut result_dot) = (one(P::expand(dx)), one(empty()));
    let (result, zero) = dispatch_if(
        P::DISPATCHES,
        #[inline(always)]
        || {
            P::forward_dots(
                Guarded,
                (false, &mut Tape::default(), &mut one(Tape::default())),
                true,
                args,
                &mut dots,
                &mut result_dot,
            )
        },
    );
    (result, zero.map(|zero| outputs_of::<P, F>(zero, result_dot.only(), &mut dots[0])))
}

/// What `keep` leaves of the result, and the dot along `dx` of the gradient that `seed` weights.
///
/// A function that can run twice goes without guards and with speculation first, as for its gradient.
#[track_caller]
#[inline(always)]
pub fn hvp<P: Program<F>, F: Types, Kept>(
    _: P,
    _: F::Site,
    args: F::Args,
    dx: F::Inputs,
    seed: F::Seed,
    keep: impl Fn(F::Output) -> Kept,
) -> (Kept, F::Inputs) {
    let mut zeros = P::zeros(&args);
    check_direction(&dx, &zeros);
    let mut dots = P::expand(dx);
    if let Some(guesses) = P::repeats() {
        while let Some(copy) = P::copy(&args) {
            let mut slot_dots = P::expand(zeros);
            macro_rules! attempt {
                ($mode:expr) => {{
                    let mut tape = guesses.tape();
                    let kept = keep(second::<P, F>($mode, &mut tape, copy, &mut dots, &mut slot_dots, seed.clone()));
                    (kept, guesses.held(&tape), is_finite(core::slice::from_ref(&slot_dots)))
                }};
            }
            let (kept, held, is_sound) = if const { P::TUNES } {
                tuned!(|mode| attempt!(mode))
            } else {
                dispatch_if(
                    P::DISPATCHES,
                    #[inline(always)]
                    || attempt!(Unguarded),
                )
            };
            if held && is_sound {
                return (kept, P::report(slot_dots));
            }
            zeros = P::zeros(&args);
            if held {
                return rarely(|| carefully::<P, F, Kept>(args, dots, zeros, seed, keep));
            }
        }
    }
    dispatch_if(
        P::DISPATCHES,
        #[inline(always)]
        || carefully::<P, F, Kept>(args, dots, zeros, seed, keep),
    )
}

#[inline(always)]
fn carefully<P: Program<F>, F: Types, Kept>(
    args: F::Args,
    mut dots: F::Slots,
    zeros: F::Inputs,
    seed: F::Seed,
    keep: impl Fn(F::Output) -> Kept,
) -> (Kept, F::Inputs) {
    // The slot of a `&mut` parameter does not keep its shape.
    let shape = P::WRITES.then(|| zeros.clone());
    let mut slot_dots = P::expand(zeros);
    let kept = keep(second::<P, F>(Guarded, &mut Tape::default(), args, &mut dots, &mut slot_dots, seed));
    let product = P::report(slot_dots);
    (
        kept,
        match shape {
            Some(shape) => filled(shape, Some(product)),
            None => product,
        },
    )
}

/// Adds the dots of the adjoints to `slot_dots`.
#[inline(always)]
fn second<P: Program<F>, F: Types>(
    mode: impl Mode,
    tape: &mut Tape,
    args: F::Args,
    dots: &mut F::Slots,
    slot_dots: &mut F::Slots,
    seed: F::Seed,
) -> F::Output {
    let second = Second { dots, wants_slots: false, slots: &mut empty(), slot_dots, seed, seed_dot: empty() };
    P::fused_dots(Picking(mode), tape, args, &mut one(Tape::default()), second)
}
