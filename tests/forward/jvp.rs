//! `jvp`, for each kind of signature.

use num_traits::Float;
use paladium::prelude::*;

use crate::oracle::panic_message;
use crate::{effect, once};

#[derive(Clone, Differentiable)]
pub struct Line {
    pub slope: f64,
    pub offsets: Vec<f64>,
    #[passive]
    pub scale: f64,
}

#[differentiable]
impl Line {
    pub fn at(&self, x: f64) -> f64 {
        self.scale * self.slope * x * x + self.offsets.iter().sum::<f64>() * x
    }

    #[differentiable(wrt(self.slope))]
    pub fn steep(&self, x: f64) -> f64 {
        self.slope.powi(3) * x + self.offsets[0]
    }

    fn tilt(&mut self, by: f64) {
        self.slope *= by;
        self.offsets.push(by * by);
    }
}

pub fn line() -> Line {
    Line { slope: 2.0, offsets: vec![1.0, 4.0], scale: 0.5 }
}

#[test]
fn each_direction_is_passed_as_its_parameter_is() {
    #[differentiable]
    fn f(a: f64, b: &[f64], n: usize, c: Vec<f64>, d: &f64, e: [f64; 2], g: Option<f64>) -> (f64, Vec<f64>) {
        (a * b[n] * d, vec![c[0] * e[1], 7.0, g.unwrap_or(0.0) * a])
    }
    let dx = (1.0, &[0.0, 10.0][..], vec![2.0], &100.0, [0.0, 3.0], Some(1.0));
    let (value, dot) = f::jvp(2.0, &[3.0, 5.0], 1, vec![4.0], &7.0, [1.0, 6.0], Some(8.0), dx);
    assert_eq!(value, (70.0, vec![24.0, 7.0, 16.0]));
    assert_eq!(dot, (35.0 + 140.0 + 1000.0, vec![24.0, 0.0, 10.0]));
}

#[test]
fn a_constant_result_has_a_dot_of_its_own_shape() {
    #[differentiable]
    fn f(x: f64) -> Vec<Vec<f64>> {
        vec![vec![1.0; 3], vec![x, 2.0], vec![]]
    }
    assert_eq!(f::jvp(5.0, 2.0).1, [vec![0.0; 3], vec![2.0, 0.0], vec![]]);
}

#[test]
fn a_mutable_parameter_is_an_input_and_an_output() {
    #[differentiable]
    fn scale(by: f64, items: &mut [f64]) {
        items[0] *= by;
        items[1] = 3.0;
    }
    #[differentiable]
    fn grow(items: &mut Vec<f64>, last: &mut f64) -> f64 {
        items.push(items[0] * *last);
        *last = items[0];
        items[1] * 2.0
    }
    let mut items = [2.0, 5.0, 9.0];
    assert_eq!(scale::jvp(4.0, &mut items, (1.0, &[10.0, 20.0, 30.0])), ((), vec![42.0, 0.0, 30.0]));
    assert_eq!(items, [8.0, 3.0, 9.0]);
    assert_eq!(grow::jvp(&mut vec![3.0], &mut 5.0, (&[1.0], &10.0)), (30.0, (70.0, vec![1.0, 35.0], 1.0)));
}

#[test]
fn a_failure_has_no_dot_and_an_extra_result_needs_none() {
    #[differentiable(aux)]
    fn root(x: f64) -> Result<(f64, String), &'static str> {
        if x < 0.0 {
            return Err("negative");
        }
        Ok((x.sqrt(), "fine".to_string()))
    }
    #[differentiable]
    fn caller(x: f64) -> Option<f64> {
        let (y, _) = root(x).ok()?;
        Some(y * x)
    }
    assert_eq!(root::jvp(4.0, 2.0), Ok(((2.0, "fine".to_string()), 0.5)));
    assert_eq!(root::jvp(-4.0, 2.0), Err("negative"));
    assert_eq!(root::hvp(4.0, 32.0), Ok(-1.0));
    assert_eq!((caller::jvp(4.0, 1.0), caller::jvp(-4.0, 1.0)), (Some((8.0, 3.0)), None));
    assert_eq!((caller::hvp(4.0, 8.0), caller::hvp(-4.0, 1.0)), (Some(3.0), None));
}

#[test]
fn methods_have_it_as_a_suffix() {
    let direction = LineTangent { slope: 1.0, offsets: vec![10.0, 100.0] };
    assert_eq!(line().at_jvp(3.0, (&direction, 1000.0)), (24.0, 4.5 + 330.0 + 11000.0));
    assert_eq!(line().steep_jvp(3.0, 2.0), (25.0, 72.0));
    let ((), dot) = line().tilt_jvp(3.0, (&direction, 2.0));
    assert_eq!(dot, LineTangent { slope: 7.0, offsets: vec![10.0, 100.0, 12.0] });
}

#[test]
fn a_generic_function_takes_any_float() {
    #[differentiable]
    fn f<T: Float>(x: &[T]) -> T {
        x[0] * x[1] * x[1]
    }
    assert_eq!(f::jvp(&[2.0_f32, 3.0], &[1.0, 1.0]), (18.0, 21.0));
    let (x, dx) = ([2.0, 3.0].map(|x| paladium::Dual::new(x, 1.0)), [paladium::Dual::constant(1.0); 2]);
    assert_eq!(f::jvp(&x, &dx).1, paladium::Dual::new(21.0, 16.0));
}

#[test]
fn a_stopped_value_has_no_dot_under_either_name() {
    use paladium::stop_gradient as detach;
    #[differentiable]
    fn f(x: f64) -> f64 {
        x * x * stop_gradient(x) + x * x * detach(x)
    }
    assert_eq!(f::jvp(3.0, 1.0), (54.0, 36.0));
    assert_eq!(f::hvp(3.0, 1.0), 12.0);
}

#[test]
fn effects_happen_once() {
    #[differentiable]
    fn f(x: f64) -> f64 {
        effect();
        x * x * x
    }
    assert_eq!(once(|| f::jvp(2.0, 1.0)), (8.0, 12.0));
    assert_eq!(once(|| f::hvp(2.0, 1.0)), 12.0);
}

#[test]
fn a_direction_must_have_the_shape_of_the_input() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        x[0]
    }
    let expected = "`dx` has 1 items where the function's input has 2";
    assert_eq!(panic_message(|| f::jvp(&[1.0, 2.0], &[1.0])), expected);
    assert_eq!(panic_message(|| f::hvp(&[1.0, 2.0], &[1.0])), expected);
}

#[test]
fn a_function_may_have_more_parameters_than_a_tuple_has_traits() {
    #[differentiable]
    #[allow(clippy::too_many_arguments)]
    fn wide(
        a: f64,
        b: f64,
        c: f64,
        d: f64,
        e: f64,
        f: f64,
        g: f64,
        h: f64,
        i: f64,
        j: f64,
        k: f64,
        l: f64,
        m: f64,
    ) -> f64 {
        a * m + b + c + d + e + f + g + h + i + j + k + l
    }
    let dx = (1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 10.0);
    assert_eq!(wide::jvp(2.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 3.0, dx), (6.0, 23.0));
}
