//! Loops whose `hvp` an optimised build runs in lanes.

use paladium::math::{dot, logsumexp};
use paladium::prelude::*;

use crate::oracle::DOUBLE;

fn wave(len: usize, phase: f64) -> Vec<f64> {
    (0..len).map(|i| (1.7 * i as f64 + phase).sin()).collect()
}

#[differentiable]
fn quadratic(lower: &[f64], v: &[f64], shift: f64) -> f64 {
    let mut total = 0.0;
    for i in 0..v.len() {
        let y = shift + (0..=i).map(|j| lower[i + j] * v[j]).sum::<f64>();
        total += y * y;
    }
    total
}

#[differentiable]
#[inline(never)]
fn squash(v: &mut [f64], gain: f64) {
    for item in v {
        *item = (gain * *item).tanh();
    }
}

/// It has fused and taped calls, shared floats, rows of data, buffers and a masked branch.
#[differentiable(wrt(w))]
fn mixture(w: &[f64], data: &[f64]) -> f64 {
    let (mut centred, mut terms, mut total) = (vec![0.0; 3], vec![0.0; 2], 0.0);
    let shift = w[0] * w[1];
    for point in data.chunks(3) {
        for c in 0..2 {
            for j in 0..3 {
                centred[j] = point[j] - w[3 * c + j];
            }
            squash(&mut centred, w[5]);
            terms[c] = -quadratic(&w[c..c + 5], &centred, shift);
        }
        let z = dot(&w[..3], point);
        total += logsumexp(&terms) + if z > 0.0 { z * z * z } else { -z };
    }
    total
}

#[test]
fn a_hessian_times_a_direction_is_the_same_in_lanes() {
    fn at<const POINTS: usize>(w: &[f64]) -> f64 {
        mixture(w, &wave(3 * POINTS, 0.4))
    }
    for (count, plain) in [(7, at::<7> as fn(&[f64]) -> f64), (8, at::<8>), (27, at::<27>)] {
        let data = wave(3 * count, 0.4);
        for answer in DOUBLE.measure(plain, &[&wave(6, 1.0)]) {
            let gradient = |w: &[f64]| mixture::pullback(w, &data).1(1.0);
            answer.check_second("hvp", gradient, |dw| mixture::hvp(&answer.point, &data, dw));
        }
    }
}

/// Without this, the other would pass with every callee left scalar.
#[test]
#[cfg(not(debug_assertions))]
fn an_optimised_build_gives_callees_lanes_with_dots() {
    use paladium::__private::lanes::Lanes;
    use paladium::__private::witness;

    type Wide = Lanes<f64>;
    assert!(logsumexp::SWEEPS.dotted_lanes_are_ready(witness::<((&[Wide],), Wide)>(), 2));
    assert!(dot::SWEEPS.dotted_lanes_are_ready(witness::<((&[f64], &[Wide]), Wide)>(), 2));
    assert!(quadratic::SWEEPS.dotted_lanes_are_ready(witness::<((&[f64], &[Wide], Wide), Wide)>(), 2));
    assert!(squash::SWEEPS.dotted_lanes_are_ready(witness::<((&mut [Wide], Wide), ())>(), 2));
}
