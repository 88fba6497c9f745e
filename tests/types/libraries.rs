//! Types, traits and closures from another crate.

use library::{Potential, Spring, Vec3, mean_along as mean};
use paladium::prelude::*;

#[derive(Differentiable)]
struct Gravity(f64);

#[differentiable]
impl Potential for Gravity {
    fn energy(&self, at: Vec3) -> f64 {
        self.0 * at.z
    }
}

#[test]
fn private_fields_and_helpers_stay_private() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (from, to) = (Vec3::from_slice(x), Vec3::from_slice(&x[3..]));
        let mut spring = Spring::new(x[0], Vec3::up());
        spring.anchor.x = x[1];
        spring.rise(from, to) * Gravity(x[2]).rise(from, to)
    }
    agrees!(f);
}

#[test]
fn closures_go_in_and_come_out() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (from, spring) = (Vec3::from_slice(x), Spring::new(x[3], Vec3::up()));
        mean(|at| spring.energy(at), from, Vec3::ZERO) * mean(library::well(x[4]), from, -from)
    }
    agrees!(f);
}

#[test]
fn a_model_with_private_fields_takes_a_step() {
    let (mut spring, end) = (Spring::new(2.0, Vec3::ZERO), Vec3::new(1.5, 0.0, 0.0));
    let (gradient, _) = spring.energy_grad(end);
    assert_eq!(gradient.to_flat(), [1.0, -4.0, 0.0, 0.0]);
    spring.step(&gradient, 0.125);
    assert_eq!(spring.energy(end), 1.875 * 0.25);
}
