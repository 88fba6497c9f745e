//! The workloads of `benches/workloads`, on any crate's numbers. Whatever is passive stays an `f64`.

use crate::Inputs;
use crate::number::Number;

pub fn run<T: Number>(name: &str, x: &[T], Inputs { sizes, data, .. }: &Inputs) -> T {
    match name {
        "formula" => formula(x[0], x[1], x[2]),
        "rosenbrock" => sum(x.windows(2).map(|w| square(w[1] - square(w[0])) * 100.0 + square(w[0] - 1.0))),
        "lse" => logsumexp(x),
        "llsq" => llsq(x, sizes[0]),
        "gmm" => gmm(x, data, sizes[0], sizes[1]),
        "ode" => ode(x, sizes[0]),
        "det" => det(x, sizes[0]),
        "lstm" => lstm(x, data, sizes[0], sizes[1]),
        _ => panic!("there is no workload `{name}`"),
    }
}

fn sum<T: Number>(terms: impl Iterator<Item = T>) -> T {
    terms.reduce(|total, term| total + term).expect("there is a term")
}

fn square<T: Number>(x: T) -> T {
    x * x
}

pub fn formula<T: Number>(x: T, y: T, z: T) -> T {
    (x * y).sin() + x * (z / 2.0).exp() / (y * y + 1.0).sqrt()
}

fn logsumexp<T: Number>(x: &[T]) -> T {
    let largest = x.iter().fold(x[0], |largest, &v| if v > largest { v } else { largest });
    largest + sum(x.iter().map(|&v| (v - largest).exp())).ln()
}

fn llsq<T: Number>(x: &[T], points: usize) -> T {
    let residual = |i: usize| {
        let (t, mut power) = (-1.0 + 2.0 * i as f64 / (points - 1) as f64, 1.0);
        x[1..].iter().fold(x[0] - t.signum(), |residual, &coefficient| {
            power *= t;
            residual + coefficient * power
        })
    };
    sum((0..points).map(residual).map(square)) / 2.0
}

fn gmm<T: Number>(x: &[T], points: &[f64], d: usize, k: usize) -> T {
    let (alpha, rest) = x.split_at(k);
    let (means, rest) = rest.split_at(k * d);
    let (q, l) = rest.split_at(k * d);
    let diagonals: Vec<T> = q.iter().map(|q| q.exp()).collect();
    let offsets: Vec<T> = q.chunks(d).zip(alpha).map(|(q, &alpha)| alpha + sum(q.iter().copied())).collect();
    let (mut centred, mut terms) = (vec![x[0]; d], vec![x[0]; k]);
    let total = sum(points.chunks(d).map(|point| {
        for c in 0..k {
            for j in 0..d {
                centred[j] = means[c * d + j] - point[j];
            }
            let image = |i: usize| {
                let row = &l[(c * d * (d - 1) + i * i - i) / 2..][..i];
                row.iter().zip(&centred).fold(diagonals[c * d + i] * centred[i], |y, (&a, &v)| y + a * v)
            };
            terms[c] = offsets[c] - sum((0..d).map(image).map(square)) * 0.5;
        }
        logsumexp(&terms)
    }));
    total - logsumexp(alpha) * (points.len() / d) as f64
}

fn ode<T: Number>(x: &[T], steps: usize) -> T {
    let (n, h) = (x.len(), 2.0 / steps as f64);
    let [mut y, mut trial, mut k1, mut k2, mut k3, mut k4] = [(); 6].map(|()| vec![x[0].constant(0.0); n]);
    let rates = |y: &[T], out: &mut [T]| (0..n).for_each(|i| out[i] = if i == 0 { x[0] } else { x[i] * y[i - 1] });
    for _ in 0..steps {
        rates(&y, &mut k1);
        (0..n).for_each(|i| trial[i] = y[i] + k1[i] * (0.5 * h));
        rates(&trial, &mut k2);
        (0..n).for_each(|i| trial[i] = y[i] + k2[i] * (0.5 * h));
        rates(&trial, &mut k3);
        (0..n).for_each(|i| trial[i] = y[i] + k3[i] * h);
        rates(&trial, &mut k4);
        (0..n).for_each(|i| y[i] = y[i] + (k1[i] + k2[i] * 2.0 + k3[i] * 2.0 + k4[i]) * (h / 6.0));
    }
    sum(y.into_iter())
}

fn det<T: Number>(a: &[T], n: usize) -> T {
    let [mut rows, mut cols] = [(); 2].map(|()| (1..=n).chain([0]).collect::<Vec<usize>>());
    minor(a, n, n, &mut rows, &mut cols)
}

fn minor<T: Number>(a: &[T], n: usize, size: usize, rows: &mut [usize], cols: &mut [usize]) -> T {
    let row = rows[n];
    if size == 1 {
        return a[row * n + cols[n]];
    }
    rows[n] = rows[row];
    let (mut total, mut before) = (None, n);
    for position in 0..size {
        let col = cols[before];
        cols[before] = cols[col];
        let term = a[row * n + col] * minor(a, n, size - 1, rows, cols);
        total = Some(total.map_or(term, |total: T| if position % 2 == 0 { total + term } else { total - term }));
        cols[before] = col;
        before = col;
    }
    rows[n] = row;
    total.expect("there is a term")
}

fn lstm<T: Number>(x: &[T], sequence: &[f64], layers: usize, n: usize) -> T {
    let ((weights, biases), steps) = (x.split_at(x.len() / 2), sequence.len() / n - 1);
    let [zero, one] = [0.0, 1.0].map(|value| x[0].constant(value));
    let sigmoid = |z: T| one / ((-z).exp() + 1.0);
    let affine = |row: usize, i: usize, v: T| v * weights[row * n + i] + biases[row * n + i];
    let (mut hidden, mut cell, mut logits) = (vec![zero; layers * n], vec![zero; layers * n], vec![zero; n]);
    let total = sum((0..steps).map(|t| {
        for (i, logit) in logits.iter_mut().enumerate() {
            let mut signal = zero.constant(sequence[t * n + i]);
            for (l, u) in (0..layers).map(|l| (l, l * n + i)) {
                let (forget, admit) = (sigmoid(affine(4 * l, i, signal)), sigmoid(affine(4 * l + 1, i, hidden[u])));
                cell[u] = cell[u] * forget + admit * affine(4 * l + 3, i, hidden[u]).tanh();
                hidden[u] = sigmoid(affine(4 * l + 2, i, signal)) * cell[u].tanh();
                signal = hidden[u];
            }
            *logit = affine(4 * layers, i, signal);
        }
        let normaliser = logsumexp(&logits);
        sum(logits.iter().zip(&sequence[(t + 1) * n..]).map(|(&z, &y)| (normaliser - z) * y))
    }));
    total / (steps * n) as f64
}
