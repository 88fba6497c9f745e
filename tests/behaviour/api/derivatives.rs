//! `grad`, `value_and_grad`, `value_and_grad_into`, `trace`, `vjp` and `pullback`.

use paladium::prelude::*;

use crate::oracle::panic_message;

#[differentiable]
fn scalars(x: f64, y: f64) -> f64 {
    x * y + x
}

#[differentiable]
fn affine(w: &[f64], b: f64) -> f64 {
    w.iter().map(|w| w * w).sum::<f64>() * b
}

#[differentiable]
fn scaled(v: &[f64], k: f64) -> Vec<f64> {
    v.iter().map(|t| t * k).collect()
}

#[differentiable]
fn product(v: &[f64]) -> f64 {
    v.iter().product()
}

#[test]
fn the_function_is_left_as_written() {
    let pointer: fn(f64, f64) -> f64 = scalars;
    assert_eq!(pointer(2.0, 3.0), 8.0);
}

#[test]
fn grad_and_value_and_grad() {
    assert_eq!(scalars::grad(2.0, 3.0), (4.0, 2.0));
    assert_eq!(scalars::value_and_grad(2.0, 3.0), (8.0, (4.0, 2.0)));
    assert_eq!(affine::grad(&[1.0, 2.0], 3.0), (vec![6.0, 12.0], 5.0));
    assert_eq!(affine::grad(&[], 3.0), (vec![], 0.0));
}

#[test]
fn derivatives_are_function_values() {
    #[differentiable]
    fn square(x: f64) -> f64 {
        x * x
    }
    assert_eq!([1.0, 2.0].map(square::grad), [2.0, 4.0]);
}

#[test]
fn into_overwrites_a_scalar() {
    #[differentiable]
    fn square(x: f64) -> f64 {
        x * x
    }
    let mut out = f64::NAN;
    assert_eq!(square::value_and_grad_into(3.0, &mut out), 9.0);
    assert_eq!(out, 6.0);
}

#[test]
fn into_overwrites_a_slice_and_nothing_around_it() {
    let mut out = [7.0; 4];
    for _ in 0..2 {
        assert_eq!(product::value_and_grad_into(&[2.0, 3.0], &mut out[1..3]), 6.0);
        assert_eq!(out, [7.0, 3.0, 2.0, 7.0]);
    }
}

#[test]
fn into_zeroes_entries_that_are_never_read() {
    #[differentiable]
    fn first(v: &[f64]) -> f64 {
        v[0] * v[0]
    }
    let mut out = vec![f64::NAN; 3];
    first::value_and_grad_into(&[2.0, 3.0, 4.0], &mut out);
    assert_eq!(out, [4.0, 0.0, 0.0]);
}

#[test]
fn into_overwrites_a_tuple() {
    let (mut dw, mut db) = (vec![9.0; 2], 9.0);
    assert_eq!(affine::value_and_grad_into(&[1.0, 2.0], 3.0, (&mut dw[..], &mut db)), 15.0);
    assert_eq!((dw, db), (vec![6.0, 12.0], 5.0));
}

#[test]
fn into_overwrites_arrays_and_nested_vectors() {
    #[differentiable]
    fn f(a: [f64; 2], m: &[Vec<f64>]) -> f64 {
        a[1] * m[1][0]
    }
    let m = vec![vec![1.0, 2.0], vec![3.0]];
    let (mut da, mut dm) = ([9.0; 2], m.clone());
    assert_eq!(f::value_and_grad_into([4.0, 5.0], &m, (&mut da, &mut dm)), 15.0);
    assert_eq!((da, dm), ([0.0, 3.0], vec![vec![0.0, 0.0], vec![5.0]]));
}

#[test]
fn into_refuses_the_wrong_length() {
    for length in [1, 3] {
        let mut out = vec![0.0; length];
        let message = panic_message(|| product::value_and_grad_into(&[2.0, 3.0], &mut out[..]));
        assert!(message.contains(&length.to_string()) && message.contains('2'), "{message}");
    }
}

#[test]
fn trace_names_the_gradients() {
    let Traced { value, grads } = affine::trace(&[1.0, 2.0], 3.0);
    assert_eq!((value, grads.w, grads.b), (15.0, vec![6.0, 12.0], 5.0));
    assert_eq!(product::trace(&[2.0, 3.0]).grads.v, [3.0, 2.0]);
}

#[test]
fn vjp_of_a_scalar_and_of_a_vector() {
    assert_eq!(scalars::vjp(2.0, 3.0, -0.5), (8.0, (-2.0, -1.0)));
    assert_eq!(scaled::vjp(&[1.0, 2.0], 3.0, vec![1.0, 10.0]), (vec![3.0, 6.0], (vec![3.0, 30.0], 21.0)));
}

#[test]
fn vjp_of_nested_results() {
    #[differentiable]
    fn f(x: f64) -> (f64, [f64; 2], Vec<Vec<f64>>) {
        let square = x * x;
        (square, [square, 1.0], vec![vec![], vec![x]])
    }
    let (y, dx) = f::vjp(3.0, (1.0, [10.0, 7.0], vec![vec![], vec![100.0]]));
    assert_eq!((y, dx), (f(3.0), 166.0));
}

#[test]
fn a_zero_seed_beats_an_infinite_slope() {
    #[differentiable]
    fn f(x: f64) -> [f64; 2] {
        [x.sqrt(), 2.0 * x]
    }
    assert_eq!(f::vjp(0.0, [0.0, 1.0]).1, 2.0);
}

#[test]
fn a_seed_of_the_wrong_length_is_refused() {
    for length in [1, 3] {
        for message in [
            panic_message(|| scaled::vjp(&[1.0, 2.0], 3.0, vec![1.0; length])),
            panic_message(|| scaled::pullback(&[1.0, 2.0], 3.0).1(vec![1.0; length])),
        ] {
            assert!(message.contains(&length.to_string()) && message.contains('2'), "{message}");
        }
    }
}

#[test]
fn pullback_with_a_seed_made_from_the_result() {
    let (y, pullback) = scaled::pullback(&[1.0, 2.0], 3.0);
    assert_eq!(pullback(y), (vec![9.0, 18.0], 15.0));
}

#[test]
fn pullbacks_may_be_run_in_any_order_or_dropped() {
    let (_, first) = product::pullback(&[2.0, 3.0, 4.0]);
    let (_, unused) = product::pullback(&[9.0, 9.0]);
    let (_, second) = product::pullback(&[5.0, 6.0]);
    assert_eq!(product::grad(&[7.0, 8.0]), [8.0, 7.0]);
    assert_eq!(first(1.0), [12.0, 8.0, 6.0]);
    drop(unused);
    assert_eq!(second(2.0), [12.0, 10.0]);
}

#[test]
fn threads_do_not_share_state() {
    std::thread::scope(|scope| {
        for k in [2.0, 3.0, 4.0] {
            scope.spawn(move || {
                for _ in 0..200 {
                    assert_eq!(product::grad(&[k, 5.0, 1.0]), [5.0, k, 5.0 * k]);
                }
            });
        }
    });
}
