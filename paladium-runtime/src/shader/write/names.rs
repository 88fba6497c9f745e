//! Names that both languages accept, each used once.

use std::collections::HashMap;

/// The keywords and reserved words of both languages, and the names that written code takes from them.
const RESERVED: &str = include_str!("reserved.txt");

/// Gives out the names of one scope.
#[derive(Clone)]
pub struct Namer {
    /// What the name of everything at the top of the module starts with.
    pub prefix: String,
    /// Every name that is taken, with the next number to try after it.
    taken: HashMap<String, usize>,
}

/// `wish`, in ASCII letters and digits with single underscores between them, and a letter first.
pub fn plain(wish: &str) -> String {
    let words: Vec<&str> = wish.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let name = words.join("_");
    if name.starts_with(|c: char| c.is_ascii_alphabetic()) { name } else { format!("v{name}") }
}

impl Namer {
    /// The namer of a module for the function `name`.
    pub fn new(name: &str) -> Namer {
        let taken = RESERVED.split_whitespace().map(|word| (word.into(), 2)).collect();
        Namer { prefix: format!("{}_", plain(name)), taken }
    }

    /// The name of something at the top of the module, which the writer has only one of.
    pub fn global(&self, part: &str) -> String {
        format!("{}{part}", self.prefix)
    }

    /// A new name for a variable, a field or a struct, which is like `wish`.
    pub fn fresh(&mut self, wish: &str) -> String {
        let mut wish = plain(wish);
        // C's macros are in capitals.
        if !wish.contains(|c: char| c.is_ascii_lowercase()) {
            wish.make_ascii_lowercase();
        }
        if wish.starts_with(&self.prefix) {
            wish = wish.replace('_', "");
        }
        let mut name = wish.clone();
        while self.taken.contains_key(&name) {
            let next = self.taken.entry(wish.clone()).or_insert(2);
            name = format!("{wish}{}{next}", if wish.ends_with(|c: char| c.is_ascii_digit()) { "v" } else { "" });
            *next += 1;
        }
        self.taken.insert(name.clone(), 2);
        name
    }
}
