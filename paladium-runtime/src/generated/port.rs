//! Where a closure and its caller leave dots for each other, since its signature has no room for them.

use std::cell::RefCell;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::{Directions, Discard, Dots, Exchange, Fits, Tape, empty, take};
use crate::Tangent;

/// The slot for the dots of a closure, whose arguments have the dots `X` and whose result has the dot `R`.
pub trait DotCallback<const K: usize, X, R> {
    /// Hands over the tapes of dots and the dots of the arguments, before a run.
    fn begin_run(&mut self, tapes: &mut Dots<K, Tape>, dots: &mut Dots<K, X>);

    /// Takes them back after it, with the dots of the result.
    fn end_run(&mut self, tapes: &mut Dots<K, Tape>, dots: &mut Dots<K, X>, result: &mut Dots<K, R>);
}

impl<const K: usize, X, R> DotCallback<K, X, R> for Discard {
    #[inline(always)]
    fn begin_run(&mut self, _: &mut Dots<K, Tape>, _: &mut Dots<K, X>) {}

    #[inline(always)]
    fn end_run(&mut self, _: &mut Dots<K, Tape>, _: &mut Dots<K, X>, _: &mut Dots<K, R>) {}
}

impl<const K: usize, X, R, C: DotCallback<K, X, R>> DotCallback<K, X, R> for &RefCell<C> {
    #[inline(always)]
    fn begin_run(&mut self, tapes: &mut Dots<K, Tape>, dots: &mut Dots<K, X>) {
        self.borrow_mut().begin_run(tapes, dots);
    }

    #[inline(always)]
    fn end_run(&mut self, tapes: &mut Dots<K, Tape>, dots: &mut Dots<K, X>, result: &mut Dots<K, R>) {
        self.borrow_mut().end_run(tapes, dots, result);
    }
}

/// What one run of a closure has.
pub struct Run<const K: usize, A, R, H> {
    /// The tapes of dots.
    pub tapes: Dots<K, Tape>,
    /// The dots of the arguments, unless the run has no derivative.
    pub arguments: Dots<K, Option<A>>,
    /// The dots of the result.
    pub result: Dots<K, R>,
    /// References to the dots that the closure captures.
    pub held: H,
}

/// A [`Run`] that a closure can change though it is `Fn` and `Sync`.
pub struct Port<const K: usize, A, R, H>(Mutex<Run<K, A, R, H>>);

/// The port of a closure that captures the dots `held`.
#[inline(always)]
pub fn port<const K: usize, A, R: Tangent, H>(along: Directions<K>, held: H) -> Port<K, A, R, H> {
    let (tapes, arguments, result) = (along.each(|_| Tape::default()), along.each(|_| None), along.each(|_| empty()));
    Port(Mutex::new(Run { tapes, arguments, result, held }))
}

impl<const K: usize, A, R, H> Port<K, A, R, H> {
    /// The run.
    #[inline(always)]
    pub fn enter(&self) -> MutexGuard<'_, Run<K, A, R, H>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<const K: usize, X: Fits<A>, A, R: Tangent, H> DotCallback<K, X, R> for &Port<K, A, R, H> {
    #[inline(always)]
    fn begin_run(&mut self, tapes: &mut Dots<K, Tape>, dots: &mut Dots<K, X>) {
        let run = &mut *self.enter();
        core::mem::swap(&mut run.tapes, tapes);
        run.arguments = dots.parts(|dot| Some(dot.hand_over()));
    }

    #[inline(always)]
    fn end_run(&mut self, tapes: &mut Dots<K, Tape>, dots: &mut Dots<K, X>, result: &mut Dots<K, R>) {
        let run = &mut *self.enter();
        core::mem::swap(&mut run.tapes, tapes);
        for direction in dots.along().all() {
            run.arguments[direction].take().into_iter().for_each(|left| dots[direction].take_back(left));
            result[direction] = take(&mut run.result[direction]);
        }
    }
}

/// The slot for the dots of a closure parameter that is passed on.
pub struct OnwardDots<'a, const K: usize, X, R>(pub &'a mut dyn DotCallback<K, X, R>);

impl<const K: usize, X: Fits<A>, A, R> DotCallback<K, X, R> for OnwardDots<'_, K, A, R> {
    #[inline(always)]
    fn begin_run(&mut self, tapes: &mut Dots<K, Tape>, dots: &mut Dots<K, X>) {
        self.0.begin_run(tapes, &mut dots.parts(Fits::hand_over));
    }

    #[inline(always)]
    fn end_run(&mut self, tapes: &mut Dots<K, Tape>, dots: &mut Dots<K, X>, result: &mut Dots<K, R>) {
        let mut own = dots.parts(Fits::hand_over);
        self.0.end_run(tapes, &mut own, result);
        for direction in dots.along().all() {
            let left = core::mem::replace(&mut own[direction], dots[direction].hand_over());
            dots[direction].take_back(left);
        }
    }
}

/// The slot for the dots of an argument of a closure, each of which is a `D`.
pub trait DotExchange<D> {
    /// A copy of one.
    fn copy_dot(&mut self, direction: usize) -> D;

    /// Overwrites one.
    fn replace_dot(&mut self, direction: usize, dot: D);
}

impl<D: Tangent> DotExchange<D> for Discard {
    #[inline(always)]
    fn copy_dot(&mut self, _: usize) -> D {
        empty()
    }

    #[inline(always)]
    fn replace_dot(&mut self, _: usize, _: D) {}
}

impl<D: Tangent, S: DotExchange<D>> DotExchange<D> for Option<S> {
    #[inline(always)]
    fn copy_dot(&mut self, direction: usize) -> D {
        self.as_mut().map_or_else(empty, |slot| slot.copy_dot(direction))
    }

    #[inline(always)]
    fn replace_dot(&mut self, direction: usize, dot: D) {
        if let Some(slot) = self {
            slot.replace_dot(direction, dot);
        }
    }
}

impl<const K: usize, D: Tangent, S: Exchange<D>> DotExchange<D> for Dots<K, S> {
    #[inline(always)]
    fn copy_dot(&mut self, direction: usize) -> D {
        let dot = self[direction].take_adjoint();
        self[direction].add_adjoint(dot.clone());
        dot
    }

    #[inline(always)]
    fn replace_dot(&mut self, direction: usize, dot: D) {
        self[direction].take_adjoint();
        self[direction].add_adjoint(dot);
    }
}
