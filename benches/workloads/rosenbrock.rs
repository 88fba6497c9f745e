//! Rosenbrock's function: a stencil, in which each input meets its neighbours.

use paladium::differentiable;

use crate::workload::{Gradient, Inputs, Random, Workload, scaled};

#[differentiable]
fn rosenbrock(x: &[f64]) -> f64 {
    x.windows(2).map(|w| 100.0 * (w[1] - w[0] * w[0]).powi(2) + (w[0] - 1.0).powi(2)).sum()
}

#[differentiable(fast_math)]
fn fast(x: &[f64]) -> f64 {
    rosenbrock(x)
}

pub struct Rosenbrock;

impl Workload for Rosenbrock {
    const NAME: &str = "rosenbrock";

    const FAST_MATH: Option<Gradient> = Some(|inputs, gradient| fast::value_and_grad_into(&inputs.active, gradient));

    fn inputs(scale: f64, random: &mut Random) -> Inputs {
        Inputs { sizes: vec![], active: random.uniform(scaled(1000, scale), -1.0, 1.0), data: vec![] }
    }

    fn function(inputs: &Inputs) -> f64 {
        rosenbrock(&inputs.active)
    }

    fn paladium(inputs: &Inputs, gradient: &mut [f64]) -> f64 {
        rosenbrock::value_and_grad_into(&inputs.active, gradient)
    }

    fn hvp(inputs: &Inputs) -> Option<impl paladium::Differentiable> {
        Some(rosenbrock::hvp(&inputs.active, &inputs.active))
    }

    /// Writes each entry once, from its neighbours, a block at a time: the block's arithmetic
    /// vectorises, and overlaps with the chain of additions that sums the block before it.
    #[inline(always)]
    fn by_hand(inputs: &Inputs, gradient: &mut [f64]) -> f64 {
        const BLOCK: usize = 8;
        let x = &inputs.active[..];
        let n = x.len();
        let (mut total, first) = term_and_slope(x[0], x[1]);
        gradient[0] = first;

        let mut i = 1;
        while i + BLOCK < n {
            let near = &x[i - 1..][..BLOCK + 2];
            let (mut terms, mut slopes) = ([0.0; BLOCK], [0.0; BLOCK]);
            for j in 0..BLOCK {
                let (term, slope) = term_and_slope(near[j + 1], near[j + 2]);
                terms[j] = term;
                slopes[j] = slope + 200.0 * (near[j + 1] - near[j] * near[j]);
            }
            gradient[i..][..BLOCK].copy_from_slice(&slopes);
            total = terms.iter().fold(total, |total, term| total + term);
            i += BLOCK;
        }
        for i in i..n - 1 {
            let (term, slope) = term_and_slope(x[i], x[i + 1]);
            total += term;
            gradient[i] = slope + 200.0 * (x[i] - x[i - 1] * x[i - 1]);
        }
        gradient[n - 1] = 200.0 * (x[n - 1] - x[n - 2] * x[n - 2]);
        total
    }
}

/// One term of the sum, and its derivative in `x`.
#[inline(always)]
fn term_and_slope(x: f64, next: f64) -> (f64, f64) {
    let (valley, offset) = (next - x * x, x - 1.0);
    (100.0 * (valley * valley) + offset * offset, 2.0 * offset - 400.0 * x * valley)
}
