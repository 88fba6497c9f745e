//! Skips each block of a search in which no item beats the best so far.
//!
//! Such a loop takes its branch ever more rarely. A loop that only tests a block is vectorised.

use std::collections::{HashMap, HashSet};

use crate::{Atom, Block, Comparison, Expr, For, IntOp, Stmt, Ty, Var, Vars};

/// The iterations in a block.
const LENGTH: usize = 32;

/// Whether the loop does nothing but in a last branch, which compares an item of a view with what it has `written`.
pub fn is_search(vars: &Vars, counted: &For, written: &HashSet<Var>) -> bool {
    let [test @ .., Stmt::If(_, then, otherwise)] = counted.body.as_slice() else { return false };
    let is_light = |stmt: &Stmt| match stmt {
        Stmt::Let(var, _) if vars[*var].mutable || !vars.is_scalar(*var) => false,
        Stmt::Let(_, Expr::Read(item)) if let Some((view, index)) = item.as_item() => {
            counted.disjoint.contains(&view.root) && !view.is_checked() && index.var() == Some(counted.counter)
        }
        Stmt::Let(_, Expr::Prim(prim, ..)) if prim.is_costly() => false,
        Stmt::Let(_, expr) => expr.is_total(),
        _ => false,
    };
    let reads_best = |stmt: &Stmt| matches!(stmt, Stmt::Let(_, Expr::Read(best)) if best.whole().is_some_and(|best| written.contains(&best) && vars.is_float(best)));
    !counted.descending
        && counted.count.as_int().is_none_or(|count| count >= 4 * LENGTH as i128)
        && (then.is_empty() || otherwise.is_empty())
        && test.iter().all(is_light)
        && test.iter().any(reads_best)
}

/// Makes a search a loop over blocks. Each runs the old body, unless it is whole and no iteration would do anything.
pub fn cut(vars: &mut Vars, counted: &mut For, before: &mut Block) {
    let (number, position, length) = (vars.add(Ty::USIZE), vars.add(Ty::USIZE), Atom::index(LENGTH));
    let mut int = |block: &mut Block, op, a, b| Atom::from(vars.define(block, Ty::USIZE, Expr::Int(op, a, b)));
    let (count, mut body) = (int(before, IntOp::DivCeil, counted.count, length), Block::new());
    let start = int(&mut body, IntOp::Mul, number.into(), length);
    let left = int(&mut body, IntOp::Sub, counted.count, start);
    let len = int(&mut body, IntOp::Min, left, length);
    counted.body.insert(0, Stmt::Let(counted.counter, Expr::Int(IntOp::Add, start, position.into())));

    let is_whole = vars.define(&mut body, Ty::BOOL, Expr::Compare(Comparison::Equal, len, length));
    let (idles, mut test) = (vars.add_mutable("idles", Ty::BOOL), counted.body.clone());
    let Some(Stmt::If(condition, then, _)) = test.pop() else { unreachable!("a search ends in a branch") };
    let loses =
        vars.define(&mut test, Ty::BOOL, if then.is_empty() { Expr::Atom(condition) } else { Expr::Not(condition) });
    let so_far = vars.define(&mut test, Ty::BOOL, Expr::Read(idles.into()));
    let still = vars.define(&mut test, Ty::BOOL, Expr::Int(IntOp::Min, so_far.into(), loses.into()));
    test.push(Stmt::Store(idles.into(), still.into()));
    let test = vars.duplicate(&[Stmt::counted(position, length, test)], &mut HashMap::new());
    body.extend([Stmt::Let(idles, Expr::Atom(is_whole.into())), Stmt::If(is_whole.into(), test, Block::new())]);
    let skips = vars.define(&mut body, Ty::BOOL, Expr::Read(idles.into()));
    body.push(Stmt::If(
        skips.into(),
        Block::new(),
        vec![Stmt::counted(position, len, std::mem::take(&mut counted.body))],
    ));
    *counted = For { counter: number, count, descending: false, disjoint: Vec::new(), body };
}
