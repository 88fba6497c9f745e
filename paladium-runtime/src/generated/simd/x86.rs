//! The registers of AVX2 and AVX-512.
//!
//! Each `unsafe` block here is sound because a register is only made on a CPU that has its instructions. Those that
//! touch memory also mask out every lane beyond the end of their slice.

use core::arch::x86_64::*;

use super::vector::{Doubles, Vector, methods, operators};

/// Four `f64`s, with AVX2 and FMA.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct F64x4(__m256d);

/// Eight `f32`s, with AVX2.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct F32x8(__m256);

/// Eight `f64`s, with AVX-512.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct F64x8(__m512d);

macro_rules! registers {
    ($($vector:ty: $add:ident $sub:ident $mul:ident $div:ident $xor:ident $splat:ident;)*) => {$(
        operators!(
            [] $vector,
            |a, b| unsafe { $add(a, b) },
            unsafe { $sub(a, b) },
            unsafe { $mul(a, b) },
            unsafe { $div(a, b) },
            unsafe { $xor(a, $splat(-0.0)) }
        );
    )*};
}
registers! {
    F64x4: _mm256_add_pd _mm256_sub_pd _mm256_mul_pd _mm256_div_pd _mm256_xor_pd _mm256_set1_pd;
    F32x8: _mm256_add_ps _mm256_sub_ps _mm256_mul_ps _mm256_div_ps _mm256_xor_ps _mm256_set1_ps;
    F64x8: _mm512_add_pd _mm512_sub_pd _mm512_mul_pd _mm512_div_pd _mm512_xor_pd _mm512_set1_pd;
}

/// `filled` and `spill` with AVX2, whose masked forms are too slow for a whole vector.
macro_rules! memory {
    ($len:literal: $load:ident $masked_load:ident $blend:ident $store:ident $masked_store:ident) => {
        #[inline(always)]
        fn filled(self, items: &[Self::Item]) -> Self {
            if items.len() >= $len {
                return Self(unsafe { $load(items.as_ptr()) });
            }
            let mask = first_bytes(size_of_val(items));
            Self(unsafe { $blend(self.0, $masked_load(items.as_ptr(), mask), bytemuck::cast(mask)) })
        }

        #[inline(always)]
        fn spill(self, items: &mut [Self::Item]) {
            if items.len() >= $len {
                return unsafe { $store(items.as_mut_ptr(), self.0) };
            }
            unsafe { $masked_store(items.as_mut_ptr(), first_bytes(size_of_val(items)), self.0) }
        }
    };
}

/// The mask of the first `count` bytes.
#[inline(always)]
fn first_bytes(count: usize) -> __m256i {
    const WINDOW: [[u8; 32]; 2] = [[u8::MAX; 32], [0; 32]];
    bytemuck::pod_read_unaligned(&WINDOW.as_flattened()[32 - count..][..32])
}

/// The mask of the first `count` of eight lanes.
#[inline(always)]
fn first_lanes(count: usize) -> __mmask8 {
    ((1u32 << count.min(8)) - 1) as __mmask8
}

impl Vector for F64x4 {
    type Item = f64;

    #[inline(always)]
    fn total(self) -> f64 {
        unsafe {
            let two = _mm_add_pd(_mm256_castpd256_pd128(self.0), _mm256_extractf128_pd::<1>(self.0));
            _mm_cvtsd_f64(_mm_add_sd(two, _mm_unpackhi_pd(two, two)))
        }
    }

    #[inline(always)]
    fn totals([Self(a), Self(b), Self(c), Self(d)]: [Self; 4]) -> [f64; 4] {
        unsafe {
            let ab = _mm256_add_pd(_mm256_shuffle_pd::<0b0101>(a, b), _mm256_blend_pd::<0b1010>(a, b));
            let cd = _mm256_add_pd(_mm256_shuffle_pd::<0b0101>(c, d), _mm256_blend_pd::<0b1010>(c, d));
            bytemuck::cast(_mm256_add_pd(_mm256_permute2f128_pd::<0x21>(ab, cd), _mm256_blend_pd::<0b1100>(ab, cd)))
        }
    }

    memory!(4: _mm256_loadu_pd _mm256_maskload_pd _mm256_blendv_pd _mm256_storeu_pd _mm256_maskstore_pd);
}

impl Vector for F32x8 {
    type Item = f32;

    #[inline(always)]
    fn total(self) -> f32 {
        unsafe {
            let four = _mm_add_ps(_mm256_castps256_ps128(self.0), _mm256_extractf128_ps::<1>(self.0));
            let two = _mm_add_ps(four, _mm_movehl_ps(four, four));
            _mm_cvtss_f32(_mm_add_ss(two, _mm_movehdup_ps(two)))
        }
    }

    #[inline(always)]
    fn totals([Self(a), Self(b), Self(c), Self(d)]: [Self; 4]) -> [f32; 4] {
        unsafe {
            let halves = _mm256_hadd_ps(_mm256_hadd_ps(a, b), _mm256_hadd_ps(c, d));
            bytemuck::cast(_mm_add_ps(_mm256_castps256_ps128(halves), _mm256_extractf128_ps::<1>(halves)))
        }
    }

    memory!(8: _mm256_loadu_ps _mm256_maskload_ps _mm256_blendv_ps _mm256_storeu_ps _mm256_maskstore_ps);
}

impl Vector for F64x8 {
    type Item = f64;

    #[inline(always)]
    fn totals([Self(a), Self(b), Self(c), Self(d)]: [Self; 4]) -> [f64; 4] {
        unsafe {
            let ab = _mm512_add_pd(_mm512_unpacklo_pd(a, b), _mm512_unpackhi_pd(a, b));
            let cd = _mm512_add_pd(_mm512_unpacklo_pd(c, d), _mm512_unpackhi_pd(c, d));
            let even = _mm512_permutex2var_pd(ab, _mm512_setr_epi64(0, 1, 8, 9, 4, 5, 12, 13), cd);
            let odd = _mm512_permutex2var_pd(ab, _mm512_setr_epi64(2, 3, 10, 11, 6, 7, 14, 15), cd);
            let halves = _mm512_add_pd(even, odd);
            bytemuck::cast(_mm256_add_pd(_mm512_castpd512_pd256(halves), _mm512_extractf64x4_pd::<1>(halves)))
        }
    }

    methods! {
        total(self) -> f64 =
            unsafe { F64x4(_mm512_castpd512_pd256(self.0)) + F64x4(_mm512_extractf64x4_pd::<1>(self.0)) }.total();
        filled(self, items: &[f64]) -> Self =
            Self(unsafe { _mm512_mask_loadu_pd(self.0, first_lanes(items.len()), items.as_ptr()) });
        spill(self, items: &mut [f64]) -> () =
            unsafe { _mm512_mask_storeu_pd(items.as_mut_ptr(), first_lanes(items.len()), self.0) };
    }
}

/// The methods that differ between the two widths only in their names.
macro_rules! doubles {
    ($splat:ident $fma:ident $and:ident $xor:ident $bits:ident $floats:ident $add:ident $left:ident $right:ident) => {
        methods! {
            splat(self, value: f64) -> Self = Self(unsafe { $splat(value) });
            mul_add(self, b: Self, c: Self) -> Self = Self(unsafe { $fma(self.0, b.0, c.0) });
            and(self, other: Self) -> Self = Self(unsafe { $and(self.0, other.0) });
            xor(self, other: Self) -> Self = Self(unsafe { $xor(self.0, other.0) });
            add_bits(self, other: Self) -> Self = Self(unsafe { $floats($add($bits(self.0), $bits(other.0))) });
            shift_left(self, count: i32) -> Self =
                Self(unsafe { $floats($left($bits(self.0), _mm_cvtsi32_si128(count))) });
            shift_right(self, count: i32) -> Self =
                Self(unsafe { $floats($right($bits(self.0), _mm_cvtsi32_si128(count))) });
        }
    };
}

impl Doubles for F64x4 {
    doubles!(
        _mm256_set1_pd _mm256_fmadd_pd _mm256_and_pd _mm256_xor_pd
        _mm256_castpd_si256 _mm256_castsi256_pd _mm256_add_epi64 _mm256_sll_epi64 _mm256_srl_epi64
    );

    methods! {
        is_at_most(self, bound: Self) -> bool =
            unsafe { _mm256_movemask_pd(_mm256_cmp_pd::<_CMP_NLE_UQ>(self.0, bound.0)) == 0 };
        if_negative(self, then: Self, otherwise: Self) -> Self =
            Self(unsafe { _mm256_blendv_pd(otherwise.0, then.0, self.0) });
    }
}

impl Doubles for F64x8 {
    doubles!(
        _mm512_set1_pd _mm512_fmadd_pd _mm512_and_pd _mm512_xor_pd
        _mm512_castpd_si512 _mm512_castsi512_pd _mm512_add_epi64 _mm512_sll_epi64 _mm512_srl_epi64
    );

    methods! {
        is_at_most(self, bound: Self) -> bool = unsafe { _mm512_cmp_pd_mask::<_CMP_NLE_UQ>(self.0, bound.0) == 0 };
        if_negative(self, then: Self, otherwise: Self) -> Self =
            Self(unsafe { _mm512_mask_blend_pd(_mm512_movepi64_mask(_mm512_castpd_si512(self.0)), otherwise.0, then.0) });
    }
}
