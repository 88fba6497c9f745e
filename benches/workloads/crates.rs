//! Builds the program in `benches/crates`, which runs the workloads with other Rust crates.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Result;
use crate::program::Program;
use crate::report::Role;
use crate::workload::Inputs;

/// The program, built for this CPU.
pub struct Crates(PathBuf);

impl Crates {
    /// Has Cargo build it, if anything has changed.
    pub fn build() -> Result<Self> {
        let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("crates");
        let status = Command::new(env!("CARGO"))
            .args(["build", "--quiet", "--release", "--locked", "--target-dir"])
            .arg(&target)
            .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/benches/crates"))
            .env("RUSTFLAGS", "-C target-cpu=native")
            .status()?;
        if status.success() { Ok(Self(target.join("release/crates"))) } else { Err("they do not build".into()) }
    }

    /// Starts it once for each way that the crates have to differentiate a workload.
    pub fn start(&self, name: &str, inputs: &Inputs) -> Result<Vec<(Role, Program)>> {
        let tapes = ["reverse", "echidna", "echidna-replay"].map(|method| (Role::Tapes, method));
        let tapes = tapes.into_iter().filter(|_| name != "ba");
        let duals = ["formula", "ba"].contains(&name).then_some((Role::Duals, "num-dual"));
        let start = |(role, method)| Ok((role, Program::start(Command::new(&self.0).args([method, name]), inputs)?));
        tapes.chain(duals).map(start).collect()
    }
}
