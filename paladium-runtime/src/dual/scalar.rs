//! What generated code asks of a float, so that a derivative can itself run on duals.

use core::any::Any;

use bytemuck::{Pod, Zeroable};

use super::Dual;
use crate::generated::{Blank, Floats, FromFloat, Primitive, Real, Record, cast};
use crate::{Differentiable, Scalar, Tangent, prim};

impl<T: Scalar> Scalar for Dual<T> {
    #[inline(always)]
    fn narrowed(value: f64) -> Self {
        Dual::constant(T::narrowed(value))
    }

    #[inline(always)]
    #[track_caller]
    fn widened(self) -> f64 {
        self.value_of_constant().widened()
    }

    #[inline(always)]
    fn widened_value(self) -> f64 {
        self.value.widened_value()
    }
}

/// The visits hand out plain floats, so they panic unless the dual is a constant.
impl<T: Scalar> Differentiable for Dual<T> {
    type Tangent = Self;

    #[inline]
    fn zero_tangent(&self) -> Self {
        Dual::constant(T::zero())
    }

    #[inline]
    fn visit_floats(&self, visit: &mut impl FnMut(f64)) {
        self.value_of_constant().visit_floats(visit);
    }

    #[inline]
    fn visit_floats_mut(&mut self, visit: &mut impl FnMut(&mut f64)) {
        self.value_of_constant();
        self.value.visit_floats_mut(visit);
    }

    #[inline(always)]
    fn has_floats_of(&self, other: &Self) -> bool {
        self.value.has_floats_of(&other.value) && self.slope.has_floats_of(&other.slope)
    }
}

impl<T: Scalar> Tangent for Dual<T> {
    type Content = Floats;

    #[inline(always)]
    fn empty_tangent() -> Self {
        Dual::new(T::empty_tangent(), T::empty_tangent())
    }

    #[inline(always)]
    fn add_tangent(&mut self, other: Self) {
        *self += other;
    }

    #[inline(always)]
    fn scale_tangent(&mut self, factor: impl Scalar) {
        *self = prim::chain(*self, cast(factor));
    }

    /// The slope is an entry too: an adjoint is zero, or finite, only if both parts are.
    #[inline(always)]
    fn tangent_bits(&self, bits: impl Fn(f64) -> u64 + Copy) -> u64 {
        self.value.tangent_bits(bits) | self.slope.tangent_bits(bits)
    }
}

impl<T: Scalar> Primitive for Dual<T> {
    type Bare = Self;
    type Class = Real;

    #[inline(always)]
    fn bare_value(&self) -> Self {
        *self
    }

    #[track_caller]
    fn before_conversion(&self, is_differentiated: bool) {
        // Even if it is a constant, its adjoint would come back through the other type with no slope.
        assert!(
            !is_differentiated,
            "a differentiated `Dual` is being converted with `to_f64`, `to_f32` or `from`, which would lose a slope; \
             keep it in the generic float type"
        );
        self.widened();
    }
}

impl<T: Scalar> FromFloat for Dual<T> {
    #[inline(always)]
    fn from_any_float(value: impl Scalar) -> Self {
        (&value as &dyn Any).downcast_ref().copied().unwrap_or_else(|| Dual::narrowed(value.widened()))
    }
}

impl<T: Scalar> Blank for Dual<T> {
    #[inline(always)]
    fn blank_value() -> Self {
        Dual::new(T::blank_value(), T::blank_value())
    }
}

impl<T: Scalar> Record for Dual<T> {
    const WORDS: usize = 2 * T::WORDS;

    #[inline(always)]
    fn write_words(self, words: &mut [u64]) {
        (self.value, self.slope).write_words(words);
    }

    #[inline(always)]
    fn read_words(words: &[u64]) -> Self {
        let (value, slope) = Record::read_words(words);
        Dual::new(value, slope)
    }
}

// SAFETY: both fields may be all zero bits.
unsafe impl<T: Zeroable> Zeroable for Dual<T> {}

// SAFETY: a `repr(C)` struct of two fields of one `Pod` type has no padding, and any bits are a value of it.
unsafe impl<T: Pod> Pod for Dual<T> {}
