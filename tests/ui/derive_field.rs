//! A field with no derivative gives one error.

use std::time::SystemTime;

use paladium::prelude::*;

#[derive(Differentiable)]
struct Timed {
    value: f64,
    started: SystemTime,
}

struct Plain(f64);

#[derive(Differentiable)]
enum Holder {
    Empty,
    Many(Vec<Plain>),
}

fn main() {
    let _ = Timed { value: 1.0, started: SystemTime::now() }.zero_tangent().value;
}
