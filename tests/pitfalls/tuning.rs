//! Loops that the tuning passes reshape, at the lengths where a strip or a vector begins and ends.

use paladium::prelude::*;

fn points(len: usize) -> Vec<f64> {
    (0..len).map(|i| (1.7 * i as f64 + 0.3).sin() * 1.5).collect()
}

const LENGTHS: [usize; 9] = [1, 2, 3, 16, 17, 18, 19, 34, 45];

#[test]
fn a_stencil_is_carried_from_strip_to_strip() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        x.windows(3).map(|w| (w[0] - w[2] * w[1]).powi(2) / (1.0 + w[1] * w[1])).sum()
    }
    for len in LENGTHS {
        agrees!(f, at points(len));
    }
}

#[test]
fn strips_keep_the_order_of_every_sum() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (mut first, mut second) = (0.1, -0.0);
        for (i, v) in x.iter().enumerate() {
            first += v / (2.0 + v * v);
            second -= v * i as f64;
            first -= 0.3 * v;
            if i % 3 == 1 {
                second += 0.7;
            }
        }
        first + 3.0 * second
    }
    for len in LENGTHS {
        agrees!(f, at points(len));
    }
}

#[test]
fn strips_take_any_float() {
    #[differentiable]
    fn f<T: num_traits::Float>(x: &[T]) -> T {
        x.iter().fold(T::zero(), |sum, &v| sum + v / (T::one() + v * v))
    }
    let x = [0.5_f32; 20];
    assert_eq!(f::value_and_grad(&x).0, f(&x));
    assert!(f::grad(&x).iter().all(|slope| (slope - 0.48).abs() < 1e-6));
}

#[test]
fn a_row_may_have_any_length() {
    #[differentiable]
    fn length(lower: &[f64], v: &[f64]) -> f64 {
        let mut total = 0.0;
        for i in 0..v.len() {
            let y = v[i] + lower[i..].iter().zip(&v[..i]).map(|(a, b)| a * b).sum::<f64>();
            total += y * y;
        }
        total
    }
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut v = x[..18].to_vec();
        let first = length(x, &v);
        v[3] = 0.01 * first;
        0.01 * length(x, &v)
    }
    agrees!(f, at points(36));
}

#[test]
fn a_divisor_may_be_too_small_to_have_a_reciprocal() {
    #[differentiable(wrt(b))]
    fn f(a: f64, b: f64) -> f64 {
        a / b
    }
    let (a, b) = (f64::MIN_POSITIVE / 2f64.powi(40), f64::MIN_POSITIVE / 16.0);
    assert_eq!(f::grad(a, b), -(a / b) / b);
}

#[test]
fn a_call_is_fused_if_nothing_reads_what_it_leaves_in_a_buffer() {
    #[differentiable]
    fn smooth(buffer: &mut [f64], by: f64) -> f64 {
        for i in 1..buffer.len() {
            buffer[i] += by * buffer[i - 1];
        }
        buffer[0] * buffer[buffer.len() - 1]
    }
    #[differentiable]
    fn linear(x: &[f64]) -> f64 {
        let mut buffer = x.to_vec();
        let before: f64 = buffer.iter().map(|v| v.sin()).sum();
        before + smooth(&mut buffer, x[1]) + 3.0 * smooth(&mut buffer, x[2])
    }
    #[differentiable]
    fn curved(x: &[f64]) -> f64 {
        let mut buffer = x.to_vec();
        smooth(&mut buffer, x[1]).sin()
    }
    agrees!(linear);
    agrees!(curved);
}

#[test]
fn a_slope_that_the_function_computes_anyway_is_reused() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut y = x[0];
        for &v in x {
            let (sin, cos) = y.sin_cos();
            y = if v > x[1] { cos * sin.cosh() - sin.sinh() } else { v * v.cos() - y.exp_m1() / y.exp() + sin };
        }
        y
    }
    agrees!(f);
}

#[test]
fn a_search_finds_its_winners_in_any_block() {
    #[differentiable]
    fn spread(x: &[f64]) -> f64 {
        let (mut largest, mut smallest) = (f64::NEG_INFINITY, f64::INFINITY);
        for &v in x {
            largest = largest.max(v);
        }
        for &v in x {
            if v < smallest {
                smallest = v;
            }
        }
        largest - smallest
    }
    for (first, tie, low) in [(0, 99, 64), (31, 32, 63), (40, 95, 96), (64, 65, 33)] {
        let (mut x, mut wanted) = ([0.0; 100], vec![0.0; 100]);
        (x[first], x[tie], x[low], x[50]) = (2.0, 2.0, -1.0, f64::NAN);
        (wanted[first], wanted[tie], wanted[low]) = (0.5, 0.5, -1.0);
        assert_eq!(spread::value_and_grad(&x), (3.0, wanted));
    }
}

#[test]
fn a_late_seed_scales_only_what_its_loop_has_added() {
    #[differentiable(wrt(x, y))]
    fn spread(x: &[f64], y: &[f64], weights: &[f64]) -> f64 {
        let mut sum = 0.0;
        for i in 0..x.len() {
            sum += weights[i] * (x[i] * y[i]).exp();
        }
        sum.ln()
    }
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let weights = [0.5, 1.0, 2.0];
        // The second call finds the first one's gradient in one of its slots.
        spread(&x[..3], &[0.3, 0.2, 0.1], &weights) + 2.0 * spread(&x[1..4], &x[3..], &weights)
    }
    agrees!(f);
}
