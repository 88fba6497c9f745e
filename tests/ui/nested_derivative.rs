use paladium::prelude::*;

#[differentiable]
fn square(x: f64) -> f64 {
    x * x
}

#[differentiable]
fn root(x: f64) -> Option<f64> {
    (x > 0.0).then(|| x.sqrt())
}

#[differentiable(wrt(x))]
fn scaled(x: f64, by: f64) -> f64 {
    x * by
}

#[differentiable]
fn captures_an_unknown_type(x: f64) -> f64 {
    let y = square(x);
    grad!(|t: f64| t * y, x)
}

#[differentiable]
fn nests_a_function_that_can_fail(x: f64) -> Option<f64> {
    root::grad(x)
}

#[differentiable]
fn varies_a_passive_parameter(x: f64) -> f64 {
    scaled::grad(1.0, x)
}

fn main() {
    let _: f64 = grad!(|x| x * x, 2.0);
    let _: f64 = grad!(|n: usize| n as f64, 2);
}
