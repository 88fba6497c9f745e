//! Differentiable code as a library would publish it, with private fields and private helpers.

#![forbid(unsafe_code)]

mod vector;

use paladium::prelude::*;
pub use vector::{Vec3, Vec3Tangent};

#[derive(Clone, Copy, Differentiable)]
struct Stiffness(f64);

#[derive(Clone, Differentiable)]
pub struct Spring {
    stiffness: Stiffness,
    pub anchor: Vec3,
    #[passive]
    rest: f64,
}

#[differentiable]
fn squared(x: f64) -> f64 {
    x * x
}

#[differentiable]
impl Spring {
    pub fn new(stiffness: f64, anchor: Vec3) -> Self {
        Spring { stiffness: Stiffness(stiffness), anchor, rest: 0.5 }
    }

    fn stretch(&self, end: Vec3) -> f64 {
        (end - self.anchor).len() - self.rest
    }
}

#[differentiable]
pub trait Potential {
    fn energy(&self, at: Vec3) -> f64;

    fn rise(&self, from: Vec3, to: Vec3) -> f64 {
        self.energy(to) - self.energy(from)
    }
}

#[differentiable]
impl Potential for Spring {
    fn energy(&self, at: Vec3) -> f64 {
        self.stiffness.0 * squared(self.stretch(at))
    }
}

#[differentiable]
pub fn mean_along(field: impl Fn(Vec3) -> f64, from: Vec3, to: Vec3) -> f64 {
    (0..4).map(|step| field(from + (to - from) * (f64::from(step) / 3.0))).sum::<f64>() / 4.0
}

#[differentiable]
pub fn well(depth: f64) -> impl Fn(Vec3) -> f64 {
    move |at| -depth / (1.0 + squared(at.len()))
}
