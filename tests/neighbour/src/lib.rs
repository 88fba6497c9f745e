//! One of each thing that Paladium generates code for. None of it may trip a lint, or name the crate `paladium`.

#![forbid(unsafe_code)]
#![deny(warnings, clippy::pedantic, rust_2018_idioms, missing_docs, unreachable_pub, unnameable_types)]
#![deny(missing_copy_implementations, missing_debug_implementations, single_use_lifetimes, unused_lifetimes)]
#![deny(trivial_casts, trivial_numeric_casts, unused_qualifications, unused_results)]

use ad::prelude::*;

#[cfg(test)]
mod threads;

/// A struct with a private field.
#[derive(Clone, Copy, Debug, Differentiable)]
#[paladium(crate = ad)]
pub struct Point {
    /// The public one.
    pub x: f64,
    y: f64,
}

/// A generic enum.
#[derive(Clone, Debug, Differentiable)]
#[paladium(crate = ad)]
pub enum Shape<T> {
    /// No fields.
    Dot,
    /// One field.
    Line(Vec<T>),
}

#[differentiable(crate = ad)]
impl Point {
    /// A constructor.
    #[must_use]
    pub fn new(x: f64, y: f64) -> Self {
        Self { x, y }
    }

    /// A method that writes.
    pub fn stretch(&mut self, by: f64) {
        self.x *= by;
    }
}

#[differentiable(crate = ad)]
impl std::ops::Add for Point {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y)
    }
}

#[differentiable(crate = ad)]
impl std::ops::Index<usize> for Point {
    type Output = f64;

    fn index(&self, axis: usize) -> &f64 {
        if axis == 0 {
            &self.x
        } else {
            &self.y
        }
    }
}

/// A trait.
#[differentiable(crate = ad)]
pub trait Area {
    /// A required method.
    fn area(&self, scale: f64) -> f64;

    /// A provided one.
    fn half(&self) -> f64 {
        self.area(0.5)
    }
}

#[differentiable(crate = ad)]
impl Area for Point {
    fn area(&self, scale: f64) -> f64 {
        self.x * self[1] * scale
    }
}

/// Returns a closure.
#[differentiable(crate = ad)]
pub fn scaler(by: f64) -> impl Fn(f64) -> f64 {
    move |x| by * x
}

/// Takes the gradient of a closure.
#[differentiable(crate = ad)]
pub fn slope(f: impl Fn(f64) -> f64, x: f64) -> f64 {
    grad!(f, x)
}

/// Has options, a checkpoint and calls.
#[differentiable(crate = ad, wrt(w), aux)]
#[must_use]
pub fn loss(w: &[f64], rows: &[Vec<f64>]) -> Option<(f64, usize)> {
    let scale = scaler(*w.first()?);
    let mut total = scale(Point::new(w[0], w[1]).half()) + slope(|t| t * t * w[0], w[1]);
    #[checkpoint]
    for row in rows {
        total *= ad::math::dot(row, w);
    }
    Some((total, rows.len()))
}

/// Is generic.
#[differentiable(crate = ad)]
pub fn horner<T: num_traits::Float, const N: usize>(terms: [T; N], x: T) -> T {
    terms.iter().fold(T::zero(), |sum, &term| sum * x + term)
}

/// Has a rule.
#[differentiable(crate = ad, vjp = |x, _, dy| 3.0 * x * x * dy)]
#[must_use]
pub fn cube(x: f64) -> f64 {
    x * x * x
}

/// A whole module.
#[differentiable(crate = ad)]
pub mod springs {
    /// A stiffness.
    #[derive(Clone, Copy, Debug)]
    pub struct Spring(pub f64);

    impl Spring {
        /// Calls a private helper.
        #[must_use]
        pub fn energy(self, stretch: f64) -> f64 {
            self.0 * square(stretch)
        }
    }

    fn square(x: f64) -> f64 {
        x * x
    }
}

macro_rules! times_itself {
    ($name:ident, |$x:ident| $body:expr) => {
        /// Is stamped out, with two variables of one name.
        #[differentiable(crate = ad)]
        #[must_use]
        pub fn $name($x: f32) -> f32 {
            let y = $body;
            y * $x
        }
    };
}
times_itself!(twice_the_square, |y| 2.0 * y);

#[test]
fn each_has_its_derivative() {
    let slopes = [
        loss::grad(&[2.0, 3.0], &[vec![1.0, 0.0]]).unwrap()[1],
        horner::grad([1.0, 0.0, 0.0], 3.0).1,
        cube::grad(2.0),
        springs::Spring(2.0).energy_grad(3.0).1,
        f64::from(twice_the_square::grad(3.0)),
        grad!(|x: f64| x * x, 4.0),
        expr! { let x = 5.0; x ** 2 }.backward().x,
    ];
    assert_eq!(Vec::from(slopes), [12.0, 6.0, 12.0, 12.0, 12.0, 8.0, 10.0]);
}
