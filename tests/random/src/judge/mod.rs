//! What a compiled program runs: it holds each of Paladium's calls to the oracle, at points of many sizes.

pub mod jet;
mod point;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;

use crate::seed::Seed;
use jet::{FUEL, Jet, NOISE};
use point::{Active, Point, ROW, dot};

/// What a program prints in place of a call's name if a device cannot run it.
pub const REFUSED: &str = "refused";

/// The lengths of `x`, around the ends of groups of lanes and of strips.
const LENGTHS: [usize; 12] = [3, 4, 5, 8, 9, 3, 16, 7, 19, 4, 37, 11];

/// A type of float, and how closely it is judged.
pub trait Real: Copy + Into<f64> {
    /// How far a slope may be off, as a part of what it would be if no terms cancelled.
    const TOLERANCE: f64;
    /// By what factor the terms of a slope may cancel before it says nothing.
    const CANCELLATION: f64;
    /// Where the oracle rounds otherwise than the program, a point counts only if an error of this size in each
    /// operation changes little, and so no branch.
    const NOISE: f64;

    fn narrowed(value: f64) -> Self;
}

impl Real for f64 {
    const TOLERANCE: f64 = 1e-11;
    const CANCELLATION: f64 = 1e6;
    const NOISE: f64 = 1e-15;

    fn narrowed(value: f64) -> f64 {
        value
    }
}

impl Real for f32 {
    const TOLERANCE: f64 = 3e-4;
    const CANCELLATION: f64 = 100.0;
    const NOISE: f64 = 1e-5;

    fn narrowed(value: f64) -> f32 {
        value as f32
    }
}

/// A program in its two forms, and Paladium's calls with their names.
pub struct Subject<'a, T> {
    pub plain: fn(&Point<T>) -> T,
    pub oracle: fn(&Point<Jet>) -> Jet,
    pub calls: &'a [(&'a str, Call<T>)],
}

/// One way to differentiate a program.
pub enum Call<T> {
    /// The value and the gradient.
    Reverse(fn(&Point<T>) -> (T, Active<T>)),
    /// The same on a device, where the value's last bits may differ.
    Kernel(fn(&Point<T>) -> (T, Active<T>)),
    /// The value and the slope along a direction.
    Forward(fn(&Point<T>, &Active<T>) -> (T, T)),
    /// The Hessian times a direction.
    Second(fn(&Point<T>, &Active<T>) -> Active<T>),
}

impl<T: Real> Subject<'_, T> {
    /// Prints how many points could be judged, or the first call that is wrong.
    pub fn judge(&self) -> ExitCode {
        let (mut judged, is_kernel) = (0, matches!(self.calls, [(_, Call::Kernel(_)), ..]));
        for number in 0..2 * LENGTHS.len() {
            let (seed, long) = (Seed(0).at(number), LENGTHS[number % LENGTHS.len()]);
            let short = if is_kernel { ROW } else { [3, 4, 5, 3, 11][number % 5] };
            let [point, u, v] = [0, 1, 2].map(|part| Point::random(seed.at(part), long, short, T::narrowed));
            let jets = point.along(&u.active, &v.active);
            let Some(wanted) = self.answer(&jets, 0.0).filter(is_telling::<T>) else { continue };
            let value = (self.plain)(&point);
            if (is_kernel || value.into() != wanted.value) && !self.is_steady(&jets, wanted) {
                continue;
            }
            for (name, call) in self.calls {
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

    /// The oracle's answer, unless it takes too long.
    fn answer(&self, point: &Point<Jet>, noise: f64) -> Option<Jet> {
        FUEL.set(50_000);
        NOISE.set(noise);
        catch_unwind(AssertUnwindSafe(|| (self.oracle)(point))).ok()
    }

    /// Whether rounding leaves the answer much as it is.
    fn is_steady(&self, point: &Point<Jet>, wanted: Jet) -> bool {
        let is_same = |other: Jet| {
            is_near::<T>(other.value, wanted.value, wanted.value)
                && (0..3).all(|at| is_near::<T>(other.slopes[at], wanted.slopes[at], wanted.bounds[at]))
        };
        [T::NOISE, -T::NOISE].into_iter().all(|noise| self.answer(point, noise).is_some_and(is_same))
    }
}

/// An infinite slope, or one that is lost in its own rounding, says nothing.
fn is_telling<T: Real>(answer: &Jet) -> bool {
    let stands_out = |at: usize| answer.bounds[at] < T::CANCELLATION * (1.0 + answer.slopes[at].abs()).min(1e50);
    answer.value.is_finite() && (0..3).all(stands_out)
}

impl<T: Real> Call<T> {
    fn check(&self, point: &Point<T>, [u, v]: [&Active<T>; 2], plain: T, wanted: Jet) -> Result<(), String> {
        let (value, slope, order) = match self {
            Call::Reverse(call) | Call::Kernel(call) => {
                let (value, gradient) = call(point);
                (value, dot(&gradient, v), 1)
            }
            Call::Forward(call) => {
                let (value, slope) = call(point, v);
                (value, slope.into(), 1)
            }
            Call::Second(call) => (plain, dot(&call(point, u), v), 2),
        };
        let (value, plain): (f64, f64) = (value.into(), plain.into());
        let is_same = match self {
            Call::Kernel(_) => is_near::<T>(value, plain, plain),
            _ => value.to_bits() == plain.to_bits(),
        };
        if !is_same {
            Err(format!("the value is {value:?}, and the plain function's is {plain:?}"))
        } else if is_near::<T>(slope, wanted.slopes[order], wanted.bounds[order]) {
            Ok(())
        } else {
            Err(format!("a slope is {slope:?}, and the oracle's is {:?}", wanted.slopes[order]))
        }
    }
}

fn is_near<T: Real>(found: f64, wanted: f64, size: f64) -> bool {
    (found - wanted).abs() <= T::TOLERANCE * (1.0 + size.abs())
}
