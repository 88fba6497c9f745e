//! Moves scalars that every iteration computes alike in front of their loop, so that they are neither
//! taped nor differentiated once for each iteration.

use crate::{Block, Expr, Stmt, Vars};

/// Runs the pass.
pub fn hoist(vars: &Vars, block: &mut Block) {
    for mut stmt in std::mem::take(block) {
        stmt.blocks_mut().for_each(|inner| hoist(vars, inner));
        if stmt.is_loop() {
            let mut varying = stmt.locals();
            varying.extend(stmt.written(vars));
            for body in stmt.blocks_mut() {
                block.extend(body.extract_if(.., |inner| match inner {
                    Stmt::Let(var, expr) if vars.is_scalar(*var) && !vars[*var].mutable => {
                        let movable = expr.is_total() || matches!(expr, Expr::Foreign(code) if code.is_constant());
                        movable && !expr.mentioned().iter().any(|used| varying.contains(used)) && varying.remove(var)
                    }
                    _ => false,
                }));
            }
        }
        block.push(stmt);
    }
}
