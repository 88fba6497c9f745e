//! Reads `grammar.txt`, whose head explains the notation.

use std::collections::HashMap;

/// The rules, by name.
pub struct Grammar(HashMap<&'static str, Rule>);

#[derive(Default)]
pub struct Rule {
    pub size: usize,
    pub is_pure: bool,
    pub is_open: bool,
    pub forms: Vec<Form>,
}

pub struct Form {
    pub weight: f64,
    pub is_leaf: bool,
    pub runs_on_gpu: bool,
    pub pieces: Vec<Piece>,
}

pub enum Piece {
    Text(char),
    Hole(&'static str),
    Name(char),
    Pick { letter: char, tag: &'static str, writes: bool },
    Directive(Vec<&'static str>),
}

impl Grammar {
    pub fn read() -> Grammar {
        let (mut rules, mut host_words): (Vec<(&str, Rule)>, Vec<&str>) = Default::default();
        for line in include_str!("grammar.txt").lines().filter(|line| !line.is_empty() && !line.starts_with("//")) {
            if let Some(words) = line.strip_prefix("host ") {
                host_words.extend(words.split(' '));
                continue;
            }
            if let ["rule", name, size, flags @ ..] = &line.split(' ').collect::<Vec<_>>()[..] {
                let (is_pure, is_open) = (flags.contains(&"pure"), flags.contains(&"open"));
                rules.push((name, Rule { size: size.parse().expect("a size"), is_pure, is_open, forms: Vec::new() }));
                continue;
            }
            let forms = &mut rules.last_mut().expect("a rule comes first").1.forms;
            let runs_on_gpu = !host_words.iter().any(|word| line.contains(word));
            if let Some(more) = line.strip_prefix("     ") {
                let form = forms.last_mut().expect("a form comes first");
                form.pieces.extend(pieces(more));
                form.runs_on_gpu &= runs_on_gpu;
                continue;
            }
            let (weight, template) = line.trim().split_once(' ').unwrap_or((line.trim(), ""));
            let (is_leaf, weight) = (weight.ends_with('.'), weight.trim_end_matches('.').parse().expect("a weight"));
            forms.push(Form { weight, is_leaf, runs_on_gpu, pieces: pieces(template) });
        }
        Grammar(rules.into_iter().collect())
    }

    pub fn rule(&self, name: &str) -> &Rule {
        self.0.get(name).unwrap_or_else(|| panic!("there is no rule `{name}`"))
    }

    /// The least budget that `form` is chosen with.
    pub fn size(&self, form: &Form) -> usize {
        form.pieces.iter().map(|piece| if let Piece::Hole(name) = piece { self.rule(name).size } else { 0 }).sum()
    }
}

fn pieces(mut template: &'static str) -> Vec<Piece> {
    let word = |text: &'static str| text.split_at(text.find(|c: char| !c.is_ascii_lowercase()).unwrap_or(text.len()));
    let mut pieces = Vec::new();
    while let Some(first) = template.chars().next() {
        let (piece, rest) = match template.as_bytes() {
            [b'$', ..] => {
                let (name, rest) = word(&template[1..]);
                (Piece::Hole(name), rest)
            }
            [b'#', letter @ b'A'..=b'Z', access @ (b':' | b'!'), b'a'..=b'z', ..] => {
                let (tag, rest) = word(&template[3..]);
                (Piece::Pick { letter: char::from(*letter), tag, writes: *access == b'!' }, rest)
            }
            [b'#', letter @ b'A'..=b'Z', ..] => (Piece::Name(char::from(*letter)), &template[2..]),
            [b'`', ..] => {
                let (directive, rest) = template[1..].split_once('`').expect("a directive is closed");
                (Piece::Directive(directive.split(' ').collect()), rest)
            }
            _ => (Piece::Text(first), &template[first.len_utf8()..]),
        };
        pieces.push(piece);
        template = rest;
    }
    pieces
}
