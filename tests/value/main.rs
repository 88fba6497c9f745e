//! `Value`, `expr!` and `NumberLike`, through the public API.

mod any_text;
mod differentiable;
mod expr;
mod gradient;
mod number_types;
mod parse;
mod pictures;
mod print;
mod scale;
mod simplify;
mod variables;

use paladium::Value;

/// A formula at `x = 2`, `y = 3` and `z = 5`.
fn formula(text: &str) -> Value {
    Value::parse(text, [("x", 2.0), ("y", 3.0), ("z", 5.0)]).unwrap()
}

#[track_caller]
fn assert_close(got: f64, want: f64) {
    let is_close = got == want || (got - want).abs() <= 1e-12 * want.abs();
    assert!(is_close, "got {got}, not {want}");
}
