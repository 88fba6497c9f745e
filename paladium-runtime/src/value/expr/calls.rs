//! Calls from `expr!` to `#[differentiable]` functions.

use crate::NumberLike;

/// The gradient of a function whose `N` arguments are all differentiated numbers.
#[diagnostic::on_unimplemented(
    message = "`expr!` needs this function's derivative in each of its {N} arguments",
    label = "its gradient is `{Self}`",
    note = "every parameter must be a float, and none may be left out of `wrt(..)`"
)]
pub trait Partials<T, const N: usize> {
    /// One partial for each argument.
    fn into_array(self) -> [T; N];
}

#[diagnostic::do_not_recommend]
impl<T: NumberLike> Partials<T, 1> for T {
    #[inline(always)]
    fn into_array(self) -> [T; 1] {
        [self]
    }
}

#[diagnostic::do_not_recommend]
impl<T, const N: usize> Partials<T, N> for [T; N] {
    fn into_array(self) -> [T; N] {
        self
    }
}

macro_rules! tuples {
    ($last:literal) => {};
    ($count:literal $($fewer:literal)+) => {
        #[diagnostic::do_not_recommend]
        impl<T> Partials<T, $count> for (T, $(tuples!(@each $fewer)),+) {
            #[inline(always)]
            fn into_array(self) -> [T; $count] {
                self.into()
            }
        }
        tuples!($($fewer)+);
    };
    (@each $count:literal) => { T };
}
tuples!(12 11 10 9 8 7 6 5 4 3 2 1);

/// The result of `value_and_grad`, with the gradient as an array.
#[inline(always)]
pub fn linearised<T, G: Partials<T, N>, const N: usize>((value, grads): (T, G)) -> (T, [T; N]) {
    (value, grads.into_array())
}

/// No type has it, so a call to a function with no derivative does not compile.
#[diagnostic::on_unimplemented(
    message = "this function is given a differentiated value, but has no derivative",
    label = "the derivative would be lost here",
    note = "put `#[differentiable]` on the function"
)]
pub trait HasDerivative {}
