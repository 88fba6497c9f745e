//! The command line.

use std::ops::Range;

use crate::generate::{Dialect, Recipe};
use crate::seed::Seed;

pub const USAGE: &str = "usage: random FIRST..END [--size LEAST..MOST] [--profile lanes|many|dev|release] \
                         [--kernels cpu,wgpu,cuda] [--no-shrink] [--print]";

/// The calls that a function is put through.
const CALLS: [&str; 4] = ["value_and_grad", "pullback", "jvp", "hvp"];

/// The size of the smallest body that the grammar has.
const SMALLEST: u64 = 13;

pub struct Options {
    pub seeds: Range<u64>,
    /// How many operations a program may have.
    sizes: Range<u64>,
    pub profile: String,
    /// If there are any, the programs are kernels, and run on these.
    pub devices: Vec<String>,
    pub shrinks: bool,
    pub only_prints: bool,
}

impl Options {
    pub fn parse(mut arguments: impl Iterator<Item = String>) -> Option<Options> {
        let mut options = Options {
            seeds: range(&arguments.next()?)?,
            sizes: SMALLEST..100,
            profile: "lanes".into(),
            devices: Vec::new(),
            shrinks: true,
            only_prints: false,
        };
        while let Some(flag) = arguments.next() {
            match flag.as_str() {
                "--size" => options.sizes = range(&arguments.next()?).filter(|sizes| sizes.start >= SMALLEST)?,
                "--profile" => options.profile = arguments.next()?,
                "--kernels" => options.devices = arguments.next()?.split(',').map(Into::into).collect(),
                "--no-shrink" => options.shrinks = false,
                "--print" => options.only_prints = true,
                _ => return None,
            }
        }
        options.devices.iter().all(|device| ["cpu", "wgpu", "cuda"].contains(&device.as_str())).then_some(options)
    }

    /// What each program is put through. A kernel's calls have the names of the devices.
    pub fn calls(&self) -> Vec<&str> {
        if self.devices.is_empty() { CALLS.into() } else { self.devices.iter().map(String::as_str).collect() }
    }

    /// Each doubling of the size is as likely as any other, and one function in eight is in `f32`.
    pub fn recipe(&self, seed: u64) -> Recipe {
        let (least, most) = (self.sizes.start as f64, self.sizes.end as f64);
        let size = (least * (most / least).powf(Seed(seed).at(1).uniform())) as usize;
        let dialect = match () {
            () if !self.devices.is_empty() => Dialect::Kernel,
            () if seed % 8 == 7 => Dialect::Single,
            () => Dialect::Double,
        };
        Recipe { seed, size, dialect, cuts: Default::default() }
    }
}

fn range(text: &str) -> Option<Range<u64>> {
    let (first, end) = text.split_once("..")?;
    Some(first.parse().ok()?..end.parse().ok()?)
}
