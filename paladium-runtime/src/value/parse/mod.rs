//! Reading an expression from text.
//!
//! ```text
//! text    = { "let" name "=" sum ";" } sum
//! sum     = product { ("+" | "-") product }
//! product = signed { ("*" | "/" | "%") signed }
//! signed  = ("-" | "+") signed | atom [ ("**" | "^") signed ]
//! atom    = number | name | name "(" [ sum { "," sum } ] ")" | "(" sum ")"
//! ```

mod lexer;

use std::collections::HashMap;
use std::f64::consts::{E, PI};
use std::fmt::{self, Display, Formatter};

use lexer::{Mistake, Token};
pub(super) use lexer::{continues_name, starts_name};
use paladium_ir::rules::{Needs, Prim};

use super::{Function, Node, Value};
use crate::NumberLike;
use crate::number_like::may_equal;

/// The parser recurses once for each level, so this bounds its stack.
const NESTING_LIMIT: usize = 128;

/// Why a text is not an expression, and where. It displays with a caret under the place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseError {
    message: String,
    line: usize,
    column: usize,
    excerpt: String,
}

impl ParseError {
    fn new(text: &str, (offset, message): Mistake) -> Self {
        const CONTEXT: usize = 40;
        let (before, after) = text.split_at(offset);
        let left = before.rsplit('\n').next().unwrap_or_default();
        let right = after.lines().next().unwrap_or_default();
        let width = left.chars().count();
        let shown = left.chars().skip(width.saturating_sub(CONTEXT)).chain(right.chars().take(CONTEXT));
        let shown: String = shown.map(|c| if c.is_control() { ' ' } else { c }).collect();
        ParseError {
            message,
            line: before.matches('\n').count() + 1,
            column: width + 1,
            excerpt: format!("  {shown}\n  {}^", " ".repeat(width.min(CONTEXT))),
        }
    }

    /// What is wrong, without the place.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The line, from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// The column in characters, from 1.
    pub fn column(&self) -> usize {
        self.column
    }
}

impl Display for ParseError {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        if self.line > 1 {
            write!(f, "line {}, ", self.line)?;
        }
        write!(f, "column {}: {}\n{}", self.column, self.message, self.excerpt)
    }
}

impl std::error::Error for ParseError {}

impl<T: NumberLike> Value<T> {
    /// Reads a formula such as `3 * x ** 2 - sin(y)`, given the values of its variables.
    ///
    /// # Errors
    ///
    /// If the text is malformed, uses a name with no value or with two, or nests more than 128
    /// levels deep. Types other than `f32` and `f64` get only the functions of [`NumberLike`].
    pub fn parse<N: AsRef<str>>(text: &str, variables: impl IntoIterator<Item = (N, T)>) -> Result<Self, ParseError> {
        let mut names = HashMap::new();
        for (name, value) in variables {
            let name = name.as_ref();
            let agrees =
                |earlier: &Option<Value<T>>| earlier.as_ref().is_some_and(|earlier| may_equal(&earlier.eval(), &value));
            let is_clear = names.get(name).is_none_or(agrees);
            names.insert(name.to_owned(), is_clear.then(|| Value::variable(name, value)));
        }
        let read = |tokens| Parser { tokens, next: 0, depth: 0, names }.text();
        lexer::tokens(text).and_then(read).map_err(|mistake| ParseError::new(text, mistake))
    }
}

struct Parser<T> {
    tokens: Vec<(usize, Token)>,
    next: usize,
    depth: usize,
    /// What each name stands for, or `None` if it was given two different values.
    names: HashMap<String, Option<Value<T>>>,
}

type Parsed<T> = Result<Value<T>, Mistake>;

impl<T: NumberLike> Parser<T> {
    fn text(mut self) -> Parsed<T> {
        while self.eat(&Token::Let) {
            let Token::Name(name) = self.peek().clone() else {
                return Err(self.expected("a name"));
            };
            self.next += 1;
            self.expect('=', "`=`")?;
            let part = self.sum()?;
            self.expect(';', "an operator or `;`")?;
            self.names.insert(name, Some(part));
        }
        let value = self.sum()?;
        match self.peek() {
            Token::End => Ok(value),
            _ => Err(self.expected("an operator")),
        }
    }

    fn sum(&mut self) -> Parsed<T> {
        let mut sum = self.product()?;
        loop {
            sum = match self.eat_any("+-") {
                Some('+') => sum + self.product()?,
                Some(_) => sum - self.product()?,
                None => return Ok(sum),
            };
        }
    }

    fn product(&mut self) -> Parsed<T> {
        let mut product = self.signed()?;
        loop {
            let offset = self.offset();
            product = match self.eat_any("*/%") {
                Some('*') => product * self.signed()?,
                Some('/') => product / self.signed()?,
                Some(_) => call("rem", &[product, self.signed()?]).map_err(|why| (offset, why))?,
                None => return Ok(product),
            };
        }
    }

    /// Every kind of nesting passes through here.
    fn signed(&mut self) -> Parsed<T> {
        if self.depth > NESTING_LIMIT {
            let message = format!("this is nested more than {NESTING_LIMIT} levels deep; name a part with `let`");
            return Err((self.offset(), message));
        }
        self.depth += 1;
        let value = match self.eat_any("+-") {
            Some('+') => self.signed()?,
            Some(_) => {
                let operand = self.signed()?;
                match operand.node() {
                    Node::Const(n @ 1..) => Value::constant(-n),
                    _ => -operand,
                }
            }
            None => match (self.atom()?, self.eat_any("^")) {
                (base, Some(_)) => base.pow(self.signed()?),
                (atom, None) => atom,
            },
        };
        self.depth -= 1;
        Ok(value)
    }

    fn atom(&mut self) -> Parsed<T> {
        let (offset, token) = self.tokens[self.next].clone();
        if matches!(token, Token::End | Token::Let) || matches!(token, Token::Symbol(c) if c != '(') {
            return Err(self.expected("a number, a name or `(`"));
        }
        self.next += 1;
        match token {
            Token::Integer(n) => Ok(Value::constant(n)),
            Token::Float(x) => Ok(Value::lit(T::from_f64(x))),
            Token::Name(name) if self.eat(&Token::Symbol('(')) => {
                call(&name, &self.arguments()?).map_err(|why| (offset, why))
            }
            Token::Name(name) => self.variable(name).map_err(|why| (offset, why)),
            _ => {
                let inner = self.sum()?;
                self.expect(')', "an operator or `)`")?;
                Ok(inner)
            }
        }
    }

    fn arguments(&mut self) -> Result<Vec<Value<T>>, Mistake> {
        let mut args = Vec::new();
        while !self.eat(&Token::Symbol(')')) {
            if !args.is_empty() {
                self.expect(',', "an operator, `,` or `)`")?;
            }
            args.push(self.sum()?);
        }
        Ok(args)
    }

    fn variable(&self, name: String) -> Result<Value<T>, String> {
        match self.names.get(&name) {
            Some(Some(value)) => Ok(value.clone()),
            Some(None) => Err(format!("`{}` has two values", name.escape_debug())),
            None if matches!(&*name, "pi" | "e") => Err(format!("`{name}` has no value; the constant is `{name}()`")),
            None => Err(format!("`{}` has no value", name.escape_debug())),
        }
    }

    fn peek(&self) -> &Token {
        &self.tokens[self.next].1
    }

    fn offset(&self) -> usize {
        self.tokens[self.next].0
    }

    fn eat(&mut self, token: &Token) -> bool {
        let found = self.peek() == token;
        self.next += usize::from(found);
        found
    }

    fn eat_any(&mut self, symbols: &str) -> Option<char> {
        symbols.chars().find(|&symbol| self.eat(&Token::Symbol(symbol)))
    }

    fn expect(&mut self, symbol: char, what: &str) -> Result<(), Mistake> {
        if self.eat(&Token::Symbol(symbol)) { Ok(()) } else { Err(self.expected(what)) }
    }

    fn expected(&self, what: &str) -> Mistake {
        let ending = if *self.peek() == Token::End { ", but the text ends" } else { "" };
        (self.offset(), format!("expected {what}{ending}"))
    }
}

fn call<T: NumberLike>(name: &str, args: &[Value<T>]) -> Result<Value<T>, String> {
    let lacking = || Err(format!("this number type cannot read `{name}` from text"));
    let constant = |name, value| Ok(Value::apply(Function::constant(name, value), &[]));
    let prim = match (name, args) {
        ("pi" | "e", [_, ..]) => return Err(format!("`{name}` takes no arguments")),
        ("pi" | "e", _) if !T::IS_NATIVE => return lacking(),
        ("pi", _) => return constant("pi", || T::from_f64(PI)),
        ("e", _) => return constant("e", || T::from_f64(E)),
        ("stop_gradient", [value]) => return Ok(value.stop_gradient()),
        _ => Prim::from_formula(name, args.len())?,
    };
    if !T::IS_NATIVE && prim.needs() != Needs::Arithmetic {
        return lacking();
    }
    let is_integer = |arg: &Value<T>| matches!(arg.node(), Node::Const(n) if i32::try_from(*n).is_ok());
    match (0..args.len()).find(|&position| prim.is_whole(position) && !is_integer(&args[position])) {
        Some(position) => Err(format!("argument {} of `{name}` must be an integer literal", position + 1)),
        None => Ok(Value::apply(Function::arithmetic(prim), args)),
    }
}
