//! Operators on values whose types the macro cannot see. They are traits, so that generic code can ask for them.

use super::{
    DotSlot, Dots, Mode, Outlet, Primitive, Query, Real, Row, Saved, SavedDots, Slot, Tape, Whole, Witness, add_to,
    callee, dot_along, pull, pull_dots, push, push_dots,
};
use crate::{Differentiable, Scalar};

type TangentOf<T> = <T as Differentiable>::Tangent;

/// The tangents of two operands, where they are wanted.
pub type Pair<'a, L, R> = (Option<&'a mut TangentOf<L>>, Option<&'a mut TangentOf<R>>);

/// The dots of two operands, unless they are zero.
pub type DotPair<'a, const K: usize, L, R> =
    (Option<Dots<K, &'a mut TangentOf<L>>>, Option<Dots<K, &'a mut TangentOf<R>>>);

/// Whether a forward sweep with dots records, its tape, and its tapes of dots.
pub type Tapes<'a, const K: usize> = (bool, &'a mut Tape, &'a mut Dots<K, Tape>);

/// The sweeps of `Self op R -> Y`. An operator with one operand has `()` for `R`.
#[diagnostic::on_unimplemented(
    message = "this operator on `{Self}` has no derivative",
    label = "the derivative would be lost here",
    note = "put `#[differentiable]` on the operator's `impl`, or use `stop_gradient(..)` of the operands"
)]
pub trait Operator<Op, R: Differentiable, Y: Differentiable>: Differentiable + Sized {
    /// Computes the result, as `plain` would.
    fn operate(
        plain: impl FnOnce(Self, R) -> Y,
        mode: impl Mode,
        tape: &mut Tape,
        given: [bool; 2],
        left: Self,
        right: R,
    ) -> Y;

    /// Adds the derivatives to the slots.
    fn operate_back(
        mode: impl Mode,
        saved: &mut Saved,
        again: (Option<Self>, Option<R>),
        slots: Pair<Self, R>,
        seed: Y::Tangent,
    );

    /// `operate`, with dots.
    fn operate_dots<const K: usize>(
        plain: impl FnOnce(Self, R) -> Y,
        mode: impl Mode,
        tapes: Tapes<K>,
        given: [bool; 2],
        operands: (Self, R),
        dots: DotPair<K, Self, R>,
        result_dot: impl Outlet<K, Y::Tangent, false>,
    ) -> Y;

    /// `operate_back`, with dots: those of the operands, then of the slots and of the seed.
    fn operate_back_dots(
        mode: impl Mode,
        saved: (&mut Saved, &mut SavedDots),
        again: (Option<Self>, Option<R>),
        dots: Pair<Self, R>,
        slots: [Pair<Self, R>; 2],
        seeds: (Y::Tangent, Y::Tangent),
    );

    /// Whether it is free of effects.
    fn operates_purely(query: Query) -> bool;
}

/// The sweeps of `Self op= R`.
#[diagnostic::on_unimplemented(
    message = "this assigning operator on `{Self}` has no derivative",
    label = "the derivative would be lost here",
    note = "put `#[differentiable]` on the operator's `impl`"
)]
pub trait Assignment<Op, R: Differentiable>: Differentiable + Sized {
    /// Changes `left`, as `plain` would.
    fn assign(
        plain: impl FnOnce(&mut Self, R),
        mode: impl Mode,
        tape: &mut Tape,
        given: bool,
        left: &mut Self,
        right: R,
    );

    /// Turns the adjoint of what was left in `left` to that of what it held, and adds to that of `right`.
    fn assign_back(mode: impl Mode, saved: &mut Saved, again: Option<R>, slots: Pair<Self, R>);

    /// `assign`, with dots.
    fn assign_dots<const K: usize>(
        plain: impl FnOnce(&mut Self, R),
        mode: impl Mode,
        tapes: Tapes<K>,
        given: bool,
        operands: (&mut Self, R),
        dots: DotPair<K, Self, R>,
    );

    /// `assign_back`, with dots: those of the operands, and then of the slots.
    fn assign_back_dots(
        mode: impl Mode,
        saved: (&mut Saved, &mut SavedDots),
        again: Option<R>,
        dots: Pair<Self, R>,
        slots: [Pair<Self, R>; 2],
    );

    /// Whether it is free of effects.
    fn assigns_purely(query: Query) -> bool;
}

/// The tangents in two slots.
#[inline(always)]
fn opened<L, R>((left, right): &mut (impl Slot<L>, impl Slot<R>)) -> (Option<&mut L>, Option<&mut R>) {
    (left.tangent(0), right.tangent(0))
}

callee! {
    /// An [`Operator`], as a caller sees it.
    Operation[Op][Op] of Op
}

#[allow(missing_docs, clippy::too_many_arguments, reason = "these are the contract's functions")]
impl<Op> Operation<Op> {
    /// Comes before either forward sweep, so that rustc reports a missing derivative in the same words, and so once.
    #[inline(always)]
    pub fn demand<L: Operator<Op, R, Y>, R: Differentiable, Y: Differentiable>(self, _: Witness<(L, R, Y)>, _: &L) {}

    #[inline(always)]
    pub fn forward<L: Operator<Op, R, Y>, R: Differentiable, Y: Differentiable>(
        self,
        plain: impl FnOnce(L, R) -> Y,
        _: Witness<(L, R, Y)>,
        mode: impl Mode,
        tape: &mut Tape,
        given: [bool; 2],
        left: L,
        right: R,
    ) -> Y {
        L::operate(plain, mode, tape, given, left, right)
    }

    #[inline(always)]
    pub fn backward<L: Operator<Op, R, Y>, R: Differentiable, Y: Differentiable>(
        self,
        _: Witness<(L, R, Y)>,
        mode: impl Mode,
        saved: &mut Saved,
        again: (Option<L>, Option<R>),
        (mut left, mut right): (impl Slot<L::Tangent>, impl Slot<R::Tangent>),
        seed: Y::Tangent,
    ) {
        L::operate_back(mode, saved, again, (left.tangent(0), right.tangent(0)), seed);
    }

    #[inline(always)]
    pub fn forward_dots<L: Operator<Op, R, Y>, R: Differentiable, Y: Differentiable, const K: usize>(
        self,
        plain: impl FnOnce(L, R) -> Y,
        _: Witness<(L, R, Y)>,
        mode: impl Mode,
        tape: &mut Tape,
        given: [bool; 2],
        left: L,
        right: R,
        records: bool,
        dot_tape: &mut Dots<K, Tape>,
        mut dots: (impl DotSlot<K, L::Tangent>, impl DotSlot<K, R::Tangent>),
        result_dot: impl Outlet<K, Y::Tangent, false>,
    ) -> Y {
        let dots = (dots.0.dots(0), dots.1.dots(0));
        L::operate_dots(plain, mode, (records, tape, dot_tape), given, (left, right), dots, result_dot)
    }

    #[inline(always)]
    pub fn backward_dots<L: Operator<Op, R, Y>, R: Differentiable, Y: Differentiable>(
        self,
        _: Witness<(L, R, Y)>,
        mode: impl Mode,
        saved: &mut Saved,
        again: (Option<L>, Option<R>),
        mut slots: (impl Slot<L::Tangent>, impl Slot<R::Tangent>),
        seed: Y::Tangent,
        saved_dots: &mut SavedDots,
        mut dots: (impl Slot<L::Tangent>, impl Slot<R::Tangent>),
        mut slot_dots: (impl Slot<L::Tangent>, impl Slot<R::Tangent>),
        seed_dot: Y::Tangent,
    ) {
        let slots = [opened(&mut slots), opened(&mut slot_dots)];
        L::operate_back_dots(mode, (saved, saved_dots), again, opened(&mut dots), slots, (seed, seed_dot));
    }

    #[inline(always)]
    pub fn is_repeatable<L: Operator<Op, R, Y>, R: Differentiable, Y: Differentiable>(
        self,
        _: Witness<(L, R, Y)>,
        query: Query,
    ) -> bool {
        L::operates_purely(query)
    }
}

callee! {
    /// An [`Assignment`], as a caller sees it.
    Update[Op][Op] of Op
}

#[allow(missing_docs, clippy::too_many_arguments, reason = "these are the contract's functions")]
impl<Op> Update<Op> {
    /// As [`Operation::demand`].
    #[inline(always)]
    pub fn demand<L: Assignment<Op, R>, R: Differentiable>(self, _: Witness<(L, R)>, _: &&mut L) {}

    #[inline(always)]
    pub fn forward<L: Assignment<Op, R>, R: Differentiable>(
        self,
        plain: impl FnOnce(&mut L, R),
        _: Witness<(L, R)>,
        mode: impl Mode,
        tape: &mut Tape,
        [_, given]: [bool; 2],
        left: &mut L,
        right: R,
    ) {
        L::assign(plain, mode, tape, given, left, right);
    }

    #[inline(always)]
    pub fn backward<L: Assignment<Op, R>, R: Differentiable>(
        self,
        _: Witness<(L, R)>,
        mode: impl Mode,
        saved: &mut Saved,
        (_, again): (Option<()>, Option<R>),
        (mut left, mut right): (impl Slot<L::Tangent>, impl Slot<R::Tangent>),
        (): (),
    ) {
        L::assign_back(mode, saved, again, (left.tangent(0), right.tangent(0)));
    }

    #[inline(always)]
    pub fn forward_dots<L: Assignment<Op, R>, R: Differentiable, const K: usize>(
        self,
        plain: impl FnOnce(&mut L, R),
        _: Witness<(L, R)>,
        mode: impl Mode,
        tape: &mut Tape,
        [_, given]: [bool; 2],
        left: &mut L,
        right: R,
        records: bool,
        dot_tape: &mut Dots<K, Tape>,
        mut dots: (impl DotSlot<K, L::Tangent>, impl DotSlot<K, R::Tangent>),
        _: impl Sized,
    ) {
        L::assign_dots(plain, mode, (records, tape, dot_tape), given, (left, right), (dots.0.dots(0), dots.1.dots(0)));
    }

    #[inline(always)]
    pub fn backward_dots<L: Assignment<Op, R>, R: Differentiable>(
        self,
        _: Witness<(L, R)>,
        mode: impl Mode,
        saved: &mut Saved,
        (_, again): (Option<()>, Option<R>),
        mut slots: (impl Slot<L::Tangent>, impl Slot<R::Tangent>),
        (): (),
        saved_dots: &mut SavedDots,
        mut dots: (impl Slot<L::Tangent>, impl Slot<R::Tangent>),
        mut slot_dots: (impl Slot<L::Tangent>, impl Slot<R::Tangent>),
        (): (),
    ) {
        L::assign_back_dots(
            mode,
            (saved, saved_dots),
            again,
            opened(&mut dots),
            [opened(&mut slots), opened(&mut slot_dots)],
        );
    }

    #[inline(always)]
    pub fn is_repeatable<L: Assignment<Op, R>, R: Differentiable>(self, _: Witness<(L, R)>, query: Query) -> bool {
        L::assigns_purely(query)
    }
}

/// How the numbers of a class are differentiated through the row `Op`, whose arguments are `T` and `U`.
pub trait Computes<Op, T: Differentiable, U: Differentiable> {
    /// Saves what the partials need.
    fn save(tape: &mut Tape, given: [bool; 2], args: (T, U), result: T);

    /// The adjoints of the arguments.
    fn adjoints(
        mode: impl Mode,
        saved: &mut Saved,
        again: (Option<T>, Option<U>),
        seed: T::Tangent,
    ) -> (T::Tangent, U::Tangent);

    /// The dots of the result, from the arguments, the result and the arguments' dots.
    fn result_dots<const K: usize>(
        mode: impl Mode,
        tapes: Tapes<K>,
        values: ((T, U), T),
        dots: &DotPair<K, T, U>,
    ) -> Dots<K, T::Tangent>;

    /// The adjoints of the arguments, and then their dots.
    fn adjoint_dots(
        mode: impl Mode,
        saved: (&mut Saved, &mut SavedDots),
        seeds: (T::Tangent, T::Tangent),
    ) -> [(T::Tangent, U::Tangent); 2];
}

impl<Op, T: Differentiable<Tangent = ()>, U: Differentiable<Tangent = ()>> Computes<Op, T, U> for Whole {
    #[inline(always)]
    fn save(_: &mut Tape, _: [bool; 2], _: (T, U), _: T) {}

    #[inline(always)]
    fn adjoints(_: impl Mode, _: &mut Saved, _: (Option<T>, Option<U>), (): ()) -> ((), ()) {
        ((), ())
    }

    #[inline(always)]
    fn result_dots<const K: usize>(_: impl Mode, tapes: Tapes<K>, _: ((T, U), T), _: &DotPair<K, T, U>) -> Dots<K, ()> {
        tapes.2.along().each(|_| ())
    }

    #[inline(always)]
    fn adjoint_dots(_: impl Mode, _: (&mut Saved, &mut SavedDots), _: ((), ())) -> [((), ()); 2] {
        [((), ()); 2]
    }
}

impl<Op: Row<T, Second = U, Third = ()>, T: Scalar, U: super::Operand> Computes<Op, T, U> for Real {
    #[inline(always)]
    fn save(tape: &mut Tape, [first, second]: [bool; 2], (a, b): (T, U), result: T) {
        push::<Op, T>(tape, [first, second, true], (a, b, ()), result);
    }

    #[inline(always)]
    fn adjoints(mode: impl Mode, saved: &mut Saved, (a, b): (Option<T>, Option<U>), seed: T) -> (T, U::Tangent) {
        let (a, b, ()) = pull::<Op, T>(mode, saved, (a, b, Some(())), seed);
        (a, b)
    }

    #[inline(always)]
    fn result_dots<const K: usize>(
        mode: impl Mode,
        tapes: Tapes<K>,
        ((a, b), result): ((T, U), T),
        dots: &DotPair<K, T, U>,
    ) -> Dots<K, T> {
        let along = |direction| (dot_along(&dots.0, direction), dot_along(&dots.1, direction), ());
        push_dots::<Op, T, K>(mode, tapes, ((a, b, ()), result), along)
    }

    #[inline(always)]
    fn adjoint_dots(mode: impl Mode, saved: (&mut Saved, &mut SavedDots), seeds: (T, T)) -> [(T, U::Tangent); 2] {
        let (adjoints, dots) = pull_dots::<Op, T>(mode, saved, seeds);
        [(adjoints.0, adjoints.1), (dots.0, dots.1)]
    }
}

/// The right operand of arithmetic on the number `T`: another, a reference to one, or `()`.
pub trait RightOperand<T>: Differentiable {
    /// It, without references.
    type Bare: Differentiable<Tangent = Self::Tangent> + Copy;

    /// The value.
    fn bare_operand(&self) -> Self::Bare;
}

impl<T, R> RightOperand<T> for R
where
    R: Primitive<Bare = T> + Differentiable,
    T: Differentiable<Tangent = R::Tangent> + Copy,
{
    type Bare = T;

    #[inline(always)]
    fn bare_operand(&self) -> T {
        self.bare_value()
    }
}

impl<T> RightOperand<T> for () {
    type Bare = ();

    #[inline(always)]
    fn bare_operand(&self) {}
}

#[diagnostic::do_not_recommend]
impl<Op, L, R, T> Operator<Op, R, T> for L
where
    L: Primitive<Bare = T, Class: Computes<Op, T, R::Bare>> + Differentiable,
    R: RightOperand<T>,
    T: Primitive + Differentiable<Tangent = L::Tangent> + Copy,
{
    #[inline(always)]
    fn operate(plain: impl FnOnce(L, R) -> T, _: impl Mode, tape: &mut Tape, given: [bool; 2], left: L, right: R) -> T {
        let args = (left.bare_value(), right.bare_operand());
        let result = plain(left, right);
        L::Class::save(tape, given, args, result);
        result
    }

    #[inline(always)]
    fn operate_back(
        mode: impl Mode,
        saved: &mut Saved,
        again: (Option<L>, Option<R>),
        slots: Pair<L, R>,
        seed: T::Tangent,
    ) {
        let again = (again.0.map(|left| left.bare_value()), again.1.map(|right| right.bare_operand()));
        let (left, right) = L::Class::adjoints(mode, saved, again, seed);
        add_to(slots.0, left);
        add_to(slots.1, right);
    }

    #[inline(always)]
    fn operate_dots<const K: usize>(
        plain: impl FnOnce(L, R) -> T,
        mode: impl Mode,
        tapes: Tapes<K>,
        _: [bool; 2],
        (left, right): (L, R),
        dots: DotPair<K, L, R>,
        result_dot: impl Outlet<K, T::Tangent, false>,
    ) -> T {
        let args = (left.bare_value(), right.bare_operand());
        let result = plain(left, right);
        result_dot.fill(L::Class::result_dots(mode, tapes, (args, result), &dots));
        result
    }

    #[inline(always)]
    fn operate_back_dots(
        mode: impl Mode,
        saved: (&mut Saved, &mut SavedDots),
        _: (Option<L>, Option<R>),
        _: Pair<L, R>,
        slots: [Pair<L, R>; 2],
        seeds: (T::Tangent, T::Tangent),
    ) {
        for (slots, (left, right)) in slots.into_iter().zip(L::Class::adjoint_dots(mode, saved, seeds)) {
            add_to(slots.0, left);
            add_to(slots.1, right);
        }
    }

    #[inline(always)]
    fn operates_purely(_: Query) -> bool {
        true
    }
}

#[diagnostic::do_not_recommend]
impl<Op, T, R> Assignment<Op, R> for T
where
    T: Primitive<Class: Computes<Op, T, R::Bare>> + Differentiable + Copy,
    R: RightOperand<T>,
{
    #[inline(always)]
    fn assign(plain: impl FnOnce(&mut T, R), _: impl Mode, tape: &mut Tape, given: bool, left: &mut T, right: R) {
        let args = (*left, right.bare_operand());
        plain(left, right);
        T::Class::save(tape, [false, given], args, *left);
    }

    #[inline(always)]
    fn assign_back(mode: impl Mode, saved: &mut Saved, again: Option<R>, (mut target, term): Pair<T, R>) {
        let seed = target.as_deref_mut().map_or_else(super::empty, super::take);
        let (left, right) = T::Class::adjoints(mode, saved, (None, again.map(|right| right.bare_operand())), seed);
        add_to(target, left);
        add_to(term, right);
    }

    #[inline(always)]
    fn assign_dots<const K: usize>(
        plain: impl FnOnce(&mut T, R),
        mode: impl Mode,
        tapes: Tapes<K>,
        _: bool,
        (left, right): (&mut T, R),
        dots: DotPair<K, T, R>,
    ) {
        let args = (*left, right.bare_operand());
        plain(left, right);
        let result_dots = T::Class::result_dots(mode, tapes, (args, *left), &dots);
        if let Some(target) = dots.0 {
            target.fill(result_dots);
        }
    }

    #[inline(always)]
    fn assign_back_dots(
        mode: impl Mode,
        saved: (&mut Saved, &mut SavedDots),
        _: Option<R>,
        _: Pair<T, R>,
        mut slots: [Pair<T, R>; 2],
    ) {
        let seeds = slots.each_mut().map(|(target, _)| target.as_deref_mut().map_or_else(super::empty, super::take));
        for (slots, (left, right)) in slots.into_iter().zip(T::Class::adjoint_dots(mode, saved, seeds.into())) {
            add_to(slots.0, left);
            add_to(slots.1, right);
        }
    }

    #[inline(always)]
    fn assigns_purely(_: Query) -> bool {
        true
    }
}

/// The `Op` of `From` and `Into`.
pub enum Convert {}
