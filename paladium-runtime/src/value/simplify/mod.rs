//! Algebraic simplification: each node is brought to a normal form, from the leaves up.

mod coefficient;
mod interner;
mod sum;

use std::cmp::Reverse;

use coefficient::Coefficient;
use interner::Interner;
use paladium_ir::rules::Prim;
use sum::{Factors, Multiple, Sum};

use super::graph::Graph;
use super::{Function, Node, Value};
use crate::NumberLike;

/// A sum or product with more parts than this is closed, which bounds the work at each node.
const MOST_PARTS: usize = 256;

impl<T: NumberLike> Value<T> {
    /// Folds constants, drops zeros and ones, and collects like terms and like factors.
    ///
    /// It uses the algebra of real numbers, so it may change rounding, and `x / x` and `x - x`
    /// become constants even where `x` is zero or infinite. Products of sums are not multiplied out.
    ///
    /// # Panics
    ///
    /// If two variables have one name and different values.
    #[track_caller]
    pub fn simplify(&self) -> Self {
        let mut simplifier = Simplifier { interner: Interner::new() };
        let graph = Graph::checked(self);
        let sum = graph.fold(|node, operands| simplifier.normal_form(node, operands));
        let id = sum.build(&mut simplifier.interner);
        simplifier.interner.value(id).remembering(graph.variables().into())
    }
}

struct Simplifier<T> {
    interner: Interner<T>,
}

impl<T: NumberLike> Simplifier<T> {
    fn normal_form(&mut self, node: &Node<T>, operands: Vec<Sum<T>>) -> Sum<T> {
        let function = match node {
            Node::Var { name, .. } => return Sum::atom(self.interner.variable(name, node)),
            Node::Lit(number) => return Sum::constant(Coefficient::Number(number.clone())),
            Node::Const(n) => return Sum::constant(Coefficient::int(*n)),
            _ => node.function().expect("only leaves have none"),
        };
        let negated = |sum: Sum<T>| sum.scaled(|c| c.times(&Coefficient::int(-1)));
        let sum = match (function.prim(), <[_; 2]>::try_from(operands)) {
            (Some(Prim::Neg), Err(mut operands)) => negated(operands.remove(0)),
            (Some(Prim::Add), Ok([a, b])) => a.plus(b),
            (Some(Prim::Sub), Ok([a, b])) => a.plus(negated(b)),
            (Some(Prim::Mul), Ok([a, b])) => self.product(a, b, false),
            (Some(Prim::Chain), Ok([a, b])) => self.product(a, b, true),
            (Some(Prim::Div), Ok([a, b])) if !b.as_constant().is_some_and(|b| b.is(0)) => self.quotient(a, b),
            (Some(Prim::Powf), Ok([base, exponent])) => match whole_exponent(&base, &exponent) {
                Some(n) => self.power(base, n),
                None => self.call(function, vec![base, exponent]),
            },
            (_, Ok(operands)) => self.call(function, operands.into()),
            (_, Err(operands)) => self.call(function, operands),
        };
        if sum.terms.len() > MOST_PARTS { self.closed(sum) } else { sum }
    }

    fn product(&mut self, a: Sum<T>, b: Sum<T>, is_chain: bool) -> Sum<T> {
        if let Some(scale) = a.as_constant() {
            return b.scaled(|c| scale.times(c));
        }
        if let Some(scale) = b.as_constant() {
            return a.scaled(|c| c.times(scale));
        }
        let (mut factors, left) = self.single_term(a);
        let (more, right) = self.single_term(b);
        for (base, Reverse(exponent)) in more {
            let exponent = exponent + factors.remove(&base).map_or(0, |earlier| earlier.0);
            factors.extend((exponent != 0).then_some((base, Reverse(exponent))));
        }
        let coefficient = left.coefficient.times(&right.coefficient);
        let is_chain = is_chain || left.is_chain || right.is_chain;
        self.term(factors, Multiple { coefficient, is_chain })
    }

    fn quotient(&mut self, a: Sum<T>, b: Sum<T>) -> Sum<T> {
        if let Some(divisor) = b.as_constant() {
            return a.scaled(|c| c.over(divisor));
        }
        let reciprocal = self.power(b, -1);
        self.product(a, reciprocal, false)
    }

    fn power(&mut self, base: Sum<T>, n: i16) -> Sum<T> {
        match (n, base.as_constant()) {
            (0, _) => Sum::constant(Coefficient::int(1)),
            (1, _) => base,
            (_, Some(constant)) => Sum::constant(constant.powi(n.into())),
            (_, None) => {
                let (mut factors, mut multiple) = self.single_term(base);
                factors.values_mut().for_each(|exponent| exponent.0 *= i32::from(n));
                multiple.coefficient = multiple.coefficient.powi(n.into());
                self.term(factors, multiple)
            }
        }
    }

    /// A function of literals is folded. One of exact numbers stays, as `ln(2)`, unless it is 0 or 1.
    fn call(&mut self, function: Function<T>, operands: Vec<Sum<T>>) -> Sum<T> {
        let constants: Option<Vec<_>> = operands.iter().map(Sum::as_constant).collect();
        if let Some(constants) = constants {
            let numbers: Vec<T> = constants.iter().map(|c| c.to_number()).collect();
            let result = Coefficient::Number(function.eval(&numbers));
            if constants.iter().any(|c| matches!(c, Coefficient::Number(_))) {
                return Sum::constant(result);
            }
            if let Some(n) = (0..=1).find(|&n| result.is(n)) {
                return Sum::constant(Coefficient::int(n));
            }
        }
        let ids: Vec<_> = operands.into_iter().map(|sum| sum.build(&mut self.interner)).collect();
        Sum::atom(self.interner.apply(function, &ids))
    }

    /// Closes a product that has grown large, so that exponents stay far from overflowing.
    fn term(&mut self, factors: Factors, multiple: Multiple<T>) -> Sum<T> {
        let is_large = factors.len() > MOST_PARTS || factors.values().any(|n| i16::try_from(n.0).is_err());
        let sum = Sum::term(factors, multiple);
        if is_large { self.closed(sum) } else { sum }
    }

    /// The one term of a sum that is not a constant, after closing it if it has more.
    fn single_term(&mut self, mut sum: Sum<T>) -> (Factors, Multiple<T>) {
        if sum.terms.len() > 1 || !sum.constant.is(0) {
            sum = self.closed(sum);
        }
        sum.terms.pop_first().expect("the sum is not a constant")
    }

    /// The sum as an atom, whose parts are no longer collected with others.
    fn closed(&mut self, sum: Sum<T>) -> Sum<T> {
        Sum::atom(sum.build(&mut self.interner))
    }
}

/// The exponent, if it is a small integer that does not divide by a constant zero.
fn whole_exponent<T: NumberLike>(base: &Sum<T>, exponent: &Sum<T>) -> Option<i16> {
    let n = match exponent.as_constant()? {
        &Coefficient::Fraction(n, 1) => n.try_into().ok()?,
        literal => (-16..=16).find(|&n| literal.is(n.into()))?,
    };
    (n >= 0 || !base.as_constant().is_some_and(|base| base.is(0))).then_some(n)
}
