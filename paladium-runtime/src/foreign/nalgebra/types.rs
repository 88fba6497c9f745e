//! The types of matrices. The tangent of each is the owned matrix of its size.

use nalgebra::storage::RawStorage;
use nalgebra::{ArrayStorage, Const, Dim, Dyn, Matrix, SMatrix, SVector, Unit, VecStorage, ViewStorage};

use super::shape::{Dynamic, Entries, Layout, Mat, Static, Vector};
use crate::foreign::calls::Ruled;
use crate::foreign::elements::{Elements, Refill, Refills};
use crate::foreign::grid::Grid;
use crate::foreign::prelude::*;
use crate::generated::{Convert, Indexed, Known, Makes, MayMake, Mismatch, Name, Position, Witness, key};

/// A number of rows, with `C` columns.
pub trait Size<C: Dim>: Dim {
    type Layout: Layout;
    /// The owned matrix.
    type Matrix<T: Scalar>: Tangent;

    fn open<T: Scalar>(matrix: Self::Matrix<T>) -> Entries<Self::Layout, T>;
    fn close<T: Scalar>(entries: Entries<Self::Layout, T>) -> Self::Matrix<T>;
}

impl<const R: usize, const C: usize> Size<Const<C>> for Const<R> {
    type Layout = Static<R, C>;
    type Matrix<T: Scalar> = SMatrix<T, R, C>;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn open<T: Scalar>(matrix: SMatrix<T, R, C>) -> Entries<Static<R, C>, T> {
        Entries { size: (R, C), floats: matrix.data.0 }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn close<T: Scalar>(entries: Entries<Static<R, C>, T>) -> SMatrix<T, R, C> {
        Matrix::from_data(ArrayStorage(entries.floats))
    }
}

impl<T: Scalar, const R: usize, const C: usize> Items for SMatrix<T, R, C> {
    type Item = T;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn at_least(&mut self, _: usize) -> &mut [T] {
        self.data.0.as_flattened_mut()
    }
}

/// The entries of any matrix.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn grid<T: Scalar, R: Dim, C: Dim, S: RawStorage<T, R, C>>(matrix: &Matrix<T, R, C, S>) -> Grid<'_, T> {
    let (rows, cols) = matrix.strides();
    // SAFETY: a storage has an entry at every multiple of its strides within its shape, and it is borrowed.
    unsafe { Grid::from_raw(matrix.as_ptr(), matrix.shape(), (rows as isize, cols as isize)) }
}

/// Makes a type of matrix differentiable. `change` visits its floats mutably.
macro_rules! matrix {
    ([$($generics:tt)*] $ty:ty, $rows:ty, $cols:ty, spare($own:ident) = $spare:expr, change($visit:ident) = $change:expr) => {
        impl<'view, T: Scalar, $($generics)*> Differentiable for $ty {
            type Tangent = <$rows as Size<$cols>>::Matrix<T>;

            #[inline]
            fn zero_tangent(&self) -> Self::Tangent {
                <$rows as Size<$cols>>::close(super::shape::map(grid(self), |_| T::zero()))
            }

            #[inline]
            fn visit_floats(&self, visit: &mut impl FnMut(f64)) {
                self.iter().for_each(|float| float.visit_floats(visit));
            }

            #[inline]
            fn has_floats_of(&self, other: &Self) -> bool {
                self.shape() == other.shape() && sample(self.len()).all(|at| self[at].has_floats_of(&other[at]))
            }

            #[inline]
            fn visit_floats_mut(&mut self, $visit: &mut impl FnMut(&mut f64)) {
                let $own = self;
                $change
            }
        }

        impl<'view, T: Scalar, $($generics)*> Shaped<T> for $ty {
            type Shape = Mat<<$rows as Size<$cols>>::Layout>;
            type Slot = Self::Tangent;

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn viewed(&self) -> View<'_, Self::Shape, T> {
                grid(self)
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn open(tangent: Self::Tangent) -> Owned<Self::Shape, T> {
                <$rows as Size<$cols>>::open(tangent)
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn close(owned: Owned<Self::Shape, T>) -> Self::Tangent {
                <$rows as Size<$cols>>::close(owned)
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn spare(&self) -> Option<Self> {
                let $own = self;
                $spare
            }
        }

        foreign_type!([T: Scalar, $($generics)*] $ty: Mat<<$rows as Size<$cols>>::Layout>, of T);
        scaling!([T: Scalar, $($generics)*] $ty);
    };
}

/// Makes an owned matrix differentiable, and its own tangent.
macro_rules! owned {
    ([$($generics:tt)*] $ty:ty, $rows:ty, $cols:ty, spare($own:ident) = $spare:expr) => {
        matrix!(
            [$($generics)*] $ty, $rows, $cols, spare($own) = $spare,
            change(visit) = $own.at_least(0).iter_mut().for_each(|float| float.visit_floats_mut(visit))
        );

        summand!([T: Scalar, $($generics)*] $ty);

        impl<T: Scalar, $($generics)*> crate::generated::Blank for $ty {
            #[inline]
            fn blank_value() -> Self {
                Self::empty_tangent()
            }
        }

        impl<T: Scalar, $($generics)*> Tangent for $ty {
            type Content = crate::generated::Floats;

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn empty_tangent() -> Self {
                <$rows as Size<$cols>>::close(Entries::zeros(0, 0))
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn add_tangent(&mut self, mut other: Self) {
                if self.len() < other.len() {
                    core::mem::swap(self, &mut other);
                }
                self.at_least(0).iter_mut().zip(other.as_slice()).for_each(|(sum, &term)| *sum += term);
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn scale_tangent(&mut self, factor: impl Scalar) {
                self.at_least(0).iter_mut().for_each(|float| float.scale_tangent(factor));
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn tangent_bits(&self, bits: impl Fn(f64) -> u64 + Copy) -> u64 {
                self.as_slice().iter().fold(0, |found, float| found | float.tangent_bits(bits))
            }

            fn tangent_mismatch(&self, other: &Self) -> Option<Mismatch> {
                let mut lengths = [(self.nrows(), other.nrows()), (self.ncols(), other.ncols())].into_iter();
                lengths.find(|(own, other)| own != other).map(|(own, other)| Mismatch::Lengths(own, other))
            }
        }
    };
}

macro_rules! dynamic {
    ($([$($generics:tt)*] $rows:ty, $cols:ty;)*) => {$(
        impl<$($generics)*> Size<$cols> for $rows {
            type Layout = Dynamic;
            type Matrix<T: Scalar> = Matrix<T, $rows, $cols, VecStorage<T, $rows, $cols>>;

            #[inline]
            fn open<T: Scalar>(matrix: Self::Matrix<T>) -> Entries<Dynamic, T> {
                Entries { size: matrix.shape(), floats: matrix.data.into() }
            }

            #[inline]
            fn close<T: Scalar>(Entries { size, floats }: Entries<Dynamic, T>) -> Self::Matrix<T> {
                let (rows, cols) = (<$rows>::try_to_usize().unwrap_or(size.0), <$cols>::try_to_usize().unwrap_or(size.1));
                Matrix::from_data(VecStorage::new(Dim::from_usize(rows), Dim::from_usize(cols), floats))
            }
        }

        impl<T: Scalar, $($generics)*> Items for Matrix<T, $rows, $cols, VecStorage<T, $rows, $cols>> {
            type Item = T;

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn at_least(&mut self, len: usize) -> &mut [T] {
                if self.len() < len {
                    let mut entries = <$rows as Size<$cols>>::open(crate::generated::take(self));
                    entries.size = match (<$rows>::try_to_usize(), <$cols>::try_to_usize().unwrap_or(1)) {
                        (Some(rows), _) => (rows, len.div_ceil(rows)),
                        (None, cols) => (len.div_ceil(cols), cols),
                    };
                    entries.floats_mut();
                    *self = <$rows as Size<$cols>>::close(entries);
                }
                self.as_mut_slice()
            }
        }

        owned!([$($generics)*] Matrix<T, $rows, $cols, VecStorage<T, $rows, $cols>>, $rows, $cols, spare(_matrix) = None);
    )*};
}

owned!([const R: usize, const C: usize] SMatrix<T, R, C>, Const<R>, Const<C>, spare(matrix) = Some(*matrix));
dynamic! {
    [] Dyn, Dyn;
    [const C: usize] Dyn, Const<C>;
    [const R: usize] Const<R>, Dyn;
}
// A mutable view is left out on purpose: a write through one would lose its derivative.
matrix!(
    [R: Size<C>, C: Dim, Down: Dim, Across: Dim] Matrix<T, R, C, ViewStorage<'view, T, R, C, Down, Across>>, R, C,
    spare(_matrix) = Some(*_matrix), change(_visit) = panic!("cannot update the floats in a view of a matrix")
);

fields!([T: Scalar, const R: usize, const C: usize] SMatrix<T, R, C>, |m|
    x: T = m[0], y: T = m[1], z: T = m[2], w: T = m[3], a: T = m[4], b: T = m[5],
    m11: T = m[(0, 0)], m12: T = m[(0, 1)], m13: T = m[(0, 2)], m14: T = m[(0, 3)],
    m21: T = m[(1, 0)], m22: T = m[(1, 1)], m23: T = m[(1, 2)], m24: T = m[(1, 3)],
    m31: T = m[(2, 0)], m32: T = m[(2, 1)], m33: T = m[(2, 2)], m34: T = m[(2, 3)],
    m41: T = m[(3, 0)], m42: T = m[(3, 1)], m43: T = m[(3, 2)], m44: T = m[(3, 3)],
    // These are the tangents of points and of translations too.
    coords: Self = *m, vector: Self = *m
);

operator!([T: Scalar, const D: usize] Convert, [T; D], () => SVector<T, D>, of T);

impl<T, R, C, S> Indexed<usize> for Matrix<T, R, C, S> {
    type Key = Position;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn locate(&self, index: &usize) -> Position {
        Position(*index)
    }
}

impl<T, R: Dim, C: Dim, S: RawStorage<T, R, C>> Indexed<(usize, usize)> for Matrix<T, R, C, S> {
    type Key = Position;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn locate(&self, &(row, col): &(usize, usize)) -> Position {
        Position(col.wrapping_mul(self.nrows()).wrapping_add(row))
    }
}

impl<T: Indexed<I>, I> Indexed<I> for Unit<T> {
    type Key = T::Key;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn locate(&self, index: &I) -> T::Key {
        T::locate(self, index)
    }
}

forms! {
    [T: Scalar, const D: usize] SVector<T, D> => V<T, D>: |v| V(v.data.0[0]), |v| Matrix::from_data(ArrayStorage([v.0]));
}

impl<T: Scalar, const D: usize> Differentiable for Unit<SVector<T, D>> {
    type Tangent = SVector<T, D>;

    fn zero_tangent(&self) -> SVector<T, D> {
        self.as_ref().zero_tangent()
    }

    fn visit_floats(&self, visit: &mut impl FnMut(f64)) {
        self.as_ref().visit_floats(visit);
    }

    fn visit_floats_mut(&mut self, visit: &mut impl FnMut(&mut f64)) {
        self.as_mut_unchecked().visit_floats_mut(visit);
    }

    fn has_floats_of(&self, other: &Self) -> bool {
        self.as_ref().has_floats_of(other)
    }
}

shaped! {
    [const D: usize] Unit<SVector<T, D>>: Vector<D>, SVector<T, D> {
        view(unit) = grid(unit.as_ref());
        open(tangent) = <Const<D> as Size<Const<1>>>::open(tangent);
        close(owned) = <Const<D> as Size<Const<1>>>::close(owned);
        spare = Some(*unit);
    }
}
foreign_type!([T: Scalar, const D: usize] Unit<SVector<T, D>>: Vector<D>, of T);

impl<T, const D: usize, const NAME: u64> crate::generated::ThroughDeref<crate::generated::ByRef, NAME>
    for Unit<SVector<T, D>>
{
}

/// The constructors of every `Unit`, whose path does not say what it holds.
macro_rules! units {
    ($($name:ident = $rule:ident: $by:ident),*) => {$(
        impl<T> Known<{ key(stringify!($name)) }> for Unit<T> {
            type By = $by;
            type Sweeps<const ARITY: usize> = Ruled<Name<{ key(stringify!($rule)) }>, ARITY>;
        }
    )*};
}
units!(new_normalize = normalize: Makes, new_unchecked = gather: Makes, try_new = try_normalize: MayMake);

/// Takes the turbofish of a block of a fixed size, which its result's type says again.
macro_rules! turbofish {
    ($($rule:ident<$($size:ident),*>),*) => {$(
        impl<const ARITY: usize> Ruled<Name<{ key(stringify!($rule)) }>, ARITY> {
            #[allow(missing_docs, reason = "this is one of the contract's functions")]
            pub fn with_generics<$(const $size: usize),*>(self, _: Witness<impl Sized>) {}
        }
    )*};
}
turbofish!(fixed_rows<R>, fixed_columns<C>, fixed_view<R, C>);

impl<T: Clone, R: Size<C>, C: Dim, S: RawStorage<T, R, C>> Elements for Matrix<T, R, C, S> {
    type Item = T;
    type Layout = (R, C);

    fn paladium_items(&self) -> Vec<T> {
        self.iter().cloned().collect()
    }

    fn paladium_parts(&self) -> (Vec<T>, Refill<(R, C)>) {
        (self.paladium_items(), Refill(self.shape_generic()))
    }
}

impl<R: Size<C>, C: Dim> Refills for (R, C) {
    type Filled<T: Scalar> = R::Matrix<T>;

    fn filled<T: Scalar>(&self, items: Vec<T>) -> R::Matrix<T> {
        R::close(super::shape::copy(Grid::by_columns(&items, self.0.value(), self.1.value())))
    }
}
