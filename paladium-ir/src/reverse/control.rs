//! The reverse of branches and loops: the same path, backwards.

use super::frame::{Iteration, Keeping};
use super::{Fate, Pair, Reverser};
use crate::{Atom, Block, Expr, For, IntOp, Stmt, Ty, Var};

impl<'a> Reverser<'a> {
    /// Appends the reverse of the open block's current statement to `out`, and returns its forward sweep.
    /// `is_whole` says that the block has no further statements behind an exit.
    pub(super) fn statement(&mut self, stmt: &'a Stmt, is_whole: bool, out: &mut Block) -> Block {
        if !self.activity.acts_in(std::slice::from_ref(stmt)) {
            return vec![stmt.clone()];
        }
        if self.frame().keeping == Keeping::Scope
            && is_whole
            && self.fuses
            && let Some(forward) = self.fuse(stmt, out)
        {
            self.note(stmt, |_| Fate::Fused);
            return forward;
        }
        let is_marked = matches!(stmt, Stmt::For(counted) if self.vars.checkpoints.contains(&counted.counter));
        match (self.checkpoints && is_marked).then(|| self.checkpointed(stmt, out)) {
            Some(Ok(forward)) => {
                self.note(stmt, |_| Fate::Checkpointed);
                return forward;
            }
            Some(Err(why)) => self.note(stmt, |_| Fate::Taped(why)),
            None => self.note(stmt, |this| Fate::Taped(this.why_taped(stmt))),
        }
        self.taped(stmt, out)
    }

    /// Like [`Reverser::statement`], with the reverse always left for later.
    pub(super) fn taped(&mut self, stmt: &'a Stmt, out: &mut Block) -> Block {
        match stmt {
            Stmt::If(condition, then, otherwise) => {
                let keeping = self.branch_keeping();
                let [then, otherwise] = [then, otherwise].map(|block| self.block(block, keeping, None));
                if !then.backward.is_empty() || !otherwise.backward.is_empty() {
                    out.push(Stmt::If(self.recall(*condition), then.backward, otherwise.backward));
                }
                vec![Stmt::If(*condition, then.forward, otherwise.forward)]
            }
            Stmt::Scope(label, body) => {
                let keeping = self.branch_keeping();
                let body = self.block(body, keeping, None);
                out.extend(body.backward);
                vec![Stmt::Scope(*label, body.forward)]
            }
            Stmt::Loop(body) => {
                let body = self.block(body, Keeping::Tape, Some(Iteration::Other));
                let counter = self.vars.add(Ty::USIZE);
                self.count_trips(body, counter, 0, out, Stmt::Loop)
            }
            Stmt::For(counted) => self.sparse(counted, out).unwrap_or_else(|| self.counted(counted, out)),
            Stmt::Call(call) => self.call(call, out),
            _ => {
                self.adjoint(stmt, out);
                vec![stmt.clone()]
            }
        }
    }

    fn counted(&mut self, counted: &'a For, out: &mut Block) -> Block {
        let counter = self.vars.twin(counted.counter);
        let iteration = Some(Iteration::Counted(counted, counter));
        let rebuild = |body| Stmt::counted(counted.counter, counted.count, body);
        if counted.body.iter().any(Stmt::may_exit) {
            let body = self.block(&counted.body, Keeping::Tape, iteration);
            return self.count_trips(body, counter, 0, out, rebuild);
        }
        let count = self.recall(counted.count);
        self.open(counted.body.iter().collect(), Keeping::Tape, iteration);
        let body = self.statements(&[]);
        let mut closed = self.close(body, Some(count));
        out.append(&mut closed.before.backward);
        out.push(Stmt::counted_down(counter, count, closed.body.backward));
        closed.before.forward.push(rebuild(closed.body.forward));
        closed.before.forward
    }

    /// Reverses as many iterations as have reached position `at` of the body.
    fn count_trips(
        &mut self,
        mut body: Pair,
        counter: Var,
        at: usize,
        out: &mut Block,
        rebuild: impl FnOnce(Block) -> Stmt,
    ) -> Block {
        let trips = self.vars.add_mutable("trips", Ty::USIZE);
        let mut raise = Block::new();
        let so_far = self.vars.define(&mut raise, Ty::USIZE, Expr::Read(trips.into()));
        let raised = self.vars.define(&mut raise, Ty::USIZE, Expr::Int(IntOp::Add, so_far.into(), Atom::index(1)));
        raise.push(Stmt::Store(trips.into(), raised.into()));
        body.forward.splice(at..at, raise);

        let count = self.final_value(trips, out);
        out.push(Stmt::counted_down(counter, count, body.backward));
        vec![Stmt::Let(trips, Expr::Atom(Atom::index(0))), rebuild(body.forward)]
    }

    /// Reverses a loop whose body only matters when it takes a final branch, by recording just those iterations.
    fn sparse(&mut self, counted: &'a For, out: &mut Block) -> Option<Block> {
        let [before @ .., last @ Stmt::If(condition, then, otherwise)] = counted.body.as_slice() else {
            return None;
        };
        let flipped = !self.activity.acts_in(then);
        let (taken, skipped) = if flipped { (otherwise, then) } else { (then, otherwise) };
        if self.activity.acts_in(skipped) || last.may_exit() || !before.iter().all(|stmt| matches!(stmt, Stmt::Let(..)))
        {
            return None;
        }
        self.open(counted.body.iter().collect(), Keeping::Tape, Some(Iteration::Counted(counted, counted.counter)));
        let is_free = self.saves_for(*condition) == Some(0);
        self.frames.pop();
        if is_free {
            return None;
        }

        self.open(before.iter().chain(taken).collect(), Keeping::Tape, Some(Iteration::Sparse(counted)));
        let body = self.statements(&[]);
        let body = self.close(body, None).body;
        let counter = self.vars.add(Ty::USIZE);
        Some(self.count_trips(body, counter, before.len(), out, |mut body| {
            let (taken, skipped) = (body.split_off(before.len()), skipped.clone());
            body.push(if flipped {
                Stmt::If(*condition, skipped, taken)
            } else {
                Stmt::If(*condition, taken, skipped)
            });
            Stmt::counted(counted.counter, counted.count, body)
        }))
    }
}
