//! Rust that has no derivative.

use paladium::prelude::*;

static mut LAST: f64 = 0.0;

#[differentiable]
async fn asynchronous(x: f64) -> f64 {
    x * x
}

#[differentiable]
fn async_block(x: f64) -> f64 {
    let _later = async { x * x };
    x
}

#[differentiable]
fn global(x: f64) -> f64 {
    unsafe {
        LAST = x;
        LAST * x
    }
}

#[differentiable]
fn thread(x: f64) -> f64 {
    std::thread::spawn(move || x * x).join().unwrap()
}

fn main() {}
