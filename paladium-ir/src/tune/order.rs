//! Runs a reversed loop upwards if its iterations do not depend on one another. Adjoint sums have no promised order.

use std::collections::HashMap;

use super::affine::Strides;
use crate::{Access, Block, Stmt, Var, Vars};

/// Runs the pass.
pub fn ascend(vars: &Vars, block: &mut Block) {
    for stmt in block {
        stmt.blocks_mut().for_each(|inner| ascend(vars, inner));
        let is_reversed = matches!(stmt, Stmt::For(counted) if counted.descending) && !stmt.any(&Stmt::uses_tape);
        let is_free = is_reversed && is_independent(vars, stmt, |_| false);
        if let Stmt::For(counted) = stmt {
            counted.descending &= !is_free;
        }
    }
}

/// Whether each variable that the loop writes is only added to, or only used at one item for each iteration, or is
/// `exempt`.
pub fn is_independent(vars: &Vars, stmt: &Stmt, exempt: impl Fn(Var) -> bool) -> bool {
    let Stmt::For(counted) = stmt else { return false };
    let (locals, written) = (stmt.locals(), stmt.written(vars));
    let strides = Strides::of(counted, &locals | &written);
    let mut uses = HashMap::<_, Vec<_>>::new();
    stmt.places(&mut |place, access| {
        if written.contains(&place.root) && !locals.contains(&place.root) && !exempt(place.root) {
            uses.entry(place.root)
                .or_default()
                .push((access, strides.step_of(place).map(|(at, _)| &place.path[..=at])));
        }
    });
    uses.values().all(|uses| {
        uses.iter().all(|(access, _)| *access == Access::Accumulate)
            || uses.iter().all(|(_, item)| item.is_some() && *item == uses[0].1)
    })
}
