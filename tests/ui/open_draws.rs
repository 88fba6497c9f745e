//! The standard library does not say how many items these take, and a variable would show it.

use paladium::prelude::*;

#[differentiable]
fn resumed(x: &[f64]) -> f64 {
    let mut items = x.iter();
    let head: f64 = items.by_ref().zip(&x[..2]).map(|(a, b)| a * b).sum();
    head * items.next().unwrap()
}

#[differentiable]
fn dropped(x: &[f64]) -> f64 {
    let mut seen = 0.0;
    let running = x.iter().map(|item| {
        seen += item;
        seen
    });
    running.take(3).rev().sum()
}

fn main() {}
