//! Operands, places and expressions. None of them writes anything, but for a [`Foreign`] one.

use crate::lanes::LaneOp;
use crate::rules::Prim;
use crate::{Mutability, Snippet, Ty, Var, Wrapper};

/// An operand: a constant or an immutable variable. A variable that is not `Copy` is moved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Atom {
    /// A variable.
    Var(Var),
    /// An integer.
    Int(i128, Ty),
    /// A float, as the bits of an `f64` that converts exactly to what is meant at either width.
    Float(u64, Ty),
    /// `true` or `false`.
    Bool(bool),
}

impl Atom {
    /// A `usize` constant.
    pub fn index(value: usize) -> Atom {
        Atom::Int(value as i128, Ty::USIZE)
    }

    /// A float constant.
    pub fn float(value: f64, ty: Ty) -> Atom {
        Atom::Float(value.to_bits(), ty)
    }

    /// The variable, if this is one.
    pub fn var(self) -> Option<Var> {
        match self {
            Atom::Var(var) => Some(var),
            _ => None,
        }
    }

    /// The value, if this is an integer constant.
    pub fn as_int(self) -> Option<i128> {
        match self {
            Atom::Int(value, _) => Some(value),
            _ => None,
        }
    }

    /// The value, if this is a float constant.
    pub fn as_float(self) -> Option<f64> {
        match self {
            Atom::Float(bits, _) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }
}

impl From<Var> for Atom {
    fn from(var: Var) -> Atom {
        Atom::Var(var)
    }
}

/// One step from a value to a part of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// The target of a reference.
    Deref,
    /// An item of a sequence.
    Index(Atom),
    /// Consecutive items of a sequence.
    Span {
        /// The first item's index.
        start: Atom,
        /// How many there are.
        len: Atom,
    },
    /// A field of a tuple.
    Field(usize),
    /// A named field.
    Member(Snippet),
    /// A field of the struct or the variant that a pattern or a literal names.
    Variant {
        /// The name of the struct or the variant.
        path: Snippet,
        /// The field's name or position.
        field: Snippet,
    },
    /// The part that an `Index` of unknown kind gives.
    Keyed {
        /// The index, which a tangent needs only if it is an integer.
        index: Atom,
        /// Where it leads, as the forward sweep found.
        key: Atom,
    },
    /// What `Some` or `Ok` holds.
    Payload,
}

/// A variable or a part of one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    /// The variable.
    pub root: Var,
    /// The way to the part.
    pub path: Vec<Step>,
}

impl Place {
    /// This place, one step further. Steps into a span stay relative to it.
    pub fn then(&self, step: Step) -> Place {
        let mut place = self.clone();
        place.path.push(step);
        place
    }

    /// The item at `index`.
    pub fn at(&self, index: impl Into<Atom>) -> Place {
        self.then(Step::Index(index.into()))
    }

    /// The variable, if this is a whole one.
    pub fn whole(&self) -> Option<Var> {
        self.path.is_empty().then_some(self.root)
    }

    /// The sequence and the index, if this is an item.
    pub fn as_item(&self) -> Option<(Place, Atom)> {
        match self.path.split_last()? {
            (Step::Index(index), path) => Some((Place { root: self.root, path: path.to_vec() }, *index)),
            _ => None,
        }
    }

    /// Whether reaching this place can panic.
    pub fn is_checked(&self) -> bool {
        !self.path.iter().all(|step| matches!(step, Step::Deref | Step::Field(_) | Step::Member(_)))
    }

    /// The indices on the way to this place.
    pub fn atoms(&self) -> impl Iterator<Item = Atom> {
        self.path
            .iter()
            .flat_map(|step| match *step {
                Step::Index(index) => [Some(index), None],
                Step::Span { start: a, len: b } | Step::Keyed { index: a, key: b } => [Some(a), Some(b)],
                _ => [None, None],
            })
            .flatten()
    }
}

impl From<Var> for Place {
    fn from(root: Var) -> Place {
        Place { root, path: Vec::new() }
    }
}

/// An operation on two integers of one type, unless it says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntOp {
    /// `a + b`.
    Add,
    /// `a - b`.
    Sub,
    /// `a * b`.
    Mul,
    /// `a / b`.
    Div,
    /// `a % b`.
    Rem,
    /// The smaller one.
    Min,
    /// `a - b`, held within the type's range.
    SaturatingSub,
    /// `a / b`, rounded up.
    DivCeil,
    /// The length of `a..b`, as a `usize`.
    Steps,
    /// `a` advanced by the `usize` `b`.
    Offset,
}

impl IntOp {
    /// Whether the operation panics on some operands.
    pub fn can_panic(self) -> bool {
        !matches!(self, IntOp::Min | IntOp::SaturatingSub | IntOp::Steps | IntOp::Offset)
    }
}

/// A comparison of two scalars.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    /// `<`.
    Less,
    /// `<=`.
    LessOrEqual,
    /// `==`.
    Equal,
    /// `!=`.
    NotEqual,
}

/// The aggregates that are built from a list of parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    /// `(a, b)`.
    Tuple,
    /// `[a, b]`.
    Array,
    /// `vec![a, b]`.
    Vec,
    /// `Some(a)` or `Ok(a)`.
    Present(Wrapper),
}

impl Shape {
    /// The step from the aggregate to the part at `position`.
    pub fn step(self, position: usize) -> Step {
        match self {
            Shape::Tuple => Step::Field(position),
            Shape::Array | Shape::Vec => Step::Index(Atom::index(position)),
            Shape::Present(_) => Step::Payload,
        }
    }
}

/// How freely host code may be run again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Effect {
    /// It is a cheap function of its inputs, and the reverse sweep may recompute it.
    Cheap,
    /// It touches nothing but its inputs, so the whole function may run twice.
    Contained,
    /// It may do anything, and runs exactly once.
    Unknown,
}

/// Code of the host language through which no derivative flows.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Foreign {
    /// The code, with a hole for each input.
    pub code: Snippet,
    /// What fills the holes.
    pub inputs: Vec<Input>,
    /// What running it does.
    pub effect: Effect,
}

/// What [`Foreign`] code uses.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    /// A value.
    Value(Atom),
    /// A place that it only reads.
    Reads(Place),
    /// A sequence whose length is all that it reads.
    Measures(Place),
    /// A place that it may change or move from.
    Writes(Place),
}

/// What a `let` computes. The result has the type of the variable that it defines.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Expr {
    /// An operand.
    Atom(Atom),
    /// A place by value. An opaque place read as a scalar may be a reference to one.
    Read(Place),
    /// An owned copy of a place: a `Vec` for a slice.
    Clone(Place),
    /// A reference, as a value with a tangent of its own. Only passive places and tangents are borrowed mutably.
    Borrow(Place, Mutability),
    /// A reference to the span that a loop will index. Out of bounds, it panics as the loop would have.
    View(Place, Mutability),
    /// The payload, moved out of a place that has one.
    Unwrap(Place),
    /// What a pattern binds by value to a place that ends in a [`Step::Variant`]: the field, or a reference to it if
    /// the matched value is itself one.
    Extract(Place),
    /// An `Option` with a copy of a place, if its type turns out to be `Copy` and no reference.
    Spare(Place),
    /// The length of a sequence.
    Len(Place),
    /// Whether a place holds `Some` or `Ok`.
    IsPresent(Place),
    /// A row of the rule table, and the host function that computes it if that is not the usual one.
    Prim(Prim, Vec<Atom>, Option<Snippet>),
    /// Integer arithmetic.
    Int(IntOp, Atom, Atom),
    /// A comparison.
    Compare(Comparison, Atom, Atom),
    /// `!a`, on a `bool`.
    Not(Atom),
    /// A conversion between scalars, as by `as`.
    Cast(Atom),
    /// An aggregate.
    Build(Shape, Vec<Atom>),
    /// A value of the user's type, from its name, each listed field, and the place that the others come from. With the
    /// one step [`Step::Deref`], it is a pointer that the named function makes.
    Struct(Snippet, Vec<(Step, Atom)>, Option<Place>),
    /// A `Vec` of copies, with its length; or, without one, an array.
    Repeat(Atom, Option<Atom>),
    /// An operand, without its derivative.
    Detach(Atom),
    /// Host code.
    Foreign(Foreign),
    /// A zero scalar, or an empty tangent.
    Zero,
    /// A tangent, leaving zero in its place.
    Take(Place),
    /// The sum of the items of a tangent.
    Total(Place),
    /// A tangent times a float.
    Scaled(Atom, Atom),
    /// An `Option` with a copy of a tangent, if a flag holds.
    CloneIf(Place, Atom),
    /// The slice on top of the tape, or for a tangent on top of the tape of dots.
    PopSlice,
    /// A `usize` that tells a float, or sequences of them, from almost any others.
    Digest(Place),
    /// An operation across lanes. Only a tuned sweep has any.
    Lanes(LaneOp, Vec<Input>),
}

impl Expr {
    /// A row of the rule table, computed in the usual way.
    pub fn prim(prim: Prim, args: impl Into<Vec<Atom>>) -> Expr {
        Expr::Prim(prim, args.into(), None)
    }
}

impl Foreign {
    /// Whether this code gives the same value wherever it stands.
    pub fn is_constant(&self) -> bool {
        self.effect == Effect::Cheap && self.inputs.is_empty()
    }
}
