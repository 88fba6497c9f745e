//! Writes the program of a seed by expanding the grammar.
//!
//! Any part can be *cut*, which makes it a leaf and leaves the rest much as it was. The result is still valid.

mod grammar;
mod render;
mod scope;

use std::collections::{HashMap, HashSet};

use crate::seed::Seed;
use grammar::{Form, Grammar, Piece};
pub use render::{for_oracle, for_paladium};
use scope::{Scope, Variable};

/// What decides a program.
#[derive(Clone)]
pub struct Recipe {
    pub seed: u64,
    /// About how many operations it has.
    pub size: usize,
    pub dialect: Dialect,
    pub cuts: HashSet<Seed>,
}

/// The kinds of program.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dialect {
    /// A function in `f64`.
    Double,
    /// A function in `f32`.
    Single,
    /// A kernel in `f32`, with only what a GPU runs.
    Kernel,
}

pub struct Program {
    /// That of its function.
    pub name: String,
    pub dialect: Dialect,
    text: String,
    /// The parts that can be cut, each with the length of its text.
    pub parts: Vec<(Seed, usize)>,
}

impl Program {
    /// The module that goes through the macro.
    pub fn for_paladium(&self) -> String {
        let floats = if self.dialect == Dialect::Double { "double" } else { "single" };
        format!("use scaffold::{floats}::*;\n{}", for_paladium(&self.text, self.dialect))
    }

    /// The same module on the oracle's numbers.
    pub fn for_oracle(&self) -> String {
        format!("use scaffold::oracle::{{f64, *}};\n{}", for_oracle(&self.text))
    }
}

impl Recipe {
    pub fn program(&self) -> Program {
        let grammar = &Grammar::read();
        let mut writer = Writer {
            grammar,
            recipe: self,
            scope: Scope::default(),
            items: String::new(),
            parts: Vec::new(),
            names: 0,
        };
        let start = if self.dialect == Dialect::Kernel { "kernel" } else { "program" };
        let function = writer.rule(start, Seed(self.seed).at(0), self.size).expect("some program always fits");
        let name = format!("h{}_1", self.seed);
        Program { name, dialect: self.dialect, text: function + &writer.items, parts: writer.parts }
    }
}

struct Writer<'a> {
    grammar: &'a Grammar,
    recipe: &'a Recipe,
    scope: Scope,
    items: String,
    parts: Vec<(Seed, usize)>,
    names: usize,
}

/// A form that is being written.
#[derive(Default)]
struct Draft {
    text: String,
    names: HashMap<char, String>,
    /// The scopes to return to as brackets close.
    outer: Vec<Scope>,
    /// Where in `text` its item starts.
    item: Option<usize>,
}

impl Writer<'_> {
    /// The first form of a rule that fits the scope, in an order drawn from their weights.
    fn rule(&mut self, name: &str, seed: Seed, budget: usize) -> Option<String> {
        let (rule, budget) = (self.grammar.rule(name), if self.recipe.cuts.contains(&seed) { 0 } else { budget });
        let mut forms: Vec<(bool, f64, Seed, &Form)> = Vec::new();
        for (number, form) in rule.forms.iter().enumerate() {
            let size = self.grammar.size(form);
            let is_allowed = form.runs_on_gpu || self.recipe.dialect != Dialect::Kernel;
            if is_allowed && (form.is_leaf || size.max(1) <= budget) {
                let waste = if budget > 12 * size.max(1) { 0.3 } else { 1.0 };
                let weight = form.weight * waste * self.taste(name, number);
                forms.push((form.is_leaf, seed.at(number).at(0).rank(weight), seed.at(number), form));
            }
        }
        forms.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));

        let (scope, items, parts) = (self.scope.clone(), self.items.len(), self.parts.len());
        for (is_leaf, _, form_seed, form) in forms {
            if rule.is_pure {
                self.scope.forbid_effects();
            }
            let text = self.form(form, form_seed, if is_leaf { 0 } else { budget });
            if text.is_none() || !rule.is_open {
                self.scope = scope.clone();
            }
            if let Some(text) = text {
                let can_shrink = !is_leaf && rule.forms.iter().any(|form| form.is_leaf);
                self.parts.extend(can_shrink.then_some((seed, text.len() + self.items.len() - items)));
                return Some(text);
            }
            self.items.truncate(items);
            self.parts.truncate(parts);
        }
        None
    }

    /// Each program favours some forms and all but lacks others, so that rare ones meet and plain ones stand alone.
    fn taste(&self, rule: &str, form: usize) -> f64 {
        let seed = rule.bytes().fold(Seed(self.recipe.seed), |seed, byte| seed.at(byte.into()));
        (2.0 * seed.at(form).uniform()).powi(2)
    }

    fn form(&mut self, form: &Form, seed: Seed, budget: usize) -> Option<String> {
        let (mut draft, size) = (Draft::default(), self.grammar.size(form).max(1));
        // A form that only chooses a rule spends nothing.
        let budget = if form.pieces.len() == 1 { budget } else { budget.saturating_sub(1) };
        for (number, piece) in form.pieces.iter().enumerate() {
            let seed = seed.at(number + 1);
            let text = match piece {
                Piece::Text(character) => {
                    self.bracket(*character, &mut draft);
                    character.to_string()
                }
                Piece::Hole(name) => {
                    let share = (budget * self.grammar.rule(name).size) as f64 / size as f64;
                    self.rule(name, seed, (share + seed.uniform()) as usize)?
                }
                Piece::Name(letter) => self.name(*letter, &mut draft),
                Piece::Pick { letter, tag, writes } => {
                    let place = self.scope.pick(seed, tag, *writes)?.place.clone();
                    draft.names.insert(*letter, place.clone());
                    place
                }
                Piece::Directive(words) => self.obey(words, seed, &mut draft),
            };
            draft.text += &text;
        }
        if let Some(start) = draft.item {
            self.items += &draft.text.split_off(start);
            self.scope = draft.outer.pop()?;
        }
        Some(draft.text)
    }

    fn bracket(&mut self, character: char, draft: &mut Draft) {
        if "([{".contains(character) {
            draft.outer.push(self.scope.clone());
            self.scope.depth += 1;
        } else if ")]}".contains(character) {
            self.scope = draft.outer.pop().expect("a template's brackets match");
        }
    }

    fn name(&mut self, letter: char, draft: &mut Draft) -> String {
        let fresh = || {
            self.names += 1;
            // Programs share a crate, so the names of their items have the seed.
            match (letter, self.recipe.seed, self.names) {
                ('S', seed, number) => format!("Type{seed}n{number}"),
                ('T', seed, number) => format!("Trait{seed}n{number}"),
                ('H', seed, number) => format!("h{seed}_{number}"),
                (_, _, number) => format!("{}_{number}", letter.to_ascii_lowercase()),
            }
        };
        draft.names.entry(letter).or_insert_with(fresh).clone()
    }

    /// Carries out a directive, and gives its text.
    fn obey(&mut self, words: &[&'static str], seed: Seed, draft: &mut Draft) -> String {
        let (named, depth) = (words.get(1).map(|place| self.fill(place, draft)).unwrap_or_default(), self.scope.depth);
        let mut declare = |place, tags: &[&'static str], is_writable| {
            self.scope.variables.push(Variable { seed, place, tags: tags.to_vec(), is_writable, depth });
        };
        match words {
            [access @ ("let" | "mut"), _, tags @ ..] => declare(named, tags, *access == "mut"),
            ["may", "not", tag] => self.scope.forbid(tag),
            ["may", tags @ ..] => declare(String::new(), tags, false),
            ["hide", _] => self.scope.hide(&named),
            ["freeze", _] => self.scope.freeze(&named),
            ["taken"] => self.scope.hide(&draft.text),
            ["lent"] => self.scope.freeze(&draft.text),
            ["pure"] => self.scope.forbid_effects(),
            ["closure"] => self.scope.forbid_jumps(),
            ["copies"] => self.scope.variables.retain(|variable| variable.tags.contains(&"copy")),
            ["each", rule] => return self.each(rule, seed),
            ["("] => self.bracket('(', draft),
            [")"] => self.bracket(')', draft),
            ["item"] => {
                draft.item = Some(draft.text.len());
                draft.outer.push(std::mem::take(&mut self.scope));
            }
            _ => panic!("there is no directive `{}`", words.join(" ")),
        }
        String::new()
    }

    /// `place`, with the name for its `#A`.
    fn fill(&mut self, place: &str, draft: &mut Draft) -> String {
        let Some((before, after)) = place.split_once('#') else { return place.into() };
        format!("{before}{}{}", self.name(char::from(after.as_bytes()[0]), draft), &after[1..])
    }

    fn each(&mut self, rule: &str, seed: Seed) -> String {
        let (scope, mut text) = (self.scope.clone(), String::new());
        let nearest = scope.variables.iter().map(|variable| variable.depth).max().unwrap_or(0);
        for variable in scope.variables.iter().filter(|variable| variable.depth == nearest) {
            let (seed, is_parameter) = (seed.with(variable.seed), !variable.place.contains('_'));
            if seed.uniform() < 0.9 && (variable.is_writable || !is_parameter) && !self.recipe.cuts.contains(&seed) {
                self.scope.variables = vec![variable.clone()];
                let term = self.rule(rule, seed, 0).unwrap_or_default();
                self.parts.extend((!term.is_empty()).then_some((seed, term.len())));
                text += &format!(" {term}");
            }
        }
        self.scope = scope;
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seed_has_one_program_and_a_cut_part_leaves_it() {
        for seed in 0..20 {
            let mut recipe = Recipe { seed, size: 100, dialect: Dialect::Double, cuts: HashSet::new() };
            let whole = recipe.program();
            assert_eq!(whole.text, recipe.program().text);
            let part = whole.parts[whole.parts.len() / 2].0;
            recipe.cuts.insert(part);
            assert!(recipe.program().parts.iter().all(|(other, _)| *other != part));
        }
    }
}
