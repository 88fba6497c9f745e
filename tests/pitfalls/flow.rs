//! Overwriting, aliasing, loops and the order of evaluation.

use paladium::prelude::*;

/// Each iteration needs its own old value of `s`.
#[test]
fn loop_overwrite() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut s = x[0];
        for _ in 0..4 {
            s = s.sin() * x[1];
        }
        s
    }
    agrees!(f, at [0.7, 1.3] => 1.139918249384779, [0.3997620142802216, 1.993222076959527]);
}

/// The division needs the final total, not the initial 2.
#[test]
fn accumulator_used_after_loop() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut total = 2.0;
        for v in x {
            total += v;
        }
        x[0] / total
    }
    agrees!(f, at [1.0, 2.0, 3.0] => 0.125, [0.109375, -0.015625, -0.015625]);
}

/// An unnamed operand that changes each iteration.
#[test]
fn inline_divisor() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut sum = 0.0;
        for k in 1..=3 {
            sum += x[1] / (k as f64 - x[0]);
        }
        sum
    }
    agrees!(f, at [0.5, 2.0] => 6.133333333333334, [9.20888888888889, 3.066666666666667]);
}

/// The inner trip count varies and starts at zero.
#[test]
#[allow(clippy::needless_range_loop)]
fn nested_ragged_loops() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut sum = 0.0;
        for i in 0..x.len() {
            let mut term = x[i];
            for j in 0..i {
                term *= x[j];
            }
            sum += term;
        }
        sum
    }
    agrees!(f, at [1.5, 2.0, 3.0] => 13.5, [9.0, 6.0, 3.0]);
}

/// Longer than any unrolling limit or fixed-size tape.
#[test]
fn long_loop() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut y = x[0];
        for _ in 0..10_000 {
            y -= 1e-4 * x[1] * y;
        }
        y
    }
    agrees!(f, at [2.0, 0.7] => 0.9931462740654493, [0.49657313703272465, -0.9932157991713914]);
}

/// A variable declared in the body starts each iteration with a zero adjoint.
#[test]
fn loop_local() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut sum = 0.0;
        for k in 1..5 {
            let area = x[0] * x[1];
            sum += area * k as f64;
        }
        sum
    }
    agrees!(f, at [2.0, 3.0] => 60.0, [30.0, 20.0]);
}

/// Exit test at the bottom; the loop yields a value.
#[test]
fn do_while() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut s = x[0];
        loop {
            s = s * x[0] + 1.0;
            if s > 8.0 {
                break s;
            }
        }
    }
    agrees!(f, at [1.5] => 9.8125, [17.5]);
}

/// The overwritten value gets nothing.
#[test]
fn dead_store() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut a = [x[0], x[1]];
        a[0] = x[2];
        a[0] * a[1]
    }
    agrees!(f, at [2.0, 3.0, 4.0] => 12.0, [0.0, 4.0, 3.0]);
}

/// The two indices are equal only at run time.
#[test]
#[allow(clippy::assign_op_pattern)]
fn aliased_indices() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut a = x.to_vec();
        let (i, j) = (1, x.len() - 1);
        a[i] = a[j] * a[i];
        a[0] + a[1]
    }
    agrees!(f, at [2.0, 3.0] => 11.0, [1.0, 6.0]);
}

/// Overwriting a by-value parameter must not wipe the caller's adjoint.
#[test]
fn reassigned_parameter() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        #[differentiable]
        fn shifted_square(mut t: f64) -> f64 {
            t += 1.0;
            t = t * t;
            t
        }
        shifted_square(x[0]) * x[0]
    }
    agrees!(f, at [2.0] => 18.0, [21.0]);
}

/// The target is also an operand.
#[test]
fn self_multiply() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut y = x[0];
        y *= y;
        y *= y;
        y /= y + 1.0;
        y
    }
    agrees!(f, at [1.5] => 0.8350515463917526, [0.3673078966946541]);
}

/// Identical and overlapping slices: two `&mut` adjoints would alias.
#[test]
fn same_argument_twice() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        #[differentiable]
        fn dot(a: &[f64], b: &[f64]) -> f64 {
            a.iter().zip(b).map(|(p, q)| p * q).sum()
        }
        dot(x, x) + dot(x, &x[1..])
    }
    agrees!(f, at [1.0, 2.0, 3.0] => 22.0, [4.0, 8.0, 8.0]);
}

/// Swaps, including an element with itself.
#[test]
fn slice_swap() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut a = x.to_vec();
        a.swap(0, 2);
        a.swap(1, 1);
        let mut spare = x[0] * x[0];
        let mut other = 3.0 * a[2];
        std::mem::swap(&mut spare, &mut other);
        a[0] * a[1] * a[1] + spare + 10.0 * other
    }
    agrees!(f, at [2.0, 3.0, 5.0] => 91.0, [43.0, 30.0, 9.0]);
}

/// Overlapping windows, a filter and an order-dependent fold.
#[test]
fn iterator_chain() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        x.windows(2).map(|w| w[1] - w[0]).filter(|&d| d > 0.0).rev().fold(0.0, |acc, d| 0.5 * acc + d * d)
    }
    agrees!(f, at [1.0, 3.0, 2.0, 5.0] => 8.5, [-4.0, 4.0, -3.0, 3.0]);
}

/// The last iteration runs only its first half.
#[test]
fn break_mid_body() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut p = 1.0;
        for &v in x {
            p *= v;
            if p > 20.0 {
                break;
            }
            p += 1.0;
        }
        p
    }
    agrees!(f, at [2.0, 3.0, 4.0, 5.0] => 40.0, [12.0, 12.0, 10.0, 0.0]);
}

/// Return from inside a loop.
#[test]
fn early_return() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut sum = 0.0;
        for &v in x {
            sum += v;
            if sum > 5.0 {
                return sum * v;
            }
        }
        -sum
    }
    agrees!(f, at [1.0, 2.0, 3.0, 4.0] => 18.0, [3.0, 3.0, 9.0, 0.0]);
}

/// Start, step and trip count all depend on the input.
#[test]
fn float_while() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (mut t, mut area) = (x[0], 0.0);
        while t < 1.0 {
            area += t * t * x[1];
            t += x[1];
        }
        area
    }
    agrees!(f, at [0.1, 0.4] => 0.42800000000000005, [1.2000000000000002, 2.91]);
}

/// Hoisting the right side of `&&` would index out of bounds.
#[test]
fn short_circuit() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (mut i, mut p) = (0, 1.0);
        while i < x.len() && x[i] * p > 0.0 {
            p *= x[i];
            i += 1;
        }
        p
    }
    agrees!(f, at [2.0, 3.0] => 6.0, [3.0, 2.0]);
}

/// Each call of `next` must happen exactly once.
#[test]
fn effect_once() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut rest = x.iter();
        let mut y = 1.0;
        y += rest.next().unwrap();
        y *= rest.next().unwrap();
        y - rest.next().unwrap()
    }
    agrees!(f, at [2.0, 3.0, 5.0] => 4.0, [3.0, 3.0, -1.0]);
}

/// For primitives `y *= e` runs `e` first, so it is not `y = y * e`.
#[test]
fn compound_order() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut y = x[0];
        y *= {
            y += x[1];
            x[1]
        };
        y
    }
    agrees!(f, at [2.0, 3.0] => 15.0, [3.0, 8.0]);
}

/// Names a code generator is likely to pick, and an item in scope.
#[test]
fn awkward_names() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        #[allow(non_upper_case_globals)]
        const seed: f64 = 2.0;
        let (dx, d_x) = (x[0], x[1]);
        let (tape, _t0) = (dx * d_x, dx + d_x);
        let (x_bar, r#ref) = (tape * _t0, seed * dx);
        x_bar + r#ref
    }
    agrees!(f, at [2.0, 3.0] => 34.0, [23.0, 16.0]);
}

/// Signs and grouping must survive being pasted into a rule.
#[test]
fn precedence() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        -x[0].powi(2) - (x[0] - x[1]) / (-2.0 * x[1])
    }
    agrees!(f, at [2.0, 3.0] => -4.166666666666667, [-3.8333333333333335, -0.1111111111111111]);
}
