//! `if`, `if let`, `match`, `return` and labelled blocks.

use std::cmp::Ordering;

use paladium::prelude::*;

#[test]
fn else_if_chain() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let y = if x[0] < 0.0 {
            x[1] * x[2]
        } else if x[0] < 1.0 {
            x[3].exp()
        } else {
            2.0
        };
        y * if x[1] > x[2] { y } else { x[4] }
    }
    agrees!(f);
}

#[test]
fn the_condition_is_overwritten_in_its_branch() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut y = x[0];
        if y > 0.0 {
            y = -y * x[1].abs();
        }
        let mut flag = y < -1.0;
        if flag {
            flag = false;
            y *= y;
        }
        if !flag {
            y *= x[2];
        }
        y
    }
    agrees!(f);
}

#[test]
fn branches_give_tuples_and_vectors() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (low, high) = if x[0] < x[1] { (x[0], x[1]) } else { (x[1], x[0]) };
        let v = if low > 0.0 { vec![low * high] } else { vec![high, low, x[2] * low] };
        v[v.len() - 1] * high
    }
    agrees!(f);
}

#[test]
fn branches_choose_a_place() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (mut a, mut b) = (x[0], x[1]);
        let target = if a > b { &mut a } else { &mut b };
        *target *= x[2];
        let half = if x[0] > 0.0 { &x[..3] } else { &x[3..] };
        a * half[0] + b * b * half[2]
    }
    agrees!(f);
}

#[test]
fn a_branch_chooses_between_active_and_passive_data() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let fixed = [1.0, 2.0, 3.0];
        let row = if x[0] > 0.0 { &x[1..4] } else { &fixed[..] };
        row[0] * row[2] * x[5]
    }
    agrees!(f);
}

#[test]
fn effects_in_short_circuits() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut y = x[0];
        if x[1] > 0.0 && {
            y *= x[2];
            y > 0.0
        } || {
            y += x[3] * y;
            y < 0.0
        } {
            y = y.sin();
        }
        y
    }
    agrees!(f);
}

#[test]
fn if_let_and_let_chains() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut y = x[0];
        if let Some(&v) = x.get(9) {
            y *= v;
        } else if let [_, b, ..] = x {
            y *= b;
        }
        if let Some(last) = x.last()
            && *last > 0.0
            && let (a, true) = (last * y, y < 0.0)
        {
            y = a * a;
        }
        y
    }
    agrees!(f);
}

#[test]
fn match_on_integers() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut y = 1.0_f64;
        for (i, &v) in x.iter().enumerate() {
            y = match i {
                0 => v,
                1 | 4 => y * v,
                n @ 2..=3 if v > 0.0 => y + v.powi(n as i32),
                _ => y.sin() - v,
            };
        }
        y
    }
    agrees!(f);
}

#[test]
fn match_on_floats_with_guards() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let a = match x[0] * x[1] {
            p if p > 1.0 => p.ln(),
            p if p < -0.5 => p * p,
            p => p,
        };
        let b = match x[2] {
            ..0.0 => x[3],
            t @ 0.0..1.5 => t * x[4],
            _ => 1.0,
        };
        a * b
    }
    agrees!(f);
}

#[test]
fn match_on_tuples_and_orderings() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let a = match (x[0] > 0.0, x[1] > 0.0, x[2]) {
            (true, true, t) => t * x[0],
            (true, false, t) | (false, true, t) => t * t,
            _ => 0.0,
        };
        match x[3].partial_cmp(&x[4]) {
            Some(Ordering::Less) => a * x[3],
            Some(_) => a * x[4],
            None => f64::NAN,
        }
    }
    agrees!(f);
}

#[test]
fn or_patterns_bind_different_places() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        match (x[0] > 0.0, x[1], x[2]) {
            (true, t, _) | (false, _, t) => t * t * x[3],
        }
    }
    agrees!(f);
}

#[test]
fn match_on_slices() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut total = 0.0;
        for n in 0..5 {
            total += match &x[..n] {
                [] => 1.0,
                [a] => a * a,
                [a, b] => a * b,
                [a, middle @ .., z] => a * z * middle[middle.len() - 1],
            };
        }
        total
    }
    agrees!(f);
}

#[test]
fn matches_on_active_values() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        if matches!(x[0], 0.0..1.0) || matches!(x.first(), Some(&v) if v < 0.0) { x[0] * x[1] } else { x[2] }
    }
    agrees!(f);
}

#[test]
#[allow(clippy::needless_return)]
fn early_returns() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        if x[0] < 0.0 {
            return x[1] * x[2];
        }
        let y = x[0].ln()
            * match x[1] > 0.0 {
                true => return x[3] * x[0],
                false => x[4],
            };
        return y * y;
    }
    agrees!(f);
}

#[test]
fn labelled_block() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut y = x[0];
        let z = 'choose: {
            if y < 0.0 {
                break 'choose y * x[1];
            }
            y *= x[2];
            if y < 0.0 {
                break 'choose 1.0;
            }
            y = y.sin();
            y * x[3]
        };
        y * z
    }
    agrees!(f);
}

#[test]
fn return_from_a_closure() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        x.iter()
            .map(|&v| {
                if v < 0.0 {
                    return v * x[0];
                }
                v.sqrt()
            })
            .sum::<f64>()
            .sin()
    }
    agrees!(f);
}

#[test]
fn diverging_branches() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let y = if x.is_empty() { panic!("empty") } else { x[0] * x[1] };
        match x.len() {
            0 => unreachable!(),
            1 => todo!(),
            2 => unimplemented!("{y}"),
            _ => y * y,
        }
    }
    agrees!(f);
}
