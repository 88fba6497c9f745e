//! Times `expr!` beside hand-written gradients: `cargo bench --bench expr`.

use std::hint::black_box;
use std::time::Instant;

use paladium::{Traced, expr};

/// The value and gradient at a point.
type Gradient = fn(f64, f64) -> [f64; 3];

macro_rules! traced {
    (|$x:ident, $y:ident| $($formula:tt)*) => {
        |$x: f64, $y: f64| {
            let Traced { value, grads } = expr! { let $x = $x; let $y = $y; $($formula)* }.trace();
            [value, grads.$x, grads.$y]
        }
    };
}

const CASES: [(&str, Gradient, Gradient); 4] = [
    ("x y + x", traced! { |x, y| x * y + x }, |x, y| [x * y + x, y + 1.0, x]),
    ("rosenbrock", traced! { |x, y| (1 - x) ** 2 + 100 * (y - x ** 2) ** 2 }, |x, y| {
        let (a, b) = (1.0 - x, y - x * x);
        [a * a + 100.0 * (b * b), -2.0 * a - 400.0 * x * b, 200.0 * b]
    }),
    ("damped wave", traced! { |x, y| exp(-x * y) * sin(x ** 2) }, |x, y| {
        let (decay, (sine, cosine)) = ((-x * y).exp(), (x * x).sin_cos());
        let value = decay * sine;
        [value, 2.0 * x * decay * cosine - y * value, -x * value]
    }),
    ("normal", traced! { |x, y| ((x - 1) / y) ** 2 / 2 + ln(y) }, |x, y| {
        let z = (x - 1.0) / y;
        [z * z / 2.0 + y.ln(), z / y, (1.0 - z * z) / y]
    }),
];

/// Nanoseconds for one call. Out of line, so that both sides are timed by the same instructions.
#[inline(never)]
fn time(gradient: Gradient, points: &[(f64, f64)]) -> f64 {
    let (gradient, start) = (black_box(gradient), Instant::now());
    for &(x, y) in points {
        black_box(&gradient(x, y));
    }
    start.elapsed().as_secs_f64() * 1e9 / points.len() as f64
}

fn main() {
    let points: Vec<_> = (0..2000).map(f64::from).map(|i| (0.3 + i / 1500.0, 2.0 - i / 1700.0)).collect();
    println!("{:<12} {:>9} {:>9} {:>6}", "formula", "expr!", "by hand", "ratio");
    for (name, generated, by_hand) in CASES {
        for (got, want) in generated(0.7, 1.3).into_iter().zip(by_hand(0.7, 1.3)) {
            assert!((got - want).abs() < 1e-12, "{name}: {got}, not {want}");
        }
        let (mut ours, mut theirs) = (f64::INFINITY, f64::INFINITY);
        for _ in 0..5000 {
            ours = ours.min(time(generated, &points));
            theirs = theirs.min(time(by_hand, &points));
        }
        println!("{name:<12} {ours:>6.2} ns {theirs:>6.2} ns {:>6.2}", ours / theirs);
    }
}
