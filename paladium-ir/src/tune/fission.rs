//! Splits a cheap fused loop into one for the value and one for the adjoints.
//!
//! The value's sum must keep its order, which keeps a loop from being vectorised. The adjoints' loop is free of it.

use std::collections::HashMap;

use crate::{Access, Block, Effect, Expr, Stmt, Vars};

/// Runs the pass.
pub fn separate_sums(vars: &mut Vars, block: &mut Block) {
    for mut stmt in std::mem::take(block) {
        stmt.blocks_mut().for_each(|inner| separate_sums(vars, inner));
        if !is_separable(vars, &stmt) {
            block.push(stmt);
            continue;
        }
        let mut adjoints = vars.duplicate(std::slice::from_ref(&stmt), &mut HashMap::new());
        block.push(stmt);
        let value = block.len() - 1;
        keep_sums(vars, &mut block[value], false);
        adjoints.iter_mut().for_each(|stmt| keep_sums(vars, stmt, true));
        block.extend(adjoints);
    }
}

/// Whether `stmt` is a loop of cheap arithmetic that adds to values and to tangents, and reads neither.
fn is_separable(vars: &Vars, stmt: &Stmt) -> bool {
    let Stmt::For(counted) = stmt else { return false };
    let is_other = |inner: &Stmt| match inner {
        Stmt::Let(_, Expr::Prim(prim, ..)) => prim.is_costly(),
        Stmt::Let(_, Expr::Foreign(foreign)) => foreign.effect != Effect::Cheap,
        Stmt::Let(var, _) => !vars.is_scalar(*var) || vars[*var].mutable,
        _ => !matches!(inner, Stmt::Accumulate(..) | Stmt::If(..)),
    };
    if crate::contains(&counted.body, is_other) {
        return false;
    }
    let (written, mut kinds, mut only_adds) = (stmt.written(vars), [false; 2], true);
    stmt.places(&mut |place, access| {
        only_adds &= access == Access::Accumulate || !written.contains(&place.root);
        kinds[usize::from(vars[place.root].tangent.is_some())] |= access == Access::Accumulate;
    });
    only_adds && kinds == [true; 2]
}

fn keep_sums(vars: &Vars, stmt: &mut Stmt, of_tangents: bool) {
    for block in stmt.blocks_mut() {
        block.retain(
            |inner| !matches!(inner, Stmt::Accumulate(place, ..) if vars[place.root].tangent.is_some() != of_tangents),
        );
        block.iter_mut().for_each(|inner| keep_sums(vars, inner, of_tangents));
    }
}
