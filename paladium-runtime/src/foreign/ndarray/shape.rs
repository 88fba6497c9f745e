//! The shape of an array, whatever its number of axes, and the loops that rules are written in.

use std::borrow::Cow;

use ndarray::{ArrayD, ArrayViewD, Axis, Dimension, IxDyn, ShapeBuilder, Zip};

use crate::foreign::prelude::*;
use crate::foreign::shape::{are_zero, zero};
use crate::generated::dispatch;

/// The shape of an array. A tangent that is not complete has the first floats of one, in any lengths.
pub enum Array {}

impl Shape for Array {
    type View<'a, S: Scalar> = ArrayViewD<'a, S>;
    type Owned<S: Scalar> = ArrayD<S>;

    fn lend<S: Scalar>(owned: &ArrayD<S>) -> Self::View<'_, S> {
        owned.view()
    }

    fn empty<S: Scalar>() -> ArrayD<S> {
        from_floats(&[0], Vec::new())
    }

    fn complete<S: Scalar, R: Scalar>(tangent: &mut ArrayD<S>, like: &ArrayViewD<R>) {
        completed(tangent, like.shape());
    }

    fn add<S: Scalar>(sum: &mut ArrayD<S>, term: ArrayD<S>) {
        if sum.is_empty() {
            return *sum = term;
        }
        update(completed(sum, term.shape()), &term.view(), |sum, term| sum + term);
    }

    fn zip<S: Scalar, R: Scalar>(
        a: &ArrayViewD<S>,
        b: &ArrayViewD<S>,
        combine: &mut impl FnMut(S, S) -> R,
    ) -> ArrayD<R> {
        zip(a, b, combine)
    }

    fn is_zero<S: Scalar>(view: &ArrayViewD<S>) -> bool {
        view.as_slice_memory_order().map_or_else(|| view.iter().all(|&float| are_zero(&[float])), are_zero)
    }

    fn save<S: Scalar>(view: &ArrayViewD<S>, tape: &mut Tape, with_floats: bool) {
        if with_floats {
            tape.push_slice(&floats(view));
        }
        tape.push_slice(view.shape());
    }

    fn load<'a, 't: 'a, S: Scalar>(saved: &mut Saved<'t>, with_floats: bool) -> Self::View<'a, S> {
        let lengths = IxDyn(saved.pop_slice());
        let view = match with_floats {
            true => ArrayViewD::from_shape(lengths, saved.pop_slice()),
            false => ArrayViewD::from_shape(
                lengths.clone().strides(IxDyn::zeros(lengths.ndim())),
                core::slice::from_ref(zero()),
            ),
        };
        view.expect("the floats fit their lengths")
    }
}

/// The array that has these floats, with its last index running fastest.
pub fn from_floats<S>(lengths: &[usize], floats: Vec<S>) -> ArrayD<S> {
    ArrayD::from_shape_vec(lengths, floats).expect("the floats fit their lengths")
}

/// The floats of an array, with its last index running fastest.
pub fn floats<'a, S: Clone>(view: &'a ArrayViewD<S>) -> Cow<'a, [S]> {
    view.as_slice().map_or_else(|| Cow::Owned(into_floats(view.as_standard_layout().into_owned())), Cow::Borrowed)
}

/// The same, in the array's own memory if they are there.
pub fn into_floats<S: Clone, D: Dimension>(array: ndarray::Array<S, D>) -> Vec<S> {
    let (len, array) =
        (array.len(), if array.is_standard_layout() { array } else { array.as_standard_layout().into_owned() });
    let (mut floats, start) = array.into_raw_vec_and_offset();
    floats.drain(..start.unwrap_or(0));
    floats.truncate(len);
    floats
}

/// Gives a tangent these lengths, and the standard layout.
pub fn completed<'a, S: Scalar>(tangent: &'a mut ArrayD<S>, lengths: &[usize]) -> &'a mut ArrayD<S> {
    if tangent.shape() != lengths || !tangent.is_standard_layout() {
        let (mut floats, len) = (into_floats(core::mem::replace(tangent, Array::empty())), lengths.iter().product());
        if floats.is_empty() {
            floats = super::spare::filled(S::zero(), len);
        }
        floats.resize(len, S::zero());
        *tangent = from_floats(lengths, floats);
    }
    tangent
}

/// The floats of a tangent, once it has these lengths.
pub fn completed_floats<'a, S: Scalar>(tangent: &'a mut ArrayD<S>, lengths: &[usize]) -> &'a mut [S] {
    completed(tangent, lengths).as_slice_mut().expect("it has the standard layout")
}

/// `view`, repeated to these lengths.
pub fn spread<'a, S>(view: &'a ArrayViewD<S>, lengths: &[usize]) -> ArrayViewD<'a, S> {
    view.broadcast(lengths).expect("the function itself has broadcast it")
}

/// The array that has a `change` of each float.
pub fn map<S: Scalar, R>(a: &ArrayViewD<S>, mut change: impl FnMut(S) -> R) -> ArrayD<R> {
    let floats = floats(a);
    from_floats(
        a.shape(),
        dispatch(
            #[cfg_attr(not(debug_assertions), inline(always))]
            || floats.iter().map(|&float| change(float)).collect(),
        ),
    )
}

/// The array that has what `combine` makes of the floats of `a` and `b`. The second is broadcast to the first.
pub fn zip<S: Scalar, R>(a: &ArrayViewD<S>, b: &ArrayViewD<S>, mut combine: impl FnMut(S, S) -> R) -> ArrayD<R> {
    let b = spread(b, a.shape());
    match (a.as_slice(), b.as_slice()) {
        (Some(left), Some(right)) => {
            from_floats(a.shape(), left.iter().zip(right).map(|(&left, &right)| combine(left, right)).collect())
        }
        _ => Zip::from(a).and(&b).map_collect(|&left, &right| combine(left, right)),
    }
}

/// Replaces each float of `a` with what `combine` makes of it and that of `b`, which is broadcast.
pub fn update<S: Scalar>(a: &mut ArrayD<S>, b: &ArrayViewD<S>, combine: impl Fn(S, S) -> S) {
    let b = spread(b, a.shape());
    match (a.as_slice_mut(), b.as_slice()) {
        (Some(left), Some(right)) => dispatch(
            #[cfg_attr(not(debug_assertions), inline(always))]
            || left.iter_mut().zip(right).for_each(|(left, &right)| *left = combine(*left, right)),
        ),
        _ => Zip::from(a).and(&b).for_each(|left, &right| *left = combine(*left, right)),
    }
}

/// `a`, once [`update`] has changed it.
pub fn updated<S: Scalar>(mut a: ArrayD<S>, b: &ArrayViewD<S>, combine: impl Fn(S, S) -> S) -> ArrayD<S> {
    update(&mut a, b, combine);
    a
}

/// The adjoint of an array of these lengths, from that of what it was broadcast to.
pub fn gathered<S: Scalar>(adjoint: &ArrayViewD<S>, lengths: &[usize]) -> ArrayD<S> {
    let len: usize = lengths.iter().product();
    let trailing = &lengths[lengths.iter().take_while(|&&length| length == 1).count()..];
    if let (true, 1.., Some(terms)) = (adjoint.shape().ends_with(trailing), len, adjoint.as_slice()) {
        let mut sums = vec![S::zero(); len];
        dispatch(
            #[cfg_attr(not(debug_assertions), inline(always))]
            || terms.chunks(len).for_each(|row| sums.iter_mut().zip(row).for_each(|(sum, &term)| *sum += term)),
        );
        return from_floats(lengths, sums);
    }
    let (added, mut sums) = (adjoint.ndim() - lengths.len(), ndarray::CowArray::from(adjoint.view()));
    for axis in (0..adjoint.ndim()).rev().filter(|&axis| axis < added || lengths[axis - added] == 1) {
        sums = sums.sum_axis(Axis(axis)).into();
    }
    from_floats(lengths, into_floats(sums.into_owned()))
}

/// The same, in the adjoint's own memory if nothing was broadcast.
pub fn into_gathered<S: Scalar>(adjoint: ArrayD<S>, lengths: &[usize]) -> ArrayD<S> {
    if adjoint.shape() == lengths { adjoint } else { gathered(&adjoint.view(), lengths) }
}
