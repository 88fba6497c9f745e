//! The rules of vectors and matrices.

use nalgebra::Dim;

use super::shape::{Entries, Layout, Mat, Static, Vector, copy, entries, from_small, map, product, small, zip};
use super::types::Size;
use crate::foreign::elements::Refill;
use crate::foreign::fixed::numbered;
use crate::foreign::grid::Grid;
use crate::foreign::prelude::*;
use crate::foreign::rule::{Reads, Rule, Wanted};
use crate::generated::{Name, key};

names!([L: Layout] Mat<L> {
    Makes: new = by_rows, from_row_slice = by_rows, from_column_slice = by_columns, from_vec = by_columns,
        from_element = repeat, repeat, from_diagonal, zeros = passive, identity = passive;
    ByValue: into_owned = gather, into_inner = gather, try_inverse = inverse, cholesky, lu;
    ByRef: clone_owned = gather, to_owned = gather, as_ref = gather, as_slice = floats, paladium_items = floats,
        paladium_parts = parts, push = by_columns, xy = corner, xyz = corner, to_homogeneous = corner,
        row = rows, column = columns, rows, columns, view, fixed_rows, fixed_columns, fixed_view, transpose, diagonal,
        scale = mul, unscale = div, add_scalar, component_mul, component_div, abs, lerp, tr_mul,
        dot, cross, cross_matrix, perp, angle, sum, mean, trace, min, max,
        norm, magnitude = norm, norm_squared, magnitude_squared = norm_squared, metric_distance, normalize, try_normalize,
        determinant, solve_lower_triangular, solve_upper_triangular,
        len = passive, nrows = passive, ncols = passive, shape = passive, is_square = passive, imin = passive, imax = passive;
});
names!([R: Size<C>, C: Dim] Passive<Refill<(R, C)>> { ByRef: paladium_fill = by_columns; });

type Index = Passive<usize>;
type Indices = (Index, Index);

/// The rules of functions that fill a matrix with the floats of their arguments. Given its rows and columns, `$at` says
/// which of those floats an entry gets.
macro_rules! fillers {
    ($($name:ident: |$row:pat_param, $col:pat_param, $y:pat_param| $at:expr;)*) => {$(
        impl<A: Shape, L: Layout> Rule<Name<{ key(stringify!($name)) }>, Mat<L>> for A {
            const READS: Reads = Reads::NOTHING;

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn dot<S: Scalar>(_: impl Mode, _: View<A, S>, y: View<Mat<L>, S>, dots: View<A, S>) -> Entries<L, S> {
                let (mut floats, mut count, $y) = (Entries::<L, S>::zeros(y.rows(), y.cols()), 0, y);
                let floats = floats.floats_mut();
                A::map(&dots, |dot: S| {
                    floats.get_mut(count).into_iter().for_each(|float| *float = dot);
                    count += 1;
                    dot
                });
                entries(y, |$row, $col| floats[$at])
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn adjoints<S: Scalar>(
                _: impl Mode,
                args: View<A, S>,
                y: View<Mat<L>, S>,
                dy: Entries<L, S>,
                sums: &mut Owned<A, S>,
                _: Wanted,
            ) {
                let (mut floats, $y) = (Entries::<L, S>::zeros(y.rows(), y.cols()), y);
                let floats = floats.floats_mut();
                y.each(|row, col| {
                    let ($row, $col) = (row, col);
                    floats[$at] += dy.grid().at(row, col);
                });
                A::add(sums, numbered::<A, S>(&args, |at| floats.get(at).copied().unwrap_or(S::zero())));
            }
        }
    )*};
}
fillers! {
    by_columns: |row, col, y| col * y.rows() + row;
    by_rows: |row, col, y| row * y.cols() + col;
    repeat: |_, _, _| 0;
}

/// The rules of functions that give the block of `a` that starts at a row and a column.
macro_rules! blocks {
    (|$a:ident| $($name:ident($($arg:ident: $shape:ty),*) = $start:expr;)*) => {
        rules! { |mode, y, dy| $(
            [A: Layout, Y: Layout] $name($a: Mat<A>, $($arg: $shape),*) -> Mat<Y> {
                linear = { let start = $start; entries(y, |row, col| $a.at(start.0 + row, start.1 + col)) };
                sums(da) = da.into_iter().for_each(|da| da.like($a).add_block($start, dy.grid()));
            }
        )*}
    };
}
blocks! { |a|
    rows(first: Index) = (first, 0);
    rows(first: Index, count: Index) = (first, 0);
    fixed_rows(first: Index) = (first, 0);
    columns(first: Index) = (0, first);
    columns(first: Index, count: Index) = (0, first);
    fixed_columns(first: Index) = (0, first);
    view(start: Indices, size: Indices) = start;
    fixed_view(row: Index, col: Index) = (row, col);
}

/// The top left corner of `a`, or zeros around it, in the size of `like`.
#[cfg_attr(not(debug_assertions), inline(always))]
fn corner<L: Layout, S: Scalar>(a: Grid<S>, like: Grid<S>) -> Entries<L, S> {
    entries(like, |row, col| if row < a.rows() && col < a.cols() { a.at(row, col) } else { S::empty_tangent() })
}

/// The matrix of the size of `like` that has each `entry` on its diagonal.
#[cfg_attr(not(debug_assertions), inline(always))]
fn diagonal<L: Layout, S: Scalar>(like: Grid<S>, entry: impl Fn(usize) -> S) -> Entries<L, S> {
    entries(like, |row, col| if row == col { entry(row) } else { S::empty_tangent() })
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn floats<S: Scalar>(a: Grid<S>) -> Vec<S> {
    copy::<super::shape::Dynamic, S>(a).floats
}

/// `a * factor` in the chain rule.
#[cfg_attr(not(debug_assertions), inline(always))]
fn times<L: Layout, S: Scalar>(mode: impl Mode, a: Grid<S>, factor: S) -> Entries<L, S> {
    map(a, |entry| mode.chain(entry, factor))
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn sum<S: Scalar>(a: Grid<S>) -> S {
    a.total(|row, col| a.at(row, col))
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn count<S: Scalar>(a: Grid<S>) -> S {
    lit((a.rows() * a.cols()).max(1) as f64)
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn norm<S: Scalar>(a: Grid<S>) -> S {
    a.total(|row, col| a.at(row, col) * a.at(row, col)).sqrt()
}

/// `a / |a|` in the chain rule, which is the gradient of the norm.
#[cfg_attr(not(debug_assertions), inline(always))]
fn direction<L: Layout, S: Scalar>(mode: impl Mode, a: Grid<S>) -> Entries<L, S> {
    times(mode, a, norm(a).recip())
}

/// The derivative of `a / |a|` along `along`. It is its own transpose.
#[cfg_attr(not(debug_assertions), inline(always))]
fn turn<L: Layout, S: Scalar>(mode: impl Mode, a: Grid<S>, along: Grid<S>) -> Entries<L, S> {
    let (unit, scale) = (direction::<L, S>(mode, a), norm(a).recip());
    let radial = unit.grid().dot(mode, along);
    zip(unit.grid(), along, |unit, along| mode.chain(along - mode.chain(unit, radial), scale))
}

/// The gradient in `a` of its angle with `b`, which is zero where the two are parallel.
#[cfg_attr(not(debug_assertions), inline(always))]
fn angle_gradient<L: Layout, S: Scalar>(mode: impl Mode, a: Grid<S>, b: Grid<S>) -> Entries<L, S> {
    let towards = turn::<L, S>(mode, a, b);
    times(mode, direction::<L, S>(mode, towards.grid()).grid(), -norm(a).recip())
}

/// The gradient of the least or greatest entry `y`, which those that tie share evenly.
#[cfg_attr(not(debug_assertions), inline(always))]
fn extreme_gradient<L: Layout, S: Scalar>(a: Grid<S>, y: S) -> Entries<L, S> {
    let ties = map::<L, S>(a, |entry| if entry == y { S::one() } else { S::zero() });
    let share = sum(ties.grid()).max(S::one()).recip();
    map(ties.grid(), |tie| tie * share)
}

/// The rules of functions that give a number, from its gradient in each argument.
macro_rules! gradients {
    (|$mode:ident, $y:ident| $($name:ident($($arg:ident $dot:ident: $layout:ident = $gradient:expr),*) reads $reads:ident;)*) => {
        rules! { |$mode, $y, dy| $(
            #[reads($reads)]
            [$($layout: Layout),*] $name($($arg: Mat<$layout>),*) -> Number {
                dot($($dot),*) = S::empty_tangent() $(+ Entries::<$layout, S>::grid(&$gradient).dot($mode, $dot))*;
                terms = $(times($mode, Entries::<$layout, S>::grid(&$gradient), dy)),*;
            }
        )*}
    };
}
gradients! { |mode, y|
    norm(a da: A = direction(mode, a)) reads ARGUMENTS;
    norm_squared(a da: A = map(a, |a| a + a)) reads ARGUMENTS;
    metric_distance(
        a da: A = direction(mode, zip::<A, S>(a, b, |a, b| a - b).grid()),
        b db: B = direction(mode, zip::<B, S>(a, b, |a, b| b - a).grid())
    ) reads ARGUMENTS;
    angle(a da: A = angle_gradient(mode, a, b), b db: B = angle_gradient(mode, b, a)) reads ARGUMENTS;
    min(a da: A = extreme_gradient(a, y)) reads BOTH;
    max(a da: A = extreme_gradient(a, y)) reads BOTH;
    determinant(a da: A = super::substitution::cofactors(a)) reads ARGUMENTS;
}

rules! { |mode, y, dy|
    [A: Layout, Y: Layout] gather(a: Mat<A>) -> Mat<Y> { linear = copy(a); terms = copy(dy.grid()); }
    [const D: usize] from(a: Floats<(), D>, none: ()) -> Vector<D> { linear = from_small(y, a); terms = small(dy.grid()), (); }
    [const D: usize] from(a: Vector<D>, none: ()) -> Floats<(), D> { linear = small(a); terms = from_small(a, dy), (); }
    [A: Layout] floats(a: Mat<A>) -> List { linear = floats(a); terms = copy(Grid::by_columns(&dy, a.rows(), a.cols())); }
    [A: Layout, P: Setting] parts(a: Mat<A>) -> (List, Passive<P>) {
        linear = (floats(a), None);
        terms = copy(Grid::by_columns(&dy.0, a.rows(), a.cols()));
    }
    [A: Layout, Y: Layout] corner(a: Mat<A>) -> Mat<Y> { linear = corner(a, y); terms = corner(dy.grid(), a); }
    [A: Layout, Y: Layout] transpose(a: Mat<A>) -> Mat<Y> { linear = copy(a.t()); terms = copy(dy.grid().t()); }
    [A: Layout, Y: Layout] diagonal(a: Mat<A>) -> Mat<Y> {
        linear = entries(y, |at, _| a.at(at, at));
        terms = diagonal(a, |at| dy.grid().at(at, 0));
    }
    [A: Layout, Y: Layout] from_diagonal(a: Mat<A>) -> Mat<Y> {
        linear = diagonal(y, |at| a.at(at, 0));
        terms = entries(a, |at, _| dy.grid().at(at, at));
    }

    [A: Layout] sum(a: Mat<A>) -> Number { linear = sum(a); terms = entries(a, |_, _| dy); }
    [A: Layout] mean(a: Mat<A>) -> Number { linear = sum(a) / count(a); terms = entries(a, |_, _| dy / count(a)); }
    [A: Layout] trace(a: Mat<A>) -> Number {
        linear = (0..a.rows()).fold(S::zero(), |sum, at| sum + a.at(at, at));
        terms = diagonal(a, |_| dy);
    }

    [A: Layout, Y: Layout] neg(a: Mat<A>, none: ()) -> Mat<Y> { linear = map(a, |a| -a); terms = map(dy.grid(), |dy| -dy), (); }
    [A: Layout, B: Layout, Y: Layout] add(a: Mat<A>, b: Mat<B>) -> Mat<Y> {
        linear = zip(a, b, |a, b| a + b);
        terms = copy(dy.grid()), copy(dy.grid());
    }
    [A: Layout, B: Layout, Y: Layout] sub(a: Mat<A>, b: Mat<B>) -> Mat<Y> {
        linear = zip(a, b, |a, b| a - b);
        terms = copy(dy.grid()), map(dy.grid(), |dy| -dy);
    }
    [A: Layout, Y: Layout] add_scalar(a: Mat<A>, k: Number) -> Mat<Y> {
        linear = map(a, |a| a + k);
        terms = copy(dy.grid()), sum(dy.grid());
    }
    [A: Layout, Y: Layout] mul(a: Mat<A>, k: Number) -> Mat<Y> {
        value = map(a, |a| a * k);
        terms = times(mode, dy.grid(), k), dy.grid().dot(mode, a);
    }
    [A: Layout, Y: Layout] mul(k: Number, a: Mat<A>) -> Mat<Y> {
        value = map(a, |a| a * k);
        terms = dy.grid().dot(mode, a), times(mode, dy.grid(), k);
    }
    [A: Layout, Y: Layout] div(a: Mat<A>, k: Number) -> Mat<Y> {
        value = map(a, |a| a / k);
        terms = times(mode, dy.grid(), k.recip()), -mode.chain(dy.grid().dot(mode, map::<A, S>(a, |a| a / k).grid()), k.recip());
    }
    [A: Layout, B: Layout, Y: Layout] component_mul(a: Mat<A>, b: Mat<B>) -> Mat<Y> {
        value = zip(a, b, |a, b| a * b);
        terms = zip(dy.grid(), b, |dy, b| mode.chain(dy, b)), zip(dy.grid(), a, |dy, a| mode.chain(dy, a));
    }
    [A: Layout, B: Layout, Y: Layout] component_div(a: Mat<A>, b: Mat<B>) -> Mat<Y> {
        value = zip(a, b, |a, b| a / b);
        terms = zip(dy.grid(), b, |dy, b| mode.chain(dy, b.recip())),
            zip(dy.grid(), zip::<B, S>(a, b, |a, b| -(a / b) / b).grid(), |dy, slope| mode.chain(dy, slope));
    }
    [A: Layout, Y: Layout] abs(a: Mat<A>) -> Mat<Y> {
        value = map(a, prim::abs);
        terms = zip(a, dy.grid(), |a, dy| prim::abs(Dual::new(a, dy)).slope);
    }
    [A: Layout, B: Layout, Y: Layout] lerp(a: Mat<A>, b: Mat<B>, t: Number) -> Mat<Y> {
        value = zip(a, b, |a, b| a * (S::one() - t) + b * t);
        terms = times(mode, dy.grid(), S::one() - t), times(mode, dy.grid(), t),
            dy.grid().dot(mode, zip::<A, S>(a, b, |a, b| b - a).grid());
    }

    [A: Layout, B: Layout, Y: Layout] mul(a: Mat<A>, b: Mat<B>) -> Mat<Y> {
        dot(da, db) = { let mut dot = product(mode, da, b); dot.add_product(mode, a, db); dot };
        sums(da, db) = {
            da.into_iter().for_each(|da| da.add_product(mode, dy.grid(), b.t()));
            db.into_iter().for_each(|db| db.add_product(mode, a.t(), dy.grid()));
        };
    }
    [A: Layout, B: Layout, Y: Layout] tr_mul(a: Mat<A>, b: Mat<B>) -> Mat<Y> {
        value = product(mode, a.t(), b);
        terms = product(mode, b, dy.grid().t()), product(mode, a, dy.grid());
    }
    [A: Layout, B: Layout] dot(a: Mat<A>, b: Mat<B>) -> Number {
        dot(da, db) = da.dot(mode, b) + a.dot(mode, db);
        terms = times(mode, b, dy), times(mode, a, dy);
    }
    [A: Layout, Y: Layout] normalize(a: Mat<A>) -> Mat<Y> { dot(da) = turn(mode, a, da); terms = turn(mode, a, dy.grid()); }
    [A: Layout, Y: Layout] try_normalize(a: Mat<A>, least: Number) -> Mat<Y> {
        dot(da, dleast) = turn(mode, a, da);
        terms = turn(mode, a, dy.grid()), S::empty_tangent();
    }

    [A: Layout, B: Layout, Y: Layout] cross(a: Mat<A>, b: Mat<B>) -> Mat<Y> {
        value = from_small(y, small(a).cross(small(b)));
        adjoints = (from_small(a, small(b).cross(small(dy.grid()))), from_small(b, small(dy.grid()).cross(small(a))));
    }
    [A: Layout, B: Layout] perp(a: Mat<A>, b: Mat<B>) -> Number { value = small(a).perp().dot(small(b)); }
    cross_matrix(a: Vector<3>) -> Mat<Static<3, 3>> { linear = entries(y, |row, col| small(a).cross_matrix()[col][row]); }
}
