//! Times `hvp` against the gradient.

use std::hint::black_box;
use std::time::{Duration, Instant};

use paladium::Parameters;

use crate::Result;
use crate::contender;
use crate::workload::{Inputs, Random, Workload};

const TURN_SECONDS: f64 = 0.002;
const TIME_PER_WORKLOAD: Duration = Duration::from_millis(1500);

/// Prints one workload's best times, if it has a Hessian.
pub fn measure<W: Workload>(scale: f64) -> Result<()> {
    let inputs = W::inputs(scale, &mut Random::seeded());
    let Some(product) = W::hvp(&inputs) else { return Ok(()) };
    check::<W>(&inputs, &product.to_flat())?;

    let hvp = |inputs: &Inputs, _: &mut [f64]| f64::from(black_box(W::hvp(inputs)).is_some());
    let mut contenders = [contender::local(&inputs, W::paladium), contender::local(&inputs, hvp)];
    let (mut best, mut gradient, start) = ([f64::INFINITY; 2], inputs.active.clone(), Instant::now());
    while start.elapsed() < TIME_PER_WORKLOAD {
        for (contender, best) in contenders.iter_mut().zip(&mut best) {
            let calls = (TURN_SECONDS / *best).clamp(1.0, 1e6) as u64;
            *best = best.min(contender.run(calls, &mut gradient)?.seconds / calls as f64);
        }
    }
    let [gradient, hvp] = best.map(|seconds| seconds * 1e6);
    println!("{:10}{gradient:>12.3}{hvp:>12.3}{:>8.2}", W::NAME, hvp / gradient);
    Ok(())
}

/// Compares with fourth-order differences of the hand-written gradient.
fn check<W: Workload>(inputs: &Inputs, product: &[f64]) -> Result<()> {
    const STEP: f64 = 1e-5;
    let [far_left, left, right, far_right] = [-2.0, -1.0, 1.0, 2.0].map(|steps| {
        let mut gradient: Vec<f64> = inputs.active.iter().map(|x| x * (1.0 + steps * STEP)).collect();
        let moved = Inputs { sizes: inputs.sizes.clone(), active: gradient.clone(), data: inputs.data.clone() };
        W::by_hand(&moved, &mut gradient);
        gradient
    });
    let allowed = 1e-6 * product.iter().fold(0.0, |largest, entry| entry.abs().max(largest));
    for (i, found) in product.iter().enumerate() {
        let expected = (8.0 * (right[i] - left[i]) - (far_right[i] - far_left[i])) / (12.0 * STEP);
        if found.is_nan() || (found - expected).abs() > allowed {
            return Err(format!("hvp gives {found:?} in entry {i}, but differences give {expected:?}").into());
        }
    }
    Ok(())
}
