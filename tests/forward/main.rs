//! Forward mode, Jacobians, Hessians and nested derivatives. `agrees!` checks `jvp` and `hvp` on every body besides.

#![forbid(unsafe_code)]

#[macro_use]
#[allow(dead_code, unused_macros, reason = "only part of the oracle is used here")]
#[path = "../behaviour/oracle.rs"]
mod oracle;

mod hessians;
mod jacobians;
mod jvp;
mod nested;
mod rules;
mod slopes;

use std::cell::Cell;

use paladium::Matrix;

thread_local! {
    static EFFECTS: Cell<usize> = const { Cell::new(0) };
}

/// A side effect.
fn effect() {
    EFFECTS.set(EFFECTS.get() + 1);
}

/// What `run` gives. It must have had the side effect once.
#[track_caller]
fn once<R>(run: impl FnOnce() -> R) -> R {
    EFFECTS.set(0);
    let result = run();
    assert_eq!(EFFECTS.get(), 1, "the number of side effects");
    result
}

/// `count` inputs with no pattern to them.
fn point(count: usize) -> Vec<f64> {
    (0..count).map(|i| 0.3 + (1.7 * i as f64 + 0.4).sin()).collect()
}

#[track_caller]
fn assert_close(found: &[f64], wanted: &[f64]) {
    let is_close = |(found, wanted): (&f64, &f64)| (found - wanted).abs() <= 1e-8 * (1.0 + wanted.abs());
    assert!(
        found.len() == wanted.len() && found.iter().zip(wanted).all(is_close),
        " found: {found:?}\nwanted: {wanted:?}"
    );
}

/// Panics unless `found` is the Jacobian of `f` at `x`, by fourth-order differences.
#[track_caller]
fn assert_jacobian(found: &Matrix, f: impl Fn(&[f64]) -> Vec<f64>, x: &[f64]) {
    const STEP: f64 = 1e-4;
    assert_eq!((found.rows(), found.cols()), (f(x).len(), x.len()), "the shape");
    for j in 0..x.len() {
        let [far_left, left, right, far_right] = [-2.0, -1.0, 1.0, 2.0].map(|steps| {
            let mut moved = x.to_vec();
            moved[j] += steps * STEP;
            f(&moved)
        });
        let slope = |i: usize| (8.0 * (right[i] - left[i]) - (far_right[i] - far_left[i])) / (12.0 * STEP);
        assert_close(&found.column(j).copied().collect::<Vec<_>>(), &(0..found.rows()).map(slope).collect::<Vec<_>>());
    }
}
