//! The functions of quaternions.

use paladium_ir::Comparison::Less;

use super::floats::Floats;
use super::{Value, all_floats, vector};

/// The functions that treat a quaternion as a vector of four.
const AS_A_VECTOR: &str = "+ - * / from_array from_slice to_array xyz dot length length_squared length_recip normalize";

/// The axis that a function such as `from_rotation_x` turns about.
pub(super) fn axis_of(name: &str) -> Option<usize> {
    ["from_rotation_x", "from_rotation_y", "from_rotation_z"].iter().position(|own| *own == name)
}

/// `q v q*`.
fn rotate<'a>(q: Floats<'a>, v: Floats<'a>) -> Floats<'a> {
    let (u, w) = (q.first(3), q.at(3));
    v * (w * w - u.dot(u)) + u * (v.dot(u) * 2.0) + u.cross(v) * (w * 2.0)
}

fn product<'a>(p: Floats<'a>, q: Floats<'a>) -> Floats<'a> {
    let ((u, a), (v, b)) = ((p.first(3), p.at(3)), (q.first(3), q.at(3)));
    Floats::joined([v * a + u * b + u.cross(v), a * b - u.dot(v)])
}

pub(super) fn call<'a>(name: &str, args: &[Value<'a>]) -> Option<Value<'a>> {
    let floats = all_floats(args)?;
    Some(Value::Floats(match (name, &floats[..]) {
        ("from_xyzw" | "from_vec4", _) => Floats::joined(floats),
        ("*" | "mul_quat", &[p, q]) if p.len() == 4 && q.len() == 4 => product(p, q),
        ("*" | "mul_vec3" | "mul_vec3a", &[q, v]) if v.len() == 3 => rotate(q, v),
        ("conjugate" | "inverse", &[q]) => Floats::joined([-q.first(3), q.at(3)]),
        ("lerp", &[p, q, t]) => {
            let nearer = p.dot(q).choose(Less, t.constant(0.0), -q, q);
            (p * (t.constant(1.0) - t) + nearer * t).normalized()
        }
        ("from_axis_angle", &[axis, angle]) => {
            let half = (angle * 0.5).direction();
            Floats::joined([axis * half.at(1), half.at(0)])
        }
        (_, &[angle]) if let Some(axis) = axis_of(name) => {
            let half = (angle * 0.5).direction();
            Floats::joined([half.at(1).along(axis, 3), half.at(0)])
        }
        _ if AS_A_VECTOR.split(' ').any(|own| own == name) => return vector::call(4, name, args),
        _ => return None,
    }))
}
