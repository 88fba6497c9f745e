//! Checks a function's derivatives against finite differences of the function itself.
//!
//! A function under test takes one slice and gives a `Vec` of many results, since each function is slow to compile.

/// A point of `len` floats between 0.3 and 1.3 in size, with no pattern among them.
pub fn point(len: usize) -> Vec<f64> {
    let float = |at: usize| {
        let wave = (at as f64 * 12.9898 + 1.0).sin();
        wave.signum() * (0.3 + (wave * 437.585).fract().abs())
    };
    (0..len).map(float).collect()
}

/// The derivative of `f` along `direction`, to the fourth order in the step.
pub fn slope(f: impl Fn(&[f64]) -> Vec<f64>, at: &[f64], direction: &[f64]) -> Vec<f64> {
    const STEP: f64 = 1e-4;
    let moved = |by: f64| f(&at.iter().zip(direction).map(|(x, dx)| x + by * STEP * dx).collect::<Vec<_>>());
    let [a, b, c, d] = [-2.0, -1.0, 1.0, 2.0].map(moved);
    (0..a.len()).map(|at| (a[at] - d[at] + 8.0 * (c[at] - b[at])) / (12.0 * STEP)).collect()
}

#[track_caller]
pub fn assert_close(what: &str, found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len(), "the lengths of {what}");
    for (at, (found, expected)) in found.iter().zip(expected).enumerate() {
        let is_close = (found - expected).abs() <= tolerance * expected.abs().max(1.0);
        assert!(is_close, "entry {at} of {what} is {found}, and not {expected}");
    }
}

pub fn unit(len: usize, at: usize) -> Vec<f64> {
    (0..len).map(|other| f64::from(other == at)).collect()
}

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// Checks the value, forward mode, reverse mode and second order of `$f: fn(&[f64]) -> Vec<f64>` at a point.
macro_rules! check_modes {
    ($f:ident, $at:expr) => {{
        use $crate::oracle::{assert_close, dot, point, slope, unit};

        #[paladium::differentiable(wrt(x))]
        fn weighted(x: &[f64], weights: &[f64]) -> f64 {
            // The square gives every rule an adjoint that has a dot.
            $f(x).iter().zip(weights).map(|(y, weight)| weight * (y + 0.25 * y * y)).sum()
        }

        let x: &[f64] = &$at;
        let (y, dx) = ($f(x), &point(x.len() + 7)[7..]);
        let (value, dy) = $f::jvp(x, dx);
        assert_eq!(value, y);
        assert_close("the dots", &dy, &slope($f, x, dx), 1e-7);

        for row in 0..y.len() {
            let (value, gradient) = $f::vjp(x, unit(y.len(), row));
            assert_eq!(value, y);
            assert_close(&format!("row {row} of the Jacobian, along `dx`"), &[dot(&gradient, dx)], &[dy[row]], 1e-10);
        }

        let weights = point(y.len());
        let expected = slope(|x| weighted::grad(x, &weights), x, dx);
        assert_close("the Hessian along `dx`", &weighted::hvp(x, &weights, dx), &expected, 1e-6);
    }};
}
