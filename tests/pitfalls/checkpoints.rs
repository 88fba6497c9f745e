//! Loops that run again for their reverse. The tests of their memory are with the others of that kind.

use std::cell::Cell;

use paladium::prelude::*;

use crate::oracle::panic_message;

#[differentiable]
fn relax(state: &mut [f64], rates: &[f64], h: f64) {
    for i in 1..state.len() {
        state[i] += h * (rates[i] * state[i - 1]).sin();
    }
}

#[test]
fn any_number_of_steps_gives_the_same_gradient() {
    macro_rules! simulation {
        ($name:ident $($attribute:tt)*) => {
            #[differentiable]
            fn $name(x: &[f64], steps: usize) -> f64 {
                let (mut state, mut time, mut energy, mut flips) = (x.to_vec(), 0.0, x[0], 0);
                let (h, rates) = (0.1 * x[1], x.iter().map(|v| v * v).collect::<Vec<f64>>());
                $($attribute)*
                for step in 0..steps {
                    relax(&mut state, &rates, h);
                    if state[1] > state[2] {
                        flips += 1;
                        state.swap(1, 2);
                    }
                    time += h;
                    energy += state[step % 3] * time * x[flips % 3];
                }
                energy.sin() + state[2]
            }
        };
    }
    simulation!(taped);
    simulation!(checkpointed #[checkpoint]);
    let x = [0.7, -1.3, 2.1];
    for steps in [0, 1, 2, 3, 4, 9, 10, 26] {
        let (value, wanted) = taped::value_and_grad(&x, steps);
        let pulled = checkpointed::pullback(&x, steps);
        for (same, found) in [checkpointed::value_and_grad(&x, steps), (pulled.0, pulled.1(1.0))] {
            assert_eq!(same.to_bits(), value.to_bits());
            assert!(found.iter().zip(&wanted).all(|(a, b)| (a - b).abs() < 1e-12), "{found:?}, not {wanted:?}");
        }
    }
}

#[test]
fn the_state_may_be_a_parameter_and_the_loop_nested() {
    #[differentiable]
    fn advance(state: &mut [f64], rates: &[f64], mut h: f64) {
        #[checkpoint]
        for _ in 0..5 {
            relax(state, rates, h);
            h *= 0.9;
        }
    }
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (mut state, mut rates) = (x.to_vec(), [0.3; 6]);
        for round in 0..2 {
            rates[round + 1] = x[round];
            advance(&mut state, &rates, 0.2 * x[3]);
        }
        state.iter().product()
    }
    agrees!(f);
}

#[test]
fn the_state_may_have_any_type_that_can_be_cloned() {
    #[derive(Clone, Differentiable)]
    struct Body {
        position: f64,
        velocity: f64,
    }
    #[derive(Clone)]
    struct Noise(u32);
    impl Noise {
        fn next(&mut self) -> f64 {
            self.0 = self.0.wrapping_mul(1_664_525).wrapping_add(1);
            f64::from(self.0 >> 24) / 256.0
        }
    }
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (mut body, mut noise, mut trail) = (Body { position: x[0], velocity: x[1] }, Noise(7), vec![[x[2], 0.0]]);
        #[checkpoint]
        for force in x {
            let kick: f64 = noise.next();
            body.velocity -= 0.3 * kick * force * body.position.sin();
            body.position += 0.3 * body.velocity;
            trail.push([body.position, kick]);
        }
        trail.iter().map(|point| point[0] * point[1] * trail[0][0]).sum()
    }
    agrees!(f);
}

#[test]
fn a_step_may_be_a_closure_or_pass_one() {
    #[differentiable]
    #[allow(deprecated, reason = "it warns that the loop is taped whole")]
    fn euler(rate: impl Fn(f64) -> f64, mut y: f64) -> f64 {
        #[checkpoint]
        for _ in 0..7 {
            y += 0.1 * rate(y);
        }
        #[checkpoint]
        for _ in 0..3 {
            y = twice(&rate, y);
        }
        y
    }
    #[differentiable]
    fn twice(step: impl Fn(f64) -> f64, y: f64) -> f64 {
        step(step(y))
    }
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut y = euler(|y| (0.3 * y * x[0]).cos(), x[1]);
        #[checkpoint]
        for _ in 0..5 {
            let gain = 0.2 * y * x[2];
            y = twice(|y| (y + gain).cos() * 0.3 * x[3], y);
        }
        y
    }
    agrees!(f);
}

#[test]
fn a_loop_that_does_not_repeat_itself_panics() {
    thread_local!(static CALLS: Cell<f64> = const { Cell::new(0.0) });
    fn hidden() -> f64 {
        CALLS.replace(CALLS.get() + 0.1)
    }
    #[differentiable]
    fn f(x: f64) -> f64 {
        let mut y = x;
        #[checkpoint]
        for _ in 0..9 {
            y = (y + hidden()).sin();
        }
        y
    }
    assert!(panic_message(|| f::grad(0.3)).contains("other values when it ran again"));
}
