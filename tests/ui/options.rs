//! Mistakes in the attribute.

use paladium::prelude::*;

#[differentiable(fastmath)]
fn unknown_option(x: f64) -> f64 {
    x
}

#[differentiable(wrt(weight))]
fn unknown_parameter(weights: &[f64]) -> f64 {
    weights[0]
}

#[differentiable(wrt(x, x))]
fn repeated_parameter(x: f64) -> f64 {
    x
}

#[differentiable(wrt(n))]
fn discrete_parameter(x: f64, n: i32) -> f64 {
    x.powi(n)
}

#[differentiable(wrt = x)]
fn malformed(x: f64) -> f64 {
    x
}

#[differentiable(aux)]
fn aux_without_a_pair(x: f64) -> f64 {
    x
}

#[differentiable]
static NOT_A_FUNCTION: f64 = 1.0;

fn main() {
    unknown_option(1.0);
    unknown_parameter(&[NOT_A_FUNCTION]);
}
