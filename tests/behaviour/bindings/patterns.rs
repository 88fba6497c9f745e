//! `let`, patterns, scopes and assignment.

use paladium::prelude::*;

#[test]
fn tuple_and_array_patterns() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let ((a, mut b), [c, _, d], ..) = ((x[0], x[1]), [x[2], x[3], x[4]], 7, x[5]);
        b *= a;
        let [first, .., last] = [b, c, d, a * d];
        first * last + c
    }
    agrees!(f);
}

#[test]
#[allow(clippy::toplevel_ref_arg)]
fn reference_patterns() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let &a = &x[0];
        let ref b = x[1];
        let mut pair = (x[2], x[3]);
        let (ref mut c, d) = pair;
        *c *= d * b;
        let (p, q) = &pair;
        a * p + q
    }
    agrees!(f);
}

#[test]
fn bindings_with_at() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let whole @ (a, _) = (x[0] * x[1], x[2]);
        let [head, tail @ ..] = [x[3], x[4], x[5]];
        a * whole.1 + head * tail[0] * tail[1]
    }
    agrees!(f);
}

#[test]
fn patterns_in_parameters() {
    #[differentiable]
    fn g((a, b): (f64, f64), [c, d]: [f64; 2], &e: &f64, _: f64, mut k: f64) -> f64 {
        k *= a;
        k * b + c * d * e
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        g((x[0], x[1]), [x[2], x[3]], &x[4], x[0], x[5])
    }
    agrees!(f);
}

#[test]
fn shadowing() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let y = x[0];
        let y = y * y + x[1];
        let z = {
            let y = y.sin();
            let y = [y, y * x[2]];
            y[1]
        };
        let x = x[3] * y;
        let y = 3_usize;
        x * z * y as f64
    }
    agrees!(f);
}

#[test]
fn shadowing_in_a_loop_leaves_the_outer_variable() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (scale, mut total) = (x[0], 0.0);
        for &x in x {
            total += scale;
            let scale = scale * x;
            let x = scale.cos();
            total *= x;
        }
        total * scale
    }
    agrees!(f);
}

#[test]
fn a_variable_shadows_a_function() {
    #[differentiable]
    fn square(t: f64) -> f64 {
        t * t
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let square = square(x[0]);
        let f = square * x[1];
        f * square
    }
    agrees!(f);
}

#[test]
fn let_else_on_a_slice() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let [a, b, rest @ ..] = x else {
            return 0.0;
        };
        let [.., last] = *rest else { panic!("too short") };
        let &[c, d] = &rest[..2] else { unreachable!() };
        a * b * last + c / d
    }
    agrees!(f);
}

#[test]
fn let_else_that_leaves() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut total = x[0];
        for &v in x {
            let Some(root) = (v > 0.0).then(|| v.sqrt()) else {
                total *= v;
                continue;
            };
            total += root;
        }
        let true = total > 0.0 else {
            return total * total;
        };
        total
    }
    agrees!(f);
}

#[test]
fn assigned_later() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (y, z);
        let mut w: f64;
        if x[0] > 0.0 {
            y = x[0] * x[1];
            z = 2.0;
        } else {
            z = x[2].exp();
            y = z * x[3];
        }
        w = y * z;
        w *= w;
        w
    }
    agrees!(f);
}

#[test]
#[allow(clippy::needless_late_init)]
fn assigned_later_in_a_loop() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut i = 0;
        let found;
        loop {
            let term;
            match i % 2 {
                0 => term = x[i] * x[i + 1],
                _ => term = x[i].sin() * x[0],
            }
            if term > 0.0 || i == 4 {
                found = term;
                break;
            }
            i += 1;
        }
        found * found
    }
    agrees!(f);
}

#[test]
fn destructuring_assignment() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (mut a, mut b, mut c) = (x[0], x[1], x[2]);
        for _ in 0..3 {
            (a, b) = (b, (a * b).sin());
            [b, c] = [c + a, b];
        }
        (c, _) = (c * x[3], x[4]);
        (a, ..) = (a * a, b, c);
        a + b * c
    }
    agrees!(f);
}

#[test]
fn destructuring_into_places() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut v = x.to_vec();
        let mut pair = (0.0, 1.0);
        (v[0], v[1], pair.0) = (v[1] * v[2], v[0], v[0] * v[3]);
        (v[2], v[2]) = (v[4], v[5] * v[2]);
        v[0] * v[1] + pair.0 * v[2] + pair.1
    }
    agrees!(f);
}

#[test]
fn passive_then_active_then_passive() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut y = 2.0;
        let a = y * x[0];
        y = x[1] * a;
        let b = y * y;
        y = 3.0;
        a + b * y
    }
    agrees!(f);
}

#[test]
fn activity_arrives_after_several_iterations() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (mut a, mut b, mut c) = (1.0_f64, 0.5, 0.25);
        for &v in x {
            a = a.sin() * b;
            b = c + 1.0;
            c = v;
        }
        a
    }
    agrees!(f);
}

#[test]
fn operands_are_read_left_to_right() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut y = x[0];
        let z = y * {
            y = y.sin() * x[1];
            y
        } + y;
        let triple = (
            y,
            {
                y *= x[2];
                1.0
            },
            y,
        );
        z + triple.0 * triple.2
    }
    agrees!(f);
}

#[test]
fn the_right_side_runs_before_the_index() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut v = x.to_vec();
        let mut i = 0;
        v[i] = {
            i += 2;
            v[0] * v[1]
        };
        v[{
            i += 1;
            i
        }] *= v[i];
        v[0] + v[2] * v[3]
    }
    agrees!(f);
}

#[test]
fn copies_are_independent() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut a = [x[0], x[1]];
        let mut b = a;
        a[0] *= x[2];
        b[1] *= a[0];
        let c = b;
        b = a;
        c[0] * c[1] + b[0] * b[1]
    }
    agrees!(f);
}

#[test]
fn discarded_values_and_unit() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let _ = x[0].ln();
        _ = x[1] * x[2];
        let scratch = x.to_vec();
        let y = scratch[3] * scratch[4];
        drop(scratch);
        let () = {};
        (y) * ({ x[5] })
    }
    agrees!(f);
}
