//! One entry for each variable of an expression.

use std::collections::HashMap;
use std::fmt::{self, Debug, Display, Formatter};
use std::ops::Index;
use std::sync::Arc;

/// A gradient, or anything else with an entry for each variable. Read it as `grads["x"]`.
///
/// The entries are in the order in which the variables first appear, from left to right.
#[derive(Clone, PartialEq)]
pub struct Named<T> {
    entries: Vec<(Arc<str>, T)>,
    positions: HashMap<Arc<str>, usize>,
}

impl<T> Named<T> {
    pub(super) fn new(entries: impl Iterator<Item = (Arc<str>, T)>) -> Self {
        let entries: Vec<_> = entries.collect();
        let positions = entries.iter().map(|(name, _)| name.clone()).zip(0..).collect();
        Named { entries, positions }
    }

    /// The same names, each with a new entry.
    pub fn map<U>(&self, mut change: impl FnMut(&str, &T) -> U) -> Named<U> {
        let entries = self.entries.iter().map(|(name, entry)| (name.clone(), change(name, entry)));
        Named { entries: entries.collect(), positions: self.positions.clone() }
    }

    /// The entry for `name`, if the expression has such a variable.
    pub fn get(&self, name: &str) -> Option<&T> {
        self.positions.get(name).map(|&position| &self.entries[position].1)
    }

    /// Each name with its entry.
    pub fn iter(&self) -> Iter<'_, T> {
        self.entries.iter().map(|(name, entry)| (name, entry))
    }

    /// The number of variables.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether there are no variables.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }
}

type Iter<'a, T> = std::iter::Map<std::slice::Iter<'a, (Arc<str>, T)>, fn(&'a (Arc<str>, T)) -> (&'a str, &'a T)>;

impl<'a, T> IntoIterator for &'a Named<T> {
    type Item = (&'a str, &'a T);
    type IntoIter = Iter<'a, T>;

    fn into_iter(self) -> Iter<'a, T> {
        self.iter()
    }
}

impl<T> IntoIterator for Named<T> {
    type Item = (Arc<str>, T);
    type IntoIter = std::vec::IntoIter<(Arc<str>, T)>;

    fn into_iter(self) -> Self::IntoIter {
        self.entries.into_iter()
    }
}

impl<T> Index<&str> for Named<T> {
    type Output = T;

    #[track_caller]
    fn index(&self, name: &str) -> &T {
        match self.get(name) {
            Some(entry) => entry,
            None => no_such_variable(name, self.iter().map(|(name, _)| name)),
        }
    }
}

/// Panics for a name that is not among `known`.
#[cold]
#[track_caller]
pub fn no_such_variable<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> ! {
    let known: Vec<_> = known.into_iter().take(20).collect();
    panic!("there is no variable {name:?}; the first ones are {known:?}")
}

impl<T: Debug> Debug for Named<T> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.debug_map().entries(self).finish()
    }
}

/// Prints `{x: 4, y: 2}`. A precision applies to each entry.
impl<T: Display> Display for Named<T> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write_entries(f, self)
    }
}

/// Writes `{x: 4, y: 2}`.
pub fn write_entries<'name, 'a, T: Display + 'a>(
    f: &mut Formatter,
    entries: impl IntoIterator<Item = (&'name str, &'a T)>,
) -> fmt::Result {
    f.write_str("{")?;
    for (position, (name, entry)) in entries.into_iter().enumerate() {
        let comma = if position == 0 { "" } else { ", " };
        write!(f, "{comma}{}: ", super::print::quoted(name))?;
        entry.fmt(f)?;
    }
    f.write_str("}")
}
