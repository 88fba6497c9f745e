//! Functions with custom rules, called from functions that Paladium reads.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use paladium::check_gradient;
use paladium::prelude::*;

#[differentiable(vjp = |a, b, _, dy| (b.iter().map(|b| b * dy).collect(), a.iter().map(|a| a * dy).collect()))]
fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[differentiable(vjp = |x, _, dy| x.iter().zip(&dy).map(|(x, dy)| x.cos() * dy).collect())]
fn sines(x: Vec<f64>) -> Vec<f64> {
    x.into_iter().map(f64::sin).collect()
}

#[differentiable(vjp = square_all_vjp)]
fn square_all(v: &mut [f64]) -> f64 {
    v.iter_mut().for_each(|x| *x *= *x);
    v[0]
}

fn square_all_vjp(v: &mut [f64], _: &f64, (dy, mut dv): (f64, Vec<f64>)) -> Vec<f64> {
    dv[0] += dy;
    v.iter().zip(dv).map(|(x, d)| 2.0 * x * d).collect()
}

#[differentiable(vjp = |x, _, dy| dy / x)]
fn checked_ln(x: f64) -> Option<f64> {
    (x > 0.0).then(|| x.ln())
}

#[test]
fn the_caller_may_overwrite_the_arguments() {
    #[differentiable]
    fn iterate(x: &[f64]) -> f64 {
        let mut state: Vec<f64> = x.to_vec();
        let mut total = 1.0;
        for i in 0..4 {
            if i % 2 == 0 {
                state = sines(state);
            } else {
                total *= square_all(&mut state);
            }
            state[0] += dot(&state, &state);
            total += checked_ln(state[1] - 0.5).unwrap_or(state[0]);
        }
        total * state[1]
    }

    let at = [0.3, 0.9, -0.4];
    assert_eq!(check_gradient(iterate, &at, &iterate::grad(&at)), Ok(()));
    assert_eq!(check_gradient(iterate, &at, &iterate::pullback(&at).1(1.0)), Ok(()));
}

#[test]
fn the_rule_gets_an_adjoint_of_the_full_length() {
    #[differentiable]
    fn first(x: Vec<f64>) -> f64 {
        let y: Vec<f64> = sines(x);
        y[0] * y[0]
    }

    assert_eq!(first::grad(vec![1.0, 2.0, 3.0]), [2.0 * 1.0_f64.sin() * 1.0_f64.cos(), 0.0, 0.0]);
}

#[test]
fn an_unused_result_adds_nothing() {
    #[differentiable(vjp = |_, _, _| f64::NAN)]
    fn broken(x: f64) -> f64 {
        x
    }
    #[differentiable]
    fn f(x: f64, k: f64) -> f64 {
        let _unused = broken(x);
        x + k * broken(x)
    }

    assert_eq!(f::grad(2.0, 0.0), (1.0, 2.0));
}

#[test]
fn the_function_runs_once_even_if_the_gradient_is_nan() {
    thread_local!(static CALLS: Cell<u32> = const { Cell::new(0) });

    #[differentiable(vjp = |_, _, _| f64::NAN)]
    fn counted(x: f64) -> f64 {
        CALLS.set(CALLS.get() + 1);
        x
    }
    #[differentiable]
    fn f(x: f64) -> f64 {
        counted(x).sin()
    }

    assert!(f::grad(2.0).is_nan());
    assert_eq!(CALLS.get(), 1);
}

#[test]
fn the_long_form_is_told_which_gradients_are_wanted() {
    thread_local!(static WANTED: RefCell<Vec<[bool; 2]>> = const { RefCell::new(Vec::new()) });

    #[differentiable(forward = scale_forward, backward = scale_backward)]
    fn scale(k: f64, x: &[f64]) -> f64 {
        scale_forward(k, x).0
    }
    fn scale_forward(k: f64, x: &[f64]) -> (f64, (f64, f64, usize)) {
        let sum: f64 = x.iter().sum();
        (k * sum, (k, sum, x.len()))
    }
    fn scale_backward(&(k, sum, len): &(f64, f64, usize), dy: f64, wanted: [bool; 2]) -> (f64, Vec<f64>) {
        WANTED.with_borrow_mut(|calls| calls.push(wanted));
        (sum * dy, if wanted[1] { vec![k * dy; len] } else { Vec::new() })
    }
    #[differentiable(wrt(x))]
    fn f(x: &[f64], data: &[f64]) -> f64 {
        scale(scale(2.0, x), data).powi(2)
    }

    assert_eq!(f::grad(&[1.0, 2.0], &[0.5]), [6.0, 6.0]);
    assert_eq!(WANTED.take(), [[true, false], [false, true]]);
}

#[test]
fn a_fused_loop_keeps_what_one_iteration_saved() {
    #[differentiable(forward = tracked_forward, backward = |(x, _): &(f64, Arc<()>), dy, _| 2.0 * x * dy, wrt(x))]
    fn tracked(x: f64, _token: &Arc<()>) -> f64 {
        x * x
    }
    fn tracked_forward(x: f64, token: &Arc<()>) -> (f64, (f64, Arc<()>)) {
        assert!(Arc::strong_count(token) <= 2);
        (x * x, (x, token.clone()))
    }
    #[differentiable(wrt(x))]
    fn total(x: &[f64], token: &Arc<()>) -> f64 {
        x.iter().map(|&x| tracked(x, token).powi(2)).sum()
    }

    let token = Arc::new(());
    assert_eq!(total::grad(&[1.0; 9], &token), [4.0; 9]);
    assert_eq!(Arc::strong_count(&token), 1);
}

#[test]
fn the_short_forms_and_finite_differences_are_callees_too() {
    #[differentiable(elementwise = |_, y| 1.0 - y * y)]
    fn squash(x: &[f64]) -> Vec<f64> {
        x.iter().map(|x| x.tanh()).collect()
    }
    #[differentiable(linear = reversed)]
    fn reversed(x: &[f64]) -> Vec<f64> {
        x.iter().rev().copied().collect()
    }
    #[differentiable(finite_differences)]
    fn blend(x: &[f64], k: f64) -> f64 {
        x[0] * x[1].powf(k)
    }
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut state: Vec<f64> = x.to_vec();
        for _ in 0..3 {
            state = reversed(&squash(&state));
            state[0] += blend(&state, 1.5);
        }
        state[0]
    }

    assert_eq!(check_gradient(f, &[0.4, 0.7], &f::grad(&[0.4, 0.7])), Ok(()));
}
