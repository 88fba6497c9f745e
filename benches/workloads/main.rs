//! Times Paladium's gradients beside hand-written ones, Enzyme's, JAX's and other crates'.
//!
//! ```text
//! benches/enzyme/install                              # once, for Enzyme and JAX
//! cargo bench --bench workloads                       # all workloads
//! cargo bench --bench workloads -- gmm ode --scale 10
//! cargo bench --bench workloads -- --quick            # without JAX and the crates
//! cargo bench --bench workloads -- --chart docs/performance.svg
//! cargo bench --bench workloads -- --hvp              # `hvp` against the gradient
//! ```

mod agreement;
mod chart;
mod contender;
mod crates;
mod enzyme;
mod heap;
mod hvp;
mod machine;
mod program;
mod report;
mod rounds;
mod targets;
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

use crates::Crates;
use enzyme::Toolchain;
use report::Row;
use workload::Workload;

type Result<T> = std::result::Result<T, Box<dyn Error>>;
type Entry = (&'static str, fn(f64, &Peers) -> Result<Row>, fn(f64) -> Result<()>);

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

/// The contenders in other processes.
struct Peers {
    toolchain: Option<Toolchain>,
    has_jax: bool,
    crates: Option<Crates>,
}

struct Options {
    workloads: Vec<Entry>,
    /// The work to do, as a multiple of the usual.
    scale: f64,
    /// Whether to time `hvp`.
    hvp: bool,
    /// Whether to leave out JAX and the crates.
    is_quick: bool,
    /// The file to draw in.
    chart: Option<String>,
}

fn options(mut arguments: impl Iterator<Item = String>) -> Result<Options> {
    let mut options = Options { workloads: Vec::new(), scale: 1.0, hvp: false, is_quick: false, chart: None };
    while let Some(argument) = arguments.next() {
        if argument == "--scale" {
            let scale = arguments.next().and_then(|scale| scale.parse().ok());
            options.scale = scale
                .filter(|scale: &f64| scale.is_finite() && *scale > 0.0)
                .ok_or("--scale takes a positive number, such as 0.1 or 10")?;
        } else if argument == "--hvp" {
            options.hvp = true;
        } else if argument == "--quick" {
            options.is_quick = true;
        } else if argument == "--chart" {
            options.chart = Some(arguments.next().ok_or("--chart takes the name of a file")?);
        } else if let Some(entry) = WORKLOADS.iter().find(|(name, ..)| *name == argument) {
            options.workloads.push(*entry);
        } else {
            let names = WORKLOADS.map(|(name, ..)| name).join(", ");
            return Err(format!(
                "`{argument}` is not `--scale FACTOR`, `--hvp`, `--quick`, `--chart FILE` or one of {names}"
            )
            .into());
        }
    }
    if options.workloads.is_empty() {
        options.workloads = WORKLOADS.to_vec();
    }
    Ok(options)
}

/// Sets up the peers that are installed, and says which are not.
fn peers(Options { workloads, is_quick, .. }: &Options) -> Result<Peers> {
    let toolchain = Toolchain::find()
        .inspect_err(|reason| eprintln!("Enzyme and JAX are left out: {reason}. benches/enzyme/install sets them up."))
        .ok();
    if let Some(toolchain) = &toolchain {
        workloads.iter().try_for_each(|(name, ..)| toolchain.build_if_stale(name))?;
    }
    let crates = (!is_quick).then(Crates::build);
    let crates =
        crates.and_then(|built| built.inspect_err(|reason| eprintln!("The crates are left out: {reason}.")).ok());
    Ok(Peers { toolchain, has_jax: !is_quick, crates })
}

fn run() -> Result<()> {
    let options = options(std::env::args().skip(1).filter(|argument| argument != "--bench"))?;
    if options.hvp {
        machine::keep_freed_memory();
        machine::pin_to_one_core();
        println!("{}, microseconds\n{:10}{:>12}{:>12}{:>8}", machine::cpu_name(), "", "gradient", "hvp", "ratio");
        return options.workloads.iter().try_for_each(|(.., measure)| measure(options.scale));
    }
    let peers = peers(&options)?;
    machine::keep_freed_memory();
    report::heading(&machine::cpu_name(), machine::pin_to_one_core(), options.scale);
    let mut rows = Vec::new();
    for (name, measure, _) in options.workloads {
        let row = measure(options.scale, &peers).map_err(|error| format!("{name}: {error}"))?;
        report::row(&row);
        rows.push(row);
    }
    targets::print(&rows);
    if let Some(file) = options.chart {
        std::fs::write(file, chart::svg(&rows))?;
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
