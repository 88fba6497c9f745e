//! Vectors that grow, shrink, move and nest.

use paladium::prelude::*;

#[test]
#[allow(clippy::useless_vec)]
fn constructors() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let a = vec![x[0] * x[1]; 3];
        let b = vec![x[2], 1.0, a[2] * x[3]];
        let mut c = Vec::<f64>::with_capacity(4);
        let mut d = vec![];
        c.reserve(8);
        c.push(b[2] * a[0]);
        d.push(c[0] * b[0]);
        d[0] + a[1]
    }
    agrees!(f);
}

#[test]
fn push_what_depends_on_the_last() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut path = Vec::new();
        path.push(x[0]);
        for v in &x[1..] {
            let last = *path.last().unwrap();
            path.push(last.sin() * v + path[path.len() / 2]);
        }
        path[5] * path[3]
    }
    agrees!(f);
}

#[test]
fn insert_and_remove() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut v = x.to_vec();
        v.insert(1, v[0] * v[5]);
        let (a, b, c) = (v.remove(3), v.swap_remove(0), v.pop().unwrap());
        a * v[0] + b * v[1] + c * v[2] * v[3]
    }
    agrees!(f);
}

#[test]
fn extend_and_append() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut v = vec![x[0]];
        v.extend_from_slice(&x[4..]);
        v.extend(x.iter().take(2).map(|t| t * t));
        v.extend([x[2], 2.0]);
        v.extend(&x[3..4]);
        let mut tail = v.split_off(5);
        tail[0] *= v[1];
        v.append(&mut tail);
        v.iter().fold(tail.len() as f64, |y, t| y.sin() + t)
    }
    agrees!(f);
}

#[test]
fn truncate_resize_and_clear() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut v = x.to_vec();
        let y = v[4] * v[5];
        v.truncate(2);
        v.resize(5, y);
        let z = v[1] * v[4] * v[3];
        v.clear();
        v.push(z);
        v.resize(2, 0.0);
        v[0] * z + v[1]
    }
    agrees!(f);
}

#[test]
fn retain_and_drain() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut v = x.to_vec();
        v.retain(|&t| t > -0.5);
        let front: f64 = v.drain(..2).product();
        front * v[0] + v[v.len() - 1]
    }
    agrees!(f);
}

#[test]
fn clones_are_independent() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut a = x.to_vec();
        let mut b = a.clone();
        a[0] *= b[1];
        b[1] *= a[0];
        let y = a[0] * a[1];
        a.clone_from(&b);
        y + a[1] * b[0]
    }
    agrees!(f);
}

#[test]
fn moved_and_reassigned_in_a_loop() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut state = x.to_vec();
        while state.len() > 1 {
            let next: Vec<f64> = state.windows(2).map(|w| (w[0] * w[1]).sin() + w[0]).collect();
            state = next;
        }
        let moved = state;
        moved[0]
    }
    agrees!(f);
}

#[test]
fn swap_replace_and_take() {
    use std::mem;

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (mut a, mut b) = (x[..2].to_vec(), x[2..].to_vec());
        a[0] *= b[3];
        mem::swap(&mut a, &mut b);
        let old = mem::replace(&mut a[1], b[0] * b[1]);
        let taken = mem::take(&mut b);
        let zeroed = mem::take(&mut a[0]);
        old * a[1] + taken[0] * zeroed + a[0] + b.len() as f64
    }
    agrees!(f);
}

#[test]
fn nested_grid() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut grid = vec![vec![x[0]; 3]; 3];
        for i in 1..3 {
            for j in 1..3 {
                grid[i][j] = grid[i - 1][j] * x[i] + grid[i][j - 1] * x[j + 2];
            }
        }
        grid.swap(0, 2);
        grid[1] = grid[0].clone();
        grid[1][2] * grid[0][1] + grid[2][0]
    }
    agrees!(f);
}

#[test]
fn ragged_rows() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut rows: Vec<Vec<f64>> = Vec::new();
        for i in 0..4 {
            rows.push(Vec::new());
            for j in 0..i {
                rows[i].push(x[i] * x[j]);
            }
        }
        rows.last_mut().unwrap().push(x[5]);
        rows.iter().map(|row| row.iter().product::<f64>()).sum()
    }
    agrees!(f);
}

#[test]
fn vectors_of_arrays_and_tuples() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut points: Vec<[f64; 2]> = x.chunks(2).map(|c| [c[0], c[1]]).collect();
        let mut edges = vec![(0, 1, x[0]), (1, 2, 0.5)];
        edges.push((2, 0, x[3] * x[4]));
        for &(from, to, weight) in &edges {
            points[to][0] += weight * points[from][0] * points[from][1];
        }
        points[0][0]
    }
    agrees!(f);
}
