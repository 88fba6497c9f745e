//! A branch on `==` with a differentiated value warns. The last two functions do not.

#![deny(deprecated)]

use paladium::prelude::*;

#[differentiable]
fn shortcut(x: f64, y: f64) -> f64 {
    if x == 0.0 { 0.0 } else { x * y }
}

#[differentiable]
fn negated(x: f64, y: f64) -> f64 {
    if x != 1.0 { x * y } else { y }
}

#[differentiable]
#[allow(deprecated)]
fn silenced(x: f64, y: f64) -> f64 {
    if x == 0.0 { 0.0 } else { x * y }
}

#[differentiable(wrt(x))]
fn harmless(x: f64, k: f64, n: usize) -> f64 {
    if x == f64::INFINITY || k == 0.0 || n == 0 {
        0.0
    } else {
        x * k
    }
}

fn main() {}
