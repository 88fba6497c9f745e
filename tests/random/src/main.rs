//! Holds the derivatives of random programs to an oracle. `docs/architecture.md` describes it.

mod batch;
mod generate;
mod options;
mod shrink;

use std::error::Error;
use std::fmt;
use std::process::ExitCode;

use batch::{Fault, Package};
use generate::Recipe;
use options::{Options, USAGE};
use random::judge::REFUSED;
use random::seed;

/// How many programs are judged between two lines of progress.
const BATCH: usize = 200;

#[derive(Default)]
struct Tally {
    right: usize,
    points: usize,
    unjudged: usize,
    refused: usize,
    faulty: usize,
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Tally { right, points, unjudged, refused, faulty } = self;
        write!(f, "{right} programs right at {points} points, {unjudged} with no point to judge, ")?;
        if *refused > 0 {
            write!(f, "{refused} refused by a GPU, ")?;
        }
        write!(f, "{faulty} faulty")
    }
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let options = Options::parse(std::env::args().skip(1)).ok_or(USAGE)?;
    let recipes: Vec<Recipe> = options.seeds.clone().map(|seed| options.recipe(seed)).collect();
    if options.only_prints {
        recipes.iter().for_each(|recipe| println!("// {}\n{}", recipe.seed, recipe.program().for_paladium()));
        return Ok(ExitCode::SUCCESS);
    }

    let (package, mut tally) = (Package::new(&options.profile, &options.devices)?, Tally::default());
    for batch in recipes.chunks(BATCH) {
        let programs: Vec<_> = batch.iter().map(Recipe::program).collect();
        for (recipe, verdict) in batch.iter().zip(package.try_all(&programs, &options.calls())?) {
            match verdict {
                Ok(0) => tally.unjudged += 1,
                Ok(points) => (tally.right, tally.points) = (tally.right + 1, tally.points + points),
                Err(fault) if fault.kind == REFUSED => {
                    tally.refused += 1;
                    println!("seed {}: {}", recipe.seed, fault.details);
                }
                Err(fault) => {
                    tally.faulty += 1;
                    report(&package, &options, recipe.clone(), fault)?;
                }
            }
        }
        println!("up to seed {}: {tally}", batch[batch.len() - 1].seed);
    }
    Ok(if tally.faulty == 0 && tally.right > tally.unjudged + tally.refused {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

/// Prints a fault, and leaves its program in a file.
fn report(package: &Package, options: &Options, mut recipe: Recipe, mut fault: Fault) -> std::io::Result<()> {
    if options.shrinks {
        (recipe, fault) = shrink::shrink(package, &options.calls(), recipe, fault)?;
    }
    let source = recipe.program().for_paladium();
    let path = package.write(&format!("faults/{}.rs", recipe.seed), &source)?;
    println!("{}: {}\n{}", path.display(), fault.kind, fault.details);
    print!("{}", if options.shrinks { &source } else { "" });
    Ok(())
}
