//! What goes into a callee and what comes out.

use paladium::prelude::*;

#[differentiable]
fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(p, q)| p * q).sum()
}

#[differentiable]
fn axpy(k: f64, from: &[f64], to: &mut [f64]) {
    for i in 0..to.len() {
        to[i] += k * from[i] * to[i];
    }
}

#[test]
fn coercions_and_temporaries() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (v, a) = (x.to_vec(), [x[0], x[1]]);
        dot(&v, &a) * dot(&[x[2], 1.0], v.as_slice())
            + dot(&x.iter().map(|t| t.sin()).collect::<Vec<_>>(), &v[1..])
            + dot(std::slice::from_ref(&x[3]), x)
    }
    agrees!(f);
}

#[test]
fn active_and_passive_in_each_position() {
    const FIXED: [f64; 3] = [0.5, -1.0, 2.0];

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        dot(x, &FIXED) * dot(&FIXED, &x[3..]) + dot(&FIXED, &FIXED) * x[0]
    }
    agrees!(f);
}

#[test]
fn overlapping_arguments() {
    #[differentiable]
    fn mix(a: &f64, b: &f64, v: &[f64]) -> f64 {
        a * b.sin() * v[1]
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let rows = [[x[0], x[1]], [x[2], x[3]]];
        let mut y = mix(&x[1], &x[1], x) + dot(&x[..4], &x[2..]);
        for i in 0..2 {
            for j in 0..2 {
                y += dot(&rows[i], &rows[j]).sin();
            }
        }
        y
    }
    agrees!(f);
}

#[test]
fn the_same_nested_vector_twice() {
    #[differentiable]
    fn trace(a: &[Vec<f64>], b: &[Vec<f64>]) -> f64 {
        (0..2).map(|i| (0..2).map(|j| a[i][j] * b[j][i]).sum::<f64>()).sum()
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let m = vec![x[..2].to_vec(), x[2..4].to_vec()];
        trace(&m, &m)
    }
    agrees!(f);
}

#[test]
fn mutable_slices() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut v = x.to_vec();
        axpy(v[0], x, &mut v);
        let (low, high) = v.split_at_mut(3);
        axpy(0.3, low, high);
        axpy(high[0].sin(), &[1.0, 2.0], &mut low[1..]);
        dot(&v, x).atan()
    }
    agrees!(f);
}

#[test]
fn a_passive_buffer_becomes_active_in_a_callee() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut v = [1.0; 3];
        axpy(x[0], &x[1..], &mut v);
        v[0] * v[2]
    }
    agrees!(f);
}

#[test]
fn mutable_scalars_with_a_result() {
    #[differentiable]
    fn advance(state: &mut f64, steps: &mut usize, k: f64) -> f64 {
        let old = *state;
        *state = old.sin() * k;
        *steps += 1;
        old * k
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (mut state, mut steps) = ([x[0], x[1]], 0);
        let y = advance(&mut state[steps % 2], &mut steps, x[2]) * advance(&mut state[0], &mut steps, x[3]);
        advance(&mut state[1], &mut steps, y);
        y + state[0] * state[1] * x[steps]
    }
    agrees!(f);
}

#[test]
fn a_callee_grows_a_vector() {
    #[differentiable]
    fn record(log: &mut Vec<f64>, t: f64) {
        let last = log.last().copied().unwrap_or(1.0);
        log.push(last * t);
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut log = Vec::new();
        for &t in x {
            record(&mut log, t);
        }
        log[2] + log[5]
    }
    agrees!(f);
}

#[test]
fn vectors_moved_in_and_out() {
    #[differentiable]
    fn squash(mut v: Vec<f64>, k: f64) -> Vec<f64> {
        for t in &mut v {
            *t = (*t * k).tanh();
        }
        v.push(k);
        v
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut v = x[..2].to_vec();
        for &k in &x[2..] {
            v = squash(v, k);
        }
        dot(&v, &squash(v.clone(), 0.5))
    }
    agrees!(f);
}

#[test]
fn several_results_partly_used() {
    #[differentiable]
    fn summary(v: &[f64]) -> (f64, [f64; 2], usize, Vec<f64>) {
        (v[0] * v[1], [v[2].exp(), v[3]], v.len() / 2, vec![v[4] * v[5]; 2])
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (a, [b, _], i, _) = summary(x);
        a * b * x[i] + summary(x).3[1]
    }
    agrees!(f);
}

#[test]
fn discrete_results() {
    #[differentiable]
    fn steepest(v: &[f64]) -> usize {
        (1..v.len()).max_by(|&i, &j| (v[i] - v[i - 1]).total_cmp(&(v[j] - v[j - 1]))).unwrap()
    }

    fn is_small(t: f64) -> bool {
        t.abs() < 1.0
    }

    fn bucket(v: &[f64]) -> usize {
        v.iter().filter(|t| **t > 1.0).count()
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        if is_small(x[0]) { x[steepest(x)] * x[0] } else { x[bucket(x)] * x[1] }
    }
    agrees!(f);
}

#[test]
fn a_returned_reference() {
    #[differentiable]
    fn row(m: &[f64], i: usize) -> &[f64] {
        &m[3 * i..3 * (i + 1)]
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        dot(row(x, 0), row(x, 1)) * row(x, 1)[2]
    }
    agrees!(f);
}

#[test]
fn a_callee_with_passive_parameters() {
    #[differentiable(wrt(w))]
    fn score(data: &[f64], w: &[f64], shift: f64) -> f64 {
        (dot(data, w) + shift).tanh()
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut data = vec![0.2, -0.4];
        let first = score(&data, x, 0.1);
        data[0] = 0.9;
        first * score(&data, &x[2..], stop_gradient(2.0))
    }
    agrees!(f);
}

#[test]
fn an_output_that_is_left_out_of_wrt_still_carries_its_derivative() {
    #[differentiable(wrt(x))]
    fn stash(x: f64, out: &mut f64) {
        *out = x * x;
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut y = 0.0;
        stash(x[0], &mut y);
        y * x[1]
    }
    agrees!(f);
}

#[test]
fn rows_passed_in_a_loop_may_be_constant_or_gone() {
    #[differentiable]
    fn product(matrix: &[Vec<f64>], v: &[f64]) -> Vec<f64> {
        matrix.iter().map(|row| paladium::math::dot(row, v)).collect()
    }

    fn batch(k: usize) -> Vec<Vec<f64>> {
        vec![vec![1.0 + k as f64; 6], vec![0.5; 6]]
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut y = product(&batch(0), x)[1].sin();
        for k in 1..3 {
            y *= product(&batch(k), x)[0].cos();
        }
        y
    }
    agrees!(f);
}

#[test]
fn arguments_that_rustc_would_coerce_or_infer() {
    #[differentiable]
    fn g(maybe: Option<&[f64]>, (items, k): (&[f64], f64), owned: Vec<f64>) -> f64 {
        maybe.map_or(1.0, |items| items[1]) * items[2] * k + owned[2] * k
    }

    #[differentiable]
    fn squares(x: &[f64]) -> Vec<f64> {
        x.iter().map(|v| v * v).collect()
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (v, constant) = (x.to_vec(), [1.0, 2.0]);
        let first: &[f64; 3] = x[..3].try_into().unwrap();
        let mut y =
            g(Some(&v), (&v, x[1]), (0..3).map(|i| i as f64).collect()) + g(Some(&constant), (x, first[2]), x.into());
        let (a, b, mut current) = (squares(x), squares(&x[1..]), x);
        for next in [&a, &b] {
            y += current[0] * next[1];
            current = next;
        }
        y
    }
    agrees!(f);
}
