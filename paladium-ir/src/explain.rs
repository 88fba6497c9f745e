//! Says in words what becomes of a function's loops when its gradient is taken.

use std::collections::HashMap;

use crate::lanes::{self, Need, Obstacle};
use crate::reverse::{Extremes, untuned};
use crate::{Block, Effect, Expr, Fate, Function, LoopId, Place, Stmt, Sweep, TapeOp, Var, Vars, contains};

/// What there is to say of a function.
pub struct Explanation {
    /// Of the function as a whole.
    pub function: String,
    /// Of each loop that a derivative flows through, in order.
    pub loops: Vec<(LoopId, String)>,
}

/// Explains `function`, which has not been differentiated yet, as an optimised build compiles it.
pub fn explain(function: &Function) -> Explanation {
    let (mut plain, in_lanes) = (function.clone(), lanes::reverse(&mut function.clone()).1);
    let (sweeps, runs_once) = (untuned(&mut plain, Extremes::SkipLosers), why_it_runs_once(function));
    let mut loops = Vec::new();
    visit(&sweeps.joint, &sweeps.fates, &mut |stmt, block| {
        let Some((id, fate)) = stmt.loop_id().and_then(|id| Some((id, sweeps.fates.get(&id)?))) else { return };
        let saves = saves(&plain.vars, stmt, block);
        let lanes = in_lanes.loops.iter().find(|(counter, _)| id == LoopId::Counter(*counter));
        let lanes = lanes.map_or(Err("it has no count"), |(_, lanes)| lanes.and(runs_once.map_or(Ok(()), Err)));
        let is_among = |counters: &[Var]| counters.iter().any(|&counter| id == LoopId::Counter(counter));
        let text = match fate {
            _ if is_among(&in_lanes.unrolled) => "it is written out, so it saves no more than other arithmetic".into(),
            _ if is_among(&in_lanes.merged) => {
                "it is merged with the loops beside it, and taped as one with them, if their lengths agree".into()
            }
            Fate::Fused => format!("it is fused, so nothing outlasts an iteration. {}", of_lanes(lanes, stmt)),
            Fate::Checkpointed => "it is checkpointed: it runs twice, and tapes one segment at a time".into(),
            Fate::Taped(why) => format!("it is taped, because {why}. Each iteration saves {saves}"),
        };
        let innermost = in_lanes.innermost.iter().find(|&&(counter, _)| id == LoopId::Counter(counter));
        loops.push((
            id,
            match innermost.map(|&(_, need)| need) {
                Some(Need::Unguarded) if runs_once.is_none() => text + ". As an innermost loop, it runs in lanes",
                Some(_) => text + ". Under `fast_math`, it runs in lanes",
                None => text,
            },
        ));
    });
    let function = match in_lanes.callee {
        Ok(_) => "a loop that calls it can run in lanes".into(),
        Err(obstacle) => format!("a loop that calls it cannot run in lanes, because {obstacle}"),
    };
    Explanation { function, loops }
}

/// Visits each statement with the block that it is in, but none inside a checkpointed loop.
fn visit(block: &Block, fates: &HashMap<LoopId, Fate>, each: &mut impl FnMut(&Stmt, &Block)) {
    for stmt in block {
        each(stmt, block);
        if stmt.loop_id().and_then(|id| fates.get(&id)) != Some(&Fate::Checkpointed) {
            stmt.blocks().for_each(|inner| visit(inner, fates, each));
        }
    }
}

/// Only a function that can run twice makes an attempt in lanes.
fn why_it_runs_once(Function { vars, params, body, .. }: &Function) -> Option<Obstacle> {
    let has_effects = contains(
        body,
        |stmt| matches!(stmt, Stmt::Let(_, Expr::Foreign(code)) | Stmt::Run(code, _) if code.effect == Effect::Unknown),
    );
    let takes_ownership = params.iter().any(|param| !vars.types.is_copy(vars[param.var].ty));
    match () {
        () if has_effects => Some("the function has a plain call, and so cannot be run twice"),
        () if takes_ownership => Some("a parameter is not known to be `Copy`, so the function cannot be run twice"),
        () => None,
    }
}

fn of_lanes(lanes: Result<(), Obstacle>, stmt: &Stmt) -> String {
    match lanes {
        Ok(()) if stmt.any(&|inner| matches!(inner, Stmt::Call(_))) => {
            "It runs in lanes, if all that it calls can".into()
        }
        Ok(()) => "It runs in lanes".into(),
        Err(obstacle) => format!("It does not run in lanes, because {obstacle}"),
    }
}

/// What one iteration of the loop `stmt` in `block` saves.
fn saves(vars: &Vars, stmt: &Stmt, block: &Block) -> String {
    let columns = block.iter().filter(|stmt| matches!(stmt, Stmt::Tape(TapeOp::Columns(..)))).flat_map(Stmt::defined);
    let mut saves =
        Saves { vars, columns: columns.copied().collect(), sources: HashMap::new(), unnamed: 0, others: Vec::new() };
    stmt.blocks().flatten().for_each(|inner| saves.add(inner));
    let unnamed = match saves.unnamed {
        0 => None,
        1 => Some("1 intermediate value".into()),
        count => Some(format!("{count} intermediate values")),
    };
    match unnamed.into_iter().chain(saves.others).collect::<Vec<String>>().as_slice() {
        [] => "nothing".into(),
        [only] => only.clone(),
        [some @ .., last] => format!("{} and {last}", some.join(", ")),
    }
}

struct Saves<'a> {
    vars: &'a Vars,
    columns: Vec<Var>,
    /// The place that each value was read from.
    sources: HashMap<Var, &'a Place>,
    unnamed: usize,
    others: Vec<String>,
}

impl<'a> Saves<'a> {
    fn add(&mut self, stmt: &'a Stmt) {
        match stmt {
            Stmt::Let(var, Expr::Read(place)) => self.sources.extend([(*var, place)]),
            Stmt::Store(place, value) if self.columns.contains(&place.root) => self.value(value.var()),
            Stmt::Tape(TapeOp::Push(values)) => values.iter().for_each(|value| self.value(value.var())),
            Stmt::Tape(TapeOp::PushSlice(place)) => {
                self.other(
                    self.vars[place.root]
                        .name
                        .as_ref()
                        .map_or("a sequence".into(), |name| format!("a copy of `{name}`")),
                );
            }
            Stmt::Call(call) if matches!(call.sweep, Sweep::Forward(_)) => self.other("what its calls save".into()),
            Stmt::Tape(TapeOp::Columns(..)) => self.other("what its loops save".into()),
            _ if stmt.is_loop() && stmt.any(&Stmt::uses_tape) => self.other("what its loops save".into()),
            _ if !stmt.is_loop() => stmt.blocks().flatten().for_each(|inner| self.add(inner)),
            _ => {}
        }
    }

    fn value(&mut self, var: Option<Var>) {
        let name = |var: Var| self.vars[var].name.as_ref();
        let read = |place: &&Place| {
            Some(format!("{}`{}`", if place.whole().is_some() { "" } else { "an item of " }, name(place.root)?))
        };
        match var.and_then(|var| name(var).map(|name| format!("`{name}`")).or_else(|| read(self.sources.get(&var)?))) {
            Some(text) => self.other(text),
            None => self.unnamed += 1,
        }
    }

    fn other(&mut self, text: String) {
        if !self.others.contains(&text) {
            self.others.push(text);
        }
    }
}
