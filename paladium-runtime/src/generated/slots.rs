//! Where a callee adds the derivative in each of its arguments.

use alloc::vec::Vec;

use super::{Content, Empty, Holds, Items, NoDerivative, Sink, Witness, content_of, witness};
use crate::Tangent;

/// The slot of a passive argument.
pub struct Discard;

/// The slot `S` of an argument that is computed from values with the content `C`. If those are all passive
/// fields, so is the argument, whatever its own type.
pub struct Flagged<C, S>(pub(super) Witness<C>, pub(super) S);

/// `slot`, in a sweep that leaves the checks on it to another, so that a mistake is reported once.
#[inline(always)]
pub fn vouched<S>(slot: S) -> Flagged<Empty, S> {
    witness().flag(slot)
}

/// Where a callee adds the derivative in one argument, as a `D`.
#[diagnostic::on_unimplemented(
    message = "the derivative in this argument is a `{D}`, which Paladium cannot add to `{Self}`",
    note = "pass a value of the parameter's own type, and write that type on its `let`"
)]
pub trait Slot<D: ?Sized> {
    /// The tangent, if it is wanted. That of a sequence has `len` items.
    fn tangent(&mut self, len: usize) -> Option<&mut D>;
}

macro_rules! slots {
    ($([$($generics:tt)*] $slot:ty => $tangent:ty, |$own:pat_param, $len:pat_param| $body:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Slot<$tangent> for $slot {
            #[inline(always)]
            fn tangent(&mut self, $len: usize) -> Option<&mut $tangent> {
                let $own = self;
                $body
            }
        }
    )*};
}
slots! {
    [D: ?Sized] Discard => D, |_, _| None;
    [D: Tangent] &mut D => D, |tangent, _| Some(tangent);
    [D: Tangent] &mut Vec<D> => [D], |items, len| Some(&mut items.at_least(len)[..len]);
    [D: Tangent] &mut [D] => [D], |items, len| Some(&mut items[..len]);
    [D: Tangent, const N: usize] &mut [D; N] => [D], |items, len| Some(&mut items[..len]);
    [D: ?Sized] &mut Sink => D, |_, _| None;
    [D: ?Sized] &mut [Sink] => D, |_, _| None;
    [D: ?Sized] &mut Vec<Sink> => D, |_, _| None;
    [D: ?Sized, S: Slot<D>] Option<S> => D, |slot, len| slot.as_mut()?.tangent(len);
    [D: ?Sized, C, S: Slot<D>] Flagged<C, S> => D, |Flagged(_, slot), len| slot.tangent(len);
    [D: Tangent] Picked<'_, D> => D, |Picked(tangent), _| Some(tangent);
}

/// A slot's tangent and whether it is wanted. If it is not, `spare` stands in.
#[inline(always)]
pub fn open<'a, D: ?Sized>(slot: &'a mut impl Slot<D>, len: usize, spare: &'a mut D) -> (&'a mut D, bool) {
    match slot.tangent(len) {
        Some(tangent) => (tangent, true),
        None => (spare, false),
    }
}

/// A slot, or a tuple of them.
pub trait Wants {
    /// Whether the caller wants a derivative through it.
    type Content: Content;
}

impl Wants for Discard {
    type Content = Empty;
}

impl<D: Holds + ?Sized> Wants for &mut D {
    type Content = D::Content;
}

impl<S: Wants> Wants for Option<S> {
    type Content = S::Content;
}

impl<C: Content, S: Wants> Wants for Flagged<C, S> {
    type Content = C::And<S::Content>;
}

macro_rules! tuple {
    ($($part:ident $at:tt)+) => {
        impl<$($part: Wants),+> Wants for ($($part,)+) {
            type Content = content_of!($($part)+);
        }
    };
}
super::for_tuples!(tuple);

/// The slot of a `&mut` parameter, which also brings the adjoint of what the callee leaves there.
#[diagnostic::on_unimplemented(
    message = "this call may write differentiated values to a place that has no derivative",
    label = "their derivatives would be lost in here",
    note = "if the place is a variable, write its type on its `let`, as in `let mut buffer: Vec<f64> = ..`",
    note = "if it is a parameter, add it to `wrt(..)`; if it is a field, take `#[passive]` off it"
)]
pub trait OutputSlot<D: ?Sized> {}

/// The slot of a `&mut` parameter in a call whose arguments all have the content `C`.
pub trait Receives<C, D: ?Sized> {}

impl<C, D: ?Sized, T: Tangent> Receives<C, D> for &mut T {}
impl<C, D: ?Sized, T: Tangent> Receives<C, D> for &mut [T] {}
impl<C: NoDerivative, D: Tangent> Receives<C, D> for &mut Sink {}
impl<C: NoDerivative, D: ?Sized> Receives<C, D> for Discard {}
impl<C, D: ?Sized, S: Receives<C, D>> Receives<C, D> for Option<S> {}

macro_rules! outputs {
    ($([$($generics:tt)*] $slot:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> OutputSlot<D> for $slot {}
    )*};
}
outputs!(
    [D: ?Sized, T: Tangent] &mut T,
    [D: ?Sized, T: Tangent] &mut [T],
    [D: Holds<Content: NoDerivative> + ?Sized] Discard,
    [D: ?Sized, S: OutputSlot<D>] Option<S>,
    [D: ?Sized, C, S: Receives<C, D>] Flagged<C, S>
);

/// The slot of a parameter that has no derivative.
#[diagnostic::on_unimplemented(
    message = "a differentiated value is passed to a parameter that has no derivative",
    label = "its derivative would be lost",
    note = "add the parameter to the callee's `wrt(..)`, or pass `stop_gradient(..)` of the value"
)]
pub trait PassiveSlot {}

#[diagnostic::do_not_recommend]
impl<S: Wants<Content: NoDerivative>> PassiveSlot for S {}

/// The slot that a public call gives a parameter of which it only reports some fields.
pub struct Picked<'a, D>(pub &'a mut D);

/// The slot of a parameter whose derivative is complete in some fields only.
#[diagnostic::on_unimplemented(
    message = "a differentiated value is passed to a parameter that has a derivative in only some of its fields",
    label = "the derivative in the others would be lost",
    note = "name the whole parameter in the callee's `wrt(..)`, or pass `stop_gradient(..)` of the value"
)]
pub trait PartialSlot {}

#[diagnostic::do_not_recommend]
impl<S: Wants<Content: NoDerivative>> PartialSlot for S {}

#[diagnostic::do_not_recommend]
impl<D> PartialSlot for Picked<'_, D> {}
