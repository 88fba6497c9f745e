//! A derivative cannot pass through a macro, whose expansion Paladium does not see.

use paladium::prelude::*;

macro_rules! square {
    ($t:expr) => {
        $t * $t
    };
}

#[differentiable]
fn as_an_argument(x: f64) -> f64 {
    square!(x) + x
}

#[differentiable]
fn read_by_a_local_macro(x: f64) -> f64 {
    let y = x * x;
    macro_rules! twice_y {
        () => {
            2.0 * y
        };
    }
    twice_y!() + x
}

#[differentiable]
fn written_by_a_local_macro(x: f64) -> f64 {
    let mut y = x;
    macro_rules! halve_y {
        () => {
            y *= 0.5
        };
    }
    halve_y!();
    y
}

#[differentiable]
fn written_inside_an_assertion(x: f64) -> f64 {
    let mut y = x;
    assert!({
        y *= x;
        y > 0.0
    });
    y
}

fn main() {}
