//! Mistakes in the options that give a rule.

use paladium::prelude::*;

#[differentiable(vjp = |_, _, dy| dy, finite_differences)]
fn two_rules(x: f64) -> f64 {
    x
}

#[differentiable(forward = |x| (x, ()))]
fn half_a_rule(x: f64) -> f64 {
    x
}

#[differentiable(linear)]
fn no_transpose(x: f64) -> f64 {
    x
}

#[differentiable(elementwise = |_, _| 1.0)]
fn two_inputs(x: f64, y: f64) -> f64 {
    x + y
}

fn main() {}
