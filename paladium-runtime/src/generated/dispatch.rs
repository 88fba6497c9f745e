//! Runs a sweep with AVX2 if the CPU has it.

/// Calls `sweep`, which must be `#[inline(always)]` to be compiled for the CPU's features.
///
/// AVX-512 is not used: LLVM then leaves loops of up to 32 items to their scalar remainder, which costs more than
/// long loops gain. No feature changes a result, since Rust never fuses or reorders floating-point arithmetic.
#[inline(always)]
pub fn dispatch<R>(sweep: impl FnOnce() -> R) -> R {
    #[cfg(all(target_arch = "x86_64", not(debug_assertions), not(target_feature = "avx2")))]
    {
        #[target_feature(enable = "avx2,fma")]
        fn with_avx2<R>(sweep: impl FnOnce() -> R) -> R {
            sweep()
        }

        if std::arch::is_x86_feature_detected!("avx2") && std::arch::is_x86_feature_detected!("fma") {
            // SAFETY: the CPU has the features that the function is compiled for.
            return unsafe { with_avx2(sweep) };
        }
    }
    sweep()
}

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
