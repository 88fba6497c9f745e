//! Functions generic over a float type or a size.

use std::fmt::Debug;
use std::iter::Sum;
use std::ops::AddAssign;

use num_traits::{Float, FloatConst, FromPrimitive, NumAssign};
use paladium::prelude::*;

#[test]
fn float_bound() {
    #[differentiable]
    fn wave<T: Float>(a: T, b: T) -> T {
        (a * b).sin() / (T::one() + b.powi(2)) - a.max(T::zero()) + T::exp(-a) + Float::tanh(b) + T::epsilon()
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        wave(x[0], x[1]) * wave::<f64>(x[2], 0.3)
    }
    agrees!(f);
}

#[test]
fn one_generic_function_in_both_precisions() {
    #[differentiable]
    fn f<T: Float>(x: T, v: &[T]) -> T {
        x * x * v[0]
    }
    assert_eq!(f::grad(3.0_f64, &[2.0]), (12.0, vec![9.0]));
    assert_eq!(f::grad(3.0_f32, &[2.0]), (12.0, vec![9.0]));
}

#[test]
fn further_bounds_in_a_where_clause() {
    #[differentiable]
    fn variance<T>(v: &[T]) -> T
    where
        T: Float + Sum + AddAssign + Debug + Send + 'static,
    {
        let n = T::from(v.len()).unwrap();
        let mean = v.iter().copied().sum::<T>() / n;
        let mut total = T::zero();
        for &t in v {
            total += (t - mean) * (t - mean);
        }
        assert!(total >= T::zero(), "negative: {total:?}");
        total / n
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        variance(x)
    }
    agrees!(f);
}

#[test]
fn conversions_of_constants() {
    #[differentiable]
    fn g<T: Float + FromPrimitive + FloatConst + NumAssign>(mut t: T) -> T {
        t *= T::from_f64(0.5).unwrap();
        t -= T::from_usize(2).expect("a small integer");
        (t * T::PI()).cos() * T::from(1.5).unwrap()
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        g(x[0]) * x[1]
    }
    agrees!(f);
}

#[test]
fn conversions_carry_derivatives() {
    #[differentiable]
    fn g<T: Float + FromPrimitive>(t: T, k: f64) -> f64 {
        let scaled = t * T::from(k).unwrap() + T::from_f64(k * k).unwrap();
        scaled.sin().to_f64().unwrap() * k
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        g(x[0], x[1])
    }
    agrees!(f);
}

#[test]
fn into_and_from_bounds() {
    #[differentiable]
    fn g<T: Float + Into<f64> + From<f32>>(t: T) -> f64 {
        let half: T = 0.5_f32.into();
        let wide: f64 = (t * t * half).into();
        wide.sin()
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        g(x[0] * x[1])
    }
    agrees!(f);
}

#[test]
fn two_float_parameters() {
    #[differentiable]
    fn g<A: Float, B: Float>(a: A, b: B) -> B {
        B::from(a * a).unwrap() * b
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        g(x[0] as f32, x[1])
    }
    agrees!(f, in f32);
}

#[test]
fn subtrait_of_float() {
    trait Real: Float + Default {}
    impl Real for f64 {}
    #[differentiable]
    fn g<R: Real>(v: &[R]) -> R {
        v.iter().fold(R::default(), |sum, &t| sum.mul_add(v[0], t.cos()))
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        g(x)
    }
    agrees!(f);
}

#[test]
fn generic_calls_generic_with_buffers() {
    #[differentiable]
    fn square<T: Float>(t: T) -> T {
        t * t
    }

    #[differentiable]
    fn running<T: num_traits::Float>(v: &[T]) -> Vec<T> {
        let mut out = vec![T::one(); v.len()];
        for i in 1..v.len() {
            out[i] = out[i - 1].sin() + square(v[i]);
        }
        out
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        running(x).into_iter().fold(f64::neg_infinity(), Float::max)
    }
    agrees!(f);
}

#[test]
fn const_generic_sizes() {
    #[differentiable]
    fn apply<const R: usize, const C: usize>(m: &[[f64; C]; R], v: [f64; C]) -> [f64; R] {
        let mut out = [0.0; R];
        for i in 0..R {
            for j in 0..C {
                out[i] += m[i][j] * v[j] / C as f64;
            }
        }
        out
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let [a, b] = apply(&[[x[0], x[1], 1.0], [x[2], 2.0, x[0]]], [x[3], x[4], x[5]]);
        a * b
    }
    agrees!(f);
}

#[test]
fn const_generics_named_at_the_call() {
    #[differentiable]
    fn power<const N: i32, const NEGATE: bool>(t: f64) -> f64 {
        if NEGATE { -t.powi(N) } else { t.powi(N) }
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        power::<3, true>(x[0]) + power::<{ 1 - 3 }, false>(x[1])
    }
    agrees!(f);
}

#[test]
fn const_generic_gradient_is_an_array() {
    #[differentiable]
    fn f<T: Float, const N: usize>(v: [T; N]) -> T {
        v.iter().fold(T::zero(), |sum, &t| sum + t * t)
    }
    assert_eq!(f::grad([1.0_f32, 2.0, 3.0]), [2.0, 4.0, 6.0]);
}

#[test]
fn lifetimes() {
    #[differentiable]
    fn g<'a, 'b: 'a>(a: &'a [f64], b: &'b [f64], _label: &'static str) -> f64 {
        a[0] * b[1]
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        g(x, &x[2..], "pair")
    }
    agrees!(f);
}

#[test]
fn passive_type_parameters() {
    #[differentiable(wrt(t))]
    fn g<K: AsRef<str>>(t: f64, key: K, shift: impl Into<f64>) -> f64 {
        (t * key.as_ref().len() as f64 + shift.into()).sin()
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        g(x[0], "abc", 2_u8) * g(x[1], String::from("z"), 0.5_f32)
    }
    agrees!(f);
}
