//! The log-likelihood of a Gaussian mixture: a sum over data, with helpers and scratch vectors.
//!
//! Component `c` has log-weight `alpha[c]`, a mean, and a lower triangular factor `Q` of its
//! precision. The diagonal of `Q` is `exp(q)`, and `l` holds what is below it, row by row.

use paladium::differentiable;

use crate::lse::{logsumexp, logsumexp_by_hand};
use crate::workload::{Gradient, Inputs, Random, Workload, scaled};

/// `|Q v|²`
#[differentiable]
fn squared_length(diagonal: &[f64], lower: &[f64], v: &[f64]) -> f64 {
    let mut total = 0.0;
    let mut start = 0;
    for i in 0..v.len() {
        let row = &lower[start..start + i];
        let y = diagonal[i] * v[i] + row.iter().zip(v).map(|(a, b)| a * b).sum::<f64>();
        total += y * y;
        start += i;
    }
    total
}

#[differentiable(wrt(alpha, means, q, l))]
fn gmm(alpha: &[f64], means: &[f64], q: &[f64], l: &[f64], points: &[f64], d: usize) -> f64 {
    let k = alpha.len();
    let packed = d * (d - 1) / 2;
    let diagonals: Vec<f64> = q.iter().map(|q| q.exp()).collect();
    let log_dets: Vec<f64> = q.chunks(d).map(|q| q.iter().sum()).collect();

    let mut centred = vec![0.0; d];
    let mut terms = vec![0.0; k];
    let mut total = 0.0;
    for point in points.chunks(d) {
        for c in 0..k {
            for j in 0..d {
                centred[j] = point[j] - means[c * d + j];
            }
            let diagonal = &diagonals[c * d..(c + 1) * d];
            let lower = &l[c * packed..(c + 1) * packed];
            terms[c] = alpha[c] + log_dets[c] - 0.5 * squared_length(diagonal, lower, &centred);
        }
        total += logsumexp(&terms);
    }
    total - (points.len() / d) as f64 * logsumexp(alpha)
}

#[differentiable(wrt(alpha, means, q, l), fast_math)]
fn fast(alpha: &[f64], means: &[f64], q: &[f64], l: &[f64], points: &[f64], d: usize) -> f64 {
    gmm(alpha, means, q, l, points, d)
}

pub struct Gmm;

impl Workload for Gmm {
    const NAME: &str = "gmm";

    const FAST_MATH: Option<Gradient> = Some(|inputs, gradient| {
        let [alpha, means, q, l] = parameters(inputs);
        let [dalpha, dmeans, dq, dl] = tangents(inputs, gradient);
        let out = (dalpha, dmeans, dq, dl);
        fast::value_and_grad_into(alpha, means, q, l, &inputs.data, inputs.sizes[0], out)
    });

    fn inputs(scale: f64, random: &mut Random) -> Inputs {
        let (points, d, k) = (scaled(1000, scale), 20, 25);
        Inputs {
            sizes: vec![d, k],
            active: random.uniform(k * (1 + 2 * d + d * (d - 1) / 2), -0.5, 0.5),
            data: random.uniform(points * d, -1.0, 1.0),
        }
    }

    fn function(inputs: &Inputs) -> f64 {
        let [alpha, means, q, l] = parameters(inputs);
        gmm(alpha, means, q, l, &inputs.data, inputs.sizes[0])
    }

    fn paladium(inputs: &Inputs, gradient: &mut [f64]) -> f64 {
        let [alpha, means, q, l] = parameters(inputs);
        let [dalpha, dmeans, dq, dl] = tangents(inputs, gradient);
        let out = (dalpha, dmeans, dq, dl);
        gmm::value_and_grad_into(alpha, means, q, l, &inputs.data, inputs.sizes[0], out)
    }

    fn hvp(inputs: &Inputs) -> Option<impl paladium::Differentiable> {
        let [alpha, means, q, l] = parameters(inputs);
        Some(gmm::hvp(alpha, means, q, l, &inputs.data, inputs.sizes[0], (alpha, means, q, l)))
    }

    /// Finishes with each point before the next, keeping only that point's `v` and `Q v`.
    #[inline(always)]
    fn by_hand(inputs: &Inputs, gradient: &mut [f64]) -> f64 {
        let (d, k) = (inputs.sizes[0], inputs.sizes[1]);
        let packed = d * (d - 1) / 2;
        let [alpha, means, q, l] = parameters(inputs);
        gradient.fill(0.0);
        let [dalpha, dmeans, dq, dl] = tangents(inputs, gradient);
        let diagonals: Vec<f64> = q.iter().map(|q| q.exp()).collect();
        let log_dets: Vec<f64> = q.chunks(d).map(|q| q.iter().sum()).collect();

        let (mut centred, mut images) = (vec![0.0; k * d], vec![0.0; k * d]);
        let (mut terms, mut shares) = (vec![0.0; k], vec![0.0; k]);
        let mut total = 0.0;
        for point in inputs.data.chunks(d) {
            for c in 0..k {
                let (v, y) = (&mut centred[c * d..][..d], &mut images[c * d..][..d]);
                for ((v, p), mean) in v.iter_mut().zip(point).zip(&means[c * d..]) {
                    *v = p - mean;
                }
                let square = apply(&diagonals[c * d..][..d], &l[c * packed..], v, y);
                terms[c] = alpha[c] + log_dets[c] - 0.5 * square;
            }
            total += logsumexp_by_hand(&terms, &mut shares);
            for (c, &share) in shares.iter().enumerate() {
                dalpha[c] += share;
                apply_backward(
                    share,
                    [&diagonals[c * d..], &l[c * packed..], &centred[c * d..]],
                    &images[c * d..][..d],
                    &mut dq[c * d..],
                    &mut dl[c * packed..],
                    &mut dmeans[c * d..],
                );
            }
        }

        let count = (inputs.data.len() / d) as f64;
        let normaliser = logsumexp_by_hand(alpha, &mut shares);
        for (c, share) in shares.iter().enumerate() {
            for j in c * d..(c + 1) * d {
                dq[j] = dq[j] * diagonals[j] + dalpha[c];
            }
            dalpha[c] -= count * share;
        }
        total - count * normaliser
    }
}

/// Writes `y = Q v` and returns `|y|²`.
#[inline(always)]
fn apply(diagonal: &[f64], mut lower: &[f64], v: &[f64], y: &mut [f64]) -> f64 {
    let mut square = 0.0;
    for (i, (y, (diagonal, own))) in y.iter_mut().zip(diagonal.iter().zip(v)).enumerate() {
        let row;
        (row, lower) = lower.split_at(i);
        *y = diagonal * own + row.iter().zip(&v[..i]).map(|(a, b)| a * b).sum::<f64>();
        square += *y * *y;
    }
    square
}

/// Adds `share` times the derivatives of `-|y|² / 2`, where `y = Q v` and `v = point - mean`.
#[inline(always)]
fn apply_backward(
    share: f64,
    [diagonal, lower, v]: [&[f64]; 3],
    y: &[f64],
    ddiagonal: &mut [f64],
    dlower: &mut [f64],
    dmean: &mut [f64],
) {
    let d = y.len();
    let (diagonal, v, ddiagonal, dmean) = (&diagonal[..d], &v[..d], &mut ddiagonal[..d], &mut dmean[..d]);
    for i in 0..d {
        ddiagonal[i] -= share * y[i] * v[i];
        dmean[i] += share * y[i] * diagonal[i];
    }
    let mut start = 0;
    for i in 1..d {
        let pull = share * y[i];
        let (row, drow) = (&lower[start..][..i], &mut dlower[start..][..i]);
        for j in 0..i {
            drow[j] -= pull * v[j];
            dmean[j] += pull * row[j];
        }
        start += i;
    }
}

/// `[alpha, means, q, l]`
fn parameters(inputs: &Inputs) -> [&[f64]; 4] {
    let (d, k) = (inputs.sizes[0], inputs.sizes[1]);
    let (alpha, rest) = inputs.active.split_at(k);
    let (means, rest) = rest.split_at(k * d);
    let (q, l) = rest.split_at(k * d);
    [alpha, means, q, l]
}

/// The parts of `gradient` that belong to each of the [`parameters`].
fn tangents<'a>(inputs: &Inputs, mut gradient: &'a mut [f64]) -> [&'a mut [f64]; 4] {
    parameters(inputs).map(|part| gradient.split_off_mut(..part.len()).expect("one entry for each input"))
}
