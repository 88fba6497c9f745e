//! `f32`, `f64`, their aliases, casts, conversions and constants.

use paladium::prelude::*;

#[test]
fn single_precision() {
    #[differentiable]
    fn narrow(a: f32, v: &[f32]) -> f32 {
        v.iter().map(|t| (a * t).sin()).sum::<f32>() + f32::exp(-a * a)
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let v: Vec<f32> = x[1..].iter().map(|&t| t as f32).collect();
        narrow(x[0] as f32, &v) as f64
    }
    agrees!(f, in f32);
}

#[test]
fn mixed_precision() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let low = x[0] as f32 * 1.5 + (x[1] * x[2]) as f32;
        let wide: f64 = low.into();
        wide * x[3] + f64::from(low.cos()) + (low as f64 as f32 * 2f32) as f64
    }
    agrees!(f, in f32);
}

#[test]
fn aliases() {
    type Real = f64;
    type Triple = [Real; 3];
    type Signal = Vec<Real>;
    #[differentiable]
    fn energy(v: Triple, s: &Signal, k: Real) -> Real {
        let mut e: Real = 0.0;
        for i in 0..3 {
            e += Real::sin(v[i]) * s[i] * k + i as Real;
        }
        e
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let signal: Signal = x[3..].to_vec();
        energy([x[0], x[1], x[2]], &signal, x[0] as Real)
    }
    agrees!(f);
}

#[test]
fn alias_of_f32() {
    type Real = f32;
    #[differentiable]
    fn bump(t: Real) -> Real {
        (-t * t).exp() * 2.0 + Real::EPSILON
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        f64::from(bump(x[0] as Real)) * x[1]
    }
    agrees!(f, in f32);
}

#[test]
fn alias_inside_the_body() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        type Real = f64;
        let y: Real = x[0] * x[1];
        Real::max(y, x[2]) * Real::from(3u8)
    }
    agrees!(f);
}

#[test]
fn integers_to_floats() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (n, small, flag) = (x.len(), 3_i16, x[0] > 0.0);
        let four: f64 = 4_u32.into();
        x[0] * n as f64
            + x[1] * f64::from(small)
            + x[2] * f64::from(u8::from(flag))
            + four * x[3]
            + (flag as i32 - 2) as f64 * x[4]
    }
    agrees!(f);
}

#[test]
fn floats_to_integers() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (cell, degree) = (x[2].abs() as usize, x[1].round() as i32);
        x[cell] * (x[2] - cell as f64) + x[0].powi(degree) + (x[3] as i64 % 2) as f64
    }
    agrees!(f);
}

#[test]
#[allow(clippy::clone_on_copy, clippy::unnecessary_cast, clippy::useless_conversion)]
fn identity_conversions() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let a: f64 = x[0].into();
        f64::from(x[1]) * a + (x[2] as f64) * Into::<f64>::into(x[3]) + x[4].clone() * x[5].to_owned()
    }
    agrees!(f);
}

#[test]
#[allow(clippy::neg_multiply)]
fn literals() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (half, big) = (0.5, 1_000.0);
        let scale = 2.;
        x[0] * half + x[1] / big + 1e-1 * x[2] * scale + 3f64 * x[3] - 2.5_f64.sqrt() * x[4] + -1.0 * x[5]
    }
    agrees!(f);
}

#[test]
fn constants_and_statics() {
    use std::f64::consts::{self, PI};
    const GRAVITY: f64 = 9.81;
    const WEIGHTS: [f64; 3] = [0.2, 0.3, 0.5];
    const TAPS: &[f64] = &[1.0, -2.0, 1.0];
    static OFFSET: f64 = 0.25;

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        const STEPS: usize = 3;
        let mut y = (PI * x[0]).sin() * GRAVITY + consts::E * x[1] + std::f64::consts::LN_2 * x[2];
        for i in 0..STEPS {
            y += WEIGHTS[i] * x[i] * y.cos() + TAPS[i] * x[i + 3] + OFFSET;
        }
        y.min(f64::MAX) + f64::EPSILON * x[0] + GRAVITY.sqrt() * x[5] + const { 2.0 * PI } * x[4]
    }
    agrees!(f);
}

#[test]
fn associated_constants_of_a_plain_type() {
    struct Earth;
    impl Earth {
        const RADIUS: f64 = 6.371;
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        Earth::RADIUS / (Earth::RADIUS + x[0]).powi(2)
    }
    agrees!(f);
}

#[test]
fn borrowed_scalars() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let product = &(x[0] * x[1]);
        let twice = &&x[2];
        *product * **twice + twice.sin()
    }
    agrees!(f);
}

#[test]
fn gradient_in_f32_has_type_f32() {
    #[differentiable]
    fn f(x: f32, v: &[f32]) -> f32 {
        x * x * v[0] + v[1] / x
    }
    let (value, grads): (f32, (f32, Vec<f32>)) = f::value_and_grad(2.0, &[3.0, 8.0]);
    assert_eq!((value, grads), (16.0, (10.0, vec![4.0, 0.5])));
}

#[test]
fn each_parameter_keeps_its_precision() {
    #[differentiable]
    fn f(low: f32, high: f64) -> f64 {
        f64::from(low * low) * high
    }
    assert_eq!(f::grad(3.0, 0.5), (3.0_f32, 9.0_f64));
}
