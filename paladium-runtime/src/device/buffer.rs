//! Memory that stays on a device, and what else a kernel's calls take in its place.

use std::fmt;
use std::marker::PhantomData;

use super::Device;
use super::gpu::Stored;
use super::packing::{Decoder, Encoder};
use crate::error::check_len;
use crate::{Differentiable, Error, ErrorKind, Parameters, Portable};

/// Items on a device, from [`Device::upload`]. A kernel's calls take `&buffer` for a slice, and `&mut buffer` for its
/// gradient.
pub struct Buffer<T>(Contents<T>);

enum Contents<T> {
    Host(Vec<T>),
    Gpu(Stored, PhantomData<T>),
}

impl<T: Portable + Clone> Buffer<T> {
    pub(super) fn new(device: &Device, items: &[T]) -> Result<Self, Error> {
        Ok(Buffer(match device.gpu() {
            None => Contents::Host(items.to_vec()),
            Some(gpu) => Contents::Gpu(Stored::upload(gpu, &Encoder::new(), items)?, PhantomData),
        }))
    }

    /// A copy of the items.
    ///
    /// # Errors
    ///
    /// If the driver fails.
    pub fn download(&self) -> Result<Vec<T>, Error> {
        match &self.0 {
            Contents::Host(items) => Ok(items.clone()),
            Contents::Gpu(stored, _) => stored.download(&Decoder::new()),
        }
    }

    /// One step of gradient descent, on the device: subtracts `rate` times each of `tangents` from the same item here.
    ///
    /// # Errors
    ///
    /// If the two differ in length or in device.
    pub fn step(&mut self, tangents: &Buffer<T::Tangent>, rate: f64) -> Result<(), Error>
    where
        T: Differentiable,
    {
        check_len("the buffer of tangents", tangents.len(), self.len())?;
        match (&mut self.0, &tangents.0) {
            (Contents::Host(items), Contents::Host(tangents)) => {
                items.step(tangents, rate);
                Ok(())
            }
            (Contents::Gpu(items, _), Contents::Gpu(tangents, _)) => items.add_scaled(tangents, -rate),
            _ => Err(elsewhere("the buffer of tangents")),
        }
    }
}

impl<T> Buffer<T> {
    /// The number of items.
    pub fn len(&self) -> usize {
        self.source().len()
    }

    /// Whether there are no items.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Buffer").field("len", &self.len()).finish_non_exhaustive()
    }
}

pub(super) fn elsewhere(what: impl fmt::Display) -> Error {
    Error::new(ErrorKind::Argument, format!("{what} is on another device; `upload` it to this one"))
}

/// What a kernel's calls take for a slice: a slice, an array, a `Vec` or a [`Buffer`].
pub trait Items<T> {
    /// Where the items are.
    #[doc(hidden)]
    fn source(&self) -> Origin<'_, T>;
}

/// Where a kernel reads a slice.
pub enum Origin<'a, T> {
    Host(&'a [T]),
    Gpu(&'a Stored),
}

impl<T> Clone for Origin<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Origin<'_, T> {}

impl<'a, T> Origin<'a, T> {
    pub fn len(&self) -> usize {
        match self {
            Origin::Host(items) => items.len(),
            Origin::Gpu(stored) => stored.len,
        }
    }

    /// The items of the argument `name`, for the CPU.
    pub fn on_host(self, name: &str) -> Result<&'a [T], Error> {
        if let Origin::Host(items) = self { Ok(items) } else { Err(elsewhere(format_args!("`{name}`"))) }
    }
}

/// What `sum_and_grad_into` writes the gradient in a slice to: a `Vec`, which takes the slice's length, or a slice, an
/// array or a [`Buffer`] that has it.
pub trait Gradient<T> {
    /// Where the items go.
    #[doc(hidden)]
    fn target(&mut self) -> Target<'_, T>;
}

/// Where a kernel writes a gradient.
pub enum Target<'a, T> {
    Vec(&'a mut Vec<T>),
    Slice(&'a mut [T]),
    /// A buffer on the CPU, which keeps its length as a slice does, but needs no copy.
    Host(&'a mut Vec<T>),
    Gpu(&'a Stored),
}

impl<T> Target<'_, T> {
    /// Overwrites it with the gradient in the argument `name`.
    pub fn receive(self, name: &str, gradient: Vec<T>) -> Result<(), Error> {
        let what = format_args!("the buffer for the gradient in `{name}`");
        match self {
            Target::Vec(target) => *target = gradient,
            Target::Slice(target) => {
                check_len(what, target.len(), gradient.len())?;
                target.iter_mut().zip(gradient).for_each(|(target, item)| *target = item);
            }
            Target::Host(target) => {
                check_len(what, target.len(), gradient.len())?;
                *target = gradient;
            }
            Target::Gpu(_) => return Err(elsewhere(what)),
        }
        Ok(())
    }
}

macro_rules! on_the_host {
    ($([$($generics:tt)*] $ty:ty => $target:ident;)*) => {$(
        impl<$($generics)*> Items<T> for $ty {
            fn source(&self) -> Origin<'_, T> {
                Origin::Host(self)
            }
        }

        impl<$($generics)*> Gradient<T> for $ty {
            fn target(&mut self) -> Target<'_, T> {
                Target::$target(self)
            }
        }
    )*};
}

on_the_host! {
    [T] [T] => Slice;
    [T, const N: usize] [T; N] => Slice;
    [T] Box<[T]> => Slice;
    [T] Vec<T> => Vec;
}

impl<T> Items<T> for Buffer<T> {
    fn source(&self) -> Origin<'_, T> {
        match &self.0 {
            Contents::Host(items) => Origin::Host(items),
            Contents::Gpu(stored, _) => Origin::Gpu(stored),
        }
    }
}

impl<T> Gradient<T> for Buffer<T> {
    fn target(&mut self) -> Target<'_, T> {
        match &mut self.0 {
            Contents::Host(items) => Target::Host(items),
            Contents::Gpu(stored, _) => Target::Gpu(stored),
        }
    }
}

impl<T, I: Items<T> + ?Sized> Items<T> for &I {
    fn source(&self) -> Origin<'_, T> {
        I::source(self)
    }
}

impl<T, I: Items<T> + ?Sized> Items<T> for &mut I {
    fn source(&self) -> Origin<'_, T> {
        I::source(self)
    }
}
