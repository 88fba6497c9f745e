//! The shape of a matrix.

use core::marker::PhantomData;

use crate::foreign::grid::{self, Grid};
use crate::foreign::prelude::*;
use crate::foreign::shape::are_zero;

/// Where a matrix keeps its columns.
pub trait Layout: 'static {
    type Floats<S: Scalar>;
    /// The rows and columns, if the type fixes them.
    const SIZE: Option<(usize, usize)>;

    fn zeros<S: Scalar>(len: usize) -> Self::Floats<S>;
    fn floats<S: Scalar>(floats: &Self::Floats<S>) -> &[S];

    /// The floats, once zeros have made them `len`.
    fn resized<S: Scalar>(floats: &mut Self::Floats<S>, len: usize) -> &mut [S];
}

/// In arrays.
pub enum Static<const R: usize, const C: usize> {}

impl<const R: usize, const C: usize> Layout for Static<R, C> {
    type Floats<S: Scalar> = [[S; R]; C];
    const SIZE: Option<(usize, usize)> = Some((R, C));

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn zeros<S: Scalar>(_: usize) -> [[S; R]; C] {
        [[S::empty_tangent(); R]; C]
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn floats<S: Scalar>(floats: &[[S; R]; C]) -> &[S] {
        floats.as_flattened()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn resized<S: Scalar>(floats: &mut [[S; R]; C], _: usize) -> &mut [S] {
        floats.as_flattened_mut()
    }
}

/// On the heap.
pub enum Dynamic {}

impl Layout for Dynamic {
    type Floats<S: Scalar> = Vec<S>;
    const SIZE: Option<(usize, usize)> = None;

    fn zeros<S: Scalar>(len: usize) -> Vec<S> {
        vec![S::zero(); len]
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn floats<S: Scalar>(floats: &Vec<S>) -> &[S] {
        floats
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn resized<S: Scalar>(floats: &mut Vec<S>, len: usize) -> &mut [S] {
        floats.resize(len, S::zero());
        floats
    }
}

/// A matrix that a rule makes. A tangent that is not complete has the first floats of one, in any size.
pub struct Entries<L: Layout, S: Scalar> {
    pub size: (usize, usize),
    pub floats: L::Floats<S>,
}

impl<L: Layout, S: Scalar> Entries<L, S> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn zeros(rows: usize, cols: usize) -> Self {
        Entries { size: (rows, cols), floats: L::zeros(rows * cols) }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn size(&self) -> (usize, usize) {
        L::SIZE.unwrap_or(self.size)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn grid(&self) -> Grid<'_, S> {
        Grid::by_columns(L::floats(&self.floats), self.size().0, self.size().1)
    }

    /// The floats, one column after another.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn floats_mut(&mut self) -> &mut [S] {
        let (rows, cols) = self.size();
        L::resized(&mut self.floats, rows * cols)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn columns_mut(&mut self) -> impl Iterator<Item = &mut [S]> {
        let rows = self.size().0;
        self.floats_mut().chunks_mut(rows.max(1))
    }

    /// Completes a tangent.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn like<R: Scalar>(&mut self, like: Grid<R>) -> &mut Self {
        self.size = (like.rows(), like.cols());
        self.floats_mut();
        self
    }

    /// Adds `block`, whose first entry goes at `start`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn add_block(&mut self, start: (usize, usize), block: Grid<S>) {
        let (rows, floats) = (self.size().0, self.floats_mut());
        block.each(|row, col| floats[(start.1 + col) * rows + start.0 + row] += block.at(row, col));
    }

    /// Adds `a * b` in the chain rule.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn add_product(&mut self, mode: impl Mode, a: Grid<S>, b: Grid<S>) {
        self.size = (a.rows(), b.cols());
        grid::add_product(mode, self.floats_mut(), b.t(), a.t());
    }
}

/// The matrix of the size of `like` that has each `entry`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn entries<L: Layout, S: Scalar, R: Scalar>(
    like: Grid<R>,
    mut entry: impl FnMut(usize, usize) -> S,
) -> Entries<L, S> {
    let mut matrix = Entries::<L, S>::zeros(like.rows(), like.cols());
    let floats = matrix.floats_mut();
    like.each(
        #[cfg_attr(not(debug_assertions), inline(always))]
        |row, col| floats[col * like.rows() + row] = entry(row, col),
    );
    matrix
}

/// The matrix that has a `change` of each entry of `a`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn map<L: Layout, S: Scalar>(a: Grid<S>, change: impl Fn(S) -> S) -> Entries<L, S> {
    entries(a, |row, col| change(a.at(row, col)))
}

/// The matrix that has what `combine` makes of the entries of `a` and `b`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn zip<L: Layout, S: Scalar>(a: Grid<S>, b: Grid<S>, combine: impl Fn(S, S) -> S) -> Entries<L, S> {
    entries(a, |row, col| combine(a.at(row, col), b.at(row, col)))
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn copy<L: Layout, S: Scalar>(a: Grid<S>) -> Entries<L, S> {
    map(a, |entry| entry)
}

/// `a * b` in the chain rule.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn product<L: Layout, S: Scalar>(mode: impl Mode, a: Grid<S>, b: Grid<S>) -> Entries<L, S> {
    let mut product = Entries::zeros(a.rows(), b.cols());
    product.add_product(mode, a, b);
    product
}

/// A small row or column.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn small<S: Scalar, const D: usize>(a: Grid<S>) -> V<S, D> {
    V::from_fn(|at| if a.cols() == 1 { a.at(at, 0) } else { a.at(0, at) })
}

/// The row or column of the size of `like` that is a small vector.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn from_small<L: Layout, S: Scalar, R: Scalar, const D: usize>(like: Grid<R>, vector: V<S, D>) -> Entries<L, S> {
    entries(like, |row, col| vector[row + col])
}

/// The shape of a matrix.
pub struct Mat<L>(PhantomData<L>);

/// The shape of a column of a fixed size.
pub type Vector<const D: usize> = Mat<Static<D, 1>>;

impl<L: Layout> Shape for Mat<L> {
    type View<'a, S: Scalar> = Grid<'a, S>;
    type Owned<S: Scalar> = Entries<L, S>;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn lend<S: Scalar>(owned: &Entries<L, S>) -> Self::View<'_, S> {
        owned.grid()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn empty<S: Scalar>() -> Entries<L, S> {
        Entries::zeros(0, 0)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn complete<S: Scalar, R: Scalar>(tangent: &mut Entries<L, S>, like: &Grid<R>) {
        tangent.like(*like);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn add<S: Scalar>(sum: &mut Entries<L, S>, term: Entries<L, S>) {
        if L::floats(&sum.floats).is_empty() {
            return *sum = term;
        }
        let sums = sum.like(term.grid()).floats_mut();
        sums.iter_mut().zip(L::floats(&term.floats)).for_each(|(sum, &term)| *sum += term);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn zip<S: Scalar, R: Scalar>(a: &Grid<S>, b: &Grid<S>, combine: &mut impl FnMut(S, S) -> R) -> Entries<L, R> {
        entries(*a, |row, col| combine(a.at(row, col), b.at(row, col)))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn is_zero<S: Scalar>(view: &Grid<S>) -> bool {
        (0..view.cols()).all(|col| (0..view.rows()).all(|row| are_zero(&[view.at(row, col)])))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn save<S: Scalar>(view: &Grid<S>, tape: &mut Tape, with_floats: bool) {
        if with_floats {
            let [room] = tape.columns([view.rows() * view.cols()]);
            view.each(|row, col| room[col * view.rows() + row] = view.at(row, col));
        }
        if L::SIZE.is_none() {
            tape.push((view.rows(), view.cols()));
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn load<'a, 't: 'a, S: Scalar>(saved: &mut Saved<'t>, with_floats: bool) -> Self::View<'a, S> {
        let (rows, cols) = L::SIZE.unwrap_or_else(|| saved.pop());
        if with_floats {
            Grid::by_columns(saved.columns([rows * cols])[0], rows, cols)
        } else {
            Grid::zeros(rows, cols)
        }
    }
}
