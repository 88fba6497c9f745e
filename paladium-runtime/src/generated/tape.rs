//! The tape: a stack of the scalars that a reverse sweep cannot recompute.

use alloc::vec::Vec;

use core::mem::ManuallyDrop;
use core::ops::Range;
use core::ptr::NonNull;

use bytemuck::Pod;

use super::copies::Parcel;
use super::lanes::Lanes;
use super::spare;
use crate::Tangent;

/// A stack of words. It takes no memory until something is pushed.
pub struct Tape {
    /// The start of `top + free` initialised words, which are `lines` or those of [`Tape::on_stack`].
    base: NonNull<u64>,
    top: usize,
    free: usize,
    /// `Drop` hands them on. Code to free them would keep that from being inlined, and an unused tape from vanishing.
    lines: ManuallyDrop<Vec<Line>>,
    /// Each has a word, so they are dropped with the words, and a tape that is never used costs nothing.
    pub(super) parcels: ManuallyDrop<Vec<Parcel>>,
    /// The guesses that a sweep may make, which are none unless it can be repeated.
    pub(super) allowed: u8,
    /// Those that have turned out wrong.
    pub(super) failed: u8,
}

// SAFETY: nothing else points to its words.
unsafe impl Send for Tape {}

impl Default for Tape {
    #[inline(always)]
    fn default() -> Tape {
        let (base, parcels) = (NonNull::<Line>::dangling().cast(), ManuallyDrop::default());
        Tape { base, top: 0, free: 0, lines: ManuallyDrop::default(), parcels, allowed: 0, failed: 0 }
    }
}

/// The guess that a fused loop's buffers carry nothing between iterations.
const BUFFERS: u8 = 1;

/// The guess that the iterations in a loop's lanes agree on every count.
const LANES: u8 = 2;

/// The unit of the tape's memory, whose alignment keeps lanes within the lines of the cache.
pub(super) type Line = Lanes<f64>;

const WORDS_IN_A_LINE: usize = size_of::<Line>() / size_of::<u64>();

/// The words that [`Tape::make_room`] frees, and that growing leaves free.
const ROOM: usize = 128;

/// The part of a tape that a reverse sweep has yet to pop.
pub struct Saved<'t>(pub(super) &'t [u64], pub(super) &'t [Parcel]);

/// The words that `len` items take, with room to align them.
#[inline(always)]
pub(super) fn words_for<T>(len: usize) -> usize {
    if len == 0 { 0 } else { (len * size_of::<T>()).div_ceil(size_of::<u64>()) + spare_words::<T>() }
}

#[inline(always)]
fn spare_words<T>() -> usize {
    align_of::<T>().div_ceil(size_of::<u64>()) - 1
}

/// Which of `count` words from the height `start` hold items.
#[inline(always)]
pub(super) fn aligned<T>(start: usize, count: usize) -> Range<usize> {
    let skipped = start.wrapping_neg() & spare_words::<T>();
    skipped..skipped + count - spare_words::<T>()
}

impl Tape {
    /// Calls `sweeps` with a tape whose first words are on the stack, so that a short one allocates nothing.
    ///
    /// # Safety
    ///
    /// The tape must not be used once `sweeps` has ended, as it could be if it were moved out.
    #[inline(always)]
    pub(super) unsafe fn on_stack<R>(sweeps: impl FnOnce(&mut Tape) -> R) -> R {
        let (mut lines, mut tape) = ([Line::default(); ROOM / WORDS_IN_A_LINE], Tape::default());
        (tape.base, tape.free) = (NonNull::from(&mut lines).cast(), ROOM);
        let result = sweeps(&mut tape);
        drop(core::mem::take(&mut *tape.parcels));
        result
    }

    /// Takes memory for the next pushes at once, so that the optimiser can drop their checks.
    #[inline(always)]
    pub fn make_room(&mut self) {
        self.reserve(ROOM);
    }

    /// Saves a scalar, or a tuple of them.
    #[inline(always)]
    pub fn push<R: Record>(&mut self, record: R) {
        record.write_words(self.extend(R::WORDS));
    }

    /// Saves a copy of `items`.
    #[inline(always)]
    pub fn push_slice<T: Pod>(&mut self, items: &[T]) {
        let [column] = self.columns([items.len()]);
        column.copy_from_slice(items);
        self.push(items.len());
    }

    /// Makes room for slices of these lengths.
    #[inline(always)]
    pub fn columns<T: Pod, const N: usize>(&mut self, lens: [usize; N]) -> [&mut [T]; N] {
        let (start, count) = (self.top, words_for::<T>(lens.iter().sum()));
        let mut room: &mut [T] = match self.extend(count) {
            [] => &mut [],
            words => bytemuck::cast_slice_mut(&mut words[aligned::<T>(start, count)]),
        };
        let mut columns: [&mut [T]; N] = core::array::from_fn(|_| Default::default());
        for (column, len) in columns.iter_mut().zip(lens) {
            (*column, room) = room.split_at_mut(len);
        }
        columns
    }

    /// The tape's height.
    #[inline(always)]
    pub fn mark(&self) -> usize {
        self.top
    }

    /// Forgets what was pushed since `mark`.
    #[inline(always)]
    pub fn rewind(&mut self, mark: usize) {
        let forgotten = self.top.saturating_sub(mark);
        (self.top, self.free) = (self.top - forgotten, self.free + forgotten);
    }

    /// Everything pushed so far, ready to pop.
    #[inline(always)]
    pub fn saved(&self) -> Saved<'_> {
        // SAFETY: `base` has `top` words.
        Saved(unsafe { core::slice::from_raw_parts(self.base.as_ptr(), self.top) }, &self.parcels)
    }

    /// The same as words that can be changed, with the parcels.
    #[inline(always)]
    pub(super) fn words_mut(&mut self) -> (&mut [u64], &[Parcel]) {
        // SAFETY: `base` has `top` words.
        (unsafe { core::slice::from_raw_parts_mut(self.base.as_ptr(), self.top) }, &self.parcels)
    }

    /// Whether a sweep may speculate.
    #[inline(always)]
    pub fn speculates(&self) -> bool {
        self.allowed & BUFFERS != 0
    }

    /// Whether a sweep may run loops in lanes.
    #[inline(always)]
    pub fn takes_lanes(&self) -> bool {
        self.allowed & LANES != 0
    }

    /// Reports that lanes have added to the gradient, and then disagreed.
    #[inline(always)]
    pub fn give_up_lanes(&mut self) {
        self.failed |= LANES;
    }

    /// Checks a speculation: that no adjoint is left in a buffer. One too long to check often fails too.
    #[inline(always)]
    pub fn expect_zero<D: Tangent>(&mut self, buffer: &[D]) {
        const LONGEST: usize = 1 << 14;
        if buffer.len() > LONGEST
            || buffer.iter().fold(0, |found, item| found | item.tangent_bits(|entry| entry.to_bits() << 1)) != 0
        {
            self.failed |= BUFFERS;
        }
    }

    #[inline(always)]
    fn extend(&mut self, count: usize) -> &mut [u64] {
        if count == 0 {
            return &mut [];
        }
        self.reserve(count);
        let start = self.top;
        // SAFETY: `count` words are free above `start`.
        unsafe {
            (self.top, self.free) = (start.unchecked_add(count), self.free - count);
            core::slice::from_raw_parts_mut(self.base.as_ptr().add(start), count)
        }
    }

    /// Makes sure that `count` words are free.
    #[inline(always)]
    fn reserve(&mut self, count: usize) {
        if count > self.free {
            // By value, so that the tape itself can live in registers. A panic leaves it empty.
            let (top, _) = (core::mem::take(&mut self.top), core::mem::take(&mut self.free));
            let lines = core::mem::take(&mut *self.lines);
            // SAFETY: `base` has `top` words, and without lines they are not this tape's to move.
            let outside =
                if lines.is_empty() { unsafe { core::slice::from_raw_parts(self.base.as_ptr(), top) } } else { &[] };
            *self.lines = grown(lines, outside, top, count);
            self.base = NonNull::new(self.lines.as_mut_ptr()).unwrap_or(NonNull::dangling()).cast();
            (self.top, self.free) = (top, self.lines.len() * WORDS_IN_A_LINE - top);
            // SAFETY: `grown` has left this much room. Knowing it, the optimiser drops the next checks on both paths.
            unsafe { core::hint::assert_unchecked(count + ROOM <= self.free) };
        }
    }
}

/// `lines` with room for `count` words above `top`, and with the words from `outside` them at their start.
#[cold]
#[inline(never)]
fn grown(mut lines: Vec<Line>, outside: &[u64], top: usize, count: usize) -> Vec<Line> {
    let needed = count.checked_add(top + ROOM).expect("the tape's size overflows").div_ceil(WORDS_IN_A_LINE);
    if lines.is_empty() {
        lines = spare::take();
    }
    if needed > lines.len() {
        // The memory is kept for later calls, so growing is rare and can afford small steps.
        let len = needed.max(lines.len() + lines.len() / 8);
        lines.reserve_exact(len - lines.len());
        lines.resize(len, Line::default());
    }
    bytemuck::cast_slice_mut(&mut lines)[..outside.len()].copy_from_slice(outside);
    lines
}

impl Drop for Tape {
    #[inline(always)]
    fn drop(&mut self) {
        if !self.lines.is_empty() {
            // SAFETY: neither is used again.
            unsafe { keep_spare(ManuallyDrop::take(&mut self.lines), ManuallyDrop::take(&mut self.parcels)) };
        }
    }
}

#[inline(never)]
fn keep_spare(lines: Vec<Line>, _dropped: Vec<Parcel>) {
    spare::keep(lines);
}

impl<'t> Saved<'t> {
    /// What [`Tape::push`] saved.
    #[inline(always)]
    pub fn pop<R: Record>(&mut self) -> R {
        R::read_words(self.take(R::WORDS))
    }

    /// What [`Tape::push_slice`] saved.
    #[inline(always)]
    pub fn pop_slice<T: Pod>(&mut self) -> &'t [T] {
        let len = self.pop();
        self.columns([len])[0]
    }

    /// What was written to [`Tape::columns`].
    #[inline(always)]
    pub fn columns<T: Pod, const N: usize>(&mut self, lens: [usize; N]) -> [&'t [T]; N] {
        let mut room: &[T] = match self.take(words_for::<T>(lens.iter().sum())) {
            [] => &[],
            words => bytemuck::cast_slice(&words[aligned::<T>(self.0.len(), words.len())]),
        };
        let mut columns = [&[] as &[T]; N];
        for (column, len) in columns.iter_mut().zip(lens) {
            (*column, room) = room.split_at(len);
        }
        columns
    }

    #[inline(always)]
    fn take(&mut self, count: usize) -> &'t [u64] {
        if count == 0 {
            return &[];
        }
        let (below, taken) = self.0.split_at(self.0.len().checked_sub(count).expect("the sweeps push and pop alike"));
        self.0 = below;
        taken
    }
}

/// What fits on the tape.
pub trait Record: Copy {
    /// How many words it takes.
    const WORDS: usize;

    /// Writes it to the start of `words`.
    fn write_words(self, words: &mut [u64]);

    /// Reads it from the start of `words`.
    fn read_words(words: &[u64]) -> Self;
}

macro_rules! one_word {
    ($($scalar:ty),* => |$value:ident| $write:expr, |$word:ident| $read:expr) => {$(
        impl Record for $scalar {
            const WORDS: usize = 1;

            #[inline(always)]
            fn write_words(self, words: &mut [u64]) {
                let $value = self;
                words[0] = $write;
            }

            #[inline(always)]
            fn read_words(words: &[u64]) -> Self {
                let $word = words[0];
                $read
            }
        }
    )*};
}
one_word!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize => |value| value as u64, |word| word as Self);
one_word!(bool => |value| value.into(), |word| word != 0);
one_word!(f32 => |value| value.to_bits().into(), |word| f32::from_bits(word as u32));
one_word!(f64 => |value| value.to_bits(), |word| f64::from_bits(word));

macro_rules! two_words {
    ($($integer:ty)*) => {$(
        impl Record for $integer {
            const WORDS: usize = 2;

            fn write_words(self, words: &mut [u64]) {
                words[..2].copy_from_slice(&bytemuck::cast::<_, [u64; 2]>(self));
            }

            fn read_words(words: &[u64]) -> Self {
                bytemuck::cast([words[0], words[1]])
            }
        }
    )*};
}
two_words!(u128 i128);

macro_rules! tuple {
    ($($part:ident $at:tt)+) => {
        #[allow(unused_assignments, reason = "the last part's end is not needed")]
        impl<$($part: Record),+> Record for ($($part,)+) {
            const WORDS: usize = 0 $(+ $part::WORDS)+;

            #[inline(always)]
            fn write_words(self, words: &mut [u64]) {
                let mut start = 0;
                $(self.$at.write_words(&mut words[start..]); start += $part::WORDS;)+
            }

            #[inline(always)]
            fn read_words(words: &[u64]) -> Self {
                let mut end = 0;
                ($({ end += $part::WORDS; $part::read_words(&words[end - $part::WORDS..]) },)+)
            }
        }
    };
}
super::for_tuples!(tuple);
