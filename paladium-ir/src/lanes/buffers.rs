//! Proves that each iteration writes all of a buffer before it reads any, so that each lane may have its own.

use super::Obstacle;
use crate::{Block, Comparison, Exit, Expr, For, Label, Place, Stmt, Ty, Var, Vars, contains};

/// A loop, by its counter, and the buffer whose items it stores from the first on.
type Fill = (Var, Var);

/// Refuses `body` unless it starts its use of each buffer by clearing it or by filling it. That a loop fills all of
/// one is checked as the code runs, which leaves `otherwise` if it does not.
pub fn prove_fresh(vars: &mut Vars, body: &mut Block, buffers: &[Var], otherwise: Label) -> Result<(), Obstacle> {
    let mut fills = Vec::new();
    if !buffers.iter().all(|&buffer| is_fresh(body, buffer, keeps_length(body, buffer), &mut fills)) {
        return Err("it has a buffer that no loop or `clear` of its own is seen to overwrite whole");
    }
    check_lengths(vars, body, &fills, otherwise);
    Ok(())
}

fn keeps_length(body: &Block, buffer: Var) -> bool {
    !contains(body, |stmt| match stmt {
        Stmt::Append(place, ..) | Stmt::Truncate(place, _) | Stmt::Store(place, _) => place.whole() == Some(buffer),
        Stmt::Swap(a, b) => a.whole() == Some(buffer) || b.whole() == Some(buffer),
        _ => false,
    })
}

/// Unless the buffer `keeps_length`, even that is handed on from the iteration before.
fn is_fresh(body: &Block, buffer: Var, keeps_length: bool, fills: &mut Vec<Fill>) -> bool {
    let is_use = |stmt: &&Stmt| uses_items(stmt, buffer) || !keeps_length && stmt.any(&|inner| measures(inner, buffer));
    let mut uses = body.iter().filter(is_use);
    match uses.next() {
        None => true,
        Some(Stmt::Truncate(place, len)) => place.whole() == Some(buffer) && len.as_int() == Some(0),
        Some(Stmt::For(counted)) if keeps_length && stores_each_item(counted, buffer) => {
            fills.push((counted.counter, buffer));
            true
        }
        Some(only) => {
            uses.next().is_none()
                && only.blocks().next().is_some()
                && only.blocks().all(|inner| is_fresh(inner, buffer, keeps_length, fills))
        }
    }
}

/// Whether each iteration stores the item at its counter before it uses that one, and uses no other.
fn stores_each_item(counted: &For, buffer: Var) -> bool {
    let item = Place::from(buffer).at(counted.counter);
    let strays = |stmt: &Stmt| {
        let mut found = false;
        stmt.uses(&mut |used| {
            if !matches!(used, crate::Use::Place(place, _) if *place == item) {
                used.vars(&mut |var| found |= var == buffer);
            }
        });
        found && !measures(stmt, buffer)
    };
    let first = counted.body.iter().find(|stmt| uses_items(stmt, buffer));
    matches!(first, Some(Stmt::Store(place, _)) if *place == item)
        && !contains(&counted.body, strays)
        && !counted.body.iter().any(Stmt::may_exit)
}

fn check_lengths(vars: &mut Vars, block: &mut Block, fills: &[Fill], otherwise: Label) {
    for mut stmt in std::mem::take(block) {
        stmt.blocks_mut().for_each(|inner| check_lengths(vars, inner, fills, otherwise));
        if let Stmt::For(For { counter, count, .. }) = stmt {
            for &(_, buffer) in fills.iter().filter(|(filler, _)| *filler == counter) {
                let len = vars.define(block, Ty::USIZE, Expr::Len(buffer.into()));
                let is_whole = vars.define(block, Ty::BOOL, Expr::Compare(Comparison::Equal, len.into(), count));
                block.push(Stmt::If(is_whole.into(), Block::new(), vec![Stmt::Break(otherwise, Exit::Normal)]));
            }
        }
        block.push(stmt);
    }
}

fn measures(stmt: &Stmt, buffer: Var) -> bool {
    matches!(stmt, Stmt::Let(_, Expr::Len(place)) if place.root == buffer)
}

/// Whether `stmt` does more with `buffer` than to measure it.
pub fn uses_items(stmt: &Stmt, buffer: Var) -> bool {
    stmt.any(&|inner| {
        let mut found = false;
        inner.uses(&mut |used| used.vars(&mut |var| found |= var == buffer));
        found && !measures(inner, buffer)
    })
}
