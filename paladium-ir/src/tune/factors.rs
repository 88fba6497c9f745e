//! Regroups `chain(a, 2 * x)` as `chain(a * 2, x)` where `a` is steady: a constant, or the same all through a loop.
//!
//! The host compiler then folds `a * 2`, or moves it out of the loop. Only small whole factors move, such as those
//! of the power rule, so no product underflows that did not before.

use std::collections::{HashMap, HashSet};

use crate::rules::Prim;
use crate::{Atom, Block, Expr, Stmt, Var, Vars};

/// The largest factor that moves.
const LARGEST: f64 = 16.0;

#[derive(Default)]
struct Factors {
    /// The variables that are computed from constants and steady variables alone.
    steady: HashSet<Var>,
    /// The variables that are a small whole number times an operand.
    multiples: HashMap<Var, [Atom; 2]>,
}

/// Runs the pass. The sweep's `seed` counts as a constant, which it is for a gradient.
pub fn regroup(vars: &mut Vars, block: &mut Block, seed: Var) {
    Factors { steady: HashSet::from([seed]), ..Factors::default() }.block(vars, block, None);
}

impl Factors {
    /// `varying` holds the variables that the innermost loop defines or writes.
    fn block(&mut self, vars: &mut Vars, block: &mut Block, varying: Option<&HashSet<Var>>) {
        for mut stmt in std::mem::take(block) {
            let own = stmt.repeats().then(|| &stmt.locals() | &stmt.written(vars));
            stmt.blocks_mut().for_each(|inner| self.block(vars, inner, own.as_ref().or(varying)));
            if let Stmt::Let(var, expr) = &mut stmt {
                let is_steady = |var: &Var| self.steady.contains(var) || varying.is_some_and(|all| !all.contains(var));
                if expr.mentioned().iter().all(is_steady) && !vars[*var].mutable {
                    self.steady.insert(*var);
                } else if let Expr::Prim(Prim::Chain, args, _) = expr
                    && let [Atom::Var(adjoint), Atom::Var(partial)] = args[..]
                    && let Some(&[factor, rest]) = self.multiples.get(&partial)
                    && is_steady(&adjoint)
                {
                    let scaled = vars.define(block, vars[*var].ty, Expr::prim(Prim::Mul, [adjoint.into(), factor]));
                    *args = vec![scaled.into(), rest];
                } else if let Expr::Prim(Prim::Mul, args, None) = expr
                    && args[0].as_float().is_some_and(is_small_and_whole)
                    && !vars[*var].mutable
                {
                    self.multiples.insert(*var, [args[0], args[1]]);
                }
            }
            block.push(stmt);
        }
    }
}

fn is_small_and_whole(factor: f64) -> bool {
    factor.fract() == 0.0 && (1.0..=LARGEST).contains(&factor.abs())
}
