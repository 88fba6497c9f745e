//! The attribute's options, fallible results and `stop_gradient`.

use paladium::prelude::*;

#[test]
fn wrt_picks_parameters_in_their_own_order() {
    #[differentiable(wrt(c, a))]
    fn f(a: f64, b: f64, c: &[f64]) -> f64 {
        a * b * c[0]
    }
    assert_eq!(f::grad(2.0, 3.0, &[5.0]), (15.0, vec![6.0]));
}

#[test]
fn wrt_of_one_parameter_gives_no_tuple() {
    #[differentiable(wrt(w))]
    fn f(rows: &[Vec<f64>], w: &[f64], labels: &[f64]) -> f64 {
        rows.iter().zip(labels).map(|(row, y)| (row[0] * w[0] + row[1] * w[1] - y).powi(2)).sum()
    }
    assert_eq!(f::grad(&[vec![1.0, 2.0], vec![3.0, 4.0]], &[1.0, 1.0], &[2.0, 5.0]), [14.0, 20.0]);
}

#[test]
fn discrete_parameters_are_passive_by_default() {
    #[differentiable]
    fn f(n: usize, x: f64, on: bool, sign: char, name: &str, picks: &[u32], extra: Option<(i8, String)>) -> f64 {
        let k = n + name.len() + picks[0] as usize + extra.map_or(0, |e| e.1.len());
        if on && sign == '+' { x * k as f64 } else { 0.0 }
    }
    assert_eq!(f::grad(1, 2.0, true, '+', "ab", &[4], None), 7.0);
}

#[test]
fn aux_is_returned_and_not_differentiated() {
    #[differentiable(aux)]
    fn f(x: &[f64]) -> (f64, (Vec<f64>, String)) {
        let squares: Vec<f64> = x.iter().map(|v| v * v).collect();
        let loss: f64 = squares.iter().sum();
        (loss, (squares, format!("loss {loss}")))
    }
    assert_eq!(f::grad(&[1.0, 2.0]), [2.0, 4.0]);
    assert_eq!(f::value_and_grad(&[1.0, 2.0]), ((5.0, (vec![1.0, 4.0], "loss 5".to_string())), vec![2.0, 4.0]));
}

#[test]
#[allow(clippy::unnecessary_lazy_evaluations)]
fn aux_with_wrt_and_a_fallible_result() {
    #[differentiable(wrt(x), aux)]
    fn f(x: f64, k: f64) -> Option<(f64, f64)> {
        (x > 0.0).then(|| (k * x * x, x * 100.0))
    }
    assert_eq!(f::value_and_grad(3.0, 2.0), Some(((18.0, 300.0), 12.0)));
    assert_eq!(f::grad(-3.0, 2.0), None);
}

#[test]
fn every_call_wraps_an_option() {
    #[differentiable]
    fn f(x: &[f64]) -> Option<f64> {
        Some(x.first()? * x.get(1)?)
    }
    let (good, bad, mut out) = ([2.0, 3.0], [2.0], [0.0; 2]);
    assert_eq!(f::grad(&good), Some(vec![3.0, 2.0]));
    assert_eq!(f::value_and_grad(&good), Some((6.0, vec![3.0, 2.0])));
    assert_eq!(f::value_and_grad_into(&good, &mut out[..]), Some(6.0));
    assert_eq!(f::trace(&good).unwrap().grads.x, out);
    assert_eq!(f::vjp(&good, 2.0), Some((6.0, vec![6.0, 4.0])));
    assert_eq!(f::pullback(&good).unwrap().1(2.0), [6.0, 4.0]);
    assert_eq!(f::grad(&bad), None);
    assert_eq!(f::vjp(&bad, 1.0), None);
    assert_eq!(f::value_and_grad_into(&bad, &mut out[..1]), None);
    assert!(f::trace(&bad).is_none() && f::pullback(&bad).is_none());
}

#[test]
fn a_result_passes_its_error_through() {
    #[derive(Debug, PartialEq)]
    enum Error {
        Negative(f64),
    }

    #[differentiable]
    fn f(x: f64) -> Result<f64, Error> {
        if x < 0.0 {
            return Err(Error::Negative(2.0 * x));
        }
        Ok(x.sqrt())
    }
    assert_eq!(f::value_and_grad(4.0), Ok((2.0, 0.25)));
    assert_eq!(f::grad(-4.0), Err(Error::Negative(-8.0)));
    assert_eq!(f::pullback(-4.0).err(), Some(Error::Negative(-8.0)));
}

#[test]
fn stop_gradient_keeps_the_value_alone() {
    #[differentiable]
    fn f(x: f64, v: &[f64]) -> f64 {
        let frozen = stop_gradient([v[0], v[1]]);
        x * stop_gradient(x * x) + frozen[0] * v[1] + paladium::stop_gradient(v[0])
    }
    assert_eq!(f::value_and_grad(2.0, &[3.0, 5.0]), (26.0, (4.0, vec![0.0, 3.0])));
}

#[test]
fn stop_gradient_lets_a_value_into_plain_code() {
    fn quantise(t: f64) -> f64 {
        (t * 2.0).round() / 2.0
    }

    #[differentiable]
    fn f(x: f64) -> f64 {
        let fixed = stop_gradient(x);
        (x + (quantise(fixed) - fixed)).powi(2)
    }
    assert_eq!(f::value_and_grad(1.375), (2.25, 3.0));
}

#[test]
fn name_avoids_a_module_of_the_same_name() {
    mod energy {
        pub const MASS: f64 = 4.0;
    }

    #[differentiable(name = Energy)]
    fn energy(v: f64) -> f64 {
        0.5 * energy::MASS * v * v
    }
    assert_eq!(Energy::value_and_grad(3.0), (energy(3.0), 12.0));
}

#[test]
fn crate_names_a_re_export() {
    mod facade {
        pub use ::paladium as autodiff;
    }

    #[differentiable(crate = facade::autodiff)]
    fn f(x: &[f64]) -> f64 {
        x.iter().product()
    }
    assert_eq!(f::grad(&[2.0, 3.0]), [3.0, 2.0]);
}
