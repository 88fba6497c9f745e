//! Where kernels run, and the memory that they run on.

pub(crate) mod buffer;
pub(crate) mod cpu;
#[cfg(feature = "cuda-without-version")]
mod cuda;
pub(crate) mod culprit;
pub(crate) mod gpu;
pub(crate) mod launch;
pub(crate) mod packing;
#[cfg(feature = "wgpu")]
mod wgpu;

use std::fmt;
use std::sync::Arc;

pub use buffer::{Buffer, Gradient, Items};

use crate::{Error, Portable};
use gpu::Gpu;

/// What a kernel runs on: all the cores of the CPU, or a GPU.
///
/// A clone is the same device, and shares its buffers and its compiled kernels.
#[derive(Clone)]
pub struct Device(Option<Arc<Gpu>>);

impl Device {
    /// The CPU. It uses the current rayon pool, or one thread without the feature `threads`.
    ///
    /// Its results do not depend on the number of threads, not even in their last bits.
    pub fn cpu() -> Device {
        Device(None)
    }

    /// The fastest GPU that wgpu finds, through Vulkan, Metal or Direct3D 12. It has 32-bit numbers only.
    ///
    /// # Errors
    ///
    /// If there is none. The message says what to install.
    #[cfg(feature = "wgpu")]
    pub fn wgpu() -> Result<Device, Error> {
        wgpu::Wgpu::new().map(Device::with)
    }

    /// The first GPU that CUDA finds.
    ///
    /// # Errors
    ///
    /// If there is none, or NVRTC is missing. The message says what to install.
    #[cfg(feature = "cuda-without-version")]
    pub fn cuda() -> Result<Device, Error> {
        cuda::Cuda::new().map(Device::with)
    }

    /// The first that is built in and present of CUDA, a real GPU through wgpu, and the CPU.
    pub fn best() -> Device {
        #[cfg(feature = "cuda-without-version")]
        if let Ok(device) = Device::cuda() {
            return device;
        }
        #[cfg(feature = "wgpu")]
        if let Some(driver) = wgpu::Wgpu::new().ok().filter(|driver| !driver.is_software()) {
            return Device::with(driver);
        }
        Device::cpu()
    }

    #[cfg(any(feature = "wgpu", feature = "cuda-without-version"))]
    fn with(driver: impl gpu::Driver + 'static) -> Device {
        Device(Some(Arc::new(Gpu::new(driver))))
    }

    /// What the device is, for people to read.
    pub fn name(&self) -> String {
        self.gpu().map_or_else(|| "CPU".into(), |gpu| gpu.driver.name())
    }

    /// A copy of `items` that stays on the device, and stands in for a slice in a kernel's calls.
    ///
    /// # Errors
    ///
    /// If the device has no room for it, or for one of its numbers.
    pub fn upload<T: Portable + Clone>(&self, items: &[T]) -> Result<Buffer<T>, Error> {
        Buffer::new(self, items)
    }

    pub(crate) fn gpu(&self) -> Option<&Arc<Gpu>> {
        self.0.as_ref()
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_tuple("Device").field(&self.name()).finish()
    }
}
