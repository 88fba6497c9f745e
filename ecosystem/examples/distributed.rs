//! Trains a logistic regression whose data is split over MPI ranks: `mpirun -n 2 target/debug/examples/distributed`.
//!
//! Each rank differentiates the loss of its own share, and the flattened gradients are summed over all.

use mpi::{collective::SystemOperation, traits::*};
use paladium::{math::softplus, prelude::*};

#[derive(Differentiable)]
struct Model {
    weights: [f64; 2],
    bias: f64,
}

#[differentiable(wrt(model))]
fn loss(model: &Model, samples: &[([f64; 2], f64)]) -> f64 {
    let mut total = 0.0;
    for (x, label) in samples {
        let score = model.weights[0] * x[0] + model.weights[1] * x[1] + model.bias;
        total += softplus(score) - label * score;
    }
    total
}

fn sample(at: i32) -> ([f64; 2], f64) {
    let x = [(f64::from(at) * 0.7).sin(), (f64::from(at) * 1.9).cos()];
    (x, f64::from(2.0 * x[0] - x[1] + (f64::from(at) * 5.3).sin() > 0.5))
}

fn main() {
    const SAMPLES: i32 = 1000;
    let universe = mpi::initialize().expect("MPI starts once");
    let world = universe.world();
    let share: Vec<_> = (world.rank()..SAMPLES).step_by(world.size() as usize).map(sample).collect();

    let mut model = Model { weights: [0.0; 2], bias: 0.0 };
    let mut sum = vec![0.0; model.flat_len()];
    for _ in 0..200 {
        let mut gradient = loss::grad(&model, &share);
        world.all_reduce_into(&gradient.to_flat()[..], &mut sum[..], SystemOperation::sum());
        gradient.unflatten(&sum);
        model.step(&gradient, 2.0 / f64::from(SAMPLES));
    }
    if world.rank() == 0 {
        println!("{:.9?}", model.to_flat());
    }
}
