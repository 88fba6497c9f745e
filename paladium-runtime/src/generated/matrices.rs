//! Jacobians and Hessians, a row or a few columns at a time.

use alloc::vec;
use alloc::vec::Vec;
use core::mem::needs_drop;

use super::dispatch::tuned;
use super::program::{dispatch_if, outputs_of};
use super::second::Recording;
use super::{
    Directions, Guarded, MANY, Mode, Outputs, Picking, Program, Saved, Tape, Types, Unguarded, empty, filled, hvp,
    is_finite, rarely, take,
};
use crate::{Matrix, Parameters, Scalar, Tangent};

/// The columns that one sweep computes, where the function can run again for the next.
const COLUMNS: usize = 8;

/// The most columns for which a function goes forward if it can run only once, and its number of rows is not known.
const MOST_COLUMNS: usize = 256;

/// Where the entries of a matrix go, row by row.
trait Sheet<T> {
    /// The number of entries, if that is known beforehand.
    fn size(&self) -> Option<usize>;

    /// Room for them.
    fn entries(&mut self, rows: usize, cols: usize) -> &mut [T];
}

impl<T> Sheet<T> for [T] {
    #[inline(always)]
    fn size(&self) -> Option<usize> {
        Some(self.len())
    }

    #[inline(always)]
    #[track_caller]
    fn entries(&mut self, rows: usize, cols: usize) -> &mut [T] {
        let given = self.len();
        assert!(given == rows * cols, "the Jacobian is {rows} by {cols}, but its buffer has {given} entries");
        self
    }
}

impl<T: Scalar> Sheet<T> for Matrix<T> {
    #[inline(always)]
    fn size(&self) -> Option<usize> {
        None
    }

    #[inline(always)]
    fn entries(&mut self, rows: usize, cols: usize) -> &mut [T] {
        if (self.rows(), self.cols()) != (rows, cols) {
            *self = Matrix::from_row_major(rows, cols, vec![T::zero(); rows * cols]);
        }
        self.as_mut_slice()
    }
}

/// `zero`, with a one in the entry at `position` if there is such an entry.
#[inline(always)]
pub(super) fn unit<D: Tangent>(zero: &D, position: usize) -> D {
    let (mut unit, mut at) = (zero.clone(), 0);
    unit.visit_floats_mut(&mut |entry| {
        *entry = if at == position { 1.0 } else { *entry };
        at += 1;
    });
    unit
}

/// Writes the entries of `tangent` to every `stride`th of `entries`.
#[inline(always)]
fn write<T: Scalar>(tangent: &impl Tangent, entries: &mut [T], stride: usize) {
    let mut at = 0;
    tangent.visit_floats(&mut |entry| {
        entries[at] = T::narrowed(entry);
        at += stride;
    });
}

/// The result and the Jacobian.
#[inline(always)]
pub fn jacobian<P: Program<F>, F: Types, T: Scalar>(_: P, _: F::Site, args: F::Args) -> (F::Output, Matrix<T>) {
    let mut matrix = Matrix::from_row_major(0, 0, Vec::new());
    (fill_jacobian::<P, F, T>(args, &mut matrix), matrix)
}

/// The result. The Jacobian overwrites `out`.
#[inline(always)]
#[track_caller]
pub fn jacobian_into<P: Program<F>, F: Types>(_: P, _: F::Site, args: F::Args, out: &mut [impl Scalar]) -> F::Output {
    fill_jacobian::<P, F, _>(args, out)
}

/// Takes all the rows in one sweep without guards, if the function has such a sweep and can run again.
#[inline(always)]
#[track_caller]
fn fill_jacobian<P: Program<F>, F: Types, T: Scalar>(args: F::Args, sheet: &mut (impl Sheet<T> + ?Sized)) -> F::Output {
    let (Some(rows), Some(copy)) = (P::rows_in_lanes(), P::repeats().and_then(|_| P::copy(&args))) else {
        return in_turns::<P, F, T>(args, sheet);
    };
    let entries = sheet.entries(rows, P::zeros(&args).flat_len());
    match tuned!(|mode| P::all_rows(mode, copy, entries)) {
        (result, true) => result,
        _ => rarely(|| in_turns::<P, F, T>(args, sheet)),
    }
}

/// Goes forward if there are no more columns than rows, as far as can be told.
#[inline(always)]
#[track_caller]
fn in_turns<P: Program<F>, F: Types, T: Scalar>(args: F::Args, sheet: &mut (impl Sheet<T> + ?Sized)) -> F::Output {
    let zeros = P::zeros(&args);
    let cols = zeros.flat_len();
    let has_fixed_rows = !needs_drop::<Outputs<F>>();
    let rows = match sheet.size() {
        Some(size) => size.checked_div(cols),
        None => has_fixed_rows.then(|| size_of::<Outputs<F>>() / size_of::<T>()),
    };
    let again = P::repeats().and_then(|_| P::copy(&args));
    let goes_forward = match (rows, &again) {
        // All the columns at once would be on the heap.
        (Some(_), None) if cols > COLUMNS && has_fixed_rows && !needs_drop::<F::Inputs>() => false,
        (Some(rows), _) => cols <= rows,
        (None, None) => cols <= MOST_COLUMNS,
        (None, Some(_)) => cols <= COLUMNS,
    };
    let Some(again) = again else {
        return match cols {
            _ if !goes_forward => by_rows::<P, F, T>(args, &zeros, sheet, |_| true).0,
            0..=4 => by_columns::<P, F, T, 4>(args, &zeros, 0, sheet).0,
            5..=COLUMNS => by_columns::<P, F, T, COLUMNS>(args, &zeros, 0, sheet).0,
            _ => by_columns::<P, F, T, MANY>(args, &zeros, 0, sheet).0,
        };
    };
    if !goes_forward {
        let (result, is_done) = by_rows::<P, F, T>(args, &zeros, sheet, |found| rows.is_some() || found < cols);
        if is_done {
            return result;
        }
    }
    let mut start = 0;
    loop {
        let args = P::copy(&again).expect("they were copied before");
        let (result, succeeded) = if cols - start <= 4 {
            by_columns::<P, F, T, 4>(args, &zeros, start, sheet)
        } else {
            by_columns::<P, F, T, COLUMNS>(args, &zeros, start, sheet)
        };
        start += COLUMNS;
        if start >= cols || !succeeded {
            return result;
        }
    }
}

/// Fills `K` columns from `start`. Gives the result, and whether it is no failure.
#[inline]
#[track_caller]
fn by_columns<P: Program<F>, F: Types, T: Scalar, const K: usize>(
    args: F::Args,
    zeros: &F::Inputs,
    start: usize,
    sheet: &mut (impl Sheet<T> + ?Sized),
) -> (F::Output, bool) {
    let cols = zeros.flat_len();
    let along = Directions::<K>::new(cols);
    let (mut dots, mut result_dot) = (along.each(|at| P::expand(unit(zeros, start + at))), along.each(|_| empty()));
    let (result, zero) = dispatch_if(
        P::DISPATCHES,
        #[inline(always)]
        || {
            let (mut tape, mut dot_tape) = (Tape::default(), along.each(|_| Tape::default()));
            P::forward_dots(Picking(Guarded), (false, &mut tape, &mut dot_tape), true, args, &mut dots, &mut result_dot)
        },
    );
    let Some(zero) = zero else { return (result, false) };
    let entries = sheet.entries(zero.flat_len(), cols);
    for (direction, column) in along.all().zip(start..cols.min(entries.len())) {
        let outputs = outputs_of::<P, F>(zero.clone(), take(&mut result_dot[direction]), &mut dots[direction]);
        write(&outputs, &mut entries[column..], cols);
    }
    (result, true)
}

/// Runs the forward sweep, and the backward one for each row if their number `suits`. Gives the result, and whether
/// nothing is left to do.
#[inline]
#[track_caller]
fn by_rows<P: Program<F>, F: Types, T: Scalar>(
    args: F::Args,
    zeros: &F::Inputs,
    sheet: &mut (impl Sheet<T> + ?Sized),
    suits: impl FnOnce(usize) -> bool,
) -> (F::Output, bool) {
    dispatch_if(
        P::DISPATCHES,
        #[inline(always)]
        || {
            // SAFETY: a sweep that lends its tape to a closure takes it back before it ends.
            unsafe {
                Tape::on_stack(
                    #[inline(always)]
                    |tape| fill_rows::<P, F, T>(tape, args, zeros, sheet, suits),
                )
            }
        },
    )
}

#[inline(always)]
#[track_caller]
fn fill_rows<P: Program<F>, F: Types, T: Scalar>(
    tape: &mut Tape,
    args: F::Args,
    zeros: &F::Inputs,
    sheet: &mut (impl Sheet<T> + ?Sized),
    suits: impl FnOnce(usize) -> bool,
) -> (F::Output, bool) {
    let again = P::copy(&args);
    let (result, zero) = P::forward(Picking(Guarded), tape, args);
    let Some(zero) = zero else { return (result, true) };
    let (rows, cols) = (zero.flat_len(), zeros.flat_len());
    if !suits(rows) {
        return (result, false);
    }
    let entries = sheet.entries(rows, cols);
    for at in 0..rows {
        let sweep = || (tape.saved(), again.as_ref().and_then(P::copy), unit(&zero, at));
        let mut gradient = row::<P, F>(Unguarded, zeros, sweep());
        if !is_finite(core::slice::from_ref(&gradient)) {
            // Lending the tape itself to code that is not inlined would keep it out of registers.
            let sweep = sweep();
            gradient = rarely(move || row::<P, F>(Guarded, zeros, sweep));
        }
        write(&gradient, &mut entries[at * cols..], 1);
    }
    (result, true)
}

/// The gradient that the adjoints of the outputs weight.
#[inline(always)]
fn row<P: Program<F>, F: Types>(
    mode: impl Mode,
    zeros: &F::Inputs,
    (mut saved, again, (seed, mut written)): (Saved, Option<F::Args>, Outputs<F>),
) -> F::Inputs {
    let mut slots = empty();
    P::exchange(&mut slots, &mut written);
    P::backward(Picking(mode), &mut saved, again, &mut slots, seed);
    filled(zeros.clone(), Some(P::report(slots)))
}

/// What `keep` leaves of the result, and the Hessian of the float that `seed` picks from it.
///
/// A function that can run twice gives a row at a time. Any other goes forward once, along every direction.
pub fn hessian<P: Program<F>, F: Types, Kept, T: Scalar>(
    program: P,
    site: F::Site,
    args: F::Args,
    seed: F::Seed,
    keep: impl Fn(F::Output) -> Kept + Copy,
) -> (Kept, Matrix<T>) {
    let zeros = P::zeros(&args);
    let size = zeros.flat_len();
    let mut matrix = Matrix::from_row_major(size, size, vec![T::zero(); size * size]);
    let mut put = |at: usize, row: &F::Inputs| write(row, &mut matrix.as_mut_slice()[at * size..], 1);
    if P::repeats().is_some() {
        let mut at = 0;
        while let Some(args) = P::copy(&args) {
            let (kept, row) = hvp(program, site, args, unit(&zeros, at), seed.clone(), keep);
            put(at, &row);
            at += 1;
            if at >= size {
                return (kept, matrix);
            }
        }
    }
    let dots = Directions::<MANY>::new(size.max(1)).each(|at| P::expand(unit(&zeros, at)));
    let (mut recording, (result, zero)) = Recording::<F, MANY>::new::<P>(args, dots);
    for at in zero.map_or(0..0, |_| 0..size) {
        let (_, row) = recording.pull::<P>(at, seed.clone(), false);
        put(at, &filled(zeros.clone(), Some(P::report(row))));
    }
    (keep(result), matrix)
}
