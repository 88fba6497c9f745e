//! Short text for values, places and host code. Every text is cut to a fixed length, so none grows with the function.

use std::collections::HashMap;

use paladium_ir::rules::Prim;
use paladium_ir::{
    Atom, Comparison, Expr, Foreign, Function, Input, IntOp, Place, Shape, Snippet, Step, Stmt, Var, Wrapper,
};
use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};

use crate::host::{Host, INPUTS};

/// The most characters in one text.
const LONGEST: usize = 40;

pub struct Wording<'a> {
    function: &'a Function,
    host: &'a Host,
    /// How to write each variable that does not go by its name, and whether that needs brackets as an operand.
    texts: HashMap<Var, (String, bool)>,
    /// How many parameters and open loops have each name.
    taken: HashMap<&'a str, usize>,
}

/// The sign of an operator.
pub fn symbol(prim: Prim) -> Option<&'static str> {
    Some(match prim {
        Prim::Add => "+",
        Prim::Sub | Prim::Neg => "−",
        Prim::Mul => "×",
        Prim::Div => "÷",
        Prim::Rem => "%",
        _ => return None,
    })
}

fn cut(text: String) -> String {
    match text.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

impl<'a> Wording<'a> {
    pub fn new(function: &'a Function, host: &'a Host) -> Self {
        let names = function.params.iter().filter_map(|param| function.vars[param.var].name.as_deref());
        Wording { function, host, texts: HashMap::new(), taken: names.map(|name| (name, 1)).collect() }
    }

    fn name(&self, var: Var) -> &'a str {
        self.function.vars[var].name.as_deref().unwrap_or("…")
    }

    /// Names a loop's counter, with a prime for each namesake in scope.
    pub fn enter_loop(&mut self, counter: Var) -> String {
        let name = self.name(counter);
        let namesakes = self.taken.entry(name).or_default();
        let text = cut(format!("{name}{}", "′".repeat(*namesakes)));
        *namesakes += 1;
        self.texts.insert(counter, (text.clone(), false));
        text
    }

    pub fn leave_loop(&mut self, counter: Var) {
        self.taken.entry(self.name(counter)).and_modify(|namesakes| *namesakes -= 1);
    }

    /// The text of `expr`, which from now on stands for `var` unless that has a name.
    pub fn define(&mut self, var: Var, expr: &Expr) -> String {
        let infix =
            |a: &Atom, sign: &str, b: &Atom| (format!("{} {sign} {}", self.operand(*a), self.operand(*b)), true);
        let call = |name: &str, args: &[Atom]| {
            let args: Vec<String> = args.iter().map(|&arg| self.atom(arg)).collect();
            (format!("{name}({})", args.join(", ")), false)
        };
        let (text, is_compound) = match expr {
            Expr::Atom(atom) | Expr::Cast(atom) | Expr::Detach(atom) => (self.operand(*atom), false),
            Expr::Read(place) if let Some(text) = place.whole().and_then(|var| self.texts.get(&var)) => text.clone(),
            Expr::Read(place) | Expr::Clone(place) | Expr::Borrow(place, _) | Expr::Unwrap(place) => {
                (self.place(place), false)
            }
            Expr::Len(place) => (format!("{}.len()", self.place(place)), false),
            Expr::IsPresent(place) => (format!("{} has a value", self.place(place)), true),
            Expr::Not(atom) => (format!("!{}", self.operand(*atom)), false),
            Expr::Prim(prim, args, _) => match (symbol(*prim), args.as_slice()) {
                (Some(sign), [a, b]) => infix(a, sign, b),
                (Some(sign), [a]) => (format!("{sign}{}", self.operand(*a)), false),
                _ => call(prim.name(), args),
            },
            Expr::Int(op, a, b) => match op {
                IntOp::Add | IntOp::Offset => infix(a, "+", b),
                IntOp::Sub | IntOp::SaturatingSub => infix(a, "−", b),
                IntOp::Steps => infix(b, "−", a),
                IntOp::Mul => infix(a, "×", b),
                IntOp::Div => infix(a, "÷", b),
                IntOp::Rem => infix(a, "%", b),
                IntOp::Min => call("min", &[*a, *b]),
                IntOp::DivCeil => call("div_ceil", &[*a, *b]),
            },
            Expr::Compare(comparison, a, b) => match comparison {
                Comparison::Less => infix(a, "<", b),
                Comparison::LessOrEqual => infix(a, "≤", b),
                Comparison::Equal => infix(a, "=", b),
                Comparison::NotEqual => infix(a, "≠", b),
            },
            _ => (self.operation(expr), false),
        };
        let text = cut(text);
        self.stand_for(var, text.clone(), is_compound);
        text
    }

    pub fn stand_for(&mut self, var: Var, text: String, is_compound: bool) {
        if self.function.vars[var].name.is_none() {
            self.texts.insert(var, (text, is_compound));
        }
    }

    /// If `block` ends in the branch of an `&&` or an `||`, lets its text stand for the variable that holds its result.
    pub fn short_circuit(&mut self, block: &[Stmt]) {
        let [.., Stmt::Let(cell, Expr::Atom(first)), Stmt::If(condition, then, otherwise)] = block else { return };
        let (sign, place, second) = match (then.as_slice(), otherwise.as_slice()) {
            ([.., Stmt::Store(place, second)], []) => ("&&", place, second),
            ([], [.., Stmt::Store(place, second)]) => ("||", place, second),
            _ => return,
        };
        if first == condition && place.root == *cell {
            let text = format!("{} {sign} {}", self.operand(*first), self.operand(*second));
            self.texts.insert(*cell, (cut(text), true));
        }
    }

    /// What `expr` does, without its operands.
    pub fn operation(&self, expr: &Expr) -> String {
        let title = match expr {
            Expr::Foreign(foreign) => return self.foreign(foreign),
            Expr::Prim(prim, ..) => symbol(*prim).unwrap_or(prim.name()),
            Expr::Struct(name, ..) => return format!("{} {{…}}", self.host.get(*name).to_string().replace(' ', "")),
            Expr::Build(Shape::Tuple, _) => "(…)",
            Expr::Build(Shape::Array, _) | Expr::Repeat(_, None) => "[…]",
            Expr::Build(Shape::Vec, _) | Expr::Repeat(..) => "vec![…]",
            Expr::Build(Shape::Present(Wrapper::Option), _) => "Some",
            Expr::Build(Shape::Present(Wrapper::Result), _) => "Ok",
            Expr::Detach(_) => "stop_gradient",
            Expr::Zero => "0",
            _ => "…",
        };
        title.to_owned()
    }

    pub fn atom(&self, atom: Atom) -> String {
        match atom {
            Atom::Var(var) => self.texts.get(&var).map_or(self.name(var), |(text, _)| text).to_owned(),
            Atom::Int(value, _) => value.to_string(),
            Atom::Float(bits, _) => format!("{:?}", f64::from_bits(bits)),
            Atom::Bool(value) => value.to_string(),
        }
    }

    pub fn operand(&self, atom: Atom) -> String {
        match atom.var().and_then(|var| self.texts.get(&var)) {
            Some((text, true)) => format!("({text})"),
            _ => self.atom(atom),
        }
    }

    fn place(&self, place: &Place) -> String {
        let step = |step: &Step| match *step {
            Step::Deref | Step::Payload => String::new(),
            Step::Index(index) | Step::Keyed { index, .. } => format!("[{}]", self.atom(index)),
            Step::Span { start, .. } if start.as_int() == Some(0) => String::new(),
            Step::Span { start, .. } => format!("[{}..]", self.operand(start)),
            Step::Field(at) => format!(".{at}"),
            Step::Member(name) | Step::Variant { field: name, .. } => format!(".{}", self.host.get(name)),
        };
        cut(self.operand(place.root.into()) + &place.path.iter().map(step).collect::<String>())
    }

    /// The text of `place`, unless it is as good as a whole variable.
    pub fn part(&self, place: &Place) -> Option<String> {
        Some(self.place(place)).filter(|text| *text != self.place(&place.root.into()))
    }

    pub fn callee(&self, callee: Snippet) -> String {
        let title = |callee: &crate::host::Callee| match &callee.target {
            crate::host::Target::Operator { op: crate::host::Op::Row(row), .. } if let Some(symbol) = symbol(*row) => {
                symbol.to_owned()
            }
            target => target.name(),
        };
        self.host.callees.get(&callee).map_or("call".to_owned(), title)
    }

    pub fn foreign(&self, foreign: &Foreign) -> String {
        let mut text = String::new();
        self.tokens(self.host.get(foreign.code).clone(), &foreign.inputs, &mut text);
        cut(text.trim_end().to_owned())
    }

    /// Appends Rust with few spaces, with its holes filled, and without the modules in its paths.
    fn tokens(&self, tokens: TokenStream, inputs: &[Input], text: &mut String) {
        let is_wordy = |c: char| c.is_alphanumeric() || c == '_';
        for token in tokens {
            if text.len() > 4 * LONGEST {
                return;
            }
            match token {
                TokenTree::Group(group) => {
                    let (open, close) = match group.delimiter() {
                        Delimiter::Parenthesis => ("(", ")"),
                        Delimiter::Bracket => ("[", "]"),
                        Delimiter::Brace => ("{", "}"),
                        Delimiter::None => ("", ""),
                    };
                    *text += open;
                    self.tokens(group.stream(), inputs, text);
                    *text += close;
                }
                TokenTree::Punct(mark) if mark.as_char() == ':' && mark.spacing() == Spacing::Joint => {
                    let before = text.trim_end_matches(is_wordy).len();
                    if !text[before..].starts_with(char::is_uppercase) {
                        text.truncate(before);
                    }
                    text.push(':');
                }
                TokenTree::Punct(mark) if mark.as_char() == ':' && text.ends_with(':') => {
                    text.pop();
                    *text += if text.ends_with(is_wordy) { "::" } else { "" };
                }
                TokenTree::Punct(mark) => {
                    text.push(mark.as_char());
                    *text += if matches!(mark.as_char(), ',' | ';') { " " } else { "" };
                }
                word => {
                    let mut input = None;
                    INPUTS.fill(word.clone().into(), &mut |number, _| {
                        input = inputs.get(number);
                        TokenStream::new()
                    });
                    *text += if text.ends_with(is_wordy) { " " } else { "" };
                    *text += &match input {
                        Some(Input::Value(atom)) => self.operand(*atom),
                        Some(Input::Reads(place) | Input::Measures(place) | Input::Writes(place)) => self.place(place),
                        None => word.to_string(),
                    };
                }
            }
        }
    }
}
