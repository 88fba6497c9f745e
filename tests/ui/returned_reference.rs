//! A write through a reference from a plain function lands where Paladium cannot see.

use paladium::prelude::*;

fn first(v: &mut [f64]) -> &mut f64 {
    &mut v[0]
}

#[differentiable]
fn stores_an_active_value(x: f64) -> f64 {
    let mut v = [0.0; 2];
    *first(&mut v) = x;
    v[0] * x
}

#[differentiable]
fn stores_it_later(x: f64) -> f64 {
    let mut v = [0.0; 2];
    let slot = first(&mut v);
    *slot += x;
    v[0] * x
}

#[differentiable]
fn overwrites_an_active_value(x: f64) -> f64 {
    let mut v = [x; 2];
    *first(&mut v) = 1.0;
    v[0] * x
}

fn main() {}
