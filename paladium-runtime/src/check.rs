//! Compares a gradient with finite differences.

mod estimate;
mod ladder;
mod mismatch;
#[cfg(test)]
mod tests;

use alloc::vec::Vec;

use crate::{Differentiable, Parameters, Scalar, Tangent};
pub use estimate::estimate_vjp;
use ladder::{Axis, Finding};
pub use mismatch::GradientMismatch;

/// Checks that `gradient` is the gradient of `f` at `at`, by central finite differences.
///
/// An entry passes if it is within a relative 1e-6 (2e-3 for `f32`) of the finite difference, plus
/// that difference's own estimated error. Each entry gets the step that suits it, so the inputs
/// need not be of similar size. An entry too small to show above the rounding of `f` cannot be told
/// from zero, and passes if it is that small.
///
/// `f` is called twice for most entries, and about a hundred times for one in doubt. It is called
/// with one input at a time moved by up to half its size, or half of 1 if that is more; outside its
/// domain it should return NaN rather than panic.
///
/// # Errors
///
/// A [`GradientMismatch`] names the entry that is furthest off, or says why there is nothing to
/// compare.
///
/// # Examples
///
/// ```
/// # use paladium_runtime::check_gradient;
/// let f = |x: &[f64]| x[0] * x[0] * x[1];
/// assert!(check_gradient(f, &[3.0, 2.0], &[12.0, 9.0]).is_ok());
///
/// let mismatch = check_gradient(f, &[3.0, 2.0], &[12.0, 6.0]).unwrap_err();
/// assert_eq!(mismatch.entry(), Some(1));
/// ```
pub fn check_gradient<T: Scalar>(f: impl FnMut(&[T]) -> T, at: &[T], gradient: &[T]) -> Result<(), GradientMismatch> {
    check_gradient_within(f, at, gradient, if is_single::<T>() { 2e-3 } else { 1e-6 })
}

/// [`check_gradient`] at a point of any differentiable type, such as a derived model or a tuple of arguments.
///
/// The entries that a mismatch names are those of [`to_flat`](Parameters::to_flat).
///
/// # Errors
///
/// As for [`check_gradient`].
///
/// # Panics
///
/// If `gradient` has as many floats as `at` but another shape, or if a float of `at` is behind a `&`, `Rc` or `Arc`.
///
/// # Examples
///
/// ```
/// # use paladium_runtime::check_gradient_of;
/// let f = |(k, x): &(f64, [f64; 2])| k * x[0] * x[1];
/// assert!(check_gradient_of(f, &(2.0, [3.0, 4.0]), &(12.0, [8.0, 6.0])).is_ok());
/// ```
#[track_caller]
pub fn check_gradient_of<P: Differentiable + Clone, T: Scalar>(
    mut f: impl FnMut(&P) -> T,
    at: &P,
    gradient: &P::Tangent,
) -> Result<(), GradientMismatch> {
    fn check_in<T: Scalar, P: Differentiable>(
        mut f: impl FnMut(&P) -> f64,
        mut point: P,
        gradient: &P::Tangent,
    ) -> Result<(), GradientMismatch> {
        let [at, gradient] =
            [point.to_flat(), gradient.to_flat()].map(|flat| Vec::from_iter(flat.into_iter().map(T::narrowed)));
        let flat = |flat: &[T]| {
            point.unflatten(flat);
            T::narrowed(f(&point))
        };
        check_gradient(flat, &at, &gradient)
    }

    if let Some(mismatch) = gradient.tangent_mismatch(&at.zero_tangent()) {
        assert!(gradient.flat_len() != at.flat_len(), "{}", mismatch.between("the gradient", "the point"));
    }
    let (mut point, f) = (at.clone(), |point: &P| f(point).widened());
    if is_single::<T>() || single_precision(&mut point).contains(&true) {
        check_in::<f32, P>(f, point, gradient)
    } else {
        check_in::<f64, P>(f, point, gradient)
    }
}

/// [`check_gradient`] with a relative `tolerance` of your own, for a gradient that is known to be
/// approximate, such as one that comes from an iterative solver.
///
/// # Errors
///
/// As for [`check_gradient`].
///
/// # Panics
///
/// If `tolerance` is negative or not finite.
pub fn check_gradient_within<T: Scalar>(
    mut f: impl FnMut(&[T]) -> T,
    at: &[T],
    gradient: &[T],
    tolerance: f64,
) -> Result<(), GradientMismatch> {
    assert!(
        tolerance.is_finite() && tolerance >= 0.0,
        "the tolerance must be finite and not negative, but it is {tolerance}"
    );
    if at.len() != gradient.len() {
        return Err(GradientMismatch::Length { inputs: at.len(), gradient: gradient.len() });
    }
    if let Some((entry, input)) = first_not_finite(at) {
        return Err(GradientMismatch::InputNotFinite { entry, input });
    }
    let value = f(at).widened();
    if !value.is_finite() {
        return Err(GradientMismatch::ValueNotFinite { value });
    }
    if let Some((entry, given)) = first_not_finite(gradient) {
        return Err(GradientMismatch::GradientNotFinite { entry, given });
    }

    let mut point = at.to_vec();
    let mut off = Vec::new();
    for (entry, given) in gradient.iter().map(|given| given.widened()).enumerate() {
        let along = |input| {
            point[entry] = input;
            f(&point)
        };
        match Axis::new(along, at[entry], value).judge(given, tolerance) {
            Finding::Agrees => {}
            Finding::NotFinite => return Err(GradientMismatch::NotFiniteNearby { entry }),
            Finding::Differs(slope) => off.push((entry, given, slope)),
        }
        point[entry] = at[entry];
    }

    // A wrong entry matters more than one that a kink explains.
    let severity = |(_, given, slope): &&(usize, f64, ladder::Slope)| {
        let relative = (given - slope.value).abs() / given.abs().max(slope.value.abs());
        if slope.kink_around(*given).is_some() { relative - 2.0 } else { relative }
    };
    let worst = off.iter().rev().max_by(|a, b| severity(a).total_cmp(&severity(b)));
    let Some(&(entry, given, slope)) = worst else {
        return Ok(());
    };
    let others = off.iter().map(|(other, ..)| *other).filter(|&other| other != entry).collect();
    Err(match slope.kink_around(given) {
        Some((left, right)) => GradientMismatch::Kink { entry, given, left, right, others },
        None => GradientMismatch::Entry { entry, given, estimate: slope.value, uncertainty: slope.error, others },
    })
}

fn is_single<T: Scalar>() -> bool {
    T::epsilon().widened() > f64::EPSILON
}

/// For each float of `point`, whether it is an `f32`: whether it rounds what is stored in it.
fn single_precision(point: &mut (impl Differentiable + ?Sized)) -> Vec<bool> {
    const TENTH: f64 = 0.1;
    let original = point.to_flat();
    point.visit_floats_mut(&mut |entry| *entry = TENTH);
    let rounds = point.to_flat().into_iter().map(|entry| entry != TENTH).collect();
    point.unflatten(&original);
    rounds
}

fn first_not_finite<T: Scalar>(values: &[T]) -> Option<(usize, f64)> {
    values.iter().map(|value| value.widened()).enumerate().find(|(_, value)| !value.is_finite())
}
