//! The pitfalls that need a user's type or a stored closure.

use paladium::prelude::*;

/// A method changes a field after it was multiplied.
#[test]
fn struct_mutated_after_use() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        #[derive(Clone, Differentiable)]
        struct Tank {
            level: f64,
        }
        #[differentiable]
        impl Tank {
            fn drain(&mut self) {
                self.level *= 0.5;
            }
        }
        let mut tank = Tank { level: x[0] };
        let pressure = tank.level * x[1];
        tank.drain();
        pressure + tank.level
    }
    agrees!(f, at [3.0, 2.0] => 7.5, [2.5, 3.0]);
}

/// An FnMut closure carries state between calls.
#[test]
fn closure_mutates_capture() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut state = 1.0;
        let mut feed = |v: f64| {
            state = state * v + 1.0;
            state
        };
        let first = feed(x[0]);
        first * feed(x[1])
    }
    agrees!(f, at [2.0, 3.0] => 30.0, [19.0, 9.0]);
}

/// Constant receiver, active argument; the method shares a name with f64's.
#[test]
fn constant_receiver() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        #[derive(Clone, Differentiable)]
        struct Spring(f64);
        #[differentiable]
        impl Spring {
            fn exp(&self, t: f64) -> f64 {
                self.0 * t * t
            }
        }
        const COIL: Spring = Spring(4.0);
        COIL.exp(x[0])
    }
    agrees!(f, at [3.0] => 36.0, [24.0]);
}

/// The inner derivative (d/dt of t*t*x0 at t = x0) treats the captured x0 as constant.
#[test]
fn nested_derivative() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mul = |a: (f64, f64), b: (f64, f64)| (a.0 * b.0, a.0 * b.1 + a.1 * b.0);
        let t = (x[0], 1.0);
        let (_, slope) = mul(mul(t, t), (x[0], 0.0));
        x[0] * slope
    }
    agrees!(f, at [3.0] => 54.0, [54.0]);
}
