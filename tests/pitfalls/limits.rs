//! Points where the executed path misleads, beside a solver where it does not. Paladium gives the
//! path's answer.

use paladium::prelude::*;

/// The one-sided slope is 1; zero-beats-infinity gives 0 and IEEE gives NaN.
#[test]
fn sqrt_squared() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let r = x[0].sqrt();
        r * r
    }
    agrees!(f, at [0.0] => 0.0, [0.0]);
}

/// Following the branch gives [0, 0].
/// The true gradient is [2.23606797749979, 0.0].
#[test]
fn zero_shortcut() {
    #[differentiable]
    #[allow(deprecated)]
    fn f(x: &[f64]) -> f64 {
        if x[0] == 0.0 { 0.0 } else { x[0] * x[1].sqrt() }
    }
    agrees!(f, at [0.0, 5.0] => 0.0, [0.0, 0.0]);
}

/// Following the branch gives [0, 3, 0].
/// The true gradient is [0.0, 15.0, 0.0].
#[test]
fn product_early_exit() {
    #[differentiable]
    #[allow(deprecated)]
    fn f(x: &[f64]) -> f64 {
        let mut p = 1.0;
        for v in x {
            if p == 0.0 {
                break;
            }
            p *= v;
        }
        p
    }
    agrees!(f, at [3.0, 0.0, 5.0] => 0.0, [0.0, 3.0, 0.0]);
}

/// Iterates to convergence, and so does the derivative.
#[test]
fn newton_cold() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut r = 1.0;
        while (r * r - x[0]).abs() > 1e-13 {
            r = 0.5 * (r + x[0] / r);
        }
        r
    }
    agrees!(f, at [9.0] => 3.0, [0.16666666666666666]);
}

/// The guess is already the root, the loop never runs, and AD gives 0.
/// The true gradient is [0.16666666666666666].
#[test]
fn newton_warm() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut r = 3.0;
        while (r * r - x[0]).abs() > 1e-13 {
            r = 0.5 * (r + x[0] / r);
        }
        r
    }
    agrees!(f, at [9.0] => 3.0, [0.0]);
}
