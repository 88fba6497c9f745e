//! A closure or function pointer from outside has no derivative.

use paladium::prelude::*;

#[differentiable(wrt(x))]
fn generic(x: f64, g: impl Fn(f64) -> f64) -> f64 {
    g(x) * x
}

#[differentiable(wrt(x))]
fn pointer(x: &[f64], g: fn(f64) -> f64) -> f64 {
    x.iter().copied().map(g).sum()
}

fn main() {
    generic::grad(1.0, |t| t * t);
    pointer::grad(&[1.0], |t| t * t);
}
