//! Checks that a user's `IndexMut` has led where the type's `Index` does, since a derivative follows the latter.
//!
//! The two addresses are compared after the write, so an `IndexMut` may grow or copy its storage.

use super::{Probe, Route};

/// The address that a statement has written through, if it has written.
#[derive(Default)]
pub struct Watch(Option<*const ()>);

impl Watch {
    /// Panics if the statement has written elsewhere than to `read`.
    #[inline(always)]
    #[track_caller]
    pub fn expect<T: ?Sized>(self, read: &T) {
        if self.0.is_some_and(|written| written != core::ptr::from_ref(read).cast()) {
            disagreed();
        }
    }
}

#[cold]
#[track_caller]
fn disagreed() -> ! {
    panic!(
        "this `IndexMut` leads elsewhere than the `Index` of its type, so the derivative would be wrong; \
         make the two agree, or write through a `#[differentiable]` method"
    )
}

/// What a statement has got from an index: a `&mut`, or the copy that a method takes by value.
pub struct Reached<T>(pub T);

impl<'a, T: ?Sized> Reached<&'a mut T> {
    /// The reference, whose address `watch` keeps.
    #[inline(always)]
    pub fn watched(self, watch: &mut Watch) -> &'a mut T {
        watch.0 = Some(core::ptr::from_ref(self.0).cast());
        self.0
    }
}

/// The answer for a copy.
pub trait Unwatched<T> {
    /// The copy.
    fn watched(self, watch: &mut Watch) -> T;
}

impl<T> Unwatched<T> for Reached<T> {
    #[inline(always)]
    fn watched(self, _: &mut Watch) -> T {
        self.0
    }
}

impl<Tag, const N: usize> Probe<'_, Route<Tag, N>> {
    /// Whether the key is that of a user's `Index`.
    #[inline(always)]
    pub fn is_route(self) -> bool {
        true
    }
}

impl<I: Clone> Probe<'_, I> {
    /// The index again. That of a differentiable `Index` is always `Clone`.
    #[inline(always)]
    pub fn second_index(self) -> Option<I> {
        Some(self.0.clone())
    }
}

/// The answers for any other key, and for its index.
pub trait NoRoute<T> {
    /// It is not.
    #[inline(always)]
    fn is_route(&self) -> bool {
        false
    }

    /// No index.
    #[inline(always)]
    fn second_index(&self) -> Option<T> {
        None
    }
}

impl<T> NoRoute<T> for Probe<'_, T> {}
