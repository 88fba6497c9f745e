//! The rules of matrices.

use super::{Matrix, Quaternion, Vector};
use crate::foreign::prelude::*;

names!([const N: usize] Matrix<N> {
    Makes: from_cols = gather, from_cols_array = gather, from_cols_slice = gather, from_diagonal,
        from_mat2 = resize, from_mat3 = resize, from_mat4 = resize, from_quat, from_axis_angle, from_angle,
        from_rotation_x, from_rotation_y, from_rotation_z, from_translation, from_scale,
        from_rotation_translation, from_scale_rotation_translation;
    ByRef: to_cols_array = gather, col, row, transpose, determinant, inverse, try_inverse = inverse,
        mul_vec2 = mul, mul_vec3 = mul, mul_vec3a = mul, mul_vec4 = mul, mul_mat2 = mul, mul_mat3 = mul, mul_mat4 = mul,
        mul_scalar = mul, div_scalar = div,
        transform_point2 = transform_point, transform_point3 = transform_point, project_point3,
        transform_vector2 = transform_vector, transform_vector3 = transform_vector, abs_diff_eq = passive;
});

/// The homogeneous matrix that applies `linear` and then moves by `offset`.
#[cfg_attr(not(debug_assertions), inline(always))]
fn affine<S: Scalar, const D: usize, const N: usize>(linear: M<S, D>, offset: V<S, D>) -> M<S, N> {
    let mut matrix = linear.resized();
    matrix[D] = offset.resized(S::one());
    matrix
}

/// The adjoints of `m` and `v` in the first rows of `m * (v, last)`.
#[cfg_attr(not(debug_assertions), inline(always))]
fn transform_back<S: Scalar, const D: usize, const N: usize>(
    (m, v, last): (M<S, N>, V<S, D>, S),
    dy: V<S, D>,
) -> (M<S, N>, V<S, D>) {
    (dy.resized(S::zero()).outer(v.resized(last)), m.resized().transpose().apply(dy))
}

rules! { |mode, y, dy|
    [const N: usize] mul(m: Matrix<N>, v: Vector<N>) -> Vector<N> {
        value = m.apply(v);
        adjoints = (dy.outer(v), m.transpose().apply(dy));
    }
    [const N: usize] mul(a: Matrix<N>, b: Matrix<N>) -> Matrix<N> {
        value = a.product(b);
        adjoints = (dy.product(b.transpose()), a.transpose().product(dy));
    }
    [const N: usize, const D: usize] transform_point(m: Matrix<N>, p: Vector<D>) -> Vector<D> {
        value = m.apply(p.resized(S::one())).resized(S::zero());
        adjoints = transform_back((m, p, S::one()), dy);
    }
    [const N: usize, const D: usize] transform_vector(m: Matrix<N>, v: Vector<D>) -> Vector<D> {
        value = m.resized().apply(v);
        adjoints = transform_back((m, v, S::zero()), dy);
    }
    project_point3(m: Matrix<4>, p: Vector<3>) -> Vector<3> {
        value = { let (point, w) = m.apply(p.resized(S::one())).parts(); point / w };
        adjoints = {
            let (point, w) = m.apply(p.resized(S::one())).parts();
            let adjoint = V::from_parts(dy, -dy.dot(point / w)) / w;
            (adjoint.outer(p.resized(S::one())), m.transpose().apply(adjoint).parts().0)
        };
    }

    [const N: usize] transpose(m: Matrix<N>) -> Matrix<N> { linear = m.transpose(); adjoints = dy.transpose(); }
    [const N: usize] col(m: Matrix<N>, at: Passive<usize>) -> Vector<N> { linear = m[at]; }
    [const N: usize] row(m: Matrix<N>, at: Passive<usize>) -> Vector<N> { linear = m.transpose()[at]; }
    [const N: usize] determinant(m: Matrix<N>) -> Number { value = m[0].dot(m.cofactors()[0]); adjoints = m.cofactors() * dy; }
    [const N: usize] inverse(m: Matrix<N>) -> Matrix<N> {
        value = m.inverse();
        adjoints = { let back = m.inverse().transpose(); -back.product(dy).product(back) };
    }

    [const N: usize, const L: usize] resize(m: Matrix<N>) -> Matrix<L> { value = m.resized(); }
    [const N: usize] from_diagonal(entries: Vector<N>) -> Matrix<N> { linear = M::diagonal(entries); }
    [const N: usize, const D: usize] from_scale(scale: Vector<D>) -> Matrix<N> { value = M::diagonal(scale).resized(); }
    [const N: usize, const D: usize] from_translation(offset: Vector<D>) -> Matrix<N> { value = affine(M::identity(), offset); }
    [const N: usize] from_angle(angle: Number) -> Matrix<N> { value = M::turning(V::at_angle(angle)).resized(); }
    [const N: usize] from_rotation_x(angle: Number) -> Matrix<N> { value = M::about(V::axis(0), angle).resized(); }
    [const N: usize] from_rotation_y(angle: Number) -> Matrix<N> { value = M::about(V::axis(1), angle).resized(); }
    [const N: usize] from_rotation_z(angle: Number) -> Matrix<N> { value = M::about(V::axis(2), angle).resized(); }
    [const N: usize] from_axis_angle(axis: Vector<3>, angle: Number) -> Matrix<N> { value = M::about(axis, angle).resized(); }
    [const N: usize] from_quat(q: Quaternion) -> Matrix<N> { value = q.rotation_matrix().resized(); }
    from_rotation_translation(q: Quaternion, offset: Vector<3>) -> Matrix<4> { value = affine(q.rotation_matrix(), offset); }
    from_scale_rotation_translation(scale: Vector<3>, q: Quaternion, offset: Vector<3>) -> Matrix<4> {
        value = affine(q.rotation_matrix().product(M::diagonal(scale)), offset);
    }
}
