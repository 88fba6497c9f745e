//! The memory of a thread's last tapes, kept for its next ones. Without `std` there are no threads to keep it.

use alloc::vec::Vec;
use core::cell::Cell;

use super::tape::Line;

/// Second derivatives use two tapes at once.
type Spares = [Cell<Vec<Line>>; 2];

#[cfg(feature = "std")]
fn with_spares<R>(visit: impl FnOnce(&Spares) -> R) -> Option<R> {
    thread_local! {
        static SPARES: Spares = const { [Cell::new(Vec::new()), Cell::new(Vec::new())] };
    }
    SPARES.try_with(visit).ok()
}

#[cfg(not(feature = "std"))]
fn with_spares<R>(_: impl FnOnce(&Spares) -> R) -> Option<R> {
    None
}

/// Frees the memory that this thread keeps between derivative calls.
pub fn release_tape_memory() {
    with_spares(|spares| spares.each_ref().map(Cell::take));
    #[cfg(feature = "ndarray")]
    crate::foreign::ndarray::spare::release();
}

/// The memory that was kept last, if any.
pub(super) fn take() -> Vec<Line> {
    with_spares(|[last, other]| last.replace(other.take())).unwrap_or_default()
}

/// Keeps `lines` for the next tape.
pub(super) fn keep(lines: Vec<Line>) {
    with_spares(|[last, other]| other.set(last.replace(lines)));
}
