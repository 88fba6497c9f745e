//! Filters and spectra.

use std::f64::consts::PI;

use paladium::prelude::*;

#[derive(Clone, Default, Differentiable)]
struct Biquad {
    b: [f64; 3],
    a: [f64; 2],
    state: [f64; 2],
}

#[differentiable]
impl Biquad {
    fn peak(frequency: f64, q: f64, decibels: f64) -> Self {
        let gain = 10f64.powf(decibels / 40.0);
        let (sin, cos) = (2.0 * PI * frequency).sin_cos();
        let alpha = sin / (2.0 * q);
        let scale = (1.0 + alpha / gain).recip();
        Self {
            b: [1.0 + alpha * gain, -2.0 * cos, 1.0 - alpha * gain].map(|b| b * scale),
            a: [-2.0 * cos * scale, (1.0 - alpha / gain) * scale],
            ..Default::default()
        }
    }

    fn tick(&mut self, x: f64) -> f64 {
        let y = self.b[0].mul_add(x, self.state[0]);
        self.state = [self.b[1] * x - self.a[0] * y + self.state[1], self.b[2] * x - self.a[1] * y];
        y
    }
}

#[differentiable]
fn power(signal: &[f64], bin: usize) -> f64 {
    let step = 2.0 * PI * bin as f64 / signal.len() as f64;
    let (re, im) = signal.iter().enumerate().fold((0.0, 0.0), |(re, im), (n, x)| {
        let (sin, cos) = (step * n as f64).sin_cos();
        (re + x * cos, im - x * sin)
    });
    re * re + im * im
}

#[test]
fn an_equaliser_with_an_echo() {
    #[differentiable]
    fn loss(knobs: &[f64]) -> f64 {
        let mut bands: Vec<Biquad> =
            knobs.chunks(3).map(|k| Biquad::peak(0.2 + 0.05 * k[0].tanh(), k[1].exp(), 3.0 * k[2])).collect();
        let mut signal: Box<[f64]> = (0..16).map(|n| if n == 0 { 1.0 } else { 0.0 }).collect();
        let (mut delay, mut head) = ([0.0; 3], 0);
        for sample in signal.iter_mut() {
            let wet = bands.iter_mut().fold(*sample, |x, band| band.tick(x));
            let echo = delay[head];
            delay[head] = wet + 0.3 * echo;
            head = (head + 1) % delay.len();
            *sample = (wet + 0.5 * echo).tanh();
        }
        (1..8).map(|bin| (10.0 * (power(&signal, bin) + 1e-3).log10()).powi(2)).sum::<f64>().sqrt()
    }
    agrees!(loss);
}
