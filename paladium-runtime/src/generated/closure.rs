//! The slot of a closure: a second closure, which reverses one run of the first.
//!
//! The adjoints of its arguments go in and out by value, as a list `(A, (B, ()))`. In the callee's list, an argument
//! that never has a derivative is a [`Sink`].

use alloc::vec::Vec;
use core::cell::RefCell;
use core::marker::PhantomData;

use super::{
    Content, Discard, Empty, Flagged, Holds, Items, OutputSlot, Saved, SavedDots, Sink, Wants, Witness, never, take,
    witness,
};
use crate::Tangent;

/// The slot of a closure whose arguments have the adjoints `X`, and whose result has the adjoint `R`.
#[diagnostic::on_unimplemented(
    message = "the function needs the derivative of its closure, and a plain closure has none",
    label = "the closure's derivative would be lost here",
    note = "write the closure, or name a `#[differentiable]` function, inside a `#[differentiable]` function that makes this call",
    note = "if the closure is given no differentiated values, leave it out of the callee's `wrt(..)`"
)]
pub trait Callback<X, R> {
    /// Reverses the last run that has not been. `adjoints` brings those of what it left in its `&mut` arguments.
    fn reverse_run(&mut self, saved: &mut Saved, adjoints: &mut X, seed: R);

    /// The same in a sweep with dots, where each pair is the adjoints and their dots.
    fn reverse_run_dots(&mut self, saved: &mut Saved, saved_dots: &mut SavedDots, adjoints: &mut (X, X), seeds: (R, R));
}

/// Marks the parameter that stands for a `Written` function pointer or boxed closure, so that it can be any closure.
pub trait Pointer<Written> {}

impl<F, Written> Pointer<Written> for F {}

/// The callee's adjoint of an argument whose closure has an `A`, or a list of them.
#[diagnostic::on_unimplemented(
    message = "Paladium cannot tell the type of this closure's parameter, whose tangent is `{Self}`",
    note = "write the types of the closure's parameters, as in `|y: &[f64], dy: &mut [f64]| ..`"
)]
pub trait Fits<A> {
    /// Moves it out, for the closure.
    fn hand_over(&mut self) -> A;

    /// Takes it back.
    fn take_back(&mut self, adjoint: A);
}

/// One entry of a list of adjoints.
pub struct Entry<X>(pub X);

macro_rules! fits {
    ($([$($generics:tt)*] $own:ty => $other:ty, |$this:pat_param| $hand:expr, |$back:pat_param| $take:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Fits<$other> for $own {
            #[inline(always)]
            fn hand_over(&mut self) -> $other {
                let $this = self;
                $hand
            }

            #[inline(always)]
            fn take_back(&mut self, $back: $other) {
                let $this = self;
                $take
            }
        }
    )*};
}
fits! {
    [D: Tangent] Entry<D> => Entry<D>, |own| Entry(take(&mut own.0)), |back| *own = back;
    [D: Tangent] Entry<Sink> => Entry<D>, |_| Entry(D::empty_tangent()), |_| ();
    [] Entry<Sink> => Entry<Sink>, |_| Entry(Sink), |_| ();
    [] () => (), |_| (), |_| ();
}

impl<H: Fits<A>, T: Fits<B>, A, B> Fits<(A, B)> for (H, T) {
    #[inline(always)]
    fn hand_over(&mut self) -> (A, B) {
        (self.0.hand_over(), self.1.hand_over())
    }

    #[inline(always)]
    fn take_back(&mut self, (head, tail): (A, B)) {
        self.0.take_back(head);
        self.1.take_back(tail);
    }
}

impl<H> Witness<H> {
    /// The list that has this adjoint in front of `tail`.
    #[inline(always)]
    pub fn before<T>(self, _tail: Witness<T>) -> Witness<(Entry<H>, T)> {
        witness()
    }
}

/// The slot of a closure written in a differentiable function, whose captures have the content `C`. It has its reverse
/// without dots or with them, whichever the caller's own sweep is.
pub struct Reverse<C, X, A, R, F, G>(F, G, PhantomData<(C, X, A, R)>);

type Sweep<A, R> = fn(&mut Saved, A, R) -> A;
type DottedSweep<A, R> = fn(&mut Saved, &mut SavedDots, (A, A), (R, R)) -> (A, A);

/// The slot whose reverse is `sweep`. The callee chooses `X`.
#[inline(always)]
pub fn reverse<C, X, A, R, F>(_: Witness<C>, _: Witness<X>, sweep: F) -> Reverse<C, X, A, R, F, DottedSweep<A, R>>
where
    F: FnMut(&mut Saved, A, R) -> A,
{
    Reverse(sweep, |_, _, _, _| never(), PhantomData)
}

/// The slot whose reverse with dots is `sweep`.
#[inline(always)]
pub fn reverse_dots<C, X, A, R, G>(_: Witness<C>, _: Witness<X>, sweep: G) -> Reverse<C, X, A, R, Sweep<A, R>, G>
where
    G: FnMut(&mut Saved, &mut SavedDots, (A, A), (R, R)) -> (A, A),
{
    Reverse(|_, _, _| never(), sweep, PhantomData)
}

impl<C, X: Fits<A>, A, R, F, G> Callback<X, R> for Reverse<C, X, A, R, F, G>
where
    F: FnMut(&mut Saved, A, R) -> A,
    G: FnMut(&mut Saved, &mut SavedDots, (A, A), (R, R)) -> (A, A),
{
    #[inline(always)]
    fn reverse_run(&mut self, saved: &mut Saved, adjoints: &mut X, seed: R) {
        let back = self.0(saved, adjoints.hand_over(), seed);
        adjoints.take_back(back);
    }

    #[inline(always)]
    fn reverse_run_dots(
        &mut self,
        saved: &mut Saved,
        saved_dots: &mut SavedDots,
        adjoints: &mut (X, X),
        seeds: (R, R),
    ) {
        let back = self.1(saved, saved_dots, adjoints.hand_over(), seeds);
        adjoints.take_back(back);
    }
}

/// A list of [`Sink`]s, which a callee that takes a closure for passive is taken to have chosen.
pub trait Sinks {}

impl Sinks for () {}
impl<T: Sinks> Sinks for (Entry<Sink>, T) {}

impl<C: Content, X: Sinks, A, R, F, G> Wants for Reverse<C, X, A, R, F, G> {
    type Content = C;
}

/// The slot of a closure parameter that is passed on. It hides the closure's type, so that a recursion has an end.
pub struct Onward<'a, X, R>(pub &'a mut dyn Callback<X, R>);

impl<X: Fits<A>, A, R> Callback<X, R> for Onward<'_, A, R> {
    #[inline(always)]
    fn reverse_run(&mut self, saved: &mut Saved, adjoints: &mut X, seed: R) {
        let mut own = adjoints.hand_over();
        self.0.reverse_run(saved, &mut own, seed);
        adjoints.take_back(own);
    }

    #[inline(always)]
    fn reverse_run_dots(
        &mut self,
        saved: &mut Saved,
        saved_dots: &mut SavedDots,
        adjoints: &mut (X, X),
        seeds: (R, R),
    ) {
        let mut own = adjoints.hand_over();
        self.0.reverse_run_dots(saved, saved_dots, &mut own, seeds);
        adjoints.take_back(own);
    }
}

// Several closures of the callee's may call one of its parameters.
impl<X, R, C: Callback<X, R>> Callback<X, R> for &RefCell<C> {
    #[inline(always)]
    fn reverse_run(&mut self, saved: &mut Saved, adjoints: &mut X, seed: R) {
        self.borrow_mut().reverse_run(saved, adjoints, seed);
    }

    #[inline(always)]
    fn reverse_run_dots(
        &mut self,
        saved: &mut Saved,
        saved_dots: &mut SavedDots,
        adjoints: &mut (X, X),
        seeds: (R, R),
    ) {
        self.borrow_mut().reverse_run_dots(saved, saved_dots, adjoints, seeds);
    }
}

/// A list of adjoints with no room for a derivative.
pub trait NoAdjoints {}

impl NoAdjoints for () {}
impl<H: Holds<Content = Empty>, T: NoAdjoints> NoAdjoints for (Entry<H>, T) {}

macro_rules! plain_closures {
    ($([$($generics:tt)*] $slot:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<X: NoAdjoints, R, $($generics)*> Callback<X, R> for $slot {
            #[inline(always)]
            fn reverse_run(&mut self, _: &mut Saved, _: &mut X, _: R) {}

            #[inline(always)]
            fn reverse_run_dots(&mut self, _: &mut Saved, _: &mut SavedDots, _: &mut (X, X), _: (R, R)) {}
        }
    )*};
}
plain_closures!([] Discard, [] &mut Sink, [] &mut (), [S: Wants<Content = Empty>] Option<S>, [C, S: Wants<Content = Empty>] Flagged<C, S>);

/// The slot of an argument of a closure, whose adjoint is a `D`.
pub trait Exchange<D> {
    /// The adjoint so far, leaving zero.
    fn take_adjoint(&mut self) -> D;

    /// Adds to the adjoint.
    fn add_adjoint(&mut self, term: D);
}

/// The adjoint of what a closure left in a `&mut` argument.
#[inline(always)]
pub fn take_output<D>(slot: &mut (impl Exchange<D> + OutputSlot<D>)) -> D {
    slot.take_adjoint()
}

macro_rules! exchanges {
    ($([$($generics:tt)*] $slot:ty => $adjoint:ty, |$own:pat_param| $take:expr, |$term:pat_param| $add:expr;)*) => {$(
        impl<$($generics)*> Exchange<$adjoint> for $slot {
            #[inline(always)]
            fn take_adjoint(&mut self) -> $adjoint {
                let $own = self;
                $take
            }

            #[inline(always)]
            fn add_adjoint(&mut self, $term: $adjoint) {
                let $own = self;
                $add
            }
        }
    )*};
}
exchanges! {
    [D: Tangent] Discard => D, |_| D::empty_tangent(), |_| ();
    [D: Tangent] &mut Sink => D, |_| D::empty_tangent(), |_| ();
    [D: Tangent] &mut [Sink] => D, |_| D::empty_tangent(), |_| ();
    [D: Tangent] &mut D => D, |own| take(&mut **own), |term| own.add_tangent(term);
    [D: Tangent] &mut [D] => Vec<D>, |own| own.iter_mut().map(take).collect(), |term| super::add_items(&mut **own, term);
    [D: Tangent, const N: usize] &mut [D; N] => Vec<D>,
        |own| own.at_least(0).iter_mut().map(take).collect(), |term| super::add_items(&mut **own, term);
    [D: Tangent, S: Exchange<D>] Option<S> => D,
        |own| own.as_mut().map_or_else(D::empty_tangent, S::take_adjoint), |term| if let Some(own) = own { own.add_adjoint(term) };
    [D, C, S: Exchange<D>] Flagged<C, S> => D, |own| own.1.take_adjoint(), |term| own.1.add_adjoint(term);
}
