//! Reaction networks and phase equilibria.

use paladium::prelude::*;

const GAS: f64 = 8.314;

#[derive(Clone, Differentiable)]
struct Reaction {
    factor: f64,
    energy: f64,
    reactants: Vec<(usize, i32)>,
    products: Vec<(usize, i32)>,
}

#[differentiable]
impl Reaction {
    fn rate(&self, amounts: &[f64], kelvin: f64) -> f64 {
        let constant = self.factor * f64::exp(-self.energy / (GAS * kelvin));
        constant * self.reactants.iter().map(|&(species, order)| amounts[species].powi(order)).product::<f64>()
    }
}

#[differentiable]
fn midpoint<F>(mut slope: F, y: &mut [f64], dt: f64)
where
    F: FnMut(&[f64], &mut [f64]),
{
    let mut k = vec![0.0; y.len()];
    slope(y, &mut k);
    let half: Vec<f64> = y.iter().zip(&k).map(|(y, k)| y + 0.5 * dt * k).collect();
    slope(&half, &mut k);
    y.iter_mut().zip(k).for_each(|(y, k)| *y += dt * k);
}

#[differentiable]
fn vapour_fraction(feed: &[f64], ratios: &[f64]) -> Option<f64> {
    debug_assert_eq!(feed.len(), ratios.len());
    let terms = |v: f64| feed.iter().zip(ratios).map(move |(z, k)| (z, (k - 1.0) / (1.0 + v * (k - 1.0))));
    let mut v = 0.5;
    for _ in 0..30 {
        let value: f64 = terms(v).map(|(z, t)| z * t).sum();
        let slope: f64 = terms(v).map(|(z, t)| -z * t * t).sum();
        v = (v - value / slope).clamp(-0.3, 1.2);
    }
    v.is_finite().then_some(v)
}

#[test]
fn a_reactor_and_a_flash_drum() {
    #[differentiable]
    fn recovered(x: &[f64]) -> f64 {
        let reactions = [
            Reaction {
                factor: x[0].cosh(),
                energy: 2e3 + 100.0 * x[1],
                reactants: vec![(0, 2)],
                products: vec![(1, 1)],
            },
            Reaction { factor: x[2].cosh(), energy: 3e3, reactants: vec![(1, 1)], products: vec![(2, 2)] },
        ];
        let kelvin = 350.0 + 10.0 * x[3];
        let mut amounts = vec![1.0, 0.2, 0.5];
        for _ in 0..4 {
            midpoint(
                |y, dy| {
                    dy.fill(0.0);
                    for reaction in &reactions {
                        let rate = reaction.rate(y, kelvin);
                        for (side, sign) in [(&reaction.reactants, -1.0), (&reaction.products, 1.0)] {
                            for &(species, count) in side {
                                dy[species] += sign * f64::from(count) * rate;
                            }
                        }
                    }
                },
                &mut amounts,
                0.05,
            );
        }
        let total: f64 = amounts.iter().sum();
        amounts.iter_mut().for_each(|amount| *amount /= total);
        let ratios = [3.0 + 0.1 * x[4], 1.1, 0.3 + 0.02 * x[5]];
        vapour_fraction(&amounts, &ratios).map_or(0.0, |v| v * total)
    }
    agrees!(recovered);
}
