//! Runs a kernel's items on the CPU's cores.
//!
//! The items are cut into parts by their number and the gradient's size alone. Each part has a gradient of its own, and
//! those are added pairwise in a fixed tree, so the threads decide nothing but when a part runs.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::buffer::Origin;
use super::culprit::{Cut, Panic, blame};
use crate::error::check_len;
use crate::generated::{dispatch, is_finite};
use crate::{Error, Tangent};

/// A part has at least this many items, or handing it to a thread would cost more than it gains.
const SMALLEST_PART: usize = 1024;

/// More parts than this would keep no common machine busier.
const MOST_PARTS: usize = 128;

/// One call of a kernel on the CPU.
pub struct Job<'a> {
    /// The kernel's name.
    pub name: &'a str,
    /// The number of items.
    pub count: usize,
    /// The name and the length of each slice.
    pub slices: &'a [(&'a str, usize)],
    /// Runs one item for its panics alone.
    pub probe: &'a (dyn Fn(usize, Cut) + Sync),
}

#[cfg(feature = "threads")]
use rayon_core::join;

#[cfg(not(feature = "threads"))]
fn join<A, B>(first: impl FnOnce() -> A, second: impl FnOnce() -> B) -> (A, B) {
    (first(), second())
}

impl Job<'_> {
    /// The value of each item.
    pub fn map<Y: Send>(&self, item: impl Fn(usize) -> Y + Sync) -> Result<Vec<Y>, Error> {
        let part = |items: Range<usize>| {
            vec![dispatch(
                #[inline(always)]
                || items.map(&item).collect::<Vec<Y>>(),
            )]
        };
        self.run(0, part, Extend::extend).map(|parts| concatenated(parts, self.count))
    }

    /// The sum of the items' values, and its gradient.
    ///
    /// `zero` makes a gradient. `sweep` adds that of some items to one, and gives their sum; with its flag set, it may
    /// leave the guards out. That is tried first if the kernel `is_repeatable`.
    pub fn sum<G: Tangent + Send>(
        &self,
        is_repeatable: bool,
        zero: impl Fn() -> G + Sync,
        sweep: impl Fn(Range<usize>, &mut G, bool) -> f64 + Sync,
        size: usize,
    ) -> Result<(f64, G), Error> {
        let attempt = |is_unguarded: bool| {
            let part = |items| {
                let mut gradient = zero();
                (sweep(items, &mut gradient, is_unguarded), gradient)
            };
            self.run(size, part, |(total, gradient), (more, term)| {
                *total += more;
                dispatch(
                    #[inline(always)]
                    || gradient.add_tangent(term),
                );
            })
        };
        if is_repeatable {
            let (total, gradient) = attempt(true)?;
            if dispatch(
                #[inline(always)]
                || is_finite(std::slice::from_ref(&gradient)),
            ) {
                return Ok((total, gradient));
            }
        }
        attempt(false)
    }

    /// The adjoints of the items' values, if there is one for each.
    pub fn weights<'w, D>(&self, weights: Origin<'w, D>) -> Result<&'w [D], Error> {
        check_len("`weights`", weights.len(), self.count)?;
        weights.on_host("weights")
    }

    /// The value of each item, and the gradient that `sweep` adds up while it gives those of some items.
    pub fn map_vjp<Y: Send, G: Tangent + Send>(
        &self,
        zero: impl Fn() -> G + Sync,
        sweep: impl Fn(Range<usize>, &mut G) -> Vec<Y> + Sync,
        size: usize,
    ) -> Result<(Vec<Y>, G), Error> {
        let part = |items| {
            let mut gradient = zero();
            (vec![sweep(items, &mut gradient)], gradient)
        };
        let (parts, gradient) = self.run(size, part, |(values, gradient), (more, term)| {
            values.extend(more);
            gradient.add_tangent(term);
        })?;
        Ok((concatenated(parts, self.count), gradient))
    }

    /// Runs `part` on each part, and merges the results in order. Each has a gradient of about `size` bytes.
    fn run<R: Send>(
        &self,
        size: usize,
        part: impl Fn(Range<usize>) -> R + Sync,
        merge: impl Fn(&mut R, R) + Sync,
    ) -> Result<R, Error> {
        let caught = |items: Range<usize>| {
            catch_unwind(AssertUnwindSafe(|| part(items.clone()))).map_err(|payload| Panic::new(items, payload))
        };
        halves(0..self.count, parts(self.count, size), &caught, &merge).map_err(|panic| blame(self, panic))
    }
}

/// How many parts `count` items are cut into: as many as leaves 8 bytes of gradient to zero and add for each item,
/// but two if there is work for two.
fn parts(count: usize, size: usize) -> usize {
    let affordable = (count.saturating_mul(8) / size.max(1)).max(2);
    1 << affordable.min(count / SMALLEST_PART).clamp(1, MOST_PARTS).ilog2()
}

/// The merged results of `items` in `parts` parts, or the panic of the first part that has one.
fn halves<R: Send>(
    items: Range<usize>,
    parts: usize,
    part: &(impl Fn(Range<usize>) -> Result<R, Panic> + Sync),
    merge: &(impl Fn(&mut R, R) + Sync),
) -> Result<R, Panic> {
    if parts == 1 {
        return part(items);
    }
    let middle = items.start.midpoint(items.end);
    let half = |items| move || halves(items, parts / 2, part, merge);
    let (first, second) = join(half(items.start..middle), half(middle..items.end));
    let mut first = first?;
    merge(&mut first, second?);
    Ok(first)
}

fn concatenated<Y>(parts: Vec<Vec<Y>>, count: usize) -> Vec<Y> {
    let mut parts = parts.into_iter();
    let mut all = parts.next().unwrap_or_default();
    all.reserve_exact(count - all.len());
    parts.for_each(|part| all.extend(part));
    all
}
