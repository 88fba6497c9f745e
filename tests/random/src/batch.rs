//! Compiles programs through the real macro, in a package of their own under `target`, and runs them.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use crate::generate::{for_oracle, for_paladium};

/// The calls that a program can be put through.
pub const CALLS: [&str; 4] = ["value_and_grad", "pullback", "jvp", "hvp"];

/// How long a program may run.
const PATIENCE: Duration = Duration::from_secs(60);

/// What is wrong with a program.
pub struct Fault {
    /// What stays the same while it shrinks: one of [`CALLS`], or the start of rustc's first error.
    pub kind: String,
    pub details: String,
}

/// The number of points that a program was right at, or its fault.
pub type Verdict = Result<usize, Fault>;

pub struct Package {
    folder: PathBuf,
    profile: String,
}

impl Package {
    pub fn new(profile: &str) -> io::Result<Package> {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("this package is in `tests`");
        let package = Package { folder: root.join("target/random"), profile: profile.into() };
        let types = include_str!("../scaffold/types.txt");
        package.write(
            "Cargo.toml",
            &include_str!("../scaffold/manifest.toml").replace("$ROOT", &root.to_string_lossy()),
        )?;
        package.write("Cargo.lock", &fs::read_to_string(root.join("Cargo.lock"))?)?;
        package.write("src/lib.rs", include_str!("../scaffold/lib.rs"))?;
        package.write("src/subject.rs", &for_paladium(types))?;
        package.write("src/oracle.rs", &for_oracle(types))?;
        if !package.cargo().arg("--lib").status()?.success() {
            return Err(io::Error::other("Paladium or the scaffold does not compile"));
        }
        Ok(package)
    }

    /// Writes a file unless it has this text already, so that cargo does not build it again.
    pub fn write(&self, name: &str, text: &str) -> io::Result<PathBuf> {
        let path = self.folder.join(name);
        if fs::read_to_string(&path).ok().as_deref() != Some(text) {
            fs::create_dir_all(path.parent().expect("it is in the folder"))?;
            fs::write(&path, text)?;
        }
        Ok(path)
    }

    fn cargo(&self) -> Command {
        let mut cargo = Command::new(env!("CARGO"));
        cargo
            .args(["build", "--quiet", "--target-dir", "target", "--profile", &self.profile])
            .current_dir(&self.folder);
        cargo
    }

    fn executable(&self, number: usize) -> PathBuf {
        let folder = if self.profile == "dev" { "debug" } else { &self.profile };
        self.folder.join(format!("target/{folder}/p{number}{}", std::env::consts::EXE_SUFFIX))
    }

    /// Each program is a binary, so one that does not compile leaves the others alone.
    pub fn try_all(&self, programs: &[String], calls: &[&str]) -> io::Result<Vec<Verdict>> {
        let mut cargo = self.cargo();
        for (number, text) in programs.iter().enumerate() {
            let write = |file: &str, text: String| self.write(&format!("src/bin/p{number}/{file}.rs"), &text);
            write("main", format!("#![allow(warnings)]\nscaffold::compare!({});\n", calls.join(" ")))?;
            write("subject", format!("use scaffold::subject::*;\n{}", for_paladium(text)))?;
            write("oracle", format!("use scaffold::oracle::{{f64, *}};\n{}", for_oracle(text)))?;
            if self.executable(number).exists() {
                fs::remove_file(self.executable(number))?;
            }
            cargo.args(["--bin", &format!("p{number}")]);
        }
        let output = cargo.args(["--keep-going", "--message-format=short"]).output()?;
        let errors = String::from_utf8_lossy(&output.stderr).replace('\\', "/");
        let verdict = |number| {
            if self.executable(number).exists() { self.run(number) } else { Ok(Err(compile_fault(&errors, number))) }
        };
        (0..programs.len()).map(verdict).collect()
    }

    fn run(&self, number: usize) -> io::Result<Verdict> {
        let (mut command, start) = (Command::new(self.executable(number)), Instant::now());
        let mut child = command.env("RUST_BACKTRACE", "0").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        while child.try_wait()?.is_none() {
            if start.elapsed() > PATIENCE {
                child.kill()?;
            }
            thread::sleep(Duration::from_millis(10));
        }
        let output = child.wait_with_output()?;
        let [said, panics] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Ok(said.trim().parse().map_err(|_| {
            let (kind, details) = said.trim().split_once(": ").unwrap_or(("crash", "it dies or does not end"));
            let last_panic = panics.rsplit("panicked at").next().filter(|_| details.ends_with("panics"));
            Fault { kind: kind.into(), details: format!("{details} {}", last_panic.unwrap_or_default().trim()) }
        }))
    }
}

fn compile_fault(errors: &str, number: usize) -> Fault {
    let folder = format!("src/bin/p{number}/");
    let own: Vec<&str> = errors.lines().filter_map(|line| line.strip_prefix(&folder)).collect();
    if let Some(error) = own.iter().find(|error| error.starts_with("oracle.rs")) {
        return Fault { kind: "the grammar gave an invalid program".into(), details: (*error).into() };
    }
    let Some((_, message)) = own.first().and_then(|error| error.split_once(": ")) else {
        return Fault { kind: "rustc fails".into(), details: errors.into() };
    };
    Fault { kind: message.split('`').next().unwrap_or(message).into(), details: own[..own.len().min(3)].join("\n") }
}
