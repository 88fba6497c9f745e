//! Checks that the macro leaves to rustc, since they depend on types.

use crate::Differentiable;

/// A type that holds no float.
#[diagnostic::on_unimplemented(
    message = "this `{Self}` is differentiated, but Paladium cannot differentiate the code that uses it",
    label = "its derivative would be lost here",
    note = "move that code into a `#[differentiable]` function, or use `stop_gradient(..)` of the value",
    note = "if the code is a method of a standard type, write the variable's type on its `let`"
)]
pub trait Discrete {}

macro_rules! discrete {
    ($($leaf:ty),*; $([$($generics:tt)*] $holder:ty),*) => {
        $(#[diagnostic::do_not_recommend] impl Discrete for $leaf {})*
        $(#[diagnostic::do_not_recommend] impl<$($generics)*> Discrete for $holder {})*
    };
}
discrete!(
    u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize, bool, char, str, String, (), core::cmp::Ordering;
    [T: Discrete + ?Sized] &T, [T: Discrete] [T], [T: Discrete] Vec<T>, [T: Discrete, const N: usize] [T; N],
    [T: Discrete] Option<T>, [T: Discrete, E] Result<T, E>
);

macro_rules! tuple {
    ($($part:ident $at:tt)+) => {
        #[diagnostic::do_not_recommend]
        impl<$($part: Discrete),+> Discrete for ($($part,)+) {}
    };
}
super::for_tuples!(tuple);

/// Compiles only if `value` holds no derivative.
#[inline(always)]
pub fn has_no_derivative<T: Discrete + ?Sized>(_value: &T) {}

/// Compiles only if `value` is the sole way to what is written in it.
#[inline(always)]
pub fn holds_derivative<T: Differentiable>(_value: &T) {}

/// Compiles only if `value` borrows nothing, so that what was borrowed from it ends when it is overwritten.
#[inline(always)]
pub fn is_no_reference<T: 'static>(_value: &T) {}

/// Implemented by a type for itself alone.
#[diagnostic::on_unimplemented(
    message = "this function has the name of one that Paladium knows, but is another, and has no derivative",
    label = "the derivative would be lost here",
    note = "put `#[differentiable]` on the function, or pass it `stop_gradient(..)` of the value"
)]
pub trait Same<T> {}

#[diagnostic::do_not_recommend]
impl<T> Same<T> for T {}

/// Compiles only if the two are one function.
#[inline(always)]
pub fn same_function<A: Same<B>, B>(_: A, _: B) {}

/// The value of a macro, in a closure from which a hidden `return` or `break` does not compile.
pub struct MacroMustNotJump<T>(pub T);

/// Its use warns of a branch on equality.
#[deprecated(
    note = "a branch on `==` with a differentiated value takes the derivative of one point's shortcut, which is \
            rarely that of the function; compare with a tolerance, or silence this with `#[allow(deprecated)]`"
)]
pub struct BranchOnEquality;
