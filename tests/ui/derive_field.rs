//! A field with no derivative gives one error.

use std::time::Duration;

use paladium::prelude::*;

#[derive(Differentiable)]
struct Timed {
    value: f64,
    timeout: Duration,
}

struct Plain(f64);

#[derive(Differentiable)]
enum Holder {
    Empty,
    Many(Vec<Plain>),
}

fn main() {
    let _ = Timed { value: 1.0, timeout: Duration::ZERO }.zero_tangent().value;
}
