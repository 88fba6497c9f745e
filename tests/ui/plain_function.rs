//! A derivative cannot pass through a function that is not `#[differentiable]`.

use paladium::prelude::*;

fn square(t: f64) -> f64 {
    t * t
}

fn double(v: &mut [f64]) {
    v[0] *= 2.0;
}

fn store(t: f64, out: &mut f64) -> bool {
    *out = t;
    true
}

#[differentiable]
fn called(x: f64) -> f64 {
    square(x) + x
}

#[differentiable]
fn as_a_value(x: &[f64]) -> f64 {
    x.iter().copied().map(square).sum()
}

#[differentiable]
fn changes_an_active_buffer(x: f64) -> f64 {
    let mut v = [x];
    double(&mut v);
    v[0]
}

#[differentiable]
fn fills_a_passive_variable(x: f64) -> f64 {
    let mut y = 0.0;
    if store(x, &mut y) { y * x } else { x }
}

fn main() {}
