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

fn main() {}
