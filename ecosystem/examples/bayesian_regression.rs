//! Samples the posterior of a straight line and its noise with `nuts-rs`.

use std::collections::HashMap;

use nuts_rs::rand::{Rng, RngExt, SeedableRng, rngs::StdRng};
use nuts_rs::{Chain, CpuLogpFunc, CpuMath, CpuMathError, DiagNutsSettings, HasDims, LogpError, Settings};
use paladium::differentiable;

/// The logarithm of the posterior, less a constant. The noise is sampled as its logarithm, and every prior is N(0, 10²).
#[differentiable(wrt(theta))]
fn log_posterior(theta: &[f64], points: &[(f64, f64)]) -> f64 {
    let (slope, offset, log_noise) = (theta[0], theta[1], theta[2]);
    let prior: f64 = theta.iter().map(|t| -0.5 * (t / 10.0).powi(2)).sum();
    let misfit: f64 = points.iter().map(|(x, y)| (y - slope * x - offset).powi(2)).sum();
    prior - 0.5 * misfit * (-2.0 * log_noise).exp() - points.len() as f64 * log_noise
}

struct Regression(Vec<(f64, f64)>);

impl CpuLogpFunc for Regression {
    type LogpError = Never;
    type ExpandedVector = Vec<f64>;
    type FlowParameters = ();

    fn dim(&self) -> usize {
        3
    }

    fn logp(&mut self, theta: &[f64], gradient: &mut [f64]) -> Result<f64, Never> {
        Ok(log_posterior::value_and_grad_into(theta, &self.0, gradient))
    }

    fn expand_vector<R: Rng + ?Sized>(&mut self, _: &mut R, theta: &[f64]) -> Result<Vec<f64>, CpuMathError> {
        Ok(theta.to_vec())
    }
}

impl HasDims for Regression {
    fn dim_sizes(&self) -> HashMap<String, u64> {
        HashMap::from([("unconstrained_parameter".into(), 3)])
    }
}

#[derive(Debug, thiserror::Error)]
enum Never {}

impl LogpError for Never {
    fn is_recoverable(&self) -> bool {
        false
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut rng = StdRng::seed_from_u64(1);
    let mut noise = || 0.5 * ((0..12).map(|_| rng.random::<f64>()).sum::<f64>() - 6.0);
    let points = (0..200).map(|at| at as f64 / 50.0 - 2.0).map(|x| (x, 2.0 * x - 1.0 + noise())).collect();

    let settings = DiagNutsSettings { num_tune: 300, ..Default::default() };
    let mut chain = settings.new_chain(0, CpuMath::new(Regression(points)), &mut rng)?;
    chain.set_position(&[0.0; 3])?;
    let draws = (0..1000).map(|_| chain.draw().map(|(theta, _)| theta)).collect::<Result<Vec<_>, _>>()?.split_off(300);

    for (at, (name, truth)) in [("slope", 2.0), ("offset", -1.0), ("log noise", 0.5_f64.ln())].into_iter().enumerate() {
        let average =
            |of: &dyn Fn(f64) -> f64| draws.iter().map(|theta| of(theta[at])).sum::<f64>() / draws.len() as f64;
        let mean = average(&|draw| draw);
        let deviation = average(&|draw| (draw - mean).powi(2)).sqrt();
        println!("{name}: {mean:.3} ± {deviation:.3}, and in truth {truth:.3}");
        assert!((mean - truth).abs() < 4.0 * deviation && (0.02..0.08).contains(&deviation));
    }
    Ok(())
}
