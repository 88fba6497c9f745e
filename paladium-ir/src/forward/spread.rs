//! Makes a dotted forward sweep go along several directions, and compute its values once.
//!
//! A statement on dots reads nothing else but immutable scalars. So those of a straight run of statements can wait
//! until its end, and go in one loop over the directions. A dot that outlives its loop is *wide*: it holds a value for
//! each direction, and stands for the current one inside a loop.
//!
//! Assumes that the sweep has no adjoints, so that every tangent is a dot.

use std::collections::{HashMap, HashSet};

use crate::{Block, Expr, Stmt, TapeOp, Var, Vars, use_counts};

/// Runs the pass, and gives the wide variables, which start as `outer`. `counter` and `count` are those of the loops.
pub fn spread(
    vars: &mut Vars,
    block: &mut Block,
    outer: impl Iterator<Item = Var>,
    (counter, count): (Var, Var),
) -> HashSet<Var> {
    let mut spreader =
        Spreader { dots: dots_of(vars, block), vars, counts: use_counts(block), wide: outer.collect(), counter, count };
    spreader.block(block);
    spreader.wide
}

/// The tangents, and the floats that are computed from them.
fn dots_of(vars: &Vars, block: &Block) -> HashSet<Var> {
    let mut dots = HashSet::new();
    loop {
        let known = dots.len();
        for stmt in block {
            stmt.walk(&mut |stmt| {
                let mut reads_dot = false;
                stmt.uses(&mut |used| {
                    used.vars(&mut |var| reads_dot |= vars[var].tangent.is_some() || dots.contains(&var))
                });
                match stmt {
                    Stmt::Let(var, _) if reads_dot => dots.extend([*var]),
                    Stmt::Store(place, _) | Stmt::Accumulate(place, ..) if reads_dot => dots.extend([place.root]),
                    _ => {}
                }
            });
        }
        if dots.len() == known {
            return dots;
        }
    }
}

struct Spreader<'a> {
    vars: &'a mut Vars,
    dots: HashSet<Var>,
    counts: HashMap<Var, usize>,
    wide: HashSet<Var>,
    counter: Var,
    count: Var,
}

/// What a statement is to this pass.
#[derive(PartialEq)]
enum Role {
    /// It has nothing to do with dots, and control goes on to the next.
    Value,
    /// It runs once for each direction.
    Dot,
    /// It handles all the directions at once, or is control flow.
    Barrier,
}

impl Spreader<'_> {
    fn is_dot(&self, var: Var) -> bool {
        self.vars[var].tangent.is_some() || self.dots.contains(&var)
    }

    fn is_reference(&self, var: Var) -> bool {
        self.vars[var].tangent.is_some_and(|tangent| tangent.borrowed)
    }

    fn role(&self, stmt: &Stmt) -> Role {
        let mut has_dots = stmt.defined().iter().any(|&var| self.is_dot(var));
        stmt.uses(&mut |used| used.vars(&mut |var| has_dots |= self.is_dot(var)));
        let all_are = |role: Role| stmt.blocks().flatten().all(|inner| self.role(inner) == role);
        match stmt {
            Stmt::Call(_) | Stmt::Break(..) | Stmt::Abort(_) | Stmt::Unreachable => Role::Barrier,
            Stmt::DotTape(TapeOp::Columns(..)) => Role::Barrier,
            Stmt::DotTape(_) => Role::Dot,
            Stmt::Let(var, _) | Stmt::Declare(var) if self.is_reference(*var) => Role::Barrier,
            Stmt::Store(place, _) if place.whole().is_some_and(|var| self.is_reference(var)) => Role::Barrier,
            _ if stmt.blocks().next().is_none() && has_dots => Role::Dot,
            _ if all_are(Role::Value) => Role::Value,
            Stmt::If(..) if all_are(Role::Dot) => Role::Dot,
            _ => Role::Barrier,
        }
    }

    fn block(&mut self, block: &mut Block) {
        let mut waiting = Block::new();
        for mut stmt in std::mem::take(block) {
            match self.role(&stmt) {
                Role::Value => block.push(stmt),
                Role::Dot => waiting.push(stmt),
                Role::Barrier => {
                    self.flush(&mut waiting, block);
                    let references: Vec<Var> =
                        stmt.defined().iter().copied().filter(|&var| self.is_reference(var)).collect();
                    self.wide.extend(references);
                    self.wide.extend(stmt.closures().iter().flat_map(|closure| &closure.dots));
                    stmt.blocks_mut().for_each(|inner| self.block(inner));
                    if let Stmt::For(counted) = &mut stmt {
                        counted.disjoint.retain(|view| !self.wide.contains(view));
                    }
                    block.push(stmt);
                }
            }
        }
        self.flush(&mut waiting, block);
    }

    /// Appends a loop over the directions with the `waiting` statements, after the wide variables that they define.
    fn flush(&mut self, waiting: &mut Block, out: &mut Block) {
        let (own, mut body) = (use_counts(waiting), Block::new());
        for stmt in waiting.drain(..) {
            match stmt {
                Stmt::Let(var, _) | Stmt::Declare(var) if own.get(&var) != self.counts.get(&var) => {
                    self.wide.insert(var);
                    out.push(Stmt::Let(var, Expr::Zero));
                    match stmt {
                        Stmt::Let(_, Expr::Zero) | Stmt::Declare(_) => {}
                        Stmt::Let(_, Expr::Atom(value)) => body.push(Stmt::Store(var.into(), value)),
                        Stmt::Let(_, expr) => {
                            let value = self.vars.twin(var);
                            self.vars[value].name = None;
                            body.extend([Stmt::Let(value, expr), Stmt::Store(var.into(), value.into())]);
                        }
                        _ => {}
                    }
                }
                stmt => body.push(stmt),
            }
        }
        out.extend((!body.is_empty()).then(|| Stmt::counted(self.counter, self.count.into(), body)));
    }
}
