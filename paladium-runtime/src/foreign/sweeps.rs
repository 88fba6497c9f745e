//! The contract's functions around a rule, for arguments and slots in nested pairs.

use super::rule::{Rule, Wanted, guards};
use super::shape::{Owned, Shape, View};
use super::shaped::Shaped;
use crate::generated::{Buffer, DotSlot, Dots, Mode, Saved, SavedDots, Tape, Tapes, one};
use crate::{Dual, Scalar};

/// The most arguments that a function has.
const MOST: usize = 16;

/// A list of arguments.
pub trait Arguments<T: Scalar> {
    /// The list of their shapes.
    type Shape: Shape;
    /// The list of an `Option` of each.
    type Again;

    /// Saves those that are not `given`.
    fn save(&self, tape: &mut Tape, given: &[bool], with_floats: bool);

    /// The copies that cost next to nothing. It sets their flags in `given`.
    fn spare(&self, given: &mut [bool]) -> Self::Again;

    /// Each argument, from `again` or else from the tape.
    fn restore<'a, 't: 'a>(
        again: &'a Self::Again,
        saved: &mut Saved<'t>,
        with_floats: bool,
    ) -> View<'a, Self::Shape, T>;
}

impl<T: Scalar> Arguments<T> for () {
    type Shape = ();
    type Again = ();

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn save(&self, _: &mut Tape, _: &[bool], _: bool) {}

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn spare(&self, _: &mut [bool]) {}

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn restore<'a, 't: 'a>(_: &'a (), _: &mut Saved<'t>, _: bool) -> View<'a, (), T> {}
}

impl<T: Scalar, First: Shaped<T>, Rest: Arguments<T>> Arguments<T> for (First, Rest) {
    type Shape = (First::Shape, Rest::Shape);
    type Again = (Option<First>, Rest::Again);

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn save(&self, tape: &mut Tape, given: &[bool], with_floats: bool) {
        self.1.save(tape, &given[1..], with_floats);
        if !given[0] {
            First::Shape::save(&self.0.viewed(), tape, with_floats);
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn spare(&self, given: &mut [bool]) -> Self::Again {
        let first = self.0.spare();
        given[0] = first.is_some();
        (first, self.1.spare(&mut given[1..]))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn restore<'a, 't: 'a>(
        again: &'a Self::Again,
        saved: &mut Saved<'t>,
        with_floats: bool,
    ) -> View<'a, Self::Shape, T> {
        let first = match &again.0 {
            Some(first) => first.viewed(),
            None => First::Shape::load(saved, with_floats),
        };
        (first, Rest::restore(&again.1, saved, with_floats))
    }
}

/// A list of slots for the arguments `A`, along `K` directions. The slots of adjoints have one.
pub trait Slots<const K: usize, T: Scalar, A: Arguments<T>> {
    /// Exchanges what is in each slot with its part of `tangents`, and says which slots there are.
    fn exchange(&mut self, args: &View<A::Shape, T>, tangents: Dots<K, &mut Owned<A::Shape, T>>) -> Wanted;
}

impl<const K: usize, T: Scalar> Slots<K, T, ()> for () {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn exchange(&mut self, _: &(), _: Dots<K, &mut ()>) -> Wanted {
        Wanted(0)
    }
}

impl<const K: usize, T: Scalar, First, Rest, Slot, Others> Slots<K, T, (First, Rest)> for (Slot, Others)
where
    First: Shaped<T>,
    Rest: Arguments<T>,
    Slot: DotSlot<K, First::Slot>,
    Others: Slots<K, T, Rest>,
{
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn exchange(
        &mut self,
        args: &View<(First::Shape, Rest::Shape), T>,
        mut tangents: Dots<K, &mut Owned<(First::Shape, Rest::Shape), T>>,
    ) -> Wanted {
        let Wanted(others) = self.1.exchange(&args.1, tangents.parts(|tangent| &mut tangent.1));
        let Some(mut slots) = self.0.dots(First::slot_len(&args.0)) else { return Wanted(others << 1) };
        for direction in tangents.along().all() {
            let own = core::mem::replace(&mut tangents[direction].0, First::open(slots[direction].take_all()));
            slots[direction].add_all(First::close(own));
        }
        Wanted(others << 1 | 1)
    }
}

/// Arguments on which the function `N` has a rule, and gives a `Y`.
pub trait Applies<N, T: Scalar, Y: Shaped<T>>: Arguments<T, Shape: Rule<N, Y::Shape>> + Sized {
    /// Saves what the reverse sweep needs of the arguments.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn save_arguments(&self, tape: &mut Tape, given: &[bool]) {
        self.save(tape, given, Self::Shape::READS.arguments);
    }

    /// Then saves what it needs of the result.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn save_result(tape: &mut Tape, result: &Y) {
        Y::Shape::save(&result.viewed(), tape, Self::Shape::READS.result);
    }

    /// The forward sweep.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn forward(self, plain: impl FnOnce(Self) -> Y, tape: &mut Tape, given: &[bool]) -> Y {
        self.save_arguments(tape, given);
        let result = plain(self);
        Self::save_result(tape, &result);
        result
    }

    /// The backward sweep.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn backward(
        mode: impl Mode,
        saved: &mut Saved,
        again: Self::Again,
        mut slots: impl Slots<1, T, Self>,
        seed: Y::Tangent,
    ) {
        let y = Y::Shape::load(saved, Self::Shape::READS.result);
        let (args, mut dy) = (Self::restore(&again, saved, Self::Shape::READS.arguments), Y::open(seed));
        let mut sums = Self::Shape::empty();
        let wanted = slots.exchange(&args, one(&mut sums));
        if wanted.0 != 0 {
            Y::Shape::complete(&mut dy, &y);
            // Zero beats infinity, whatever the rule would say.
            if !guards(mode) || !Y::Shape::is_zero(&Y::Shape::lend(&dy)) {
                Self::Shape::adjoints(mode, args.clone(), y, dy, &mut sums, wanted);
            }
        }
        slots.exchange(&args, one(&mut sums));
    }

    /// Both sweeps.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn fused(
        self,
        plain: impl FnOnce(Self) -> Y,
        mode: impl Mode,
        tape: &mut Tape,
        slots: impl Slots<1, T, Self>,
        seed: Y::Tangent,
    ) -> Y {
        let (mark, mut given) = (tape.mark(), [false; MOST]);
        let again = self.spare(&mut given);
        let result = self.forward(plain, tape, &given);
        Self::backward(mode, &mut tape.saved(), again, slots, seed);
        tape.rewind(mark);
        result
    }

    /// Copies of the arguments, for after a call that uses them up.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn keep(&self) -> (Self::Again, Tape) {
        let (mut tape, mut given) = (Tape::default(), [false; MOST]);
        let again = self.spare(&mut given);
        self.save(&mut tape, &given, true);
        (again, tape)
    }

    /// The dots of the result. If the sweep records, this saves the arguments, the result and the dots of both.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn result_dots<const K: usize>(
        mode: impl Mode,
        (records, tape, dot_tapes): Tapes<K>,
        (args, y): (View<Self::Shape, T>, View<Y::Shape, T>),
        slots: &mut impl Slots<K, T, Self>,
    ) -> Dots<K, Y::Tangent> {
        let along = dot_tapes.along();
        let mut dots = along.each(|_| Self::Shape::empty());
        slots.exchange(&args, dots.lend());
        let result_dots = along.each(
            #[cfg_attr(not(debug_assertions), inline(always))]
            |direction| {
                Self::Shape::complete(&mut dots[direction], &args);
                let dots = Self::Shape::lend(&dots[direction]);
                let is_still = guards(mode) && Self::Shape::is_zero(&dots);
                let mut dot = if is_still {
                    Y::Shape::empty()
                } else {
                    Self::Shape::dot(mode, args.clone(), y.clone(), dots.clone())
                };
                Y::Shape::complete(&mut dot, &y);
                if records {
                    Self::Shape::save(&dots, &mut dot_tapes[direction], true);
                    Y::Shape::save(&Y::Shape::lend(&dot), &mut dot_tapes[direction], true);
                }
                drop(dots);
                Y::close(dot)
            },
        );
        slots.exchange(&args, dots.lend());
        if records {
            Self::Shape::save(&args, tape, true);
            Y::Shape::save(&y, tape, true);
        }
        result_dots
    }

    /// The forward sweep with dots. It gives those of the result too.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn forward_dots<const K: usize>(
        self,
        plain: impl FnOnce(Self) -> Y,
        mode: impl Mode,
        tapes: Tapes<K>,
        slots: &mut impl Slots<K, T, Self>,
    ) -> (Y, Dots<K, Y::Tangent>) {
        let ((again, kept), result) = (self.keep(), plain(self));
        let args = Self::restore(&again, &mut kept.saved(), true);
        let dots = Self::result_dots(mode, tapes, (args, result.viewed()), slots);
        (result, dots)
    }

    /// The backward sweep with dots, which is the rule on dual numbers. Each pair is of adjoints and their dots.
    #[inline]
    fn backward_dots(
        mode: impl Mode,
        (saved, saved_dots): (&mut Saved, &mut SavedDots),
        mut slots: (impl Slots<1, T, Self>, impl Slots<1, T, Self>),
        seeds: (Y::Tangent, Y::Tangent),
    ) {
        let (y, args) = (Y::Shape::load::<T>(saved, true), Self::Shape::load::<T>(saved, true));
        let (dual_y, dual_args) = saved_dots.with(|dots| {
            (Y::Shape::dual(&y, &Y::Shape::load(dots, true)), Self::Shape::dual(&args, &Self::Shape::load(dots, true)))
        });
        let [seed, seed_dot] = [seeds.0, seeds.1].map(|seed| {
            let mut seed = Y::open(seed);
            Y::Shape::complete::<T, T>(&mut seed, &y);
            seed
        });
        let dy = Y::Shape::zip(&Y::Shape::lend(&seed), &Y::Shape::lend(&seed_dot), &mut Dual::<T>::new);
        if Y::Shape::is_zero(&Y::Shape::lend(&dy)) {
            return;
        }
        let (mut sums, mut sum_dots, mut terms) = (Self::Shape::empty(), Self::Shape::empty(), Self::Shape::empty());
        let wanted = slots.0.exchange(&args, one(&mut sums)).0 | slots.1.exchange(&args, one(&mut sum_dots)).0;
        let (dual_args, dual_y) = (Self::Shape::lend(&dual_args), Y::Shape::lend(&dual_y));
        Self::Shape::adjoints::<Dual<T>>(mode, dual_args, dual_y, dy, &mut terms, Wanted(wanted));
        Self::Shape::complete::<Dual<T>, T>(&mut terms, &args);
        let terms = Self::Shape::lend(&terms);
        Self::Shape::add(&mut sums, Self::Shape::map(&terms, |term: Dual<T>| term.value));
        Self::Shape::add(&mut sum_dots, Self::Shape::map(&terms, |term: Dual<T>| term.slope));
        slots.0.exchange(&args, one(&mut sums));
        slots.1.exchange(&args, one(&mut sum_dots));
    }
}

#[diagnostic::do_not_recommend]
impl<N, T: Scalar, Y: Shaped<T>, A: Arguments<T, Shape: Rule<N, Y::Shape>>> Applies<N, T, Y> for A {}
