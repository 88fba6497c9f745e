//! What a compiled program runs: it holds each of Paladium's calls to the oracle, at points of many sizes.

pub mod jet;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;

use crate::seed::Seed;
use jet::{FUEL, Jet, lit};

/// The lengths of `x`, around the ends of groups of lanes and of strips.
const LENGTHS: [usize; 12] = [3, 4, 5, 8, 9, 3, 16, 7, 19, 4, 37, 11];

/// How far a slope may be off, as a part of what it would be if no terms cancelled.
const TOLERANCE: f64 = 1e-11;

/// The active arguments `x`, `w`, `a` and `b`, or their tangents.
pub type Active<T = f64> = (Vec<T>, Vec<T>, T, T);

/// The arguments of a program.
pub struct Point<T = f64> {
    pub active: Active<T>,
    pub data: Vec<T>,
    pub rows: Vec<Vec<T>>,
    pub k: usize,
}

/// One way to differentiate a program.
pub enum Call {
    /// The value and the gradient.
    Reverse(fn(&Point) -> (f64, Active)),
    /// The value and the slope along a direction.
    Forward(fn(&Point, &Active) -> (f64, f64)),
    /// The Hessian times a direction.
    Second(fn(&Point, &Active) -> Active),
}

/// Prints how many points could be judged, or the first call that is wrong.
pub fn judge(plain: fn(&Point) -> f64, oracle: fn(&Point<Jet>) -> Jet, calls: &[(&str, Call)]) -> ExitCode {
    let mut judged = 0;
    for number in 0..2 * LENGTHS.len() {
        let seed = Seed(0).at(number);
        let (long, short) = (LENGTHS[number % LENGTHS.len()], [3, 4, 5, 3, 11][number % 5]);
        let [point, u, v] = [0, 1, 2].map(|part| Point::random(seed.at(part), long, short));
        FUEL.set(50_000);
        let Ok(wanted) = catch_unwind(|| oracle(&point.along(&u.active, &v.active))) else { continue };
        // An infinite slope, or one that is lost in its own rounding, says nothing.
        let is_telling = (0..3).all(|at| wanted.bounds[at] < 1e6 * (1.0 + wanted.slopes[at].abs()).min(1e50));
        if !is_telling || !wanted.value.is_finite() {
            continue;
        }
        let value = plain(&point);
        for (name, call) in calls {
            let check = AssertUnwindSafe(|| call.check(&point, [&u.active, &v.active], value, wanted));
            if let Err(fault) = catch_unwind(check).unwrap_or(Err("it panics".into())) {
                println!("{name}: at point {number}, where `x` has {long} items and `w` has {short}, {fault}");
                return ExitCode::FAILURE;
            }
        }
        judged += 1;
    }
    println!("{judged}");
    ExitCode::SUCCESS
}

impl Call {
    fn check(&self, point: &Point, [u, v]: [&Active; 2], plain: f64, wanted: Jet) -> Result<(), String> {
        let (value, slope, order) = match self {
            Call::Reverse(call) => {
                let (value, gradient) = call(point);
                (value, dot(&gradient, v), 1)
            }
            Call::Forward(call) => {
                let (value, slope) = call(point, v);
                (value, slope, 1)
            }
            Call::Second(call) => (plain, dot(&call(point, u), v), 2),
        };
        if value.to_bits() != plain.to_bits() {
            Err(format!("the value is {value:?}, and the plain function's is {plain:?}"))
        } else if (slope - wanted.slopes[order]).abs() <= TOLERANCE * (1.0 + wanted.bounds[order]) {
            Ok(())
        } else {
            Err(format!("a slope is {slope:?}, and the oracle's is {:?}", wanted.slopes[order]))
        }
    }
}

fn dot(a: &Active, b: &Active) -> f64 {
    assert_eq!((a.0.len(), a.1.len()), (b.0.len(), b.1.len()), "a gradient has its argument's length");
    a.0.iter().chain(&a.1).zip(b.0.iter().chain(&b.1)).map(|(a, b)| a * b).sum::<f64>() + a.2 * b.2 + a.3 * b.3
}

impl Point {
    fn random(seed: Seed, long: usize, short: usize) -> Point {
        let float = |seed: Seed| 3.0 * seed.uniform() - 1.5;
        let floats = |seed: Seed, len| (0..len).map(|at| float(seed.at(at))).collect();
        Point {
            active: (floats(seed.at(0), long), floats(seed.at(1), short), float(seed.at(2)), float(seed.at(3))),
            data: floats(seed.at(4), long),
            rows: (0..long).map(|row| floats(seed.at(5).at(row), short)).collect(),
            k: (5.0 * seed.at(6).uniform()) as usize,
        }
    }

    /// This point for the oracle, which differentiates along `u` and `v`.
    fn along(&self, u: &Active, v: &Active) -> Point<Jet> {
        let inputs = |x: &[f64], u: &[f64], v: &[f64]| (0..x.len()).map(|i| Jet::input(x[i], u[i], v[i])).collect();
        let constants = |values: &Vec<f64>| values.iter().copied().map(lit).collect();
        let (x, w, a, b) = &self.active;
        Point {
            active: (inputs(x, &u.0, &v.0), inputs(w, &u.1, &v.1), Jet::input(*a, u.2, v.2), Jet::input(*b, u.3, v.3)),
            data: constants(&self.data),
            rows: self.rows.iter().map(constants).collect(),
            k: self.k,
        }
    }
}
