//! What panics in the plain function panics in its derivatives.

use paladium::prelude::*;

use crate::oracle::panic_message;

/// Checks that the function and its derivatives all panic with a message that holds `$message`.
macro_rules! panics {
    ($f:ident($($argument:expr),*), $message:expr) => {
        for message in [
            panic_message(|| $f($($argument),*)),
            panic_message(|| $f::grad($($argument),*)),
            panic_message(|| $f::value_and_grad($($argument),*)),
            panic_message(|| $f::pullback($($argument),*).0),
        ] {
            assert!(message.contains($message), "the message is {message:?}");
        }
    };
}

#[test]
fn assertions_and_explicit_panics() {
    #[differentiable]
    fn f(x: f64) -> f64 {
        let y = x * x;
        assert!(y < 10.0, "{y} is too large");
        if x < 0.0 {
            panic!("negative: {}", x);
        }
        y
    }
    panics!(f(4.0), "16 is too large");
    panics!(f(-1.0), "negative: -1");
}

#[test]
fn an_index_whose_value_is_never_used() {
    #[differentiable]
    fn f(x: &[f64], i: usize) -> f64 {
        let _unused = x[i] * 2.0;
        x[0]
    }
    panics!(f(&[1.0], 3), "index out of bounds");
}

#[test]
fn a_loop_that_runs_off_the_end() {
    #[differentiable]
    fn f(a: &[f64], b: &[f64]) -> f64 {
        let mut total = 0.0;
        for i in 0..a.len() {
            total += a[i] * b[i];
        }
        total
    }
    panics!(f(&[1.0; 20], &[1.0; 19]), "the len is 19 but the index is 19");
}

#[test]
fn slices_of_the_wrong_size() {
    #[differentiable]
    fn f(x: &[f64], end: usize, window: usize) -> f64 {
        let mut pair = [0.0; 2];
        pair.copy_from_slice(&x[..end]);
        x.windows(window).map(|w| w[0]).sum()
    }
    panics!(f(&[1.0; 3], 4, 1), "out of range");
    panics!(f(&[1.0; 3], 3, 1), "length");
    panics!(f(&[1.0; 3], 2, 0), "zero");
}

#[test]
fn unwrapping_nothing() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        x.iter().copied().reduce(f64::max).expect("no samples")
    }
    panics!(f(&[]), "no samples");
}

#[test]
fn integer_division_and_crossed_bounds() {
    #[differentiable]
    fn f(x: f64, n: usize, high: f64) -> f64 {
        let _share = 10 / n;
        let _limited = x.clamp(0.0, high);
        x
    }
    panics!(f(1.0, 0, 1.0), "divide by zero");
    panics!(f(1.0, 1, -1.0), "min > max");
}

#[test]
#[allow(clippy::needless_range_loop)]
fn effects_before_a_panic_are_kept() {
    #[differentiable]
    fn f(x: &[f64], visited: &mut usize) -> f64 {
        let mut total = 0.0;
        for i in 0..5 {
            *visited += 1;
            total += x[i];
        }
        total
    }
    let mut visited = 0;
    assert!(panic_message(|| f::grad(&[1.0; 2], &mut visited)).contains("out of bounds"));
    assert_eq!(visited, 3);
}

#[test]
fn a_panic_does_not_spoil_the_next_call() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut y = 1.0;
        for v in x {
            y *= v;
            assert!(y > 0.0, "sign change");
        }
        y
    }
    panics!(f(&[2.0, 3.0, -1.0]), "sign change");
    assert_eq!(f::grad(&[2.0, 3.0, 4.0]), [12.0, 8.0, 6.0]);
}
