//! The text of a sketch, read into a tree. The macros' `emit/sketch` says what the forms mean.

/// `(head part part ..)`, or a word or a quoted text by itself.
#[derive(Debug, Default)]
pub struct Tree<'a> {
    pub head: &'a str,
    pub parts: Vec<Tree<'a>>,
}

impl<'a> Tree<'a> {
    /// Reads a text that Paladium has written.
    pub fn parse(text: &'a str) -> Tree<'a> {
        let (mut open, mut rest) = (vec![Tree::default()], text);
        while let Some(first) = rest.chars().next() {
            let word = |from: usize, ends: &[char]| rest[from..].split(ends).next().unwrap_or_default();
            let (finished, taken) = match first {
                ' ' => (None, 1),
                ')' => (open.pop(), 1),
                '(' => {
                    let head = word(1, &[' ', ')']);
                    open.push(Tree { head, parts: Vec::new() });
                    (None, 1 + head.len())
                }
                _ => {
                    let (head, quotes) = if first == '"' { (word(1, &['"']), 2) } else { (word(0, &[' ', ')']), 0) };
                    (Some(Tree { head, parts: Vec::new() }), head.len() + quotes)
                }
            };
            open.last_mut().expect("its brackets are balanced").parts.extend(finished);
            rest = &rest[taken..];
        }
        open.pop().and_then(|mut whole| whole.parts.pop()).unwrap_or_default()
    }

    /// The head and the parts, to match on.
    pub fn form(&self) -> (&'a str, &[Tree<'a>]) {
        (self.head, &self.parts)
    }

    /// The word, as a number.
    pub fn number<N: std::str::FromStr>(&self) -> N {
        self.head.parse().ok().expect("the form has a number here")
    }
}
