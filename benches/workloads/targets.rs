//! The targets, and whether they are met.

use crate::report::{Role, Row};

/// Limits on the ratio of Paladium's figure to another.
struct Target {
    what: &'static str,
    ratio: fn(&Row) -> Option<f64>,
    /// The most that it may be on any workload, and as a geometric mean.
    each: f64,
    mean: Option<f64>,
}

const TARGETS: [Target; 6] = [
    Target { what: "time / by hand", ratio: |row| against(row, Role::ByHand), each: 1.25, mean: None },
    Target { what: "time / Enzyme", ratio: |row| against(row, Role::Enzyme), each: 1.05, mean: Some(1.0 / 2.0) },
    Target {
        what: "time / function, on gmm and llsq",
        ratio: |row| against(row, Role::Function).filter(|_| ["gmm", "llsq"].contains(&row.name)),
        each: 1.0,
        mean: None,
    },
    Target {
        what: "better mode / fastest peer",
        ratio: |row| Some(row.best(&[Role::Paladium, Role::FastMath])? / row.best(&Role::PEERS)?),
        each: 1.05,
        mean: Some(1.0 / 1.5),
    },
    Target {
        what: "time / tapes, on arrays",
        ratio: |row| against(row, Role::Tapes).filter(|_| row.name != "formula"),
        each: 1.0 / 20.0,
        mean: None,
    },
    Target {
        what: "peak memory / Enzyme",
        ratio: |row| Some(row.bytes.0 / row.bytes.1?).filter(|ratio| !ratio.is_nan()),
        each: 1.0,
        mean: None,
    },
];

fn against(row: &Row, role: Role) -> Option<f64> {
    Some(row.best(&[Role::Paladium])? / row.best(&[role])?)
}

/// Prints a table with a row for each target that has been measured.
pub fn print(rows: &[Row]) {
    println!("\n| ratio | limit on each | missed by | geometric mean |\n|---|---|---|---|");
    for Target { what, ratio, each, mean: limit } in TARGETS {
        let ratios: Vec<(&str, f64)> = rows.iter().filter_map(|row| Some((row.name, ratio(row)?))).collect();
        if ratios.is_empty() {
            continue;
        }
        let misses = ratios.iter().filter(|(_, ratio)| *ratio > each).map(|(name, ratio)| format!("{name} {ratio:.3}"));
        let misses = misses.reduce(|some, other| some + ", " + &other).unwrap_or("none".into());
        let mean = (ratios.iter().map(|(_, ratio)| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
        let verdict = |limit| format!(", {} the limit of {limit:.2}", if mean <= limit { "within" } else { "MISSING" });
        println!("| {what} | {each:.2} | {misses} | {mean:.3}{} |", limit.map(verdict).unwrap_or_default());
    }
}
