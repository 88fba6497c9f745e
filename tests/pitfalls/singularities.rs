//! Infinite slopes, ties, overflow and underflow.

use paladium::prelude::*;

/// A NaN that never reaches the result.
#[test]
fn unused_nan() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let _spread = x[0].sqrt();
        x[0] * x[1]
    }
    agrees!(f, at [-4.0, 3.0] => -12.0, [3.0, -4.0]);
}

/// Computed before the branch, so dead-code removal cannot help.
#[test]
fn computed_then_discarded() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let ratio = x[0].sin() / x[0];
        let sinc = if x[0].abs() < 1e-4 { 1.0 - x[0] * x[0] / 6.0 } else { ratio };
        sinc * x[1]
    }
    agrees!(f, at [0.0, 3.0] => 3.0, [0.0, 1.0]);
}

/// Locally constant in x0. Here the zero comes BEFORE the infinite slope.
#[test]
fn clamped_sqrt() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        x[0].max(0.0).sqrt() + x[1]
    }
    agrees!(f, at [-1.0, 3.0] => 3.0, [0.0, 1.0]);
}

/// An infinite slope in x0 must not spoil x1 (forward mode has tangent 0 there).
#[test]
fn sqrt_other_input() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        x[0].sqrt() + x[1] * x[1]
    }
    agrees!(f, at [0.0, 3.0] => 9.0, [f64::INFINITY, 6.0]);
}

/// Any vector in the unit ball is a subgradient; 0 is the smallest.
#[test]
fn norm_at_origin() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        x.iter().map(|v| v * v).sum::<f64>().sqrt()
    }
    agrees!(f, at [0.0, 0.0] => 0.0, [0.0, 0.0]);
}

/// Equals x0 squared near 0, but acos is evaluated at exactly 1.
#[test]
fn acos_at_one() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        x[0].cos().acos().powi(2)
    }
    agrees!(f, at [0.0] => 0.0, [0.0]);
}

/// A masked entry has weight 0.
#[test]
fn logsumexp_masked() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let top = x.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        top + x.iter().map(|v| (v - top).exp()).sum::<f64>().ln()
    }
    agrees!(f, at [1.0, f64::NEG_INFINITY, 2.0] => 2.313261687518223,
        [0.2689414213699951, 0.0, 0.7310585786300049]);
}

/// Smooth at a tie, provided the max's weights add up to 1.
#[test]
fn logsumexp_tie() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let top = x.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        top + x.iter().map(|v| (v - top).exp()).sum::<f64>().ln()
    }
    agrees!(f, at [800.0, 800.0] => 800.6931471805599, [0.5, 0.5]);
}

/// The exponent's partial is 0, not 0 * ln 0.
#[test]
fn pow_zero_base() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        x[0].powf(x[1])
    }
    agrees!(f, at [0.0, 2.0] => 0.0, [0.0, 0.0]);
}

/// A constant exponent must not bring in ln of the base.
#[test]
fn pow_negative_base() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let degree = 3.0;
        x[0].powf(degree)
    }
    agrees!(f, at [-2.0] => -8.0, [12.0]);
}

/// No dividing the product by a factor.
#[test]
fn product_with_zero() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        x.iter().product()
    }
    agrees!(f, at [3.0, 0.0, 5.0] => 0.0, [0.0, 15.0, 0.0]);
}

/// 1.0 / 0.1 rounds to 10, but the quotient `%` used is 9.
#[test]
fn remainder_rounding() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        x[0] % x[1]
    }
    agrees!(f, at [1.0, 0.1] => 0.09999999999999995, [1.0, -9.0]);
}

/// Both signs matter.
#[test]
fn copysign_negative() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        x[0].copysign(x[1])
    }
    agrees!(f, at [-2.0, 7.0] => 2.0, [-1.0, 0.0]);
}

/// A float cast passes the derivative through.
#[test]
fn through_f32() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let narrow = x[0] as f32;
        f64::from(3.0 * narrow) * x[0]
    }
    assert_eq!(f::value_and_grad(&[1.5]), (6.75, vec![9.0]));
    agrees!(f, in f32);
}

/// An integer cast stops it.
#[test]
fn integer_cast() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        (x[0] as i64) as f64 * x[0]
    }
    agrees!(f, at [2.6] => 5.2, [2.0]);
}

/// No inf / inf.
#[test]
fn tanh_far() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        x[0].tanh()
    }
    agrees!(f, at [800.0] => 1.0, [0.0]);
}

/// 1 - tanh^2 cancels to 0.
#[test]
fn tanh_tail() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        x[0].tanh()
    }
    agrees!(f, at [20.0] => 1.0, [1.6993417021166355e-17]);
}

/// exp_m1 + 1 cancels to 0.
#[test]
fn expm1_tail() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        x[0].exp_m1()
    }
    agrees!(f, at [-45.0] => -1.0, [2.8625185805493937e-20]);
}

/// The value is fine, but an intermediate is infinite.
#[test]
fn naive_sigmoid() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        1.0 / (1.0 + (-x[0]).exp())
    }
    agrees!(f, at [-800.0] => 0.0, [0.0]);
}

/// The divisor's square underflows.
#[test]
fn divide_tiny() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        x[0] / x[1]
    }
    agrees!(f, at [3e-200, 2e-200] => 1.5, [5e199, -7.5e199]);
}

/// The sum of squares underflows.
#[test]
fn atan2_tiny() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        x[0].atan2(x[1])
    }
    agrees!(f, at [3e-200, 4e-200] => 0.6435011087932844, [1.6e199, -1.2e199]);
}

/// The sum of squares overflows.
#[test]
fn hypot_huge() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        x[0].hypot(x[1])
    }
    agrees!(f, at [3e+200, 4e+200] => 4.9999999999999995e200, [0.6, 0.8]);
}

/// Any [t, 1 - t] is valid; forward and reverse must choose the same one.
#[test]
fn max_tie() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        x[0].max(x[1])
    }
    agrees!(f, at [2.0, 2.0] => 2.0, [0.5, 0.5]);
}

/// The identity: the weights at a tie must add up to 1.
#[test]
fn max_of_self() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        x[0].max(x[0])
    }
    agrees!(f, at [2.0] => 2.0, [1.0]);
}

/// The identity. Slope 0 at the tie gives 0, slope 1 gives 2, and 1/2 gives 1.
#[test]
fn relu_identity() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        x[0].max(0.0) - (-x[0]).max(0.0)
    }
    agrees!(f, at [0.0] => 0.0, [1.0]);
}

/// Rust's max returns the operand that is not NaN, and the gradient must follow it.
#[test]
fn max_ignores_nan() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        x[0].max(x[1].ln())
    }
    agrees!(f, at [3.0, -1.0] => 3.0, [1.0, 0.0]);
}

/// Smooth. With abs' = 0 at 0 it needs weight 1/2 from max.
#[test]
#[allow(clippy::approx_constant)]
fn stable_softplus() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        x[0].max(0.0) + (-x[0].abs()).exp().ln_1p()
    }
    agrees!(f, at [0.0] => 0.6931471805599453, [0.5]);
}

/// The exponent of the slope is one less than any `i32`, and odd.
#[test]
fn the_lowest_integer_power() {
    #[differentiable]
    fn power(x: f64, n: i32) -> f64 {
        x.powi(n) + x.powi(i32::MIN)
    }
    let steepness = -2.0 * f64::from(i32::MIN);
    assert_eq!([-1.0, 1.0].map(|x| power::grad(x, i32::MIN)), [steepness, -steepness]);
    assert_eq!(power::jvp(-1.0, i32::MIN, 1.0).1, steepness);
}
