//! `glam`'s types on each device, against the rules that the CPU has for them.

use glam::{DQuat, DVec3, Mat2, Mat3, Mat3A, Mat4, Quat, Vec2, Vec3, Vec3A, Vec3Swizzles, Vec4, Vec4Swizzles};
use paladium::ErrorKind;
use paladium::prelude::*;

use crate::devices::{assert_near, devices, gpus, noise, wide_devices};

fn points(count: usize) -> Vec<Vec3> {
    noise(3 * count).chunks(3).map(Vec3::from_slice).collect()
}

/// Asserts that each of a kernel's results, and the gradient of each alone, is on every GPU what it is on the CPU.
macro_rules! each_agrees {
    ($kernel:ident($($arg:expr),*)) => {{
        let cpu = Device::cpu();
        let values = $kernel::map(&cpu, 4, $($arg),*).unwrap();
        for at in 0..values[0].len() {
            let mut weights: Vec<_> = values.iter().map(Differentiable::zero_tangent).collect();
            weights.iter_mut().for_each(|item| item[at].visit_floats_mut(&mut count_from(1.0)));
            let expected = $kernel::map_vjp(&cpu, 4, $($arg,)* &weights).unwrap().1;
            for device in gpus() {
                let (found, gradient) = $kernel::map_vjp(&device, 4, $($arg,)* &weights).unwrap();
                found.iter().zip(&values).for_each(|(found, value)| assert_near(&device, &found[at], &value[at], 1e-3));
                assert_near(&device, &gradient, &expected, 1e-3);
            }
        }
    }};
}

fn count_from(mut next: f64) -> impl FnMut(&mut f64) {
    move |float| (*float, next) = (next, next + 0.37)
}

#[test]
fn springs_have_their_pulls() {
    #[kernel(wrt(pos))]
    fn spring(i: usize, pos: &[Vec3], rest: &[f32]) -> f32 {
        let stretch = (pos[i + 1] - pos[i]).length() - rest[i];
        0.5 * stretch * stretch
    }

    // The second has no length.
    let (pos, rest) = ([Vec3::ZERO, Vec3::X * 4.0, Vec3::X * 4.0], [1.0, 1.0]);
    for device in devices() {
        let (energy, pulls) = spring::sum_and_grad(&device, 2, &device.upload(&pos).unwrap(), &rest).unwrap();
        assert_eq!((energy, pulls), (5.0, vec![Vec3::X * -3.0, Vec3::X * 3.0, Vec3::ZERO]));
    }
}

#[test]
fn free_functions() {
    #[kernel]
    fn f(i: usize, p: &[Vec3], k: f32) -> [Vec3; 2] {
        let (a, b) = (p[i], glam::vec3(k, p[i + 1].x, 2.0));
        [glam::mat3(a, b, a * k) * b, glam::quat(a.x, a.y, k, b.y).normalize() * b]
    }
    each_agrees!(f(&points(5), 0.7));
}

#[test]
fn arithmetic() {
    #[kernel]
    #[rustfmt::skip]
    fn f(i: usize, p: &[Vec3], k: f32) -> [Vec3; 25] {
        let (a, b, mut total) = (p[i], p[i + 1], Vec3::splat(k));
        total += a;
        total *= b;
        total /= k;
        total.y -= a.x;
        let listed: [f32; 3] = a.to_array();
        [
            a + b, a - b, a * b, a / b, -a, total, a + k, k - a, k * a, a / k, k / a,
            a.mul_add(b, a), a.midpoint(b), a.lerp(b, k), a.with_x(k).with_y(b.x), a.with_z(k),
            a.xy().extend(k), a.xz().extend(k), a.yz().extend(k), a.extend(k).truncate(),
            Vec3::from([k, listed[2], listed[0]]), Vec3::from_array(listed), Vec3::from_slice(&listed),
            Vec3::from(Vec3A::from(a) * k), Vec3 { z: k, y: a.x, x: b.y },
        ]
    }
    each_agrees!(f(&points(5), 0.7));
}

#[test]
fn geometry() {
    #[kernel]
    #[rustfmt::skip]
    fn f(i: usize, p: &[Vec3], k: f32) -> [Vec3; 17] {
        let (a, b, flat) = (p[i], p[i + 1], Vec2::from_angle(k));
        [
            Vec3::new(a.dot(b), a.length(), a.length_squared()),
            Vec3::new(a.length_recip(), a.distance(b), a.distance_squared(b)),
            Vec3::new(a.angle_between(b), a.xy().angle_to(flat), a.xy().to_angle()),
            a.xy().perp().rotate(flat).extend(a.xy().perp_dot(flat)),
            a.cross(b), a.normalize(), a.normalize_or(b), (a - a).normalize_or(b), a.normalize_or_zero(),
            a.clamp_length(1.2 * k, 1.5 * k), a.clamp_length_min(1.4 * k), a.clamp_length_max(1.4 * k),
            a.project_onto(b), a.reject_from(b), a.project_onto_normalized(b), a.reject_from_normalized(b), a.reflect(b),
        ]
    }
    each_agrees!(f(&points(5), 0.7));
}

#[test]
fn componentwise() {
    #[kernel]
    #[rustfmt::skip]
    fn f(i: usize, p: &[Vec3], k: f32) -> [Vec3; 15] {
        let (a, b) = (p[i], p[i + 1].abs());
        [
            Vec3::new(a.min_element(), a.max_element(), a.element_sum()), Vec3::splat(a.element_product()),
            a.min(b), a.max(b), a.max(a * 1.0), a.clamp(-b, b), a.recip(), b.sqrt(), a.exp(), b.ln(), b.powf(k),
            a.sin(), a.cos(), (a * 3.0).fract(), a.floor() + a.ceil() * 2.0 + a.round() * 4.0 + a.trunc() + a.signum() * 8.0,
        ]
    }
    each_agrees!(f(&points(5), 0.7));
}

#[test]
fn quaternions() {
    #[kernel]
    #[rustfmt::skip]
    fn f(i: usize, p: &[Vec3], q: Quat, t: f32) -> [Quat; 10] {
        let (v, turn) = (p[i], Quat::from_axis_angle(p[i + 1].normalize(), t));
        [
            q * turn, q + turn * t - q / t, turn.mul_quat(q).conjugate(), q.normalize().lerp(turn, t), turn.lerp(-turn, t),
            Quat::from_rotation_x(t) * Quat::from_rotation_y(v.x) * Quat::from_rotation_z(v.y),
            Quat::from_vec4((q * v).extend(q.dot(turn))), Quat::from_vec4(turn.inverse().mul_vec3(v).extend(q.length())),
            Quat::from_array(q.to_array()), Quat::from_xyzw(q.xyz().z, t, q.w, v.x),
        ]
    }
    each_agrees!(f(&points(5), Quat::from_xyzw(0.3, -0.5, 0.8, -0.4), 0.7));
}

#[test]
fn matrices() {
    #[kernel]
    #[rustfmt::skip]
    fn f(i: usize, p: &[Vec3], m: Mat4, t: f32) -> [Vec4; 11] {
        let (v, small) = (p[i], Mat3::from_mat4(m));
        let (flat, whole) = (Mat2::from_cols(v.xy(), Vec2::new(t, v.z)), v.extend(t));
        [
            Vec4::new(m.determinant(), small.determinant(), flat.determinant(), flat.inverse().y_axis.x),
            (m * m.transpose()) * whole, m.inverse() * whole, (t * m - m / t + -m).mul_vec4(whole),
            Mat4::from_cols_array(&m.to_cols_array()).col(1) + m.row(2), (small.inverse() * v).extend(t),
            m.transform_point3(v).extend(t), m.transform_vector3(v).extend(t), m.project_point3(v).extend(t),
            small.transform_point2(whole.xy()).extend(t).extend(t), (Mat3A::from_mat4(m) * v).extend(t),
        ]
    }
    each_agrees!(f(&points(5), Mat4::from_cols_slice(&noise(16)) + Mat4::IDENTITY * 2.0, 0.7));
}

#[test]
fn transforms() {
    #[kernel]
    fn f(i: usize, p: &[Vec3], q: Quat, t: f32) -> [Mat4; 7] {
        let v = p[i];
        [
            Mat4::from_quat(q),
            Mat4::from_axis_angle(v, t),
            Mat4::from_rotation_x(t) + Mat4::from_rotation_y(t) * Mat4::from_rotation_z(t),
            Mat4::from_translation(v) * Mat4::from_scale(v) * Mat4::from_diagonal(v.extend(t)),
            Mat4::from_rotation_translation(q, v),
            Mat4::from_scale_rotation_translation(v, q, -v),
            Mat4::from_mat3(Mat3::from_angle(t) * Mat3::from_translation(v.xy())),
        ]
    }
    each_agrees!(f(&points(5), Quat::from_xyzw(0.3, -0.5, 0.8, -0.4), 0.7));
}

#[test]
fn passive_values_constants_and_fields() {
    #[derive(Clone, Copy, Debug, Differentiable)]
    struct Body {
        turn: Quat,
        offset: Vec3,
    }

    #[kernel(wrt(body))]
    fn height(i: usize, body: Body, corners: &[Vec3]) -> f32 {
        let corner = (corners[i] - Vec3::new(0.1, 0.2, 0.3)).normalize() * 2.0 + 0.5 * Vec3::Y;
        (body.turn * corner + body.offset).dot(Vec3::Y.cross(corner))
    }
    let (body, corners) = (Body { turn: Quat::from_rotation_x(0.4), offset: Vec3::ONE }, points(300));
    agrees!(height(300, body, &corners));
}

#[test]
fn double_precision() {
    #[kernel]
    fn f(i: usize, p: &[DVec3], q: DQuat) -> f64 {
        (q * p[i]).distance(DVec3::X)
    }
    let p: Vec<DVec3> = points(9).into_iter().map(Vec3::as_dvec3).collect();
    agrees!(f(9, &p, DQuat::from_rotation_z(0.3)) on wide_devices(), within 1e-12);
}

#[test]
fn a_method_that_a_gpu_lacks_is_named() {
    #[differentiable]
    fn f(p: Quat, q: Quat) -> f32 {
        p.slerp(q, 0.5).w
    }
    let error = f::wgsl().unwrap_err();
    assert!(error.kind() == ErrorKind::Unsupported && error.to_string().contains("`slerp`"), "{error}");
}
