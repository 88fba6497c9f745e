//! Times Paladium's gradients beside hand-written ones and Enzyme's.
//!
//! ```text
//! benches/enzyme/install                              # once, for the Enzyme columns
//! cargo bench --bench workloads                       # all workloads
//! cargo bench --bench workloads -- gmm ode --scale 10
//! cargo bench --bench workloads -- --hvp              # `hvp` against the gradient
//! ```

mod agreement;
mod contender;
mod enzyme;
mod hvp;
mod machine;
mod report;
mod rounds;
mod workload;

mod ba;
mod det;
mod formula;
mod gmm;
mod llsq;
mod lse;
mod lstm;
mod ode;
mod rosenbrock;

use std::error::Error;
use std::process::ExitCode;

use enzyme::Toolchain;
use report::Row;
use workload::Workload;

type Result<T> = std::result::Result<T, Box<dyn Error>>;
type Entry = (&'static str, fn(f64, Option<&Toolchain>) -> Result<Row>, fn(f64) -> Result<()>);

const WORKLOADS: [Entry; 9] = [
    entry::<formula::Formula>(),
    entry::<rosenbrock::Rosenbrock>(),
    entry::<lse::Lse>(),
    entry::<llsq::Llsq>(),
    entry::<gmm::Gmm>(),
    entry::<ode::Ode>(),
    entry::<det::Det>(),
    entry::<lstm::Lstm>(),
    entry::<ba::Ba>(),
];

const fn entry<W: Workload>() -> Entry {
    (W::NAME, rounds::measure::<W>, hvp::measure::<W>)
}

struct Options {
    workloads: Vec<Entry>,
    /// The work to do, as a multiple of the usual.
    scale: f64,
    /// Whether to time `hvp`.
    hvp: bool,
}

fn options(mut arguments: impl Iterator<Item = String>) -> Result<Options> {
    let mut options = Options { workloads: Vec::new(), scale: 1.0, hvp: false };
    while let Some(argument) = arguments.next() {
        if argument == "--scale" {
            let scale = arguments.next().and_then(|scale| scale.parse().ok());
            options.scale = scale
                .filter(|scale: &f64| scale.is_finite() && *scale > 0.0)
                .ok_or("--scale takes a positive number, such as 0.1 or 10")?;
        } else if argument == "--hvp" {
            options.hvp = true;
        } else if let Some(entry) = WORKLOADS.iter().find(|(name, ..)| *name == argument) {
            options.workloads.push(*entry);
        } else {
            let names = WORKLOADS.map(|(name, ..)| name).join(", ");
            return Err(format!("`{argument}` is not `--scale FACTOR`, `--hvp` or one of {names}").into());
        }
    }
    if options.workloads.is_empty() {
        options.workloads = WORKLOADS.to_vec();
    }
    Ok(options)
}

fn run() -> Result<()> {
    let Options { workloads, scale, hvp } = options(std::env::args().skip(1).filter(|argument| argument != "--bench"))?;
    if hvp {
        machine::keep_freed_memory();
        machine::pin_to_one_core();
        println!("{}, microseconds\n{:10}{:>12}{:>12}{:>8}", machine::cpu_name(), "", "gradient", "hvp", "ratio");
        return workloads.iter().try_for_each(|(.., measure)| measure(scale));
    }
    let enzyme = Toolchain::find();
    if let Ok(enzyme) = &enzyme {
        for (name, ..) in &workloads {
            enzyme.build_if_stale(name)?;
        }
    }

    machine::keep_freed_memory();
    let core = machine::pin_to_one_core();
    report::heading(&machine::cpu_name(), core, scale);
    let mut rows = Vec::new();
    for (name, measure, _) in workloads {
        let row = measure(scale, enzyme.as_ref().ok()).map_err(|error| format!("{name}: {error}"))?;
        report::row(&row);
        rows.push(row);
    }
    report::summary(&rows);
    if let Err(reason) = enzyme {
        println!("Enzyme was not run: {reason}. benches/enzyme/install sets it up.");
    }
    Ok(())
}

fn main() -> ExitCode {
    // `cargo test --all-targets` runs this too, unoptimised and without the flag.
    if !std::env::args().any(|argument| argument == "--bench") {
        return ExitCode::SUCCESS;
    }
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
