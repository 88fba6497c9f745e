//! Sources and adapters. Most chains end in a fold that depends on the order of its items.

use std::iter;

use paladium::prelude::*;

#[test]
fn zip_of_unequal_lengths() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        x.iter().zip(&x[2..]).zip([0.5, 1.5, 2.5]).map(|((a, b), k)| a * b * k).sum::<f64>()
            * iter::zip(x, x.iter().rev()).zip(1..).map(|((a, b), n)| a * b / f64::from(n)).sum::<f64>()
    }
    agrees!(f);
}

#[test]
fn enumerate_before_and_after_rev() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let a = x.iter().enumerate().rev().fold(0.0_f64, |y, (i, v)| y.sin() + v * i as f64);
        let b = x.iter().rev().enumerate().skip(1).fold(0.0_f64, |y, (i, v)| y.sin() + v * i as f64);
        a * b
    }
    agrees!(f);
}

#[test]
fn skip_take_and_step_by() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let a = x.iter().skip(1).step_by(2).take(9).rev().fold(1.0, |y, v| y * v + 0.5);
        let b = x.iter().take(5).step_by(3).skip(1).fold(a, |y, v| y * v + 0.5);
        b + x.iter().skip(9).sum::<f64>()
    }
    agrees!(f);
}

#[test]
fn reversed_zip_trims_the_longer_side() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        x.iter().zip(&x[2..]).rev().fold(0.0_f64, |y, (a, b)| y.cos() * a + b)
    }
    agrees!(f);
}

#[test]
fn chunks_with_remainders() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let ragged: f64 = x.chunks(4).map(|c| c.iter().product::<f64>()).sum();
        let exact = x.chunks_exact(4);
        let rest = exact.remainder();
        let whole: f64 = exact.map(|c| c[0] * c[3]).sum();
        ragged * whole + rest[1] * x.rchunks(4).fold(0.0, |y, c| y * 0.5 + c[0])
    }
    agrees!(f);
}

#[test]
fn windows() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        x.windows(3).map(|w| (w[0] - 2.0 * w[1] + w[2]).powi(2)).sum::<f64>()
            + x.windows(2).rev().zip(x).map(|(w, k)| w[0] * w[1] * k).sum::<f64>()
            + x.windows(7).map(|w| w[0]).sum::<f64>()
    }
    agrees!(f);
}

#[test]
fn filter_then_enumerate_and_zip() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        x.iter().filter(|v| **v > 0.0).enumerate().zip(x).map(|((i, v), k)| v.ln() * k * (i + 1) as f64).sum()
    }
    agrees!(f);
}

#[test]
fn filter_map() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        x.iter()
            .enumerate()
            .filter_map(|(i, &v)| if v > 0.0 && i != 2 { Some(v.sqrt() * x[i / 2]) } else { None })
            .take(2)
            .product()
    }
    agrees!(f);
}

#[test]
fn take_while_skip_while_and_map_while() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let a: f64 = x.iter().take_while(|&&v| v < 2.0).map(|v| v * v).sum();
        let b: f64 = x.iter().skip_while(|v| **v > 0.0).product();
        a * b + x.iter().map_while(|&v| (v > -1.0).then_some(v * a)).sum::<f64>()
    }
    agrees!(f);
}

#[test]
fn chain_once_and_repeat() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        iter::once(x[5] * x[4])
            .chain(x[..2].iter().copied())
            .chain([1.0, x[3]])
            .chain(iter::repeat_n(x[2], 2))
            .zip(iter::repeat(x[0]))
            .fold(0.0_f64, |y, (v, k)| y.sin() * k + v)
    }
    agrees!(f);
}

#[test]
fn cycle() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        x[..2].iter().cycle().zip(x).fold(0.0_f64, |y, (a, b)| y.cos() + a * b)
    }
    agrees!(f);
}

#[test]
#[allow(clippy::useless_vec)]
fn flat_map_and_flatten() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let pairs: f64 = (0..x.len()).flat_map(|i| (0..i).map(move |j| x[i] * x[j])).map(f64::sin).sum();
        let rows = vec![x[..2].to_vec(), vec![], vec![pairs, x[4]]];
        rows.iter().flatten().product::<f64>() + x.iter().flat_map(|&v| [v, v * v]).fold(0.0, |y, v| 0.5 * y + v)
    }
    agrees!(f);
}

#[test]
fn scan() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        x.iter()
            .scan(1.0, |state, &v| {
                *state = *state * v + 0.1;
                (*state < 3.0).then_some(*state * v)
            })
            .sum()
    }
    agrees!(f);
}

#[test]
fn successors_and_repeat_with() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let series: f64 = iter::successors(Some(x[0]), |t| Some(t * x[1] / 3.0)).take(5).sum();
        let mut y = x[2];
        series
            * iter::repeat_with(|| {
                y = y.cos();
                y
            })
            .take(3)
            .sum::<f64>()
    }
    agrees!(f);
}

#[test]
fn owned_iterators() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let squares: Vec<f64> = x.iter().map(|v| v * v).collect();
        let mut y = squares.clone().into_iter().rev().zip([x[0], x[1]]).map(|(a, b)| a * b).sum::<f64>();
        for v in squares {
            y = y.sin() + v;
        }
        y
    }
    agrees!(f);
}

#[test]
fn nested_closures() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        (0..2)
            .map(|i| x[3 * i..3 * (i + 1)].iter().zip(x).map(|(w, v)| w * v).sum::<f64>().tanh())
            .map(|h: f64| -> f64 { h * x.iter().map(|v| (v * h).cos()).sum::<f64>() })
            .sum()
    }
    agrees!(f);
}
