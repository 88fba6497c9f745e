//! How deep and how large an input may be. Parsing and every pass recurse, on a stack that belongs to rustc.

use proc_macro2::{Delimiter, Spacing, Span, TokenStream, TokenTree};

/// The levels that syntax may nest. An operator is one, a call or a bracket two, and a block four.
pub const DEEPEST: usize = 500;

/// How many branches and loops may enclose a statement. An early exit encloses all that follows it.
pub const DEEPEST_BRANCH: usize = 200;

/// How many expressions the inlining of closures and iterators may add to a function.
pub const MOST_INLINED: usize = 50_000;

/// Refuses tokens that nest more than [`DEEPEST`] levels, without parsing them.
pub fn check(tokens: &TokenStream) -> syn::Result<()> {
    depth(tokens.clone(), DEEPEST).map(drop).map_err(too_deep)
}

pub fn too_deep(span: Span) -> syn::Error {
    let message = format!(
        "this is nested more than {DEEPEST} levels deep, which is more than Paladium takes; name a part with `let`, \
         or move it to a function of its own"
    );
    syn::Error::new(span, message)
}

/// The number of tokens, at any depth.
pub fn count(tokens: TokenStream) -> usize {
    tokens
        .into_iter()
        .map(|token| if let TokenTree::Group(group) = token { 1 + count(group.stream()) } else { 1 })
        .sum()
}

/// An estimate of one expression's depth, as a chain of terms that are themselves chains.
#[derive(Default)]
struct Chain {
    /// The levels of the operators between its terms.
    links: usize,
    /// The levels of the operators in its last term, and those of the deepest bracket there.
    term: (usize, usize),
    deepest_term: usize,
}

impl Chain {
    fn link(&mut self, levels: usize) {
        *self = Chain { links: self.links + levels, term: (0, 0), deepest_term: self.depth() - self.links };
    }

    fn depth(&self) -> usize {
        self.links + self.deepest_term.max(self.term.0 + self.term.1)
    }
}

/// About the depth of the syntax tree of `tokens`, or the token at which that exceeds `room`.
fn depth(tokens: TokenStream, room: usize) -> Result<usize, Span> {
    let (mut deepest, mut chain, mut previous) = (0, Chain::default(), None);
    for token in tokens {
        let follows_block = matches!(&previous, Some(TokenTree::Group(group)) if group.delimiter() == Delimiter::Brace);
        let (follows_operand, is_joined) = match &previous {
            Some(TokenTree::Punct(punct)) => (punct.as_char() == '?', punct.spacing() == Spacing::Joint),
            other => (other.is_some(), false),
        };
        match &token {
            TokenTree::Punct(punct) => match punct.as_char() {
                ';' | ',' | '#' => chain = Chain::default(),
                ':' | '\'' => {}
                '=' | '>' if is_joined => {}
                '*' | '/' | '%' | '.' | '?' => chain.term.0 += 1,
                _ if follows_operand => chain.link(1),
                _ => chain.term.0 += 1,
            },
            TokenTree::Group(group) => {
                let levels = if group.delimiter() == Delimiter::Brace { 4 } else { 1 };
                let inner = depth(group.stream(), room.checked_sub(levels).ok_or(group.span_open())?)?;
                chain.term = (chain.term.0 + usize::from(levels == 1), chain.term.1.max(levels + inner));
            }
            TokenTree::Ident(word) if word == "else" => chain.link(4),
            TokenTree::Ident(word) if word == "as" => chain.term.0 += 1,
            _ if follows_block => chain = Chain::default(),
            TokenTree::Ident(word) if ["break", "if", "match", "return", "while"].iter().any(|key| word == key) => {
                chain.term.0 += 1
            }
            _ => {}
        }
        deepest = deepest.max(chain.depth());
        if deepest > room {
            return Err(token.span());
        }
        previous = Some(token);
    }
    Ok(deepest)
}
