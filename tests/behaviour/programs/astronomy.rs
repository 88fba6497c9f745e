//! Orbits.

use std::f64::consts::{PI, TAU};

use paladium::prelude::*;

#[derive(Clone, Copy, Debug, Differentiable)]
struct Planet {
    period: f64,
    amplitude: f64,
    eccentricity: f64,
    periastron: f64,
}

#[derive(Debug)]
struct NoConvergence {
    iterations: u32,
}

#[differentiable]
fn eccentric_anomaly(mean: f64, e: f64) -> Result<f64, NoConvergence> {
    let mean = mean.rem_euclid(TAU);
    let mut anomaly = if e < 0.8 { mean } else { PI };
    for _ in 0..50 {
        let (sin, cos) = anomaly.sin_cos();
        let step = (anomaly - e * sin - mean) / (1.0 - e * cos);
        anomaly -= step;
        if step.abs() < 1e-14 {
            return Ok(anomaly);
        }
    }
    Err(NoConvergence { iterations: 50 })
}

#[differentiable]
impl Planet {
    fn velocity(&self, time: f64) -> Result<f64, NoConvergence> {
        let Self { period, amplitude, eccentricity: e, periastron } = *self;
        let half = eccentric_anomaly(TAU * time / period, e)? / 2.0;
        let angle = 2.0 * f64::atan2((1.0 + e).sqrt() * half.sin(), (1.0 - e).sqrt() * half.cos());
        Ok(amplitude * ((angle + periastron).cos() + e * periastron.cos()))
    }
}

#[test]
fn the_likelihood_of_radial_velocities() {
    const SEEN: [(f64, f64, f64); 4] = [(0.3, 1.2, 0.4), (1.1, -0.4, 0.5), (2.6, 0.9, 0.3), (4.2, -1.5, 0.6)];

    #[differentiable]
    fn likelihood(theta: &[f64]) -> f64 {
        let [jitter, offset, rest @ ..] = theta else { panic!("too few parameters") };
        let planets: Vec<_> = rest
            .chunks_exact(2)
            .zip(1..)
            .map(|(p, n)| Planet {
                period: f64::from(n) * 3.0 + p[0].sin(),
                amplitude: p[1],
                eccentricity: 0.5 * p[0].tanh().powi(2),
                periastron: p[1].to_radians(),
            })
            .collect();
        let mut total = 0.0;
        for (time, seen, error) in SEEN {
            let model = match planets.iter().map(|planet| planet.velocity(time)).sum::<Result<f64, _>>() {
                Ok(velocity) => velocity + offset,
                Err(NoConvergence { iterations }) => panic!("no root in {iterations} steps"),
            };
            let variance = error * error + jitter * jitter;
            total -= 0.5 * ((seen - model).powi(2) / variance + (TAU * variance).ln());
        }
        total
    }
    agrees!(likelihood);
}
