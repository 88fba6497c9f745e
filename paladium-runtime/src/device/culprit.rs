//! Finds the item and the slice behind a panic on the CPU.
//!
//! A kernel runs there as plain Rust, whose panic names neither. The item is found by running the failed part again.
//! The slice is the one whose length is in the message, and changes there when the slice is cut short.

use std::any::Any;
use std::cell::Cell;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::cpu::Job;
use crate::{Error, ErrorKind};

/// Which of a kernel's slices loses its last item in an experiment, if any.
#[derive(Clone, Copy)]
pub struct Cut(Option<usize>);

impl Cut {
    /// The slice at this position among the kernel's slices, as the experiment has it.
    pub fn slice<T>(self, position: usize, items: &[T]) -> &[T] {
        if self.0 == Some(position) { &items[..items.len() - 1] } else { items }
    }
}

/// A panic in one of some items.
pub(super) struct Panic {
    items: Range<usize>,
    message: String,
}

impl Panic {
    pub fn new(items: Range<usize>, payload: Box<dyn Any + Send>) -> Panic {
        let text = payload.downcast_ref::<&str>().copied().or(payload.downcast_ref::<String>().map(String::as_str));
        Panic { items, message: text.unwrap_or("it panicked").into() }
    }
}

/// The first of `items` that panics, by itself.
fn first_panic(job: &Job, items: Range<usize>, cut: Cut) -> Option<Panic> {
    let current = Cell::new(items.start);
    let run = || {
        for item in items {
            current.set(item);
            (job.probe)(item, cut);
        }
    };
    let payload = catch_unwind(AssertUnwindSafe(run)).err()?;
    Some(Panic::new(current.get()..current.get() + 1, payload))
}

fn numbers(message: &str) -> Vec<usize> {
    message.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok()).collect()
}

/// The error that stands for `panic`.
pub(super) fn blame(job: &Job, panic: Panic) -> Error {
    let Some(Panic { items, message }) = first_panic(job, panic.items, Cut(None)) else {
        return Error::new(ErrorKind::Panicked, format!("the kernel `{}` failed: {}", job.name, panic.message));
    };
    if !["index out of bounds", "out of range for slice"].iter().any(|words| message.contains(words)) {
        return Error::in_item(ErrorKind::Panicked, job.name, items.start, message);
    }
    let before = numbers(&message);
    // Cutting a slice may also break an index that was in range, and then that index is in the message instead.
    let keeps_index = |after: Vec<usize>, len: usize| {
        let changes: Vec<_> = before.iter().zip(&after).filter(|(old, new)| old != new).collect();
        after.len() == before.len() && changes == [(&len, &(len - 1))]
    };
    let is_guilty = |position: usize, len: usize| {
        len == 0
            || first_panic(job, items.clone(), Cut(Some(position)))
                .is_some_and(|panic| keeps_index(numbers(&panic.message), len))
    };
    let len = if message.contains("the len is") { before.first() } else { before.last() };
    let suspects: Vec<_> = job.slices.iter().enumerate().filter(|(_, (_, own))| Some(own) == len).collect();
    let guilty: Vec<_> = suspects.iter().filter(|&&(position, &(_, len))| is_guilty(position, len)).collect();
    let (named, certainty) = if guilty.is_empty() { (suspects.iter().collect(), "perhaps ") } else { (guilty, "") };
    let names: Vec<String> = named.iter().map(|(_, (name, _))| format!("`{name}`")).collect();
    let what = match names.join(" or ") {
        names if names.is_empty() => message,
        names => format!("an index is out of range, {certainty}for {names} ({message})"),
    };
    Error::in_item(ErrorKind::OutOfRange, job.name, items.start, what)
}
