//! A differentiated value cannot go into a parameter that `wrt` leaves out.

use paladium::prelude::*;

#[differentiable(wrt(w))]
fn scaled(w: f64, k: f64) -> f64 {
    w * k
}

#[differentiable]
fn passed(x: f64) -> f64 {
    scaled(x, x * x)
}

#[differentiable(wrt(x))]
fn stash(x: f64, out: &mut f64) {
    *out = x * x;
}

#[differentiable]
fn read_back(x: f64) -> f64 {
    let mut y = 0.0;
    stash(x, &mut y);
    y
}

fn main() {}
