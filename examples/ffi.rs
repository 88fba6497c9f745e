//! Differentiates through functions of the C maths library, which Rust links already.
//!
//! One wrapper has an exact rule. The other makes do with finite differences.

use paladium::prelude::*;

// SAFETY: these are the signatures in `math.h`, and each function takes any `double`.
unsafe extern "C" {
    safe fn erf(x: f64) -> f64;
    safe fn tgamma(x: f64) -> f64;
}

#[differentiable(elementwise = |x, _| std::f64::consts::FRAC_2_SQRT_PI * (-x * x).exp())]
fn c_erf(x: f64) -> f64 {
    erf(x)
}

#[differentiable(finite_differences)]
fn c_gamma(x: f64) -> f64 {
    tgamma(x)
}

/// The chance that a normal variable lies below the mean of a Weibull distribution.
#[differentiable]
fn chance_below(shape: f64, spread: f64) -> f64 {
    let mean = c_gamma(1.0 + 1.0 / shape);
    0.5 * (1.0 + c_erf(mean / (spread * std::f64::consts::SQRT_2)))
}

fn main() {
    let Traced { value, grads } = chance_below::trace(1.5, 2.0);
    println!("{value:.6}, with slopes {:.6} in the shape and {:.6} in the spread", grads.shape, grads.spread);
}

#[test]
fn the_wrappers_agree_with_paladiums_own_functions() {
    use paladium::math;

    assert!((c_erf::grad(0.7) - math::erf::grad(0.7)).abs() < 1e-15);
    assert!((c_gamma::grad(2.5) - math::gamma::grad(2.5)).abs() < 1e-8);
}

#[test]
fn a_caller_gets_the_whole_gradient() {
    paladium::check_gradient_of(
        |&(shape, spread)| chance_below(shape, spread),
        &(1.5, 2.0),
        &chance_below::grad(1.5, 2.0),
    )
    .unwrap();
}
