//! A window that slides along one axis of an image.

use core::ops::Range;

/// The positions of a window, each of which has some taps.
#[derive(Clone, Copy)]
pub struct Window {
    /// The length of the axis.
    pub len: usize,
    pub taps: usize,
    pub positions: usize,
    pub stride: usize,
    pub padding: usize,
    pub dilation: usize,
}

impl Window {
    /// The window in every position that fits, if any does.
    pub fn new(len: usize, taps: usize, [stride, padding, dilation]: [usize; 3]) -> Option<Window> {
        let slack = (len + 2 * padding).checked_sub(dilation * taps.checked_sub(1)? + 1)?;
        Some(Window { len, taps, positions: slack / stride + 1, stride, padding, dilation })
    }

    /// Where a tap is at a position, if that is not in the padding.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn index(self, position: usize, tap: usize) -> Option<usize> {
        (position * self.stride + tap * self.dilation).checked_sub(self.padding).filter(|&index| index < self.len)
    }

    /// The positions at which a tap is not in the padding, and where it is at the first.
    pub fn inside(self, tap: usize) -> (Range<usize>, usize) {
        let reach = |index: usize| (index + self.padding).saturating_sub(tap * self.dilation).div_ceil(self.stride);
        let (start, end) = (reach(0).min(self.positions), reach(self.len).min(self.positions));
        (start..end, self.index(start, tap).unwrap_or(0))
    }
}
