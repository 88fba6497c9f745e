//! Lends the tape to a closure, which has the signature that its user wrote and so cannot be passed it.
//!
//! A callee lends its tape for each run that it will reverse. Any other run finds no loan, and saves to a tape that
//! is thrown away.

use std::cell::Cell;
use std::mem::{ManuallyDrop, take};

use super::Tape;

/// It has no destructor, so that reaching it takes no test.
type Lent = Option<ManuallyDrop<Tape>>;

thread_local! {
    static LENT: Cell<Lent> = const { Cell::new(None) };
}

/// Takes back a tape when it is dropped.
pub struct Lender<'t> {
    tape: Option<&'t mut Tape>,
    earlier: Lent,
}

/// Lends `tape` to the next closure that runs.
#[inline(always)]
pub fn lend(tape: &mut Tape) -> Lender<'_> {
    Lender { earlier: LENT.replace(Some(ManuallyDrop::new(take(tape)))), tape: Some(tape) }
}

/// Hides a loan that a plain closure has not taken up from the closures that are made inside that one.
#[inline(always)]
pub fn shield() -> Lender<'static> {
    Lender { earlier: LENT.take(), tape: None }
}

impl Drop for Lender<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        if let (Some(lent), Some(tape)) = (LENT.replace(self.earlier.take()), &mut self.tape) {
            **tape = ManuallyDrop::into_inner(lent);
        }
    }
}

/// The tape of one run of a closure.
pub struct Loan {
    /// The tape.
    pub tape: Tape,
    is_lent: bool,
}

/// Takes up the loan, if there is one.
#[inline(always)]
pub fn loan() -> Loan {
    let lent = LENT.take();
    Loan { is_lent: lent.is_some(), tape: lent.map_or_else(Tape::default, ManuallyDrop::into_inner) }
}

impl Drop for Loan {
    #[inline(always)]
    fn drop(&mut self) {
        if self.is_lent {
            LENT.set(Some(ManuallyDrop::new(take(&mut self.tape))));
        }
    }
}
