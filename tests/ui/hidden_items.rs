//! A trait bound hides where the items of a parameter are, and so their tangent.

use paladium::prelude::*;

#[differentiable]
fn energy(samples: impl Iterator<Item = f64>) -> f64 {
    samples.map(|sample| sample * sample).sum()
}

#[differentiable]
fn first(samples: impl AsRef<[f64]>) -> f64 {
    samples.as_ref()[0]
}

#[differentiable]
trait Mean {
    fn mean(&self) -> f64;
}

#[differentiable]
impl Mean for [f64] {
    fn mean(&self) -> f64 {
        self.iter().sum::<f64>() / self.len() as f64
    }
}

fn main() {}
