//! Iterators that write, that are stored, or whose laziness shows.

use paladium::prelude::*;

#[test]
fn iter_mut() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut v = x.to_vec();
        for (i, (t, k)) in v.iter_mut().zip(x.iter().rev()).enumerate().skip(1) {
            *t = *t * k + i as f64;
        }
        v.iter_mut().filter(|t| **t > 2.0).for_each(|t| *t = t.ln());
        v.iter().product()
    }
    agrees!(f);
}

#[test]
fn chunks_mut() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut v = x.to_vec();
        for row in v.chunks_mut(4) {
            let total: f64 = row.iter().map(|t| t.exp()).sum();
            row.iter_mut().for_each(|t| *t /= total);
        }
        v.chunks_exact_mut(2).zip(x).for_each(|(pair, k)| pair[0] *= pair[1] + k);
        v[0] + v[2] * v[4]
    }
    agrees!(f);
}

#[test]
fn two_buffers_written_together() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (mut position, mut speed) = (x[..3].to_vec(), x[3..].to_vec());
        for _ in 0..3 {
            for (p, s) in position.iter_mut().zip(&mut speed) {
                *s -= 0.3 * p.sin();
                *p += 0.3 * *s;
            }
        }
        position[0] * speed[1] + position[2]
    }
    agrees!(f);
}

#[test]
fn for_each_changes_its_captures() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (mut y, mut log) = (1.0_f64, Vec::new());
        x.iter().for_each(|v| {
            y = y.sin() + v;
            log.push(y * v);
        });
        y * log[2]
    }
    agrees!(f);
}

#[test]
fn stages_interleave_and_stop_early() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (mut y, mut seen) = (x[0], 0);
        let total: f64 = x
            .iter()
            .inspect(|_| seen += 1)
            .map(|v| {
                y = y.cos() * v;
                y
            })
            .take(3)
            .sum();
        total * y * f64::from(seen)
    }
    agrees!(f);
}

#[test]
fn skipped_items_still_run_their_closure() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut y = 1.0;
        let total: f64 = x
            .iter()
            .map(|v| {
                y = y * v + 0.2;
                y
            })
            .skip(2)
            .step_by(2)
            .sum();
        total + y
    }
    agrees!(f);
}

#[test]
fn rev_runs_an_earlier_closure_backwards() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut y = 1.0;
        let v: Vec<f64> = x
            .iter()
            .map(|v| {
                y = y * v + 0.2;
                y
            })
            .rev()
            .collect();
        v[1] * v[4]
    }
    agrees!(f);
}

#[test]
fn a_chain_stored_in_stages() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mean = x.iter().sum::<f64>() / x.len() as f64;
        let centred = x.iter().map(|v| v - mean);
        let squares = centred.clone().map(|d| d * d);
        let n = squares.len();
        centred.map(|d| d.powi(3)).sum::<f64>() / squares.sum::<f64>() * n as f64
    }
    agrees!(f);
}

#[test]
fn a_move_closure_keeps_the_old_value() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut k = x[0];
        let scaled = x.iter().map(move |v| (v * k).sin());
        k *= x[1];
        scaled.sum::<f64>() * k
    }
    agrees!(f);
}

#[test]
fn driven_by_hand() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut items = x.iter().copied();
        let (first, last) = (items.next().unwrap(), x.iter().next_back().unwrap());
        let mut y = first * items.by_ref().take(2).sum::<f64>();
        for v in items {
            y = y * v + last;
        }
        y
    }
    agrees!(f);
}

#[test]
fn peekable() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (mut items, mut y) = (x.iter().peekable(), 0.0);
        while let Some(v) = items.next() {
            y += match items.peek() {
                Some(&next) => v * next,
                None => v * y,
            };
        }
        y
    }
    agrees!(f);
}

#[test]
fn a_zip_asks_each_side_for_as_many_items_as_rust_does() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        const WEIGHTS: [f64; 3] = [0.5, -1.0, 2.0];
        let mut seen = [0.0; 3];
        let is_large = |item: &&f64| item.abs() > 0.3;
        let short: f64 =
            x[..2].iter().zip(x.iter().filter(is_large).inspect(|&b| seen[0] += b)).map(|(a, b)| a * b).sum();
        let long: f64 = x.iter().inspect(|&a| seen[1] += a).zip(&x[..1]).map(|(a, b)| a * b).sum();
        let counted = x.iter().map(|a| {
            seen[2] += a * a;
            a.sin()
        });
        let first: f64 = counted.zip(x[..3].iter().filter(is_large)).map(|(a, b)| a * b).sum();
        let mut total = 0.0;
        let others = x.iter().filter(is_large).inspect(|&b| total += b.exp());
        let host: f64 = WEIGHTS.split_at(1).1.iter().zip(others).map(|(weight, b)| weight * b).sum();
        short * seen[0] + long * seen[1] + first * seen[2] + host * total
    }
    agrees!(f);
}

#[test]
fn a_closure_that_pushes_runs_for_the_items_that_are_skipped() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut log = vec![x[0]];
        let squares = x.iter().map(|item| {
            log.push(*item);
            item * item
        });
        squares.skip(2).sum::<f64>() * log.iter().sum::<f64>()
    }
    agrees!(f);
}
