//! `for`, `while`, `loop`, `break` and `continue`.

use paladium::prelude::*;

#[test]
#[allow(clippy::needless_range_loop)]
fn kinds_of_range() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut y = x[0];
        for i in 1..=3 {
            y = y.sin() * x[i];
        }
        for i in (0..x.len()).rev().step_by(2) {
            y = y.cos() + x[i] * y;
        }
        for k in -2..2_i32 {
            y += x[1].powi(k);
        }
        for i in x.len()..2 {
            y *= x[i];
        }
        for i in 4.. {
            if i == x.len() {
                break;
            }
            y *= x[i];
        }
        y
    }
    agrees!(f);
}

#[test]
fn a_range_that_ends_at_the_largest_integer() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut y = x[0];
        for k in 253..=u8::MAX {
            y = (y * x[1]).sin() + f64::from(k) * 0.01;
        }
        y
    }
    agrees!(f);
}

#[test]
#[allow(clippy::mut_range_bound)]
fn the_bound_and_the_counter_change_in_the_body() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (mut n, mut y) = (4, 1.0);
        for mut i in 0..n {
            n -= 1;
            i += 1;
            y = y * x[i] + x[n];
        }
        y
    }
    agrees!(f);
}

#[test]
fn trip_count_from_the_input() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut y = x[1];
        for _ in 0..(x[0].abs() * 3.0) as usize {
            y = y.cos() * x[2];
        }
        y
    }
    agrees!(f);
}

#[test]
fn while_with_an_index_that_jumps() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (mut i, mut y) = (0, 1.0);
        while i < x.len() {
            y = y * x[i] + 0.5;
            i += if x[i] > 0.0 { 1 } else { 2 };
        }
        y
    }
    agrees!(f);
}

#[test]
fn while_with_work_in_its_condition() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut y = x[0].abs();
        while {
            y *= 1.2 + x[1] * x[1];
            y < 9.0
        } {
            y += x[2].abs();
        }
        y
    }
    agrees!(f);
}

#[test]
fn while_let() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut stack = x.to_vec();
        let mut y = 0.5;
        while let Some(top) = stack.pop() {
            y = y * top + 1.0;
            if top > 2.0 {
                stack.push(top / 3.0);
            }
        }
        y
    }
    agrees!(f);
}

#[test]
fn while_let_over_a_shrinking_slice() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (mut rest, mut y) = (x, 1.0);
        while let [a, b, tail @ ..] = rest {
            y = y * a + b;
            rest = tail;
        }
        y
    }
    agrees!(f);
}

#[test]
fn loop_with_several_exits() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (mut y, mut n) = (x[0], 0);
        let (z, count) = loop {
            n += 1;
            y = y * x[1] + x[2];
            if y > 1.3 {
                break (y * y, n);
            }
            if n == 4 {
                break (x[3], 0);
            }
            if y < 0.0 {
                continue;
            }
            y = y.sqrt();
        };
        z + y * f64::from(count)
    }
    agrees!(f);
}

#[test]
fn continue_skips_the_rest() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut y = 1.0;
        for &v in x {
            y += v;
            if v < 0.0 {
                continue;
            }
            y *= v;
        }
        y
    }
    agrees!(f);
}

#[test]
fn labelled_break_and_continue() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut y = 0.3_f64;
        'rows: for i in 0..x.len() {
            'columns: for j in 0..x.len() {
                y += 0.1 * x[i] * x[j];
                if j > i {
                    continue 'rows;
                }
                for k in 0..3 {
                    if x[k] * x[j] < 0.0 {
                        continue 'columns;
                    }
                    if i + j + k > 7 {
                        break 'rows;
                    }
                    y = y.sin() + x[k];
                }
            }
            y *= 0.9;
        }
        y
    }
    agrees!(f);
}

#[test]
fn labelled_break_with_a_value() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut y = x[0];
        let z = 'search: loop {
            let mut i = 0;
            while i < x.len() {
                y += x[i].abs();
                if y > 11.0 {
                    break 'search y * x[i];
                }
                i += 1;
            }
            y *= 1.1;
        };
        z + y
    }
    agrees!(f);
}

#[test]
fn return_from_nested_loops() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut y = 0.0;
        for a in x {
            for b in x {
                y += (a * b).cos();
                if a * b < -2.5 {
                    return y * a;
                }
            }
        }
        y * y
    }
    agrees!(f);
}

#[test]
fn a_sum_read_inside_its_own_loop() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (mut sum, mut squares) = (0.0, 0.0);
        for v in x {
            sum += v * v;
            squares += sum * v;
        }
        squares
    }
    agrees!(f);
}

#[test]
fn several_sums_used_nonlinearly() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (mut s, mut ss, mut count) = (0.0, x[0], 0);
        for v in x {
            if *v > -1.0 {
                s += v;
                ss -= v * v;
                count += 1;
            }
        }
        ss / f64::from(count) * s.exp()
    }
    agrees!(f);
}

#[test]
#[allow(clippy::needless_range_loop)]
fn a_sum_whose_inputs_are_overwritten_afterwards() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (mut v, mut k, mut total) = (x.to_vec(), x[0], 0.0);
        for i in 0..v.len() {
            total += (k * v[i]).sin();
        }
        k *= total;
        v[1] = k;
        total * total + v[1] * v[2]
    }
    agrees!(f);
}

#[test]
fn only_the_last_iteration_counts() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (mut last, mut total) = (0.0, 0.0);
        for v in x {
            last = v * x[0];
            total += last.sin();
        }
        total + last
    }
    agrees!(f);
}

#[test]
fn running_best() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (mut best, mut at) = (f64::INFINITY, 0);
        for (i, v) in x.iter().enumerate() {
            let distance = (v - 0.9).powi(2);
            if distance < best {
                best = distance;
                at = i;
            }
        }
        best * x[(at + 1) % x.len()]
    }
    agrees!(f);
}

#[test]
fn an_invariant_that_must_not_be_hoisted() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut y = x[0];
        for _ in 6..x.len() {
            y += x[9] * x[1];
        }
        for i in 0..3 {
            if x.len() > 9 {
                y += x[9].exp();
            }
            y *= x[i];
        }
        y
    }
    agrees!(f);
}

#[test]
fn stencil_of_neighbours() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut total = 0.0;
        for i in 0..x.len() - 1 {
            total += 100.0 * (x[i + 1] - x[i] * x[i]).powi(2) + (1.0 - x[i]).powi(2);
        }
        for i in 1..x.len() - 1 {
            total += x[i - 1] * x[i + 1] * x[(i + 3) % x.len()];
        }
        total
    }
    agrees!(f);
}

#[test]
fn every_length_around_a_vector_width() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut total = 0.0;
        for i in 1..x.len() {
            total += (x[i] - x[i - 1]).powi(2) * x[i];
        }
        total
    }
    for n in 1..=35 {
        let point: Vec<f64> = (0..n).map(|i| f64::from(i).sin()).collect();
        agrees!(f, at point);
    }
}

#[test]
fn a_million_iterations() {
    #[differentiable]
    fn f(x: f64) -> f64 {
        let (mut y, mut n) = (1.0, 0);
        while n < 1_000_000 {
            y *= x;
            n += 1;
        }
        y
    }
    assert_eq!(f::value_and_grad(1.0), (1.0, 1e6));
}
