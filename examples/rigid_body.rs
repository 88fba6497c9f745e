//! Finds the launch that throws a spinning ball onto a target, by differentiating through its flight.
//!
//! The vector type, the body and the integrator are ordinary Rust. One attribute on the module covers them all.

use paladium::prelude::*;
use physics::{Launch, Vec3};

#[differentiable]
mod physics {
    use std::ops::{Add, AddAssign, Mul, Sub};

    const GRAVITY: Vec3 = Vec3::new(0.0, 0.0, -9.81);
    const STEPS: usize = 400;
    const DT: f64 = 0.005;

    #[derive(Clone, Copy, Debug)]
    pub struct Vec3 {
        pub x: f64,
        pub y: f64,
        pub z: f64,
    }

    impl Vec3 {
        pub const fn new(x: f64, y: f64, z: f64) -> Vec3 {
            Vec3 { x, y, z }
        }

        pub fn dot(self, other: Vec3) -> f64 {
            self.x * other.x + self.y * other.y + self.z * other.z
        }

        pub fn cross(self, o: Vec3) -> Vec3 {
            Vec3::new(self.y * o.z - self.z * o.y, self.z * o.x - self.x * o.z, self.x * o.y - self.y * o.x)
        }

        pub fn length(self) -> f64 {
            self.dot(self).sqrt()
        }
    }

    impl Add for Vec3 {
        type Output = Vec3;

        fn add(self, other: Vec3) -> Vec3 {
            Vec3::new(self.x + other.x, self.y + other.y, self.z + other.z)
        }
    }

    impl Sub for Vec3 {
        type Output = Vec3;

        fn sub(self, other: Vec3) -> Vec3 {
            self + -1.0 * other
        }
    }

    impl Mul<Vec3> for f64 {
        type Output = Vec3;

        fn mul(self, v: Vec3) -> Vec3 {
            Vec3::new(self * v.x, self * v.y, self * v.z)
        }
    }

    impl AddAssign for Vec3 {
        fn add_assign(&mut self, other: Vec3) {
            *self = *self + other;
        }
    }

    struct Ball {
        position: Vec3,
        velocity: Vec3,
        spin: Vec3,
        #[passive]
        drag: f64,
    }

    impl Ball {
        /// Drag slows the ball and its spin, and the spin bends its path.
        fn advance(&mut self, dt: f64) {
            let resistance = self.drag * self.velocity.length();
            let acceleration = GRAVITY - resistance * self.velocity + 0.01 * self.spin.cross(self.velocity);
            self.velocity += dt * acceleration;
            self.spin += -dt * resistance * self.spin;
            self.position += dt * self.velocity;
        }
    }

    #[derive(Clone, Debug)]
    pub struct Launch {
        pub velocity: Vec3,
        pub spin: Vec3,
    }

    impl Launch {
        /// The square of the distance from `target` after two seconds.
        #[differentiable(wrt(self))]
        pub fn miss(&self, target: Vec3) -> f64 {
            let position = Vec3::new(0.0, 0.0, 1.5);
            let mut ball = Ball { position, velocity: self.velocity, spin: self.spin, drag: 0.02 };
            for _ in 0..STEPS {
                ball.advance(DT);
            }
            let offset = ball.position - target;
            offset.dot(offset)
        }
    }
}

const TARGET: Vec3 = Vec3::new(20.0, 5.0, 3.0);

fn first_throw() -> Launch {
    Launch { velocity: Vec3::new(5.0, 0.0, 5.0), spin: Vec3::new(0.0, 0.0, 20.0) }
}

/// Gradient descent, until the ball is within a millimetre.
fn aim(mut launch: Launch, mut report: impl FnMut(usize, f64)) -> Launch {
    for round in 0..200 {
        let (miss, gradient) = launch.miss_value_and_grad(TARGET);
        report(round, miss.sqrt());
        if miss.sqrt() < 1e-3 {
            break;
        }
        launch.step(&gradient, 0.2);
    }
    launch
}

fn main() {
    let launch = aim(first_throw(), |round, miss| println!("throw {round:2} misses by {miss:7.4} m"));
    println!("velocity {:.3?}\nspin     {:.3?}", launch.velocity, launch.spin);
}

#[test]
fn the_gradient_agrees_with_differences() {
    let launch = first_throw();
    paladium::check_gradient_of(|launch: &Launch| launch.miss(TARGET), &launch, &launch.miss_grad(TARGET)).unwrap();
}

#[test]
fn the_ball_hits_the_target() {
    assert!(first_throw().miss(TARGET) > 100.0);
    assert!(aim(first_throw(), |_, _| {}).miss(TARGET) < 1e-6);
}
