//! Differentiable code without `std`, in edition 2021, with the dependency renamed.

#![cfg_attr(not(test), no_std)]
#![forbid(unsafe_code)]
#![deny(warnings, missing_docs)]

extern crate alloc;

use alloc::vec::Vec;

use num_traits::Float;

/// A second handler would not compile if anything brought in `std`.
#[cfg(not(test))]
#[panic_handler]
fn halt(_: &core::panic::PanicInfo) -> ! {
    loop {
        core::hint::spin_loop();
    }
}

#[autodiff::differentiable(crate = autodiff)]
mod program {
    use super::{Float, Vec};

    /// A model.
    pub struct Filter {
        /// Its weights.
        pub taps: Vec<f64>,
    }

    impl Filter {
        /// The model's energy on a signal.
        #[differentiable(wrt(self))]
        pub fn energy(&self, signal: &[f64]) -> f64 {
            let apply = |window: &[f64]| window.iter().zip(&self.taps).map(|(x, tap)| x * tap).sum();
            let output: Vec<f64> = signal.windows(self.taps.len()).map(apply).collect();
            libm::sqrt(autodiff::math::dot(&output, &output))
        }
    }

    /// A function of any float.
    pub fn wave<T: Float>(x: T) -> T {
        x.sin() * x
    }
}

pub use program::*;

#[test]
fn derivatives_are_right() {
    let filter = Filter { taps: alloc::vec![1.0, 0.0] };
    let (value, gradient) = filter.energy_value_and_grad(&[3.0, 4.0, 2.0]);
    assert_eq!(value, 5.0);
    assert!((gradient.taps[0] - 5.0).abs() < 1e-14 && (gradient.taps[1] - 4.0).abs() < 1e-14);
    assert_eq!((wave::jvp(0.0_f32, 1.0), wave::hvp(0.0_f32, 1.0)), ((0.0, 0.0), 2.0));
}
