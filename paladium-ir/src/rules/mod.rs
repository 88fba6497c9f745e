//! The rule table: every scalar primitive, with its partial derivatives and its spellings.
//!
//! The table is closed under differentiation: a partial is a [`Term`] over rows of the same table.
//! To add a primitive, write its row in `table.rs`, its function in `paladium_runtime::prim`, and
//! its reference points in `tests/reference/rules.py`.

mod needs;
mod notation;
mod table;

pub use needs::Needs;
pub use table::Prim;

/// A partial derivative, as a formula in a primitive's arguments and its result.
#[derive(Clone, Debug, PartialEq)]
pub enum Term {
    /// The argument at this position.
    Arg(usize),
    /// The primitive's own result.
    Result,
    /// A constant of the primitive's float type.
    Const(f64),
    /// Another primitive.
    Apply(Prim, Vec<Term>),
    /// An integer term, as a float.
    ToFloat(Box<Term>),
    /// An integer term less one. That of `i32::MIN` is one more, which keeps the sign of a power.
    Pred(Box<Term>),
}

/// One primitive's entry in the table.
struct Row {
    name: &'static str,
    parameters: &'static [Parameter],
    partials: Vec<Term>,
    facts: Vec<Fact>,
}

struct Parameter {
    name: &'static str,
    is_integer: bool,
}

/// What a row says besides its partials. A target with spellings of its own adds a variant.
#[derive(PartialEq)]
enum Fact {
    /// A library call, whose result is better stored than recomputed.
    Costly,
    /// A method of `f64` or of `num_traits::Float`, under the row's name.
    Method,
    /// The `f64` functions of the `libm` crate that have these partials.
    Libm(&'static [&'static str]),
    /// The same function in simpler rows, exact in real arithmetic.
    Equals(Term),
    /// A faster way to compute its `Equals`, which is about as accurate and easier to read.
    Slope,
}

impl Prim {
    /// The name in snake case, which is also the name of the run-time function.
    pub fn name(self) -> &'static str {
        self.row().name
    }

    /// The number of arguments.
    pub fn arity(self) -> usize {
        self.row().parameters.len()
    }

    /// What the table calls the argument at `position`.
    pub fn parameter_name(self, position: usize) -> &'static str {
        self.row().parameters[position].name
    }

    /// Whether the argument at `position` is an `i32` and not a float.
    pub fn takes_integer(self, position: usize) -> bool {
        self.row().parameters[position].is_integer
    }

    /// Whether the argument at `position` must be a whole number, as an `i32` or in a float.
    pub fn is_whole(self, position: usize) -> bool {
        self.parameter_name(position) == "n"
    }

    /// Whether the result is better stored than recomputed.
    pub fn is_costly(self) -> bool {
        self.row().facts.contains(&Fact::Costly)
    }

    /// The partial derivative in the argument at `position`, or `None` if it is zero everywhere.
    pub fn partial(self, position: usize) -> Option<Term> {
        self.partial_ref(position).cloned()
    }

    /// [`Prim::partial`] without the copy, for interpreters.
    pub fn partial_ref(self, position: usize) -> Option<&'static Term> {
        Some(&self.row().partials[position]).filter(|term| **term != Term::Const(0.0))
    }

    /// The same function in simpler rows, for number types that have no routine for it.
    ///
    /// The formula is exact in real arithmetic, but may cancel or overflow in floating point.
    pub fn definition(self) -> Option<&'static Term> {
        self.row().facts.iter().find_map(|fact| match fact {
            Fact::Equals(term) => Some(term),
            _ => None,
        })
    }

    /// Whether the row is only a faster form of its [`definition`](Prim::definition), which is
    /// the one to show to a reader.
    pub fn is_slope(self) -> bool {
        self.row().facts.contains(&Fact::Slope)
    }

    /// The primitive with this [`name`](Prim::name).
    pub fn from_name(name: &str) -> Option<Prim> {
        Prim::ALL.iter().copied().find(|prim| prim.name() == name)
    }

    /// The primitive that `name` means in a written formula, with this many arguments.
    ///
    /// A row's name comes before a `libm` spelling, and `log` of one argument is `ln`.
    ///
    /// # Errors
    ///
    /// A message for the formula's author, if there is none.
    pub fn from_formula(name: &str, arguments: usize) -> Result<Prim, String> {
        let mut meanings = Prim::meanings(name).peekable();
        let Some(arity) = meanings.peek().map(|prim| prim.arity()) else {
            return Err(format!("there is no function `{}`", name.escape_debug()));
        };
        let plural = if arity == 1 { "" } else { "s" };
        let wrong = || format!("`{name}` takes {arity} argument{plural}, not {arguments}");
        meanings.find(|prim| prim.arity() == arguments).ok_or_else(wrong)
    }

    /// Whether `name` means a primitive in a written formula.
    pub fn is_spelt(name: &str) -> bool {
        Prim::meanings(name).next().is_some()
    }

    fn meanings(name: &str) -> impl Iterator<Item = Prim> {
        // A slope row trusts its last argument, which a formula could get wrong.
        let named = Prim::from_name(name).filter(|prim| !prim.is_slope());
        named.into_iter().chain(Prim::from_libm(name))
    }

    /// The primitive that this method of `f64` or `num_traits::Float` computes, receiver first.
    pub fn from_method(method: &str) -> Option<Prim> {
        Prim::from_name(method).filter(|prim| prim.row().facts.contains(&Fact::Method))
    }

    /// Its name in C's mathematical library, if it has one.
    pub fn libm_name(self) -> Option<&'static str> {
        self.row().facts.iter().find_map(|fact| if let Fact::Libm(names) = fact { Some(names[0]) } else { None })
    }

    /// The primitive with the partials of this `f64` function of the `libm` crate.
    ///
    /// The two may round differently, so the value should still come from `libm`.
    pub fn from_libm(function: &str) -> Option<Prim> {
        let spells = |fact: &Fact| matches!(fact, Fact::Libm(names) if names.contains(&function));
        let mut prims = Prim::ALL.iter().copied();
        prims.find(|prim| prim.row().facts.iter().any(spells))
    }
}
