//! Operations on the function's own values, spelt so that they work before their types are known.

use crate::Scalar;

/// A number or a `bool`, or a reference to one.
#[diagnostic::on_unimplemented(
    message = "Paladium expected a float or an integer here, and found `{Self}`",
    label = "this takes part in differentiated arithmetic",
    note = "do the arithmetic on its components, or convert it to a float first"
)]
pub trait Primitive {
    /// The type without references.
    type Bare: Copy;
    /// [`Real`] or [`Whole`].
    type Class;

    /// The value.
    fn bare_value(&self) -> Self::Bare;

    /// Panics if the user's conversion of this number to another type would lose a dual's slope.
    #[inline(always)]
    fn before_conversion(&self, _is_differentiated: bool) {}
}

/// The class of floats.
pub enum Real {}

/// The class of integers and `bool`.
pub enum Whole {}

macro_rules! primitives {
    ($class:ty: $($primitive:ty)*) => {$(
        impl Primitive for $primitive {
            type Bare = Self;
            type Class = $class;

            #[inline(always)]
            fn bare_value(&self) -> Self {
                *self
            }
        }
    )*};
}
primitives!(Real: f32 f64);
primitives!(Whole: u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize bool);

macro_rules! references {
    ($($reference:ty)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: Primitive> Primitive for $reference {
            type Bare = T::Bare;
            type Class = T::Class;

            #[inline(always)]
            fn bare_value(&self) -> T::Bare {
                T::bare_value(self)
            }
        }
    )*};
}
references!(&T &mut T);

/// The scalar behind any number of references.
#[inline(always)]
pub fn bare<T: Primitive>(value: &T) -> T::Bare {
    value.bare_value()
}

/// The `T` that `value` coerces to. It is passed twice, since a user's type that dereferences to a number would
/// coerce too, though its operators may be its own.
#[inline(always)]
pub fn copy<T: Copy>(value: &T, _same: &impl Primitive) -> T {
    *value
}

/// `function(arguments)`, with the closure's parameter types inferred from the arguments.
#[inline(always)]
pub fn apply<A, R>(arguments: A, function: impl FnOnce(A) -> R) -> R {
    function(arguments)
}

/// The `len` items from `start`.
#[inline(always)]
#[track_caller]
pub fn view<T>(items: &[T], start: usize, len: usize) -> &[T] {
    items.get(start..).and_then(|rest| rest.get(..len)).unwrap_or_else(|| out_of_bounds(items.len(), start))
}

/// The `len` items from `start`.
#[inline(always)]
#[track_caller]
pub fn view_mut<T>(items: &mut [T], start: usize, len: usize) -> &mut [T] {
    let all = items.len();
    items.get_mut(start..).and_then(|rest| rest.get_mut(..len)).unwrap_or_else(|| out_of_bounds(all, start))
}

#[cold]
#[track_caller]
fn out_of_bounds(len: usize, start: usize) -> ! {
    panic!("index out of bounds: the len is {len} but the index is {}", start.max(len))
}

/// A constant in a generic float type.
#[inline(always)]
pub fn lit<T: Scalar>(value: f64) -> T {
    T::narrowed(value)
}

/// What a float's adjoint can be cast to: a float, or the empty tangent of an integer.
pub trait FromFloat {
    /// The nearest value.
    fn from_any_float(value: impl Scalar) -> Self;
}

impl FromFloat for f32 {
    #[inline(always)]
    fn from_any_float(value: impl Scalar) -> f32 {
        value.widened_value() as f32
    }
}

impl FromFloat for f64 {
    #[inline(always)]
    fn from_any_float(value: impl Scalar) -> f64 {
        value.widened_value()
    }
}

impl FromFloat for () {
    #[inline(always)]
    fn from_any_float(_: impl Scalar) {}
}

/// `value as T`.
#[inline(always)]
pub fn cast<T: FromFloat>(value: impl Scalar) -> T {
    T::from_any_float(value)
}

/// An integer type that a loop counts in.
#[diagnostic::on_unimplemented(
    message = "Paladium cannot count through a range of `{Self}`",
    note = "use a range of integers"
)]
pub trait Counter: Copy {
    /// The length of `self..end`.
    fn steps_to(self, end: Self) -> usize;

    /// The item at position `steps` of `self..`.
    fn offset_by(self, steps: usize) -> Self;
}

macro_rules! counters {
    ($($integer:ty)*) => {$(
        impl Counter for $integer {
            #[inline(always)]
            fn steps_to(self, end: Self) -> usize {
                if self < end { end.abs_diff(self).try_into().unwrap_or(usize::MAX) } else { 0 }
            }

            #[inline(always)]
            fn offset_by(self, steps: usize) -> Self {
                self.wrapping_add(steps as Self)
            }
        }
    )*};
}
counters!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

/// An `Option` or a `Result`, or a reference to one.
#[diagnostic::on_unimplemented(
    message = "Paladium expected an `Option` or a `Result` here, and found `{Self}`",
    note = "give the value a `let` of its own, and write its type there"
)]
pub trait Maybe {
    /// What `Some` or `Ok` holds.
    type Payload;

    /// The payload, if there is one.
    fn payload(&self) -> Option<&Self::Payload>;
}

/// An `Option` or a `Result`.
pub trait OwnedMaybe: Maybe {
    /// The payload, if there is one.
    fn payload_mut(&mut self) -> Option<&mut Self::Payload>;

    /// The payload, if there is one.
    fn into_payload(self) -> Option<Self::Payload>;

    /// `Some(payload)` or `Ok(payload)`.
    fn from_payload(payload: Self::Payload) -> Self;
}

macro_rules! wrappers {
    ($($wrapper:ident<T $(, $error:ident)?>: $present:ident;)*) => {$(
        impl<T $(, $error)?> Maybe for $wrapper<T $(, $error)?> {
            type Payload = T;

            #[inline(always)]
            fn payload(&self) -> Option<&T> {
                if let $present(payload) = self { Some(payload) } else { None }
            }
        }

        impl<T $(, $error)?> OwnedMaybe for $wrapper<T $(, $error)?> {
            #[inline(always)]
            fn payload_mut(&mut self) -> Option<&mut T> {
                if let $present(payload) = self { Some(payload) } else { None }
            }

            #[inline(always)]
            fn from_payload(payload: T) -> Self {
                $present(payload)
            }

            #[inline(always)]
            fn into_payload(self) -> Option<T> {
                if let $present(payload) = self { Some(payload) } else { None }
            }
        }
    )*};
}
wrappers! {
    Option<T>: Some;
    Result<T, E>: Ok;
}

impl<M: Maybe> Maybe for &M {
    type Payload = M::Payload;

    #[inline(always)]
    fn payload(&self) -> Option<&M::Payload> {
        M::payload(self)
    }
}

const TESTED: &str = "generated code tests for a payload before it takes one";

/// Whether this is `Some` or `Ok`.
#[inline(always)]
pub fn is_present(wrapper: &impl Maybe) -> bool {
    wrapper.payload().is_some()
}

/// The payload, which is there.
#[inline(always)]
pub fn payload<M: Maybe>(wrapper: &M) -> &M::Payload {
    wrapper.payload().expect(TESTED)
}

/// The payload, which is there.
#[inline(always)]
pub fn payload_mut<M: OwnedMaybe>(wrapper: &mut M) -> &mut M::Payload {
    wrapper.payload_mut().expect(TESTED)
}

/// The payload, which is there.
#[inline(always)]
pub fn unwrap<M: OwnedMaybe>(wrapper: M) -> M::Payload {
    wrapper.into_payload().expect(TESTED)
}
