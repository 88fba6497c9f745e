//! Rows of the rule table, computed in any number type.
//!
//! There is one routine for each level of [`Needs`](paladium_ir::rules::Needs). Its bound is what
//! makes a function that the type lacks a compile error.

use paladium_ir::rules::{Prim, Term};

use crate::number_like::is_int;
use crate::{NumberLike, Scalar, Transcendental, prim};

/// Computes a row, and every row that its derivatives use.
pub type Routine<T> = fn(Prim, &[T]) -> T;

/// A row that needs only the seven methods of [`NumberLike`].
#[inline(always)]
pub fn arithmetic<T: NumberLike>(prim: Prim, args: &[T]) -> T {
    T::native(prim, args).unwrap_or_else(|| reduce(prim, args, arithmetic))
}

/// A row that needs [`Transcendental`].
#[inline(always)]
pub fn transcendental<T: Transcendental>(prim: Prim, args: &[T]) -> T {
    T::native(prim, args).unwrap_or_else(|| match prim {
        Prim::Exp => args[0].exp(),
        Prim::Sin => args[0].sin(),
        Prim::Cos => args[0].cos(),
        Prim::Atan => args[0].atan(),
        _ => reduce(prim, args, transcendental),
    })
}

/// Any row.
#[inline(always)]
pub fn float<T: Scalar>(prim: Prim, args: &[T]) -> T {
    prim::apply(prim, args)
}

/// Computes a row by a method of [`NumberLike`], or else hands its definition to `routine`.
fn reduce<T: NumberLike>(prim: Prim, args: &[T], routine: Routine<T>) -> T {
    match (prim, args) {
        (Prim::Chain, [a, b]) if is_int(a, 0) || is_int(b, 0) => T::from_int(0),
        (Prim::Mul | Prim::Chain, [a, b]) => a.times(b),
        (Prim::Add, [a, b]) => a.plus(b),
        (Prim::Sub, [a, b]) => a.minus(b),
        (Prim::Div, [a, b]) => a.div(b),
        (Prim::Powf, [a, b]) => a.pow(b),
        (Prim::Neg, [a]) => T::from_int(0).minus(a),
        (Prim::Ln, [a]) => a.log(),
        _ => {
            let definition = prim.definition().expect("the row needs no more than its routine has");
            Bindings { args, result: None, routine }.evaluate(definition)
        }
    }
}

/// What a formula of the table can be evaluated in: numbers, or expressions over them.
pub(super) trait Domain<T>: Clone {
    fn number(value: f64) -> Self;
    fn is_zero(&self) -> bool;
    fn row(prim: Prim, routine: Routine<T>, args: &[Self]) -> Self;
}

impl<T: NumberLike> Domain<T> for T {
    #[inline(always)]
    fn number(value: f64) -> T {
        whole(value).map_or_else(|| T::from_f64(value), T::from_int)
    }

    fn is_zero(&self) -> bool {
        is_int(self, 0)
    }

    fn row(prim: Prim, routine: Routine<T>, args: &[T]) -> T {
        routine(prim, args)
    }
}

/// A constant of the table as an integer, if it is one.
#[inline(always)]
pub(super) fn whole(value: f64) -> Option<i64> {
    (value.fract() == 0.0).then_some(value as i64)
}

/// What the names in one row's formulas stand for.
pub(super) struct Bindings<'a, T, D> {
    pub args: &'a [D],
    /// A definition has no result to refer to.
    pub result: Option<&'a D>,
    pub routine: Routine<T>,
}

impl<T, D: Domain<T>> Bindings<'_, T, D> {
    pub fn evaluate(&self, term: &Term) -> D {
        match term {
            Term::Arg(position) => self.args[*position].clone(),
            Term::Result => self.result.expect("only a partial uses the result").clone(),
            Term::Const(value) => D::number(*value),
            Term::ToFloat(n) => self.evaluate(n),
            Term::Pred(n) => D::row(Prim::Sub, self.routine, &[self.evaluate(n), D::number(1.0)]),
            Term::Apply(prim, terms) => {
                let first = self.evaluate(&terms[0]);
                // A type with no infinity may panic in the factor that a zero overrides.
                if *prim == Prim::Chain && first.is_zero() {
                    return D::number(0.0);
                }
                let rest = terms[1..].iter().map(|term| self.evaluate(term));
                let args: Vec<D> = std::iter::once(first).chain(rest).collect();
                D::row(*prim, self.routine, &args)
            }
        }
    }
}
