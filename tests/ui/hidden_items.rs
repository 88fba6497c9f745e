//! A trait bound hides where the items of a parameter are, and so their tangent.

use paladium::prelude::*;

#[differentiable]
fn energy<T: num_traits::Float>(samples: impl Iterator<Item = T>) -> T {
    samples.fold(T::zero(), |sum, sample| sum + sample * sample)
}

#[differentiable]
fn first(samples: impl AsRef<Vec<f64>>) -> f64 {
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
