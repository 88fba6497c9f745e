//! The arithmetic of tangents.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::Debug;

use crate::generated::{Content, Empty, Floats, content_of};
use crate::prim::chain;
use crate::{Differentiable, Scalar};

/// The type of a gradient: see [`Differentiable`].
///
/// A tangent is its own tangent, so it has the methods of [`Parameters`](crate::Parameters) too.
// Inside a derivative, a part that is missing counts as zero. The methods have long names because they are in scope
// on every generic float of the user's.
pub trait Tangent: Differentiable<Tangent = Self> + Clone + Debug + PartialEq {
    /// Adds `factor` times `other`.
    ///
    /// # Panics
    ///
    /// If the two differ in a length or a variant, unless one of them is all zero.
    #[inline]
    #[track_caller]
    fn add_scaled(&mut self, other: &Self, factor: impl Scalar) {
        let mut term = other.clone();
        term.scale_by(factor);
        add_checked(self, term);
    }

    /// Multiplies every entry by `factor`. Zero times infinity is zero.
    #[inline]
    fn scale_by(&mut self, factor: impl Scalar) {
        self.scale_tangent(factor.widened());
    }

    /// Whether it has room for a derivative.
    #[doc(hidden)]
    type Content: Content;

    /// A zero with no shape yet. Its floats are `-0.0`, which the optimiser can drop from a sum.
    #[doc(hidden)]
    fn empty_tangent() -> Self;

    /// Adds `other`, growing to its shape.
    #[doc(hidden)]
    fn add_tangent(&mut self, other: Self);

    /// Multiplies by `factor`, where a zero beats an infinity.
    #[doc(hidden)]
    fn scale_tangent(&mut self, factor: impl Scalar);

    /// The union of the `bits` of every entry: a test of them all that vectorises.
    #[doc(hidden)]
    fn tangent_bits(&self, bits: impl Fn(f64) -> u64 + Copy) -> u64;

    /// The first difference in shape between this tangent and `other`.
    #[doc(hidden)]
    fn tangent_mismatch(&self, _other: &Self) -> Option<Mismatch> {
        None
    }
}

/// Where two tangents differ in shape.
#[derive(Clone, Copy)]
pub enum Mismatch {
    /// The lengths of a sequence in each. An `Option` has length 0 or 1.
    Lengths(usize, usize),
    /// The variants of an enum in each.
    Variants(&'static str, &'static str),
}

impl Mismatch {
    /// The difference in words, given what to call the two tangents.
    pub fn between(self, first: &str, second: &str) -> String {
        match self {
            Mismatch::Lengths(a, b) => format!("{first} has {a} items where {second} has {b}"),
            Mismatch::Variants(a, b) => format!("{first} has the variant `{a}` where {second} has `{b}`"),
        }
    }
}

/// Whether every entry is zero.
#[inline(always)]
pub fn is_all_zero(tangent: &impl Tangent) -> bool {
    tangent.tangent_bits(|entry| u64::from(entry != 0.0)) == 0
}

/// `sum += term` for a user's tangents, whose shapes may be wrong.
#[inline(always)]
#[track_caller]
pub fn add_checked<D: Tangent>(sum: &mut D, term: D) {
    if let Some(mismatch) = sum.tangent_mismatch(&term) {
        assert!(is_all_zero(sum) || is_all_zero(&term), "{}", mismatch.between("one tangent", "the other"));
    }
    sum.add_tangent(term);
}

macro_rules! floats {
    ($($float:ty)*) => {$(
        impl Tangent for $float {
            type Content = Floats;

            #[inline(always)]
            fn empty_tangent() -> Self {
                -0.0
            }

            #[inline(always)]
            fn add_tangent(&mut self, other: Self) {
                *self += other;
            }

            #[inline(always)]
            fn scale_tangent(&mut self, factor: impl Scalar) {
                *self = chain(f64::from(*self), factor.widened_value()) as $float;
            }

            #[inline(always)]
            fn tangent_bits(&self, bits: impl Fn(f64) -> u64 + Copy) -> u64 {
                bits(f64::from(*self))
            }
        }
    )*};
}
floats!(f32 f64);

/// The methods that visit a collection's tangents alike, whatever holds them.
macro_rules! each_part {
    () => {
        type Content = D::Content;

        #[inline(always)]
        fn scale_tangent(&mut self, factor: impl Scalar) {
            self.iter_mut().for_each(|part| part.scale_tangent(factor));
        }

        #[inline(always)]
        fn tangent_bits(&self, bits: impl Fn(f64) -> u64 + Copy) -> u64 {
            self.iter().fold(0, |found, part| found | part.tangent_bits(bits))
        }

        fn tangent_mismatch(&self, other: &Self) -> Option<Mismatch> {
            let lens = (self.iter().len(), other.iter().len());
            if lens.0 != lens.1 {
                return Some(Mismatch::Lengths(lens.0, lens.1));
            }
            self.iter().zip(other).find_map(|(a, b)| a.tangent_mismatch(b))
        }
    };
}

impl<D: Tangent> Tangent for Vec<D> {
    #[inline(always)]
    fn empty_tangent() -> Self {
        Vec::new()
    }

    #[inline(always)]
    fn add_tangent(&mut self, mut other: Self) {
        if self.len() < other.len() {
            core::mem::swap(self, &mut other);
        }
        self.iter_mut().zip(other).for_each(|(sum, term)| sum.add_tangent(term));
    }

    each_part!();
}

impl<D: Tangent, const N: usize> Tangent for [D; N] {
    #[inline(always)]
    fn empty_tangent() -> Self {
        core::array::from_fn(|_| D::empty_tangent())
    }

    #[inline(always)]
    fn add_tangent(&mut self, mut other: Self) {
        for (sum, term) in self.iter_mut().zip(&mut other) {
            sum.add_tangent(crate::generated::take(term));
        }
    }

    each_part!();
}

impl<D: Tangent> Tangent for Option<D> {
    #[inline(always)]
    fn empty_tangent() -> Self {
        None
    }

    #[inline(always)]
    fn add_tangent(&mut self, other: Self) {
        if let Some(term) = other {
            self.get_or_insert_with(D::empty_tangent).add_tangent(term);
        }
    }

    each_part!();
}

impl Tangent for () {
    type Content = Empty;

    #[inline(always)]
    fn empty_tangent() {}

    #[inline(always)]
    fn add_tangent(&mut self, (): ()) {}

    #[inline(always)]
    fn scale_tangent(&mut self, _: impl Scalar) {}

    #[inline(always)]
    fn tangent_bits(&self, _: impl Fn(f64) -> u64 + Copy) -> u64 {
        0
    }
}

macro_rules! tuple {
    ($($part:ident $at:tt)+) => {
        impl<$($part: Tangent),+> Tangent for ($($part,)+) {
            type Content = content_of!($($part)+);

            #[inline(always)]
            fn empty_tangent() -> Self {
                ($($part::empty_tangent(),)+)
            }

            #[inline(always)]
            fn add_tangent(&mut self, other: Self) {
                $(self.$at.add_tangent(other.$at);)+
            }

            #[inline(always)]
            fn scale_tangent(&mut self, factor: impl Scalar) {
                $(self.$at.scale_tangent(factor);)+
            }

            #[inline(always)]
            fn tangent_bits(&self, bits: impl Fn(f64) -> u64 + Copy) -> u64 {
                $(self.$at.tangent_bits(bits))|+
            }

            fn tangent_mismatch(&self, other: &Self) -> Option<Mismatch> {
                None$(.or_else(|| self.$at.tangent_mismatch(&other.$at)))+
            }
        }
    };
}
crate::generated::for_tuples!(tuple);
