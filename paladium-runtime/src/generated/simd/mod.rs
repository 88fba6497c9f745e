//! Arithmetic on lanes, in the CPU's own vectors.
//!
//! LLVM would not keep plain arrays in vectors: it splits them, or vectorises the loop around them.

mod elementary;
mod path;
#[cfg(test)]
mod tests;
mod vector;
#[cfg(target_arch = "x86_64")]
mod x86;

use core::any::TypeId;
use core::ops::{Add, Div, Mul, Neg, Sub};

use super::lanes::{BATCH, WIDTH};
use bytemuck::{bytes_of, cast, cast_slice, cast_slice_mut};
pub use path::{Avx2, Avx512, Path, Portable, avx2, avx512, widest_path};
use vector::{Doubles, Vector};

use super::Mode;
use super::lanes::{Lane, Lanes, Spread};
use crate::{Scalar, Tangent, prim};

/// Computes on the path of a mode, and as exactly as that mode asks.
#[derive(Clone, Copy)]
pub struct Simd<M>(pub M);

/// An item of a slice that a function takes in lanes: a float that all share, or one for each.
pub trait LaneItem<T: Lane>: Spread<T> + Tangent + bytemuck::Pod {
    /// Adds each lane's adjoint to this tangent.
    fn add_lanes(&mut self, simd: Simd<impl Mode>, adjoints: Lanes<T>);

    /// Subtracts each lane's adjoint from this tangent.
    fn sub_lanes(&mut self, simd: Simd<impl Mode>, adjoints: Lanes<T>);

    /// Adds each of `adjoints` to one of the `items`.
    fn add_batch(items: &mut [Self], simd: Simd<impl Mode>, adjoints: &[Lanes<T>; BATCH]);

    /// Subtracts each of `adjoints` from one of the `items`.
    fn sub_batch(items: &mut [Self], simd: Simd<impl Mode>, adjoints: &[Lanes<T>; BATCH]);
}

/// The methods for one sign, on an item that all lanes share or on one that has lanes.
macro_rules! accumulations {
    (shared $one:ident $batch:ident $operator:ident) => {
        #[inline(always)]
        fn $one(&mut self, simd: Simd<impl Mode>, adjoints: Lanes<T>) {
            *self = self.$operator(simd.total(adjoints));
        }

        #[inline(always)]
        fn $batch(items: &mut [T], simd: Simd<impl Mode>, adjoints: &[Lanes<T>; BATCH]) {
            let totals = simd.totals(*adjoints);
            for at in 0..BATCH {
                items[at] = items[at].$operator(totals[at]);
            }
        }
    };
    (in_lanes $one:ident $batch:ident $operator:ident) => {
        #[inline(always)]
        fn $one(&mut self, simd: Simd<impl Mode>, adjoints: Self) {
            *self = simd.$operator(*self, adjoints);
        }

        #[inline(always)]
        fn $batch(items: &mut [Self], simd: Simd<impl Mode>, adjoints: &[Self; BATCH]) {
            for at in 0..BATCH {
                items[at].$one(simd, adjoints[at]);
            }
        }
    };
}

impl<T: Scalar> LaneItem<T> for T {
    accumulations!(shared add_lanes add_batch add);
    accumulations!(shared sub_lanes sub_batch sub);
}

impl<T: Scalar> LaneItem<T> for Lanes<T> {
    accumulations!(in_lanes add_lanes add_batch add);
    accumulations!(in_lanes sub_lanes sub_batch sub);
}

/// Whether lanes of `T` fit in a few vectors, as those of a dual number do not.
#[inline(always)]
pub fn suits_lanes<T: Scalar>() -> bool {
    TypeId::of::<T>() == TypeId::of::<f64>() || TypeId::of::<T>() == TypeId::of::<f32>()
}

/// Whether a `T` that suits lanes is `f64`. Of a branch on a constant, rustc compiles only one side.
const fn is_double<T>() -> bool {
    size_of::<T>() == size_of::<f64>()
}

/// Floats as a vector, or a vector as its floats.
///
/// # Safety
///
/// One type is a vector of a path that exists, and the other is floats alone.
#[inline(always)]
unsafe fn recast<A: Copy, B>(value: A) -> B {
    if const { size_of::<A>() != size_of::<B>() } {
        unreachable!("only floats that suit lanes run in them");
    }
    // SAFETY: the sizes agree, and any bits are floats.
    unsafe { core::mem::transmute_copy(&value) }
}

/// `$body`, where each operand is lanes of `T` as a vector. With `-> Lanes`, so is the result.
macro_rules! in_vectors {
    (|$($operand:ident),+| -> Lanes $body:block) => {
        // SAFETY: the result is a vector of the mode's path.
        in_vectors!(|$($operand),+| { let result = $body; unsafe { recast(result) } })
    };
    (|$($operand:ident),+| $body:expr) => {
        if const { is_double::<T>() } {
            // SAFETY: the mode holds its path.
            $(let $operand: <M::Path as Path>::Doubles = unsafe { recast($operand) };)+
            $body
        } else {
            // SAFETY: as above.
            $(let $operand: <M::Path as Path>::Singles = unsafe { recast($operand) };)+
            $body
        }
    };
}

macro_rules! operators {
    ($($name:ident($first:ident $(, $second:ident)?)),*) => {$(
        #[doc = concat!("`", stringify!($name), "` in each lane.")]
        #[inline(always)]
        pub fn $name<T: Scalar>(self, $first: Lanes<T> $(, $second: Lanes<T>)?) -> Lanes<T> {
            in_vectors!(|$first $(, $second)?| -> Lanes { $first.$name($($second)?) })
        }
    )*};
}

macro_rules! functions {
    ($($name:ident($($x:ident),+);)*) => {$(
        #[doc = concat!("`", stringify!($name), "` in each lane.")]
        #[inline(always)]
        pub fn $name<T: Scalar>(self, $($x: Lanes<T>),+) -> Lanes<T> {
            if M::IS_FAST {
                let (result, is_ordinary) = elementary::$name(series::<T>(), [$(self.widened($x)),+]);
                let mut result = self.narrowed(result);
                if !is_ordinary {
                    result = super::rarely(move || Lanes::from_fn(|lane| prim::$name($($x[lane]),+)));
                }
                return result;
            }
            let mut result = Lanes::from_fn(|_| T::zero());
            for lane in 0..WIDTH {
                let is_idle = lane > 0 $(&& bytes_of(&$x[lane]) == bytes_of(&$x[0]))+;
                result[lane] = if is_idle { result[0] } else { prim::$name($($x[lane]),+) };
            }
            result
        }
    )*};
}

#[inline(always)]
fn series<T: Scalar>() -> &'static elementary::Series {
    if const { is_double::<T>() } { &elementary::DOUBLE } else { &elementary::SINGLE }
}

/// Every `T` here [`suits_lanes`].
#[allow(clippy::should_implement_trait, reason = "the operands come after the proof")]
impl<M: Mode> Simd<M> {
    operators!(add(a, b), sub(a, b), mul(a, b), div(a, b), neg(x));

    /// `c + a * b` in each lane. Doubles are rounded once if the CPU can do that.
    #[inline(always)]
    pub fn add_product<T: Scalar>(self, a: Lanes<T>, b: Lanes<T>, c: Lanes<T>) -> Lanes<T> {
        if const { !is_double::<T>() } {
            return self.add(self.mul(a, b), c);
        }
        self.narrowed(self.widened(a).mul_add(self.widened(b), self.widened(c)))
    }

    /// `c - a * b`, likewise.
    #[inline(always)]
    pub fn sub_product<T: Scalar>(self, a: Lanes<T>, b: Lanes<T>, c: Lanes<T>) -> Lanes<T> {
        self.add_product(self.neg(a), b, c)
    }

    functions! {
        exp(x);
        ln(x);
        sin(x);
        cos(x);
        tanh(x);
        powf(x, p);
        sigmoid(x);
        softplus(x);
    }

    /// `fast_math`'s `tanh` of one number, which may be of any type.
    #[inline(always)]
    pub(super) fn one_tanh<T: Scalar>(self, x: T) -> T {
        if !suits_lanes::<T>() {
            return prim::tanh(x);
        }
        // SAFETY: the mode holds its path.
        let double: <M::Path as Path>::Double = unsafe { recast(x.widened()) };
        let (result, is_number) = elementary::tanh(series::<T>(), [double]);
        if is_number { T::narrowed(result.total()) } else { x }
    }

    /// The slope of `tanh` at `x`, where it is `y`.
    #[inline(always)]
    pub fn tanh_slope<T: Scalar>(self, x: Lanes<T>, y: Lanes<T>) -> Lanes<T> {
        if M::IS_FAST {
            return self.sub(T::one().spread(), self.mul(y, y));
        }
        Lanes::from_fn(|lane| prim::tanh_slope(x[lane], y[lane]))
    }

    /// The slope of `sigmoid` at `x`, where it is `y`.
    #[inline(always)]
    pub fn sigmoid_slope<T: Scalar>(self, x: Lanes<T>, y: Lanes<T>) -> Lanes<T> {
        if M::IS_FAST {
            return self.mul(y, self.sub(T::one().spread(), y));
        }
        Lanes::from_fn(|lane| prim::sigmoid_slope(x[lane], y[lane]))
    }

    /// The sum of the lanes, added by halves.
    #[inline(always)]
    pub fn total<T: Scalar>(self, x: Lanes<T>) -> T {
        in_vectors!(|x| cast(x.total()))
    }

    /// The totals of a batch.
    #[inline(always)]
    fn totals<T: Scalar>(self, [a, b, c, d]: [Lanes<T>; BATCH]) -> [T; BATCH] {
        in_vectors!(|a, b, c, d| cast(Vector::totals([a, b, c, d])))
    }

    /// Adds the first `len` of `terms` to `sum` in order, or under `fast_math` to `parts`. Returns the parts.
    #[inline(always)]
    pub fn add_terms<T: Scalar>(self, sum: &mut T, parts: Lanes<T>, terms: Lanes<T>, len: usize) -> Lanes<T> {
        if M::IS_FAST {
            return self.add(parts, self.busy(terms, len));
        }
        for lane in 0..len {
            *sum += terms[lane];
        }
        parts
    }

    /// The `items`, of which there are from one to eight. The idle lanes repeat the first.
    #[inline(always)]
    pub fn load<T: Scalar>(self, items: &[T]) -> Lanes<T> {
        self.filled(items[0].spread(), items)
    }

    /// Writes the first lanes to `items`.
    #[inline(always)]
    pub fn store<T: Scalar>(self, items: &mut [T], x: Lanes<T>) {
        in_vectors!(|x| x.spill(cast_slice_mut(items)))
    }

    /// The first `len` lanes, and in the others what adds nothing.
    #[inline(always)]
    pub fn busy<T: Scalar>(self, x: Lanes<T>, len: usize) -> Lanes<T> {
        if len >= WIDTH { x } else { self.filled(T::neg_zero().spread(), &cast_slice(&[x])[..len]) }
    }

    #[inline(always)]
    fn filled<T: Scalar>(self, x: Lanes<T>, items: &[T]) -> Lanes<T> {
        in_vectors!(|x| -> Lanes { x.filled(cast_slice(items)) })
    }

    #[inline(always)]
    fn widened<T: Scalar>(self, x: Lanes<T>) -> <M::Path as Path>::Doubles {
        // SAFETY: the mode holds its path.
        unsafe { if const { is_double::<T>() } { recast(x) } else { recast(Lanes::from_fn(|lane| x[lane].widened())) } }
    }

    #[inline(always)]
    fn narrowed<T: Scalar>(self, x: <M::Path as Path>::Doubles) -> Lanes<T> {
        // SAFETY: it is a vector of that path.
        let x: Lanes<f64> = unsafe { recast(x) };
        if const { is_double::<T>() } { cast(x) } else { Lanes::from_fn(|lane| T::narrowed(x[lane])) }
    }
}
