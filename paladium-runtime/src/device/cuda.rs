//! The driver for NVIDIA's GPUs, through cudarc. Its libraries are loaded at run time, and NVRTC compiles the kernels.

use std::ffi::{CStr, CString};
use std::sync::Arc;

use cudarc::driver::{self, CudaContext, CudaFunction, CudaSlice, CudaStream, DevicePtr, LaunchConfig, PushKernelArg};
use cudarc::nvrtc::{self, Ptx};

use super::gpu::{Driver, Handle, opened};
use crate::shader::{GROUP, Language};
use crate::{Error, ErrorKind};

pub struct Cuda {
    /// The one stream, which keeps all work in order.
    stream: Arc<CudaStream>,
    name: String,
    architecture: String,
}

fn failure(error: impl std::fmt::Debug) -> Error {
    Error::new(ErrorKind::Driver, format!("CUDA failed: {error:?}"))
}

impl Cuda {
    pub fn new() -> Result<Cuda, Error> {
        let absent = |why: String| Error::new(ErrorKind::NoDevice, format!("CUDA has no device; {why}"));
        // SAFETY: this loads NVIDIA's libraries, whose initialisers are safe to run. cudarc would panic without them.
        let (has_driver, has_nvrtc) = unsafe { (driver::sys::is_culib_present(), nvrtc::sys::is_culib_present()) };
        if !has_driver {
            return Err(absent("install NVIDIA's driver, which has `libcuda`".into()));
        }
        if !has_nvrtc {
            return Err(absent("install NVRTC 12 or 13 from the CUDA toolkit, and put it on the library path".into()));
        }
        let context = CudaContext::new(0).map_err(|error| absent(format!("its driver finds no GPU ({error:?})")))?;
        // SAFETY: all memory is used on one stream, so no event has to order its uses.
        unsafe { context.disable_event_tracking() };
        let (name, (major, minor)) = (context.name().map_err(failure)?, context.compute_capability().map_err(failure)?);
        Ok(Cuda { stream: context.default_stream(), name, architecture: format!("sm_{major}{minor}") })
    }

    /// Machine code for this GPU. A driver that is older than NVRTC takes that, and would refuse PTX.
    fn cubin(&self, source: &str) -> Result<Vec<u8>, Error> {
        let source = CString::new(source).map_err(failure)?;
        let program = nvrtc::result::create_program(&source, None).map_err(failure)?;
        // Rust never fuses a multiplication and an addition.
        let options = [format!("--gpu-architecture={}", self.architecture), "--fmad=false".into()];
        // SAFETY: `program` lives until the last call, its log ends in a zero, and `cubin` has the size that NVRTC gave.
        unsafe {
            let cubin = nvrtc::result::compile_program(program, &options).and_then(|()| {
                let mut size = 0;
                nvrtc::sys::nvrtcGetCUBINSize(program, &mut size).result()?;
                let mut cubin = vec![0u8; size];
                nvrtc::sys::nvrtcGetCUBIN(program, cubin.as_mut_ptr().cast()).result().map(|()| cubin)
            });
            let log = nvrtc::result::get_program_log(program).map(|log| CStr::from_ptr(log.as_ptr()).to_owned());
            nvrtc::result::destroy_program(program).map_err(failure)?;
            let log = log.unwrap_or_default().to_string_lossy().into_owned();
            cubin.map_err(|error| Error::new(ErrorKind::Driver, format!("NVRTC failed: {error:?}\n{log}")))
        }
    }
}

impl Driver for Cuda {
    fn name(&self) -> String {
        format!("{}, through CUDA", self.name)
    }

    fn language(&self) -> Language {
        Language::Cuda
    }

    fn most_words(&self) -> usize {
        usize::MAX
    }

    fn zeros(&self, words: usize) -> Result<Handle, Error> {
        Ok(Arc::new(self.stream.alloc_zeros::<u32>(words.max(1)).map_err(failure)?))
    }

    fn upload(&self, words: &[u32]) -> Result<Handle, Error> {
        Ok(Arc::new(self.stream.clone_htod(if words.is_empty() { &[0][..] } else { words }).map_err(failure)?))
    }

    fn clear(&self, memory: &Handle) -> Result<(), Error> {
        let memory: &CudaSlice<u32> = opened(memory);
        self.stream.context().bind_to_thread().map_err(failure)?;
        let (start, _use) = memory.device_ptr(&self.stream);
        // SAFETY: these are the bytes of `memory`, which is freed on the same stream and so not before this is done.
        unsafe { driver::result::memset_d8_async(start, 0, memory.num_bytes(), self.stream.cu_stream()) }
            .map_err(failure)
    }

    fn download(&self, memory: &Handle) -> Result<Vec<u32>, Error> {
        let words = self.stream.clone_dtoh(opened::<CudaSlice<u32>>(memory)).map_err(failure)?;
        self.stream.synchronize().map(|()| words).map_err(failure)
    }

    fn compile(&self, source: &str, entry: &str, _: &[bool]) -> Result<Handle, Error> {
        let module = self.stream.context().load_module(Ptx::from_binary(self.cubin(source)?)).map_err(failure)?;
        Ok(Arc::new(module.load_function(entry).map_err(failure)?))
    }

    fn dispatch(&self, pipeline: &Handle, bindings: &[&Handle], groups: usize) -> Result<(), Error> {
        let mut launch = self.stream.launch_builder(opened::<CudaFunction>(pipeline));
        bindings.iter().for_each(|memory| _ = launch.arg(opened::<CudaSlice<u32>>(memory)));
        let grid =
            LaunchConfig { grid_dim: (groups as u32, 1, 1), block_dim: (GROUP as u32, 1, 1), shared_mem_bytes: 0 };
        // SAFETY: an entry point takes one pointer for each binding, and checks every index that it does not make itself.
        unsafe { launch.launch(grid) }.map(drop).map_err(failure)
    }
}
