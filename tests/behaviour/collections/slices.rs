//! Views of slices, and the methods that rearrange them.

use paladium::prelude::*;

/// Weighs each position differently, so that a misplaced entry shows.
#[differentiable]
fn digest(v: &[f64]) -> f64 {
    let mut total = 0.0;
    for (i, t) in v.iter().enumerate() {
        total += (t + i as f64).sin();
    }
    total
}

#[test]
#[allow(clippy::redundant_slicing)]
fn ranges() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let middle = &x[1..5];
        let range = 2..4;
        digest(&middle[1..][..2]) * digest(&x[..=2])
            + digest(&x[range.clone()]) * x[range][0]
            + digest(&x[..])
            + digest(&x[6..])
            + digest(&x[3..=4])
    }
    agrees!(f);
}

#[test]
fn splitting() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (left, right) = x.split_at(2);
        let (head, tail) = right.split_first().unwrap();
        let (last, inner) = tail.split_last().unwrap();
        digest(left) * head + digest(inner) * last
    }
    agrees!(f);
}

#[test]
fn checked_access() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        x.first().unwrap() * x.last().copied().unwrap_or(0.0)
            + x.get(2).map_or(0.0, |v| v * v)
            + x.get(9).unwrap_or(&x[3])
            + x.get(1..3).map_or(0.0, digest)
    }
    agrees!(f);
}

#[test]
fn gather_and_scatter_with_repeats() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut bins = [0.0; 3];
        for (k, &i) in [4, 0, 4, 2, 0].iter().enumerate() {
            bins[i % 3] += x[i] * x[k];
        }
        digest(&bins)
    }
    agrees!(f);
}

#[test]
fn fill_and_copy() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut v = x.to_vec();
        let before = digest(&v);
        v[..2].fill(x[4] * x[5]);
        v[2..4].copy_from_slice(&x[..2]);
        v[4..].clone_from_slice(&[before, 1.0]);
        v[5..].fill_with(|| x[3] * before);
        digest(&v)
    }
    agrees!(f);
}

#[test]
fn copy_within_overlaps() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut v = x.to_vec();
        v.copy_within(0..4, 1);
        v[2] *= x[5];
        v.copy_within(2.., 0);
        digest(&v)
    }
    agrees!(f);
}

#[test]
fn reverse_rotate_and_swap() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut v = x.to_vec();
        v.reverse();
        v[0] *= v[1];
        v.rotate_left(2);
        v[1..].rotate_right(1);
        v.swap(0, 4);
        let (a, b) = v.split_at_mut(3);
        a[..2].swap_with_slice(&mut b[1..]);
        digest(&v)
    }
    agrees!(f);
}

#[test]
fn sorting() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut v = x.to_vec();
        let unsorted = digest(&v);
        v.sort_by(|a, b| a.partial_cmp(b).unwrap());
        let median = v[3];
        v.sort_unstable_by(|a, b| b.abs().total_cmp(&a.abs()));
        v[..3].sort_by(f64::total_cmp);
        digest(&v) * median + unsorted
    }
    agrees!(f);
}

#[test]
fn sorting_pairs_and_indices() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut order: Vec<usize> = (0..x.len()).collect();
        order.sort_by(|&i, &j| x[i].total_cmp(&x[j]));
        let mut pairs: Vec<(usize, f64)> = order.iter().map(|&i| (i % 3, x[i] * x[order[0]])).collect();
        pairs.sort_by_key(|pair| pair.0);
        pairs[0].1 * pairs[3].1 + x[order[4]]
    }
    agrees!(f);
}

#[test]
fn sorting_is_stable_at_ties() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut v = x.to_vec();
        v.sort_by(f64::total_cmp);
        v[0] + 10.0 * v[1] + 100.0 * v[2]
    }
    agrees!(f, at [2.0, 1.0, 2.0] => 221.0, [10.0, 1.0, 100.0]);
}

#[test]
fn selection() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut v = x.to_vec();
        v.sort_unstable_by(f64::total_cmp);
        v[2] * x[0]
    }
    agrees!(f);
}

#[test]
fn searching() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut v = x.to_vec();
        v.sort_by(f64::total_cmp);
        let i = v.partition_point(|&t| t < 0.0);
        let j = v.binary_search_by(|t| t.total_cmp(&1.0)).unwrap_or_else(|at| at);
        if v.is_sorted() && !v.contains(&9.0) { v[i] * v[j] } else { 0.0 }
    }
    agrees!(f);
}

#[test]
fn concatenation_and_repetition() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        digest(&[&x[3..], &x[..2]].concat()) * digest(&x[..2].repeat(3))
    }
    agrees!(f);
}

#[test]
fn recurrence_in_place() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut v = x.to_owned();
        for i in 1..v.len() {
            v[i] *= v[i - 1];
        }
        for i in (0..v.len() - 1).rev() {
            v[i] -= v[i + 1].sin() * v[i];
        }
        digest(&v)
    }
    agrees!(f);
}

#[test]
fn arrays_are_seen_in_a_slice() {
    #[differentiable]
    fn cross(a: &[f64; 2], b: [f64; 2]) -> f64 {
        a[0] * b[1] - a[1] * b[0]
    }
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        const WIDTH: usize = 4;
        let (groups, rest) = x.as_chunks::<WIDTH>();
        let (first, others) = x.split_first_chunk::<2>().unwrap();
        let bends: f64 = x.array_windows::<3>().map(|[a, b, c]| (a - 2.0 * b + c).powi(2)).sum();
        let ends = cross(first, *others.last_chunk::<2>().unwrap()) * x.first_chunk::<9>().map_or(1.0, |nine| nine[8]);
        groups.iter().map(|&[a, b, c, d]| a * b + c * d).sum::<f64>() * rest[1] + bends * ends
    }
    agrees!(f);
}

#[test]
fn runs_are_found_among_items_that_are_kept_and_repeated() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut items = x.to_vec();
        items.retain_mut(|item| {
            *item *= x[1];
            *item < 1.0
        });
        items.extend_from_within(1..);
        let boxed: Box<[f64]> = items.chunk_by(|a, b| a < b).map(|run| run.iter().product::<f64>().sin()).collect();
        boxed.iter().sum()
    }
    agrees!(f);
}
