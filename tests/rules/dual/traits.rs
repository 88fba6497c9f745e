//! The traits that generic code asks of a float.

use std::fmt::{Debug, Display, LowerExp};
use std::iter::{Product, Sum};

use num_traits::float::FloatCore;
use num_traits::{Float, FloatConst, FromPrimitive, NumAssignRef, NumRef, Signed, ToPrimitive};
use paladium::{Dual, Value, expr};

use super::{Fourth, assert_close, parts};

#[test]
fn it_has_the_usual_companions() {
    fn sample<T>() -> String
    where
        T: Float + FloatCore + FloatConst + FromPrimitive + Signed + NumRef + NumAssignRef + From<f32>,
        T: Sum + Product + Default + Debug + Display + LowerExp + Send + Sync,
    {
        format!("{:.2}", T::TAU() + T::default() + T::from_u8(1).unwrap())
    }
    assert_eq!(sample::<Dual<f32>>(), "(7.28, 0.00)");
    assert!(sample::<Fourth>().starts_with("((((7.28, 0.00), (0.00, 0.00)), "));
}

#[test]
fn every_method_has_the_bits_of_the_plain_one() {
    #[rustfmt::skip]
    fn all<T: Float>(a: T, b: T) -> [T; 46] {
        [
            a + b, a - b, a * b, a / b, a % b, -a, a.floor(), a.ceil(), a.round(), a.trunc(), a.fract(), a.abs(),
            a.signum(), a.recip(), a.to_degrees(), a.to_radians(), a.powi(3), a.max(b), a.min(b),
            a.clamp(-b.abs(), b.abs()), a.mul_add(b, T::one()), a.abs_sub(b), a.copysign(b), a.sqrt(), a.cbrt(),
            a.powf(b), a.hypot(b), a.exp(), a.exp2(), a.exp_m1(), a.ln(), a.ln_1p(), a.log2(), a.log10(), a.log(b),
            a.sin_cos().0 - a.sin_cos().1, a.tan(), a.asin(), a.acos(), a.atan(), a.atan2(b), a.sinh() + a.cosh(),
            a.tanh(), a.asinh(), a.acosh(), a.atanh(),
        ]
    }
    let bits = |x: f64| (!x.is_nan()).then_some(x.to_bits());
    for (a, b) in [(0.3, 1.7), (2.6, 0.4), (-0.6, -2.0), (-0.0, 3.0), (f64::INFINITY, 1e-300), (f64::NAN, 1.0)] {
        let duals = all(Dual::variable(a), Dual::new(b, -2.0));
        assert_eq!(duals.map(|dual| bits(dual.value)), all(a, b).map(bits), "at {a} and {b}");
    }
}

#[test]
#[allow(clippy::op_ref, reason = "the references are what is tested")]
fn operators_take_references_and_plain_numbers() {
    let (x, y) = (Dual::variable(3.0), Dual::new(2.0, 10.0));
    assert_eq!([&x * y, x * &y, &x * &y].map(parts), [(6.0, 32.0); 3]);
    assert_eq!([1.0 - x, &x / 2.0, 7.0 % &x, -&x].map(parts), [(-2.0, -1.0), (1.5, 0.5), (1.0, -2.0), (-3.0, -1.0)]);
    let mut z = x;
    z *= &x;
    z -= y;
    z /= 2.0;
    assert_eq!(parts(z), (3.5, -2.0));
}

#[test]
fn sums_and_products() {
    let items = [Dual::variable(2.0), Dual::constant(3.0), Dual::variable(4.0)];
    assert_eq!([items.iter().sum(), items.into_iter().product()].map(parts), [(9.0, 2.0), (24.0, 18.0)]);
    assert_eq!(items[..0].iter().sum::<Dual>().value.to_bits(), std::iter::empty::<f64>().sum::<f64>().to_bits());
}

#[test]
fn comparisons_follow_the_value() {
    let (x, y) = (Dual::new(1.0, 5.0), Dual::new(1.0, -5.0));
    assert!(x == y && x <= y && x >= y && x < Dual::new(2.0, -9.0));
    assert_eq!(Dual::variable(2.9).to_usize(), Some(2));
    assert_eq!(Dual::constant(2.5).to_f64(), Some(2.5));
}

#[test]
fn formulas_compute_in_duals() {
    let (sin, cos) = 0.5_f64.sin_cos();
    let at = Dual::variable(0.5);
    let grad: Dual = expr! { let x = at; x * x.sin() }.backward().x;
    assert_close(&[grad.value, grad.slope], &[sin + 0.5 * cos, 2.0 * cos - 0.5 * sin], 1e-15);

    // A literal whose value is zero, but not its slope, must neither stop the chain rule nor be simplified away.
    let product = Value::lit(Dual::variable(0.0)) * Value::variable("x", Dual::constant(3.0));
    assert_eq!(parts(product.backward()["x"]), (0.0, 1.0));
    assert_eq!(parts(product.simplify().eval()), (0.0, 3.0));
}
