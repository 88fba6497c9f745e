//! A function that takes or returns an iterator has derivatives only where it is inlined.

use paladium::prelude::*;

#[differentiable]
fn energy(samples: impl Iterator<Item = f64>) -> f64 {
    samples.map(|sample| sample * sample).sum()
}

mod apart {
    #[paladium::differentiable]
    pub fn first(samples: impl AsRef<[f64]>) -> f64 {
        samples.as_ref()[0]
    }
}

#[differentiable]
fn afar(x: &[f64]) -> f64 {
    apart::first(x)
}

#[differentiable]
fn halved(samples: impl AsRef<[f64]>) -> f64 {
    samples.as_ref().split_first().map_or(0.0, |(first, rest)| first + 0.5 * halved(rest))
}

#[differentiable]
fn recursive(x: &[f64]) -> f64 {
    halved(x)
}

const SCALE: usize = 2;

#[differentiable]
fn scaled(x: &[f64]) -> impl Iterator<Item = f64> {
    x.iter().map(|item| item * SCALE as f64)
}

#[differentiable]
fn hidden_by_a_generic<const SCALE: usize>(x: [f64; SCALE]) -> f64 {
    scaled(&x).sum()
}

#[differentiable]
fn hidden_by_an_item(x: &[f64]) -> f64 {
    const SCALE: usize = 3;
    scaled(&x[SCALE..]).sum()
}

fn main() {
    energy::grad([1.0].into_iter());
}
