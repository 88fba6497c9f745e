//! The shape of a type, and those of the standard types.

use super::fixed::{Floats, Number};
use super::shape::{List, Optional, Owned, Passive, Setting, Shape, View};
use super::small::V;
use crate::generated::{Buffer, Saved, Tape};
use crate::{Differentiable, Scalar};

/// A type that a rule can take or give, whose floats are `T`s.
#[diagnostic::on_unimplemented(
    message = "Paladium has no derivative for this function of another crate when it takes or gives a `{Self}`",
    label = "the derivative would be lost here",
    note = "`docs/crates.md` lists what has one; wrap anything else in a function with a custom rule"
)]
pub trait Shaped<T: Scalar>: Differentiable + Sized {
    /// Its shape.
    type Shape: Shape;
    /// What its slot points to.
    type Slot: Buffer<Self::Tangent> + ?Sized;

    /// The value, for a rule.
    fn viewed(&self) -> View<'_, Self::Shape, T>;

    /// A tangent, for a rule.
    fn open(tangent: Self::Tangent) -> Owned<Self::Shape, T>;

    /// A rule's tangent, for its caller.
    fn close(owned: Owned<Self::Shape, T>) -> Self::Tangent;

    /// A copy, if one costs next to nothing.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn spare(&self) -> Option<Self> {
        None
    }

    /// The length of its slot, if that is a slice.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn slot_len(_: &View<'_, Self::Shape, T>) -> usize {
        0
    }
}

/// Gives a reference to a type the shape of that type.
macro_rules! by_reference {
    ([$($generics:tt)*] $ty:ty, of $float:ty $(, where $($bounds:tt)*)?) => {
        impl<'view, $($generics)*> Shaped<$float> for &$ty $(where $($bounds)*)? {
            type Shape = <$ty as Shaped<$float>>::Shape;
            type Slot = <$ty as Shaped<$float>>::Slot;

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn viewed(&self) -> View<'_, Self::Shape, $float> {
                <$ty as Shaped<$float>>::viewed(self)
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn open(tangent: Self::Tangent) -> Owned<Self::Shape, $float> {
                <$ty as Shaped<$float>>::open(tangent)
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn close(owned: Owned<Self::Shape, $float>) -> Self::Tangent {
                <$ty as Shaped<$float>>::close(owned)
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn spare(&self) -> Option<Self> {
                Some(self)
            }
        }
    };
}
pub(crate) use by_reference;

/// Implements [`Shaped`] for types that are their own slots, or else slices of `T`.
macro_rules! shaped {
    ($(
        [$($generics:tt)*] $ty:ty: $shape:ty, $slot:ty {
            view($value:ident) = $view:expr;
            open($tangent:pat) = $open:expr;
            close($owned:pat) = $close:expr;
            $(spare = $spare:expr;)?
            $(len($listed:ident) = $len:expr;)?
        }
    )*) => {$(
        impl<T: Scalar, $($generics)*> Shaped<T> for $ty {
            type Shape = $shape;
            type Slot = $slot;

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn viewed(&self) -> View<'_, $shape, T> {
                let $value = self;
                $view
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn open($tangent: Self::Tangent) -> Owned<$shape, T> {
                $open
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn close($owned: Owned<$shape, T>) -> Self::Tangent {
                $close
            }

            $(#[cfg_attr(not(debug_assertions), inline(always))]
            fn spare(&self) -> Option<Self> {
                let $value = self;
                $spare
            })?

            $(#[cfg_attr(not(debug_assertions), inline(always))]
            fn slot_len($listed: &View<'_, $shape, T>) -> usize {
                $len
            })?
        }
    )*};
}
pub(crate) use shaped;

shaped! {
    [] T: Number, T {
        view(float) = *float;
        open(tangent) = tangent;
        close(owned) = owned;
        spare = Some(*float);
    }
    [const N: usize] [T; N]: Floats<(), N>, [T; N] {
        view(array) = V(*array);
        open(tangent) = V(tangent);
        close(owned) = owned.0;
        spare = Some(*array);
    }
    [] &[T]: List, [T] {
        view(slice) = (*slice).into();
        open(tangent) = tangent;
        close(owned) = owned;
        spare = Some(slice);
        len(listed) = listed.len;
    }
    [] Vec<T>: List, [T] {
        view(items) = items.as_slice().into();
        open(tangent) = tangent;
        close(owned) = owned;
        len(listed) = listed.len;
    }
    [] (): (), () {
        view(_unit) = ();
        open(tangent) = tangent;
        close(owned) = owned;
        spare = Some(());
    }
    [A: Shaped<T>, B: Shaped<T>] (A, B): (A::Shape, B::Shape), Self::Tangent {
        view(pair) = (pair.0.viewed(), pair.1.viewed());
        open((a, b)) = (A::open(a), B::open(b));
        close((a, b)) = (A::close(a), B::close(b));
        spare = pair.0.spare().zip(pair.1.spare());
    }
    [P: Shaped<T>] Option<P>: Optional<P::Shape>, Self::Tangent {
        view(option) = option.as_ref().map(P::viewed);
        open(tangent) = tangent.map(P::open);
        close(owned) = owned.map(P::close);
        spare = option.as_ref().map_or(Some(None), |payload| payload.spare().map(Some));
    }
    [P: Shaped<T>, E] Result<P, E>: Optional<P::Shape>, Self::Tangent {
        view(result) = result.as_ref().ok().map(P::viewed);
        open(tangent) = tangent.map(P::open);
        close(owned) = owned.map(P::close);
    }
}
by_reference!([T: Scalar] T, of T);
by_reference!([T: Scalar, const N: usize] [T; N], of T);

/// Gives each type, which must be differentiable and a [`Setting`], the shape of one.
macro_rules! settings {
    ($([$($generics:tt)*] $ty:ty),*) => {$(
        impl<T: Scalar, $($generics)*> Shaped<T> for $ty {
            type Shape = Passive<Self>;
            type Slot = Self::Tangent;

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn viewed(&self) -> View<'_, Self::Shape, T> {
                Clone::clone(self)
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn open(_: Self::Tangent) -> Option<Self> {
                None
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn close(_: Option<Self>) -> Self::Tangent {
                $crate::generated::empty()
            }
        }
    )*};
}
pub(crate) use settings;

macro_rules! integers {
    ($($integer:ty)*) => {$(
        impl Setting for $integer {
            #[cfg_attr(not(debug_assertions), inline(always))]
            fn save(&self, tape: &mut Tape) {
                tape.push(*self);
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn load(saved: &mut Saved) -> Self {
                saved.pop()
            }
        }

        settings!([] $integer);
    )*};
}
integers!(usize u32 i32 bool);

/// Makes a [`Setting`] differentiable, with no floats, and gives it its shape.
macro_rules! passive_type {
    ([$($generics:tt)*] $ty:ty) => {
        impl<$($generics)*> Differentiable for $ty {
            type Tangent = ();

            fn zero_tangent(&self) {}

            fn visit_floats(&self, _: &mut impl FnMut(f64)) {}

            fn visit_floats_mut(&mut self, _: &mut impl FnMut(&mut f64)) {}
        }

        settings!([$($generics)*] $ty);
    };
}
pub(crate) use passive_type;
