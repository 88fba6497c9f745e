//! An `expr!` block, with its names resolved.

use paladium_ir::rules::{Needs, Prim};
use proc_macro2::{Ident, Span, TokenStream};

#[derive(Default)]
pub struct Block {
    pub variables: Vec<Variable>,
    /// The named intermediates, and then the result.
    pub steps: Vec<Term>,
    /// Rust from outside the block. Each piece runs once, in order, when the expression is made.
    pub constants: Vec<Constant>,
    /// The built-in functions that are called without a path.
    pub bare_names: Vec<(Ident, Prim)>,
    /// Where each function is first called, to report a number type that lacks it.
    pub needs: Vec<(Needs, Span)>,
    pub has_calls: bool,
}

pub enum Constant {
    /// A number of the expression's type, or a reference to one.
    Number(TokenStream),
    /// The `i32` that `powi` takes.
    Exponent(TokenStream),
}

pub struct Variable {
    pub name: Ident,
    pub ty: Option<syn::Type>,
    /// Its value, which uses no variable.
    pub start: Term,
}

pub enum Term {
    Variable(usize),
    Step(usize),
    Constant(usize),
    Number(Number),
    Row(Prim, Vec<Term>),
    /// A call to a `#[differentiable]` function.
    Call(syn::Path, Vec<Term>),
    StopGradient(Box<Term>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Number {
    Int(i64),
    Float(f64),
    Pi,
    E,
}

impl Number {
    /// Whether it is neither zero nor infinite, even as an `f32`.
    pub fn is_ordinary(self) -> bool {
        match self {
            Number::Int(n) => n != 0,
            Number::Float(x) => (x as f32).is_normal(),
            Number::Pi | Number::E => true,
        }
    }
}

impl Term {
    /// The value, if this is an integer literal that fits an `i32`.
    pub fn as_i32(&self) -> Option<i32> {
        match self {
            Term::Number(Number::Int(n)) => (*n).try_into().ok(),
            _ => None,
        }
    }
}
