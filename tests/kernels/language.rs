//! The Rust that a GPU runs: methods, operators, constants, options, loops and integers.

use std::ops::{Add, AddAssign, Mul, Neg};

use paladium::math::{dot, norm, sigmoid};
use paladium::prelude::*;

use crate::devices::{devices, noise, wide_devices};

#[derive(Clone, Copy, Debug, Differentiable)]
pub struct Vec2 {
    pub x: f32,
    pub y: f32,
}

#[differentiable]
impl Vec2 {
    const UP: Vec2 = Vec2 { x: 0.0, y: 1.0 };

    pub fn new(x: f32, y: f32) -> Self {
        Vec2 { x, y }
    }

    pub fn dot(self, other: Vec2) -> f32 {
        self.x * other.x + self.y * other.y
    }

    pub fn length(&self) -> f32 {
        self.dot(*self).sqrt()
    }

    fn turn(&mut self, angle: f32) {
        let (sin, cos) = angle.sin_cos();
        *self = Vec2::new(cos * self.x - sin * self.y, sin * self.x + cos * self.y);
    }
}

#[differentiable]
impl Add for Vec2 {
    type Output = Vec2;

    fn add(self, other: Vec2) -> Vec2 {
        Vec2::new(self.x + other.x, self.y + other.y)
    }
}

#[differentiable]
impl AddAssign for Vec2 {
    fn add_assign(&mut self, other: Vec2) {
        *self = *self + other;
    }
}

#[differentiable]
impl Mul<Vec2> for f32 {
    type Output = Vec2;

    fn mul(self, Vec2 { x, y }: Vec2) -> Vec2 {
        Vec2 { x: self * x, y: self * y }
    }
}

#[differentiable]
impl Neg for Vec2 {
    type Output = Vec2;

    fn neg(self) -> Vec2 {
        -1.0 * self
    }
}

fn points(count: usize) -> Vec<Vec2> {
    noise(2 * count).chunks(2).map(|pair| Vec2::new(pair[0], pair[1])).collect()
}

#[test]
fn methods_and_operators() {
    #[kernel]
    fn orbit(i: usize, points: &[Vec2], angle: f32) -> f32 {
        let mut at = points[i];
        for _ in 0..6 {
            at.turn(angle);
            at += 0.1 * -points[0] + Vec2::UP;
        }
        at.length()
    }
    agrees!(orbit(10, &points(10), 0.4));
}

#[test]
fn calls_that_no_derivative_goes_through() {
    const WEIGHTS: [f32; 3] = [0.25, 0.5, 2.0];
    const TABLE: &[u32] = &[2, 0, 1, 1];
    #[differentiable]
    fn bend(t: f32) -> f32 {
        t * t + WEIGHTS[1]
    }
    #[kernel(wrt(k))]
    fn shade(i: usize, k: f32, normals: &[Vec2]) -> f32 {
        let mut light = 2.0 * Vec2::new(0.6, 0.8) + -normals[i];
        light += Vec2::UP;
        let weight = if i < TABLE.len() { WEIGHTS[TABLE[i] as usize] } else { (light + normals[0]).length() };
        let level = match i % 5 {
            0 | 3 => WEIGHTS[0],
            1..=2 => bend(light.x),
            _ => sigmoid(light.y),
        };
        k * k * normals[i].dot(light) * weight + level * k
    }
    agrees!(shade(9, 1.5, &points(9)));
}

#[test]
fn a_trait_and_a_generic_callee() {
    #[differentiable]
    trait Shape {
        fn distance(&self, to: Vec2) -> f32;

        fn is_far(&self, to: Vec2) -> f32 {
            self.distance(to).powi(2)
        }
    }
    #[derive(Clone, Debug, Differentiable)]
    struct Disc {
        radius: f32,
    }
    #[differentiable]
    impl Shape for Disc {
        fn distance(&self, to: Vec2) -> f32 {
            to.length() - self.radius
        }
    }
    #[differentiable]
    fn both<S: Shape>(shape: &S, to: Vec2) -> f32 {
        shape.is_far(to) + shape.distance(to)
    }
    #[kernel]
    fn touch(i: usize, disc: &Disc, points: &[Vec2]) -> f32 {
        both(disc, points[i])
    }
    agrees!(touch(5, &Disc { radius: 0.3 }, &points(5)));
}

#[test]
fn rows_of_a_slice_and_the_library() {
    #[kernel(wrt(w, bias))]
    fn neuron(i: usize, w: &[f32], bias: f32, rows: &[f32]) -> f32 {
        let row = &rows[i * w.len()..][..w.len()];
        let best = row.iter().zip(w).map(|(x, w)| x * w).fold(f32::NEG_INFINITY, f32::max);
        sigmoid(dot(w, row) + bias)
            + best
            + stop_gradient(bias) * paladium::math::logsumexp(&w[1..])
            + norm(&[bias, w[0]])
    }
    agrees!(neuron(40, &noise(7), 0.2, &noise(280)));
}

#[test]
fn local_arrays() {
    #[differentiable]
    fn diffuse(cells: &mut [f32; 8], rate: f32) {
        let old = *cells;
        for k in 1..7 {
            cells[k] += rate * (old[k - 1] * old[k + 1] - old[k]);
        }
    }
    #[kernel]
    fn heat(i: usize, start: &[[f32; 8]], rate: f32) -> f32 {
        let mut cells = start[i].map(|cell| cell * cell);
        let mut grid = [[rate; 3]; 2];
        for step in 0..5 {
            diffuse(&mut cells, grid[step % 2][i % 3]);
            grid[1][step % 3] *= cells[step];
            cells.swap(step, i);
        }
        let odd: [f32; 4] = std::array::from_fn(|k| cells[2 * k + 1] * k as f32);
        odd.iter().sum()
    }
    agrees!(heat(6, noise(48).as_chunks().0, 0.3));
}

#[test]
fn options_and_early_exits() {
    #[differentiable]
    fn root(x: f32) -> Option<f32> {
        if x < 0.0 {
            return None;
        }
        Some(x.sqrt())
    }
    #[kernel]
    fn search(i: usize, x: &[f32]) -> f32 {
        let mut total = root(x[i]).unwrap_or(x[0]) + x.get(i + 1).map_or(0.5, |next| next * next);
        'rows: for a in 0..x.len() {
            for b in (0..a).rev() {
                if b % 3 == 1 {
                    continue;
                }
                if x[a] * x[b] > 0.5 {
                    continue 'rows;
                }
                if total > 4.0 + i as f32 {
                    break 'rows;
                }
                total += (x[a] * total).cos().abs();
            }
            total *= 0.99;
        }
        total + x.iter().copied().reduce(f32::min).unwrap() + x.iter().find(|&&x| x > 0.3).copied().unwrap_or(1.0)
    }
    agrees!(search(9, &noise(9)));
}

/// Asserts that a kernel gives Rust's own integers, for each pair of the given ones.
macro_rules! same_integers {
    ($devices:expr, $ty:ident $values:expr, |$a:ident, $b:ident| -> $result:ty $body:block) => {{
        #[kernel]
        fn integers(i: usize, values: &[$ty]) -> $result {
            let ($a, $b) = (values[i / values.len()], values[i % values.len()]);
            $body
        }
        let values: &[$ty] = &$values;
        let expected: Vec<_> = (0..values.len().pow(2)).map(|i| integers(i, values)).collect();
        for device in $devices {
            assert_eq!(integers::map(&device, expected.len(), values).unwrap(), expected, "on {device:?}");
        }
    }};
}

#[test]
#[allow(deprecated, reason = "it compares floats for equality")]
fn integers_wrap_and_convert_as_in_rust() {
    same_integers!(devices(), u32 [0, 1, 37, 0x8000_0000, u32::MAX], |a, b| -> ([u32; 6], u8, i16, i32, bool) {
        let mixed = (a ^ b >> 3).wrapping_mul(0x9e37_79b9).rotate_left(b % 32);
        let all = [mixed, !a & b, a.saturating_sub(b), a.div_ceil(b.max(1)), a << (b % 32), a.rotate_right(b)];
        (all, (mixed as u8).wrapping_add(200), mixed as i16, mixed as i32 >> 5, a.is_multiple_of(b))
    });
    same_integers!(devices(), i32 [-7, -2, 3, 46_000, -46_000], |a, b| -> [i32; 9] {
        [a / b, a % b, a.div_euclid(b), a.rem_euclid(b), a * b, (a - b).abs(), a.signum(), -a.clamp(-3, 2), a.pow(2)]
    });
    same_integers!(devices(), i8 [-128, -1, 5, 127], |a, b| -> (i8, i8, i8, u32) {
        (a.wrapping_mul(b), a.wrapping_neg() << 1, a.rotate_left(3), a as u32)
    });
    same_integers!(devices(), f32 [f32::NAN, -1e20, -2.7, 0.5, 300.9, 3e9, f32::INFINITY], |a, b| -> (i32, u32, u8, [bool; 3]) {
        (a as i32, a as u32, b as u8, [a != b, a < b, a.is_finite()])
    });
    same_integers!(wide_devices(), u64 [0, 5, 1 << 40, u64::MAX], |a, b| -> (u64, i64, u32) {
        (a.wrapping_mul(b).rotate_left(17), (a as i64).wrapping_sub(3) >> 2, (b >> 20) as u32)
    });
}

#[test]
fn integers_overflow_where_rust_panics() {
    #[kernel]
    fn combine(_i: usize, op: u8, a: i32, b: i32) -> i32 {
        match op {
            0 => a + b,
            1 => a - b,
            2 => a * b,
            3 => a / b,
            4 => (a as u32 + b as u32) as i32,
            5 => (a as u32 - b as u32) as i32,
            _ => (a as u8 * b as u8) as i32,
        }
    }
    let values = [i32::MIN, -70_000, -1, 0, 3, 100, i32::MAX];
    let cases = (0..7).flat_map(|op| values.into_iter().flat_map(move |a| values.map(|b| (op, a, b))));
    for (op, a, b) in cases {
        let (x, y) = (a as u32, b as u32);
        let unsigned = [x.checked_add(y), x.checked_sub(y), (a as u8).checked_mul(b as u8).map(u32::from)];
        let signed = [a.checked_add(b), a.checked_sub(b), a.checked_mul(b), a.checked_div(b)];
        let expected = signed.into_iter().chain(unsigned.map(|it| it.map(|it| it as i32))).nth(op.into()).unwrap();
        // Only a GPU checks these in an optimised build too.
        for device in if expected.is_some() { devices() } else { crate::devices::gpus() } {
            let found = combine::map(&device, 1, op, a, b).ok().map(|values| values[0]);
            assert_eq!(found, expected, "operation {op} of {a} and {b} on {device:?}");
        }
    }
}

/// A sketch looks into host code, which must compile as before whatever it calls.
#[test]
fn host_code_that_no_gpu_runs() {
    mod halve {
        pub fn halve(n: usize) -> usize {
            n / 2
        }
    }
    use halve::halve;
    #[differentiable(wrt(x))]
    fn f(x: f32, label: String, names: &[&str], key: String) -> f32 {
        x * halve(label.into_bytes().len() + names[key.into_bytes().len()].len()) as f32
    }
    assert_eq!(f::grad(1.0, "abc".into(), &["", "xyz"], "k".into()), 3.0);
    assert!(f::cuda().is_err());
}
