//! `fast_math`, under which an optimised build runs innermost loops in lanes. A pullback is exact, so it is their judge.

use paladium::math::{logsumexp, sigmoid, softplus};
use paladium::prelude::*;

use crate::oracle::panic_message;

/// Lengths around the ends of the first groups.
const LENGTHS: [usize; 8] = [0, 1, 3, 7, 8, 9, 16, 29];

fn wave(len: usize, phase: f64) -> Vec<f64> {
    (0..len).map(|i| (1.7 * i as f64 + phase).sin() * 1.5).collect()
}

fn floats(value: &impl Differentiable) -> Vec<f64> {
    let mut found = Vec::new();
    value.visit_floats(&mut |float| found.push(float));
    found
}

/// Checks the value and the gradient against the pullback's.
macro_rules! close {
    ($f:ident($($arg:expr),*) $(, within $tolerance:expr)?) => {{
        let found = floats(&$f::value_and_grad($($arg),*));
        let wanted = floats(&($f($($arg),*), $f::pullback($($arg),*).1(1.0)));
        let allowed = [$($tolerance,)? 1e-13][0] * wanted.iter().fold(1.0, |largest: f64, entry| largest.max(entry.abs()));
        let is_close = |(found, wanted): (&f64, &f64)| (found - wanted).abs() <= allowed;
        assert!(found.len() == wanted.len() && found.iter().zip(&wanted).all(is_close), "{found:?}\n{wanted:?}");
    }};
}

/// Without this, the others would pass with every loop left scalar.
#[test]
#[cfg(not(debug_assertions))]
fn an_optimised_build_reorders_the_sums_of_a_function_and_of_its_callees() {
    #[differentiable]
    fn exact(x: &[f64]) -> f64 {
        x.iter().sum()
    }
    #[differentiable(fast_math)]
    fn fast(x: &[f64]) -> f64 {
        exact(x)
    }
    #[differentiable]
    fn exact_again(x: &[f64]) -> f64 {
        fast(x)
    }
    let x = [1e20, 1.0, 0.0, 0.0, -1e20, 0.0, 0.0, 0.0];
    assert_eq!([exact::value_and_grad(&x).0, fast::value_and_grad(&x).0], [0.0, 1.0]);
    assert_eq!([fast(&x), exact_again::value_and_grad(&x).0], [0.0, 0.0]);
}

#[test]
fn every_function_has_its_slope_at_both_widths() {
    #[differentiable(fast_math)]
    fn f<T: paladium::Scalar>(x: &[T], p: T) -> T {
        let mut total = T::zero();
        for &v in x {
            let size = v * v + T::one();
            total += v.exp() * v.sin() + size.ln() * v.cos() - (p * v).tanh() + size.powf(p);
        }
        total
    }
    for len in LENGTHS {
        let x = wave(len, 0.3);
        close!(f(&x, 0.7));
        close!(f(&x.iter().map(|&v| v as f32).collect::<Vec<_>>(), 0.7), within 1e-5);
    }
}

#[test]
fn a_taped_loop_may_call_and_update_in_place() {
    #[differentiable]
    fn step(w: &[f64], gain: f64, state: &mut [f64]) {
        let n = state.len();
        for i in 0..n {
            let gate: f64 = sigmoid(state[i] * w[i] + w[n + i]);
            let push: f64 = softplus(gain * state[i]);
            state[i] = gate * state[i] + (push * w[2 * n + i] + i as f64 * 0.1).tanh();
        }
    }
    #[differentiable(fast_math)]
    fn f(w: &[f64], start: &[f64], gain: f64) -> f64 {
        let (mut state, mut own) = (start.to_vec(), w.to_vec());
        for _ in 0..3 {
            step(w, gain, &mut state);
            step(&own, 0.5, &mut state);
            own.reverse();
        }
        logsumexp(&state) + state.iter().sum::<f64>()
    }
    for len in &LENGTHS[1..] {
        close!(f(&wave(3 * len, 0.3), &wave(*len, 1.1), 0.8));
    }
}

#[test]
fn a_stencil_adds_to_its_neighbours_across_groups() {
    #[differentiable(fast_math)]
    fn f(x: &[f64]) -> f64 {
        let near: f64 = x.windows(2).map(|w| (w[1] - w[0] * w[0]).powi(2)).sum();
        let wide: f64 = x.windows(4).map(|w| (w[0] * w[3] - w[1]).sin()).sum();
        let far: f64 = x.windows(7).map(|w| w[0] * w[6]).sum();
        near + 2.0 * wide - far
    }
    for len in 0..27 {
        close!(f(&wave(len, 0.3)));
    }
}

#[test]
fn a_loop_whose_iterations_depend_on_one_another_keeps_their_order() {
    #[differentiable(fast_math)]
    fn f(x: &[f64]) -> f64 {
        let (mut y, mut running, mut total, mut count) = (x.to_vec(), 0.3, 0.0, 0);
        for i in 1..y.len() {
            y[i] += y[i - 1].sin();
        }
        for i in 1..y.len() {
            y[i] = y[i].cos() * y[1];
        }
        for v in &y {
            total += running * v;
            running = v.tanh();
        }
        for v in &y {
            total += v.exp();
            count += 1;
        }
        for i in 0..y.len() {
            total += y[i * i % y.len()].sin();
        }
        total * f64::from(count)
    }
    for len in LENGTHS {
        close!(f(&wave(len, 0.3)));
    }
}

#[test]
fn idle_lanes_add_nothing_and_reach_nothing() {
    #[differentiable(fast_math)]
    fn f(x: &[f64], w: &[f64], short: &[f64]) -> f64 {
        let (mut rows, mut total) = (vec![0.0; 2], 0.0);
        for row in 0..2 {
            for i in 0..x.len() {
                rows[row] += w[row] * x[i].exp() / (x.len() - i) as f64;
            }
        }
        for (i, v) in x.iter().enumerate() {
            total += w[0] * (v * v).ln() * i as f64;
        }
        for &v in x {
            total += if v > 0.0 { w[1] / v } else { 1.0 };
        }
        for i in 0..x.len() {
            if x[i] > 9.0 {
                total += short[i];
            }
        }
        total + rows[0] * rows[1]
    }
    for len in LENGTHS {
        close!(f(&wave(len, 0.3), &[0.4, -0.6], &[]));
    }
}

#[test]
fn a_fused_loop_has_the_functions_in_its_lanes() {
    #[differentiable(wrt(w), fast_math)]
    fn f(w: &[f64], rows: &[f64]) -> f64 {
        let mut total = 0.0;
        for row in rows.chunks_exact(w.len()) {
            let z: f64 = row.iter().zip(w).map(|(x, w)| x * w).sum();
            let likelihood: f64 = sigmoid(z);
            total += likelihood.ln() * z.cos();
        }
        total
    }
    for len in LENGTHS {
        close!(f(&wave(11, 0.3), &wave(11 * len, 1.1)));
    }
}

#[test]
fn special_values_pass_through_and_a_bad_index_panics() {
    #[differentiable(fast_math)]
    fn f(x: &[f64], len: usize) -> f64 {
        (0..len).map(|i| x[i].exp()).sum()
    }
    let mut x = [0.0; 11];
    (x[2], x[9]) = (f64::NEG_INFINITY, -740.0);
    assert_eq!(f::value_and_grad(&x, 11), (9.0, x.map(f64::exp).to_vec()));
    x[10] = f64::INFINITY;
    assert_eq!(f::value_and_grad(&x, 11), (f64::INFINITY, x.map(f64::exp).to_vec()));
    x[0] = f64::NAN;
    let (value, gradient) = f::value_and_grad(&x, 11);
    assert!(value.is_nan() && gradient[0].is_nan() && gradient[1] == 1.0);
    assert!(panic_message(|| f::grad(&x, 12)).contains("out of bounds"));
}

#[test]
fn a_function_that_runs_once_or_has_checkpoints_may_be_fast() {
    #[differentiable(fast_math)]
    fn f(mut y: Vec<f64>) -> f64 {
        #[checkpoint]
        for _ in 0..10 {
            let mut energy = 0.0;
            for v in &y {
                energy += (v * v + 1.0).ln();
            }
            for v in &mut y {
                *v = (*v + 0.01 * energy).sin();
            }
        }
        y.iter().sum()
    }
    for len in LENGTHS {
        close!(f(wave(len, 0.3)));
    }
}
