//! `glam`'s vectors, matrices and quaternions of `f32` and `f64`. Each is its own tangent.

mod matrix;
mod quaternion;
mod vector;

use glam::{DMat2, DMat3, DMat4, DQuat, DVec2, DVec3, DVec4, Mat2, Mat3, Mat3A, Mat4, Quat, Vec2, Vec3, Vec3A, Vec4};

use super::prelude::*;
use crate::generated::{Convert, Indexed, Position};
use crate::portable::{Layout, Portable};

/// The kinds of `glam`'s shapes.
pub mod kind {
    pub enum Vector {}
    pub enum Quaternion {}
    pub enum Matrix {}
}

type Vector<const N: usize> = Floats<kind::Vector, N>;
type Quaternion = Floats<kind::Quaternion, 4>;
type Matrix<const N: usize> = Columns<kind::Matrix, N>;

macro_rules! types {
    ($shape:ty, $form:ty, of $float:ty, $ty:ty, |$value:ident| $to:expr, |$made:ident| $from:expr) => {
        forms!([] $ty => $form: |$value| $to, |$made| $from;);
        fixed_type!([] $ty: $shape, of $float, with $ty);
        fixed_tangent!([] $ty: $shape, of $float);
        scaling!([] $ty, of $float);
        summand!([] $ty);
    };
}

/// Lets a GPU hold a type, as a struct of these fields. `$make` takes them in order.
macro_rules! portable {
    ($ty:ident::$make:ident($($field:ident),*) of $part:ty) => {
        impl Portable for $ty {
            fn device_layout() -> Layout {
                Layout::record(stringify!($ty), &[$((stringify!($field), true, <$part>::device_layout)),*])
            }

            fn write_numbers(&self, numbers: &mut Vec<u64>) {
                $(self.$field.write_numbers(numbers);)*
            }

            fn read_numbers(numbers: &mut core::slice::Iter<u64>) -> Self {
                let [$($field),*] = Portable::read_numbers(numbers);
                $ty::$make($($field),*)
            }
        }
    };
}

macro_rules! vectors {
    ($($ty:ident: [$float:ty; $len:literal], $($field:ident)*;)*) => {$(
        types!(Vector<$len>, V<$float, $len>, of $float, $ty, |v| V(v.to_array()), |v| $ty::from_array(v.0));
        fields!([] $ty, |v| $($field: $float),*);
        portable!($ty::new($($field),*) of $float);
        operator!([] Convert, [$float; $len], () => $ty, of $float);

        impl Items for $ty {
            type Item = $float;

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn at_least(&mut self, _: usize) -> &mut [$float] {
                AsMut::<[$float; $len]>::as_mut(self)
            }
        }

        impl Indexed<usize> for $ty {
            type Key = Position;

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn locate(&self, index: &usize) -> Position {
                Position(*index)
            }
        }
    )*};
}
vectors! {
    Vec2: [f32; 2], x y;
    Vec3: [f32; 3], x y z;
    Vec3A: [f32; 3], x y z;
    Vec4: [f32; 4], x y z w;
    DVec2: [f64; 2], x y;
    DVec3: [f64; 3], x y z;
    DVec4: [f64; 4], x y z w;
}

macro_rules! matrices {
    ($($ty:ident: [$column:ty; $len:literal] of $float:ty, $($field:ident)*;)*) => {$(
        types!(
            Matrix<$len>, M<$float, $len>, of $float, $ty,
            |m| M([$(m.$field.form()),*]), |m| { let [$($field),*] = m.0; $ty::from_cols($(Form::from_form($field)),*) }
        );
        fields!([] $ty, |m| $($field: $column),*);
        portable!($ty::from_cols($($field),*) of $column);
    )*};
}
matrices! {
    Mat2: [Vec2; 2] of f32, x_axis y_axis;
    Mat3: [Vec3; 3] of f32, x_axis y_axis z_axis;
    Mat3A: [Vec3A; 3] of f32, x_axis y_axis z_axis;
    Mat4: [Vec4; 4] of f32, x_axis y_axis z_axis w_axis;
    DMat2: [DVec2; 2] of f64, x_axis y_axis;
    DMat3: [DVec3; 3] of f64, x_axis y_axis z_axis;
    DMat4: [DVec4; 4] of f64, x_axis y_axis z_axis w_axis;
}

macro_rules! quaternions {
    ($($ty:ident of $float:ty),*) => {$(
        types!(Quaternion, V<$float, 4>, of $float, $ty, |q| V(q.to_array()), |q| $ty::from_array(q.0));
        fields!([] $ty, |q| x: $float, y: $float, z: $float, w: $float);
        portable!($ty::from_xyzw(x, y, z, w) of $float);
    )*};
}
quaternions!(Quat of f32, DQuat of f64);

/// The arithmetic that all three kinds have.
macro_rules! arithmetic {
    ($($generics:tt $shape:ty),*) => {$(
        rules! { |mode, y, dy|
            $generics neg(a: $shape, none: ()) -> $shape { linear = -a; adjoints = (-dy, ()); }
            $generics add(a: $shape, b: $shape) -> $shape { linear = a + b; adjoints = (dy, dy); }
            $generics sub(a: $shape, b: $shape) -> $shape { linear = a - b; adjoints = (dy, -dy); }
            $generics mul(a: $shape, k: Number) -> $shape { value = a * k; adjoints = (dy * k, dy.dot(a)); }
            $generics mul(k: Number, a: $shape) -> $shape { value = a * k; adjoints = (dy.dot(a), dy * k); }
            $generics div(a: $shape, k: Number) -> $shape { value = a / k; adjoints = (dy / k, -dy.dot(a / k) / k); }
        }
    )*};
}
arithmetic!([const N: usize] Vector<N>, [] Quaternion, [const N: usize] Matrix<N>);

rules! { |mode, y, dy|
    [K: Euclidean, const N: usize] dot(a: Floats<K, N>, b: Floats<K, N>) -> Number {
        value = a.dot(b);
        adjoints = (b * dy, a * dy);
    }
    [K: Euclidean, const N: usize] length(a: Floats<K, N>) -> Number { value = a.length(); adjoints = a * (dy / a.length()); }
    [K: Euclidean, const N: usize] length_squared(a: Floats<K, N>) -> Number { value = a.dot(a); adjoints = a * (dy + dy); }
    [K: Euclidean, const N: usize] length_recip(a: Floats<K, N>) -> Number {
        value = a.length().recip();
        adjoints = a.normalized() * (-dy / a.dot(a));
    }
    [K: Euclidean, const N: usize] normalize(a: Floats<K, N>) -> Floats<K, N> {
        value = a.normalized();
        adjoints = a.normalized_back(dy);
    }
}

/// A kind that has lengths.
pub trait Euclidean: 'static {}

impl Euclidean for kind::Vector {}
impl Euclidean for kind::Quaternion {}

/// Stands in for the type that has the name of a free function such as `vec3`, all of which only gather their floats.
pub enum OfGlam<const ARITY: usize, const WRITES: bool> {}

impl<const ARITY: usize, const WRITES: bool> OfGlam<ARITY, WRITES> {
    /// The sweeps.
    pub const SWEEPS: names!(@sweeps gather ARITY) = crate::generated::Callee::NEW;

    /// `function`, if it is `glam`'s and not a namesake. An optimised build folds the test away.
    #[inline(always)]
    #[track_caller]
    pub fn own_function<F>(function: F) -> F {
        let name = core::any::type_name::<F>();
        assert!(name.starts_with("glam::"), "`{name}` has no derivative; put `#[differentiable]` on it");
        function
    }
}
