//! `paladium::math` and `libm`.

use paladium::math;
use paladium::prelude::*;

#[test]
fn math_on_scalars() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let p = x[0].abs() + 0.5;
        math::relu(x[0])
            + math::sigmoid(x[1]) * math::softplus(x[2])
            + math::erf(x[3]) * math::erfc(x[4])
            + paladium::math::normal_cdf(x[5])
            + math::gamma(p)
            + math::lgamma(p) * math::digamma(p)
            + math::ln_beta(p, x[1].abs())
    }
    agrees!(f);
}

#[test]
fn math_on_slices() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let weights = math::softmax(x);
        math::dot(&weights, x) + math::dot(x, x) / math::norm(&x[1..]) + math::logsumexp(&x[..4]) * x[math::argmax(x)]
    }
    agrees!(f);
}

#[test]
fn math_imported_renamed_and_as_a_value() {
    use paladium::math::{sigmoid, softplus as smooth_relu};

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        x.iter().copied().map(sigmoid).sum::<f64>() * smooth_relu(x[0])
    }
    agrees!(f);
}

#[test]
fn math_in_f32_and_generic_code() {
    #[differentiable]
    fn gate<T: paladium::Scalar>(t: T) -> T {
        t * math::sigmoid(t)
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        f64::from(gate(x[0] as f32) + math::softplus(x[1] as f32)) * gate(x[2])
    }
    agrees!(f, in f32);
}

#[test]
fn relu_and_norm_at_zero() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        math::relu(x[0]) + math::norm(x)
    }
    agrees!(f, at [0.0, 0.0] => 0.0, [0.0, 0.0]);
}

#[test]
fn libm_by_path() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let p = libm::fabs(x[0]) + 0.5;
        libm::sin(x[0]) * libm::exp(x[1])
            + libm::log(p) * libm::sqrt(p)
            + libm::pow(p, x[2])
            + libm::atan2(x[3], x[4])
            + ::libm::tanh(x[5])
            + libm::fmax(x[0], x[1])
            + libm::fma(x[2], x[3], x[4])
            + libm::log1p(p) * libm::expm1(x[5])
    }
    agrees!(f);
}

#[test]
fn libm_special_functions() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let p = x[0] * x[0] + 0.5;
        libm::erf(x[1]) * libm::erfc(x[2])
            + libm::lgamma(p)
            + libm::tgamma(p)
            + libm::hypot(x[3], x[4]) * libm::cbrt(x[5])
            + libm::floor(x[1]) * libm::fmod(x[2], 0.77)
    }
    agrees!(f);
}

#[test]
fn libm_in_f32() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        f64::from(libm::sinf(x[0] as f32) * libm::expf(x[1] as f32))
    }
    agrees!(f, in f32);
}

#[test]
fn libm_imported_in_the_body() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        use libm::{cos, erf as error_function};
        cos(x[0]) * error_function(x[1]) + x.iter().copied().map(libm::sin).sum::<f64>()
    }
    agrees!(f);
}

#[test]
fn libm_imported_outside_the_body() {
    use libm::{erf, exp};

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        erf(x[0]) * exp(x[1])
    }
    agrees!(f);
}
