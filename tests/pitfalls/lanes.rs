//! Loops that an optimised build runs in lanes, or must not. A pullback never has lanes, so it is their judge.

use paladium::math::{dot, logsumexp, sigmoid, softplus};
use paladium::prelude::*;

use crate::oracle::panic_message;

/// Trip counts around the ends of the first groups.
const COUNTS: [usize; 7] = [0, 1, 7, 8, 9, 16, 27];

fn wave(len: usize, phase: f64) -> Vec<f64> {
    (0..len).map(|i| (1.7 * i as f64 + phase).sin() * 1.5).collect()
}

fn rows(count: usize, len: impl Fn(usize) -> usize) -> Vec<Vec<f64>> {
    (0..count).map(|i| wave(len(i), 0.9 * i as f64)).collect()
}

fn floats(value: &impl Differentiable) -> Vec<f64> {
    let mut found = Vec::new();
    value.visit_floats(&mut |float| found.push(float));
    found
}

/// Checks that the value has the function's bits, and that the gradient is the pullback's.
macro_rules! same {
    ($f:ident($($arg:expr),*) $(, within $tolerance:expr)?) => {{
        let ((value, gradient), wanted) = ($f::value_and_grad($($arg),*), $f::pullback($($arg),*).1(1.0));
        assert_eq!(value.to_bits(), $f($($arg),*).to_bits());
        let (gradient, wanted, tolerance) = (floats(&gradient), floats(&wanted), [$($tolerance,)? 1e-12][0]);
        let scale = wanted.iter().fold(1.0, |largest: f64, entry| largest.max(entry.abs()));
        let is_close = |(found, wanted): (&f64, &f64)| (found - wanted).abs() <= tolerance * scale;
        assert!(gradient.len() == wanted.len() && gradient.iter().zip(&wanted).all(is_close), "{gradient:?}\n{wanted:?}");
    }};
}

/// Without this, the others would pass with every callee left scalar.
#[test]
#[cfg(not(debug_assertions))]
fn an_optimised_build_gives_callees_lanes() {
    use paladium::__private::lanes::Lanes;
    use paladium::__private::{LaneProbe, witness};

    let (of_two, of_one) = (witness::<((&[f32], &[Lanes<f32>]), Lanes<f32>)>(), witness::<((&[f64],), Lanes<f64>)>());
    assert!(LaneProbe(dot::SWEEPS, of_two).in_lanes().lanes_are_ready(of_two, 2));
    assert!(LaneProbe(logsumexp::SWEEPS, of_one).in_lanes().lanes_are_ready(of_one, 2));
}

#[test]
fn a_recurrence_runs_in_each_lane() {
    #[differentiable]
    fn polynomial(x: &[f64], scale: f64, points: usize) -> f64 {
        let (mut squares, mut plain) = (0.1, 0.0);
        for i in 0..points {
            let t = scale * (i as f64 - 5.0);
            let y = x.iter().fold(0.0, |y, c| y * t + c);
            squares += y * y;
            plain -= y;
            squares -= 0.3 * t;
            plain += scale;
        }
        squares + 2.0 * plain
    }
    for (count, len) in COUNTS.into_iter().zip([3, 2, 4, 0, 1, 9, 5]) {
        same!(polynomial(&wave(len, 0.3), 0.1, count));
    }
}

#[test]
fn rows_may_differ_in_length_at_any_point() {
    #[differentiable(wrt(w, b))]
    fn logistic(w: &[f64], b: f64, rows: &[Vec<f64>], labels: &[f64]) -> f64 {
        let mut total = 0.0;
        for (row, &y) in rows.iter().zip(labels) {
            let z = row.iter().zip(w).map(|(x, w)| x * w).sum::<f64>() + b;
            total += softplus(z) - y * z;
        }
        total / 3.0
    }
    for count in COUNTS {
        for short in [0, 7, 8, 15, 26, 99] {
            same!(logistic(&wave(5, 0.1), 0.4, &rows(count, |i| if i == short { 3 } else { 5 }), &wave(count, 2.0)));
        }
    }
}

#[test]
fn lanes_may_disagree_after_they_have_added_to_the_gradient() {
    #[differentiable(wrt(w))]
    fn late(w: &[f64], rows: &[Vec<f64>]) -> f64 {
        let mut total = 0.0;
        for pair in rows.chunks_exact(2) {
            total += w.iter().zip(&pair[0]).map(|(w, x)| w * x).sum::<f64>();
            total += w.iter().zip(&pair[1]).map(|(w, x)| w * w * x).sum::<f64>();
        }
        total
    }
    for short in [99, 19, 99] {
        same!(late(&wave(4, 0.1), &rows(40, |i| if i == short { 2 } else { 4 })));
    }
}

#[test]
fn an_innermost_loop_keeps_the_order_of_its_sums() {
    #[differentiable]
    fn layer(w: &[f64], state: &mut [f64]) {
        for (state, w) in state.iter_mut().zip(w) {
            let gate: f64 = sigmoid(*state * w);
            *state = (gate - *state).tanh();
        }
    }
    #[differentiable]
    fn f(w: &[f64]) -> f64 {
        let (mut state, mut once, mut twice) = (w.to_vec(), 0.1, 0.0);
        for _ in 0..2 {
            layer(w, &mut state);
        }
        for (i, v) in state.iter().enumerate() {
            once -= (v * i as f64).exp();
        }
        for v in w {
            twice += (9.0 * v).exp();
            twice -= v;
        }
        for i in 1..w.len() {
            state[i] += w[i].exp();
            state[i - 1] += 1e3 * w[i];
        }
        for v in w {
            state[0] += (5.0 * v).exp();
        }
        once * twice + state.iter().sum::<f64>()
    }
    for len in 0..21 {
        same!(f(&wave(len, 0.3)));
    }
}

#[test]
fn a_row_of_any_length_gets_the_adjoints_of_all_lanes() {
    #[differentiable(wrt(w))]
    fn f<T: paladium::Scalar>(w: &[T], rows: &[T]) -> T {
        let mut total = T::zero();
        for row in rows.chunks_exact(w.len()) {
            let (near, mut far): (T, T) = (dot(w, row), T::one());
            for (&w, &x) in w.iter().zip(row) {
                far -= w * x * x;
            }
            total += near * far;
        }
        total
    }
    let single = |x: Vec<f64>| x.into_iter().map(|x| x as f32).collect::<Vec<f32>>();
    for len in 1..10 {
        same!(f(&wave(len, 0.3), &wave(17 * len, 1.1)));
        same!(f(&single(wave(len, 0.3)), &single(wave(17 * len, 1.1))), within 1e-5);
    }
}

#[test]
fn a_trip_count_may_be_the_counter() {
    #[differentiable]
    fn triangle(x: &[f64]) -> f64 {
        let mut total = 0.0;
        for i in 0..x.len() {
            total += x[..i].iter().map(|other| other * x[i]).sum::<f64>().sin();
        }
        total
    }
    for count in COUNTS {
        same!(triangle(&wave(count, 0.2)));
    }
}

#[test]
fn lanes_may_add_to_one_item() {
    #[differentiable]
    fn stretch(a: f64, b: f64) -> f64 {
        (a - b) * (a - b) * a
    }
    #[differentiable]
    fn springs(x: &[f64], from: &[usize], to: &[usize]) -> f64 {
        from.iter().zip(to).map(|(&i, &j)| stretch(x[i], x[j])).sum()
    }
    for count in COUNTS {
        let (from, to): (Vec<_>, Vec<_>) = (0..count).map(|i| (i % 3, i * i % 4)).unzip();
        same!(springs(&wave(4, 0.5), &from, &to));
    }
}

#[test]
fn a_callee_takes_shared_slices_buffers_and_rows() {
    #[differentiable]
    fn form(a: &[f64], b: &[f64], bias: f64, skip: usize) -> f64 {
        assert_eq!(a.len(), b.len());
        let mut total = bias;
        for i in skip..a.len() {
            total = total * a[i].cos() + a[i] * b[i];
        }
        total
    }
    #[differentiable]
    fn double(values: &mut [f64], by: &[f64]) {
        for (value, by) in values.iter_mut().zip(by) {
            *value *= *value * by;
        }
    }
    #[differentiable(wrt(w))]
    fn mixture(w: &[f64], data: &[f64], d: usize) -> f64 {
        let (mut shifted, mut terms, mut total) = (vec![0.0; d], vec![0.0_f64; w.len() / d], 0.0);
        for point in data.chunks(d) {
            for c in 0..w.len() / d {
                let own = &w[c * d..(c + 1) * d];
                for j in 0..d {
                    shifted[j] = point[j] - own[j];
                }
                double(&mut shifted, own);
                let skip: usize = c % 2;
                terms[c] = form(own, &shifted, w[0], skip) - form(point, own, 0.5, skip);
            }
            total += logsumexp(&terms);
        }
        total
    }
    for count in COUNTS {
        same!(mixture(&wave(9, 0.4), &wave(3 * count, 1.0), 3));
    }
}

#[test]
fn a_buffer_that_is_not_filled_whole_carries_its_last_item() {
    #[differentiable(wrt(w))]
    fn carried(w: &[f64], data: &[f64], filled: usize) -> f64 {
        let (mut buffer, mut total) = (vec![0.5; w.len()], 0.0);
        for &x in data {
            for j in 0..filled {
                buffer[j] = x * w[j];
            }
            total += buffer.iter().map(|v| v * v).sum::<f64>().sin();
            buffer[w.len() - 1] = x;
        }
        total
    }
    for filled in [3, 2] {
        same!(carried(&wave(3, 0.4), &wave(19, 1.0), filled));
    }
}

#[test]
fn a_buffer_may_be_cleared_or_made_anew() {
    #[differentiable(wrt(first, second))]
    fn network(first: &[f64], second: &[f64], inputs: &[Vec<f64>]) -> f64 {
        let (mut hidden, mut total): (Vec<f64>, f64) = (Vec::new(), 0.0);
        for input in inputs {
            hidden.clear();
            for weights in first.chunks(2) {
                let z: f64 = dot(weights, input);
                hidden.push(sigmoid(z));
            }
            let scaled: Vec<f64> = hidden.iter().zip(second).map(|(h, w)| h * w).collect();
            total += scaled.iter().fold(f64::NEG_INFINITY, |top, &v| top.max(v));
        }
        total
    }
    for count in COUNTS {
        same!(network(&wave(6, 0.4), &wave(3, 0.8), &rows(count, |_| 2)));
    }
}

#[test]
fn a_buffer_keeps_what_the_last_iteration_left() {
    #[differentiable(wrt(w))]
    fn last(w: &[f64], data: &[f64]) -> f64 {
        let (mut buffer, mut total) = (vec![0.0; w.len()], 0.0);
        for &x in data {
            for j in 0..w.len() {
                buffer[j] = x * w[j];
            }
            total += buffer.iter().sum::<f64>().powi(2);
        }
        total + stop_gradient(buffer[0])
    }
    same!(last(&wave(3, 0.4), &wave(16, 1.0)));
}

#[test]
fn an_idle_lane_leaks_nothing() {
    #[differentiable]
    fn huber(r: f64) -> f64 {
        if r.abs() < 1.0 {
            return 0.5 * r * r;
        }
        r.abs() - 0.5
    }
    #[differentiable(wrt(w))]
    fn branches(w: &[f64], data: &[f64]) -> f64 {
        let mut total = 0.0;
        for (i, &x) in data.iter().enumerate() {
            let mut y = 0.0;
            for &w in w {
                if w * x > 0.0 {
                    y += (w * x).sqrt();
                    if y > 1.0 {
                        y /= x;
                    }
                } else {
                    y -= w;
                }
            }
            if i % 3 == 0 {
                total += huber(y);
            } else if x > 100.0 {
                total -= w[99];
            }
        }
        total
    }
    #[differentiable(wrt(w))]
    fn light(w: &[f64], data: &[f64]) -> f64 {
        let mut total = 0.0;
        for (i, &x) in data.iter().enumerate() {
            let y: f64 = huber(w.iter().map(|w| if w * x > 0.0 { (w * x).sqrt() } else { w - x }).sum::<f64>());
            if i % 3 == 0 {
                total += y;
            } else if x > 100.0 {
                total -= w[99];
            }
        }
        total
    }
    for count in COUNTS {
        same!(branches(&wave(4, 0.4), &wave(count, 1.0)));
        same!(light(&wave(4, 0.4), &wave(count, 1.0)));
    }
}

#[test]
fn a_zero_beats_an_infinity_in_any_lane() {
    #[differentiable(wrt(w))]
    fn lengths(w: &[f64], data: &[f64]) -> f64 {
        data.iter().map(|x| w.iter().map(|w| (w * x) * (w * x)).sum::<f64>().sqrt()).sum()
    }
    let mut data = wave(16, 1.0);
    data[11] = 0.0;
    same!(lengths(&wave(3, 0.4), &data));
}

#[test]
fn a_panic_in_any_lane_is_raised() {
    #[differentiable(wrt(w))]
    fn lookup(w: &[f64], at: &[usize]) -> f64 {
        at.iter().map(|&i| w.iter().map(|v| v * w[i]).sum::<f64>()).sum()
    }
    let mut at = [1; 16];
    at[13] = 3;
    assert!(panic_message(|| lookup::grad(&[1.0; 3], &at)).contains("the len is 3 but the index is 3"));
}

#[test]
fn lanes_take_any_float() {
    #[differentiable]
    fn square<T: num_traits::Float>(x: T) -> T {
        x * x
    }
    #[differentiable(wrt(w))]
    fn residuals<T: num_traits::Float>(w: &[T], data: &[T]) -> T {
        let mut total = T::zero();
        for &x in data {
            let y: T = square(w.iter().fold(x, |y, &w| -(y * w) / (T::one() + x * x)));
            total = total + y;
        }
        total
    }
    let narrow = |values: Vec<f64>| -> Vec<f32> { values.into_iter().map(|value| value as f32).collect() };
    for count in COUNTS {
        same!(residuals(&wave(3, 0.4), &wave(count, 1.0)));
        same!(residuals(&narrow(wave(3, 0.4)), &narrow(wave(count, 1.0))), within 1e-5);
    }
}

#[test]
fn a_callee_with_no_lanes_leaves_the_loop_scalar() {
    #[differentiable]
    fn power(x: f64, n: usize) -> f64 {
        if n == 0 { 1.0 } else { x * power(x, n - 1) }
    }
    #[differentiable]
    fn halved(mut x: f64) -> f64 {
        while x.abs() > 0.3 {
            x *= 0.5;
        }
        x
    }
    #[differentiable]
    fn both(x: &[f64], n: usize) -> f64 {
        x.iter().map(|&v| power(v, n)).sum::<f64>() + x.iter().map(|&v| halved(v)).sum::<f64>()
    }
    same!(both(&wave(19, 0.4), 3));
}

#[test]
fn a_loop_in_lanes_may_be_in_a_callee_that_is_given_one_slice_twice() {
    #[differentiable]
    fn pairs(a: &[f64], b: &[f64]) -> f64 {
        a.iter().map(|a| b.iter().map(|b| 1.0 / (1.0 + (a - b) * (a - b) * b * b)).sum::<f64>().ln()).sum()
    }
    #[differentiable]
    fn twice(x: &[f64]) -> f64 {
        2.0 * pairs(x, x) - pairs(&x[1..], &[0.3, 0.4])
    }
    agrees!(twice, at wave(19, 0.2));
}
