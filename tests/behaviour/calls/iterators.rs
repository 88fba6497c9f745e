//! Functions that take or return iterators, which are inlined where they are called.

use std::cell::RefCell;

use paladium::prelude::*;

#[differentiable]
fn squares(values: impl Iterator<Item = f64>) -> f64 {
    values.map(|value| value * value).sum()
}

#[differentiable(wrt(w))]
fn residuals<'a>(w: &'a [f64], points: &'a [(f64, f64)]) -> impl Iterator<Item = f64> + 'a {
    points.iter().map(move |&(x, y)| w[0] * (w[1] * x).sin() - y)
}

#[differentiable]
fn softened<'a, I>(values: I, by: f64) -> impl DoubleEndedIterator<Item = f64> + 'a
where
    I: IntoIterator<Item = &'a f64, IntoIter: DoubleEndedIterator + 'a>,
{
    values.into_iter().map(move |value| (value * by).tanh())
}

#[differentiable]
fn chained(x: &[f64]) -> f64 {
    let later = residuals(&x[2..], &[(0.5, 1.0), (1.5, -0.2)]);
    let weighted = softened(x, x[0]).rev().enumerate().map(|(i, y)| y * i as f64);
    squares(residuals(x, &[(0.3, 0.1), (2.0, 0.4)]).chain(later)) * squares(weighted.filter(|y| y.abs() > 0.1))
}

#[test]
fn iterators_go_into_and_out_of_functions() {
    agrees!(chained);
}

#[differentiable]
fn nested(x: &[f64]) -> f64 {
    squares(x.chunks(2).map(|pair| squares(pair.iter().map(|item| item.sin()))))
}

#[test]
fn the_items_call_the_function_that_takes_them() {
    agrees!(nested);
}

#[differentiable]
fn until_small(terms: impl Iterator<Item = f64>, limit: f64) -> Option<f64> {
    const MOST: usize = 100;
    let mut total = 0.0;
    for term in terms.take(MOST) {
        if term.abs() < limit {
            return Some(total);
        }
        total += term;
    }
    None
}

#[differentiable]
fn powers(ratio: f64) -> impl Iterator<Item = f64> {
    std::iter::successors(Some(1.0), move |power| Some(power * ratio))
}

#[differentiable]
fn series(x: &[f64]) -> f64 {
    x.iter().map(|item| until_small(powers(0.2 * item), 1e-18).unwrap()).product()
}

#[test]
fn an_endless_iterator_is_left_early() {
    agrees!(series);
}

thread_local!(static EVENTS: RefCell<Vec<usize>> = const { RefCell::new(Vec::new()) });

fn note(event: usize) {
    EVENTS.with_borrow_mut(|events| events.push(event));
}

#[differentiable]
fn first_two(mut values: impl Iterator<Item = f64>) -> f64 {
    note(10);
    let first = values.next().unwrap();
    note(11);
    first * values.next().unwrap()
}

#[differentiable]
fn noted(x: &[f64]) -> f64 {
    first_two(x.iter().enumerate().map(|(i, item)| {
        note(i);
        item.sin()
    }))
}

#[test]
fn items_are_computed_only_when_they_are_asked_for() {
    agrees!(noted);
    EVENTS.take();
    noted::grad(&[1.0, 2.0, 3.0]);
    assert_eq!(EVENTS.take(), [10, 0, 11, 1]);
}

fn offset(step: usize) -> f64 {
    step as f64
}

#[differentiable]
fn shifted(values: impl AsRef<[f64]>, weights: impl IntoIterator<Item = f32>) -> f64 {
    let total = values.as_ref().iter().zip(weights).map(|(value, weight)| value * f64::from(weight)).sum::<f64>();
    total * offset(2)
}

#[differentiable]
fn with_namesakes(x: &[f64]) -> f64 {
    let offset: fn(usize) -> f64 = |step| 100.0 * step as f64;
    let (total, values) = (x[0].exp(), vec![x[1], x[2] * x[3]]);
    shifted(&values, [0.1, 0.7]) * total + shifted([x[4], total], [0.3, 0.9]) * offset(1)
}

#[test]
fn a_callee_keeps_its_own_names_and_types() {
    agrees!(with_namesakes);
}

/// Its `as_ref` and its `deref` differ.
struct Padded(Vec<f64>);

impl AsRef<[f64]> for Padded {
    fn as_ref(&self) -> &[f64] {
        &self.0[1..]
    }
}

impl std::ops::Deref for Padded {
    type Target = [f64];

    fn deref(&self) -> &[f64] {
        &self.0
    }
}

#[differentiable]
fn weighted(values: impl Iterator<Item = f64>, table: impl AsRef<[f64]>, weight: impl Fn(usize) -> f32) -> f64 {
    values.zip(table.as_ref()).enumerate().map(|(i, (value, entry))| value * entry * weight(i) as f64).sum()
}

#[differentiable]
fn with_plain_arguments(x: &[f64]) -> f64 {
    let table = Padded(vec![0.0, 2.0, -1.5]);
    weighted(x.iter().map(|item| item.sin()), &table, |_| 0.1)
}

#[test]
fn passive_arguments_are_seen_through_their_bounds() {
    agrees!(with_plain_arguments);
}

#[differentiable]
fn scaled_tail(values: impl Iterator<Item = f64>, by: f64) -> impl Iterator<Item = f64> {
    values.skip(1).map(move |value| value * by.cos())
}

#[differentiable]
fn with_passive_items(x: &[f64]) -> f64 {
    const LEVELS: [f64; 3] = [0.5, -2.0, 1.25];
    let runs = squares(LEVELS.chunk_by(|a, b| a < b).map(|run| run[0] * x[1].sin()));
    scaled_tail(LEVELS.iter().cycle().take(5).copied(), x[0]).zip(x).map(|(level, item)| level * item * runs).sum()
}

#[test]
fn a_passive_iterator_is_mapped_to_differentiated_items() {
    agrees!(with_passive_items);
}

#[differentiable]
fn with_its_own(x: &[f64]) -> f64 {
    #[differentiable]
    fn shifted(values: &[f64], by: [f32; 1]) -> f64 {
        values[1].exp() + f64::from(by[0])
    }
    shifted(x, [0.5])
}

#[test]
fn an_item_of_the_caller_hides_one() {
    agrees!(with_its_own);
}

#[differentiable]
mod marked {
    #[derive(Clone)]
    pub struct Chain {
        pub joints: Vec<f64>,
    }

    fn bends(joints: &[f64]) -> impl Iterator<Item = (usize, f64)> {
        joints.windows(2).map(|pair| pair[1] - pair[0]).enumerate()
    }

    impl Chain {
        fn energy(&self) -> f64 {
            bends(&self.joints).map(|(i, bend)| bend.cos() * i as f64).sum()
        }
    }

    pub fn energy(x: &[f64]) -> f64 {
        Chain { joints: x.to_vec() }.energy()
    }
}

#[test]
fn a_method_in_a_marked_module_calls_one() {
    use marked::energy;
    agrees!(energy);
}
