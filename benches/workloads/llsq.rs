//! Linear least squares: a polynomial fitted to the sign function, with powers by a running product.

use paladium::differentiable;

use crate::workload::{Gradient, Inputs, Random, Workload, scaled};

#[differentiable]
fn llsq(x: &[f64], points: usize) -> f64 {
    let mut total = 0.0;
    for i in 0..points {
        let t = -1.0 + 2.0 * i as f64 / (points - 1) as f64;
        let mut residual = t.signum();
        let mut power = 1.0;
        for coefficient in x {
            residual -= coefficient * power;
            power *= t;
        }
        total += residual * residual;
    }
    total / 2.0
}

#[differentiable(fast_math)]
fn fast(x: &[f64], points: usize) -> f64 {
    llsq(x, points)
}

pub struct Llsq;

impl Workload for Llsq {
    const NAME: &str = "llsq";

    const FAST_MATH: Option<Gradient> =
        Some(|inputs, gradient| fast::value_and_grad_into(&inputs.active, inputs.sizes[0], gradient));

    fn inputs(scale: f64, random: &mut Random) -> Inputs {
        Inputs { sizes: vec![scaled(1024, scale)], active: random.uniform(128, -1.0, 1.0), data: vec![] }
    }

    fn function(inputs: &Inputs) -> f64 {
        llsq(&inputs.active, inputs.sizes[0])
    }

    fn paladium(inputs: &Inputs, gradient: &mut [f64]) -> f64 {
        llsq::value_and_grad_into(&inputs.active, inputs.sizes[0], gradient)
    }

    fn hvp(inputs: &Inputs) -> Option<impl paladium::Differentiable> {
        Some(llsq::hvp(&inputs.active, inputs.sizes[0], &inputs.active))
    }

    /// Keeps one point's powers, so that the gradient's loop has no chain of products to wait for.
    #[inline(always)]
    fn by_hand(inputs: &Inputs, gradient: &mut [f64]) -> f64 {
        let (x, points) = (&inputs.active, inputs.sizes[0]);
        let mut powers = vec![0.0; x.len()];
        let mut total = 0.0;
        gradient.fill(0.0);
        for i in 0..points {
            let t = -1.0 + 2.0 * i as f64 / (points - 1) as f64;
            let mut residual = t.signum();
            let mut power = 1.0;
            for (coefficient, kept) in x.iter().zip(&mut powers) {
                residual -= coefficient * power;
                *kept = power;
                power *= t;
            }
            total += residual * residual;
            for (g, power) in gradient.iter_mut().zip(&powers) {
                *g -= residual * power;
            }
        }
        total / 2.0
    }
}
