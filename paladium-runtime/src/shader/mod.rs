//! WGSL and CUDA.
//!
//! ```text
//! sketches ──link──> Program ──passes──> its joint sweep ──write──> text
//! ```
//!
//! A macro sees neither types nor callees, so it only sketches a function (`generated/sketch.rs`). Here both are known:
//! the sketches are inlined into one function of scalars, which the same reverse transform then differentiates.

mod constants;
mod link;
mod passes;
mod program;
mod tree;
mod write;

use std::fmt;

pub use program::Fault;
pub use write::{Binding, GROUP, Language, Module, module, step};

use crate::Error;
use crate::generated::sketch::Sketch;
use crate::portable::{Layout, Member};
use program::Location;
use tree::Tree;

/// A function and its gradient in WGSL or in CUDA. It displays as the text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source(String);

impl Source {
    /// The text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Source {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl From<Source> for String {
    fn from(source: Source) -> String {
        source.0
    }
}

/// The entry points of a kernel, which are its calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Entry {
    /// `map`.
    Map,
    /// `sum_and_grad`.
    Sum,
    /// `map_vjp`.
    Vjp,
}

/// A function, and the types that it is to be linked at.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Signature {
    pub(crate) name: String,
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) result: Layout,
    pub(crate) sketch: Sketch,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Parameter {
    pub name: String,
    pub layout: Layout,
    pub is_active: bool,
}

/// A parameter, as generated code gives it: its name, the layout of its value or of its items if that is portable,
/// whether it is a slice, whether it is active, and the fields that are if not all.
type Outline = (&'static str, Option<Layout>, bool, bool, &'static [&'static str]);

impl Signature {
    /// The signature of a function that a macro has sketched, unless a GPU cannot have one of its types.
    pub fn new(
        name: &str,
        outlines: &[Outline],
        result: Option<Layout>,
        sketch: Option<Sketch>,
    ) -> Result<Self, Error> {
        let at = Location { function: name.into(), line: 0 };
        let sketch =
            sketch.ok_or_else(|| link::refusal(&at, "it has a rule of its own, whose code Paladium cannot see"))?;
        let unportable = |what: String| {
            let advice = "use numbers, and arrays, tuples and derived structs of them, by value, by `&` or in slices";
            link::refusal(&sketch.location(), format!("{what} has a type that it cannot hold; {advice}"))
        };
        let parameter = |(name, layout, is_slice, is_active, picks): Outline| {
            let mut layout = layout.ok_or_else(|| unportable(format!("the parameter `{name}`")))?;
            if let (Layout::Record(_, members), [_, ..]) = (&mut layout, picks) {
                members.iter_mut().for_each(|Member { name, is_active, .. }| *is_active &= picks.contains(name));
            }
            let layout = if is_slice { Layout::Slice(layout.into()) } else { layout };
            Ok(Parameter { name: name.into(), layout, is_active })
        };
        let parameters = outlines.iter().cloned().map(parameter).collect::<Result<_, Error>>()?;
        let result = result.ok_or_else(|| unportable("the result".into()))?;
        Ok(Signature { name: name.into(), parameters, result, sketch })
    }

    /// The function and its gradient, to be called from other code.
    pub fn functions(signature: Result<Self, Error>, language: Language) -> Result<Source, Error> {
        write::functions(&signature?, language).map(Source)
    }

    /// A module with all the entry points of a kernel.
    pub fn entry_points(signature: Result<Self, Error>, language: Language) -> Result<Source, Error> {
        write::entry_points(&signature?, language).map(Source)
    }

    /// Whether the result is one float.
    fn is_loss(&self) -> bool {
        matches!(self.result, Layout::Number(number) if number.is_float())
    }
}

impl Sketch {
    /// Where the function starts.
    fn location(&self) -> Location {
        let function = Tree::parse(&self.text);
        Location { function: function.parts[0].head.into(), line: function.parts[1].number() }
    }
}
