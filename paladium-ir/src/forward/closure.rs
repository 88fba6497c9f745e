//! The dots of a call's closures.

use std::collections::{BTreeSet, HashSet};

use super::Dotter;
use crate::{Access, Block, Closure, Dotted, Expr, Place, Stmt, Use, Var};

impl Dotter<'_> {
    /// Reading a dot may grow it. So a closure reads a copy, made in `out`, of one that the call or another closure has.
    pub(super) fn closures(&mut self, closures: &[Closure], call: &Dotted, out: &mut Block) -> Vec<Closure> {
        let mut borrowed: HashSet<Var> = call.args.iter().chain(&call.slots).flatten().map(|dot| dot.root).collect();
        let dot = |closure: &Closure| {
            let mut dotted = self.closure(closure);
            for cell in self.only_read(closure, &dotted).into_iter().filter(|&cell| !borrowed.insert(cell)) {
                let copy = self.dot_var(cell);
                match self.wanted_flag(cell) {
                    Some(wanted) => self.copy_if_wanted(copy, cell.into(), wanted, out),
                    None => out.push(Stmt::Let(copy, Expr::Clone(cell.into()))),
                }
                dotted.body.iter_mut().for_each(|stmt| redirect(stmt, cell, copy));
            }
            dotted
        };
        closures.iter().map(dot).collect()
    }

    fn closure(&mut self, closure: &Closure) -> Closure {
        let dots = closure.params.iter().chain([&closure.result]).map(|&var| self.new_cell(var)).collect();
        let (declaration, rest): (Block, Block) =
            closure.body.iter().cloned().partition(|stmt| *stmt == Stmt::Declare(closure.result));
        Closure { params: closure.params.clone(), dots, body: [declaration, self.block(&rest)].concat(), ..*closure }
    }

    /// The dots that `dotted` captures, of variables that its `original` does not write.
    fn only_read(&self, original: &Closure, dotted: &Closure) -> BTreeSet<Var> {
        let outer: HashSet<&Var> = self.cells.values().collect();
        let mut read = dotted.captured();
        read.retain(|var| outer.contains(var));
        let forget = &mut |place: &Place, access| {
            if let (Access::Store | Access::Accumulate | Access::Modify, Some(cell)) =
                (access, self.cells.get(&place.root))
            {
                read.remove(cell);
            }
        };
        original.body.iter().for_each(|stmt| stmt.places(forget));
        read
    }
}

/// Makes `stmt` reach into `to` in place of `from`.
fn redirect(stmt: &mut Stmt, from: Var, to: Var) {
    stmt.uses_mut(&mut |used| match used {
        Use::Place(place, _) if place.root == from => place.root = to,
        _ => {}
    });
    stmt.blocks_mut().flatten().for_each(|inner| redirect(inner, from, to));
}
