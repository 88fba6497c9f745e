//! `grad!` of a closure that is named: a parameter, a variable or a function.

use paladium::prelude::*;

#[differentiable]
fn slope_at(f: impl Fn(f64) -> f64, x: f64) -> f64 {
    grad!(f, x)
}

#[differentiable]
fn newton_step<F: Fn(f64) -> f64>(f: &F, x: f64) -> f64 {
    x - f(x) / grad!(f, x)
}

#[differentiable]
fn cube(x: f64) -> f64 {
    x * x * x
}

#[test]
fn the_captures_of_a_closure_parameter_get_their_gradients() {
    #[differentiable]
    fn f(a: f64, x: f64) -> f64 {
        slope_at(|y| a * y * y * y, x)
    }
    assert_eq!(f(2.0, 3.0), 54.0);
    assert_eq!(f::value_and_grad(2.0, 3.0), (54.0, (27.0, 36.0)));
    assert_eq!(f::jvp(2.0, 3.0, (1.0, 10.0)), (54.0, 387.0));
}

#[test]
fn the_levels_never_mix_through_a_parameter() {
    #[differentiable]
    fn f(x: f64) -> f64 {
        x * slope_at(move |y| x + y, 1.0)
    }
    assert_eq!(f::value_and_grad(5.0), (5.0, 1.0));
}

#[test]
#[allow(clippy::useless_vec, reason = "the closure must capture what is not `Copy`")]
fn a_function_or_a_variable_is_passed() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let weights = vec![x[1], 2.0];
        let curve = |y: f64| weights[0] * y.exp() + weights[1] * y;
        let moved = newton_step(&curve, x[2]) + newton_step(&|y| y * y - x[3], 2.0) + newton_step(&cube, x[4]);
        slope_at(cube, x[0]) + slope_at(f64::sin, x[1]) + slope_at(curve, 0.5) + moved
    }
    agrees!(f, to first order);
}

#[test]
fn a_closure_is_passed_on() {
    #[differentiable(takes_grad(f))]
    fn solve(f: impl Fn(f64) -> f64, mut x: f64, steps: usize) -> f64 {
        for _ in 0..steps {
            x = newton_step(&f, x);
        }
        x
    }
    #[differentiable]
    fn root(a: f64) -> f64 {
        solve(|y| y * y - a, 1.0, 30)
    }
    let (value, slope) = root::value_and_grad(9.0);
    assert_eq!((value, root(9.0)), (3.0, 3.0));
    crate::assert_close(&[slope], &[1.0 / 6.0]);
}

#[test]
fn a_closure_of_a_sequence() {
    #[differentiable(wrt(energy, q))]
    fn descend<const STEPS: usize>(energy: &dyn Fn(&[f64]) -> f64, q: &[f64], rate: f64) -> f64 {
        let mut q = q.to_vec();
        for _ in 0..STEPS {
            let forces = grad!(energy, &q);
            q.iter_mut().zip(&forces).for_each(|(q, force)| *q -= rate * force);
        }
        energy(&q)
    }
    #[differentiable]
    fn pull(potential: fn([f64; 2]) -> f64, at: [f64; 2]) -> f64 {
        let [dx, dy] = grad!(potential, at);
        dx * dx + dy
    }
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let stiffness = x[0];
        let settled = descend::<2>(&|q| stiffness * (q[0] - q[1]).powi(2) + q[2].sin(), &x[1..4], 0.1);
        settled + pull(|[u, v]| u * v.sin(), [x[4], x[0]])
    }
    agrees!(f, to first order);
}

#[test]
fn a_variable_or_a_function_is_named_in_grad() {
    #[differentiable]
    fn f(a: f64, x: f64) -> f64 {
        let curve = |y: f64| a * y * y;
        grad!(curve, x) + grad!(cube, a)
    }
    assert_eq!(f(2.0, 3.0), 24.0);
    assert_eq!(f::grad(2.0, 3.0), (18.0, 4.0));
}
