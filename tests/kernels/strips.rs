//! Kernels that the CPU runs in strips, and their neighbours that it does not.

use paladium::ErrorKind;
use paladium::prelude::*;

use crate::devices::noise;

/// Neither is a whole number of strips, and the second has several parts.
const COUNTS: [usize; 2] = [5, 2_500];

const POINTS: usize = 37;

fn points() -> Vec<[f32; 3]> {
    noise(3 * POINTS).as_chunks().0.to_vec()
}

fn pairs() -> Vec<[u32; 2]> {
    (0..COUNTS[1] as u32).map(|at| [at % 37, (at + 1 + at % 5) % 37]).collect()
}

#[kernel(wrt(pos, k))]
fn spring(i: usize, pos: &[[f32; 3]], ends: &[[u32; 2]], k: f32) -> f32 {
    let (a, b) = (pos[ends[i][0] as usize], pos[ends[i][1] as usize]);
    let d = [b[0] - a[0], b[1] - a[1], b[2] - a[2]];
    let total = (d[0] * d[0] + d[1] * d[1] + d[2] * d[2]).sqrt() - 0.3;
    k * total * total
}

#[test]
fn gathered_items_and_a_shared_float() {
    for count in COUNTS {
        agrees!(spring(count, &points(), &pairs(), 0.7));
    }
}

#[test]
fn the_sum_has_the_bits_of_the_items_added_in_order() {
    let (pos, ends) = (points(), pairs());
    let total: f64 = (0..1000).map(|i| f64::from(spring(i, &pos, &ends, 0.7))).sum();
    assert_eq!(spring::sum_and_grad(&Device::cpu(), 1000, &pos, &ends, 0.7).unwrap().0, total as f32);
}

#[test]
fn a_spring_from_a_point_to_itself_pulls_nowhere() {
    let mut ends = pairs();
    ends[70] = [3, 3];
    agrees!(spring(100, &points(), &ends, 0.7));
}

#[test]
fn the_first_item_out_of_range_is_named() {
    let mut ends = pairs();
    (ends[70][1], ends[71][0]) = (POINTS as u32, 99);
    let error = spring::sum_and_grad(&Device::cpu(), 100, &points(), &ends, 0.7).unwrap_err();
    assert_eq!((error.kind(), error.item()), (ErrorKind::OutOfRange, Some(70)));
}

#[test]
fn an_item_that_is_copied_and_never_read_is_still_checked() {
    #[kernel]
    fn f(i: usize, pos: &[[f32; 3]]) -> f32 {
        let (_unread, a) = (pos[i + 1], pos[i]);
        a[0] / (a[1] * a[1] + 1.0).sqrt()
    }
    agrees!(f(POINTS - 1, &points()));
    assert_eq!(f::sum_and_grad(&Device::cpu(), POINTS, &points()).unwrap_err().item(), Some(POINTS - 1));
}

#[test]
fn branches_casts_constants_and_fields() {
    #[derive(Clone, Copy, Debug, Differentiable)]
    struct Charge {
        at: f32,
        size: f32,
        kind: u32,
    }

    #[kernel]
    fn f(i: usize, charges: &[Charge], weights: [f32; 2], start: f32) -> f32 {
        const SOFTENING: f32 = 0.25;
        let (a, b) = (charges[i % POINTS], &charges[(i * 7 + 1) % POINTS]);
        let mut gap = (a.at - b.at).abs() + SOFTENING;
        gap *= weights[0];
        let (product, softened) = (a.size * b.size, gap * gap + start);
        let pull = if a.kind == b.kind { product / gap } else { softened.sqrt() };
        pull / (weights[1] + i as f32).sqrt()
    }
    let charges: Vec<_> =
        points().iter().map(|&[at, size, kind]| Charge { at, size, kind: (kind > 0.0).into() }).collect();
    for count in COUNTS {
        agrees!(f(count, &charges, [1.5, 2.0], 0.5));
    }
}

#[test]
fn an_index_that_a_float_chooses() {
    #[kernel]
    fn f(i: usize, table: &[f32], at: &[f32]) -> f32 {
        let cell = (at[i] * 4.0 + 4.0) as usize;
        (table[cell] * table[cell] + at[i] * at[i]).sqrt() / (2.0 + table[0])
    }
    agrees!(f(300, &noise(9), &noise(300)));
}

#[test]
fn a_read_that_a_branch_guards_is_not_made_early() {
    #[kernel]
    fn f(i: usize, x: &[f32]) -> f32 {
        let next = if i + 1 < x.len() { x[i + 1] } else { 0.0 };
        (x[i] * x[i] + next * next).sqrt() / (2.0 + next)
    }
    agrees!(f(100, &noise(100)));
}

#[test]
fn passive_fields_whose_types_the_macro_cannot_see() {
    type Real = f32;

    #[derive(Clone, Copy)]
    struct Edge {
        from: usize,
        to: u16,
        rest: Real,
    }

    #[kernel(wrt(x))]
    fn f(i: usize, x: &[Real], edges: &[Edge]) -> Real {
        let edge = edges[i];
        let gap = x[edge.from] - x[edges[i].to as usize];
        (gap * gap + edge.rest).sqrt() / edge.rest
    }
    let edges: Vec<_> =
        pairs().iter().map(|&[from, to]| Edge { from: from as usize, to: to as u16, rest: 0.5 }).collect();
    agrees!(f(200, &noise(POINTS), &edges) on [Device::cpu()], within 1e-5);
}
