//! Turns early exits into branches where that takes no flag.
//!
//! Afterwards nothing follows a statement that never finishes, no branch that always jumps away has
//! statements after it, and a scope remains only if something leaves it early or it must drop a host value.

use std::collections::VecDeque;

use crate::{Block, Exit, Expr, Label, Stmt, Vars, breaks_to, diverges};

/// Replaces each failing return by [`Stmt::Abort`], for a caller that wants no derivative of a failure.
pub fn abort_on_failure(block: &mut Block) {
    if let [.., Stmt::Store(_, failure), Stmt::Break(_, Exit::Failure)] = block[..] {
        block.splice(block.len() - 2.., [Stmt::Abort(failure)]);
    }
    block.iter_mut().flat_map(Stmt::blocks_mut).for_each(abort_on_failure);
}

/// Runs the pass.
pub fn straighten_exits(vars: &Vars, block: &mut Block) {
    let mut rest = VecDeque::from(std::mem::take(block));
    while let Some(mut stmt) = rest.pop_front() {
        if let Stmt::If(_, then, otherwise) = &mut stmt {
            match (jumps_away(then), jumps_away(otherwise)) {
                (true, false) => otherwise.extend(rest.drain(..)),
                (false, true) => then.extend(rest.drain(..)),
                _ => {}
            }
        }
        stmt.blocks_mut().for_each(|inner| straighten_exits(vars, inner));
        let ends = stmt.diverges();
        match stmt {
            Stmt::Scope(label, mut body) => {
                drop_final_breaks(&mut body, label);
                if breaks_to(&body, label) || (!rest.is_empty() && owns_host_value(vars, &body)) {
                    block.push(Stmt::Scope(label, body));
                } else {
                    // A final branch that jumps away can now take in what follows the scope.
                    let reopens = !rest.is_empty()
                        && !ends
                        && matches!(body.last(), Some(last @ Stmt::If(..)) if last.may_exit());
                    body.pop_if(|_| reopens).into_iter().for_each(|last| rest.push_front(last));
                    block.extend(body);
                }
            }
            stmt => block.push(stmt),
        }
        if ends {
            break;
        }
    }
}

fn jumps_away(block: &Block) -> bool {
    diverges(block) && block.iter().any(Stmt::may_exit)
}

fn drop_final_breaks(block: &mut Block, label: Label) {
    match block.last_mut() {
        Some(Stmt::Break(target, _)) if *target == label => drop(block.pop()),
        Some(last @ (Stmt::If(..) | Stmt::Scope(..))) => {
            last.blocks_mut().for_each(|inner| drop_final_breaks(inner, label))
        }
        _ => {}
    }
}

/// Whether `block` holds a value of unknown type, whose destructor may matter.
fn owns_host_value(vars: &Vars, block: &Block) -> bool {
    block.iter().any(|stmt| {
        matches!(stmt, Stmt::Let(_, Expr::Foreign(_)) | Stmt::Run(..))
            && stmt.defined().iter().any(|&var| vars.types.is_opaque(vars[var].ty))
    })
}
