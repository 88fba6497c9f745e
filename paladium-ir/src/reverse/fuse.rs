//! Runs a statement's reverse straight after it, when the adjoints of what it writes are known beforehand.
//!
//! A loop qualifies if its iterations hand on nothing but sums. Each iteration is then reversed at once, so
//! the tape never holds more than one.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::frame::{Iteration, Keeping};
use super::{Reverser, tangent_var};
use crate::partial::Signed;
use crate::{Access, Atom, Block, Expr, Sign, Stmt, TapeOp, Use, Var, contains};

/// How a statement uses the variables from outside it.
#[derive(Default)]
pub struct Footprint {
    /// Active variables that it takes values from.
    inputs: BTreeSet<Var>,
    /// Active variables that it only adds to.
    pub sums: BTreeSet<Var>,
    /// Other active variables that it writes, with the first thing that it does to each.
    pub overwritten: BTreeMap<Var, Access>,
    /// Whether it reads passive data.
    has_data: bool,
}

impl<'a> Reverser<'a> {
    /// The joint sweep of the open block's current statement, if it can have one.
    pub(super) fn fuse(&mut self, stmt: &'a Stmt, out: &mut Block) -> Option<Block> {
        let is_call = matches!(stmt, Stmt::Call(call) if call.fuses);
        if !is_call && (stmt.blocks().next().is_none() || !stmt.closures().is_empty()) {
            return None;
        }
        let mut footprint = self.footprint(stmt);
        let scratch = if stmt.is_loop() { self.scratch(stmt, &mut footprint)? } else { Vec::new() };
        let has_spent = is_call && self.drop_spent(&mut footprint);
        let frame = self.frame();
        let mut forward = Block::new();
        if frame.current + 1 == frame.stmts.len() && !is_call {
            self.joint(stmt, None, &scratch, &mut forward);
            return Some(forward);
        }

        let outputs = self.outputs(stmt, &footprint)?;
        // A plain branch gains nothing: its values stay in variables either way.
        if !stmt.any(&|stmt| stmt.is_loop() || matches!(stmt, Stmt::Call(_))) {
            return None;
        }
        let frame = self.frame();
        let inputs_last =
            footprint.inputs.iter().all(|input| frame.last_write.get(input).is_none_or(|&last| last <= frame.current));
        let seeds: Option<Vec<Atom>> =
            outputs.iter().map(|&output| inputs_last.then(|| self.seed(output, &mut forward))?).collect();
        match (seeds, outputs.as_slice()) {
            (Some(seeds), _) => {
                self.seeded(stmt, outputs.into_iter().zip(seeds).collect(), &scratch, &mut forward);
                Some(forward)
            }
            (None, &[output]) if !has_spent => self.scale_later(stmt, output, &footprint, &scratch, out),
            (None, _) => None,
        }
    }

    /// Takes out of a call's footprint the buffers that nothing uses after it, and says whether there were any.
    /// Their adjoints are zero when the call returns.
    fn drop_spent(&self, footprint: &mut Footprint) -> bool {
        let (used_later, before) = (self.used_later(), footprint.overwritten.len());
        let is_own = |var: &Var| self.definitions.get(var).is_some_and(|found| found.frame + 1 == self.frames.len());
        footprint.overwritten.retain(|var, _| !is_own(var) || used_later.contains(var));
        footprint.overwritten.len() < before
    }

    /// The active variables that the open block uses after its current statement.
    fn used_later(&self) -> HashSet<Var> {
        let (frame, mut found) = (&self.frames[self.frames.len() - 1], HashSet::new());
        for later in &frame.stmts[frame.current + 1..] {
            self.active_uses(later, &mut |var, _| found.extend([var]));
        }
        found
    }

    /// The floats through which `stmt` affects what follows, if there is no other way.
    fn outputs(&self, stmt: &Stmt, footprint: &Footprint) -> Option<Vec<Var>> {
        let frame = self.frames.last()?;
        let is_unset = |var: &Var| {
            let declared = self.definitions.get(var).filter(|found| found.frame + 1 == self.frames.len());
            declared.is_some_and(|found| {
                matches!(frame.stmts[found.position], Stmt::Declare(_))
                    && !frame.stmts[found.position..frame.current]
                        .iter()
                        .any(|earlier| earlier.written(self.vars).contains(var))
            })
        };
        let result = if let Stmt::Call(call) = stmt { call.result } else { None };
        let outputs: Vec<Var> =
            footprint.sums.iter().chain(footprint.overwritten.keys()).copied().chain(result).collect();
        let simple = footprint.overwritten.keys().all(is_unset) && outputs.iter().all(|&var| self.vars.is_float(var));
        (simple && !stmt.may_exit()).then_some(outputs)
    }

    /// Fuses `stmt` with a seed of one into tangents of its own, and scales those in the reverse sweep.
    /// That trades a tape that grows with the data for one more copy of the gradient.
    fn scale_later(
        &mut self,
        stmt: &'a Stmt,
        output: Var,
        footprint: &Footprint,
        scratch: &[Var],
        out: &mut Block,
    ) -> Option<Block> {
        let only_floats = footprint.inputs.iter().all(|&input| self.vars.is_float(input));
        let is_cheap = only_floats || self.has_heap && footprint.has_data && self.runs_once();
        if !is_cheap {
            return None;
        }
        let ty = self.vars[output].ty;
        let factor = if let Stmt::Call(_) = stmt {
            let adjoint = self.float_adjoint(output, out)?;
            self.arithmetic(ty, out).settle(adjoint)
        } else {
            let mut backward = Block::new();
            let forward = self.taped(stmt, &mut backward);
            if !contains(&forward, |stmt| {
                stmt.is_loop() && stmt.any(&Stmt::uses_tape) || matches!(stmt, Stmt::Tape(TapeOp::Columns(..)))
            }) {
                out.extend(backward);
                return Some(forward);
            }
            self.frame().around = Default::default();
            let locals = stmt.locals();
            self.tangents.retain(|var, _| !locals.contains(var));
            let tangent = self.tangent(output);
            self.vars.define(out, ty, Expr::Read(tangent.into())).into()
        };
        self.conditions.once |= !only_floats;

        let mut forward = Block::new();
        let mut partials = Vec::new();
        for &input in &footprint.inputs {
            let partial = tangent_var(self.vars, input, false);
            forward.push(Stmt::Let(partial, Expr::Zero));
            partials.push((input, partial, self.tangents.insert(input, partial)));
        }
        self.seeded(stmt, vec![(output, Atom::float(1.0, ty))], scratch, &mut forward);
        for (input, partial, real) in partials {
            self.restore(input, real);
            let scaled = self.tangent_value(input);
            out.push(Stmt::Let(scaled, Expr::Scaled(partial.into(), factor)));
            self.add_to(&input.into(), Signed(Sign::Plus, scaled.into()), out);
        }
        Some(forward)
    }

    fn seeded(&mut self, stmt: &'a Stmt, seeds: Vec<(Var, Atom)>, scratch: &[Var], forward: &mut Block) {
        if let (Stmt::Call(_), &[(_, seed)]) = (stmt, seeds.as_slice()) {
            return self.joint(stmt, Some(seed), scratch, forward);
        }
        let mut replaced = Vec::new();
        for (output, seed) in seeds {
            let tangent = tangent_var(self.vars, output, false);
            forward.push(Stmt::Let(tangent, Expr::Atom(seed)));
            replaced.push((output, self.tangents.insert(output, tangent)));
        }
        self.joint(stmt, None, scratch, forward);
        replaced.into_iter().for_each(|(output, real)| self.restore(output, real));
    }

    fn restore(&mut self, var: Var, tangent: Option<Var>) {
        self.tangents.remove(&var);
        self.tangents.extend(tangent.map(|tangent| (var, tangent)));
    }

    /// Appends `stmt` with each of its blocks a region of its own.
    fn joint(&mut self, stmt: &'a Stmt, seed: Option<Atom>, scratch: &[Var], forward: &mut Block) {
        let checks: Block =
            scratch.iter().map(|&var| Stmt::Tape(TapeOp::ExpectZero(self.tangent(var).into()))).collect();
        self.conditions.speculates |= !checks.is_empty();
        forward.extend(checks.clone());
        let iteration = stmt.is_loop().then_some(Iteration::Other);
        let mut region =
            |block: &'a Block| [self.block(block, Keeping::Scope, iteration).forward, checks.clone()].concat();
        let joint = match (stmt, seed) {
            (Stmt::If(condition, then, otherwise), _) => Stmt::If(*condition, region(then), region(otherwise)),
            (Stmt::Scope(label, body), _) => Stmt::Scope(*label, region(body)),
            (Stmt::Loop(body), _) => Stmt::Loop(region(body)),
            (Stmt::For(counted), _) => Stmt::counted(counted.counter, counted.count, region(&counted.body)),
            (Stmt::Call(call), Some(seed)) => return self.fused_call(call, seed, forward),
            _ => unreachable!("only calls and statements with blocks are fused"),
        };
        forward.push(joint);
    }

    /// Whether the current statement stands outside every loop.
    pub(super) fn runs_once(&self) -> bool {
        self.frames.iter().all(|frame| frame.iteration.is_none())
    }

    /// Takes the variables that a loop overwrites out of its footprint, if each looks like a buffer that carries
    /// nothing from one iteration to the next. That is a guess, which the joint sweep checks as it runs.
    fn scratch(&self, stmt: &Stmt, footprint: &mut Footprint) -> Option<Vec<Var>> {
        let overwritten = std::mem::take(&mut footprint.overwritten);
        if overwritten.is_empty() {
            return Some(Vec::new());
        }
        let used_later = self.used_later();
        // A buffer that is indexed by the iteration is too large to check each time.
        let mut stepping: HashSet<Var> = stmt.defined().iter().copied().collect();
        let mut indexed = false;
        stmt.walk(&mut |inner| match inner {
            Stmt::Let(var, expr @ Expr::Int(..)) if expr.mentioned().iter().any(|used| stepping.contains(used)) => {
                stepping.extend([*var])
            }
            _ => {}
        });
        stmt.places(&mut |place, _| {
            indexed |= overwritten.contains_key(&place.root)
                && place.atoms().filter_map(Atom::var).any(|index| stepping.contains(&index));
        });
        let looks_fresh = |(var, first): (&Var, &Access)| {
            matches!(first, Access::Store | Access::Modify) && !used_later.contains(var)
        };
        let ends_unchecked = stmt.may_exit();
        if !self.may_speculate
            || indexed
            || ends_unchecked
            || footprint.sums.is_empty()
            || !overwritten.iter().all(looks_fresh)
        {
            return None;
        }
        Some(overwritten.into_keys().collect())
    }

    pub(super) fn footprint(&self, stmt: &Stmt) -> Footprint {
        let locals = stmt.locals();
        let mut footprint = Footprint::default();
        let mut accesses: BTreeMap<Var, Vec<Access>> = BTreeMap::new();
        self.active_uses(stmt, &mut |var, access| accesses.entry(var).or_default().push(access));
        for (var, accesses) in accesses.into_iter().filter(|(var, _)| !locals.contains(var)) {
            if accesses.iter().all(|access| matches!(access, Access::Read | Access::Consume)) {
                footprint.inputs.insert(var);
            } else if accesses.iter().all(|access| *access == Access::Accumulate) {
                footprint.sums.insert(var);
            } else {
                footprint.overwritten.insert(var, accesses[0]);
            }
        }
        stmt.mentions(&mut |var| {
            footprint.has_data |= !locals.contains(&var) && !self.activity.has(var) && !self.vars.is_scalar(var)
        });
        footprint
    }

    /// Visits each use of an active variable that has a counterpart in the reverse of `stmt`.
    pub(super) fn active_uses(&self, stmt: &Stmt, visit: &mut impl FnMut(Var, Access)) {
        stmt.walk(&mut |stmt| {
            if !self.activity.acts(stmt) {
                return;
            }
            stmt.uses(&mut |used| match used {
                Use::Atom(&Atom::Var(var)) if self.activity.has(var) => visit(var, Access::Read),
                Use::Place(place, access) if self.activity.has(place.root) && access != Access::Inspect => {
                    visit(place.root, access)
                }
                _ => {}
            });
        });
    }
}
