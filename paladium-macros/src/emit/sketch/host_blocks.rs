//! The blocks, branches, loops and macros of host code, in a sketch.

use syn::parse::{ParseStream, Parser};
use syn::{Expr as E, Pat, Token};

use super::host::Piece;
use super::{Res, form, quoted};
use crate::written::is_one_of;

/// Macros that fail whenever they are reached.
const PANICS: &str = "panic unreachable todo unimplemented";

impl Piece<'_, '_> {
    /// An expression that steers control.
    pub fn control(&mut self, expr: &mut E) -> Res {
        Ok(match expr {
            E::Block(block) if block.label.is_none() => self.block(&mut block.block)?,
            E::If(syn::ExprIf { cond, then_branch, else_branch, .. }) => {
                let (condition, then) = (self.value(cond)?, self.block(then_branch)?);
                let otherwise =
                    else_branch.as_mut().map_or(Ok("(tuple)".into()), |(_, otherwise)| self.value(otherwise))?;
                form("when", [condition, then, otherwise])
            }
            E::Match(matched) => {
                let (value, name) = (self.place(&mut matched.expr)?, self.local());
                let mut rest = format!("(block (fail {}) (tuple))", quoted("no arm matches"));
                for (position, arm) in matched.arms.iter_mut().rev().enumerate() {
                    let (test, body) = (self.test(&arm.pat, &name)?, self.value(&mut arm.body)?);
                    rest = match &mut arm.guard {
                        Some((_, guard)) => {
                            form("when", [format!("(when {test} {} false)", self.value(guard)?), body, rest])
                        }
                        None if position == 0 => body,
                        None => form("when", [test, body, rest]),
                    };
                }
                format!("(block (let {name} _ _ {value}) {rest})")
            }
            E::ForLoop(each) if each.label.is_none() => self.for_loop(each)?,
            E::While(repeated) if repeated.label.is_none() => {
                let condition = self.value(&mut repeated.cond)?;
                let (label, body) = self.loop_body(&mut repeated.body)?;
                format!("(block (scope {label} (loop (if {condition} (do {body}) (do (break {label}))))) (tuple))")
            }
            E::Break(syn::ExprBreak { label: None, expr: None, .. }) if let Some(label) = self.loops.last() => {
                format!("(block (break {label}) (tuple))")
            }
            E::Macro(invocation) => self.invocation(&invocation.mac)?,
            _ => return self.unsupported(expr),
        })
    }

    fn block(&mut self, block: &mut syn::Block) -> Res {
        let (outer, mut parts) = (self.locals.len(), Vec::new());
        let has_value = matches!(block.stmts.last(), Some(syn::Stmt::Expr(_, None)));
        for stmt in &mut block.stmts {
            parts.push(match stmt {
                syn::Stmt::Expr(expr, _) => self.value(expr)?,
                syn::Stmt::Macro(invocation) => self.invocation(&invocation.mac)?,
                syn::Stmt::Local(syn::Local {
                    pat, init: Some(syn::LocalInit { expr, diverge: None, .. }), ..
                }) => {
                    let value = self.value(expr)?;
                    self.bind(pat, "_", value)?
                }
                _ => return self.unsupported(stmt),
            });
        }
        self.locals.truncate(outer);
        Ok(form("block", parts.into_iter().chain((!has_value).then(|| "(tuple)".into()))))
    }

    /// A statement that binds a name, which may have a type, to `value`.
    fn bind(&mut self, pattern: &Pat, ty: &str, value: String) -> Res {
        match pattern {
            Pat::Wild(_) => Ok(value),
            Pat::Type(typed) => {
                let ty = self.ty(&typed.ty);
                self.bind(&typed.pat, &ty, value)
            }
            Pat::Ident(syn::PatIdent { by_ref: None, subpat: None, mutability, ident, .. }) => {
                let (local, name) = (self.local(), syn::ext::IdentExt::unraw(ident));
                self.locals.push((ident.clone(), local.clone()));
                Ok(format!("({} {local} {name} {ty} {value})", if mutability.is_some() { "mut" } else { "let" }))
            }
            _ => self.unsupported(pattern),
        }
    }

    /// The label that leaves a loop, and its body.
    fn loop_body(&mut self, body: &mut syn::Block) -> Res<(String, String)> {
        let label = self.local();
        self.loops.push(label.clone());
        let body = self.block(body)?;
        self.loops.pop();
        Ok((label, body))
    }

    fn for_loop(&mut self, each: &mut syn::ExprForLoop) -> Res {
        let E::Range(syn::ExprRange { start: Some(start), limits, end: Some(end), .. }) = &mut *each.expr else {
            return self.unsupported(&each.expr);
        };
        let (start, mut end, [first, turn]) = (self.value(start)?, self.value(end)?, [self.local(), self.local()]);
        if let syn::RangeLimits::Closed(_) = limits {
            end = format!("(operator _ + {end} (number 1 int))");
        }
        let outer = self.locals.len();
        let item = self.bind(&each.pat, "_", format!("(method _ offset_by {first} {turn})"))?;
        let (label, body) = self.loop_body(&mut each.body)?;
        self.locals.truncate(outer);
        let turns = format!("(for {turn} _ (method _ steps_to {first} {end}) {item} {body})");
        Ok(format!("(block (let {first} _ _ {start}) (scope {label} {turns}) (tuple))"))
    }

    /// Whether the number `value` matches `pattern`.
    fn test(&mut self, pattern: &Pat, value: &str) -> Res {
        let compare = |symbol: &str, bound: String| format!("(operator _ {symbol} {value} {bound})");
        Ok(match pattern {
            Pat::Wild(_) => "true".into(),
            Pat::Paren(inner) => self.test(&inner.pat, value)?,
            Pat::Lit(literal) => compare("==", self.literal(&literal.lit)?),
            Pat::Path(path) => compare("==", self.path(path)?),
            Pat::Ident(syn::PatIdent { ident, subpat: None, .. })
                if !ident.to_string().contains(char::is_lowercase) =>
            {
                compare("==", self.path(&syn::parse_quote!(#ident))?)
            }
            Pat::Or(or) => {
                let either =
                    |rest: String, case| self.test(case, value).map(|test| format!("(operator _ | {rest} {test})"));
                or.cases.iter().try_fold("false".into(), either)?
            }
            Pat::Range(range) => {
                let upper = if let syn::RangeLimits::Closed(_) = range.limits { "<=" } else { "<" };
                let [low, high] = [(">=", &range.start), (upper, &range.end)].map(|(symbol, bound)| match bound {
                    Some(bound) => self.unprobed(E::clone(bound)).map(|bound| compare(symbol, bound)),
                    None => Ok("true".into()),
                });
                format!("(operator _ & {} {})", low?, high?)
            }
            _ => return self.unsupported(pattern),
        })
    }

    fn invocation(&mut self, invocation: &syn::Macro) -> Res {
        let name = invocation.path.segments.last().map(|last| last.ident.to_string()).unwrap_or_default();
        let plain = name.strip_prefix("debug_").unwrap_or(&name);
        let operands = |count: usize| {
            let parse = |input: ParseStream| {
                let operand = |_| input.parse::<E>().and_then(|expr| input.parse::<Option<Token![,]>>().map(|_| expr));
                let operands = (0..count).map(operand).collect::<syn::Result<Vec<E>>>()?;
                input.parse::<proc_macro2::TokenStream>().map(|_| operands)
            };
            parse.parse2(invocation.tokens.clone())
        };
        let condition = match plain {
            _ if is_one_of(PANICS, &name) => return Ok(format!("(block (fail {}) (tuple))", quoted("it panics"))),
            // This crate is built in the user's profile.
            "assert" | "assert_eq" | "assert_ne" if plain != name && !cfg!(debug_assertions) => {
                return Ok("(tuple)".into());
            }
            "assert" => operands(1)?.remove(0),
            "assert_eq" | "assert_ne" => {
                let (both, op) =
                    (operands(2)?, if plain == "assert_eq" { quote::quote!(==) } else { quote::quote!(!=) });
                let (a, b) = (&both[0], &both[1]);
                syn::parse_quote!((#a) #op (#b))
            }
            _ if let Some(matched) = crate::lower::as_match(invocation) => return self.unprobed(matched),
            _ => return self.sketcher.refuse(format!("it has no `{name}!`")),
        };
        Ok(form("assert", [self.unprobed(condition)?, quoted("an assertion fails")]))
    }
}
