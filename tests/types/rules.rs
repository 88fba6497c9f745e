//! Each form of custom rule, through the function's own public calls.

use std::cell::Cell;

use num_traits::Float;
use paladium::prelude::*;
use paladium::{check_gradient, check_gradient_of};

fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    let is_close = |(a, b): (&f64, &f64)| (a - b).abs() <= tolerance * b.abs();
    assert!(found.len() == expected.len() && found.iter().zip(expected).all(is_close), "{found:?} is not {expected:?}");
}

/// Goes through bits, which Paladium would refuse to read.
#[differentiable(vjp = norm_vjp, jvp = norm_jvp)]
fn norm(a: &[f64]) -> f64 {
    f64::from_bits(a.iter().map(|x| x * x).sum::<f64>().sqrt().to_bits())
}

fn norm_vjp(a: &[f64], y: &f64, dy: f64) -> Vec<f64> {
    a.iter().map(|x| dy * x / y).collect()
}

fn norm_jvp(a: &[f64], y: &f64, da: &[f64]) -> f64 {
    a.iter().zip(da).map(|(x, dx)| x * dx / y).sum()
}

#[test]
fn every_call_uses_the_rule() {
    let a = [3.0, 4.0];
    assert_eq!(norm::value_and_grad(&a), (5.0, vec![0.6, 0.8]));
    assert_eq!(norm::trace(&a).grads.a, [0.6, 0.8]);
    assert_eq!(norm::vjp(&a, 5.0), (5.0, vec![3.0, 4.0]));
    assert_eq!(norm::pullback(&a).1(10.0), [6.0, 8.0]);

    let mut out = [9.0; 2];
    assert_eq!((norm::value_and_grad_into(&a, &mut out), out), (5.0, [0.6, 0.8]));
}

#[test]
fn a_zero_adjoint_beats_what_the_rule_would_say() {
    assert_eq!(norm::vjp(&[0.0], 0.0), (0.0, vec![0.0]));
}

#[test]
fn check_gradient_finds_a_wrong_rule() {
    #[differentiable(vjp = |x, _, dy| vec![dy * x[0], dy * x[0]])]
    fn product(x: &[f64]) -> f64 {
        x[0] * x[1]
    }

    let at = [3.0, 4.0];
    assert_eq!(check_gradient(norm, &at, &norm::grad(&at)), Ok(()));
    assert_eq!(check_gradient(product, &at, &product::grad(&at)).unwrap_err().entry(), Some(0));
}

#[test]
#[should_panic(expected = "the rule of `total` is wrong: its gradient has 1 items where `rows` has 2")]
fn a_rule_of_the_wrong_length_panics() {
    #[differentiable(vjp = |_, _, dy| vec![vec![dy]])]
    fn total(rows: &[Vec<f64>]) -> f64 {
        rows.iter().flatten().sum()
    }

    total::grad(&[vec![1.0, 2.0]]);
}

#[test]
fn a_jvp_alone_builds_while_reverse_mode_is_not_used() {
    #[differentiable(jvp = |x, _, dx| 2.0 * x * dx)]
    fn square(x: f64) -> f64 {
        x * x
    }
    #[differentiable]
    fn fourth(x: f64) -> f64 {
        square(square(x))
    }

    assert_eq!(fourth(2.0), 16.0);
}

#[test]
fn passive_parameters_may_have_any_type() {
    struct Unclonable(f64);

    #[differentiable(wrt(x), vjp = apply_vjp)]
    fn apply(f: &dyn Fn(f64) -> f64, g: &impl Fn() -> f64, k: &Unclonable, x: f64, _label: String) -> f64 {
        f(k.0) * g() * x
    }
    fn apply_vjp(
        f: &dyn Fn(f64) -> f64,
        g: &impl Fn() -> f64,
        k: &Unclonable,
        _: f64,
        label: String,
        _: &f64,
        dy: f64,
    ) -> f64 {
        assert_eq!(label, "kept");
        f(k.0) * g() * dy
    }

    let local = 5.0;
    assert_eq!(apply::grad(&|k| k + local, &|| local, &Unclonable(1.0), 2.0, "kept".into()), 30.0);
}

#[test]
#[should_panic(expected = "this call must save `k` of `scale` for the reverse sweep")]
fn an_argument_that_cannot_be_saved_panics_when_it_must_be() {
    struct Unclonable(f64);

    #[differentiable(wrt(x), vjp = |k, _, _, dy| k.0 * dy)]
    fn scale(k: &Unclonable, x: f64) -> f64 {
        k.0 * x
    }

    let _ = scale::pullback(&Unclonable(1.0), 2.0);
}

#[test]
fn rules_may_be_generic() {
    #[differentiable(vjp = scaled_vjp)]
    fn scaled<T: Float, const N: usize>(k: T, x: Vec<[T; N]>) -> T {
        x.into_iter().flatten().fold(T::zero(), |sum, x| sum + k * x)
    }
    fn scaled_vjp<T: Float, const N: usize>(k: T, x: Vec<[T; N]>, y: &T, dy: T) -> (T, Vec<[T; N]>) {
        (dy * *y / k, vec![[dy * k; N]; x.len()])
    }

    assert_eq!(scaled::grad(2.0_f32, vec![[1.0, 3.0]]), (4.0, vec![[2.0, 2.0]]));
    assert_eq!(scaled::pullback(2.0, vec![[1.0]]).1(3.0), (3.0, vec![[6.0]]));
}

#[derive(Clone, Copy, Debug, PartialEq, Differentiable)]
struct Point {
    x: f64,
    y: f64,
}

#[test]
fn structs_options_and_tuples_go_in_and_out() {
    #[differentiable(vjp = shift_vjp, jvp = shift_jvp)]
    fn shift(p: &Point, by: Option<(f64, f64)>) -> (Point, usize) {
        let (x, y) = by.unwrap_or_default();
        (Point { x: p.y + x, y: p.x + y }, 2)
    }
    type By = Option<(f64, f64)>;
    fn shift_vjp(_: &Point, by: By, _: &(Point, usize), (d, ()): (PointTangent, ())) -> (PointTangent, By) {
        (PointTangent { x: d.y, y: d.x }, by.map(|_| (d.x, d.y)))
    }
    fn shift_jvp(_: &Point, _: By, _: &(Point, usize), (dp, dby): (&PointTangent, By)) -> (PointTangent, ()) {
        let (x, y) = dby.unwrap_or_default();
        (PointTangent { x: dp.y + x, y: dp.x + y }, ())
    }

    let (p, dy) = (Point { x: 1.0, y: 2.0 }, (PointTangent { x: 3.0, y: 4.0 }, ()));
    let expected = PointTangent { x: 4.0, y: 3.0 };
    assert_eq!(shift::vjp(&p, Some((0.0, 0.0)), dy).1, (expected, Some((3.0, 4.0))));
    assert_eq!(shift::pullback(&p, None).1(dy), (expected, None));
}

#[test]
fn a_rule_sees_only_a_result_that_is_no_failure() {
    #[differentiable(aux, vjp = |_, y, dy| dy * 0.5 / y.0)]
    fn root(x: f64) -> Result<(f64, &'static str), String> {
        if x < 0.0 { Err("negative".into()) } else { Ok((x.sqrt(), "fine")) }
    }

    assert_eq!(root::value_and_grad(4.0), Ok(((2.0, "fine"), 0.25)));
    assert_eq!(root::pullback(4.0).map(|(_, pull)| pull(4.0)), Ok(1.0));
    assert_eq!(root::grad(-1.0), Err("negative".into()));
}

#[test]
fn a_mutable_argument_reaches_the_rule_as_it_was() {
    #[differentiable(vjp = append_product_vjp)]
    fn append_product(v: &mut Vec<f64>, calls: &mut u32) {
        *calls += 1;
        v.push(v[0] * v[1]);
    }
    #[allow(clippy::ptr_arg, reason = "a rule takes the function's own parameters")]
    fn append_product_vjp(v: &mut Vec<f64>, calls: &mut u32, (): &(), dv: Vec<f64>) -> Vec<f64> {
        assert_eq!((v.len(), *calls), (2, 0));
        vec![dv[0] + dv[2] * v[1], dv[1] + dv[2] * v[0]]
    }

    let (mut v, mut calls) = (vec![2.0, 3.0], 0);
    assert_eq!(append_product::vjp(&mut v, &mut calls, vec![1.0, 0.0, 10.0]).1, [31.0, 20.0]);
    assert_eq!((v, calls), (vec![2.0, 3.0, 6.0], 1));
    assert_eq!(append_product::pullback(&mut vec![2.0, 3.0], &mut 0).1(vec![1.0, 0.0, 10.0]), [31.0, 20.0]);
}

#[test]
fn the_long_form_saves_what_it_chooses() {
    struct Noise(f64);

    #[differentiable(wrt(x), forward = noisy_forward, backward = |factor: &f64, dy, _| vec![factor * dy[0]])]
    fn noisy(x: &[f64], noise: &mut Noise) -> Option<Vec<f64>> {
        noisy_forward(x, noise).map(|(y, _)| y)
    }
    fn noisy_forward(x: &[f64], noise: &mut Noise) -> Option<(Vec<f64>, f64)> {
        noise.0 += 1.0;
        (!x.is_empty()).then(|| (x.iter().map(|x| x * noise.0).collect(), noise.0))
    }

    let mut noise = Noise(1.0);
    assert_eq!(noisy::vjp(&[3.0], &mut noise, vec![5.0]), Some((vec![6.0], vec![10.0])));
    assert_eq!(noisy::pullback(&[3.0], &mut noise).unwrap().1(vec![5.0]), [15.0]);
    assert_eq!(noisy::vjp(&[], &mut noise, vec![]), None);
    assert_eq!(noise.0, 4.0);
}

#[test]
fn an_elementwise_rule_is_its_slope() {
    #[differentiable(elementwise = |_, y| y)]
    fn exp<T: Float>(x: T) -> T {
        x.exp()
    }
    #[differentiable(wrt(x), elementwise = |x, _| if x > 0.0 { 1.0 } else { leak })]
    fn leaky(x: &[f32], leak: f32) -> Vec<f32> {
        x.iter().map(|&x| x.max(leak * x)).collect()
    }
    #[differentiable(elementwise = |_, y| 0.5 / y)]
    fn roots(p: Point) -> Point {
        Point { x: p.x.sqrt(), y: p.y.sqrt() }
    }

    assert_eq!(exp::grad(1.0), 1.0_f64.exp());
    assert_eq!(leaky::pullback(&[-1.0, 2.0], 0.25).1(vec![8.0, 3.0]), [2.0, 3.0]);
    let dy = PointTangent { x: 0.0, y: 1.0 };
    assert_eq!(roots::vjp(Point { x: 0.0, y: 4.0 }, dy).1, PointTangent { x: 0.0, y: 0.25 });
}

#[test]
#[should_panic(expected = "`head` is not elementwise: it made 1 floats from 2")]
fn an_elementwise_function_keeps_the_length() {
    #[differentiable(elementwise = |_, _| 1.0)]
    fn head(x: &[f64]) -> Vec<f64> {
        x[..1].to_vec()
    }

    head::vjp(&[1.0, 2.0], vec![1.0]);
}

#[test]
fn a_linear_rule_is_the_transposed_function() {
    #[differentiable(linear = |by, dy| rotate(dy.len() - by, dy))]
    fn rotate(by: usize, x: &[f64]) -> Vec<f64> {
        [&x[by..], &x[..by]].concat()
    }
    #[differentiable(linear = mirror)]
    fn mirror([a, b]: [f64; 2]) -> [f64; 2] {
        [b, a]
    }

    assert_eq!(rotate::pullback(1, &[0.0; 3]).1(vec![1.0, 2.0, 3.0]), [3.0, 1.0, 2.0]);
    assert_eq!(mirror::vjp([0.0; 2], [1.0, 2.0]).1, [2.0, 1.0]);
}

#[test]
fn finite_differences_suit_their_step_to_each_input() {
    #[differentiable(finite_differences)]
    fn mixed(x: &[f64], k: f32) -> f64 {
        x[0].ln() + 1e-9 * x[1] + x[2].exp() + (1.0 + x[3]) + f64::from(k).powi(2)
    }

    let (dx, dk) = mixed::grad(&[1e-8, 1e9, 0.0, 1e-200], 3.0);
    assert_close(&dx, &[1e8, 1e-9, 1.0, 1.0], 1e-7);
    assert_close(&[dk.into()], &[6.0], 1e-3);
}

#[test]
fn finite_differences_take_any_input_and_result() {
    #[differentiable(wrt(p), finite_differences)]
    fn polar(p: Point, calls: &Cell<usize>) -> Option<[f64; 3]> {
        calls.set(calls.get() + 1);
        (p.x != 0.0).then(|| [p.x.hypot(p.y), p.y.atan2(p.x), f64::INFINITY])
    }

    let (p, calls) = (Point { x: 3.0, y: 4.0 }, Cell::new(0));
    let (_, dp) = polar::vjp(p, &calls, [5.0, 50.0, 0.0]).unwrap();
    assert_close(&dp.to_flat(), &[-5.0, 10.0], 1e-8);
    assert_eq!(calls.get(), 10);
    let weighted = |p: &Point| polar(*p, &calls).map_or(f64::NAN, |y| 5.0 * y[0] + 50.0 * y[1]);
    assert_eq!(check_gradient_of(weighted, &p, &dp), Ok(()));
}
