//! Parameters that a rule cannot serve.

use paladium::prelude::*;

#[differentiable(wrt(x), vjp = |_, _, _, _| 0.0)]
fn passive_output(x: f64, out: &mut [f64]) {
    out[0] = x;
}

#[differentiable(vjp = |_, _, dv| dv)]
fn fallible_output(v: &mut [f64]) -> Option<()> {
    v.reverse();
    None
}

#[differentiable(finite_differences)]
fn estimated_output(v: &mut [f64]) {
    v.reverse();
}

#[differentiable(finite_differences)]
fn inner_references(rows: &[&[f64]]) -> f64 {
    rows[0][0]
}

#[differentiable(wrt(x), vjp = |f, _, _, dy| f() * dy)]
fn used_up(f: impl Fn() -> f64, x: f64) -> f64 {
    f() * x
}

fn main() {}
