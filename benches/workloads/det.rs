//! A determinant by expansion in minors: deep recursion, and integer state that changes in place.
//!
//! The live rows and columns are linked lists: `list[i]` is the live index after `i`, and `list[n]`
//! is the first.

use paladium::differentiable;

use crate::workload::{Gradient, Inputs, Random, Workload};

#[differentiable]
fn minor(a: &[f64], n: usize, size: usize, rows: &mut [usize], cols: &mut [usize]) -> f64 {
    let row = rows[n];
    if size == 1 {
        return a[row * n + cols[n]];
    }
    rows[n] = rows[row];
    let mut total = 0.0;
    let mut sign = 1.0;
    let mut before = n;
    for _ in 0..size {
        let col = cols[before];
        cols[before] = cols[col];
        total += sign * a[row * n + col] * minor(a, n, size - 1, rows, cols);
        cols[before] = col;
        before = col;
        sign = -sign;
    }
    rows[n] = row;
    total
}

#[differentiable]
fn det(a: &[f64], n: usize) -> f64 {
    let mut rows = all_live(n);
    let mut cols = all_live(n);
    minor(a, n, n, &mut rows, &mut cols)
}

fn all_live(n: usize) -> Vec<usize> {
    (1..=n).chain([0]).collect()
}

#[differentiable(fast_math)]
fn fast(a: &[f64], n: usize) -> f64 {
    det(a, n)
}

pub struct Det;

impl Workload for Det {
    const NAME: &str = "det";

    const FAST_MATH: Option<Gradient> =
        Some(|inputs, gradient| fast::value_and_grad_into(&inputs.active, inputs.sizes[0], gradient));

    /// One more row is about ten times the work.
    fn inputs(scale: f64, random: &mut Random) -> Inputs {
        let n = (8.0 + scale.log10()).round().max(2.0) as usize;
        Inputs { sizes: vec![n], active: random.uniform(n * n, -1.0, 1.0), data: vec![] }
    }

    fn function(inputs: &Inputs) -> f64 {
        det(&inputs.active, inputs.sizes[0])
    }

    fn paladium(inputs: &Inputs, gradient: &mut [f64]) -> f64 {
        det::value_and_grad_into(&inputs.active, inputs.sizes[0], gradient)
    }

    fn hvp(inputs: &Inputs) -> Option<impl paladium::Differentiable> {
        Some(det::hvp(&inputs.active, inputs.sizes[0], &inputs.active))
    }

    /// A minor's adjoint is known before the minor is, so one pass does it all and stores nothing.
    #[inline(always)]
    fn by_hand(inputs: &Inputs, gradient: &mut [f64]) -> f64 {
        let n = inputs.sizes[0];
        gradient.fill(0.0);
        minor_by_hand(&inputs.active, n, n, &mut all_live(n), &mut all_live(n), 1.0, gradient)
    }
}

/// Returns the minor, and adds `adjoint` times its gradient to `da`.
fn minor_by_hand(
    a: &[f64],
    n: usize,
    size: usize,
    rows: &mut [usize],
    cols: &mut [usize],
    adjoint: f64,
    da: &mut [f64],
) -> f64 {
    let row = rows[n];
    if size == 1 {
        let at = row * n + cols[n];
        da[at] += adjoint;
        return a[at];
    }
    rows[n] = rows[row];
    let mut total = 0.0;
    let mut sign = 1.0;
    let mut before = n;
    for _ in 0..size {
        let col = cols[before];
        cols[before] = cols[col];
        let factor = sign * a[row * n + col];
        let rest = minor_by_hand(a, n, size - 1, rows, cols, adjoint * factor, da);
        total += factor * rest;
        da[row * n + col] += adjoint * sign * rest;
        cols[before] = col;
        before = col;
        sign = -sign;
    }
    rows[n] = row;
    total
}
