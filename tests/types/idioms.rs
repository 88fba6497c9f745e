//! Everyday ways of writing types and methods.

use std::rc::Rc;

use paladium::prelude::*;

#[test]
fn methods_recur() {
    #[derive(Differentiable)]
    struct Branch {
        length: f64,
        twigs: Vec<Branch>,
    }
    #[differentiable]
    impl Branch {
        fn grow(&mut self, rate: f64) {
            self.length *= rate;
            for twig in &mut self.twigs {
                twig.grow(rate * self.length);
            }
        }

        fn weight(&self) -> f64 {
            self.length + self.twigs.iter().map(|twig| twig.weight().sin()).sum::<f64>()
        }
    }
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let tip = |length| Branch { length, twigs: Vec::new() };
        let mut tree = Branch { length: x[0], twigs: vec![tip(x[1]), Branch { length: x[2], twigs: vec![tip(x[3])] }] };
        tree.grow(0.3 * x[4]);
        tree.weight()
    }
    agrees!(f);
}

#[test]
fn a_struct_borrows_its_data() {
    #[derive(Clone, Copy, Differentiable)]
    struct Table<'a> {
        knots: &'a [f64],
        values: &'a [f64],
    }
    #[differentiable]
    impl<'a> Table<'a> {
        fn new(knots: &'a [f64], values: &'a [f64]) -> Self {
            Table { knots, values }
        }
    }
    #[differentiable]
    trait Curve {
        fn at(&self, t: f64) -> f64;
    }
    #[differentiable]
    impl Curve for Table<'_> {
        fn at(&self, t: f64) -> f64 {
            let i = self.knots.partition_point(|&knot| knot < t).clamp(1, self.knots.len() - 1);
            let weight = (t - self.knots[i - 1]) / (self.knots[i] - self.knots[i - 1]);
            (1.0 - weight) * self.values[i - 1] + weight * self.values[i]
        }
    }
    #[differentiable]
    impl<C: Curve> Curve for &C {
        fn at(&self, t: f64) -> f64 {
            C::at(self, t)
        }
    }
    #[differentiable]
    fn twice(curve: impl Curve, t: f64) -> f64 {
        curve.at(t) * curve.at(0.2)
    }
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let table = Table::new(&[0.0, 1.0, 2.0], &x[1..4]);
        let lent = &table;
        twice(lent, x[0])
    }
    agrees!(f);
}

#[test]
fn an_integer_of_a_type_that_cannot_be_seen_is_bounded() {
    type Count = usize;
    #[derive(Differentiable)]
    struct Series(Vec<f64>, Count);
    #[differentiable]
    fn last(series: &Series) -> f64 {
        series.0[series.1.min(4).max(series.1 / 2)] * series.0[series.1.clamp(0, 2)]
    }
    assert_eq!(last::grad(&Series(vec![1.0, 2.0, 3.0, 4.0, 5.0], 7)).0, [0.0, 0.0, 5.0, 0.0, 3.0]);
}

#[test]
fn methods_have_the_names_of_those_of_a_vec() {
    #[derive(Differentiable)]
    struct Smoother {
        level: f64,
    }
    #[differentiable]
    impl Smoother {
        fn push(&mut self, sample: f64) {
            self.level = self.level.sin() * sample;
        }

        fn last(&self) -> f64 {
            self.level
        }
    }
    #[differentiable]
    fn feed(smoother: &mut Smoother, sample: f64) -> f64 {
        smoother.push(sample);
        smoother.last()
    }
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut smoother = Smoother { level: x[0] };
        feed(&mut smoother, x[1]) + feed(&mut smoother, x[2])
    }
    agrees!(f);
}

#[test]
fn the_best_of_what_calls_give_has_methods() {
    #[derive(Clone, Copy, Differentiable)]
    struct Metres(f64);
    #[differentiable]
    impl Metres {
        fn beyond(self, limit: f64) -> Option<Metres> {
            (self.0 > limit).then_some(Metres(self.0 - limit))
        }

        fn squared(self) -> f64 {
            self.0 * self.0
        }
    }
    #[differentiable]
    impl From<Metres> for f64 {
        fn from(length: Metres) -> f64 {
            100.0 * length.0
        }
    }
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let hits = x.iter().filter_map(|&length| Metres(length).beyond(0.5));
        hits.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(0.0, |nearest| nearest.squared()) + f64::from(Metres(x[0]))
    }
    agrees!(f);
}

#[test]
fn pointers_own_a_sequence() {
    #[derive(Differentiable)]
    struct Weights {
        shared: Rc<Vec<f64>>,
        own: Box<[f64]>,
    }
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let shared = Rc::new(x.to_vec());
        let weights = Weights { shared: Rc::clone(&shared), own: x[3..].to_vec().into_boxed_slice() };
        weights.shared[0] * weights.own[1].sin() * shared[2]
    }
    agrees!(f);
}
