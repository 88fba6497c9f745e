//! Gives an innermost loop a second form in lanes, which runs in its place in an unguarded sweep. If that would
//! reorder one of the value's sums, or only gain by doing so, it needs `fast_math`.
//!
//! Each group takes up to eight neighbouring items of every sequence. A loop's forward and reverse copies all get
//! lanes or none does, so they agree on what the tape holds.

use std::collections::{BTreeMap, HashMap, VecDeque};

use super::forms::{Form, Forms};
use super::groups::Groups;
use super::widen::Widener;
use super::{LaneCall, LaneOp, Need, Obstacle, WIDTH, has_vector_form, need_of};
use crate::rules::Prim;
use crate::tune::take_views_for_groups;
use crate::{Atom, Block, Comparison, Expr, Stmt, Sweep, TapeOp, Ty, Var, Vars};

/// The fewest iterations that pay for a group.
const FEWEST: usize = 4;

/// The forms in lanes of all the copies of one loop, in order, and the calls that they make.
struct Versions {
    blocks: VecDeque<Block>,
    calls: Vec<LaneCall>,
    need: Need,
}

/// Runs the pass on sweeps that share a tape, and lists the counters that its loops had in the function,
/// each with what it needs.
pub fn run_in_lanes(vars: &mut Vars, sweeps: &mut [&mut Block]) -> Vec<(Var, Need)> {
    let mut copies = BTreeMap::new();
    sweeps.iter().for_each(|sweep| gather(vars, sweep, &mut copies));
    copies.retain(|_, loops| loops.iter().any(|stmt| gains(vars, stmt)) && is_paired(loops));
    let mut found: BTreeMap<Var, Versions> =
        copies.into_iter().filter_map(|(counter, loops)| Some((counter, versions(vars, &loops).ok()?))).collect();
    sweeps.iter_mut().for_each(|sweep| offer(vars, sweep, &mut found));
    found.into_iter().map(|(counter, versions)| (counter, versions.need)).collect()
}

fn gather<'a>(vars: &Vars, block: &'a Block, copies: &mut BTreeMap<Var, Vec<&'a Stmt>>) {
    for stmt in block.iter().filter(|stmt| need_of(stmt).is_none()) {
        stmt.blocks().for_each(|inner| gather(vars, inner, copies));
        if let Stmt::For(counted) = stmt {
            copies.entry(vars.original(counted.counter)).or_default().push(stmt);
        }
    }
}

/// Puts each loop's form in lanes in front of it.
fn offer(vars: &mut Vars, block: &mut Block, found: &mut BTreeMap<Var, Versions>) {
    for stmt in block.iter_mut().filter(|stmt| need_of(stmt).is_none()) {
        stmt.blocks_mut().for_each(|inner| offer(vars, inner, found));
        let Stmt::For(counted) = stmt else { continue };
        let Some(Versions { blocks, calls, need }) = found.get_mut(&vars.original(counted.counter)) else { continue };
        let (is_done, mut lanes) = (vars.add_mutable("in_lanes", Ty::BOOL), Block::new());
        let mut version = blocks.pop_front().expect("each copy has a version");
        version.push(Stmt::Store(is_done.into(), Atom::Bool(true)));
        let is_ready = vars.define(&mut lanes, Ty::BOOL, Expr::Lanes(LaneOp::Ready(*need, calls.clone()), Vec::new()));
        lanes.push(Stmt::If(is_ready.into(), version, Block::new()));

        let mut choice = vec![Stmt::Let(is_done, Expr::Atom(Atom::Bool(false)))];
        let is_long = vars.define(
            &mut choice,
            Ty::BOOL,
            Expr::Compare(Comparison::LessOrEqual, Atom::index(FEWEST), counted.count),
        );
        choice.push(Stmt::If(is_long.into(), lanes, Block::new()));
        let is_done = vars.define(&mut choice, Ty::BOOL, Expr::Read(is_done.into()));
        choice.push(Stmt::If(is_done.into(), Block::new(), vec![std::mem::replace(stmt, Stmt::Unreachable)]));
        *stmt = Stmt::Scope(vars.label(), choice);
    }
}

/// Whether the loop has what keeps the host compiler from vectorising it: a function, a call or a sum of the value's.
fn gains(vars: &Vars, stmt: &Stmt) -> bool {
    let locals = stmt.locals();
    let is_short =
        matches!(stmt, Stmt::For(counted) if counted.count.as_int().is_some_and(|count| count < WIDTH as i128));
    !is_short
        && stmt.any(&|inner| match inner {
            Stmt::Let(_, Expr::Prim(prim, ..)) => has_vector_form(*prim),
            Stmt::Accumulate(sum, ..) => {
                sum.whole().is_some_and(|sum| vars[sum].tangent.is_none() && !locals.contains(&sum))
            }
            _ => matches!(inner, Stmt::Call(_)),
        })
}

/// Whether loops gain with `std`'s functions too. A sine and a cosine would no longer be one call.
fn gains_as_it_is(loops: &[&Stmt]) -> bool {
    let has = |test: fn(&Stmt) -> bool| loops.iter().any(|stmt| stmt.any(&test));
    has(|stmt| {
        matches!(stmt, Stmt::Call(_)) || matches!(stmt, Stmt::Let(_, Expr::Prim(prim, ..)) if has_vector_form(*prim))
    }) && !has(|stmt| matches!(stmt, Stmt::Let(_, Expr::Prim(Prim::Sin | Prim::Cos, ..))))
}

/// Whether the loops pop what they push. Some reversed loops do not count as copies of their originals.
fn is_paired(loops: &[&Stmt]) -> bool {
    let any = |test: fn(&Stmt) -> bool| loops.iter().any(|stmt| stmt.any(&test));
    let pushes = |stmt: &Stmt| match stmt {
        Stmt::Call(call) => matches!(call.sweep, Sweep::Forward(_)),
        _ => matches!(stmt, Stmt::Tape(TapeOp::Push(_))),
    };
    let pops = |stmt: &Stmt| match stmt {
        Stmt::Call(call) => matches!(call.sweep, Sweep::Backward { .. }),
        _ => matches!(stmt, Stmt::Tape(TapeOp::Pop(_))),
    };
    any(pushes) == any(pops)
}

fn versions(vars: &mut Vars, loops: &[&Stmt]) -> Result<Versions, Obstacle> {
    let is_plain = |stmt: &Stmt| match stmt {
        Stmt::Call(call) => !matches!(call.sweep, Sweep::Fused { .. }),
        Stmt::Tape(op) => matches!(op, TapeOp::Push(_) | TapeOp::Pop(_)),
        Stmt::Let(_, expr) => *expr != Expr::PopSlice,
        _ => matches!(stmt, Stmt::Declare(_) | Stmt::Store(..) | Stmt::Accumulate(..) | Stmt::If(..)),
    };
    if loops.iter().flat_map(|stmt| stmt.blocks().flatten()).any(|stmt| stmt.any(&|inner| !is_plain(inner))) {
        return Err("it has more than arithmetic, branches and taped calls");
    }
    let (mut blocks, mut calls, mut is_exact) = (VecDeque::new(), Vec::new(), gains_as_it_is(loops));
    for &stmt in loops {
        let first_new = vars.count();
        let mut block = vars.duplicate(std::slice::from_ref(stmt), &mut HashMap::new());
        take_views_for_groups(vars, &mut block);
        replace_loop(&mut block, &mut |stmt| {
            let groups = Groups::rewrite(vars, stmt, first_new)?;
            is_exact &= !groups.reorders;
            Ok([widen(vars, groups.lanes, &mut calls)?, groups.after].concat())
        })?;
        blocks.push_back(block);
    }
    let mut distinct: Vec<LaneCall> = Vec::new();
    for (call, _) in calls {
        if !distinct.contains(&call) {
            distinct.push(call);
        }
    }
    Ok(Versions { blocks, calls: distinct, need: if is_exact { Need::Unguarded } else { Need::FastMath } })
}

fn replace_loop(block: &mut Block, with: &mut impl FnMut(Stmt) -> Result<Block, Obstacle>) -> Result<(), Obstacle> {
    for mut stmt in std::mem::take(block) {
        if stmt.is_loop() {
            block.extend(with(stmt)?);
        } else {
            stmt.blocks_mut().try_for_each(|inner| replace_loop(inner, with))?;
            block.push(stmt);
        }
    }
    Ok(())
}

/// `block` in lanes. `calls` are those of the loop's copies so far, whose backward sweeps it may make.
fn widen(vars: &mut Vars, block: Block, calls: &mut Vec<(LaneCall, Vec<Form>)>) -> Result<Block, Obstacle> {
    let mut forms = Forms::default();
    forms.infer(vars, &block);
    let mut widener = Widener::new(vars, forms, 0)?;
    widener.calls = std::mem::take(calls);
    let block = widener.block(block)?;
    *calls = widener.calls;
    Ok([widener.header, block].concat())
}
