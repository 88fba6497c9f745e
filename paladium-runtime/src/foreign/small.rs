//! Small vectors, square matrices and quaternions of any float, which rules on fixed shapes are written in.

use core::ops::{Add, Div, Index, IndexMut, Mul, Neg, Sub};

use crate::Scalar;
use crate::generated::lit;

/// A vector. As a quaternion, it has its real part last.
#[derive(Clone, Copy)]
pub struct V<S, const N: usize>(pub [S; N]);

/// A square matrix, by its columns.
#[derive(Clone, Copy)]
pub struct M<S, const N: usize>(pub [V<S, N>; N]);

impl<S: Scalar, const N: usize> V<S, N> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn splat(float: S) -> Self {
        V([float; N])
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn from_fn(mut float: impl FnMut(usize) -> S) -> Self {
        let mut vector = V::splat(S::zero());
        for at in 0..N {
            vector[at] = float(at);
        }
        vector
    }

    /// The unit vector along an axis.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn axis(axis: usize) -> Self {
        V::from_fn(|at| if at == axis { S::one() } else { S::zero() })
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn map(self, change: impl Fn(S) -> S) -> Self {
        V::from_fn(|at| change(self[at]))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn zip(self, other: Self, combine: impl Fn(S, S) -> S) -> Self {
        V::from_fn(|at| combine(self[at], other[at]))
    }

    /// The product of each pair of components.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn times(self, other: Self) -> Self {
        self.zip(other, |a, b| a * b)
    }

    /// The quotient of each pair of components.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn over(self, other: Self) -> Self {
        self.zip(other, |a, b| a / b)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn reduce(self, combine: impl Fn(S, S) -> S) -> S {
        (1..N).fold(self[0], |so_far, at| combine(so_far, self[at]))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn sum(self) -> S {
        self.reduce(|a, b| a + b)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn dot(self, other: Self) -> S {
        self.times(other).sum()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn length(self) -> S {
        self.dot(self).sqrt()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn normalized(self) -> Self {
        self * self.length().recip()
    }

    /// The adjoint of `self`, given that of `self.normalized()`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn normalized_back(self, adjoint: Self) -> Self {
        let scale = self.length().recip();
        let unit = self * scale;
        (adjoint - unit * unit.dot(adjoint)) * scale
    }

    /// The first components, and then `filler`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn resized<const L: usize>(self, filler: S) -> V<S, L> {
        V::from_fn(|at| if at < N { self[at] } else { filler })
    }

    /// `self * otherᵀ`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn outer(self, other: Self) -> M<S, N> {
        M::from_fn(|row, column| self[row] * other[column])
    }
}

impl<S: Scalar> V<S, 2> {
    /// The vector turned left by a right angle.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn perp(self) -> Self {
        V([-self[1], self[0]])
    }

    /// The unit vector at an angle.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn at_angle(angle: S) -> Self {
        V([angle.cos(), angle.sin()])
    }

    /// The product as complex numbers.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn turned(self, by: Self) -> Self {
        self * by[0] + self.perp() * by[1]
    }
}

impl<S: Scalar> V<S, 3> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn cross(self, other: Self) -> Self {
        V::from_fn(|at| self[(at + 1) % 3] * other[(at + 2) % 3] - self[(at + 2) % 3] * other[(at + 1) % 3])
    }

    /// The matrix of the cross product with `self` on the left.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn cross_matrix(self) -> M<S, 3> {
        let ([x, y, z], zero) = (self.0, S::zero());
        M([V([zero, z, -y]), V([-z, zero, x]), V([y, -x, zero])])
    }
}

/// Quaternions.
impl<S: Scalar> V<S, 4> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn from_parts(imaginary: V<S, 3>, real: S) -> Self {
        imaginary.resized(real)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn parts(self) -> (V<S, 3>, S) {
        (self.resized(self[3]), self[3])
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn conjugate(self) -> Self {
        V::from_parts(-self.parts().0, self[3])
    }

    /// The product of quaternions.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn hamilton(self, other: Self) -> Self {
        let ((u, a), (v, b)) = (self.parts(), other.parts());
        V::from_parts(v * a + u * b + u.cross(v), a * b - u.dot(v))
    }

    /// The rotation about a unit `axis`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn about(axis: V<S, 3>, angle: S) -> Self {
        let half = angle * lit(0.5);
        V::from_parts(axis * half.sin(), half.cos())
    }

    /// The rotation about `axis` by its length. Near zero a series stands in, whose derivatives do not cancel.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn from_scaled_axis(axis: V<S, 3>) -> Self {
        let square = axis.dot(axis) * lit(0.25);
        if square < lit(0.01) {
            // Each is nested as `1 - square / d * (..)`.
            let series =
                |divisors: [f64; 5]| divisors.iter().fold(S::one(), |sum, &d| S::one() - square * sum * lit(1.0 / d));
            let (sinc, cos) = (series([110.0, 72.0, 42.0, 20.0, 6.0]), series([90.0, 56.0, 30.0, 12.0, 2.0]));
            return V::from_parts(axis * (sinc * lit(0.5)), cos);
        }
        let half = square.sqrt();
        V::from_parts(axis * (half.sin() / (half + half)), half.cos())
    }

    /// The inverse of [`from_scaled_axis`](Self::from_scaled_axis), for an angle of less than a full turn.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn to_scaled_axis(self) -> V<S, 3> {
        let (v, w) = self.parts();
        let tangent_squared = v.dot(v) / (w * w);
        if w > S::zero() && tangent_squared < lit(1e-3) {
            let term = |sum: S, odd: &f64| lit::<S>(1.0 / odd) - tangent_squared * sum;
            return v * ([13.0, 11.0, 9.0, 7.0, 5.0, 3.0, 1.0].iter().fold(S::zero(), term) * lit(2.0) / w);
        }
        v * (v.length().atan2(w) * lit(2.0) / v.length())
    }

    /// The matrix of a unit quaternion's rotation, with ones on its diagonal less the terms in the imaginary part.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn rotation_matrix(self) -> M<S, 3> {
        let (v, w) = self.parts();
        M::identity() + (v.outer(v) - M::diagonal(V::splat(v.dot(v))) + v.cross_matrix() * w) * lit::<S>(2.0)
    }
}

impl<S: Scalar, const N: usize> M<S, N> {
    /// The entries are asked for column by column.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn from_fn(mut entry: impl FnMut(usize, usize) -> S) -> Self {
        let mut matrix = M([V::splat(S::zero()); N]);
        for column in 0..N {
            matrix[column] = V::from_fn(
                #[cfg_attr(not(debug_assertions), inline(always))]
                |row| entry(row, column),
            );
        }
        matrix
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn diagonal(entries: V<S, N>) -> Self {
        M::from_fn(|row, column| if row == column { entries[row] } else { S::zero() })
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn identity() -> Self {
        M::diagonal(V::splat(S::one()))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn map(self, change: impl Fn(S) -> S) -> Self {
        M::from_fn(|row, column| change(self[column][row]))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn zip(self, other: Self, combine: impl Fn(S, S) -> S) -> Self {
        M::from_fn(|row, column| combine(self[column][row], other[column][row]))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn transpose(self) -> Self {
        M::from_fn(|row, column| self[row][column])
    }

    /// The sum of the products of the entries.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn dot(self, other: Self) -> S {
        V::<S, N>::from_fn(|column| self[column].dot(other[column])).sum()
    }

    /// The top left corner, within an identity if that is larger.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn resized<const L: usize>(self) -> M<S, L> {
        M::from_fn(
            |row, column| if row < N && column < N { self[column][row] } else { M::<S, L>::identity()[column][row] },
        )
    }

    /// The gradient of the determinant.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn cofactors(self) -> Self {
        M::from_fn(|row, column| cofactor(N, |row, column| self[column][row], row, column))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn inverse(self) -> Self {
        let cofactors = self.cofactors();
        cofactors.transpose() * self[0].dot(cofactors[0]).recip()
    }
}

impl<S: Scalar> M<S, 2> {
    /// The matrix that turns by the angle of `direction`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn turning(direction: V<S, 2>) -> Self {
        M([direction, direction.perp()])
    }
}

impl<S: Scalar> M<S, 3> {
    /// The rotation about a unit `axis`, by Rodrigues' formula.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn about(axis: V<S, 3>, angle: S) -> Self {
        let cos = angle.cos();
        M::diagonal(V::splat(cos)) + axis.outer(axis) * (S::one() - cos) + axis.cross_matrix() * angle.sin()
    }
}

/// A cofactor of a matrix of at most four rows. It takes no division, so a singular matrix has it too.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn cofactor<S: Scalar>(size: usize, entry: impl Fn(usize, usize) -> S, row: usize, column: usize) -> S {
    let minor = |i: usize, j: usize| entry(i + usize::from(i >= row), j + usize::from(j >= column));
    let determinant = match size {
        1 => S::one(),
        2 => minor(0, 0),
        3 => minor(0, 0) * minor(1, 1) - minor(0, 1) * minor(1, 0),
        _ => V::from_fn(|i| minor(i, 0)).dot(V::from_fn(|i| minor(i, 1)).cross(V::from_fn(|i| minor(i, 2)))),
    };
    if (row + column).is_multiple_of(2) { determinant } else { -determinant }
}

macro_rules! arithmetic {
    ($($ty:ident of $part:ty),*) => {$(
        arithmetic!(@one $ty: Add add(Self) |a, b| a.zip(b, |a, b| a + b));
        arithmetic!(@one $ty: Sub sub(Self) |a, b| a.zip(b, |a, b| a - b));
        arithmetic!(@one $ty: Mul mul(S) |a, k| a.map(|a| a * k));
        arithmetic!(@one $ty: Div div(S) |a, k| a.map(|a| a / k));

        impl<S: Scalar, const N: usize> Neg for $ty<S, N> {
            type Output = Self;

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn neg(self) -> Self {
                self.map(|a| -a)
            }
        }

        impl<S, const N: usize> Index<usize> for $ty<S, N> {
            type Output = $part;

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn index(&self, at: usize) -> &$part {
                &self.0[at]
            }
        }

        impl<S, const N: usize> IndexMut<usize> for $ty<S, N> {
            #[cfg_attr(not(debug_assertions), inline(always))]
            fn index_mut(&mut self, at: usize) -> &mut $part {
                &mut self.0[at]
            }
        }
    )*};
    (@one $ty:ident: $operator:ident $method:ident($right:ty) |$a:ident, $b:ident| $body:expr) => {
        impl<S: Scalar, const N: usize> $operator<$right> for $ty<S, N> {
            type Output = Self;

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn $method(self, $b: $right) -> Self {
                let $a = self;
                $body
            }
        }
    };
}
arithmetic!(V of S, M of V<S, N>);

impl<S: Scalar, const N: usize> M<S, N> {
    /// The product with a vector.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn apply(self, vector: V<S, N>) -> V<S, N> {
        (1..N).fold(self[0] * vector[0], |sum, column| sum + self[column] * vector[column])
    }

    /// The product with another matrix.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn product(self, other: Self) -> Self {
        let mut product = other;
        for column in 0..N {
            product[column] = self.apply(other[column]);
        }
        product
    }
}
