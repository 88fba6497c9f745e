//! Saving whole values on the tape, for a custom rule that needs them again.
//!
//! Method resolution picks the cheapest way that a type allows: `(&&&store::<T>()).save_copy(..)` tries [`InWords`],
//! [`AsSlice`], [`Compared`], [`Boxed`] and [`Unsaved`] in turn. It cannot see lifetimes, so a type that may borrow is
//! given no `&`.

use alloc::borrow::ToOwned;
use alloc::boxed::Box;
use core::any::Any;
use core::borrow::Borrow;
use core::marker::PhantomData;
use core::panic::AssertUnwindSafe;

use super::{Probe, Record, Saved, Tape, Witness};
use crate::{Differentiable, Scalar};

/// A value that does not fit in the tape's words, and the tape's height when it was saved.
pub(super) struct Parcel {
    height: usize,
    value: AssertUnwindSafe<Box<dyn Any + Send>>,
}

impl Tape {
    /// Saves any value that borrows nothing.
    pub fn push_boxed<T: Send + 'static>(&mut self, value: T) {
        // Dropping what has been rewound here keeps `rewind` free for every other function.
        let height = self.mark();
        let at = self.parcels.partition_point(|parcel| parcel.height < height);
        self.parcels.truncate(at);
        self.push(at);
        self.parcels.push(Parcel { height, value: AssertUnwindSafe(Box::new(value)) });
    }
}

impl<'t> Saved<'t> {
    /// What [`Tape::push_boxed`] saved.
    pub fn pop_boxed<T: 'static>(&mut self, _: Witness<T>) -> &'t T {
        let at: usize = self.pop();
        self.1[at].value.downcast_ref().expect("the sweeps push and pop the same types")
    }
}

/// Stands for `T` in the choice of a way to save it.
pub struct Store<T: ?Sized>(PhantomData<fn(&T)>);

impl<T: ?Sized> Clone for Store<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Store<T> {}

/// The [`Store`] for `T`.
#[inline(always)]
pub fn store<T: ?Sized>() -> Store<T> {
    Store(PhantomData)
}

macro_rules! ways {
    ($(
        $(#[$doc:meta])* $way:ident for [$($generics:tt)*] $store:ty, $value:ty => $loaded:ty {
            save($tape:pat, $given:pat, $what:pat) $save:block
            load($saved:pat) $load:block
        }
    )*) => {$(
        $(#[$doc])*
        pub trait $way<'t> {
            /// The type that is saved.
            type Value: ?Sized;
            /// What holds it afterwards.
            type Loaded: Borrow<Self::Value>;

            /// Saves a copy of `value`, which `what` describes.
            fn save_copy(self, tape: &mut Tape, value: &Self::Value, what: &str);

            /// That copy.
            fn load_copy(self, saved: &mut Saved<'t>) -> Self::Loaded;
        }

        impl<'t, $($generics)*> $way<'t> for $store {
            type Value = $value;
            type Loaded = $loaded;

            #[inline(always)]
            fn save_copy(self, $tape: &mut Tape, $given: &$value, $what: &str) $save

            #[inline(always)]
            fn load_copy(self, $saved: &mut Saved<'t>) -> $loaded $load
        }
    )*};
}
ways! {
    /// Saves a scalar, or a tuple of them.
    InWords for [T: Record] &&&Store<T>, T => T {
        save(tape, value, _) { tape.push(*value) }
        load(saved) { saved.pop() }
    }
    /// Saves a slice of floats.
    AsSlice for [T: Scalar] &&&Store<[T]>, [T] => &'t [T] {
        save(tape, items, _) { tape.push_slice(items) }
        load(saved) { saved.pop_slice() }
    }
    /// Saves a clone, which must have the same floats.
    Compared for [T: ToOwned<Owned: Send> + Differentiable + ?Sized + 'static] &&Store<T>, T => &'t T {
        save(tape, value, _) {
            let copy = value.to_owned();
            Probe::<T>(copy.borrow()).expect_clone_of(value);
            tape.push_boxed(copy)
        }
        load(saved) { saved.pop_boxed::<T::Owned>(super::witness()).borrow() }
    }
    /// Saves a clone.
    Boxed for [T: ToOwned<Owned: Send> + ?Sized + 'static] &Store<T>, T => &'t T {
        save(tape, value, _) { tape.push_boxed(value.to_owned()) }
        load(saved) { saved.pop_boxed::<T::Owned>(super::witness()).borrow() }
    }
    /// Panics. Most calls save nothing, so such a type is no reason to refuse the function.
    Unsaved for [T: ?Sized] Store<T>, T => Box<T> {
        save(_, _, what) {
            panic!(
                "this call must save {what} for the reverse sweep, but `{}` is not `Clone + Send + 'static`; \
                 make it so, or write the rule as `forward = ..` and `backward = ..`, which save what they choose",
                core::any::type_name::<T>(),
            )
        }
        load(_) { unreachable!("saving it has panicked") }
    }
}

/// An argument that a function may use up or change, and of which its rule gets a copy.
#[diagnostic::on_unimplemented(
    message = "the rule needs this argument as it was before the call, but `{Self}` cannot be cloned",
    note = "make it `Clone`, take it by `&`, or write the rule as `forward = ..` and `backward = ..`"
)]
pub trait Duplicate<Owned> {
    /// The copy.
    fn duplicate(&self) -> Owned;
}

#[diagnostic::do_not_recommend]
impl<T: ToOwned + ?Sized> Duplicate<T::Owned> for T {
    #[inline(always)]
    fn duplicate(&self) -> T::Owned {
        self.to_owned()
    }
}
