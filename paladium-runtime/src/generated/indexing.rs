//! Following `value[index]` into a tangent, when the value may have an `Index` of the user's.
//!
//! A tangent cannot be indexed as its value is, since it lacks the passive fields. So the forward sweep finds a
//! *key*, which says what part the index leads to, and the reverse sweep follows that.

use alloc::boxed::Box;
use alloc::vec::Vec;

use super::{Items, Record, Sink, Witness, at, sink, witness};

/// A type whose indexing by `I` can be followed.
pub trait Indexed<I> {
    /// Says which part an index leads to.
    type Key;

    /// The key of `self[index]`.
    fn locate(&self, index: &I) -> Self::Key;
}

/// A key into the tangent `D`.
#[diagnostic::on_unimplemented(
    message = "Paladium cannot follow this index into the tangent `{D}`",
    label = "the derivative would be lost here",
    note = "put `#[differentiable]` on the type's `impl Index`"
)]
pub trait Leads<D: ?Sized> {
    /// The tangent of the indexed part.
    type Part: ?Sized;

    /// That part. `position` is the index itself, if it is known to be a `usize`.
    fn follow(self, tangent: &mut D, position: usize) -> &mut Self::Part;
}

/// The tangent of `value[index]`.
#[inline(always)]
pub fn keyed<D: ?Sized, K: Leads<D>>(tangent: &mut D, key: K, position: usize) -> &mut K::Part {
    key.follow(tangent, position)
}

/// The type of [`keyed`].
#[inline(always)]
pub fn keyed_witness<D: ?Sized, K: Leads<D>>(_: Witness<D>, _: Witness<K>) -> Witness<K::Part> {
    witness()
}

/// A key that may say less, for a reverse sweep that has the index too.
pub trait Brief {
    /// What is left.
    type Rest;

    /// Leaves out the index.
    fn brief(self) -> Self::Rest;
}

/// The key of an item of a sequence.
#[derive(Clone, Copy, Default)]
pub struct Position(pub(crate) usize);

/// The key of an item of a sequence, less its index.
#[derive(Clone, Copy, Default)]
pub struct Here;

/// The key of an index that cannot be followed, which will do where there is no derivative.
#[derive(Clone, Copy, Default)]
pub struct Unlocated;

/// The key of a user's `Index`: which of its results was given, and the indices on the way there.
pub struct Route<Tag, const N: usize>(Witness<Tag>, [usize; N]);

/// The results of one `Index` of the user's.
pub trait Routes<const N: usize> {
    /// The tangent of the indexed type.
    type Whole;
    /// The tangent of the `Output`.
    type Part: ?Sized;

    /// The part at the end of a route.
    fn follow(tangent: &mut Self::Whole, route: [usize; N]) -> &mut Self::Part;
}

impl<Tag, const N: usize> Route<Tag, N> {
    /// The key for a route.
    #[inline(always)]
    pub fn new(route: [usize; N]) -> Self {
        Route(witness(), route)
    }
}

impl<Tag, const N: usize> Clone for Route<Tag, N> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<Tag, const N: usize> Copy for Route<Tag, N> {}

impl<Tag, const N: usize> Default for Route<Tag, N> {
    fn default() -> Self {
        Route::new([0; N])
    }
}

impl<Tag, const N: usize> Record for Route<Tag, N> {
    const WORDS: usize = N;

    #[inline(always)]
    fn write_words(self, words: &mut [u64]) {
        words[..N].copy_from_slice(&self.1.map(|step| step as u64));
    }

    #[inline(always)]
    fn read_words(words: &[u64]) -> Self {
        Route::new(core::array::from_fn(|at| words[at] as usize))
    }
}

impl Record for Position {
    const WORDS: usize = 1;

    #[inline(always)]
    fn write_words(self, words: &mut [u64]) {
        self.0.write_words(words);
    }

    #[inline(always)]
    fn read_words(words: &[u64]) -> Self {
        Position(usize::read_words(words))
    }
}

macro_rules! units {
    ($($unit:ident)*) => {$(
        impl Record for $unit {
            const WORDS: usize = 0;

            #[inline(always)]
            fn write_words(self, _: &mut [u64]) {}

            #[inline(always)]
            fn read_words(_: &[u64]) -> Self {
                $unit
            }
        }
    )*};
}
units!(Here Unlocated);

macro_rules! briefs {
    ($([$($generics:tt)*] $key:ty => $rest:ty, |$own:pat_param| $brief:expr;)*) => {$(
        impl<$($generics)*> Brief for $key {
            type Rest = $rest;

            #[inline(always)]
            fn brief(self) -> $rest {
                let $own = self;
                $brief
            }
        }
    )*};
}
briefs! {
    [] Position => Here, |_| Here;
    [] Unlocated => Self, |own| own;
    [Tag, const N: usize] Route<Tag, N> => Self, |own| own;
}

macro_rules! sequences {
    ($([$($generics:tt)*] $sequence:ty),*) => {$(
        impl<$($generics)*> Indexed<usize> for $sequence {
            type Key = Position;

            #[inline(always)]
            fn locate(&self, index: &usize) -> Position {
                Position(*index)
            }
        }
    )*};
}
sequences!([T] [T], [T] Vec<T>, [T, const N: usize] [T; N]);

macro_rules! pointers {
    ($($pointer:ty),*) => {$(
        impl<T: Indexed<I> + ?Sized, I> Indexed<I> for $pointer {
            type Key = T::Key;

            #[inline(always)]
            fn locate(&self, index: &I) -> T::Key {
                T::locate(self, index)
            }
        }
    )*};
}
pointers!(&T, &mut T, Box<T>, alloc::rc::Rc<T>, alloc::sync::Arc<T>);

macro_rules! leads {
    ($([$($generics:tt)*] $key:ty, $tangent:ty => $part:ty, |$own:pat_param, $into:pat_param, $at:pat_param| $body:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Leads<$tangent> for $key {
            type Part = $part;

            #[inline(always)]
            fn follow(self, $into: &mut $tangent, $at: usize) -> &mut $part {
                let $own = self;
                $body
            }
        }
    )*};
}
leads! {
    [D: Items + ?Sized] Position, D => D::Item, |Position(index), tangent, _| at(tangent, index);
    [D: Items + ?Sized] Here, D => D::Item, |_, tangent, position| at(tangent, position);
    [] Unlocated, Sink => Sink, |_, _, _| sink();
    [] Unlocated, () => Sink, |_, _, _| sink();
    [Tag, const N: usize] Route<Tag, N>, Sink => Sink, |_, _, _| sink();
    [Tag: Routes<N, Whole = D>, D: crate::Tangent, const N: usize] Route<Tag, N>, D => Tag::Part,
        |Route(_, route), tangent, _| Tag::follow(tangent, route);
}
