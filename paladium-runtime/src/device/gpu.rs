//! What all GPUs share: the interface to a driver, compiled kernels, and slices in device memory.

use std::any::Any;
use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, PoisonError};

use super::buffer::elsewhere;
use super::packing::{Decoder, Encoder};
use crate::portable::{Column, Layout, Number};
use crate::shader::{self, Entry, GROUP, Language, Module, Signature};
use crate::{Error, ErrorKind};

/// A driver's own handle to some words of memory, or to a compiled entry point.
pub type Handle = Arc<dyn Any + Send + Sync>;

/// What a driver has put in one of its handles.
#[cfg(any(feature = "wgpu", feature = "cuda-without-version"))]
pub fn opened<T: Any>(handle: &Handle) -> &T {
    handle.downcast_ref().expect("a driver is only given its own handles")
}

/// The most workgroups that every device can dispatch at once.
pub const MOST_GROUPS: usize = 65_535;

/// The few things that Paladium asks of a GPU's API. They take effect in the order of their calls.
pub trait Driver: Send + Sync {
    /// What the device is, for people to read.
    fn name(&self) -> String;

    /// The language that it compiles.
    fn language(&self) -> Language;

    /// The most words that one piece of memory can have.
    fn most_words(&self) -> usize;

    /// Memory for at least `words` zeros.
    fn zeros(&self, words: usize) -> Result<Handle, Error>;

    /// Memory that starts with `words`.
    fn upload(&self, words: &[u32]) -> Result<Handle, Error>;

    /// Fills `memory` with zeros.
    fn clear(&self, memory: &Handle) -> Result<(), Error>;

    /// The words of `memory`, once all earlier work is done.
    fn download(&self, memory: &Handle) -> Result<Vec<u32>, Error>;

    /// Compiles an entry point. For each of its bindings, `writes` says whether it may be written.
    fn compile(&self, source: &str, entry: &str, writes: &[bool]) -> Result<Handle, Error>;

    /// Runs an entry point in `groups` workgroups.
    fn dispatch(&self, pipeline: &Handle, bindings: &[&Handle], groups: usize) -> Result<(), Error>;
}

/// An entry point, and the driver's pipeline for it.
pub type Compiled = Arc<(Module, Handle)>;

/// A driver, and what it has compiled.
pub struct Gpu {
    pub driver: Box<dyn Driver>,
    kernels: Mutex<HashMap<(Signature, Entry), Compiled>>,
    steps: Mutex<HashMap<Number, Handle>>,
}

fn cached<K: Hash + Eq, V: Clone>(
    cache: &Mutex<HashMap<K, V>>,
    key: K,
    make: impl FnOnce(&K) -> Result<V, Error>,
) -> Result<V, Error> {
    let mut cache = cache.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(found) = cache.get(&key) {
        return Ok(found.clone());
    }
    let made = make(&key)?;
    Ok(cache.entry(key).or_insert(made).clone())
}

impl Gpu {
    #[cfg(any(feature = "wgpu", feature = "cuda-without-version"))]
    pub fn new(driver: impl Driver + 'static) -> Gpu {
        Gpu { driver: Box::new(driver), kernels: Mutex::default(), steps: Mutex::default() }
    }

    /// One entry point of a kernel, compiled on its first use.
    pub fn kernel(&self, signature: Signature, entry: Entry) -> Result<Compiled, Error> {
        cached(&self.kernels, (signature, entry), |(signature, entry)| {
            let module = shader::module(signature, *entry, self.driver.language())?;
            let writes: Vec<bool> = module.bindings.iter().map(|binding| binding.is_written()).collect();
            let pipeline = self.driver.compile(&module.source, &module.entry, &writes)?;
            Ok(Arc::new((module, pipeline)))
        })
    }

    /// Fails unless one piece of memory can have this many words, and a kernel can count them.
    pub fn check_size(&self, words: usize) -> Result<usize, Error> {
        let most = self.driver.most_words().min(i32::MAX as usize);
        if words <= most {
            return Ok(words);
        }
        let (needed, most) = (words as u128 * 4, most as u64 * 4);
        let message = format!("a buffer needs {needed} bytes, and this device's limit is {most}; split the work up");
        Err(Error::new(ErrorKind::Driver, message))
    }
}

/// A slice in a GPU's memory.
#[derive(Clone)]
pub struct Stored {
    gpu: Arc<Gpu>,
    pub(super) len: usize,
    /// Each column, with how many numbers an item has in it.
    columns: Vec<(Column, usize, Handle)>,
}

impl Stored {
    fn new(
        gpu: &Arc<Gpu>,
        columns: Vec<(Column, usize)>,
        len: usize,
        mut memory: impl FnMut(usize) -> Result<Handle, Error>,
    ) -> Result<Stored, Error> {
        gpu.check_size(len)?;
        let store = |(column, width): (Column, usize)| {
            let words = gpu.check_size(len.saturating_mul(width * column.number.words()))?;
            Ok((column, width, memory(words)?))
        };
        Ok(Stored { gpu: gpu.clone(), len, columns: columns.into_iter().map(store).collect::<Result<_, _>>()? })
    }

    pub(super) fn upload<T>(gpu: &Arc<Gpu>, encoder: &Encoder<T>, items: &[T]) -> Result<Stored, Error> {
        let mut columns = encoder.columns(items)?.into_iter();
        Stored::new(gpu, encoder.layout.columns(), items.len(), |_| {
            gpu.driver.upload(&columns.next().unwrap_or_default())
        })
    }

    /// `len` items of zeros.
    pub(super) fn zeros(gpu: &Arc<Gpu>, item: &Layout, len: usize) -> Result<Stored, Error> {
        Stored::new(gpu, item.columns(), len, |words| gpu.driver.zeros(words))
    }

    pub(super) fn download<T>(&self, decoder: &Decoder<T>) -> Result<Vec<T>, Error> {
        let columns = self.columns.iter().map(|(.., memory)| self.gpu.driver.download(memory));
        Ok(decoder.items(&columns.collect::<Result<Vec<_>, _>>()?, self.len))
    }

    pub(super) fn clear(&self) -> Result<(), Error> {
        self.columns.iter().try_for_each(|(.., memory)| self.gpu.driver.clear(memory))
    }

    /// Itself, if it is on `gpu`.
    pub(super) fn on(&self, gpu: &Arc<Gpu>, what: impl std::fmt::Display) -> Result<Stored, Error> {
        if Arc::ptr_eq(&self.gpu, gpu) { Ok(self.clone()) } else { Err(elsewhere(what)) }
    }

    pub(super) fn column(&self, wanted: Column) -> &Handle {
        let found = self.columns.iter().find(|(column, ..)| *column == wanted);
        &found.expect("a tangent has the active columns of its value").2
    }

    /// Adds `factor` times `tangents` to the active columns.
    pub(super) fn add_scaled(&self, tangents: &Stored, factor: f64) -> Result<(), Error> {
        let (driver, tangents) = (&self.gpu.driver, tangents.on(&self.gpu, "the buffer of tangents")?);
        for &(column, width, ref memory) in self.columns.iter().filter(|(column, ..)| column.is_active) {
            let pipeline = cached(&self.gpu.steps, column.number, |&number| {
                let (source, entry) = shader::step(number, driver.language())?;
                driver.compile(&source, &entry, &[false, true, false])
            })?;
            let total = self.len * width;
            for first in (0..total).step_by(MOST_GROUPS * GROUP) {
                let count = (total - first).min(MOST_GROUPS * GROUP);
                let mut arguments = vec![first as u32, count as u32];
                column.number.pack(column.number.bits_of(factor), &mut arguments)?;
                let bindings = [&driver.upload(&arguments)?, memory, tangents.column(column)];
                driver.dispatch(&pipeline, &bindings, count.div_ceil(GROUP))?;
            }
        }
        Ok(())
    }
}
