//! The types of points, quaternions, rotations and isometries.
//!
//! A tangent is free of its value's constraints: that of a unit quaternion is a quaternion, and that of a rotation a
//! matrix.

use core::marker::PhantomData;

use nalgebra as na;
use nalgebra::{ArrayStorage, Complex, SMatrix, SVector, Unit};

use crate::foreign::prelude::*;
use crate::generated::{Indexed, Position};

/// The kinds of the shapes.
pub mod kind {
    pub enum Point {}
    pub enum Translation {}
    pub enum Quaternion {}
    pub enum UnitQuaternion {}
    pub enum UnitComplex {}
    pub enum Rotation {}
}

pub type Point<const D: usize> = Floats<kind::Point, D>;
pub type Translation<const D: usize> = Floats<kind::Translation, D>;
pub type Quaternion = Floats<kind::Quaternion, 4>;
pub type UnitQuaternion = Floats<kind::UnitQuaternion, 4>;
pub type UnitComplex = Floats<kind::UnitComplex, 2>;
pub type Rotation<const D: usize> = Columns<kind::Rotation, D>;

/// A rotation of the shape `R`, and then a translation.
pub struct Isometry<R, const D: usize>(PhantomData<R>);

impl<R: Fixed, const D: usize> Fixed for Isometry<R, D> {
    type Form<S: Scalar> = (R::Form<S>, V<S, D>);
    const LEN: usize = R::LEN + D;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn float<S: Scalar>((rotation, translation): &Self::Form<S>, at: usize) -> S {
        if at < R::LEN { R::float(rotation, at) } else { translation[at - R::LEN] }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn build<S: Scalar>(mut float: impl FnMut(usize) -> S) -> Self::Form<S> {
        (R::build(&mut float), V::from_fn(|at| float(R::LEN + at)))
    }
}

/// The tangent of one of `nalgebra`'s isometries.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct IsometryTangent<R, T> {
    /// That of the rotation: a quaternion, a complex number or a matrix.
    pub rotation: R,
    /// That of the translation: a vector.
    pub translation: T,
}

forms! {
    [T: Scalar, const D: usize] na::Point<T, D> => V<T, D>: |p| p.coords.form(), |v| SVector::from_form(v).into();
    [T: Scalar, const D: usize] na::Translation<T, D> => V<T, D>: |t| t.vector.form(), |v| SVector::from_form(v).into();
    [T: Scalar] na::Quaternion<T> => V<T, 4>: |q| q.coords.form(), |v| na::Quaternion::from_vector(Form::from_form(v));
    [T: Scalar] na::UnitQuaternion<T> => V<T, 4>: |q| q.coords.form(), |v| Unit::new_unchecked(Form::from_form(v));
    [T: Scalar] Complex<T> => V<T, 2>: |z| V([z.re, z.im]), |V([re, im])| Complex { re, im };
    [T: Scalar] na::UnitComplex<T> => V<T, 2>: |z| V([z.re, z.im]), |v| Unit::new_unchecked(Form::from_form(v));
    [T: Scalar, const D: usize] na::Rotation<T, D> => M<T, D>:
        |r| square(r.matrix()), |m| Self::from_matrix_unchecked(from_square(m));
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn square<T: Scalar, const D: usize>(matrix: &SMatrix<T, D, D>) -> M<T, D> {
    M::from_fn(|row, col| matrix.data.0[col][row])
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn from_square<T: Scalar, const D: usize>(matrix: M<T, D>) -> SMatrix<T, D, D> {
    SMatrix::from_data(ArrayStorage(matrix.0.map(|column| column.0)))
}

forms! {
    [T: Scalar, const D: usize] SMatrix<T, D, D> => M<T, D>: |m| square(m), |m| from_square(m);
    [T: Scalar, R: Form<F>, F, const D: usize] na::Isometry<T, R, D> => (F, V<T, D>):
        |i| (i.rotation.form(), i.translation.form()),
        |(r, t)| na::Isometry { rotation: R::from_form(r), translation: Form::from_form(t) };
    [T: Scalar, R: Form<F>, F, const D: usize] IsometryTangent<R, SVector<T, D>> => (F, V<T, D>):
        |i| (i.rotation.form(), i.translation.form()),
        |(r, t)| IsometryTangent { rotation: R::from_form(r), translation: Form::from_form(t) };
}

fixed_type!([T: Scalar, const D: usize] na::Point<T, D>: Point<D>, of T, with SVector<T, D>);
fixed_type!([T: Scalar, const D: usize] na::Translation<T, D>: Translation<D>, of T, with SVector<T, D>);
fixed_type!([T: Scalar] na::Quaternion<T>: Quaternion, of T, with na::Quaternion<T>);
fixed_tangent!([T: Scalar] na::Quaternion<T>: Quaternion, of T);
fixed_type!([T: Scalar] na::UnitQuaternion<T>: UnitQuaternion, of T, with na::Quaternion<T>);
fixed_type!([T: Scalar] na::UnitComplex<T>: UnitComplex, of T, with Complex<T>);
fixed_type!([T: Scalar, const D: usize] na::Rotation<T, D>: Rotation<D>, of T, with SMatrix<T, D, D>);
scaling!([T: Scalar, const D: usize] na::Point<T, D>);
scaling!([T: Scalar] na::Quaternion<T>);

macro_rules! isometries {
    ($([$($generics:tt)*] $rotation:ty: $shape:ty, $len:tt, with $tangent:ty;)*) => {$(
        fixed_type!(
            [T: Scalar, $($generics)*] na::Isometry<T, $rotation, $len>: Isometry<$shape, $len>, of T,
            with IsometryTangent<$tangent, SVector<T, $len>>
        );
        fixed_type!(
            @differentiable [T: Scalar, $($generics)*] IsometryTangent<$tangent, SVector<T, $len>>: Isometry<$shape, $len>,
            of T, with Self
        );
        fixed_tangent!([T: Scalar, $($generics)*] IsometryTangent<$tangent, SVector<T, $len>>: Isometry<$shape, $len>, of T);
    )*};
}
isometries! {
    [] na::UnitQuaternion<T>: UnitQuaternion, 3, with na::Quaternion<T>;
    [] na::UnitComplex<T>: UnitComplex, 2, with Complex<T>;
    [const D: usize] na::Rotation<T, D>: Rotation<D>, D, with SMatrix<T, D, D>;
}

fields!([R, T] IsometryTangent<R, T>, |own| rotation: R, translation: T);
fields!([T: Scalar] na::Quaternion<T>, |q|
    coords: SVector<T, 4>, i: T = q.coords[0], j: T = q.coords[1], k: T = q.coords[2], w: T = q.coords[3]
);

impl<T: Scalar, const D: usize> Indexed<usize> for na::Point<T, D> {
    type Key = Position;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn locate(&self, index: &usize) -> Position {
        Position(*index)
    }
}

impl<T: Scalar, const D: usize> Indexed<(usize, usize)> for na::Rotation<T, D> {
    type Key = Position;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn locate(&self, index: &(usize, usize)) -> Position {
        self.matrix().locate(index)
    }
}
