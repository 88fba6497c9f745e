//! A derivative cannot pass through a pointer, bits or text.

use paladium::prelude::*;

#[differentiable]
fn read_through_a_pointer(x: &[f64]) -> f64 {
    unsafe { *x.as_ptr() }
}

#[differentiable]
fn written_through_a_pointer(x: f64) -> f64 {
    let mut y = 1.0;
    let pointer = &raw mut y;
    unsafe { *pointer = x };
    y
}

#[differentiable]
fn bits(x: f64) -> f64 {
    f64::from_bits(x.to_bits()) * x
}

#[differentiable]
fn bytes(x: f64) -> f64 {
    f64::from_le_bytes(x.to_le_bytes())
}

#[differentiable]
fn text(x: f64) -> f64 {
    format!("{x}").parse::<f64>().unwrap()
}

fn main() {}
