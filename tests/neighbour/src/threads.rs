//! Gradients on many threads, inside one another, and after a panic.

use std::panic::catch_unwind;

use ad::prelude::*;

#[differentiable(crate = ad)]
fn repeat(mut step: impl FnMut(usize, f64) -> f64, start: f64) -> f64 {
    (0..4).fold(start, |x, round| step(round, x))
}

/// `x` to the fifth, or a panic in the round `fails_in`, with the tape in use and on loan to a closure.
#[differentiable(crate = ad)]
fn fifth(x: f64, fails_in: usize) -> f64 {
    repeat(
        |round, power| {
            assert!(round != fails_in);
            power * x
        },
        x,
    )
}

/// 5, from a gradient that follows one that panics.
fn five() -> f64 {
    assert!(catch_unwind(|| fifth::grad(1.0, 2)).is_err());
    fifth::grad(1.0, 9)
}

#[differentiable(crate = ad)]
fn outer(x: f64) -> f64 {
    repeat(|_, power| power * x * five(), x)
}

#[test]
fn a_panic_part_way_spoils_no_call_after_it_or_around_it() {
    std::thread::scope(|scope| {
        for _ in 0..4 {
            let _thread = scope.spawn(|| {
                let (_, pullback) = outer::pullback(2.0);
                assert!(catch_unwind(|| fifth::hessian(2.0, 3)).is_err());
                ad::release_tape_memory();
                assert_eq!(vec![outer::grad(2.0), pullback(1.0), outer::jvp(2.0, 1.0).1], [50_000.0; 3]);
            });
        }
    });
}
