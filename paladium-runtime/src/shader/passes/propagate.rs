//! Replaces each scalar that is known where it is read: copies, constants, and what was last stored in a variable.
//!
//! It also takes the branches that constants decide. It leaves no `Take` or `Scaled`, and each variable starts as zero.

use std::collections::HashMap;
use std::mem::take;

use paladium_ir::rules::Prim;
use paladium_ir::{Atom, Block, Expr, Place, Sign, Stmt, Var};

use crate::shader::program::{Op, Program};

/// What each mutable scalar is known to hold.
type Held = HashMap<Var, Atom>;

struct Propagator<'a> {
    program: &'a mut Program,
    replaced: HashMap<Var, Atom>,
}

pub fn run(program: &mut Program) {
    let (body, mut out) = (take(&mut program.body), Block::new());
    Propagator { program, replaced: HashMap::new() }.block(body, &mut Held::new(), &mut out);
    program.body = out;
}

impl Propagator<'_> {
    fn block(&mut self, block: Block, held: &mut Held, out: &mut Block) {
        for mut stmt in block {
            if matches!(out.last(), Some(Stmt::Break(..) | Stmt::Unreachable)) {
                break;
            }
            stmt.uses_mut(&mut |mut used| used.map_atoms(&mut |atom| self.current(atom)));
            self.stmt(stmt, held, out);
        }
    }

    fn current(&self, atom: Atom) -> Atom {
        atom.var().and_then(|var| self.replaced.get(&var)).copied().unwrap_or(atom)
    }

    fn stmt(&mut self, stmt: Stmt, held: &mut Held, out: &mut Block) {
        let vars = &self.program.vars;
        match stmt {
            Stmt::Let(var, Expr::Zero) if !vars[var].mutable => {
                self.define(var, Expr::Atom(self.program.zero(vars[var].ty)), held, out);
            }
            Stmt::Declare(var) | Stmt::Let(var, Expr::Zero) => {
                held.extend(vars.is_scalar(var).then(|| (var, self.program.zero(vars[var].ty))));
                self.program.vars[var].mutable = true;
                out.push(Stmt::Let(var, Expr::Zero));
            }
            Stmt::Let(var, expr) if vars[var].mutable => {
                let value = self.program.vars.add(vars[var].ty);
                let steps = vec![Stmt::Let(value, expr), Stmt::Declare(var), Stmt::Store(var.into(), value.into())];
                self.block(steps, held, out);
            }
            Stmt::Let(var, Expr::Take(place)) => {
                let zero = self.program.zero(vars[var].ty);
                self.block(vec![Stmt::Let(var, Expr::Read(place.clone())), Stmt::Store(place, zero)], held, out);
            }
            Stmt::Let(var, Expr::Scaled(a, b)) => self.define(var, Expr::prim(Prim::Chain, [a, b]), held, out),
            Stmt::Let(var, expr) => self.define(var, expr, held, out),
            Stmt::Store(place, value) => self.store(place, value, held, out),
            Stmt::Accumulate(place, sign, term) => match place.whole().and_then(|var| Some((var, *held.get(&var)?))) {
                Some((var, old)) => {
                    let sum = self.sum(var, old, sign, term, out);
                    self.store(place, sum, held, out);
                }
                None => out.push(Stmt::Accumulate(place, sign, term)),
            },
            Stmt::Run(ref foreign, _) => {
                let (op, operands) = self.program.op(foreign);
                out.extend((!matches!((op, operands[0]), (Op::Check(_), Atom::Bool(true)))).then_some(stmt));
            }
            Stmt::If(Atom::Bool(holds), then, otherwise) => self.block(if holds { then } else { otherwise }, held, out),
            mut stmt => {
                let written = stmt.written(vars);
                let forget = |held: &mut Held| written.iter().for_each(|var| _ = held.remove(var));
                if stmt.is_loop() {
                    forget(held);
                }
                for inner in stmt.blocks_mut() {
                    self.block(take(inner), &mut held.clone(), inner);
                }
                forget(held);
                out.push(stmt);
            }
        }
    }

    fn define(&mut self, var: Var, expr: Expr, held: &mut Held, out: &mut Block) {
        let source = if let Expr::Read(place) = &expr { place.whole() } else { None };
        let known = match source {
            Some(source) if !self.program.vars[source].mutable => Some(self.current(source.into())),
            Some(source) => held.get(&source).copied(),
            None => self.program.evaluate(self.program.vars[var].ty, &expr),
        };
        match known {
            Some(value) => {
                self.lend_name(var, value);
                self.replaced.insert(var, value);
            }
            None => {
                held.extend(source.map(|source| (source, var.into())));
                out.push(Stmt::Let(var, expr));
            }
        }
    }

    fn store(&mut self, place: Place, value: Atom, held: &mut Held, out: &mut Block) {
        if let Some(var) = place.whole() {
            self.lend_name(var, value);
            if held.insert(var, value) == Some(value) {
                return;
            }
        }
        out.push(Stmt::Store(place, value));
    }

    /// What `var` holds after `term` is added to `old`. The sign of an adjoint's zero means nothing.
    fn sum(&mut self, var: Var, old: Atom, sign: Sign, term: Atom, out: &mut Block) -> Atom {
        let info = &self.program.vars[var];
        let expr = match (info.tangent.is_some() && old.as_float() == Some(0.0), sign) {
            (true, Sign::Plus) => Expr::Atom(term),
            (true, Sign::Minus) => Expr::prim(Prim::Neg, [term]),
            (false, Sign::Plus) => Expr::prim(Prim::Add, [old, term]),
            (false, Sign::Minus) => Expr::prim(Prim::Sub, [old, term]),
        };
        self.program.define(out, info.ty, expr)
    }

    fn lend_name(&mut self, from: Var, to: Atom) {
        if let Some(to) = to.var().filter(|&to| self.program.vars[to].name.is_none()) {
            self.program.vars[to].name = self.program.vars[from].name.clone();
        }
    }
}
