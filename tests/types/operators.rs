//! Operators, `Index` and `From` on a user's types.

use std::ops::{Add, Index, IndexMut, Mul, Sub};

use paladium::prelude::*;

use library::Vec3;

#[test]
fn arithmetic_with_floats_on_either_side() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (a, b) = (Vec3::new(x[0], x[1], x[2]), Vec3::from_slice(&x[3..]));
        let c = 2.0 * a - b * x[0] + (-a) / x[1] + (&a + &b) + x[2].sin() * Vec3::up();
        c.dot(c.cross(&a) + b) + (a + a).len()
    }
    agrees!(f);
}

#[test]
fn assigning_forms_in_a_loop() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        const GRAVITY: Vec3 = Vec3::new(0.0, 0.0, -9.8);
        let mut position = Vec3::ZERO;
        let mut velocity = Vec3::from_slice(x);
        for _ in 0..4 {
            velocity += GRAVITY * 0.01;
            velocity -= velocity * (0.1 * velocity.len());
            velocity *= x[3].cos();
            position += velocity * x[4];
            position += position;
        }
        position.sum()
    }
    agrees!(f);
}

#[test]
fn vectors_in_sequences_and_iterators() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut points: Vec<Vec3> = x.windows(3).map(Vec3::from_slice).collect();
        let centre = points.iter().fold(Vec3::ZERO, |sum, &point| sum + point) / points.len() as f64;
        for point in &mut points {
            *point -= centre;
        }
        let mut forces = vec![Vec3::default(); points.len()];
        for i in 0..points.len() {
            for j in i + 1..points.len() {
                let apart = points[j] - points[i];
                let force = apart / apart.len().powi(3);
                forces[i] += force;
                forces[j] -= force;
            }
        }
        forces.iter().zip(&points).map(|(force, point)| force.dot(*point) + force.x).sum()
    }
    agrees!(f);
}

#[test]
fn an_index_that_picks_a_field() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut v = Vec3::from([x[0], x[1], x[2]]);
        let w: Vec3 = [x[3], x[4], 1.0].into();
        for axis in 0..3 {
            v[axis] = v[axis] * w[2 - axis] + v[(axis + 1) % 3];
        }
        v[0] * v.y + v[2]
    }
    agrees!(f);
}

#[derive(Clone, Differentiable)]
struct Grid {
    columns: usize,
    cells: Vec<f64>,
}

#[differentiable]
impl Index<(usize, usize)> for Grid {
    type Output = f64;

    fn index(&self, (row, column): (usize, usize)) -> &f64 {
        &self.cells[row * self.columns + column]
    }
}

impl IndexMut<(usize, usize)> for Grid {
    fn index_mut(&mut self, (row, column): (usize, usize)) -> &mut f64 {
        &mut self.cells[row * self.columns + column]
    }
}

#[differentiable]
impl Index<usize> for Grid {
    type Output = [f64];

    fn index(&self, row: usize) -> &[f64] {
        &self.cells[row * self.columns..(row + 1) * self.columns]
    }
}

#[differentiable]
impl Mul for &Grid {
    type Output = Grid;

    fn mul(self, other: &Grid) -> Grid {
        let rows = self.cells.len() / self.columns;
        let mut product = Grid { columns: other.columns, cells: vec![0.0; rows * other.columns] };
        for i in 0..rows {
            for j in 0..other.columns {
                for k in 0..self.columns {
                    product[(i, j)] += self[(i, k)] * other[k][j];
                }
            }
        }
        product
    }
}

#[test]
fn a_matrix_that_owns_its_cells() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let a = Grid { columns: 3, cells: x.to_vec() };
        let b = Grid { columns: 2, ..a.clone() };
        let c = &a * &b;
        let d = &c * &c;
        d[(0, 1)] * c[1].iter().sum::<f64>()
    }
    agrees!(f);
}

#[derive(Clone, Copy, Differentiable)]
struct Complex<T>(T, T);

#[differentiable]
impl<T: num_traits::Float> Add for Complex<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Complex(self.0 + other.0, self.1 + other.1)
    }
}

#[differentiable]
impl<T: Copy + Add<Output = T> + Sub<Output = T> + Mul<Output = T>> Mul for Complex<T> {
    type Output = Self;

    fn mul(self, Complex(re, im): Self) -> Self {
        Self(self.0 * re - self.1 * im, self.0 * im + self.1 * re)
    }
}

#[differentiable]
impl<T: num_traits::Float> Complex<T> {
    fn exp(self) -> Self {
        let size = self.0.exp();
        Complex(size * self.1.cos(), size * self.1.sin())
    }

    fn abs(self) -> T {
        self.0.hypot(self.1)
    }
}

#[test]
fn a_generic_number_with_the_methods_of_floats() {
    #[differentiable]
    fn turn(angle: f64) -> Complex<f64> {
        Complex(0.1 * angle, angle).exp()
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut z = Complex(x[0], x[1]);
        for &angle in &x[2..] {
            z = z * turn(angle) + Complex(0.5, angle);
        }
        (z * z).abs().ln() + turn(x[0]).exp().abs() + z.1.exp()
    }
    agrees!(f);
}

#[test]
fn a_function_generic_over_operators() {
    #[differentiable]
    fn lerp<V: Copy + Add<Output = V> + Sub<Output = V> + Mul<f64, Output = V>>(a: V, b: V, t: f64) -> V {
        a + (b - a) * t
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        lerp(Vec3::from_slice(x), Vec3::from_slice(&x[2..]), x[5]).len() * lerp(x[0], x[1], x[2])
    }
    agrees!(f);
}
