//! A function and its gradient, for other code to call: typed parameters in, and a struct out.

use std::fmt::Write;

use super::body::{Shared, Writer};
use super::{Language, Text};
use crate::Error;
use crate::portable::{Layout, Member, Number};
use crate::shader::link::link;
use crate::shader::passes::{self, Derivative, Tape};
use crate::shader::program::{Argument, Program};
use crate::shader::{Parameter, Signature};

/// The most slots that a function's tape is given, which is half of what a browser allows for all its variables.
const LONGEST_TAPE: u64 = 1024;

/// The structs of a module. A part with no numbers is left out, since WGSL has no empty types.
#[derive(Default)]
struct Structs {
    /// The layout, the name and the fields' names of each.
    known: Vec<(Layout, String, Vec<String>)>,
    text: Text,
}

fn has_numbers(layout: &Layout) -> bool {
    !layout.leaves().is_empty()
}

impl Structs {
    /// The type at the bottom of any arrays, and their lengths.
    fn ty(&mut self, shared: &mut Shared, layout: &Layout) -> (String, Vec<usize>) {
        match layout {
            Layout::Number(number) => (shared.language.ty(*number).into(), Vec::new()),
            Layout::Array(item, len) => {
                let (item, lens) = self.ty(shared, item);
                (item, [vec![*len], lens].concat())
            }
            Layout::Record(name, members) => {
                if self.find(layout).is_none() {
                    let fields = members.iter().map(|member| (member.name.to_string(), member.layout.clone()));
                    let is_tangent = self.known.iter().any(|(own, ..)| own.tangent() == *layout);
                    let name = name.map_or_else(|| shared.namer.global("Tuple"), String::from);
                    let name = shared.namer.fresh(&if is_tangent { name + "Tangent" } else { name });
                    let fields = self.declare(shared, &name, fields.collect());
                    self.known.push((layout.clone(), name, fields));
                }
                (self.find(layout).map(|(_, name, _)| name.clone()).unwrap_or_default(), Vec::new())
            }
            Layout::Slice(_) => unreachable!("a slice is a buffer"),
        }
    }

    fn find(&self, layout: &Layout) -> Option<&(Layout, String, Vec<String>)> {
        self.known.iter().find(|(own, ..)| own == layout)
    }

    /// Declares a struct, and gives the names that its fields have.
    fn declare(&mut self, shared: &mut Shared, name: &str, fields: Vec<(String, Layout)>) -> Vec<String> {
        let (mut namer, mut body, language) = (shared.namer.clone(), String::new(), shared.language);
        let mut declare = |(wish, layout): (String, Layout)| {
            let field = namer.fresh(&wish);
            if has_numbers(&layout) {
                let (item, lens) = self.ty(shared, &layout);
                let _ = writeln!(body, "{}{}", language.typed(&field, &item, &lens), language.pick(',', ';'));
            }
            field
        };
        let fields = fields.into_iter().map(&mut declare).collect();
        self.text.line(format!("struct {name} {{\n{body}}}{}\n", language.pick("", ";")));
        fields
    }

    /// How to write each number of `value`, whose type has been declared.
    fn paths(&self, value: String, layout: &Layout) -> Vec<String> {
        match (layout, self.find(layout)) {
            (Layout::Number(_), _) => vec![value],
            (Layout::Array(item, len), _) => {
                (0..*len).flat_map(|at| self.paths(format!("{value}[{at}]"), item)).collect()
            }
            (Layout::Record(_, members), Some((.., fields))) => {
                let paths =
                    |(member, field): (&Member, &String)| self.paths(format!("{value}.{field}"), &member.layout);
                members.iter().zip(fields).flat_map(paths).collect()
            }
            _ => Vec::new(),
        }
    }
}

/// A module that is being written.
struct Functions<'a> {
    signature: &'a Signature,
    shared: Shared,
    structs: Structs,
    /// The names of the slices' buffers, which all the functions share.
    buffers: Vec<String>,
    /// The bindings, the functions that add to them, and the constants.
    declarations: Text,
}

/// `NAME_value`, and `NAME_value_and_grad` or `NAME_vjp`.
pub fn functions(signature: &Signature, language: Language) -> Result<String, Error> {
    let (linked, shared) = (link(signature)?, Shared::new(signature, language));
    let mut module = Functions {
        signature,
        shared,
        structs: Structs::default(),
        buffers: Vec::new(),
        declarations: Text::default(),
    };
    let (call, derivative) =
        if signature.is_loss() { ("value_and_grad", Derivative::Gradient) } else { ("vjp", Derivative::Vjp) };
    let mut bodies = Vec::new();
    for (call, derivative) in [("value", Derivative::None), (call, derivative)] {
        let (program, tape) = passes::finish(linked.clone(), &signature.result, derivative);
        bodies.push(module.function(call, &program, tape, derivative)?);
    }

    let mut head = Text::default();
    head.comment(format!("`{}` and its derivative, written by Paladium.", signature.name));
    if !module.shared.faults.is_empty() {
        head.comment("Where Rust would panic, the floats that a function returns are NaN, and `fault` says why:");
        module.shared.legend(&mut head);
    }
    head.line("");
    let parts = [head.text, module.structs.text.text, module.declarations.text, module.shared.library.text()];
    Ok(parts.concat() + &bodies.join("\n"))
}

impl Functions<'_> {
    fn function(&mut self, call: &str, program: &Program, tape: Tape, derivative: Derivative) -> Result<String, Error> {
        let (signature, language) = (self.signature, self.shared.language);
        if has_numbers(&signature.result) {
            self.structs.ty(&mut self.shared, &signature.result);
        }
        let seed = Parameter { name: "dy".into(), layout: signature.result.tangent(), is_active: false };
        let seeds = Argument::Numbers(program.seeds.iter().map(|&seed| (seed, false)).collect());
        let parameters: Vec<_> = signature.parameters.iter().zip(&program.arguments).chain([(&seed, &seeds)]).collect();
        let is_passed = |argument: &Argument| matches!(argument, Argument::Numbers(numbers) if !numbers.is_empty());
        let types: Vec<_> = parameters
            .iter()
            .map(|(it, argument)| is_passed(argument).then(|| self.structs.ty(&mut self.shared, &it.layout)))
            .collect();

        let is_small = |parameter: &&Parameter| !matches!(parameter.layout, Layout::Slice(_));
        let active = signature.parameters.iter().filter(|it| it.is_active && derivative != Derivative::None);
        let tangents =
            active.filter(is_small).map(|parameter| (format!("d{}", parameter.name), parameter.layout.tangent()));
        let mut fields: Vec<_> =
            [("value".to_string(), signature.result.clone())].into_iter().chain(tangents).collect();
        let is_bare = derivative == Derivative::None && signature.is_loss();
        let can_fail = tape.slots > LONGEST_TAPE || program.can_fail();
        if can_fail || !fields.iter().any(|(_, layout)| has_numbers(layout)) {
            fields.push(("fault".into(), Layout::Number(Number::U32)));
        }
        let returned = if let (true, Layout::Number(number)) = (is_bare, &signature.result) {
            language.ty(*number).into()
        } else {
            self.shared.namer.global(if derivative == Derivative::None { "Value" } else { "Trace" })
        };
        let names =
            if is_bare { Vec::new() } else { self.structs.declare(&mut self.shared, &returned, fields.clone()) };

        let mut writer = Writer::new(&mut self.shared, program);
        let (mut declared, mut lens) = (Vec::new(), Vec::new());
        for (position, ((parameter, argument), ty)) in parameters.into_iter().zip(types).enumerate() {
            match (argument, ty) {
                (Argument::Numbers(numbers), Some((item, lens))) => {
                    let name = writer.namer.fresh(&parameter.name);
                    let paths = self.structs.paths(name.clone(), &parameter.layout);
                    numbers.iter().zip(paths).for_each(|(&(var, _), path)| writer.call_it(var, path));
                    let constant = if lens.is_empty() { "" } else { language.pick("", "const ") };
                    declared.push(format!("{constant}{}", language.typed(&name, &item, &lens)));
                }
                (Argument::Slice(len, streams), _) => {
                    let buffers = writer.slice_buffers(signature, position, streams, false);
                    if language == Language::Cuda {
                        declared.extend(buffers.iter().map(|buffer| buffer.parameter()));
                        declared.push(language.parameter(&writer.name(*len), Number::Usize));
                    }
                    lens.extend(streams.first().map(|first| (*len, first.width, writer.name(first.items))));
                    for buffer in buffers {
                        if !self.buffers.contains(&buffer.name) {
                            let binding = language.pick(Some(buffer.binding(self.buffers.len())), None);
                            binding
                                .into_iter()
                                .chain(buffer.adder(language, None))
                                .for_each(|text| self.declarations.line(text));
                            self.buffers.push(buffer.name);
                        }
                    }
                }
                _ => {}
            }
        }

        let [name, failure] = [call, &format!("{call}_failure")].map(|part| writer.namer.global(part));
        let out = writer.namer.fresh("out");
        let paths =
            |((_, layout), field): (&(String, Layout), &String)| self.structs.paths(format!("{out}.{field}"), layout);
        let mut paths: Vec<String> = fields.iter().zip(&names).flat_map(paths).collect();
        paths.extend(is_bare.then(|| out.clone()));
        if can_fail {
            writer.text.line(language.function(&failure, &[language.parameter("code", Number::U32)], Some(&returned)));
            writer.text.line(language.variable(&out, &returned, &[0; 0]));
            for (path, leaf) in paths.iter().zip(fields.iter().flat_map(|(_, layout)| layout.leaves())) {
                if leaf.number.is_float() {
                    let nan = writer.float(leaf.number, f64::NAN);
                    writer.text.line(format!("{path} = {nan};"));
                }
            }
            names.last().into_iter().for_each(|fault| writer.text.line(format!("{out}.{fault} = code;")));
            writer.text.line(format!("return {out};\n}}\n"));
        }
        let mut stores = paths.iter().map(|path| format!("{path} = #;"));
        writer.outlets.values = stores.by_ref().take(signature.result.leaves().len()).collect();
        writer.outlets.gradients = stores.collect();
        writer.outlets.fail = format!("return {failure}(#);");

        writer.text.line(language.function(&name, &declared, Some(&returned)));
        writer.text.line(language.variable(&out, &returned, &[0; 0]));
        for (len, width, items) in lens.into_iter().filter(|_| language == Language::Wgsl) {
            writer.load(len, format!("arrayLength(&{items}) / {width}u"));
        }
        if tape.slots > LONGEST_TAPE {
            let slots = writer.namer.global("TAPE");
            self.declarations.comment("How many values the loops can save. Raise it if they run out.");
            let constant = language.parameter(&slots, Number::U32);
            self.declarations.line(format!("const {constant} = {LONGEST_TAPE}u;\n"));
            writer.local_tape(tape, &slots);
            writer.outlets.capacity = Some(slots);
        } else if tape.slots > 0 {
            writer.local_tape(tape, &tape.slots.to_string());
        }
        writer.body();
        writer.text.line(format!("return {out};\n}}"));
        writer.finish()
    }
}
