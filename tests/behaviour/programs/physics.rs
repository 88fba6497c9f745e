//! Time stepping.

use paladium::prelude::*;

#[test]
fn heat_equation_with_double_buffers() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        const SIDE: usize = 6;
        let diffusivity = 0.1 + 0.05 * x[0].tanh();
        let mut now = vec![0.0; SIDE * SIDE];
        now[..SIDE].copy_from_slice(x);
        now[2 * SIDE + 3] = x[1] * x[2];
        let mut next = now.clone();
        for step in 0..12 {
            for row in 1..SIDE - 1 {
                for column in 1..SIDE - 1 {
                    let i = row * SIDE + column;
                    let laplacian = now[i - 1] + now[i + 1] + now[i - SIDE] + now[i + SIDE] - 4.0 * now[i];
                    next[i] = now[i] + diffusivity * (1.0 + 0.1 * now[i] * now[i]) * laplacian;
                }
            }
            if step % 4 == 0 {
                next[3 * SIDE + 2] += x[5];
            }
            std::mem::swap(&mut now, &mut next);
        }
        now.chunks(SIDE).skip(1).flat_map(|row| row.iter()).map(|t| (t - 0.2).powi(2)).sum()
    }
    agrees!(f);
}

#[test]
#[allow(clippy::useless_vec)]
fn three_bodies() {
    #[differentiable]
    fn accelerations(positions: &[[f64; 3]], masses: &[f64], out: &mut [[f64; 3]]) {
        out.fill([0.0; 3]);
        for i in 0..positions.len() {
            for j in i + 1..positions.len() {
                let d: [f64; 3] = std::array::from_fn(|k| positions[j][k] - positions[i][k]);
                let pull = (d.iter().map(|c| c * c).sum::<f64>() + 0.01).powf(-1.5);
                for k in 0..3 {
                    out[i][k] += masses[j] * pull * d[k];
                    out[j][k] -= masses[i] * pull * d[k];
                }
            }
        }
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut positions = vec![[0.0; 3], [x[0], x[1], x[2]], [2.0, -2.0, x[3]]];
        let mut velocities = vec![[0.0; 3], [0.0, x[4], 0.1], [-0.3, 0.0, 0.0]];
        let masses = [2.0, x[5].abs(), 0.5];
        let mut pulls = vec![[0.0; 3]; masses.len()];
        let dt = 0.02;
        for _ in 0..25 {
            accelerations(&positions, &masses, &mut pulls);
            for ((p, v), a) in positions.iter_mut().zip(velocities.iter_mut()).zip(&pulls) {
                for k in 0..3 {
                    v[k] += dt * a[k];
                    p[k] += dt * v[k];
                }
            }
        }
        let [px, py, pz] = positions[1];
        px.hypot(py).hypot(pz) + velocities[2][0]
    }
    agrees!(f);
}

#[test]
fn epidemic_by_runge_kutta() {
    #[differentiable]
    fn rates([s, i, _]: [f64; 3], (infection, recovery): (f64, f64)) -> [f64; 3] {
        [-infection * s * i, infection * s * i - recovery * i, recovery * i]
    }

    #[differentiable]
    fn nudged<const N: usize>(mut y: [f64; N], slope: &[f64; N], h: f64) -> [f64; N] {
        y.iter_mut().zip(slope).for_each(|(y, k)| *y += h * k);
        y
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let parameters = (x[0], x[1]);
        let mut y = [1.0 - x[2], x[2], 0.0];
        let (mut t, mut peak, h) = (0.0, 0.0_f64, 0.5);
        while t < 15.0 {
            let k1 = rates(y, parameters);
            let k2 = rates(nudged(y, &k1, h / 2.0), parameters);
            let k3 = rates(nudged(y, &k2, h / 2.0), parameters);
            let k4 = rates(nudged(y, &k3, h), parameters);
            for (k, weight) in [(k1, 1.0), (k2, 2.0), (k3, 2.0), (k4, 1.0)] {
                y = nudged(y, &k, h * weight / 6.0);
            }
            peak = peak.max(y[1]);
            t += h;
        }
        peak + y[2]
    }
    agrees!(f, at [0.9, 0.25, 0.15]);
}
