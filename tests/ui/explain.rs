//! `explain` warns under each loop, and so does a `#[checkpoint]` that cannot be heeded.

#![deny(deprecated)]

use paladium::prelude::*;

#[differentiable(wrt(w), explain)]
fn fit(w: &[f64], times: &[f64]) -> f64 {
    let mut total = 0.0;
    for t in times {
        let mut y = 0.0;
        for c in w {
            y = y * t + c;
        }
        total += y * y;
    }
    total
}

#[differentiable(explain)]
fn settle(mut x: f64, steps: usize) -> f64 {
    while x.abs() > 0.1 {
        x = (0.5 * x).tanh();
    }
    #[checkpoint]
    for _ in 0..steps {
        x = x.sin();
    }
    x
}

#[differentiable]
fn escapes(mut x: f64) -> f64 {
    #[checkpoint]
    for _ in 0..100 {
        if x > 2.0 {
            break;
        }
        x = x * x + 0.3;
    }
    x
}

#[differentiable]
fn uncounted(mut x: f64) -> f64 {
    #[checkpoint]
    while x < 2.0 {
        x = x * x + 0.3;
    }
    x
}

fn main() {}
