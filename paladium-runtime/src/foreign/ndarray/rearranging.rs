//! The rules of the methods that move an array's elements about.

use ndarray::{Axis, SliceInfoElem};

use super::shape::{Array, completed, floats, from_floats, into_floats, into_gathered, spread};
use super::types::Indices;
use crate::foreign::prelude::*;

type Index = Passive<usize>;

/// The permutation that undoes `order`.
fn inverse(order: &[usize]) -> Vec<usize> {
    (0..order.len()).filter_map(|axis| order.iter().position(|&other| other == axis)).collect()
}

rules! { |mode, y, dy|
    reshape(a: Array) -> Array {
        linear = from_floats(y.shape(), floats(&a).into_owned());
        terms = from_floats(a.shape(), into_floats(dy));
    }
    [P: Shape] reshape(a: Array, lengths: P) -> Array {
        linear = from_floats(y.shape(), floats(&a).into_owned());
        terms = from_floats(a.shape(), into_floats(dy)), P::empty();
    }
    [P: Shape] broadcast(a: Array, lengths: P) -> Array {
        linear = spread(&a, y.shape()).to_owned();
        terms = into_gathered(dy, a.shape()), P::empty();
    }
    t(a: Array) -> Array { linear = a.t().to_owned(); terms = dy.reversed_axes(); }
    permuted_axes(a: Array, order: Indices) -> Array {
        linear = a.permuted_axes(order).to_owned();
        terms = dy.permuted_axes(inverse(&order)), None;
    }
    permuted_axes(a: Array, order: (Index, Index)) -> Array {
        linear = a.permuted_axes(&[order.0, order.1][..]).to_owned();
        terms = dy.permuted_axes(&[order.0, order.1][..]), (None, None);
    }
    select(a: Array, axis: Passive<Axis>, indices: Indices) -> Array {
        linear = a.select(axis, &indices);
        sums(da) = if let Some(da) = da {
            let da = completed(da, a.shape());
            for (&at, part) in indices.iter().zip(dy.axis_iter(axis)) {
                da.index_axis_mut(axis, at).zip_mut_with(&part, |sum, &term| *sum += term);
            }
        };
    }
}

/// The rules of methods that give a part of `a`, from code that takes that part of any view.
macro_rules! parts {
    (|$a:ident| $([$($generics:tt)*] $name:ident($($arg:ident: $shape:ty),*) = $part:expr;)*) => {
        rules! { |mode, y, dy| $(
            [$($generics)*] $name($a: Array $(, $arg: $shape)*) -> Array {
                linear = $part.to_owned().into_dyn();
                sums(da) = if let Some(da) = da {
                    let $a = completed(da, $a.shape()).view_mut();
                    $part.into_dyn().zip_mut_with(&dy, |sum, &term| *sum += term);
                };
            }
        )*}
    };
}
parts! { |a|
    [I: Setting + AsRef<[SliceInfoElem]>] slice(ranges: Passive<I>) = a.slice_move(ranges.as_ref());
    [] index_axis(axis: Passive<Axis>, at: Index) = a.index_axis_move(axis, at);
    [] row(at: Index) = a.index_axis_move(Axis(0), at);
    [] column(at: Index) = a.index_axis_move(Axis(1), at);
    [] diag() = a.into_diag();
}
