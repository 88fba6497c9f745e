//! Up to four floats of the program that is being linked, whose arithmetic appends statements to it.

use std::cell::RefCell;
use std::ops::{Add, Div, Mul, Neg, Sub};

use paladium_ir::rules::Prim;
use paladium_ir::{Atom, Comparison, Expr, Ty};

use crate::shader::link::node::Node;
use crate::shader::link::{Linker, Res};

const ONE_TYPE: &str = "all the floats have one type";

/// What writes the statements of one call.
pub(super) struct Pen<'a> {
    pub linker: RefCell<&'a mut Linker>,
    /// The type of all its floats.
    pub float: Ty,
}

impl<'a> Pen<'a> {
    pub fn scalar(&'a self, atom: Atom) -> Floats<'a> {
        Floats { pen: self, atoms: [atom; 4], len: 1 }
    }

    pub fn constant(&'a self, value: f64) -> Floats<'a> {
        self.scalar(Atom::float(value, self.float))
    }
}

/// A float, a vector or a quaternion. Beside a longer one, a single float stands for each component.
#[derive(Clone, Copy)]
pub(super) struct Floats<'a> {
    pen: &'a Pen<'a>,
    atoms: [Atom; 4],
    len: usize,
}

impl<'a> Floats<'a> {
    /// The components of all the parts, up to the fourth.
    pub fn joined(parts: impl IntoIterator<Item = Self>) -> Self {
        let all: Vec<Self> = parts.into_iter().flat_map(Floats::components).collect();
        let atoms = std::array::from_fn(|at| all[at.min(all.len() - 1)].atoms[0]);
        Floats { pen: all[0].pen, atoms, len: all.len().min(4) }
    }

    pub fn from_fn(len: usize, component: impl FnMut(usize) -> Self) -> Self {
        Floats::joined((0..len).map(component))
    }

    pub fn atoms(&self) -> &[Atom] {
        &self.atoms[..self.len]
    }

    pub fn len(self) -> usize {
        self.len
    }

    pub fn at(self, position: usize) -> Self {
        self.pen.scalar(self.atoms[position.min(self.len - 1)])
    }

    pub fn components(self) -> impl Iterator<Item = Self> {
        (0..self.len).map(move |at| self.at(at))
    }

    /// The first `len` components.
    pub fn first(self, len: usize) -> Self {
        Floats::from_fn(len, |at| self.at(at))
    }

    pub fn constant(self, value: f64) -> Self {
        self.pen.constant(value)
    }

    /// A row of the rule table in each component, with `others` as its further arguments.
    pub fn apply(self, prim: Prim, others: &[Self]) -> Self {
        self.each(others, |linker, atoms| linker.prim(prim, atoms))
    }

    /// In each component, `then` if `self` compares so with `other`, and else `otherwise`.
    pub fn choose(self, comparison: Comparison, other: Self, then: Self, otherwise: Self) -> Self {
        self.each(&[other, then, otherwise], |linker, atoms| {
            let holds = linker.define(Ty::BOOL, Expr::Compare(comparison, atoms[0], atoms[1]));
            let result = linker.vacancy("_", Vec::new(), true);
            linker.branch(holds, |linker, holds| {
                linker.assign(result.clone(), Node::Scalar(atoms[3 - usize::from(holds)]))
            })?;
            linker.load(result)
        })
    }

    fn each(self, others: &[Self], compute: impl Fn(&mut Linker, Vec<Atom>) -> Res<Atom>) -> Self {
        let operands = [&[self], others].concat();
        Floats::from_fn(operands.iter().fold(1, |len, operand| operand.len.max(len)), |at| {
            let atoms = operands.iter().map(|operand| operand.at(at).atoms[0]).collect();
            self.pen.scalar(compute(&mut self.pen.linker.borrow_mut(), atoms).expect(ONE_TYPE))
        })
    }

    pub fn reduce(self, combine: impl Fn(Self, Self) -> Self) -> Self {
        self.components().skip(1).fold(self.at(0), combine)
    }

    pub fn dot(self, other: Self) -> Self {
        (self * other).reduce(Add::add)
    }

    pub fn length(self) -> Self {
        self.dot(self).apply(Prim::Sqrt, &[])
    }

    pub fn normalized(self) -> Self {
        self * self.length().apply(Prim::Recip, &[])
    }

    pub fn cross(self, other: Self) -> Self {
        let term = |from: usize, to: usize| self.at(from % 3) * other.at(to % 3);
        Floats::from_fn(3, |at| term(at + 1, at + 2) - term(at + 2, at + 1))
    }

    /// The vector turned left by a right angle.
    pub fn perp(self) -> Self {
        Floats::joined([-self.at(1), self.at(0)])
    }

    /// The cosine and the sine of an angle.
    pub fn direction(self) -> Self {
        Floats::joined([Prim::Cos, Prim::Sin].map(|prim| self.apply(prim, &[])))
    }

    /// The vector of this length that is `self` along an `axis`, and zero along the others.
    pub fn along(self, axis: usize, len: usize) -> Self {
        Floats::from_fn(len, |at| if at == axis { self } else { self.constant(0.0) })
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident)*) => {$(
        impl $operator for Floats<'_> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                self.apply(Prim::$operator, &[other])
            }
        }

        impl $operator<f64> for Floats<'_> {
            type Output = Self;

            fn $method(self, other: f64) -> Self {
                self.$method(self.constant(other))
            }
        }
    )*};
}
operators!(Add add Sub sub Mul mul Div div);

impl Neg for Floats<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.apply(Prim::Neg, &[])
    }
}
