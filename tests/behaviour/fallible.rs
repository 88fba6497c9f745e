//! `Option`, `Result` and `?` with differentiated values inside.

use paladium::prelude::*;

#[differentiable]
fn root(t: f64) -> Option<f64> {
    if t > 0.0 { Some(t.sqrt()) } else { None }
}

#[differentiable]
fn log(t: f64) -> Result<f64, String> {
    if t <= 0.0 {
        return Err(format!("{t} is not positive"));
    }
    Ok(t.ln())
}

#[test]
fn matching_on_results_of_calls() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let a = match root(x[0]) {
            Some(r) if r > 1.0 => r * x[1],
            Some(r) => r,
            None => x[2],
        };
        match log(x[1]) {
            Ok(l) => a * l,
            Err(message) => a * message.contains("positive") as u8 as f64,
        }
    }
    agrees!(f);
}

#[test]
fn unwrapping() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        root(x[0].abs()).unwrap() * log(x[1].abs()).expect("positive")
            + root(x[2]).unwrap_or(x[3]) * root(x[3]).unwrap_or_else(|| x[4] * x[4])
            + root(x[4]).unwrap_or_default()
            + log(x[5]).unwrap_or_else(|_| x[0])
    }
    agrees!(f);
}

#[test]
#[allow(clippy::obfuscated_if_else)]
fn option_combinators() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let a = root(x[0]).map(|r| r * x[1]).filter(|r| *r > 0.0).or(Some(x[2]));
        let b = root(x[3]).and_then(|r| root(r - x[4])).or_else(|| root(x[4]));
        a.zip(b).map_or(x[5], |(a, b)| a * b)
            + b.map_or_else(|| x[0], |b| b * b)
            + x[1].is_sign_positive().then_some(x[1]).unwrap_or(0.0)
    }
    agrees!(f);
}

#[test]
#[allow(clippy::unnecessary_unwrap)]
fn result_combinators() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let a = log(x[0]).map(|l| l * x[1]).map_err(|e| e.len()).ok();
        let b = root(x[2]).ok_or_else(|| "negative".to_string()).and_then(log);
        if a.is_some_and(|a| a > 0.0) && b.is_ok() || a.is_none() {
            b.unwrap_or(x[3]) * x[4]
        } else {
            a.unwrap() * x[5]
        }
    }
    agrees!(f);
}

#[test]
fn question_mark_on_options() {
    #[differentiable]
    fn g(v: &[f64]) -> Option<f64> {
        let y = root(*v.first()?)? * v.get(1)?;
        Some(y * root(v[2])?)
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        g(x).unwrap_or(x[0] * x[1]) + g(&x[5..]).unwrap_or(1.0)
    }
    agrees!(f);
}

#[test]
fn question_mark_in_a_loop_keeps_earlier_writes() {
    #[differentiable]
    fn accumulate(v: &[f64], total: &mut f64) -> Result<(), String> {
        for &t in v {
            *total *= t;
            *total += log(t)?;
        }
        Ok(())
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut total = x[5];
        if accumulate(x, &mut total).is_err() {
            total *= total;
        }
        total
    }
    agrees!(f);
}

#[test]
fn question_mark_converts_errors() {
    #[differentiable]
    fn g(t: f64, text: &str) -> Result<f64, Box<dyn std::error::Error>> {
        let k: f64 = text.parse()?;
        let n = u8::try_from(text.len())?;
        Ok(log(t * k)? * f64::from(n) * root(t).ok_or("negative")?)
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        g(x[0], "2.5").unwrap_or(x[1]) * g(x[2], "oops").unwrap_or(x[3])
    }
    agrees!(f);
}

#[test]
fn option_carried_round_a_loop() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (mut previous, mut total) = (None, 0.0);
        for &v in x {
            if let Some(p) = previous {
                total += v * p;
            }
            previous = if v > 0.0 { Some(v * v) } else { None };
        }
        total
    }
    agrees!(f);
}

#[test]
fn option_changed_in_place() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut slot = root(x[0]);
        if let Some(r) = &mut slot {
            *r *= x[1];
        }
        if let Some(r) = slot.as_mut() {
            *r += x[2];
        }
        let old = slot.take();
        *slot.get_or_insert(x[3]) *= x[4];
        let replaced = slot.replace(x[5]);
        old.unwrap_or(1.0) * replaced.unwrap() * slot.unwrap()
    }
    agrees!(f);
}

#[test]
fn options_of_tuples_and_vectors() {
    #[differentiable]
    fn split(v: &[f64]) -> Option<(Vec<f64>, f64, usize)> {
        let (last, rest) = v.split_last()?;
        (*last > 0.0).then(|| (rest.iter().map(|t| t / last).collect(), last * last, 2))
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        match split(x) {
            Some((v, k, i)) => v[i] * k * v[0],
            None => x[0],
        }
    }
    agrees!(f);
}

#[test]
fn vectors_of_options() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let roots: Vec<Option<f64>> = x.iter().map(|&t| root(t)).collect();
        roots.iter().flatten().product::<f64>() + roots[0].unwrap_or(0.0)
    }
    agrees!(f);
}

#[test]
fn collecting_into_option_and_result() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let all: Option<Vec<f64>> = x[..2].iter().map(|&t| root(t)).collect();
        let sum: Result<f64, String> = x[1..3].iter().map(|&t| log(t)).sum();
        all.map_or(x[3], |v| v[0] * v[1]) * sum.unwrap_or(x[4])
    }
    agrees!(f);
}

#[test]
fn optional_parameters() {
    #[differentiable]
    fn g(t: f64, bias: Option<f64>, weights: Option<&[f64]>) -> f64 {
        t * weights.map_or(1.0, |w| w[0] * w[1]) + bias.unwrap_or(0.0).powi(2)
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        g(x[0], Some(x[1]), None) * g(x[2], None, Some(&x[3..]))
    }
    agrees!(f);
}
