//! Serves one workload's value and gradient from another Rust crate, as `benches/workloads/program.rs` describes.
//!
//! usage: `crates METHOD WORKLOAD`

mod duals;
mod number;
mod workloads;

use std::hint::black_box;
use std::io::{self, Read, Write};
use std::time::Instant;

struct Inputs {
    sizes: Vec<usize>,
    active: Vec<f64>,
    data: Vec<f64>,
}

/// Returns the value, and leaves the derivatives in the vector.
type Method<'a> = Box<dyn FnMut(&mut Vec<f64>) -> f64 + 'a>;

fn method<'a>(name: &str, workload: &'a str, inputs: &'a Inputs) -> Method<'a> {
    match (name, workload) {
        ("reverse", _) => {
            let tape = reverse::Tape::new();
            Box::new(move |gradient| {
                tape.clear();
                let value = workloads::run(workload, &tape.add_vars(&inputs.active), inputs);
                *gradient = value.grad();
                gradient.truncate(inputs.active.len());
                value.val()
            })
        }
        ("echidna", _) => Box::new(move |gradient| {
            let mut value = 0.0;
            let function = |x: &[echidna::Reverse<f64>]| {
                let result = workloads::run(workload, x, inputs);
                value = echidna::Scalar::value(&result);
                result
            };
            *gradient = echidna::grad(function, &inputs.active);
            value
        }),
        // The tape is recorded before the clock starts, and only replayed after.
        ("echidna-replay", _) => {
            let (mut tape, _) = echidna::record(|x| workloads::run(workload, x, inputs), &inputs.active);
            let mut adjoints = Vec::new();
            Box::new(move |gradient| {
                *gradient = tape.gradient_with_buf(&inputs.active, &mut adjoints);
                tape.output_value()
            })
        }
        ("num-dual", "formula") => Box::new(move |gradient| duals::formula(black_box(inputs), gradient)),
        ("num-dual", "ba") => Box::new(move |jacobians| duals::ba(inputs, jacobians)),
        _ => panic!("there is no `{workload}` by `{name}`"),
    }
}

fn word() -> io::Result<u64> {
    let mut bytes = [0; 8];
    io::stdin().read_exact(&mut bytes).map(|()| u64::from_ne_bytes(bytes))
}

fn items<T>(convert: impl Fn(u64) -> T) -> io::Result<Vec<T>> {
    (0..word()?).map(|_| word().map(&convert)).collect()
}

fn main() -> io::Result<()> {
    let [_, name, workload] = &std::env::args().collect::<Vec<_>>()[..] else {
        panic!("usage: crates METHOD WORKLOAD")
    };
    let inputs =
        Inputs { sizes: items(|size| size as usize)?, active: items(f64::from_bits)?, data: items(f64::from_bits)? };
    let (mut method, mut gradient, mut value) = (method(name, workload, &inputs), Vec::new(), f64::NAN);
    while let Ok(calls) = word() {
        let start = Instant::now();
        for _ in 0..calls {
            value = black_box(method(&mut gradient));
        }
        let header = [start.elapsed().as_secs_f64(), value];
        let bytes: Vec<u8> = header.iter().chain(&gradient).flat_map(|number| number.to_ne_bytes()).collect();
        io::stdout().write_all(&bytes)?;
        io::stdout().flush()?;
    }
    Ok(())
}
