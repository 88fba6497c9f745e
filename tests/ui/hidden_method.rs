use paladium::prelude::*;

#[differentiable]
trait Shape {
    fn area(&self) -> f64;
}

#[derive(Differentiable)]
struct Square(f64);

impl Square {
    fn area(&self) -> f64 {
        self.0 * self.0
    }
}

#[differentiable]
impl Shape for Square {
    fn area(&self) -> f64 {
        2.0 * self.0
    }
}

#[derive(Differentiable)]
struct Doubled(Square);

impl std::ops::Deref for Doubled {
    type Target = Square;

    fn deref(&self) -> &Square {
        &self.0
    }
}

impl Doubled {
    fn area(&self) -> f64 {
        2.0 * self.0.area()
    }
}

#[differentiable]
fn through_a_wrapper(shape: &Doubled) -> f64 {
    shape.area()
}

fn main() {}
