//! Matrices in any layout, and their products.

use core::any::TypeId;
use core::marker::PhantomData;

use super::rule::guards;
use super::shape::are_zero;
use crate::generated::{Mode, dispatch, is_finite};
use crate::{Dual, Scalar};

/// A borrowed matrix with any strides.
// A slice will not do: the gaps between a view's entries may be borrowed mutably by another.
#[derive(Clone, Copy)]
pub struct Grid<'a, S> {
    /// For every `row < rows` and `col < cols`, the entry at those multiples of the strides can be read for `'a`.
    start: *const S,
    rows: usize,
    cols: usize,
    strides: (isize, isize),
    borrowed: PhantomData<&'a S>,
}

impl<'a, S: Scalar> Grid<'a, S> {
    /// # Safety
    ///
    /// Every entry must be readable for `'a`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub unsafe fn from_raw(start: *const S, (rows, cols): (usize, usize), strides: (isize, isize)) -> Self {
        Grid { start, rows, cols, strides, borrowed: PhantomData }
    }

    /// The matrix that has one row after another in `floats`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn by_rows(floats: &'a [S], rows: usize, cols: usize) -> Self {
        assert!(rows.checked_mul(cols) == Some(floats.len()));
        // SAFETY: the entries are those of the slice.
        unsafe { Grid::from_raw(floats.as_ptr(), (rows, cols), (cols as isize, 1)) }
    }

    /// The matrix that has one column after another in `floats`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn by_columns(floats: &'a [S], rows: usize, cols: usize) -> Self {
        Grid::by_rows(floats, cols, rows).t()
    }

    /// The matrix whose entries are all zero.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn zeros(rows: usize, cols: usize) -> Self {
        // SAFETY: every entry is the one static.
        unsafe { Grid::from_raw(super::shape::zero::<S>(), (rows, cols), (0, 0)) }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn rows(self) -> usize {
        self.rows
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn cols(self) -> usize {
        self.cols
    }

    /// The transpose.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn t(self) -> Self {
        Grid { rows: self.cols, cols: self.rows, strides: (self.strides.1, self.strides.0), ..self }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn address(self, row: usize, col: usize) -> *const S {
        self.start.wrapping_offset(row as isize * self.strides.0 + col as isize * self.strides.1)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn at(self, row: usize, col: usize) -> S {
        assert!(row < self.rows && col < self.cols);
        // SAFETY: it is an entry.
        unsafe { *self.address(row, col) }
    }

    /// A row, if its entries lie side by side.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn row(self, row: usize) -> Option<&'a [S]> {
        // SAFETY: the slice has the row's entries and nothing else.
        (row < self.rows && self.cols > 0 && (self.strides.1 == 1 || self.cols == 1))
            .then(|| unsafe { core::slice::from_raw_parts(self.address(row, 0), self.cols) })
    }

    /// Calls `visit` with each row and column, a column at a time.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn each(self, mut visit: impl FnMut(usize, usize)) {
        for col in 0..self.cols {
            for row in 0..self.rows {
                visit(row, col);
            }
        }
    }

    /// The sum of a `term` for each row and column.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn total(self, term: impl Fn(usize, usize) -> S) -> S {
        let mut sum = S::empty_tangent();
        self.each(|row, col| sum += term(row, col));
        sum
    }

    /// The sum of the products of the entries, in the chain rule.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn dot(self, mode: impl Mode, other: Grid<S>) -> S {
        self.total(|row, col| mode.chain(self.at(row, col), other.at(row, col)))
    }
}

/// The most multiplications for which plain loops beat a call of GEMM.
const FEW: usize = 512;

/// Adds `a * b` in the chain rule to `sum`, which has one row after another.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn add_product<S: Scalar>(mode: impl Mode, sum: &mut [S], a: Grid<S>, b: Grid<S>) {
    if a.rows * a.cols * b.cols <= FEW { by_loops(mode, sum, a, b) } else { add_large_product(mode, sum, a, b) }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn by_loops<S: Scalar>(mode: impl Mode, sum: &mut [S], a: Grid<S>, b: Grid<S>) {
    assert!(a.cols == b.rows && sum.len() == a.rows * b.cols);
    for row in 0..a.rows {
        for inner in 0..a.cols {
            for col in 0..b.cols {
                sum[row * b.cols + col] += mode.chain(a.at(row, inner), b.at(inner, col));
            }
        }
    }
}

#[inline(never)]
fn add_large_product<S: Scalar>(mode: impl Mode, sum: &mut [S], a: Grid<S>, b: Grid<S>) {
    if !guards(mode) {
        return gemm(sum, a, b, true);
    }
    if !are_zero(sum) {
        let mut term = vec![S::zero(); sum.len()];
        set_product(mode, &mut term, a, b);
        return sum.iter_mut().zip(term).for_each(|(sum, term)| *sum += term);
    }
    set_product(mode, sum, a, b);
}

/// Overwrites `product`, which has one row after another, with `a * b` in the chain rule.
pub fn set_product<S: Scalar>(mode: impl Mode, product: &mut [S], a: Grid<S>, b: Grid<S>) {
    gemm(product, a, b, false);
    // An infinity in `a` spoils a whole row, and one in `b` a whole column.
    let is_sound = |product: &[S]| {
        product.is_empty() || is_finite(&product[..b.cols]) && product.chunks(b.cols).all(|row| is_finite(&row[..1]))
    };
    if guards(mode) && !is_sound(product) {
        product.fill(S::zero());
        by_loops(mode, product, a, b);
    }
}

/// Puts `a * b` in `product`, which has one row after another, or `adds` it.
pub fn gemm<S: Scalar>(product: &mut [S], a: Grid<S>, b: Grid<S>, adds: bool) {
    assert!(a.cols == b.rows && a.rows.checked_mul(b.cols) == Some(product.len()));
    if product.is_empty()
        || a.cols > 0 && (is_thin_product(product, a, b, adds) || is_tuned_product(product, a, b, adds))
    {
        return;
    }
    if !adds {
        product.fill(S::zero());
    }
    by_loops(crate::generated::Unguarded, product, a, b);
}

/// Computes the product if it has so few rows, columns or terms that packing would cost more than multiplying.
fn is_thin_product<S: Scalar>(product: &mut [S], a: Grid<S>, b: Grid<S>, adds: bool) -> bool {
    const THIN: usize = 2;
    let (a, b) = if b.cols == 1 { (b.t(), a.t()) } else { (a, b) };
    let scales_rows = (a.rows <= THIN || a.cols <= THIN) && b.row(0).is_some();
    let takes_dots = a.rows <= THIN && a.row(0).is_some() && b.t().row(0).is_some();
    if !scales_rows && !takes_dots {
        return false;
    }
    dispatch(
        #[cfg_attr(not(debug_assertions), inline(always))]
        || {
            for (row, sums) in product.chunks_mut(b.cols).enumerate() {
                if !adds {
                    sums.fill(S::zero());
                }
                if takes_dots {
                    let left = a.row(row).unwrap_or_default();
                    for (col, sum) in sums.iter_mut().enumerate() {
                        *sum += dot(left, b.t().row(col).unwrap_or_default());
                    }
                    continue;
                }
                for inner in 0..a.cols {
                    let (factor, terms) = (a.at(row, inner), b.row(inner).unwrap_or_default());
                    sums.iter_mut().zip(terms).for_each(|(sum, &term)| *sum += factor * term);
                }
            }
        },
    );
    true
}

/// The sum of the products, in several accumulators.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn dot<S: Scalar>(a: &[S], b: &[S]) -> S {
    let ((a, a_rest), (b, b_rest), mut sums) = (a.as_chunks::<16>(), b.as_chunks::<16>(), [S::zero(); 16]);
    for (a, b) in a.iter().zip(b) {
        (0..16).for_each(|lane| sums[lane] += a[lane] * b[lane]);
    }
    let rest = a_rest.iter().zip(b_rest).fold(S::zero(), |sum, (&a, &b)| sum + a * b);
    (0..4).fold(rest, |sum, lane| sum + ((sums[lane] + sums[lane + 4]) + (sums[lane + 8] + sums[lane + 12])))
}

/// The sum, in several accumulators.
#[inline]
pub fn sum<S: Scalar>(floats: &[S]) -> S {
    let ((chunks, rest), mut sums) = (floats.as_chunks::<16>(), [S::zero(); 16]);
    chunks.iter().for_each(|chunk| (0..16).for_each(|lane| sums[lane] += chunk[lane]));
    sums.iter().chain(rest).fold(S::zero(), |sum, &float| sum + float)
}

/// Computes the product in vector registers, if the floats are primitive or duals of such.
fn is_tuned_product<S: Scalar>(product: &mut [S], a: Grid<S>, b: Grid<S>, adds: bool) -> bool {
    macro_rules! attempt {
        ($float:ty, $gemm:ident) => {
            // Each step multiplies a part of `a` by a part of `b`, into a part of the product.
            let steps: &[(usize, usize, usize, bool)] = match TypeId::of::<S>() {
                id if id == TypeId::of::<$float>() => &[(0, 0, 0, adds)],
                id if id == TypeId::of::<Dual<$float>>() => &[(0, 0, 0, adds), (0, 1, 1, adds), (1, 0, 1, true)],
                _ => &[],
            };
            let parts = (size_of::<S>() / size_of::<$float>()) as isize;
            let part = |start: *const S, (down, across): (isize, isize), at| {
                (start.cast::<$float>().wrapping_add(at), down * parts, across * parts)
            };
            for &(of_a, of_b, of_product, adds) in steps {
                let (rows, terms, cols) = (a.rows, a.cols, b.cols);
                let c = part(product.as_mut_ptr(), (cols as isize, 1), of_product);
                let (a, b) = (part(a.start, a.strides, of_a), part(b.start, b.strides, of_b));
                // SAFETY: an `S` is `parts` floats, the grids can be read, and `gemm` has checked all the sizes.
                unsafe {
                    #[cfg(target_arch = "x86_64")]
                    if (super::tiles::Product { rows, terms, cols, a: a.into(), b: b.into(), c: c.into(), adds })
                        .in_tiles()
                    {
                        continue;
                    }
                    let (keep, start) = (u8::from(adds).into(), c.0.cast_mut());
                    matrixmultiply::$gemm(rows, terms, cols, 1.0, a.0, a.1, a.2, b.0, b.1, b.2, keep, start, c.1, c.2);
                }
            }
            if !steps.is_empty() {
                return true;
            }
        };
    }
    attempt!(f32, sgemm);
    attempt!(f64, dgemm);
    false
}
