use paladium::prelude::*;

trait Backwards {
    fn first(&self) -> Option<&f64>;
}

impl Backwards for Vec<f64> {
    fn first(&self) -> Option<&f64> {
        self.last()
    }
}

#[differentiable]
fn of_a_vec(x: Vec<f64>) -> f64 {
    *x.first().unwrap()
}

#[derive(Clone, Copy, Differentiable)]
struct Side(f64);

#[differentiable]
impl Side {
    fn area(self) -> f64 {
        self.0 * self.0
    }
}

trait Halves {
    fn area(&self) -> f64 {
        0.5
    }

    fn sqrt(&self) -> f64 {
        0.5
    }
}

impl<T> Halves for T {}

#[differentiable]
fn of_a_reference_to_a_float(x: &f64) -> f64 {
    x.sqrt()
}

#[differentiable]
fn of_an_own_type(side: &Side) -> f64 {
    side.area()
}

#[differentiable]
fn by_a_path(x: f64) -> f64 {
    <f64 as Halves>::sqrt(&x)
}

fn main() {}
