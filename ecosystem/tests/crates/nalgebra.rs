use nalgebra::{
    DMatrix, DVector, Isometry2, Isometry3, IsometryMatrix3, Matrix2, Matrix3, Matrix3x2, Point2, Point3, Quaternion,
    RealField, Rotation2, Rotation3, SVector, Translation3, Unit, UnitComplex, UnitQuaternion, Vector2, Vector3,
};
use paladium::prelude::*;

use crate::oracle::{assert_close, point, slope, unit};

#[differentiable]
fn parts(vectors: &[Vector3<f64>]) -> Vec<f64> {
    vectors.iter().flat_map(|v| [v.x, v[1], v[(2, 0)]]).collect()
}

#[differentiable]
fn entries(matrices: &[DMatrix<f64>]) -> Vec<f64> {
    let mut all = Vec::new();
    for matrix in matrices {
        all.extend(matrix.iter());
    }
    all
}

#[test]
fn vectors() {
    #[differentiable]
    fn f(x: &[f64]) -> Vec<f64> {
        let (a, b, k) = (Vector3::new(x[0], x[1], x[2]), Vector3::from_column_slice(&x[3..6]), x[6]);
        let mut total = Vector3::repeat(k);
        total += a;
        total *= k;
        total.y -= b.x;
        total[2] *= a.z;
        let mut all =
            vec![a.dot(&b), a.norm(), a.norm_squared(), a.metric_distance(&b), a.angle(&b), a.xy().perp(&b.xy())];
        all.extend([
            a.sum(),
            a.mean(),
            a.min(),
            a.max(),
            a.to_homogeneous().push(k).norm(),
            Unit::new_normalize(a).dot(&b),
        ]);
        all.extend(parts(&[a + b, a - b, -a, a * k, k * a, a / k, total, a.add_scalar(k), a.abs(), a.lerp(&b, k)]));
        all.extend(parts(&[
            a.cross(&b),
            a.cross_matrix() * b,
            a.component_mul(&b),
            a.component_div(&b),
            a.normalize(),
        ]));
        all.extend(parts(&[
            a.try_normalize(1e-9).unwrap(),
            a.map(|entry| (k * entry).sin()),
            Vector3::from([k, x[0], k]),
        ]));
        all
    }
    check_modes!(f, point(7));
}

#[test]
fn fixed_matrices() {
    #[differentiable]
    fn f(x: &[f64]) -> Vec<f64> {
        let (mut m, tall) = (Matrix3::from_row_slice(&x[..9]), Matrix3x2::new(x[9], x[10], x[11], x[12], x[13], x[14]));
        let v = tall.column(1).into_owned();
        m[(0, 1)] *= m.m23;
        let small: Matrix2<f64> = tall.tr_mul(&tall) + m.fixed_view::<2, 2>(1, 0);
        let mut all = vec![m.determinant(), small.determinant(), m.trace(), (tall.transpose() * m).norm()];
        all.extend(parts(&[
            m * v,
            m.try_inverse().unwrap() * v,
            m.row(1).transpose(),
            Matrix3::from_diagonal(&v) * m.diagonal(),
        ]));
        all.extend(parts(&[m.lu().solve(&v).unwrap(), (m * m.transpose()).cholesky().unwrap().solve(&v)]));
        all.extend_from_slice(small.as_slice());
        all
    }
    check_modes!(f, point(15));
}

#[test]
fn dynamic_matrices() {
    #[differentiable]
    fn f(x: &[f64]) -> Vec<f64> {
        let (a, b) = (DMatrix::from_row_slice(9, 10, &x[..90]), DMatrix::from_vec(10, 8, x[90..170].to_vec()));
        let v = DVector::from_column_slice(&x[170..]);
        let (mut c, image) = (&a * &b, &a * &v);
        let mut filled = DMatrix::zeros(c.nrows(), 2);
        for row in 0..c.nrows() {
            filled[(row, row % 2)] = image[row] * c[(row, 3)];
        }
        c -= a.columns(1, 8) * x[0];
        let mut all = vec![c.norm(), c.row(2).dot(&b.row(0)), (v.transpose() * &b).sum(), filled.norm_squared()];
        all.extend(entries(&[c.view((1, 2), (2, 3)).clone_owned(), filled.rows(6, 2).map(f64::tanh)]));
        all
    }
    check_modes!(f, point(180));
}

#[test]
fn decompositions() {
    #[differentiable]
    fn f(x: &[f64]) -> Vec<f64> {
        let (a, b) = (DMatrix::from_row_slice(6, 6, &x[..36]), DMatrix::from_row_slice(6, 2, &x[36..]));
        let raised = &a + DMatrix::identity(6, 6) * 8.0;
        let (lu, cholesky) = (a.clone().lu(), raised.clone().cholesky().unwrap());
        let mut all = vec![a.determinant(), lu.determinant(), cholesky.determinant() * 1e-5, cholesky.ln_determinant()];
        all.extend(entries(&[lu.solve(&b).unwrap(), lu.try_inverse().unwrap(), a.try_inverse().unwrap()]));
        all.extend(entries(&[cholesky.solve(&b), cholesky.inverse(), cholesky.l()]));
        all.extend(entries(&[raised.solve_lower_triangular(&b).unwrap(), raised.solve_upper_triangular(&b).unwrap()]));
        all
    }
    check_modes!(f, point(48));
}

#[test]
fn a_singular_matrix_has_a_determinant_with_derivatives() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        DMatrix::from_row_slice(6, 6, x).determinant()
    }

    let direction = point(36);
    for rank in 0..6 {
        let mut x = point(40)[4..].to_vec();
        x[6 * rank..].fill(0.0);
        let expected: Vec<f64> = (0..36).map(|at| slope(|x| vec![f(x)], &x, &unit(36, at))[0]).collect();
        assert_close("the gradient", &f::grad(&x), &expected, 1e-9);
        assert_close(
            "the Hessian along a direction",
            &f::hvp(&x, &direction),
            &slope(|x| f::grad(x), &x, &direction),
            1e-8,
        );
    }
}

#[test]
fn rotations() {
    #[differentiable]
    fn f(x: &[f64]) -> Vec<f64> {
        let (free, v, t) = (Quaternion::new(x[0], x[1], x[2], x[3]), Vector3::new(x[4], x[5], x[6]), x[7]);
        let (p, axis) = (UnitQuaternion::new_unchecked(free), Unit::new_normalize(v.add_scalar(t)));
        let (q, r) = (UnitQuaternion::from_axis_angle(&axis, t), Rotation3::from_axis_angle(&axis, t));
        let (z, flat) = (UnitComplex::new(t), Vector2::new(x[0], x[1]));
        let mut all = vec![(free * free.conjugate() * t - free).norm(), p.angle(), p.w, (p * q).i, r[(0, 1)]];
        all.extend([
            (z * z * flat).x,
            (Rotation2::new(t).inverse() * z.to_rotation_matrix()).angle(),
            z.inverse().angle(),
        ]);
        all.extend(parts(&[p * v, (p * q.inverse()) * v, p.inverse_transform_vector(&v), p.to_rotation_matrix() * v]));
        all.extend(parts(&[UnitQuaternion::from_quaternion(free).scaled_axis(), (r * Rotation3::new(v)).matrix() * v]));
        all.extend(parts(&[
            UnitQuaternion::from_euler_angles(t, x[0], x[1]) * v,
            Rotation3::from_euler_angles(x[0], t, x[1]) * v,
        ]));
        all.extend(parts(&[
            UnitQuaternion::new(v * 0.01).scaled_axis(),
            free.imag(),
            (p.to_homogeneous() * v.push(t)).xyz(),
        ]));
        all
    }
    check_modes!(f, point(8));
}

#[test]
fn points_and_isometries() {
    #[differentiable]
    fn f(x: &[f64]) -> Vec<f64> {
        let (v, p) = (Vector3::new(x[0], x[1], x[2]), Point3::new(x[3], x[4], x[5]));
        let turn = UnitQuaternion::new_unchecked(Quaternion::new(x[6], x[7], x[8], x[9]));
        let (a, b) = (Isometry3::from_parts(Translation3::from(v), turn), Isometry3::new(p.coords, v));
        let flat = Isometry2::new(v.xy(), x[6]);
        let mut all = vec![(flat * flat.inverse().inverse() * Point2::new(x[7], x[8])).y, (a * b).rotation.w];
        all.extend(parts(&[(p + v) - Point3::from(v) * x[6], (a * p).coords, a * v, (a * b).translation.vector]));
        all.extend(parts(&[a.inverse() * v, a.inverse_transform_point(&p).coords, (a.inv_mul(&b) * p).coords]));
        all.extend(parts(&[(a.to_homogeneous() * p.to_homogeneous()).xyz(), (a.translation.inverse() * p).coords]));
        all.extend(parts(&[(IsometryMatrix3::new(v, p.coords).inverse() * p).coords]));
        all
    }
    check_modes!(f, point(10));
}

#[test]
fn a_pose_has_a_gradient_with_its_fields() {
    #[differentiable(wrt(pose))]
    fn height(pose: &Isometry3<f64>, corner: &Point3<f64>) -> f64 {
        (pose * corner).z
    }

    let gradient = height::grad(&Isometry3::identity(), &Point3::new(0.0, 1.0, 0.0));
    assert_eq!((gradient.rotation, gradient.translation), (Quaternion::new(0.0, 2.0, 0.0, 0.0), Vector3::z()));
}

#[test]
fn a_rotation_by_nothing_has_a_gradient() {
    #[differentiable]
    fn f(v: Vector3<f64>) -> f64 {
        (UnitQuaternion::new(v) * Vector3::x()).y + (Rotation3::new(v) * Vector3::y()).z + v.norm() + v.dot(&v).sqrt()
    }
    assert_close("the gradient", f::grad(Vector3::zeros()).as_slice(), &[1.0, 0.0, 1.0], 1e-15);
}

#[test]
fn generic_over_the_field_and_the_size() {
    #[differentiable]
    fn spring<T: RealField + Copy, const D: usize>(a: &SVector<T, D>, b: &SVector<T, D>, rest: T) -> T {
        let stretch = (a - b).norm() - rest;
        stretch.powi(2) * nalgebra::convert(0.5)
            + (a * rest).sum().sin() * T::zero()
            + a.dot(b).abs() * T::zero().sqrt()
    }

    let (da, db, drest) = spring::grad(&Vector2::new(3.0_f32, 4.0), &Vector2::zeros(), 2.5);
    assert_eq!((da, db, drest), (Vector2::new(1.5, 2.0), Vector2::new(-1.5, -2.0), -2.5));
}

#[test]
fn a_gradient_has_the_size_of_its_matrix() {
    #[differentiable]
    fn f(a: &DMatrix<f64>, v: nalgebra::DVectorView<f64>) -> f64 {
        a[(1, 0)] * v[0]
    }

    let a = DMatrix::from_element(2, 3, 2.0);
    let (da, dv) = f::grad(&a, a.column(1));
    assert_eq!(da, DMatrix::from_row_slice(2, 3, &[0.0, 0.0, 0.0, 2.0, 0.0, 0.0]));
    assert_eq!(dv, DVector::from_vec(vec![2.0, 0.0]));
}
