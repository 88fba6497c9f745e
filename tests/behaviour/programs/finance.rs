//! Option prices, whose gradients are the Greeks.

use paladium::prelude::*;

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Call,
    Put,
}

/// The approximation 26.2.17 of Abramowitz and Stegun.
#[differentiable]
fn normal_cdf(z: f64) -> f64 {
    const B: [f64; 5] = [0.319381530, -0.356563782, 1.781477937, -1.821255978, 1.330274429];
    if z < 0.0 {
        return 1.0 - normal_cdf(-z);
    }
    let t = 1.0 / (1.0 + 0.2316419 * z);
    let series = B.iter().rev().fold(0.0, |acc, b| (acc + b) * t);
    1.0 - (-0.5 * z * z).exp() / std::f64::consts::TAU.sqrt() * series
}

#[test]
fn black_scholes() {
    #[differentiable(wrt(spot, strike, rate, vol, years))]
    fn price(side: Side, spot: f64, strike: f64, rate: f64, vol: f64, years: f64) -> f64 {
        assert!(vol > 0.0 && years > 0.0);
        let spread = vol * years.sqrt();
        let d1 = ((spot / strike).ln() + (rate + vol * vol / 2.0) * years) / spread;
        let d2 = d1 - spread;
        let discounted = strike * (-rate * years).exp();
        match side {
            Side::Call => spot * normal_cdf(d1) - discounted * normal_cdf(d2),
            Side::Put => discounted * normal_cdf(-d2) - spot * normal_cdf(-d1),
        }
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        price(Side::Call, x[0], x[1], x[2], x[3], x[4]) + 2.0 * price(Side::Put, x[0], x[1], x[2], x[3], x[4])
    }
    agrees!(f, at [100.0, 95.0, 0.03, 0.2, 1.5], [80.0, 100.0, 0.01, 0.35, 0.5]);
}

#[test]
fn monte_carlo_asian_barrier_option() {
    struct XorShift {
        state: u64,
    }

    impl XorShift {
        fn uniform(&mut self) -> f64 {
            self.state ^= self.state << 13;
            self.state ^= self.state >> 7;
            self.state ^= self.state << 17;
            ((self.state >> 12) as f64 + 0.5) / (1_u64 << 52) as f64
        }

        fn normal(&mut self) -> f64 {
            (-2.0 * self.uniform().ln()).sqrt() * (std::f64::consts::TAU * self.uniform()).cos()
        }
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (spot, strike, rate, vol) = (x[0], x[1], x[2], x[3]);
        let (paths, steps) = (40, 12);
        let dt = 1.0 / steps as f64;
        let drift = (rate - 0.5 * vol * vol) * dt;
        let mut rng = XorShift { state: 0x9E37_79B9_7F4A_7C15 };
        let mut payoff = 0.0;
        'paths: for _ in 0..paths {
            let (mut price, mut average) = (spot, 0.0);
            for _ in 0..steps {
                price *= (drift + vol * dt.sqrt() * rng.normal()).exp();
                if price > 135.0 {
                    continue 'paths;
                }
                average += price / steps as f64;
            }
            payoff += (average - strike).max(0.0);
        }
        (-rate).exp() * payoff / paths as f64
    }
    agrees!(f, at [100.0, 98.0, 0.03, 0.25]);
}

#[test]
fn american_put_on_a_binomial_tree() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let &[spot, strike, rate, vol] = x else {
            panic!("expected four inputs, found {}", x.len());
        };
        const STEPS: usize = 15;
        let dt = 1.0 / STEPS as f64;
        let up = (vol * dt.sqrt()).exp();
        let growth = (rate * dt).exp();
        let p = (growth - up.recip()) / (up - up.recip());
        let mut values: Vec<f64> =
            (0..=STEPS).map(|j| f64::max(strike - spot * up.powi(2 * j as i32 - STEPS as i32), 0.0)).collect();
        for level in (0..STEPS).rev() {
            for j in 0..=level {
                let hold = (p * values[j + 1] + (1.0 - p) * values[j]) / growth;
                let exercise = strike - spot * up.powi(2 * j as i32 - level as i32);
                values[j] = hold.max(exercise);
            }
            values.pop();
        }
        values[0]
    }
    agrees!(f, at [100.0, 106.0, 0.05, 0.3]);
}
