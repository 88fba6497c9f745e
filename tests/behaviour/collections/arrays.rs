//! Arrays and tuples, nested.

use paladium::prelude::*;

#[test]
fn repeat_and_overwrite() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut a = [x[0] * x[1]; 4];
        a[1] = a[0] * x[2];
        a[3] += a[1] * a[3];
        a[0] + a[1] * a[2] * a[3]
    }
    agrees!(f);
}

#[test]
#[allow(clippy::needless_range_loop)]
fn matrix_product_in_place() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut m = [[x[0], x[1]], [x[2], x[3]]];
        for _ in 0..2 {
            let mut next = [[0.0; 2]; 2];
            for i in 0..2 {
                for j in 0..2 {
                    for k in 0..2 {
                        next[i][j] += m[i][k] * m[k][j];
                    }
                }
            }
            m = next;
        }
        m[0] = m[1];
        m[0][0] * m[1][1]
    }
    agrees!(f);
}

#[test]
fn from_fn_and_map() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let a: [f64; 3] = std::array::from_fn(|i| x[i] * x[i + 3]);
        let outer: [[f64; 3]; 2] = core::array::from_fn(|i| core::array::from_fn(|j| a[i] * x[j]));
        let sums = outer.map(|row| row.map(f64::sin).iter().sum::<f64>());
        let picked = [4, 0].map(|i| x[i]);
        sums[0] * picked[0] + sums[1] * picked[1]
    }
    agrees!(f);
}

#[test]
fn from_fn_with_state() {
    use std::array::from_fn;

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut power = 1.0;
        let powers = from_fn::<f64, 4, _>(|_| {
            power *= x[0];
            power
        });
        powers[1] * x[1] + powers[3] + power
    }
    agrees!(f);
}

#[test]
fn conversions_between_slices_arrays_and_vectors() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let a: [f64; 3] = x[..3].try_into().unwrap();
        let b = <[f64; 2]>::try_from(&x[3..5]).unwrap();
        let c: Vec<f64> = a.into();
        let d = Vec::from(b);
        let [p, q] = <[f64; 2]>::try_from(&x[4..]).unwrap();
        a.as_slice()[0] * c[1] * d[0] + p * q
    }
    agrees!(f);
}

#[test]
fn nested_tuples() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut t = (x[0], (x[1], 3_usize, [x[2], x[3]]), true);
        t.1.0 *= t.0;
        t.1.2[1] += t.1.0 * x[t.1.1];
        let single = (t.1.2[1],);
        t.1 = (single.0 * t.1.2[0], 0, [0.0; 2]);
        if t.2 { t.1.0 * single.0 } else { t.0 }
    }
    agrees!(f);
}

#[test]
fn arrays_of_tuples() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut bodies = [(x[0], x[1]), (x[2], x[3]), (x[4], x[5])];
        for (position, speed) in &mut bodies {
            *speed -= position.sin();
            *position += *speed;
        }
        let mut total = 0.0;
        for (position, speed) in bodies {
            total += position * speed;
        }
        total
    }
    agrees!(f);
}

#[test]
fn flattened_arrays() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut m = [[x[0], x[1]], [x[2], x[3]]];
        m[1][0] *= x[4];
        m.as_flattened().iter().product::<f64>() + m.concat()[1]
    }
    agrees!(f);
}
