//! The notation of `Display`, which [`Value::parse`] reads back.

use std::borrow::Cow;
use std::fmt::{self, Debug, Display, Formatter};

use paladium_ir::rules::Prim;

use super::Binding::{self, Atom, Negation, Power, Product, Sum};
use super::Piece::{self, Operand};
use super::{Notation, Printer, binding_of, list, numeral, text};
use crate::value::parse::{continues_name, starts_name};
use crate::{Node, NumberLike, Value};

impl<T: NumberLike + Display> Display for Value<T> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        Printer::new(self).print(&Plain { numeral }, f)
    }
}

impl<T: NumberLike + Debug> Debug for Value<T> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let numeral = |number: &T| format!("{number:?}");
        Printer::new(self).print(&Plain { numeral }, f)
    }
}

impl<T: NumberLike + Debug> Debug for Node<T> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        Value::new(self.clone()).fmt(f)
    }
}

struct Plain<T> {
    numeral: fn(&T) -> String,
}

impl<T: NumberLike> Notation<T> for Plain<T> {
    const BRACKETS: [&str; 2] = ["(", ")"];

    fn layout(&self, printer: &Printer<T>, index: usize) -> (Binding, Vec<Piece>) {
        let operands = printer.graph.operands(index);
        let infix = |binding, symbol, right| (binding, vec![Operand(operands[0], binding), text(symbol), right]);
        let right = |binding| Operand(operands[1], binding);
        let number = |numeral: String| (binding_of(&numeral), vec![text(numeral)]);
        match printer.graph.node(index) {
            Node::Var { name, .. } => (Atom, vec![text(quoted(name))]),
            Node::Lit(value) => number((self.numeral)(value)),
            Node::Const(n) => number(n.to_string()),
            Node::Add(..) => infix(Sum, " + ", right(Product)),
            Node::Sub(..) => infix(Sum, " - ", right(Product)),
            Node::Mul(..) => infix(Product, " * ", right(Negation)),
            Node::Div(..) => infix(Product, " / ", right(Negation)),
            Node::Pow(..) => (Power, vec![Operand(operands[0], Atom), text(" ** "), right(Negation)]),
            Node::Neg(_) => (Negation, vec![text("-"), Operand(operands[0], Negation)]),
            Node::Apply(function, _) if function.prim() == Some(Prim::Chain) => match printer.divisor(operands[1]) {
                Some(divisor) => infix(Product, " / ", Operand(divisor, Negation)),
                None => infix(Product, " * ", right(Negation)),
            },
            Node::Apply(function, _) => (Atom, list(format!("{}(", quoted(&function.name())), operands, ")")),
        }
    }

    fn part(&self, number: usize) -> String {
        format!("t{number}")
    }

    fn definition(&self, name: &str) -> [String; 2] {
        [format!("let {name} = "), "; ".to_owned()]
    }

    fn surroundings(&self) -> [&str; 2] {
        ["", ""]
    }
}

/// A name, in quotes if it could be read as anything else.
pub fn quoted(name: &str) -> Cow<'_, str> {
    if name.starts_with(starts_name) && name.chars().all(continues_name) && name != "let" {
        return name.into();
    }
    format!("\"{}\"", name.replace('\\', "\\\\").replace('"', "\\\"")).into()
}
