//! Taking an array apart into a `Vec`, and filling a new one. Between the two, the macro inlines the closure of a `map`.

use super::prelude::*;

/// An array whose elements can be copied to a `Vec`.
pub trait Elements {
    /// An element.
    type Item;
    /// What its `map` keeps of it.
    type Layout;

    /// Compiles only on such an array.
    #[inline(always)]
    fn paladium_is_ndarray_or_nalgebra(&self) {}

    /// The elements, in the order of its `iter`.
    fn paladium_items(&self) -> Vec<Self::Item>;

    /// The elements, in the order of its `map`, and the way back.
    fn paladium_parts(&self) -> (Vec<Self::Item>, Refill<Self::Layout>);
}

/// The layout of an array.
pub trait Refills: Clone + Send + 'static {
    /// The owned array.
    type Filled<T: Scalar>;

    /// The array that has these elements.
    fn filled<T: Scalar>(&self, items: Vec<T>) -> Self::Filled<T>;
}

/// An array without its elements.
#[derive(Clone)]
pub struct Refill<L>(pub L);

impl<L: Refills> Refill<L> {
    /// The array that has these elements.
    pub fn paladium_fill<T: Scalar>(&self, items: Vec<T>) -> L::Filled<T> {
        self.0.filled(items)
    }
}

impl<L: Refills> Setting for Refill<L> {}

passive_type!([L: Refills] Refill<L>);
by_reference!([T: Scalar, L: Refills] Refill<L>, of T);
foreign_type!(@known [L: Refills] Refill<L>: Passive<Refill<L>>);
