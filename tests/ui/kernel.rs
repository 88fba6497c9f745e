use paladium::prelude::*;

#[kernel]
fn no_index(x: &[f32]) -> f32 {
    x[0]
}

#[kernel]
fn writes(i: usize, x: &[f32], out: &mut [f32]) -> f32 {
    out[i] = x[i];
    x[i]
}

#[kernel]
fn may_fail(i: usize, x: &[f32]) -> Option<f32> {
    x.get(i).copied()
}

#[kernel(gpu)]
fn allocates(i: usize, x: &[f32]) -> f32 {
    let copy = x.to_vec();
    copy[i]
}

#[differentiable(gpu)]
fn power(x: f32, n: u32) -> f32 {
    if n == 0 { 1.0 } else { x * power(x, n - 1) }
}

fn main() {}
