//! The names in scope.

use std::collections::HashMap;

use proc_macro2::Ident;
use quote::ToTokens;
use syn::ext::IdentExt;

use super::value::Val;
use crate::host::words;

/// A name with its hygiene: `macro_rules!` can bring two variables of one name into scope at once.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Key {
    pub name: String,
    context: String,
}

impl Key {
    pub fn of(ident: &Ident) -> Key {
        // Stable Rust shows a span's syntax context only in its `Debug` form, as in `#4 bytes(10..12)`.
        let span = format!("{:?}", ident.span());
        let context = span.split(' ').next().filter(|word| word.starts_with('#')).unwrap_or_default();
        Key { name: ident.unraw().to_string(), context: context.into() }
    }
}

/// What each name stands for, innermost last.
#[derive(Clone, Default)]
pub struct Scope {
    bindings: HashMap<String, Vec<(Key, Val)>>,
    order: Vec<String>,
}

impl Scope {
    pub fn bind(&mut self, key: Key, val: Val) {
        self.order.push(key.name.clone());
        self.bindings.entry(key.name.clone()).or_default().push((key, val));
    }

    /// The binding with this name and hygiene.
    pub fn exact(&self, key: &Key) -> Option<&Val> {
        self.bindings.get(&key.name)?.iter().rev().find(|(bound, _)| bound == key).map(|(_, val)| val)
    }

    /// What `key` refers to. Other macros give one variable spans of several contexts, so the name alone will do.
    pub fn get(&self, key: &Key) -> Option<&Val> {
        self.exact(key).or_else(|| self.by_name(&key.name))
    }

    pub fn by_name(&self, name: &str) -> Option<&Val> {
        self.bindings.get(name)?.last().map(|(_, val)| val)
    }

    /// The bindings that `code` may refer to.
    pub fn capture(&self, code: &impl ToTokens) -> Scope {
        let mut captured = Scope::default();
        for word in words(code) {
            if let Some(bindings) = self.bindings.get(&word) {
                captured.bindings.entry(word).or_insert_with(|| bindings.clone());
            }
        }
        captured
    }

    /// The innermost value of each name, in a fixed order.
    pub fn innermost(&self) -> Vec<(Key, Val)> {
        let mut found: Vec<_> = self.bindings.values().filter_map(|bindings| bindings.last().cloned()).collect();
        found.sort_by(|(a, _), (b, _)| a.name.cmp(&b.name));
        found
    }

    pub fn mark(&self) -> usize {
        self.order.len()
    }

    /// Forgets what was bound since `mark`.
    pub fn rewind(&mut self, mark: usize) {
        for name in self.order.split_off(mark) {
            self.bindings.get_mut(&name).and_then(Vec::pop);
        }
    }
}
