//! Carries a type that the macro cannot name from one place in generated code to another.

use alloc::boxed::Box;
use core::marker::PhantomData;

use super::{Callee, Content, Field, Flagged, Holds, Items, Optional};
use crate::{Differentiable, Scalar};

/// Stands for `T`, which rustc infers from any one use. It is covariant, so it keeps no borrow alive.
pub struct Witness<T: ?Sized>(PhantomData<fn() -> *const T>);

impl<T: ?Sized> Clone for Witness<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Witness<T> {}

/// A witness for a type that is yet to be inferred.
#[inline(always)]
pub const fn witness<T: ?Sized>() -> Witness<T> {
    Witness(PhantomData)
}

/// A witness for the type of `value`.
pub fn witness_of<T: ?Sized>(_value: &T) -> Witness<T> {
    witness()
}

impl<T> Witness<T> {
    /// `value`, which must be a `T`.
    #[inline(always)]
    pub fn pin(self, value: T) -> T {
        value
    }

    /// Makes `T` the tangent type of `value`.
    #[inline(always)]
    pub fn mirror<V: Differentiable<Tangent = T>>(self, _value: &V) {}

    /// A constant.
    #[inline(always)]
    pub fn lit(self, value: f64) -> T
    where
        T: Scalar,
    {
        T::narrowed(value)
    }

    /// The callee.
    #[inline(always)]
    pub fn get(self) -> T
    where
        T: Callee,
    {
        T::NEW
    }

    /// `slot`, for an argument that comes from values with the content `T`.
    #[inline(always)]
    pub fn flag<S>(self, slot: S) -> Flagged<T, S> {
        Flagged(self, slot)
    }
}

/// The way from a tangent's type to that of a part.
impl<D: ?Sized> Witness<D> {
    /// The part for a field.
    #[inline(always)]
    pub fn field<const VARIANT: u64, const NAME: u64>(self) -> Witness<D::Part>
    where
        D: Field<VARIANT, NAME>,
    {
        witness()
    }

    /// The part for an item.
    #[inline(always)]
    pub fn item(self) -> Witness<D::Item>
    where
        D: Items,
    {
        witness()
    }

    /// The part for what `Some` or `Ok` holds.
    #[inline(always)]
    pub fn payload(self) -> Witness<D::Payload>
    where
        D: Optional,
    {
        witness()
    }

    /// Whether it has room for a derivative.
    #[inline(always)]
    pub fn content(self) -> Witness<D::Content>
    where
        D: Holds,
    {
        witness()
    }

    /// A place of this type, for code that is only there to be type-checked.
    pub fn imagine<'a>(self) -> &'a mut D {
        never()
    }
}

impl<A: Content> Witness<A> {
    /// The content of two tangents together.
    #[inline(always)]
    pub fn or<B: Content>(self, _: Witness<B>) -> Witness<A::Or<B>> {
        witness()
    }

    /// What is left where both must have floats.
    #[inline(always)]
    pub fn and<B: Content>(self, _: Witness<B>) -> Witness<A::And<B>> {
        witness()
    }
}

macro_rules! pointers {
    ($($pointer:ty),*) => {$(
        impl<T: ?Sized> Witness<$pointer> {
            /// The type that is pointed to.
            pub fn bare(self) -> Witness<T> {
                witness()
            }
        }
    )*};
}
pointers!(&T, &mut T, Box<T>, alloc::rc::Rc<T>, alloc::sync::Arc<T>);

/// What `bare` means for a type that is no pointer.
pub trait NoPointer: Sized {
    /// The same type.
    fn bare(self) -> Self {
        self
    }
}

impl<T: ?Sized> NoPointer for Witness<T> {}

/// Gives the witness of a type that is written as the start of a path, where its arguments may be left out.
pub trait Witnessed {
    /// The witness.
    fn paladium_witness() -> Witness<Self> {
        witness()
    }
}

impl<T: ?Sized> Witnessed for T {}

/// A value for code that is only there to be type-checked.
pub fn never<T>() -> T {
    unreachable!("this code only gives types")
}
