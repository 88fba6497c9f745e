//! What `std` lacks, each with a derivative that stays accurate in the tails.

use alloc::vec::Vec;

use crate::{Scalar, differentiable};

/// Declares functions that are one row of the rule table each.
macro_rules! rows {
    ($($(#[$doc:meta])* $name:ident($($arg:ident),+);)*) => {$(
        $(#[$doc])*
        #[differentiable]
        #[inline]
        pub fn $name<T: Scalar>($($arg: T),+) -> T {
            crate::__private::prim::$name($($arg),+)
        }
    )*};
}

rows! {
    /// `max(x, 0)`, with slope 0 at 0.
    relu(x);
    /// `1 / (1 + exp(-x))`.
    sigmoid(x);
    /// `ln(1 + exp(x))`.
    softplus(x);
    /// The error function.
    erf(x);
    /// `1 - erf(x)`, without the cancellation.
    erfc(x);
    /// The standard normal distribution function.
    normal_cdf(x);
    /// The gamma function.
    gamma(x);
    /// `ln(|gamma(x)|)`.
    lgamma(x);
    /// The derivative of [`lgamma()`].
    digamma(x);
    /// The logarithm of the beta function.
    ln_beta(a, b);
}

/// The sum of the products of the items, in order.
///
/// # Panics
///
/// If the lengths differ.
#[differentiable]
#[inline]
pub fn dot<T: Scalar>(a: &[T], b: &[T]) -> T {
    assert!(a.len() == b.len(), "`dot` is given slices of {} and {} items", a.len(), b.len());
    a.iter().zip(b).fold(T::zero(), |sum, (&a, &b)| sum + a * b)
}

/// The Euclidean length, which neither overflows nor underflows on the way. Its gradient at the origin is 0.
#[differentiable]
#[inline]
pub fn norm<T: Scalar>(x: &[T]) -> T {
    let scale: T = crate::stop_gradient(scale_for_squares(x));
    let squares = x.iter().fold(T::zero(), |sum, &x| sum + (x * scale) * (x * scale));
    squares.sqrt() / scale
}

/// A power of two that brings the squares of `x` into range: one, unless they are extreme.
#[differentiable]
#[inline]
fn scale_for_squares<T: Scalar>(x: &[T]) -> T {
    let largest = x.iter().fold(T::zero(), |largest, &x| largest.max(crate::stop_gradient(x).abs()));
    let small = T::min_positive_value().sqrt();
    match largest {
        _ if largest > T::epsilon() / small => small * T::epsilon(),
        _ if largest < small / T::epsilon() => (small * T::epsilon()).recip(),
        _ => T::one(),
    }
}

/// The largest item, or zero if that is not finite. The functions that subtract it do not depend on it.
#[differentiable]
#[inline]
fn shift<T: Scalar>(x: &[T]) -> T {
    let top = x.iter().fold(T::neg_infinity(), |top, &x| top.max(crate::stop_gradient(x)));
    let zero = T::zero();
    if top.is_finite() { top } else { zero }
}

/// `ln(sum(exp(x)))`, without overflow. It is `-inf` for no items.
#[differentiable]
#[inline]
pub fn logsumexp<T: Scalar>(x: &[T]) -> T {
    let top: T = shift(x);
    top + x.iter().fold(T::zero(), |sum, &x| sum + (x - top).exp()).ln()
}

/// `exp(x) / sum(exp(x))`, without overflow.
#[differentiable]
#[inline]
pub fn softmax<T: Scalar>(x: &[T]) -> Vec<T> {
    let top: T = shift(x);
    let weights: Vec<T> = x.iter().map(|&x| (x - top).exp()).collect();
    let total = weights.iter().fold(T::zero(), |sum, &weight| sum + weight);
    weights.iter().map(|&weight| weight / total).collect()
}

/// The index of the first largest item. A NaN is chosen only if all are. An index has no derivative.
///
/// # Panics
///
/// If there are no items.
#[differentiable]
#[inline]
pub fn argmax<T: Scalar>(x: &[T]) -> usize {
    assert!(!x.is_empty(), "`argmax` is given no items");
    let mut best = 0;
    for at in 1..x.len() {
        if x[at] > x[best] || x[best].is_nan() {
            best = at;
        }
    }
    best
}
