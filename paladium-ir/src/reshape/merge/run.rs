//! Finds the statements that may be merged: loops of light arithmetic on items, and the single items between them.

use std::collections::{HashMap, HashSet};

use super::facts::{self, Facts};
use crate::tune::Strides;
use crate::{Block, Effect, Expr, Foreign, Input, Kind, Place, Stmt, Ty, Var, Vars};

/// The most stages in a run, and the most statements of any kind.
const MOST_STAGES: usize = 64;
const LONGEST: usize = 256;

/// Neighbouring statements.
pub struct Run {
    /// The definitions among them that need nothing from the others, and can go first.
    pub before: Block,
    /// The others.
    pub stages: Block,
    /// How often those mention each variable, other than for its length.
    pub uses: HashMap<Var, usize>,
}

impl Run {
    /// The runs of two loops or more that start `block`, from the shortest.
    pub fn from_start_of(vars: &Vars, facts: &Facts, block: &[Stmt]) -> Vec<Run> {
        let (mut before, mut stages, mut runs) = (Block::new(), Block::new(), Vec::new());
        let (mut touched, mut loops) = (HashSet::new(), 0);
        let block = &block[..block.len().min(LONGEST)];
        if block.iter().filter(|stmt| stmt.is_loop()).count() < 2 {
            return runs;
        }
        for stmt in block {
            let mut is_free = true;
            stmt.mentions(&mut |var| {
                is_free &= !touched.contains(&var) || only_measures(vars, stmt).is_some_and(|place| place.root == var)
            });
            if is_free && !stages.is_empty() && is_quiet(vars, stmt) {
                before.push(stmt.clone());
                continue;
            }
            loops += usize::from(stmt.is_loop());
            if stages.len() == MOST_STAGES
                || !is_stage(vars, facts, stmt)
                || stages.is_empty() && matches!(stmt, Stmt::Let(..))
            {
                break;
            }
            touched.extend(stmt.written(vars).into_iter().chain(stmt.defined().iter().copied()));
            stages.push(stmt.clone());
            if loops > 1 && !matches!(stmt, Stmt::Let(..)) {
                runs.push(Run { before: before.clone(), stages: stages.clone(), uses: facts::uses(vars, &stages) });
            }
        }
        // The branch will end the scope of what the stages define.
        runs.retain(|run| run.stages.iter().flat_map(Stmt::defined).all(|&var| facts.is_confined(var, run)));
        runs
    }
}

/// The place whose length or bounds are all that `stmt` looks at, if there is one.
pub fn only_measures<'a>(vars: &Vars, stmt: &'a Stmt) -> Option<&'a Place> {
    match stmt {
        Stmt::Let(_, Expr::Len(place)) => Some(place),
        Stmt::Let(var, Expr::Foreign(Foreign { inputs, effect: Effect::Cheap, .. }))
            if let [Input::Reads(place)] = inputs.as_slice()
                && vars[*var].ty == Ty::UNIT
                && place.is_checked() =>
        {
            Some(place)
        }
        _ => None,
    }
}

/// Whether `stmt` is a definition that does nothing else, but perhaps to panic.
fn is_quiet(vars: &Vars, stmt: &Stmt) -> bool {
    let Stmt::Let(var, expr) = stmt else { return false };
    !matches!(expr, Expr::Foreign(code) if code.effect != Effect::Cheap)
        && !vars.types.may_borrow(vars[*var].ty)
        && stmt.written(vars).is_empty()
}

fn is_stage(vars: &Vars, facts: &Facts, stmt: &Stmt) -> bool {
    let is_light = |inner: &Stmt| match inner {
        Stmt::Let(_, Expr::Prim(prim, ..)) => !prim.is_costly(),
        Stmt::Let(var, _) => is_quiet(vars, inner) && (vars.is_scalar(*var) || vars[*var].ty == Ty::UNIT),
        Stmt::Store(_, value) | Stmt::Accumulate(_, _, value) => vars.types.is_scalar(vars.atom_ty(*value)),
        Stmt::Declare(var) => vars.is_scalar(*var),
        _ => matches!(inner, Stmt::If(..)),
    };
    // A reference that the function has made may point into what another stage writes.
    let (locals, mut is_plain) = (stmt.locals(), true);
    stmt.mentions(&mut |var| is_plain &= facts.is_param(var) || !vars.types.may_borrow(vars[var].ty));
    let is_sequence = |var: &Var| matches!(vars.types.kind(vars.types.referent(vars[*var].ty)), Kind::Seq(..));
    let written = stmt.written(vars);
    is_plain &= written.difference(&locals).all(is_sequence);
    match stmt {
        Stmt::For(counted) => {
            let strides = Strides::of(counted, &locals | &written);
            stmt.places(&mut |place, _| is_plain &= strides.is_steady(place) || strides.step_of(place).is_some());
            is_plain
                && !vars.checkpoints.contains(&counted.counter)
                && !crate::contains(&counted.body, |inner| !is_light(inner))
        }
        Stmt::Let(var, _) => is_plain && is_light(stmt) && !vars[*var].mutable,
        Stmt::Store(..) | Stmt::Accumulate(..) => is_plain && is_light(stmt),
        _ => false,
    }
}
