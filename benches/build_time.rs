//! Times what Paladium costs a user to build: `cargo bench --bench build_time`.

use std::error::Error;
use std::fmt::Write as _;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const WITH_SERDE: &str = "
#[derive(serde::Serialize, serde::Deserialize)]
pub struct Line { slope: f64, offset: f64 }
fn main() {}";

const WITH_PALADIUM: &str = r#"
#[paladium::differentiable(wrt(w, b))]
fn loss(w: f64, b: f64, points: &[(f64, f64)]) -> f64 { points.iter().map(|&(x, y)| (w * x + b - y).powi(2)).sum() }
fn main() { println!("{:?}", loss::grad(1.0, 0.0, &[(1.0, 3.0)])); }"#;

/// A user's crate, with one dependency.
struct Crate(PathBuf);

impl Crate {
    fn new(name: &str, dependency: &str) -> Result<Crate> {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("build_time").join(name);
        if folder.exists() {
            std::fs::remove_dir_all(&folder)?;
        }
        std::fs::create_dir_all(folder.join("src"))?;
        let manifest =
            format!("[package]\nname = '{name}'\nedition = '2024'\n[workspace]\n[dependencies]\n{dependency}");
        std::fs::write(folder.join("Cargo.toml"), manifest)?;
        let user = Crate(folder);
        user.time("fetch", "fn main() {}")?;
        Ok(user)
    }

    /// The seconds that a `cargo` command takes on this source, and what it says.
    fn run(&self, command: &[&str], source: &str) -> Result<(f64, String)> {
        std::fs::write(self.0.join("src/main.rs"), source)?;
        let mut cargo = Command::new(env!("CARGO"));
        cargo.arg("--quiet").args(command).current_dir(&self.0).env("CARGO_TARGET_DIR", "target");
        // This lets rustc time its own passes, on this crate alone.
        cargo.env("RUSTC_BOOTSTRAP", "with_paladium").env("CARGO_INCREMENTAL", "0");
        let start = Instant::now();
        let output = cargo.output()?;
        let said = String::from_utf8_lossy(&output.stderr).into_owned();
        if !output.status.success() {
            return Err(format!("`cargo {}` failed:\n{said}", command[0]).into());
        }
        Ok((start.elapsed().as_secs_f64(), said))
    }

    fn time(&self, command: &str, source: &str) -> Result<f64> {
        Ok(self.run(&[command], source)?.0)
    }

    /// The seconds that the macro's expansion takes, and those of the whole check. Each is the best of three.
    fn expansion_and_check(&self, source: &str) -> Result<[f64; 2]> {
        let mut best = [f64::INFINITY; 2];
        for _ in 0..3 {
            let (whole, said) = self.run(&["rustc", "--profile", "check", "--", "-Ztime-passes"], source)?;
            let line = said.lines().find(|line| line.ends_with("macro_expand_crate"));
            let seconds = line.and_then(|line| line.split([':', ';']).nth(1)).ok_or("rustc has not timed the macro")?;
            best = [best[0].min(seconds.trim().parse()?), best[1].min(whole)];
        }
        Ok(best)
    }
}

/// `count` functions: formulas, sums over data, loops with state and branches, which call one another.
fn functions(count: usize) -> String {
    let group = |n: usize| {
        format!(
            "#[differentiable] pub fn formula{n}(x: f64, y: f64) -> f64 {{ (x * y + {n}.0).sin() / (1.0 + x * x).sqrt() }}
             #[differentiable(wrt(w))] pub fn sum{n}(w: &[f64], data: &[f64]) -> f64 {{
                 w.iter().zip(data).map(|(w, x)| formula{n}(*w, *x).powi(2)).sum()
             }}
             #[differentiable] pub fn steps{n}(x: &[f64], steps: usize) -> f64 {{
                 let mut s = x.to_vec();
                 for _ in 0..steps {{ for j in 1..s.len() {{ s[j] += 0.1 * (s[j - 1] - s[j]).tanh(); }} }}
                 s[0] * s[s.len() - 1]
             }}
             #[differentiable] pub fn branch{n}(x: &[f64], k: f64) -> f64 {{
                 if k > 0.0 {{ steps{n}(x, 3) * k }} else {{ formula{n}(k, x[0]).exp() }}
             }}"
        )
    };
    format!("use paladium::prelude::*; fn main() {{}} {}", (0..count / 4).map(group).collect::<String>())
}

/// One function of `count` statements.
fn formula(count: usize) -> Result<String> {
    let mut source = String::from("fn main() {} #[paladium::differentiable] pub fn f(a0: f64, a1: f64) -> f64 {");
    for at in 2..count {
        let (last, earlier, far) = (at - 1, at - 2, at / 2);
        match at % 3 {
            0 => writeln!(source, "let a{at} = a{last} * a{earlier};")?,
            1 => writeln!(source, "let a{at} = (a{last} + a{far}).sin();")?,
            _ => writeln!(source, "let a{at} = a{last} - 0.5 * a{earlier};")?,
        }
    }
    Ok(format!("{source} a{} }}", count - 1))
}

/// One function of loops `depth` deep.
fn nest(depth: usize) -> String {
    let open = |at| format!("for i{at} in 0..x.len() {{ t = (t * x[i{at}]).sin();");
    let (open, close) = ((0..depth).map(open).collect::<String>(), "}".repeat(depth));
    format!(
        "fn main() {{}} #[paladium::differentiable] pub fn f(x: &[f64]) -> f64 {{ let mut t = 1.0; {open} {close} t }}"
    )
}

fn verdict(ratio: f64, limit: f64) -> String {
    format!("{ratio:.1} times, {} the aim of {limit}", if ratio <= limit { "within" } else { "MISSING" })
}

fn main() -> Result<()> {
    // `cargo test --all-targets` runs this too, without the flag.
    if !std::env::args().any(|argument| argument == "--bench") {
        return Ok(());
    }
    let serde = Crate::new("with_serde", "serde = { version = '1', features = ['derive'] }")?;
    let user = Crate::new("with_paladium", &format!("paladium.path = '{}'", env!("CARGO_MANIFEST_DIR")))?;
    let (theirs, ours) = (serde.time("build", WITH_SERDE)?, user.time("build", WITH_PALADIUM)?);
    println!("a cold build: {ours:.1} s, and {theirs:.1} s with serde: {}", verdict(ours / theirs, 5.0));

    user.time("check", WITH_PALADIUM)?;
    println!("checking 100 functions: {:.1} s", user.time("check", &functions(100))?);
    let mut last: Option<[f64; 2]> = None;
    for count in [100, 1000, 10_000] {
        let times = user.expansion_and_check(&formula(count)?)?;
        for (at, what) in ["expanding", "checking"].into_iter().enumerate() {
            let growth = last.map(|last| format!(": {}", verdict(times[at] / last[at], 12.0)));
            println!("{what} {count} statements: {:.2} s{}", times[at], growth.unwrap_or_default());
        }
        last = Some(times);
    }
    for depth in [2, 4, 8, 16] {
        println!("checking loops {depth} deep: {:.2} s", user.time("check", &nest(depth))?);
    }
    Ok(())
}
