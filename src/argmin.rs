//! Differentiable functions as problems for the `argmin` crate's solvers.

use ::argmin::core::{CostFunction, Error, Gradient, Hessian};
use argmin_math::{ArgminDot, ArgminInv};

use crate::{Matrix, Scalar};

/// Turns a differentiable function into a [`Problem`], with a cost, a gradient and a Hessian.
///
/// The function's one active parameter is a slice of floats. Any other arguments are written beside a `_`, and are
/// evaluated at each call.
///
/// ```
/// # use paladium::{argmin::problem, differentiable};
/// #[differentiable(wrt(x))]
/// fn distance(x: &[f64], target: &[f64]) -> f64 {
///     x.iter().zip(target).map(|(x, target)| (x - target).powi(2)).sum()
/// }
///
/// let target = vec![1.0, 2.0];
/// let problem = problem!(distance(_, &target));
/// # use argmin::core::Gradient;
/// assert_eq!(problem.gradient(&vec![0.0, 0.0]).unwrap(), [-2.0, -4.0]);
/// ```
#[doc(hidden)]
#[macro_export]
macro_rules! __argmin_problem {
    ($($function:ident)::+) => {
        $crate::argmin::problem!($($function)::+(_))
    };
    ($($function:ident)::+($($before:expr_2021,)* _ $(, $after:expr)* $(,)?)) => {
        $crate::argmin::Problem::new(
            |x| $($function)::+($($before,)* x $(, $after)*),
            |x| $($function)::+::grad($($before,)* x $(, $after)*),
            |x| $($function)::+::hessian($($before,)* x $(, $after)*),
        )
    };
}
#[doc(inline)]
pub use __argmin_problem as problem;

/// A cost of a `Vec` of floats, with its derivatives. [`problem!`] makes one.
#[derive(Clone, Copy)]
pub struct Problem<T, C, G, H> {
    cost: C,
    gradient: G,
    hessian: H,
    float: core::marker::PhantomData<T>,
}

impl<T, C: Fn(&[T]) -> T, G: Fn(&[T]) -> Vec<T>, H: Fn(&[T]) -> Matrix<T>> Problem<T, C, G, H> {
    /// The problem that has these three functions.
    pub fn new(cost: C, gradient: G, hessian: H) -> Self {
        Problem { cost, gradient, hessian, float: core::marker::PhantomData }
    }
}

impl<T, C: Fn(&[T]) -> T, G, H> CostFunction for Problem<T, C, G, H> {
    type Param = Vec<T>;
    type Output = T;

    fn cost(&self, x: &Vec<T>) -> Result<T, Error> {
        Ok((self.cost)(x))
    }
}

impl<T, C, G: Fn(&[T]) -> Vec<T>, H> Gradient for Problem<T, C, G, H> {
    type Param = Vec<T>;
    type Gradient = Vec<T>;

    fn gradient(&self, x: &Vec<T>) -> Result<Vec<T>, Error> {
        Ok((self.gradient)(x))
    }
}

impl<T, C, G, H: Fn(&[T]) -> Matrix<T>> Hessian for Problem<T, C, G, H> {
    type Param = Vec<T>;
    type Hessian = Square<T>;

    fn hessian(&self, x: &Vec<T>) -> Result<Square<T>, Error> {
        Ok(Square((self.hessian)(x)))
    }
}

/// A Hessian or its inverse, with the algebra that Newton's method and the trust-region methods need.
#[derive(Clone, Debug, PartialEq)]
pub struct Square<T>(pub Matrix<T>);

impl<T: Scalar> ArgminDot<Vec<T>, Vec<T>> for Square<T> {
    fn dot(&self, x: &Vec<T>) -> Vec<T> {
        self.0.iter_rows().map(|row| crate::math::dot(row, x)).collect()
    }
}

impl<T: Scalar> ArgminInv<Square<T>> for Square<T> {
    /// Gauss-Jordan elimination with partial pivoting.
    fn inv(&self) -> Result<Square<T>, Error> {
        let size = self.0.rows();
        let unit = |at: usize| (0..size).map(move |other| if other == at { T::one() } else { T::zero() });
        let beside_identity = |(at, row): (usize, &[T])| row.iter().copied().chain(unit(at)).collect();
        let mut rows: Vec<Vec<T>> = self.0.iter_rows().enumerate().map(beside_identity).collect();
        for step in 0..size {
            let best = (step..size)
                .fold(step, |best, row| if rows[row][step].abs() > rows[best][step].abs() { row } else { best });
            rows.swap(step, best);
            if rows[step][step] == T::zero() || !rows[step][step].is_finite() {
                return Err(Error::msg("the Hessian is singular, or is not finite"));
            }
            let pivot: Vec<T> = rows[step].iter().map(|&entry| entry / rows[step][step]).collect();
            for row in &mut rows {
                let factor = row[step];
                row.iter_mut().zip(&pivot).for_each(|(entry, &above)| *entry -= factor * above);
            }
            rows[step] = pivot;
        }
        Ok(Square(Matrix::from_row_major(size, size, rows.iter().flat_map(|row| &row[size..]).copied().collect())))
    }
}
