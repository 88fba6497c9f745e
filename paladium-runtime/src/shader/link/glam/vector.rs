//! The functions of vectors.

use paladium_ir::Comparison::{Less, LessOrEqual};
use paladium_ir::rules::Prim;

use super::floats::Floats;
use super::{Value, all_floats};

/// The methods that apply a row of the rule table to each component.
const COMPONENTWISE: &str = "abs recip sqrt exp ln powf sin cos fract floor ceil round trunc signum mul_add";

/// `glam`'s `min`, which gives `b` if either is a NaN.
fn least<'a>(a: Floats<'a>, b: Floats<'a>) -> Floats<'a> {
    a.choose(LessOrEqual, b, a.apply(Prim::Min, &[b]), b)
}

/// `glam`'s `max`.
fn most<'a>(a: Floats<'a>, b: Floats<'a>) -> Floats<'a> {
    b.choose(LessOrEqual, a, a.apply(Prim::Max, &[b]), b)
}

fn normalize_or<'a>(a: Floats<'a>, fallback: Floats<'a>) -> Floats<'a> {
    let (zero, length) = (a.constant(0.0), a.length());
    let scale = length.apply(Prim::Recip, &[]);
    zero.choose(Less, length, zero.choose(Less, scale, a * scale, fallback), fallback)
}

/// A function of vectors of this length, which is also that of a quaternion where the two have it alike.
pub(super) fn call<'a>(len: usize, name: &str, args: &[Value<'a>]) -> Option<Value<'a>> {
    let args = all_floats(args)?;
    Some(Value::Floats(match (name, &args[..]) {
        ("to_array", &[a]) => return Some(Value::Array(a.components().collect())),
        ("new" | "from" | "from_array" | "from_slice" | "extend", _) => Floats::joined(args),
        ("splat", &[x]) => x.first(len),
        ("truncate", &[a]) => a.first(len - 1),
        ("xy", &[a]) => a.first(2),
        ("xyz", &[a]) => a.first(3),
        ("xz", &[a]) => Floats::joined([a.at(0), a.at(2)]),
        ("yz", &[a]) => Floats::joined([a.at(1), a.at(2)]),
        (_, &[a, x]) if let Some(axis) = ["with_x", "with_y", "with_z"].iter().position(|own| *own == name) => {
            Floats::from_fn(len, |at| if at == axis { x } else { a.at(at) })
        }

        ("-", &[a]) => -a,
        ("+", &[a, b]) => a + b,
        ("-", &[a, b]) => a - b,
        ("*", &[a, b]) => a * b,
        ("/", &[a, b]) => a / b,
        ("midpoint", &[a, b]) => (a + b) * 0.5,
        ("lerp", &[a, b, t]) => a * (t.constant(1.0) - t) + b * t,
        (_, [a, others @ ..]) if COMPONENTWISE.split(' ').any(|own| own == name) => {
            a.apply(Prim::from_method(name)?, others)
        }

        ("dot", &[a, b]) => a.dot(b),
        ("cross", &[a, b]) => a.cross(b),
        ("perp", &[a]) => a.perp(),
        ("perp_dot", &[a, b]) => a.perp().dot(b),
        ("rotate", &[a, b]) => a * b.at(0) + a.perp() * b.at(1),
        ("from_angle", &[angle]) => angle.direction(),
        ("to_angle", &[a]) => a.at(1).apply(Prim::Atan2, &[a.at(0)]),
        ("angle_to", &[a, b]) if len == 2 => a.perp().dot(b).apply(Prim::Atan2, &[a.dot(b)]),
        ("angle_between", &[a, b]) if len == 3 => a.cross(b).length().apply(Prim::Atan2, &[a.dot(b)]),

        ("length", &[a]) => a.length(),
        ("length_squared", &[a]) => a.dot(a),
        ("length_recip", &[a]) => a.length().apply(Prim::Recip, &[]),
        ("distance", &[a, b]) => (a - b).length(),
        ("distance_squared", &[a, b]) => (a - b).dot(a - b),
        ("normalize", &[a]) => a.normalized(),
        ("normalize_or", &[a, b]) => normalize_or(a, b),
        ("normalize_or_zero", &[a]) => normalize_or(a, a.constant(0.0)),
        ("clamp_length_min", &[a, low]) => a.dot(a).choose(Less, low * low, a.normalized() * low, a),
        ("clamp_length_max", &[a, high]) => (high * high).choose(Less, a.dot(a), a.normalized() * high, a),
        ("clamp_length", &[a, low, high]) => {
            let (square, unit) = (a.dot(a), a.normalized());
            square.choose(Less, low * low, unit * low, (high * high).choose(Less, square, unit * high, a))
        }
        ("project_onto", &[a, b]) => b * (a.dot(b) / b.dot(b)),
        ("reject_from", &[a, b]) => a - b * (a.dot(b) / b.dot(b)),
        ("project_onto_normalized", &[a, b]) => b * a.dot(b),
        ("reject_from_normalized", &[a, b]) => a - b * a.dot(b),
        ("reflect", &[a, normal]) => a - normal * (a.dot(normal) * 2.0),

        ("min", &[a, b]) => least(a, b),
        ("max", &[a, b]) => most(a, b),
        ("clamp", &[a, low, high]) => {
            let outside = least(most(a, low), high);
            low.choose(LessOrEqual, a, a.choose(LessOrEqual, high, a, outside), outside)
        }
        ("min_element", &[a]) => a.reduce(least),
        ("max_element", &[a]) => a.reduce(most),
        ("element_sum", &[a]) => a.reduce(|sum, term| sum + term),
        ("element_product", &[a]) => a.reduce(|product, factor| product * factor),
        _ => return None,
    }))
}
