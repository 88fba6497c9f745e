//! Slopes at the rare inputs where their usual formulas cancel, overflow or underflow.

use crate::prim::chain;

#[cfg(not(feature = "std"))]
#[allow(unused_imports, reason = "another crate may bring in `std`")]
use crate::methods::*;

/// `1 / cosh(x)²`.
#[cold]
pub(crate) fn tanh_slope(x: f64) -> f64 {
    let small = (-2.0 * x.abs()).exp();
    4.0 * small / ((1.0 + small) * (1.0 + small))
}

/// `p * x^(p - 1)`.
#[cold]
pub(crate) fn powf_slope(x: f64, p: f64) -> f64 {
    chain(p, x.powf(p - 1.0))
}

/// `a / hypot(a, b)`, and zero at the origin.
#[cold]
pub(crate) fn hypot_slope(a: f64, b: f64) -> f64 {
    if a == 0.0 {
        return 0.0;
    }
    let (a, b, _) = rescaled(a, b);
    a / a.hypot(b)
}

/// `a / (a² + b²)`, and zero at the origin.
#[cold]
pub(crate) fn atan2_slope(a: f64, b: f64) -> f64 {
    if a == 0.0 {
        return 0.0;
    }
    let (a, b, scale) = rescaled(a, b);
    a / (a * a + b * b) / scale
}

/// Divides both by the larger magnitude, which comes third. An infinity becomes 1 or -1.
fn rescaled(a: f64, b: f64) -> (f64, f64, f64) {
    let scale = a.abs().max(b.abs());
    let shrink = |x: f64| {
        if x.is_infinite() { x.signum() } else { x / scale }
    };
    (shrink(a), shrink(b), scale)
}
