//! `stop_gradient`.

use crate::__private::{Callee, Dots, Mode, Namesake, Saved, SavedDots, Tape, Witness};

/// Returns `x`, with no derivative.
///
/// ```
/// use paladium::prelude::*;
///
/// #[differentiable]
/// fn f(x: f64) -> f64 {
///     x * stop_gradient(x)
/// }
///
/// assert_eq!(f::grad(3.0), 3.0);
/// ```
#[inline(always)]
pub fn stop_gradient<T>(x: T) -> T {
    x
}

/// The macro knows the function by its name. Under any other, it is called like every differentiable function.
#[doc(hidden)]
#[allow(non_camel_case_types)]
pub enum stop_gradient {}

impl Namesake for stop_gradient {}

impl stop_gradient {
    #[doc(hidden)]
    pub const SWEEPS: Sweeps = Sweeps;
}

#[derive(Clone, Copy)]
pub struct Sweeps;

impl Callee for Sweeps {
    const NEW: Self = Sweeps;
}

#[allow(clippy::too_many_arguments, reason = "the contract fixes the arguments")]
impl Sweeps {
    #[inline(always)]
    pub fn forward<T>(
        self,
        _: impl FnOnce(T) -> T,
        _: Witness<()>,
        _: impl Mode,
        _: &mut Tape,
        _: [bool; 1],
        x: T,
    ) -> T {
        x
    }

    #[inline(always)]
    pub fn backward(self, _: Witness<()>, _: impl Mode, _: &mut Saved, _: impl Sized, _: impl Sized, _: impl Sized) {}

    #[inline(always)]
    pub fn fused<T>(
        self,
        _: impl FnOnce(T) -> T,
        _: Witness<()>,
        _: impl Mode,
        _: &mut Tape,
        _: bool,
        x: T,
        _: impl Sized,
        _: impl Sized,
    ) -> T {
        x
    }

    #[inline(always)]
    pub fn forward_dots<T, const K: usize>(
        self,
        _: impl FnOnce(T) -> T,
        _: Witness<()>,
        _: impl Mode,
        _: &mut Tape,
        _: [bool; 1],
        x: T,
        _: bool,
        _: &mut Dots<K, Tape>,
        _: impl Sized,
        _: impl Sized,
    ) -> T {
        x
    }

    #[inline(always)]
    pub fn backward_dots(
        self,
        _: Witness<()>,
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

    #[inline(always)]
    pub fn fused_dots<T>(
        self,
        _: impl FnOnce(T) -> T,
        _: Witness<()>,
        _: impl Mode,
        _: &mut Tape,
        _: bool,
        x: T,
        _: impl Sized,
        _: impl Sized,
        _: &mut Dots<1, Tape>,
        _: impl Sized,
        _: impl Sized,
        _: impl Sized,
        _: impl Sized,
    ) -> T {
        x
    }

    pub fn gone(self) -> Option<()> {
        None
    }

    pub fn unused(self) {}

    #[cfg_attr(not(feature = "std"), allow(unused_variables))]
    pub fn is_repeatable(self, _: Witness<()>, query: crate::__private::Query) -> bool {
        #[cfg(feature = "std")]
        query.offer("(fn stop_gradient 0 (params (v0 x _)) (v1 _) (set v1 (detach v0)))");
        true
    }
}
