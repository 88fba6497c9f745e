//! What a piece of a program may read, write and jump to, so that the borrow checker accepts it.

use crate::seed::Seed;

const JUMPS: [&str; 5] = ["loop", "label", "return", "leave", "question"];

/// A place, or the right to a kind of jump.
#[derive(Clone)]
pub struct Variable {
    pub seed: Seed,
    pub place: String,
    pub tags: Vec<&'static str>,
    pub is_writable: bool,
    /// How many brackets are open around its declaration.
    pub depth: usize,
}

#[derive(Clone, Default)]
pub struct Scope {
    pub variables: Vec<Variable>,
    pub depth: usize,
}

impl Scope {
    /// A variable with `tag`, most likely one from nearby. Removing a variable changes only the picks that it won.
    pub fn pick(&self, seed: Seed, tag: &str, writes: bool) -> Option<&Variable> {
        let rank = |found: &Variable| seed.with(found.seed).rank((found.depth + 1).min(4).pow(2) as f64);
        let fitting = self.variables.iter().filter(|found| found.tags.contains(&tag) && (found.is_writable || !writes));
        fitting.min_by(|a, b| rank(a).total_cmp(&rank(b)))
    }

    /// Removes every place whose variable `code` mentions.
    pub fn hide(&mut self, code: &str) {
        self.variables.retain(|variable| !variable.is_in(code));
    }

    /// Forbids writes to every place whose variable `code` mentions.
    pub fn freeze(&mut self, code: &str) {
        self.variables.iter_mut().for_each(|variable| variable.is_writable &= !variable.is_in(code));
    }

    pub fn forbid(&mut self, tag: &str) {
        self.variables.retain(|variable| !variable.tags.contains(&tag));
    }

    pub fn forbid_jumps(&mut self) {
        JUMPS.into_iter().for_each(|jump| self.forbid(jump));
    }

    pub fn forbid_effects(&mut self) {
        self.forbid_jumps();
        self.variables.iter_mut().for_each(|variable| variable.is_writable = false);
    }
}

impl Variable {
    fn is_in(&self, code: &str) -> bool {
        !self.tags.contains(&"label") && words(&self.place).next().is_some_and(|root| words(code).any(|w| w == root))
    }
}

fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}
