use paladium::prelude::*;

#[differentiable]
fn slope_at(f: impl Fn(f64) -> f64, x: f64) -> f64 {
    grad!(f, x)
}

#[differentiable]
fn passes_on(f: impl Fn(f64) -> f64, x: f64) -> f64 {
    slope_at(f, x)
}

#[differentiable]
fn shadows(a: f64, x: f64) -> f64 {
    let curve = |y: f64| a * y * y;
    let a = 2.0 * a;
    a * grad!(curve, x)
}

#[differentiable]
fn changes(mut a: f64, x: f64) -> f64 {
    let curve = move |y: f64| a * y * y;
    a += 1.0;
    a * grad!(curve, x)
}

fn main() {
    slope_at(|x: f64| x * x, 1.0);
}
