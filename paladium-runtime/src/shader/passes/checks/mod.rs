//! Tracks the range of each integer, and leaves out the checks that cannot fail. It assumes that types are settled.
//!
//! On the way, `exact.rs` spells out Rust's integer operations.

mod exact;

use std::collections::{HashMap, HashSet};
use std::mem::take;

use paladium_ir::Comparison::{Equal, Less, LessOrEqual, NotEqual};
use paladium_ir::{Atom, Block, Comparison, Expr, IntOp, Stmt, Var};

use crate::portable::Number;
use crate::shader::program::{Argument, Op, Program};

/// The least and the greatest value of an integer.
type Range = (i128, i128);

/// What holds at one point of the program.
#[derive(Clone, Default)]
struct Facts {
    ranges: HashMap<Var, Range>,
    /// Pairs of which the first is less than the second.
    less: HashSet<(Atom, Atom)>,
    truths: HashSet<Atom>,
}

struct Checker<'a> {
    program: &'a mut Program,
    definitions: HashMap<Var, Expr>,
    facts: Facts,
    out: Block,
    turns: HashMap<Var, u64>,
}

/// Runs the pass, and returns the most iterations of each counted loop, by its counter.
pub fn run(program: &mut Program) -> HashMap<Var, u64> {
    let lens =
        program.arguments.iter().filter_map(|it| if let Argument::Slice(len, _) = it { Some(*len) } else { None });
    let facts = Facts { ranges: lens.map(|len| (len, (0, i32::MAX.into()))).collect(), ..Facts::default() };
    let mut body = take(&mut program.body);
    let mut checker = Checker { program, definitions: HashMap::new(), facts, out: Block::new(), turns: HashMap::new() };
    checker.block(&mut body, |_| {});
    checker.program.body = body;
    checker.turns
}

fn fits((low, high): Range, number: Number) -> bool {
    number.range().contains(&low) && number.range().contains(&high)
}

impl Checker<'_> {
    fn block(&mut self, block: &mut Block, assume: impl FnOnce(&mut Self)) {
        let outer = (self.facts.clone(), take(&mut self.out));
        assume(self);
        take(block).into_iter().for_each(|stmt| self.stmt(stmt));
        *block = take(&mut self.out);
        (self.facts, self.out) = outer;
    }

    fn stmt(&mut self, mut stmt: Stmt) {
        match &mut stmt {
            Stmt::Let(var, expr) => {
                if let Expr::Foreign(foreign) = expr
                    && let (Op::Exact(op, fault), operands) = self.program.op(foreign)
                {
                    *expr = Expr::Atom(self.exact(op, &operands, self.program.vars[*var].ty, fault));
                }
                self.note(*var, expr);
            }
            Stmt::Run(foreign, _) => {
                if let (Op::Check(fault), operands) = self.program.op(foreign) {
                    return self.check(operands[0], fault);
                }
            }
            &mut Stmt::If(condition, ref mut then, ref mut otherwise) => {
                self.block(then, |this| this.assume(condition, true));
                self.block(otherwise, |this| this.assume(condition, false));
            }
            Stmt::For(counted) => {
                let (counter, count) = (counted.counter, counted.count);
                self.turns.insert(counter, self.range(count).1.max(0) as u64);
                self.block(&mut counted.body, |this| this.assume_order(counter.into(), count, true));
            }
            stmt => stmt.blocks_mut().for_each(|inner| self.block(inner, |_| {})),
        }
        self.out.push(stmt);
    }

    fn range(&self, atom: Atom) -> Range {
        let known = atom.as_int().map(|value| (value, value));
        let known = known.or_else(|| self.facts.ranges.get(&atom.var()?).copied());
        known.unwrap_or_else(|| self.program.number_of(atom).range().into_inner())
    }

    /// The range of the true result of an operation, if it is easily had.
    fn result_range(&self, op: IntOp, a: Atom, b: Atom) -> Option<Range> {
        let ((a0, a1), (b0, b1)) = (self.range(a), self.range(b));
        let is_signed = self.program.number_of(a).is_signed();
        Some(match op {
            IntOp::Add => (a0 + b0, a1 + b1),
            IntOp::Sub if self.facts.less.contains(&(b, a)) => (1, a1 - b0),
            IntOp::Sub => (a0 - b1, a1 - b0),
            IntOp::Mul => {
                let corners = [a0.checked_mul(b0)?, a0.checked_mul(b1)?, a1.checked_mul(b0)?, a1.checked_mul(b1)?];
                (corners.into_iter().min()?, corners.into_iter().max()?)
            }
            IntOp::Div if a0 >= 0 && b0 > 0 => (a0 / b1, a1 / b0),
            IntOp::Rem if a0 >= 0 && b0 >= 0 => (0, a1.min(b1 - 1).max(0)),
            IntOp::Min => (a0.min(b0), a1.min(b1)),
            IntOp::SaturatingSub if !is_signed => ((a0 - b1).max(0), (a1 - b0).max(0)),
            _ => return None,
        })
    }

    /// Remembers what defines `var`, and the range that follows.
    fn note(&mut self, var: Var, expr: &Expr) {
        if self.program.vars[var].mutable {
            return;
        }
        let range = match *expr {
            Expr::Int(op, a, b) => self.result_range(op, a, b),
            Expr::Atom(atom) | Expr::Cast(atom) if !self.program.number_of(atom).is_float() => Some(self.range(atom)),
            Expr::Foreign(ref foreign) => {
                let (op, operands) = self.program.op(foreign);
                match (op, &operands.iter().map(|&operand| self.range(operand)).collect::<Vec<_>>()[..]) {
                    (Op::Select, [_, a, b]) => Some((a.0.min(b.0), a.1.max(b.1))),
                    (Op::Bits("&"), &[_, (0.., mask)]) => Some((0, mask)),
                    _ => None,
                }
            }
            _ => None,
        };
        let number = self.program.number_of(var.into());
        self.facts.ranges.extend(range.filter(|&range| fits(range, number)).map(|range| (var, range)));
        self.definitions.insert(var, expr.clone());
    }

    /// The comparison of integers that `condition` is.
    fn comparison(&self, condition: Atom) -> Option<(Comparison, Atom, Atom)> {
        let &Expr::Compare(comparison, a, b) = self.definitions.get(&condition.var()?)? else { return None };
        (!self.program.number_of(a).is_float()).then_some((comparison, a, b))
    }

    fn assume(&mut self, condition: Atom, holds: bool) {
        self.facts.truths.extend(holds.then_some(condition));
        match (self.comparison(condition), holds) {
            (Some((comparison @ (Less | LessOrEqual), a, b)), true) => self.assume_order(a, b, comparison == Less),
            (Some((comparison @ (Less | LessOrEqual), a, b)), false) => self.assume_order(b, a, comparison != Less),
            _ => {}
        }
    }

    /// Notes that `a <= b`, or that `a < b`.
    fn assume_order(&mut self, a: Atom, b: Atom, is_strict: bool) {
        let ((a0, a1), (b0, b1), gap) = (self.range(a), self.range(b), i128::from(is_strict));
        // An empty range would be in code that never runs.
        self.facts.ranges.extend(a.var().map(|a| (a, (a0, a1.min(b1 - gap).max(a0)))));
        self.facts.ranges.extend(b.var().map(|b| (b, (b0.max(a0 + gap).min(b1), b1))));
        self.facts.less.extend(is_strict.then_some((a, b)));
        if let Some(&Expr::Int(IntOp::Min, first, second)) = b.var().and_then(|b| self.definitions.get(&b)) {
            [first, second].into_iter().for_each(|bound| self.assume_order(a, bound, is_strict));
        }
    }

    fn check(&mut self, condition: Atom, fault: usize) {
        let follows = |(comparison, a, b): (Comparison, Atom, Atom)| {
            let ((a0, a1), (b0, b1)) = (self.range(a), self.range(b));
            match comparison {
                Less | LessOrEqual if self.facts.less.contains(&(a, b)) => true,
                Less => a1 < b0,
                LessOrEqual => a1 <= b0,
                NotEqual => a1 < b0 || b1 < a0,
                Equal => false,
            }
        };
        if !self.facts.truths.contains(&condition) && !self.comparison(condition).is_some_and(follows) {
            self.program.check(&mut self.out, condition, fault);
        }
        self.assume(condition, true);
    }
}
