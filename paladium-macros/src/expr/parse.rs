//! Tokens to a [`Block`].
//!
//! Rust reads `a ** b` as `a * (*b)`, so the operators are parsed here. What stands between two of
//! them is an operand: a form that `expr!` knows, or else Rust that uses none of the block's names.

use std::collections::HashMap;

use paladium_ir::rules::Prim;
use proc_macro2::{Delimiter, Ident, Spacing, Span, TokenStream, TokenTree};
use quote::quote;
use syn::ext::IdentExt;
use syn::{Error, Lit, Result};

use super::tree::{Block, Constant, Number, Term, Variable};

type Tokens = [TokenTree];

#[derive(Clone, Copy)]
enum Binding {
    Variable(usize),
    Step(usize),
}

#[derive(Default)]
struct Parser {
    block: Block,
    names: HashMap<Ident, Binding>,
}

/// Reports the first mistake of every statement.
pub fn block(input: TokenStream) -> Result<Block> {
    let tokens: Vec<_> = input.into_iter().collect();
    let mut statements: Vec<_> = tokens.split(|token| is_punct(token, ';')).collect();
    let result = statements.pop().unwrap_or_default();
    let mut parser = Parser::default();
    let mut errors: Vec<_> = statements.into_iter().filter_map(|statement| parser.statement(statement).err()).collect();
    if result.is_empty() {
        let span = tokens.last().map_or(Span::call_site(), TokenTree::span);
        let missing = Error::new(span, "`expr!` must end in an expression, with no `;` after it");
        errors.extend(errors.is_empty().then_some(missing));
    } else {
        match parser.formula(result, Span::call_site()) {
            Ok(term) => parser.block.steps.push(term),
            Err(error) => errors.push(error),
        }
    }
    let combined = errors.into_iter().reduce(|mut all, error| {
        all.combine(error);
        all
    });
    combined.map_or(Ok(parser.block), Err)
}

impl Parser {
    fn statement(&mut self, tokens: &Tokens) -> Result<()> {
        let equals = tokens.iter().position(|token| is_punct(token, '='));
        let (name, ty, equals, value) = match equals.map(|at| tokens.split_at(at)) {
            _ if tokens.is_empty() => return Ok(()),
            Some(([keyword, TokenTree::Ident(name), ty @ ..], [equals, value @ ..]))
                if is_word(keyword, "let") && ty.first().is_none_or(|colon| is_punct(colon, ':')) && name != "_" =>
            {
                (name, ty.get(1..), equals, value)
            }
            _ => {
                return Err(error(tokens, "a statement of `expr!` is `let name = value;`, and its result has no `;`"));
            }
        };
        let ty = ty.map(|ty| syn::parse2(quote!(#(#ty)*))).transpose()?;
        let is_step = self.first_use(value).is_some();
        let term = self.formula(value, equals.span());
        if is_step {
            self.names.insert(name.unraw(), Binding::Step(self.block.steps.len()));
            self.block.steps.push(term?);
            return ty
                .map_or(Ok(()), |ty| Err(Error::new_spanned(ty, "only a variable takes a type; the rest share it")));
        }
        self.names.insert(name.unraw(), Binding::Variable(self.block.variables.len()));
        if self.block.variables.iter().any(|earlier| earlier.name.unraw() == name.unraw()) {
            let message = format!("there is already a variable `{name}`, and each gradient needs a name of its own");
            return Err(Error::new(name.span(), message));
        }
        self.block.variables.push(Variable { name: name.clone(), ty, start: term? });
        Ok(())
    }

    /// All of `tokens`, which follow the token at `after`.
    fn formula(&mut self, mut tokens: &Tokens, after: Span) -> Result<Term> {
        self.sum(&mut tokens, after)
    }

    fn sum(&mut self, rest: &mut &Tokens, after: Span) -> Result<Term> {
        let mut sum = self.product(rest, after)?;
        while let Some((prim, span)) = eat(rest, &[('+', Prim::Add), ('-', Prim::Sub)]) {
            sum = self.row(prim, vec![sum], span, |parser| parser.product(rest, span))?;
        }
        Ok(sum)
    }

    fn product(&mut self, rest: &mut &Tokens, after: Span) -> Result<Term> {
        let mut product = self.signed(rest, after)?;
        while let Some((prim, span)) = eat(rest, &[('*', Prim::Mul), ('/', Prim::Div), ('%', Prim::Rem)]) {
            product = self.row(prim, vec![product], span, |parser| parser.signed(rest, span))?;
        }
        Ok(product)
    }

    fn signed(&mut self, rest: &mut &Tokens, after: Span) -> Result<Term> {
        if let Some((prim, span)) = eat(rest, &[('-', Prim::Neg)]) {
            return Ok(match self.signed(rest, span)? {
                Term::Number(Number::Int(n)) => Term::Number(Number::Int(-n)),
                term => Term::Row(prim, vec![term]),
            });
        }
        let (operand, following) = rest.split_at(operand_length(rest));
        if operand.is_empty() {
            return Err(Error::new(after, "expected a number, a name or `(` after this"));
        }
        *rest = following;
        let base = self.operand(operand)?;
        match following {
            [TokenTree::Punct(first), second, exponent @ ..]
                if first.as_char() == '*' && first.spacing() == Spacing::Joint && is_punct(second, '*') =>
            {
                *rest = exponent;
                self.row(Prim::Powf, vec![base], first.span(), |parser| parser.signed(rest, second.span()))
            }
            // This is what rustfmt makes of `**`, where it can read the macro's input as Rust.
            [first, second, ..] if is_punct(first, '*') && is_punct(second, '*') => {
                Err(error(&following[..2], "write `**` for a power, or `a * (*b)` to dereference"))
            }
            [caret, ..] if is_punct(caret, '^') => {
                Err(Error::new(caret.span(), "`^` is not a power in Rust; write `**`"))
            }
            _ => Ok(base),
        }
    }

    /// An operator, whose last operand is still to be read.
    fn row(
        &mut self,
        prim: Prim,
        mut args: Vec<Term>,
        span: Span,
        last: impl FnOnce(&mut Self) -> Result<Term>,
    ) -> Result<Term> {
        args.push(last(self)?);
        self.block.needs.push((prim.needs(), span));
        Ok(Term::Row(prim, args))
    }

    fn operand(&mut self, tokens: &Tokens) -> Result<Term> {
        let known = match tokens {
            [TokenTree::Literal(literal)] => number(Lit::new(literal.clone()))?.map(Term::Number),
            [TokenTree::Ident(name)] => self.names.get(&name.unraw()).map(|binding| match *binding {
                Binding::Variable(index) => Term::Variable(index),
                Binding::Step(index) => Term::Step(index),
            }),
            [TokenTree::Group(group)] if matches!(group.delimiter(), Delimiter::Parenthesis | Delimiter::None) => {
                let inside: Vec<_> = group.stream().into_iter().collect();
                Some(self.formula(&inside, group.span_open())?)
            }
            [callee @ .., TokenTree::Group(group)] if group.delimiter() == Delimiter::Parenthesis => {
                let inside: Vec<_> = group.stream().into_iter().collect();
                let args: Vec<_> = inside.split(|token| is_punct(token, ',')).filter(|arg| !arg.is_empty()).collect();
                self.call(callee, &args, self.first_use(tokens).is_some())?
            }
            _ => None,
        };
        match (known, self.first_use(tokens)) {
            (Some(term), _) => Ok(term),
            (None, Some(name)) => Err(error(
                tokens,
                &format!(
                    "`expr!` cannot differentiate this use of `{name}`: it takes arithmetic and function calls; \
                     put other code in a `#[differentiable]` function, and call that"
                ),
            )),
            (None, None) => {
                let rust = quote!(#(#tokens)*);
                syn::parse2::<syn::Expr>(rust.clone())?;
                Ok(self.constant(Constant::Number(rust)))
            }
        }
    }

    /// A call that `expr!` itself makes. One that is `None` is left to Rust, if it is not active.
    fn call(&mut self, callee: &Tokens, args: &[&Tokens], is_active: bool) -> Result<Option<Term>> {
        if let [receiver @ .., dot, TokenTree::Ident(name)] = callee
            && is_punct(dot, '.')
            && !receiver.is_empty()
        {
            return match Prim::from_formula(&name.to_string(), args.len() + 1) {
                Ok(prim) => self.built_in(name, prim, &[&[receiver], args].concat()).map(Some),
                Err(why) if is_active => Err(Error::new(name.span(), why)),
                Err(_) => Ok(None),
            };
        }
        let Ok(path) = syn::parse2::<syn::ExprPath>(quote!(#(#callee)*)).map(|expr| expr.path) else {
            return Ok(None);
        };
        let segments: Vec<_> = path.segments.iter().map(|segment| segment.ident.to_string()).collect();
        let segments: Vec<_> = segments.iter().map(String::as_str).collect();
        let name = &path.segments[segments.len() - 1].ident;
        match (&*segments, args) {
            (["pi"], []) => Ok(Some(self.symbol(Number::Pi, name))),
            (["e"], []) => Ok(Some(self.symbol(Number::E, name))),
            (["stop_gradient"] | ["paladium", "stop_gradient"], [arg]) => {
                Ok(Some(Term::StopGradient(self.formula(arg, name.span())?.into())))
            }
            ([last] | ["f32" | "f64" | "libm", last] | ["paladium", "math", last], _) if Prim::is_spelt(last) => {
                let prim = Prim::from_formula(last, args.len()).map_err(|why| Error::new(name.span(), why))?;
                // `std::cmp::max` is often in scope, and takes no floats.
                if segments.len() == 1 && !matches!(prim, Prim::Max | Prim::Min) {
                    self.block.bare_names.push((name.clone(), prim));
                }
                self.built_in(name, prim, args).map(Some)
            }
            _ if !is_active => Ok(None),
            _ if segments.iter().any(|segment| segment.starts_with(char::is_uppercase)) => Err(Error::new_spanned(
                path,
                "`expr!` calls only free functions; wrap this in a `#[differentiable]` one",
            )),
            _ => {
                self.block.has_calls = true;
                let args: Result<_> = args.iter().map(|arg| self.formula(arg, name.span())).collect();
                Ok(Some(Term::Call(path, args?)))
            }
        }
    }

    fn built_in(&mut self, name: &Ident, prim: Prim, args: &[&Tokens]) -> Result<Term> {
        let mut terms = Vec::new();
        for (position, &arg) in args.iter().enumerate() {
            let constants = self.block.constants.len();
            let mut term = self.formula(arg, name.span())?;
            if prim.is_whole(position) && term.as_i32().is_none() {
                if prim != Prim::Powi || self.first_use(arg).is_some() {
                    return Err(error(arg, &format!("this argument of `{name}` must be an integer literal")));
                }
                self.block.constants.truncate(constants);
                term = self.constant(Constant::Exponent(quote!(#(#arg)*)));
            }
            terms.push(term);
        }
        self.block.needs.push((prim.needs(), name.span()));
        Ok(Term::Row(prim, terms))
    }

    fn symbol(&mut self, symbol: Number, name: &Ident) -> Term {
        self.block.needs.push((Prim::Exp.needs(), name.span()));
        Term::Number(symbol)
    }

    fn constant(&mut self, constant: Constant) -> Term {
        self.block.constants.push(constant);
        Term::Constant(self.block.constants.len() - 1)
    }

    /// The first name of the block in `tokens`, other than as a field, a function or part of a path.
    fn first_use(&self, tokens: &Tokens) -> Option<Ident> {
        tokens.iter().enumerate().find_map(|(at, token)| match token {
            TokenTree::Group(group) => self.first_use(&group.stream().into_iter().collect::<Vec<_>>()),
            TokenTree::Ident(name) if self.names.contains_key(&name.unraw()) => {
                let is_member = match &tokens[..at] {
                    [.., first, last] if is_punct(last, ':') => is_punct(first, ':'),
                    [.., first, last] if is_punct(last, '.') => !is_punct(first, '.'),
                    _ => false,
                };
                let is_head = match &tokens[at + 1..] {
                    [TokenTree::Group(group), ..] => group.delimiter() == Delimiter::Parenthesis,
                    [first, second, ..] => is_punct(first, ':') && is_punct(second, ':'),
                    _ => false,
                };
                (!is_member && !is_head).then(|| name.clone())
            }
            _ => None,
        })
    }
}

/// How many tokens come before the next operator. A leading `*` is a dereference.
fn operand_length(tokens: &Tokens) -> usize {
    if tokens.first().is_some_and(|first| is_word(first, "if") || is_word(first, "match")) {
        return tokens.len();
    }
    let prefix = tokens.iter().take_while(|token| is_punct(token, '*')).count();
    let is_operator = |token: &TokenTree| "+-*/%^".chars().any(|operator| is_punct(token, operator));
    prefix + tokens[prefix..].iter().take_while(|token| !is_operator(token)).count()
}

/// A literal with a suffix is left to Rust, so that it sets the number type.
fn number(literal: Lit) -> Result<Option<Number>> {
    Ok(match literal {
        Lit::Int(int) if int.suffix().is_empty() => Some(Number::Int(int.base10_parse()?)),
        Lit::Float(float) if float.suffix().is_empty() => {
            Some(float.base10_parse()?).filter(|x: &f64| x.is_finite()).map(Number::Float)
        }
        _ => None,
    })
}

fn eat(rest: &mut &Tokens, operators: &[(char, Prim)]) -> Option<(Prim, Span)> {
    let (first, following) = rest.split_first()?;
    let &(_, prim) = operators.iter().find(|&&(symbol, _)| is_punct(first, symbol))?;
    *rest = following;
    Some((prim, first.span()))
}

fn is_punct(token: &TokenTree, symbol: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == symbol)
}

fn is_word(token: &TokenTree, word: &str) -> bool {
    matches!(token, TokenTree::Ident(ident) if ident == word)
}

fn error(tokens: &Tokens, message: &str) -> Error {
    Error::new_spanned(quote!(#(#tokens)*), message)
}
