//! Matrix products in tiles of vector registers, for x86-64.
//!
//! `matrixmultiply` copies both factors and keeps square tiles, which is slow on the layers of a network.
//! Here the left factor is read where it lies, and a tile is several vectors wide.

use core::arch::x86_64::*;
use core::mem::MaybeUninit;

/// A matrix: its first entry, and the steps to the next row and to the next column.
#[derive(Clone, Copy)]
pub struct Strided<T>(*const T, isize, isize);

impl<T> From<(*const T, isize, isize)> for Strided<T> {
    fn from((start, down, across): (*const T, isize, isize)) -> Self {
        Strided(start, down, across)
    }
}

impl<T> Strided<T> {
    #[inline(always)]
    fn at(self, row: usize, col: usize) -> Self {
        Strided(self.0.wrapping_offset(row as isize * self.1 + col as isize * self.2), self.1, self.2)
    }

    #[inline(always)]
    fn t(self) -> Self {
        Strided(self.0, self.2, self.1)
    }
}

/// `c = a * b`, or `c += a * b` if it `adds`. `a` is `rows` by `terms`, and `b` is `terms` by `cols`.
#[derive(Clone, Copy)]
pub struct Product<T> {
    pub rows: usize,
    pub terms: usize,
    pub cols: usize,
    pub a: Strided<T>,
    pub b: Strided<T>,
    pub c: Strided<T>,
    pub adds: bool,
}

/// The rows of a tile. With its vectors, that fills the registers.
const TALL: usize = 6;

/// The most vectors across a tile.
const WIDEST: usize = 4;

/// The most terms in one pass, for which a panel of `b` stays near the registers.
const TERMS: usize = 260;

/// The most rows in one pass, for which a block of `a` stays in the second cache.
const ROWS: usize = 86 * TALL;

/// A vector register. Its functions need their CPU features, and pointers to a whole vector.
trait Vector: Copy {
    type Float: Copy + Default + core::ops::Add<Output = Self::Float>;
    const LEN: usize = size_of::<Self>() / size_of::<Self::Float>();

    unsafe fn splat(float: Self::Float) -> Self;
    unsafe fn add(self, other: Self) -> Self;
    unsafe fn mul_add(self, factor: Self, sum: Self) -> Self;
}

macro_rules! vectors {
    ($($vector:ty: $float:ty, $splat:ident, $add:ident, $mul_add:ident;)*) => {$(
        impl Vector for $vector {
            type Float = $float;

            #[inline(always)]
            unsafe fn splat(float: $float) -> Self {
                // SAFETY: the caller has the features.
                unsafe { $splat(float) }
            }

            #[inline(always)]
            unsafe fn add(self, other: Self) -> Self {
                // SAFETY: the caller has the features.
                unsafe { $add(self, other) }
            }

            #[inline(always)]
            unsafe fn mul_add(self, factor: Self, sum: Self) -> Self {
                // SAFETY: the caller has the features.
                unsafe { $mul_add(self, factor, sum) }
            }
        }
    )*};
}
vectors! {
    __m512: f32, _mm512_set1_ps, _mm512_add_ps, _mm512_fmadd_ps;
    __m512d: f64, _mm512_set1_pd, _mm512_add_pd, _mm512_fmadd_pd;
    __m256: f32, _mm256_set1_ps, _mm256_add_ps, _mm256_fmadd_ps;
    __m256d: f64, _mm256_set1_pd, _mm256_add_pd, _mm256_fmadd_pd;
}

macro_rules! entries {
    ($($float:ty: $wide:ty, $narrow:ty;)*) => {$(
        impl Product<$float> {
            /// Computes it, and says whether the CPU could.
            ///
            /// # Safety
            ///
            /// No size is zero, the entries of `a` and `b` can be read, and those of `c` are distinct and can be written.
            pub unsafe fn in_tiles(self) -> bool {
                #[target_feature(enable = "avx512f")]
                unsafe fn wide(product: Product<$float>) {
                    // SAFETY: as for `in_tiles`.
                    unsafe { multiply::<$wide, WIDEST>(product) }
                }

                #[target_feature(enable = "avx2,fma")]
                unsafe fn narrow(product: Product<$float>) {
                    // SAFETY: as for `in_tiles`.
                    unsafe { multiply::<$narrow, 2>(product) }
                }

                let chosen: unsafe fn(Self) = match () {
                    () if is_x86_feature_detected!("avx512f") => wide,
                    () if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") => narrow,
                    () => return false,
                };
                // SAFETY: the CPU has its features.
                unsafe { chosen(self) };
                true
            }
        }
    )*};
}
entries! {
    f32: __m512, __m256;
    f64: __m512d, __m256d;
}

/// Goes through the product in tiles that are [`TALL`] rows by `WIDE` vectors.
#[inline(always)]
unsafe fn multiply<V: Vector, const WIDE: usize>(mut product: Product<V::Float>) {
    // It is `b` that is copied, and a copy that transposes is slow.
    if product.b.2 != 1 && product.rows < product.cols {
        let Product { rows, cols, a, b, c, .. } = product;
        product = Product { rows: cols, cols: rows, a: b.t(), b: a.t(), c: c.t(), ..product };
    }
    let Product { rows, terms, cols, a, b, c, adds } = product;
    let (pass, mut room) = (terms.div_ceil(terms.div_ceil(TERMS)), [MaybeUninit::<V>::uninit(); WIDEST * TERMS]);
    for top in (0..rows).step_by(ROWS) {
        for first in (0..terms).step_by(pass) {
            for left in (0..cols).step_by(WIDE * V::LEN) {
                let (terms, cols, bottom) =
                    (pass.min(terms - first), (WIDE * V::LEN).min(cols - left), rows.min(top + ROWS));
                let mut b = b.at(first, left);
                if b.2 != 1 || !cols.is_multiple_of(V::LEN) || bottom - top > 2 * TALL {
                    // SAFETY: these are entries of `b`, and `room` holds a pass of them.
                    b = unsafe { panel::<V>(b, terms, cols, room.as_mut_ptr().cast()) };
                }
                for row in (top..bottom).step_by(TALL) {
                    let (a, c, adds) = (a.at(row, first), c.at(row, left), adds || first > 0);
                    let part = Product { rows: TALL.min(bottom - row), terms, cols, a, b, c, adds };
                    // SAFETY: it is a part of the product, and the rows of its `b` are whole vectors.
                    unsafe {
                        match cols.div_ceil(V::LEN) {
                            1 => tile::<V, 1>(part),
                            2 if WIDE > 2 => tile::<V, 2>(part),
                            3 if WIDE > 3 => tile::<V, 3>(part),
                            _ => tile::<V, WIDE>(part),
                        }
                    }
                }
            }
        }
    }
}

/// Copies `b` to `room`, with zeros to fill the last vector of each row.
#[inline(always)]
unsafe fn panel<V: Vector>(b: Strided<V::Float>, rows: usize, cols: usize, room: *mut V) -> Strided<V::Float> {
    let (vectors, whole) = (cols.div_ceil(V::LEN), if b.2 == 1 { cols / V::LEN } else { 0 });
    for row in 0..rows {
        // SAFETY: the caller vouches for the entries, and for room for their vectors.
        unsafe {
            let to = room.add(row * vectors);
            to.add(vectors - 1).write(V::splat(Default::default()));
            for at in (0..WIDEST).filter(|&at| at < whole) {
                to.add(at).write(b.at(row, at * V::LEN).0.cast::<V>().read_unaligned());
            }
            for col in whole * V::LEN..cols {
                to.cast::<V::Float>().add(col).write(*b.at(row, col).0);
            }
        }
    }
    Strided(room.cast(), (vectors * V::LEN) as isize, 1)
}

/// A product of at most [`TALL`] rows and `VECTORS` vectors of columns, in registers.
#[inline(always)]
unsafe fn tile<V: Vector, const VECTORS: usize>(product: Product<V::Float>) {
    let Product { rows, terms, cols, a, b, c, adds } = product;
    // SAFETY: the caller vouches for the features and the entries. The last row stands in for any that are lacking.
    unsafe {
        let lefts: [_; TALL] = core::array::from_fn(|row| a.at(row.min(rows - 1), 0));
        let mut sums = [[V::splat(Default::default()); VECTORS]; TALL];
        for term in 0..terms {
            let mut right = sums[0];
            for (at, right) in right.iter_mut().enumerate() {
                *right = b.at(term, 0).0.cast::<V>().add(at).read_unaligned();
            }
            for row in 0..TALL {
                let left = V::splat(*lefts[row].at(0, term).0);
                for at in 0..VECTORS {
                    sums[row][at] = left.mul_add(right[at], sums[row][at]);
                }
            }
        }
        if c.2 == 1 && cols == VECTORS * V::LEN && rows == TALL {
            for (row, sums) in sums.into_iter().enumerate() {
                for (at, sum) in sums.into_iter().enumerate() {
                    let place = c.at(row, 0).0.cast::<V>().cast_mut().add(at);
                    place.write_unaligned(if adds { sum.add(place.read_unaligned()) } else { sum });
                }
            }
            return;
        }
        let spilled = sums;
        for (row, sums) in spilled.iter().enumerate().take(rows) {
            for col in 0..cols {
                let (place, sum) = (c.at(row, col).0.cast_mut(), *sums.as_ptr().cast::<V::Float>().add(col));
                *place = if adds { *place + sum } else { sum };
            }
        }
    }
}
