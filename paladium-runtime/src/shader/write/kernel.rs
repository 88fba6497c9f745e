//! A kernel's entry points. `device/launch.rs` has the other side of each binding.
//!
//! A thread runs one item. What all items add to is first summed in the workgroup: the value and the gradient in the
//! parameters that are not slices by a tree, and the first floats of each slice's gradient in a cache.

use super::body::{Shared, Writer};
use super::buffers::{Binding, Buffer, column_name};
use super::{Language, Text, listed};
use crate::portable::{Column, Layout, Number};
use crate::shader::link::link;
use crate::shader::passes::{self, Derivative, Tape};
use crate::shader::program::{Argument, Fault, Program};
use crate::shader::{Entry, Signature};
use crate::{Error, ErrorKind};

/// The threads in a workgroup.
pub const GROUP: usize = 256;

/// A tape of more slots than this goes in a buffer.
const LONGEST_LOCAL_TAPE: u64 = 256;

/// The floats that a workgroup caches, of all the gradients together.
const CACHED: usize = 1024;

/// One entry point, ready to compile, and what its launch must know.
pub struct Module {
    pub source: String,
    pub entry: String,
    pub bindings: Vec<Binding>,
    pub faults: Vec<Fault>,
    /// How many sums each workgroup gives, and their type.
    pub sums: usize,
    pub sum: Number,
    /// The words in a slot of the tape.
    pub tape_word: usize,
}

/// The module with just the entry point `entry`.
pub fn module(signature: &Signature, entry: Entry, language: Language) -> Result<Module, Error> {
    write(signature, &[entry], language)
}

/// The module with every entry point that the kernel has.
pub fn entry_points(signature: &Signature, language: Language) -> Result<String, Error> {
    let entries = [Entry::Map, Entry::Sum, Entry::Vjp].into_iter();
    let entries: Vec<Entry> = entries.filter(|&entry| entry != Entry::Sum || signature.is_loss()).collect();
    write(signature, &entries, language).map(|module| module.source)
}

/// The text and the entry point that add a multiple of one column to another.
pub fn step(number: Number, language: Language) -> Result<(String, String), Error> {
    if language == Language::Wgsl && number != Number::F32 {
        return Err(Error::new(ErrorKind::Unsupported, "WGSL has no `f64`; use 32 bits, or CUDA"));
    }
    let column = Column { number, is_active: true };
    let buffers =
        [("arguments", Binding::Arguments), ("items", Binding::Values(column)), ("tangents", Binding::Weights(column))];
    let buffer = |(name, role): (&str, Binding)| Buffer {
        role,
        name: name.into(),
        number: if role == Binding::Arguments { Number::U32 } else { number },
    };
    let (buffers, mut text) = (buffers.map(buffer), Text::default());
    if language == Language::Wgsl {
        buffers.iter().enumerate().for_each(|(position, buffer)| text.line(buffer.binding(position)));
    }
    open_entry(&mut text, language, "add_scaled", &buffers);
    text.line(format!(
        "if (thread < arguments[1]) {{
            items[arguments[0] + thread] += {} * tangents[arguments[0] + thread];
        }}
        }}",
        argument(language, "arguments", number, 2)
    ));
    Ok((text.text, "add_scaled".into()))
}

/// The number that starts at this word of the arguments.
fn argument(language: Language, arguments: &str, number: Number, word: usize) -> String {
    let high = language.convert(Number::U64, format!("{arguments}[{}]", word + 1));
    let bits = if number.words() == 2 {
        format!("({high} << 32 | {arguments}[{word}])")
    } else {
        format!("{arguments}[{word}]")
    };
    language.of_word(number, &bits)
}

/// Starts an entry point, in which `thread` counts through the dispatch and `lane` through the workgroup `group`.
fn open_entry(text: &mut Text, language: Language, name: &str, buffers: &[Buffer]) {
    text.line(match language {
        Language::Wgsl => format!(
            "@compute @workgroup_size({GROUP})
            fn {name}(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) lane: u32) {{
            let group = id.x;"
        ),
        Language::Cuda => format!(
            "extern \"C\" __global__ void __launch_bounds__({GROUP}) {name}({}) {{
            const unsigned group = blockIdx.x, lane = threadIdx.x;",
            listed(buffers.iter().map(Buffer::parameter))
        ),
    });
    text.line(language.constant("thread", Number::U32, format!("group * {GROUP}u + lane")));
}

fn write(signature: &Signature, entries: &[Entry], language: Language) -> Result<Module, Error> {
    let (linked, mut shared) = (link(signature)?, Shared::new(signature, language));
    // The entry points have these variables, and an item's function must not hide them.
    ["thread", "sums"].into_iter().for_each(|name| _ = shared.namer.fresh(name));
    let mut kernels = Vec::new();
    for &entry in entries {
        let derivative = [Derivative::None, Derivative::Gradient, Derivative::Vjp][entry as usize];
        let (program, tape) = passes::finish(linked.clone(), &signature.result, derivative);
        kernels.push(Kernel::new(&mut shared, signature, entry, &program, tape)?);
    }
    let cut_short = (language == Language::Wgsl).then(|| shared.code(&Fault::CutShort));

    let mut text = Text::default();
    text.comment(format!("The kernel `{}`, written by Paladium, whose manual describes the buffers.", signature.name));
    text.comment("An item's function returns 0, or why it failed:");
    shared.legend(&mut text);
    text.line("");
    let mut declared: Vec<&Buffer> = Vec::new();
    for buffer in kernels.iter().flat_map(|kernel| &kernel.buffers) {
        declared.extend(declared.iter().all(|other| other.role != buffer.role).then_some(buffer));
    }
    if language == Language::Wgsl {
        declared.iter().enumerate().for_each(|(position, buffer)| text.line(buffer.binding(position)));
        text.line(format!("var<workgroup> {}: array<f32, {GROUP}>;", shared.namer.global("partial")));
    }
    let gradients: Vec<&Buffer> =
        declared.iter().copied().filter(|it| matches!(it.role, Binding::Gradient(..))).collect();
    let cached = CACHED / gradients.len().max(1);
    for gradient in gradients {
        if language == Language::Wgsl {
            text.line(format!("var<workgroup> {}: array<atomic<u32>, {cached}>;", gradient.cache()));
        }
        text.line(gradient.adder(language, Some(cached)).unwrap_or_default());
    }
    text.text += &format!("\n{}", shared.library.text());
    for kernel in &kernels {
        text.text += &format!("{}\n", kernel.item);
        kernel.entry_point(&mut text, &shared, cached, cut_short);
    }
    let Kernel { name: entry, buffers, sums, sum, tape, .. } = kernels.remove(0);
    let bindings = buffers.iter().map(|buffer| buffer.role).collect();
    Ok(Module { source: text.text, entry, bindings, faults: shared.faults, sums, sum, tape_word: tape.words })
}

/// An entry point, and the function that runs one of its items.
struct Kernel {
    name: String,
    buffers: Vec<Buffer>,
    sums: usize,
    sum: Number,
    tape: Tape,
    item: String,
}

impl Kernel {
    fn new(
        shared: &mut Shared,
        signature: &Signature,
        entry: Entry,
        program: &Program,
        tape: Tape,
    ) -> Result<Kernel, Error> {
        let (language, name) =
            (shared.language, shared.namer.global(["map", "sum_and_grad", "map_vjp"][entry as usize]));
        let mut writer = Writer::new(shared, program);
        let [arguments, results, scratch] = ["arguments", "results", "tape"].map(|part| writer.namer.global(part));
        let word = |role, name: &String| Buffer { role, name: name.clone(), number: Number::U32 };
        let mut buffers = vec![word(Binding::Arguments, &arguments), word(Binding::Results, &results)];

        let item = writer.namer.fresh(&signature.parameters[0].name);
        let (mut loads, mut summed, mut next_word) = (Vec::new(), Vec::new(), 3);
        summed.extend(signature.result.leaves().into_iter().filter(|_| entry == Entry::Sum).map(|leaf| leaf.number));
        for (position, own) in program.arguments.iter().enumerate() {
            let numbers = match own {
                Argument::Numbers(numbers) if position == 0 => {
                    writer.call_it(numbers[0].0, item.clone());
                    continue;
                }
                Argument::Numbers(numbers) => numbers.clone(),
                Argument::Slice(len, streams) => {
                    buffers.extend(writer.slice_buffers(signature, position, streams, true));
                    vec![(*len, false)]
                }
            };
            for (var, is_active) in numbers {
                let number = program.number_of(var.into());
                loads.push((var, argument(language, &arguments, number, next_word)));
                summed.extend((is_active && entry != Entry::Map).then_some(number));
                next_word += number.words();
            }
        }

        let mut per_item = |part: &str, layout: &Layout, role: fn(Column) -> Binding| {
            let (columns, mut seen) = (layout.columns(), Vec::new());
            let name = |column| writer.namer.global(&column_name(part, column, columns.len() == 1));
            buffers.extend(columns.iter().map(|&(column, _)| Buffer {
                role: role(column),
                name: name(column),
                number: column.number,
            }));
            let place = |leaf: Column| {
                let width = columns.iter().find(|(column, _)| *column == leaf).map_or(1, |(_, width)| *width);
                let at = seen.iter().filter(|&&other| other == leaf).count();
                seen.push(leaf);
                let index = if width == 1 { item.clone() } else { format!("{item} * {width}u + {at}u") };
                (leaf.number, format!("{}[{index}]", name(leaf)))
            };
            layout.leaves().into_iter().map(place).collect::<Vec<_>>()
        };
        let sum_of = |position: usize| format!("{}[{position}] = #;", language.pick("(*sums)", "sums"));
        let store = |(number, place): (Number, String)| {
            format!("{place} = {};", if number == Number::Bool { language.to_word(number, "#") } else { "#".into() })
        };
        let values = match entry {
            Entry::Sum => vec![sum_of(0)],
            _ => per_item("values", &signature.result, Binding::Values).into_iter().map(store).collect(),
        };
        if entry == Entry::Vjp {
            let weights = per_item("weights", &signature.result.tangent(), Binding::Weights);
            loads.extend(program.seeds.iter().copied().zip(weights.into_iter().map(|(_, place)| place)));
        }
        writer.outlets.values = values;
        writer.outlets.gradients = (usize::from(entry == Entry::Sum)..summed.len()).map(sum_of).collect();
        writer.outlets.fail = "return #;".into();
        if tape.slots > LONGEST_LOCAL_TAPE {
            writer.outlets.slot = format!("{scratch}[(#) * {arguments}[1] + thread]");
            writer.outlets.capacity = Some(format!("{arguments}[2]"));
            buffers.push(Buffer { role: Binding::Tape, name: scratch, number: tape.slot() });
        }

        let sum = if summed.contains(&Number::F64) { Number::F64 } else { Number::F32 };
        let mut kernel = Kernel { name, buffers, sums: summed.len(), sum, tape, item: String::new() };
        let parameters: Vec<String> = kernel.passed(language).into_iter().map(|(declared, _)| declared).collect();
        writer.text.line(language.function(
            &format!("{}_item", kernel.name),
            &parameters,
            Some(language.ty(Number::U32)),
        ));
        writer.text.line(language.constant(&item, Number::U32, format!("{arguments}[0] + thread")));
        loads.into_iter().for_each(|(var, value)| writer.load(var, value));
        if (1..=LONGEST_LOCAL_TAPE).contains(&tape.slots) {
            writer.local_tape(tape, &tape.slots.to_string());
        }
        writer.body();
        writer.text.line("return 0u;\n}");
        kernel.item = writer.finish()?;
        Ok(kernel)
    }

    fn gradients(&self) -> impl Iterator<Item = &Buffer> {
        self.buffers.iter().filter(|buffer| matches!(buffer.role, Binding::Gradient(..)))
    }

    /// The parameters of the item's function, each with its argument.
    fn passed(&self, language: Language) -> Vec<(String, String)> {
        let mut passed = vec![(language.parameter("thread", Number::U32), "thread".to_string())];
        let sums = (format!("sums: ptr<function, array<f32, {}>>", self.sums), "&sums".into());
        let sums = language.pick(sums, (format!("{}* sums", language.ty(self.sum)), "sums".into()));
        passed.extend((self.sums > 0).then_some(sums));
        if language == Language::Cuda {
            passed.extend(self.buffers.iter().map(|buffer| (buffer.parameter(), buffer.name.clone())));
            passed
                .extend(self.gradients().map(|it| (format!("{}* {}", language.ty(it.number), it.cache()), it.cache())));
        }
        passed
    }

    fn entry_point(&self, text: &mut Text, shared: &Shared, cached: usize, cut_short: Option<usize>) {
        let (language, Kernel { name, sums, sum, .. }) = (shared.language, self);
        let [arguments, results, partial] = ["arguments", "results", "partial"].map(|part| shared.namer.global(part));
        let (barrier, each_cached) = (language.barrier(), language.counting("at", "lane", format!("{cached}u"), GROUP));
        let store = |place: String, word: String| {
            language.pick(format!("atomicStore(&{place}, {word});"), format!("{place} = {word};"))
        };
        let report = |code: &str| format!("atomicMax(&{results}[{code} - 1u], ~({arguments}[0] + thread));");
        open_entry(text, language, name, &self.buffers);
        for gradient in self.gradients() {
            if language == Language::Cuda {
                text.line(format!("__shared__ {} {}[{cached}];", language.ty(gradient.number), gradient.cache()));
            }
            let zero = store(format!("{}[at]", gradient.cache()), language.pick("0u", "0").into());
            text.line(format!("{each_cached}\n{zero}\n}}\n{barrier}"));
        }
        if *sums > 0 {
            text.line(language.variable("sums", language.ty(*sum), &[sums]));
        }
        let run = format!("{name}_item({})", listed(self.passed(language).into_iter().map(|(_, passed)| passed)));
        text.line(format!(
            "if (thread < {arguments}[1]) {{
                {}
                if (fault != 0u) {{ {} }}
            }}",
            language.constant("fault", Number::U32, run),
            report("fault"),
        ));
        for gradient in self.gradients() {
            let cell = format!("{}[at]", gradient.cache());
            let term = language.constant(
                "term",
                gradient.number,
                language.pick(format!("bitcast<f32>(atomicLoad(&{cell}))"), cell),
            );
            let (bits, add) =
                (language.to_word(gradient.number, "term"), gradient.call(language, "add", true, "at", "term"));
            text.line(format!("{barrier}\n{each_cached}\n{term}\nif ({bits} != 0u) {{ {add} }}\n}}"));
        }
        if *sums > 0 {
            if language == Language::Cuda {
                text.line(format!("__shared__ {} {partial}[{GROUP}];", language.ty(*sum)));
            }
            let (bits, words) = (language.to_word(*sum, &format!("{partial}[0]")), sum.words());
            let word = |word: usize| {
                let place = format!("{results}[{}u + (group * {sums}u + k) * {words}u]", shared.faults.len() + word);
                store(place, if word == 0 { bits.clone() } else { format!("{bits} >> 32") })
            };
            text.line(format!(
                "{each_sum}
                    {partial}[lane] = sums[k];
                    for ({declare} width = {half}u; width > 0u; width /= 2u) {{
                        {barrier}
                        if (lane < width) {{ {partial}[lane] += {partial}[lane + width]; }}
                    }}
                    if (lane == 0u) {{ {keep} }}
                    {barrier}
                }}",
                each_sum = language.counting("k", "0u", format!("{sums}u"), 1),
                declare = language.pick("var", "unsigned"),
                half = GROUP / 2,
                keep = (0..words).map(word).collect::<Vec<_>>().join(" "),
            ));
        }
        if let Some(code) = cut_short {
            text.comment(
                "Some drivers stop all of a thread's loops once they have turned too often. This one shows it.",
            );
            text.line(format!(
                "var turns = 1u;
                while (turns < 8u + {arguments}[2] % 2u) {{ turns *= 2u; }}
                if (turns < 8u) {{ {} }}",
                report(&format!("{code}u"))
            ));
        }
        text.line("}\n");
    }
}
