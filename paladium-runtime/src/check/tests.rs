use super::*;

/// Asserts that `slope` passes at `at`, and that it fails when it is off by this fraction either way.
#[track_caller]
fn tells_apart<T: Scalar>(f: impl Fn(T) -> T, at: T, slope: T, fraction: f64) {
    let check = |given: T| check_gradient(|x| f(x[0]), &[at], &[given]);
    assert_eq!(check(slope), Ok(()), "at {:e}", at.widened());
    for factor in [1.0 + fraction, 1.0 - fraction, 0.0] {
        let outcome = check(slope * T::narrowed(factor));
        assert!(
            matches!(outcome, Err(GradientMismatch::Entry { .. })),
            "at {:e}, times {factor}: {outcome:?}",
            at.widened()
        );
    }
}

/// Points spread evenly but irregularly over `0.0..1.0`.
fn scattered(count: usize) -> impl Iterator<Item = f64> {
    (1..=count).map(|i| (i as f64 * 0.618_033_988_749_895).fract())
}

fn message(f: impl FnMut(&[f64]) -> f64, at: &[f64], gradient: &[f64]) -> String {
    let mismatch = check_gradient(f, at, gradient).unwrap_err();
    assert_eq!(format!("{mismatch:?}"), mismatch.to_string());
    mismatch.to_string()
}

#[test]
fn inputs_of_any_size() {
    for exponent in (-150..=150).step_by(5) {
        let x = 1.7 * 10f64.powi(exponent);
        tells_apart(f64::ln, x, 1.0 / x, 1e-4);
        tells_apart(f64::sqrt, x, 0.5 / x.sqrt(), 1e-4);
        tells_apart(f64::recip, -x, -1.0 / (x * x), 1e-4);
        tells_apart(|x| (x + 1.0) * (x + 1.0), x, 2.0 * (x + 1.0), 1e-4);
    }
}

#[test]
fn features_much_finer_or_coarser_than_the_input() {
    for u in scattered(200) {
        let far = 1e8 + u;
        tells_apart(|x| (x - 1e8).sin(), far, (far - 1e8).cos(), 1e-3);
        let rate = 10f64.powf(18.0 * u - 9.0);
        tells_apart(|x| (rate * x).exp(), 0.0, rate, 1e-3);
        let peak = |x: f64| (-((x - 1.0) * 1e6).powi(2)).exp();
        let flank = 1.0 + (0.1 + u) * 1e-6;
        tells_apart(peak, flank, -2e12 * (flank - 1.0) * peak(flank), 1e-3);
    }
}

#[test]
fn large_offsets_and_cancellation() {
    for x in scattered(500) {
        tells_apart(|x| 1e8 + x.sin(), x, x.cos(), 1e-3);
        tells_apart(|x| (1e6 + x.exp()) - 1e6, x, x.exp(), 1e-3);
        tells_apart(|x| ((x + 1e6) - 1e6) + x, x, 2.0, 1e-3);
    }
}

#[test]
fn single_precision() {
    for u in scattered(500) {
        let x = (4.0 * u - 2.0) as f32;
        tells_apart(f32::exp, x, x.exp(), 2e-2);
        tells_apart(|x| 10.0 + x.atan(), x, 1.0 / (1.0 + x * x), 2e-2);
        let small = 1e-10 * x.exp();
        tells_apart(f32::ln, small, 1.0 / small, 2e-2);
    }
}

#[test]
fn long_noisy_sums() {
    let data: Vec<f64> = scattered(500).collect();
    let narrow: Vec<f32> = data.iter().map(|&y| y as f32).collect();
    for x in scattered(40) {
        let slope: f64 = data.iter().map(|y| y * (x * y).cos()).sum();
        tells_apart(|x| data.iter().map(|y| (x * y).sin()).sum(), x, slope, 1e-4);
        tells_apart(|x| narrow.iter().map(|y| (x * y).sin()).sum(), x as f32, slope as f32, 5e-2);
    }
}

#[test]
fn a_gradient_that_is_only_rounding_passes_at_a_minimum() {
    for shift in scattered(300) {
        let data: Vec<f64> = scattered(50).map(|y| y + shift).collect();
        let mean = data.iter().sum::<f64>() / 50.0;
        let f = |x: &[f64]| data.iter().map(|y| (x[0] - y).powi(2)).sum();
        let slope = data.iter().map(|y| 2.0 * (mean - y)).sum();
        assert_eq!(check_gradient(f, &[mean], &[slope]), Ok(()));
        assert!(check_gradient(f, &[mean], &[1e-8]).is_err());
    }
}

#[test]
fn a_kink_nearby_is_not_straddled() {
    for exponent in 1..10 {
        let distance = 10f64.powi(-exponent);
        let f = |x: &[f64]| 1.0 + (x[0] - 1.0).max(0.0);
        assert_eq!(check_gradient(f, &[1.0 - distance], &[0.0]), Ok(()));
        assert_eq!(check_gradient(f, &[1.0 + distance], &[1.0]), Ok(()));
        assert!(check_gradient(f, &[1.0 - distance], &[1.0]).is_err());
    }
}

#[test]
fn an_ignored_input_has_slope_zero() {
    assert_eq!(check_gradient(|x| x[0], &[2.0, 5.0], &[1.0, 0.0]), Ok(()));
    assert!(check_gradient(|x| x[0], &[2.0, 5.0], &[1.0, 1e-9]).is_err());
}

#[test]
fn a_well_scaled_entry_costs_two_calls() {
    let mut calls = 0;
    let f = |x: &[f64]| {
        calls += 1;
        x[0] * x[1].exp()
    };
    assert_eq!(check_gradient(f, &[2.0, 0.0], &[1.0, 2.0]), Ok(()));
    assert_eq!(calls, 5);
}

#[test]
fn names_the_worst_entry_and_lists_the_others() {
    let f = |x: &[f64]| x.iter().map(|x| x * x).sum();
    let text = message(f, &[1.0, 2.0, 3.0], &[2.002, 4.0, 7.0]);
    assert!(text.starts_with("gradient[2] is 7.0, but finite differences give 6.0 ± "), "{text}");
    assert!(text.ends_with("; 1 other entry is off (0)"), "{text}");
    let text = message(f, &[1.0; 8], &[0.0; 8]);
    assert!(text.ends_with("; 7 other entries are off (1, 2, 3, 4, 5, ...)"), "{text}");
}

#[test]
fn a_kink_is_called_a_kink_unless_the_entry_is_wrong_on_both_sides() {
    let f = |x: &[f64]| x[0].max(0.0) + 100.0 * x[0] * x[0] + x[1];
    assert_eq!(
        message(f, &[0.0, 1.0], &[0.0, 1.0]),
        "gradient[0] is 0.0, and the point looks like a kink: the slope is about 0.0 on the left \
         and 1.0 on the right, so check at a point nearby; no other entry is off"
    );
    assert_eq!(check_gradient(f, &[0.0, 1.0], &[0.5, 1.0]), Ok(()));
    for (gradient, wrong) in [([3.0, 1.0], 0), ([0.0, 1.01], 1)] {
        let outcome = check_gradient(f, &[0.0, 1.0], &gradient);
        assert!(matches!(outcome, Err(GradientMismatch::Entry { entry, .. }) if entry == wrong));
    }
    let narrow = check_gradient(|x: &[f32]| x[0].clamp(0.0, 1.0), &[1.0], &[1.0]);
    assert!(matches!(narrow, Err(GradientMismatch::Kink { .. })), "{narrow:?}");
}

#[test]
fn says_why_there_is_nothing_to_compare() {
    let root = |x: &[f64]| x[0].sqrt();
    for (at, gradient, expected) in [
        (1.0, &[][..], "the point has length 1, but the gradient has length 0"),
        (f64::INFINITY, &[0.0], "input 0 is inf;"),
        (-1.0, &[0.0], "the function is NaN at this point;"),
        (1.0, &[f64::NAN], "gradient[0] is NaN,"),
        (0.0, &[0.0], "the function is not finite once input 0 moves:"),
    ] {
        let text = message(root, &[at], gradient);
        assert!(text.starts_with(expected), "{text}");
    }
}

#[test]
fn the_tolerance_can_be_chosen() {
    let check = |given, tolerance| check_gradient_within(|x: &[f64]| x[0].exp(), &[0.0], &[given], tolerance);
    assert_eq!(check(1.01, 0.02), Ok(()));
    assert!(check(1.01, 0.005).is_err());
    assert!(check(1.0 + 1e-8, 1e-9).is_err());
    assert_eq!(check(1.0, 0.0), Ok(()));
}

#[test]
#[should_panic(expected = "the tolerance must be finite")]
fn a_tolerance_that_would_pass_anything_is_refused() {
    let _ = check_gradient_within(|x| x[0], &[1.0], &[2.0], f64::INFINITY);
}
