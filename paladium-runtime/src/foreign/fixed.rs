//! The shapes that have a fixed, small number of floats, and the types that have them.

use core::marker::PhantomData;

use super::rule::{Reads, Rule, Wanted};
use super::shape::{Owned, Shape, View};
use super::small::{M, V};
use crate::Scalar;
use crate::generated::{Mode, Name, Saved, Tape, key};
use crate::tangent::is_all_zero;

/// A shape that is passed by value.
pub trait Fixed: 'static {
    /// The value.
    type Form<S: Scalar>: Copy;
    /// The number of its floats.
    const LEN: usize;

    /// One of them.
    fn float<S: Scalar>(form: &Self::Form<S>, at: usize) -> S;

    /// The value that has each `float`. They are asked for in order.
    fn build<S: Scalar>(float: impl FnMut(usize) -> S) -> Self::Form<S>;
}

impl<F: Fixed> Shape for F {
    type View<'a, S: Scalar> = F::Form<S>;
    type Owned<S: Scalar> = F::Form<S>;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn lend<S: Scalar>(owned: &F::Form<S>) -> Self::View<'_, S> {
        *owned
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn empty<S: Scalar>() -> F::Form<S> {
        F::build(|_| S::empty_tangent())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn complete<S: Scalar, R: Scalar>(_: &mut F::Form<S>, _: &F::Form<R>) {}

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn add<S: Scalar>(sum: &mut F::Form<S>, term: F::Form<S>) {
        *sum = F::zip(sum, &term, &mut |sum, term| sum + term);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn zip<S: Scalar, R: Scalar>(a: &F::Form<S>, b: &F::Form<S>, combine: &mut impl FnMut(S, S) -> R) -> F::Form<R> {
        F::build(
            #[cfg_attr(not(debug_assertions), inline(always))]
            |at| combine(F::float(a, at), F::float(b, at)),
        )
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn is_zero<S: Scalar>(view: &F::Form<S>) -> bool {
        (0..F::LEN).all(|at| is_all_zero(&F::float(view, at)))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn save<S: Scalar>(view: &F::Form<S>, tape: &mut Tape, with_floats: bool) {
        if with_floats {
            let [room] = tape.columns([F::LEN]);
            (0..F::LEN).for_each(|at| room[at] = F::float(view, at));
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn load<'a, 't: 'a, S: Scalar>(saved: &mut Saved<'t>, with_floats: bool) -> Self::View<'a, S> {
        if !with_floats {
            return F::build(|_| S::zero());
        }
        let [floats] = saved.columns([F::LEN]);
        F::build(|at| floats[at])
    }
}

/// One float.
pub enum Number {}

impl Fixed for Number {
    type Form<S: Scalar> = S;
    const LEN: usize = 1;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn float<S: Scalar>(form: &S, _: usize) -> S {
        *form
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn build<S: Scalar>(mut float: impl FnMut(usize) -> S) -> S {
        float(0)
    }
}

/// `N` floats, which `Kind` says the meaning of. An array has the kind `()`.
pub struct Floats<Kind, const N: usize>(PhantomData<Kind>);

impl<Kind: 'static, const N: usize> Fixed for Floats<Kind, N> {
    type Form<S: Scalar> = V<S, N>;
    const LEN: usize = N;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn float<S: Scalar>(form: &V<S, N>, at: usize) -> S {
        form[at]
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn build<S: Scalar>(float: impl FnMut(usize) -> S) -> V<S, N> {
        V::from_fn(float)
    }
}

/// The columns of a square matrix, which `Kind` says the meaning of.
pub struct Columns<Kind, const N: usize>(PhantomData<Kind>);

impl<Kind: 'static, const N: usize> Fixed for Columns<Kind, N> {
    type Form<S: Scalar> = M<S, N>;
    const LEN: usize = N * N;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn float<S: Scalar>(form: &M<S, N>, at: usize) -> S {
        form[at / N][at % N]
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn build<S: Scalar>(mut float: impl FnMut(usize) -> S) -> M<S, N> {
        M::from_fn(
            #[cfg_attr(not(debug_assertions), inline(always))]
            |row, column| float(column * N + row),
        )
    }
}

/// The first sixteen floats of a value, and then zeros.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn leading_floats<P: Shape, S: Scalar>(view: &View<P, S>) -> [S; 16] {
    let (mut floats, mut at) = ([S::zero(); 16], 0);
    P::map(
        view,
        #[cfg_attr(not(debug_assertions), inline(always))]
        |float| {
            if let Some(room) = floats.get_mut(at) {
                *room = float;
            }
            at += 1;
            float
        },
    );
    floats
}

/// The value with the extent of `like` that has each `float`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn numbered<P: Shape, S: Scalar>(like: &View<P, S>, mut float: impl FnMut(usize) -> S) -> Owned<P, S> {
    let mut count = 0;
    P::map(
        like,
        #[cfg_attr(not(debug_assertions), inline(always))]
        |_| {
            count += 1;
            float(count - 1)
        },
    )
}

/// The rule `gather`, of any function that fills its result with the floats of its arguments, in order. Those that are
/// left over are dropped, and those that are lacking are constants.
impl<A: Shape, Y: Fixed> Rule<Name<{ key("gather") }>, Y> for A {
    const READS: Reads = Reads::NOTHING;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn dot<S: Scalar>(_: impl Mode, _: View<A, S>, _: View<Y, S>, dots: View<A, S>) -> Y::Form<S> {
        let floats = leading_floats::<A, S>(&dots);
        Y::build(|at| floats[at])
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn adjoints<S: Scalar>(
        _: impl Mode,
        args: View<A, S>,
        _: View<Y, S>,
        dy: Y::Form<S>,
        sums: &mut Owned<A, S>,
        _: Wanted,
    ) {
        A::add(sums, numbered::<A, S>(&args, |at| if at < Y::LEN { Y::float(&dy, at) } else { S::empty_tangent() }));
    }
}

/// A type that is an `F`, the form of a fixed shape, in another guise.
pub trait Form<F> {
    /// The `F`.
    fn form(&self) -> F;

    /// The value, whether or not it keeps the type's invariants.
    fn from_form(form: F) -> Self;
}

/// Implements [`Form`] for each type, from the way to its form and the way back.
macro_rules! forms {
    ($([$($generics:tt)*] $ty:ty => $form:ty: |$value:ident| $to:expr, |$made:pat_param| $from:expr;)*) => {$(
        impl<$($generics)*> Form<$form> for $ty {
            #[cfg_attr(not(debug_assertions), inline(always))]
            fn form(&self) -> $form {
                let $value = self;
                $to
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn from_form($made: $form) -> Self {
                $from
            }
        }
    )*};
}
pub(crate) use forms;

/// Makes a type differentiable, given that it and its tangent are [`Form`]s of its shape.
macro_rules! fixed_type {
    (@differentiable [$($generics:tt)*] $ty:ty: $shape:ty, of $float:ty, with $tangent:ty) => {
        impl<$($generics)*> Differentiable for $ty {
            type Tangent = $tangent;

            #[inline]
            fn zero_tangent(&self) -> $tangent {
                Form::from_form(<$shape>::build::<$float>(|_| lit(0.0)))
            }

            #[inline]
            fn visit_floats(&self, visit: &mut impl FnMut(f64)) {
                let form = self.form();
                (0..<$shape>::LEN).for_each(|at| <$shape>::float::<$float>(&form, at).visit_floats(visit));
            }

            #[inline]
            fn has_floats_of(&self, other: &Self) -> bool {
                let float = |of: &Self, at| <$shape>::float::<$float>(&of.form(), at);
                (0..<$shape>::LEN).all(|at| float(self, at).has_floats_of(&float(other, at)))
            }

            #[inline]
            fn visit_floats_mut(&mut self, visit: &mut impl FnMut(&mut f64)) {
                *self = Form::from_form(<$shape as Shape>::map(&self.form(), |mut float: $float| {
                    float.visit_floats_mut(visit);
                    float
                }));
            }
        }

        impl<$($generics)*> $crate::generated::Blank for $ty {
            #[inline]
            fn blank_value() -> Self {
                Form::from_form(<$shape>::build::<$float>(|_| lit(0.0)))
            }
        }
    };
    ([$($generics:tt)*] $ty:ty: $shape:ty, of $float:ty, with $tangent:ty) => {
        fixed_type!(@differentiable [$($generics)*] $ty: $shape, of $float, with $tangent);

        impl<$($generics)*> Shaped<$float> for $ty {
            type Shape = $shape;
            type Slot = $tangent;

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn viewed(&self) -> View<'_, $shape, $float> {
                self.form()
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn open(tangent: $tangent) -> Owned<$shape, $float> {
                tangent.form()
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn close(owned: Owned<$shape, $float>) -> $tangent {
                Form::from_form(owned)
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn spare(&self) -> Option<Self> {
                Some(*self)
            }
        }

        foreign_type!([$($generics)*] $ty: $shape, of $float);
    };
}
pub(crate) use fixed_type;

/// Makes a differentiable [`Form`] of a shape a tangent.
macro_rules! fixed_tangent {
    ([$($generics:tt)*] $ty:ty: $shape:ty, of $float:ty) => {
        impl<$($generics)*> Tangent for $ty {
            type Content = $crate::generated::Floats;

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn empty_tangent() -> Self {
                Form::from_form(<$shape as Shape>::empty::<$float>())
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn add_tangent(&mut self, other: Self) {
                let mut sum = self.form();
                <$shape as Shape>::add::<$float>(&mut sum, other.form());
                *self = Form::from_form(sum);
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn scale_tangent(&mut self, factor: impl Scalar) {
                let scale = |float: $float| $crate::generated::scaled(float, factor);
                *self = Form::from_form(<$shape as Shape>::map(&self.form(), scale));
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn tangent_bits(&self, bits: impl Fn(f64) -> u64 + Copy) -> u64 {
                let form = self.form();
                (0..<$shape>::LEN).fold(0, |found, at| found | <$shape>::float::<$float>(&form, at).tangent_bits(bits))
            }
        }
    };
}
pub(crate) use fixed_tangent;
