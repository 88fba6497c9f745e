//! The normal form: a constant plus multiples of products of whole powers.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use paladium_ir::rules::Prim;

use super::coefficient::Coefficient;
use super::interner::{Id, Interner};
use crate::NumberLike;

/// Each base with its exponent, never zero. As keys, these put higher powers first.
pub(super) type Factors = BTreeMap<Id, Reverse<i32>>;

#[derive(Clone)]
pub(super) struct Multiple<T> {
    pub coefficient: Coefficient<T>,
    /// Whether the product came from the chain rule, so that a zero factor must still win.
    pub is_chain: bool,
}

/// No multiple is zero, and no product is empty.
#[derive(Clone)]
pub(super) struct Sum<T> {
    pub terms: BTreeMap<Factors, Multiple<T>>,
    pub constant: Coefficient<T>,
}

impl<T: NumberLike> Sum<T> {
    pub fn constant(constant: Coefficient<T>) -> Self {
        Sum { terms: BTreeMap::new(), constant }
    }

    /// An expression that is not taken apart.
    pub fn atom(id: Id) -> Self {
        let multiple = Multiple { coefficient: Coefficient::int(1), is_chain: false };
        Sum::term(Factors::from([(id, Reverse(1))]), multiple)
    }

    pub fn term(factors: Factors, multiple: Multiple<T>) -> Self {
        if factors.is_empty() {
            return Sum::constant(multiple.coefficient);
        }
        let mut sum = Sum::constant(Coefficient::int(0));
        sum.collect(factors, multiple);
        sum
    }

    pub fn as_constant(&self) -> Option<&Coefficient<T>> {
        self.terms.is_empty().then_some(&self.constant)
    }

    pub fn plus(mut self, other: Self) -> Self {
        self.constant = self.constant.plus(&other.constant);
        for (factors, multiple) in other.terms {
            self.collect(factors, multiple);
        }
        self
    }

    /// Changes the constant, unless it is zero, and every coefficient.
    pub fn scaled(self, scale: impl Fn(&Coefficient<T>) -> Coefficient<T>) -> Self {
        let mut sum = Sum::constant(if self.constant.is(0) { self.constant } else { scale(&self.constant) });
        for (factors, mut multiple) in self.terms {
            multiple.coefficient = scale(&multiple.coefficient);
            sum.collect(factors, multiple);
        }
        sum
    }

    fn collect(&mut self, factors: Factors, mut multiple: Multiple<T>) {
        if let Some(like) = self.terms.remove(&factors) {
            multiple.coefficient = like.coefficient.plus(&multiple.coefficient);
            multiple.is_chain |= like.is_chain;
        }
        if !multiple.coefficient.is(0) {
            self.terms.insert(factors, multiple);
        }
    }

    /// Writes the sum as an expression, with a positive term first if it has one.
    pub fn build(self, interner: &mut Interner<T>) -> Id {
        let mut terms: Vec<_> = self.terms.into_iter().collect();
        if terms.is_empty() || !self.constant.is(0) {
            terms.push((Factors::new(), Multiple { coefficient: self.constant, is_chain: false }));
        }
        let first = terms.iter().position(|(_, multiple)| !multiple.coefficient.is_negative());
        let (factors, multiple) = terms.remove(first.unwrap_or(0));
        let mut sum = build_term(interner, &factors, multiple);
        for (factors, mut multiple) in terms {
            let mut operator = Prim::Add;
            if multiple.coefficient.is_negative() {
                multiple.coefficient = multiple.coefficient.times(&Coefficient::int(-1));
                operator = Prim::Sub;
            }
            let term = build_term(interner, &factors, multiple);
            sum = interner.operator(operator, &[sum, term]);
        }
        sum
    }
}

/// Writes `coefficient * factors / divisors`.
fn build_term<T: NumberLike>(interner: &mut Interner<T>, factors: &Factors, multiple: Multiple<T>) -> Id {
    let (mut above, mut below) = (Vec::new(), Vec::new());
    let mut coefficient = multiple.coefficient;
    if let Coefficient::Fraction(numerator, denominator @ 2..) = coefficient {
        below.push(interner.integer(denominator));
        coefficient = Coefficient::int(numerator);
    }
    for (&base, &Reverse(exponent)) in factors {
        let side = if exponent > 0 { &mut above } else { &mut below };
        side.push(match i64::from(exponent).abs() {
            1 => base,
            n => {
                let n = interner.integer(n);
                interner.operator(Prim::Powf, &[base, n])
            }
        });
    }
    match coefficient {
        _ if coefficient.is(1) && !above.is_empty() => {}
        _ if coefficient.is(-1) && !above.is_empty() => above[0] = interner.operator(Prim::Neg, &above[..1]),
        Coefficient::Fraction(n, _) => above.insert(0, interner.integer(n)),
        Coefficient::Number(number) => above.insert(0, interner.literal(&number)),
    }
    let is_chain = multiple.is_chain && factors.len() > 1;
    let times = if is_chain { Prim::Chain } else { Prim::Mul };
    let mut product = |ids: Vec<Id>, prim| ids.into_iter().reduce(|a, b| interner.operator(prim, &[a, b]));
    let numerator = product(above, times).expect("it holds the coefficient, if nothing else");
    match product(below, Prim::Mul) {
        None => numerator,
        Some(divisor) if is_chain => {
            let one = interner.integer(1);
            let reciprocal = interner.operator(Prim::Div, &[one, divisor]);
            interner.operator(Prim::Chain, &[numerator, reciprocal])
        }
        Some(divisor) => interner.operator(Prim::Div, &[numerator, divisor]),
    }
}
