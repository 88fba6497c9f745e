//! What becomes of each loop in the joint sweep, and why.

use super::Reverser;
use super::frame::Keeping;
use crate::{Label, Stmt, Var};

/// Names a loop of a function in all that is made from it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LoopId {
    /// A counted loop, by its counter.
    Counter(Var),
    /// Any other, by the innermost scope that it leaves.
    Exit(Label),
}

/// How a loop is reversed.
#[derive(Clone, Debug, PartialEq)]
pub enum Fate {
    /// Each iteration is reversed at once.
    Fused,
    /// It runs again, a segment at a time.
    Checkpointed,
    /// It is reversed afterwards, for this reason.
    Taped(String),
}

impl Stmt {
    /// The name of this loop, if it is one that ends.
    pub fn loop_id(&self) -> Option<LoopId> {
        let (mut inside, mut innermost) = (Vec::new(), None);
        match self {
            Stmt::For(counted) => return Some(LoopId::Counter(counted.counter)),
            Stmt::Loop(_) => self.walk(&mut |stmt| match stmt {
                Stmt::Scope(label, _) => inside.push(*label),
                Stmt::Break(label, _) if !inside.contains(label) => innermost = innermost.max(Some(label.0)),
                _ => {}
            }),
            _ => {}
        }
        innermost.map(|label| LoopId::Exit(Label(label)))
    }
}

impl Reverser<'_> {
    /// Notes what becomes of `stmt`, if it is a loop.
    pub(super) fn note(&mut self, stmt: &Stmt, fate: impl FnOnce(&Self) -> Fate) {
        if let Some(id) = stmt.loop_id() {
            self.fates.insert(id, fate(self));
        }
    }

    /// Why the open block's current statement, a loop, is not fused.
    pub(super) fn why_taped(&self, stmt: &Stmt) -> String {
        let footprint = self.footprint(stmt);
        let mut written =
            footprint.overwritten.keys().chain(footprint.sums.iter().filter(|&&sum| !self.vars.is_float(sum)));
        let keeping = self.frames.last().map(|frame| frame.keeping);
        match written.next() {
            _ if keeping == Some(Keeping::Tape) => "the code around it is".into(),
            Some(&var) => format!("it writes {}, which is not just a sum of floats", self.describe(var)),
            None if stmt.may_exit() => "it may be left early".into(),
            None if keeping == Some(Keeping::Variables) => "it is in a branch that is reversed afterwards".into(),
            None => "the adjoint of its sum is not known before it runs".into(),
        }
    }

    /// What to call `var` in a message.
    pub(super) fn describe(&self, var: Var) -> String {
        self.vars[var].name.as_ref().map_or("a temporary".into(), |name| format!("`{name}`"))
    }
}
