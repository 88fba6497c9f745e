//! Differentiates the solution of Kepler's equation, without differentiating the solver.
//!
//! Bisection only compares its inputs, so its own derivative is zero. The implicit function theorem gives the true one:
//! where `g(root, p) = 0`, the root moves by `-g_p / g_root`.

use paladium::prelude::*;

/// Kepler's equation, which is zero at the eccentric anomaly.
#[differentiable]
fn kepler(anomaly: f64, mean: f64, eccentricity: f64) -> f64 {
    anomaly - eccentricity * anomaly.sin() - mean
}

/// The root of [`kepler`], for an eccentricity below 1.
#[differentiable(vjp = anomaly_vjp)]
fn anomaly(mean: f64, eccentricity: f64) -> f64 {
    let (mut low, mut high) = (mean - 1.0, mean + 1.0);
    for _ in 0..60 {
        let middle = low.midpoint(high);
        if kepler(middle, mean, eccentricity) < 0.0 { low = middle } else { high = middle }
    }
    low.midpoint(high)
}

fn anomaly_vjp(mean: f64, eccentricity: f64, &root: &f64, dy: f64) -> (f64, f64) {
    let (in_root, in_mean, in_eccentricity) = kepler::grad(root, mean, eccentricity);
    (-dy * in_mean / in_root, -dy * in_eccentricity / in_root)
}

/// The squared error of an orbit's distances from its star, each seen at a mean anomaly.
#[differentiable(wrt(eccentricity))]
fn misfit(eccentricity: f64, seen: &[(f64, f64)]) -> f64 {
    seen.iter().map(|&(mean, distance)| (distance_at(mean, eccentricity) - distance).powi(2)).sum()
}

/// In units of the semi-major axis.
#[differentiable]
fn distance_at(mean: f64, eccentricity: f64) -> f64 {
    1.0 - eccentricity * anomaly(mean, eccentricity).cos()
}

/// Recovers an eccentricity from eight distances.
fn fit(truth: f64) -> f64 {
    let seen: Vec<_> = (0..8).map(|at| 0.7 * f64::from(at)).map(|mean| (mean, distance_at(mean, truth))).collect();
    let mut eccentricity = 0.1;
    for _ in 0..60 {
        eccentricity.step(&misfit::grad(eccentricity, &seen), 0.05);
    }
    eccentricity
}

fn main() {
    println!("the anomaly and its gradient: {:?}", anomaly::value_and_grad(1.0, 0.6));
    println!("an eccentricity of 0.6, as fitted: {:.9}", fit(0.6));
}

#[test]
fn the_rule_agrees_with_finite_differences() {
    let at = (1.0, 0.6);
    paladium::check_gradient_of(|&(mean, eccentricity)| anomaly(mean, eccentricity), &at, &anomaly::grad(at.0, at.1))
        .unwrap();
}

#[test]
fn the_fit_finds_the_eccentricity() {
    assert!((fit(0.6) - 0.6).abs() < 1e-9);
}
