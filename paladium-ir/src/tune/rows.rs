//! Takes the last items of an inner loop's adjoints in parts of four, two and one.
//!
//! LLVM vectorises such a loop eight items at a time and takes the rest one by one, which is much of the time of a
//! matrix's short row. A part's length is a constant, so it becomes one vector.

use std::collections::HashMap;

use crate::{Atom, Block, Comparison, Expr, For, IntOp, Stmt, Ty, Vars, contains};

/// The most statements in a body that is worth four copies.
const LONGEST: usize = 16;

/// Whether the loop is a little arithmetic that adds only to the items of its tangents' views.
pub fn is_row(vars: &Vars, counted: &For) -> bool {
    let is_other = |stmt: &Stmt| match stmt {
        Stmt::Let(_, Expr::Prim(prim, ..)) => prim.is_costly(),
        Stmt::Let(var, expr) => !vars.is_scalar(*var) || matches!(expr, Expr::Foreign(_)),
        Stmt::Accumulate(place, ..) => !counted.disjoint.contains(&place.root) || vars[place.root].tangent.is_none(),
        Stmt::Store(place, _) => !counted.body.contains(&Stmt::Declare(place.root)),
        _ => !matches!(stmt, Stmt::Declare(_) | Stmt::If(..)),
    };
    let is_open = counted.count.var().is_some() && !counted.descending && !counted.disjoint.is_empty();
    is_open && counted.body.len() <= LONGEST && !contains(&counted.body, is_other)
}

/// Ends `counted` at a multiple of eight, and returns the code for its other iterations.
pub fn shorten(vars: &mut Vars, counted: &mut For, before: &mut Block) -> Block {
    let (count, mut rest) = (counted.count, Block::new());
    let int =
        |vars: &mut Vars, block: &mut Block, op, a, b| Atom::from(vars.define(block, Ty::USIZE, Expr::Int(op, a, b)));
    let mut left = int(vars, before, IntOp::Rem, count, Atom::index(8));
    counted.count = int(vars, before, IntOp::Sub, count, left);
    for len in [4, 2, 1].map(Atom::index) {
        let fits = vars.define(&mut rest, Ty::BOOL, Expr::Compare(Comparison::LessOrEqual, len, left));
        let start = int(vars, &mut rest, IntOp::Sub, count, left);
        rest.push(Stmt::If(fits.into(), vec![part(vars, counted, start, len)], Block::new()));
        left = int(vars, &mut rest, IntOp::Rem, count, len);
    }
    rest
}

/// A copy of the loop for `len` of its iterations from `start`.
fn part(vars: &mut Vars, counted: &For, start: Atom, len: Atom) -> Stmt {
    let position = vars.add(Ty::USIZE);
    let counter = Stmt::Let(counted.counter, Expr::Int(IntOp::Add, start, position.into()));
    Stmt::counted(position, len, vars.duplicate(&[&[counter], &counted.body[..]].concat(), &mut HashMap::new()))
}
