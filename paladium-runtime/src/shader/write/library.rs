//! The rows of the rule table, as each language computes them.
//!
//! `library.wgsl` and `library.cu` define `pd_ROW` for each row that the language lacks, or has with other results than
//! Rust. A module gets those that it uses, under its own prefix, so that two modules can be pasted into one shader.

use std::collections::HashSet;

use paladium_ir::rules::Prim;

use super::Language;

const PREFIX: &str = "pd_";

/// The rows that WGSL has as Rust does, with their names there. CUDA has the rows that `libm` has.
const IN_WGSL: [(Prim, &str); 8] = [
    (Prim::Floor, "floor"),
    (Prim::Ceil, "ceil"),
    (Prim::Trunc, "trunc"),
    (Prim::RoundTiesEven, "round"),
    (Prim::Abs, "abs"),
    (Prim::Sqrt, "sqrt"),
    (Prim::Exp, "exp"),
    (Prim::Exp2, "exp2"),
];

/// The functions that one module uses.
pub struct Library {
    language: Language,
    prefix: String,
    /// Each function's name without a prefix, and its text. A function comes after those that it calls.
    functions: Vec<(&'static str, &'static str)>,
    used: HashSet<&'static str>,
}

/// The names of the library's functions that are in `code`, outside comments.
fn mentions(code: &'static str) -> impl Iterator<Item = &'static str> {
    let words = code.lines().filter(|line| !line.trim_start().starts_with("//"));
    let words = words.flat_map(|line| line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'));
    words.filter_map(|word| word.strip_prefix(PREFIX))
}

impl Library {
    pub fn new(language: Language, prefix: &str) -> Library {
        let paragraphs = language.pick(include_str!("library.wgsl"), include_str!("library.cu")).split("\n\n");
        let functions = paragraphs.filter_map(|text| Some((mentions(text).next()?, text.trim()))).collect();
        Library { language, prefix: prefix.into(), functions, used: HashSet::new() }
    }

    /// The name of the library's function `name`, if it has one.
    pub fn function(&mut self, name: &str) -> Option<String> {
        let &(name, text) = self.functions.iter().find(|(own, _)| *own == name)?;
        if self.used.insert(name) {
            mentions(text).for_each(|callee| _ = self.function(callee));
        }
        Some(format!("{}{name}", self.prefix))
    }

    /// The name of the function that computes `prim`, if there is one.
    pub fn row(&mut self, prim: Prim) -> Option<String> {
        let in_wgsl = IN_WGSL.iter().find(|(own, _)| *own == prim).map(|(_, name)| *name);
        self.function(prim.name()).or(self.language.pick(in_wgsl, prim.libm_name()).map(String::from))
    }

    /// The functions that have been asked for.
    pub fn text(&self) -> String {
        let used = self.functions.iter().filter(|(name, _)| self.used.contains(name));
        used.map(|(_, text)| text.replace(PREFIX, &self.prefix) + "\n\n").collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_is_an_operator_or_a_function() {
        let operators = [Prim::Add, Prim::Sub, Prim::Mul, Prim::Div, Prim::Neg, Prim::Quotient];
        for language in [Language::Wgsl, Language::Cuda] {
            let mut library = Library::new(language, "f_");
            let missing: Vec<_> = Prim::ALL.iter().filter(|&&prim| library.row(prim).is_none()).collect();
            assert!(missing.iter().all(|prim| operators.contains(prim)), "{language:?} lacks {missing:?}");
        }
    }

    #[test]
    fn a_function_comes_after_those_that_it_calls() {
        for language in [Language::Wgsl, Language::Cuda] {
            let functions = Library::new(language, "f_").functions;
            for (position, (name, text)) in functions.iter().enumerate() {
                let is_earlier = |callee: &str| functions[..=position].iter().any(|(own, _)| *own == callee);
                assert!(mentions(text).all(is_earlier), "`{name}` in {language:?}");
            }
        }
    }
}
