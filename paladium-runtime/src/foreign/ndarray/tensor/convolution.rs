//! Convolutions, as products of the weights with a matrix of the image's patches.
//!
//! A transposed convolution is the adjoint of a plain one, so the same three loops serve both.

use ndarray::{Array1, Array4, ArrayD, ArrayViewD, Ix4};

use super::window::Window;
use super::{Tensor, check, namesakes, typed, untyped};
use crate::foreign::grid::{Grid, add_product, set_product, sum};
use crate::foreign::ndarray::shape::{Array, completed_floats, floats, from_floats};
use crate::foreign::prelude::*;
use crate::generated::{Unguarded, dispatch};

/// The settings of [`conv2d()`]. Each pair is for the height and then the width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Conv2d {
    /// The step from one position of the kernel to the next.
    pub stride: [usize; 2],
    /// The zeros on each side of the input. In a transposed convolution, what is cut from each side of the output.
    pub padding: [usize; 2],
    /// The step between the taps of the kernel.
    pub dilation: [usize; 2],
    /// The number of equal groups of channels that are convolved apart.
    pub groups: usize,
    /// Whether the convolution is transposed.
    pub transposed: bool,
    /// What a transposed convolution adds to the far side of its output. It is less than the stride or the dilation.
    pub output_padding: [usize; 2],
}

impl Conv2d {
    /// Steps of one, no padding, and one group.
    pub const PLAIN: Conv2d = Conv2d {
        stride: [1; 2],
        padding: [0; 2],
        dilation: [1; 2],
        groups: 1,
        transposed: false,
        output_padding: [0; 2],
    };
}

impl Default for Conv2d {
    fn default() -> Self {
        Conv2d::PLAIN
    }
}

impl Setting for Conv2d {}
passive_type!([] Conv2d);

/// The cross-correlation of a `batch × channels × height × width` input, plus a bias for each output channel.
///
/// The weights are `outputs × channels / groups × height × width`, or for a transposed convolution
/// `channels × outputs / groups × height × width`.
///
/// # Panics
///
/// If the shapes do not fit one another or the settings.
#[track_caller]
pub fn conv2d<T: Scalar>(
    input: impl Tensor<T, Ix4>,
    weights: impl Tensor<T, Ix4>,
    bias: Option<&Array1<T>>,
    settings: Conv2d,
) -> Array4<T> {
    let bias = bias.map(|bias| bias.view().into_dyn());
    typed(convolve(Unguarded, &untyped(&input), &untyped(&weights), bias, settings))
}

namesakes!(conv2d(4) = conv2d);

/// A plain convolution, from images to features.
struct Plan {
    batch: usize,
    groups: usize,
    /// The channels of an image in one group.
    channels: usize,
    /// The features in one group.
    features: usize,
    down: Window,
    across: Window,
}

impl Plan {
    /// The convolution, or the one that it is the transpose of.
    #[track_caller]
    fn new(input: &[usize], weights: &[usize], settings: Conv2d) -> Plan {
        let Conv2d { stride, padding, dilation, groups, transposed, output_padding } = settings;
        let most = |axis: usize| if transposed { stride[axis].max(dilation[axis]) } else { 1 };
        let is_sound = |axis: usize| stride[axis] > 0 && dilation[axis] > 0 && output_padding[axis] < most(axis);
        assert!(
            groups > 0 && is_sound(0) && is_sound(1),
            "`conv2d`: {settings:?} has a zero, or too much output padding"
        );
        let window = |axis: usize| {
            let (len, taps) = (input[2 + axis], weights[2 + axis]);
            let steps @ [stride, padding, dilation] = [stride[axis], padding[axis], dilation[axis]];
            if !transposed {
                return Window::new(len, taps, steps);
            }
            let reach = len.checked_sub(1)? * stride + taps.checked_sub(1)? * dilation + output_padding[axis];
            Some(Window { len: reach.checked_sub(2 * padding)? + 1, taps, positions: len, stride, padding, dilation })
        };
        let channels = if transposed { weights[0] } else { weights[1] * groups };
        let windows = window(0).zip(window(1)).filter(|_| input[1] == channels && weights[0].is_multiple_of(groups));
        check(windows.is_some(), "conv2d", ("an input", input), ("a kernel", weights));
        let (down, across) = windows.expect("it was checked");
        Plan { batch: input[0], groups, channels: weights[1], features: weights[0] / groups, down, across }
    }

    fn image_lengths(&self) -> [usize; 4] {
        [self.batch, self.groups * self.channels, self.down.len, self.across.len]
    }

    fn feature_lengths(&self) -> [usize; 4] {
        [self.batch, self.groups * self.features, self.down.positions, self.across.positions]
    }

    /// The floats in one patch.
    fn taps(&self) -> usize {
        self.channels * self.down.taps * self.across.taps
    }

    fn positions(&self) -> usize {
        self.down.positions * self.across.positions
    }

    /// For each group of each image: where its image, its weights and its features are.
    fn each_group(&self) -> impl Iterator<Item = [core::ops::Range<usize>; 3]> {
        let lens = [
            self.channels * self.down.len * self.across.len,
            self.features * self.taps(),
            self.features * self.positions(),
        ];
        let nth = |at: usize, len: usize| at * len..(at + 1) * len;
        (0..self.batch * self.groups)
            .map(move |at| [nth(at, lens[0]), nth(at % self.groups, lens[1]), nth(at, lens[2])])
    }

    /// Calls `visit` with each run of the matrix of patches that is not padding: its start, its length, and the start in
    /// the image. That matrix has a row for each tap, and a column for each position.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn each_run(&self, mut visit: impl FnMut(usize, usize, usize)) {
        let Plan { down, across, .. } = *self;
        for (tap_down, tap_across) in (0..down.taps).flat_map(|row| (0..across.taps).map(move |col| (row, col))) {
            let ((rows, top), (cols, left)) = (down.inside(tap_down), across.inside(tap_across));
            for channel in 0..if cols.is_empty() { 0 } else { self.channels } {
                let tap = (channel * down.taps + tap_down) * across.taps + tap_across;
                for (step, row) in rows.clone().enumerate() {
                    let source = (channel * down.len + top + step * down.stride) * across.len + left;
                    visit((tap * down.positions + row) * across.positions + cols.start, cols.len(), source);
                }
            }
        }
    }

    /// Copies an image to the matrix of its patches, whose padding is zero already.
    fn unfold<'a, S: Scalar>(&self, image: &[S], patches: &'a mut [S]) -> Grid<'a, S> {
        self.each_run(|start, len, source| match (&mut patches[start..][..len], self.across.stride) {
            (run, 1) => run.copy_from_slice(&image[source..][..len]),
            (run, stride) => {
                run.iter_mut().zip(image[source..].iter().step_by(stride)).for_each(|(to, &from)| *to = from)
            }
        });
        Grid::by_rows(patches, self.taps(), self.positions())
    }

    /// Adds a matrix of patches to their image.
    fn fold<S: Scalar>(&self, patches: &[S], image: &mut [S]) {
        let add = |(sum, &term): (&mut S, &S)| *sum += term;
        dispatch(
            #[cfg_attr(not(debug_assertions), inline(always))]
            || {
                self.each_run(
                    #[cfg_attr(not(debug_assertions), inline(always))]
                    |start, len, source| match (&patches[start..][..len], self.across.stride) {
                        (run, 1) => image[source..][..len].iter_mut().zip(run).for_each(add),
                        (run, stride) => image[source..].iter_mut().step_by(stride).zip(run).for_each(add),
                    },
                );
            },
        );
    }

    fn add_features<S: Scalar>(&self, mode: impl Mode, features: &mut [S], images: &[S], weights: &[S]) {
        let mut patches = vec![S::zero(); self.taps() * self.positions()];
        for [image, kernel, sums] in self.each_group() {
            let kernel = Grid::by_rows(&weights[kernel], self.features, self.taps());
            add_product(mode, &mut features[sums], kernel, self.unfold(&images[image], &mut patches));
        }
    }

    fn add_images<S: Scalar>(&self, mode: impl Mode, images: &mut [S], features: &[S], weights: &[S]) {
        let mut patches = vec![S::zero(); self.taps() * self.positions()];
        for [sums, kernel, own] in self.each_group() {
            let kernel = Grid::by_rows(&weights[kernel], self.features, self.taps());
            set_product(mode, &mut patches, kernel.t(), Grid::by_rows(&features[own], self.features, self.positions()));
            self.fold(&patches, &mut images[sums]);
        }
    }

    fn add_weights<S: Scalar>(&self, mode: impl Mode, weights: &mut [S], images: &[S], features: &[S]) {
        let mut patches = vec![S::zero(); self.taps() * self.positions()];
        for [image, sums, own] in self.each_group() {
            let features = Grid::by_rows(&features[own], self.features, self.positions());
            add_product(mode, &mut weights[sums], features, self.unfold(&images[image], &mut patches).t());
        }
    }
}

#[track_caller]
fn convolve<S: Scalar>(
    mode: impl Mode,
    input: &ArrayViewD<S>,
    weights: &ArrayViewD<S>,
    bias: Option<ArrayViewD<S>>,
    settings: Conv2d,
) -> ArrayD<S> {
    let plan = Plan::new(input.shape(), weights.shape(), settings);
    let lengths = if settings.transposed { plan.image_lengths() } else { plan.feature_lengths() };
    let mut output = Vec::with_capacity(lengths.iter().product());
    if let Some(bias) = bias {
        check(bias.len() == lengths[1], "conv2d", ("a bias", bias.shape()), ("an output", &lengths));
        let planes = (0..lengths[0]).flat_map(|_| &bias);
        planes.for_each(|&bias| output.resize(output.len() + lengths[2] * lengths[3], bias));
    }
    output.resize(lengths.iter().product(), S::zero());
    match settings.transposed {
        true => plan.add_images(mode, &mut output, &floats(input), &floats(weights)),
        false => plan.add_features(mode, &mut output, &floats(input), &floats(weights)),
    }
    from_floats(&lengths, output)
}

/// The sum of each channel of a batch.
pub fn channel_sums<S: Scalar>(batch: &ArrayViewD<S>) -> ArrayD<S> {
    let (channels, plane) = (batch.shape()[1], batch.shape()[2..].iter().product::<usize>());
    let mut sums = vec![S::zero(); channels];
    floats(batch)
        .chunks(plane.max(1))
        .zip((0..channels).cycle())
        .for_each(|(plane, channel)| sums[channel] += sum(plane));
    from_floats(&[channels], sums)
}

rules! { |mode, y, dy|
    conv2d(x: Array, w: Array, bias: Optional<Array>, settings: Passive<Conv2d>) -> Array {
        dot(dx, dw, dbias, dsettings) = {
            let mut dot = convolve(mode, &x, &dw, dbias, settings);
            if !Array::is_zero(&dx) {
                Array::add(&mut dot, convolve(mode, &dx, &w, None, settings));
            }
            dot
        };
        sums(dx, dw, dbias) = {
            let (plan, dy) = (Plan::new(x.shape(), w.shape(), settings), dy.view());
            add_to::<Optional<Array>, S>(dbias, || bias.map(|_| channel_sums(&dy)));
            let (inputs, weights, dy) = (floats(&x), floats(&w), floats(&dy));
            match dx.map(|dx| completed_floats(dx, x.shape())) {
                Some(dx) if settings.transposed => plan.add_features(mode, dx, &dy, &weights),
                Some(dx) => plan.add_images(mode, dx, &dy, &weights),
                None => {}
            }
            match dw.map(|dw| completed_floats(dw, w.shape())) {
                Some(dw) if settings.transposed => plan.add_weights(mode, dw, &dy, &inputs),
                Some(dw) => plan.add_weights(mode, dw, &inputs, &dy),
                None => {}
            }
        };
    }
}
