//! The rules of points, quaternions, rotations and isometries. They differentiate `nalgebra`'s formulas in every
//! component, as if those were free.

use super::geometry::{Isometry, Point, Quaternion, Rotation, Translation, UnitComplex, UnitQuaternion};
use super::shape::{Mat, Static, Vector, entries, from_small, small};
use crate::foreign::prelude::*;

names!([const D: usize] Point<D> {
    Makes: new = gather, from_slice = gather;
    ByRef: xy = gather, xyz = gather, to_homogeneous = by_columns, lerp, len = passive;
});
names!([const D: usize] Translation<D> {
    Makes: new = gather;
    ByRef: inverse, transform_point = mul;
});
names!([] Quaternion {
    Makes: new, from_vector = gather;
    ByRef: conjugate = inverse, normalize, norm, norm_squared, dot, imag = by_columns, scalar;
});
names!([] UnitQuaternion {
    Makes: new, from_scaled_axis = new, from_axis_angle, from_euler_angles, from_quaternion = normalize;
    ByValue: into_inner = gather, to_rotation_matrix, to_homogeneous;
    ByRef: quaternion = gather, as_ref = gather, conjugate = inverse, inverse, imag = by_columns, scalar, dot,
        angle, scaled_axis, transform_point = mul, transform_vector = mul,
        inverse_transform_point = undo, inverse_transform_vector = undo;
});
names!([] UnitComplex {
    Makes: new, from_angle = new;
    ByValue: to_rotation_matrix, to_homogeneous;
    ByRef: conjugate = inverse, inverse, angle, transform_point = mul, transform_vector = mul,
        inverse_transform_point = undo, inverse_transform_vector = undo;
});
names!([const D: usize] Rotation<D> {
    Makes: new, from_scaled_axis = new, from_axis_angle, from_euler_angles, from_matrix_unchecked = gather;
    ByValue: into_inner = by_columns;
    ByRef: matrix = by_columns, to_homogeneous, transpose = inverse, inverse, angle, transform_point = mul,
        transform_vector = mul, inverse_transform_point = undo, inverse_transform_vector = undo;
});
names!([R: Fixed, const D: usize] Isometry<R, D> {
    Makes: new, from_parts;
    ByRef: inverse, inv_mul = undo, to_homogeneous, to_matrix = to_homogeneous, transform_point = mul,
        transform_vector = mul, inverse_transform_point = undo, inverse_transform_vector = undo;
});

/// The shape of a rotation in `D` dimensions.
pub trait Turn<const D: usize>: Fixed {
    fn matrix<S: Scalar>(r: Self::Form<S>) -> M<S, D>;
    fn apply<S: Scalar>(r: Self::Form<S>, v: V<S, D>) -> V<S, D>;

    /// The adjoint of `r` in `apply`. That of `v` is the inverse applied to `dy`.
    fn apply_back<S: Scalar>(r: Self::Form<S>, v: V<S, D>, dy: V<S, D>) -> Self::Form<S>;

    /// `a * b`. Its adjoints are `dy * inverse(b)` and `inverse(a) * dy`.
    fn compose<S: Scalar>(a: Self::Form<S>, b: Self::Form<S>) -> Self::Form<S>;

    /// The conjugate or the transpose, which is linear and its own adjoint.
    fn inverse<S: Scalar>(r: Self::Form<S>) -> Self::Form<S>;
}

macro_rules! turns {
    (|$r:ident, $v:ident, $dy:ident, $b:ident| $([$($generics:tt)*] $shape:ty, $len:tt {
        matrix = $matrix:expr; apply = $apply:expr; apply_back = $back:expr; compose = $compose:expr; inverse = $inverse:expr;
    })*) => {$(
        #[allow(unused_variables)]
        impl<$($generics)*> Turn<$len> for $shape {
            #[cfg_attr(not(debug_assertions), inline(always))]
            fn matrix<S: Scalar>($r: Self::Form<S>) -> M<S, $len> {
                $matrix
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn apply<S: Scalar>($r: Self::Form<S>, $v: V<S, $len>) -> V<S, $len> {
                $apply
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn apply_back<S: Scalar>($r: Self::Form<S>, $v: V<S, $len>, $dy: V<S, $len>) -> Self::Form<S> {
                $back
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn compose<S: Scalar>($r: Self::Form<S>, $b: Self::Form<S>) -> Self::Form<S> {
                $compose
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn inverse<S: Scalar>($r: Self::Form<S>) -> Self::Form<S> {
                $inverse
            }
        }
    )*};
}
turns! { |r, v, dy, b|
    [const D: usize] Rotation<D>, D {
        matrix = r;
        apply = r.apply(v);
        apply_back = dy.outer(v);
        compose = r.product(b);
        inverse = r.transpose();
    }
    [] UnitComplex, 2 {
        matrix = M::turning(r);
        apply = v.turned(r);
        apply_back = V([dy.dot(v), dy.dot(v.perp())]);
        compose = r.turned(b);
        inverse = V([r[0], -r[1]]);
    }
    [] UnitQuaternion, 3 {
        matrix = r.rotation_matrix() + M::diagonal(V::splat(r.dot(r) - S::one()));
        apply = { let (u, w) = r.parts(); let t = u.cross(v + v); v + t * w + u.cross(t) };
        apply_back = {
            let (u, w) = r.parts();
            let t = u.cross(v + v);
            V::from_parts(t.cross(dy) + (v + v).cross(dy * w + dy.cross(u)), dy.dot(t))
        };
        compose = r.hamilton(b);
        inverse = r.conjugate();
    }
}

/// The adjoints of `r` and `v` in `R::apply`.
#[cfg_attr(not(debug_assertions), inline(always))]
fn back<R: Turn<D>, S: Scalar, const D: usize>(r: R::Form<S>, v: V<S, D>, dy: V<S, D>) -> (R::Form<S>, V<S, D>) {
    (R::apply_back(r, v, dy), R::apply(R::inverse(r), dy))
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn undo<R: Turn<D>, S: Scalar, const D: usize>(r: R::Form<S>, v: V<S, D>) -> V<S, D> {
    R::apply(R::inverse(r), v)
}

/// An entry of the homogeneous matrix that applies `linear` and then moves by `offset`.
#[cfg_attr(not(debug_assertions), inline(always))]
fn affine<S: Scalar, const D: usize>(linear: M<S, D>, offset: V<S, D>, row: usize, col: usize) -> S {
    match (row < D, col < D) {
        (true, true) => linear[col][row],
        (true, false) => offset[row],
        (false, is_left) => lit(f64::from(!is_left)),
    }
}

/// `q` or its negative, whichever turns by no more than half a turn.
#[cfg_attr(not(debug_assertions), inline(always))]
fn shorter<S: Scalar>(q: V<S, 4>) -> V<S, 4> {
    if q[3] < S::zero() { -q } else { q }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn from_euler_angles<S: Scalar>(roll: S, pitch: S, yaw: S) -> V<S, 4> {
    V::about(V::axis(2), yaw).hamilton(V::about(V::axis(1), pitch)).hamilton(V::about(V::axis(0), roll))
}

/// The arithmetic that points and quaternions share.
macro_rules! scalings {
    ($($generics:tt $shape:ty),*) => {$(
        rules! { |mode, y, dy|
            $generics neg(a: $shape, none: ()) -> $shape { linear = -a; }
            $generics mul(a: $shape, k: Number) -> $shape { value = a * k; adjoints = (dy * k, dy.dot(a)); }
            $generics mul(k: Number, a: $shape) -> $shape { value = a * k; adjoints = (dy.dot(a), dy * k); }
            $generics div(a: $shape, k: Number) -> $shape { value = a / k; adjoints = (dy / k, -dy.dot(a / k) / k); }
        }
    )*};
}
scalings!([const D: usize] Point<D>, [] Quaternion);

rules! { |mode, y, dy|
    [const D: usize] from(v: Vector<D>, none: ()) -> Point<D> { linear = small(v); }
    [const D: usize] from(v: Vector<D>, none: ()) -> Translation<D> { linear = small(v); }
    [const D: usize] add(p: Point<D>, v: Vector<D>) -> Point<D> { linear = p + small(v); adjoints = (dy, from_small(v, dy)); }
    [const D: usize] sub(p: Point<D>, v: Vector<D>) -> Point<D> { linear = p - small(v); adjoints = (dy, from_small(v, -dy)); }
    [const D: usize] sub(p: Point<D>, q: Point<D>) -> Vector<D> {
        linear = from_small(y, p - q);
        adjoints = (small(dy.grid()), -small(dy.grid()));
    }
    [const D: usize] lerp(p: Point<D>, q: Point<D>, t: Number) -> Point<D> { value = p * (S::one() - t) + q * t; }
    [const D: usize] inverse(t: Translation<D>) -> Translation<D> { linear = -t; }
    [const D: usize] mul(t: Translation<D>, p: Point<D>) -> Point<D> { linear = t + p; }
    [const D: usize] mul(t: Translation<D>, u: Translation<D>) -> Translation<D> { linear = t + u; }

    new(w: Number, i: Number, j: Number, k: Number) -> Quaternion { linear = V([i, j, k, w]); }
    add(p: Quaternion, q: Quaternion) -> Quaternion { linear = p + q; }
    sub(p: Quaternion, q: Quaternion) -> Quaternion { linear = p - q; }
    mul(p: Quaternion, q: Quaternion) -> Quaternion {
        value = p.hamilton(q);
        adjoints = (dy.hamilton(q.conjugate()), p.conjugate().hamilton(dy));
    }
    inverse(q: Quaternion) -> Quaternion { linear = q.conjugate(); }
    norm(q: Quaternion) -> Number { value = q.length(); adjoints = q * (dy / q.length()); }
    norm_squared(q: Quaternion) -> Number { value = q.dot(q); adjoints = q * (dy + dy); }
    [K: 'static] normalize(q: Quaternion) -> Floats<K, 4> { value = q.normalized(); adjoints = q.normalized_back(dy); }
    try_normalize(q: Quaternion, least: Number) -> UnitQuaternion { value = q.normalized(); }
    dot(p: Quaternion, q: Quaternion) -> Number { value = p.dot(q); adjoints = (q * dy, p * dy); }
    dot(p: UnitQuaternion, q: UnitQuaternion) -> Number { value = p.dot(q); adjoints = (q * dy, p * dy); }
    [K: 'static] scalar(q: Floats<K, 4>) -> Number { linear = q[3]; }

    new(angle: Number) -> UnitComplex { value = V::at_angle(angle); }
    new(angle: Number) -> Rotation<2> { value = M::turning(V::at_angle(angle)); }
    new(axis: Vector<3>) -> UnitQuaternion { value = V::from_scaled_axis(small(axis)); }
    new(axis: Vector<3>) -> Rotation<3> { value = V::from_scaled_axis(small(axis)).rotation_matrix(); }
    from_axis_angle(axis: Vector<3>, angle: Number) -> UnitQuaternion { value = V::about(small(axis), angle); }
    from_axis_angle(axis: Vector<3>, angle: Number) -> Rotation<3> { value = M::about(small(axis), angle); }
    from_euler_angles(x: Number, y_angle: Number, z: Number) -> UnitQuaternion { value = from_euler_angles(x, y_angle, z); }
    from_euler_angles(x: Number, y_angle: Number, z: Number) -> Rotation<3> {
        value = from_euler_angles(x, y_angle, z).rotation_matrix();
    }
    angle(z: UnitComplex) -> Number { value = z[1].atan2(z[0]); }
    angle(r: Rotation<2>) -> Number { value = r[0][1].atan2(r[0][0]); }
    angle(q: UnitQuaternion) -> Number { value = q.parts().0.length().atan2(q[3].abs()) * lit(2.0); }
    scaled_axis(q: UnitQuaternion) -> Vector<3> { value = from_small(y, shorter(q).to_scaled_axis()); }

    [R: Turn<D>, const D: usize] to_rotation_matrix(r: R) -> Rotation<D> { value = R::matrix(r); }
    [R: Turn<D>, const D: usize] mul(r: R, p: Point<D>) -> Point<D> { value = R::apply(r, p); adjoints = back::<R, S, D>(r, p, dy); }
    [R: Turn<D>, const D: usize] mul(r: R, v: Vector<D>) -> Vector<D> {
        value = from_small(y, R::apply(r, small(v)));
        adjoints = { let (dr, dv) = back::<R, S, D>(r, small(v), small(dy.grid())); (dr, from_small(v, dv)) };
    }
    [R: Turn<D>, const D: usize] undo(r: R, p: Point<D>) -> Point<D> { value = undo::<R, S, D>(r, p); }
    [R: Turn<D>, const D: usize] undo(r: R, v: Vector<D>) -> Vector<D> { value = from_small(y, undo::<R, S, D>(r, small(v))); }

    [R: Turn<D>, const D: usize] from_parts(t: Translation<D>, r: R) -> Isometry<R, D> { linear = (r, t); adjoints = (dy.1, dy.0); }
    [R: Turn<D>, const D: usize] mul(t: Translation<D>, r: R) -> Isometry<R, D> { linear = (r, t); adjoints = (dy.1, dy.0); }
    [R: Turn<D>, const D: usize] mul(a: Isometry<R, D>, p: Point<D>) -> Point<D> {
        value = R::apply(a.0, p) + a.1;
        adjoints = { let (dr, dp) = back::<R, S, D>(a.0, p, dy); ((dr, dy), dp) };
    }
    [R: Turn<D>, const D: usize] mul(a: Isometry<R, D>, v: Vector<D>) -> Vector<D> {
        value = from_small(y, R::apply(a.0, small(v)));
        adjoints = {
            let (dr, dv) = back::<R, S, D>(a.0, small(v), small(dy.grid()));
            ((dr, V::splat(S::empty_tangent())), from_small(v, dv))
        };
    }
    [R: Turn<D>, const D: usize] mul(a: Isometry<R, D>, b: Isometry<R, D>) -> Isometry<R, D> {
        value = (R::compose(a.0, b.0), R::apply(a.0, b.1) + a.1);
        adjoints = {
            let (mut dr, dt) = back::<R, S, D>(a.0, b.1, dy.1);
            <R as Shape>::add(&mut dr, R::compose(dy.0, R::inverse(b.0)));
            ((dr, dy.1), (R::compose(R::inverse(a.0), dy.0), dt))
        };
    }
    [R: Turn<D>, const D: usize] inverse(a: Isometry<R, D>) -> Isometry<R, D> {
        value = (R::inverse(a.0), undo::<R, S, D>(a.0, -a.1));
    }
    [R: Turn<D>, const D: usize] undo(a: Isometry<R, D>, p: Point<D>) -> Point<D> { value = undo::<R, S, D>(a.0, p - a.1); }
    [R: Turn<D>, const D: usize] undo(a: Isometry<R, D>, v: Vector<D>) -> Vector<D> {
        value = from_small(y, undo::<R, S, D>(a.0, small(v)));
    }
    [R: Turn<D>, const D: usize] undo(a: Isometry<R, D>, b: Isometry<R, D>) -> Isometry<R, D> {
        value = (R::compose(R::inverse(a.0), b.0), undo::<R, S, D>(a.0, b.1 - a.1));
    }
    [R: Turn<D>, const D: usize, const N: usize] to_homogeneous(a: Isometry<R, D>) -> Mat<Static<N, N>> {
        value = { let linear = R::matrix(a.0); entries(y, |row, col| affine(linear, a.1, row, col)) };
    }
}

/// The rules that name a rotation's shape alone. An isometry is made from a `$parameter` of its rotation.
macro_rules! rotations {
    ($($shape:ty, $len:literal, $parameter:ty;)*) => {$(
        rules! { |mode, y, dy|
            inverse(r: $shape) -> $shape { linear = <$shape>::inverse(r); adjoints = <$shape>::inverse(dy); }
            mul(a: $shape, b: $shape) -> $shape {
                value = <$shape>::compose(a, b);
                adjoints = (<$shape>::compose(dy, <$shape>::inverse(b)), <$shape>::compose(<$shape>::inverse(a), dy));
            }
            [const N: usize] to_homogeneous(r: $shape) -> Mat<Static<N, N>> {
                value = { let linear = <$shape>::matrix(r); entries(y, |row, col| affine(linear, V::splat(S::zero()), row, col)) };
            }
            new(t: Vector<$len>, turn: $parameter) -> Isometry<$shape, $len> {
                value = (<($parameter, ()) as Formula<Name, $shape>>::value::<S, Other>(mode, (turn, ()), y.0), small(t));
            }
        }
    )*};
}
rotations! {
    UnitComplex, 2, Number;
    Rotation<2>, 2, Number;
    UnitQuaternion, 3, Vector<3>;
    Rotation<3>, 3, Vector<3>;
}
