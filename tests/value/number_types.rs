use paladium::{NumberLike, Transcendental, Value};

use crate::assert_close;

/// A number that is not `Copy`, has only the required methods, and has no NaN.
#[derive(Clone, Debug)]
pub struct Boxed(pub Box<f64>);

pub fn boxed(x: f64) -> Boxed {
    assert!(x.is_finite());
    Boxed(Box::new(x))
}

impl NumberLike for Boxed {
    fn plus(&self, other: &Self) -> Self {
        boxed(*self.0 + *other.0)
    }
    fn minus(&self, other: &Self) -> Self {
        boxed(*self.0 - *other.0)
    }
    fn times(&self, other: &Self) -> Self {
        boxed(*self.0 * *other.0)
    }
    fn div(&self, other: &Self) -> Self {
        boxed(*self.0 / *other.0)
    }
    fn pow(&self, exponent: &Self) -> Self {
        boxed(self.0.powf(*exponent.0))
    }
    fn log(&self) -> Self {
        boxed(self.0.ln())
    }
    fn from_int(n: i64) -> Self {
        boxed(n as f64)
    }
}

impl Transcendental for Boxed {
    fn exp(&self) -> Self {
        boxed(f64::exp(*self.0))
    }
    fn sin(&self) -> Self {
        boxed(f64::sin(*self.0))
    }
    fn cos(&self) -> Self {
        boxed(f64::cos(*self.0))
    }
    fn atan(&self) -> Self {
        boxed(f64::atan(*self.0))
    }
}

fn everything<T: Transcendental>(at: T) -> Vec<Value<T>> {
    let x = Value::variable("x", at);
    let unary = [
        Value::sqrt,
        Value::recip,
        Value::exp2,
        Value::exp10,
        Value::ln,
        Value::ln_1p,
        Value::log2,
        Value::log10,
        Value::asinh,
        Value::atanh,
        Value::exp,
        Value::exp_m1,
        Value::sigmoid,
        Value::softplus,
        Value::sin,
        Value::cos,
        Value::tan,
        Value::asin,
        Value::acos,
        Value::atan,
        Value::sinh,
        Value::cosh,
        Value::tanh,
    ];
    let y: Value<T> = &x + 1;
    let mut all = vec![y.acosh(), x.hypot(&y), x.log(&y), x.pow(&y), x.mul_add(&y, &x)];
    all.extend([x.midpoint(&y), -(0.1 * &x), Value::pi() * Value::e() * &x]);
    all.extend(unary.map(|f| f(&x)));
    all
}

#[test]
fn a_user_type_agrees_with_f64_to_the_second_derivative() {
    for (own, float) in everything(boxed(0.7)).iter().zip(everything(0.7)) {
        assert_close(*own.eval().0, float.eval());
        assert_close(*own.backward()["x"].0, float.backward()["x"]);
        let second = own.symbolic_backward()["x"].simplify().backward();
        assert_close(*second["x"].0, float.symbolic_backward()["x"].backward()["x"]);
    }
}

#[test]
fn a_constant_exponent_takes_no_logarithm() {
    let cube = Value::variable("x", boxed(-2.0)).pow(3);
    assert_eq!(*cube.backward()["x"].0, 12.0);
}

#[test]
fn a_float_converts_by_its_decimal_digits() {
    for x in [0.1, -2.5, 1200.0, 0.0, 1.25e-7] {
        assert_eq!(*Boxed::from_f64(x).0, x);
    }
}

#[test]
fn text_may_use_only_the_functions_that_the_type_has() {
    let read = |text| Value::parse(text, [("x", boxed(4.0))]);
    assert_eq!(*read("sqrt(x)").unwrap().backward()["x"].0, 0.25);
    assert_eq!(read("1 + erf(x)").unwrap_err().column(), 5);
}
