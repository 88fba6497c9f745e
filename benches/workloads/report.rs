//! Prints the table, in Markdown.

use std::collections::HashMap;

/// A kind of contender. Where there are several of a kind, the fastest counts.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    Function,
    Paladium,
    FastMath,
    ByHand,
    Enzyme,
    EnzymeFastMath,
    Jax,
    Tapes,
    Duals,
}

impl Role {
    /// Those that Paladium is compared with.
    pub const PEERS: [Role; 6] =
        [Role::ByHand, Role::Enzyme, Role::EnzymeFastMath, Role::Jax, Role::Tapes, Role::Duals];

    /// Every role, in the order of the columns.
    pub fn all() -> impl Iterator<Item = Role> {
        [Role::Function, Role::Paladium, Role::FastMath].into_iter().chain(Role::PEERS)
    }

    pub fn name(self) -> &'static str {
        match self {
            Role::Function => "function",
            Role::Paladium => "Paladium",
            Role::FastMath => "fast_math",
            Role::ByHand => "by hand",
            Role::Enzyme => "Enzyme",
            Role::EnzymeFastMath => "Enzyme+",
            Role::Jax => "JAX",
            Role::Tapes => "tapes",
            Role::Duals => "num-dual",
        }
    }
}

/// What has been measured of one workload.
pub struct Row {
    pub name: &'static str,
    /// The best time of a call, for each role that was there.
    pub seconds: HashMap<Role, f64>,
    /// The most heap memory that a call of Paladium's holds, and of Enzyme's.
    pub bytes: (f64, Option<f64>),
}

impl Row {
    /// The best time among `roles`.
    pub fn best(&self, roles: &[Role]) -> Option<f64> {
        roles.iter().filter_map(|role| self.seconds.get(role)).copied().reduce(f64::min)
    }
}

pub fn heading(cpu: &str, core: Option<usize>, scale: f64) {
    let pinning = core.map_or("not pinned".to_owned(), |core| format!("pinned to core {core}"));
    println!("{cpu} ({}), {pinning}, {scale} times the usual size", paladium::__private::widest_path());
    println!("Microseconds for the value and the gradient. Enzyme+ has fast-math and libmvec.\n");
    let names: Vec<String> = Role::all().map(Role::name).chain(["peak kB", "Enzyme's"]).map(str::to_owned).collect();
    line("workload", &names);
    line("---", &vec!["--:".to_owned(); names.len()]);
}

pub fn row(row: &Row) {
    let times = Role::all().map(|role| row.best(&[role]).map(|seconds| seconds * 1e6));
    let sizes = [Some(row.bytes.0), row.bytes.1].map(|bytes| bytes.map(|bytes| bytes / 1e3));
    line(row.name, &times.chain(sizes).map(|number| number.map_or(String::new(), significant)).collect::<Vec<_>>());
}

fn line(name: &str, cells: &[String]) {
    println!("| {name:10} |{}", cells.iter().map(|cell| format!(" {cell:>9} |")).collect::<String>());
}

/// At least three significant digits.
fn significant(number: f64) -> String {
    let decimals = if number == 0.0 { 0 } else { (2.0 - number.log10().floor()).clamp(0.0, 5.0) as usize };
    format!("{number:.decimals$}")
}
