//! A stable merge sort of indices that asks its caller for each comparison, so that generated code can run a
//! user's comparator in a plain loop.

use alloc::vec::Vec;
use core::cmp::Ordering;

/// A sort in progress.
pub struct Sorter {
    /// The indices, in sorted runs of `width`.
    runs: Vec<usize>,
    /// The runs of twice that width, as far as they are merged.
    merged: Vec<usize>,
    width: usize,
    left: core::ops::Range<usize>,
    right: core::ops::Range<usize>,
}

impl Sorter {
    /// Starts to sort `0..len`.
    pub fn new(len: usize) -> Self {
        Sorter { runs: (0..len).collect(), merged: Vec::with_capacity(len), width: 1, left: 0..0, right: 0..0 }
    }

    /// Goes on until a comparison is needed, and says whether one is.
    pub fn asks(&mut self) -> bool {
        let len = self.runs.len();
        while self.left.is_empty() || self.right.is_empty() {
            self.merged.extend(self.left.by_ref().chain(self.right.by_ref()).map(|at| self.runs[at]));
            if self.merged.len() == len {
                self.runs = core::mem::replace(&mut self.merged, Vec::with_capacity(len));
                self.width *= 2;
            }
            if self.width >= len {
                return false;
            }
            let start = self.merged.len();
            let middle = len.min(start + self.width);
            (self.left, self.right) = (start..middle, middle..len.min(middle + self.width));
        }
        true
    }

    /// The earlier index of the comparison.
    pub fn first(&self) -> usize {
        self.runs[self.left.start]
    }

    /// The later index of the comparison.
    pub fn second(&self) -> usize {
        self.runs[self.right.start]
    }

    /// Takes the order of the first item against the second.
    pub fn answer(&mut self, order: Ordering) {
        let smaller = if order.is_gt() { &mut self.right } else { &mut self.left };
        self.merged.extend(smaller.next().map(|at| self.runs[at]));
    }

    /// The index of the item that ends up at `position`.
    pub fn sorted(&self, position: usize) -> usize {
        self.runs[position]
    }
}

#[cfg(test)]
mod tests {
    use super::Sorter;

    #[test]
    fn agrees_with_the_stable_sort() {
        for len in 0..40 {
            let key = |index: usize| (index * 7 + len) % 5;
            let mut sorter = Sorter::new(len);
            while sorter.asks() {
                sorter.answer(key(sorter.first()).cmp(&key(sorter.second())));
            }
            let mut expected: Vec<usize> = (0..len).collect();
            expected.sort_by_key(|&index| key(index));
            assert_eq!(sorter.runs, expected);
        }
    }
}
