//! The macros, constructors and iterators that Paladium writes out in others.

use glam::{DVec3, dmat2, dquat, dvec2, dvec3};
use nalgebra::{DMatrix, DVector, Matrix2, Matrix2x3, Vector2, Vector3, dmatrix, dvector, matrix, point, vector};
use ndarray::{Array1, Array2, Axis, arr1, arr2, array, s};
use paladium::prelude::*;

use crate::oracle::point as at;

#[test]
fn the_macros_of_nalgebra() {
    #[differentiable]
    fn f(x: &[f64]) -> Vec<f64> {
        let (m, v) = (matrix![x[0], 2.0, x[1]; x[2] * x[0], x[3], 0.5], vector![x[1], x[2].sin(), 1.0]);
        let (p, w) = (point![x[0], x[3]] + m * v, dmatrix![x[0], x[1]; 1.0, x[2]] * dvector![x[3], x[0]]);
        vec![p.x, p.y, w[0], w[1]]
    }
    check_modes!(f, at(4));
}

#[test]
fn the_constructors_of_nalgebra() {
    #[differentiable]
    fn f(x: &[f64]) -> Vec<f64> {
        let kernel = DMatrix::from_fn(2, 3, |i, j| (x[i] * x[j + 1]).sin());
        let weights = DVector::from_iterator(3, x[1..].iter().map(|x| x * x));
        let turn = Matrix2::from_row_iterator(x.iter().copied());
        let (a, b) = (Vector2::from_fn(|i, _| x[i] * x[3]), Vector2::new(x[2], x[0]));
        let mut frame = Matrix2x3::from_columns(&[a, b, turn * a]);
        frame.set_row(1, &(Vector3::new(x[0], x[1], x[2]).transpose() * frame[(1, 2)]));
        frame.set_column(0, &Matrix2::from_rows(&[a.transpose(), b.transpose()]).column(1));
        let mut all: Vec<f64> = frame.column_iter().map(|column| column.norm()).collect();
        for row in frame.row_iter() {
            all.push(row.sum());
        }
        all.extend((kernel * weights).iter());
        all
    }
    check_modes!(f, at(4));
}

#[test]
fn those_of_ndarray() {
    #[differentiable]
    fn f(x: &[f64]) -> Vec<f64> {
        let (m, v) = (array![[x[0], 2.0, x[1]], [x[2] * x[0], x[3], 0.5]], array![x[1], x[2].sin(), 1.0]);
        let mut table = Array2::from_shape_fn((2, 3), |(i, j)| (x[i] * x[j + 1]).sin());
        table.mapv_inplace(|entry| entry * entry * x[0]);
        let squares = Array1::from_iter(x.iter().map(|x| x * x));
        let mut all = m.dot(&v).to_vec();
        all.extend(table.outer_iter().map(|row| row.dot(&v)));
        all.extend(m.axis_iter(Axis(1)).map(|column| column.sum() * squares[1]));
        for (row, column) in table.rows().into_iter().zip(m.columns()) {
            all.push(row[2] * column[1]);
        }
        all
    }
    check_modes!(f, at(4));
}

#[test]
fn arrays_from_slices_and_their_indices() {
    #[differentiable]
    fn f(x: &[f64]) -> Vec<f64> {
        let m: Array2<f64> = arr2(&[[x[0], 2.0], [x[1], x[2]]]) * arr1(&[x[3], x[0]]);
        m.indexed_iter().map(|((i, j), entry)| entry * x[i + 2 * j]).collect()
    }
    check_modes!(f, at(4));
}

#[test]
fn an_array_is_written_after_a_view_of_it_was_read() {
    #[differentiable]
    fn f(x: &[f64]) -> Vec<f64> {
        let mut m = Matrix2::from_row_slice(x);
        let length = m.column(0).norm();
        m /= length;
        let gap = m.column(0) - m.column(1);
        m[(0, 0)] = gap.norm();

        let mut a = Array2::from_shape_vec((2, 2), x.to_vec()).unwrap();
        let gram = a.t().dot(&a);
        a -= &gram;
        let doubled = &a.slice(s![1.., ..]) * a.row(0).dot(&a.row(1));
        a[[0, 1]] += doubled[[0, 0]];
        vec![m.determinant(), a.pow2().sum(), DVec3::AXES.map(|axis| axis.y * x[0])[1]]
    }
    check_modes!(f, at(4));
}

#[test]
fn writes_through_the_views_of_ndarray() {
    #[differentiable]
    fn f(x: &[f64]) -> Vec<f64> {
        let (mut history, mut state) = (Array2::<f64>::zeros((4, 3)), arr1(&x[..3]));
        for step in 0..4 {
            history.row_mut(step).assign(&state);
            let next = history.row(step / 2).mapv(|entry| (entry * x[3]).sin());
            state.slice_mut(s![..;-1]).assign(&next);
        }
        history.slice_mut(s![..;3, 1..]).assign(&(&state.slice(s![..2]) * x[0]));
        history.slice_mut(s![1, ..2]).fill(x[1] * x[2]);
        history.column_mut(0).fill(x[3]);
        state.assign(&history.row(0));
        history.iter().chain(state.iter()).copied().collect()
    }
    check_modes!(f, at(4));
}

#[test]
fn writes_through_the_views_of_nalgebra() {
    #[differentiable]
    fn f(x: &[f64]) -> Vec<f64> {
        let (mut m, block) = (DMatrix::<f64>::identity(3, 4), Matrix2::from_row_slice(x));
        m.view_mut((1, 2), (2, 2)).copy_from(&(block * block));
        m.fixed_view_mut::<2, 1>(0, 1).copy_from(&block.column(1));
        let (level, column) = (x[0] * m[(2, 3)], Vector3::new(x[1], 1.0, m[(0, 1)]));
        m.fixed_rows_mut::<1>(0).fill(level);
        m.column_mut(0).copy_from(&column);
        m.iter().copied().collect()
    }
    check_modes!(f, at(4));
}

#[test]
fn the_free_functions_of_glam() {
    #[differentiable]
    fn f(x: &[f64]) -> Vec<f64> {
        let turned = dquat(x[0], x[1], x[2], x[3]).normalize() * dvec3(x[1], 1.0, x[2]).abs();
        let flat = dmat2(dvec2(x[0], x[1]), glam::dvec2(2.0, x[3])) * turned.truncate();
        vec![turned.dot(DVec3::ONE), flat.x, flat.y]
    }
    check_modes!(f, at(4));
}

#[test]
#[should_panic = "write yours out"]
fn a_macro_that_only_has_such_a_name_is_found_out() {
    macro_rules! vector {
        ($x:expr, $y:expr) => {
            Vector2::new($y, $x)
        };
    }

    #[differentiable]
    fn f(x: f64, y: f64) -> f64 {
        vector![x, y][0]
    }
    f::grad(1.0, 2.0);
}

#[test]
#[should_panic = "vec2` has no derivative"]
fn so_is_a_function() {
    fn vec2(x: f32, y: f32) -> glam::Vec2 {
        glam::Vec2::new(y, x)
    }

    #[differentiable]
    fn f(x: f32, y: f32) -> f32 {
        vec2(x, y).x
    }
    f::grad(1.0, 2.0);
}

#[test]
fn arrays_of_vectors_are_mapped() {
    #[differentiable]
    fn f(x: &[f64]) -> Vec<f64> {
        let corners: [DVec3; 3] = std::array::from_fn(|i| dvec3(x[i], x[i + 1], x[0] * x[3]));
        let flat = corners.map(|corner| Vector2::new(corner.x / corner.length(), corner.y));
        vec![(flat[0] - flat[2]).dot(&flat[1])]
    }
    check_modes!(f, at(4));
}
