//! Matrix products at every kind of edge of a register tile, in every layout.

use ndarray::{Array2, ShapeBuilder};
use paladium::tensor::{addmm, matmul};
use paladium::{Dual, Scalar};

/// The floats are small integers, so that any order of summing is exact.
fn agree_with_loops<T: Scalar>(float: impl Fn(usize) -> T) {
    let sizes =
        [(1, 40, 70), (70, 40, 1), (9, 2, 33), (5, 0, 3), (6, 7, 64), (13, 270, 49), (520, 3, 17), (12, 5, 100)];
    for (rows, terms, cols) in sizes {
        for layout in 0..4 {
            let matrix = |shape: (usize, usize), bit: u8| {
                Array2::from_shape_fn(shape.set_f(layout & bit != 0), |(row, col)| float(3 * row + col))
            };
            let (a, b, bias) = (matrix((rows, terms), 1), matrix((terms, cols), 2), matrix((rows, cols), 0));
            let entry = |(row, col)| (0..terms).fold(T::zero(), |sum, at| sum + a[[row, at]] * b[[at, col]]);
            let expected = Array2::from_shape_fn((rows, cols), entry);
            // `==` would not look at a dual's slope.
            let bits = |matrix: Array2<T>| format!("{:?}", matrix.iter().collect::<Vec<_>>());
            assert!(bits(matmul(&a, &b)) == bits(expected.clone()), "{rows} by {terms} by {cols}");
            assert!(bits(addmm(&bias, &a, &b)) == bits(expected + &bias), "{rows} by {terms} by {cols}, with a bias");
        }
    }
}

#[test]
fn products_agree_with_loops() {
    agree_with_loops(|at| (1 + at % 7) as f32);
    agree_with_loops(|at| (1 + at % 7) as f64);
    agree_with_loops(|at| Dual::new((1 + at % 7) as f64, (1 + at % 5) as f64));
}

#[test]
fn an_adjoint_in_kept_memory_starts_afresh() {
    #[paladium::differentiable(wrt(w))]
    fn f(x: &Array2<f64>, w: &Array2<f64>) -> f64 {
        matmul(matmul(matmul(x, w), w), w).sum()
    }

    // Each array but `w` is large enough to be kept, and the second call's fit in the first's.
    for rows in [30_000, 20_000] {
        let gradient = f::grad(&Array2::ones((rows, 1)), &Array2::from_elem((1, 1), 2.0));
        assert_eq!(gradient[[0, 0]], 12.0 * rows as f64);
    }
}
