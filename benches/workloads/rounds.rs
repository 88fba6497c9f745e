//! Times one workload: every contender takes its turn in each round, and its best turn counts.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use crate::contender::{self, Contender};
use crate::enzyme::Mode;
use crate::report::{Role, Row};
use crate::workload::{Random, Workload};
use crate::{Peers, Result, agreement, heap};

/// A turn is long enough for the clock, and short enough to fit between interruptions.
const TURN_SECONDS: f64 = 0.002;
/// A contender drops out once it has had this long, and its fewest turns.
const SHARE: Duration = Duration::from_millis(200);
const FEWEST_TURNS: usize = 5;

struct Entrant<'a> {
    role: Role,
    contender: Box<dyn Contender + 'a>,
    /// Seconds for one call.
    best: f64,
    turns: usize,
    spent: Duration,
}

impl Entrant<'_> {
    fn has_turns_left(&self) -> bool {
        self.turns < FEWEST_TURNS || self.spent < SHARE
    }

    /// Returns the value that it computed.
    fn take_turn(&mut self, gradient: &mut [f64]) -> Result<f64> {
        let (start, calls) = (Instant::now(), (TURN_SECONDS / self.best).clamp(1.0, 1e6) as u64);
        // An entry that is skipped or added to, and not overwritten, stays NaN.
        gradient.fill(f64::NAN);
        let run = self.contender.run(calls, gradient)?;
        self.best = self.best.min(run.seconds / calls as f64);
        // The first turn also waits for a program to start.
        self.spent += if self.turns == 0 { Duration::ZERO } else { start.elapsed() };
        self.turns += 1;
        Ok(run.value)
    }
}

/// Times `W`, and fails if any turn's result differs from the others.
pub fn measure<W: Workload>(scale: f64, peers: &Peers) -> Result<Row> {
    let inputs = W::inputs(scale, &mut Random::seeded());
    let mut expected = vec![0.0; W::derivatives(&inputs)];
    let mut gradient = expected.clone();
    let (expected_value, _) = (W::function(&inputs), W::by_hand(&inputs, &mut expected));
    let mut bytes = (heap::peak_bytes(|| W::paladium(&inputs, &mut gradient)), None);

    let mut contenders = vec![(Role::Function, contender::local(&inputs, |inputs, _| W::function(inputs)))];
    contenders.extend(contender::by_hand::<W>(&inputs).into_iter().map(|build| (Role::ByHand, build)));
    contenders.push((Role::Paladium, contender::local(&inputs, W::paladium)));
    if let Some(fast_math) = W::FAST_MATH {
        contenders.push((Role::FastMath, contender::local(&inputs, fast_math)));
    }
    let mut programs = Vec::new();
    if let Some(toolchain) = &peers.toolchain {
        let mut exact = toolchain.start(W::NAME, Mode::Exact, &inputs)?;
        bytes.1 = Some(exact.peak_bytes()?);
        programs.push((Role::Enzyme, exact));
        programs.push((Role::EnzymeFastMath, toolchain.start(W::NAME, Mode::FastMath, &inputs)?));
        if peers.has_jax {
            programs.extend(toolchain.start_jax(W::NAME, &inputs)?.map(|jax| (Role::Jax, jax)));
        }
    }
    if let Some(crates) = &peers.crates {
        programs.extend(crates.start(W::NAME, &inputs)?);
    }
    contenders.extend(programs.into_iter().map(|(role, program)| (role, Box::new(program) as _)));

    let enter = |(role, contender)| Entrant { role, contender, best: f64::INFINITY, turns: 0, spent: Duration::ZERO };
    let mut entrants: Vec<Entrant> = contenders.into_iter().map(enter).collect();
    while entrants.iter().any(Entrant::has_turns_left) {
        for entrant in entrants.iter_mut().filter(|entrant| entrant.has_turns_left()) {
            let value = entrant.take_turn(&mut gradient)?;
            if entrant.role != Role::Function {
                agreement::value(entrant.role.name(), value, expected_value, entrant.role == Role::Paladium)?;
                agreement::gradient(entrant.role.name(), &gradient, &expected, scale)?;
            }
        }
    }

    let mut seconds = HashMap::new();
    for Entrant { role, best, .. } in entrants {
        seconds.entry(role).and_modify(|other| *other = best.min(*other)).or_insert(best);
    }
    Ok(Row { name: W::NAME, seconds, bytes })
}
