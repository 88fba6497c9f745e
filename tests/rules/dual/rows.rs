//! The rule table on duals, to the fourth order.

use std::f64::consts::{FRAC_2_SQRT_PI, PI};
use std::fmt::Debug;

use num_traits::Float;
use paladium::{Dual, Scalar, math};
use paladium_ir::rules::Prim;
use paladium_runtime::prim::apply;

use super::{Second, assert_close, parts, to_the_fourth};
use crate::{evaluate, reference};

/// `args`, of which only the one at `position` varies. An integer never does.
fn along<T: Scalar>(prim: Prim, args: &[T], position: usize) -> Vec<Dual<T>> {
    let varies = |at| at == position && !prim.takes_integer(at);
    args.iter()
        .enumerate()
        .map(|(at, &arg)| if varies(at) { Dual::variable(arg) } else { Dual::constant(arg) })
        .collect()
}

fn is_same<T: Float>(a: T, b: T) -> bool {
    a == b || a.is_nan() && b.is_nan()
}

fn check_every_row<T: Scalar + Debug>() {
    let mut errors = Vec::new();
    for &prim in Prim::ALL {
        for case in reference::cases::<T>(prim.name()) {
            let plain = apply(prim, &case.args);
            let slope_in = |position| {
                let Dual { value, slope } = apply(prim, &along(prim, &case.args, position));
                let reverse = prim.partial_ref(position).map_or(T::zero(), |term| evaluate(term, &case.args, plain));
                let has_same_bits =
                    value.integer_decode() == plain.integer_decode() || value.is_nan() && plain.is_nan();
                assert!(has_same_bits, "{prim:?}{:?}: the value is {value:?}, not {plain:?}", case.args);
                assert!(is_same(slope, reverse), "{prim:?}{:?}: the slope is {slope:?}, not {reverse:?}", case.args);
                slope
            };
            errors.extend(case.errors(prim.name(), plain, &Vec::from_iter((0..prim.arity()).map(slope_in))));
        }
    }
    assert!(errors.is_empty(), "\n{}", errors.join("\n"));
}

#[test]
fn every_row_matches_reverse_mode_and_the_reference_in_f64() {
    check_every_row::<f64>();
}

#[test]
fn every_row_matches_reverse_mode_and_the_reference_in_f32() {
    check_every_row::<f32>();
}

/// The slope of a slope is checked against differences of the slope, in every pair of arguments.
#[test]
fn every_row_has_its_second_derivatives() {
    const STEP: f64 = 1e-6;
    for &prim in Prim::ALL.iter().filter(|prim| !prim.is_slope()) {
        let mut checked = 0;
        let floats = || (0..prim.arity()).filter(|&at| !prim.is_whole(at));
        let mut cases = reference::cases::<f64>(prim.name());
        cases.retain(|case| floats().all(|at| (0.2..4.0).contains(&case.args[at].abs())));
        // A step must not take `clamp`'s bounds past each other.
        cases.retain(|case| prim != Prim::Clamp || case.args[1] < case.args[2]);
        for (case, i, j) in
            cases.iter().flat_map(|case| floats().flat_map(move |i| floats().map(move |j| (case, i, j))))
        {
            let [below, here, above] = [-STEP, 0.0, STEP].map(|step| {
                let mut args = case.args.clone();
                args[j] += step;
                apply(prim, &along(prim, &args, i)).slope
            });
            let is_smooth = (above - 2.0 * here + below).abs() < 1e-8 * here.abs().max(1.0);
            if is_smooth && (above - below).abs() < 0.1 {
                let second = apply(prim, &along(prim, &along(prim, &case.args, j), i)).slope.slope;
                let estimate = (above - below) / (2.0 * STEP);
                let error = (second - estimate).abs() / estimate.abs().max(1.0);
                assert!(error < 1e-6, "{prim:?}{:?} in {i} and {j}: {second}, not {estimate}", case.args);
                checked += 1;
            }
        }
        assert!(checked > 0, "{prim:?} has no smooth point");
    }
}

#[test]
fn fourth_derivatives_have_their_known_values() {
    let check = |got: [f64; 5], want: [f64; 5]| assert_close(&got, &want, 1e-14);
    let (sin, cos) = 0.7_f64.sin_cos();
    check(to_the_fourth(Float::sin, 0.7), [sin, cos, -sin, -cos, sin]);
    check(to_the_fourth(|x| x.powi(5), 2.0), [32.0, 80.0, 160.0, 240.0, 240.0]);
    check(to_the_fourth(|x| 1.0 / x, 2.0), [0.5, -0.25, 0.25, -0.375, 0.75]);
    check(to_the_fourth(Float::sqrt, 1.0), [1.0, 0.5, -0.25, 0.375, -0.9375]);
    check(to_the_fourth(Float::ln, 1.0), [0.0, 1.0, -1.0, 2.0, -6.0]);
    check(to_the_fourth(|x| x.powf(x), 1.0), [1.0, 1.0, 2.0, 3.0, 8.0]);
    // The Bell numbers.
    check(to_the_fourth(|x| x.exp_m1().exp(), 0.0), [1.0, 1.0, 2.0, 5.0, 15.0]);
    check(to_the_fourth(Float::tan, PI / 4.0), [1.0, 2.0, 4.0, 16.0, 80.0]);
    check(to_the_fourth(Float::tanh, 0.0), [0.0, 1.0, 0.0, -2.0, 0.0]);
    check(to_the_fourth(Float::asinh, 0.0), [0.0, 1.0, 0.0, -1.0, 0.0]);
    check(to_the_fourth(|x| x.atan2(1.0.into()), 1.0), [PI / 4.0, 0.5, -0.5, 0.5, 0.0]);
    check(to_the_fourth(|x| x.hypot(1.0.into()), 0.0), [1.0, 0.0, 1.0, 0.0, -3.0]);
    check(to_the_fourth(math::softplus, 0.0), [2.0_f64.ln(), 0.5, 0.25, 0.0, -0.125]);
    check(to_the_fourth(math::erf, 0.0), [0.0, FRAC_2_SQRT_PI, 0.0, -2.0 * FRAC_2_SQRT_PI, 0.0]);
    let (euler, apery) = (0.577_215_664_901_532_9, 1.202_056_903_159_594_2);
    check(to_the_fourth(math::lgamma, 1.0), [0.0, -euler, PI * PI / 6.0, -2.0 * apery, PI.powi(4) / 15.0]);
}

#[test]
fn powers_at_zero_and_below_have_every_order() {
    assert_eq!(to_the_fourth(|x| x.powi(2), 0.0), [0.0, 0.0, 2.0, 0.0, 0.0]);
    assert_eq!(to_the_fourth(|x| x.powf(3.0.into()), 0.0), [0.0, 0.0, 0.0, 6.0, 0.0]);
    assert_eq!(to_the_fourth(|x| x.powf(3.0.into()), -2.0), [-8.0, 12.0, -12.0, 6.0, 0.0]);
}

#[test]
fn zero_beats_infinity() {
    let (x, zero) = (Dual::variable(3.0), Dual::constant(0.0));
    assert_eq!(parts(x + zero.sqrt()), (3.0, 1.0));
    assert_eq!(parts(Dual::variable(0.0).sqrt() * zero), (0.0, 0.0));
    assert_eq!(parts(Dual::variable(0.0).powi(2).sqrt()), (0.0, 0.0));
}

#[test]
fn a_zero_with_a_slope_is_no_zero() {
    let x: Second = Dual::variable(Dual::variable(0.0));
    assert_eq!((x * x).slope.slope, 2.0);
    assert_eq!((x * x).cos().slope.slope, 0.0);
    assert_eq!((x * x).exp().slope.slope, 2.0);
}

#[test]
fn the_levels_do_not_mix() {
    // The derivative of `x` times (the derivative in `y` of `x + y`).
    let x = Dual::variable(1.0);
    let inner = (Dual::constant(x) + Dual::variable(Dual::constant(1.0))).slope;
    assert_eq!((x * inner).slope, 1.0);
}
