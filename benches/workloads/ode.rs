//! Classic Runge-Kutta on `y'[0] = x[0]`, `y'[i] = x[i] y[i - 1]`: long vectors, overwritten in
//! every step, and a right-hand side that writes through `&mut`.

use paladium::differentiable;

use crate::workload::{Gradient, Inputs, Random, Workload, scaled};

const DURATION: f64 = 2.0;

#[differentiable]
fn rates(x: &[f64], y: &[f64], out: &mut [f64]) {
    out[0] = x[0];
    for i in 1..x.len() {
        out[i] = x[i] * y[i - 1];
    }
}

#[differentiable]
fn ode(x: &[f64], steps: usize) -> f64 {
    let n = x.len();
    let h = DURATION / steps as f64;
    let mut y = vec![0.0; n];
    let mut trial = vec![0.0; n];
    let mut k1 = vec![0.0; n];
    let mut k2 = vec![0.0; n];
    let mut k3 = vec![0.0; n];
    let mut k4 = vec![0.0; n];
    for _ in 0..steps {
        rates(x, &y, &mut k1);
        for i in 0..n {
            trial[i] = y[i] + 0.5 * h * k1[i];
        }
        rates(x, &trial, &mut k2);
        for i in 0..n {
            trial[i] = y[i] + 0.5 * h * k2[i];
        }
        rates(x, &trial, &mut k3);
        for i in 0..n {
            trial[i] = y[i] + h * k3[i];
        }
        rates(x, &trial, &mut k4);
        for i in 0..n {
            y[i] += h / 6.0 * (k1[i] + 2.0 * k2[i] + 2.0 * k3[i] + k4[i]);
        }
    }
    y.iter().sum()
}

#[differentiable(fast_math)]
fn fast(x: &[f64], steps: usize) -> f64 {
    ode(x, steps)
}

pub struct Ode;

impl Workload for Ode {
    const NAME: &str = "ode";

    const FAST_MATH: Option<Gradient> =
        Some(|inputs, gradient| fast::value_and_grad_into(&inputs.active, inputs.sizes[0], gradient));

    fn inputs(scale: f64, random: &mut Random) -> Inputs {
        Inputs { sizes: vec![10], active: random.uniform(scaled(10_000, scale), 0.5, 1.5), data: vec![] }
    }

    fn function(inputs: &Inputs) -> f64 {
        ode(&inputs.active, inputs.sizes[0])
    }

    fn paladium(inputs: &Inputs, gradient: &mut [f64]) -> f64 {
        ode::value_and_grad_into(&inputs.active, inputs.sizes[0], gradient)
    }

    fn hvp(inputs: &Inputs) -> Option<impl paladium::Differentiable> {
        Some(ode::hvp(&inputs.active, inputs.sizes[0], &inputs.active))
    }

    /// Keeps the state at the start of each step, and recomputes the stages from it.
    ///
    /// A state here is `y` with a 1 in front, which makes every rate `x[i] * state[i]`.
    #[inline(always)]
    fn by_hand(inputs: &Inputs, gradient: &mut [f64]) -> f64 {
        let (x, steps) = (&inputs.active[..], inputs.sizes[0]);
        let n = x.len();
        let h = DURATION / steps as f64;
        let mut states = vec![0.0; (steps + 1) * (n + 1)];
        let mut trials = [(); 3].map(|()| vec![1.0; n + 1]);

        states[0] = 1.0;
        for step in 0..steps {
            let (state, next) = states[step * (n + 1)..].split_at_mut(n + 1);
            let [s1, s2, s3, s4] = stages(x, h, state, &mut trials);
            next[0] = 1.0;
            let (y, next) = (&state[1..][..n], &mut next[1..][..n]);
            for i in 0..n {
                next[i] = y[i] + h / 6.0 * x[i] * (s1[i] + 2.0 * (s2[i] + s3[i]) + s4[i]);
            }
        }
        let value = states[steps * (n + 1) + 1..].iter().sum();

        gradient.fill(0.0);
        let gradient = &mut gradient[..n];
        let mut dy = vec![1.0; n];
        let [mut dk1, mut dk2, mut dk3] = [(); 3].map(|()| vec![0.0; n]);
        for state in states.chunks(n + 1).take(steps).rev() {
            let [s1, s2, s3, s4] = stages(x, h, state, &mut trials);
            // The last stage's adjoint is h / 6 * dy, and is not stored.
            stage_backward(x, h / 3.0, &dy, h * h / 6.0, &dy, &mut dk3);
            stage_backward(x, h / 3.0, &dy, h / 2.0, &dk3, &mut dk2);
            stage_backward(x, h / 6.0, &dy, h / 2.0, &dk2, &mut dk1);
            let (dk1, dk2, dk3, dy) = (&mut dk1[..n], &dk2[..n], &dk3[..n], &mut dy[..n]);
            for i in 0..n {
                let dk4 = h / 6.0 * dy[i];
                gradient[i] += dk1[i] * s1[i] + dk2[i] * s2[i] + dk3[i] * s3[i] + dk4 * s4[i];
                dk1[i] = x[i] * (dk1[i] + dk2[i] + dk3[i] + dk4);
            }
            for (dy, from_above) in dy.iter_mut().zip(&dk1[1..]) {
                *dy += from_above;
            }
        }
        value
    }
}

/// The four states at which one step evaluates the rates.
#[inline(always)]
fn stages<'a>(x: &[f64], h: f64, state: &'a [f64], trials: &'a mut [Vec<f64>; 3]) -> [&'a [f64]; 4] {
    let n = x.len();
    let [s2, s3, s4] = trials;
    stage(x, &state[1..], h / 2.0, state, &mut s2[1..]);
    stage(x, &state[1..], h / 2.0, s2, &mut s3[1..]);
    stage(x, &state[1..], h, s3, &mut s4[1..]);
    [&state[..n], &s2[..n], &s3[..n], &s4[..n]]
}

/// Writes `y` plus `reach` times the rates at `from`.
#[inline(always)]
fn stage(x: &[f64], y: &[f64], reach: f64, from: &[f64], out: &mut [f64]) {
    for (((out, y), x), from) in out.iter_mut().zip(y).zip(x).zip(from) {
        *out = y + reach * (x * from);
    }
}

/// Writes a stage's adjoint: its `weight` in the step, and its `reach` into the `later` stage.
#[inline(always)]
fn stage_backward(x: &[f64], weight: f64, dy: &[f64], reach: f64, later: &[f64], out: &mut [f64]) {
    for (((out, dy), x), later) in out.iter_mut().zip(dy).zip(&x[1..]).zip(&later[1..]) {
        *out = weight * dy + reach * (x * later);
    }
    let last = x.len() - 1;
    out[last] = weight * dy[last];
}
