//! Whatever would lose a slope panics.

use num_traits::{Float, NumCast, ToPrimitive};
use paladium::prelude::*;
use paladium::{Dual, Tangent};

use super::parts;

#[test]
#[should_panic(expected = "would lose its slope")]
fn to_f64_of_an_inner_slope() {
    Dual::constant(Dual::variable(1.0)).to_f64();
}

#[test]
#[should_panic(expected = "would lose its slope")]
fn a_cast_from_one_dual_to_another() {
    <Dual as NumCast>::from(Dual::variable(1.0));
}

#[differentiable(wrt(a))]
fn through_f64<T: Float>(a: T, b: T) -> T {
    T::from(a.to_f64().unwrap()).unwrap() * b
}

/// `a` has no slope to lose, but its adjoint `b` has.
#[test]
#[should_panic(expected = "a differentiated `Dual` is being converted")]
fn a_differentiated_value_that_goes_through_f64() {
    assert_eq!(through_f64::grad(2.0, 3.0), 3.0);
    through_f64::grad(Dual::constant(2.0), Dual::variable(3.0));
}

#[differentiable(wrt(a))]
fn passive_through_f64<T: Float>(a: T, b: T) -> T {
    a * a * T::from(b.to_f64().unwrap()).unwrap()
}

#[test]
fn a_passive_constant_may_go_through_f64() {
    assert_eq!(parts(passive_through_f64::grad(Dual::variable(2.0), Dual::constant(3.0))), (12.0, 6.0));
}

#[test]
#[should_panic(expected = "would lose its slope")]
fn a_passive_variable_may_not() {
    passive_through_f64::grad(Dual::constant(2.0), Dual::variable(3.0));
}

#[test]
#[should_panic(expected = "would lose its slope")]
fn an_elementwise_rule_on_a_slice() {
    #[differentiable(elementwise = |x, _| x + x)]
    fn squares<T: Float>(x: &[T]) -> Vec<T> {
        x.iter().map(|&x| x * x).collect()
    }
    squares::vjp(&[Dual::variable(2.0)], vec![Dual::constant(1.0)]);
}

#[test]
#[should_panic(expected = "would lose its slope")]
fn finite_differences() {
    #[differentiable(finite_differences)]
    fn square<T: Float>(x: T) -> T {
        x * x
    }
    square::grad(Dual::variable(2.0));
}

#[test]
#[should_panic(expected = "would lose its slope")]
fn a_step() {
    Dual::constant(1.0).step(&Dual::variable(2.0), 0.1);
}

#[test]
#[should_panic(expected = "would lose its slope")]
fn a_factor_of_a_tangent() {
    vec![1.0].scale_by(Dual::variable(2.0));
}

#[test]
fn a_plain_factor_scales_both_parts() {
    let mut tangent = vec![Dual::new(1.0, 3.0)];
    tangent.scale_by(2.0);
    assert_eq!(parts(tangent[0]), (2.0, 6.0));
}
