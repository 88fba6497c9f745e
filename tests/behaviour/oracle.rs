//! The judge of the other modules: finite differences that share no code with Paladium, and
//! `agrees!`, which holds every way of differentiating a function to them.

/// Where `agrees!` looks unless told. Signs and orderings differ, so that branches go both ways.
pub const POINTS: &[&[f64]] =
    &[&[0.7, -1.3, 2.1, 0.4, -0.6, 1.7], &[-0.9, 0.35, 1.2, -1.85, 2.4, 0.55], &[1.6, 0.8, -0.45, 1.15, 0.27, -2.2]];

/// Checks a `#[differentiable] fn(&[f64]) -> f64` in both modes: directly, through its pullback, as a callee and in
/// lanes. Unless the answer is stated, its `hvp` is held to the differences of its gradient too.
///
/// - `agrees!(f)`: with finite differences at [`POINTS`].
/// - `agrees!(f, at [..], [..])`: the same at other points, all of one length.
/// - `agrees!(f, in f32)`: at [`POINTS`], for a function that rounds to `f32` on the way.
/// - `agrees!(f, to first order)`: at [`POINTS`], for a function with a rule that has no derivative itself.
/// - `agrees!(f, at [..] => value, [gradient])`: with a stated answer, for kinks and tails.
macro_rules! agrees {
    ($f:ident) => {
        agrees!(@with $f, $crate::oracle::DOUBLE.measure($f, $crate::oracle::POINTS), hvp)
    };
    ($f:ident, in f32) => {
        agrees!(@with $f, $crate::oracle::SINGLE.measure($f, $crate::oracle::POINTS), hvp)
    };
    ($f:ident, to first order) => {
        agrees!(@with $f, $crate::oracle::DOUBLE.measure($f, $crate::oracle::POINTS))
    };
    ($f:ident, at $point:expr => $value:expr, $gradient:expr) => {
        agrees!(@with $f, [$crate::oracle::Answer::stated($f, &$point, $value, &$gradient)])
    };
    ($f:ident, at $($point:expr),+) => {
        agrees!(@with $f, $crate::oracle::DOUBLE.measure($f, &[$(&$point),+]), hvp)
    };
    (@with $f:ident, $answers:expr $(, $hvp:ident)?) => {{
        #[paladium::differentiable]
        fn caller(points: &[f64], width: usize) -> f64 {
            let mut buffer = vec![0.0; width];
            let mut total = 0.0;
            for round in 0..points.len() / width {
                for i in 0..width {
                    buffer[i] = points[round * width + i];
                }
                let y = $f(&buffer);
                for i in 0..width {
                    buffer[i] = y;
                }
                total = 0.5 * total + y.sin();
            }
            total
        }

        let answers = $answers;
        for answer in &answers {
            let (value, gradient) = $f::value_and_grad(&answer.point);
            answer.check("value_and_grad", value, &gradient);
            let (value, pullback) = $f::pullback(&answer.point);
            answer.check("pullback", value, &pullback(1.0));
            answer.check_forward("jvp", |dx| $f::jvp(&answer.point, dx));
            $(answer.check_second("hvp", |x| $f::value_and_grad(x).1, |dx| $f::$hvp(&answer.point, dx));)?
        }
        let answer = $crate::oracle::Answer::of_caller(caller, &answers);
        let width = answers[0].point.len();
        let (value, gradient) = caller::value_and_grad(&answer.point, width);
        answer.check("as a callee", value, &gradient);
        answer.check_forward("jvp as a callee", |dx| caller::jvp(&answer.point, width, dx));
        $(
            let gradient = |x: &[f64]| caller::value_and_grad(x, width).1;
            answer.check_second("hvp as a callee", gradient, |dx| caller::$hvp(&answer.point, width, dx));
        )?

        // Only an optimised build has lanes.
        #[cfg(not(debug_assertions))]
        {
            #[paladium::differentiable(wrt(step))]
            fn batch(step: &[f64], points: &[Vec<f64>]) -> f64 {
                let mut buffer = vec![0.0; step.len()];
                let mut total = 0.0;
                for point in points {
                    for i in 0..step.len() {
                        buffer[i] = point[i] + step[i];
                    }
                    total += $f(&buffer);
                }
                total
            }

            let (answer, points) = $crate::oracle::Answer::of_batch(batch, &answers);
            let (value, gradient) = batch::value_and_grad(&answer.point, &points);
            answer.check("in lanes", value, &gradient.iter().map(|g| g / points.len() as f64).collect::<Vec<_>>());
        }
    }};
}

/// The right value and gradient at a point.
pub struct Answer {
    pub point: Vec<f64>,
    value: f64,
    gradient: Vec<f64>,
    /// How far off each entry of the gradient may be.
    slack: Vec<f64>,
    /// The differences that it was measured by, unless it was stated.
    differences: Option<Differences>,
}

impl Answer {
    /// An answer known in advance. Each entry is held to 11 digits, so a zero must be exact.
    #[track_caller]
    pub fn stated(f: fn(&[f64]) -> f64, point: &[f64], value: f64, gradient: &[f64]) -> Self {
        let plain = f(point);
        assert!(
            within(plain, value, 1e-13 * value.abs()),
            "the plain function gives {plain:?}, not the stated {value:?}"
        );
        Self {
            point: point.to_vec(),
            value: plain,
            gradient: gradient.to_vec(),
            slack: gradient.iter().map(|g| 1e-11 * g.abs()).collect(),
            differences: None,
        }
    }

    /// By the chain rule, the answer for the `caller` in `agrees!` when it visits each point and
    /// then the first again.
    pub fn of_caller(caller: fn(&[f64], usize) -> f64, answers: &[Self]) -> Self {
        let (mut point, mut gradient, mut slack) = (Vec::new(), Vec::new(), Vec::new());
        for (round, answer) in answers.iter().chain(&answers[..1]).enumerate() {
            let weight = 0.5_f64.powi((answers.len() - round) as i32) * answer.value.cos();
            point.extend(&answer.point);
            gradient.extend(answer.gradient.iter().map(|g| weight * g));
            slack.extend(answer.slack.iter().map(|s| weight.abs() * s));
        }
        Self {
            value: caller(&point, answers[0].point.len()),
            point,
            gradient,
            slack,
            differences: answers[0].differences,
        }
    }

    /// The points for the `batch` in `agrees!`, which takes each in turn, and its value and its mean gradient there.
    #[cfg(not(debug_assertions))]
    pub fn of_batch(batch: fn(&[f64], &[Vec<f64>]) -> f64, answers: &[Self]) -> (Self, Vec<Vec<f64>>) {
        let (all, step): (Vec<_>, _) = (answers.iter().cycle().take(8).collect(), vec![-0.0; answers[0].point.len()]);
        let points: Vec<_> = all.iter().map(|answer| answer.point.clone()).collect();
        let mean = |part: fn(&Self) -> &Vec<f64>| {
            (0..step.len()).map(|i| all.iter().map(|answer| part(answer)[i] / 8.0).sum()).collect()
        };
        let (gradient, slack) = (mean(|answer| &answer.gradient), mean(|answer| &answer.slack));
        (Self { value: batch(&step, &points), point: step, gradient, slack, differences: None }, points)
    }

    /// Panics unless `value` has the plain function's bits and `gradient` is right.
    #[track_caller]
    pub fn check(&self, call: &str, value: f64, gradient: &[f64]) {
        let (point, plain, wanted) = (&self.point, self.value, &self.gradient);
        assert!(
            value.to_bits() == plain.to_bits(),
            "{call} at {point:?}: the value is {value:?}, and the plain function's is {plain:?}"
        );
        assert_eq!(gradient.len(), wanted.len(), "{call}: the gradient's length");
        for (i, &found) in gradient.iter().enumerate() {
            assert!(
                within(found, wanted[i], self.slack[i]),
                "{call} at {point:?}: entry {i} is off\n found: {gradient:?}\nwanted: {wanted:?}"
            );
        }
    }

    /// The same for `jvp`, which gives the value and the slope along a direction. Each entry takes a call.
    #[track_caller]
    pub fn check_forward(&self, call: &str, jvp: impl Fn(&[f64]) -> (f64, f64)) {
        let axis = |i: usize| (0..self.point.len()).map(|j| f64::from(i == j)).collect::<Vec<_>>();
        let slopes: Vec<f64> = (0..self.point.len()).map(|i| jvp(&axis(i)).1).collect();
        self.check(call, jvp(&axis(0)).0, &slopes);
    }

    /// Panics unless `hvp` agrees with the differences of `gradient` along an oblique direction.
    #[track_caller]
    pub fn check_second(&self, call: &str, gradient: impl Fn(&[f64]) -> Vec<f64>, hvp: impl Fn(&[f64]) -> Vec<f64>) {
        let (Some(Differences { step, tolerance }), point) = (self.differences, &self.point) else { return };
        let direction: Vec<f64> = (0..point.len()).map(|i| (1.0 + 2.3 * i as f64).sin()).collect();
        let slopes = |step: f64| {
            let [far_left, left, right, far_right] = [-2.0, -1.0, 1.0, 2.0].map(|steps| {
                gradient(&point.iter().zip(&direction).map(|(x, dx)| x + steps * step * dx).collect::<Vec<_>>())
            });
            let slope = |i: usize| (8.0 * (right[i] - left[i]) - (far_right[i] - far_left[i])) / (12.0 * step);
            (0..point.len()).map(slope).collect::<Vec<_>>()
        };
        let (found, wanted, coarse) = (hvp(&direction), slopes(step / 2.0), slopes(step));
        assert_eq!(found.len(), wanted.len(), "{call}: the product's length");
        for i in 0..point.len() {
            // Where the gradient turns fast, the two steps show how far off the differences themselves are.
            let own_error = (wanted[i] - coarse[i]).abs().min(1e-4 * wanted[i].abs());
            assert!(
                within(found[i], wanted[i], own_error + tolerance * (1.0 + self.gradient[i].abs() + wanted[i].abs())),
                "{call} at {point:?}: entry {i} is off\n found: {found:?}\nwanted: {wanted:?}"
            );
        }
    }
}

fn within(found: f64, wanted: f64, slack: f64) -> bool {
    found == wanted || (wanted.is_finite() && (found - wanted).abs() <= slack)
}

/// Fourth-order central differences.
#[derive(Clone, Copy)]
pub struct Differences {
    step: f64,
    tolerance: f64,
}

/// For functions computed in `f64`.
pub const DOUBLE: Differences = Differences { step: 5e-5, tolerance: 1e-8 };

/// For functions computed partly in `f32`.
pub const SINGLE: Differences = Differences { step: 1e-2, tolerance: 5e-4 };

impl Differences {
    /// The answer at each point. Panics where `f` is not smooth, since that is the test's mistake.
    #[track_caller]
    pub fn measure(&self, f: impl Fn(&[f64]) -> f64, points: &[&[f64]]) -> Vec<Answer> {
        let mut answers = Vec::new();
        for &point in points {
            let value = f(point);
            let (mut gradient, mut slack) = (Vec::new(), Vec::new());
            for i in 0..point.len() {
                let h = self.step * point[i].abs().max(1.0);
                let [far_left, left, right, far_right] = [-2.0, -1.0, 1.0, 2.0].map(|steps| {
                    let mut moved = point.to_vec();
                    moved[i] += steps * h;
                    f(&moved) - value
                });
                let slope = (8.0 * (right - left) - (far_right - far_left)) / (12.0 * h);
                let bend = (4.0 * (right + left) - (far_right + far_left)) / (2.0 * h);
                let allowed = self.tolerance * (1.0 + value.abs() + slope.abs());
                assert!(
                    bend.abs() <= 10.0 * allowed,
                    "the function is not smooth in entry {i} at {point:?}, where it is {value:?}"
                );
                gradient.push(slope);
                slack.push(allowed);
            }
            answers.push(Answer { point: point.to_vec(), value, gradient, slack, differences: Some(*self) });
        }
        answers
    }
}

/// The message that `run` panics with.
#[track_caller]
pub fn panic_message<R>(run: impl FnOnce() -> R) -> String {
    let Err(payload) = std::panic::catch_unwind(std::panic::AssertUnwindSafe(run)) else {
        panic!("there was no panic");
    };
    match payload.downcast::<String>() {
        Ok(message) => *message,
        Err(payload) => payload.downcast_ref::<&str>().unwrap().to_string(),
    }
}

#[test]
fn differences_find_a_known_gradient_and_reject_a_near_miss() {
    let answer = &DOUBLE.measure(|x| x[0].exp() * x[1], &[&[0.0, 3.0]])[0];
    answer.check("right", 3.0, &[3.0, 1.0]);
    assert!(panic_message(|| answer.check("near", 3.0, &[3.0, 1.000001])).contains("entry 1"));
    assert!(panic_message(|| answer.check("NaN", 3.0, &[f64::NAN, 1.0])).contains("entry 0"));
    assert!(panic_message(|| answer.check("ulp", 3.0_f64.next_up(), &[3.0, 1.0])).contains("value"));
}

#[test]
fn differences_refuse_a_kink() {
    assert!(panic_message(|| DOUBLE.measure(|x| x[0].abs(), &[&[0.0]])).contains("not smooth"));
}
