//! Adds up the lanes of four neighbouring adjoints at once, which takes half the work of one at a time.
//!
//! It rewrites the innermost loops of code in lanes that add to an item which all lanes share, as a matrix's row does.

use std::collections::HashMap;

use super::{BATCH, LaneOp};
use crate::tune::take_plain_views;
use crate::{Atom, Block, Expr, For, Input, IntOp, Kind, Name, Place, Step, Stmt, Storage, Ty, Var, Vars, contains};

/// The most statements in a body that is worth five copies.
const LONGEST: usize = 24;

/// Runs the pass.
pub fn batch(vars: &mut Vars, block: &mut Block) {
    for mut stmt in std::mem::take(block) {
        stmt.blocks_mut().for_each(|inner| batch(vars, inner));
        if let Stmt::For(counted) = &stmt
            && is_short_and_straight(counted)
        {
            let sites = sites(vars, &stmt, counted);
            if let (Stmt::For(counted), false) = (&mut stmt, sites.is_empty()) {
                block.extend(cut(vars, counted, &sites));
            }
        }
        block.push(stmt);
    }
}

fn is_short_and_straight(counted: &For) -> bool {
    let is_other = |stmt: &Stmt| stmt.is_loop() || stmt.uses_tape() || matches!(stmt, Stmt::Break(..) | Stmt::Run(..));
    counted.count.var().is_some()
        && !counted.descending
        && counted.body.len() <= LONGEST
        && !contains(&counted.body, is_other)
}

/// An addition to the item at the counter, which is the loop's only use of that sequence.
struct Site {
    stmt: Stmt,
    /// The flag from outside that it needs, if any.
    guard: Option<Atom>,
}

fn sites(vars: &Vars, whole: &Stmt, counted: &For) -> Vec<Site> {
    let (locals, counts) = (whole.locals(), crate::use_counts(&counted.body));
    let is_site = |stmt: &&Stmt| {
        let Stmt::Let(_, Expr::Lanes(LaneOp::Accumulate(_), inputs)) = stmt else { return false };
        let [Input::Writes(item), ..] = &inputs[..] else { return false };
        item.path == [Step::Index(counted.counter.into())]
            && !matches!(vars.types.name(vars.place_ty(item)), Some(Name::Lanes(_)))
            && !locals.contains(&item.root)
            && counts[&item.root] == 1
    };
    let mut found = Vec::new();
    for stmt in &counted.body {
        let (stmts, guard) = match stmt {
            Stmt::If(flag @ Atom::Var(var), then, _) if !locals.contains(var) => (&then[..], Some(*flag)),
            _ => (std::slice::from_ref(stmt), None),
        };
        found.extend(stmts.iter().filter(is_site).map(|stmt| Site { stmt: stmt.clone(), guard }));
    }
    found
}

/// Returns a loop over whole batches, and leaves `counted` the rest of its iterations.
fn cut(vars: &mut Vars, counted: &mut For, sites: &[Site]) -> Block {
    let int =
        |vars: &mut Vars, block: &mut Block, op, a, b| Atom::from(vars.define(block, Ty::USIZE, Expr::Int(op, a, b)));
    let (mut block, mut each, len) = (Block::new(), Block::new(), Atom::index(BATCH));
    let (number, position) = (vars.add(Ty::USIZE), vars.add(Ty::USIZE));
    let start = int(vars, &mut each, IntOp::Mul, number.into(), len);
    let (mut body, mut additions) = (counted.body.clone(), Block::new());
    for site in sites {
        additions.push(set_aside(vars, site, &mut body, (start, position), &mut each));
    }
    body.insert(0, Stmt::Let(counted.counter, Expr::Int(IntOp::Add, start, position.into())));
    each.push(Stmt::counted(position, len, vars.duplicate(&body, &mut HashMap::new())));
    take_plain_views_of_last(vars, &mut each);
    each.extend(additions);
    let count = int(vars, &mut block, IntOp::Div, counted.count, len);
    block.push(Stmt::counted(number, count, each));

    let (done, position) = (int(vars, &mut block, IntOp::Mul, count, len), vars.add(Ty::USIZE));
    counted.count = int(vars, &mut block, IntOp::Rem, counted.count, len);
    let counter = std::mem::replace(&mut counted.counter, position);
    counted.body.insert(0, Stmt::Let(counter, Expr::Int(IntOp::Add, done, position.into())));
    block
}

/// Has a batch check its bounds once.
fn take_plain_views_of_last(vars: &mut Vars, block: &mut Block) {
    let mut last = block.split_off(block.len() - 1);
    take_plain_views(vars, &mut last);
    block.extend(last);
}

/// Makes `body` store the site's term in an array that `before` defines. Returns what adds that to its items.
fn set_aside(
    vars: &mut Vars,
    site: &Site,
    body: &mut Block,
    (start, position): (Atom, Var),
    before: &mut Block,
) -> Stmt {
    let Stmt::Let(_, Expr::Lanes(LaneOp::Accumulate(sign), inputs)) = &site.stmt else { unreachable!("it is a site") };
    let [Input::Writes(item), simd, Input::Value(term)] = &inputs[..] else { unreachable!("it is a site") };
    let ty = vars.atom_ty(*term);
    let array = vars.types.add(Kind::Seq(ty, Storage::Array(None)));
    let (terms, zero) = (vars.add_mutable("terms", array), vars.define(before, ty, Expr::Zero));
    before.push(Stmt::Let(terms, Expr::Build(crate::Shape::Array, vec![zero.into(); BATCH])));
    let replace = |stmt: &mut Stmt| {
        if *stmt == site.stmt {
            *stmt = Stmt::Store(Place::from(terms).at(position), *term);
        }
    };
    for stmt in body {
        replace(stmt);
        stmt.blocks_mut().flatten().for_each(replace);
    }
    let items = Place::from(item.root).then(Step::Span { start, len: Atom::index(BATCH) });
    let inputs = vec![Input::Writes(items), simd.clone(), Input::Reads(terms.into())];
    let addition = Stmt::Let(vars.add(Ty::UNIT), Expr::Lanes(LaneOp::AccumulateBatch(*sign), inputs));
    match site.guard {
        Some(flag) => Stmt::If(flag, vec![addition], Block::new()),
        None => addition,
    }
}
