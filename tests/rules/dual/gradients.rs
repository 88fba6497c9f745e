//! Generated gradients on duals, whose slopes are second and third derivatives.

use std::iter::Sum;

use num_traits::Float;
use paladium::prelude::*;
use paladium::{Dual, Scalar, math};

use super::{Second, assert_close, parts};

const POINT: [f64; 4] = [0.7, -1.2, 0.4, 1.9];
const DIRECTION: [f64; 4] = [0.3, 1.0, -0.8, 0.5];
const DATA: [f64; 5] = [0.5, -1.0, 2.0, 0.25, 1.5];

/// A gradient in each of the types that it is checked in.
type Gradient<T> = fn(&[T]) -> Vec<T>;

/// Checks each order against central differences of the one below it.
#[track_caller]
fn check(point: &[f64], plain: Gradient<f64>, first: Gradient<Dual>, second: Gradient<Second>) {
    const STEP: f64 = 1e-5;
    let moved = |by: f64| point.iter().zip(DIRECTION).map(move |(x, dx)| Dual::new(x + by * dx, dx));
    let gradient = |by| plain(&Vec::from_iter(moved(by).map(|x| x.value)));
    let product = |by| Vec::from_iter(first(&Vec::from_iter(moved(by))).iter().map(|entry| entry.slope));
    let differences = |f: &dyn Fn(f64) -> Vec<f64>| {
        Vec::from_iter(f(STEP).iter().zip(f(-STEP)).map(|(above, below)| (above - below) / (2.0 * STEP)))
    };
    let nested = second(&Vec::from_iter(moved(0.0).map(|x| Dual::new(x, Dual::constant(x.slope)))));
    let part = |of: fn(&Second) -> f64| Vec::from_iter(nested.iter().map(of));

    assert!(product(0.0).iter().any(|entry| entry.abs() > 1e-3), "the function has no curvature to check");
    assert_close(&part(|entry| entry.value.value), &gradient(0.0), 1e-13);
    assert_close(&product(0.0), &differences(&gradient), 1e-7);
    assert_close(&part(|entry| entry.slope.value), &product(0.0), 1e-13);
    assert_close(&part(|entry| entry.slope.slope), &differences(&product), 1e-7);
}

macro_rules! check {
    (|$x:ident| $gradient:expr) => {
        check!(|$x| $gradient, POINT)
    };
    (|$x:ident| $gradient:expr, $point:expr) => {
        check(&$point, |$x| $gradient, |$x| $gradient, |$x| $gradient)
    };
}

#[test]
fn loops_that_use_the_tape() {
    #[differentiable]
    fn f<T: Float>(x: &[T]) -> T {
        let mut state = x.to_vec();
        for i in 1..state.len() {
            state[i] = (state[i - 1] * state[i]).sin() + x[0] / state[i];
        }
        let mut product = T::one();
        let mut at = 0;
        while at < state.len() {
            product = (product * state[at]).tanh().max(x[1]);
            at += 1;
        }
        product
    }
    check!(|x| f::grad(x));
}

#[differentiable(wrt(w))]
fn root_mean_square<T: Float>(w: &[T], data: &[f64]) -> T {
    let mut total = T::zero();
    for &t in data {
        let t = T::from(t).unwrap();
        total = total + ((w[0] * t + w[1]).tanh() * w[2] - w[3] * t).powi(2);
    }
    (total / T::from(data.len()).unwrap()).sqrt()
}

/// Its gradient is scaled after the loop, by a factor that has a slope of its own.
#[test]
fn a_fused_root_mean_square() {
    check!(|w| root_mean_square::grad(w, &DATA));
}

#[test]
fn calls_and_a_reused_buffer() {
    #[differentiable]
    fn fill<T: Float>(out: &mut [T], x: &[T], k: f64) {
        for (out, &x) in out.iter_mut().zip(x) {
            *out = (x * T::from(k).unwrap()).cos();
        }
    }

    #[differentiable]
    fn f<T: Float + Sum>(x: &[T]) -> T {
        let mut buffer = vec![T::zero(); x.len()];
        let mut total = T::zero();
        for k in DATA {
            fill(&mut buffer, x, k);
            total = total + buffer.iter().map(|&item| item * item).sum::<T>().ln();
        }
        total * root_mean_square(x, &DATA).exp()
    }
    check!(|x| f::grad(x));
}

#[test]
fn the_math_module() {
    #[differentiable]
    fn f<T: Scalar>(x: &[T]) -> T {
        let slices = math::logsumexp(x) * math::norm(x) + math::dot(&math::softmax(x), x) * x[math::argmax(x)];
        let smooth = math::sigmoid(x[0]) * math::softplus(x[1]) + math::erf(x[2]) * math::erfc(x[0]) * math::relu(x[3]);
        let special = math::gamma(x[0]) * math::lgamma(x[3]) + math::digamma(x[2]) * math::ln_beta(x[0], x[3]);
        slices + smooth + special * math::normal_cdf(x[1])
    }
    check!(|x| f::grad(x));
}

#[test]
fn derived_types_and_their_methods() {
    #[derive(Clone, Differentiable)]
    struct Wave<T> {
        weights: Vec<T>,
        phase: T,
    }

    #[differentiable(wrt(wave))]
    fn f<T: Float>(wave: &Wave<T>, data: &[f64]) -> T {
        let mut total = T::zero();
        for &t in data {
            total = total + (wave.weights[0] * T::from(t).unwrap() + wave.phase).sin().powi(2) * wave.weights[1].exp();
        }
        total.sqrt()
    }
    check!(|x| {
        let gradient = f::grad(&Wave { weights: x[..2].to_vec(), phase: x[2] }, &DATA);
        vec![gradient.weights[0], gradient.weights[1], gradient.phase]
    });
}

/// At a minimum every adjoint has the value zero, and the curvature is all in their slopes.
#[test]
fn an_adjoint_whose_value_is_zero_still_counts() {
    fn wave_vjp<T: Float>(x: T, _: &T, dy: T) -> T {
        dy * x.cos()
    }

    #[differentiable(vjp = wave_vjp)]
    fn wave<T: Float>(x: T) -> T {
        x.sin()
    }

    #[differentiable]
    fn f<T: Float>(x: &[T]) -> T {
        wave(x[0] + x[1]).powi(2) + (x[2].exp() - x[3].cos()).powi(2)
    }
    check!(|x| f::grad(x), [0.0; 4]);
}

#[test]
fn an_infinite_slope_is_guarded() {
    #[differentiable]
    fn f<T: Float>(x: T, y: T) -> T {
        x * x * x + T::zero() * y.sqrt()
    }
    let (dx, dy) = f::grad(Dual::variable(2.0), Dual::variable(0.0));
    assert_eq!([dx, dy].map(parts), [(12.0, 12.0), (0.0, 0.0)]);
}

#[test]
fn a_passive_dual_gives_mixed_derivatives() {
    #[differentiable(wrt(x, k))]
    fn f<T: Float>(x: T, p: T, k: f64) -> T {
        x * x * p * p * T::from(k).unwrap()
    }
    let (dx, dk) = f::grad(Dual::constant(3.0), Dual::variable(2.0), 0.5);
    assert_eq!((parts(dx), dk), ((12.0, 12.0), 36.0));
}

#[test]
fn duals_of_f32_go_on_the_tape() {
    let point = POINT.map(|x| Dual::variable(x as f32));
    let single = Vec::from_iter(math::softmax::vjp(&point, point.to_vec()).1.iter().map(|dx| f64::from(dx.slope)));
    let point = POINT.map(Dual::variable);
    let double = Vec::from_iter(math::softmax::vjp(&point, point.to_vec()).1.iter().map(|dx| dx.slope));
    assert_close(&single, &double, 1e-5);
}
