//! Spreads a loop's adjoint sums over several accumulators, so that an addition need not wait for the one before.

use std::collections::{BTreeSet, HashSet};

use crate::{Access, Block, Expr, For, Sign, Stmt, Var, Vars, contains};

/// About how many additions a CPU has under way at once.
const ACCUMULATORS: usize = 4;

/// Rewrites each adjoint float that the loop only adds to. The accumulators take turns, one for each iteration.
pub fn split(vars: &mut Vars, counted: &mut For, locals: &HashSet<Var>, before: &mut Block, after: &mut Block) {
    // A loop that waits for something slower gains nothing.
    let is_slow = |stmt: &Stmt| match stmt {
        Stmt::Let(_, Expr::Prim(prim, ..)) => prim.is_costly(),
        _ => stmt.uses_tape(),
    };
    if counted.count.as_int().is_some_and(|count| count < 16) || contains(&counted.body, is_slow) {
        return;
    }
    let (mut sums, mut others) = (BTreeSet::new(), HashSet::new());
    for stmt in &counted.body {
        stmt.places(&mut |place, access| match place.whole() {
            Some(sum) if access == Access::Accumulate && vars.is_float(sum) && vars[sum].tangent.is_some() => {
                sums.extend([sum])
            }
            _ => others.extend([place.root]),
        });
    }
    for sum in sums.into_iter().filter(|sum| !others.contains(sum) && !locals.contains(sum)) {
        let ty = vars[sum].ty;
        let parts = [(); ACCUMULATORS].map(|()| vars.add_mutable("part", ty));
        counted.body.iter_mut().for_each(|stmt| divert(stmt, sum, parts[0]));
        let values = parts.map(|part| vars.define(&mut counted.body, ty, Expr::Read(part.into())));
        for (at, part) in parts.into_iter().enumerate() {
            before.push(Stmt::Let(part, Expr::Zero));
            counted.body.push(Stmt::Store(part.into(), values[(at + 1) % ACCUMULATORS].into()));
            let total = vars.define(after, ty, Expr::Read(part.into()));
            after.push(Stmt::Accumulate(sum.into(), Sign::Plus, total.into()));
        }
    }
}

fn divert(stmt: &mut Stmt, from: Var, to: Var) {
    match stmt {
        Stmt::Accumulate(place, ..) if place.root == from => *place = to.into(),
        _ => stmt.blocks_mut().flatten().for_each(|inner| divert(inner, from, to)),
    }
}
