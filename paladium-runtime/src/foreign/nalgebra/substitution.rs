//! Triangular solves and elimination, on any floats.

use super::shape::{Dynamic, Entries, Layout, copy, entries, product};
use crate::foreign::grid::Grid;
use crate::foreign::prelude::*;
use crate::foreign::small::cofactor;
use crate::generated::Guarded;

/// The part of a square matrix that is read.
#[derive(Clone, Copy)]
pub struct Triangle<'a, S> {
    pub grid: Grid<'a, S>,
    pub is_lower: bool,
    /// Whether its diagonal is taken to be ones.
    pub is_unit: bool,
}

impl<'a, S: Scalar> Triangle<'a, S> {
    pub fn lower(grid: Grid<'a, S>) -> Self {
        Triangle { grid, is_lower: true, is_unit: false }
    }

    pub fn upper(grid: Grid<'a, S>) -> Self {
        Triangle { grid, is_lower: false, is_unit: false }
    }

    pub fn t(self) -> Self {
        Triangle { grid: self.grid.t(), is_lower: !self.is_lower, ..self }
    }

    /// It alone, as a whole matrix.
    pub fn filled<L: Layout>(self) -> Entries<L, S> {
        entries(self.grid, |row, col| match row == col {
            true if self.is_unit => S::one(),
            is_diagonal if is_diagonal || (row > col) == self.is_lower => self.grid.at(row, col),
            _ => S::zero(),
        })
    }

    /// Its inverse times `b`, in the chain rule.
    #[inline]
    pub fn solve<L: Layout>(self, mode: impl Mode, mut b: Entries<L, S>) -> Entries<L, S> {
        let size = self.grid.rows();
        for x in b.columns_mut() {
            for step in 0..size {
                let (at, later) =
                    if self.is_lower { (step, step + 1..size) } else { (size - 1 - step, 0..size - 1 - step) };
                let known = if self.is_unit { x[at] } else { mode.chain(x[at], self.grid.at(at, at).recip()) };
                x[at] = known;
                later.for_each(|row| x[row] -= mode.chain(known, self.grid.at(row, at)));
            }
        }
        b
    }
}

/// The two factors of a matrix whose rows are in some `order`, packed into one grid.
#[derive(Clone)]
pub struct Factors<'a, S> {
    pub packed: Grid<'a, S>,
    /// The row of the matrix that each row of the product is.
    pub order: Vec<usize>,
}

impl<S: Scalar> Factors<'_, S> {
    fn triangles(&self) -> (Triangle<'_, S>, Triangle<'_, S>) {
        (Triangle { is_unit: true, ..Triangle::lower(self.packed) }, Triangle::upper(self.packed))
    }

    /// `b`, with its rows back where the matrix has them.
    fn unordered<L: Layout>(&self, b: Grid<S>) -> Entries<L, S> {
        let mut matrix = Entries::zeros(b.rows(), b.cols());
        let floats = matrix.floats_mut();
        b.each(|row, col| floats[col * b.rows() + self.order[row]] = b.at(row, col));
        matrix
    }

    /// The inverse of the matrix times `b`.
    pub fn solve<L: Layout>(&self, mode: impl Mode, b: Grid<S>) -> Entries<L, S> {
        let (lower, upper) = self.triangles();
        upper.solve(mode, lower.solve(mode, entries(b, |row, col| b.at(self.order[row], col))))
    }

    /// The inverse of its transpose times `b`.
    pub fn solve_transposed<L: Layout>(&self, mode: impl Mode, b: Grid<S>) -> Entries<L, S> {
        let (lower, upper) = self.triangles();
        self.unordered(lower.t().solve::<L>(mode, upper.t().solve(mode, copy(b))).grid())
    }

    /// The matrix.
    pub fn recomposed<L: Layout>(&self) -> Entries<L, S> {
        let (lower, upper) = self.triangles();
        self.unordered(product::<L, S>(Guarded, lower.filled::<L>().grid(), upper.filled::<L>().grid()).grid())
    }
}

/// One step of Gaussian elimination, which leaves its multipliers below the pivot.
fn eliminate_column<S: Scalar>(floats: &mut [S], size: usize, step: usize) {
    let (column, later) = floats[step * size..].split_at_mut(size);
    let pivot = column[step];
    column[step + 1..].iter_mut().for_each(|entry| *entry = *entry / pivot);
    for other in later.chunks_mut(size) {
        let factor = other[step];
        other[step + 1..].iter_mut().zip(&column[step + 1..]).for_each(|(entry, &below)| *entry -= factor * below);
    }
}

/// The packed factors of `a`, with its rows in this `order`.
pub fn eliminate<L: Layout, S: Scalar>(a: Grid<S>, order: &[usize]) -> Entries<L, S> {
    let mut packed = entries(a, |row, col| a.at(order[row], col));
    (0..a.rows()).for_each(|step| eliminate_column(packed.floats_mut(), a.rows(), step));
    packed
}

/// The identity of the size of `like`, times `factor`.
pub fn identity<L: Layout, S: Scalar>(like: Grid<S>, factor: S) -> Entries<L, S> {
    entries(like, |row, col| if row == col { factor } else { S::zero() })
}

/// The gradient of the determinant, which a singular matrix has too.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn cofactors<L: Layout, S: Scalar>(a: Grid<S>) -> Entries<L, S> {
    match a.rows() {
        size @ 0..=4 => entries(a, |row, col| cofactor(size, |row, col| a.at(row, col), row, col)),
        _ => copy(large_cofactors(a).grid()),
    }
}

/// With complete pivoting, `a` is `L D U` but for the order of its rows and columns, and `L` and `U` are far from
/// singular. The adjugate of `D` takes no division, so the result stays accurate as `a` nears a singular matrix.
fn large_cofactors<S: Scalar>(a: Grid<S>) -> Entries<Dynamic, S> {
    let (size, mut packed, mut scale) = (a.rows(), copy::<Dynamic, S>(a), S::one());
    let (mut rows, mut cols): (Vec<usize>, Vec<usize>) = ((0..size).collect(), (0..size).collect());
    // The last block is not eliminated, since its entries may all be zero and yet have slopes.
    let (floats, mut steps) = (packed.floats_mut(), size - 3);
    for step in 0..steps {
        let rest = (step..size).flat_map(|col| (step..size).map(move |row| (row, col)));
        let height = |(row, col): (usize, usize)| floats[col * size + row].abs();
        let (row, col) = rest.fold((step, step), |best, other| if height(other) > height(best) { other } else { best });
        if height((row, col)) == S::zero() {
            // Four ranks short, the cofactors and their first two derivatives are zero.
            steps = 0;
            break;
        }
        floats.chunks_mut(size).for_each(|column| column.swap(step, row));
        (0..size).for_each(|at| floats.swap(step * size + at, col * size + at));
        rows.swap(step, row);
        cols.swap(step, col);
        scale = if (row == step) == (col == step) { scale } else { -scale } * floats[step * size + step];
        eliminate_column(floats, size, step);
    }
    if steps == 0 {
        return Entries::zeros(size, size);
    }
    let packed = packed.grid();
    let last = M::<S, 3>::from_fn(|row, col| packed.at(steps + row, steps + col));
    let (of_last, determinant) = (last.cofactors(), last[0].dot(last.cofactors()[0]));
    let middle: Entries<Dynamic, S> = entries(a, |row, col| match (row.checked_sub(steps), col.checked_sub(steps)) {
        (Some(row), Some(col)) => scale * of_last[col][row],
        _ if row == col => scale * determinant / packed.at(row, row),
        _ => S::zero(),
    });
    let lower: Entries<Dynamic, S> = entries(a, |row, col| if col < steps { packed.at(row, col) } else { S::zero() });
    let upper: Entries<Dynamic, S> =
        entries(a, |row, col| if row < steps { packed.at(row, col) / packed.at(row, row) } else { S::zero() });
    let half = Triangle { is_unit: true, ..Triangle::lower(lower.grid()) }.t().solve(Guarded, middle);
    let adjugate =
        Triangle { is_unit: true, ..Triangle::upper(upper.grid()) }.solve::<Dynamic>(Guarded, copy(half.grid().t()));
    let mut cofactors = Entries::zeros(size, size);
    let floats = cofactors.floats_mut();
    a.each(|row, col| floats[cols[col] * size + rows[row]] = adjugate.grid().at(col, row));
    cofactors
}
