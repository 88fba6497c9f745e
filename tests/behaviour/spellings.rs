//! Other ways to write what the other modules test.

use paladium::prelude::*;

#[test]
fn a_list_of_named_constants() {
    const A: f64 = 0.5;
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        use std::f64::consts::*;
        let mut total = [A, PI].map(|c| c * x[0])[1] + [A, E].iter().map(|c| c * x[1]).product::<f64>();
        for c in [E, A].iter() {
            total *= (c * x[2]).sin();
        }
        total
    }
    agrees!(f);
}

#[test]
fn a_range_pattern_with_no_start() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let first = match x[0] {
            low @ ..=0.5 => low * low,
            high => high,
        };
        match x.len() {
            ..=2 | 9 => first,
            _ => first * x[2],
        }
    }
    agrees!(f);
}

#[test]
fn try_into_an_array_whose_length_is_inferred() {
    #[differentiable]
    fn product([a, b]: [f64; 2]) -> f64 {
        a * b
    }
    #[differentiable]
    fn all_three(x: &[f64]) -> Option<f64> {
        let [a, b, c]: [f64; 3] = x.try_into().ok()?;
        Some(a * b * c)
    }
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        product(x[..2].try_into().unwrap()) + all_three(&x[3..]).unwrap() + all_three(x).unwrap_or(x[2])
    }
    agrees!(f);
}

#[test]
fn conversions_and_variants_as_functions() {
    #[derive(Differentiable)]
    struct Mass(f64);
    #[derive(Differentiable)]
    struct Body {
        mass: Mass,
    }
    #[derive(Differentiable)]
    enum Load {
        Free,
        Pulled(f64),
    }
    #[differentiable]
    impl From<f64> for Mass {
        fn from(log: f64) -> Mass {
            Mass(log.exp())
        }
    }
    #[differentiable]
    impl From<&[f64]> for Body {
        fn from(logs: &[f64]) -> Body {
            Body { mass: (logs[0] * logs[1]).into() }
        }
    }
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let bodies: Vec<Body> = x.chunks(2).map(Body::from).collect();
        match (x[0] > 0.0).then_some(x[4]).map_or(Load::Free, Load::Pulled) {
            Load::Free => Body::from(x).mass.0,
            Load::Pulled(by) => by * bodies[1].mass.0,
        }
    }
    agrees!(f);
}

#[test]
fn rarer_methods_of_sequences_and_iterators() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let doubled: Vec<f64> = x.iter().map(|item| 2.0 * item).collect();
        let mut padded = [&[0.5], &x[..2], &[x[1], x[3]], &doubled].concat();
        padded.dedup();
        let Some((head, tail)) = padded.split_at_checked(4) else { return 0.0 };
        let mut total = head[3];
        let ended = tail.iter().try_for_each(|item| {
            total = total.sin() + item * head[1];
            (*item < 2.0).then_some(())
        });
        if ended.is_some() && tail.split_at_checked(99).is_none() { total } else { total * total }
    }
    agrees!(f);
}
