//! The sets of instructions that a sweep is compiled for, and the choice between them.

use core::sync::atomic::{AtomicU8, Ordering};

use super::vector::{Doubles, One, Two, Vector};

/// Proves that the CPU has a set of instructions.
///
/// # Safety
///
/// The vectors are laid out as arrays of their items, and a CPU on which the implementer exists can work on them.
pub unsafe trait Path: Copy + Send + Sync {
    /// Eight `f64`s.
    type Doubles: Doubles;
    /// Eight `f32`s.
    type Singles: Vector<Item = f32>;
    /// One `f64`.
    type Double: Doubles;

    /// Calls `sweep`, which must be `#[inline(always)]` to be compiled for these instructions.
    fn run<R>(self, sweep: impl FnOnce() -> R) -> R;
}

/// What every CPU of the target has.
#[derive(Clone, Copy)]
pub struct Portable;

type Plain<T> = One<T, { cfg!(any(target_arch = "aarch64", target_feature = "fma")) }>;

// SAFETY: these are plain floats, in transparent wrappers.
unsafe impl Path for Portable {
    type Doubles = Two<Two<Two<Plain<f64>>>>;
    type Singles = Two<Two<Two<Plain<f32>>>>;
    type Double = Plain<f64>;

    #[inline(always)]
    fn run<R>(self, sweep: impl FnOnce() -> R) -> R {
        sweep()
    }
}

macro_rules! paths {
    ($($(#[$doc:meta])* $name:ident: $doubles:ty, [$($feature:tt)+];)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        #[cfg(target_arch = "x86_64")]
        pub struct $name(());

        /// Another architecture has the portable path alone.
        #[cfg(not(target_arch = "x86_64"))]
        pub type $name = Portable;

        // SAFETY: it is only made once the features are detected, and the vectors are registers in transparent wrappers.
        #[cfg(target_arch = "x86_64")]
        unsafe impl Path for $name {
            type Doubles = $doubles;
            type Singles = super::x86::F32x8;
            type Double = One<f64, true>;

            #[inline(always)]
            fn run<R>(self, sweep: impl FnOnce() -> R) -> R {
                $(#[target_feature(enable = $feature)])+
                fn with_features<R>(sweep: impl FnOnce() -> R) -> R {
                    sweep()
                }
                // SAFETY: `self` proves that the CPU has them.
                unsafe { with_features(sweep) }
            }
        }

        #[cfg(target_arch = "x86_64")]
        impl $name {
            pub(super) fn detect() -> Option<Self> {
                #[cfg(feature = "std")]
                return ($(std::arch::is_x86_feature_detected!($feature))&&+).then_some($name(()));
                #[cfg(not(feature = "std"))]
                cfg!(all($(target_feature = $feature),+)).then_some($name(()))
            }
        }
    )*};
}
paths! {
    /// AVX2 and FMA.
    Avx2: Two<super::x86::F64x4>, ["avx2" "fma"];
    /// Those, and AVX-512.
    Avx512: super::x86::F64x8, ["avx2" "fma" "avx512f" "avx512dq" "avx512vl"];
}

/// The paths' names, from the narrowest.
const NAMES: [&str; 3] = ["portable", "avx2", "avx512"];

/// AVX2, if the CPU has it and it is allowed.
#[inline(always)]
pub fn avx2() -> Option<Avx2> {
    #[cfg(target_arch = "x86_64")]
    return (allowed() > 1).then_some(Avx2(()));
    #[cfg(not(target_arch = "x86_64"))]
    None
}

/// AVX-512, if the CPU has it and it is allowed.
#[inline(always)]
pub fn avx512() -> Option<Avx512> {
    #[cfg(target_arch = "x86_64")]
    return (allowed() > 2).then_some(Avx512(()));
    #[cfg(not(target_arch = "x86_64"))]
    None
}

/// The name of the widest path that may be taken.
pub fn widest_path() -> &'static str {
    NAMES[usize::from(allowed()) - 1]
}

/// How many of the paths may be taken.
#[inline(always)]
fn allowed() -> u8 {
    static ALLOWED: AtomicU8 = AtomicU8::new(0);

    #[cold]
    fn find() -> u8 {
        #[cfg(target_arch = "x86_64")]
        let detected = 1 + u8::from(Avx2::detect().is_some()) + u8::from(Avx512::detect().is_some());
        #[cfg(not(target_arch = "x86_64"))]
        let detected = 1;
        let allowed = detected.min(limit());
        ALLOWED.store(allowed, Ordering::Relaxed);
        allowed
    }

    match ALLOWED.load(Ordering::Relaxed) {
        0 => find(),
        known => known,
    }
}

/// How many of the paths the environment allows.
#[cfg(feature = "std")]
fn limit() -> u8 {
    const LIMIT: &str = "PALADIUM_VECTORS";
    let Some(limit) = std::env::var_os(LIMIT).filter(|limit| !limit.is_empty()) else { return u8::MAX };
    match NAMES.iter().position(|name| limit == *name) {
        Some(widest) => widest as u8 + 1,
        None => panic!("`{LIMIT}` is {limit:?}, but must be one of {NAMES:?}"),
    }
}

#[cfg(not(feature = "std"))]
fn limit() -> u8 {
    u8::MAX
}
