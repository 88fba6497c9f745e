//! The sweeps of a method or a function that has a rule, as its caller sees them.

use core::any::type_name;

use super::rule::{Rule, list};
use super::shaped::Shaped;
use super::sweeps::Applies;
use crate::Scalar;
use crate::generated::{DotSlot, Dots, Mode, Outlet, Query, Saved, SavedDots, Slot, Tape, Witness, callee, one};

callee! {
    /// The sweeps of a function of `ARITY` arguments that has the rule `N`.
    Ruled[N, const ARITY: usize][N, ARITY] of N
}

/// The list of the shapes of some types, whose floats are `T`s.
macro_rules! shapes {
    () => { () };
    ($first:ident $($other:ident)*) => { (<$first as Shaped<T>>::Shape, shapes!($($other)*)) };
}

macro_rules! arities {
    ($($arity:literal: $($ty:ident $at:tt)+;)*) => {$(
        #[allow(missing_docs, non_snake_case, clippy::too_many_arguments, reason = "these are the contract's functions")]
        impl<N> Ruled<N, $arity> {
            #[cfg_attr(not(debug_assertions), inline(always))]
            pub fn is_repeatable<T, Y, $($ty),+>(self, _: Witness<(T, Y, $($ty),+)>, query: Query) -> bool {
                query.offer_types(&[$(type_name::<$ty>()),+], type_name::<Y>());
                true
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            pub fn forward<T: Scalar, $($ty: Shaped<T>,)+ Y: Shaped<T>>(
                self,
                plain: impl FnOnce($($ty),+) -> Y,
                _: Witness<(T, Y, $($ty),+)>,
                _: impl Mode,
                tape: &mut Tape,
                given: [bool; $arity],
                $($ty: $ty,)+
            ) -> Y
            where
                shapes!($($ty)+): Rule<N, Y::Shape>,
            {
                Applies::<N, T, Y>::forward(list!($($ty)+), |list!($($ty)+)| plain($($ty),+), tape, &given)
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            pub fn backward<T: Scalar, $($ty: Shaped<T>,)+ Y: Shaped<T>>(
                self,
                _: Witness<(T, Y, $($ty),+)>,
                mode: impl Mode,
                saved: &mut Saved,
                ($($ty,)+): ($(Option<$ty>,)+),
                slots: ($(impl Slot<$ty::Slot>,)+),
                seed: Y::Tangent,
            ) where
                shapes!($($ty)+): Rule<N, Y::Shape>,
            {
                let slots = list!($({ one(slots.$at) })+);
                <list!($($ty)+) as Applies<N, T, Y>>::backward(mode, saved, list!($($ty)+), slots, seed);
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            pub fn fused<T: Scalar, $($ty: Shaped<T>,)+ Y: Shaped<T>>(
                self,
                plain: impl FnOnce($($ty),+) -> Y,
                _: Witness<(T, Y, $($ty),+)>,
                mode: impl Mode,
                tape: &mut Tape,
                _once: bool,
                $($ty: $ty,)+
                slots: ($(impl Slot<$ty::Slot>,)+),
                seed: Y::Tangent,
            ) -> Y
            where
                shapes!($($ty)+): Rule<N, Y::Shape>,
            {
                let slots = list!($({ one(slots.$at) })+);
                Applies::<N, T, Y>::fused(list!($($ty)+), |list!($($ty)+)| plain($($ty),+), mode, tape, slots, seed)
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            pub fn forward_dots<T: Scalar, $($ty: Shaped<T>,)+ Y: Shaped<T>, const K: usize>(
                self,
                plain: impl FnOnce($($ty),+) -> Y,
                _: Witness<(T, Y, $($ty),+)>,
                mode: impl Mode,
                tape: &mut Tape,
                _given: [bool; $arity],
                $($ty: $ty,)+
                records: bool,
                dot_tape: &mut Dots<K, Tape>,
                dots: ($(impl DotSlot<K, $ty::Slot>,)+),
                result_dot: impl Outlet<K, Y::Tangent, false>,
            ) -> Y
            where
                shapes!($($ty)+): Rule<N, Y::Shape>,
            {
                let (tapes, mut dots) = ((records, tape, dot_tape), list!($({ dots.$at })+));
                let (result, dot) =
                    Applies::<N, T, Y>::forward_dots(list!($($ty)+), |list!($($ty)+)| plain($($ty),+), mode, tapes, &mut dots);
                result_dot.fill(dot);
                result
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            pub fn backward_dots<T: Scalar, $($ty: Shaped<T>,)+ Y: Shaped<T>>(
                self,
                _: Witness<(T, Y, $($ty),+)>,
                mode: impl Mode,
                saved: &mut Saved,
                _again: ($(Option<$ty>,)+),
                slots: ($(impl Slot<$ty::Slot>,)+),
                seed: Y::Tangent,
                saved_dots: &mut SavedDots,
                _dots: impl Sized,
                slot_dots: ($(impl Slot<$ty::Slot>,)+),
                seed_dot: Y::Tangent,
            ) where
                shapes!($($ty)+): Rule<N, Y::Shape>,
            {
                let slots = (list!($({ one(slots.$at) })+), list!($({ one(slot_dots.$at) })+));
                <list!($($ty)+) as Applies<N, T, Y>>::backward_dots(mode, (saved, saved_dots), slots, (seed, seed_dot));
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            pub fn fused_dots<T: Scalar, $($ty: Shaped<T>,)+ Y: Shaped<T>>(
                self,
                plain: impl FnOnce($($ty),+) -> Y,
                site: Witness<(T, Y, $($ty),+)>,
                mode: impl Mode,
                tape: &mut Tape,
                _once: bool,
                $($ty: $ty,)+
                slots: ($(impl Slot<$ty::Slot>,)+),
                seed: Y::Tangent,
                dot_tape: &mut Dots<1, Tape>,
                dots: ($(impl Slot<$ty::Slot>,)+),
                slot_dots: ($(impl Slot<$ty::Slot>,)+),
                seed_dot: Y::Tangent,
                result_dot: impl Outlet<1, Y::Tangent, false>,
            ) -> Y
            where
                shapes!($($ty)+): Rule<N, Y::Shape>,
            {
                let (marks, dots) = ((tape.mark(), dot_tape[0].mark()), ($(one(dots.$at),)+));
                let result =
                    self.forward_dots(plain, site, mode, tape, [false; $arity], $($ty,)+ true, dot_tape, dots, result_dot);
                let (saved, saved_dots) = (&mut tape.saved(), &mut dot_tape[0].saved_dots());
                self.backward_dots(site, mode, saved, ($(None::<$ty>,)+), slots, seed, saved_dots, (), slot_dots, seed_dot);
                tape.rewind(marks.0);
                dot_tape[0].rewind(marks.1);
                result
            }
        }
    )*};
}
arities! {
    1: A 0;
    2: A 0 B 1;
    3: A 0 B 1 C 2;
    4: A 0 B 1 C 2 D 3;
    5: A 0 B 1 C 2 D 3 E 4;
    6: A 0 B 1 C 2 D 3 E 4 F 5;
}

// The constructors of matrices.
#[cfg(feature = "nalgebra")]
arities! {
    9: A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8;
    16: A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 L 10 M 11 O 12 P 13 Q 14 R 15;
}
