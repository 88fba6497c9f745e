//! Batch normalization.

use ndarray::{Array1, ArrayD, ArrayViewD, Dimension};

use super::convolution::channel_sums;
use super::{Tensor, check, namesakes, typed, untyped};
use crate::foreign::ndarray::shape::{Array, floats, from_floats, into_floats, map, zip};
use crate::foreign::prelude::*;

/// What [`batch_norm()`] remembers of the batches that it has seen. It has no derivative.
#[derive(Clone, Debug, PartialEq)]
pub struct RunningStats {
    /// The mean of each channel.
    pub mean: Array1<f64>,
    /// The unbiased variance of each channel.
    pub variance: Array1<f64>,
    /// The weight of a new batch.
    pub momentum: f64,
    /// What is added to a variance before its root is taken.
    pub epsilon: f64,
}

impl RunningStats {
    /// Means of 0 and variances of 1, with a momentum of 0.1 and an epsilon of 1e-5.
    pub fn new(channels: usize) -> Self {
        RunningStats { mean: Array1::zeros(channels), variance: Array1::ones(channels), momentum: 0.1, epsilon: 1e-5 }
    }
}

impl Setting for RunningStats {}
passive_type!([] RunningStats);

impl Differentiable for &mut RunningStats {
    type Tangent = ();

    fn zero_tangent(&self) {}

    fn visit_floats(&self, _: &mut impl FnMut(f64)) {}

    fn visit_floats_mut(&mut self, _: &mut impl FnMut(&mut f64)) {}
}

shaped! {
    [] &mut RunningStats: Passive<RunningStats>, () {
        view(stats) = RunningStats::clone(stats);
        open(_) = None;
        close(_) = ();
    }
}

/// Normalizes each channel of a `batch × channels × ..` input, and then scales and shifts it.
///
/// In `training`, it uses the batch's own statistics, and updates `stats`. Otherwise it uses `stats`.
///
/// # Panics
///
/// If the shapes do not fit, or a channel in training has fewer than two elements.
#[track_caller]
pub fn batch_norm<T: Scalar, D: Dimension>(
    input: impl Tensor<T, D>,
    weight: Option<&Array1<T>>,
    bias: Option<&Array1<T>>,
    stats: &mut RunningStats,
    training: bool,
) -> ndarray::Array<T, D> {
    let x = untyped(&input);
    let lens = [weight.map(Array1::len), bias.map(Array1::len), Some(stats.mean.len()), Some(stats.variance.len())];
    for (name, len) in ["a weight", "a bias", "a running mean", "a running variance"].into_iter().zip(lens) {
        check(
            len.is_none_or(|len| x.shape().get(1) == Some(&len)),
            "batch_norm",
            (name, len.as_slice()),
            ("an input", x.shape()),
        );
    }
    let count = count(&x);
    assert!(!training || count > 1.0, "`batch_norm`: an input of shape {:?} is too small to train on", x.shape());
    let moments = Moments::new(&x, stats, training);
    if training {
        let RunningStats { mean, variance, momentum, .. } = stats;
        let blend = |old: &mut f64, new: f64| *old += *momentum * (new - *old);
        mean.iter_mut().zip(&moments.mean).for_each(|(old, new)| blend(old, new.widened_value()));
        let unbiased = |variance: &T| variance.widened_value() * count / (count - 1.0);
        variance.iter_mut().zip(&moments.variance).for_each(|(old, new)| blend(old, unbiased(new)));
    }
    let [weight, bias] = [weight, bias].map(|vector| vector.map(|vector| vector.view().into_dyn()));
    typed(moments.apply(&x, &weight, &bias))
}

namesakes!(batch_norm(5) = batch_norm);

/// The number of elements in a channel.
fn count<S>(x: &ArrayViewD<S>) -> f64 {
    (x.len() / x.shape()[1].max(1)) as f64
}

/// The array that has a `change` of each element of `x`, given its position and its channel.
fn by_channel<S: Scalar>(x: &ArrayViewD<S>, change: impl Fn(S, usize, usize) -> S) -> ArrayD<S> {
    let (len, mut changed) = (x.shape()[2..].iter().product::<usize>().max(1), Vec::with_capacity(x.len()));
    for (plane, floats) in floats(x).chunks(len).enumerate() {
        let channel = plane % x.shape()[1];
        changed.extend(floats.iter().enumerate().map(|(at, &float)| change(float, plane * len + at, channel)));
    }
    from_floats(x.shape(), changed)
}

/// The mean of each channel.
fn channel_means<S: Scalar>(x: &ArrayViewD<S>) -> Vec<S> {
    channel_sums(x).iter().map(|&sum| sum / lit(count(x))).collect()
}

/// Each channel's float of a `vector`, or else the `default`.
fn or_all<S: Scalar>(vector: &Option<ArrayViewD<S>>, default: S, channels: usize) -> Vec<S> {
    vector.as_ref().map_or_else(|| vec![default; channels], |vector| floats(vector).into_owned())
}

/// The statistics that normalize each channel.
struct Moments<S> {
    mean: Vec<S>,
    variance: Vec<S>,
    /// The reciprocal of the deviation.
    scale: Vec<S>,
}

impl<S: Scalar> Moments<S> {
    fn new(x: &ArrayViewD<S>, stats: &RunningStats, training: bool) -> Self {
        let (mean, variance): (Vec<S>, Vec<S>) = if training {
            let mean = channel_means(x);
            let squares = by_channel(x, |x, _, channel| (x - mean[channel]) * (x - mean[channel]));
            (mean, channel_means(&squares.view()))
        } else {
            (stats.mean.iter().copied().map(lit).collect(), stats.variance.iter().copied().map(lit).collect())
        };
        let scale = variance.iter().map(|&variance| (variance + lit(stats.epsilon)).sqrt().recip()).collect();
        Moments { mean, variance, scale }
    }

    fn apply(&self, x: &ArrayViewD<S>, weight: &Option<ArrayViewD<S>>, bias: &Option<ArrayViewD<S>>) -> ArrayD<S> {
        let (weight, bias) = (or_all(weight, S::one(), self.mean.len()), or_all(bias, S::zero(), self.mean.len()));
        by_channel(x, |x, _, channel| {
            (x - self.mean[channel]) * (self.scale[channel] * weight[channel]) + bias[channel]
        })
    }
}

rules! { |mode, y, dy|
    batch_norm(x: Array, weight: Optional<Array>, bias: Optional<Array>, stats: Passive<RunningStats>, training: Passive<bool>) -> Array {
        value = Moments::new(&x, &stats, training).apply(&x, &weight, &bias);
        sums(dx, dweight, dbias) = {
            let (moments, dy) = (Moments::new(&x, &stats, training), dy.view());
            let normal = moments.apply(&x, &None, &None);
            let (totals, along) = (channel_sums(&dy), channel_sums(&zip(&dy, &normal.view(), |dy, x| mode.chain(dy, x)).view()));
            add_to::<Array, S>(dx, || {
                // In training, the statistics take out the parts of `dy` along a constant and along the input.
                let share = lit::<S>(if training { count(&x).recip() } else { 0.0 });
                let [totals, along] = [&totals, &along].map(|sums| map(&sums.view(), |sum| mode.chain(sum, share)));
                let ([totals, along, normal], weight) =
                    ([totals, along, normal].map(into_floats), or_all(&weight, S::one(), x.shape()[1]));
                by_channel(&dy, |dy, at, channel| {
                    let free = dy - totals[channel] - mode.chain(along[channel], normal[at]);
                    mode.chain(free, moments.scale[channel] * weight[channel])
                })
            });
            add_to::<Optional<Array>, S>(dweight, || weight.map(|_| along));
            add_to::<Optional<Array>, S>(dbias, || bias.map(|_| totals));
        };
    }
}
