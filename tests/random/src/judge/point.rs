//! The arguments of a program.

use super::jet::{Jet, lit};
use crate::seed::Seed;

/// The active arguments `x`, `w`, `a` and `b`, or their tangents.
pub type Active<T> = (Vec<T>, Vec<T>, T, T);

/// The length of `w`, and so of a row, for a kernel.
pub const ROW: usize = 4;

pub struct Point<T> {
    pub active: Active<T>,
    pub data: Vec<T>,
    pub rows: Vec<Vec<T>>,
    pub k: usize,
}

impl<T: Copy> Point<T> {
    /// The rows as a kernel takes them.
    pub fn table(&self) -> Vec<[T; ROW]> {
        self.rows.iter().map(|row| std::array::from_fn(|at| row[at])).collect()
    }

    /// A point with `long` items in `x` and `short` in `w`. `narrow` makes each number.
    pub fn random(seed: Seed, long: usize, short: usize, narrow: fn(f64) -> T) -> Point<T> {
        let float = |seed: Seed| narrow(3.0 * seed.uniform() - 1.5);
        let floats = |seed: Seed, len| (0..len).map(|at| float(seed.at(at))).collect();
        Point {
            active: (floats(seed.at(0), long), floats(seed.at(1), short), float(seed.at(2)), float(seed.at(3))),
            data: floats(seed.at(4), long),
            rows: (0..long).map(|row| floats(seed.at(5).at(row), short)).collect(),
            k: (5.0 * seed.at(6).uniform()) as usize,
        }
    }
}

impl<T: Copy + Into<f64>> Point<T> {
    /// This point for the oracle, which differentiates along `u` and `v`.
    pub fn along(&self, u: &Active<T>, v: &Active<T>) -> Point<Jet> {
        let input = |x: T, u: T, v: T| Jet::input(x.into(), u.into(), v.into());
        let inputs = |x: &[T], u: &[T], v: &[T]| (0..x.len()).map(|i| input(x[i], u[i], v[i])).collect();
        let constants = |values: &Vec<T>| values.iter().map(|&value| lit(value.into())).collect();
        let (x, w, a, b) = &self.active;
        Point {
            active: (inputs(x, &u.0, &v.0), inputs(w, &u.1, &v.1), input(*a, u.2, v.2), input(*b, u.3, v.3)),
            data: constants(&self.data),
            rows: self.rows.iter().map(constants).collect(),
            k: self.k,
        }
    }
}

/// The slope that a gradient has along a direction.
pub fn dot<T: Copy + Into<f64>>(a: &Active<T>, b: &Active<T>) -> f64 {
    assert_eq!((a.0.len(), a.1.len()), (b.0.len(), b.1.len()), "a gradient has its argument's length");
    let [a, b] = [a, b].map(|(x, w, a, b)| x.iter().chain(w).chain([a, b]).map(|&float| float.into()));
    a.zip(b).map(|(a, b): (f64, f64)| a * b).sum()
}
