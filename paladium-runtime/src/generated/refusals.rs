//! Checks that the macro leaves to rustc, since they depend on types.

use super::{Alike, Empty, Sink, Unlike, Witness, witness};
use crate::{Differentiable, Tangent};

/// The content of a value that host code may be given.
#[diagnostic::on_unimplemented(
    message = "this value is differentiated, but Paladium cannot differentiate the code that uses it",
    label = "its derivative would be lost here",
    note = "move that code into a `#[differentiable]` function, or use `stop_gradient(..)` of the value",
    note = "if the code is a method of a standard type, write the variable's type on its `let`"
)]
pub trait NoDerivative {}

#[diagnostic::do_not_recommend]
impl NoDerivative for Empty {}

/// Compiles only if a value with this content holds no derivative.
#[inline(always)]
pub fn has_no_derivative<C: NoDerivative>(_content: Witness<C>) {}

/// The tangent of a place in which a value with the content `C` may be stored.
#[diagnostic::on_unimplemented(
    message = "a differentiated value is stored in a field that has no derivative",
    label = "its derivative would be lost here",
    note = "put `#[derive(Differentiable)]` on the type and leave `#[passive]` off the field",
    note = "if the field needs no derivative, store `stop_gradient(..)` of the value"
)]
pub trait Keeps<C> {}

#[diagnostic::do_not_recommend]
impl<D: Tangent, C> Keeps<C> for D {}

#[diagnostic::do_not_recommend]
impl<D: Keeps<C>, C> Keeps<C> for [D] {}

#[diagnostic::do_not_recommend]
impl<C: NoDerivative> Keeps<C> for Sink {}

/// Compiles only if a place with this tangent keeps the derivative of a value with this content.
#[inline(always)]
pub fn keeps_derivative<D: Keeps<C> + ?Sized, C>(_tangent: Witness<D>, _content: Witness<C>) {}

/// Compiles only if `value` is the sole way to what is written in it. Gives a witness for its tangent.
#[inline(always)]
pub fn holds_derivative<T: Differentiable>(_value: &T) -> Witness<T::Tangent> {
    witness()
}

/// Compiles only if `value` borrows nothing, so that what was borrowed from it ends when it is overwritten.
#[inline(always)]
pub fn is_no_reference<T: 'static>(_value: &T) {}

/// Compiles only if a loop over `sequence` gives references to values like `item`.
#[inline(always)]
pub fn lends<S: IntoIterator<Item: core::ops::Deref<Target = T>>, T>(_sequence: &S, _item: &T) {}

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

/// Says of a method and of its resolver whether a call finds the trait's.
#[diagnostic::on_unimplemented(
    message = "the type has a plain method of this name too, and a call of that one would get this one's derivative",
    label = "an inherent method hides this one",
    note = "put `#[differentiable]` on the `impl` of that method, or rename it"
)]
pub trait Unhidden {}

#[diagnostic::do_not_recommend]
impl Unhidden for (Alike, Alike) {}

#[diagnostic::do_not_recommend]
impl Unhidden for (Alike, Unlike) {}

#[diagnostic::do_not_recommend]
impl Unhidden for (Unlike, Unlike) {}

/// Compiles only if a call finds a trait's method whenever it finds that method's resolver.
pub fn is_unhidden(_: impl Unhidden) {}

/// The value of a macro, in a closure from which a hidden `return` or `break` does not compile.
pub struct MacroMustNotJump<T>(pub T);

/// Its use warns of a branch on equality.
#[deprecated(
    note = "a branch on `==` with a differentiated value takes the derivative of one point's shortcut, which is \
            rarely that of the function; compare with a tolerance, or silence this with `#[allow(deprecated)]`"
)]
pub struct BranchOnEquality;

/// What the calls of a function that is only inlined ask of it, in vain.
#[diagnostic::on_unimplemented(
    message = "`{Self}` takes or returns an iterator or an `impl AsRef`, so it has no derivatives of its own",
    label = "they are needed here",
    note = "call it by its bare name, from a `#[differentiable]` function that stands in the same module or block",
    note = "or else let it take a slice and return a `Vec`, or leave such a parameter out of `wrt(..)`"
)]
pub trait NoTemplate<'any> {}
