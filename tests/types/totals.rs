//! `sum` and `product` into a type of the user's.

use std::iter::{Product, Sum};
use std::ops::Add;

use paladium::prelude::*;

#[derive(Clone, Copy, Differentiable)]
struct Phasor {
    re: f64,
    im: f64,
}

#[differentiable]
impl Add for Phasor {
    type Output = Phasor;

    fn add(self, other: Phasor) -> Phasor {
        Phasor { re: self.re + other.re, im: self.im + other.im }
    }
}

#[differentiable]
impl Sum for Phasor {
    fn sum<I: Iterator<Item = Phasor>>(terms: I) -> Phasor {
        terms.fold(Phasor { re: 0.0, im: 0.0 }, Add::add)
    }
}

#[differentiable]
impl<'a> Sum<&'a Phasor> for Phasor {
    fn sum<I: Iterator<Item = &'a Phasor>>(terms: I) -> Phasor {
        terms.copied().sum()
    }
}

#[differentiable]
impl Product for Phasor {
    fn product<I: Iterator<Item = Phasor>>(factors: I) -> Phasor {
        let times = |a: Phasor, b: Phasor| Phasor { re: a.re * b.re - a.im * b.im, im: a.re * b.im + a.im * b.re };
        factors.fold(Phasor { re: 1.0, im: 0.0 }, times)
    }
}

#[test]
fn of_values_and_of_references() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let all: Vec<Phasor> = x.chunks(2).map(|pair| Phasor { re: pair[0], im: pair[1] }).collect();
        let sum: Phasor = all.iter().sum();
        sum.re.sin() * sum.im + all.into_iter().product::<Phasor>().im
    }
    agrees!(f);
}

#[test]
fn into_what_turns_out_to_be_a_float() {
    type Kelvin = f64;
    #[differentiable]
    fn total(readings: &[Kelvin]) -> Kelvin {
        readings.iter().sum()
    }
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        total(x).sin() * total(&x[2..])
    }
    agrees!(f);
}
