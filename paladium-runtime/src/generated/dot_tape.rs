//! The tape of dots. Each direction has one, with the dots of the floats on the tape itself, in the same order.

use bytemuck::Pod;

use super::copies::Parcel;
use super::tape::{aligned, words_for};
use super::{Dots, Record, Saved, Tape, Witness};

/// The part of a tape of dots that a reverse sweep has yet to pop. Its slices are mutable, as all tangents are.
pub struct SavedDots<'t>(&'t mut [u64], &'t [Parcel]);

impl Tape {
    /// Every dot that has been pushed, ready to pop.
    #[inline(always)]
    pub fn saved_dots(&mut self) -> SavedDots<'_> {
        let (words, parcels) = self.words_mut();
        SavedDots(words, parcels)
    }

    /// Saves a slice of `len` zeros.
    #[inline(always)]
    pub fn push_zeros<T: Pod>(&mut self, _: Witness<T>, len: usize) {
        let [column] = self.columns([len]);
        column.fill(T::zeroed());
        self.push(len);
    }
}

impl<const K: usize> Dots<K, Tape> {
    /// Makes room for slices of these lengths on each tape.
    #[inline(always)]
    pub fn columns<T: Pod, const N: usize>(&mut self, _: Witness<T>, lens: [usize; N]) -> [Dots<K, &mut [T]>; N] {
        let mut columns = self.parts(
            #[inline(always)]
            |tape| tape.columns(lens),
        );
        core::array::from_fn(|at| columns.parts(|columns| core::mem::take(&mut columns[at])))
    }
}

impl<'t> SavedDots<'t> {
    /// What `pop` takes from here.
    #[inline(always)]
    pub fn with<R>(&mut self, pop: impl FnOnce(&mut Saved) -> R) -> R {
        let mut saved = Saved(self.0, self.1);
        let popped = pop(&mut saved);
        self.take(self.0.len() - saved.0.len());
        popped
    }

    /// What [`Tape::push`] saved.
    #[inline(always)]
    pub fn pop<R: Record>(&mut self) -> R {
        R::read_words(self.take(R::WORDS))
    }

    /// What [`Tape::push_slice`] saved.
    #[inline(always)]
    pub fn pop_slice<T: Pod>(&mut self, item: Witness<T>) -> &'t mut [T] {
        let len = self.pop();
        let [items] = self.columns(item, [len]);
        items
    }

    /// What was written to [`Tape::columns`].
    #[inline(always)]
    pub fn columns<T: Pod, const N: usize>(&mut self, _: Witness<T>, lens: [usize; N]) -> [&'t mut [T]; N] {
        let count = words_for::<T>(lens.iter().sum());
        let mut room: &mut [T] = match self.take(count) {
            [] => &mut [],
            words => bytemuck::cast_slice_mut(&mut words[aligned::<T>(self.0.len(), count)]),
        };
        let mut columns: [&mut [T]; N] = core::array::from_fn(|_| Default::default());
        for (column, len) in columns.iter_mut().zip(lens) {
            (*column, room) = room.split_at_mut(len);
        }
        columns
    }

    #[inline(always)]
    fn take(&mut self, count: usize) -> &'t mut [u64] {
        let words = core::mem::take(&mut self.0);
        let taken;
        (self.0, taken) = words.split_at_mut(words.len().wrapping_sub(count));
        taken
    }
}
