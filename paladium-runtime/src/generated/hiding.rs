//! The types on which a call looks for its method before it comes to the one that has a derivative.
//!
//! rustc tries a method whose `self` has the receiver's type, then one that takes a `&` and a `&mut` to it, and then the
//! same for what it dereferences to. The macro checks that no trait has a method for the earlier ones (`emit/printer/hiding.rs`).

use super::{ByMut, ByRef, ByValue, Method, Witness, never, witness};

/// A call of the method `M`, whose [`key`](super::key) is `NAME`, on a receiver of the type `R`.
pub struct Search<const NAME: u64, R: ?Sized, M>(pub Witness<R>, pub Witness<M>);

/// A type of another crate that has this method only through `Deref`.
pub trait ThroughDeref<By, const NAME: u64> {}

impl<const NAME: u64, R: ?Sized, By, T: ThroughDeref<By, NAME>, S> Search<NAME, R, Method<By, T, S>> {
    /// A value of each earlier type.
    pub fn earlier<'a, N>(self, _nothing: N) -> (T, &'a T, &'a mut T) {
        never()
    }
}

/// The answer for a method of the type itself. `N` fills up the three.
pub trait Direct<'a, N>: Sized {
    /// The earlier types.
    type Earlier;

    /// A value of each.
    fn earlier(self, _nothing: N) -> Self::Earlier {
        never()
    }
}

macro_rules! searches {
    ($($receiver:ty, $by:ty => $earlier:ty;)*) => {$(
        impl<'a, const NAME: u64, N, T: 'a, S> Direct<'a, N> for Search<NAME, $receiver, Method<$by, T, S>> {
            type Earlier = $earlier;
        }
    )*};
}
searches! {
    T, ByRef => (T, N, N);
    T, ByMut => (T, &'a T, N);
    &'a T, ByValue => (&'a T, &'a &'a T, N);
    &'a mut T, ByValue => (&'a mut T, N, N);
    &'a mut T, ByRef => (&'a mut T, T, N);
}

/// The answer where there is no earlier type.
pub trait Unsearched {
    /// Nothing.
    fn earlier<N>(&self, _nothing: N) -> (N, N, N) {
        never()
    }
}

impl<const NAME: u64, R: ?Sized, M> Unsearched for Search<NAME, R, M> {}

impl<T: ?Sized> Witness<T> {
    /// A witness for a `&T`.
    pub fn shared<'a>(self) -> Witness<&'a T> {
        witness()
    }

    /// A witness for a `&mut T`.
    pub fn lent<'a>(self) -> Witness<&'a mut T> {
        witness()
    }
}

/// Any of `ndarray`'s arrays and views.
#[cfg(feature = "ndarray")]
pub type AnyArray<Storage, Axes, Item> = ndarray::ArrayBase<Storage, Axes, Item>;

/// One of those.
#[cfg(feature = "ndarray")]
pub type OneArray = ndarray::Array1<f64>;

/// Stands for `ndarray`'s arrays.
#[cfg(not(feature = "ndarray"))]
pub struct AnyArray<Storage, Axes, Item>(Witness<(Storage, Axes, Item)>);

/// One of those.
#[cfg(not(feature = "ndarray"))]
pub type OneArray = AnyArray<(), (), ()>;
