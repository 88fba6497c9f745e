//! Functions that take derivatives themselves, and are differentiated.

use num_traits::Float;
use paladium::prelude::*;

use crate::jvp::{Line, line};
use crate::{assert_close, assert_jacobian, effect, once, point};

#[differentiable]
fn energy(q: &[f64], stiffness: f64, power: i32) -> f64 {
    q.windows(2).map(|pair| stiffness * (pair[1] - pair[0]).powi(power) + pair[0].sin()).sum()
}

#[differentiable]
fn noisy_energy(q: &[f64], stiffness: f64) -> f64 {
    effect();
    energy(q, stiffness, 4)
}

#[differentiable]
impl Line {
    #[passive]
    fn slope_at(&self, at: f64) -> f64 {
        grad!(|x: f64| self.slope * x * x + self.at(x), at)
    }

    fn stiffness(&self, at: f64) -> f64 {
        const SCALE: f64 = 2.0;
        grad!(|x: f64| SCALE * self.slope * x * x, at)
    }
}

#[test]
fn the_squared_norm_of_a_gradient() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (forces, slope): (Vec<f64>, f64) = energy::grad(&x[1..], 0.01 * x[0], 4);
        (forces.iter().map(|force| force * force).sum::<f64>() + slope).ln()
    }
    agrees!(f, to first order);
}

#[test]
fn a_gradient_with_its_value_in_a_loop_that_changes_the_point() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (mut q, mut total) = (x.to_vec(), 0.0);
        for step in 0..3 {
            let (value, (forces, _)): (f64, (Vec<f64>, f64)) = energy::value_and_grad(&q, 0.1 * q[step].cos(), 2);
            for (q, force) in q.iter_mut().zip(&forces) {
                *q -= 0.2 * force;
            }
            total = 0.5 * total + value;
        }
        total
    }
    agrees!(f, to first order);
}

#[test]
fn a_scalar_gradient_whose_adjoint_is_known() {
    #[differentiable]
    fn wave<T: Float>(x: T) -> T {
        (x * x).sin()
    }
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut total = 0.0;
        for &x in x {
            total += wave::grad(x);
        }
        total
    }
    agrees!(f, to first order);
}

#[test]
fn an_inner_function_has_its_effects_once() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (value, (forces, slope)): (f64, (Vec<f64>, f64)) = noisy_energy::value_and_grad(x, x[0]);
        forces[1] * slope + value * value
    }
    #[differentiable]
    fn g(x: &[f64]) -> f64 {
        let (value, slope): (f64, f64) = noisy_energy::jvp(x, 0.5, (x, x[1]));
        value * slope
    }
    let x = point(4);
    let gradients = [once(|| f::grad(&x)), once(|| g::grad(&x))];
    assert_jacobian(&once(|| f::jacobian(&x)), |x| vec![f(x)], &x);
    assert_jacobian(&once(|| g::jacobian(&x)), |x| vec![g(x)], &x);
    assert_close(&gradients.concat(), &[f::jacobian(&x).into_vec(), g::jacobian(&x).into_vec()].concat());
    let slopes = [once(|| f::jvp(&x, &x)).1, once(|| g::jvp(&x, &x)).1];
    assert_close(&slopes, &gradients.map(|gradient| paladium::math::dot(&gradient, &x)));
}

#[test]
fn a_residual_that_contains_a_jvp() {
    #[differentiable]
    fn curve(t: f64, weights: &[f64]) -> [f64; 2] {
        [(weights[0] * t).tanh() * weights[1], (weights[2] * t * t).cos()]
    }
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (zeros, mut loss) = (vec![0.0; 3], 0.0);
        for &t in &x[3..] {
            let (u, velocity): ([f64; 2], [f64; 2]) = curve::jvp(t, &x[..3], (t * x[0], &zeros));
            loss += (velocity[0] + u[1]).powi(2) + velocity[1] * u[0];
        }
        0.1 * loss
    }
    agrees!(f, to first order);
}

#[test]
fn a_jvp_along_a_slice_that_is_differentiated() {
    #[differentiable]
    fn squares(x: &[f64]) -> Vec<f64> {
        x.iter().map(|item| item * item * x[0]).collect()
    }
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (_, dots): (Vec<f64>, Vec<f64>) = squares::jvp(&x[..3], &x[3..]);
        dots[0] * dots[2].sin()
    }
    agrees!(f, to first order);
}

#[test]
fn the_jacobian_of_a_gradient_is_the_hessian() {
    #[differentiable]
    fn forces(q: &[f64]) -> Vec<f64> {
        energy::grad(q, 2.0, 3).0
    }
    #[differentiable]
    fn total(q: &[f64]) -> f64 {
        energy(q, 2.0, 3)
    }
    for size in [3, 11] {
        assert_close(forces::jacobian(&point(size)).as_slice(), total::hessian(&point(size)).as_slice());
    }
}

#[test]
fn methods_nest_by_their_suffixes() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let line = Line { slope: x[0], offsets: vec![x[1] * x[2]], scale: 0.5 };
        let (of_line, slope) = line.at_grad(x[3]);
        let (value, _) = line.at_value_and_grad(x[4]);
        of_line.slope * slope + value
    }
    agrees!(f, to first order);
    assert_eq!(line().at_grad(1.0).1, 7.0);
}

#[test]
fn a_function_of_a_module_may_be_called_grad() {
    mod field {
        #[paladium::differentiable]
        pub fn grad(x: f64) -> f64 {
            x * x * x
        }
    }
    #[differentiable]
    fn f(x: f64) -> f64 {
        field::grad(x)
    }
    assert_eq!((f::grad(2.0), f::hvp(2.0, 1.0)), (12.0, 12.0));
}

#[test]
fn a_closure_in_plain_code() {
    let (a, data, label) = (3.0, vec![1.0, 2.0, 4.0], String::from("kept"));
    assert_eq!(grad!(|x: f64| x * x * a, 2.0), 12.0);
    assert_eq!(grad!(|x: f32| if x > 0.0 { x.powi(3) } else { -x }, 2.0), 12.0);
    let slopes =
        grad!(|w: &[f64]| w.iter().zip(&data).map(|(w, x)| w * w * x).sum::<f64>() * label.len() as f64, &[1.0; 3]);
    assert_eq!(slopes, [8.0, 16.0, 32.0]);
    assert_eq!(grad!(|(x, y): (f64, f64)| x * y + energy(&data, x, 2), (2.0, 5.0)), (10.0, 2.0));
    assert_eq!(once(|| grad!(|x: f64| noisy_energy(&data, x), 1.0)), 17.0);
    assert_eq!((data.len(), label.as_str()), (3, "kept"));
}

#[test]
fn a_closure_whose_buffer_carries_a_value() {
    let slope = grad!(
        |x: f64| {
            let (mut buffer, mut total) = (vec![1.0; 2], 0.0);
            for _ in 0..3 {
                buffer[0] = x;
                total += buffer[0] * buffer[1];
                buffer[1] = x;
            }
            total
        },
        3.0
    );
    assert_eq!(slope, 13.0);
}

#[test]
fn a_closure_in_a_plain_method() {
    assert_eq!(line().slope_at(1.0), 11.0);
}

#[test]
fn the_levels_never_mix() {
    #[differentiable]
    fn f(x: f64) -> f64 {
        x * grad!(|y: f64| x + y, 1.0)
    }
    #[differentiable]
    fn g(x: f64) -> f64 {
        x * grad!(|y: f64| x * y * y, x)
    }
    assert_eq!((f::grad(5.0), f::jvp(5.0, 1.0)), (1.0, (5.0, 1.0)));
    assert_eq!((g::value_and_grad(3.0), g::jvp(3.0, 1.0)), ((54.0, 54.0), (54.0, 54.0)));
    assert_eq!(grad!(|x: f64| x * grad!(|y: f64| x + y, 1.0), 5.0), 1.0);
}

#[test]
fn a_closure_captures_what_the_outer_derivative_is_in() {
    #[differentiable]
    fn network(t: f64, weights: &[f64]) -> f64 {
        weights.chunks(2).map(|pair| pair[0] * (pair[1] * t).tanh()).sum()
    }
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (times, gains) = ([0.2, 0.5, 0.9], vec![x[0], 2.0]);
        let (mut loss, shift) = (0.0, 0.5);
        for (i, &t) in times.iter().enumerate() {
            let slope = grad!(|t: f64| network(t / (1.5 + x[1] * x[1]) + shift, x) * gains[i % 2], t);
            loss += (slope + network(t, x)).powi(2);
        }
        let forces: Vec<f64> = grad!(|q: &[f64]| energy(q, loss.sin(), 2), &x[2..]);
        0.1 * loss + forces[1]
    }
    agrees!(f, to first order);
}

#[test]
fn a_closure_in_a_generic_function_and_in_a_method() {
    #[differentiable]
    fn f<T: Float + paladium::Scalar>(x: T, y: T) -> T {
        grad!(|t: T| t * t * y, x) * x
    }
    assert_eq!(f::grad(2.0_f32, 3.0), (24.0, 8.0));
    let (of_line, of_point) = line().stiffness_grad(3.0);
    assert_eq!((of_line.slope, of_point), (12.0, 8.0));
}
