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

    /// The seconds that a `cargo` command takes on this source.
    fn time(&self, command: &str, source: &str) -> Result<f64> {
        std::fs::write(self.0.join("src/main.rs"), source)?;
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args([command, "--quiet"]).current_dir(&self.0).env("CARGO_TARGET_DIR", "target");
        let start = Instant::now();
        let output = cargo.env("CARGO_INCREMENTAL", "0").output()?;
        if !output.status.success() {
            return Err(format!("`cargo {command}` failed:\n{}", String::from_utf8_lossy(&output.stderr)).into());
        }
        Ok(start.elapsed().as_secs_f64())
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
    let mut last = None;
    for count in [100, 1000, 10_000] {
        let time = user.time("check", &formula(count)?)?;
        let growth = last.replace(time).map(|last: f64| format!(": {}", verdict(time / last, 12.0)));
        println!("checking {count} statements: {time:.2} s{}", growth.unwrap_or_default());
    }
    for depth in [2, 4, 8, 16] {
        println!("checking loops {depth} deep: {:.2} s", user.time("check", &nest(depth))?);
    }
    Ok(())
}
