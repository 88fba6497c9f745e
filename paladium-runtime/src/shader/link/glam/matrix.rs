//! The functions of matrices.

use super::floats::{Floats, Pen};
use super::quaternion::axis_of;
use super::{Value, all_floats};

/// A square matrix, by its columns.
#[derive(Clone)]
pub(super) struct Matrix<'a>(pub Vec<Floats<'a>>);

impl<'a> Matrix<'a> {
    fn from_fn(len: usize, entry: impl Fn(usize, usize) -> Floats<'a>) -> Self {
        Matrix((0..len).map(|column| Floats::from_fn(len, |row| entry(row, column))).collect())
    }

    fn diagonal(entries: Floats<'a>) -> Self {
        Matrix(entries.components().enumerate().map(|(at, entry)| entry.along(at, entries.len())).collect())
    }

    /// `scale + first * secondᵀ + cross(axis, ..)`, which every rotation is.
    fn rotation(scale: Floats<'a>, [first, second]: [Floats<'a>; 2], axis: Floats<'a>) -> Self {
        let (zero, [x, y, z]) = (scale.constant(0.0), [0, 1, 2].map(|at| axis.at(at)));
        let cross = [[zero, z, -y], [-z, zero, x], [y, -x, zero]].map(Floats::joined);
        Matrix((0..3).map(|at| scale.along(at, 3) + first * second.at(at) + cross[at]).collect())
    }

    fn about(axis: Floats<'a>, angle: Floats<'a>) -> Self {
        let [cos, sin] = [0, 1].map(|at| angle.direction().at(at));
        Matrix::rotation(cos, [axis * (cos.constant(1.0) - cos), axis], axis * sin)
    }

    fn of_quaternion(q: Floats<'a>) -> Self {
        let (v, doubled) = (q.first(3), q.first(3) * 2.0);
        Matrix::rotation(q.constant(1.0) - doubled.dot(v), [doubled, v], doubled * q.at(3))
    }

    fn len(&self) -> usize {
        self.0.len()
    }

    fn at(&self, row: usize, column: usize) -> Floats<'a> {
        self.0[column].at(row)
    }

    fn map(&self, change: impl Fn(Floats<'a>) -> Floats<'a>) -> Self {
        Matrix(self.0.iter().copied().map(change).collect())
    }

    /// Its corner, or itself in the corner of an identity.
    fn resized(&self, len: usize) -> Self {
        let identity = |row, column| self.0[0].constant(if row == column { 1.0 } else { 0.0 });
        Matrix::from_fn(
            len,
            |row, column| if row.max(column) < self.len() { self.at(row, column) } else { identity(row, column) },
        )
    }

    /// The homogeneous matrix that applies this one, and then moves by `offset`.
    fn moved(&self, offset: Floats<'a>) -> Self {
        let mut matrix = self.resized(self.len() + 1);
        matrix.0[self.len()] = Floats::joined([offset, offset.constant(1.0)]);
        matrix
    }

    /// The product of its first columns with `v`.
    fn apply(&self, v: Floats<'a>) -> Floats<'a> {
        (1..v.len()).fold(self.0[0] * v.at(0), |sum, at| sum + self.0[at] * v.at(at))
    }

    fn cofactor(&self, row: usize, column: usize) -> Floats<'a> {
        let minor =
            Matrix::from_fn(self.len() - 1, |i, j| self.at(i + usize::from(i >= row), j + usize::from(j >= column)));
        if (row + column).is_multiple_of(2) { minor.determinant() } else { -minor.determinant() }
    }

    fn determinant(&self) -> Floats<'a> {
        if self.len() == 1 {
            self.0[0]
        } else {
            self.0[0].dot(Floats::from_fn(self.len(), |row| self.cofactor(row, 0)))
        }
    }
}

/// A function of matrices with this many columns.
pub(super) fn call<'a>(pen: &'a Pen<'a>, len: usize, name: &str, args: &[Value<'a>]) -> Option<Value<'a>> {
    use Value::{Floats as F, Matrix as M, Position};
    Some(match (name, args) {
        ("-", [M(m)]) => M(m.map(|column| -column)),
        ("+", [M(a), M(b)]) => M(Matrix::from_fn(len, |row, column| a.at(row, column) + b.at(row, column))),
        ("-", [M(a), M(b)]) => M(Matrix::from_fn(len, |row, column| a.at(row, column) - b.at(row, column))),
        ("*" | "mul_mat2" | "mul_mat3" | "mul_mat4", [M(a), M(b)]) => M(b.map(|column| a.apply(column))),
        ("*" | "mul_scalar", [M(m), F(k)] | [F(k), M(m)]) if k.len() == 1 => M(m.map(|column| column * *k)),
        ("/" | "div_scalar", [M(m), F(k)]) => M(m.map(|column| column / *k)),
        ("*" | "mul_vec2" | "mul_vec3" | "mul_vec3a" | "mul_vec4", [M(m), F(v)]) => F(m.apply(*v)),
        ("transform_vector2" | "transform_vector3", [M(m), F(v)]) => F(m.apply(*v).first(v.len())),
        ("transform_point2" | "transform_point3", [M(m), F(p)]) => F((m.apply(*p) + m.0[p.len()]).first(p.len())),
        ("project_point3", [M(m), F(p)]) => {
            let point = m.apply(*p) + m.0[3];
            F(point.first(3) / point.at(3))
        }
        ("col", [M(m), Position(column)]) => F(*m.0.get(*column)?),
        ("row", [M(m), Position(row)]) if *row < len => F(Floats::from_fn(len, |column| m.at(*row, column))),
        ("to_cols_array", [M(m)]) => Value::Array(m.0.iter().flat_map(|column| column.components()).collect()),
        ("transpose", [M(m)]) => M(Matrix::from_fn(len, |row, column| m.at(column, row))),
        ("determinant", [M(m)]) => F(m.determinant()),
        ("inverse", [M(m)]) => {
            let scale = pen.constant(1.0) / m.determinant();
            M(Matrix::from_fn(len, |row, column| m.cofactor(column, row) * scale))
        }
        ("from_mat2" | "from_mat3" | "from_mat4", [M(m)]) => M(m.resized(len)),
        _ => M(construct(pen, len, name, &all_floats(args)?)?.resized(len)),
    })
}

/// What a constructor gives, or the corner of that.
fn construct<'a>(pen: &'a Pen<'a>, len: usize, name: &str, args: &[Floats<'a>]) -> Option<Matrix<'a>> {
    let one = pen.constant(1.0);
    Some(match (name, args) {
        ("from_cols", _) => Matrix(args.to_vec()),
        ("from_cols_array" | "from_cols_slice", _) => Matrix::from_fn(len, |row, column| args[column * len + row]),
        ("from_diagonal" | "from_scale", &[entries]) => Matrix::diagonal(entries),
        ("from_translation", &[offset]) => Matrix::diagonal(one.first(offset.len())).moved(offset),
        ("from_angle", &[angle]) => Matrix(vec![angle.direction(), angle.direction().perp()]),
        ("from_axis_angle", &[axis, angle]) => Matrix::about(axis, angle),
        (_, &[angle]) if let Some(axis) = axis_of(name) => Matrix::about(one.along(axis, 3), angle),
        ("from_quat", &[q]) => Matrix::of_quaternion(q),
        ("from_rotation_translation", &[q, offset]) => Matrix::of_quaternion(q).moved(offset),
        ("from_scale_rotation_translation", &[scale, q, offset]) => {
            let turn = Matrix::of_quaternion(q);
            Matrix::from_fn(3, |row, column| turn.at(row, column) * scale.at(column)).moved(offset)
        }
        _ => return None,
    })
}
