//! `grad` needs a scalar result, and the error names the call to use instead.

use paladium::prelude::*;

#[differentiable]
fn vector(x: f64) -> Vec<f64> {
    vec![x, x * x]
}

#[differentiable]
fn pair(x: f64) -> (f64, f64) {
    (x, x * x)
}

#[differentiable]
fn in_place(x: &mut f64) {
    *x *= *x;
}

fn main() {
    vector::grad(1.0);
    pair::value_and_grad(1.0);
    in_place::grad(&mut 1.0);
}
