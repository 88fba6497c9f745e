//! `stop_gradient`.

use crate::__private::{Callee, Mode, Saved, Tape, Witness};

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

impl Callee for stop_gradient {}

#[allow(missing_docs)]
impl stop_gradient {
    #[inline(always)]
    pub fn forward<T>(_: impl FnOnce(T) -> T, _: Witness<()>, _: impl Mode, _: &mut Tape, _: [bool; 1], x: T) -> T {
        x
    }

    #[inline(always)]
    pub fn backward(_: Witness<()>, _: impl Mode, _: &mut Saved, _: impl Sized, _: impl Sized, _: impl Sized) {}

    #[inline(always)]
    #[allow(clippy::too_many_arguments, reason = "the contract fixes the arguments")]
    pub fn fused<T>(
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

    pub fn gone() -> Option<()> {
        None
    }

    pub fn unused() {}

    pub const fn is_repeatable(_depth: u32) -> bool {
        true
    }
}
