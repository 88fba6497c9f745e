//! The manual's page on other crates, so that its examples run as doctests.
#![cfg(doctest)]
#![doc = include_str!("../../docs/crates.md")]

/// A type that is only named like `nalgebra`'s is refused, as its constructors may fill it in another order.
///
/// ```rust,compile_fail,E0599
/// #[paladium::differentiable]
/// fn first_below(x: &[f64]) -> f64 {
///     Matrix::from_iterator(x.iter().copied())[(1, 0)]
/// }
///
/// #[derive(Clone, paladium::Differentiable)]
/// struct Matrix([f64; 4]);
///
/// #[paladium::differentiable]
/// impl Matrix {
///     fn zeros() -> Matrix { Matrix([0.0; 4]) }
///     fn shape(&self) -> (usize, usize) { (2, 2) }
///     #[passive]
///     fn from_iterator(items: impl Iterator<Item = f64>) -> Matrix {
///         Matrix(items.collect::<Vec<_>>().try_into().unwrap())
///     }
/// }
/// #[paladium::differentiable]
/// impl std::ops::Index<(usize, usize)> for Matrix {
///     type Output = f64;
///     fn index(&self, (row, col): (usize, usize)) -> &f64 { &self.0[2 * row + col] }
/// }
/// impl std::ops::IndexMut<(usize, usize)> for Matrix {
///     fn index_mut(&mut self, (row, col): (usize, usize)) -> &mut f64 { &mut self.0[2 * row + col] }
/// }
/// ```
pub struct Namesake;
