//! One error, and not one for each impl, when a field or a parameter has a type with no derivative.
//!
//! Every use of the type goes through [`Checked`], with a constant that calls [`check_field`]. If that does not
//! compile, rustc takes the types that come out for errors, and reports nothing more about them.

use crate::{Differentiable, Tangent};

/// The type of a field that is not marked `#[passive]`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot carry a derivative",
    label = "this field has no tangent",
    note = "mark the field `#[passive]` if it needs no derivative, or put `#[derive(Differentiable)]` on its type"
)]
pub trait ActiveField {}

#[diagnostic::do_not_recommend]
impl<T: Differentiable + ?Sized> ActiveField for T {}

/// Compiles only if `T` has a derivative.
pub const fn check_field<T: ActiveField + ?Sized>() -> bool {
    true
}

/// The same, for the type of a parameter or of a result.
pub const fn check_parameter<T: Differentiable + ?Sized>() -> bool {
    true
}

/// [`Differentiable`], once the checks in `CHECKS` have compiled.
pub trait Checked<const CHECKS: bool> {
    /// The tangent.
    type Tangent: Tangent;
    /// `V` itself.
    type Same<V>;

    /// `value` itself.
    fn pass<V>(value: V) -> Self::Same<V>;
}

impl<T: Differentiable + ?Sized> Checked<true> for T {
    type Tangent = T::Tangent;
    type Same<V> = V;

    #[inline(always)]
    fn pass<V>(value: V) -> V {
        value
    }
}
