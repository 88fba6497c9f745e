//! The IR as text, for tests and for debugging.

use std::collections::HashMap;
use std::fmt::{self, Display, Formatter};

use crate::{Atom, Expr, Place, Sign, Step, Stmt, Sweep, Use, Var, Vars};

/// A block that can be displayed. Variables are numbered in order of appearance, and host code is elided.
pub struct Listing<'a>(pub &'a Vars, pub &'a [Stmt]);

impl Display for Listing<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        Lister { vars: self.0, names: HashMap::new(), uses: HashMap::new() }.block(self.1, 0, out)
    }
}

struct Lister<'a> {
    vars: &'a Vars,
    names: HashMap<Var, String>,
    /// How many variables have had each name.
    uses: HashMap<&'a str, usize>,
}

impl Lister<'_> {
    fn var(&mut self, var: Var) -> String {
        let name = self.vars[var].name.as_deref().unwrap_or("t");
        let number = || {
            let count = self.uses.entry(name).and_modify(|count| *count += 1).or_insert(1);
            if *count == 1 { name.into() } else { format!("{name}{count}") }
        };
        self.names.entry(var).or_insert_with(number).clone()
    }

    fn atom(&mut self, atom: Atom) -> String {
        match atom {
            Atom::Var(var) => self.var(var),
            Atom::Int(value, _) => value.to_string(),
            Atom::Float(bits, _) => format!("{:?}", f64::from_bits(bits)),
            Atom::Bool(value) => value.to_string(),
        }
    }

    fn place(&mut self, place: &Place) -> String {
        let root = self.var(place.root);
        let step = |step: &Step| match *step {
            Step::Deref => String::new(),
            Step::Index(index) => format!("[{}]", self.atom(index)),
            Step::Span { start, len } => format!("[{}, {}]", self.atom(start), self.atom(len)),
            Step::Field(field) => format!(".{field}"),
            Step::Member(_) | Step::Variant { .. } => ".field".into(),
            Step::Keyed { index, .. } => format!("[{}]", self.atom(index)),
            Step::Payload => "?".into(),
        };
        [root].into_iter().chain(place.path.iter().map(step)).collect()
    }

    /// The operation's name. Its operands are listed apart.
    fn operation(stmt: &Stmt) -> String {
        let variant =
            |debug: String| debug.chars().take_while(char::is_ascii_alphabetic).collect::<String>().to_lowercase();
        match stmt {
            Stmt::Let(_, Expr::Atom(_) | Expr::Read(_)) => String::new(),
            Stmt::Let(_, Expr::Prim(prim, ..)) => prim.name().into(),
            Stmt::Let(_, Expr::Int(op, ..)) => variant(format!("{op:?}")),
            Stmt::Let(_, Expr::Compare(comparison, ..)) => variant(format!("{comparison:?}")),
            Stmt::Let(_, Expr::Lanes(op, _)) => variant(format!("{op:?}")),
            Stmt::Let(_, expr) => variant(format!("{expr:?}")),
            Stmt::For(counted) => if counted.descending { "down" } else { "up" }.into(),
            Stmt::Call(call) if call.sweep != Sweep::Plain => variant(format!("{:?}", call.sweep)),
            Stmt::Tape(op) => variant(format!("{op:?}")),
            Stmt::DotTape(op) => variant(format!("{op:?}")) + "dots",
            Stmt::If(..) => "if".into(),
            Stmt::Loop(_) => "loop".into(),
            Stmt::Scope(..) => "scope".into(),
            _ => variant(format!("{stmt:?}")),
        }
    }

    fn block(&mut self, block: &[Stmt], depth: usize, out: &mut Formatter<'_>) -> fmt::Result {
        for stmt in block {
            let mut operands = Vec::new();
            stmt.uses(&mut |used| {
                operands.push(match used {
                    Use::Atom(atom) => self.atom(*atom),
                    Use::Place(place, _) => self.place(place),
                });
            });
            let defined: Vec<String> = stmt.defined().iter().map(|&var| self.var(var)).collect();
            let line = match stmt {
                Stmt::Store(..) => format!("{} <- {}", operands[1], operands[0]),
                Stmt::Accumulate(_, sign, _) => {
                    format!("{} {}= {}", operands[1], if *sign == Sign::Plus { '+' } else { '-' }, operands[0])
                }
                _ => {
                    let action = format!("{} {}", Self::operation(stmt), operands.join(", "));
                    if defined.is_empty() {
                        action.trim().into()
                    } else {
                        format!("{} = {}", defined.join(", "), action.trim())
                    }
                }
            };
            writeln!(out, "{:1$}{line}", "", 2 * depth)?;
            for (at, inner) in stmt.blocks().enumerate() {
                if at == 1 && !inner.is_empty() {
                    writeln!(out, "{:1$}else", "", 2 * depth)?;
                }
                self.block(inner, depth + 1, out)?;
            }
        }
        Ok(())
    }
}
