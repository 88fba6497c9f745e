//! Values to the 32-bit words of a GPU's memory, and back.

use std::slice::Iter;

use crate::portable::{Column, Layout, Number};
use crate::{Error, ErrorKind, Portable};

/// The half of [`Portable`] that writes, for generated code that cannot ask for the trait.
pub struct Encoder<T: ?Sized> {
    pub(crate) layout: Layout,
    pub(crate) write: fn(&T, &mut Vec<u64>),
}

/// The half that reads.
pub struct Decoder<T> {
    pub(crate) layout: Layout,
    pub(crate) read: fn(&mut Iter<u64>) -> T,
}

impl<T: Portable> Encoder<T> {
    pub(crate) fn new() -> Self {
        Encoder { layout: T::device_layout(), write: T::write_numbers }
    }
}

impl<T: Portable> Decoder<T> {
    pub(crate) fn new() -> Self {
        Decoder { layout: T::device_layout(), read: T::read_numbers }
    }
}

impl Number {
    /// Appends the number with these bits.
    pub(super) fn pack(self, bits: u64, words: &mut Vec<u32>) -> Result<(), Error> {
        if self.is_narrowed() && self.unpack(&mut [bits as u32].iter()) != bits {
            let value = if self.is_signed() { i128::from(bits as i64) } else { bits.into() };
            let message = format!("a GPU has 32 bits for `{}`, which cannot hold {value}", self.name());
            return Err(Error::new(ErrorKind::Argument, message));
        }
        words.push(bits as u32);
        if self.words() == 2 {
            words.push((bits >> 32) as u32);
        }
        Ok(())
    }

    /// The bits of the next number.
    pub(super) fn unpack(self, words: &mut Iter<u32>) -> u64 {
        let mut next = || *words.next().expect("a column holds all its numbers");
        match (next(), self.words()) {
            (low, 2) => u64::from(low) | u64::from(next()) << 32,
            (word, _) if self.is_signed() => word as i32 as u64,
            (word, _) => word.into(),
        }
    }
}

/// For each number of an item, its type and the position of its column.
fn destinations(layout: &Layout) -> Vec<(Number, usize)> {
    let columns = layout.columns();
    let position = |leaf: Column| columns.iter().position(|&(column, _)| column == leaf).expect("each leaf has one");
    layout.leaves().into_iter().map(|leaf| (leaf.number, position(leaf))).collect()
}

impl<T> Encoder<T> {
    /// The words of each column.
    pub(super) fn columns(&self, items: &[T]) -> Result<Vec<Vec<u32>>, Error> {
        let room = |(column, width): (Column, usize)| Vec::with_capacity(items.len() * width * column.number.words());
        let mut columns: Vec<Vec<u32>> = self.layout.columns().into_iter().map(room).collect();
        let (destinations, mut numbers) = (destinations(&self.layout), Vec::new());
        for item in items {
            (self.write)(item, &mut numbers);
            for (bits, &(number, column)) in numbers.drain(..).zip(&destinations) {
                number.pack(bits, &mut columns[column])?;
            }
        }
        Ok(columns)
    }
}

impl<T> Decoder<T> {
    /// The first `len` items of `columns`.
    pub(super) fn items(&self, columns: &[Vec<u32>], len: usize) -> Vec<T> {
        let mut columns: Vec<Iter<u32>> = columns.iter().map(|words| words.iter()).collect();
        let (destinations, mut numbers) = (destinations(&self.layout), Vec::new());
        let item = |_| {
            numbers.clear();
            numbers.extend(destinations.iter().map(|&(number, column)| number.unpack(&mut columns[column])));
            (self.read)(&mut numbers.iter())
        };
        (0..len).map(item).collect()
    }
}
