//! Inverses, decompositions and solves, by their closed-form rules.
//!
//! The tangent of a decomposition is that of the matrix itself, so a solve costs no more than another solve.

use core::marker::PhantomData;

use nalgebra::allocator::Allocator;
use nalgebra::{Cholesky, ComplexField, DVector, DefaultAllocator, DimMin, LU};

use super::shape::{Entries, Layout, Mat, copy, entries, map, product, zip};
use super::substitution::{Factors, Triangle, cofactors, eliminate, identity};
use super::types::{Size, grid};
use crate::foreign::grid::Grid;
use crate::foreign::prelude::*;
use crate::generated::Guarded;

/// A way to decompose a matrix.
pub trait Kind: 'static {
    /// The inverse of the matrix, or of its transpose, times `b`.
    fn solve<L: Layout, S: Scalar>(
        mode: impl Mode,
        factors: &Factors<S>,
        b: Grid<S>,
        transposed: bool,
    ) -> Entries<L, S>;

    /// The packed factors of a matrix that changes at the rate `dot`.
    fn dual<L: Layout, S: Scalar>(factors: &Factors<S>, dot: Grid<S>) -> Entries<L, Dual<S>>;
}

/// A lower triangle times its transpose.
pub enum Symmetric {}

impl Kind for Symmetric {
    #[inline]
    fn solve<L: Layout, S: Scalar>(mode: impl Mode, factors: &Factors<S>, b: Grid<S>, _: bool) -> Entries<L, S> {
        let lower = Triangle::lower(factors.packed);
        lower.t().solve(mode, lower.solve(mode, copy(b)))
    }

    fn dual<L: Layout, S: Scalar>(factors: &Factors<S>, dot: Grid<S>) -> Entries<L, Dual<S>> {
        let lower = Triangle::lower(factors.packed).filled::<L>();
        Mat::<L>::dual(&lower.grid(), &factor_dot::<L, S>(Guarded, lower.grid(), dot).grid())
    }
}

/// A lower triangle times an upper one, in some order of the rows.
pub enum Pivoted {}

impl Kind for Pivoted {
    #[inline]
    fn solve<L: Layout, S: Scalar>(
        mode: impl Mode,
        factors: &Factors<S>,
        b: Grid<S>,
        transposed: bool,
    ) -> Entries<L, S> {
        if transposed { factors.solve_transposed(mode, b) } else { factors.solve(mode, b) }
    }

    fn dual<L: Layout, S: Scalar>(factors: &Factors<S>, dot: Grid<S>) -> Entries<L, Dual<S>> {
        eliminate(Mat::<L>::dual(&factors.recomposed::<L>().grid(), &dot).grid(), &factors.order)
    }
}

/// The shape of a decomposition. A value has the factors, and a tangent has that of the matrix in their place.
pub struct Decomposed<K, L>(PhantomData<(K, L)>);

impl<K: Kind, L: Layout> Shape for Decomposed<K, L> {
    type View<'a, S: Scalar> = Factors<'a, S>;
    type Owned<S: Scalar> = (Entries<L, S>, Vec<usize>);

    fn lend<S: Scalar>(owned: &Self::Owned<S>) -> Self::View<'_, S> {
        Factors { packed: owned.0.grid(), order: owned.1.clone() }
    }

    fn empty<S: Scalar>() -> Self::Owned<S> {
        tangent(Mat::<L>::empty())
    }

    fn complete<S: Scalar, R: Scalar>(tangent: &mut Self::Owned<S>, like: &Factors<R>) {
        tangent.0.like(like.packed);
    }

    fn add<S: Scalar>(sum: &mut Self::Owned<S>, term: Self::Owned<S>) {
        Mat::<L>::add(&mut sum.0, term.0);
    }

    fn zip<S: Scalar, R: Scalar>(
        a: &Factors<S>,
        b: &Factors<S>,
        combine: &mut impl FnMut(S, S) -> R,
    ) -> Self::Owned<R> {
        (Mat::<L>::zip(&a.packed, &b.packed, combine), a.order.clone())
    }

    fn is_zero<S: Scalar>(view: &Factors<S>) -> bool {
        Mat::<L>::is_zero(&view.packed)
    }

    fn save<S: Scalar>(view: &Factors<S>, tape: &mut Tape, with_floats: bool) {
        tape.push_slice(&view.order);
        Mat::<L>::save(&view.packed, tape, with_floats);
    }

    fn load<'a, 't: 'a, S: Scalar>(saved: &mut Saved<'t>, with_floats: bool) -> Self::View<'a, S> {
        Factors { packed: Mat::<L>::load(saved, with_floats), order: saved.pop_slice().to_vec() }
    }

    fn dual<S: Scalar>(value: &Factors<S>, dot: &Factors<S>) -> Self::Owned<Dual<S>> {
        (K::dual(value, dot.packed), value.order.clone())
    }
}

/// The tangent of a decomposition, from that of its matrix.
#[cfg_attr(not(debug_assertions), inline(always))]
fn tangent<L: Layout, S: Scalar>(matrix: Entries<L, S>) -> (Entries<L, S>, Vec<usize>) {
    (matrix, Vec::new())
}

macro_rules! decomposition {
    ($ty:ty: $kind:ty, |$own:ident| $factors:expr, where $($bounds:tt)*) => {
        impl<T: Scalar + ComplexField, D: Size<D>> Differentiable for $ty where $($bounds)* {
            type Tangent = D::Matrix<T>;

            fn zero_tangent(&self) -> D::Matrix<T> {
                D::close(map(self.viewed().packed, |_| lit(0.0)))
            }

            fn visit_floats(&self, visit: &mut impl FnMut(f64)) {
                let packed = self.viewed().packed;
                packed.each(|row, col| packed.at(row, col).visit_floats(visit));
            }

            fn visit_floats_mut(&mut self, _: &mut impl FnMut(&mut f64)) {
                panic!("cannot update the floats in a decomposition; update its matrix, and decompose that again");
            }
        }

        impl<T: Scalar + ComplexField, D: Size<D>> Shaped<T> for $ty where $($bounds)* {
            type Shape = Decomposed<$kind, D::Layout>;
            type Slot = D::Matrix<T>;

            #[inline]
            fn viewed(&self) -> View<'_, Self::Shape, T> {
                let $own = self;
                $factors
            }

            #[inline]
            fn open(matrix: D::Matrix<T>) -> Owned<Self::Shape, T> {
                tangent(D::open(matrix))
            }

            #[inline]
            fn close(owned: Owned<Self::Shape, T>) -> D::Matrix<T> {
                D::close(owned.0)
            }
        }

        by_reference!([T: Scalar + ComplexField, D: Size<D>] $ty, of T, where $($bounds)*);
        foreign_type!(@known [T: Scalar + ComplexField, D: Size<D>] $ty: Decomposed<$kind, D::Layout>, where $($bounds)*);
    };
}
decomposition!(
    Cholesky<T, D>: Symmetric, |own| Factors { packed: grid(own.l_dirty()), order: Vec::new() },
    where DefaultAllocator: Allocator<D, D>
);
decomposition!(
    LU<T, D, D>: Pivoted,
    |own| {
        let mut order = DVector::from_vec((0..own.lu_internal().nrows()).collect());
        own.p().permute_rows(&mut order);
        Factors { packed: grid(own.lu_internal()), order: order.data.into() }
    },
    where D: DimMin<D, Output = D>, DefaultAllocator: Allocator<D, D> + Allocator<D>
);

names!([L: Layout] Decomposed<Symmetric, L> {
    MayMake: new = cholesky;
    ByValue: unpack = factor;
    ByRef: solve, inverse, l = factor, determinant, ln_determinant;
});
names!([L: Layout] Decomposed<Pivoted, L> {
    Makes: new = lu;
    ByRef: solve, try_inverse = inverse, determinant, is_invertible = passive;
});

/// The lower triangle, with half of the diagonal.
fn half<L: Layout, S: Scalar>(a: Grid<S>) -> Entries<L, S> {
    entries(a, |row, col| {
        if row > col {
            a.at(row, col)
        } else if row == col {
            a.at(row, col) * lit(0.5)
        } else {
            S::zero()
        }
    })
}

/// `T⁻¹ a T⁻ᵀ`.
fn between<L: Layout, S: Scalar>(mode: impl Mode, triangle: Triangle<S>, a: Grid<S>) -> Entries<L, S> {
    triangle.solve(mode, copy(triangle.solve::<L>(mode, copy(a.t())).grid().t()))
}

/// The dot of the Cholesky factor `lower`, from that of the symmetric matrix.
fn factor_dot<L: Layout, S: Scalar>(mode: impl Mode, lower: Grid<S>, dot: Grid<S>) -> Entries<L, S> {
    product(mode, lower, half::<L, S>(between::<L, S>(mode, Triangle::lower(lower), dot).grid()).grid())
}

/// `-y a y`.
#[cfg_attr(not(debug_assertions), inline(always))]
fn inverse_dot<L: Layout, S: Scalar>(mode: impl Mode, y: Grid<S>, a: Grid<S>) -> Entries<L, S> {
    product(mode, map::<L, S>(y, |y| -y).grid(), product::<L, S>(mode, a, y).grid())
}

/// `db - da y`, which a solve turns into the dot of its result `y`.
#[cfg_attr(not(debug_assertions), inline(always))]
fn residual<L: Layout, S: Scalar>(mode: impl Mode, da: Grid<S>, db: Grid<S>, y: Grid<S>) -> Entries<L, S> {
    zip(db, product::<L, S>(mode, da, y).grid(), |db, change| db - change)
}

/// `-db yᵀ`, which is the adjoint of the matrix in a solve whose right side has the adjoint `db`.
#[cfg_attr(not(debug_assertions), inline(always))]
fn matrix_adjoint<L: Layout, B: Layout, S: Scalar>(mode: impl Mode, db: &Entries<B, S>, y: Grid<S>) -> Entries<L, S> {
    product(mode, map::<B, S>(db.grid(), |db| -db).grid(), y.t())
}

/// The inverse of a symmetric matrix, times `factor`.
fn inverse_times<L: Layout, S: Scalar>(mode: impl Mode, a: &Factors<S>, factor: S) -> Entries<L, S> {
    Symmetric::solve(mode, a, identity::<L, S>(a.packed, factor).grid(), false)
}

rules! { |mode, y, dy|
    #[reads(RESULT)]
    [A: Layout, Y: Layout] inverse(a: Mat<A>) -> Mat<Y> {
        dot(da) = inverse_dot(mode, y, da);
        terms = inverse_dot(mode, y.t(), dy.grid());
    }
    #[reads(RESULT)]
    [K: Kind, A: Layout] inverse(a: Decomposed<K, A>) -> Mat<A> {
        dot(da) = inverse_dot(mode, y, da.packed);
        terms = tangent(inverse_dot(mode, y.t(), dy.grid()));
    }

    [A: Layout] lu(a: Mat<A>) -> Decomposed<Pivoted, A> { linear = tangent(copy(a)); terms = dy.0; }
    // It reads the lower triangle alone.
    [A: Layout] cholesky(a: Mat<A>) -> Decomposed<Symmetric, A> {
        linear = tangent(entries(a, |row, col| a.at(row.max(col), row.min(col))));
        terms = half(zip::<A, S>(dy.0.grid(), dy.0.grid().t(), |own, mirrored| own + mirrored).grid());
    }
    #[reads(RESULT)]
    [A: Layout] factor(a: Decomposed<Symmetric, A>) -> Mat<A> {
        dot(da) = factor_dot(mode, y, da.packed);
        terms = {
            let middle = half::<A, S>(product::<A, S>(mode, y.t(), Triangle::lower(dy.grid()).filled::<A>().grid()).grid());
            tangent(between(mode, Triangle::lower(y).t(), middle.grid()))
        };
    }

    #[reads(BOTH)]
    [K: Kind, A: Layout, B: Layout] solve(a: Decomposed<K, A>, b: Mat<B>) -> Mat<B> {
        dot(da, db) = K::solve(mode, &a, residual::<B, S>(mode, da.packed, db, y).grid(), false);
        sums(da, db) = {
            let adjoint = K::solve::<B, S>(mode, &a, dy.grid(), true);
            add_to::<Decomposed<K, A>, S>(da, || tangent(matrix_adjoint(mode, &adjoint, y)));
            add_to::<Mat<B>, S>(db, || adjoint);
        };
    }
    #[reads(BOTH)]
    [A: Layout] determinant(a: Decomposed<Symmetric, A>) -> Number {
        dot(da) = inverse_times::<A, S>(mode, &a, y).grid().dot(mode, da.packed);
        terms = tangent(inverse_times(mode, &a, mode.chain(dy, y)));
    }
    [A: Layout] ln_determinant(a: Decomposed<Symmetric, A>) -> Number {
        dot(da) = inverse_times::<A, S>(mode, &a, S::one()).grid().dot(mode, da.packed);
        terms = tangent(inverse_times(mode, &a, dy));
    }
    [A: Layout] determinant(a: Decomposed<Pivoted, A>) -> Number {
        dot(da) = cofactors::<A, S>(a.recomposed::<A>().grid()).grid().dot(mode, da.packed);
        terms = tangent(map(cofactors::<A, S>(a.recomposed::<A>().grid()).grid(), |slope| mode.chain(dy, slope)));
    }
}

macro_rules! triangular {
    ($($name:ident: $side:ident),*) => {
        rules! { |mode, y, dy| $(
            #[reads(BOTH)]
            [A: Layout, B: Layout] $name(a: Mat<A>, b: Mat<B>) -> Mat<B> {
                dot(da, db) = Triangle::$side(a).solve(mode, residual(mode, Triangle::$side(da).filled::<A>().grid(), db, y));
                sums(da, db) = {
                    let adjoint = Triangle::$side(a).t().solve(mode, dy);
                    add_to::<Mat<A>, S>(da, || Triangle::$side(matrix_adjoint::<A, B, S>(mode, &adjoint, y).grid()).filled());
                    add_to::<Mat<B>, S>(db, || adjoint);
                };
            }
        )*}
    };
}
triangular!(solve_lower_triangular: lower, solve_upper_triangular: upper);
