//! The derivatives of `ln Γ`, and the beta function.
//!
//! Each one moves its argument up by a recurrence until Stirling's series has converged.

use core::f64::consts::{PI, TAU};

#[cfg(not(feature = "std"))]
#[allow(unused_imports, reason = "another crate may bring in `std`")]
use crate::methods::*;

/// The Bernoulli numbers B₂, B₄, … B₁₆, each with its index.
const BERNOULLI: [(f64, f64); 8] = [
    (2.0, 1.0 / 6.0),
    (4.0, -1.0 / 30.0),
    (6.0, 1.0 / 42.0),
    (8.0, -1.0 / 30.0),
    (10.0, 5.0 / 66.0),
    (12.0, -691.0 / 2730.0),
    (14.0, 7.0 / 6.0),
    (16.0, -3617.0 / 510.0),
];

/// From here on, those terms of Stirling's series reach the precision of `f64`.
const LARGE: f64 = 10.0;

/// The positive zero of digamma, as the sum of two floats.
const ROOT: (f64, f64) = (1.461_632_144_968_362_2, 9.549_995_429_965_697e-17);

/// ψ(x), the derivative of `ln Γ`. It is NaN at the negative integers.
pub(crate) fn digamma(mut x: f64) -> f64 {
    if x < 0.0 {
        let offset = x - x.round();
        let pole = if offset == 0.0 { f64::NAN } else { PI / (PI * offset).tan() };
        return digamma(1.0 - x) - pole;
    }
    if (1.0..2.0).contains(&x) {
        return digamma_rise(ROOT.0, x - ROOT.0 - ROOT.1);
    }
    let mut steps = 0.0;
    while x < LARGE {
        steps += x.recip();
        x += 1.0;
    }
    let w = (x * x).recip();
    let series = BERNOULLI.iter().rfold(0.0, |sum, (k, b)| (sum + b / k) * w);
    x.ln() - 0.5 / x - series - steps
}

/// ψ(a + b) - ψ(a), with every term of the two series subtracted exactly.
pub(crate) fn digamma_rise(mut a: f64, b: f64) -> f64 {
    if a <= 0.0 || a + b <= 0.0 || b.abs() > LARGE * a.max(1.0) {
        return digamma(a + b) - digamma(a);
    }
    let mut steps = 0.0;
    while a.min(a + b) < LARGE {
        steps += b / (a + b) / a;
        a += 1.0;
    }
    let (u, v) = (a.recip(), (a + b).recip());
    let gap = b * v * u;
    let square_gap = gap * (u + v);
    // `power_gap` is uᵏ - vᵏ and `power` is vᵏ.
    let (mut power_gap, mut power, mut series) = (square_gap, v * v, 0.0);
    for (k, bernoulli) in BERNOULLI {
        series += bernoulli / k * power_gap;
        power_gap = power_gap * u * u + power * square_gap;
        power *= v * v;
    }
    (b / a).ln_1p() + 0.5 * gap + series + steps
}

/// The `n`th derivative of ψ, for `n >= 1`.
pub(crate) fn polygamma(n: i32, x: f64) -> f64 {
    let s = f64::from(n) + 1.0;
    let sign = if n % 2 == 1 { 1.0 } else { -1.0 };
    let sum = if x < 0.0 {
        // The terms to the left of zero are the difference of two series, mirrored.
        let (below, above) = (x.ceil() - x, x - x.floor());
        zeta(s, above) + sign * (zeta(s, below) - zeta(s, 1.0 - x))
    } else {
        zeta(s, x)
    };
    sign * libm::tgamma(s) * sum
}

/// Hurwitz's ζ(s, x), the sum of `(x + k)^-s`, for a whole `s >= 2` and `x >= 0`.
fn zeta(s: f64, mut x: f64) -> f64 {
    let power = |x: f64| x.recip().powi(s as i32 - 1);
    let mut steps = 0.0;
    while x < LARGE + 2.0 * s {
        steps += power(x) / x;
        x += 1.0;
    }
    let (mut factor, mut series) = (s / (2.0 * x * x), 0.0);
    for (k, bernoulli) in BERNOULLI {
        series += bernoulli * factor;
        factor *= (s + k - 1.0) * (s + k) / ((k + 1.0) * (k + 2.0) * x * x);
    }
    steps + power(x) * ((s - 1.0).recip() + 0.5 / x + series)
}

/// `ln |B(a, b)|`. With a large argument, the leading terms of `ln Γ` are cancelled by hand.
pub(crate) fn ln_beta(a: f64, b: f64) -> f64 {
    let (small, large) = if a < b { (a, b) } else { (b, a) };
    let sum = a + b;
    if small <= 0.0 || large < LARGE {
        return libm::lgamma(a) + libm::lgamma(b) - libm::lgamma(sum);
    }
    if large == f64::INFINITY {
        return -large * small;
    }
    let shared = stirling(large) - stirling(sum) - (large - 0.5) * (small / large).ln_1p();
    if small < LARGE {
        shared + libm::lgamma(small) + small - small * sum.ln()
    } else {
        shared + stirling(small) + 0.5 * (TAU / small).ln() + small * (small / sum).ln()
    }
}

/// `ln Γ(x)` less Stirling's approximation of it, for large `x`.
fn stirling(x: f64) -> f64 {
    let w = (x * x).recip();
    let terms = BERNOULLI.iter();
    terms.rfold(0.0, |sum, (k, b)| sum * w + b / (k * (k - 1.0))) / x
}
