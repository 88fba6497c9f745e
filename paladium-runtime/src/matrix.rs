//! The dense matrix that holds a Jacobian or a Hessian.

use alloc::format;
use alloc::string::String;
use alloc::string::ToString;
use alloc::vec::Vec;
use core::fmt::{self, Display};
use core::ops::{Index, IndexMut};

/// A dense matrix, stored row by row.
///
/// `jacobian` and `hessian` return one. It does no linear algebra: hand [`as_slice`](Self::as_slice) or
/// [`into_vec`](Self::into_vec) to the library that does.
///
/// ```
/// # use paladium_runtime::Matrix;
/// let m = Matrix::from_row_major(2, 3, vec![1.0, 2.0, 3.0, 4.0, 5.0, 6.5]);
/// assert_eq!((m.rows(), m.cols()), (2, 3));
/// assert_eq!(m[(1, 0)], 4.0);
/// assert_eq!(m.row(0), [1.0, 2.0, 3.0]);
/// assert_eq!(format!("{m:.1}"), "[1.0, 2.0, 3.0]\n[4.0, 5.0, 6.5]");
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Matrix<T = f64> {
    rows: usize,
    cols: usize,
    entries: Vec<T>,
}

impl<T> Matrix<T> {
    /// The matrix whose rows follow one another in `entries`.
    ///
    /// # Panics
    ///
    /// Unless there are `rows * cols` entries.
    #[track_caller]
    pub fn from_row_major(rows: usize, cols: usize, entries: Vec<T>) -> Self {
        let given = entries.len();
        assert!(rows.checked_mul(cols) == Some(given), "{given} entries do not make a {rows} by {cols} matrix");
        Self { rows, cols, entries }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn cols(&self) -> usize {
        self.cols
    }

    /// The entry in row `i` and column `j`, if there is one.
    pub fn get(&self, i: usize, j: usize) -> Option<&T> {
        (i < self.rows && j < self.cols).then(|| &self.entries[i * self.cols + j])
    }

    /// Row `i`.
    ///
    /// # Panics
    ///
    /// If there is no such row.
    #[track_caller]
    pub fn row(&self, i: usize) -> &[T] {
        assert!(i < self.rows, "row {i} is outside a {} by {} matrix", self.rows, self.cols);
        &self.entries[i * self.cols..][..self.cols]
    }

    /// The entries of column `j`, from the top.
    ///
    /// # Panics
    ///
    /// If there is no such column.
    #[track_caller]
    pub fn column(&self, j: usize) -> impl ExactSizeIterator<Item = &T> {
        assert!(j < self.cols, "column {j} is outside a {} by {} matrix", self.rows, self.cols);
        self.entries.iter().skip(j).step_by(self.cols)
    }

    /// The rows, from the top.
    pub fn iter_rows(&self) -> impl ExactSizeIterator<Item = &[T]> {
        (0..self.rows).map(|i| self.row(i))
    }

    /// All the entries, row by row.
    pub fn as_slice(&self) -> &[T] {
        &self.entries
    }

    /// All the entries, row by row, to be changed.
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        &mut self.entries
    }

    /// All the entries, row by row, without a copy.
    pub fn into_vec(self) -> Vec<T> {
        self.entries
    }

    /// The matrix with rows and columns exchanged. Its entries are this one's in column-major order.
    #[must_use]
    pub fn transpose(&self) -> Self
    where
        T: Clone,
    {
        let entries = (0..self.cols).flat_map(|j| self.column(j).cloned()).collect();
        Self { rows: self.cols, cols: self.rows, entries }
    }

    #[track_caller]
    fn position(&self, (i, j): (usize, usize)) -> usize {
        assert!(i < self.rows && j < self.cols, "entry ({i}, {j}) is outside a {} by {} matrix", self.rows, self.cols);
        i * self.cols + j
    }
}

impl<T> Index<(usize, usize)> for Matrix<T> {
    type Output = T;

    #[track_caller]
    fn index(&self, at: (usize, usize)) -> &T {
        &self.entries[self.position(at)]
    }
}

impl<T> IndexMut<(usize, usize)> for Matrix<T> {
    #[track_caller]
    fn index_mut(&mut self, at: (usize, usize)) -> &mut T {
        let position = self.position(at);
        &mut self.entries[position]
    }
}

/// One line for each row, with the columns aligned. A precision applies to every entry.
impl<T: Display> Display for Matrix<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spell = |entry: &T| match f.precision() {
            Some(precision) => format!("{entry:.precision$}"),
            None => entry.to_string(),
        };
        let cells = Matrix::from_row_major(self.rows, self.cols, self.entries.iter().map(spell).collect());
        let widest = |j| cells.column(j).map(|cell| cell.chars().count()).max().unwrap_or(0);
        let widths: Vec<usize> = (0..self.cols).map(widest).collect();
        for (i, row) in cells.iter_rows().enumerate() {
            let padded: Vec<String> = row.iter().zip(&widths).map(|(cell, width)| format!("{cell:>width$}")).collect();
            write!(f, "{}[{}]", if i == 0 { "" } else { "\n" }, padded.join(", "))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::Matrix;

    fn two_by_three() -> Matrix {
        Matrix::from_row_major(2, 3, vec![1.0, -20.0, 3.0, 4.5, 5.0, 6.0])
    }

    #[test]
    #[should_panic(expected = "entry (0, 3) is outside a 2 by 3 matrix")]
    fn a_column_past_the_end_does_not_reach_the_next_row() {
        assert_eq!(two_by_three().get(0, 3), None);
        let _ = two_by_three()[(0, 3)];
    }

    #[test]
    #[should_panic(expected = "5 entries do not make a 2 by 3 matrix")]
    fn the_entries_must_fill_the_shape() {
        Matrix::from_row_major(2, 3, vec![0.0; 5]);
    }

    #[test]
    fn the_transpose_lists_the_columns() {
        assert_eq!(two_by_three().transpose(), Matrix::from_row_major(3, 2, vec![1.0, 4.5, -20.0, 5.0, 3.0, 6.0]));
    }

    #[test]
    fn columns_are_aligned() {
        assert_eq!(two_by_three().to_string(), "[  1, -20, 3]\n[4.5,   5, 6]");
    }

    #[test]
    fn a_matrix_without_columns_keeps_its_rows() {
        let empty = Matrix::<f64>::from_row_major(2, 0, Vec::new());
        assert_eq!(empty.iter_rows().len(), 2);
        assert_eq!(empty.transpose().cols(), 2);
    }
}
