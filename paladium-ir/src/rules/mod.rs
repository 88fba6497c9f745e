//! The rule table: every scalar primitive, with its partial derivatives and its spellings.

/// A scalar operation with a row in the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Prim {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Neg,
    Chain,
    Max,
    Min,
    Powi,
}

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
    /// An integer term less one, saturating.
    Pred(Box<Term>),
}
