//! Times one workload: every contender takes its turn in each round, and its best turn counts.

use std::time::{Duration, Instant};

use crate::contender::{self, Contender};
use crate::enzyme::{Mode, Toolchain};
use crate::report::Row;
use crate::workload::{Random, Workload};
use crate::{Result, agreement};

/// A turn is long enough for the clock, and short enough to fit between interruptions.
const TURN_SECONDS: f64 = 0.002;
const TIME_PER_WORKLOAD: Duration = Duration::from_millis(2500);
const FEWEST_ROUNDS: usize = 5;

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Function,
    ByHand,
    Paladium,
    Enzyme(Mode),
}

struct Entrant<'a> {
    role: Role,
    contender: Box<dyn Contender + 'a>,
    /// Seconds for one call.
    best: f64,
}

impl Entrant<'_> {
    /// Returns the value that it computed.
    fn take_turn(&mut self, gradient: &mut [f64]) -> Result<f64> {
        let calls = (TURN_SECONDS / self.best).clamp(1.0, 1e6) as u64;
        // An entry that is skipped or added to, and not overwritten, stays NaN.
        gradient.fill(f64::NAN);
        let run = self.contender.run(calls, gradient)?;
        self.best = self.best.min(run.seconds / calls as f64);
        Ok(run.value)
    }
}

/// Times `W`, and fails if any turn's result differs from the others.
pub fn measure<W: Workload>(scale: f64, enzyme: Option<&Toolchain>) -> Result<Row> {
    let inputs = W::inputs(scale, &mut Random::seeded());
    let mut entrants = Vec::new();
    let mut enter = |role, contender| entrants.push(Entrant { role, contender, best: f64::INFINITY });
    enter(Role::Function, contender::local(&inputs, |inputs, _| W::function(inputs)));
    for build in contender::by_hand::<W>(&inputs) {
        enter(Role::ByHand, build);
    }
    if let Some(enzyme) = enzyme {
        for mode in Mode::ALL {
            enter(Role::Enzyme(mode), Box::new(enzyme.start(W::NAME, mode, &inputs)?));
        }
    }
    enter(Role::Paladium, contender::local(&inputs, W::paladium));

    let expected_value = W::function(&inputs);
    let mut expected = vec![0.0; W::derivatives(&inputs)];
    W::by_hand(&inputs, &mut expected);
    let mut gradient = expected.clone();

    let start = Instant::now();
    let mut rounds = 0;
    while rounds < FEWEST_ROUNDS || start.elapsed() < TIME_PER_WORKLOAD {
        for entrant in &mut entrants {
            let value = entrant.take_turn(&mut gradient)?;
            let who = match entrant.role {
                Role::Function => continue,
                Role::ByHand => "the hand-written gradient",
                Role::Enzyme(Mode::Exact) => "Enzyme",
                Role::Enzyme(Mode::FastMath) => "Enzyme with fast-math",
                Role::Paladium => "Paladium",
            };
            agreement::value(who, value, expected_value, entrant.role == Role::Paladium)?;
            agreement::gradient(who, &gradient, &expected)?;
        }
        rounds += 1;
    }

    let best = |role| {
        let builds = entrants.iter().filter(|entrant| entrant.role == role);
        builds.map(|entrant| entrant.best).fold(f64::INFINITY, f64::min)
    };
    Ok(Row {
        name: W::NAME,
        function: best(Role::Function),
        paladium: best(Role::Paladium),
        by_hand: best(Role::ByHand),
        enzyme: enzyme.map(|_| best(Role::Enzyme(Mode::Exact))),
        enzyme_fast_math: enzyme.map(|_| best(Role::Enzyme(Mode::FastMath))),
    })
}
