//! Writes out each short loop whose count is a constant, so that its values stay in variables and off the tape.

use std::collections::HashMap;

use crate::{Atom, Block, Expr, For, Kind, Stmt, Var, Vars, contains, size};

/// The most iterations: those of a loop over the components of a vector or a quaternion.
const MOST_ITERATIONS: i128 = 4;

/// The most statements that one loop may become.
const MOST_STATEMENTS: usize = 160;

/// Runs the pass, and lists the counters of the loops that are gone.
pub fn unroll(vars: &mut Vars, block: &mut Block) -> Vec<Var> {
    let mut gone = Vec::new();
    for mut stmt in std::mem::take(block) {
        stmt.blocks_mut().for_each(|inner| gone.extend(unroll(vars, inner)));
        match stmt {
            Stmt::For(counted @ For { counter, count: Atom::Int(count, _), .. })
                if may_unroll(vars, &counted, count) =>
            {
                let body = counted.body;
                let iteration = |at| [vec![Stmt::Let(counter, Expr::Atom(Atom::index(at)))], body.clone()].concat();
                // The checks that are left to rustc name the variables of the first.
                block.extend(iteration(0));
                (1..count as usize).for_each(|at| block.extend(vars.duplicate(&iteration(at), &mut HashMap::new())));
                gone.push(counter);
            }
            stmt => block.push(stmt),
        }
    }
    gone
}

impl For {
    /// Whether its count is a constant that is small enough for it to be written out.
    pub fn is_short(&self) -> bool {
        self.count.as_int().is_some_and(|count| (1..=MOST_ITERATIONS).contains(&count))
    }
}

fn may_unroll(vars: &Vars, counted @ For { counter, body, .. }: &For, count: i128) -> bool {
    let stays = |stmt: &Stmt| {
        let may_drop = |var: &Var| vars.types.any(vars[*var].ty, &|kind| *kind == Kind::Opaque);
        stmt.is_loop() || matches!(stmt, Stmt::Call(_)) || stmt.defined().iter().any(may_drop)
    };
    counted.is_short()
        && count as usize * size(body) <= MOST_STATEMENTS
        && !vars.checkpoints.contains(counter)
        && !body.iter().any(Stmt::may_exit)
        && !contains(body, stays)
}
