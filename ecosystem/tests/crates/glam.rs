use glam::{DMat2, DMat3, DMat4, DQuat, DVec2, DVec3, DVec4, Mat4, Quat, Vec3, Vec3A, Vec3Swizzles, Vec4Swizzles};
use paladium::prelude::*;

use crate::oracle::assert_close;

#[differentiable]
fn parts(vectors: &[DVec3]) -> Vec<f64> {
    vectors.iter().flat_map(|v| [v.x, v.y, v[2]]).collect()
}

#[differentiable]
fn entries(matrices: &[DMat4]) -> Vec<f64> {
    let mut all = Vec::new();
    for matrix in matrices {
        let entries: [f64; 16] = matrix.to_cols_array();
        all.extend(entries);
    }
    all
}

#[test]
fn arithmetic() {
    #[differentiable]
    fn f(x: &[f64]) -> Vec<f64> {
        let (a, b, k) = (DVec3::new(x[0], x[1], x[2]), DVec3::from_slice(&x[3..]), x[6]);
        let mut total = DVec3::splat(k);
        total += a;
        total *= b;
        total /= k;
        total.y -= a.x;
        let mut all =
            parts(&[a + b, a - b, a * b, a / b, -a, total, a + k, k + a, a - k, k - a, a * k, k * a, a / k, k / a]);
        all.extend(parts(&[
            a.mul_add(b, a),
            a.midpoint(b),
            a.lerp(b, k),
            a.with_x(k).with_y(b.x),
            a.with_z(k),
            (1..3).map(|at| a * x[at]).sum::<DVec3>(),
        ]));
        all.extend(parts(&[
            a.xy().extend(k),
            a.xz().extend(k),
            a.yz().extend(k),
            a.extend(k).truncate(),
            DVec3::from([k; 3]),
        ]));
        all
    }
    check_modes!(f, point(7));
}

#[test]
fn geometry() {
    #[differentiable]
    fn f(x: &[f64]) -> Vec<f64> {
        let (a, b, k) = (DVec3::new(x[0], x[1], x[2]), DVec3 { x: x[3], y: x[4], z: x[5] }, x[6].abs());
        let (p, q) = (DVec2::new(x[0], x[1]), DVec2::from_angle(k));
        let mut all =
            vec![a.dot(b), a.length(), a.length_squared(), a.length_recip(), a.distance(b), a.distance_squared(b)];
        all.extend([a.angle_between(b), p.angle_to(q), p.to_angle(), p.perp_dot(q), p.perp().rotate(q).x]);
        all.extend(parts(&[
            a.cross(b),
            a.normalize(),
            a.try_normalize().unwrap(),
            a.normalize_or(b),
            a.normalize_or_zero(),
        ]));
        all.extend(parts(&[
            a.clamp_length(0.1 * k, 0.2 * k),
            a.clamp_length_min(9.0 * k),
            a.clamp_length_max(0.1 * k),
        ]));
        all.extend(parts(&[
            a.project_onto(b),
            a.reject_from(b),
            a.project_onto_normalized(b),
            a.reject_from_normalized(b),
        ]));
        all.extend(parts(&[a.reflect(b)]));
        all
    }
    check_modes!(f, point(7));
}

#[test]
fn componentwise() {
    #[differentiable]
    fn f(x: &[f64]) -> Vec<f64> {
        let (a, b) = (DVec3::new(x[0], x[1], x[2]), DVec3::new(x[3], x[4], x[5]).abs());
        let mut all = vec![a.min_element(), a.max_element(), a.element_sum(), a.element_product()];
        all.extend(parts(&[a.min(b), a.max(b), a.clamp(-b, b), a.recip(), b.sqrt(), a.exp(), b.ln(), b.powf(x[6])]));
        all.extend(parts(&[a.sin(), a.cos(), a.fract(), a.floor() + a.signum()]));
        all
    }
    check_modes!(f, point(7));
}

#[test]
fn quaternions() {
    #[differentiable]
    fn f(x: &[f64]) -> Vec<f64> {
        let (p, v, t) = (DQuat::from_xyzw(x[0], x[1], x[2], x[3]), DVec3::new(x[4], x[5], x[6]), x[7]);
        let (q, unit) = (DQuat::from_axis_angle(v.normalize(), t), p.normalize());
        let turns = DQuat::from_rotation_x(t) * DQuat::from_rotation_y(v.x) * DQuat::from_rotation_z(v.y);
        let mut all = parts(&[p * v, q.inverse().mul_vec3(v), unit.to_scaled_axis(), p.xyz()]);
        all.extend([p.dot(q), p.length(), q.slerp(q * DQuat::from_rotation_x(0.1 * x[0]), t).y]);
        for r in [p * q, p + q * t, turns, unit.lerp(q, t), unit.slerp(q, t), DQuat::from_scaled_axis(v)] {
            all.extend([r.x, r.y, r.z, r.w]);
        }
        all.extend(parts(&[DQuat::from_scaled_axis(v * 0.01).to_scaled_axis()]));
        all
    }
    check_modes!(f, point(8));
}

#[test]
fn matrices() {
    #[differentiable]
    fn f(x: &[f64]) -> Vec<f64> {
        let (m, v, t) = (DMat4::from_cols_slice(x), DVec3::new(x[16], x[17], x[18]), x[19]);
        let (small, flat) = (DMat3::from_mat4(m), DMat2::from_cols(v.xy(), DVec2::new(t, x[0])));
        let mut all = vec![m.determinant(), small.determinant(), flat.determinant(), flat.inverse().y_axis.x];
        all.extend(entries(&[m * m.transpose(), m.inverse(), m * t - m / t, DMat4::from_mat3(small.inverse())]));
        all.extend(parts(&[small * v, m.transform_point3(v), m.transform_vector3(v), m.project_point3(v)]));
        all.extend(parts(&[
            m.col(1).xyz(),
            m.row(2).xyz(),
            (m * DVec4::splat(t)).xyz(),
            small.transform_point2(v.xy()).extend(t),
        ]));
        all
    }
    check_modes!(f, point(20));
}

#[test]
fn transforms() {
    #[differentiable]
    fn f(x: &[f64]) -> Vec<f64> {
        let (q, v, t) = (DQuat::from_slice(x), DVec3::new(x[4], x[5], x[6]), x[7]);
        entries(&[
            DMat4::from_quat(q),
            DMat4::from_axis_angle(v, t),
            DMat4::from_rotation_x(t) + DMat4::from_rotation_y(t) * DMat4::from_rotation_z(t),
            DMat4::from_translation(v) * DMat4::from_scale(v) * DMat4::from_diagonal(v.extend(t)),
            DMat4::from_rotation_translation(q, v),
            DMat4::from_scale_rotation_translation(v, q, -v),
            DMat4::from_mat3(DMat3::from_angle(t) * DMat3::from_translation(v.xy())),
        ])
    }
    check_modes!(f, point(8));
}

#[test]
fn single_precision_in_a_struct_and_a_loop() {
    #[derive(Differentiable)]
    struct Body {
        turn: Quat,
        offset: Vec3,
    }

    #[differentiable(wrt(body))]
    fn height(body: &Body, corners: &[Vec3]) -> f32 {
        let mut top = Vec3A::ZERO;
        for &corner in corners {
            top += Vec3A::from(Mat4::from_translation(body.offset).transform_point3(body.turn * corner));
        }
        top.y
    }

    let gradient = height::grad(&Body { turn: Quat::IDENTITY, offset: Vec3::ONE }, &[Vec3::X, Vec3::Y]);
    assert_eq!((gradient.turn, gradient.offset), (Quat::from_xyzw(0.0, 0.0, 2.0, 2.0), Vec3::new(0.0, 2.0, 0.0)));
}

#[test]
fn the_origin_has_a_length_and_a_rotation_with_gradients() {
    #[differentiable]
    fn f(v: DVec3) -> f64 {
        v.length() + v.dot(v).sqrt() + v.normalize_or_zero().x + (DQuat::from_scaled_axis(v) * DVec3::X).y
    }
    assert_close("the gradient", &f::grad(DVec3::ZERO).to_array(), &[0.0, 0.0, 1.0], 1e-15);
}

#[test]
fn a_kernel_runs_on_the_cpu() {
    #[kernel(wrt(pos))]
    fn spring(i: usize, pos: &[Vec3], rest: &[f32]) -> f32 {
        let stretch = (pos[i + 1] - pos[i]).length() - rest[i];
        0.5 * stretch * stretch
    }

    let (energy, pulls) = spring::sum_and_grad(&Device::cpu(), 1, &[Vec3::ZERO, Vec3::X * 4.0], &[1.0]).unwrap();
    assert_eq!((energy, pulls), (4.5, vec![Vec3::X * -3.0, Vec3::X * 3.0]));
}
