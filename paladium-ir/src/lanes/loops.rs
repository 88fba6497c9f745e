//! Puts a loop in lanes in front of each fused loop that can have one.
//!
//! The lanes take whole groups of iterations for as long as they agree, and the scalar loop takes the rest. Adjoints
//! that all iterations share are added up across the lanes as they are made, so no gradient is held more than once.

use std::collections::{BTreeSet, HashMap};

use super::buffers::{prove_fresh, uses_items};
use super::forms::{Form, Forms};
use super::widen::{Retreat, Widener};
use super::{LaneOp, Need, Obstacle, WIDTH, batches};
use crate::tune::{set_terms_aside, take_plain_views};
use crate::{
    Access, Atom, Block, Comparison, Expr, For, IntOp, Kind, Label, Place, Sign, Stmt, Storage, Sweep, TapeOp, Ty, Var,
    Vars, contains,
};

const CARRIES: Obstacle = "each iteration hands on more than sums to the next";

/// What a loop writes of the variables from outside it, apart from the adjoints that it adds to.
#[derive(Default)]
struct Writes {
    sums: Vec<Var>,
    buffers: Vec<Var>,
    /// The tangents of the buffers.
    tangents: Vec<Var>,
}

/// Runs the pass on a joint sweep, and says how each loop fared, by its counter.
pub fn run_in_lanes(vars: &mut Vars, sweep: &mut Block) -> Vec<(Var, Result<(), Obstacle>)> {
    let (whole, mut outcomes) = (sweep.clone(), Vec::new());
    visit(vars, sweep, &whole, &mut outcomes);
    outcomes
}

fn visit(vars: &mut Vars, block: &mut Block, sweep: &Block, outcomes: &mut Vec<(Var, Result<(), Obstacle>)>) {
    // Lanes need the tape to themselves. It is lent to the reverse after a turn, and to a loop that has columns.
    let (mut has_turned, mut has_columns) = (false, false);
    for mut stmt in std::mem::take(block) {
        has_turned |= stmt == Stmt::Tape(TapeOp::Turn);
        has_columns |= matches!(stmt, Stmt::Tape(TapeOp::Columns(..)));
        if has_turned || stmt.is_loop() && std::mem::take(&mut has_columns) {
            block.push(stmt);
            continue;
        }
        let Stmt::For(For { counter, count, .. }) = stmt else {
            stmt.blocks_mut().for_each(|inner| visit(vars, inner, sweep, outcomes));
            block.push(stmt);
            continue;
        };
        let done = vars.add_mutable("done", Ty::USIZE);
        let groups = check(&stmt)
            .and_then(|()| writes(vars, &stmt, sweep))
            .and_then(|writes| groups(vars, &stmt, &writes, done));
        outcomes.push((counter, groups.as_ref().map(drop).map_err(|obstacle| *obstacle)));
        // The second run of a segment has no lanes, and under `fast_math` the first must round as it does.
        if !vars.checkpoints.contains(&counter) {
            stmt.blocks_mut().for_each(|inner| visit(vars, inner, sweep, outcomes));
        }
        if let (Ok(groups), Stmt::For(counted)) = (groups, &mut stmt) {
            block.push(Stmt::Let(done, Expr::Atom(Atom::index(0))));
            let fits = vars.define(block, Ty::BOOL, Expr::Compare(Comparison::LessOrEqual, Atom::index(WIDTH), count));
            block.push(Stmt::If(fits.into(), groups, Block::new()));
            let first = vars.define(block, Ty::USIZE, Expr::Read(done.into()));
            counted.count = vars.define(block, Ty::USIZE, Expr::Int(IntOp::Sub, count, first.into())).into();
            counted.counter = vars.add(Ty::USIZE);
            counted.body.insert(0, Stmt::Let(counter, Expr::Int(IntOp::Add, first.into(), counted.counter.into())));
        }
        block.push(stmt);
    }
}

/// Refuses the loops that lanes cannot take, or would not speed up, whatever is in them.
fn check(stmt: &Stmt) -> Result<(), Obstacle> {
    let Stmt::For(For { count, descending, body, .. }) = stmt else { return Err(CARRIES) };
    match () {
        () if *descending || !is_balanced(body) => Err("it is taped"),
        () if stmt.may_exit() => Err("it may be left early"),
        () if count.as_int().is_some_and(|count| count < WIDTH as i128) => Err("it is short"),
        () if !contains(body, |inner| inner.is_loop() || matches!(inner, Stmt::Call(_))) => {
            Err("it has no loop and no call in it, so it is vectorised as it is where it can be")
        }
        () => Ok(()),
    }
}

/// Whether `block` leaves the tape as it finds it.
fn is_balanced(block: &Block) -> bool {
    block.iter().any(|stmt| matches!(stmt, Stmt::Tape(TapeOp::Mark(_))))
        || block.iter().all(|stmt| match stmt {
            Stmt::Call(call) => matches!(call.sweep.plain(), Sweep::Fused { .. }),
            Stmt::Tape(TapeOp::ExpectZero(_)) => true,
            _ => !stmt.uses_tape() && stmt.blocks().all(is_balanced),
        })
}

fn writes(vars: &Vars, stmt: &Stmt, sweep: &Block) -> Result<Writes, Obstacle> {
    let written: BTreeSet<Var> = stmt.written(vars).difference(&stmt.locals()).copied().collect();
    let mut writes = Writes::default();
    for &var in written.iter().filter(|&&var| vars[var].tangent.is_none()) {
        let is_flat = matches!(*vars.types.kind(vars[var].ty), Kind::Seq(item, Storage::Vec | Storage::Array(_)) if vars.types.is_float(item));
        match () {
            () if vars.is_float(var) && only_adds_to(stmt, var) => writes.sums.push(var),
            () if is_flat && !is_used_outside(sweep, stmt, var) => writes.buffers.push(var),
            () => return Err(CARRIES),
        }
    }
    let in_inner_loop =
        |inner: &Stmt| inner.is_loop() && writes.sums.iter().any(|sum| inner.written(vars).contains(sum));
    if stmt.blocks().any(|body| contains(body, in_inner_loop)) {
        return Err("an inner loop adds to its sum, whose terms must keep their order");
    }
    for &var in &written {
        match vars[var].tangent {
            Some(tangent) if writes.buffers.contains(&tangent.of) && !tangent.borrowed => writes.tangents.push(var),
            Some(_) if !only_adds_to(stmt, var) => return Err(CARRIES),
            _ => {}
        }
    }
    Ok(writes)
}

/// A callee only adds to the slot of an argument that it cannot change.
fn only_adds_to(stmt: &Stmt, var: Var) -> bool {
    !stmt.any(&|inner| {
        let mut does_more = false;
        inner.uses(&mut |used| {
            let adds = match used {
                crate::Use::Place(_, Access::Modify) => matches!(inner, Stmt::Call(call) if !call.args.iter().any(|arg| matches!(arg, crate::Arg::Ref(place, _) if place.root == var))),
                crate::Use::Place(_, access) => access == Access::Accumulate,
                crate::Use::Atom(_) => false,
            };
            used.vars(&mut |found| does_more |= found == var && !adds);
        });
        does_more
    })
}

/// Whether `sweep` uses the items of `buffer` anywhere but in the loop `stmt`.
fn is_used_outside(sweep: &Block, stmt: &Stmt, buffer: Var) -> bool {
    sweep.iter().filter(|other| *other != stmt && uses_items(other, buffer)).any(|other| {
        other.blocks().next().is_none() || other.blocks().any(|inner| is_used_outside(inner, stmt, buffer))
    })
}

/// The loop over groups of iterations, which leaves in `done` how many it has finished.
fn groups(vars: &mut Vars, stmt: &Stmt, writes: &Writes, done: Var) -> Result<Block, Obstacle> {
    let Stmt::For(counted) = stmt else { return Err(CARRIES) };
    let (first_local, label, mut forms, mut renamed) = (vars.count(), vars.label(), Forms::default(), HashMap::new());
    for &var in [counted.counter].iter().chain(&writes.buffers).chain(&writes.tangents) {
        let own = *renamed.entry(var).or_insert(vars.twin(var));
        forms.raise(own, Form::Lanes);
    }
    let mut body = vars.duplicate(&counted.body, &mut renamed);
    // With the buffers proved fresh, there is no guess to check.
    let tangents: Vec<Var> = writes.tangents.iter().map(|tangent| renamed[tangent]).collect();
    body.retain(|stmt| !matches!(stmt, Stmt::Tape(TapeOp::ExpectZero(place)) if tangents.contains(&place.root)));
    let buffers: Vec<Var> = writes.buffers.iter().map(|buffer| renamed[buffer]).collect();
    prove_fresh(vars, &mut body, &buffers, label)?;
    let terms = set_terms_aside(vars, &mut body, &writes.sums);
    take_plain_views(vars, &mut body);
    forms.infer(vars, &body);

    let mut widener = Widener::new(vars, forms, first_local)?;
    let (group, mut lanes) = (widener.vars.add(Ty::USIZE), Block::new());
    let start = widener.vars.define(&mut lanes, Ty::USIZE, Expr::Int(IntOp::Mul, group.into(), Atom::index(WIDTH)));
    lanes.push(Stmt::Let(
        renamed[&counted.counter],
        Expr::Lanes(LaneOp::Counters, vec![crate::Input::Value(start.into())]),
    ));
    widen(&mut widener, body, label, &mut lanes)?;
    batches::batch(widener.vars, &mut lanes);
    add_terms(widener.vars, &terms, &mut lanes);
    let end = widener.vars.define(&mut lanes, Ty::USIZE, Expr::Int(IntOp::Add, start.into(), Atom::index(WIDTH)));
    lanes.push(Stmt::Store(done.into(), end.into()));

    let Widener { vars, header: mut ready, calls, .. } = widener;
    ready.extend(tangents.into_iter().map(|tangent| Stmt::Let(tangent, Expr::Zero)));
    writes.buffers.iter().for_each(|buffer| allocate(vars, renamed[buffer], *buffer, &mut ready));
    let count = vars.define(&mut ready, Ty::USIZE, Expr::Int(IntOp::Div, counted.count, Atom::index(WIDTH)));
    let has_dots = contains(&lanes, |stmt| matches!(stmt, Stmt::DotTape(_)));
    let mut all = vec![Stmt::Scope(label, vec![Stmt::counted(group, count.into(), lanes)])];
    for tape in [Stmt::Tape, Stmt::DotTape].into_iter().take(1 + usize::from(has_dots)) {
        let mark = vars.add(Ty::USIZE);
        all = [vec![tape(TapeOp::Mark(mark))], all, vec![tape(TapeOp::Rewind(mark))]].concat();
    }
    ready.extend(all);
    let (mut block, calls) = (Block::new(), calls.into_iter().map(|(call, _)| call).collect());
    let is_ready = vars.define(&mut block, Ty::BOOL, Expr::Lanes(LaneOp::Ready(Need::Retreat, calls), Vec::new()));
    block.push(Stmt::If(is_ready.into(), ready, Block::new()));
    Ok(block)
}

fn widen(widener: &mut Widener, body: Block, label: Label, out: &mut Block) -> Result<(), Obstacle> {
    let mut is_late = false;
    for stmt in body {
        is_late |= stmt.written(widener.vars).iter().any(|var| var.index() < widener.first_local);
        widener.retreat = Some(Retreat { label, is_late });
        widener.stmt(stmt, out)?;
    }
    Ok(())
}

/// Adds each lane's terms to their sums, in the order in which the scalar loop would have.
fn add_terms(vars: &mut Vars, terms: &[(Var, Var)], out: &mut Block) {
    let (lane, mut body) = (vars.add(Ty::USIZE), Block::new());
    for &(sum, term) in terms {
        let own = vars.define(&mut body, vars[sum].ty, Expr::Read(Place::from(term).at(lane)));
        body.push(Stmt::Accumulate(sum.into(), Sign::Plus, own.into()));
    }
    out.push(Stmt::counted(lane, Atom::index(WIDTH), body));
}

/// Defines `lanes` as a buffer of the length of `buffer`.
fn allocate(vars: &mut Vars, lanes: Var, buffer: Var, out: &mut Block) {
    let &Kind::Seq(item, storage) = vars.types.kind(vars[lanes].ty) else { unreachable!("a buffer is a sequence") };
    let zero = vars.define(out, item, Expr::Zero);
    let len = (storage == Storage::Vec).then(|| vars.define(out, Ty::USIZE, Expr::Len(buffer.into())).into());
    out.push(Stmt::Let(lanes, Expr::Repeat(zero.into(), len)));
}
