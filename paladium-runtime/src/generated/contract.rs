//! What differentiable functions pass to one another. `docs/architecture.md` describes the contract.

use super::{Discrete, Items, Saved, Tape, Witness};
use crate::{Scalar, Tangent, prim};

/// How the chain rule multiplies.
pub trait Mode: Copy {
    /// An adjoint times a partial derivative.
    fn chain<T: Scalar>(self, a: T, b: T) -> T;

    /// A division inside a partial derivative.
    fn quotient<T: Scalar>(self, a: T, b: T) -> T;
}

/// A zero factor gives zero, whatever the other one is.
#[derive(Clone, Copy)]
pub struct Guarded;

/// Plain multiplication, by a reciprocal in place of a division. Wherever that differs from [`Guarded`] by more than
/// rounding, a NaN or an infinity reaches the gradient.
#[derive(Clone, Copy)]
pub struct Unguarded;

impl Mode for Guarded {
    #[inline(always)]
    fn chain<T: Scalar>(self, a: T, b: T) -> T {
        prim::chain(a, b)
    }

    #[inline(always)]
    fn quotient<T: Scalar>(self, a: T, b: T) -> T {
        a / b
    }
}

impl Mode for Unguarded {
    #[inline(always)]
    fn chain<T: Scalar>(self, a: T, b: T) -> T {
        a * b
    }

    #[inline(always)]
    fn quotient<T: Scalar>(self, a: T, b: T) -> T {
        a * b.recip()
    }
}

/// The parts of the contract that are the same for every differentiable function.
pub trait Callee {
    /// An argument that is not supplied again.
    #[inline(always)]
    fn gone<P>() -> Option<P> {
        None
    }

    /// The adjoint of a result that is not used.
    #[inline(always)]
    fn unused<D: Tangent>() -> D {
        D::empty_tangent()
    }

    /// The function that a name from `libm` must be: itself, since it has a derivative of its own.
    fn own_or<Own, Library>(own: Own, _: Library) -> Own {
        own
    }
}

/// The slot of a passive argument.
pub struct Discard;

/// Where a callee adds the derivative in one argument, as a `D`.
pub trait Slot<D: ?Sized> {
    /// The tangent, if it is wanted. That of a sequence has `len` items.
    fn tangent(&mut self, len: usize) -> Option<&mut D>;
}

impl<D: ?Sized> Slot<D> for Discard {
    #[inline(always)]
    fn tangent(&mut self, _: usize) -> Option<&mut D> {
        None
    }
}

impl<D: Tangent> Slot<D> for &mut D {
    #[inline(always)]
    fn tangent(&mut self, _: usize) -> Option<&mut D> {
        Some(self)
    }
}

impl<S: Items + ?Sized> Slot<[S::Item]> for &mut S {
    #[inline(always)]
    fn tangent(&mut self, len: usize) -> Option<&mut [S::Item]> {
        Some(&mut self.at_least(len)[..len])
    }
}

impl<D: ?Sized, S: Slot<D>> Slot<D> for Option<S> {
    #[inline(always)]
    fn tangent(&mut self, len: usize) -> Option<&mut D> {
        self.as_mut()?.tangent(len)
    }
}

/// A slot's tangent and whether it is wanted. If it is not, `spare` stands in.
#[inline(always)]
pub fn open<'a, D: ?Sized>(slot: &'a mut impl Slot<D>, len: usize, spare: &'a mut D) -> (&'a mut D, bool) {
    match slot.tangent(len) {
        Some(tangent) => (tangent, true),
        None => (spare, false),
    }
}

/// The slot of a `&mut` parameter, which also brings the adjoint of what the callee leaves there.
#[diagnostic::on_unimplemented(
    message = "this function writes differentiated values to a buffer whose type Paladium cannot see",
    label = "their derivatives would be lost in here",
    note = "write the type on the buffer's `let`, as in `let mut buffer: Vec<f64> = ..`"
)]
pub trait OutputSlot<D: ?Sized> {}

impl<D: ?Sized, S: ?Sized> OutputSlot<D> for &mut S {}

#[diagnostic::do_not_recommend]
impl<D: Discrete + ?Sized> OutputSlot<D> for Discard {}

/// The slot of a parameter that has no derivative.
#[diagnostic::on_unimplemented(
    message = "a differentiated value is passed to a parameter that has no derivative",
    label = "its derivative would be lost",
    note = "add the parameter to the callee's `wrt(..)`, or pass `stop_gradient(..)` of the value"
)]
pub trait PassiveSlot {}

impl PassiveSlot for Discard {}

#[diagnostic::do_not_recommend]
impl<D: Discrete + ?Sized> PassiveSlot for &mut D {}

#[diagnostic::do_not_recommend]
impl<S: PassiveSlot> PassiveSlot for Option<S> {}

/// The result of a function with no derivative that may still see differentiated values.
#[diagnostic::on_unimplemented(
    message = "this function is given a differentiated value, but has no derivative",
    label = "the derivative would be lost here",
    note = "put `#[differentiable]` on the function, or pass it `stop_gradient(..)` of the value",
    note = "only a function that returns an integer or a `bool`, and writes no floats, needs neither"
)]
pub trait Verdict<const WRITES: bool> {}

macro_rules! verdicts {
    ($($verdict:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl Verdict<false> for $verdict {}
    )*};
}
verdicts!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize, bool, core::cmp::Ordering);

#[diagnostic::do_not_recommend]
impl<T: Verdict<false>> Verdict<false> for Option<T> {}

/// Stands in for the derivatives of a function of `ARITY` arguments that has none. `WRITES` says that the call
/// could keep a derivative some other way than in its result.
pub struct Plain<const ARITY: usize, const WRITES: bool>;

impl<const ARITY: usize, const WRITES: bool> Plain<ARITY, WRITES> {
    /// Nothing is known of its effects.
    pub const fn is_repeatable(_depth: u32) -> bool {
        false
    }

    /// An argument that is not supplied again.
    pub fn gone() -> Option<()> {
        None
    }

    /// The adjoint of a result that is not used.
    pub fn unused() {}

    /// The function that a name from `libm` must be, for `libm`'s rule to hold.
    pub fn own_or<Own, Library>(_: Own, library: Library) -> Library {
        library
    }
}

macro_rules! plain {
    ($($arg:ident $at:tt)+) => {
        #[allow(non_snake_case, clippy::too_many_arguments, reason = "the contract fixes the arguments")]
        impl<const WRITES: bool> Plain<{ [$($at),+].len() }, WRITES> {
            /// Calls the function.
            #[inline(always)]
            pub fn forward<$($arg,)+ Y: Verdict<WRITES>>(
                function: impl FnOnce($($arg),+) -> Y,
                _: Witness<()>,
                _: impl Mode,
                _: &mut Tape,
                _: [bool; [$($at),+].len()],
                $($arg: $arg,)+
            ) -> Y {
                function($($arg),+)
            }

            /// Calls the function.
            #[inline(always)]
            pub fn fused<$($arg,)+ Y: Verdict<WRITES>>(
                function: impl FnOnce($($arg),+) -> Y,
                _: Witness<()>,
                _: impl Mode,
                _: &mut Tape,
                _: bool,
                $($arg: $arg,)+
                _: impl Sized,
                _: impl Sized,
            ) -> Y {
                function($($arg),+)
            }

            /// Does nothing.
            #[inline(always)]
            pub fn backward(_: Witness<()>, _: impl Mode, _: &mut Saved, _: impl Sized, _: impl Sized, _: impl Sized) {}
        }
    };
}
super::for_tuples!(plain);
