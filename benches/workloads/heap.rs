//! Measures the most heap memory that a call holds at once.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local! {
    /// The bytes that are live and their peak, while a call is measured.
    static BYTES: Cell<Option<(isize, isize)>> = const { Cell::new(None) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn count(change: isize) {
    BYTES.set(BYTES.get().map(|(live, peak)| (live + change, peak.max(live + change))));
}

// SAFETY: each call is handed on to the system's allocator as it is.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(size as isize - layout.size() as isize);
        unsafe { System.realloc(block, layout, size) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        unsafe { System.dealloc(block, layout) }
    }
}

/// The peak of `call`, which starts with no tape left from an earlier one.
pub fn peak_bytes(call: impl FnOnce() -> f64) -> f64 {
    paladium::release_tape_memory();
    BYTES.set(Some((0, 0)));
    std::hint::black_box(call());
    BYTES.take().map_or(0.0, |(_, peak)| peak as f64)
}
