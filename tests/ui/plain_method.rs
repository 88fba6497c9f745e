//! A plain method is not mistaken for the float method of the same name.

use paladium::prelude::*;

struct Curve(f64);

impl Curve {
    fn powf(&self, t: f64) -> f64 {
        self.0 * t
    }
}

trait Squared {
    fn squared(self) -> f64;
}

impl Squared for f64 {
    fn squared(self) -> f64 {
        self * self
    }
}

#[differentiable(wrt(x))]
fn on_a_passive_receiver(x: f64, curve: &Curve) -> f64 {
    curve.powf(x)
}

#[differentiable]
fn from_an_extension_trait(x: f64) -> f64 {
    x.squared()
}

#[differentiable]
fn through_a_plain_struct(x: f64) -> f64 {
    let curve = Curve(x);
    curve.0 * x
}

fn main() {}
