//! An expression as a kernel.

use std::ops::Range;

use super::graph::Graph;
use super::shader::{NAME, float, graph_of};
use super::{Named, Value};
use crate::device::buffer::{Origin, Target};
use crate::device::cpu::Job;
use crate::device::launch::{Launch, Outcome};
use crate::device::packing::{Decoder, Encoder};
use crate::portable::{Layout, Number};
use crate::shader::{Entry, Parameter, Signature};
use crate::{Device, Error, ErrorKind, Items, NumberLike, Portable, Scalar};

/// An expression that runs once for each of many items, from [`Value::kernel`].
///
/// Each variable is bound to a [`column`](Self::column) of data or to an [`indexed`](Self::indexed) parameter, or else
/// has its own value for all the items. A gradient has an entry for each parameter, and one of a single float for each
/// variable that is not bound.
///
/// A binding that names no variable, no parameter or a name that is taken is an error when the kernel runs.
pub struct ValueKernel<'a, T> {
    value: Value<T>,
    parameters: Vec<(String, Origin<'a, T>)>,
    bindings: Vec<(String, Binding<'a, T>)>,
}

/// Where an item finds a variable's value.
enum Binding<'a, T> {
    Column(Origin<'a, T>),
    /// In the parameter with this name.
    Indexed(String, Origin<'a, u32>),
}

/// One of the slices that the kernel reads.
enum Slice<'a, T> {
    /// Floats, and whether they have a gradient.
    Floats(Origin<'a, T>, bool),
    Indices(Origin<'a, u32>),
}

/// Which float of which slice a variable is.
#[derive(Clone, Copy)]
struct Lookup {
    slice: usize,
    index: Index,
}

#[derive(Clone, Copy)]
enum Index {
    First,
    Item,
    /// The item's entry in this slice.
    Listed(usize),
}

/// A kernel whose names have been checked.
struct Plan<'a, T> {
    graph: Graph<'a, T>,
    slices: Vec<(String, Slice<'a, T>)>,
    /// That of each node that is a variable.
    lookups: Vec<Option<Lookup>>,
}

impl<T> Value<T> {
    /// This expression as a kernel, whose variables are yet to be bound.
    pub fn kernel<'a>(&self) -> ValueKernel<'a, T> {
        ValueKernel { value: Value(self.0.clone()), parameters: Vec::new(), bindings: Vec::new() }
    }
}

fn mistake<R>(message: String) -> Result<R, Error> {
    Err(Error::new(ErrorKind::Argument, message))
}

impl<'a, T: NumberLike + Scalar + Portable + Sync> ValueKernel<'a, T> {
    /// Binds `variable` to data, which has no gradient: for the item `i` it is `items[i]`.
    #[must_use]
    pub fn column(mut self, variable: &str, items: &'a (impl Items<T> + ?Sized)) -> Self {
        self.bindings.push((variable.into(), Binding::Column(items.source())));
        self
    }

    /// Declares a vector that the items share, and that has a gradient under this name.
    #[must_use]
    pub fn parameter(mut self, name: &str, items: &'a (impl Items<T> + ?Sized)) -> Self {
        self.parameters.push((name.into(), items.source()));
        self
    }

    /// Binds `variable` to a parameter: for the item `i` it is `parameter[indices[i]]`.
    #[must_use]
    pub fn indexed(mut self, variable: &str, parameter: &str, indices: &'a (impl Items<u32> + ?Sized)) -> Self {
        self.bindings.push((variable.into(), Binding::Indexed(parameter.into(), indices.source())));
        self
    }

    /// The value for each of the items `0..count`.
    pub fn map(&self, device: &Device, count: usize) -> Result<Vec<T>, Error> {
        self.with_plan(|plan| match plan.launch(device, Entry::Map, count)? {
            Some(launch) => launch.run()?.values(Some(Decoder::new())),
            None => {
                let host = plan.on_host(count)?;
                job(count).map(|item| host.numbers(item)[plan.graph.roots[0]])
            }
        })
    }

    /// The sum of the values over the items `0..count`, and its gradient.
    pub fn sum_and_grad(&self, device: &Device, count: usize) -> Result<(T, Named<Vec<T>>), Error> {
        self.with_plan(|plan| {
            let (total, gradients) = match plan.launch(device, Entry::Sum, count)? {
                Some(launch) => launch.run().and_then(|outcome| Ok((outcome.total(), plan.gradients(&outcome)?)))?,
                None => {
                    let host = plan.on_host(count)?;
                    let sweep = |items: Range<usize>, gradients: &mut Vec<Vec<T>>, _| {
                        items.map(|item| host.sweep(item, T::one(), gradients).widened()).sum()
                    };
                    job(count).sum(false, || host.zeros(), sweep, host.size())?
                }
            };
            Ok((T::narrowed(total), plan.named(gradients)))
        })
    }

    /// The value for each of the items `0..count`, and the gradient of their sum, where each is weighted by `weights`.
    pub fn map_vjp(
        &self,
        device: &Device,
        count: usize,
        weights: &(impl Items<T> + ?Sized),
    ) -> Result<(Vec<T>, Named<Vec<T>>), Error> {
        self.with_plan(|plan| {
            let (values, gradients) = match plan.launch(device, Entry::Vjp, count)? {
                Some(mut launch) => {
                    launch.weights(weights.source(), Some(Encoder::new()))?;
                    let outcome = launch.run()?;
                    (outcome.values(Some(Decoder::new()))?, plan.gradients(&outcome)?)
                }
                None => {
                    let (weights, host) = (job(count).weights(weights.source())?, plan.on_host(count)?);
                    let sweep = |items: Range<usize>, gradients: &mut Vec<Vec<T>>| {
                        items.map(|item| host.sweep(item, weights[item], gradients)).collect()
                    };
                    job(count).map_vjp(|| host.zeros(), sweep, host.size())?
                }
            };
            Ok((values, plan.named(gradients)))
        })
    }

    fn with_plan<R>(&self, run: impl FnOnce(&Plan<T>) -> Result<R, Error>) -> Result<R, Error> {
        let graph = graph_of(&self.value)?;
        let (variables, mut lookups) = (graph.variables(), vec![None; graph.len()]);
        if let Some((name, _)) = self.bindings.iter().find(|(name, _)| variables.get(name).is_none()) {
            return mistake(format!("the expression has no variable `{}`", name.escape_debug()));
        }
        let mut slices: Vec<_> =
            self.parameters.iter().map(|(name, items)| (name.clone(), Slice::Floats(*items, true))).collect();
        for (name, value) in &variables {
            let (mut bindings, next) = (self.bindings.iter().filter(|(bound, _)| bound == name), slices.len());
            let (slice, lookup) = match (bindings.next().map(|(_, binding)| binding), bindings.next()) {
                (_, Some(_)) => return mistake(format!("the variable `{}` is bound twice", name.escape_debug())),
                (None, _) => (
                    Slice::Floats(Origin::Host(std::slice::from_ref(value)), true),
                    Lookup { slice: next, index: Index::First },
                ),
                (Some(Binding::Column(items)), _) => {
                    (Slice::Floats(*items, false), Lookup { slice: next, index: Index::Item })
                }
                (Some(Binding::Indexed(parameter, indices)), _) => {
                    let Some(slice) = self.parameters.iter().position(|(own, _)| own == parameter) else {
                        return mistake(format!("there is no parameter `{}`", parameter.escape_debug()));
                    };
                    (Slice::Indices(*indices), Lookup { slice, index: Index::Listed(next) })
                }
            };
            slices.push((name.into(), slice));
            graph.variable(name).into_iter().for_each(|node| lookups[node] = Some(lookup));
        }
        let plan = Plan { graph, slices, lookups };
        let names: Vec<&str> = plan.active().map(|(_, name)| name).collect();
        match names.iter().enumerate().find(|&(at, name)| names[..at].contains(name)) {
            Some((_, name)) => mistake(format!("two gradients would be named `{}`", name.escape_debug())),
            None => run(&plan),
        }
    }
}

/// The indices are checked beforehand, so no item has to be run again.
fn job(count: usize) -> Job<'static> {
    Job { name: NAME, count, slices: &[], probe: &|_, _| {} }
}

impl<T: NumberLike + Scalar + Portable> Plan<'_, T> {
    /// The position and the name of each slice that has a gradient.
    fn active(&self) -> impl Iterator<Item = (usize, &str)> {
        let slices = self.slices.iter().enumerate();
        slices
            .filter(|(_, (_, slice))| matches!(slice, Slice::Floats(_, true)))
            .map(|(at, (name, _))| (at, name.as_str()))
    }

    /// The gradients under their names, from one for each slice.
    fn named(&self, mut gradients: Vec<Vec<T>>) -> Named<Vec<T>> {
        Named::new(self.active().map(|(at, name)| (name.into(), std::mem::take(&mut gradients[at]))))
    }

    /// The item's index is the parameter `p0`, and the slices follow it.
    fn signature(&self) -> Result<Signature, Error> {
        let parameter = |(name, slice): &(String, Slice<T>)| {
            let item = Layout::Number(if let Slice::Indices(_) = slice { Number::U32 } else { float::<T>() });
            Parameter {
                name: name.clone(),
                layout: Layout::Slice(item.into()),
                is_active: matches!(slice, Slice::Floats(_, true)),
            }
        };
        let index = Parameter { name: "item".into(), layout: usize::device_layout(), is_active: false };
        let read = |name: &str| {
            let Lookup { slice, index } =
                self.graph.variable(name).and_then(|node| self.lookups[node]).expect("it is a variable");
            let index = match index {
                Index::First => "(number 0 usize)".into(),
                Index::Item => "p0".into(),
                Index::Listed(indices) => format!("(cast (index p{} p0) usize)", indices + 1),
            };
            format!("(index p{} {index})", slice + 1)
        };
        self.graph.signature(float::<T>(), [index].into_iter().chain(self.slices.iter().map(parameter)).collect(), read)
    }

    fn launch(&self, device: &Device, entry: Entry, count: usize) -> Result<Option<Launch>, Error> {
        let Some(mut launch) = Launch::on(device, entry, count, || self.signature())? else { return Ok(None) };
        for (_, slice) in &self.slices {
            match *slice {
                Slice::Floats(items, _) => launch.slice(items, Some(Encoder::new()))?,
                Slice::Indices(indices) => launch.slice(indices, Some(Encoder::new()))?,
            }
        }
        for (at, _) in self.active().filter(|_| entry != Entry::Map) {
            launch.gradient::<T>(at + 1, Target::Vec(&mut Vec::new()))?;
        }
        Ok(Some(launch))
    }

    /// The gradient in each slice, which is empty where there is none.
    fn gradients(&self, outcome: &Outcome) -> Result<Vec<Vec<T>>, Error> {
        let mut gradients = vec![Vec::new(); self.slices.len()];
        self.active()
            .try_for_each(|(at, _)| outcome.slice(at + 1, Target::Vec(&mut gradients[at]), Some(Decoder::new())))?;
        Ok(gradients)
    }

    /// The slices as the CPU has them, if every index of the items `0..count` is in range.
    fn on_host(&self, count: usize) -> Result<Interpreter<'_, T>, Error> {
        let mut host = Interpreter { plan: self, floats: Vec::new(), indices: Vec::new() };
        for (name, slice) in &self.slices {
            let (floats, indices) = match *slice {
                Slice::Floats(items, _) => (items.on_host(name)?, &[][..]),
                Slice::Indices(indices) => (&[][..], indices.on_host(name)?),
            };
            host.floats.push(floats);
            host.indices.push(indices);
        }
        let lookups: Vec<Lookup> = self.lookups.iter().flatten().copied().collect();
        let culprit = |item: usize| {
            lookups.iter().find_map(|&Lookup { slice, index }| match index {
                Index::Listed(indices) if item >= host.indices[indices].len() => Some((item, indices)),
                _ => (host.index(index, item) >= host.floats[slice].len()).then_some((item, slice)),
            })
        };
        match (0..count).find_map(culprit) {
            Some((item, slice)) => {
                let what = format!("an index is out of range, for `{}`", self.slices[slice].0);
                Err(Error::in_item(ErrorKind::OutOfRange, NAME, item, what))
            }
            None => Ok(host),
        }
    }
}

/// Runs a plan on the CPU. Each slice is in one of the two lists, and empty in the other.
struct Interpreter<'a, T> {
    plan: &'a Plan<'a, T>,
    floats: Vec<&'a [T]>,
    indices: Vec<&'a [u32]>,
}

impl<T: NumberLike + Scalar + Portable> Interpreter<'_, T> {
    fn index(&self, index: Index, item: usize) -> usize {
        match index {
            Index::First => 0,
            Index::Item => item,
            Index::Listed(indices) => self.indices[indices][item] as usize,
        }
    }

    /// The value of every node.
    fn numbers(&self, item: usize) -> Vec<T> {
        let mut lookups = self.plan.lookups.iter();
        self.plan.graph.scan(|node, operands| match (lookups.next(), node) {
            (Some(&Some(Lookup { slice, index })), _) => self.floats[slice][self.index(index, item)],
            (_, node) => node.number(operands),
        })
    }

    /// The item's value. Its gradient, times `weight`, is added to `gradients`.
    fn sweep(&self, item: usize, weight: T, gradients: &mut [Vec<T>]) -> T {
        let (graph, numbers) = (&self.plan.graph, self.numbers(item));
        for (lookup, adjoint) in self.plan.lookups.iter().zip(graph.adjoints(&numbers)) {
            if let Some((Lookup { slice, index }, adjoint)) = lookup.zip(adjoint)
                && let Some(sum) = gradients[slice].get_mut(self.index(index, item))
            {
                *sum += crate::prim::chain(weight, adjoint);
            }
        }
        numbers[graph.roots[0]]
    }

    fn zeros(&self) -> Vec<Vec<T>> {
        let mut zeros = vec![Vec::new(); self.floats.len()];
        self.plan.active().for_each(|(at, _)| zeros[at].resize(self.floats[at].len(), T::zero()));
        zeros
    }

    fn size(&self) -> usize {
        self.plan.active().map(|(at, _)| size_of_val(self.floats[at])).sum()
    }
}
