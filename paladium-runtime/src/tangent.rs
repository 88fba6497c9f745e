//! The arithmetic of tangents.

use crate::generated::{Content, Empty, Floats, content_of};
use crate::prim::chain;

/// The type of a gradient: see [`Differentiable`](crate::Differentiable).
///
/// Inside a derivative, a part that is missing counts as zero. The methods have long names because they are
/// in scope on every generic float of the user's.
pub trait Tangent: Clone {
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
    fn scale_tangent(&mut self, factor: f64);

    /// The union of the `bits` of every entry: a test of them all that vectorises.
    #[doc(hidden)]
    fn tangent_bits(&self, bits: impl Fn(f64) -> u64 + Copy) -> u64;

    /// The first two lengths that differ between this tangent and `other`.
    #[doc(hidden)]
    fn tangent_mismatch(&self, _other: &Self) -> Option<(usize, usize)> {
        None
    }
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
            fn scale_tangent(&mut self, factor: f64) {
                *self = chain(f64::from(*self), factor) as $float;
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
        fn scale_tangent(&mut self, factor: f64) {
            self.iter_mut().for_each(|part| part.scale_tangent(factor));
        }

        #[inline(always)]
        fn tangent_bits(&self, bits: impl Fn(f64) -> u64 + Copy) -> u64 {
            self.iter().fold(0, |found, part| found | part.tangent_bits(bits))
        }

        fn tangent_mismatch(&self, other: &Self) -> Option<(usize, usize)> {
            let lens = (self.iter().len(), other.iter().len());
            if lens.0 != lens.1 {
                return Some(lens);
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
    fn scale_tangent(&mut self, _: f64) {}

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
            fn scale_tangent(&mut self, factor: f64) {
                $(self.$at.scale_tangent(factor);)+
            }

            #[inline(always)]
            fn tangent_bits(&self, bits: impl Fn(f64) -> u64 + Copy) -> u64 {
                $(self.$at.tangent_bits(bits))|+
            }

            fn tangent_mismatch(&self, other: &Self) -> Option<(usize, usize)> {
                None$(.or_else(|| self.$at.tangent_mismatch(&other.$at)))+
            }
        }
    };
}
crate::generated::for_tuples!(tuple);
