use paladium::prelude::*;

#[differentiable]
fn apply(f: impl Fn(f64) -> f64, x: f64) -> f64 {
    f(x)
}

#[differentiable(wrt(x))]
fn scaled(f: impl Fn(usize) -> f64, x: f64) -> f64 {
    f(0) * x
}

fn plain(x: f64) -> f64 {
    x * x
}

fn apply_plainly(f: impl Fn(f64) -> f64) -> f64 {
    f(1.0)
}

#[differentiable]
fn plain_function(x: f64) -> f64 {
    apply(plain, x)
}

#[differentiable]
fn passive_parameter(x: f64) -> f64 {
    scaled(|_| x, x)
}

#[differentiable]
fn plain_callee(x: f64) -> f64 {
    apply_plainly(|t| t * x)
}

#[differentiable]
fn chosen(a: f64, flip: bool) -> impl Fn(f64) -> f64 {
    let f = move |x| if flip { -a * x } else { a * x };
    f
}

fn main() {
    apply::grad(|t| t * t, 1.0);
}
