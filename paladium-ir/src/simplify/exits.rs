//! Turns early exits into branches where that takes no flag.
//!
//! Afterwards nothing follows a statement that never finishes, no branch that always jumps away has
//! statements after it, and a scope remains only if something leaves it early or it must drop a host value.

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
    let mut rest = std::mem::take(block).into_iter();
    while let Some(mut stmt) = rest.next() {
        if let Stmt::If(_, then, otherwise) = &mut stmt {
            match (jumps_away(then), jumps_away(otherwise)) {
                (true, false) => otherwise.extend(rest.by_ref()),
                (false, true) => then.extend(rest.by_ref()),
                _ => {}
            }
        }
        stmt.blocks_mut().for_each(|inner| straighten_exits(vars, inner));
        let ends = stmt.diverges();
        match stmt {
            Stmt::Scope(label, mut body) => {
                drop_final_breaks(&mut body, label);
                if breaks_to(&body, label) || (rest.len() > 0 && owns_host_value(vars, &body)) {
                    block.push(Stmt::Scope(label, body));
                } else {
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
