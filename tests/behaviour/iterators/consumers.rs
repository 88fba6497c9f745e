//! The calls that end a chain.

use paladium::prelude::*;

#[test]
fn sum_and_product() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let total: f64 = x.iter().sum();
        total * x.iter().cloned().product::<f64>()
            + (1..=3).map(|k| x[0].powi(k) / f64::from(k)).sum::<f64>()
            + x[..0].iter().product::<f64>()
    }
    agrees!(f);
}

#[test]
fn fold_with_tuples_arrays_and_vectors() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (n, mean, spread) = x.iter().fold((0, 0.0, 0.0), |(n, mean, spread), v| {
            let next = mean + (v - mean) / f64::from(n + 1);
            (n + 1, next, spread + (v - mean) * (v - next))
        });
        let [a, b] = x.iter().fold([mean, 1.0], |[a, b], v| [b, a * v]);
        let seen = x.iter().fold(Vec::new(), |mut seen, v| {
            seen.push(v * a);
            seen
        });
        spread / f64::from(n) + seen[2] * b
    }
    agrees!(f);
}

#[test]
fn reduce_and_rfold() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        x.iter().copied().reduce(|a, b| a.sin() * b).unwrap() + x[1..].iter().rfold(0.0, |y, c| y * x[0] + c)
    }
    agrees!(f);
}

#[test]
fn try_fold() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        x.iter().try_fold(1.0, |y, &v| if v > -2.0 { Some(y * v + 1.0) } else { None }).unwrap_or(x[0])
    }
    agrees!(f);
}

#[test]
fn max_by_and_min_by() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let top = x.iter().max_by(|a, b| a.total_cmp(b)).unwrap();
        let (i, gap) =
            x.iter().map(|v| (v - 0.9).abs()).enumerate().min_by(|a, b| a.1.partial_cmp(&b.1).unwrap()).unwrap();
        top * gap + x[i] * x.iter().copied().min_by(f64::total_cmp).unwrap()
    }
    agrees!(f);
}

#[test]
fn max_by_takes_the_last_tie_and_min_by_the_first() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        x.iter().copied().max_by(f64::total_cmp).unwrap() + 10.0 * x.iter().copied().min_by(f64::total_cmp).unwrap()
    }
    agrees!(f, at [2.0, 2.0, 2.0] => 22.0, [10.0, 0.0, 1.0]);
}

#[test]
fn max_by_key() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (_, v) = x.iter().enumerate().max_by_key(|(i, _)| i * 5 % 7).unwrap();
        v * x.iter().min_by_key(|v| (v.abs() * 1.9) as i64).unwrap()
    }
    agrees!(f);
}

#[test]
fn collect() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let a = x.iter().map(|v| v.exp()).collect::<Vec<_>>();
        let table: Vec<Vec<f64>> = a.iter().map(|p| x.iter().map(|q| p * q).collect()).collect();
        let positive: Vec<&f64> = x.iter().filter(|v| **v > 0.0).collect();
        let b = Vec::from_iter(table.iter().map(|row| row[1]));
        table[2][3] * positive[1] + b[4]
    }
    agrees!(f);
}

#[test]
fn unzip_and_partition() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (sines, cosines): (Vec<f64>, Vec<f64>) = x.iter().map(|v| v.sin_cos()).unzip();
        let (up, down): (Vec<f64>, Vec<f64>) = x.iter().partition(|v| **v > 0.0);
        sines[0] * cosines[1] + up[1] * down[0]
    }
    agrees!(f);
}

#[test]
#[allow(clippy::double_ended_iterator_last)]
fn find_nth_and_last() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let negative = x.iter().find(|v| **v < 0.0).unwrap();
        let root = x.iter().find_map(|&v| (v > 1.0).then(|| v.sqrt())).unwrap();
        negative * root + x.iter().map(|v| v * v).nth(3).unwrap() * x.iter().filter(|v| **v > 0.0).last().unwrap()
    }
    agrees!(f);
}

#[test]
fn discrete_answers() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let count = x.iter().filter(|&&v| v > 0.5).count();
        let at = x.iter().position(|&v| v < 0.0).unwrap_or(0);
        if x.iter().any(|v| *v > 2.0) && x.iter().all(|v| v.is_finite()) {
            x[at] * count as f64
        } else {
            x[count] * x[at]
        }
    }
    agrees!(f);
}
