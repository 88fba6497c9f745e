//! Trains weights that are rounded to integers, with a straight-through estimator.
//!
//! Rounding has slope zero, so its true gradient never moves a weight. The estimator takes its slope to be one.

use paladium::prelude::*;

#[differentiable(elementwise = |_, _| 1.0)]
fn quantise(weight: f64) -> f64 {
    weight.round()
}

#[differentiable(wrt(weights))]
fn loss(weights: &[f64; 3], samples: &[([f64; 3], f64)]) -> f64 {
    let mut total = 0.0;
    for (inputs, target) in samples {
        let output: f64 = inputs.iter().zip(weights).map(|(x, &w)| x * quantise(w)).sum();
        total += (output - target).powi(2);
    }
    total / samples.len() as f64
}

/// Samples of `3 a - 2 b + c`.
fn samples() -> Vec<([f64; 3], f64)> {
    let inputs = (0..16).map(|at| [1.0, 2.0, 3.0].map(|pitch: f64| (pitch * f64::from(at)).sin()));
    inputs.map(|[a, b, c]| ([a, b, c], 3.0 * a - 2.0 * b + c)).collect()
}

fn train() -> [f64; 3] {
    let (mut weights, samples) = ([0.0; 3], samples());
    for _ in 0..50 {
        weights.step(&loss::grad(&weights, &samples), 0.2);
    }
    weights
}

fn main() {
    let weights = train();
    println!("weights {weights:.2?} round to {:?}, with loss {}", weights.map(quantise), loss(&weights, &samples()));
}

#[test]
fn the_value_is_rounded_and_the_slope_is_not() {
    assert_eq!(quantise::value_and_grad(1.3), (1.0, 1.0));
}

#[test]
fn training_finds_the_integers() {
    assert_eq!(train().map(quantise), [3.0, -2.0, 1.0]);
}
