//! Sketches to one [`Program`].
//!
//! The linker runs a sketch symbolically, now that every type is known. Calls are inlined, short loops are unrolled,
//! and structs, references and options exist only while it runs ([`Node`]): they leave scalars and flat arrays behind.

mod boundary;
mod expr;
#[cfg(feature = "glam")]
mod glam;
mod node;
mod scalar;
mod storage;

use std::collections::{HashMap, HashSet};

use paladium_ir::{Atom, Block, Comparison, Exit, Expr, Label, Sign, Stmt, Ty, Var, diverges};

pub use boundary::{Linked, link};

use super::program::{Fault, Location, Program};
use super::tree::Tree;
use crate::generated::sketch::{Link, Sketch};
use crate::{Error, ErrorKind};
use node::Node;

/// A loop is unrolled if it has at most this many iterations.
const MOST_UNROLLED: i128 = 4;

/// Unrolled loops inside one another make at most this many copies of a statement.
const MOST_COPIES: i128 = 64;

type Res<T> = Result<T, Error>;

struct Linker {
    program: Program,
    /// The blocks that are open, outermost first.
    blocks: Vec<Block>,
    at: Location,
    /// The arrays that are never written again, and so need no copies.
    sealed: HashSet<Var>,
    constants: HashMap<Link, Node>,
    /// The types of integers in the fields of struct literals, which do not default to `i32`.
    fields: Vec<(Ty, Location)>,
    /// How many copies the unrolled loops around the current statement make of it.
    copies: i128,
}

/// One call of a function.
struct Frame<'a> {
    links: &'a [Link],
    values: HashMap<&'a str, Node>,
    labels: HashMap<&'a str, Label>,
}

pub(super) fn refusal(at: &Location, why: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Unsupported, format!("a GPU cannot run the code {at}: {why}"))
}

impl Linker {
    fn refuse<T>(&self, why: impl std::fmt::Display) -> Res<T> {
        Err(refusal(&self.at, why))
    }

    /// The program, and the innermost open block.
    fn open(&mut self) -> (&mut Program, &mut Block) {
        (&mut self.program, self.blocks.last_mut().expect("a block is open"))
    }

    fn emit(&mut self, stmt: Stmt) {
        self.open().1.push(stmt);
    }

    fn define(&mut self, ty: Ty, expr: Expr) -> Atom {
        let (program, block) = self.open();
        program.define(block, ty, expr)
    }

    fn compare(&mut self, comparison: Comparison, a: Atom, b: Atom) -> Res<Atom> {
        self.unify(a, self.program.vars.atom_ty(b))?;
        Ok(self.define(Ty::BOOL, Expr::Compare(comparison, a, b)))
    }

    fn check(&mut self, condition: Atom, fault: Fault) {
        if condition != Atom::Bool(true) {
            let (program, block) = self.open();
            let fault = program.fault(fault);
            program.check(block, condition, fault);
        }
    }

    /// The statements that `link` emits, as a block of their own.
    fn nested(&mut self, link: impl FnOnce(&mut Self) -> Res<()>) -> Res<Block> {
        self.blocks.push(Block::new());
        link(self)?;
        Ok(self.blocks.pop().expect("it was opened"))
    }

    fn has_diverged(&mut self) -> bool {
        self.open().1.last().is_some_and(|last| diverges(std::slice::from_ref(last)))
    }

    /// Inlines a call. A method takes the first argument in whichever way it declares.
    fn call(&mut self, sketch: &Sketch, args: Vec<Node>, is_method: bool) -> Res<Node> {
        let function = Tree::parse(&sketch.text);
        let [name, line, rest @ ..] = &function.parts[..] else { unreachable!("a sketch has a name and a line") };
        let caller = std::mem::replace(&mut self.at, Location { function: name.head.into(), line: line.number() });
        let (params, result, body) = match (function.head, rest) {
            ("fn", [params, result, body @ ..]) => (&params.parts, result, body),
            (_, why) => return self.refuse(why[0].head),
        };
        let mut frame = Frame { links: &sketch.links, values: HashMap::new(), labels: HashMap::new() };
        for (position, (param, mut arg)) in params.iter().zip(args).enumerate() {
            let [name, ty] = &param.parts[..] else { unreachable!("a parameter has a name and a type") };
            if is_method && position == 0 {
                arg = self.peel(arg)?;
                arg = if ty.head == "ref" { arg.lent(true) } else { arg };
            }
            let value = self.snapshot(arg, name.head)?;
            let value = self.conform(&frame, value, ty)?;
            frame.values.insert(param.head, value);
        }
        frame.values.insert(result.head, self.vacancy("_", Vec::new(), true));
        self.block(&mut frame, body)?;
        let value = match self.resolve(frame.values[result.head].clone())? {
            Node::Vacant(..) => Node::UNIT,
            value => self.snapshot(value, "_").and_then(|value| self.conform(&frame, value, &result.parts[0]))?,
        };
        self.at = caller;
        Ok(value)
    }

    fn block<'a>(&mut self, frame: &mut Frame<'a>, stmts: &[Tree<'a>]) -> Res<()> {
        stmts.iter().try_for_each(|stmt| if self.has_diverged() { Ok(()) } else { self.stmt(frame, stmt) })
    }

    fn stmt<'a>(&mut self, frame: &mut Frame<'a>, stmt: &Tree<'a>) -> Res<()> {
        match stmt.form() {
            ("line", [line]) => self.at.line = line.number(),
            ("mut", [var, name, _, blank]) if let ("blank", [len]) = blank.form() => {
                let array = self.index(frame, len).and_then(|len| self.blank(len, name.head))?;
                frame.values.insert(var.head, Node::Sequence(array));
            }
            (form @ ("let" | "mut"), [var, name, ty, value]) => {
                let value = self.expr(frame, value)?;
                let value = self.conform(frame, value, ty)?;
                let value =
                    if form == "mut" { self.variable(value, name.head) } else { self.snapshot(value, name.head) }?;
                frame.values.insert(var.head, value);
            }
            (form @ ("declare" | "declare-mut"), [var, name]) => {
                frame.values.insert(var.head, self.vacancy(name.head, Vec::new(), form == "declare"));
            }
            ("add" | "subtract", [place, value]) => {
                let (value, place) = (self.scalar(frame, value)?, self.expr(frame, place)?);
                let place = self.peel(place)?;
                let place = self.cell(&place, value)?;
                self.emit(Stmt::Accumulate(place, if stmt.head == "add" { Sign::Plus } else { Sign::Minus }, value));
            }
            ("swap", [a, b]) => {
                let (a, b) = (self.expr(frame, a)?, self.expr(frame, b)?);
                let (old_a, old_b) = (self.snapshot(a.clone(), "_")?, self.snapshot(b.clone(), "_")?);
                self.assign(a, old_b)?;
                self.assign(b, old_a)?;
            }
            ("if", [condition, then, otherwise]) => {
                let condition = self.scalar(frame, condition)?;
                self.branch(condition, |this, holds| this.block(frame, &if holds { then } else { otherwise }.parts))?;
            }
            ("for", [var, name, count, body @ ..]) => {
                let count = self.index(frame, count)?;
                self.counted(name.head, count, MOST_UNROLLED, |this, counter| {
                    frame.values.insert(var.head, Node::Scalar(counter));
                    this.block(frame, body)
                })?;
            }
            ("loop", body) => {
                let body = self.nested(|this| this.block(frame, body))?;
                self.emit(Stmt::Loop(body));
            }
            ("scope", [name, body @ ..]) => {
                let label = self.program.vars.label();
                frame.labels.insert(name.head, label);
                let body = self.nested(|this| this.block(frame, body))?;
                self.emit(Stmt::Scope(label, body));
            }
            ("break", [name]) => self.emit(Stmt::Break(frame.labels[name.head], Exit::Normal)),
            ("fail", [why]) => {
                self.check(Atom::Bool(false), Fault::Panic(why.head.into(), self.at.clone()));
                self.emit(Stmt::Unreachable);
            }
            _ => drop(self.expr(frame, stmt)?),
        }
        Ok(())
    }

    /// A branch whose two blocks `link` emits, or just the one that a constant takes.
    fn branch(&mut self, condition: Atom, mut link: impl FnMut(&mut Self, bool) -> Res<()>) -> Res<()> {
        if let Atom::Bool(holds) = condition {
            return link(self, holds);
        }
        let (then, otherwise) = (self.nested(|this| link(this, true))?, self.nested(|this| link(this, false))?);
        self.emit(Stmt::If(condition, then, otherwise));
        Ok(())
    }

    /// A loop of `count` iterations, which is unrolled if there are at most `short`.
    fn counted(
        &mut self,
        name: &str,
        count: Atom,
        short: i128,
        mut link: impl FnMut(&mut Self, Atom) -> Res<()>,
    ) -> Res<()> {
        let copies = self.copies;
        if let Some(count) = count.as_int().filter(|&count| count <= short && count * copies <= MOST_COPIES) {
            self.copies *= count;
            for turn in 0..count {
                if !self.has_diverged() {
                    link(self, Atom::Int(turn, Ty::USIZE))?;
                }
            }
            self.copies = copies;
            return Ok(());
        }
        let counter = self.program.vars.add(Ty::USIZE);
        self.christen(counter.into(), if name == "_" { "k" } else { name });
        let body = self.nested(|this| link(this, counter.into()))?;
        // The count of an endless range.
        let count = count.as_int().filter(|&count| count > i64::MAX.into()).map_or(count, |_| Atom::index(0xffff_ffff));
        self.emit(Stmt::counted(counter, count, body));
        Ok(())
    }

    /// Gives a variable that has no name this one, unless it is `_`.
    fn christen(&mut self, atom: Atom, name: &str) {
        if let Some(var) = atom.var().filter(|_| !name.starts_with('_')) {
            self.program.vars[var].name.get_or_insert_with(|| name.into());
        }
    }
}
