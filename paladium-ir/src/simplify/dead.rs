//! Removes unused scalars whose computation cannot panic, and control flow with nothing in it.

use std::collections::HashMap;

use crate::{Block, Expr, Stmt, Var, Vars, use_counts};

/// Runs the pass.
pub fn remove_dead(vars: &Vars, block: &mut Block) {
    let mut counts = use_counts(block);
    sweep(vars, block, &mut counts);
}

fn sweep(vars: &Vars, block: &mut Block, counts: &mut HashMap<Var, usize>) {
    let mut kept = Vec::with_capacity(block.len());
    while let Some(mut stmt) = block.pop() {
        stmt.blocks_mut().for_each(|inner| sweep(vars, inner, counts));
        let dead = match &stmt {
            Stmt::Let(var, expr) => {
                let unused = counts.get(var).is_none_or(|&count| count == 0);
                unused && (*expr == Expr::Zero || vars.is_scalar(*var) && expr.is_total())
            }
            Stmt::If(..) | Stmt::For(_) => stmt.blocks().all(Vec::is_empty),
            _ => false,
        };
        if dead {
            stmt.mentions(&mut |var| *counts.entry(var).or_insert(1) -= 1);
        } else {
            kept.push(stmt);
        }
    }
    kept.reverse();
    *block = kept;
}

impl Expr {
    /// Whether this expression has no effect and cannot panic, so that it may be dropped or run early.
    pub fn is_total(&self) -> bool {
        match self {
            Expr::Atom(_) | Expr::Compare(..) | Expr::Not(_) | Expr::Cast(_) => true,
            Expr::Prim(prim, ..) => prim.name() != "clamp",
            Expr::Int(op, ..) => !op.can_panic(),
            Expr::Read(place) | Expr::Len(place) | Expr::IsPresent(place) => !place.is_checked(),
            _ => false,
        }
    }
}
