//! Removes what nothing reads. Every failure is a statement of its own, so any definition may go.

use std::collections::{HashMap, HashSet};
use std::mem::take;

use paladium_ir::{Access, Atom, Block, Stmt, Use, Var};

use crate::shader::program::Program;

/// Runs the pass. What is stored in `kept` stays.
pub fn run(program: &mut Program, kept: Option<Var>) {
    let outputs = program.streams().filter_map(|stream| stream.gradient).chain(kept);
    let mut reads: HashMap<Var, usize> = outputs.map(|var| (var, 1)).collect();
    for stmt in &program.body {
        stmt.walk(&mut |stmt| each_read(stmt, &mut |var| *reads.entry(var).or_default() += 1));
    }
    while sweep(&mut program.body, &mut reads) {}
}

/// Visits what `stmt` itself reads. Adding to a variable does not count as reading it.
fn each_read(stmt: &Stmt, visit: &mut impl FnMut(Var)) {
    stmt.uses(&mut |used| match used {
        Use::Place(place, Access::Store | Access::Accumulate) => {
            place.atoms().filter_map(Atom::var).for_each(&mut *visit)
        }
        used => used.vars(visit),
    });
}

/// Goes through `block` backwards, and says whether anything was removed.
fn sweep(block: &mut Block, reads: &mut HashMap<Var, usize>) -> bool {
    // The variables that a later statement of this block overwrites before anything can see them.
    let (mut overwritten, mut has_changed) = (HashSet::new(), false);
    for mut stmt in take(block).into_iter().rev() {
        stmt.blocks_mut().for_each(|inner| has_changed |= sweep(inner, reads));
        let is_unread = |var: &Var| reads.get(var).is_none_or(|&count| count == 0);
        let is_dead = match &stmt {
            Stmt::Let(var, _) => is_unread(var),
            Stmt::Store(place, _) => {
                is_unread(&place.root) || place.whole().is_some_and(|var| !overwritten.insert(var))
            }
            Stmt::Accumulate(place, ..) => is_unread(&place.root),
            Stmt::If(..) | Stmt::For(_) | Stmt::Scope(..) => stmt.blocks().all(Vec::is_empty),
            _ => false,
        };
        if is_dead {
            each_read(&stmt, &mut |var| *reads.entry(var).or_insert(1) -= 1);
            has_changed = true;
            continue;
        }
        match &stmt {
            Stmt::Store(..) => {}
            Stmt::Let(..) | Stmt::Accumulate(..) | Stmt::Run(..) => {
                stmt.mentions(&mut |var| _ = overwritten.remove(&var))
            }
            _ => overwritten.clear(),
        }
        block.push(stmt);
    }
    block.reverse();
    has_changed
}
