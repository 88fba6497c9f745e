//! How much a number type must provide before a row can be computed in it.

use super::{Prim, Term};

/// The operations that a formula comes down to, from the fewest to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Needs {
    /// The four operations, powers and the logarithm.
    Arithmetic,
    /// Also `exp`, `sin`, `cos` and `atan`.
    Transcendental,
    /// A floating-point type, which has every row.
    Float,
}

impl Prim {
    /// What it takes to compute this row, through its [`definition`](Prim::definition) if need be.
    pub fn needs(self) -> Needs {
        use Prim::{Add, Atan, Chain, Cos, Div, Exp, Ln, Mul, Neg, Powf, Sin, Sub};
        match self {
            Add | Sub | Mul | Div | Neg | Chain | Powf | Ln => Needs::Arithmetic,
            Exp | Sin | Cos | Atan => Needs::Transcendental,
            _ => self.definition().map_or(Needs::Float, Term::needs),
        }
    }
}

impl Term {
    /// The most that any of its rows needs.
    pub fn needs(&self) -> Needs {
        match self {
            Term::Apply(prim, terms) => terms.iter().map(Term::needs).fold(prim.needs(), Ord::max),
            _ => Needs::Arithmetic,
        }
    }
}
