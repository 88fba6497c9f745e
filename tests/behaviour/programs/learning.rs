//! Statistics and machine learning.

use paladium::prelude::*;

#[differentiable]
fn softmax_in_place(v: &mut [f64]) {
    let top = v.iter().cloned().fold(f64::MIN, f64::max);
    let mut total = 0.0;
    for t in v.iter_mut() {
        *t = (*t - top).exp();
        total += *t;
    }
    v.iter_mut().for_each(|t| *t /= total);
}

#[test]
fn hidden_markov_forward_algorithm() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut transition = x[..4].to_vec();
        for row in transition.chunks_exact_mut(2) {
            softmax_in_place(row);
        }
        let heads: Vec<f64> = x[4..].iter().map(|z| 1.0 / (1.0 + (-z).exp())).collect();
        let mut alpha = vec![0.5; 2];
        let mut log_likelihood = 0.0;
        for toss in "HHTHTTTH".bytes() {
            alpha = (0..2)
                .map(|to| {
                    let arriving: f64 =
                        alpha.iter().zip(transition.iter().skip(to).step_by(2)).map(|(a, p)| a * p).sum();
                    arriving * if toss == b'H' { heads[to] } else { 1.0 - heads[to] }
                })
                .collect();
            let scale: f64 = alpha.iter().sum();
            for a in &mut alpha {
                *a /= scale;
            }
            log_likelihood += scale.ln();
        }
        log_likelihood
    }
    agrees!(f);
}

#[test]
fn causal_attention() {
    #[differentiable]
    fn layer_norm(v: &[f64]) -> Vec<f64> {
        let n = v.len() as f64;
        let mean = v.iter().sum::<f64>() / n;
        let variance = v.iter().map(|t| (t - mean).powi(2)).sum::<f64>() / n;
        v.iter().map(|t| (t - mean) / (variance + 0.1).sqrt()).collect()
    }

    #[differentiable]
    fn attend(queries: &[Vec<f64>], keys: &[Vec<f64>], values: &[Vec<f64>]) -> Vec<Vec<f64>> {
        let width = keys[0].len();
        let mut output = Vec::new();
        for (i, query) in queries.iter().enumerate() {
            let mut scores = vec![f64::NEG_INFINITY; keys.len()];
            for (score, key) in scores.iter_mut().zip(keys).take(i + 1) {
                *score = query.iter().zip(key).map(|(q, k)| q * k).sum::<f64>() / (width as f64).sqrt();
            }
            softmax_in_place(&mut scores);
            let mut mixed = vec![0.0; width];
            for (weight, value) in scores.into_iter().zip(values) {
                for (m, v) in mixed.iter_mut().zip(value) {
                    *m += weight * v;
                }
            }
            output.push(mixed);
        }
        output
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let embeddings: Vec<Vec<f64>> = x.chunks(3).map(<[f64]>::to_vec).collect();
        let tokens: Vec<Vec<f64>> = [0, 1, 1, 0].iter().map(|&id| embeddings[id].clone()).collect();
        let normed: Vec<Vec<f64>> = tokens.iter().map(|t| layer_norm(t)).collect();
        let mut logits = attend(&normed, &normed, &tokens).pop().unwrap();
        softmax_in_place(&mut logits);
        -logits[2].ln()
    }
    agrees!(f);
}

#[test]
fn quantile_loss_with_trimming() {
    #[differentiable]
    fn quantile(sorted: &[f64], level: f64) -> f64 {
        let rank = level * (sorted.len() - 1) as f64;
        let below = rank.floor() as usize;
        match sorted.get(below + 1) {
            Some(above) => sorted[below] + rank.fract() * (above - sorted[below]),
            None => sorted[below],
        }
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let data: Vec<(f64, f64)> =
            (0..15).map(|i| (f64::from(i) / 3.0, f64::from(i) / 3.0 + f64::from(i * i).sin())).collect();
        let mut residuals =
            data.iter().map(|&(t, y)| y - x.iter().rev().fold(0.0, |acc, c| acc * t + c)).collect::<Vec<_>>();
        residuals.sort_by(|a, b| a.partial_cmp(b).expect("no NaN"));
        let spread = quantile(&residuals, 0.75) - quantile(&residuals, 0.25);
        let kept = &residuals[2..residuals.len() - 2];
        let tau = 0.9;
        let pinball: f64 = kept.iter().map(|&r| if r >= 0.0 { tau * r } else { (tau - 1.0) * r }).sum();
        pinball / kept.len() as f64 + 0.1 * spread
    }
    agrees!(f, at [0.8, 0.3, -0.1], [1.4, -0.7, 0.05]);
}

#[test]
fn dynamic_time_warping() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let template = [0.5, -1.0, 1.9, 0.1];
        let mut previous = vec![f64::INFINITY; template.len() + 1];
        previous[0] = 0.0;
        for sample in x {
            let mut current = vec![f64::INFINITY];
            for (target, above) in template.iter().zip(previous.windows(2)) {
                let cheapest = above[0].min(above[1]).min(*current.last().unwrap());
                current.push(cheapest + (sample - target) * (sample - target));
            }
            previous = current;
        }
        previous[template.len()].sqrt()
    }
    agrees!(f);
}
