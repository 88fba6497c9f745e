//! The rules of vectors.

use super::{Vector, kind};
use crate::foreign::prelude::*;

names!([const N: usize] Vector<N> {
    Makes: new = gather, from_array = gather, from_slice = gather, splat, from_angle;
    ByRef: to_array = gather;
    ByValue: extend = gather, truncate = gather, xy = gather, xyz = gather, xz, yz, with_x, with_y, with_z,
        dot, cross, perp, perp_dot, rotate, to_angle, angle_to, angle_between,
        length, length_squared, length_recip, distance, distance_squared, clamp_length, clamp_length_max, clamp_length_min,
        normalize, try_normalize = normalize, normalize_or, normalize_or_zero,
        project_onto, reject_from, project_onto_normalized, reject_from_normalized, reflect, lerp, midpoint, mul_add,
        min, max, clamp, min_element, max_element, element_sum, element_product,
        abs, recip, sqrt, exp, ln, powf, sin, cos, fract, floor = step, ceil = step, round = step, trunc = step, signum = step,
        is_normalized = passive, abs_diff_eq = passive, min_position = passive, max_position = passive;
});

/// `glam`'s `min`, which gives `b` if either is a NaN.
#[cfg_attr(not(debug_assertions), inline(always))]
fn least<S: Scalar>(a: S, b: S) -> S {
    if a <= b { a.min(b) } else { b }
}

/// `glam`'s `max`.
#[cfg_attr(not(debug_assertions), inline(always))]
fn most<S: Scalar>(a: S, b: S) -> S {
    if a >= b { a.max(b) } else { b }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn clamp<S: Scalar>(x: S, low: S, high: S) -> S {
    if low <= x && x <= high { x } else { least(most(x, low), high) }
}

/// `a`, scaled to a length from `low` to `high`.
#[cfg_attr(not(debug_assertions), inline(always))]
fn clamp_length<S: Scalar, const N: usize>(a: V<S, N>, low: S, high: S) -> V<S, N> {
    match a.dot(a) {
        square if square < low * low => a.normalized() * low,
        square if square > high * high => a.normalized() * high,
        _ => a,
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn normalize_or<S: Scalar, const N: usize>(a: V<S, N>, fallback: V<S, N>) -> V<S, N> {
    let scale = a.length().recip();
    if scale.is_finite() && scale > S::zero() { a * scale } else { fallback }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn with<S: Scalar, const N: usize>(a: V<S, N>, at: usize, component: S) -> V<S, N> {
    V::from_fn(|other| if other == at { component } else { a[other] })
}

rules! { |mode, y, dy|
    [const N: usize] from(a: Floats<(), N>, none: ()) -> Vector<N> { linear = a; adjoints = (dy, ()); }
    [const N: usize] from(a: Vector<N>, none: ()) -> Floats<(), N> { linear = a; adjoints = (dy, ()); }
    [const N: usize] from(a: Floats<kind::Vector, N>, none: ()) -> Vector<N> { linear = a; adjoints = (dy, ()); }
    [const N: usize] splat(x: Number) -> Vector<N> { linear = V::splat(x); adjoints = dy.sum(); }
    [const N: usize] xz(a: Vector<N>) -> Vector<2> { linear = V([a[0], a[2]]); }
    [const N: usize] yz(a: Vector<N>) -> Vector<2> { linear = V([a[1], a[2]]); }
    [const N: usize] with_x(a: Vector<N>, x: Number) -> Vector<N> { linear = with(a, 0, x); }
    [const N: usize] with_y(a: Vector<N>, x: Number) -> Vector<N> { linear = with(a, 1, x); }
    [const N: usize] with_z(a: Vector<N>, x: Number) -> Vector<N> { linear = with(a, 2, x); }

    [const N: usize] add(a: Vector<N>, k: Number) -> Vector<N> { linear = a + V::splat(k); adjoints = (dy, dy.sum()); }
    [const N: usize] add(k: Number, a: Vector<N>) -> Vector<N> { linear = a + V::splat(k); adjoints = (dy.sum(), dy); }
    [const N: usize] sub(a: Vector<N>, k: Number) -> Vector<N> { linear = a - V::splat(k); adjoints = (dy, -dy.sum()); }
    [const N: usize] sub(k: Number, a: Vector<N>) -> Vector<N> { linear = V::splat(k) - a; adjoints = (dy.sum(), -dy); }
    [const N: usize] mul(a: Vector<N>, b: Vector<N>) -> Vector<N> { value = a.times(b); adjoints = (dy.times(b), dy.times(a)); }
    [const N: usize] div(a: Vector<N>, b: Vector<N>) -> Vector<N> {
        value = a.over(b);
        adjoints = (dy.over(b), -dy.times(a.over(b)).over(b));
    }
    [const N: usize] div(k: Number, b: Vector<N>) -> Vector<N> { value = V::splat(k).over(b); }
    [const N: usize] mul_add(a: Vector<N>, b: Vector<N>, c: Vector<N>) -> Vector<N> {
        value = a.times(b) + c;
        adjoints = (dy.times(b), dy.times(a), dy);
    }
    [const N: usize] midpoint(a: Vector<N>, b: Vector<N>) -> Vector<N> { linear = (a + b) * lit::<S>(0.5); }
    [const N: usize] lerp(a: Vector<N>, b: Vector<N>, t: Number) -> Vector<N> {
        value = a * (S::one() - t) + b * t;
        adjoints = (dy * (S::one() - t), dy * t, dy.dot(b - a));
    }

    cross(a: Vector<3>, b: Vector<3>) -> Vector<3> { value = a.cross(b); adjoints = (b.cross(dy), dy.cross(a)); }
    perp(a: Vector<2>) -> Vector<2> { linear = a.perp(); }
    perp_dot(a: Vector<2>, b: Vector<2>) -> Number { value = a.perp().dot(b); adjoints = (-b.perp() * dy, a.perp() * dy); }
    rotate(a: Vector<2>, b: Vector<2>) -> Vector<2> { value = a.turned(b); }
    from_angle(angle: Number) -> Vector<2> { value = V::at_angle(angle); }
    to_angle(a: Vector<2>) -> Number { value = a[1].atan2(a[0]); }
    angle_to(a: Vector<2>, b: Vector<2>) -> Number { value = a.perp().dot(b).atan2(a.dot(b)); }
    angle_between(a: Vector<3>, b: Vector<3>) -> Number { value = a.cross(b).length().atan2(a.dot(b)); }

    [const N: usize] distance(a: Vector<N>, b: Vector<N>) -> Number {
        value = (a - b).length();
        adjoints = { let pull = (a - b) * (dy / (a - b).length()); (pull, -pull) };
    }
    [const N: usize] distance_squared(a: Vector<N>, b: Vector<N>) -> Number {
        value = (a - b).dot(a - b);
        adjoints = ((a - b) * (dy + dy), (b - a) * (dy + dy));
    }
    [const N: usize] normalize_or(a: Vector<N>, b: Vector<N>) -> Vector<N> { value = normalize_or(a, b); }
    [const N: usize] normalize_or_zero(a: Vector<N>) -> Vector<N> { value = normalize_or(a, V::splat(S::zero())); }
    [const N: usize] clamp_length(a: Vector<N>, low: Number, high: Number) -> Vector<N> { value = clamp_length(a, low, high); }
    [const N: usize] clamp_length_min(a: Vector<N>, low: Number) -> Vector<N> { value = clamp_length(a, low, S::infinity()); }
    [const N: usize] clamp_length_max(a: Vector<N>, high: Number) -> Vector<N> { value = clamp_length(a, S::zero(), high); }
    [const N: usize] project_onto(a: Vector<N>, b: Vector<N>) -> Vector<N> { value = b * (a.dot(b) / b.dot(b)); }
    [const N: usize] reject_from(a: Vector<N>, b: Vector<N>) -> Vector<N> { value = a - b * (a.dot(b) / b.dot(b)); }
    [const N: usize] project_onto_normalized(a: Vector<N>, b: Vector<N>) -> Vector<N> { value = b * a.dot(b); }
    [const N: usize] reject_from_normalized(a: Vector<N>, b: Vector<N>) -> Vector<N> { value = a - b * a.dot(b); }
    [const N: usize] reflect(a: Vector<N>, normal: Vector<N>) -> Vector<N> { value = a - normal * (a + a).dot(normal); }

    [const N: usize] min(a: Vector<N>, b: Vector<N>) -> Vector<N> { value = a.zip(b, least); }
    [const N: usize] max(a: Vector<N>, b: Vector<N>) -> Vector<N> { value = a.zip(b, most); }
    [const N: usize] clamp(a: Vector<N>, low: Vector<N>, high: Vector<N>) -> Vector<N> {
        value = V::from_fn(|at| clamp(a[at], low[at], high[at]));
    }
    [const N: usize] min_element(a: Vector<N>) -> Number { value = a.reduce(least); }
    [const N: usize] max_element(a: Vector<N>) -> Number { value = a.reduce(most); }
    [const N: usize] element_sum(a: Vector<N>) -> Number { linear = a.sum(); adjoints = V::splat(dy); }
    [const N: usize] element_product(a: Vector<N>) -> Number { value = a.reduce(|a, b| a * b); }
    [const N: usize] step(a: Vector<N>) -> Vector<N> { linear = V::splat(S::zero()); }
    [const N: usize] fract(a: Vector<N>) -> Vector<N> { linear = a; }
    [const N: usize] powf(a: Vector<N>, power: Number) -> Vector<N> { value = a.map(|x| x.powf(power)); }
}

/// The methods that apply a row of the rule table to each component.
macro_rules! componentwise {
    ($($row:ident)*) => {
        rules! { |mode, y, dy| $(
            [const N: usize] $row(a: Vector<N>) -> Vector<N> {
                value = a.map(prim::$row);
                adjoints = a.zip(dy, |x, dy| prim::$row(Dual::new(x, dy)).slope);
            }
        )*}
    };
}
componentwise!(abs recip sqrt exp ln sin cos);
