//! A rule with the wrong signature.

use paladium::prelude::*;

#[differentiable(vjp = total_vjp)]
fn total(a: &[f64]) -> f64 {
    a.iter().sum()
}

fn total_vjp(a: &[f64], dy: f64) -> Vec<f64> {
    vec![dy; a.len()]
}

#[differentiable(jvp = scale_jvp)]
fn scale(k: f64, a: &[f64]) -> f64 {
    k * a[0]
}

fn scale_jvp(k: f64, a: &[f64], _y: &f64, dk: f64, da: &[f64]) -> f64 {
    dk * a[0] + k * da[0]
}

#[differentiable(forward = square_forward, backward = square_backward)]
fn square(x: f64) -> f64 {
    x * x
}

fn square_forward(x: f64) -> (f64, f64) {
    (x * x, x)
}

fn square_backward(x: &f64, dy: f64) -> f64 {
    2.0 * x * dy
}

fn main() {}
