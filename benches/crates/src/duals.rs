//! The workloads with few inputs, in forward mode with `num-dual`.

use std::array::from_fn;

use nalgebra::SVector;
use num_dual::{DualNum, DualSVec64};

use crate::{Inputs, workloads};

type Dual = DualSVec64<15>;

pub fn formula(inputs: &Inputs, gradient: &mut Vec<f64>) -> f64 {
    let function = |x: SVector<DualSVec64<3>, 3>| workloads::formula(x[0], x[1], x[2]);
    let (value, slopes) = num_dual::gradient(function, &SVector::from_column_slice(&inputs.active));
    gradient.clear();
    gradient.extend_from_slice(slopes.as_slice());
    value
}

pub fn ba(Inputs { sizes, active, data }: &Inputs, jacobians: &mut Vec<f64>) -> f64 {
    let (cameras, rest) = active.split_at(11 * sizes[0]);
    let (points, weights) = rest.split_at(3 * sizes[1]);
    let mut total = 0.0;
    jacobians.clear();
    for ((pair, &weight), feature) in sizes[2..].chunks(2).zip(weights).zip(data.chunks(2)) {
        let mut at = [weight; 15];
        at[..11].copy_from_slice(&cameras[11 * pair[0]..][..11]);
        at[11..14].copy_from_slice(&points[3 * pair[1]..][..3]);
        let function = |x: SVector<Dual, 15>| SVector::from(reprojection_error(x.as_slice(), feature));
        let (error, jacobian) = num_dual::jacobian(function, &SVector::from(at));
        total += error[0] * error[0] + error[1] * error[1];
        jacobians.extend_from_slice(jacobian.transpose().as_slice());
    }
    total
}

/// `x` is the camera, the point and the weight.
fn reprojection_error(x: &[Dual], feature: &[f64]) -> [Dual; 2] {
    let seen = rotate([x[0], x[1], x[2]], from_fn(|i| x[11 + i] - x[3 + i]));
    let plane = [seen[0] / seen[2], seen[1] / seen[2]];
    let r2 = plane[0] * plane[0] + plane[1] * plane[1];
    let scale = x[6] * (x[9] * r2 + x[10] * r2 * r2 + 1.0);
    from_fn(|i| x[14] * (plane[i] * scale + x[7 + i] - feature[i]))
}

fn rotate(rotation: [Dual; 3], x: [Dual; 3]) -> [Dual; 3] {
    let dot = |a: [Dual; 3], b: [Dual; 3]| a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
    let cross = |a: [Dual; 3], i: usize| a[(i + 1) % 3] * x[(i + 2) % 3] - a[(i + 2) % 3] * x[(i + 1) % 3];
    let squared_angle = dot(rotation, rotation);
    if squared_angle.re < 1e-20 {
        return from_fn(|i| x[i] + cross(rotation, i));
    }
    let angle = squared_angle.sqrt();
    let ((sin, cos), axis) = (angle.sin_cos(), rotation.map(|part| part / angle));
    let along = dot(axis, x) * (-cos + 1.0);
    from_fn(|i| x[i] * cos + cross(axis, i) * sin + axis[i] * along)
}
