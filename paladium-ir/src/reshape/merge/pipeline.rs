//! Which items each stage of a run reads and writes, how far each loop lags, and what that has been guessed from.

use crate::{Atom, Block, Comparison, Expr, IntOp, Place, Ty, Var, Vars};

/// An index or a length.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Position {
    /// This constant.
    Start(i128),
    /// The count of the first loop, plus this.
    End(i128),
}

impl Position {
    pub fn plus(self, distance: i128) -> Position {
        match self {
            Position::Start(at) => Position::Start(at + distance),
            Position::End(at) => Position::End(at + distance),
        }
    }

    pub fn distance(self) -> i128 {
        let (Position::Start(at) | Position::End(at)) = self;
        at
    }
}

/// That `position` compares so with `atom`.
#[derive(Clone, Copy, PartialEq)]
pub struct Guess {
    pub position: Position,
    pub comparison: Comparison,
    pub atom: Atom,
}

/// A read or a write of a sequence that the run writes.
#[derive(Clone, Copy)]
pub struct Touch {
    pub stage: usize,
    pub sequence: usize,
    /// The item, or in a loop the first and the last.
    pub items: (Position, Position),
    pub writes: bool,
}

pub struct Stage {
    /// The counter and the count, if it is a loop.
    pub range: Option<(Var, i128)>,
    /// The merged loop's time, less this, is that counter.
    pub lag: i128,
    pub body: Block,
    /// For each statement, its position in [`Pipeline::touches`].
    pub touches: Vec<Option<usize>>,
}

pub struct Pipeline {
    /// The count of the first loop.
    pub count: Atom,
    pub sequences: Vec<Place>,
    pub stages: Vec<Stage>,
    /// In order.
    pub touches: Vec<Touch>,
    pub guesses: Vec<Guess>,
    /// For each sequence, the length that it needs.
    pub lengths: Vec<Position>,
}

impl Pipeline {
    /// The distance from the merged loop's time to the item of a touch, if that is in a loop.
    pub fn lead(&self, touch: usize) -> Option<i128> {
        let Touch { stage, items: (first, _), .. } = self.touches[touch];
        self.stages[stage].range.map(|_| first.distance() - self.stages[stage].lag)
    }

    /// The writes of `sequence` that come before the touch `end`, from the last.
    pub fn writers(&self, sequence: usize, end: usize) -> impl Iterator<Item = usize> {
        (0..end).rev().filter(move |&at| self.touches[at].writes && self.touches[at].sequence == sequence)
    }

    /// The last of those that is in a loop.
    pub fn producer(&self, sequence: usize, end: usize) -> Option<usize> {
        self.writers(sequence, end).find(|&at| self.lead(at).is_some())
    }

    /// Each read in a loop, with its producer.
    pub fn flows(&self) -> impl Iterator<Item = (usize, Option<usize>)> {
        let reads = (0..self.touches.len()).filter(|&at| !self.touches[at].writes && self.lead(at).is_some());
        reads.map(|at| (at, self.producer(self.touches[at].sequence, at)))
    }

    /// Whether one loop reads what another has written.
    pub fn hands_on(&self) -> bool {
        self.flows()
            .any(|(read, write)| write.is_some_and(|write| self.touches[write].stage != self.touches[read].stage))
    }

    /// Whether a loop reads what a sequence held before the run.
    pub fn updates_in_place(&self) -> bool {
        self.flows().any(|(_, write)| write.is_none())
    }

    /// Appends the test of all the guesses, and that the count is at least `shortest`.
    pub fn test(&self, vars: &mut Vars, shortest: i128, out: &mut Block) -> Atom {
        let mut guesses = self.guesses.clone();
        for (sequence, &position) in self.sequences.iter().zip(&self.lengths) {
            let atom = vars.define(out, Ty::USIZE, Expr::Len(sequence.clone())).into();
            guesses.push(Guess { position, comparison: Comparison::LessOrEqual, atom });
        }
        let is_long = Expr::Compare(Comparison::LessOrEqual, Atom::Int(shortest, Ty::USIZE), self.count);
        let mut all = vars.define(out, Ty::BOOL, is_long);
        for Guess { position, comparison, atom } in guesses {
            let (left, right) = match position {
                Position::Start(at) => (Atom::Int(at, Ty::USIZE), atom),
                Position::End(at) => (shifted(vars, self.count, at.max(0), out), shifted(vars, atom, -at.min(0), out)),
            };
            let holds = vars.define(out, Ty::BOOL, Expr::Compare(comparison, left, right));
            all = vars.define(out, Ty::BOOL, Expr::Int(IntOp::Min, all.into(), holds.into()));
        }
        all.into()
    }
}

/// `index + distance`.
pub fn shifted(vars: &mut Vars, index: Atom, distance: i128, out: &mut Block) -> Atom {
    let op = if distance < 0 { IntOp::Sub } else { IntOp::Add };
    if distance == 0 {
        index
    } else {
        vars.define(out, Ty::USIZE, Expr::Int(op, index, Atom::Int(distance.abs(), Ty::USIZE))).into()
    }
}
