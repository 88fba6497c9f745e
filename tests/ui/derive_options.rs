//! Mistakes in the derive and its attributes.

use paladium::prelude::*;

#[derive(Differentiable)]
union Bits {
    float: f64,
    word: u64,
}

#[derive(Differentiable)]
#[paladium(name = Other)]
struct Misspelt(f64);

#[derive(Differentiable)]
struct Argued(#[passive(always)] f64);

#[derive(Differentiable)]
#[passive]
struct Whole(f64);

fn main() {}
