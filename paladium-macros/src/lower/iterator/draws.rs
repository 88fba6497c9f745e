//! How many items an adapter draws from its source, which shows if the source has effects or is resumed.
//!
//! `for` over a `zip` asks the first side once more than a `fold` may, and `rev` after `take` may or may not compute the
//! items that it drops. The standard library leaves both open, so they are refused where a variable would show it.

use super::{Cost, Indexed, Iter, Walk};
use crate::lower::value::Val;
use crate::lower::{Lowerer, Res};
use crate::written::is_one_of;

const ZIPS: &str = "zip zip_by_second zip_ahead";

/// The consumers that the standard library writes with `fold`.
const FOLDS: &str =
    "sum product fold for_each collect unzip partition count last reduce max_by min_by max_by_key min_by_key";

/// The adapters that keep a length known. Only then does a `fold` over a `zip` count its items beforehand.
const SIZED: &str = "map copied cloned enumerate chain take skip step_by once option";

const LEFT_OPEN: &str = "Rust leaves open how many items this takes from an iterator that is resumed or that changes a \
    variable, so the result could differ from the plain function's; `collect` those items into a `Vec` first";

impl Iter {
    fn sources(&self) -> impl Iterator<Item = &Iter> {
        self.parts.iter().filter_map(|part| if let Val::Iter(source) = part { Some(source) } else { None })
    }

    fn is_adapter(&self, names: &str) -> bool {
        matches!(&self.walk, Walk::Stream { adapter, .. } if is_one_of(names, adapter))
    }

    fn is_sized(&self) -> bool {
        let is_source = !matches!(self.walk, Walk::Stream { .. });
        is_source || (self.is_adapter(SIZED) || self.is_adapter(ZIPS)) && self.sources().all(Iter::is_sized)
    }

    /// Whether `test` holds for it or for one that it draws from.
    fn has(&self, test: &dyn Fn(&Iter) -> bool) -> bool {
        test(self) || self.sources().any(|source| source.has(test))
    }
}

impl Lowerer {
    /// Refuses the method `name` of `iter` if that is such a case.
    pub(super) fn check_draws(&self, iter: &Iter, name: &str) -> Res<()> {
        let draws_watched = |adapter: &Iter| adapter.sources().next().is_some_and(|source| self.is_watched(source));
        let is_open = |adapter: &Iter| match name {
            "rev" if matches!(adapter.walk, Walk::Indexed(Indexed { cost: Cost::Cut, .. })) => true,
            "rev" => (adapter.is_adapter(ZIPS) || adapter.is_adapter("take skip step_by")) && draws_watched(adapter),
            _ => adapter.is_adapter(ZIPS) && adapter.is_sized() && draws_watched(adapter),
        };
        if (name == "rev" || is_one_of(FOLDS, name)) && iter.has(&is_open) { self.refuse(LEFT_OPEN) } else { Ok(()) }
    }

    /// Whether a variable shows how many items were drawn from `iter`.
    pub(super) fn is_watched(&self, iter: &Iter) -> bool {
        let changes = |part: &Val| matches!(part, Val::Closure(closure) if self.scan_closure(closure).changes);
        iter.has(&|source| source.is_lent || source.parts.iter().any(changes))
    }

    /// A `zip` that `second` drives. If that has effects, it must not be asked for an item once `first` has run out.
    pub(super) fn zip_by_second(&mut self, first: Iter, second: Iter) -> Iter {
        let (acts, second) = (self.any_acts(&second.parts), Val::Iter(second));
        let (adapter, second) = match first.walk {
            Walk::Indexed(Indexed { len: Some(len), .. }) if acts => {
                ("zip_by_second", Val::Iter(Iter::stream("take", vec![second, Val::Atom(len)])))
            }
            Walk::Cursor(..) | Walk::Host(_) if acts => ("zip_ahead", second),
            _ => ("zip_by_second", second),
        };
        Iter::stream(adapter, vec![Val::Iter(first), second])
    }

    /// Whether one of an iterator's `parts` may have an effect for each item.
    pub(super) fn any_acts(&self, parts: &[Val]) -> bool {
        parts.iter().any(|part| match part {
            Val::Closure(closure) => {
                Some(self.scan_closure(closure)).is_some_and(|scan| scan.calls || scan.assigns || scan.changes)
            }
            Val::Iter(iter) => matches!(iter.walk, Walk::Cursor(..) | Walk::Host(_)) || self.any_acts(&iter.parts),
            Val::Path(_) | Val::Callback(..) => true,
            _ => false,
        })
    }
}
