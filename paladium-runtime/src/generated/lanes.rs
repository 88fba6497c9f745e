//! Numbers in vector lanes, one for each of the iterations that run side by side.

use alloc::vec::Vec;
use core::fmt::Debug;
use core::ops::{Index, IndexMut};

use bytemuck::{Pod, Zeroable};

use super::{Floats, Record};
use crate::{Differentiable, Dual, Scalar, Tangent};

include!(concat!(env!("OUT_DIR"), "/lane_counts.rs"));

/// A `T` for each lane.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Lanes<T: Lane>([T; WIDTH], [T::Aligner; 0]);

/// What a lane can hold.
pub trait Lane: Copy {
    /// A type with the alignment of the lanes, which is no more than their size.
    type Aligner: Copy + Debug + Default + PartialEq + Send;
}

/// Keeps eight `f32`s within a line of the cache.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(align(32))]
pub struct HalfLine;

/// Keeps eight `f64`s within one.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(align(64))]
pub struct WholeLine;

macro_rules! lanes {
    ($aligner:ty: $($item:ty)*) => {$(
        impl Lane for $item {
            type Aligner = $aligner;
        }
    )*};
}
lanes!(HalfLine: f32);
lanes!(WholeLine: f64);
lanes!((): bool u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

impl<T> Lane for &[T] {
    type Aligner = ();
}

impl<T: Scalar> Lane for Dual<T> {
    type Aligner = ();
}

impl<T: Lane> Lanes<T> {
    /// Written out, since `array::from_fn` may not be inlined into the code that has the CPU's features.
    #[inline(always)]
    pub(super) fn from_fn(each: impl Fn(usize) -> T) -> Self {
        Lanes([each(0), each(1), each(2), each(3), each(4), each(5), each(6), each(7)], [])
    }
}

impl<T: Lane> Index<usize> for Lanes<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, lane: usize) -> &T {
        &self.0[lane]
    }
}

impl<T: Lane> IndexMut<usize> for Lanes<T> {
    #[inline(always)]
    fn index_mut(&mut self, lane: usize) -> &mut T {
        &mut self.0[lane]
    }
}

/// A `T` that all lanes share, or one for each.
pub trait Spread<T: Lane> {
    /// A `T` in each lane.
    fn spread(self) -> Lanes<T>;
}

impl<T: Lane> Spread<T> for T {
    #[inline(always)]
    fn spread(self) -> Lanes<T> {
        Lanes([self; WIDTH], [])
    }
}

impl<T: Lane> Spread<T> for Lanes<T> {
    #[inline(always)]
    fn spread(self) -> Lanes<T> {
        self
    }
}

/// `start`, and the numbers after it.
#[inline(always)]
pub fn counters(start: usize) -> Lanes<usize> {
    Lanes::from_fn(|lane| start + lane)
}

/// The first `len` of those. The idle lanes repeat the first.
#[inline(always)]
pub fn busy_counters(start: usize, len: usize) -> Lanes<usize> {
    Lanes::from_fn(|lane| if lane < len { start + lane } else { start })
}

/// What each lane's iteration is handed by the one before it, where `earlier` is what the last group handed on.
#[inline(always)]
pub fn delayed<T: Lane>(earlier: Lanes<T>, handed: Lanes<T>) -> Lanes<T> {
    Lanes::from_fn(|lane| if lane == 0 { earlier[WIDTH - 1] } else { handed[lane - 1] })
}

/// `then` in the lanes of `mask`, and `otherwise` in the others.
#[inline(always)]
pub fn select<T: Lane>(mask: Lanes<bool>, then: Lanes<T>, otherwise: Lanes<T>) -> Lanes<T> {
    Lanes::from_fn(|lane| core::hint::select_unpredictable(mask[lane], then[lane], otherwise[lane]))
}

/// Whether `mask` has any lane.
#[inline(always)]
pub fn any(mask: Lanes<bool>) -> bool {
    mask != Lanes::default()
}

/// What the lanes must agree on to take one path.
pub trait Extent: Lane {
    /// A count itself, or a slice's length.
    fn extent(self) -> usize;
}

impl Extent for usize {
    #[inline(always)]
    fn extent(self) -> usize {
        self
    }
}

impl<T> Extent for &[T] {
    #[inline(always)]
    fn extent(self) -> usize {
        self.len()
    }
}

/// Whether all lanes have one extent.
#[inline(always)]
pub fn agree(lanes: Lanes<impl Extent>) -> bool {
    (1..WIDTH).fold(0, |found, lane| found | (lanes[lane].extent() ^ lanes[0].extent())) == 0
}

/// The items of a slice for each lane, side by side.
pub struct Transposed<'a, T: Lane> {
    rows: Lanes<&'a [T]>,
    items: Vec<Lanes<T>>,
}

impl<T: Lane> Default for Transposed<'_, T> {
    #[inline(always)]
    fn default() -> Self {
        Transposed { rows: Lanes::default(), items: Vec::new() }
    }
}

/// The items of `rows`, which all have one length. They are not copied again if `buffer` has them already.
#[inline(always)]
pub fn transpose<'a, 'b, T: Lane>(buffer: &'b mut Transposed<'a, T>, rows: Lanes<&'a [T]>) -> &'b [Lanes<T>] {
    let len = rows[0].len();
    let moved =
        (0..WIDTH).fold(0, |found, lane| found | (rows[lane].as_ptr().addr() ^ buffer.rows[lane].as_ptr().addr()));
    if moved != 0 || len != buffer.rows[0].len() {
        buffer.rows = Lanes::from_fn(|lane| &rows[lane][..len]);
        if buffer.items.len() < len {
            buffer.items.resize(len, rows[0][0].spread());
        }
        let rows = buffer.rows;
        for (at, item) in (0..len).zip(&mut buffer.items) {
            *item = Lanes::from_fn(|lane| rows[lane][at]);
        }
    }
    &buffer.items[..len]
}

// SAFETY: it is an array of floats. Its alignment divides its size, and so adds no padding.
unsafe impl<T: Scalar> Zeroable for Lanes<T> {}

// SAFETY: as above.
unsafe impl<T: Scalar> Pod for Lanes<T> {}

#[diagnostic::do_not_recommend]
impl<T: Scalar> Differentiable for Lanes<T> {
    type Tangent = Self;

    fn zero_tangent(&self) -> Self {
        Self::zeroed()
    }

    fn visit_floats(&self, visit: &mut impl FnMut(f64)) {
        self.0.visit_floats(visit);
    }

    fn visit_floats_mut(&mut self, visit: &mut impl FnMut(&mut f64)) {
        self.0.visit_floats_mut(visit);
    }
}

#[diagnostic::do_not_recommend]
impl<T: Scalar> Tangent for Lanes<T> {
    type Content = Floats;

    #[inline(always)]
    fn empty_tangent() -> Self {
        T::empty_tangent().spread()
    }

    #[inline(always)]
    fn add_tangent(&mut self, other: Self) {
        *self = Lanes::from_fn(|lane| self[lane] + other[lane]);
    }

    fn scale_tangent(&mut self, factor: impl Scalar) {
        self.0.scale_tangent(factor);
    }

    fn tangent_bits(&self, bits: impl Fn(f64) -> u64 + Copy) -> u64 {
        self.0.tangent_bits(bits)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Scalar> Record for Lanes<T> {
    const WORDS: usize = size_of::<Self>() / size_of::<u64>();

    #[inline(always)]
    fn write_words(self, words: &mut [u64]) {
        words[..Self::WORDS].copy_from_slice(bytemuck::cast_slice(&[self]));
    }

    #[inline(always)]
    fn read_words(words: &[u64]) -> Self {
        bytemuck::pod_read_unaligned(bytemuck::cast_slice(&words[..Self::WORDS]))
    }
}

#[diagnostic::do_not_recommend]
impl Record for Lanes<bool> {
    const WORDS: usize = 1;

    #[inline(always)]
    fn write_words(self, words: &mut [u64]) {
        words[0] = u64::from_ne_bytes(Lanes::from_fn(|lane| u8::from(self[lane])).0);
    }

    #[inline(always)]
    fn read_words(words: &[u64]) -> Self {
        Lanes::from_fn(|lane| words[0].to_ne_bytes()[lane] != 0)
    }
}
