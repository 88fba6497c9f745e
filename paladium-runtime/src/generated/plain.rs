//! What stands in for the sweeps of a function that has none.

use alloc::vec::Vec;

use super::{ByValue, Callee, Dots, Empty, Floats, Method, Mode, Saved, SavedDots, Tape, Wants, Witness, callee};

/// The content of the arguments of a function with no derivative that returns a `Y`.
#[diagnostic::on_unimplemented(
    message = "this function is given a differentiated value, but has no derivative",
    label = "the derivative would be lost here",
    note = "put `#[differentiable]` on the function or on its `impl`, or pass it `stop_gradient(..)` of the value",
    note = "only a function that returns integers or `bool`s, and writes no floats, needs neither",
    note = "no derivative goes into a `Cell` or a map, or through `dyn Trait`: use a `Vec`, or an enum or generics"
)]
pub trait Allows<Y, const WRITES: bool> {}

#[diagnostic::do_not_recommend]
impl<Y, const WRITES: bool> Allows<Y, WRITES> for Empty {}

#[diagnostic::do_not_recommend]
impl<Y: Verdict> Allows<Y, false> for Floats {}

/// A result that says nothing of a derivative.
pub trait Verdict {}

macro_rules! verdicts {
    ($($verdict:ty),*) => {$(impl Verdict for $verdict {})*};
}
verdicts!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize, bool, core::cmp::Ordering);

impl<T: Verdict> Verdict for Option<T> {}
impl<T: Verdict> Verdict for Vec<T> {}
impl<T: Verdict, const N: usize> Verdict for [T; N] {}
impl<T: Verdict> Verdict for core::ops::Range<T> {}
impl<T: Verdict> Verdict for &[T] {}

macro_rules! tuple {
    ($($part:ident $at:tt)+) => {
        impl<$($part: Verdict),+> Verdict for ($($part,)+) {}
    };
}
super::for_tuples!(tuple);

/// The resolvers of the methods of `Ord`, which would apply to a reference to an integer if it were passed as one.
#[allow(missing_docs)]
pub trait IntegerMethods: Verdict + Sized {
    fn __paladium_method_min(&self) -> Method<ByValue, Self, Plain<2, false>> {
        Callee::NEW
    }

    fn __paladium_method_max(&self) -> Method<ByValue, Self, Plain<2, false>> {
        Callee::NEW
    }

    fn __paladium_method_clamp(&self) -> Method<ByValue, Self, Plain<3, false>> {
        Callee::NEW
    }
}

impl<T: Verdict> IntegerMethods for T {}

callee! {
    /// Stands in for the sweeps of a function of `ARITY` arguments that has none. `WRITES` says that the call could
    /// keep a derivative some other way than in its result.
    Plain[const ARITY: usize, const WRITES: bool][ARITY, WRITES] of ()
}

impl<const ARITY: usize, const WRITES: bool> Plain<ARITY, WRITES> {
    /// The sweeps, where this stands for the type that has the function's name.
    pub const SWEEPS: Self = Self::NEW;

    /// Whether it has a derivative in each argument.
    pub const ACTIVE: [bool; ARITY] = [false; ARITY];

    /// Nothing is known of its effects.
    #[inline(always)]
    pub fn is_repeatable<Y>(self, _: Witness<Y>, _: super::Query) -> bool {
        false
    }

    /// An argument that is not supplied again.
    pub fn gone(self) -> Option<()> {
        None
    }

    /// The adjoint of a result that is not used.
    pub fn unused(self) {}

    /// The function that is called, whatever it is.
    #[inline(always)]
    pub fn own_function<F>(function: F) -> F {
        function
    }

    /// The function that a name from `libm` must be, for `libm`'s rule to hold.
    pub fn own_or<Own, Library>(_: Own, library: Library) -> Library {
        library
    }

    /// Does nothing.
    #[inline(always)]
    pub fn backward<Y, S: Wants<Content: Allows<Y, WRITES>>>(
        self,
        _: Witness<Y>,
        _: impl Mode,
        _: &mut Saved,
        _: impl Sized,
        _: S,
        _: impl Sized,
    ) {
    }

    /// Does nothing.
    #[inline(always)]
    #[allow(clippy::too_many_arguments, reason = "the contract fixes the arguments")]
    pub fn backward_dots<Y>(
        self,
        _: Witness<Y>,
        _: impl Mode,
        _: &mut Saved,
        _: impl Sized,
        _: impl Sized,
        _: impl Sized,
        _: &mut SavedDots,
        _: impl Sized,
        _: impl Sized,
        _: impl Sized,
    ) {
    }
}

macro_rules! plain {
    ($($arg:ident $at:tt)+) => {
        #[allow(non_snake_case, clippy::too_many_arguments, reason = "the contract fixes the arguments")]
        impl<const WRITES: bool> Plain<{ [$($at),+].len() }, WRITES> {
            /// Calls the function.
            #[inline(always)]
            pub fn forward<$($arg,)+ Y>(
                self,
                function: impl FnOnce($($arg),+) -> Y,
                _: Witness<Y>,
                _: impl Mode,
                _: &mut Tape,
                _: [bool; [$($at),+].len()],
                $($arg: $arg,)+
            ) -> Y {
                function($($arg),+)
            }

            /// Calls the function.
            #[inline(always)]
            pub fn fused<$($arg,)+ Y, S: Wants<Content: Allows<Y, WRITES>>>(
                self,
                function: impl FnOnce($($arg),+) -> Y,
                _: Witness<Y>,
                _: impl Mode,
                _: &mut Tape,
                _: bool,
                $($arg: $arg,)+
                _: S,
                _: impl Sized,
            ) -> Y {
                function($($arg),+)
            }

            /// Calls the function. The sweeps without dots have checked that it needs none.
            #[inline(always)]
            pub fn forward_dots<$($arg,)+ Y, const COUNT: usize>(
                self,
                function: impl FnOnce($($arg),+) -> Y,
                _: Witness<Y>,
                _: impl Mode,
                _: &mut Tape,
                _: [bool; [$($at),+].len()],
                $($arg: $arg,)+
                _: bool,
                _: &mut Dots<COUNT, Tape>,
                _: impl Sized,
                _: impl Sized,
            ) -> Y {
                function($($arg),+)
            }

            /// Calls the function.
            #[inline(always)]
            pub fn fused_dots<$($arg,)+ Y>(
                self,
                function: impl FnOnce($($arg),+) -> Y,
                _: Witness<Y>,
                _: impl Mode,
                _: &mut Tape,
                _: bool,
                $($arg: $arg,)+
                _: impl Sized,
                _: impl Sized,
                _: &mut Dots<1, Tape>,
                _: impl Sized,
                _: impl Sized,
                _: impl Sized,
                _: impl Sized,
            ) -> Y {
                function($($arg),+)
            }
        }
    };
}
super::for_tuples!(plain);
