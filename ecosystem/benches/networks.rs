//! Times the value and gradient of two networks on one thread. `pytorch/networks.py` times the same two.

use std::hint::black_box;
use std::time::Instant;

use ndarray::{Array, Array1, Array2, Array4, Axis, Dimension, ShapeBuilder};
use paladium::tensor::{Conv2d, MaxPool2d, addmm, conv2d, log_softmax, matmul, max_pool2d, relu};
use paladium::{Differentiable, Scalar, differentiable};

const WIDTH: usize = 256;

#[derive(Differentiable)]
struct Layer<T: Scalar> {
    w: Array2<T>,
    b: Array1<T>,
}

#[differentiable(wrt(layers))]
fn perceptron<T: Scalar>(layers: &[Layer<T>; 3], x: &Array2<T>) -> T {
    let first = relu(matmul(x, &layers[0].w) + &layers[0].b);
    let second = relu(matmul(&first, &layers[1].w) + &layers[1].b);
    relu(matmul(&second, &layers[2].w) + &layers[2].b).sum()
}

#[derive(Differentiable)]
struct Filters<T: Scalar> {
    w: Array4<T>,
    b: Array1<T>,
}

#[differentiable(wrt(first, second, last))]
fn convolutional<T: Scalar>(first: &Filters<T>, second: &Filters<T>, last: &Layer<T>, x: &Array4<T>) -> T {
    let (same, halve) = (Conv2d { padding: [1, 1], ..Conv2d::PLAIN }, MaxPool2d::new(2));
    let coarse = max_pool2d(relu(conv2d(x, &first.w, Some(&first.b), same)), halve);
    let coarser = max_pool2d(relu(conv2d(&coarse, &second.w, Some(&second.b), same)), halve);
    let scores = addmm(&last.b, coarser.to_shape((x.dim().0, 32 * 7 * 7)).unwrap(), &last.w);
    -log_softmax(scores, Axis(1)).column(0).sum()
}

/// The same floats as `pytorch/networks.py` has.
fn filled<T: Scalar, D: Dimension>(shape: impl ShapeBuilder<Dim = D>, scale: f64) -> Array<T, D> {
    let mut at = 0.0_f64;
    Array::from_shape_simple_fn(shape, || {
        at += 1.0;
        T::from((at * at * 0.37).sin() * scale).unwrap()
    })
}

/// Prints the median time of a call, over about a second.
fn time<T: Scalar, G>(network: &str, batch: usize, call: impl Fn() -> (T, G)) {
    let (start, mut times) = (Instant::now(), Vec::new());
    while start.elapsed().as_secs_f64() < 1.0 || times.len() < 9 {
        let before = Instant::now();
        black_box(call());
        times.push(before.elapsed());
    }
    times.sort();
    let (float, micros) = (std::any::type_name::<T>(), times[times.len() / 2].as_secs_f64() * 1e6);
    println!("{network:13} {float} batch {batch:4}: {micros:9.1} µs, loss {:.4e}", call().0.to_f64().unwrap());
}

fn run<T: Scalar>() {
    let layers = [(); 3].map(|()| Layer::<T> { w: filled((WIDTH, WIDTH), 0.1), b: filled(WIDTH, 0.1) });
    for batch in [1, 8, 64, 1024] {
        let x = filled((batch, WIDTH), 1.0);
        time("perceptron", batch, || perceptron::value_and_grad(&layers, black_box(&x)));
    }
    let first = Filters::<T> { w: filled((16, 1, 3, 3), 0.3), b: filled(16, 0.1) };
    let second = Filters { w: filled((32, 16, 3, 3), 0.1), b: filled(32, 0.1) };
    let last = Layer { w: filled((32 * 7 * 7, 10), 0.03), b: filled(10, 0.1) };
    for batch in [1, 8, 128] {
        let x = filled((batch, 1, 28, 28), 1.0);
        time("convolutional", batch, || convolutional::value_and_grad(&first, &second, &last, black_box(&x)));
    }
}

fn main() {
    run::<f32>();
    run::<f64>();
}
