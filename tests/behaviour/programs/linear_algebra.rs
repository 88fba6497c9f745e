//! Factorisations, solvers and filters.

use paladium::prelude::*;

#[test]
fn gaussian_process_likelihood() {
    #[differentiable]
    fn cholesky(a: &[Vec<f64>]) -> Option<Vec<Vec<f64>>> {
        let n = a.len();
        let mut l = vec![vec![0.0; n]; n];
        for i in 0..n {
            for j in 0..=i {
                let s = a[i][j] - (0..j).map(|k| l[i][k] * l[j][k]).sum::<f64>();
                if i == j {
                    if s <= 0.0 {
                        return None;
                    }
                    l[i][i] = s.sqrt();
                } else {
                    l[i][j] = s / l[j][j];
                }
            }
        }
        Some(l)
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let times = [0.0, 0.4, 1.1, 1.5, 2.6];
        let observed = [0.1, 0.5, 0.9, 0.7, -0.4];
        let [amplitude, length, noise] = [x[0], x[1], x[2]].map(f64::exp);
        let mut kernel: Vec<Vec<f64>> = times
            .iter()
            .map(|s| times.iter().map(|t| amplitude * (-0.5 * (s - t) * (s - t) / (length * length)).exp()).collect())
            .collect();
        for (i, row) in kernel.iter_mut().enumerate() {
            row[i] += noise;
        }
        let l = cholesky(&kernel).expect("a kernel is positive definite");
        let mut z: Vec<f64> = Vec::with_capacity(times.len());
        for (row, y) in l.iter().zip(observed) {
            let known: f64 = row.iter().zip(&z).map(|(a, b)| a * b).sum();
            z.push((y - known) / row[z.len()]);
        }
        let log_det: f64 = l.iter().enumerate().map(|(i, row)| row[i].ln()).sum();
        0.5 * z.iter().map(|v| v * v).sum::<f64>() + log_det
    }
    agrees!(f, at [0.2, -0.3, -1.0], [-0.5, 0.4, -0.6]);
}

#[test]
fn gaussian_elimination_with_pivoting() {
    #[differentiable]
    fn solve(mut a: Vec<Vec<f64>>, mut b: Vec<f64>) -> Result<Vec<f64>, &'static str> {
        let n = b.len();
        for column in 0..n {
            let pivot =
                (column..n).max_by(|&i, &j| a[i][column].abs().total_cmp(&a[j][column].abs())).ok_or("empty")?;
            if a[pivot][column].abs() < 1e-12 {
                return Err("singular");
            }
            a.swap(column, pivot);
            b.swap(column, pivot);
            let (done, rest) = a.split_at_mut(column + 1);
            let top = &done[column];
            for (offset, row) in rest.iter_mut().enumerate() {
                let factor = row[column] / top[column];
                for (entry, above) in row[column..].iter_mut().zip(&top[column..]) {
                    *entry -= factor * above;
                }
                b[column + 1 + offset] -= factor * b[column];
            }
        }
        for i in (0..n).rev() {
            for j in i + 1..n {
                b[i] -= a[i][j] * b[j];
            }
            b[i] /= a[i][i];
        }
        Ok(b)
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let a = vec![x[..3].to_vec(), x[3..].to_vec(), vec![1.0, x[0] * x[1], -3.0]];
        let solution = solve(a, vec![1.0, x[2], 2.0]).unwrap();
        solution[0] + solution[1] * solution[2]
    }
    agrees!(f);
}

#[test]
fn kalman_filter() {
    type Matrix = [[f64; 2]; 2];
    #[differentiable]
    fn multiply(a: &Matrix, b: &Matrix) -> Matrix {
        std::array::from_fn(|i| std::array::from_fn(|j| a[i][0] * b[0][j] + a[i][1] * b[1][j]))
    }

    #[differentiable]
    fn transpose([[a, b], [c, d]]: Matrix) -> Matrix {
        [[a, c], [b, d]]
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let readings = [Some(1.1), Some(1.9), None, Some(4.2), Some(4.8), None, Some(7.1)];
        let (process, sensor) = (x[0] * x[0], x[1] * x[1]);
        let motion = [[1.0, 1.0], [0.0, 1.0 - x[2]]];
        let (mut state, mut covariance) = ([0.0, x[3]], [[1.0, 0.0], [0.0, 1.0]]);
        let mut surprise = 0.0;
        for reading in readings {
            state = motion.map(|row| row[0] * state[0] + row[1] * state[1]);
            covariance = multiply(&multiply(&motion, &covariance), &transpose(motion));
            covariance[1][1] += process;
            let Some(z) = reading else { continue };
            let (innovation, variance) = (z - state[0], covariance[0][0] + sensor);
            let gain = [covariance[0][0] / variance, covariance[1][0] / variance];
            for (s, k) in state.iter_mut().zip(gain) {
                *s += k * innovation;
            }
            covariance = multiply(&[[1.0 - gain[0], 0.0], [-gain[1], 1.0]], &covariance);
            surprise += 0.5 * (variance.ln() + innovation * innovation / variance);
        }
        surprise
    }
    agrees!(f, at [0.3, 0.5, 0.1, 1.0]);
}
