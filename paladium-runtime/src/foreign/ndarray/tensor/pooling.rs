//! Max pooling.

use ndarray::{Array4, ArrayD, ArrayViewD, Ix4};

use super::activation::beats;
use super::window::Window;
use super::{Tensor, check, namesakes, typed, untyped};
use crate::foreign::ndarray::shape::{Array, completed_floats, floats, from_floats};
use crate::foreign::prelude::*;
use crate::generated::dispatch;

/// The settings of [`max_pool2d()`]. Each pair is for the height and then the width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MaxPool2d {
    /// The size of the window.
    pub kernel: [usize; 2],
    /// The step from one window to the next.
    pub stride: [usize; 2],
    /// How far the first and last windows reach over the edge, which is at most half of the kernel.
    pub padding: [usize; 2],
    /// The step between the elements of a window.
    pub dilation: [usize; 2],
}

impl MaxPool2d {
    /// Square windows that lie side by side.
    pub const fn new(size: usize) -> Self {
        MaxPool2d { kernel: [size; 2], stride: [size; 2], padding: [0; 2], dilation: [1; 2] }
    }

    #[track_caller]
    fn windows(self, input: &[usize]) -> [Window; 2] {
        let is_sound = |axis: usize| {
            self.stride[axis] > 0 && self.dilation[axis] > 0 && 2 * self.padding[axis] <= self.kernel[axis]
        };
        assert!(is_sound(0) && is_sound(1), "`max_pool2d`: {self:?} has a step of zero, or too much padding");
        let window = |axis: usize| {
            let steps = [self.stride[axis], self.padding[axis], self.dilation[axis]];
            let window = Window::new(input[2 + axis], self.kernel[axis], steps)?;
            let has_element = |position| (0..window.taps).any(|tap| window.index(position, tap).is_some());
            (0..window.positions).all(has_element).then_some(window)
        };
        let windows = window(0).zip(window(1));
        check(windows.is_some(), "max_pool2d", ("a kernel", &self.kernel), ("an input", input));
        windows.expect("it was checked").into()
    }
}

impl Setting for MaxPool2d {}
passive_type!([] MaxPool2d);

/// The largest element of each window of a `batch × channels × height × width` input.
///
/// The first of those that tie gets the whole derivative. A NaN beats any number.
///
/// # Panics
///
/// If the kernel does not fit the input.
#[track_caller]
pub fn max_pool2d<T: Scalar>(input: impl Tensor<T, Ix4>, settings: MaxPool2d) -> Array4<T> {
    typed(winners(&untyped(&input), settings, |float, _| float))
}

/// [`max_pool2d()`], and where each of its elements came from, as `row * width + column`.
#[track_caller]
pub fn max_pool2d_with_indices<T: Scalar>(
    input: impl Tensor<T, Ix4>,
    settings: MaxPool2d,
) -> (Array4<T>, Array4<usize>) {
    let winners = winners(&untyped(&input), settings, |float, index| (float, index));
    (typed(winners.mapv(|winner| winner.0)), typed(winners.mapv(|winner| winner.1)))
}

namesakes!(max_pool2d(2) = max_pool2d, max_pool2d_with_indices(2) = max_pool2d);

/// What `keep` makes of the largest element of each window, and of its index.
#[track_caller]
fn winners<S: Scalar, R>(input: &ArrayViewD<S>, settings: MaxPool2d, keep: impl Fn(S, usize) -> R) -> ArrayD<R> {
    let ([down, across], floats) = (settings.windows(input.shape()), floats(input));
    let lengths = [input.shape()[0], input.shape()[1], down.positions, across.positions];
    let mut kept = Vec::with_capacity(lengths.iter().product());
    let planes = floats.chunks((down.len * across.len).max(1));
    if settings == MaxPool2d::new(2) {
        dispatch(
            #[cfg_attr(not(debug_assertions), inline(always))]
            || planes.for_each(|plane| in_squares(plane, across.len, &mut kept, &keep)),
        );
        return from_floats(&lengths, kept);
    }
    for plane in planes {
        for (row, col) in (0..down.positions).flat_map(|row| (0..across.positions).map(move |col| (row, col))) {
            let rows = (0..down.taps).filter_map(|tap| down.index(row, tap));
            let indices = rows.flat_map(|row| {
                (0..across.taps).filter_map(move |tap| Some(row * across.len + across.index(col, tap)?))
            });
            let best = indices.reduce(|best, index| if beats(plane[index], plane[best]) { index } else { best });
            kept.extend(best.map(|best| keep(plane[best], best)));
        }
    }
    from_floats(&lengths, kept)
}

/// The same for one plane and the usual windows, in a loop that is vectorised.
#[cfg_attr(not(debug_assertions), inline(always))]
fn in_squares<S: Scalar, R>(plane: &[S], width: usize, kept: &mut Vec<R>, keep: impl Fn(S, usize) -> R) {
    let better = |best: (S, u32), other: (S, u32)| if beats(other.0, best.0) { other } else { best };
    for (pair, rows) in plane.chunks_exact(2 * width).enumerate() {
        let squares = rows[..width].as_chunks::<2>().0.iter().zip(rows[width..].as_chunks::<2>().0);
        kept.extend(squares.enumerate().map(|(col, (top, bottom))| {
            let (float, corner) = better(better((top[0], 0), (top[1], 1)), better((bottom[0], 2), (bottom[1], 3)));
            keep(float, (2 * pair + corner as usize / 2) * width + 2 * col + corner as usize % 2)
        }));
    }
}

/// Calls `visit` with the position of each element of the result, and that of its winner in the input.
fn each_winner(indices: &ArrayViewD<usize>, input: &[usize], mut visit: impl FnMut(usize, usize)) {
    let (from, to) = (input[2] * input[3], indices.shape()[2] * indices.shape()[3]);
    for (plane, indices) in floats(indices).chunks(to).enumerate() {
        indices.iter().enumerate().for_each(|(at, index)| visit(plane * to + at, plane * from + index));
    }
}

fn pick<S: Scalar>(dots: &ArrayViewD<S>, indices: &ArrayViewD<usize>) -> ArrayD<S> {
    let (floats, mut picked) = (floats(dots), Vec::with_capacity(indices.len()));
    each_winner(indices, dots.shape(), |_, winner| picked.push(floats[winner]));
    from_floats(indices.shape(), picked)
}

fn add_to_winners<S: Scalar>(sums: &mut ArrayD<S>, input: &[usize], indices: &ArrayViewD<usize>, dy: &ArrayViewD<S>) {
    let (sums, dy) = (completed_floats(sums, input), floats(dy));
    each_winner(indices, input, |at, winner| sums[winner] += dy[at]);
}

rules! { |mode, y, dy|
    max_pool2d(x: Array, settings: Passive<MaxPool2d>) -> Array {
        dot(dx, dsettings) = pick(&dx, &winners(&x, settings, |_, index| index).view());
        sums(dx) = if let Some(dx) = dx {
            add_to_winners(dx, x.shape(), &winners(&x, settings, |_, index| index).view(), &dy.view());
        };
    }
    max_pool2d(x: Array, settings: Passive<MaxPool2d>) -> (Array, Passive<Array4<usize>>) {
        linear = (pick(&x, &y.1.view().into_dyn()), None);
        sums(dx) = if let Some(dx) = dx {
            add_to_winners(dx, x.shape(), &y.1.view().into_dyn(), &dy.0.view());
        };
    }
}
