//! Trains a convolutional network on `ndarray` to tell noisy stripes by their direction.

use ndarray::{Array, Array1, Array2, Array4, Axis};
use paladium::prelude::*;
use paladium::tensor::{Conv2d, MaxPool2d, addmm, argmax, conv2d, log_softmax, max_pool2d, relu};

const CLASSES: usize = 4;

#[derive(Differentiable)]
struct Network {
    filters: Array4<f32>,
    thresholds: Array1<f32>,
    weights: Array2<f32>,
    bias: Array1<f32>,
}

#[differentiable(wrt(network))]
fn scores(network: &Network, images: &Array4<f32>) -> Array2<f32> {
    let features = relu(conv2d(images, &network.filters, Some(&network.thresholds), Conv2d::PLAIN));
    let pooled = max_pool2d(features, MaxPool2d::new(2));
    addmm(&network.bias, pooled.to_shape((images.dim().0, 6 * 3 * 3)).unwrap(), &network.weights)
}

/// The mean cross-entropy.
#[differentiable(wrt(network))]
fn loss(network: &Network, images: &Array4<f32>, labels: &[usize]) -> f32 {
    let logs = log_softmax(scores(network, images), Axis(1));
    -labels.iter().enumerate().map(|(row, &label)| logs[[row, label]]).sum::<f32>() / labels.len() as f32
}

/// Random numbers between -1 and 1.
fn noise(mut state: u32) -> impl FnMut() -> f32 {
    move || {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (state >> 8) as f32 / (1 << 23) as f32 - 1.0
    }
}

fn batch(size: usize, noise: &mut impl FnMut() -> f32) -> (Array4<f32>, Vec<usize>) {
    let phases: Vec<f32> = (0..size).map(|_| 3.2 * noise()).collect();
    let pixel = |(image, _, row, col): (usize, usize, usize, usize)| {
        let (sin, cos) = ((image % CLASSES) as f32 * std::f32::consts::FRAC_PI_4).sin_cos();
        (1.5 * (row as f32 * cos + col as f32 * sin) + phases[image]).sin() + noise()
    };
    (Array::from_shape_fn((size, 1, 8, 8), pixel), (0..size).map(|image| image % CLASSES).collect())
}

fn main() {
    let mut noise = noise(1);
    let mut network = Network {
        filters: Array::from_shape_simple_fn((6, 1, 3, 3), || 0.4 * noise()),
        thresholds: Array::zeros(6),
        weights: Array::from_shape_simple_fn((6 * 3 * 3, CLASSES), || 0.1 * noise()),
        bias: Array::zeros(CLASSES),
    };
    for step in 0..80 {
        let (images, labels) = batch(16, &mut noise);
        let (loss, gradient) = loss::value_and_grad(&network, &images, &labels);
        network.step(&gradient, 0.1);
        if step % 20 == 0 {
            println!("step {step}: loss {loss:.3}");
        }
    }

    let (images, labels) = batch(200, &mut noise);
    let right =
        argmax(scores(&network, &images), Axis(1)).iter().zip(&labels).filter(|(guess, label)| guess == label).count();
    println!("{right} of 200 new images are classified rightly");
    assert!(right >= 190);
}
