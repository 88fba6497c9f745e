//! The types of arrays and of their settings. The tangent of an array is the owned one of its shape.

use ndarray::{
    ArrayBase, ArrayRef, Axis, CowRepr, Data, Dim, Dimension, IntoDimension, Ix1, OwnedArcRepr, OwnedRepr, SliceInfo,
    SliceInfoElem, ViewRepr,
};

use super::shape::{Array, completed_floats, into_floats};
use crate::foreign::prelude::*;
use crate::generated::{Blank, ByRef, Convert, Indexed, Mismatch, Position, ThroughDeref, Verdict, key, take};

/// A storage that is the only way to what is written in it. A mutable view is not: a write through one would lose its
/// derivative.
pub trait Stores<T>: Data<Elem = T> {
    /// The array, to be written.
    fn writable<D: Dimension>(array: &mut ArrayBase<Self, D, T>) -> &mut ArrayRef<T, D>;

    /// A copy, if one costs next to nothing.
    fn spare<D: Dimension>(_: &ArrayBase<Self, D, T>) -> Option<ArrayBase<Self, D, T>> {
        None
    }
}

macro_rules! owners {
    ($($storage:ty),*) => {$(
        impl<T: Clone> Stores<T> for $storage {
            fn writable<D: Dimension>(array: &mut ArrayBase<Self, D, T>) -> &mut ArrayRef<T, D> {
                array
            }
        }
    )*};
}
owners!(OwnedRepr<T>, OwnedArcRepr<T>, CowRepr<'_, T>);

impl<T> Stores<T> for ViewRepr<&T> {
    fn writable<D: Dimension>(_: &mut ArrayBase<Self, D, T>) -> &mut ArrayRef<T, D> {
        panic!("cannot update the floats in a view of an array")
    }

    fn spare<D: Dimension>(view: &ArrayBase<Self, D, T>) -> Option<ArrayBase<Self, D, T>> {
        Some(view.clone())
    }
}

macro_rules! arrays {
    ($([$($generics:tt)*] $ty:ty, |$own:ident| $writable:expr;)*) => {$(
        impl<T: Scalar, D: Dimension, $($generics)*> Differentiable for $ty {
            type Tangent = ndarray::Array<T, D>;

            fn zero_tangent(&self) -> Self::Tangent {
                ndarray::Array::zeros(self.raw_dim())
            }

            fn reset_tangent(&self, tangent: &mut Self::Tangent) {
                if tangent.shape() == self.shape() { tangent.fill(T::zero()) } else { *tangent = self.zero_tangent() }
            }

            fn visit_floats(&self, visit: &mut impl FnMut(f64)) {
                self.iter().for_each(|float| float.visit_floats(visit));
            }

            fn has_floats_of(&self, other: &Self) -> bool {
                self.shape() == other.shape()
                    && match (self.as_slice_memory_order(), other.as_slice_memory_order()) {
                        (Some(own), Some(others)) if self.strides() == other.strides() => own.has_floats_of(others),
                        _ => self.iter().zip(other.iter()).all(|(own, other)| own.has_floats_of(other)),
                    }
            }

            fn visit_floats_mut(&mut self, visit: &mut impl FnMut(&mut f64)) {
                let $own = self;
                $writable.iter_mut().for_each(|float| float.visit_floats_mut(visit));
            }
        }
    )*};
}
arrays! {
    [] ArrayRef<T, D>, |array| array;
    [S: Stores<T>] ArrayBase<S, D, T>, |array| S::writable(array);
}

impl<T: Scalar, D: Dimension> Blank for ndarray::Array<T, D> {
    fn blank_value() -> Self {
        Self::empty_tangent()
    }
}

/// A tangent with the number of axes that its type says.
fn close<T: Scalar, D: Dimension>(tangent: ndarray::ArrayD<T>) -> ndarray::Array<T, D> {
    if tangent.shape() == [0] {
        return Tangent::empty_tangent();
    }
    tangent.into_dimensionality().expect("a rule gives the axes that it was given")
}

shaped! {
    [S: Stores<T>, D: Dimension] ArrayBase<S, D, T>: Array, ndarray::Array<T, D> {
        view(array) = ArrayRef::view(array).into_dyn();
        open(tangent) = tangent.into_dyn();
        close(owned) = close(owned);
        spare = S::spare(array);
    }
    [D: Dimension] &ArrayRef<T, D>: Array, ndarray::Array<T, D> {
        view(array) = ArrayRef::view(array).into_dyn();
        open(tangent) = tangent.into_dyn();
        close(owned) = close(owned);
        spare = Some(array);
    }
}
foreign_type!([T: Scalar, S: Stores<T>, D: Dimension] ArrayBase<S, D, T>: Array, of T);
foreign_type!(@known [T: Scalar, D: Dimension] ArrayRef<T, D>: Array);
scaling!([T: Scalar, S: Stores<T>, D: Dimension] ArrayBase<S, D, T>);
operator!([Op, Right: Differentiable, Y: Differentiable, T: Scalar, D: Dimension] Op, &ArrayRef<T, D>, Right => Y, of T);
operator!([T: Scalar] Convert, Vec<T>, () => ndarray::Array<T, Ix1>, of T);

impl<T: Scalar, D: Dimension> Tangent for ArrayBase<OwnedRepr<T>, D, T> {
    type Content = crate::generated::Floats;

    fn empty_tangent() -> Self {
        Self::zeros(D::zeros(D::NDIM.unwrap_or(1)))
    }

    fn add_tangent(&mut self, mut other: Self) {
        if self.len() < other.len() || self.is_empty() && self.shape().iter().all(|&length| length == 0) {
            core::mem::swap(self, &mut other);
        }
        if !other.is_empty() {
            self.at_least(0).iter_mut().zip(into_floats(other)).for_each(|(sum, term)| *sum += term);
        }
    }

    fn scale_tangent(&mut self, factor: impl Scalar) {
        self.map_inplace(|float| float.scale_tangent(factor));
    }

    #[inline]
    fn tangent_bits(&self, bits: impl Fn(f64) -> u64 + Copy) -> u64 {
        self.fold(0, |found, float| found | float.tangent_bits(bits))
    }

    fn tangent_mismatch(&self, other: &Self) -> Option<Mismatch> {
        let lengths = self.shape().iter().copied().zip(other.shape().iter().copied());
        let mut counts = [(self.ndim(), other.ndim())].into_iter().chain(lengths);
        counts.find(|(own, other)| own != other).map(|(own, other)| Mismatch::Lengths(own, other))
    }
}

impl<T: Scalar, D: Dimension> Items for ArrayBase<OwnedRepr<T>, D, T> {
    type Item = T;

    #[inline]
    fn at_least(&mut self, len: usize) -> &mut [T] {
        if self.len() < len || !self.is_standard_layout() {
            grow(self, len);
        }
        self.as_slice_mut().expect("it has the standard layout")
    }
}

/// Gives a tangent the standard layout, and at least `len` floats.
#[cold]
fn grow<T: Scalar, D: Dimension>(tangent: &mut ndarray::Array<T, D>, len: usize) {
    let mut lengths = tangent.shape().to_vec();
    if tangent.len() < len {
        lengths.fill(1);
        lengths[0] = len;
    }
    let mut grown = take(tangent).into_dyn();
    completed_floats(&mut grown, &lengths);
    *tangent = close(grown);
}

impl<T, D: Dimension, I: IntoDimension + Clone> Indexed<I> for ArrayRef<T, D> {
    type Key = Position;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn locate(&self, index: &I) -> Position {
        let index = index.clone().into_dimension();
        let steps = index.slice().iter().zip(self.shape());
        Position(steps.fold(0, |position: usize, (&at, &length)| position.wrapping_mul(length).wrapping_add(at)))
    }
}

impl<T, S: Data<Elem = T>, D: Dimension, I: IntoDimension + Clone> Indexed<I> for ArrayBase<S, D, T> {
    type Key = Position;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn locate(&self, index: &I) -> Position {
        ArrayRef::locate(self, index)
    }
}

impl Setting for Axis {
    fn save(&self, tape: &mut Tape) {
        tape.push(self.0);
    }

    fn load(saved: &mut Saved) -> Self {
        Axis(saved.pop())
    }
}

impl<D: Dimension + 'static> Setting for ndarray::Array<usize, D> {}
impl<I: Clone + Send + 'static> Setting for Dim<I> {}
impl<const N: usize, In: Dimension + 'static, Out: Dimension + 'static> Setting
    for SliceInfo<[SliceInfoElem; N], In, Out>
{
}
impl Setting for Vec<usize> {}

passive_type!([] Axis);
passive_type!([D: Dimension + 'static] ArrayBase<OwnedRepr<usize>, D, usize>);
passive_type!([I: Clone + Send + 'static] Dim<I>);
passive_type!([const N: usize, In: Dimension + 'static, Out: Dimension + 'static] SliceInfo<[SliceInfoElem; N], In, Out>);

impl<I> Verdict for Dim<I> {}
impl<D> Verdict for ArrayBase<OwnedRepr<usize>, D, usize> {}

/// The shape of a list of lengths or of indices.
pub type Indices = Passive<Vec<usize>>;

macro_rules! indices {
    ($([$($generics:tt)*] $ty:ty: $slot:ty, |$own:ident| $list:expr;)*) => {
        shaped! {$(
            [$($generics)*] $ty: Indices, $slot {
                view($own) = $list.to_vec();
                open(_) = None;
                close(_) = Tangent::empty_tangent();
            }
        )*}
    };
}
indices! {
    [const N: usize] [usize; N]: [(); N], |list| list;
    [const N: usize] &[usize; N]: [(); N], |list| list;
    [] &[usize]: [()], |list| list;
    [] &Vec<usize>: [()], |list| list;
    [] (usize, usize, usize): ((), (), ()), |tuple| <[usize; 3]>::from(*tuple);
    [] (usize, usize, usize, usize): ((), (), (), ()), |tuple| <[usize; 4]>::from(*tuple);
    [] (usize, usize, usize, usize, usize): ((), (), (), (), ()), |tuple| <[usize; 5]>::from(*tuple);
}

names!([] Array {
    Makes: from_vec = fill, from_elem = repeat, zeros = passive, ones = passive, eye = passive;
    MayMake: from_shape_vec = fill;
    ByValue: into_owned = reshape, into_dyn = reshape, into_dimensionality = reshape, into_flat = reshape,
        into_shape_with_order = reshape, into_shape_clone = reshape, insert_axis = reshape,
        reversed_axes = t, permuted_axes, slice_move = slice, index_axis_move = index_axis;
    ByRef: to_owned = reshape, paladium_items = floats, paladium_parts = parts,
        len = passive, len_of = passive, nrows = passive, ncols = passive, ndim = passive, dim = passive, raw_dim = passive;
});

/// Lists the methods that an array has from the `ArrayRef` that it dereferences to.
macro_rules! of_array_ref {
    ($($name:ident $(= $rule:ident)?),*) => {
        names!([] Array { ByRef: $($name $(= $rule)?),*; });
        $(impl<T, S: Stores<T>, D> ThroughDeref<ByRef, { key(stringify!($name)) }> for ArrayBase<S, D, T> {})*
    };
}
of_array_ref! {
    view = reshape, as_standard_layout = reshape, flatten = reshape, to_shape = reshape, as_slice = floats,
    t, slice, row, column, index_axis, diag, select, broadcast,
    dot, sum, mean, sum_axis, mean_axis, var, std,
    abs, recip, sqrt, cbrt, exp, exp_m1, ln, ln_1p, log2, log10, sin, cos, tan, sinh, cosh, tanh, pow2, powi, powf, clamp
}
