//! Memory outside the function: a binding in WGSL, and a pointer in CUDA.

use super::body::Writer;
use super::names::plain;
use super::{Language, listed};
use crate::portable::{Column, Number};
use crate::shader::Signature;
use crate::shader::program::Stream;

/// What a buffer holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Binding {
    /// The first item of a dispatch, the number of its items, the slots of tape that each has, and then the length of
    /// each slice or the numbers of each other argument.
    Arguments,
    /// For each fault, the complement of the first item that has it. Then the sums of each workgroup.
    Results,
    /// A column of the slice parameter at this position.
    Items(usize, Column),
    /// Its gradient.
    Gradient(usize, Column),
    /// A column of the adjoints of the items' values.
    Weights(Column),
    /// A column of those values.
    Values(Column),
    /// The tapes of a dispatch's items, slot by slot.
    Tape,
}

impl Binding {
    pub fn is_written(self) -> bool {
        !matches!(self, Binding::Arguments | Binding::Items(..) | Binding::Weights(_))
    }
}

pub struct Buffer {
    pub role: Binding,
    pub name: String,
    pub number: Number,
}

/// The name of one of the columns of `whole`, which is that name if there is just one.
pub fn column_name(whole: &str, column: Column, is_only: bool) -> String {
    let passive = if column.number.is_float() && !column.is_active { "_passive" } else { "" };
    if is_only { whole.into() } else { format!("{whole}{passive}_{}", column.number.name()) }
}

impl Buffer {
    /// Its declaration in WGSL, where floats that are added to are atomic words.
    pub fn binding(&self, position: usize) -> String {
        let is_atomic = matches!(self.role, Binding::Results | Binding::Gradient(..));
        let item = if is_atomic { "atomic<u32>" } else { Language::Wgsl.stored(self.number) };
        let access = if self.role.is_written() { "read_write" } else { "read" };
        format!("@group(0) @binding({position}) var<storage, {access}> {}: array<{item}>;", self.name)
    }

    /// Its declaration in CUDA.
    pub fn parameter(&self) -> String {
        let constant = if self.role.is_written() { "" } else { "const " };
        format!("{constant}{}* __restrict__ {}", Language::Cuda.stored(self.number), self.name)
    }

    /// The name of the workgroup's own copy of a gradient's first floats.
    pub fn cache(&self) -> String {
        format!("{}_cache", self.name)
    }

    /// For a gradient, the function that adds to it: to the workgroup's cache if that reaches the index.
    pub fn adder(&self, language: Language, cached: Option<usize>) -> Option<String> {
        let add = |array: &str| {
            let retry = format!(
                "var seen = atomicLoad(&{array}[at]);
                loop {{
                    let swap = atomicCompareExchangeWeak(&{array}[at], seen, bitcast<u32>(bitcast<f32>(seen) + term));
                    if (swap.exchanged) {{ break; }}
                    seen = swap.old_value;
                }}"
            );
            language.pick(retry, format!("atomicAdd(&{array}[at], term);"))
        };
        let function = |name: &str, body: String| {
            let pointers = cached.map(|_| format!("{}* {}", language.ty(self.number), self.cache()));
            let pointers = [self.parameter()].into_iter().chain(pointers).filter(|_| language == Language::Cuda);
            let parameters =
                pointers.chain([language.parameter("at", Number::U32), language.parameter("term", self.number)]);
            let head = language.function(&format!("{}_{name}", self.name), &parameters.collect::<Vec<_>>(), None);
            format!("\n{head}\n{body}\n}}\n")
        };
        let direct = function("add", add(&self.name));
        let through = |cached: usize| {
            let body = format!(
                "if (at < {cached}u) {{\n{}\n}} else {{\n{}\n}}",
                add(&self.cache()),
                self.call(language, "add", true, "at", "term")
            );
            function("gather", body)
        };
        matches!(self.role, Binding::Gradient(..)).then(|| direct + &cached.map(through).unwrap_or_default())
    }

    /// A call of one of the functions that [`Buffer::adder`] declares.
    pub fn call(&self, language: Language, function: &str, has_cache: bool, at: &str, term: &str) -> String {
        let pointers = [self.name.clone()].into_iter().chain(has_cache.then(|| self.cache()));
        let pointers = pointers.filter(|_| language == Language::Cuda);
        format!("{}_{function}({});", self.name, listed(pointers.chain([at.into(), term.into()])))
    }
}

impl Writer<'_> {
    /// The buffers of the slice parameter at `position`, which the body then reads and adds to.
    pub fn slice_buffers(
        &mut self,
        signature: &Signature,
        position: usize,
        streams: &[Stream],
        has_cache: bool,
    ) -> Vec<Buffer> {
        let name = plain(&signature.parameters[position].name);
        let is_repeated = signature.parameters[..position].iter().any(|other| plain(&other.name) == name);
        let name = if is_repeated { format!("{name}_at{position}") } else { name };
        let mut buffers = Vec::new();
        for &Stream { column, items, gradient, .. } in streams {
            let name = column_name(&name, column, streams.len() == 1);
            let buffer = |role, part: &str| Buffer {
                role,
                name: self.namer.global(&format!("{part}_{name}")),
                number: column.number,
            };
            let (read, added) =
                (buffer(Binding::Items(position, column), "in"), buffer(Binding::Gradient(position, column), "grad"));
            self.call_it(items, read.name.clone());
            buffers.push(read);
            if let Some(gradient) = gradient {
                self.outlets.adders.insert(
                    gradient,
                    added.call(self.module.language, if has_cache { "gather" } else { "add" }, has_cache, "@", "#"),
                );
                buffers.push(added);
            }
        }
        buffers
    }
}
