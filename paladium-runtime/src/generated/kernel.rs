//! What a kernel's calls, and `wgsl` and `cuda`, are written with.

pub use crate::device::cpu::Job;
pub use crate::device::culprit::Cut;
pub use crate::device::gpu::{Driver, Handle};
pub use crate::device::launch::Launch;
pub use crate::device::packing::{Decoder, Encoder};
pub use crate::portable::Layout;
pub use crate::shader::{Entry, Language, Signature};
pub use crate::{Device, Error, Gradient, Items, Portable, Source};

use super::Witness;
use crate::{Differentiable, Parameters, Scalar};

/// The result of a kernel whose items can be summed.
#[diagnostic::on_unimplemented(
    message = "only a kernel that returns one float has a sum with a gradient",
    label = "this kernel returns `{Self}`",
    note = "use `map_vjp`, which takes the adjoint of each item's result"
)]
pub trait Summand: Sized {
    /// The value, exactly.
    fn term(self) -> f64;

    /// The nearest value to a sum.
    fn total(sum: f64) -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: Scalar> Summand for T {
    #[inline(always)]
    fn term(self) -> f64 {
        self.widened()
    }

    fn total(sum: f64) -> T {
        T::narrowed(sum)
    }
}

/// The driver of a GPU, through which the tests and benchmarks run shaders of their own.
///
/// # Safety
///
/// CUDA that is run through it must take one pointer for each binding, and stay within their memory.
pub unsafe fn driver_of(device: &Device) -> Option<&dyn Driver> {
    device.gpu().map(|gpu| &*gpu.driver)
}

/// About how many bytes the gradient in `value` has.
pub fn size_of_gradient(value: &impl Differentiable) -> usize {
    value.flat_len() * size_of::<f64>()
}

impl<T: Portable> Witness<T> {
    /// How to write the type.
    pub fn encoder(self) -> Option<Encoder<T>> {
        Some(Encoder::new())
    }

    /// How to read it.
    pub fn decoder(self) -> Option<Decoder<T>> {
        Some(Decoder::new())
    }

    /// Its shape.
    pub fn layout(self) -> Option<Layout> {
        Some(T::device_layout())
    }
}

/// The answers for a type that is not [`Portable`].
pub trait NotPortable<T: ?Sized> {
    /// No way to write it.
    fn encoder(&self) -> Option<Encoder<T>> {
        None
    }

    /// No way to read it.
    fn decoder(&self) -> Option<Decoder<T>>
    where
        T: Sized,
    {
        None
    }

    /// No shape.
    fn layout(&self) -> Option<Layout> {
        None
    }
}

impl<T: ?Sized> NotPortable<T> for Witness<T> {}
