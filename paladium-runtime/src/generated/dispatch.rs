//! Runs a sweep with AVX2 if the CPU has it.

use super::{Path, avx2};

/// Calls `sweep`, which must be `#[inline(always)]` to be compiled for the CPU's features.
///
/// AVX-512 is only for `fast_math`: with it, LLVM leaves loops of up to 32 items to their scalar remainder, which costs more
/// than long loops gain. No feature changes a result, since Rust never fuses or reorders floating-point arithmetic.
#[inline(always)]
pub fn dispatch<R>(sweep: impl FnOnce() -> R) -> R {
    if const { cfg!(all(not(debug_assertions), not(target_feature = "avx2"))) }
        && let Some(path) = avx2()
    {
        return path.run(sweep);
    }
    sweep()
}

/// `$sweep`, where `$mode` is [`Tuned`](super::Tuned) for AVX2 if the CPU has it.
macro_rules! tuned {
    (|$mode:ident| $sweep:expr) => {
        match $crate::generated::avx2().map($crate::generated::Tuned::<_, false>) {
            Some($mode) => $crate::generated::Path::run(
                $mode.0,
                #[inline(always)]
                || $sweep,
            ),
            None => {
                let $mode = $crate::generated::Tuned::<_, false>($crate::generated::Portable);
                $sweep
            }
        }
    };
}
pub(crate) use tuned;

/// Passes a loop's slices to it as parameters, which tells LLVM that they do not overlap.
pub struct Disjoint<const ARITY: usize>;

macro_rules! disjoint {
    ($($slice:ident $at:tt)+) => {
        #[allow(non_snake_case, clippy::too_many_arguments, reason = "a loop has as many as it has")]
        impl Disjoint<{ [$($at),+].len() }> {
            /// Runs the loop.
            #[inline(always)]
            pub fn call<$($slice),+>($($slice: $slice,)+ body: impl FnOnce($($slice),+)) {
                body($($slice),+);
            }
        }
    };
}
super::for_tuples!(disjoint);
