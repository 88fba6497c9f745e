//! Everyday ways of writing types and methods.

use std::collections::BTreeMap;
use std::io;
use std::rc::Rc;
use std::time::Duration;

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

#[test]
fn an_impl_has_methods_that_no_derivative_goes_through() {
    trait Rng {
        fn unit(&mut self) -> f64;
    }
    struct Halving(f64);
    impl Rng for Halving {
        fn unit(&mut self) -> f64 {
            self.0 *= 0.5;
            self.0
        }
    }
    #[derive(Differentiable)]
    struct Walk {
        steps: Vec<f64>,
    }
    #[differentiable]
    impl Walk {
        fn iter(&self) -> std::slice::Iter<'_, f64> {
            self.steps.iter()
        }

        fn save(&self, out: &mut impl io::Write) -> io::Result<()> {
            self.iter().try_for_each(|step| out.write_all(&step.to_le_bytes()))
        }

        fn sample(&self, rng: &mut impl Rng, time: Duration) -> f64 {
            self.steps[0] * rng.unit() + self.steps[1] * rng.unit() * time.as_secs_f64()
        }
    }
    let walk = Walk { steps: vec![1.0, 2.0] };
    let (slopes, ()) = walk.sample_grad(&mut Halving(1.0), Duration::from_secs(3));
    assert_eq!(slopes.steps, [0.5, 0.75]);
}

#[test]
fn loops_go_over_getters_maps_and_what_a_plain_function_ranks() {
    fn ranks(x: &[f64]) -> Vec<usize> {
        let mut order: Vec<usize> = (0..x.len()).collect();
        order.sort_by(|&a, &b| x[a].total_cmp(&x[b]));
        order
    }
    #[derive(Differentiable)]
    struct League {
        ratings: Vec<f64>,
        teams: BTreeMap<char, usize>,
    }
    #[differentiable]
    impl League {
        fn ratings(&self) -> &[f64] {
            &self.ratings
        }

        fn spread(&self) -> f64 {
            let mut total = self.teams.values().map(|&at| self.ratings[at]).sum::<f64>();
            for (&team, &at) in &self.teams {
                total *= self.ratings[at] + f64::from(team == 'a');
            }
            for &rating in self.ratings() {
                total += rating.sin();
            }
            total
        }
    }
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        League { ratings: x.to_vec(), teams: BTreeMap::from([('a', 1), ('b', 3)]) }.spread() * x[ranks(x)[0]]
    }
    agrees!(f);
}

#[test]
fn a_trait_steps_a_state_of_its_own() {
    #[differentiable]
    trait Controller {
        type State;
        fn start(&self) -> Self::State;
        fn step(&self, state: &mut Self::State, error: f64) -> f64;
    }
    #[derive(Differentiable)]
    struct Memory {
        first: Option<f64>,
        sum: f64,
    }
    #[derive(Differentiable)]
    struct Gain(f64);
    #[differentiable]
    impl Controller for Gain {
        type State = Memory;

        fn start(&self) -> Memory {
            Memory { first: None, sum: self.0 }
        }

        fn step(&self, state: &mut Memory, error: f64) -> f64 {
            let sum;
            Memory { sum, .. } = *state;
            let first = *state.first.get_or_insert_with(|| error.cos());
            state.sum = sum + error;
            (self.0 * sum + first).tanh()
        }
    }
    #[differentiable]
    fn settle(controller: &impl Controller, error: f64) -> f64 {
        let mut state = controller.start();
        (0..3).fold(error, |error, _| controller.step(&mut state, error))
    }
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        settle(&Gain(x[0]), x[1])
    }
    agrees!(f);
}

#[test]
fn arrays_of_structs_and_enums_are_built_item_by_item() {
    #[derive(Clone, Differentiable)]
    struct Bead<T> {
        at: [T; 2],
        name: String,
        bond: Bond,
    }
    #[derive(Clone, Differentiable)]
    enum Bond {
        Through(Box<Bond>),
        Spring { stiffness: f64 },
    }
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let bead =
            |i: usize| Bead { at: [x[i], x[i + 3]], name: i.to_string(), bond: Bond::Spring { stiffness: x[i].exp() } };
        let beads: [Bead<f64>; 3] = std::array::from_fn(bead);
        let turned = beads.map(|Bead { at: [u, v], name, bond }| match bond {
            Bond::Spring { stiffness } => Bead { at: [v * stiffness, -u], name, bond: Bond::Through(Box::new(bond)) },
            Bond::Through(inner) => Bead { at: [u, v], name, bond: *inner },
        });
        turned.iter().map(|bead| (bead.at[0] * bead.at[1]).sin() * bead.name.len() as f64).sum()
    }
    agrees!(f);
}
