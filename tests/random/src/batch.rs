//! Compiles programs through the real macro, in a package of their own under `target`, and runs them.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use crate::generate::{Dialect, Program, for_oracle, for_paladium};

/// How many programs make one executable. They share its linking, and the generic code that they all use.
const GROUP: usize = 25;

/// How long a program may run.
const PATIENCE: Duration = Duration::from_secs(120);

/// What is wrong with a program.
pub struct Fault {
    /// What stays the same while it shrinks: the call that is wrong, or the start of rustc's first error.
    pub kind: String,
    pub details: String,
}

/// The number of points that a program was right at, or its fault.
pub type Verdict = Result<usize, Fault>;

pub struct Package {
    folder: PathBuf,
    profile: String,
    features: String,
    /// With a target named, rustc's flags reach the programs and not the macro.
    target: String,
}

impl Package {
    pub fn new(profile: &str, devices: &[String]) -> io::Result<Package> {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("this package is in `tests`");
        let host = Command::new("rustc").args(["--print", "host-tuple"]).output()?.stdout;
        let package = Package {
            folder: root.join("target/random"),
            profile: profile.into(),
            features: devices.join(","),
            target: String::from_utf8_lossy(&host).trim().into(),
        };
        let types = include_str!("../scaffold/types.txt");
        package.write(
            "Cargo.toml",
            &include_str!("../scaffold/manifest.toml").replace("$ROOT", &root.to_string_lossy()),
        )?;
        package.write("Cargo.lock", &fs::read_to_string(root.join("Cargo.lock"))?)?;
        package.write("src/lib.rs", include_str!("../scaffold/lib.rs"))?;
        package.write("src/double.rs", &for_paladium(types, Dialect::Double))?;
        package.write("src/single.rs", &for_paladium(types, Dialect::Single))?;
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
            .args(["--features", &self.features, "--target", &self.target])
            .current_dir(&self.folder);
        if self.profile != "release" {
            // Most of an unoptimised build would go into obeying `#[inline(always)]`.
            cargo.env("RUSTFLAGS", "-Cno-prepopulate-passes -Ccodegen-units=1");
        }
        cargo
    }

    fn executable(&self, group: usize) -> PathBuf {
        let folder = if self.profile == "dev" { "debug" } else { &self.profile };
        self.folder.join(format!("target/{}/{folder}/g{group}{}", self.target, std::env::consts::EXE_SUFFIX))
    }

    /// A group that does not compile is tried again without the programs that rustc names, or else in halves.
    pub fn try_all(&self, programs: &[Program], calls: &[&str]) -> io::Result<Vec<Verdict>> {
        for (number, program) in programs.iter().enumerate() {
            let write = |file: &str, text: String| self.write(&format!("programs/p{number}/{file}.rs"), &text);
            let (dialect, name) = (program.dialect, &program.name);
            write("mod", format!("scaffold::compare!({dialect:?} {name}: {});\n", calls.join(" ")))?;
            write("subject", program.for_paladium())?;
            write("oracle", program.for_oracle())?;
        }
        let numbers: Vec<usize> = (0..programs.len()).collect();
        let (mut groups, mut verdicts) = (numbers.chunks(GROUP).map(Vec::from).collect::<Vec<_>>(), Vec::new());
        while !groups.is_empty() {
            let errors = self.compile(&groups)?;
            for (group, members) in std::mem::take(&mut groups).into_iter().enumerate() {
                let (named, others): (Vec<_>, Vec<_>) =
                    members.iter().partition(|&&it| errors.contains(&folder_of(it)));
                if self.executable(group).exists() {
                    for (position, number) in members.into_iter().enumerate() {
                        verdicts.push((number, self.run(group, position)?));
                    }
                } else if named.is_empty() && members.len() > 1 {
                    groups.extend(members.chunks(members.len().div_ceil(2)).map(Vec::from));
                } else {
                    let (faulty, others) = if named.is_empty() { (others, named) } else { (named, others) };
                    verdicts.extend(faulty.into_iter().map(|number| (number, Err(compile_fault(&errors, number)))));
                    groups.extend((!others.is_empty()).then_some(others));
                }
            }
        }
        verdicts.sort_by_key(|&(number, _)| number);
        Ok(verdicts.into_iter().map(|(_, verdict)| verdict).collect())
    }

    /// Makes an executable of each group that compiles, and gives rustc's errors.
    fn compile(&self, groups: &[Vec<usize>]) -> io::Result<String> {
        let mut cargo = self.cargo();
        for (group, members) in groups.iter().enumerate() {
            let modules = members.iter().map(|&number| format!("p{number} = \"../../{}mod.rs\" ", folder_of(number)));
            let main = format!("#![allow(warnings)]\nscaffold::main!({});\n", modules.collect::<String>());
            self.write(&format!("src/bin/g{group}.rs"), &main)?;
            if self.executable(group).exists() {
                fs::remove_file(self.executable(group))?;
            }
            cargo.args(["--bin", &format!("g{group}")]);
        }
        let output = cargo.args(["--keep-going", "--message-format=short"]).output()?;
        Ok(String::from_utf8_lossy(&output.stderr).replace('\\', "/"))
    }

    fn run(&self, group: usize, position: usize) -> io::Result<Verdict> {
        let (mut command, start) = (Command::new(self.executable(group)), Instant::now());
        command.arg(position.to_string()).env("RUST_BACKTRACE", "0");
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        while child.try_wait()?.is_none() {
            if start.elapsed() > PATIENCE {
                child.kill()?;
            }
            thread::sleep(Duration::from_millis(1));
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

fn folder_of(number: usize) -> String {
    format!("programs/p{number}/")
}

fn compile_fault(errors: &str, number: usize) -> Fault {
    let folder = folder_of(number);
    let own: Vec<&str> = errors.lines().filter_map(|line| Some(line.split_once(&folder)?.1)).collect();
    if let Some(error) = own.iter().find(|error| error.starts_with("oracle.rs")) {
        return Fault { kind: "the grammar gave an invalid program".into(), details: (*error).into() };
    }
    let Some((_, message)) = own.first().and_then(|error| error.split_once(": ")) else {
        return Fault { kind: "rustc fails".into(), details: errors.into() };
    };
    Fault { kind: message.split('`').next().unwrap_or(message).into(), details: own[..own.len().min(3)].join("\n") }
}
