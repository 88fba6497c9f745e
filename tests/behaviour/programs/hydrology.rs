//! Rainfall and runoff.

use paladium::prelude::*;

#[derive(Clone, Copy)]
struct Weather {
    rain: f64,
    evaporation: f64,
    flow: Option<f64>,
}

#[differentiable]
fn hydrograph(base: f64) -> Vec<f64> {
    let curve = |t: usize| (t as f64 / base).min(1.0).powf(2.5);
    (1..=base.ceil() as usize).map(|t| curve(t) - curve(t - 1)).collect()
}

#[differentiable(wrt(params))]
fn simulate(params: [f64; 4], days: &[Weather]) -> Vec<f64> {
    let [capacity, exchange, routing, base] = params;
    let weights = hydrograph(base);
    let mut pending = vec![0.0; weights.len()];
    let (mut soil, mut store) = (0.3 * capacity, 0.5 * routing);
    days.iter()
        .map(|&Weather { rain, evaporation, .. }| {
            let full = soil / capacity;
            let t = ((rain - evaporation).abs() / capacity).tanh();
            let mut runoff = if rain > evaporation {
                let kept = capacity * (1.0 - full * full) * t / (1.0 + full * t);
                soil += kept;
                rain - evaporation - kept
            } else {
                soil -= soil * (2.0 - full) * t / (1.0 + (1.0 - full) * t);
                0.0
            };
            let seepage = soil * (1.0 - (1.0 + (4.0 * soil / (9.0 * capacity)).powi(4)).powf(-0.25));
            soil -= seepage;
            runoff += seepage;
            pending.rotate_left(1);
            *pending.last_mut().unwrap() = 0.0;
            for (slot, weight) in std::iter::zip(&mut pending, &weights) {
                *slot += weight * runoff;
            }
            store = f64::max(0.0, store + pending[0] + exchange * (store / routing).powf(3.5));
            let flow = store * (1.0 - (1.0 + (store / routing).powi(4)).sqrt().sqrt().recip());
            store -= flow;
            flow
        })
        .collect()
}

#[differentiable]
fn moments(values: impl IntoIterator<Item = f64>) -> (f64, f64) {
    let (mut count, mut mean, mut squares) = (0u32, 0.0, 0.0);
    for value in values {
        count += 1;
        let delta = value - mean;
        mean += delta / count as f64;
        squares += delta * (value - mean);
    }
    (mean, (squares / count as f64).sqrt())
}

const DAYS: [Weather; 5] = [
    Weather { rain: 30.0, evaporation: 1.0, flow: Some(1.0) },
    Weather { rain: 0.0, evaporation: 3.0, flow: None },
    Weather { rain: 12.0, evaporation: 2.0, flow: Some(2.5) },
    Weather { rain: 1.0, evaporation: 2.5, flow: Some(1.5) },
    Weather { rain: 40.0, evaporation: 0.5, flow: Some(3.0) },
];

#[differentiable]
fn efficiency(x: &[f64]) -> f64 {
    let flows = simulate([100.0 + 10.0 * x[0], x[1], 40.0 + 5.0 * x[2], 2.5 + 0.1 * x[3]], &DAYS);
    let (modelled, seen): (Vec<f64>, Vec<f64>) =
        flows.iter().zip(&DAYS).filter_map(|(flow, day)| Some((flow * x[4] + x[5], day.flow?))).unzip();
    let (model, truth) = (moments(modelled.iter().copied()), moments(seen));
    1.0 - (model.0 / truth.0 - 1.0).hypot(model.1 / truth.1 - 1.0)
}

#[test]
fn the_efficiency_of_a_catchment_model() {
    agrees!(efficiency);
}
