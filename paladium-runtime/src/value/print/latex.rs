//! The notation of LaTeX's math mode, with `amsmath`.

use std::fmt::Display;

use paladium_ir::rules::Prim;

use super::Binding::{self, Atom, Negation, Power, Product, Sum};
use super::Piece::{self, Operand};
use super::{Notation, Printer, binding_of, list, numeral, text};
use crate::value::function::{Function, Kind};
use crate::{Node, NumberLike, Value};

const GREEK: &str = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi rho \
    sigma tau upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Sigma Phi Psi Omega";

impl<T: NumberLike + Display> Value<T> {
    /// The expression for LaTeX's math mode, such as `\frac{x^{2}}{\sigma}`.
    pub fn to_latex(&self) -> String {
        let mut latex = String::new();
        Printer::new(self).print(&Latex, &mut latex).expect("a `String` takes any text");
        latex
    }
}

struct Latex;

impl<T: NumberLike + Display> Notation<T> for Latex {
    const BRACKETS: [&str; 2] = [r"\left(", r"\right)"];

    fn layout(&self, printer: &Printer<T>, index: usize) -> (Binding, Vec<Piece>) {
        let operands = printer.graph.operands(index);
        let at = |position: usize, binding| Operand(operands[position], binding);
        // After a sign, a reader needs no brackets around a product, but does around another sign.
        let after_sign = |position| at(position, if is_signed(printer, operands[position]) { Atom } else { Product });
        let sum = |symbol| (Sum, vec![at(0, Sum), text(symbol), after_sign(1)]);
        let product = || (Product, vec![at(0, Product), text(r" \cdot "), after_sign(1)]);
        let fraction =
            |divisor| (Power, vec![text(r"\frac{"), at(0, Sum), text("}{"), Operand(divisor, Sum), text("}")]);
        match printer.graph.node(index) {
            Node::Var { name, .. } => (Atom, vec![text(variable(name))]),
            Node::Lit(value) => number(&numeral(value)),
            Node::Const(n) => number(&n.to_string()),
            Node::Add(..) => sum(" + "),
            Node::Sub(..) => sum(" - "),
            Node::Mul(..) => product(),
            Node::Div(..) => fraction(operands[1]),
            Node::Pow(..) => (Power, vec![at(0, Atom), text("^{"), at(1, Sum), text("}")]),
            Node::Neg(_) => (Negation, vec![text("-"), after_sign(0)]),
            Node::Apply(function, _) => match (&function.0, function.prim()) {
                (Kind::Constant("pi", _), _) => (Atom, vec![text(r"\pi")]),
                (Kind::Constant(name, _), _) => (Atom, vec![text(format!(r"\mathrm{{{name}}}"))]),
                (_, Some(Prim::Chain)) => printer.divisor(operands[1]).map_or_else(product, fraction),
                (_, Some(Prim::Log)) => {
                    (Atom, vec![text(r"\log_{"), at(1, Sum), text(r"}\left("), at(0, Sum), text(r"\right)")])
                }
                _ => (Atom, call(function, operands)),
            },
        }
    }

    fn part(&self, number: usize) -> String {
        format!("t_{{{number}}}")
    }

    fn definition(&self, name: &str) -> [String; 2] {
        [format!("{name} = "), r" \\ ".to_owned()]
    }

    fn surroundings(&self) -> [&str; 2] {
        [r"\begin{gathered} ", r" \end{gathered}"]
    }
}

/// Whether a node's text starts with a minus sign.
fn is_signed<T: NumberLike + Display>(printer: &Printer<T>, mut index: usize) -> bool {
    while printer.parts[index].is_none() {
        let operands = printer.graph.operands(index);
        index = match printer.graph.node(index) {
            Node::Neg(_) => return true,
            Node::Const(n) => return *n < 0,
            Node::Lit(value) => return value.to_string().starts_with('-'),
            Node::Mul(..) => operands[0],
            Node::Apply(function, _) if function.prim() == Some(Prim::Chain) => match printer.divisor(operands[1]) {
                Some(_) => break,
                None => operands[0],
            },
            _ => break,
        };
    }
    false
}

fn call<T>(function: &Function<T>, operands: &[usize]) -> Vec<Piece> {
    use Prim::*;
    let around = |open: &str, close| list(open.to_owned(), operands, close);
    let name = function.name();
    let command = match function.prim() {
        Some(Sqrt) => return around(r"\sqrt{", "}"),
        Some(Cbrt) => return around(r"\sqrt[3]{", "}"),
        Some(Abs) => return around(r"\left|", r"\right|"),
        Some(Floor) => return around(r"\left\lfloor ", r"\right\rfloor"),
        Some(Ceil) => return around(r"\left\lceil ", r"\right\rceil"),
        Some(Sin | Cos | Tan | Sinh | Cosh | Tanh | Exp | Ln | Max | Min) => format!(r"\{name}"),
        Some(Asin | Acos | Atan) => format!(r"\arc{}", &name[1..]),
        Some(Log2 | Log10) => format!(r"\log_{{{}}}", &name[3..]),
        Some(Gamma) => r"\Gamma".to_owned(),
        Some(_) => format!(r"\operatorname{{{}}}", name.replace('_', r"\_")),
        None => words(&name),
    };
    around(&format!(r"{command}\left("), r"\right)")
}

fn number(numeral: &str) -> (Binding, Vec<Piece>) {
    let binding = binding_of(numeral);
    let (binding, latex) = match numeral.split_once(['e', 'E']) {
        _ if binding == Sum || numeral == "NaN" => (binding, words(numeral)),
        Some((mantissa, exponent)) => (Product, format!(r"{mantissa} \times 10^{{{exponent}}}")),
        None => (binding, numeral.replace("inf", r"\infty")),
    };
    (binding, vec![text(latex)])
}

/// A letter or the name of a Greek one is a symbol, with digits after it as a subscript.
fn variable(name: &str) -> String {
    let (stem, digits) = name.split_at(name.trim_end_matches(|c: char| c.is_ascii_digit()).len());
    let symbol = if stem.len() == 1 && stem.starts_with(|c: char| c.is_ascii_alphabetic()) {
        stem.to_owned()
    } else if GREEK.split(' ').any(|letter| letter == stem) {
        format!(r"\{stem}")
    } else {
        return words(name);
    };
    if digits.is_empty() { symbol } else { format!("{symbol}_{{{digits}}}") }
}

/// Any text, as text.
fn words(name: &str) -> String {
    let mut latex = String::from(r"\text{");
    for c in name.chars() {
        match c {
            '#' | '$' | '%' | '&' | '_' | '{' | '}' => latex.extend(['\\', c]),
            '\\' => latex += r"\textbackslash{}",
            '^' => latex += r"\textasciicircum{}",
            '~' => latex += r"\textasciitilde{}",
            // TeX's default font has other signs in the places of these.
            '<' | '>' | '|' => latex.extend(['$', c, '$']),
            // Braces keep these from joining a neighbour, as in `--`.
            '-' | '\'' | '`' => latex.extend(['{', c, '}']),
            _ if c.is_control() => latex.push(' '),
            _ => latex.push(c),
        }
    }
    latex + "}"
}
