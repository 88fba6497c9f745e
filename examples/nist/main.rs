//! Fits NIST's nonlinear regression problems with Levenberg-Marquardt and Paladium's Jacobians.
//!
//! `cargo run --release --example nist -- DIR` reads the `.dat` files of the Statistical Reference Datasets in `DIR`,
//! and fits each from both of its starting points. It prints how many digits of the worst parameter, and of the worst
//! standard deviation, agree with the certified values. The last line counts the fits by their parameters.

mod dataset;
mod fit;
mod models;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use dataset::Dataset;
use models::Model;

/// How many digits the certified values have.
const CERTIFIED_DIGITS: f64 = 11.0;

/// How many of them a fit must reach.
const GOAL: f64 = 6.0;

struct Problem {
    name: String,
    dataset: Dataset,
    model: &'static Model,
}

fn main() -> ExitCode {
    let arguments: Vec<PathBuf> = env::args_os().skip(1).map(PathBuf::from).collect();
    let outcome = match &arguments[..] {
        [folder] => load_all(folder).and_then(|problems| report(&problems).map_err(|error| error.to_string())),
        _ => Err("usage: cargo run --release --example nist -- DIR, where DIR holds NIST's .dat files".to_owned()),
    };
    outcome.map_or_else(
        |message| {
            eprintln!("{message}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

/// Every problem in `folder`, by name, or a line for each file that cannot be read.
fn load_all(folder: &Path) -> Result<Vec<Problem>, String> {
    let entries = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = entries.map_err(|error| format!("{}: {error}", folder.display()))?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("dat")));
    paths.sort();
    if paths.is_empty() {
        return Err(format!("{}: there are no .dat files here", folder.display()));
    }
    let mut errors = Vec::new();
    let problems = paths.iter().filter_map(|path| load(path).map_err(|error| errors.push(error)).ok()).collect();
    if errors.is_empty() { Ok(problems) } else { Err(errors.join("\n")) }
}

fn load(path: &Path) -> Result<Problem, String> {
    let bytes = fs::read(path).map_err(|error| format!("{}: {error}", path.display()))?;
    let locate = |dataset::Error { line, message }| format!("{}:{line}: {message}", path.display());
    let dataset = Dataset::parse(&String::from_utf8_lossy(&bytes)).map_err(locate)?;
    let model = Model::of(&dataset).map_err(locate)?;
    Ok(Problem { name: path.file_stem().unwrap_or_default().display().to_string(), dataset, model })
}

fn report(problems: &[Problem]) -> io::Result<()> {
    let mut out = io::stdout().lock();
    let (mut agreeing, mut fits) = (0, 0);
    writeln!(out, "problem   start  evaluations  digits: parameters  deviations")?;
    for Problem { name, dataset, model } in problems {
        for (number, start) in (1..).zip(&dataset.starts) {
            let fit = fit::least_squares(model, dataset, start);
            let [parameters, deviations] =
                [digits(&fit.parameters, &dataset.certified), digits(&fit.deviations, &dataset.deviations)];
            let (evaluations, note) = (fit.evaluations, if parameters < GOAL { "  missed" } else { "" });
            writeln!(out, "{name:<10}{number:>5}{evaluations:>13}{parameters:>20.1}{deviations:>12.1}{note}")?;
            agreeing += usize::from(parameters >= GOAL);
            fits += 1;
        }
    }
    writeln!(out, "{agreeing} of {fits} fits agree to {GOAL} digits")
}

/// The log relative error of the worst estimate, rounded down to a tenth. A NaN has no digits right.
fn digits(estimates: &[f64], certified: &[f64]) -> f64 {
    let of_one = |(estimate, certified): (&f64, &f64)| {
        let error = if *certified == 0.0 { estimate.abs() } else { (estimate / certified - 1.0).abs() };
        if error < 1.0 { (-10.0 * error.log10()).floor() / 10.0 } else { 0.0 }
    };
    estimates.iter().zip(certified).map(of_one).fold(CERTIFIED_DIGITS, f64::min)
}

#[cfg(test)]
mod tests {
    use super::digits;

    #[test]
    fn the_worst_estimate_gives_the_digits() {
        assert_eq!(digits(&[2.0, 5.000_01], &[2.0, 5.0]), 5.6);
        assert_eq!(digits(&[2.0], &[2.0]), 11.0);
        assert_eq!(digits(&[2.0, f64::NAN], &[2.0, 5.0]), 0.0);
        assert_eq!(digits(&[-2.0], &[2.0]), 0.0);
    }
}
