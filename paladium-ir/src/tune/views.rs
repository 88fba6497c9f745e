//! Checks bounds once, in front of an innermost loop, by slicing out the items that it will visit.
//!
//! A loop qualifies if it always runs to its end and has no effects, so that a panic may come early: a
//! buffer that the loop was filling is all that can tell. Its
//! invariant indices and loads move in front of it too.

use std::collections::HashSet;

use super::affine::{Offset, Strides, plus};
use super::{rows, skips, stencil, strips, sums};
use crate::lanes::need_of;
use crate::{
    Access, Atom, Block, Comparison, Effect, Expr, For, Kind, Mutability, Place, Step, Stmt, Storage, TangentInfo, Ty,
    Use, Var, Vars, contains,
};

/// A flag that does not change in the loop, and the value that it has where a view is used.
pub type Guard = Option<(Atom, bool)>;

/// The items of one sequence that a loop visits at constant distances from one another.
struct Group {
    sequence: Place,
    /// The offset of the lowest.
    offset: Offset,
    /// How much further the highest is.
    reach: i128,
    guard: Guard,
    only_adds: bool,
}

/// Where a loop stands.
#[derive(Clone, Copy, PartialEq)]
enum Standing {
    Outermost,
    Nested,
    /// It is a part that a loop has been cut into.
    Part,
    /// Its floats are about to get lanes, so it needs nothing but its views.
    InLanes,
    /// Its own iterations are about to get lanes, in which a stencil must add to each item once too.
    InGroups,
}

/// Runs the pass.
pub fn take_views(vars: &mut Vars, block: &mut Block) {
    shape_loops(vars, block, Standing::Outermost);
}

/// Takes the views alone.
pub fn take_plain_views(vars: &mut Vars, block: &mut Block) {
    shape_loops(vars, block, Standing::InLanes);
    crate::simplify::remove_dead(vars, block);
}

/// Takes the views of a loop whose iterations will run side by side.
pub fn take_views_for_groups(vars: &mut Vars, block: &mut Block) {
    shape_loops(vars, block, Standing::InGroups);
    crate::simplify::remove_dead(vars, block);
}

fn shape_loops(vars: &mut Vars, block: &mut Block, standing: Standing) {
    for stmt in block.iter_mut().filter(|stmt| need_of(stmt).is_none()) {
        let is_innermost =
            matches!(stmt, Stmt::For(_)) && !stmt.blocks().flatten().any(|inner| inner.any(&stands_in_the_way));
        if is_innermost {
            shape_loop(vars, stmt, standing);
        } else {
            let is_scalar = !matches!(standing, Standing::InLanes | Standing::InGroups);
            let standing = if stmt.is_loop() && is_scalar { Standing::Nested } else { standing };
            stmt.blocks_mut().for_each(|inner| shape_loops(vars, inner, standing));
        }
    }
}

/// Takes a loop's views, and applies the passes that build on them.
fn shape_loop(vars: &mut Vars, stmt: &mut Stmt, standing: Standing) {
    let (written, locals, ordered) = (stmt.written(vars), stmt.locals(), strips::ordered_sums(vars, stmt));
    let is_callers = |var: &Var| {
        vars[*var].tangent.is_none()
            && matches!(vars.types.kind(vars[*var].ty), Kind::Ref(target, Mutability::Mutable) if vars.types.is_scalar(*target))
    };
    let Stmt::For(counted) = stmt else { return };
    if written.iter().any(is_callers) {
        return;
    }
    let (count, mut varying) = (counted.count, &locals | &written);
    let mut before: Block = counted.body.extract_if(.., |inner| is_invariant(vars, inner, &mut varying)).collect();
    let strides = Strides::of(counted, varying.clone());
    let mut after = Block::new();
    for group in groups(vars, counted, &strides, &varying, &written)
        .into_iter()
        .filter(|group| !locals.contains(&group.sequence.root))
    {
        let view = slice(vars, &group, count, written.contains(&group.sequence.root), &mut before);
        redirect(vars, counted, &strides, &group, &view);
        counted.disjoint.push(view.root);
        if group.only_adds && vars[view.root].tangent.is_some() && !counted.descending && standing != Standing::InLanes
        {
            stencil::carry(vars, counted, view.root, (group.reach, group.guard), &mut before, &mut after);
        }
    }
    // The body becomes a closure, out of which no borrow can escape, and into which nothing can move and return.
    let is_plain = |ty| vars.types.is_copy(ty) && !vars.types.may_borrow(ty);
    let may_escape =
        |inner: &Stmt| matches!(inner, Stmt::Let(var, _) if !is_plain(vars[*var].ty) && vars[*var].tangent.is_none());
    if contains(&counted.body, may_escape)
        || standing != Standing::Part && count.as_int().is_some_and(|count| count < 8)
    {
        counted.disjoint.clear();
    }
    match ordered {
        _ if matches!(standing, Standing::InLanes | Standing::InGroups) => {}
        Some(ordered) => {
            strips::cut(vars, counted, &ordered, &mut before);
            shape_loops(vars, &mut counted.body, Standing::Part);
        }
        None if standing == Standing::Outermost && skips::is_search(vars, counted, &written) => {
            skips::cut(vars, counted, &mut before);
            shape_loops(vars, &mut counted.body, Standing::Part);
        }
        None if standing == Standing::Nested && rows::is_row(vars, counted) => {
            let mut rest = rows::shorten(vars, counted, &mut before);
            shape_loops(vars, &mut rest, Standing::Part);
            after.splice(..0, rest);
        }
        None => sums::split(vars, counted, &locals, &mut before, &mut after),
    }
    if !before.is_empty() {
        before.push(std::mem::replace(stmt, Stmt::Unreachable));
        before.append(&mut after);
        let mut guarded = Block::new();
        let runs = vars.define(&mut guarded, Ty::BOOL, Expr::Compare(Comparison::Less, Atom::index(0), count));
        guarded.push(Stmt::If(runs.into(), before, Block::new()));
        *stmt = Stmt::Scope(vars.label(), guarded);
    }
}

fn stands_in_the_way(stmt: &Stmt) -> bool {
    match stmt {
        Stmt::Let(_, Expr::Foreign(foreign)) => foreign.effect == Effect::Unknown,
        Stmt::For(_) | Stmt::Loop(_) | Stmt::Break(..) | Stmt::Abort(_) | Stmt::Unreachable | Stmt::Run(..) => true,
        _ => stmt.repeats(),
    }
}

fn is_invariant(vars: &Vars, stmt: &Stmt, varying: &mut HashSet<Var>) -> bool {
    let Stmt::Let(var, expr) = stmt else { return false };
    let is_pure = match expr {
        Expr::Foreign(foreign) => foreign.effect == Effect::Cheap && vars.types.is_copy(vars[*var].ty),
        Expr::Int(..) | Expr::Len(_) | Expr::Read(_) => vars.is_scalar(*var),
        _ => expr.is_total() && vars.is_scalar(*var),
    };
    is_pure && !vars[*var].mutable && !expr.mentioned().iter().any(|used| varying.contains(used)) && varying.remove(var)
}

/// The statements of a loop's body that run in every iteration if they run in any, and those that may not.
fn by_guard<'a>(body: &'a Block, varying: &HashSet<Var>) -> Vec<(&'a Stmt, Option<Guard>)> {
    let mut found = Vec::new();
    for stmt in body {
        found.push((stmt, Some(None)));
        let flag = if let Stmt::If(flag, ..) = stmt {
            Some(*flag).filter(|flag| flag.var().is_none_or(|var| !varying.contains(&var)))
        } else {
            None
        };
        for (block, holds) in stmt.blocks().zip([true, false]) {
            for inner in block {
                found.push((inner, flag.map(|flag| Some((flag, holds)))));
                inner.blocks().flatten().for_each(|deeper| deeper.walk(&mut |deeper| found.push((deeper, None))));
            }
        }
    }
    found
}

fn groups(vars: &Vars, counted: &For, strides: &Strides, varying: &HashSet<Var>, written: &HashSet<Var>) -> Vec<Group> {
    let (mut groups, mut irregular): (Vec<Group>, _) = (Vec::new(), HashSet::new());
    for (stmt, guard) in by_guard(&counted.body, varying) {
        // A call reaches its slots, and the arguments that it supplies again, only if flags of their own allow.
        let guard = guard.filter(|_| !matches!(stmt, Stmt::Call(_)));
        stmt.uses(&mut |used| {
            let Use::Place(place, access) = used else { return used.vars(&mut |var| irregular.extend([var])) };
            let found = strides
                .step_of(place)
                .map(|(at, offset)| (Place { root: place.root, path: place.path[..at].to_vec() }, offset));
            let is_sequence = |sequence: &Place| {
                vars[place.root].tangent.is_some() || matches!(vars.types.kind(vars.place_ty(sequence)), Kind::Seq(..))
            };
            let (Some((sequence, offset)), Some(guard)) = (found.filter(|(sequence, _)| is_sequence(sequence)), guard)
            else {
                return irregular.extend([place.root]);
            };
            let adds = access == Access::Accumulate && place.path.len() == sequence.path.len() + 1;
            match groups
                .iter_mut()
                .find(|group| group.sequence == sequence && group.offset.terms == offset.terms && group.guard == guard)
            {
                Some(group) => {
                    let highest = offset.constant.max(group.offset.constant + group.reach);
                    group.offset.constant = group.offset.constant.min(offset.constant);
                    (group.reach, group.only_adds) = (highest - group.offset.constant, group.only_adds && adds);
                }
                None => groups.push(Group { sequence, offset: offset.clone(), reach: 0, guard, only_adds: adds }),
            }
        });
    }
    // A mutable view must be the loop's only way to its variable. Every view of a tangent is mutable.
    let roots: Vec<Var> = groups.iter().map(|group| group.sequence.root).collect();
    groups.retain(|Group { sequence: Place { root, .. }, .. }| {
        let is_sole = !irregular.contains(root) && roots.iter().filter(|other| *other == root).count() == 1;
        is_sole || !written.contains(root) && vars[*root].tangent.is_none()
    });
    // A bad index is reported against the user's own sequence.
    groups.sort_by_key(|group| vars[group.sequence.root].tangent.is_some());
    groups
}

/// Appends the definition of a group's view, and returns the place that holds its items.
fn slice(vars: &mut Vars, group: &Group, count: Atom, is_written: bool, before: &mut Block) -> Place {
    let (root, item) = (vars[group.sequence.root].clone(), vars.place_ty(&group.sequence.at(Atom::index(0))));
    let mutability = if is_written || root.tangent.is_some() { Mutability::Mutable } else { Mutability::Shared };
    let items = vars.types.add(Kind::Seq(item, Storage::Slice));
    let ty = vars.types.add(Kind::Ref(items, mutability));
    let view = vars.add(ty);
    vars[view].name = root.name.map(|name| format!("{name}_view"));
    vars[view].tangent = root.tangent.map(|tangent| TangentInfo { borrowed: true, wanted: None, ..tangent });

    let mut code = Block::new();
    let (start, len) =
        (group.offset.start(vars, &mut code), plus(vars, &mut code, count, Atom::Int(group.reach, Ty::USIZE)));
    let borrow = Expr::View(group.sequence.then(Step::Span { start, len }), mutability);
    if let Some((flag, holds)) = group.guard {
        let mut arms = [(code, borrow), (Block::new(), Expr::Zero)].map(|(mut block, value)| {
            let part = vars.twin(view);
            block.extend([Stmt::Let(part, value), Stmt::Store(view.into(), part.into())]);
            block
        });
        arms.rotate_left(usize::from(!holds));
        let [then, otherwise] = arms;
        before.extend([Stmt::Declare(view), Stmt::If(flag, then, otherwise)]);
    } else {
        before.extend(code.into_iter().chain([Stmt::Let(view, borrow)]));
    }
    if root.tangent.is_some() { view.into() } else { Place::from(view).then(Step::Deref) }
}

/// Sends the group's accesses through its view.
fn redirect(vars: &mut Vars, counted: &mut For, strides: &Strides, group: &Group, view: &Place) {
    let mut indices = Block::new();
    let mut visit = |stmt: &mut Stmt| {
        stmt.uses_mut(&mut |used| {
            let Use::Place(place, _) = used else { return };
            let Some((at, offset)) = strides.step_of(place).filter(|_| place.root == group.sequence.root) else {
                return;
            };
            if place.path[..at] == group.sequence.path
                && offset.terms == group.offset.terms
                && (0..=group.reach).contains(&(offset.constant - group.offset.constant))
            {
                let index = plus(
                    vars,
                    &mut indices,
                    counted.counter.into(),
                    Atom::Int(offset.constant - group.offset.constant, Ty::USIZE),
                );
                *place = Place { root: view.root, path: [&view.at(index).path, &place.path[at + 1..]].concat() };
            }
        });
    };
    for stmt in &mut counted.body {
        match (stmt, group.guard) {
            (Stmt::If(flag, then, otherwise), Some((guard, holds))) if *flag == guard => {
                (if holds { then } else { otherwise }).iter_mut().for_each(&mut visit)
            }
            (stmt, None) => visit(stmt),
            _ => {}
        }
    }
    counted.body.splice(..0, indices);
}
