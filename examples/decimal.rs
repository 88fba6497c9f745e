//! Exact decimal derivatives: what a savings account gains from a change in its terms.
//!
//! `cargo run --example decimal`

use std::cmp::Ordering;
use std::fmt::{self, Display, Formatter};

use bigdecimal::{BigDecimal, ToPrimitive};
use paladium::{NumberLike, Traced, vars};

/// The digits kept by the operations that cannot be exact.
const DIGITS: u64 = 60;

/// Neither the trait nor `BigDecimal` is ours, so the impl needs a wrapper.
#[derive(Clone)]
struct Decimal(BigDecimal);

impl NumberLike for Decimal {
    fn plus(&self, other: &Self) -> Self {
        Decimal(&self.0 + &other.0)
    }

    fn minus(&self, other: &Self) -> Self {
        Decimal(&self.0 - &other.0)
    }

    fn times(&self, other: &Self) -> Self {
        Decimal(&self.0 * &other.0)
    }

    fn div(&self, other: &Self) -> Self {
        Decimal(&self.0 / &other.0)
    }

    fn pow(&self, exponent: &Self) -> Self {
        Decimal(match exponent.0.to_i64() {
            Some(n) if exponent.0.is_integer() => self.0.powi(n),
            _ => exponent.times(&self.log()).0.exp().with_prec(DIGITS),
        })
    }

    /// Halley's method on `exp`, which triples the digits of a float's guess at each step.
    fn log(&self) -> Self {
        let guess = self.0.to_f64().and_then(|x| BigDecimal::try_from(x.ln()).ok());
        let mut log = guess.expect("the logarithm of a positive number");
        for _ in 0..2 {
            let exp = log.exp();
            log = (log + (&self.0 - &exp).double() / (&self.0 + &exp)).with_prec(DIGITS);
        }
        Decimal(log)
    }

    fn from_int(n: i64) -> Self {
        Decimal(n.into())
    }

    /// Optional. It lets a zero stop the chain rule, and `simplify` compare literals.
    fn compare(&self, other: &Self) -> Option<Ordering> {
        Some(self.0.cmp(&other.0))
    }
}

impl Display for Decimal {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.0.normalized().fmt(f)
    }
}

fn main() -> Result<(), bigdecimal::ParseBigDecimalError> {
    vars! {
        let deposit = Decimal("1000.10".parse()?);
        let rate = Decimal("0.035".parse()?);
        let years = Decimal("10".parse()?);
    }
    let balance = &deposit * (&rate + 1).pow(&years);

    let Traced { value, grads } = balance.trace();
    println!("balance = {balance}\n        = {value}");
    for (name, derivative) in &balance.symbolic_backward() {
        println!("d/d{name} = {}\n        = {}", derivative.simplify(), grads[name]);
    }
    Ok(())
}
