//! The shapes of gradients, and `&mut` parameters as outputs.

use paladium::prelude::*;

#[test]
fn arrays_and_tuples_keep_their_shape() {
    #[differentiable]
    fn f(m: &[[f64; 2]; 2], t: (f64, [f32; 1]), r: &f64) -> f64 {
        m[0][1] * t.0 + f64::from(t.1[0]) * r
    }
    assert_eq!(f::grad(&[[1.0, 2.0], [3.0, 4.0]], (5.0, [6.0]), &7.0), ([[0.0, 5.0], [0.0, 0.0]], (2.0, [7.0]), 6.0));
}

#[test]
fn options_keep_their_shape() {
    #[differentiable]
    fn f(x: f64, k: Option<f64>) -> f64 {
        x * k.unwrap_or(2.0)
    }
    assert_eq!(f::grad(3.0, Some(5.0)), (5.0, Some(3.0)));
    assert_eq!(f::grad(3.0, None), (2.0, None));
}

#[test]
fn slices_and_vectors_give_vectors() {
    #[differentiable]
    fn f(owned: Vec<f64>, rows: &[&[f64]], points: &[(f64, [f64; 2])]) -> f64 {
        owned.into_iter().sum::<f64>() * rows[1][0] + points[0].0 * points[0].1[1]
    }
    assert_eq!(
        f::grad(vec![1.0, 2.0], &[&[], &[4.0, 5.0]], &[(6.0, [7.0, 8.0])]),
        (vec![4.0, 4.0], vec![vec![], vec![3.0, 0.0]], vec![(8.0, [0.0, 6.0])])
    );
}

#[test]
#[allow(clippy::ptr_arg)]
fn ragged_vectors_keep_their_lengths() {
    #[differentiable]
    fn f(layers: &Vec<Vec<Vec<f64>>>) -> f64 {
        layers.iter().flatten().flatten().product()
    }
    assert_eq!(
        f::grad(&vec![vec![vec![2.0], vec![]], vec![vec![3.0, 4.0]]]),
        [vec![vec![12.0], vec![]], vec![vec![8.0, 6.0]]]
    );
}

#[test]
fn an_owned_vector_that_shrinks_keeps_its_first_length() {
    #[differentiable]
    fn f(mut v: Vec<f64>) -> f64 {
        let top = v.pop().unwrap();
        v[0] *= top;
        v[0]
    }
    assert_eq!(f::grad(vec![2.0, 9.0, 3.0]), [3.0, 0.0, 2.0]);
}

#[test]
fn integers_inside_a_parameter_leave_positions_alone() {
    #[differentiable]
    fn f(terms: &[(i32, f64)]) -> f64 {
        terms.iter().map(|&(n, t)| t.powi(n)).sum()
    }
    let grads = f::grad(&[(2, 3.0), (3, 2.0)]);
    assert_eq!((grads[0].1, grads[1].1), (6.0, 12.0));
}

#[test]
fn unused_parameters_get_zeros() {
    #[differentiable]
    fn f(_x: f64, _v: &[f64]) -> f64 {
        4.0
    }
    assert_eq!(f::value_and_grad(1.0, &[1.0, 2.0]), (4.0, (0.0, vec![0.0, 0.0])));
}

#[test]
#[allow(clippy::too_many_arguments)]
fn more_inputs_than_std_has_tuple_impls_for() {
    #[differentiable]
    fn sum(
        a: f64,
        b: f64,
        c: f64,
        d: f64,
        e: f64,
        f: f64,
        g: f64,
        h: f64,
        i: f64,
        j: f64,
        k: f64,
        l: f64,
        m: f64,
        n: f64,
    ) -> f64 {
        a * n + b + c + d + e + f + 7.0 * g + h + i + j + k + l + 13.0 * m
    }
    let grads = sum::grad(2.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 3.0);
    assert_eq!((grads.0, grads.6, grads.12, grads.13), (3.0, 7.0, 13.0, 2.0));
}

#[test]
#[allow(clippy::misrefactored_assign_op)]
fn a_mutable_parameter_is_the_only_output() {
    #[differentiable]
    fn f(v: &mut [f64], k: f64) {
        for t in v {
            *t *= *t * k;
        }
    }
    let mut v = [1.0, 2.0];
    let ((), grads) = f::vjp(&mut v, 3.0, vec![1.0, 10.0]);
    assert_eq!(v, [3.0, 12.0]);
    assert_eq!(grads, (vec![6.0, 120.0], 41.0));
}

#[test]
fn mutable_parameters_follow_the_result() {
    #[differentiable]
    fn f(a: &mut f64, k: f64, b: &mut [f64; 2]) -> f64 {
        let y = *a * b[0];
        *a *= k;
        b[0] = k * k;
        y
    }
    let (mut a, mut b) = (2.0, [5.0, 7.0]);
    let (y, grads) = f::vjp(&mut a, 3.0, &mut b, (1.0, 10.0, [100.0, 1000.0]));
    assert_eq!((y, a, b), (10.0, 6.0, [9.0, 7.0]));
    assert_eq!(grads, (35.0, 620.0, [2.0, 1000.0]));
}

#[test]
fn pullback_leaves_a_mutable_parameter_as_the_function_does() {
    #[differentiable]
    fn f(v: &mut Vec<f64>) {
        v[0] *= v[1];
        v.push(v[0] * v[0]);
    }
    let mut v = vec![2.0, 3.0];
    let ((), pullback) = f::pullback(&mut v);
    assert_eq!(pullback(vec![0.0, 1.0, 1.0]), [36.0, 25.0]);
    assert_eq!(v, [6.0, 3.0, 36.0]);
}
