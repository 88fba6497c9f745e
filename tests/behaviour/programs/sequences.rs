//! Dynamic programs over sequences.

use paladium::prelude::*;

#[differentiable]
fn soft_min(values: &[f64], gamma: f64) -> f64 {
    let least = values.iter().cloned().fold(f64::INFINITY, f64::min);
    let total: f64 = values.iter().filter(|v| v.is_finite()).map(|v| ((least - v) / gamma).exp()).sum();
    least - gamma * total.ln()
}

#[differentiable]
fn warping<A: AsRef<[f64]>>(a: A, b: &[f64]) -> f64 {
    let a = a.as_ref();
    let mut table = vec![vec![f64::INFINITY; b.len() + 1]; a.len() + 1];
    table[0][0] = 0.0;
    for (i, p) in a.iter().enumerate() {
        let (above, below) = table.split_at_mut(i + 1);
        let (last, row) = (&above[i], &mut below[0]);
        for (j, q) in b.iter().enumerate() {
            row[j + 1] = (p - q).powi(2) + soft_min(&[last[j], last[j + 1], row[j]], 0.7);
        }
    }
    table.last().and_then(|row| row.last()).copied().unwrap_or(0.0)
}

#[differentiable]
fn distance(x: &[f64]) -> f64 {
    let (a, b) = x.split_at(2);
    warping(a, b)
}

#[test]
fn soft_time_warping() {
    agrees!(distance);
}
