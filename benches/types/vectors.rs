//! The workloads, with structs, methods and operators.

#[paladium::differentiable]
mod program {
    use std::ops::{Add, AddAssign, Mul, Sub};

    #[derive(Clone, Copy)]
    pub struct Vec3 {
        pub x: f64,
        pub y: f64,
        pub z: f64,
    }

    impl Vec3 {
        fn new(x: f64, y: f64, z: f64) -> Self {
            Self { x, y, z }
        }

        fn dot(self, other: Self) -> f64 {
            self.x * other.x + self.y * other.y + self.z * other.z
        }

        fn cross(self, other: Self) -> Self {
            Self::new(
                self.y * other.z - self.z * other.y,
                self.z * other.x - self.x * other.z,
                self.x * other.y - self.y * other.x,
            )
        }

        fn length(&self) -> f64 {
            self.dot(*self).sqrt()
        }
    }

    impl Add for Vec3 {
        type Output = Self;
        fn add(self, other: Self) -> Self {
            Self::new(self.x + other.x, self.y + other.y, self.z + other.z)
        }
    }

    impl Sub for Vec3 {
        type Output = Self;
        fn sub(self, other: Self) -> Self {
            Self::new(self.x - other.x, self.y - other.y, self.z - other.z)
        }
    }

    impl Mul<f64> for Vec3 {
        type Output = Self;
        fn mul(self, factor: f64) -> Self {
            Self::new(self.x * factor, self.y * factor, self.z * factor)
        }
    }

    impl AddAssign for Vec3 {
        fn add_assign(&mut self, other: Self) {
            *self = *self + other;
        }
    }

    #[derive(Clone, Copy)]
    pub struct Body {
        pub position: Vec3,
        pub velocity: Vec3,
    }

    impl Body {
        fn advance(&mut self, acceleration: Vec3, time: f64) {
            self.velocity += acceleration * time;
            self.position += self.velocity * time;
        }
    }

    /// A softened gravitational potential, over all pairs.
    pub fn potential(atoms: &[Vec3]) -> f64 {
        let mut total = 0.0;
        for i in 0..atoms.len() {
            for j in 0..i {
                let apart = atoms[i] - atoms[j];
                total -= 1.0 / (apart.dot(apart) + 0.01).sqrt();
            }
        }
        total
    }

    /// The area of a mesh of triangles.
    pub fn area(vertices: &[Vec3], faces: &[[usize; 3]]) -> f64 {
        let mut total = 0.0;
        for &[a, b, c] in faces {
            let (a, b, c) = (vertices[a], vertices[b], vertices[c]);
            total += 0.5 * (b - a).cross(c - a).length();
        }
        total
    }

    /// How far from a target a spinning ball ends, under gravity, drag and lift.
    pub fn miss(mut ball: Body, spin: Vec3, steps: usize) -> f64 {
        for _ in 0..steps {
            let drag = ball.velocity * (-0.02 * ball.velocity.length());
            ball.advance(Vec3::new(0.0, 0.0, -9.8) + drag + spin.cross(ball.velocity), 1e-4);
        }
        (ball.position - Vec3::new(10.0, 0.0, 3.0)).length()
    }
}

pub use program::*;
