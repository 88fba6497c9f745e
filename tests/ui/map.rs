//! A derivative cannot pass through a map, though `insert` is also a method of `Vec`.

use std::collections::{BTreeMap, HashMap};

use paladium::prelude::*;

#[differentiable]
fn inserted(x: f64) -> f64 {
    let mut map = HashMap::new();
    map.insert(0, x);
    map[&0] * x
}

#[differentiable]
fn through_an_entry(x: f64) -> f64 {
    let mut map = BTreeMap::new();
    *map.entry("x").or_insert(0.0) += x;
    map["x"]
}

#[differentiable]
fn collected(x: &[f64]) -> f64 {
    let map: HashMap<usize, f64> = x.iter().copied().enumerate().collect();
    map.values().sum()
}

fn main() {}
