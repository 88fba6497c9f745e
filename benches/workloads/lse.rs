//! Log-sum-exp of a long vector: a maximum, then one `exp` for each input.

use paladium::differentiable;

use crate::workload::{Gradient, Inputs, Random, Workload, scaled};

#[differentiable]
pub fn logsumexp(x: &[f64]) -> f64 {
    let mut largest = f64::NEG_INFINITY;
    for &v in x {
        largest = largest.max(v);
    }
    let mut sum = 0.0;
    for &v in x {
        sum += (v - largest).exp();
    }
    largest + sum.ln()
}

#[differentiable(fast_math)]
fn fast(x: &[f64]) -> f64 {
    logsumexp(x)
}

pub struct Lse;

impl Workload for Lse {
    const NAME: &str = "lse";

    const FAST_MATH: Option<Gradient> = Some(|inputs, gradient| fast::value_and_grad_into(&inputs.active, gradient));

    fn inputs(scale: f64, random: &mut Random) -> Inputs {
        Inputs { sizes: vec![], active: random.uniform(scaled(80_000, scale), -3.0, 3.0), data: vec![] }
    }

    fn function(inputs: &Inputs) -> f64 {
        logsumexp(&inputs.active)
    }

    fn paladium(inputs: &Inputs, gradient: &mut [f64]) -> f64 {
        logsumexp::value_and_grad_into(&inputs.active, gradient)
    }

    fn hvp(inputs: &Inputs) -> Option<impl paladium::Differentiable> {
        Some(logsumexp::hvp(&inputs.active, &inputs.active))
    }

    #[inline(always)]
    fn by_hand(inputs: &Inputs, gradient: &mut [f64]) -> f64 {
        logsumexp_by_hand(&inputs.active, gradient)
    }
}

/// Returns `logsumexp(x)` and writes its gradient, which is the softmax of `x`.
#[inline(always)]
pub fn logsumexp_by_hand(x: &[f64], gradient: &mut [f64]) -> f64 {
    let largest = x.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let mut sum = 0.0;
    for (g, v) in gradient.iter_mut().zip(x) {
        *g = (v - largest).exp();
        sum += *g;
    }
    let share = 1.0 / sum;
    for g in gradient {
        *g *= share;
    }
    largest + sum.ln()
}
