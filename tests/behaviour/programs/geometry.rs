//! Curves and rendering.

use paladium::prelude::*;

#[test]
fn cubic_spline_with_binary_search() {
    #[differentiable]
    fn curvatures(knots: &[f64], values: &[f64]) -> Vec<f64> {
        let n = knots.len();
        let (mut m, mut u) = (vec![0.0; n], vec![0.0; n]);
        for i in 1..n - 1 {
            let (left, right) = (knots[i] - knots[i - 1], knots[i + 1] - knots[i]);
            let share = left / (left + right);
            let p = share * m[i - 1] + 2.0;
            m[i] = (share - 1.0) / p;
            u[i] = (values[i + 1] - values[i]) / right - (values[i] - values[i - 1]) / left;
            u[i] = (6.0 * u[i] / (left + right) - share * u[i - 1]) / p;
        }
        for i in (0..n - 1).rev() {
            m[i] = m[i] * m[i + 1] + u[i];
        }
        m
    }

    #[differentiable]
    fn interpolate(knots: &[f64], values: &[f64], m: &[f64], t: f64) -> f64 {
        let (mut low, mut high) = (0, knots.len() - 1);
        while high - low > 1 {
            let middle = (low + high) >> 1;
            if knots[middle] > t { high = middle } else { low = middle }
        }
        let h = knots[high] - knots[low];
        let (a, b) = ((knots[high] - t) / h, (t - knots[low]) / h);
        a * values[low] + b * values[high] + ((a.powi(3) - a) * m[low] + (b.powi(3) - b) * m[high]) * h * h / 6.0
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let knots = [-3.0, -1.5, 0.1 * x[0], 1.0, 2.0, 3.0];
        let m = curvatures(&knots, x);
        [x[1], x[4], 2.5].iter().map(|&t| interpolate(&knots, x, &m, t).powi(2)).sum()
    }
    agrees!(f);
}

#[test]
fn ray_marching() {
    #[differentiable]
    fn length(v: [f64; 3]) -> f64 {
        (v[0] * v[0] + v[1] * v[1] + v[2] * v[2]).sqrt()
    }

    #[differentiable]
    fn distance(p: [f64; 3], scene: &[f64]) -> f64 {
        let sphere = length([p[0] - scene[0], p[1] - scene[1], p[2] - scene[2]]) - scene[3];
        let (floor, blend) = (p[1] + 1.2, scene[4]);
        let h = (0.5 + 0.5 * (floor - sphere) / blend).clamp(0.0, 1.0);
        floor + (sphere - floor) * h - blend * h * (1.0 - h)
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut brightness = 0.0;
        for pixel in 0..9 {
            let ray = [(pixel % 3 - 1) as f64 * 0.2, (pixel / 3 - 1) as f64 * 0.35, 1.0];
            let direction = ray.map(|c| c / length(ray));
            let (mut t, mut steps) = (0.0, 0);
            let hit = loop {
                let p = direction.map(|c| c * t);
                let d = distance(p, x);
                if d < 1e-13 {
                    break Some(p);
                }
                t += d;
                steps += 1;
                if t > 20.0 || steps == 500 {
                    break None;
                }
            };
            brightness += match hit {
                Some(mut p) => {
                    p[1] += 0.05;
                    (distance(p, x) / 0.05).max(0.1) * (-0.1 * t).exp()
                }
                None => 0.2,
            };
        }
        brightness / 9.0
    }
    agrees!(f, at [0.1, -0.2, 3.0, 1.0, 0.4]);
}
