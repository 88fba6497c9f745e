//! Decides whether two contenders computed the same thing.

use crate::Result;

/// Room for sums taken in another order.
const TOLERANCE: f64 = 1e-9;

/// Compares with the plain function's value, to the last bit if `identical`.
pub fn value(who: &str, value: f64, expected: f64, identical: bool) -> Result<()> {
    let allowed = if identical { 0.0 } else { TOLERANCE * expected.abs() };
    if (value - expected).abs() <= allowed {
        Ok(())
    } else {
        Err(format!("{who} gives the value {value:?}, but the function gives {expected:?}").into())
    }
}

/// Compares with the hand-written gradient, entry by entry. At a larger `scale`, sums have more terms to round.
pub fn gradient(who: &str, gradient: &[f64], expected: &[f64], scale: f64) -> Result<()> {
    let tolerance = TOLERANCE * scale.max(1.0);
    // A small entry may be what is left of large terms, and carry their rounding.
    let floor = 1e-3 * expected.iter().fold(0.0, |largest, entry| entry.abs().max(largest));
    let agrees = |i: usize| (gradient[i] - expected[i]).abs() <= tolerance * expected[i].abs().max(floor);
    let mut off = (0..expected.len()).filter(|&i| !agrees(i));
    let Some(first) = off.next() else {
        return Ok(());
    };
    Err(format!(
        "{who} gives gradient[{first}] = {:?}, but by hand it is {:?}; {} of {} entries differ",
        gradient[first],
        expected[first],
        1 + off.count(),
        expected.len(),
    )
    .into())
}
