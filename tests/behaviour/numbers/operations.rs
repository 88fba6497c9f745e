//! Each operator and method in each of its spellings. Accuracy at hard inputs is tested elsewhere.

use paladium::prelude::*;

#[test]
fn operators() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        -x[0] + x[1] * x[2] - x[3] / x[4] + x[5] % 0.75 - (7.3 % x[2]) * -(-x[1])
    }
    agrees!(f);
}

#[test]
#[allow(clippy::op_ref)]
fn operators_on_references() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (a, b) = (&x[0], &x[1]);
        let mut y = a * b + a / x[2] - 2.0 * b + -a + &x[3] * &x[4] + a % 0.37;
        y *= a;
        y -= b;
        y
    }
    agrees!(f);
}

#[test]
fn assigning_operators() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut y = x[0];
        y += x[1];
        y *= x[2];
        y -= x[3];
        y /= x[4];
        y %= x[5];
        y -= y * y;
        y
    }
    agrees!(f);
}

#[test]
fn operators_as_methods_and_paths() {
    use std::ops::{Add, AddAssign, Div, Mul, MulAssign, Neg, Rem, Sub};

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut y = x[0].add(x[1]).mul(x[2]).neg().div(x[3]);
        y.add_assign(f64::sub(x[4], x[5]).rem(0.77));
        y.mul_assign(Mul::mul(x[0], x[1]));
        y + x.iter().copied().fold(0.0, Add::add)
    }
    agrees!(f);
}

#[test]
fn powers_and_roots() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let p = x[0].abs();
        p.sqrt()
            + x[1].cbrt()
            + x[2].powi(-3)
            + p.powf(x[3])
            + 2.0_f64.powf(x[4])
            + x[5].recip()
            + x[0].hypot(x[1])
            + x[2].mul_add(x[3], x[4])
            + x[5].powi(0)
    }
    agrees!(f);
}

#[test]
fn exponentials_and_logarithms() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let p = x[0] * x[0] + 1.5;
        x[1].exp() + x[2].exp2() + x[3].exp_m1() + p.ln() * p.log2() + p.log10() + p.ln_1p() + p.log(x[4].abs() + 2.0)
    }
    agrees!(f);
}

#[test]
fn trigonometry() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (sin, cos) = x[0].sin_cos();
        let unit = x[1] / 3.0;
        sin * x[2].cos()
            + cos * x[3].sin()
            + unit.tan()
            + unit.asin() * unit.acos()
            + x[4].atan()
            + x[5].atan2(x[0])
            + x[2].to_radians() * x[3].to_degrees()
            + x[4].sin_cos().1
    }
    agrees!(f);
}

#[test]
fn hyperbolic_functions() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        x[0].sinh() * x[1].cosh() + x[2].tanh() + x[3].asinh() + (x[4].abs() + 1.0).acosh() + (x[5] / 3.0).atanh()
    }
    agrees!(f);
}

#[test]
fn piecewise_functions() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        x[0].abs() * x[1].max(x[2])
            + x[3].min(x[4])
            + x[5].clamp(-1.0, 1.0)
            + x[1].copysign(x[0])
            + x[0].clamp(x[1].min(x[2]), x[1].max(x[2]))
            + x[2].midpoint(x[3])
    }
    agrees!(f);
}

#[test]
fn steps_and_remainders() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let steps = x[0].floor()
            + x[1].ceil()
            + x[2].round()
            + x[3].trunc()
            + x[4].signum()
            + x[5].round_ties_even()
            + x[0].div_euclid(x[4]);
        steps * x[0] + x[1].fract() + x[2].rem_euclid(x[3])
    }
    agrees!(f);
}

#[test]
fn neighbouring_floats() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        x[0].next_up() * x[1].next_down()
    }
    agrees!(f);
}

#[test]
fn methods_as_paths() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        f64::ln(f64::abs(x[0]))
            + f64::atan2(x[1], x[2])
            + f64::powi(x[3], 3)
            + f64::mul_add(x[0], x[4], x[5])
            + <f64>::sin(x[1])
            + f64::clamp(x[2], 0.0, 1.5)
            + f64::sin_cos(x[3]).0
    }
    agrees!(f);
}

#[test]
fn methods_as_function_values() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let top = x.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let bottom = x.iter().cloned().reduce(f64::min).unwrap();
        let length = x.iter().copied().map(f64::tanh).fold(1.0, f64::hypot);
        top * bottom + length + [x[0], x[1]].map(f64::exp)[1] + Some(x[2]).map_or(0.0, f64::cos)
    }
    agrees!(f);
}

#[test]
fn predicates_and_comparisons() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut y = x[0];
        if x[1].is_finite() && !x[1].is_nan() && !x[1].is_infinite() && x[1].is_normal() {
            y *= x[1];
        }
        if x[2].is_sign_negative() || x[3].total_cmp(&x[4]).is_lt() {
            y *= x[2];
        }
        if (0.0..1.0).contains(&x[0]) ^ x[4].gt(&x[5]) {
            y += x[4].sin();
        }
        if x[5].classify() == std::num::FpCategory::Normal && x[5] != f64::INFINITY {
            y *= x[5];
        }
        y
    }
    agrees!(f);
}

#[test]
fn abs_at_zero() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        x[0].abs() + x[1]
    }
    agrees!(f, at [0.0, 2.0] => 2.0, [0.0, 1.0]);
}

#[test]
fn clamp_at_its_bounds() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        x[0].clamp(-1.0, 1.0) + 2.0 * x[1].clamp(-1.0, 1.0)
    }
    agrees!(f, at [-1.0, 1.0] => 1.0, [1.0, 2.0]);
}

#[test]
fn min_splits_a_tie() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        f64::min(x[0], x[1])
    }
    agrees!(f, at [2.0, 2.0] => 2.0, [0.5, 0.5]);
}

#[test]
fn sums_keep_their_order() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        x.iter().sum()
    }
    agrees!(f, at [1e16, 1.0, -1e16, 1.0, 3.0, 1e16, 1.0, -1e16, 1.0] => 5.0, [1.0; 9]);
}

#[test]
fn an_empty_sum_keeps_the_sign_of_its_zero() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        x[1..].iter().sum()
    }
    agrees!(f, at [1.0] => 0.0, [0.0]);
}
