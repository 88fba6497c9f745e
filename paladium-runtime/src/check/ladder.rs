//! Measures the slope of a function of one variable whose scale is unknown.
//!
//! Central differences are taken on a ladder of growing steps, and each neighbouring pair is
//! extrapolated to a step of zero (Richardson). How far two such extrapolations disagree, times the
//! step, is the rounding noise of the function while steps are small, and its curvature once they
//! are large. The running maximum of that, over the step, bounds the error of each rung.
//!
//! The ladder is climbed from the bottom, because large steps can agree with each other and still
//! be wrong: they straddle a narrow peak or a nearby kink. A rung is believed only if the rungs
//! below it allow its value.

use alloc::vec::Vec;

use crate::Scalar;
#[cfg(not(feature = "std"))]
#[allow(unused_imports, reason = "another crate may bring in `std`")]
use crate::methods::*;

/// The ratio of neighbouring steps. With a power of two, rounding errors repeat from rung to rung.
const RATIO: f64 = 1.9;
/// The smallest step, in units of the input's own rounding.
const FIRST_STEP: f64 = 16.0;
/// How many rungs above an estimate also count towards its noise.
const LOOKAHEAD: usize = 2;
/// How many rungs sample the noise before any estimate is made.
const WARM_UP: usize = 3;
/// The factor between the noise seen and the error claimed.
const SAFETY: f64 = 4.0;

/// How a given derivative compares with finite differences.
pub(super) enum Finding {
    Agrees,
    Differs(Slope),
    /// The function is not finite even at the smallest steps.
    NotFinite,
}

/// A measured derivative.
#[derive(Clone, Copy)]
pub(super) struct Slope {
    pub(super) value: f64,
    pub(super) error: f64,
    /// The slope on the right less that on the left, where that does not shrink with the step.
    bend: Option<f64>,
}

impl Slope {
    /// The slopes to the left and right, if there is a kink and `given` lies between them.
    pub(super) fn kink_around(&self, given: f64) -> Option<(f64, f64)> {
        let half = self.bend? / 2.0;
        let between = (given - self.value).abs() <= 1.1 * half.abs() + self.error;
        between.then_some((self.value - half, self.value + half))
    }
}

/// The difference quotients at one step.
#[derive(Clone, Copy)]
struct Rung {
    step: f64,
    central: f64,
    /// The forward quotient less the backward one.
    bend: f64,
    /// The least that rounding can be expected to add to a value of the function.
    rounding: f64,
}

/// The central difference at a step of zero, from two rungs.
fn extrapolate(fine: Rung, coarse: Rung) -> f64 {
    fine.central + (fine.central - coarse.central) / ((coarse.step / fine.step).powi(2) - 1.0)
}

/// A function of one variable, and the point at which its slope is wanted.
pub(super) struct Axis<T, F> {
    f: F,
    at: T,
    value: f64,
}

impl<T: Scalar, F: FnMut(T) -> T> Axis<T, F> {
    /// `value` is `f(at)`.
    pub(super) fn new(f: F, at: T, value: f64) -> Self {
        Self { f, at, value }
    }

    /// Compares `given` with the slope, to a relative `tolerance`.
    pub(super) fn judge(mut self, given: f64, tolerance: f64) -> Finding {
        let epsilon = T::epsilon().widened();
        let size = self.at.abs().widened();
        let scale = self.scale();
        let allowed = tolerance * given.abs();

        // The textbook step settles most entries. It cannot confirm a zero: it may just be too small.
        let textbook = self.rung(scale * epsilon.cbrt());
        if textbook.is_some_and(|rung| (rung.central - given).abs() < allowed) {
            return Finding::Agrees;
        }

        let mut rungs = Vec::new();
        let mut noise = 0.0_f64;
        let mut best: Option<Slope> = None;
        let mut step = scale * epsilon * FIRST_STEP;
        while step <= size.max(1.0) / 2.0 {
            let Some(rung) = self.rung(step) else { break };
            rungs.push(rung);
            step *= RATIO;
            if let [.., a, b, c] = rungs[..] {
                noise = noise.max((extrapolate(a, b) - extrapolate(b, c)).abs() * a.step);
            }
            if rungs.len() < WARM_UP + LOOKAHEAD + 2 {
                continue;
            }
            let top = &rungs[rungs.len() - LOOKAHEAD - 2..];
            let slope = estimate(top[0], top[1], noise);
            // So close a match is no accident, even where smaller steps were lost to cancellation.
            if slope.error < allowed && (slope.value - given).abs() < allowed {
                return Finding::Agrees;
            }
            best = Some(best.map_or(slope, |best| refine(best, slope)));
        }
        match best {
            None => Finding::NotFinite,
            Some(best) if (best.value - given).abs() <= allowed + best.error => Finding::Agrees,
            Some(best) => Finding::Differs(best),
        }
    }

    /// The slope, or NaN if the function is not finite nearby. It takes four calls where two steps agree.
    pub(super) fn measure(mut self) -> f64 {
        let step = T::epsilon().widened().cbrt();
        let guess = self.rung(RATIO * self.scale() * step).map_or(f64::NAN, |rung| rung.central);
        match self.judge(guess, step / 100.0) {
            Finding::Agrees => guess,
            Finding::Differs(slope) => slope.value,
            Finding::NotFinite => f64::NAN,
        }
    }

    /// The size that steps are relative to.
    fn scale(&self) -> f64 {
        if self.at.is_normal() { self.at.abs().widened() } else { 1.0 }
    }

    /// The quotients at about this step, if they are finite.
    fn rung(&mut self, step: f64) -> Option<Rung> {
        let size = self.at.abs();
        let exact_step = (size + T::narrowed(step)) - size;
        let above = (self.f)(self.at + exact_step).widened();
        let below = (self.f)(self.at - exact_step).widened();
        let step = exact_step.widened();
        let (forward, backward) = ((above - self.value) / step, (self.value - below) / step);
        let from_input = size.widened() * forward.abs().max(backward.abs());
        let rung = Rung {
            step,
            central: (above - below) / (2.0 * step),
            bend: forward - backward,
            rounding: T::epsilon().widened() * (above.abs().max(below.abs()) + from_input),
        };
        (rung.central.is_finite() && rung.bend.is_finite()).then_some(rung)
    }
}

/// What two neighbouring rungs say about the slope.
fn estimate(fine: Rung, coarse: Rung, noise: f64) -> Slope {
    let error = SAFETY * noise.max(fine.rounding) / fine.step;
    let shrinkage = coarse.bend - fine.bend;
    let kink = fine.bend.abs() > (100.0 * error).max(20.0 * shrinkage.abs());
    Slope {
        value: extrapolate(fine, coarse),
        error,
        bend: kink.then(|| fine.bend - shrinkage / (coarse.step / fine.step - 1.0)),
    }
}

/// `best`, improved by an estimate from larger steps if that is sharper and does not contradict it.
fn refine(best: Slope, next: Slope) -> Slope {
    let consistent = (next.value - best.value).abs() <= best.error + next.error;
    // Cancellation makes a function flat at small steps. Where it is truly flat, a kink ends that.
    let was_rounded_away = best.value == 0.0 && next.bend.is_none() && next.error < 1e-3 * next.value.abs();
    if (consistent && next.error < best.error) || was_rounded_away {
        Slope { bend: next.bend.or(best.bend), ..next }
    } else {
        best
    }
}
