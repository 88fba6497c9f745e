//! Prints the table, and says whether the targets are met.

/// The most that Paladium may take on any workload, as a multiple of the hand-written time.
const BY_HAND_LIMIT: f64 = 1.25;

/// One workload's best times, in seconds for a call.
pub struct Row {
    pub name: &'static str,
    pub function: f64,
    pub paladium: f64,
    pub by_hand: f64,
    pub enzyme: Option<f64>,
    pub enzyme_fast_math: Option<f64>,
}

impl Row {
    /// The times that Paladium's is divided by.
    fn others(&self) -> [Option<f64>; 4] {
        [Some(self.function), Some(self.by_hand), self.enzyme, self.enzyme_fast_math]
    }

    fn ratios(&self) -> [Option<f64>; 4] {
        self.others().map(|other| Some(self.paladium / other?))
    }
}

pub fn heading(cpu: &str, core: Option<usize>, scale: f64) {
    let pinning = core.map_or("not pinned".to_owned(), |core| format!("pinned to core {core}"));
    println!("{cpu}, {pinning}, {scale} times the usual size");
    println!("Each gradient is timed with its value. Enzyme+ has fast-math and libmvec.\n");
    println!("{:10}{:^50}  {:^40}", "", "microseconds", "Paladium's time divided by");
    let others = ["function", "by hand", "Enzyme", "Enzyme+"].map(str::to_owned);
    line("", "Paladium".to_owned(), others.clone(), others);
}

pub fn row(row: &Row) {
    let times = row.others().map(|time| time.map_or("-".to_owned(), microseconds));
    line(row.name, microseconds(row.paladium), times, row.ratios().map(ratio));
}

pub fn summary(rows: &[Row]) {
    let means = [0, 1, 2, 3].map(|column| {
        let logs: Option<f64> = rows.iter().map(|row| Some(row.ratios()[column]?.ln())).sum();
        Some((logs? / rows.len() as f64).exp())
    });
    line("geo. mean", String::new(), Default::default(), means.map(ratio));

    let slow = rows.iter().filter(|row| row.paladium > BY_HAND_LIMIT * row.by_hand);
    let slow: Vec<_> = slow.map(|row| row.name).collect();
    let verdict = if slow.is_empty() { "met".to_owned() } else { format!("MISSED by {}", slow.join(", ")) };
    println!("\nEach at most {BY_HAND_LIMIT} times the hand-written time: {verdict}");
    let [_, _, enzyme, fast_math] = means;
    for (peer, mean) in [("Enzyme", enzyme), ("Enzyme+", fast_math)] {
        let verdict = match mean {
            Some(mean) if mean < 1.0 => "met",
            Some(_) => "MISSED",
            None => "not measured",
        };
        println!("Geometric mean ahead of {peer}: {verdict}");
    }
}

fn line(name: &str, paladium: String, times: [String; 4], ratios: [String; 4]) {
    let columns = |cells: [String; 4]| cells.map(|cell| format!("{cell:>10}")).concat();
    println!("{name:10}{paladium:>10}{}  {}", columns(times), columns(ratios));
}

/// At least three significant digits.
fn microseconds(seconds: f64) -> String {
    let microseconds = seconds * 1e6;
    let decimals = (2.0 - microseconds.log10().floor()).clamp(0.0, 5.0) as usize;
    format!("{microseconds:.decimals$}")
}

fn ratio(ratio: Option<f64>) -> String {
    ratio.map_or("-".to_owned(), |ratio| format!("{ratio:.2}"))
}
