//! Any Rust at all may compute the constants of a differentiated function.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};

use paladium::prelude::*;

struct Rng(u64);

impl Rng {
    fn uniform(&mut self) -> f64 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1);
        (self.0 >> 11) as f64 / (1_u64 << 53) as f64
    }

    fn below(&mut self, n: usize) -> usize {
        (self.uniform() * n as f64) as usize
    }
}

enum Activation {
    Identity,
    Leaky(f64),
    Power { degree: i32 },
}

struct Config {
    steps: usize,
    rate: f64,
    gains: Vec<f64>,
    layers: Vec<Activation>,
}

impl Config {
    fn new() -> Self {
        Self {
            steps: 3,
            rate: 0.3,
            gains: vec![0.5, 1.5, -1.0],
            layers: vec![Activation::Leaky(0.1), Activation::Identity, Activation::Power { degree: 3 }],
        }
    }

    fn decay(&self, step: usize) -> f64 {
        self.rate / (1 + step) as f64
    }
}

#[test]
fn a_local_random_generator() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut rng = Rng(7);
        let mut y = x[0];
        for _ in 0..20 {
            if rng.uniform() < 0.7 {
                y = y.sin() + rng.uniform() * x[rng.below(x.len())];
            }
        }
        y
    }
    agrees!(f);
}

#[test]
fn a_generator_lent_to_a_callee() {
    #[differentiable(wrt(v))]
    fn dropout(v: &[f64], rng: &mut Rng) -> f64 {
        v.iter().map(|t| if rng.uniform() < 0.3 { 0.0 } else { t * t * rng.uniform() }).sum()
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut rng = Rng(11);
        dropout(x, &mut rng) * dropout(x, &mut rng) + rng.uniform() * x[0]
    }
    agrees!(f);
}

#[test]
fn a_generator_ends_where_the_plain_function_leaves_it() {
    #[differentiable(wrt(x))]
    fn f(x: f64, rng: &mut Rng) -> f64 {
        let mut total = 0.0;
        for _ in 0..5 {
            total += x * rng.uniform();
        }
        total * total
    }
    let (mut plain, mut differentiated) = (Rng(3), Rng(3));
    let value = f(1.0, &mut plain);
    let slope = f::grad(1.0, &mut differentiated);
    assert!((slope - 2.0 * value).abs() < 1e-12);
    assert_eq!(plain.0, differentiated.0);
}

#[test]
fn a_configuration_struct() {
    #[differentiable(wrt(v))]
    fn relax(v: &[f64], config: &Config) -> f64 {
        let Config { steps, gains, .. } = config;
        let mut y = v[0];
        for step in 0..*steps {
            y += config.decay(step) * (y * gains[step]).sin() * config.rate.sqrt() * config.gains[0] * v[step];
        }
        y
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        relax(x, &Config { rate: 0.7, ..Config::new() })
    }
    agrees!(f);
}

#[test]
fn a_field_changes_after_it_was_used() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut config = Config::new();
        let mut y = x[0];
        while config.steps > 0 {
            y = y * config.rate * config.gains[0] + x[config.steps] * y;
            config.rate *= 2.0;
            config.gains.rotate_left(1);
            config.steps -= 1;
        }
        y
    }
    agrees!(f);
}

#[test]
fn enums_matched_on() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut y = x[0] * x[1];
        for layer in &Config::new().layers {
            y = x[2]
                + match layer {
                    Activation::Identity => y,
                    Activation::Leaky(slope) if y < 0.0 => slope * y,
                    Activation::Leaky(_) => y,
                    &Activation::Power { degree } => y.powi(degree),
                };
        }
        y
    }
    agrees!(f);
}

#[test]
fn a_passive_value_moved_into_a_callee() {
    #[differentiable(wrt(t))]
    fn consume(t: f64, config: Config, label: String) -> f64 {
        let mut y = t;
        for gain in config.gains {
            y = (y * gain).sin();
        }
        y * label.into_bytes().len() as f64
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        consume(x[0], Config::new(), "abc".to_string()) * x[1]
    }
    agrees!(f);
}

#[test]
fn maps_and_sets() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut masses = HashMap::from([("H", 1.008), ("O", 15.999)]);
        let slots: BTreeMap<&str, usize> = [("H", 4), ("O", 1), ("X", 2)].into_iter().collect();
        let (mut seen, mut y) = (HashSet::new(), x[0]);
        for (name, &slot) in &slots {
            if seen.insert(slot % 2) {
                y *= x[slot];
            }
            y += masses.get(name).copied().unwrap_or(0.5) * x[slot] * y.cos() / masses["H"];
            *masses.entry("H").or_default() += 1.0;
        }
        y
    }
    agrees!(f);
}

#[test]
fn a_work_queue() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (mut queue, mut y) = (VecDeque::from([0_usize]), 0.0_f64);
        while let Some(node) = queue.pop_front() {
            y = y.sin() + x[node] * x[node / 2];
            queue.extend([2 * node + 1, 2 * node + 2].into_iter().filter(|&n| n < 6));
        }
        y
    }
    agrees!(f);
}

#[test]
fn strings() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut y = x[0];
        for (i, word) in "mul:1.5 add:2 sin:0".split_whitespace().enumerate() {
            let (op, number) = word.split_once(':').unwrap();
            let k = number.parse::<f64>().unwrap();
            match op.to_uppercase().as_str() {
                "MUL" => y *= k * x[i],
                "ADD" => y += k * x[i],
                _ => y = y.sin(),
            }
        }
        y * "a1b".chars().filter(char::is_ascii_alphabetic).count() as f64
    }
    agrees!(f);
}

#[test]
fn passive_closures() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let width = 3;
        let at = |row: usize, column: usize| row * width + column;
        let mut tick = 0.0;
        let mut clock = || {
            tick += 0.25;
            tick
        };
        let mut y = 1.0;
        for column in 0..width {
            y = y * x[at(0, column)] * clock() + x[at(1, column)];
        }
        y
    }
    agrees!(f);
}

#[test]
fn closures_and_trait_objects_as_passive_parameters() {
    #[differentiable(wrt(v))]
    fn weigh(
        v: &[f64],
        kernel: impl Fn(f64) -> f64,
        shift: &dyn Fn(usize) -> f64,
        order: impl Iterator<Item = usize>,
    ) -> f64 {
        order.map(|i| (v[i] * kernel(i as f64) + shift(i)).sin()).sum()
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        weigh(x, f64::sqrt, &|i| 0.1 * i as f64, [5, 2, 2].into_iter())
    }
    agrees!(f);
}

#[test]
fn plain_functions_bits_and_unsafe_on_passive_values() {
    fn window(n: usize) -> Vec<f64> {
        (0..n).map(|i| (i as f64).cos()).collect()
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let taps = window(x.len());
        let two = f64::from_bits(1.0_f64.to_bits() + (1 << 52));
        // SAFETY: the window is as long as `x`, which has six entries.
        let second = unsafe { *taps.get_unchecked(1) };
        x.iter().zip(&taps).map(|(v, w)| (v * w).powf(two)).sum::<f64>() * second
    }
    agrees!(f);
}

#[test]
fn a_cell_changes_between_reads() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let gain = std::cell::Cell::new(0.5);
        let shared = std::rc::Rc::new(std::cell::RefCell::new(vec![1.5]));
        let mut y = x[0];
        for v in x {
            y = (y * gain.get()).sin() + v * shared.borrow()[0];
            gain.set(gain.get() + 0.25);
            shared.borrow_mut()[0] *= 0.5;
        }
        y
    }
    agrees!(f);
}

#[test]
fn an_iterator_of_indices_is_passive() {
    #[differentiable]
    fn gather(x: &[f64], picks: impl Iterator<Item = usize>) -> f64 {
        picks.map(|at| x[at] * x[at]).sum()
    }
    assert_eq!(gather::grad(&[1.0, 2.0, 3.0], [2, 0].into_iter()), [2.0, 0.0, 6.0]);
}
