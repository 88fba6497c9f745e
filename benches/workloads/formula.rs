//! A scalar formula in three variables: measures what a call costs.

use paladium::differentiable;

use crate::workload::{Gradient, Inputs, Random, Workload};

#[differentiable]
fn formula(x: f64, y: f64, z: f64) -> f64 {
    (x * y).sin() + x * (z / 2.0).exp() / (1.0 + y * y).sqrt()
}

#[differentiable(fast_math)]
fn fast(x: f64, y: f64, z: f64) -> f64 {
    formula(x, y, z)
}

pub struct Formula;

impl Workload for Formula {
    const NAME: &str = "formula";

    const FAST_MATH: Option<Gradient> = Some(|inputs, gradient| {
        let (&[x, y, z], [dx, dy, dz]) = (&inputs.active[..], gradient) else { unreachable!() };
        fast::value_and_grad_into(x, y, z, (dx, dy, dz))
    });

    fn inputs(_scale: f64, random: &mut Random) -> Inputs {
        Inputs { sizes: vec![], active: random.uniform(3, 0.5, 1.5), data: vec![] }
    }

    fn function(inputs: &Inputs) -> f64 {
        let &[x, y, z] = &inputs.active[..] else { unreachable!() };
        formula(x, y, z)
    }

    fn paladium(inputs: &Inputs, gradient: &mut [f64]) -> f64 {
        let (&[x, y, z], [dx, dy, dz]) = (&inputs.active[..], gradient) else { unreachable!() };
        formula::value_and_grad_into(x, y, z, (dx, dy, dz))
    }

    fn hvp(inputs: &Inputs) -> Option<impl paladium::Differentiable> {
        let &[x, y, z] = &inputs.active[..] else { unreachable!() };
        Some(formula::hvp(x, y, z, (x, y, z)))
    }

    #[inline(always)]
    fn by_hand(inputs: &Inputs, gradient: &mut [f64]) -> f64 {
        let (&[x, y, z], [dx, dy, dz]) = (&inputs.active[..], gradient) else { unreachable!() };
        let (sin, cos) = (x * y).sin_cos();
        let square = 1.0 + y * y;
        let ratio = (z / 2.0).exp() / square.sqrt();
        let term = x * ratio;
        *dx = y * cos + ratio;
        *dy = x * cos - term * y / square;
        *dz = term / 2.0;
        sin + term
    }
}
