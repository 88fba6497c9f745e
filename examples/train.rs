//! Fits a small neural network, written as plain loops, to the quality of red wines.
//!
//! ```text
//! cargo run --release --example train
//! ```
//!
//! The data are from P. Cortez, A. Cerdeira, F. Almeida, T. Matos and J. Reis, "Modeling wine
//! preferences by data mining from physicochemical properties", Decision Support Systems, 2009.

use std::hint::black_box;
use std::time::Instant;

use paladium::{GradientMismatch, check_gradient, differentiable};

const FEATURES: usize = 11;
const HIDDEN: usize = 16;
/// A hidden unit has a weight for each feature, a bias, and a weight in the output.
const UNIT: usize = FEATURES + 2;
const DECAY: f64 = 0.01;
const STEPS: usize = 500;

type Row = [f64; FEATURES];

/// `w` holds the hidden units, then the output's bias.
#[differentiable(wrt(w))]
fn predict(w: &[f64], row: &[f64]) -> f64 {
    let mut hidden = [0.0; HIDDEN];
    for j in 0..HIDDEN {
        let mut z = w[j * UNIT + FEATURES];
        for i in 0..FEATURES {
            z += w[j * UNIT + i] * row[i];
        }
        hidden[j] = z.tanh();
    }
    let mut output = w[HIDDEN * UNIT];
    for j in 0..HIDDEN {
        output += w[j * UNIT + FEATURES + 1] * hidden[j];
    }
    output
}

/// The mean squared error, plus a penalty on large weights.
#[differentiable(wrt(w))]
fn loss(w: &[f64], rows: &[[f64; FEATURES]], scores: &[f64]) -> f64 {
    let mut total = 0.0;
    for (row, score) in rows.iter().zip(scores) {
        total += (predict(w, row) - score).powi(2);
    }
    total / rows.len() as f64 + DECAY * w.iter().map(|w| w * w).sum::<f64>()
}

fn main() -> Result<(), GradientMismatch> {
    let [(rows, scores), (held_rows, held_scores)] = wines();
    let held_out = |predict: &dyn Fn(&Row) -> f64| {
        let squares = held_rows.iter().zip(&held_scores).map(|(row, y)| (predict(row) - y).powi(2));
        (squares.sum::<f64>() / held_rows.len() as f64).sqrt()
    };
    let initial: Vec<f64> = (0..=HIDDEN * UNIT).map(|i| 0.3 * ((i * i) as f64).sin()).collect();
    println!("Fitting {} weights to {} wines", initial.len(), rows.len());

    let mut w = initial.clone();
    let mut dw = vec![0.0; w.len()];
    let mut velocity = vec![0.0; w.len()];
    for step in 0..=STEPS {
        let value = loss::value_and_grad_into(&w, &rows, &scores, &mut dw[..]);
        for i in 0..w.len() {
            velocity[i] = 0.9 * velocity[i] - 0.1 * dw[i];
            w[i] += velocity[i];
        }
        if step % (STEPS / 10) == 0 {
            println!("  step {step:3}  loss {value:.4}");
        }
    }

    let line = linear_regression(&rows, &scores);
    println!("Root mean square error on {} held-out wines, in points out of 10", held_rows.len());
    println!("  the training mean  {:.3}", held_out(&|_| 0.0));
    println!("  linear regression  {:.3}", held_out(&|row| dot(&line, row)));
    println!("  the network        {:.3}", held_out(&|row| predict(&w, row)));

    // At the fitted weights the gradient is nearly zero, which would prove little.
    loss::value_and_grad_into(&initial, &rows, &scores, &mut dw[..]);
    check_gradient(|w| loss(w, &rows, &scores), &initial, &dw)?;
    println!("All {} entries of the gradient agree with finite differences", dw.len());

    let (mut plain, mut both) = (f64::INFINITY, f64::INFINITY);
    for _ in 0..100 {
        let (w, dw) = black_box((&w, &mut dw[..]));
        plain = plain.min(seconds(|| loss(w, &rows, &scores)));
        both = both.min(seconds(|| loss::value_and_grad_into(w, &rows, &scores, dw)));
    }
    println!(
        "The loss takes {:.0} µs, and with its gradient {:.0} µs: {:.2} times as long",
        plain * 1e6,
        both * 1e6,
        both / plain,
    );
    Ok(())
}

/// The training wines, and every fifth wine held out. Features are standardised, and scores
/// centred, by the training wines alone.
fn wines() -> [(Vec<Row>, Vec<f64>); 2] {
    let data = linfa_datasets::winequality();
    let mut sets = [(Vec::new(), Vec::new()), (Vec::new(), Vec::new())];
    let mut seen = Vec::new();
    for (record, &score) in data.records.outer_iter().zip(&data.targets) {
        let row: Row = std::array::from_fn(|i| record[i]);
        // Some wines are listed twice, and must not land on both sides.
        if !seen.contains(&row) {
            seen.push(row);
            let (rows, scores) = &mut sets[usize::from(seen.len() % 5 == 0)];
            rows.push(row);
            scores.push(score as f64);
        }
    }

    let (rows, scores) = sets[0].clone();
    let n = rows.len() as f64;
    for i in 0..FEATURES {
        let mean = rows.iter().map(|row| row[i]).sum::<f64>() / n;
        let spread = (rows.iter().map(|row| (row[i] - mean).powi(2)).sum::<f64>() / n).sqrt();
        for row in sets.iter_mut().flat_map(|(rows, _)| rows) {
            row[i] = (row[i] - mean) / spread;
        }
    }
    let mean = scores.iter().sum::<f64>() / n;
    for score in sets.iter_mut().flat_map(|(_, scores)| scores) {
        *score -= mean;
    }
    sets
}

/// Least squares, one coefficient at a time, for standardised rows and centred scores.
fn linear_regression(rows: &[Row], scores: &[f64]) -> Row {
    let mut line = [0.0; FEATURES];
    for i in (0..FEATURES).cycle().take(200 * FEATURES) {
        let unexplained = rows.iter().zip(scores).map(|(row, y)| row[i] * (y - dot(&line, row)));
        line[i] += unexplained.sum::<f64>() / rows.len() as f64;
    }
    line
}

fn dot(a: &Row, b: &Row) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn seconds(call: impl FnOnce() -> f64) -> f64 {
    let start = Instant::now();
    black_box(call());
    start.elapsed().as_secs_f64()
}
