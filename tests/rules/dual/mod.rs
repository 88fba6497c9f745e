//! `Dual`: its rows, its traits, and gradients that run on it.

mod gradients;
mod refusals;
mod rows;
mod traits;

use paladium::Dual;

type Second = Dual<Dual>;
type Fourth = Dual<Dual<Second>>;

/// `f` and its first four derivatives at `x`.
fn to_the_fourth(f: impl Fn(Fourth) -> Fourth, x: f64) -> [f64; 5] {
    let y = f(Dual::variable(Dual::variable(Dual::variable(Dual::variable(x)))));
    [
        y.value.value.value.value,
        y.slope.value.value.value,
        y.slope.slope.value.value,
        y.slope.slope.slope.value,
        y.slope.slope.slope.slope,
    ]
}

/// Both parts, since `==` on duals reads the values alone.
fn parts(x: Dual) -> (f64, f64) {
    (x.value, x.slope)
}

#[track_caller]
fn assert_close(got: &[f64], want: &[f64], tolerance: f64) {
    let agree = |(got, want): (&f64, &f64)| (got - want).abs() <= tolerance * want.abs().max(1.0);
    assert!(got.len() == want.len() && got.iter().zip(want).all(agree), "{got:?}, not {want:?}");
}
