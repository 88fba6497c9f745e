use paladium::prelude::*;

#[differentiable]
fn swapped_references(x: &[f64]) -> f64 {
    let (mut a, mut b) = ([x[0], x[1]], [0.0; 2]);
    let (mut now, mut next) = (&mut a, &mut b);
    next[0] = now[0] * now[1];
    std::mem::swap(&mut now, &mut next);
    now[0]
}

#[differentiable]
fn stored_closures(x: f64) -> f64 {
    let steps = [|t: f64| t * x];
    steps[0](x)
}

#[differentiable]
fn median(x: &[f64]) -> f64 {
    let mut v = x.to_vec();
    v.select_nth_unstable_by(2, f64::total_cmp);
    v[2]
}

fn main() {}
