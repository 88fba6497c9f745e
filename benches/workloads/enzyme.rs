//! Builds the C++ programs in `benches/enzyme`, and runs them as contenders.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::program::Program;
use crate::workload::Inputs;
use crate::{Result, machine};

const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/enzyme");
/// What every program depends on, beside its own `.cpp`.
const SHARED_SOURCES: [&str; 5] = ["driver.h", "heap.cpp", "logsumexp.h", "enzyme-cc", "install"];

/// How a program is compiled.
#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Exact,
    /// With `-ffast-math`, and glibc's vector `exp`, `log` and the rest.
    FastMath,
}

impl Mode {
    pub const ALL: [Self; 2] = [Self::Exact, Self::FastMath];

    /// The flags for `clang -cc1`, which needs `-ffast-math` spelt out, and those for the link.
    fn flags(self) -> (&'static str, &'static str) {
        match self {
            Self::Exact => ("", ""),
            Self::FastMath => (
                "-ffast-math -ffinite-math-only -funsafe-math-optimizations -fapprox-func \
                 -fno-signed-zeros -freciprocal-math -ffp-contract=fast -menable-no-infs \
                 -menable-no-nans -mreassociate",
                "-ffast-math -fveclib=libmvec -lmvec",
            ),
        }
    }
}

/// What `benches/enzyme/install` set up.
pub struct Toolchain {
    prefix: PathBuf,
}

impl Toolchain {
    /// Looks where the install script puts it.
    pub fn find() -> Result<Self> {
        let setting = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let cache = setting("XDG_CACHE_HOME").or_else(|| Some(setting("HOME")?.join(".cache")));
        let prefix = setting("PALADIUM_ENZYME_ENV")
            .or_else(|| Some(cache?.join("paladium/enzyme")))
            .ok_or("neither PALADIUM_ENZYME_ENV nor HOME is set")?;
        let toolchain = Self { prefix };
        let mut wheel = toolchain.command(toolchain.python())?;
        wheel.args(["-c", "import importlib.metadata as m; m.version('enzyme-ad')"]);
        if !succeeds(&mut wheel) {
            return Err(format!("it is not installed in {}", toolchain.prefix.display()).into());
        }
        if !succeeds(toolchain.command("clang++-22".into())?.arg("--version")) {
            return Err("clang++-22 is not on PATH".into());
        }
        Ok(toolchain)
    }

    /// Builds a workload in every mode, unless its sources, flags and CPU are those of last time.
    pub fn build_if_stale(&self, name: &str) -> Result<()> {
        let source = format!("{name}.cpp");
        for mode in Mode::ALL {
            let mut hasher = DefaultHasher::new();
            (mode.flags(), machine::cpu_name()).hash(&mut hasher);
            for file in SHARED_SOURCES.into_iter().chain([source.as_str()]) {
                fs::read(Path::new(SOURCES).join(file))?.hash(&mut hasher);
            }
            let fingerprint = hasher.finish().to_string();
            let program = program(name, mode);
            let stamp = program.with_extension("fingerprint");
            if program.exists() && fs::read_to_string(&stamp).is_ok_and(|old| old == fingerprint) {
                continue;
            }

            eprintln!("building {}", program.display());
            fs::create_dir_all(programs())?;
            let (compile, link) = mode.flags();
            let output = self
                .command(self.python())?
                .args(["enzyme-cc", &source].map(|file| Path::new(SOURCES).join(file)))
                .arg(&program)
                .args(compile.split_whitespace())
                .env("LINK", link)
                .output()?;
            if !output.status.success() {
                let log = String::from_utf8_lossy(&output.stderr);
                return Err(format!("enzyme-cc could not build {source}:\n{log}").into());
            }
            fs::write(stamp, fingerprint)?;
        }
        Ok(())
    }

    /// Starts a program that has been built, and sends it the inputs.
    pub fn start(&self, name: &str, mode: Mode, inputs: &Inputs) -> Result<Program> {
        Program::start(&mut Command::new(program(name, mode)), inputs)
    }

    /// Starts JAX, which comes with Enzyme's wheel. A recursion on integers has no form in whole arrays.
    pub fn start_jax(&self, name: &str, inputs: &Inputs) -> Result<Option<Program>> {
        let script = Path::new(SOURCES).join("../jax/workloads.py");
        (name != "det").then(|| Program::start(Command::new(self.python()).arg(script).arg(name), inputs)).transpose()
    }

    fn python(&self) -> PathBuf {
        self.prefix.join("bin/python")
    }

    /// A command that finds the environment's own clang first.
    fn command(&self, program: PathBuf) -> Result<Command> {
        let path = env::var_os("PATH").unwrap_or_default();
        let path = [self.prefix.join("bin")].into_iter().chain(env::split_paths(&path));
        let mut command = Command::new(program);
        command.env("PATH", env::join_paths(path)?);
        Ok(command)
    }
}

fn succeeds(command: &mut Command) -> bool {
    command.output().is_ok_and(|output| output.status.success())
}

fn programs() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("enzyme")
}

fn program(name: &str, mode: Mode) -> PathBuf {
    programs().join(match mode {
        Mode::Exact => name.to_owned(),
        Mode::FastMath => format!("{name}-fast-math"),
    })
}
