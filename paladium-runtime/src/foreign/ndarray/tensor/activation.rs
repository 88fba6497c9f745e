//! Functions of each element, and of each lane along an axis.

use ndarray::{ArrayD, ArrayView1, ArrayViewD, Axis, Dimension, RemoveAxis};

use super::{Tensor, namesakes, typed, untyped};
use crate::foreign::ndarray::shape::{Array, map, updated, zip};
use crate::foreign::prelude::*;
use crate::generated::dispatch;

/// `max(x, 0)` of each element, with slope 0 at 0.
pub fn relu<T: Scalar, D: Dimension>(x: impl Tensor<T, D>) -> ndarray::Array<T, D> {
    let x = x.into_array();
    dispatch(
        #[cfg_attr(not(debug_assertions), inline(always))]
        || x.mapv_into(prim::relu),
    )
}

/// `1 / (1 + exp(-x))` of each element.
pub fn sigmoid<T: Scalar, D: Dimension>(x: impl Tensor<T, D>) -> ndarray::Array<T, D> {
    x.into_array().mapv_into(prim::sigmoid)
}

/// `exp(x) / sum(exp(x))` along an axis, without overflow.
///
/// # Panics
///
/// If there is no such axis.
#[track_caller]
pub fn softmax<T: Scalar, D: Dimension>(x: impl Tensor<T, D>, axis: Axis) -> ndarray::Array<T, D> {
    let weights = shifted("softmax", &untyped(&x), axis).mapv_into(T::exp);
    let totals = sums(&weights.view(), axis);
    typed(updated(weights, &totals.view(), |weight, total| weight / total))
}

/// The logarithm of [`softmax()`], which stays accurate where that underflows.
///
/// # Panics
///
/// If there is no such axis.
#[track_caller]
pub fn log_softmax<T: Scalar, D: Dimension>(x: impl Tensor<T, D>, axis: Axis) -> ndarray::Array<T, D> {
    let shifted = shifted("log_softmax", &untyped(&x), axis);
    let logs = sums(&map(&shifted.view(), T::exp).view(), axis).mapv_into(T::ln);
    typed(updated(shifted, &logs.view(), |x, log| x - log))
}

/// The index of the first largest element along an axis, or of the first NaN. An index has no derivative.
///
/// # Panics
///
/// If there is no such axis, or it is empty.
#[track_caller]
pub fn argmax<T: Scalar, D: RemoveAxis>(x: impl Tensor<T, D>, axis: Axis) -> ndarray::Array<usize, D::Smaller> {
    let lengths = x.elements().shape();
    assert!(
        lengths.get(axis.0) > Some(&0),
        "`argmax`: an array of shape {lengths:?} has nothing along axis {}",
        axis.0
    );
    let best =
        |lane: ArrayView1<T>| (1..lane.len()).fold(0, |best, at| if beats(lane[at], lane[best]) { at } else { best });
    x.elements().map_axis(axis, best)
}

namesakes!(
    relu(1) = relu,
    sigmoid(1) = sigmoid,
    softmax(2) = softmax,
    log_softmax(2) = log_softmax,
    argmax(2) = passive
);

/// Whether a later `float` takes the place of the `best` so far.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn beats<S: Scalar>(float: S, best: S) -> bool {
    (float > best) | (float.is_nan() & !best.is_nan())
}

/// `x`, less the largest element of each lane.
#[track_caller]
fn shifted<S: Scalar>(function: &str, x: &ArrayViewD<S>, axis: Axis) -> ArrayD<S> {
    assert!(axis.0 < x.ndim(), "`{function}`: an array of shape {:?} has no axis {}", x.shape(), axis.0);
    let tops = x.fold_axis(axis, S::neg_infinity(), |&top, &float| top.max(float)).insert_axis(axis);
    zip(x, &tops.view(), |x, top| x - top)
}

/// The sum of each lane, in an axis of length one.
fn sums<S: Scalar>(x: &ArrayViewD<S>, axis: Axis) -> ArrayD<S> {
    x.sum_axis(axis).insert_axis(axis)
}

/// `along`, less the mean of each lane under the `weights`.
fn centred<S: Scalar>(mode: impl Mode, along: &ArrayViewD<S>, weights: &ArrayViewD<S>, axis: Axis) -> ArrayD<S> {
    let means = sums(&zip(along, weights, |along, weight| mode.chain(along, weight)).view(), axis);
    zip(along, &means.view(), |along, mean| along - mean)
}

rules! { |mode, y, dy|
    #[reads(RESULT)]
    softmax(x: Array, axis: Passive<Axis>) -> Array {
        dot(dx, daxis) = updated(centred(mode, &dx, &y, axis), &y, |dx, y| mode.chain(dx, y));
        terms = updated(centred(mode, &dy.view(), &y, axis), &y, |dy, y| mode.chain(dy, y)), None;
    }
    #[reads(RESULT)]
    log_softmax(x: Array, axis: Passive<Axis>) -> Array {
        dot(dx, daxis) = centred(mode, &dx, &map(&y, S::exp).view(), axis);
        terms = {
            let shares = zip(&y, &sums(&dy.view(), axis).view(), |y, total| mode.chain(total, y.exp()));
            updated(dy, &shares.view(), |dy, share| dy - share)
        }, None;
    }
}
