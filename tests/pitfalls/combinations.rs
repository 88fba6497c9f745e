//! Features that each work alone, and that random programs have found to fail together.

use paladium::prelude::*;

#[test]
fn an_overwrite_whose_adjoint_is_unused_still_clears_the_second_order() {
    #[differentiable]
    #[allow(unused_assignments)]
    fn f(x: &[f64]) -> f64 {
        let mut y = x[2];
        for i in 0..2 {
            y = x[i] * y;
            y = 0.6;
        }
        (x[0] + y).sin()
    }
    agrees!(f);
}

#[test]
fn a_slice_of_a_field_goes_to_a_method() {
    #[derive(Differentiable)]
    struct Trail(Vec<f64>);
    #[differentiable]
    impl Trail {
        fn new(points: &[f64]) -> Trail {
            Trail(points.iter().map(|point| point * point).collect())
        }
    }
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut first = Trail::new(x);
        let second = Trail::new(&first.0[1..]);
        first.0[0] *= second.0[1];
        first.0[0]
    }
    agrees!(f);
}

#[test]
fn a_comparison_of_passive_items_knows_their_type() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let largest = (0..x.len()).map(|i| stop_gradient(x)[i]).max_by(|a, b| a.total_cmp(b));
        x[0] * largest.unwrap()
    }
    agrees!(f, at [3.0, 5.0] => 15.0, [5.0, 0.0]);
}

#[test]
fn a_loop_could_have_lanes_while_the_tape_is_lent() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut y = x[0];
        for i in 0..3 {
            y = (x[1] + 0.02 * y * (0..2 * x.len()).map(|_| x[i..].iter().sum::<f64>()).sum::<f64>()).sin();
        }
        y
    }
    agrees!(f);
}

#[test]
fn a_passive_iterator_of_unknown_type_is_folded_from_the_right() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        const COEFFICIENTS: [f64; 4] = [0.5, -1.0, 2.0, 0.25];
        COEFFICIENTS.split_at(1).1.iter().rfold(x[1], |sum, c| sum * x[0] + c)
    }
    agrees!(f);
}

#[test]
fn adapters_that_count_are_reversed_beside_an_iterator_of_unknown_type() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        const WEIGHTS: [f64; 6] = [0.5, -1.0, 2.0, 0.25, 3.0, 1.5];
        let weights = WEIGHTS.split_at(1).1;
        let step = |sum: f64, term: f64| 0.7 * sum + term.sin();
        let pairs = weights.iter().zip(x.iter().skip(1)).enumerate().rev().map(|(i, (w, x))| w * x * i as f64);
        let others = x.iter().zip(weights.iter()).rev().map(|(x, w)| x * w);
        let picked = weights.iter().map(|w| w * x[0]).skip(1).step_by(2).take(5).rev();
        pairs.fold(0.0, step) + others.fold(0.0, step) * picked.fold(0.0, step)
    }
    agrees!(f);
}

#[test]
fn a_list_of_unknown_passive_items_may_look_at_an_active_value() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        const LEVELS: [[f64; 1]; 2] = [[0.5], [2.0]];
        x.iter().copied().chain([LEVELS[usize::from(x[0] > 0.0)][0].sqrt()]).product()
    }
    agrees!(f);
}

#[test]
fn a_loop_has_lanes_beside_a_generic_type_that_is_no_float() {
    #[differentiable]
    fn apply(g: impl Fn(f64) -> f64, x: &[f64]) -> f64 {
        g(x[..].iter().map(|item| item * x[0].tanh()).sum::<f64>() * x[0].tanh())
    }
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        apply(|y| y * x[1], x)
    }
    agrees!(f);
}

#[test]
fn a_passive_vector_gets_its_first_derivative_through_a_reference() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (mut a, mut b, mut c) = (vec![0.5, 2.0], vec![0.5, 2.0], vec![0.5, 2.0]);
        if let Some(last) = a.last_mut() {
            *last *= x[0];
        }
        if let Some(item) = b.get_mut(x.len() % 2) {
            *item = x[1].sin();
        }
        let (head, tail) = c.split_at_mut(1);
        tail[0] = head[0] * x[2];
        a[1] * b[0] * c[1]
    }
    agrees!(f);
}

#[test]
fn an_optional_result_is_iterated() {
    #[differentiable]
    fn root_if_real(y: f64) -> Option<f64> {
        (y > 0.0).then(|| y.sqrt())
    }
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let held = root_if_real(x[1] * x[1] + 0.5);
        let roots = x.iter().flat_map(|item| root_if_real(item - 0.25)).chain(root_if_real(x[0]));
        root_if_real(x[2].exp()).into_iter().sum::<f64>() * held.iter().sum::<f64>() + roots.sum::<f64>()
    }
    agrees!(f);
}

#[test]
#[allow(clippy::unnecessary_cast, reason = "the casts are from `f32`")]
fn a_literal_has_the_width_that_only_a_closure_or_a_reference_gives_it() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (tenth, pair, triple) = (|| 0.1, [0.1, 0.2], [0.3, 0.6, 0.7]);
        let weighed = |y: f64| -> (f32, f64) { (tenth(), y * y) };
        let step = |y: f64| -> f32 { if y > 0.0 { 0.1 } else { 0.2 } };
        let (weight, square) = weighed(x[0]);
        let early = x[1] * pair[0] as f64;
        let narrow: &[f32] = &pair;
        let rest: f64 = triple.iter().zip(x).map(|(w, x): (&f32, _)| x * *w as f64).sum();
        weight as f64 * square + early * narrow[1] as f64 * step(x[2]) as f64 + rest
    }
    agrees!(f);
}

#[test]
fn a_test_of_unknown_type_leads_to_an_option() {
    fn is_long(len: usize) -> bool {
        len > 3
    }
    fn is_positive(value: f64) -> bool {
        value > 0.0
    }
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let first = is_long(x.len()).then(|| x[0].sin() * x[1]);
        first.unwrap_or(0.5) * is_positive(x[2]).then_some(x[3]).map_or(x[4], f64::exp)
    }
    agrees!(f);
}

#[test]
fn an_array_of_structs_is_built_from_stopped_values() {
    #[derive(Clone, Copy, Differentiable)]
    struct Level(f64);
    fn level(height: f64, step: usize) -> Level {
        Level(height * step as f64)
    }
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let levels: [Level; 3] = std::array::from_fn(|step| level(stop_gradient(x[0]), step));
        levels[2].0 * x[1]
    }
    agrees!(f, at [1.5, 2.0] => 6.0, [0.0, 3.0]);
}

#[test]
fn passive_items_of_unknown_type_fill_an_array_of_floats() {
    fn level(step: usize) -> f64 {
        0.5 + step as f64
    }
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut levels: [f64; 3] = std::array::from_fn(|i| level(i + usize::from(x[i] > 0.0)));
        levels[1] *= x[3];
        levels.iter().product()
    }
    agrees!(f);
}

#[test]
fn a_passive_option_gets_its_first_derivative_through_a_reference() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut held = (x.len() > 2).then_some(0.5);
        if let Some(value) = &mut held {
            *value = x[0].sin();
        }
        held.unwrap_or(1.0) * x[1]
    }
    agrees!(f);
}

#[test]
fn a_passive_vector_of_unknown_type_is_written_at_an_index_of_unknown_type() {
    fn ones() -> Vec<f64> {
        vec![1.0; 3]
    }
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (mut a, mut b) = (ones(), ones());
        let (i, j) = (x.len() % a.len(), b.len() - 1);
        a[i] -= x[0].sin();
        b[j] = x[1] * x[2];
        a[0] * b[2] + a[1]
    }
    agrees!(f);
}

#[test]
fn a_passive_move_closure_takes_a_view_and_not_its_vector() {
    fn level(step: usize) -> f64 {
        0.5 + step as f64
    }
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (mut buffer, mut total) = (vec![1.5; x.len()], 0.0);
        for step in 0..2 {
            buffer[step] = level(step);
            let view = &buffer[..];
            let weights = view.iter().map(move |weight| weight * level(view.len()) * view[0]);
            total += weights.zip(x).map(|(weight, item)| (weight * item).sin()).sum::<f64>();
        }
        total
    }
    agrees!(f);
}
