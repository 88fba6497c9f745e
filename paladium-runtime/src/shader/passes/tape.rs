//! Works out how long a joint sweep's tape can get.

use std::collections::HashMap;

use paladium_ir::{Stmt, TapeOp, Var};

use crate::shader::program::Program;

/// What a program needs of its tape, which is a stack with one scalar in each slot.
#[derive(Clone, Copy)]
pub struct Tape {
    /// The most slots that it ever uses, which saturates if its loops have no bounds.
    pub slots: u64,
    /// How many 32-bit words a slot has.
    pub words: usize,
}

/// `turns` has the most iterations of each counted loop, by its counter.
pub fn measure(program: &Program, turns: &HashMap<Var, u64>) -> Tape {
    let mut words = 1;
    for stmt in &program.body {
        stmt.walk(&mut |stmt| {
            if let Stmt::Tape(TapeOp::Push(values)) = stmt {
                words = values.iter().map(|&value| program.number_of(value).words()).fold(words, usize::max);
            }
        });
    }
    Tape { slots: usage(&program.body, turns).peak, words }
}

/// Upper bounds on a block's use of the tape, from the height at which it starts.
#[derive(Default)]
struct Usage {
    left: u64,
    peak: u64,
}

fn usage(block: &[Stmt], turns: &HashMap<Var, u64>) -> Usage {
    let mut whole = Usage::default();
    for stmt in block {
        let inner = stmt.blocks().map(|inner| usage(inner, turns));
        let once = inner.fold(Usage::default(), |a, b| Usage { left: a.left.max(b.left), peak: a.peak.max(b.peak) });
        let repeated = |turns: u64| Usage {
            left: once.left.saturating_mul(turns),
            peak: once.left.saturating_mul(turns.saturating_sub(1)).saturating_add(once.peak),
        };
        let own = match stmt {
            Stmt::Tape(TapeOp::Push(values)) => Usage { left: values.len() as u64, peak: values.len() as u64 },
            Stmt::For(counted) => repeated(turns.get(&counted.counter).copied().unwrap_or(u64::MAX)),
            Stmt::Loop(_) => repeated(u64::MAX),
            _ => repeated(1),
        };
        whole.peak = whole.peak.max(whole.left.saturating_add(own.peak));
        whole.left = whole.left.saturating_add(own.left);
    }
    // A block that marks the tape reverses all that it records.
    if block.iter().any(|stmt| matches!(stmt, Stmt::Tape(TapeOp::Mark(_)))) {
        whole.left = 0;
    }
    whole
}
