//! The memory of a thread's last large adjoints, kept for its next ones.
//!
//! An allocator hands large blocks back to the system, and each of their pages then faults again in the next call.

use std::any::Any;
use std::cell::RefCell;

use ndarray::ArrayD;

use crate::Scalar;

/// An allocator keeps blocks of fewer bytes itself.
const LARGE: usize = 128 * 1024;

/// A layer's reverse has the adjoint of its result and that of its input.
const MOST: usize = 2;

thread_local! {
    /// Each is a `Vec` of floats. The latest is last.
    static SPARES: RefCell<Vec<Box<dyn Any>>> = const { RefCell::new(Vec::new()) };
}

/// `vec![float; len]`, in kept memory if some fits.
pub fn filled<S: Scalar>(float: S, len: usize) -> Vec<S> {
    let fits = |spare: &dyn Any| {
        spare.downcast_ref::<Vec<S>>().is_some_and(|spare| (len..2 * len).contains(&spare.capacity()))
    };
    let take = |spares: &RefCell<Vec<Box<dyn Any>>>| {
        let mut spares = spares.borrow_mut();
        let at = spares.iter().rposition(|spare| fits(&**spare))?;
        spares.remove(at).downcast::<Vec<S>>().ok()
    };
    let Ok(Some(mut floats)) = SPARES.try_with(take) else { return vec![float; len] };
    floats.clear();
    floats.resize(len, float);
    *floats
}

/// Keeps the memory of an adjoint that has been used, if it is large.
pub fn keep<S: Scalar>(adjoint: ArrayD<S>) {
    if adjoint.len() * size_of::<S>() >= LARGE {
        _ = SPARES.try_with(|spares| {
            let mut spares = spares.borrow_mut();
            spares.push(Box::new(adjoint.into_raw_vec_and_offset().0));
            if spares.len() > MOST {
                spares.remove(0);
            }
        });
    }
}

/// Frees all that is kept.
pub fn release() {
    _ = SPARES.try_with(RefCell::take);
}
