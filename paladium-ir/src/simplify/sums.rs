//! Rewrites `s = s + a - b` as `s += a; s -= b`, so that sums look alike however they are written.

use std::collections::HashMap;

use crate::rules::Prim;
use crate::{Atom, Block, Expr, Place, Sign, Stmt, Var, Vars, use_counts};

/// How many terms one assignment is searched through.
const MOST_TERMS: usize = 16;

/// Runs the pass. It leaves the replaced arithmetic behind, unused.
pub fn find_sums(vars: &Vars, block: &mut Block) {
    let counts = use_counts(block);
    rewrite(vars, block, &counts);
}

fn rewrite(vars: &Vars, block: &mut Block, counts: &HashMap<Var, usize>) {
    // The definitions of values that are used once, and that still hold if they are reads.
    let mut single: HashMap<Var, Expr> = HashMap::new();
    let mut reads: HashMap<Var, Vec<Var>> = HashMap::new();
    for mut stmt in std::mem::take(block) {
        stmt.blocks_mut().for_each(|inner| rewrite(vars, inner, counts));
        let terms = match &stmt {
            Stmt::Store(place, value) => terms(*value, place, &single, MOST_TERMS).filter(|terms| !terms.is_empty()),
            _ => None,
        };
        for root in stmt.written(vars) {
            reads.remove(&root).into_iter().flatten().for_each(|read| drop(single.remove(&read)));
        }
        match (stmt, terms) {
            (Stmt::Store(place, _), Some(terms)) => {
                block.extend(terms.into_iter().map(|(sign, term)| Stmt::Accumulate(place.clone(), sign, term)));
            }
            (stmt, _) => {
                if let Stmt::Let(var, expr) = &stmt
                    && counts.get(var) == Some(&1)
                    && vars.is_float(*var)
                    && !vars[*var].mutable
                {
                    if let Expr::Read(place) = expr {
                        reads.entry(place.root).or_default().push(*var);
                    }
                    single.insert(*var, expr.clone());
                }
                block.push(stmt);
            }
        }
    }
}

/// What is added to `place`, in order, to make `value`.
fn terms(value: Atom, place: &Place, single: &HashMap<Var, Expr>, budget: usize) -> Option<Vec<(Sign, Atom)>> {
    let budget = budget.checked_sub(1)?;
    let extend = |base: Atom, sign, term| {
        let mut found = terms(base, place, single, budget)?;
        found.push((sign, term));
        Some(found)
    };
    match single.get(&value.var()?)? {
        Expr::Read(read) if read == place => Some(Vec::new()),
        Expr::Prim(Prim::Add, args, None) => {
            extend(args[0], Sign::Plus, args[1]).or_else(|| extend(args[1], Sign::Plus, args[0]))
        }
        Expr::Prim(Prim::Sub, args, None) => extend(args[0], Sign::Minus, args[1]),
        _ => None,
    }
}
