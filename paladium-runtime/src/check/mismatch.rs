//! What a failed gradient check reports.

use alloc::format;
use alloc::string::ToString;
use alloc::vec::Vec;
use core::fmt;

/// Why [`check_gradient`](crate::check_gradient) did not accept a gradient.
///
/// `Debug` prints the same sentence as `Display`, so `unwrap` and `?` in `main` read well.
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub enum GradientMismatch {
    /// An entry differs from its finite difference.
    #[non_exhaustive]
    Entry {
        /// The index of the entry that is furthest off, relative to its size.
        entry: usize,
        /// That entry of the gradient.
        given: f64,
        /// The finite difference.
        estimate: f64,
        /// The estimated error of the finite difference.
        uncertainty: f64,
        /// The indices of the other entries that are off.
        others: Vec<usize>,
    },
    /// The function has a different slope on each side of the point, and the entry lies between the
    /// two. An entry that is their mean passes.
    #[non_exhaustive]
    Kink {
        /// The index of the entry.
        entry: usize,
        /// That entry of the gradient.
        given: f64,
        /// The slope just below the point.
        left: f64,
        /// The slope just above the point.
        right: f64,
        /// The indices of the other entries that are off, all of them at kinks too.
        others: Vec<usize>,
    },
    /// The point and the gradient differ in length.
    Length {
        /// The length of the point.
        inputs: usize,
        /// The length of the gradient.
        gradient: usize,
    },
    /// An input is infinite or NaN.
    InputNotFinite {
        /// The index of the first such input.
        entry: usize,
        /// That input.
        input: f64,
    },
    /// The function is infinite or NaN at the point.
    ValueNotFinite {
        /// The function's value.
        value: f64,
    },
    /// An entry of the gradient is infinite or NaN.
    GradientNotFinite {
        /// The index of the first such entry.
        entry: usize,
        /// That entry of the gradient.
        given: f64,
    },
    /// The function is infinite or NaN as soon as an input moves.
    NotFiniteNearby {
        /// The index of the first such input.
        entry: usize,
    },
}

impl GradientMismatch {
    /// The index of the entry at fault, if the mismatch is about one entry.
    pub fn entry(&self) -> Option<usize> {
        match *self {
            Self::Entry { entry, .. }
            | Self::Kink { entry, .. }
            | Self::InputNotFinite { entry, .. }
            | Self::GradientNotFinite { entry, .. }
            | Self::NotFiniteNearby { entry } => Some(entry),
            Self::Length { .. } | Self::ValueNotFinite { .. } => None,
        }
    }
}

impl fmt::Display for GradientMismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Entry { entry, given, estimate, uncertainty, others } => write!(
                f,
                "gradient[{entry}] is {:?}, but finite differences give {:?} ± {uncertainty:.0e}; {}",
                rounded(*given, 8),
                rounded(*estimate, 8),
                Others(others),
            ),
            Self::Kink { entry, given, left, right, others } => {
                // Rounded together, so that a slope of zero does not print as its noise.
                let noise = 1e-3 * (right - left).abs();
                let side = |slope: f64| {
                    if slope.abs() < noise { 0.0 } else { rounded(slope, 3) }
                };
                write!(
                    f,
                    "gradient[{entry}] is {:?}, and the point looks like a kink: the slope is about \
                     {:?} on the left and {:?} on the right, so check at a point nearby; {}",
                    rounded(*given, 8),
                    side(*left),
                    side(*right),
                    Others(others),
                )
            }
            Self::Length { inputs, gradient } => {
                write!(f, "the point has length {inputs}, but the gradient has length {gradient}")
            }
            Self::InputNotFinite { entry, input } => {
                write!(f, "input {entry} is {input}; finite differences need a finite point")
            }
            Self::ValueNotFinite { value } => {
                write!(f, "the function is {value} at this point; finite differences need a finite value")
            }
            Self::GradientNotFinite { entry, given } => {
                write!(f, "gradient[{entry}] is {given}, though the function is finite")
            }
            Self::NotFiniteNearby { entry } => write!(
                f,
                "the function is not finite once input {entry} moves: the point is at the edge of \
                 its domain, so check at a point further inside"
            ),
        }
    }
}

impl fmt::Debug for GradientMismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl core::error::Error for GradientMismatch {}

/// `value` to this many significant digits.
fn rounded(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().unwrap_or(value)
}

/// Says how many other entries are off, and lists the first few.
struct Others<'a>(&'a [usize]);

impl fmt::Display for Others<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const LISTED: usize = 5;
        match self.0 {
            [] => f.write_str("no other entry is off"),
            [only] => write!(f, "1 other entry is off ({only})"),
            all => {
                let listed: Vec<_> = all.iter().take(LISTED).map(usize::to_string).collect();
                let more = if all.len() > LISTED { ", ..." } else { "" };
                write!(f, "{} other entries are off ({}{more})", all.len(), listed.join(", "))
            }
        }
    }
}
