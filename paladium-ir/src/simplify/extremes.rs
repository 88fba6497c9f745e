//! Rewrites a loop that ends in `m = max(m, v)` to do so only if `!(v < m)`, and likewise for `min`.
//!
//! Few iterations raise a running maximum, and the reverse sweep visits only those that take such a branch.
//! An inner loop is left alone: it is too short to pay for the branch, which would keep the outer one out of lanes.

use crate::rules::Prim;
use crate::{Atom, Block, Comparison, Expr, For, Stmt, Ty, Vars};

/// Runs the pass.
pub fn skip_losers(vars: &mut Vars, block: &mut Block) {
    for stmt in block {
        if !stmt.is_loop() {
            stmt.blocks_mut().for_each(|inner| skip_losers(vars, inner));
        }
        if let Stmt::For(For { body, .. }) = stmt
            && let Some((low, high)) = losing_order(body)
        {
            let update = body.split_off(body.len() - 2);
            let loses = vars.define(body, Ty::BOOL, Expr::Compare(Comparison::Less, low, high));
            body.push(Stmt::If(loses.into(), Vec::new(), update));
        }
    }
}

/// The operands, in the order in which `<` means that the running extreme stays as it is.
fn losing_order(body: &Block) -> Option<(Atom, Atom)> {
    let [before @ .., Stmt::Let(result, Expr::Prim(prim, args, _)), Stmt::Store(place, stored)] = body.as_slice()
    else {
        return None;
    };
    if !matches!(prim, Prim::Max | Prim::Min)
        || stored.var() != Some(*result)
        || !before.iter().all(|stmt| matches!(stmt, Stmt::Let(..)))
    {
        return None;
    }
    let is_running = |atom: &Atom| {
        before
            .iter()
            .any(|stmt| matches!(stmt, Stmt::Let(var, Expr::Read(read)) if read == place && atom.var() == Some(*var)))
    };
    let position = args.iter().position(is_running)?;
    let (running, candidate) = (args[position], args[1 - position]);
    Some(if *prim == Prim::Max { (candidate, running) } else { (running, candidate) })
}
