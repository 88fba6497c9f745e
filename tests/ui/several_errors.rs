//! A function's errors come all at once, and its callers add none.

use paladium::prelude::*;

macro_rules! square {
    ($t:expr) => {
        $t * $t
    };
}

#[differentiable]
fn faulty(x: &[f64]) -> f64 {
    let a = square!(x[0]);
    let b = f64::from_bits(x[1].to_bits());
    let c = unsafe { *x.as_ptr() };
    a + b + c
}

#[differentiable]
fn caller(x: &[f64]) -> f64 {
    faulty(x) * x[0]
}

fn main() {
    faulty(&[1.0, 2.0]);
    faulty::grad(&[1.0, 2.0]);
    caller::grad(&[1.0, 2.0]);
}
