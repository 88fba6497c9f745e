//! Merges neighbouring loops over the items of sequences into one, in which what they hand on stays in variables.
//!
//! The stages of a time step each make a pass over memory, and so do their reverses. In the merged loop a later stage
//! lags just enough to find its neighbours computed, and a buffer that nothing else reads is never stored. The first
//! and last few iterations are written out. It is taken if the lengths are as they were guessed, and the loops as they
//! were are taken if not. As with views, a panic may come early.

mod ends;
mod facts;
mod pipeline;
mod reading;
mod run;

use crate::{Access, Block, Stmt, Var, Vars};
use ends::Merged;
use facts::Facts;

use run::Run;

/// Runs the pass, and lists the counters of the loops that have been merged.
pub fn merge_loops(vars: &mut Vars, params: &[Var], body: &mut Block) -> Vec<Var> {
    let mut merger = Merger { facts: Facts::of(vars, params, body), vars, merged: Vec::new() };
    merger.block(body, false);
    merger.merged
}

struct Merger<'a> {
    vars: &'a mut Vars,
    facts: Facts,
    merged: Vec<Var>,
}

impl Merger<'_> {
    /// `may_have_lanes` says that a loop around `block` adds up a sum.
    fn block(&mut self, block: &mut Block, may_have_lanes: bool) {
        let (old, mut at) = (std::mem::take(block), 0);
        while let Some(stmt) = old.get(at) {
            let runs = Run::from_start_of(self.vars, &self.facts, &old[at..]);
            if let Some(len) = runs.into_iter().rev().find_map(|run| self.merge(run, may_have_lanes, block)) {
                at += len;
                continue;
            }
            let (mut stmt, may_have_lanes) =
                (stmt.clone(), may_have_lanes || stmt.is_loop() && self.adds_up_a_sum(stmt));
            stmt.blocks_mut().for_each(|inner| self.block(inner, may_have_lanes));
            block.push(stmt);
            at += 1;
        }
    }

    /// Appends what stands for `run`, and says how many statements that replaces.
    fn merge(&mut self, run: Run, may_have_lanes: bool, out: &mut Block) -> Option<usize> {
        let pipeline = reading::read(self.vars, &self.facts, &run)?;
        // The branch would keep an outer loop out of lanes, unless state that is updated in place does so anyway.
        if !pipeline.hands_on() || may_have_lanes && !pipeline.updates_in_place() {
            return None;
        }
        let Merged { mut block, shortest, carries_over } = ends::write_out(self.vars, &pipeline)?;
        let is_dead = |root: &Var| !carries_over.contains(root) && self.facts.is_private(*root, &run, &pipeline);
        let dead: Vec<Var> = pipeline.sequences.iter().map(|place| place.root).filter(is_dead).collect();
        drop_stores(&mut block, &dead);

        let len = run.before.len() + run.stages.len();
        self.merged.extend(run.stages.iter().filter(|stage| stage.is_loop()).flat_map(Stmt::defined));
        out.extend(run.before);
        let fits = pipeline.test(self.vars, shortest, out);
        out.push(Stmt::If(fits, block, run.stages));
        Some(len)
    }

    fn adds_up_a_sum(&self, stmt: &Stmt) -> bool {
        let mut sums = Vec::new();
        stmt.places(&mut |place, access| sums.extend((access == Access::Accumulate).then_some(place.root)));
        let locals = stmt.locals();
        sums.iter().any(|sum| self.vars.is_float(*sum) && !locals.contains(sum))
    }
}

fn drop_stores(block: &mut Block, dead: &[Var]) {
    block.retain(|stmt| !matches!(stmt, Stmt::Store(place, _) if dead.contains(&place.root)));
    block.iter_mut().flat_map(Stmt::blocks_mut).for_each(|inner| drop_stores(inner, dead));
}
