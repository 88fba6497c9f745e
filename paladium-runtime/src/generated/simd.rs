//! Arithmetic on lanes, in the CPU's own vectors.
//!
//! LLVM would not keep plain arrays in vectors: it splits them, or vectorises the loop around them.

use core::any::TypeId;

use super::lanes::{Lanes, Spread};
use crate::{Scalar, Tangent};

/// Proves that the CPU has the instructions for lanes.
#[derive(Clone, Copy)]
pub struct Simd(());

/// An item of a slice that a function takes in lanes: a float that all share, or one for each.
pub trait LaneItem<T>: Spread<T> + Tangent + bytemuck::Pod {
    /// Adds each lane's adjoint to this tangent.
    fn add_lanes(&mut self, simd: Simd, adjoints: Lanes<T>);

    /// Subtracts each lane's adjoint from this tangent.
    fn sub_lanes(&mut self, simd: Simd, adjoints: Lanes<T>);
}

impl<T: Scalar> LaneItem<T> for T {
    #[inline(always)]
    fn add_lanes(&mut self, simd: Simd, adjoints: Lanes<T>) {
        *self += simd.total(adjoints);
    }

    #[inline(always)]
    fn sub_lanes(&mut self, simd: Simd, adjoints: Lanes<T>) {
        *self -= simd.total(adjoints);
    }
}

impl<T: Scalar> LaneItem<T> for Lanes<T> {
    #[inline(always)]
    fn add_lanes(&mut self, simd: Simd, adjoints: Self) {
        *self = simd.add(*self, adjoints);
    }

    #[inline(always)]
    fn sub_lanes(&mut self, simd: Simd, adjoints: Self) {
        *self = simd.sub(*self, adjoints);
    }
}

/// Returns `$doubles` from the function if `T` is `f64`, and `$singles` if it is `f32`. Both may use AVX.
macro_rules! with_avx {
    ($doubles:expr, $singles:expr) => {
        #[cfg(target_arch = "x86_64")]
        {
            use core::arch::x86_64::*;

            use bytemuck::cast;

            if TypeId::of::<T>() == TypeId::of::<f64>() {
                // SAFETY: a `Simd` is only made on a CPU that has AVX.
                return cast(unsafe { $doubles });
            } else if TypeId::of::<T>() == TypeId::of::<f32>() {
                // SAFETY: as above.
                return cast(unsafe { $singles });
            }
        }
    };
}

macro_rules! operators {
    ($($name:ident $doubles:ident $singles:ident),*) => {$(
        #[doc = concat!("`", stringify!($name), "` in each lane.")]
        #[inline(always)]
        pub fn $name<T: Scalar>(self, a: Lanes<T>, b: Lanes<T>) -> Lanes<T> {
            with_avx!(
                {
                    let (a, b): ([__m256d; 2], [__m256d; 2]) = (cast(a), cast(b));
                    [$doubles(a[0], b[0]), $doubles(a[1], b[1])]
                },
                $singles(cast(a), cast(b))
            );
            Lanes::from_fn(|lane| a[lane].$name(b[lane]))
        }
    )*};
}

#[allow(clippy::should_implement_trait, reason = "the operands come after the proof")]
impl Simd {
    /// Whether the CPU has the instructions. They are those that [`dispatch`](super::dispatch) compiles for.
    #[inline(always)]
    pub fn is_available() -> bool {
        #[cfg(target_arch = "x86_64")]
        return std::arch::is_x86_feature_detected!("avx2") && std::arch::is_x86_feature_detected!("fma");
        #[cfg(not(target_arch = "x86_64"))]
        true
    }

    /// Whether lanes of `T` fit in a few vectors, as those of a dual number do not.
    #[inline(always)]
    pub fn suits<T: Scalar>() -> bool {
        TypeId::of::<T>() == TypeId::of::<f64>() || TypeId::of::<T>() == TypeId::of::<f32>()
    }

    /// The proof, for code that only runs if it [`is_available`](Self::is_available).
    #[inline(always)]
    #[allow(clippy::new_without_default, reason = "it may panic")]
    pub fn new() -> Simd {
        assert!(Simd::is_available(), "lanes only run on a CPU that has them");
        Simd(())
    }

    operators!(
        add _mm256_add_pd _mm256_add_ps,
        sub _mm256_sub_pd _mm256_sub_ps,
        mul _mm256_mul_pd _mm256_mul_ps,
        div _mm256_div_pd _mm256_div_ps
    );

    /// `neg` in each lane.
    #[inline(always)]
    pub fn neg<T: Scalar>(self, x: Lanes<T>) -> Lanes<T> {
        with_avx!(
            {
                let (x, sign): ([__m256d; 2], _) = (cast(x), _mm256_set1_pd(-0.0));
                [_mm256_xor_pd(x[0], sign), _mm256_xor_pd(x[1], sign)]
            },
            _mm256_xor_ps(cast(x), _mm256_set1_ps(-0.0))
        );
        Lanes::from_fn(|lane| -x[lane])
    }

    /// The sum of the lanes, added by halves.
    #[inline(always)]
    pub fn total<T: Scalar>(self, x: Lanes<T>) -> T {
        with_avx!(
            {
                let [low, high]: [__m256d; 2] = cast(x);
                let four = _mm256_add_pd(low, high);
                let two = _mm_add_pd(_mm256_castpd256_pd128(four), _mm256_extractf128_pd::<1>(four));
                _mm_cvtsd_f64(_mm_add_sd(two, _mm_unpackhi_pd(two, two)))
            },
            {
                let eight: __m256 = cast(x);
                let four = _mm_add_ps(_mm256_castps256_ps128(eight), _mm256_extractf128_ps::<1>(eight));
                let two = _mm_add_ps(four, _mm_movehl_ps(four, four));
                _mm_cvtss_f32(_mm_add_ss(two, _mm_movehdup_ps(two)))
            }
        );
        ((x[0] + x[4]) + (x[2] + x[6])) + ((x[1] + x[5]) + (x[3] + x[7]))
    }
}
