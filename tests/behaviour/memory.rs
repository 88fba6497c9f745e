//! The extra memory for a loss summed over data does not grow with the data.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use paladium::prelude::*;

use crate::oracle::DOUBLE;

thread_local! {
    static LIVE: Cell<isize> = const { Cell::new(0) };
    static PEAK: Cell<isize> = const { Cell::new(0) };
}

/// Counts the bytes that each thread holds, since tests run side by side.
struct Counting;

// SAFETY: every request goes to `System` unchanged, and the counters do not allocate.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LIVE.set(LIVE.get() + layout.size() as isize);
        PEAK.set(PEAK.get().max(LIVE.get()));
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        LIVE.set(LIVE.get() - layout.size() as isize);
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// The most bytes that `run` holds at once. A new thread has no tape left from an earlier call.
fn peak<R>(run: impl FnOnce() -> R + Send) -> isize {
    std::thread::scope(|scope| {
        let measure = || {
            let before = LIVE.get();
            PEAK.set(before);
            std::hint::black_box(run());
            PEAK.get() - before
        };
        scope.spawn(measure).join().unwrap()
    })
}

/// Three features and a target.
type Row = [f64; 4];

const WEIGHTS: [f64; 3] = [0.3, -0.8, 0.5];

fn rows(count: usize) -> Vec<Row> {
    (0..count).map(|i| [1.0, 2.0, 3.0, 4.0].map(|k| (k * i as f64).sin())).collect()
}

/// Checks that the gradient is right, and that 64 times the data needs no more memory.
macro_rules! flat {
    ($f:ident) => {
        let (few, small, large) = (rows(37), rows(1_000), rows(64_000));
        let answers = DOUBLE.measure(|w| $f(w, &few), &[&WEIGHTS]);
        let (value, gradient) = $f::value_and_grad(&WEIGHTS, &few);
        answers[0].check("value_and_grad", value, &gradient);

        let calls: [fn(&[Row]) -> Vec<f64>; 2] =
            [|data| $f::grad(&WEIGHTS, data), |data| $f::value_and_grad(&WEIGHTS, data).1];
        for call in calls {
            let (before, after) = (peak(|| call(&small)), peak(|| call(&large)));
            assert!(after <= before, "{before} bytes grew to {after}");
        }
    };
}

#[differentiable(wrt(w))]
fn residual(w: &[f64], row: &Row) -> f64 {
    (w[0] * row[0] + w[1] * row[1] + w[2] * row[2]).tanh() - row[3]
}

#[differentiable(wrt(w))]
fn squared_error(w: &[f64], data: &[Row]) -> f64 {
    data.iter().map(|row| residual(w, row).powi(2)).sum()
}

#[test]
fn the_counter_sees_a_temporary_buffer() {
    assert!(peak(|| std::hint::black_box(vec![1_u8; 5_000]).len()) >= 5_000);
}

#[test]
#[allow(clippy::needless_range_loop)]
fn plain_loop() {
    #[differentiable(wrt(w))]
    fn f(w: &[f64], data: &[Row]) -> f64 {
        let mut total = 0.0;
        for i in 0..data.len() {
            let mut z = 0.0;
            for j in 0..w.len() {
                z += w[j] * data[i][j];
            }
            total += z.exp().ln_1p() - data[i][3] * z;
        }
        total
    }
    flat!(f);
}

#[test]
fn iterator_chain() {
    #[differentiable(wrt(w))]
    fn f(w: &[f64], data: &[Row]) -> f64 {
        data.iter()
            .filter(|row| row[3] > -0.9)
            .map(|row| row.iter().zip(w).map(|(x, w)| x * w).sum::<f64>().sin() - row[3])
            .map(|r| r * r)
            .sum()
    }
    flat!(f);
}

#[test]
fn mean_with_branches() {
    #[differentiable(wrt(w))]
    fn f(w: &[f64], data: &[Row]) -> f64 {
        let mut total = 0.0;
        for row in data {
            if row[0] < -0.9 {
                continue;
            }
            let r = residual(w, row);
            if r.abs() < 0.5 {
                total += 0.5 * r * r;
            } else {
                total += 0.5 * (r.abs() - 0.25);
            }
        }
        total / data.len() as f64
    }
    flat!(f);
}

#[test]
fn term_in_a_callee() {
    flat!(squared_error);
}

#[test]
fn whole_loss_in_a_callee() {
    #[differentiable(wrt(w))]
    fn f(w: &[f64], data: &[Row]) -> f64 {
        squared_error(w, data) / data.len() as f64
    }
    flat!(f);
}

#[test]
fn with_a_regulariser() {
    #[differentiable(wrt(w))]
    fn f(w: &[f64], data: &[Row]) -> f64 {
        let mut loss = 0.0;
        for row in data {
            loss += residual(w, row).powi(2);
        }
        loss /= data.len() as f64;
        loss + 0.01 * w.iter().map(|w| w * w).sum::<f64>()
    }
    flat!(f);
}

#[test]
fn root_mean_square() {
    #[differentiable(wrt(w))]
    fn f(w: &[f64], data: &[Row]) -> f64 {
        let mut total = 0.0;
        for row in data {
            total += (w[0] * (w[1] * row[0]).exp() + w[2] - row[3]).powi(2);
        }
        (total / data.len() as f64).sqrt()
    }
    flat!(f);
}

#[test]
fn parameters_transformed_before_the_loop() {
    #[differentiable(wrt(w))]
    fn f(w: &[f64], data: &[Row]) -> f64 {
        let sigma = w[2].exp();
        let mut likelihood = -(data.len() as f64) * sigma.ln();
        for row in data {
            likelihood -= 0.5 * ((w[0] * row[0] + w[1] - row[3]) / sigma).powi(2);
        }
        -likelihood
    }
    flat!(f);
}

#[test]
fn scratch_vector_inside_the_loop() {
    #[differentiable(wrt(w))]
    fn f(w: &[f64], data: &[Row]) -> f64 {
        let mut total = 0.0;
        for row in data {
            let hidden: Vec<f64> = w.iter().zip(row).map(|(w, x)| (w * x).tanh()).collect();
            total += (hidden[0] * hidden[1] + hidden[2] - row[3]).powi(2);
        }
        total
    }
    flat!(f);
}

#[test]
fn scratch_vector_outside_the_loop() {
    #[differentiable(wrt(w))]
    fn f(w: &[f64], data: &[Row]) -> f64 {
        let mut hidden = vec![0.0; w.len()];
        let mut total = 0.0;
        for row in data {
            for j in 0..w.len() {
                hidden[j] = (w[j] * row[j]).tanh();
            }
            total += (hidden[0] * hidden[1] + hidden[2] - row[3]).powi(2);
        }
        total
    }
    flat!(f);
}

#[test]
fn a_checkpointed_simulation_grows_with_the_root_of_its_steps() {
    #[differentiable]
    fn pendulums(start: &[f64], steps: usize) -> f64 {
        let (mut angles, mut speeds) = (start.to_vec(), vec![0.0; start.len()]);
        #[checkpoint]
        for _ in 0..steps {
            for i in 0..angles.len() {
                speeds[i] -= 1e-4 * angles[i].sin();
                angles[i] += 1e-4 * speeds[i];
            }
        }
        angles.iter().sum()
    }
    let calls: [fn(usize) -> Vec<f64>; 2] =
        [|steps| pendulums::grad(&WEIGHTS, steps), |steps| pendulums::pullback(&WEIGHTS, steps).1(1.0)];
    for call in calls {
        let (before, after) = (peak(|| call(1_000)), peak(|| call(100_000)));
        assert!(after < 20 * before && after < 200_000, "{before} bytes grew to {after}");
    }
}
