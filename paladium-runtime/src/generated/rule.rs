//! What stands between the call contract and a custom rule.

use super::{Mode, take};
pub use crate::check::estimate_vjp;
use crate::{Differentiable, Parameters, Scalar, Tangent};

/// What a slot points to, when the gradient that goes into it is a `D`.
pub trait Buffer<D> {
    /// Its contents, which become zero.
    fn take_all(&mut self) -> D;

    /// Adds `term`.
    fn add_all(&mut self, term: D);
}

impl<D: Tangent> Buffer<D> for D {
    #[inline(always)]
    fn take_all(&mut self) -> D {
        take(self)
    }

    #[inline(always)]
    fn add_all(&mut self, term: D) {
        self.add_tangent(term);
    }
}

impl<D: Tangent> Buffer<Vec<D>> for [D] {
    #[inline(always)]
    fn take_all(&mut self) -> Vec<D> {
        self.iter_mut().map(take).collect()
    }

    #[inline(always)]
    fn add_all(&mut self, term: Vec<D>) {
        self.iter_mut().zip(term).for_each(|(sum, term)| sum.add_tangent(term));
    }
}

/// `adjoint` with every part that `zero` has. Inside a derivative parts may be missing, but a rule sees them all.
#[inline(always)]
pub fn filled<D: Tangent>(mut zero: D, adjoint: Option<D>) -> D {
    if let Some(adjoint) = adjoint {
        zero.add_tangent(adjoint);
    }
    zero
}

/// Adds what the rule of `function` gave for `parameter`, if it is wanted. It must have the shape of `zero`.
#[inline(always)]
pub fn deliver<D: Tangent>(
    buffer: Option<&mut (impl Buffer<D> + ?Sized)>,
    gradient: D,
    zero: &D,
    [function, parameter]: [&str; 2],
) {
    let Some(buffer) = buffer else { return };
    if let Some(mismatch) = gradient.tangent_mismatch(zero) {
        let difference = mismatch.between("its gradient", &format!("`{parameter}`"));
        panic!("the rule of `{function}` is wrong: {difference}");
    }
    buffer.add_all(gradient);
}

/// `slope`, which gives the derivative of an elementwise function from an input and its output.
#[inline(always)]
pub fn slope<T, F: Fn(T, T) -> T>(slope: F) -> F {
    slope
}

/// The gradient of the elementwise `function`.
pub fn elementwise<T: Scalar, X: Differentiable + ?Sized>(
    mode: impl Mode,
    function: &str,
    slope: impl Fn(T, T) -> T,
    (x, y, dy): (&X, &impl Differentiable, &impl Tangent),
) -> X::Tangent {
    let (inputs, outputs) = (x.to_flat(), y.to_flat());
    assert!(
        inputs.len() == outputs.len(),
        "`{function}` is not elementwise: it made {} floats from {}",
        outputs.len(),
        inputs.len(),
    );
    let mut adjoints = dy.to_flat();
    adjoints.resize(inputs.len(), 0.0);
    for ((adjoint, x), y) in adjoints.iter_mut().zip(inputs).zip(outputs) {
        *adjoint = mode.chain(*adjoint, slope(T::narrowed(x), T::narrowed(y)).widened());
    }
    let mut gradient = x.zero_tangent();
    gradient.unflatten(&adjoints);
    gradient
}

/// A function that has a rule for forward mode alone.
pub trait LacksVjp {
    /// The error for using it in reverse mode.
    const MESSAGE: &str;
}

/// Fails the build if it is ever called. Being generic and never inlined, it is only evaluated then.
#[inline(never)]
pub fn missing_vjp<F: LacksVjp, R>(_: impl Mode) -> R {
    const { panic!("{}", F::MESSAGE) }
}
