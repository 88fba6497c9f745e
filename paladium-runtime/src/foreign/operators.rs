//! The operators that have rules. One with a single operand has `()` for a second.

use super::rule::Rule;
use super::shape::Shape;
use super::shaped::Shaped;
use super::sweeps::{Applies, Arguments};
use crate::Scalar;
use crate::generated::{
    DotPair, Dots, Mode, Named, Outlet, Pair, Saved, SavedDots, Slot, Tape, Tapes, empty, one, take,
};

/// A left operand on which `Op` has a rule. This is [`Operator`](crate::generated::Operator), once the float is known.
pub trait Operates<Op, T, R: crate::Differentiable, Y: crate::Differentiable>: crate::Differentiable + Sized {
    fn forward(plain: impl FnOnce(Self, R) -> Y, tape: &mut Tape, given: [bool; 2], left: Self, right: R) -> Y;

    fn backward(
        mode: impl Mode,
        saved: &mut Saved,
        again: (Option<Self>, Option<R>),
        slots: Pair<Self, R>,
        seed: Y::Tangent,
    );

    fn forward_dots<const K: usize>(
        plain: impl FnOnce(Self, R) -> Y,
        mode: impl Mode,
        tapes: Tapes<K>,
        operands: (Self, R),
        dots: DotPair<K, Self, R>,
    ) -> (Y, Dots<K, Y::Tangent>);

    fn backward_dots(
        mode: impl Mode,
        saved: (&mut Saved, &mut SavedDots),
        slots: [Pair<Self, R>; 2],
        seeds: (Y::Tangent, Y::Tangent),
    );
}

/// Two operands as a list of arguments.
type Operands<L, R> = (L, (R, ()));

/// The slots of two operands as a list.
#[cfg_attr(not(debug_assertions), inline(always))]
fn listed<L, R>((left, right): (L, R)) -> Operands<Dots<1, L>, Dots<1, R>> {
    (one(left), (one(right), ()))
}

#[diagnostic::do_not_recommend]
impl<Op: Named, T: Scalar, L: Shaped<T>, R: Shaped<T>, Y: Shaped<T>> Operates<Op, T, R, Y> for L
where
    Operands<L::Shape, R::Shape>: Rule<Op::Name, Y::Shape>,
    for<'a> &'a mut L::Tangent: Slot<L::Slot>,
    for<'a> &'a mut R::Tangent: Slot<R::Slot>,
{
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn forward(plain: impl FnOnce(L, R) -> Y, tape: &mut Tape, given: [bool; 2], left: L, right: R) -> Y {
        Applies::<Op::Name, T, Y>::forward((left, (right, ())), |(left, (right, ()))| plain(left, right), tape, &given)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn backward(
        mode: impl Mode,
        saved: &mut Saved,
        again: (Option<L>, Option<R>),
        slots: Pair<L, R>,
        seed: Y::Tangent,
    ) {
        <Operands<L, R> as Applies<Op::Name, T, Y>>::backward(
            mode,
            saved,
            (again.0, (again.1, ())),
            listed(slots),
            seed,
        );
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn forward_dots<const K: usize>(
        plain: impl FnOnce(L, R) -> Y,
        mode: impl Mode,
        tapes: Tapes<K>,
        (left, right): (L, R),
        dots: DotPair<K, L, R>,
    ) -> (Y, Dots<K, Y::Tangent>) {
        let (plain, mut dots) = (|(left, (right, ()))| plain(left, right), (dots.0, (dots.1, ())));
        Applies::<Op::Name, T, Y>::forward_dots((left, (right, ())), plain, mode, tapes, &mut dots)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn backward_dots(
        mode: impl Mode,
        saved: (&mut Saved, &mut SavedDots),
        [slots, slot_dots]: [Pair<L, R>; 2],
        seeds: (Y::Tangent, Y::Tangent),
    ) {
        let slots = (listed(slots), listed(slot_dots));
        <Operands<L, R> as Applies<Op::Name, T, Y>>::backward_dots(mode, saved, slots, seeds);
    }
}

/// A left operand on which `Op` has a rule whose result is like itself. The backward sweeps are those of [`Operates`].
pub trait Updates<Op, T, R: crate::Differentiable>: Operates<Op, T, R, Self> {
    fn update(plain: impl FnOnce(&mut Self, R), tape: &mut Tape, given: bool, left: &mut Self, right: R);

    fn update_dots<const K: usize>(
        plain: impl FnOnce(&mut Self, R),
        mode: impl Mode,
        tapes: Tapes<K>,
        operands: (&mut Self, R),
        dots: DotPair<K, Self, R>,
    );
}

#[diagnostic::do_not_recommend]
impl<Op: Named, T: Scalar, L: Shaped<T> + Clone, R: Shaped<T>> Updates<Op, T, R> for L
where
    Operands<L::Shape, R::Shape>: Rule<Op::Name, L::Shape>,
    for<'a> &'a mut L::Tangent: Slot<L::Slot>,
    for<'a> &'a mut R::Tangent: Slot<R::Slot>,
{
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn update(plain: impl FnOnce(&mut L, R), tape: &mut Tape, given: bool, left: &mut L, right: R) {
        let (reads, right) = (<Operands<L::Shape, R::Shape>>::READS, (right, ()));
        right.save(tape, &[given], reads.arguments);
        L::Shape::save(&left.viewed(), tape, reads.arguments);
        plain(left, right.0);
        <Operands<L, R> as Applies<Op::Name, T, L>>::save_result(tape, left);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn update_dots<const K: usize>(
        plain: impl FnOnce(&mut L, R),
        mode: impl Mode,
        tapes: Tapes<K>,
        (left, right): (&mut L, R),
        dots: DotPair<K, L, R>,
    ) {
        let (operands, mut dots) = ((left.clone(), (right, ())), (dots.0, (dots.1, ())));
        let (again, kept) = Applies::<Op::Name, T, L>::keep(&operands);
        plain(left, operands.1.0);
        let values = (<Operands<L, R>>::restore(&again, &mut kept.saved(), true), left.viewed());
        let result_dots = <Operands<L, R> as Applies<Op::Name, T, L>>::result_dots(mode, tapes, values, &mut dots);
        if let Some(target) = dots.0 {
            target.fill(result_dots);
        }
    }
}

/// The adjoint of what an assigning operator leaves in its target, which becomes zero.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn seed_of<D: crate::Tangent>(target: &mut Option<&mut D>) -> D {
    target.as_deref_mut().map_or_else(empty, take)
}

/// Implements the contract for the operators of one left operand, or for its assigning ones.
macro_rules! operator {
    ([$($generics:tt)*] $op:ty, assigning $left:ty, $right:ty, of $float:ty) => {
        const _: () = {
            use $crate::foreign::operators::{Operates, Updates, seed_of};
            use $crate::generated::{Assignment, DotPair, Pair, SavedDots, Tapes};

            #[diagnostic::do_not_recommend]
            impl<$($generics)*> Assignment<$op, $right> for $left
            where
                Self: Updates<$op, $float, $right>,
            {
                #[cfg_attr(not(debug_assertions), inline(always))]
                fn assign(
                    plain: impl FnOnce(&mut Self, $right), _: impl Mode, tape: &mut Tape, given: bool, left: &mut Self,
                    right: $right,
                ) {
                    <Self as Updates<$op, $float, $right>>::update(plain, tape, given, left, right);
                }

                #[cfg_attr(not(debug_assertions), inline(always))]
                fn assign_back(mode: impl Mode, saved: &mut Saved, again: Option<$right>, mut slots: Pair<Self, $right>) {
                    let seed = seed_of(&mut slots.0);
                    <Self as Operates<$op, $float, $right, Self>>::backward(mode, saved, (None, again), slots, seed);
                }

                #[cfg_attr(not(debug_assertions), inline(always))]
                fn assign_dots<const K: usize>(
                    plain: impl FnOnce(&mut Self, $right), mode: impl Mode, tapes: Tapes<K>, _: bool,
                    operands: (&mut Self, $right), dots: DotPair<K, Self, $right>,
                ) {
                    <Self as Updates<$op, $float, $right>>::update_dots(plain, mode, tapes, operands, dots);
                }

                #[cfg_attr(not(debug_assertions), inline(always))]
                fn assign_back_dots(
                    mode: impl Mode, saved: (&mut Saved, &mut SavedDots), _: Option<$right>, _: Pair<Self, $right>,
                    mut slots: [Pair<Self, $right>; 2],
                ) {
                    let seeds = (seed_of(&mut slots[0].0), seed_of(&mut slots[1].0));
                    <Self as Operates<$op, $float, $right, Self>>::backward_dots(mode, saved, slots, seeds);
                }

                #[cfg_attr(not(debug_assertions), inline(always))]
                fn assigns_purely(query: crate::generated::Query) -> bool {
                    query.offer_types(&[core::any::type_name::<Self>(), core::any::type_name::<$right>()], "()");
                    true
                }
            }
        };
    };
    ([$($generics:tt)*] $op:ty, $left:ty, $right:ty => $result:ty, of $float:ty) => {
        const _: () = {
            use $crate::foreign::operators::Operates;
            use $crate::generated::{DotPair, Operator, Outlet, Pair, SavedDots, Tapes};

            #[diagnostic::do_not_recommend]
            impl<$($generics)*> Operator<$op, $right, $result> for $left
            where
                Self: Operates<$op, $float, $right, $result>,
            {
                #[cfg_attr(not(debug_assertions), inline(always))]
                fn operate(
                    plain: impl FnOnce(Self, $right) -> $result, _: impl Mode, tape: &mut Tape, given: [bool; 2],
                    left: Self, right: $right,
                ) -> $result {
                    <Self as Operates<$op, $float, $right, $result>>::forward(plain, tape, given, left, right)
                }

                #[cfg_attr(not(debug_assertions), inline(always))]
                fn operate_back(
                    mode: impl Mode, saved: &mut Saved, again: (Option<Self>, Option<$right>), slots: Pair<Self, $right>,
                    seed: <$result as Differentiable>::Tangent,
                ) {
                    <Self as Operates<$op, $float, $right, $result>>::backward(mode, saved, again, slots, seed);
                }

                #[cfg_attr(not(debug_assertions), inline(always))]
                fn operate_dots<const K: usize>(
                    plain: impl FnOnce(Self, $right) -> $result, mode: impl Mode, tapes: Tapes<K>, _: [bool; 2],
                    operands: (Self, $right), dots: DotPair<K, Self, $right>,
                    result_dot: impl Outlet<K, <$result as Differentiable>::Tangent, false>,
                ) -> $result {
                    let (result, dot) =
                        <Self as Operates<$op, $float, $right, $result>>::forward_dots(plain, mode, tapes, operands, dots);
                    result_dot.fill(dot);
                    result
                }

                #[cfg_attr(not(debug_assertions), inline(always))]
                fn operate_back_dots(
                    mode: impl Mode, saved: (&mut Saved, &mut SavedDots), _: (Option<Self>, Option<$right>),
                    _: Pair<Self, $right>, slots: [Pair<Self, $right>; 2],
                    seeds: (<$result as Differentiable>::Tangent, <$result as Differentiable>::Tangent),
                ) {
                    <Self as Operates<$op, $float, $right, $result>>::backward_dots(mode, saved, slots, seeds);
                }

                #[cfg_attr(not(debug_assertions), inline(always))]
                fn operates_purely(query: crate::generated::Query) -> bool {
                    use core::any::type_name;
                    query.offer_types(&[type_name::<Self>(), type_name::<$right>()], type_name::<$result>());
                    true
                }
            }
        };
    };
}
pub(crate) use operator;

/// Implements the contract for the operators that have a float on the left of a type. Without a `float`, that type is
/// generic over `T`, and either float will do.
macro_rules! scaling {
    ([$($generics:tt)*] $right:ty, of $float:ty) => {
        operator!(['view, Op, Y: Differentiable, $($generics)*] Op, $float, $right => Y, of $float);
        operator!(['view, 'right, Op, Y: Differentiable, $($generics)*] Op, $float, &'right $right => Y, of $float);
    };
    ($generics:tt $right:ty) => {
        scaling!($generics $right, of f32);
        scaling!($generics $right, of f64);
    };
}
pub(crate) use scaling;

/// Gives the `Sum` of a type, and of references to it, its derivative.
macro_rules! summand {
    ([$($generics:tt)*] $ty:ty) => {
        impl<$($generics)*> $crate::generated::Summand for $ty {
            type Total = $ty;
        }

        impl<$($generics)*> $crate::generated::Summand for &$ty {
            type Total = $ty;
        }
    };
}
pub(crate) use summand;
