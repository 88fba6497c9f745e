//! Callees that an optimised build inlines, loops that it merges, and Jacobians whose rows it runs in lanes.

use paladium::prelude::*;

use crate::oracle::{DOUBLE, panic_message};

fn wave(len: usize) -> Vec<f64> {
    (0..len).map(|i| 0.6 + 0.5 * (1.7 * i as f64).sin()).collect()
}

/// Holds every mode to finite differences, at lengths on both sides of the least that is merged.
macro_rules! holds {
    ($f:ident) => {
        for len in [4, 9, 14, 27] {
            for answer in DOUBLE.measure($f, &[&wave(len)]) {
                let (value, gradient) = $f::value_and_grad(&answer.point);
                answer.check("value_and_grad", value, &gradient);
                let (value, pullback) = $f::pullback(&answer.point);
                answer.check("pullback", value, &pullback(1.0));
                answer.check_forward("jvp", |dx| $f::jvp(&answer.point, dx));
                answer.check_second("hvp", |x| $f::value_and_grad(x).1, |dx| $f::hvp(&answer.point, dx));
            }
        }
    };
}

#[differentiable]
fn diffusion(k: &[f64], u: &[f64], out: &mut [f64]) {
    let n = u.len();
    for i in 1..n - 1 {
        out[i] = k[i] * (u[i - 1] - 2.0 * u[i] + u[i + 1]) + u[i] * (1.0 - u[i]);
    }
    out[n - 1] = u[n - 2] - u[n - 1];
}

#[differentiable]
fn advanced(u: &[f64], step: f64, slope: &[f64], out: &mut [f64]) {
    for ((out, u), slope) in out.iter_mut().zip(u).zip(slope) {
        *out = u + step * slope;
    }
}

#[test]
fn the_stages_of_a_time_step_are_merged() {
    #[differentiable]
    fn rates(k: &[f64], u: &[f64], out: &mut [f64]) {
        out[0] = k[0];
        for i in 1..u.len() {
            out[i] = k[i] * u[i - 1];
        }
    }
    #[differentiable]
    fn midpoint(k: &[f64]) -> f64 {
        let (mut u, mut trial, mut slope) = (vec![0.1; k.len()], vec![0.0; k.len()], vec![0.0; k.len()]);
        for _ in 0..3 {
            rates(k, &u, &mut slope);
            for i in 0..k.len() {
                trial[i] = u[i] + 0.1 * slope[i];
            }
            rates(k, &trial, &mut slope);
            for i in 0..k.len() {
                u[i] += 0.2 * slope[i];
            }
        }
        u.iter().map(|u| u * u).sum()
    }
    holds!(midpoint);
    holds!(heun);
}

/// Its stencil looks both ways, its first item is never written, and a stage is read afterwards.
#[differentiable]
fn heun(k: &[f64]) -> f64 {
    let mut u = k.to_vec();
    let (mut trial, mut first, mut second) = (vec![0.0; k.len()], vec![k[0]; k.len()], vec![0.0; k.len()]);
    for _ in 0..3 {
        diffusion(k, &u, &mut first);
        advanced(&u, 0.1, &first, &mut trial);
        diffusion(k, &trial, &mut second);
        for i in 0..u.len() {
            u[i] += 0.05 * (first[i] + second[i]);
        }
    }
    u.iter().zip(&second).map(|(u, slope)| u * slope).sum()
}

#[test]
fn loops_whose_lengths_differ_run_as_they_are_written() {
    #[differentiable]
    fn f(x: &[f64], count: usize) -> f64 {
        let (mut squares, mut sums) = (vec![0.5; x.len()], vec![0.0; x.len()]);
        for shorter in 0..2 {
            for i in 0..count - shorter {
                squares[i] = x[i] * x[i] + sums[i];
            }
            for i in 0..x.len() {
                sums[i] += squares[i] * x[i];
            }
        }
        sums.iter().sum()
    }
    #[differentiable]
    fn whole(x: &[f64]) -> f64 {
        f(x, x.len())
    }
    holds!(whole);
    assert!(panic_message(|| drop(f::grad(&wave(20), 21))).contains("the len is 20"));
}

const SCALE: f64 = 2.0;

#[differentiable]
fn scaled(x: f64) -> f64 {
    SCALE * x
}

#[test]
fn an_inlined_callee_keeps_the_meaning_of_its_names() {
    const SCALE: f64 = 5.0;
    #[differentiable]
    fn inner(x: f64) -> f64 {
        scaled(x) * SCALE
    }
    assert_eq!(inner::value_and_grad(1.0), (10.0, 10.0));
    assert_eq!(with_a_generic::value_and_grad::<7>(1.0), (3.0, 3.0));
    assert_eq!(with_an_item::value_and_grad(1.0), (14.0, 14.0));
}

const COUNT: usize = 3;

#[differentiable]
fn counted(x: f64) -> f64 {
    COUNT as f64 * x
}

#[differentiable]
fn with_a_generic<const COUNT: usize>(x: f64) -> f64 {
    counted(x)
}

#[differentiable]
fn with_an_item(x: f64) -> f64 {
    const SCALE: f64 = 7.0;
    scaled(x) * SCALE
}

#[test]
fn an_inlined_callee_has_its_own_arguments_and_its_own_return() {
    #[differentiable]
    fn spoiled(mut v: [f64; 2], mut t: f64) -> f64 {
        v[0] *= v[1];
        t += 1.0;
        if v[0] > t {
            return v[0] * t;
        }
        v[0] - t
    }
    #[differentiable]
    fn narrow(x: f32) -> f32 {
        if x > 0.0 { 0.1 } else { x }
    }
    #[differentiable]
    fn bump(total: &mut f64, by: f64) {
        *total *= by;
    }
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (v, mut t) = ([x[0], x[1]], x[2] - 2.0);
        let first = spoiled(v, t);
        bump(&mut t, v[0]);
        spoiled(v, t + 4.0) * first + v[0] * t + f64::from(narrow(x[3] as f32))
    }
    holds!(f);
}

#[test]
fn an_inlined_call_gives_types_and_coerces_as_a_call_does() {
    #[differentiable]
    fn weigh(w: &[f32; 2], x: f64) -> f64 {
        w[0] as f64 * x
    }
    #[differentiable]
    fn first(x: f64, _: f64) -> f64 {
        x
    }
    #[differentiable]
    fn pair(x: f64) -> [f64; 2] {
        [x, x * x]
    }
    #[differentiable]
    fn spend(v: &mut [f64; 2]) -> f64 {
        v[0] *= v[1];
        v[0]
    }
    #[differentiable]
    fn flat(a: &[f64; 2], by: f64) -> f64 {
        let mut v = *a;
        v[1] = by;
        v[0] * v[1]
    }
    #[differentiable(wrt(x))]
    #[allow(clippy::needless_borrow)]
    fn f(x: f64, p: &mut [f64; 2]) -> f64 {
        let w = [0.1, 0.2];
        weigh(&w, x) + first(x, std::f64::consts::PI) + spend(&mut pair(x)) + flat(&p, x)
    }
    let mut p = [3.0, 4.0];
    let (value, slope) = f::value_and_grad(2.0, &mut p);
    assert_eq!((value, p), (f(2.0, &mut [3.0, 4.0]), [3.0, 4.0]));
    assert!((slope - (f64::from(0.1_f32) + 16.0)).abs() < 1e-13, "{slope}");
}

#[test]
fn a_count_may_come_from_an_earlier_stage() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (mut a, mut b) = (x.to_vec(), vec![0.0; x.len()]);
        a[0] = 3.5;
        let n = a[0] as usize;
        for i in 0..n {
            a[i] *= 2.0;
        }
        for i in 0..n {
            b[i] = a[i] * x[i];
        }
        b.iter().sum()
    }
    assert_eq!(f::grad(&[1.0, 2.0, 3.0, 4.0]), [7.0, 8.0, 12.0, 0.0]);
}

#[differentiable]
fn cross(a: [f64; 3], b: [f64; 3]) -> [f64; 3] {
    std::array::from_fn(|i| a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3])
}

#[differentiable(wrt(a, b, scale))]
fn turned(a: &[f64; 3], b: ([f64; 3], f64), scale: f64, steps: &[f64]) -> ([f64; 3], f64) {
    let mut v = cross(*a, b.0);
    if scale < 0.0 {
        v = v.map(|part| part * b.1.exp());
    }
    for step in steps {
        v[0] = (v[0] * v[1]).sin() + step * scale;
    }
    (v, (v[0] * v[0] + v[1] * v[1] + v[2] * v[2]).sqrt() * scale)
}

#[test]
fn each_row_of_a_jacobian_is_a_pullback() {
    // At the last point the norm is zero, where only a sweep with guards is right.
    let points = [([0.3, -1.2, 0.8], 0.7, &[0.2, 0.4][..]), ([1.1, 0.4, -0.5], -1.3, &[0.9]), ([0.0; 3], 2.0, &[])];
    for (a, scale, steps) in points {
        let (b, mut entries) = (([0.5, 0.9, -0.4], 0.6), [f64::NAN; 32]);
        assert_eq!(turned::jacobian_into(&a, b, scale, steps, &mut entries), turned(&a, b, scale, steps));
        assert_eq!(turned::jacobian(&a, b, scale, steps).as_slice(), entries);
        for (row, found) in entries.chunks(8).enumerate() {
            let seed = (std::array::from_fn(|at| f64::from(at == row)), f64::from(row == 3));
            let wanted = turned::pullback(&a, b, scale, steps).1(seed).to_flat();
            assert!(
                found.iter().zip(&wanted).all(|(found, wanted)| (found - wanted).abs() < 1e-14),
                "{found:?}\n{wanted:?}"
            );
        }
    }
    let short = panic_message(|| _ = cross::jacobian_into([1.0; 3], [2.0; 3], &mut [0.0; 17]));
    assert!(short.contains("3 by 6"), "{short}");
}

#[test]
fn rows_in_lanes_take_either_float() {
    #[differentiable]
    fn polar<T: num_traits::Float>(radius: T, angle: T) -> [T; 2] {
        [radius * angle.cos(), radius * angle.sin()]
    }
    assert_eq!(polar::jacobian(2.0_f32, 0.0).as_slice(), [1.0, 0.0, 0.0, 2.0]);
    assert_eq!(polar::jacobian(2.0_f64, 0.0).as_slice(), [1.0, 0.0, 0.0, 2.0]);
}

#[test]
fn the_columns_of_picked_fields_keep_their_order() {
    #[differentiable(wrt(p.1, p.0))]
    fn f(p: (f64, f64)) -> [f64; 2] {
        [p.0 * p.0, 3.0 * p.1]
    }
    assert_eq!(f::jacobian((2.0, 5.0)).as_slice(), [0.0, 4.0, 3.0, 0.0]);
}
