//! A derivative cannot pass through interior mutability.

use std::cell::{Cell, RefCell};

use paladium::prelude::*;

#[differentiable]
fn made(x: f64) -> f64 {
    Cell::new(x).get() * x
}

#[differentiable(wrt(x))]
fn set(x: f64, cell: &Cell<f64>) -> f64 {
    cell.set(x * x);
    cell.get()
}

#[differentiable(wrt(x))]
fn borrowed(x: f64, cell: &RefCell<f64>) -> f64 {
    *cell.borrow_mut() += x;
    *cell.borrow()
}

fn main() {}
