//! Bundle adjustment: the 2 by 15 Jacobian of each observation's weighted reprojection error, in
//! its camera, its point and its weight. The value is the sum of the squared errors.

use std::array::from_fn;

use paladium::differentiable;

use crate::workload::{Inputs, Random, Workload, scaled};

/// A rotation vector, the centre, the focal length, the principal point and two radial terms.
type Camera = [f64; 11];

/// Below this squared angle, a rotation is its first-order term.
const TINY: f64 = 1e-20;

#[differentiable]
fn dot(a: [f64; 3], b: [f64; 3]) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

#[differentiable]
fn cross(a: [f64; 3], b: [f64; 3]) -> [f64; 3] {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

/// Rodrigues' formula.
#[differentiable]
fn rotate(rotation: [f64; 3], x: [f64; 3]) -> [f64; 3] {
    let squared_angle = dot(rotation, rotation);
    if squared_angle < TINY {
        let across = cross(rotation, x);
        return from_fn(|i| x[i] + across[i]);
    }
    let angle = squared_angle.sqrt();
    let (sin, cos) = angle.sin_cos();
    let axis = rotation.map(|part| part / angle);
    let across = cross(axis, x);
    let along = dot(axis, x) * (1.0 - cos);
    from_fn(|i| x[i] * cos + across[i] * sin + axis[i] * along)
}

#[differentiable(wrt(camera, point, weight))]
fn reprojection_error(camera: &[f64; 11], point: &[f64; 3], weight: f64, feature: [f64; 2]) -> [f64; 2] {
    let [rx, ry, rz, cx, cy, cz, focal, u0, v0, k1, k2] = *camera;
    let [x, y, z] = rotate([rx, ry, rz], [point[0] - cx, point[1] - cy, point[2] - cz]);
    let (u, v) = (x / z, y / z);
    let r2 = u * u + v * v;
    let scale = focal * (1.0 + k1 * r2 + k2 * r2 * r2);
    [weight * (u * scale + u0 - feature[0]), weight * (v * scale + v0 - feature[1])]
}

type Observation<'a> = (&'a Camera, &'a [f64; 3], f64, [f64; 2]);

/// The sizes are the numbers of cameras and points, and then each observation's camera and point.
#[inline(always)]
fn observations(inputs: &Inputs) -> impl Iterator<Item = Observation<'_>> {
    let (cameras, rest) = inputs.active.split_at(11 * inputs.sizes[0]);
    let (points, weights) = rest.split_at(3 * inputs.sizes[1]);
    let (cameras, points, features) = (cameras.as_chunks().0, points.as_chunks().0, inputs.data.as_chunks().0);
    let pairs = inputs.sizes[2..].as_chunks().0.iter().zip(weights).zip(features);
    pairs.map(|((&[camera, point], &weight), &feature)| (&cameras[camera], &points[point], weight, feature))
}

pub struct Ba;

impl Workload for Ba {
    const NAME: &str = "ba";

    fn inputs(scale: f64, random: &mut Random) -> Inputs {
        let [cameras, points, count] = [49, 7776, 31_843].map(|usual| scaled(usual, scale));
        let mut sizes = vec![cameras, points];
        for (at, camera) in random.uniform(count, 0.0, cameras as f64).into_iter().enumerate() {
            sizes.extend([camera as usize, at * points / count]);
        }
        let mut active = Vec::new();
        for _ in 0..cameras {
            // Each looks at the points from a distance, so no depth is near zero.
            let ranges = [(3, -0.4, 0.4), (2, -1.0, 1.0), (1, -6.0, -5.0), (1, 1.0, 2.0), (4, -0.1, 0.1)];
            active.extend(ranges.into_iter().flat_map(|(count, low, high)| random.uniform(count, low, high)));
        }
        active.extend(random.uniform(3 * points, -1.0, 1.0));
        active.extend(random.uniform(count, 0.5, 1.0));
        Inputs { sizes, active, data: random.uniform(2 * count, -1.0, 1.0) }
    }

    fn derivatives(inputs: &Inputs) -> usize {
        15 * inputs.data.len()
    }

    fn function(inputs: &Inputs) -> f64 {
        let mut total = 0.0;
        for (camera, point, weight, feature) in observations(inputs) {
            let [du, dv] = reprojection_error(camera, point, weight, feature);
            total += du * du + dv * dv;
        }
        total
    }

    fn paladium(inputs: &Inputs, jacobians: &mut [f64]) -> f64 {
        let mut total = 0.0;
        for ((camera, point, weight, feature), jacobian) in observations(inputs).zip(jacobians.chunks_exact_mut(30)) {
            let [du, dv] = reprojection_error::jacobian_into(camera, point, weight, feature, jacobian);
            total += du * du + dv * dv;
        }
        total
    }

    #[inline(always)]
    fn by_hand(inputs: &Inputs, jacobians: &mut [f64]) -> f64 {
        let mut total = 0.0;
        for (observation, rows) in observations(inputs).zip(jacobians.as_chunks_mut().0.as_chunks_mut().0) {
            let [du, dv] = jacobian_by_hand(observation, rows);
            total += du * du + dv * dv;
        }
        total
    }
}

/// Computes the error once, and takes each row back through the rotation.
#[inline(always)]
fn jacobian_by_hand((camera, point, weight, feature): Observation, rows: &mut [[f64; 15]; 2]) -> [f64; 2] {
    let [rx, ry, rz, cx, cy, cz, focal, u0, v0, k1, k2] = *camera;
    let rotation = Rotation::new([rx, ry, rz], [point[0] - cx, point[1] - cy, point[2] - cz]);
    let [x, y, z] = rotation.result();
    let nearness = 1.0 / z;
    let plane = [x * nearness, y * nearness];
    let r2 = plane[0] * plane[0] + plane[1] * plane[1];
    let distortion = 1.0 + r2 * (k1 + k2 * r2);
    let scale = focal * distortion;
    let miss = [plane[0] * scale + u0 - feature[0], plane[1] * scale + v0 - feature[1]];

    let (direct, radial) = (weight * scale * nearness, 2.0 * focal * (k1 + 2.0 * k2 * r2) * nearness);
    for (i, row) in rows.iter_mut().enumerate() {
        let weighted = weight * plane[i];
        let mut seed = [weighted * radial * plane[0], weighted * radial * plane[1], 0.0];
        seed[i] += direct;
        seed[2] = -(seed[0] * plane[0] + seed[1] * plane[1]);
        let ([drx, dry, drz], [dx, dy, dz]) = rotation.pull_back(seed);
        let (dk1, [du0, dv0]) = (weighted * focal * r2, if i == 0 { [weight, 0.0] } else { [0.0, weight] });
        *row = [drx, dry, drz, -dx, -dy, -dz, weighted * distortion, du0, dv0, dk1, dk1 * r2, dx, dy, dz, miss[i]];
    }
    miss.map(|miss| weight * miss)
}

/// A rotation of `x` by the vector `r`, as `cos x + a (r × x) + b (r · x) r`.
struct Rotation {
    r: [f64; 3],
    x: [f64; 3],
    across: [f64; 3],
    along: f64,
    cos: f64,
    a: f64,
    b: f64,
    /// The derivative of the result in the angle, through the three factors, over the angle.
    turn: [f64; 3],
}

impl Rotation {
    #[inline(always)]
    fn new(r: [f64; 3], x: [f64; 3]) -> Self {
        let (squared_angle, across, along) = (dot(r, r), cross(r, x), dot(r, x));
        if squared_angle < TINY {
            return Rotation { r, x, across, along, cos: 1.0, a: 1.0, b: 0.0, turn: [0.0; 3] };
        }
        let (angle, inverse_square) = (squared_angle.sqrt(), 1.0 / squared_angle);
        let (sin, cos) = angle.sin_cos();
        let (a, b) = (sin * (angle * inverse_square), (1.0 - cos) * inverse_square);
        let (da, db) = ((cos - a) * inverse_square, (a - 2.0 * b) * inverse_square * along);
        Rotation { r, x, across, along, cos, a, b, turn: from_fn(|i| da * across[i] + db * r[i] - a * x[i]) }
    }

    #[inline(always)]
    fn result(&self) -> [f64; 3] {
        let Rotation { r, x, across, along, cos, a, b, .. } = *self;
        from_fn(|i| cos * x[i] + a * across[i] + b * along * r[i])
    }

    /// The adjoints of `r` and `x`.
    #[inline(always)]
    fn pull_back(&self, seed: [f64; 3]) -> ([f64; 3], [f64; 3]) {
        let Rotation { r, x, along, cos, a, b, turn, .. } = *self;
        let (with_x, with_r, shared, angular) = (cross(x, seed), cross(seed, r), b * dot(seed, r), dot(seed, turn));
        (
            from_fn(|i| a * with_x[i] + b * along * seed[i] + shared * x[i] + angular * r[i]),
            from_fn(|i| cos * seed[i] + a * with_r[i] + shared * r[i]),
        )
    }
}
