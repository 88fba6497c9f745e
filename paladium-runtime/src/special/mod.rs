//! The functions of the rule table that neither `std` nor `libm` has, in `f64`.

mod gamma;
mod tails;

pub(crate) use gamma::{digamma, digamma_rise, ln_beta, polygamma};
pub(crate) use tails::{atan2_slope, hypot_slope, powf_slope, tanh_slope};

/// The standard normal distribution function.
#[inline]
pub(crate) fn normal_cdf(x: f64) -> f64 {
    0.5 * libm::erfc(-x * core::f64::consts::FRAC_1_SQRT_2)
}
