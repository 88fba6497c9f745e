//! Holds the derivatives of random programs to an oracle. `docs/architecture.md` describes it.

mod batch;
mod generate;
mod shrink;

use std::error::Error;
use std::ops::Range;
use std::process::ExitCode;

use batch::{CALLS, Package};
use generate::{Recipe, for_paladium};
use random::seed;

const USAGE: &str =
    "usage: random FIRST..END [--size OPERATIONS] [--profile lanes|dev|release] [--no-shrink] [--print]";

/// How many programs cargo is given at a time.
const BATCH: usize = 8;

struct Options {
    seeds: Range<u64>,
    size: usize,
    profile: String,
    shrinks: bool,
    only_prints: bool,
}

impl Options {
    fn parse(mut arguments: impl Iterator<Item = String>) -> Option<Options> {
        let range = arguments.next()?;
        let (first, end) = range.split_once("..")?;
        let seeds = first.parse().ok()?..end.parse().ok()?;
        let mut options = Options { seeds, size: 100, profile: "lanes".into(), shrinks: true, only_prints: false };
        while let Some(flag) = arguments.next() {
            match flag.as_str() {
                "--size" => options.size = arguments.next()?.parse().ok()?,
                "--profile" => options.profile = arguments.next()?,
                "--no-shrink" => options.shrinks = false,
                "--print" => options.only_prints = true,
                _ => return None,
            }
        }
        Some(options)
    }
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let options = Options::parse(std::env::args().skip(1)).ok_or(USAGE)?;
    let recipe = |seed| Recipe { seed, size: options.size, cuts: Default::default() };
    let recipes: Vec<Recipe> = options.seeds.clone().map(recipe).collect();
    if options.only_prints {
        recipes.iter().for_each(|recipe| println!("// {}{}", recipe.seed, for_paladium(&recipe.program().text)));
        return Ok(ExitCode::SUCCESS);
    }

    let package = Package::new(&options.profile)?;
    let (mut right, mut points, mut unjudged, mut faulty) = (0, 0, 0, 0);
    for batch in recipes.chunks(BATCH) {
        let programs: Vec<String> = batch.iter().map(|recipe| recipe.program().text).collect();
        for (recipe, verdict) in batch.iter().zip(package.try_all(&programs, &CALLS)?) {
            match verdict {
                Ok(0) => unjudged += 1,
                Ok(judged) => (right, points) = (right + 1, points + judged),
                Err(fault) => {
                    faulty += 1;
                    let found = (recipe.clone(), fault);
                    let (recipe, fault) =
                        if options.shrinks { shrink::shrink(&package, found.0, found.1)? } else { found };
                    let source = format!("use scaffold::subject::*;\n{}", for_paladium(&recipe.program().text));
                    let path = package.write(&format!("faults/{}.rs", recipe.seed), &source)?;
                    println!("{}: {}\n{}", path.display(), fault.kind, fault.details);
                    print!("{}", if options.shrinks { &source } else { "" });
                }
            }
        }
        println!("{right} programs right at {points} points, {unjudged} with no point to judge, {faulty} faulty");
    }
    Ok(if faulty == 0 && right > unjudged { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
