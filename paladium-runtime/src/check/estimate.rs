//! Derivatives by finite differences, for a function that has no other.

use alloc::vec::Vec;

use super::ladder::Axis;
use super::single_precision;
use crate::prim::chain;
use crate::{Differentiable, Parameters, Scalar, Tangent};

/// The gradient of `f` at `point`, weighted by `dy`. Where `f` fails, it gives `None`.
pub fn estimate_vjp<P: Differentiable + ?Sized, Y: Differentiable>(
    point: &mut P,
    dy: &impl Tangent,
    mut f: impl FnMut(&P) -> Option<Y>,
) -> P::Tangent {
    let (weights, is_single) = (dy.to_flat(), single_precision(point));
    let mut weighted = |point: &P| match f(point).map(|y| y.to_flat()) {
        Some(y) if y.len() == weights.len() => y.into_iter().zip(&weights).map(|(y, &weight)| chain(y, weight)).sum(),
        _ => f64::NAN,
    };
    let (value, mut flat, mut gradient) = (weighted(point), point.to_flat(), point.zero_tangent());
    let slope_in = |(entry, is_single): (usize, bool)| {
        let at = flat[entry];
        let along = |input| {
            flat[entry] = input;
            point.unflatten(&flat);
            weighted(point)
        };
        let slope = if is_single { measure::<f32>(along, at, value) } else { measure::<f64>(along, at, value) };
        flat[entry] = at;
        slope
    };
    let slopes: Vec<f64> = is_single.into_iter().enumerate().map(slope_in).collect();
    gradient.unflatten(&slopes);
    gradient
}

/// The slope of `f`, whose input is kept in a `T`.
fn measure<T: Scalar>(mut f: impl FnMut(f64) -> f64, at: f64, value: f64) -> f64 {
    Axis::new(|input: T| T::narrowed(f(input.widened())), T::narrowed(at), value).measure()
}
