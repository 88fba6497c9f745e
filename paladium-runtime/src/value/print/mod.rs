//! Writing an expression out, in any [`Notation`].
//!
//! Brackets go only where the expression would otherwise be read as a different tree.

mod latex;
mod plain;

use std::collections::HashSet;
use std::fmt::{self, Display, Write};

pub(super) use plain::quoted;

use super::graph::Graph;
use super::{Node, Value};
use crate::NumberLike;

/// How tightly a piece of text holds together, from the loosest.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    Sum,
    Product,
    Negation,
    Power,
    Atom,
}

enum Piece {
    Text(String),
    /// The node at this index, in brackets if it binds more loosely than this.
    Operand(usize, Binding),
}

fn text(text: impl Into<String>) -> Piece {
    Piece::Text(text.into())
}

trait Notation<T> {
    const BRACKETS: [&str; 2];

    /// One node, in terms of its operands.
    fn layout(&self, printer: &Printer<T>, index: usize) -> (Binding, Vec<Piece>);

    /// The name of a shared part.
    fn part(&self, number: usize) -> String;

    /// What goes before and after the definition of a shared part.
    fn definition(&self, name: &str) -> [String; 2];

    /// What goes before and after the whole text, if it has definitions.
    fn surroundings(&self) -> [&str; 2];
}

struct Printer<'a, T> {
    graph: Graph<'a, T>,
    /// The number of each node that is written once, under a name.
    parts: Vec<Option<usize>>,
}

impl<'a, T: NumberLike> Printer<'a, T> {
    fn new(value: &'a Value<T>) -> Self {
        let graph = Graph::new([value]);
        let sizes = graph.scan(|_, sizes| sizes.iter().fold(1, |sum: usize, &size| sum.saturating_add(size)));
        let mut parts = vec![None; graph.len()];
        // Names are harder to read than a little repetition.
        if sizes[graph.roots[0]] > 200 + 4 * graph.len() {
            let taken: HashSet<String> = graph.variables().iter().map(|(name, _)| name.replace('_', "")).collect();
            let mut numbers = (1..).filter(|number| !taken.contains(&format!("t{number}")));
            for (index, uses) in graph.uses().into_iter().enumerate() {
                if uses > 1 && sizes[index] > 1 {
                    parts[index] = numbers.next();
                }
            }
        }
        Printer { graph, parts }
    }

    fn print(&self, notation: &impl Notation<T>, out: &mut impl Write) -> fmt::Result {
        let has_parts = self.parts.iter().any(Option::is_some);
        let [open, close] = if has_parts { notation.surroundings() } else { ["", ""] };
        out.write_str(open)?;
        for (index, part) in self.parts.iter().enumerate() {
            if let Some(number) = *part {
                let [before, after] = notation.definition(&notation.part(number));
                out.write_str(&before)?;
                self.write(notation, index, out)?;
                out.write_str(&after)?;
            }
        }
        self.write(notation, self.graph.roots[0], out)?;
        out.write_str(close)
    }

    fn write<N: Notation<T>>(&self, notation: &N, top: usize, out: &mut impl Write) -> fmt::Result {
        let mut stack = vec![Piece::Operand(top, Binding::Sum)];
        while let Some(piece) = stack.pop() {
            match piece {
                Piece::Text(text) => out.write_str(&text)?,
                Piece::Operand(index, least) => match self.parts[index] {
                    Some(number) if index != top => out.write_str(&notation.part(number))?,
                    _ => {
                        let (binding, pieces) = notation.layout(self, index);
                        if binding < least {
                            out.write_str(N::BRACKETS[0])?;
                            stack.push(text(N::BRACKETS[1]));
                        }
                        stack.extend(pieces.into_iter().rev());
                    }
                },
            }
        }
        Ok(())
    }

    /// The `b` of a node `1 / b` that has no name, so that `chain(a, 1 / b)` can read `a / b`.
    fn divisor(&self, index: usize) -> Option<usize> {
        match self.graph.node(index) {
            Node::Div(one, _) if matches!(one.node(), Node::Const(1)) && self.parts[index].is_none() => {
                Some(self.graph.operands(index)[1])
            }
            _ => None,
        }
    }
}

/// `open`, the operands with commas between them, and `close`.
fn list(open: String, operands: &[usize], close: &str) -> Vec<Piece> {
    let mut pieces = vec![text(open)];
    for (position, &operand) in operands.iter().enumerate() {
        pieces.extend((position > 0).then(|| text(", ")));
        pieces.push(Piece::Operand(operand, Binding::Sum));
    }
    pieces.push(text(close));
    pieces
}

/// A number as it displays, except that a float with a long run of zeros gets an exponent.
fn numeral(number: &impl Display) -> String {
    let text = number.to_string();
    match text.parse::<f64>() {
        Ok(x) if text.contains("0000000") && x.to_string() == text && !(1e-7..1e16).contains(&x.abs()) => {
            format!("{x:e}")
        }
        _ => text,
    }
}

/// A number type may display as a formula, such as `1/3` or `1+2i`.
fn binding_of(numeral: &str) -> Binding {
    match numeral.parse::<f64>() {
        Ok(_) if numeral.starts_with('-') => Binding::Negation,
        Ok(_) => Binding::Atom,
        Err(_) => Binding::Sum,
    }
}
