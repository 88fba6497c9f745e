//! `jacobian` and `jacobian_into`, at shapes that take each way to them.

use paladium::prelude::*;
use paladium::{Matrix, math};

use crate::jvp::line;
use crate::oracle::panic_message;
use crate::{assert_jacobian, effect, once, point};

#[differentiable]
fn mix(x: &[f64], rows: usize) -> Vec<f64> {
    let mut state = x.to_vec();
    let mut out = Vec::new();
    for i in 0..rows {
        let at = i % x.len();
        state[at] = (state[at] * x[(i + 1) % x.len()]).sin();
        out.push(math::dot(&state, x).tanh() + state[at]);
    }
    out
}

#[differentiable]
fn noisy_mix(x: &[f64], rows: usize) -> Vec<f64> {
    effect();
    mix(x, rows)
}

const SHAPES: [(usize, usize); 12] =
    [(1, 1), (1, 3), (9, 3), (2, 7), (9, 8), (3, 9), (20, 9), (12, 12), (30, 21), (0, 2), (0, 12), (2, 300)];

#[test]
fn every_shape_agrees_with_differences() {
    for (rows, cols) in SHAPES {
        let (x, mut out) = (point(cols), vec![f64::NAN; rows * cols]);
        assert_jacobian(&mix::jacobian(&x, rows), |x| mix(x, rows), &x);
        assert_eq!(mix::jacobian_into(&x, rows, &mut out), mix(&x, rows));
        assert_jacobian(&Matrix::from_row_major(rows, cols, out), |x| mix(x, rows), &x);
    }
}

#[test]
fn effects_happen_once_at_every_shape() {
    for (rows, cols) in SHAPES {
        let (x, mut out) = (point(cols), vec![f64::NAN; rows * cols]);
        assert_jacobian(&once(|| noisy_mix::jacobian(&x, rows)), |x| mix(x, rows), &x);
        assert_eq!(once(|| noisy_mix::jacobian_into(&x, rows, &mut out)), mix(&x, rows));
        assert_jacobian(&Matrix::from_row_major(rows, cols, out), |x| mix(x, rows), &x);
    }
}

#[test]
fn there_may_be_no_columns() {
    #[differentiable]
    fn f(x: &[f64]) -> [f64; 2] {
        [x.iter().sum(), 1.0]
    }
    assert_eq!(f::jacobian(&[]), Matrix::from_row_major(2, 0, Vec::new()));
    assert_eq!(f::jacobian_into(&[], &mut [0.0; 0]), [0.0, 1.0]);
}

#[test]
fn outputs_follow_the_result_and_are_columns_too() {
    #[differentiable]
    fn step(rate: f64, state: &mut [f64]) -> f64 {
        let before = state[0] * state[1];
        state[0] *= rate;
        before
    }
    #[differentiable]
    fn total(x: &[f64], sum: &mut f64) {
        *sum += x[0] * x[1] * x[2];
    }
    let mut state = [3.0, 5.0];
    assert_eq!(step::jacobian(2.0, &mut state).as_slice(), [0.0, 5.0, 3.0, 3.0, 2.0, 0.0, 0.0, 0.0, 1.0]);
    assert_eq!(state, [6.0, 5.0]);
    assert_eq!(total::jacobian(&[2.0, 3.0, 5.0], &mut 1.0).as_slice(), [15.0, 10.0, 6.0, 1.0]);
}

#[test]
fn columns_are_the_floats_of_the_active_fields() {
    assert_eq!(line().at_jacobian(3.0).as_slice(), [4.5, 3.0, 3.0, 11.0]);
    assert_eq!(line().steep_jacobian(3.0).as_slice(), [36.0]);
}

#[test]
fn single_precision_gives_a_matrix_of_it() {
    #[differentiable]
    fn f(x: f32, y: f32) -> [f32; 2] {
        [x * y, x - y]
    }
    let (matrix, mut out): (Matrix<f32>, _) = (f::jacobian(2.0, 3.0), [0.0_f32; 4]);
    assert_eq!(f::jacobian_into(2.0, 3.0, &mut out), [6.0, -1.0]);
    assert_eq!((matrix.as_slice(), out), (&[3.0, 2.0, 1.0, -1.0][..], [3.0, 2.0, 1.0, -1.0]));
}

#[test]
fn zero_beats_infinity_both_ways() {
    #[differentiable]
    fn square(x: [f64; 2]) -> [f64; 2] {
        [x[0].sqrt(), 3.0 * x[1]]
    }
    #[differentiable]
    fn wide(x: [f64; 3]) -> [f64; 2] {
        [x[0].sqrt(), x[1] * x[2]]
    }
    assert_eq!(square::jacobian([0.0, 1.0]).as_slice(), [f64::INFINITY, 0.0, 0.0, 3.0]);
    assert_eq!(wide::jacobian([0.0, 2.0, 3.0]).as_slice(), [f64::INFINITY, 0.0, 0.0, 0.0, 3.0, 2.0]);
}

#[test]
fn a_failure_leaves_the_buffer_alone() {
    #[differentiable]
    fn f(x: &[f64]) -> Option<[f64; 2]> {
        Some([x.first()? * x.get(5)?, 1.0])
    }
    for cols in [1, 5] {
        let mut out = vec![7.0; 2 * cols];
        assert_eq!((f::jacobian(&point(cols)), f::jacobian_into(&point(cols), &mut out)), (None, None));
        assert_eq!(out, vec![7.0; 2 * cols]);
    }
    assert_jacobian(&f::jacobian(&point(6)).unwrap(), |x| f(x).unwrap().to_vec(), &point(6));
}

#[test]
fn the_buffer_must_fit() {
    let message = panic_message(|| mix::jacobian_into(&[1.0, 2.0], 3, &mut [0.0; 5]));
    assert_eq!(message, "the Jacobian is 3 by 2, but its buffer has 5 entries");
}
