//! What every workload provides, and the inputs that all its gradients share.

use paladium::Differentiable;

/// One workload's inputs, flat, so that the very same numbers can be sent to the Enzyme programs.
pub struct Inputs {
    /// The dimensions that the lengths below do not give away.
    pub sizes: Vec<usize>,
    /// What the function is differentiated in.
    pub active: Vec<f64>,
    /// What it is not.
    pub data: Vec<f64>,
}

/// Overwrites a gradient, and returns the value.
pub type Gradient = fn(&Inputs, &mut [f64]) -> f64;

/// A function, with its gradient by Paladium and by hand.
///
/// Both gradients overwrite `gradient`, laid out like `inputs.active`, and return the value.
pub trait Workload: 'static {
    /// The name on the command line, and of the C++ file in `benches/enzyme`.
    const NAME: &str;

    /// The generated `value_and_grad_into` of a function with `fast_math` that only calls the plain one.
    const FAST_MATH: Option<Gradient> = None;

    /// Inputs that take about `scale` times the usual work.
    fn inputs(scale: f64, random: &mut Random) -> Inputs;

    /// The length of `gradient`. A workload of Jacobians fills it with those instead.
    fn derivatives(inputs: &Inputs) -> usize {
        inputs.active.len()
    }

    /// The plain function.
    fn function(inputs: &Inputs) -> f64;

    /// The generated `value_and_grad_into`.
    fn paladium(inputs: &Inputs, gradient: &mut [f64]) -> f64;

    /// The generated `hvp`, along the active inputs themselves, if the function has a Hessian.
    fn hvp(_inputs: &Inputs) -> Option<impl Differentiable> {
        None::<()>
    }

    /// The adjoint of the same algorithm, written by hand.
    ///
    /// It and what it calls are `#[inline(always)]`, so that it can be compiled once for each
    /// instruction set.
    fn by_hand(inputs: &Inputs, gradient: &mut [f64]) -> f64;
}

/// `usual` times `scale`, and at least 2.
pub fn scaled(usual: usize, scale: f64) -> usize {
    ((usual as f64 * scale).round() as usize).max(2)
}

/// A linear congruential generator that always starts from the same seed.
pub struct Random(u64);

impl Random {
    pub fn seeded() -> Self {
        Self(2024)
    }

    /// `count` numbers, uniform between `low` and `high`.
    pub fn uniform(&mut self, count: usize, low: f64, high: f64) -> Vec<f64> {
        let mut next = || {
            self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (self.0 >> 11) as f64 / (1u64 << 53) as f64
        };
        (0..count).map(|_| low + (high - low) * next()).collect()
    }
}
