//! The rules of quaternions. They differentiate `glam`'s formulas in all four components, as if those were free.

use super::{Quaternion, Vector};
use crate::foreign::prelude::*;

names!([] Quaternion {
    Makes: from_xyzw = gather, from_array = gather, from_slice = gather, from_vec4 = gather,
        from_axis_angle, from_scaled_axis, from_rotation_x, from_rotation_y, from_rotation_z;
    ByRef: to_array = gather;
    ByValue: xyz = gather, conjugate, inverse = conjugate, mul_quat = mul, mul_vec3 = mul, mul_vec3a = mul,
        dot, length, length_squared, length_recip, normalize, lerp, slerp, to_scaled_axis,
        is_normalized = passive, is_near_identity = passive, abs_diff_eq = passive;
});

/// `q v q*`.
#[cfg_attr(not(debug_assertions), inline(always))]
fn rotate<S: Scalar>(q: V<S, 4>, v: V<S, 3>) -> V<S, 3> {
    let (u, w) = q.parts();
    v * (w * w - u.dot(u)) + u * (v + v).dot(u) + u.cross(v) * (w + w)
}

/// `to` or its negative, whichever is nearer to `from`.
#[cfg_attr(not(debug_assertions), inline(always))]
fn nearer<S: Scalar>(from: V<S, 4>, to: V<S, 4>) -> V<S, 4> {
    if from.dot(to) < S::zero() { -to } else { to }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn lerp<S: Scalar>(from: V<S, 4>, to: V<S, 4>, t: S) -> V<S, 4> {
    (from * (S::one() - t) + to * t).normalized()
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn slerp<S: Scalar>(from: V<S, 4>, to: V<S, 4>, t: S) -> V<S, 4> {
    if from.dot(to) > S::one() - S::epsilon() {
        return lerp(from, to, t);
    }
    let gap = S::one() - from.dot(to);
    if gap < lit(0.01) {
        // `sin(t angle) / sin(angle)` as a series in the gap, whose derivatives do not cancel.
        let term = |t: S, sum: S, k: f64| S::one() + sum * gap * (lit::<S>(k * k) - t * t) / lit(k * (2.0 * k + 1.0));
        let weight = |t: S| t * (1..=8).rev().fold(S::one(), |sum, k| term(t, sum, k.into()));
        return from * weight(S::one() - t) + to * weight(t);
    }
    let angle = from.dot(to).acos();
    (from * (angle - angle * t).sin() + to * (angle * t).sin()) / angle.sin()
}

rules! { |mode, y, dy|
    conjugate(q: Quaternion) -> Quaternion { linear = q.conjugate(); adjoints = dy.conjugate(); }
    mul(p: Quaternion, q: Quaternion) -> Quaternion {
        value = p.hamilton(q);
        adjoints = (dy.hamilton(q.conjugate()), p.conjugate().hamilton(dy));
    }
    mul(q: Quaternion, v: Vector<3>) -> Vector<3> {
        value = rotate(q, v);
        adjoints = {
            let pure = |v| V::from_parts(v, S::zero());
            (-pure(dy + dy).hamilton(q).hamilton(pure(v)), rotate(q.conjugate(), dy))
        };
    }
    lerp(p: Quaternion, q: Quaternion, t: Number) -> Quaternion { value = lerp(p, nearer(p, q), t); }
    slerp(p: Quaternion, q: Quaternion, t: Number) -> Quaternion { value = slerp(p, nearer(p, q), t); }

    from_axis_angle(axis: Vector<3>, angle: Number) -> Quaternion { value = V::about(axis, angle); }
    from_rotation_x(angle: Number) -> Quaternion { value = V::about(V::axis(0), angle); }
    from_rotation_y(angle: Number) -> Quaternion { value = V::about(V::axis(1), angle); }
    from_rotation_z(angle: Number) -> Quaternion { value = V::about(V::axis(2), angle); }
    from_scaled_axis(axis: Vector<3>) -> Quaternion { value = V::from_scaled_axis(axis); }
    to_scaled_axis(q: Quaternion) -> Vector<3> { value = q.to_scaled_axis(); }
}
