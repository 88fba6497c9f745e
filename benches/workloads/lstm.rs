//! Stacked LSTM layers with elementwise weights, predicting the next input: a long recurrence whose
//! state is updated in place.
//!
//! `weights` and `biases` each hold four vectors for every layer (forget, input, output and
//! candidate), then one for the readout.

use paladium::differentiable;

use crate::lse::{logsumexp, logsumexp_by_hand};
use crate::workload::{Gradient, Inputs, Random, Workload, scaled};

#[differentiable]
#[inline]
fn sigmoid(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

#[differentiable]
fn layer(w: &[f64], b: &[f64], input: &[f64], hidden: &mut [f64], cell: &mut [f64]) {
    let n = input.len();
    for i in 0..n {
        let forget = sigmoid(input[i] * w[i] + b[i]);
        let admit = sigmoid(hidden[i] * w[n + i] + b[n + i]);
        let emit = sigmoid(input[i] * w[2 * n + i] + b[2 * n + i]);
        let candidate = (hidden[i] * w[3 * n + i] + b[3 * n + i]).tanh();
        cell[i] = cell[i] * forget + admit * candidate;
        hidden[i] = emit * cell[i].tanh();
    }
}

#[differentiable(wrt(weights, biases))]
fn lstm(weights: &[f64], biases: &[f64], sequence: &[f64], layers: usize, n: usize) -> f64 {
    let steps = sequence.len() / n - 1;
    let readout = 4 * n * layers;
    let mut hidden = vec![0.0; layers * n];
    let mut cell = vec![0.0; layers * n];
    let mut signal = vec![0.0; n];
    let mut logits = vec![0.0; n];
    let mut total = 0.0;
    for t in 0..steps {
        signal.copy_from_slice(&sequence[t * n..(t + 1) * n]);
        for l in 0..layers {
            let w = &weights[4 * n * l..4 * n * (l + 1)];
            let b = &biases[4 * n * l..4 * n * (l + 1)];
            let state = &mut hidden[l * n..(l + 1) * n];
            layer(w, b, &signal, state, &mut cell[l * n..(l + 1) * n]);
            signal.copy_from_slice(state);
        }
        for i in 0..n {
            logits[i] = signal[i] * weights[readout + i] + biases[readout + i];
        }
        let normaliser = logsumexp(&logits);
        let next = &sequence[(t + 1) * n..(t + 2) * n];
        total += next.iter().zip(&logits).map(|(y, z)| y * (normaliser - z)).sum::<f64>();
    }
    total / (steps * n) as f64
}

#[differentiable(wrt(weights, biases), fast_math)]
fn fast(weights: &[f64], biases: &[f64], sequence: &[f64], layers: usize, n: usize) -> f64 {
    lstm(weights, biases, sequence, layers, n)
}

pub struct Lstm;

impl Workload for Lstm {
    const NAME: &str = "lstm";

    const FAST_MATH: Option<Gradient> = Some(|inputs, gradient| {
        let (weights, biases) = inputs.active.split_at(inputs.active.len() / 2);
        let (layers, n) = (inputs.sizes[0], inputs.sizes[1]);
        let out = gradient.split_at_mut(weights.len());
        fast::value_and_grad_into(weights, biases, &inputs.data, layers, n, out)
    });

    fn inputs(scale: f64, random: &mut Random) -> Inputs {
        let (layers, n, steps) = (4, 14, scaled(1024, scale));
        let active = random.uniform(2 * (4 * layers + 1) * n, -1.0, 1.0);
        let bits = random.uniform((steps + 1) * n, 0.0, 1.0).into_iter().map(f64::round);
        Inputs { sizes: vec![layers, n], active, data: bits.collect() }
    }

    fn function(inputs: &Inputs) -> f64 {
        let (weights, biases) = inputs.active.split_at(inputs.active.len() / 2);
        lstm(weights, biases, &inputs.data, inputs.sizes[0], inputs.sizes[1])
    }

    fn paladium(inputs: &Inputs, gradient: &mut [f64]) -> f64 {
        let (weights, biases) = inputs.active.split_at(inputs.active.len() / 2);
        let (layers, n) = (inputs.sizes[0], inputs.sizes[1]);
        let out = gradient.split_at_mut(weights.len());
        lstm::value_and_grad_into(weights, biases, &inputs.data, layers, n, out)
    }

    fn hvp(inputs: &Inputs) -> Option<impl paladium::Differentiable> {
        let (weights, biases) = inputs.active.split_at(inputs.active.len() / 2);
        Some(lstm::hvp(weights, biases, &inputs.data, inputs.sizes[0], inputs.sizes[1], (weights, biases)))
    }

    /// Keeps what came from `exp` and `tanh`, so that the way back is only arithmetic.
    #[inline(always)]
    fn by_hand(inputs: &Inputs, gradient: &mut [f64]) -> f64 {
        let (weights, biases) = inputs.active.split_at(inputs.active.len() / 2);
        let (sequence, layers, n) = (&inputs.data[..], inputs.sizes[0], inputs.sizes[1]);
        let steps = sequence.len() / n - 1;
        let (readout, units) = (4 * n * layers, layers * n);
        let per_entry = 1.0 / (steps * n) as f64;
        gradient.fill(0.0);
        let (dweights, dbiases) = gradient.split_at_mut(weights.len());

        let mut history = Vec::with_capacity((steps + 1) * units);
        history.resize(units, Unit::default());
        let mut dtops = Vec::with_capacity(steps * n);
        let [mut signal, mut logits, mut shares] = [(); 3].map(|()| vec![0.0; n]);
        let mut total = 0.0;
        for t in 0..steps {
            signal.copy_from_slice(&sequence[t * n..][..n]);
            for l in 0..layers {
                let (w, b) = (gates(weights, l, n), gates(biases, l, n));
                for (i, signal) in signal.iter_mut().enumerate() {
                    let unit = history[history.len() - units].next(*signal, w.map(|w| w[i]), b.map(|b| b[i]));
                    *signal = unit.hidden();
                    history.push(unit);
                }
            }
            for i in 0..n {
                logits[i] = signal[i] * weights[readout + i] + biases[readout + i];
            }
            let normaliser = logsumexp_by_hand(&logits, &mut shares);
            let next = &sequence[(t + 1) * n..][..n];
            let mass: f64 = next.iter().sum();
            for i in 0..n {
                total += next[i] * (normaliser - logits[i]);
                let dlogit = per_entry * (mass * shares[i] - next[i]);
                dweights[readout + i] += dlogit * signal[i];
                dbiases[readout + i] += dlogit;
                dtops.push(dlogit * weights[readout + i]);
            }
        }

        let (mut dhidden, mut dcell) = (vec![0.0; units], vec![0.0; units]);
        for t in (0..steps).rev() {
            let (before, now) = history[t * units..][..2 * units].split_at(units);
            let dsignal = &mut dtops[t * n..][..n];
            for l in (0..layers).rev() {
                let w = gates(weights, l, n);
                let (dw, db) = (&mut dweights[4 * n * l..][..4 * n], &mut dbiases[4 * n * l..][..4 * n]);
                for (i, dsignal) in dsignal.iter_mut().enumerate() {
                    let u = l * n + i;
                    let input = if l == 0 { sequence[t * n + i] } else { now[u - n].hidden() };
                    let dgates = now[u].backward(before[u].cell, dhidden[u] + *dsignal, &mut dcell[u]);
                    let sources = [input, before[u].hidden()];
                    for (gate, dgate) in dgates.into_iter().enumerate() {
                        dw[gate * n + i] += dgate * sources[gate % 2];
                        db[gate * n + i] += dgate;
                    }
                    *dsignal = dgates[0] * w[0][i] + dgates[2] * w[2][i];
                    dhidden[u] = dgates[1] * w[1][i] + dgates[3] * w[3][i];
                }
            }
        }
        total * per_entry
    }
}

/// The four vectors of layer `l`.
#[inline(always)]
fn gates(all: &[f64], l: usize, n: usize) -> [&[f64]; 4] {
    let gate = |gate: usize| &all[(4 * l + gate) * n..][..n];
    [gate(0), gate(1), gate(2), gate(3)]
}

/// What the hand-written gradient keeps of one unit at one step.
#[derive(Clone, Copy, Default)]
struct Unit {
    forget: f64,
    admit: f64,
    emit: f64,
    candidate: f64,
    cell: f64,
    squashed: f64,
}

impl Unit {
    #[inline(always)]
    fn hidden(&self) -> f64 {
        self.emit * self.squashed
    }

    #[inline(always)]
    fn next(&self, input: f64, w: [f64; 4], b: [f64; 4]) -> Self {
        let forget = sigmoid(input * w[0] + b[0]);
        let admit = sigmoid(self.hidden() * w[1] + b[1]);
        let emit = sigmoid(input * w[2] + b[2]);
        let candidate = (self.hidden() * w[3] + b[3]).tanh();
        let cell = self.cell * forget + admit * candidate;
        Self { forget, admit, emit, candidate, cell, squashed: cell.tanh() }
    }

    /// Returns the adjoints of the gates' arguments, and takes `dcell` back one step.
    #[inline(always)]
    fn backward(&self, cell_before: f64, dhidden: f64, dcell: &mut f64) -> [f64; 4] {
        let Self { forget, admit, emit, candidate, squashed, .. } = *self;
        let through = *dcell + dhidden * emit * (1.0 - squashed * squashed);
        *dcell = through * forget;
        [
            through * cell_before * forget * (1.0 - forget),
            through * candidate * admit * (1.0 - admit),
            dhidden * squashed * emit * (1.0 - emit),
            through * admit * (1.0 - candidate * candidate),
        ]
    }
}
