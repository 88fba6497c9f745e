//! Relaxes a crumpled mesh of 100,000 points on the best device present, and draws it before and after.
//!
//! `cargo run --release --example springs [PICTURE.pgm]`. Add `--features wgpu` or `--features cuda` for a GPU.

use paladium::prelude::*;

const PIXELS_BETWEEN_POINTS: f32 = 4.0;

#[derive(Clone, Copy, Differentiable)]
struct Point {
    x: f32,
    y: f32,
}

#[kernel(wrt(points))]
fn spring(i: usize, points: &[Point], ends: &[[u32; 2]], rest: &[f32]) -> f32 {
    let (a, b) = (points[ends[i][0] as usize], points[ends[i][1] as usize]);
    let stretch = ((b.x - a.x).powi(2) + (b.y - a.y).powi(2)).sqrt() - rest[i];
    0.5 * stretch * stretch
}

/// A grid, with springs along the sides and the diagonals of its cells.
struct Mesh {
    size: [usize; 2],
    points: Vec<Point>,
    ends: Vec<[u32; 2]>,
    rest: Vec<f32>,
}

impl Mesh {
    /// Its springs are at rest in a wavy shape, and its points start in a flat one, shaken.
    fn crumpled([width, height]: [usize; 2]) -> Mesh {
        let cells = (0..height).flat_map(|y| (0..width).map(move |x| (x, y)));
        let wavy = |x: usize, y: usize| (x as f32 + (y as f32 / 4.0).sin(), y as f32 + (x as f32 / 4.0).sin());
        let (mut ends, mut rest) = (Vec::new(), Vec::new());
        for (x, y) in cells.clone() {
            for (u, v) in [(x + 1, y), (x, y + 1), (x + 1, y + 1), (x.wrapping_sub(1), y + 1)] {
                if u < width && v < height {
                    ends.push([(y * width + x) as u32, (v * width + u) as u32]);
                    rest.push((wavy(u, v).0 - wavy(x, y).0).hypot(wavy(u, v).1 - wavy(x, y).1));
                }
            }
        }
        let mut state = 1u32;
        let mut shaken = |at: usize| {
            state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            at as f32 + 0.9 * (state as f32 / u32::MAX as f32 - 0.5)
        };
        let points = cells.map(|(x, y)| Point { x: shaken(x), y: shaken(y) }).collect();
        Mesh { size: [width, height], points, ends, rest }
    }

    /// Takes steps of gradient descent, and gives the energy before each. Only those come back from the device.
    fn relax(&mut self, device: &Device, steps: usize) -> Result<Vec<f32>, paladium::Error> {
        let (ends, rest) = (device.upload(&self.ends)?, device.upload(&self.rest)?);
        let (mut points, mut forces) = (device.upload(&self.points)?, device.upload(&self.points.zero_tangent())?);
        let mut energies = Vec::new();
        for _ in 0..steps {
            energies.push(spring::sum_and_grad_into(device, ends.len(), &points, &ends, &rest, &mut forces)?);
            points.step(&forces, 0.2)?;
        }
        self.points = points.download()?;
        Ok(energies)
    }

    /// The width of a picture of the cells' sides, and its grey pixels.
    fn picture(&self) -> (usize, Vec<u8>) {
        let pixel = |at: f32| ((at + 3.0) * PIXELS_BETWEEN_POINTS) as usize;
        let [width, height] = self.size.map(|points| pixel(points as f32 + 2.0));
        let mut pixels = vec![255u8; width * height];
        let sides = self.ends.iter().filter(|[a, b]| b - a == 1 || (b - a) as usize == self.size[0]);
        for [a, b] in sides.map(|ends| ends.map(|end| self.points[end as usize])) {
            for along in (0..8).map(|eighths| eighths as f32 / 8.0) {
                let (x, y) = (pixel(a.x + along * (b.x - a.x)), pixel(a.y + along * (b.y - a.y)));
                let grey = &mut pixels[y.min(height - 1) * width + x.min(width - 1)];
                *grey = grey.saturating_sub(80);
            }
        }
        (width, pixels)
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args().nth(1).unwrap_or("springs.pgm".into());
    let (device, mut mesh) = (Device::best(), Mesh::crumpled([400, 250]));
    let (width, before) = mesh.picture();
    let energies = mesh.relax(&device, 500)?;
    println!("{} springs on {}", mesh.ends.len(), device.name());
    energies.iter().enumerate().step_by(100).for_each(|(step, energy)| println!("step {step:3}: energy {energy:.3}"));

    let pixels = [before, mesh.picture().1].concat();
    std::fs::write(&path, [format!("P5 {width} {} 255\n", pixels.len() / width).into_bytes(), pixels].concat())?;
    println!("{path} shows the mesh before, above, and after");
    Ok(())
}

#[test]
fn the_mesh_relaxes() {
    let energies = Mesh::crumpled([20, 15]).relax(&Device::best(), 200).unwrap();
    assert!(energies.is_sorted_by(|earlier, later| earlier >= later) && energies[199] < energies[0] / 100.0);
}
