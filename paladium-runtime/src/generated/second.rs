//! Second derivatives from one run of a function, which is all that a function with effects may have.

use super::{Dots, Guarded, Outputs, Picking, Program, Second, Shaped, Tape, Types, empty};

/// A forward sweep with dots along `K` directions, kept for any number of backward ones.
pub(super) struct Recording<F: Types, const K: usize> {
    again: Option<F::Args>,
    tape: Tape,
    dot_tape: Dots<K, Tape>,
    dots: Dots<K, F::Slots>,
    /// The dots of the result.
    pub result_dots: Dots<K, F::Seed>,
}

impl<F: Types, const K: usize> Recording<F, K> {
    /// Runs the function on `args`, which have these `dots`.
    #[inline(always)]
    pub fn new<P: Program<F>>(args: F::Args, mut dots: Dots<K, F::Slots>) -> (Self, Shaped<F::Output, Outputs<F>>) {
        let (again, along, mut tape) = (P::copy(&args), dots.along(), Tape::default());
        let (mut dot_tape, mut result_dots) = (along.each(|_| Tape::default()), along.each(|_| empty()));
        let shaped = P::forward_dots(
            Picking(Guarded),
            (true, &mut tape, &mut dot_tape),
            true,
            args,
            &mut dots,
            &mut result_dots,
        );
        (Recording { again, tape, dot_tape, dots, result_dots }, shaped)
    }

    /// The adjoints that `seed` gives, if they are `wanted`, and their dots along one direction.
    #[inline(always)]
    pub fn pull<P: Program<F>>(&mut self, direction: usize, seed: F::Seed, wanted: bool) -> (F::Slots, F::Slots) {
        let (mut slots, mut slot_dots, dots) = (empty(), empty(), &mut self.dots[direction]);
        let second =
            Second { dots, wants_slots: wanted, slots: &mut slots, slot_dots: &mut slot_dots, seed, seed_dot: empty() };
        let (again, saved_dots) = (self.again.as_ref().and_then(P::copy), &mut self.dot_tape[direction].saved_dots());
        P::backward_dots(Picking(Guarded), &mut self.tape.saved(), again, saved_dots, second);
        (slots, slot_dots)
    }
}
