//! `hessian` and `hvp`, against the differences of gradients.

use paladium::prelude::*;
use paladium::{Matrix, math};

use crate::jvp::{LineTangent, line};
use crate::{assert_close, assert_jacobian, effect, once, point};

/// Checks the Hessian of a `fn(&[f64]) -> f64` a row at a time, and along all directions at once.
macro_rules! has_hessian {
    ($f:ident, $size:expr) => {{
        #[differentiable]
        fn noisy(x: &[f64]) -> f64 {
            effect();
            $f(x)
        }
        let (x, direction) = (point($size), &point(2 * $size)[$size..]);
        let hessian = $f::hessian(&x);
        assert_jacobian(&hessian, |x| $f::grad(x), &x);
        assert_close(once(|| noisy::hessian(&x)).as_slice(), hessian.as_slice());
        let product: Vec<f64> = hessian.iter_rows().map(|row| math::dot(row, direction)).collect();
        assert_close(&$f::hvp(&x, direction), &product);
    }};
}

#[test]
fn a_stencil_long_enough_for_strips() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        x.windows(2).map(|w| 100.0 * (w[1] - w[0] * w[0]).powi(2) + (w[0] - 1.0).powi(2)).sum()
    }
    has_hessian!(f, 37);
}

#[test]
fn the_library() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let weights = math::softmax(x);
        math::logsumexp(x) * math::norm(&weights) + math::dot(x, x).ln() * math::sigmoid(x[0]) + math::erf(x[1] * x[2])
    }
    has_hessian!(f, 5);
}

#[test]
fn a_state_that_a_callee_updates() {
    #[differentiable]
    fn advance(matrix: &[f64], state: &mut [f64]) {
        let before = state.to_vec();
        for i in 0..state.len() {
            let mut sum = 0.0;
            for j in 0..before.len() {
                sum += matrix[i * before.len() + j] * before[j];
            }
            state[i] = sum.tanh();
        }
    }
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut state = x[9..].to_vec();
        for _ in 0..3 {
            advance(&x[..9], &mut state);
            advance(&[0.5; 9], &mut state[..2]);
        }
        state.iter().product()
    }
    has_hessian!(f, 12);
}

#[test]
fn a_loss_that_is_scaled_afterwards() {
    const DATA: [f64; 4] = [0.5, -1.0, 2.0, 0.25];
    #[differentiable(wrt(x))]
    fn rms(x: &[f64], data: &[f64]) -> f64 {
        let mut total = 0.0;
        for t in data {
            total += (x[0] * (x[1] * t).exp() - x[2]).powi(2);
        }
        (total / data.len() as f64).sqrt()
    }
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        rms(x, &DATA)
    }
    has_hessian!(f, 3);
}

#[test]
fn recursion() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        if x.len() == 1 { x[0] } else { (f(&x[..x.len() / 2]) * f(&x[x.len() / 2..])).sin() + x[0] }
    }
    has_hessian!(f, 7);
}

#[test]
fn the_blocks_follow_the_parameters() {
    #[differentiable]
    fn f(a: f64, n: i32, b: [f64; 2]) -> f64 {
        a.powi(n) * b[0] + b[0] * b[1]
    }
    let expected = vec![60.0, 12.0, 0.0, 12.0, 0.0, 1.0, 0.0, 1.0, 0.0];
    assert_eq!(f::hessian(2.0, 3, [5.0, 7.0]), Matrix::from_row_major(3, 3, expected));
    assert_eq!(f::hvp(2.0, 3, [5.0, 7.0], (1.0, [0.0, 2.0])), (60.0, [14.0, 0.0]));
}

#[test]
fn methods_have_them_as_suffixes() {
    let direction = LineTangent { slope: 1.0, offsets: vec![0.0, 10.0] };
    assert_eq!(line().at_hvp(3.0, (&direction, 2.0)), (LineTangent { slope: 6.0, offsets: vec![2.0, 2.0] }, 17.0));
    assert_eq!(line().at_hessian(3.0).row(3), [3.0, 1.0, 1.0, 2.0]);
    assert_eq!((line().steep_hvp(3.0, 2.0), line().steep_hessian(3.0).as_slice()), (72.0, &[36.0][..]));
}

#[test]
fn a_mutable_parameter_is_changed_once() {
    #[differentiable]
    fn f(x: &mut Vec<f64>) -> f64 {
        x[0] *= x[1];
        x.push(x[0]);
        x[2] * x[2]
    }
    let [mut first, mut second] = [vec![2.0, 3.0], vec![2.0, 3.0]];
    assert_eq!(f::hessian(&mut first).as_slice(), [18.0, 24.0, 24.0, 8.0]);
    assert_eq!(f::hvp(&mut second, &[1.0, 0.0]), [18.0, 24.0]);
    assert_eq!([first, second], [[6.0, 3.0, 6.0]; 2]);
}

#[test]
fn zero_beats_infinity() {
    #[differentiable]
    fn f(x: f64, y: f64) -> f64 {
        x.sqrt() + y * y * y
    }
    assert_eq!(f::hessian(0.0, 2.0).as_slice(), [f64::NEG_INFINITY, 0.0, 0.0, 12.0]);
}

#[test]
fn a_power_bends_at_zero() {
    #[differentiable]
    fn f(x: f64, y: f64, z: f64) -> f64 {
        x.powi(2) + y.powf(2.0) + z * z + x.powi(1) + y.powi(0)
    }
    assert_eq!(f::hessian(0.0, 0.0, 0.0).as_slice(), [2.0, 0.0, 0.0, 0.0, 2.0, 0.0, 0.0, 0.0, 2.0]);
}
