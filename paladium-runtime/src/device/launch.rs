//! One call of a kernel on a GPU. `shader/write/kernel.rs` has the other side of each binding.

use std::sync::Arc;

use super::Device;
use super::buffer::{Origin, Target};
use super::gpu::{Compiled, Gpu, Handle, MOST_GROUPS, Stored};
use super::packing::{Decoder, Encoder};
use crate::error::check_len;
use crate::portable::{Layout, Number};
use crate::shader::{Binding, Entry, Fault, GROUP, Signature};
use crate::{Error, ErrorKind};

/// The words of scratch tape that an item is first given. It grows until it is enough.
const FIRST_TAPE: usize = 256;

/// The words of scratch tape that a dispatch may have, unless one item needs more.
const TAPE_BUDGET: usize = 1 << 25;

/// A call whose arguments are being gathered, in the order of the kernel's parameters after the index.
pub struct Launch {
    gpu: Arc<Gpu>,
    compiled: Compiled,
    signature: Signature,
    entry: Entry,
    count: usize,
    /// Each slice's length, and each other argument's numbers.
    words: Vec<u32>,
    /// For each parameter that is a slice, its items and its gradient.
    slices: Vec<Option<(Stored, Option<Stored>)>>,
    weights: Option<Stored>,
}

/// What a launch has computed.
pub struct Outcome {
    launch: Launch,
    values: Option<Stored>,
    total: f64,
    /// The gradient's floats in the parameters that are not slices, as far as they have not been taken.
    shared: std::vec::IntoIter<f64>,
}

fn portable<C>(codec: Option<C>, what: impl std::fmt::Display) -> Result<C, Error> {
    let advice = "a kernel takes slices and values of numbers, arrays, tuples and derived structs";
    codec.ok_or_else(|| Error::new(ErrorKind::Unsupported, format!("{what} cannot go to a GPU: {advice}")))
}

impl Launch {
    /// A launch of `count` items, or `None` on the CPU.
    pub fn on(
        device: &Device,
        entry: Entry,
        count: usize,
        signature: impl FnOnce() -> Result<Signature, Error>,
    ) -> Result<Option<Launch>, Error> {
        let Some(gpu) = device.gpu().cloned() else { return Ok(None) };
        if count > i32::MAX as usize {
            return Err(Error::new(ErrorKind::Argument, format!("a GPU cannot count {count} items; split them up")));
        }
        let signature = signature()?;
        let compiled = gpu.kernel(signature.clone(), entry)?;
        Ok(Some(Launch {
            gpu,
            compiled,
            signature,
            entry,
            count,
            words: Vec::new(),
            slices: vec![None],
            weights: None,
        }))
    }

    fn name(&self, position: usize) -> String {
        format!("`{}`", self.signature.parameters[position].name)
    }

    fn store<T>(&self, items: Origin<T>, encoder: Option<Encoder<T>>, what: String) -> Result<Stored, Error> {
        match items {
            Origin::Host(items) => Stored::upload(&self.gpu, &portable(encoder, what)?, items),
            Origin::Gpu(stored) => stored.on(&self.gpu, what),
        }
    }

    /// Adds an argument that is a slice.
    pub fn slice<T>(&mut self, items: Origin<T>, encoder: Option<Encoder<T>>) -> Result<(), Error> {
        let stored = self.store(items, encoder, self.name(self.slices.len()))?;
        self.words.push(stored.len as u32);
        self.slices.push(Some((stored, None)));
        Ok(())
    }

    /// Adds any other argument.
    pub fn value<T: ?Sized>(&mut self, value: &T, encoder: Option<Encoder<T>>) -> Result<(), Error> {
        let (encoder, mut numbers) = (portable(encoder, self.name(self.slices.len()))?, Vec::new());
        (encoder.write)(value, &mut numbers);
        self.slices.push(None);
        let mut leaves = encoder.layout.leaves().into_iter().zip(numbers);
        leaves.try_for_each(|(leaf, bits)| leaf.number.pack(bits, &mut self.words))
    }

    /// Says where the gradient in the slice at `position` is to go.
    pub fn gradient<D>(&mut self, position: usize, target: Target<D>) -> Result<(), Error> {
        let what = format!("the buffer for the gradient in {}", self.name(position));
        let (items, gradient) = self.slices[position].as_mut().expect("the argument is a slice");
        *gradient = Some(match target {
            Target::Gpu(stored) => {
                check_len(&what, stored.len, items.len)?;
                stored.on(&self.gpu, what).and_then(|stored| stored.clear().map(|()| stored))?
            }
            _ => Stored::zeros(&self.gpu, &self.signature.parameters[position].layout.tangent(), items.len)?,
        });
        Ok(())
    }

    /// Gives the adjoint of each item's value.
    pub fn weights<D>(&mut self, weights: Origin<D>, encoder: Option<Encoder<D>>) -> Result<(), Error> {
        check_len("`weights`", weights.len(), self.count)?;
        self.weights = Some(self.store(weights, encoder, "`weights`".into())?);
        Ok(())
    }

    /// Runs all the items, again with a longer tape for as long as one of them runs out.
    pub fn run(self) -> Result<Outcome, Error> {
        let values = (self.entry != Entry::Sum).then(|| Stored::zeros(&self.gpu, &self.signature.result, self.count));
        let (values, module, mut tape) = (values.transpose()?, &self.compiled.0, FIRST_TAPE);
        let mut sums = loop {
            match self.attempt(values.as_ref(), tape)? {
                Ok(sums) => break sums.into_iter(),
                Err((_, Fault::Tape)) if tape * 4 * module.tape_word <= self.gpu.driver.most_words().min(1 << 28) => {
                    tape *= 4;
                    self.slices.iter().flatten().flat_map(|(_, gradient)| gradient).try_for_each(Stored::clear)?;
                }
                Err((item, fault)) => return Err(Error::in_item(fault.kind(), &self.signature.name, item, fault)),
            }
        };
        let total = if self.entry == Entry::Sum { sums.next().unwrap_or_default() } else { 0.0 };
        Ok(Outcome { launch: self, values, total, shared: sums })
    }

    /// The sums over all items, or the first item that fails.
    fn attempt(&self, values: Option<&Stored>, tape: usize) -> Result<Result<Vec<f64>, (usize, &Fault)>, Error> {
        let ((module, pipeline), driver) = (&*self.compiled, &self.gpu.driver);
        let (mut batch, mut scratch) = (self.count.clamp(1, MOST_GROUPS * GROUP), None);
        if module.bindings.contains(&Binding::Tape) {
            batch = batch.min(TAPE_BUDGET.min(driver.most_words()) / (tape * module.tape_word)).max(1);
            scratch = Some(driver.zeros(self.gpu.check_size(batch * tape * module.tape_word)?)?);
        }
        let mut sums = vec![0.0; module.sums];
        for first in (0..self.count).step_by(batch) {
            let count = batch.min(self.count - first);
            let (groups, faults) = (count.div_ceil(GROUP), module.faults.len());
            let arguments = driver.upload(&[&[first as u32, count as u32, tape as u32], &self.words[..]].concat())?;
            let results = driver.zeros(self.gpu.check_size(faults + groups * module.sums * module.sum.words())?)?;
            let slice = |position: usize| self.slices[position].as_ref().expect("only a slice has columns");
            let memory = |binding: &Binding| match *binding {
                Binding::Arguments => Some(&arguments),
                Binding::Results => Some(&results),
                Binding::Items(position, column) => Some(slice(position).0.column(column)),
                Binding::Gradient(position, column) => Some(slice(position).1.as_ref()?.column(column)),
                Binding::Weights(column) => Some(self.weights.as_ref()?.column(column)),
                Binding::Values(column) => Some(values?.column(column)),
                Binding::Tape => scratch.as_ref(),
            };
            let bindings: Option<Vec<&Handle>> = module.bindings.iter().map(memory).collect();
            driver.dispatch(pipeline, &bindings.expect("the entry has been given its buffers"), groups)?;

            let results = driver.download(&results)?;
            let failures = results.iter().zip(&module.faults).filter(|(mark, _)| **mark != 0);
            // An item whose loops were cut short may have failed in any way.
            let order = |&(mark, fault): &(&u32, &Fault)| (*fault != Fault::CutShort, !mark);
            if let Some((mark, fault)) = failures.min_by_key(order) {
                return Ok(Err((!mark as usize, fault)));
            }
            let mut words = results[faults..].iter();
            for _ in 0..groups {
                sums.iter_mut().for_each(|sum| *sum += module.sum.float_of(module.sum.unpack(&mut words)));
            }
        }
        Ok(Ok(sums))
    }
}

impl Outcome {
    /// The sum of the items' values.
    pub fn total(&self) -> f64 {
        self.total
    }

    /// Each item's value.
    pub fn values<Y>(&self, decoder: Option<Decoder<Y>>) -> Result<Vec<Y>, Error> {
        self.values.as_ref().expect("the entry keeps its values").download(&portable(decoder, "the result")?)
    }

    /// Brings the gradient in the slice at `position` to where it is to go.
    pub fn slice<D>(&self, position: usize, target: Target<D>, decoder: Option<Decoder<D>>) -> Result<(), Error> {
        let (Some((_, Some(gradient))), false) = (&self.launch.slices[position], matches!(target, Target::Gpu(_)))
        else {
            return Ok(());
        };
        let items = gradient.download(&portable(decoder, self.launch.name(position))?)?;
        target.receive(&self.launch.signature.parameters[position].name, items)
    }

    /// The gradient in the next active parameter that is no slice.
    pub fn value<D>(&mut self, decoder: Option<Decoder<D>>) -> Result<D, Error> {
        let decoder = portable(decoder, "a gradient")?;
        let leaves = Layout::leaves(&decoder.layout).into_iter().zip(&mut self.shared);
        let numbers: Vec<u64> = leaves.map(|(leaf, sum)| Number::bits_of(leaf.number, sum)).collect();
        Ok((decoder.read)(&mut numbers.iter()))
    }
}
