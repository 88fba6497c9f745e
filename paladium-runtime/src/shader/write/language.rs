//! How each language spells what both have.

use std::fmt::Display;

use super::listed;
use crate::portable::Number;

/// The languages that Paladium writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// WGSL, without extensions.
    Wgsl,
    /// CUDA C++, without headers.
    Cuda,
}

use Language::{Cuda, Wgsl};

impl Language {
    pub(super) fn pick<T>(self, wgsl: T, cuda: T) -> T {
        if self == Wgsl { wgsl } else { cuda }
    }

    pub(super) fn ty(self, number: Number) -> &'static str {
        match number {
            Number::Bool => "bool",
            Number::F32 => self.pick("f32", "float"),
            Number::F64 => "double",
            Number::U64 => "unsigned long long",
            Number::I64 => "long long",
            _ if number.is_signed() => self.pick("i32", "int"),
            _ => self.pick("u32", "unsigned"),
        }
    }

    /// The type in a buffer, where a `bool` is a word.
    pub(super) fn stored(self, number: Number) -> &'static str {
        self.ty(if number == Number::Bool { Number::U32 } else { number })
    }

    /// A name with its type, which is an array of these lengths if there are any.
    pub(super) fn typed(self, name: &str, item: &str, lens: &[impl Display]) -> String {
        match self {
            Wgsl => {
                format!("{name}: {}", lens.iter().rfold(item.to_string(), |item, len| format!("array<{item}, {len}>")))
            }
            Cuda => lens.iter().fold(format!("{item} {name}"), |declared, len| format!("{declared}[{len}]")),
        }
    }

    pub(super) fn parameter(self, name: &str, number: Number) -> String {
        self.typed(name, self.ty(number), &[0; 0])
    }

    pub(super) fn constant(self, name: &str, number: Number, value: impl Display) -> String {
        self.pick(format!("let {name} = {value};"), format!("const {} {name} = {value};", self.ty(number)))
    }

    /// Declares a variable of zeros.
    pub(super) fn variable(self, name: &str, item: &str, lens: &[impl Display]) -> String {
        let typed = self.typed(name, item, lens);
        self.pick(format!("var {typed};"), format!("{typed} = {{}};"))
    }

    /// The first line of a function.
    pub(super) fn function(self, name: &str, parameters: &[String], result: Option<&str>) -> String {
        let parameters = listed(parameters);
        match self {
            Wgsl => format!("fn {name}({parameters}) {}{{", result.map(|ty| format!("-> {ty} ")).unwrap_or_default()),
            Cuda => format!("__device__ inline {} {name}({parameters}) {{", result.unwrap_or("void")),
        }
    }

    /// The first line of a loop from `first` up to `end`, in steps of `step`.
    pub(super) fn counting(self, counter: &str, first: &str, end: impl Display, step: impl Display) -> String {
        let declare = self.pick("var", "unsigned");
        format!("for ({declare} {counter} = {first}; {counter} < {end}; {counter} += {step}u) {{")
    }

    /// A conversion as the language has it.
    pub(super) fn convert(self, number: Number, value: impl Display) -> String {
        self.pick(format!("{}({value})", self.ty(number)), format!("static_cast<{}>({value})", self.ty(number)))
    }

    /// The bits of a number, as an unsigned integer of its size.
    pub(super) fn to_word(self, number: Number, value: &str) -> String {
        match (number, self) {
            (Number::F32, Wgsl) => format!("bitcast<u32>({value})"),
            (Number::F32, Cuda) => format!("__float_as_uint({value})"),
            (Number::F64, _) => self.convert(Number::U64, format!("__double_as_longlong({value})")),
            (Number::I64, _) => self.convert(Number::U64, value),
            _ if number == Number::Bool || number.is_signed() => self.convert(Number::U32, value),
            _ => value.into(),
        }
    }

    /// The number with the bits of `word`.
    pub(super) fn of_word(self, number: Number, word: &str) -> String {
        match (number, self) {
            (Number::F32, Wgsl) => format!("bitcast<f32>({word})"),
            (Number::F32, Cuda) => format!("__uint_as_float({word})"),
            (Number::F64, _) => format!("__longlong_as_double({word})"),
            _ if number == Number::Bool || number.is_signed() => self.convert(number, word),
            _ => word.into(),
        }
    }

    pub(super) fn barrier(self) -> &'static str {
        self.pick("workgroupBarrier();", "__syncthreads();")
    }
}
