//! The driver for Vulkan, Metal and Direct3D, through wgpu.

use std::sync::{Arc, mpsc};

use pollster::block_on;
use wgpu::{BufferUsages, ErrorFilter};

use super::gpu::{Driver, Handle, opened};
use crate::shader::Language;
use crate::{Error, ErrorKind};

pub struct Wgpu {
    device: wgpu::Device,
    queue: wgpu::Queue,
    info: wgpu::AdapterInfo,
}

struct Pipeline(wgpu::ComputePipeline, wgpu::BindGroupLayout);

fn failure(error: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Driver, format!("wgpu failed: {error}"))
}

impl Wgpu {
    pub fn new() -> Result<Wgpu, Error> {
        let absent = |error: &dyn std::fmt::Display| {
            let advice = "install the GPU's Vulkan, Metal or Direct3D 12 driver, or Mesa's lavapipe to run on the CPU";
            Error::new(ErrorKind::NoDevice, format!("wgpu has no device; {advice} ({error})"))
        };
        if wgpu::Instance::enabled_backend_features().is_empty() {
            return Err(absent(&"it has no backend for this platform"));
        }
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        let wish = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::HighPerformance,
            ..Default::default()
        };
        let adapter = block_on(instance.request_adapter(&wish)).map_err(|error| absent(&error))?;
        let wish = wgpu::DeviceDescriptor { required_limits: adapter.limits(), ..Default::default() };
        let (device, queue) = block_on(adapter.request_device(&wish)).map_err(|error| absent(&error))?;
        Ok(Wgpu { device, queue, info: adapter.get_info() })
    }

    /// Whether it runs on the CPU.
    pub fn is_software(&self) -> bool {
        self.info.device_type == wgpu::DeviceType::Cpu
    }

    /// What `work` gives, unless it makes an error that wgpu would otherwise panic with.
    fn checked<R>(&self, work: impl FnOnce() -> R) -> Result<R, Error> {
        let filters = [ErrorFilter::Validation, ErrorFilter::Internal, ErrorFilter::OutOfMemory];
        let (scopes, result) = (filters.map(|filter| self.device.push_error_scope(filter)), work());
        let errors: Vec<wgpu::Error> = scopes.into_iter().rev().filter_map(|scope| block_on(scope.pop())).collect();
        errors.first().map_or(Ok(result), |error| Err(failure(error)))
    }

    fn buffer(&self, size: u64, usage: BufferUsages) -> wgpu::Buffer {
        self.device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false })
    }

    fn submit(&self, record: impl FnOnce(&mut wgpu::CommandEncoder)) {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        record(&mut encoder);
        self.queue.submit([encoder.finish()]);
    }
}

impl Driver for Wgpu {
    fn name(&self) -> String {
        format!("{}, through {:?}", self.info.name, self.info.backend)
    }

    fn language(&self) -> Language {
        Language::Wgsl
    }

    fn most_words(&self) -> usize {
        let limits = self.device.limits();
        usize::try_from(limits.max_storage_buffer_binding_size.min(limits.max_buffer_size) / 4).unwrap_or(usize::MAX)
    }

    fn zeros(&self, words: usize) -> Result<Handle, Error> {
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        Ok(Arc::new(self.checked(|| self.buffer(4 * words.max(1) as u64, usage))?))
    }

    fn upload(&self, words: &[u32]) -> Result<Handle, Error> {
        let memory = self.zeros(words.len())?;
        self.checked(|| self.queue.write_buffer(opened(&memory), 0, bytemuck::cast_slice(words))).map(|()| memory)
    }

    fn clear(&self, memory: &Handle) -> Result<(), Error> {
        self.checked(|| self.submit(|encoder| encoder.clear_buffer(opened(memory), 0, None)))
    }

    fn download(&self, memory: &Handle) -> Result<Vec<u32>, Error> {
        let (source, (sender, mapped)) = (opened::<wgpu::Buffer>(memory), mpsc::channel());
        let copy = self.checked(|| {
            let copy = self.buffer(source.size(), BufferUsages::MAP_READ | BufferUsages::COPY_DST);
            self.submit(|encoder| encoder.copy_buffer_to_buffer(source, 0, &copy, 0, source.size()));
            copy.map_async(wgpu::MapMode::Read, .., move |outcome| _ = sender.send(outcome));
            copy
        })?;
        self.device.poll(wgpu::PollType::wait_indefinitely()).map_err(failure)?;
        mapped.recv().map_err(failure)?.map_err(failure)?;
        let bytes = copy.get_mapped_range(..).map_err(failure)?;
        Ok(bytes.as_chunks().0.iter().map(|&word| u32::from_ne_bytes(word)).collect())
    }

    fn compile(&self, source: &str, entry: &str, writes: &[bool]) -> Result<Handle, Error> {
        let (device, most) = (&self.device, self.device.limits().max_storage_buffers_per_shader_stage);
        if writes.len() > most as usize {
            let advice = "join slices of one length into a slice of arrays or of structs";
            let message = format!("`{entry}` needs {} buffers, and this device allows {most}; {advice}", writes.len());
            return Err(Error::new(ErrorKind::Driver, message));
        }
        let binding = |(&writes, binding): (&bool, u32)| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer {
                ty: wgpu::BufferBindingType::Storage { read_only: !writes },
                has_dynamic_offset: false,
                min_binding_size: None,
            },
            count: None,
        };
        let (label, entries): (_, Vec<_>) = (Some(entry), writes.iter().zip(0..).map(binding).collect());
        let module = wgpu::ShaderModuleDescriptor { label, source: wgpu::ShaderSource::Wgsl(source.into()) };
        let module = self.checked(|| device.create_shader_module(module))?;
        self.checked(|| -> Handle {
            let group = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label, entries: &entries });
            let layout =
                wgpu::PipelineLayoutDescriptor { label, bind_group_layouts: &[Some(&group)], immediate_size: 0 };
            let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label,
                layout: Some(&device.create_pipeline_layout(&layout)),
                module: &module,
                entry_point: Some(entry),
                // The entry points write their workgroup's memory before they read it.
                compilation_options: wgpu::PipelineCompilationOptions {
                    constants: &[],
                    zero_initialize_workgroup_memory: false,
                },
                cache: None,
            });
            Arc::new(Pipeline(pipeline, group))
        })
    }

    fn dispatch(&self, pipeline: &Handle, bindings: &[&Handle], groups: usize) -> Result<(), Error> {
        let Pipeline(pipeline, layout) = opened(pipeline);
        let buffers = bindings.iter().map(|memory| opened::<wgpu::Buffer>(memory).as_entire_binding());
        let entries: Vec<_> =
            buffers.zip(0..).map(|(resource, binding)| wgpu::BindGroupEntry { binding, resource }).collect();
        self.checked(|| {
            let group =
                self.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries });
            self.submit(|encoder| {
                let mut pass = encoder.begin_compute_pass(&Default::default());
                pass.set_pipeline(pipeline);
                pass.set_bind_group(0, &group, &[]);
                pass.dispatch_workgroups(groups as u32, 1, 1);
            });
        })
    }
}
