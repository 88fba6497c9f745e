//! Shapes: values as rules see them.

use core::marker::PhantomData;

use crate::generated::{Saved, Tape, witness};
use crate::tangent::is_all_zero;
use crate::{Dual, Scalar};

/// A value of the shape `P` that a rule reads.
pub type View<'a, P, S> = <P as Shape>::View<'a, S>;

/// A value or a tangent of the shape `P` that a rule makes.
pub type Owned<P, S> = <P as Shape>::Owned<S>;

/// An arrangement of floats of any type. Its *extent* is all of it but those floats: lengths, and what is passive.
pub trait Shape: Sized + 'static {
    /// A value that is read.
    type View<'a, S: Scalar>: Clone;
    /// A value that is made. As a tangent it may lack parts, which are zero.
    type Owned<S: Scalar>;

    /// A view of what is owned.
    fn lend<S: Scalar>(owned: &Self::Owned<S>) -> Self::View<'_, S>;

    /// A tangent that lacks all that it can.
    fn empty<S: Scalar>() -> Self::Owned<S>;

    /// Gives `tangent` the extent of `like`.
    fn complete<S: Scalar, R: Scalar>(tangent: &mut Self::Owned<S>, like: &Self::View<'_, R>);

    /// Adds a complete `term` to a tangent.
    fn add<S: Scalar>(sum: &mut Self::Owned<S>, term: Self::Owned<S>);

    /// Combines the floats of two values that have one extent.
    fn zip<S: Scalar, R: Scalar>(
        a: &Self::View<'_, S>,
        b: &Self::View<'_, S>,
        combine: &mut impl FnMut(S, S) -> R,
    ) -> Self::Owned<R>;

    /// Whether every float is zero.
    fn is_zero<S: Scalar>(view: &Self::View<'_, S>) -> bool;

    /// Saves the extent, and perhaps the floats.
    fn save<S: Scalar>(view: &Self::View<'_, S>, tape: &mut Tape, with_floats: bool);

    /// What was saved. The floats that were not are zero.
    fn load<'a, 't: 'a, S: Scalar>(saved: &mut Saved<'t>, with_floats: bool) -> Self::View<'a, S>;

    /// Changes each float.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn map<S: Scalar, R: Scalar>(view: &Self::View<'_, S>, mut change: impl FnMut(S) -> R) -> Self::Owned<R> {
        Self::zip(view, view, &mut |float, _| change(float))
    }

    /// A value that changes at the rate `dot`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn dual<S: Scalar>(value: &Self::View<'_, S>, dot: &Self::View<'_, S>) -> Self::Owned<Dual<S>> {
        Self::zip(value, dot, &mut Dual::new)
    }
}

/// The end of a list of shapes.
impl Shape for () {
    type View<'a, S: Scalar> = ();
    type Owned<S: Scalar> = ();

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn lend<S: Scalar>(_: &()) -> View<'_, (), S> {}

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn empty<S: Scalar>() {}

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn complete<S: Scalar, R: Scalar>(_: &mut (), _: &()) {}

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn add<S: Scalar>(_: &mut (), (): ()) {}

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn zip<S: Scalar, R: Scalar>(_: &(), _: &(), _: &mut impl FnMut(S, S) -> R) {}

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn is_zero<S: Scalar>(_: &()) -> bool {
        true
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn save<S: Scalar>(_: &(), _: &mut Tape, _: bool) {}

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn load<'a, 't: 'a, S: Scalar>(_: &mut Saved<'t>, _: bool) -> View<'a, (), S> {}
}

/// A pair, or the first of a list of shapes and the others.
impl<A: Shape, B: Shape> Shape for (A, B) {
    type View<'a, S: Scalar> = (View<'a, A, S>, View<'a, B, S>);
    type Owned<S: Scalar> = (Owned<A, S>, Owned<B, S>);

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn lend<S: Scalar>(owned: &Self::Owned<S>) -> Self::View<'_, S> {
        (A::lend(&owned.0), B::lend(&owned.1))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn empty<S: Scalar>() -> Self::Owned<S> {
        (A::empty(), B::empty())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn complete<S: Scalar, R: Scalar>(tangent: &mut Self::Owned<S>, like: &Self::View<'_, R>) {
        A::complete(&mut tangent.0, &like.0);
        B::complete(&mut tangent.1, &like.1);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn add<S: Scalar>(sum: &mut Self::Owned<S>, term: Self::Owned<S>) {
        A::add(&mut sum.0, term.0);
        B::add(&mut sum.1, term.1);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn zip<S: Scalar, R: Scalar>(
        a: &Self::View<'_, S>,
        b: &Self::View<'_, S>,
        combine: &mut impl FnMut(S, S) -> R,
    ) -> Self::Owned<R> {
        (A::zip(&a.0, &b.0, combine), B::zip(&a.1, &b.1, combine))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn is_zero<S: Scalar>(view: &Self::View<'_, S>) -> bool {
        A::is_zero(&view.0) && B::is_zero(&view.1)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn save<S: Scalar>(view: &Self::View<'_, S>, tape: &mut Tape, with_floats: bool) {
        B::save(&view.1, tape, with_floats);
        A::save(&view.0, tape, with_floats);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn load<'a, 't: 'a, S: Scalar>(saved: &mut Saved<'t>, with_floats: bool) -> Self::View<'a, S> {
        (A::load(saved, with_floats), B::load(saved, with_floats))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn dual<S: Scalar>(value: &Self::View<'_, S>, dot: &Self::View<'_, S>) -> Self::Owned<Dual<S>> {
        (A::dual(&value.0, &dot.0), B::dual(&value.1, &dot.1))
    }
}

/// An `Option` or a `Result` of the shape `P`.
pub struct Optional<P>(PhantomData<P>);

impl<P: Shape> Shape for Optional<P> {
    type View<'a, S: Scalar> = Option<View<'a, P, S>>;
    type Owned<S: Scalar> = Option<Owned<P, S>>;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn lend<S: Scalar>(owned: &Self::Owned<S>) -> Self::View<'_, S> {
        owned.as_ref().map(P::lend)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn empty<S: Scalar>() -> Self::Owned<S> {
        None
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn complete<S: Scalar, R: Scalar>(tangent: &mut Self::Owned<S>, like: &Self::View<'_, R>) {
        match like {
            Some(like) => P::complete(tangent.get_or_insert_with(P::empty), like),
            None => *tangent = None,
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn add<S: Scalar>(sum: &mut Self::Owned<S>, term: Self::Owned<S>) {
        if let Some(term) = term {
            P::add(sum.get_or_insert_with(P::empty), term);
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn zip<S: Scalar, R: Scalar>(
        a: &Self::View<'_, S>,
        b: &Self::View<'_, S>,
        combine: &mut impl FnMut(S, S) -> R,
    ) -> Self::Owned<R> {
        Some(P::zip(a.as_ref()?, b.as_ref()?, combine))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn is_zero<S: Scalar>(view: &Self::View<'_, S>) -> bool {
        view.as_ref().is_none_or(P::is_zero)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn save<S: Scalar>(view: &Self::View<'_, S>, tape: &mut Tape, with_floats: bool) {
        if let Some(payload) = view {
            P::save(payload, tape, with_floats);
        }
        tape.push(view.is_some());
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn load<'a, 't: 'a, S: Scalar>(saved: &mut Saved<'t>, with_floats: bool) -> Self::View<'a, S> {
        saved.pop::<bool>().then(|| P::load(saved, with_floats))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn dual<S: Scalar>(value: &Self::View<'_, S>, dot: &Self::View<'_, S>) -> Self::Owned<Dual<S>> {
        Some(P::dual(value.as_ref()?, dot.as_ref()?))
    }
}

/// A value with no floats that a rule needs, such as an axis.
pub trait Setting: Clone + Send + 'static {
    /// Saves a copy.
    fn save(&self, tape: &mut Tape) {
        tape.push_boxed(self.clone());
    }

    /// That copy.
    fn load(saved: &mut Saved) -> Self {
        saved.pop_boxed::<Self>(witness()).clone()
    }
}

/// A [`Setting`], which is all extent.
pub struct Passive<P>(PhantomData<P>);

impl<P: Setting> Shape for Passive<P> {
    type View<'a, S: Scalar> = P;
    type Owned<S: Scalar> = Option<P>;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn lend<S: Scalar>(owned: &Option<P>) -> Self::View<'_, S> {
        owned.clone().expect("only what is complete is lent")
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn empty<S: Scalar>() -> Option<P> {
        None
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn complete<S: Scalar, R: Scalar>(tangent: &mut Option<P>, like: &P) {
        *tangent = Some(like.clone());
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn add<S: Scalar>(_: &mut Option<P>, _: Option<P>) {}

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn zip<S: Scalar, R: Scalar>(a: &P, _: &P, _: &mut impl FnMut(S, S) -> R) -> Option<P> {
        Some(a.clone())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn is_zero<S: Scalar>(_: &P) -> bool {
        true
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn save<S: Scalar>(view: &P, tape: &mut Tape, _: bool) {
        view.save(tape);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn load<'a, 't: 'a, S: Scalar>(saved: &mut Saved<'t>, _: bool) -> Self::View<'a, S> {
        P::load(saved)
    }
}

/// A slice or a `Vec` of floats.
pub enum List {}

/// The floats of a [`List`], of which the first `len` are zero unless they are `known`.
#[derive(Clone, Copy)]
pub struct Listed<'a, S> {
    pub len: usize,
    pub known: &'a [S],
}

impl<'a, S> From<&'a [S]> for Listed<'a, S> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn from(known: &'a [S]) -> Self {
        Listed { len: known.len(), known }
    }
}

impl Shape for List {
    type View<'a, S: Scalar> = Listed<'a, S>;
    type Owned<S: Scalar> = Vec<S>;

    fn lend<S: Scalar>(owned: &Vec<S>) -> Self::View<'_, S> {
        owned.as_slice().into()
    }

    fn empty<S: Scalar>() -> Vec<S> {
        Vec::new()
    }

    fn complete<S: Scalar, R: Scalar>(tangent: &mut Vec<S>, like: &Listed<R>) {
        tangent.resize(like.len, S::zero());
    }

    fn add<S: Scalar>(sum: &mut Vec<S>, term: Vec<S>) {
        crate::Tangent::add_tangent(sum, term);
    }

    fn zip<S: Scalar, R: Scalar>(a: &Listed<S>, b: &Listed<S>, combine: &mut impl FnMut(S, S) -> R) -> Vec<R> {
        let float = |list: &Listed<S>, at| list.known.get(at).copied().unwrap_or(S::zero());
        (0..a.len).map(|at| combine(float(a, at), float(b, at))).collect()
    }

    fn is_zero<S: Scalar>(view: &Listed<S>) -> bool {
        are_zero(view.known)
    }

    fn save<S: Scalar>(view: &Listed<S>, tape: &mut Tape, with_floats: bool) {
        tape.push_slice(if with_floats { view.known } else { &[] });
        tape.push(view.len);
    }

    fn load<'a, 't: 'a, S: Scalar>(saved: &mut Saved<'t>, _: bool) -> Self::View<'a, S> {
        Listed { len: saved.pop(), known: saved.pop_slice() }
    }
}

/// Whether all are zero. It is vectorised, and yet stops early.
#[inline]
pub fn are_zero<S: Scalar>(floats: &[S]) -> bool {
    floats.chunks(64).all(|chunk| chunk.iter().fold(true, |all, float| all & is_all_zero(float)))
}

/// A zero that stands in for floats that were not saved.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn zero<S: Scalar>() -> &'static S {
    static ZEROS: [u64; 256] = [0; 256];
    bytemuck::from_bytes(&bytemuck::cast_slice(&ZEROS)[..size_of::<S>()])
}
