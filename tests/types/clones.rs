//! A hand-written `Clone`, which a derivative takes for the identity.

use std::rc::Rc;

use paladium::Dual;
use paladium::prelude::*;

/// A clone starts at rest.
#[derive(Differentiable)]
struct Particle {
    position: f64,
    speed: f64,
}

impl Clone for Particle {
    fn clone(&self) -> Particle {
        Particle { position: self.position, speed: 0.0 }
    }
}

const MOVING: Particle = Particle { position: 1.0, speed: 2.0 };

#[differentiable]
fn of_clone(particle: &Particle) -> f64 {
    let copy = particle.clone();
    copy.position + copy.speed
}

#[test]
#[should_panic = "Particle` has other floats than its original"]
fn one_that_changes_a_float_panics() {
    of_clone::grad(&MOVING);
}

#[test]
#[should_panic = "has other floats than its original"]
fn in_forward_mode_too() {
    of_clone::jvp(&MOVING, &ParticleTangent { position: 0.0, speed: 1.0 });
}

#[test]
#[should_panic = "has other floats than its original"]
fn as_the_items_of_a_slice() {
    #[differentiable]
    fn f(particles: &[Particle]) -> f64 {
        particles.to_vec()[0].speed
    }
    f::grad(&[MOVING; 20]);
}

#[test]
#[should_panic = "has other floats than its original"]
fn as_the_items_of_a_call_s_result() {
    #[differentiable]
    fn make(speed: f64) -> Vec<Particle> {
        vec![Particle { position: 0.0, speed: 0.0 }, Particle { position: 0.0, speed }]
    }

    #[differentiable]
    fn f(speed: f64) -> f64 {
        make(speed).to_vec()[1].speed
    }
    f::grad(2.0);
}

#[test]
#[should_panic = "has other floats than its original"]
fn in_a_vec_of_copies() {
    #[differentiable]
    fn f(speed: f64) -> f64 {
        vec![Particle { position: 0.0, speed }; 3][0].speed
    }
    f::grad(2.0);
}

#[test]
#[should_panic = "has other floats than its original"]
fn deep_in_a_type_whose_own_is_derived() {
    #[derive(Clone, Differentiable)]
    enum Scene {
        Full(Vec<(f64, Option<Box<Particle>>)>),
        Empty,
    }

    #[differentiable]
    fn f(scene: &Scene) -> f64 {
        match scene.clone() {
            Scene::Full(parts) => parts[0].0,
            Scene::Empty => 0.0,
        }
    }
    f::grad(&Scene::Empty);
    f::grad(&Scene::Full(vec![(1.0, Some(Box::new(MOVING)))]));
}

#[differentiable(vjp = energy_vjp)]
fn energy(particle: Particle) -> f64 {
    particle.speed * particle.speed
}

fn energy_vjp(particle: Particle, _: &f64, dy: f64) -> ParticleTangent {
    ParticleTangent { position: 0.0, speed: 2.0 * particle.speed * dy }
}

#[test]
#[should_panic = "has other floats than its original"]
fn as_the_argument_of_a_rule() {
    energy::grad(MOVING);
}

#[test]
#[should_panic = "has other floats than its original"]
fn as_an_argument_that_a_rule_saves() {
    let _ = energy::pullback(MOVING);
}

#[test]
fn as_the_argument_of_a_kernel() {
    #[kernel]
    fn f(i: usize, particle: Particle) -> f64 {
        particle.speed * i as f64
    }
    let error = f::sum_and_grad(&Device::cpu(), 2, MOVING).unwrap_err();
    assert!(error.to_string().contains("has other floats than its original"), "{error}");
}

#[test]
fn one_that_keeps_the_floats_is_the_identity() {
    #[derive(Differentiable)]
    struct Series {
        terms: Vec<f64>,
        shared: Rc<f64>,
        missing: f64,
        generation: usize,
        #[passive]
        clock: f64,
    }

    impl Clone for Series {
        fn clone(&self) -> Series {
            let (terms, shared) = (self.terms.clone(), Rc::new(*self.shared));
            Series { terms, shared, missing: self.missing, generation: self.generation + 1, clock: self.clock + 1.0 }
        }
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let series = Series { terms: x.to_vec(), shared: Rc::new(x[0]), missing: f64::NAN, generation: 0, clock: 5.0 };
        let copy = series.clone();
        copy.terms[1] * *copy.shared * copy.generation as f64
    }
    agrees!(f);
}

#[test]
fn a_clone_may_hold_dual_numbers() {
    #[derive(Clone, Differentiable)]
    struct Pair<T>(T, T);

    #[differentiable]
    fn f<T: num_traits::Float>(pair: &Pair<T>) -> T {
        let copy = pair.clone();
        copy.0 * copy.1
    }
    let gradient = f::grad(&Pair(Dual::new(2.0, 1.0), Dual::new(3.0, 0.0)));
    assert_eq!((gradient.1.value, gradient.1.slope), (2.0, 1.0));
}
