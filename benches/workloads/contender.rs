//! The things that are timed, and those of them that run in this process.

use std::hint::black_box;
use std::time::Instant;

use crate::Result;
use crate::workload::{Inputs, Workload};

/// One way to compute a workload's value and, but for the plain function, its gradient.
pub trait Contender {
    /// Makes this many calls, each of which overwrites `gradient`.
    fn run(&mut self, calls: u64, gradient: &mut [f64]) -> Result<Run>;
}

/// The outcome of a batch of calls.
pub struct Run {
    pub seconds: f64,
    pub value: f64,
}

struct Local<'a, F> {
    inputs: &'a Inputs,
    call: F,
}

impl<F: Fn(&Inputs, &mut [f64]) -> f64> Contender for Local<'_, F> {
    fn run(&mut self, calls: u64, gradient: &mut [f64]) -> Result<Run> {
        let mut value = f64::NAN;
        let start = Instant::now();
        for _ in 0..calls {
            value = black_box((self.call)(black_box(self.inputs), black_box(&mut *gradient)));
        }
        Ok(Run { seconds: start.elapsed().as_secs_f64(), value })
    }
}

/// A contender that calls `call` on `inputs`.
pub fn local<'a>(inputs: &'a Inputs, call: impl Fn(&Inputs, &mut [f64]) -> f64 + 'a) -> Box<dyn Contender + 'a> {
    Box::new(Local { inputs, call })
}

/// The hand-written gradient, compiled for each instruction set that this CPU has.
///
/// Enzyme is built for this CPU and Paladium picks its instructions at run time, so the
/// hand-written gradient gets the same chance.
pub fn by_hand<W: Workload>(inputs: &Inputs) -> Vec<Box<dyn Contender + '_>> {
    let mut builds = vec![local(inputs, W::by_hand)];
    builds.extend(wide_builds::<W>(inputs));
    builds
}

#[cfg(target_arch = "x86_64")]
fn wide_builds<W: Workload>(inputs: &Inputs) -> Vec<Box<dyn Contender + '_>> {
    let mut builds = Vec::new();
    macro_rules! build_for {
        ($($feature:tt),+) => {
            if $(is_x86_feature_detected!($feature))&&+ {
                $(#[target_feature(enable = $feature)])+
                fn build<W: Workload>(inputs: &Inputs, gradient: &mut [f64]) -> f64 {
                    W::by_hand(inputs, gradient)
                }
                // SAFETY: the CPU has every feature that `build` enables.
                builds.push(local(inputs, |inputs, gradient| unsafe { build::<W>(inputs, gradient) }));
            }
        };
    }
    build_for!("avx2", "fma");
    build_for!("avx512f", "avx512dq", "avx512vl");
    builds
}

#[cfg(not(target_arch = "x86_64"))]
fn wide_builds<W: Workload>(_: &Inputs) -> Vec<Box<dyn Contender + '_>> {
    Vec::new()
}
