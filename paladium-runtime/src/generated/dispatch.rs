//! Runs a sweep with the widest vector instructions that the CPU has.

/// Calls `sweep`, which must be `#[inline(always)]` to be compiled for the CPU's features.
///
/// No feature changes a result, since Rust never fuses or reorders floating-point arithmetic.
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
