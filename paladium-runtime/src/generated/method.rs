//! Calling a method whose caller cannot see how it takes `self`.
//!
//! Beside each method stands a hidden *resolver*, whose result names the sweeps and the kind of receiver. The caller
//! passes the receiver in the strongest way that it can, and that is narrowed here.

use alloc::boxed::Box;

use super::{Callee, callee};

/// `self`.
pub enum ByValue {}

/// `&self`.
pub enum ByRef {}

/// `&mut self`.
pub enum ByMut {}

/// A method with no resolver, which gets whatever its caller passes.
pub enum AsPassed {}

callee! {
    /// A method of `T` that takes it in the way `By`, and has the sweeps `S`.
    Method[By, T: ?Sized, S][By, T, S] of (By, *const T, S)
}

impl<By, T: ?Sized, S: Callee> Method<By, T, S> {
    /// The sweeps.
    #[inline(always)]
    pub fn sweeps(self) -> S {
        S::NEW
    }
}

impl<T: ?Sized, S> Method<ByRef, T, S> {
    /// The receiver, as the sweeps take it.
    #[inline(always)]
    pub fn receiver(self, receiver: &T) -> &T {
        receiver
    }

    /// Whether a receiver that the caller has again will reach the backward sweep.
    #[inline(always)]
    pub fn given(self, has: bool) -> bool {
        has
    }

    /// That receiver.
    #[inline(always)]
    pub fn again(self, receiver: Option<&T>) -> Option<&T> {
        receiver
    }
}

impl<T: ?Sized, S> Method<ByMut, T, S> {
    /// The receiver, as the sweeps take it.
    #[inline(always)]
    pub fn receiver(self, receiver: &mut T) -> &mut T {
        receiver
    }

    /// No receiver, since the method changes it.
    #[inline(always)]
    pub fn again<'a>(self, _: Option<&T>) -> Option<&'a mut T> {
        None
    }
}

impl<T, S> Method<ByValue, T, S> {
    /// The receiver, as the sweeps take it.
    #[inline(always)]
    pub fn receiver(self, receiver: impl Gives<T>) -> T {
        receiver.give()
    }
}

impl<T: Copy, S> Method<ByValue, T, S> {
    /// Whether a receiver that the caller has again will reach the backward sweep.
    #[inline(always)]
    pub fn given(self, has: bool) -> bool {
        has
    }

    /// That receiver.
    #[inline(always)]
    pub fn again(self, receiver: Option<&T>) -> Option<T> {
        receiver.copied()
    }
}

impl<T: ?Sized, S> Method<AsPassed, T, S> {
    /// The receiver.
    #[inline(always)]
    pub fn receiver<R>(self, receiver: R) -> R {
        receiver
    }

    /// No receiver, since there is no backward sweep.
    #[inline(always)]
    pub fn again(self, _: Option<&T>) -> Option<()> {
        None
    }
}

/// What `given` and `again` mean for a receiver that cannot be had twice.
pub trait NotAgain<T: ?Sized>: Sized {
    /// It will not reach the backward sweep.
    #[inline(always)]
    fn given(self, _has: bool) -> bool {
        false
    }

    /// No receiver.
    #[inline(always)]
    fn again(self, _: Option<&T>) -> Option<T>
    where
        T: Sized,
    {
        None
    }
}

impl<By, T: ?Sized, S> NotAgain<T> for Method<By, T, S> {}

/// A `T`, or a pointer to one that can be copied.
pub trait Gives<T> {
    /// The value.
    fn give(self) -> T;
}

impl<T> Gives<T> for T {
    #[inline(always)]
    fn give(self) -> T {
        self
    }
}

macro_rules! pointers {
    ($($pointer:ty),*) => {$(
        impl<T: Copy> Gives<T> for $pointer {
            #[inline(always)]
            fn give(self) -> T {
                let value: &T = &self;
                *value
            }
        }
    )*};
}
pointers!(&T, &mut T, &&T, &mut &T, &&mut T, &mut &mut T, &&&T, &Box<T>, &mut Box<T>);
