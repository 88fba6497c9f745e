//! The seed and the gradient of a sweep that has a lane for each row of a Jacobian.

use super::lanes::{Lanes, WIDTH};
use super::{Mode, Simd, suits_lanes};
use crate::{Scalar, Tangent};

/// Arrays and tuples of floats in lanes.
pub trait InLanes<T: Scalar>: Tangent {
    /// Visits the floats in order, and gives `visit` back.
    fn each_float<V: FnMut(&mut Lanes<T>)>(&mut self, visit: V) -> V;
}

impl<T: Scalar> InLanes<T> for Lanes<T> {
    #[inline(always)]
    fn each_float<V: FnMut(&mut Lanes<T>)>(&mut self, mut visit: V) -> V {
        visit(self);
        visit
    }
}

impl<T: Scalar, D: InLanes<T>, const N: usize> InLanes<T> for [D; N] {
    #[inline(always)]
    fn each_float<V: FnMut(&mut Lanes<T>)>(&mut self, mut visit: V) -> V {
        for item in self {
            visit = item.each_float(visit);
        }
        visit
    }
}

macro_rules! tuple {
    ($($part:ident $at:tt)+) => {
        impl<T: Scalar, $($part: InLanes<T>),+> InLanes<T> for ($($part,)+) {
            #[inline(always)]
            fn each_float<V: FnMut(&mut Lanes<T>)>(&mut self, mut visit: V) -> V {
                $(visit = self.$at.each_float(visit);)+
                visit
            }
        }
    };
}
super::for_tuples!(tuple);

/// The most bytes of stack that the adjoints of a sweep may take.
const LARGEST: usize = 1 << 16;

/// How many floats the result `Y` has, if each can have a lane of `T`, and the `Adjoints` in lanes are not too large.
#[inline(always)]
pub fn rows_in_lanes<T: Scalar, Y, Adjoints>() -> Option<usize> {
    let rows = size_of::<Y>() / size_of::<T>();
    (suits_lanes::<T>() && (1..=WIDTH).contains(&rows) && size_of::<Adjoints>() <= LARGEST).then_some(rows)
}

/// The seed in which each float is one in its own lane.
#[inline(always)]
pub fn unit_rows<T: Scalar, D: InLanes<T>>() -> D {
    let (mut seed, mut row) = (D::empty_tangent(), 0);
    _ = seed.each_float(
        #[inline(always)]
        |adjoint| {
            *adjoint = Lanes::from_fn(|lane| if lane == row { T::one() } else { T::zero() });
            row += 1;
        },
    );
    seed
}

/// Writes the first `rows` lanes of `gradient` to `entries`, row by row, and says whether they are surely finite.
#[inline(always)]
pub fn write_rows<T: Scalar, D: InLanes<T>, E: Scalar>(
    mode: impl Mode,
    mut gradient: D,
    rows: usize,
    entries: &mut [E],
) -> bool {
    let (cols, mut col) = (size_of::<D>() / size_of::<Lanes<T>>(), 0);
    let (entries, mut sums) = (&mut entries[..rows * cols], [Lanes::from_fn(|_| -T::zero()); 16]);
    _ = gradient.each_float(
        #[inline(always)]
        |column| {
            (0..rows).for_each(|row| entries[row * cols + col] = E::narrowed(column[row].widened()));
            (sums[col % 16], col) = (Simd(mode).add(sums[col % 16], *column), col + 1);
        },
    );
    // The columns are the sweep's last results, so a chain of additions would keep the next call waiting.
    for at in (1..16).rev() {
        let below = at - (1 << usize::ilog2(at));
        sums[below] = Simd(mode).add(sums[below], sums[at]);
    }
    (0..rows).all(|row| sums[0][row].is_finite())
}
