//! Closures and functions that are chosen at run time, or put in a `Box`.

use paladium::prelude::*;

#[differentiable]
fn cube(t: f64) -> f64 {
    t * t * t
}

#[test]
fn an_if_chooses_a_closure_and_a_match_a_function() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let inner = if x[1] > 0.0 { |t: f64| t * t } else { |t: f64| t.sin() };
        let outer: fn(f64) -> f64 = match x[0] > 1.0 {
            true => f64::tanh,
            false => cube,
        };
        x.iter().map(|&t| outer(inner(t))).sum()
    }
    agrees!(f);
}

#[test]
fn a_boxed_closure_captures_what_its_arm_binds() {
    #[derive(Clone, Copy, Differentiable)]
    enum Activation {
        Leaky(f64),
        Tanh,
        Off,
    }
    #[differentiable]
    fn apply(activation: Activation, values: &[f64]) -> f64 {
        let each: Box<dyn Fn(f64) -> f64> = match activation {
            Activation::Leaky(slope) => Box::new(move |t| if t > 0.0 { t } else { slope * t }),
            Activation::Tanh => Box::new(f64::tanh),
            Activation::Off => return 0.0,
        };
        values.iter().map(|&t| each(t)).product()
    }
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        apply(Activation::Leaky(x[0]), x) + apply(Activation::Tanh, x) + apply(Activation::Off, x)
    }
    agrees!(f);
}

#[test]
fn a_parameter_is_a_boxed_closure() {
    #[differentiable]
    fn twice(function: Box<dyn Fn(f64) -> f64>, t: f64) -> f64 {
        function(function(t))
    }
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let scale = x[3];
        twice(Box::new(move |t| scale * t.sin()), x[0]) * twice(Box::new(|t| t.cos()), x[1])
    }
    agrees!(f);
}

#[test]
fn a_match_chooses_a_mutable_reference() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (mut low, mut high) = (1.0, 2.0);
        for &t in x {
            let bin = match t < 0.5 {
                true => &mut low,
                false => &mut high,
            };
            *bin *= t;
        }
        low - high.sin()
    }
    agrees!(f);
}
