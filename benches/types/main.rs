//! Times gradients on a user's own `Vec3` beside the same mathematics on bare scalars: `cargo bench --bench types`.

mod scalars;
mod vectors;

use std::hint::black_box;
use std::time::{Duration, Instant};

use paladium::{Differentiable, Parameters};
use vectors::{Body, Vec3};

/// The most that the abstraction may cost, as a multiple.
const LIMIT: f64 = 1.1;
const TIME_PER_CASE: Duration = Duration::from_millis(1500);

fn seconds<R>(run: &mut impl FnMut() -> R) -> f64 {
    let start = Instant::now();
    black_box(run());
    start.elapsed().as_secs_f64()
}

/// Prints the best times of two ways to one value and gradient, once they are seen to agree.
fn compare<A: Differentiable, B: Differentiable>(
    name: &str,
    mut typed: impl FnMut() -> A,
    mut bare: impl FnMut() -> B,
) {
    let (found, wanted) = (typed().to_flat(), bare().to_flat());
    let agrees = |(found, wanted): (&f64, &f64)| (found - wanted).abs() <= 1e-9 * (1.0 + wanted.abs());
    assert!(found.len() == wanted.len() && found.iter().zip(&wanted).all(agrees), "{name}: the gradients differ");
    let (mut with_types, mut without, start) = (f64::INFINITY, f64::INFINITY, Instant::now());
    while start.elapsed() < TIME_PER_CASE {
        with_types = with_types.min(seconds(&mut typed));
        without = without.min(seconds(&mut bare));
    }
    let verdict = if with_types <= LIMIT * without { "met" } else { "MISSED" };
    println!("{name:10}{:>10.1}{:>10.1}{:>8.2}  {verdict}", with_types * 1e6, without * 1e6, with_types / without);
}

fn main() {
    // `cargo test --all-targets` runs this too, unoptimised and without the flag.
    if !std::env::args().any(|argument| argument == "--bench") {
        return;
    }
    let scattered = |count: u32| -> Vec<[f64; 3]> {
        (0..count).map(f64::from).map(|i| [0.1 * i + (1.3 * i).sin(), (0.7 * i).cos(), (2.1 * i).sin()]).collect()
    };
    let typed = |points: &[[f64; 3]]| -> Vec<Vec3> { points.iter().map(|&[x, y, z]| Vec3 { x, y, z }).collect() };
    println!("Microseconds for the value and the gradient. The ratio should be at most {LIMIT}.");
    println!("{:10}{:>10}{:>10}{:>8}", "", "Vec3", "scalars", "ratio");

    let (bare, atoms) = (scattered(200), typed(&scattered(200)));
    compare(
        "pairs",
        || vectors::potential::value_and_grad(black_box(&atoms)),
        || scalars::potential::value_and_grad(black_box(&bare)),
    );

    let (bare, vertices) = (scattered(5000), typed(&scattered(5000)));
    let faces: Vec<[usize; 3]> =
        (0..10_000).map(|i| [i / 2, (i / 2 + 1 + i % 2) % 5000, (i / 2 + 70) % 5000]).collect();
    compare(
        "mesh",
        || vectors::area::value_and_grad(black_box(&vertices), &faces),
        || scalars::area::value_and_grad(black_box(&bare), &faces),
    );

    let (velocity, spin) = ([12.0, 1.0, 9.0], [0.1, -0.3, 0.2]);
    let [typed_velocity, typed_spin] = [velocity, spin].map(|[x, y, z]| Vec3 { x, y, z });
    let ball = Body { position: Vec3 { x: 0.0, y: 0.0, z: 1.0 }, velocity: typed_velocity };
    compare(
        "flight",
        || vectors::miss::value_and_grad(black_box(ball), typed_spin, black_box(10_000)),
        || scalars::miss::value_and_grad(black_box([0.0, 0.0, 1.0]), black_box(velocity), spin, black_box(10_000)),
    );
}
