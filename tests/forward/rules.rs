//! Custom rules in forward mode and at second order.

use paladium::prelude::*;

use crate::oracle::panic_message;
use crate::{assert_close, assert_jacobian, effect, once, point};

/// Both rules, of which `vjp` is differentiable.
#[differentiable(vjp = both_vjp, jvp = both_jvp)]
fn both(x: &[f64], scale: f64, power: i32) -> f64 {
    effect();
    scale * (x[0] * x[1]).powi(power)
}

#[differentiable]
fn both_vjp(x: &[f64], scale: f64, power: i32, y: &f64, dy: f64) -> (Vec<f64>, f64) {
    (x.iter().map(|x| dy * y * power as f64 / x).collect(), dy * y / scale)
}

fn both_jvp(x: &[f64], scale: f64, power: i32, y: &f64, (dx, dscale): (&[f64], f64)) -> f64 {
    y * (f64::from(power) * (dx[0] / x[0] + dx[1] / x[1]) + dscale / scale)
}

#[differentiable(vjp = squares_vjp)]
fn squares(x: &[f64]) -> Vec<f64> {
    x.iter().map(|x| x * x).collect()
}

#[differentiable]
#[allow(clippy::ptr_arg, reason = "a rule is given a reference to the result")]
fn squares_vjp(x: &[f64], _y: &Vec<f64>, dy: Vec<f64>) -> Vec<f64> {
    x.iter().zip(&dy).map(|(x, dy)| 2.0 * x * dy).collect()
}

#[differentiable(jvp = |x: &[f64], _: &f64, dx: &[f64]| x.iter().zip(dx).map(|(x, dx)| 3.0 * x * x * dx).sum())]
fn cubes(x: &[f64]) -> f64 {
    x.iter().map(|x| x.powi(3)).sum()
}

#[test]
fn the_jvp_rule_gives_forward_mode() {
    assert_eq!(once(|| both::jvp(&[2.0, 4.0], 0.5, 2, (&[1.0, 0.0], 1.0))), (32.0, 96.0));
    assert_eq!(cubes::jvp(&[2.0, 3.0], &[1.0, 10.0]), (35.0, 282.0));
}

#[test]
fn a_differentiable_rule_gives_second_derivatives() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        (both(&x[..2], x[2], 2) + both(&[0.5, 2.0], x[0], 3)).sin()
    }
    agrees!(f);
    #[differentiable]
    fn g(x: &[f64]) -> f64 {
        both(&x[..2], x[2], 3)
    }
    assert_jacobian(&once(|| g::hessian(&point(3))), |x| g::grad(x), &point(3));
}

#[test]
fn second_derivatives_need_no_jvp_rule() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let y = squares(x);
        (y[0] * y[1]).sin() + y[2]
    }
    assert_jacobian(&f::hessian(&point(3)), |x| f::grad(x), &point(3));
}

#[test]
fn a_jacobian_takes_whichever_rule_there_is() {
    #[differentiable]
    fn f(x: &[f64], rows: usize) -> Vec<f64> {
        let y = squares(x);
        (0..rows).map(|i| (cubes(&y) * i as f64).sin() + y[i % y.len()]).collect()
    }
    for (rows, cols) in [(5, 2), (1, 3)] {
        let (x, mut out) = (point(cols), vec![0.0; rows * cols]);
        f::jacobian_into(&x, rows, &mut out);
        assert_jacobian(&paladium::Matrix::from_row_major(rows, cols, out), |x| f(x, rows), &x);
    }
    assert_eq!(cubes::jacobian(&[1.0, 2.0]).as_slice(), [3.0, 12.0]);
    assert_eq!(squares::jacobian(&[1.0, 2.0]).as_slice(), [2.0, 0.0, 0.0, 4.0]);
}

#[test]
fn an_elementwise_rule_serves_both_modes() {
    #[differentiable]
    fn slope(x: f64, y: f64) -> f64 {
        2.0 * x * y
    }
    #[differentiable(elementwise = slope)]
    fn bell(x: f64) -> f64 {
        (x * x).exp()
    }
    #[differentiable(elementwise = slope)]
    fn bells(x: &[f64]) -> Vec<f64> {
        x.iter().copied().map(bell).collect()
    }
    #[differentiable(wrt(x), elementwise = |_, y| rate * y)]
    fn growth(x: [f64; 2], rate: f64) -> [f64; 2] {
        x.map(|x| (rate * x).exp())
    }
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let y = bells(&x[..2]);
        bell(0.3 * x[2]) * y[0] / y[1]
    }
    agrees!(f);
    assert_eq!(growth::jvp([0.0; 2], 3.0, [1.0, 2.0]).1, [3.0, 6.0]);
}

#[test]
fn a_linear_rule_serves_every_mode() {
    fn differences_transposed(dy: &[f64]) -> Vec<f64> {
        let at = |i: usize| dy.get(i).copied().unwrap_or(0.0);
        (0..=dy.len()).map(|i| at(i.wrapping_sub(1)) - at(i)).collect()
    }
    #[differentiable(linear = differences_transposed)]
    fn differences(x: &[f64]) -> Vec<f64> {
        x.windows(2).map(|pair| pair[1] - pair[0]).collect()
    }
    #[derive(Clone, Differentiable)]
    struct Pair(f64, f64);
    #[differentiable(linear = |dy: f64| PairTangent(dy, -2.0 * dy))]
    fn gap(pair: Pair) -> f64 {
        pair.0 - 2.0 * pair.1
    }
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let d = differences(x);
        (d[0] * d[2]).sin() * gap(Pair(d[1], x[0] * x[4]))
    }
    agrees!(f);
}

#[test]
fn finite_differences_serve_forward_mode() {
    #[differentiable(finite_differences)]
    fn f(x: &[f64], y: f64) -> [f64; 2] {
        [x[0] * y, x[1].exp()]
    }
    assert_close(&f::jvp(&[2.0, 0.0], 3.0, (&[1.0, 5.0], 10.0)).1, &[23.0, 5.0]);
}

#[test]
fn a_rule_may_write_and_may_fail() {
    #[differentiable(jvp = |x: &mut [f64], by: f64, _: &(), (dx, dby): (&[f64], f64)| {
        x.iter().zip(dx).map(|(x, dx)| dx * by + x * dby).collect()
    })]
    fn scale(x: &mut [f64], by: f64) {
        x.iter_mut().for_each(|x| *x *= by);
    }
    #[differentiable(jvp = |_, y: &f64, dx: f64| dx / (2.0 * y))]
    fn root(x: f64) -> Option<f64> {
        (x >= 0.0).then(|| x.sqrt())
    }
    assert_eq!(scale::jvp(&mut [2.0, 3.0], 5.0, (&[1.0, 0.0], 10.0)).1, [25.0, 30.0]);
    assert_eq!(scale::jacobian(&mut [2.0], 5.0).as_slice(), [5.0, 2.0]);
    assert_eq!([root::jvp(4.0, 1.0), root::jvp(-4.0, 1.0)], [Some((2.0, 0.25)), None]);
    assert_eq!(root::jvp(0.0, 0.0), Some((0.0, 0.0)), "zero beats infinity");
}

#[test]
fn a_dot_of_the_wrong_shape_is_reported() {
    #[differentiable(jvp = |_, _: &Vec<f64>, dx: f64| vec![dx])]
    fn twice(x: f64) -> Vec<f64> {
        vec![x; 2]
    }
    let expected = "the rule of `twice` is wrong: its derivative has 1 items where the output has 2";
    assert_eq!(panic_message(|| twice::jvp(1.0, 1.0)), expected);
}
