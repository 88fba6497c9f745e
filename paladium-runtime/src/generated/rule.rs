//! What stands between the call contract and a custom rule.

use alloc::format;
use alloc::vec::Vec;

use super::matrices::unit;
use super::{Chooser, Mode, Witness, take};
pub use crate::check::estimate_vjp;
use crate::{Differentiable, Parameters, Scalar, Tangent};

/// What a slot points to, when the gradient that goes into it is a `D`.
pub trait Buffer<D> {
    /// A copy of its contents.
    fn copy_all(&self) -> D;

    /// Its contents, which become zero.
    fn take_all(&mut self) -> D;

    /// Adds `term`.
    fn add_all(&mut self, term: D);
}

impl<D: Tangent> Buffer<D> for D {
    #[inline(always)]
    fn copy_all(&self) -> D {
        self.clone()
    }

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
    fn copy_all(&self) -> Vec<D> {
        self.to_vec()
    }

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

/// Each of the `factors` times a slope of the elementwise `function`, in the shape of `zero`.
pub fn elementwise<T: Scalar, D: Tangent>(
    mode: impl Mode,
    function: &str,
    slope: impl Fn(T, T) -> T,
    (x, y, factors): (&(impl Differentiable + ?Sized), &impl Differentiable, &impl Tangent),
    zero: &D,
) -> D {
    let (inputs, outputs) = (x.to_flat(), y.to_flat());
    assert!(
        inputs.len() == outputs.len(),
        "`{function}` is not elementwise: it made {} floats from {}",
        outputs.len(),
        inputs.len(),
    );
    let mut adjoints = factors.to_flat();
    adjoints.resize(inputs.len(), 0.0);
    for ((adjoint, x), y) in adjoints.iter_mut().zip(inputs).zip(outputs) {
        *adjoint = mode.chain(*adjoint, slope(T::narrowed(x), T::narrowed(y)).widened());
    }
    let mut gradient = zero.clone();
    gradient.unflatten(&adjoints);
    gradient
}

/// Each of the `factors` times the dot of a slope of an elementwise function, in the shape of `zero`.
pub fn bend<T: Scalar, D: Tangent>(
    mode: impl Mode,
    slope_dot: impl Fn([T; 4]) -> T,
    (x, y): (&(impl Differentiable + ?Sized), &impl Differentiable),
    (dx, dy): (&impl Tangent, &impl Tangent),
    factors: &impl Tangent,
    zero: &D,
) -> D {
    let (points, mut terms) = ([x.to_flat(), y.to_flat(), dx.to_flat(), dy.to_flat()], factors.to_flat());
    for (at, term) in terms.iter_mut().enumerate() {
        *term = mode.chain(*term, slope_dot(points.each_ref().map(|entries| T::narrowed(entries[at]))).widened());
    }
    let mut bend = zero.clone();
    bend.unflatten(&terms);
    bend
}

/// Replaces the contents of `buffer`.
#[inline(always)]
pub fn overwrite<D>(buffer: &mut (impl Buffer<D> + ?Sized), contents: D) {
    buffer.take_all();
    buffer.add_all(contents);
}

/// The transpose of the linear map `apply`, on `weights`. The result has the shape of `zero`, and each of its entries
/// takes a call.
pub fn transposed<D: Tangent, R: Tangent>(mode: impl Mode, zero: &D, weights: &R, mut apply: impl FnMut(D) -> R) -> D {
    let (weights, mut result, mut at) = (weights.to_flat(), zero.clone(), 0);
    result.visit_floats_mut(&mut |entry| {
        let slopes = apply(unit(zero, at)).to_flat();
        let (found, expected) = (slopes.len(), weights.len());
        assert!(found == expected, "a rule is wrong: it gave {found} floats where there should be {expected}");
        *entry = slopes.into_iter().zip(&weights).map(|(slope, &weight)| mode.chain(weight, slope)).sum();
        at += 1;
    });
    result
}

/// Panics unless the dot that the rule of `function` gave has the shape of `zero`.
#[inline(always)]
pub fn checked_dot<D: Tangent>(dot: D, zero: &D, function: &str) -> D {
    if let Some(mismatch) = dot.tangent_mismatch(zero) {
        panic!("the rule of `{function}` is wrong: {}", mismatch.between("its derivative", "the output"));
    }
    dot
}

/// Something that a sweep needs and a function may not have.
pub trait Lack {
    /// Whether it is missing.
    const IS_MISSING: bool;
    /// Whether the sweep can do without it, if the user has not asked for that sweep by name.
    const HAS_DETOUR: bool;
    /// The error.
    const MESSAGE: &str;
}

/// Fails the build if it is ever called and `L` is missing. Being generic and never inlined, it is only evaluated then.
#[inline(never)]
pub fn demand<L: Lack, C: Chooser>(_: Witness<C>) {
    const { assert!(!L::IS_MISSING || L::HAS_DETOUR && C::TAKES_ANY_RULE, "{}", L::MESSAGE) }
}
