//! The devices under test, and how their results are compared.

use std::fmt::Debug;
use std::sync::LazyLock;

use paladium::{Device, Differentiable, Parameters};

/// Each GPU, and whether it has 64-bit numbers.
static GPUS: LazyLock<Vec<(Device, bool)>> = LazyLock::new(|| {
    Vec::from([
        #[cfg(feature = "wgpu")]
        (Device::wgpu().unwrap(), false),
        #[cfg(feature = "cuda")]
        (Device::cuda().unwrap(), true),
    ])
});

pub fn gpus() -> Vec<Device> {
    GPUS.iter().map(|(device, _)| device.clone()).collect()
}

/// The CPU and the GPUs.
pub fn devices() -> Vec<Device> {
    [vec![Device::cpu()], gpus()].concat()
}

/// Those that have 64-bit numbers.
pub fn wide_devices() -> Vec<Device> {
    let gpus = GPUS.iter().filter(|(_, is_wide)| *is_wide).map(|(device, _)| device.clone());
    [Device::cpu()].into_iter().chain(gpus).collect()
}

/// Whether two floats differ by at most `tolerance` times `scale`, or are the same infinity, or are both NaN.
pub fn is_near(found: f64, expected: f64, scale: f64, tolerance: f64) -> bool {
    let is_same = found == expected || found.is_nan() && expected.is_nan();
    is_same || expected.is_finite() && (found - expected).abs() <= tolerance * scale
}

/// Asserts that all floats agree, to `tolerance` times the largest finite one that is expected.
#[track_caller]
pub fn assert_near<T: Differentiable + Debug>(device: &Device, found: &T, expected: &T, tolerance: f64) {
    let (floats, wanted) = (found.to_flat(), expected.to_flat());
    assert_eq!(floats.len(), wanted.len(), "on {device:?}");
    let scale = wanted.iter().filter(|float| float.is_finite()).fold(0.0, |scale, float| float.abs().max(scale));
    if let Some(at) = (0..floats.len()).find(|&at| !is_near(floats[at], wanted[at], scale, tolerance)) {
        let whole = if floats.len() < 50 { format!("\n{found:?}\n{expected:?}") } else { String::new() };
        panic!("on {device:?}, float {at} is {}, not {}{whole}", floats[at], wanted[at]);
    }
}

/// Asserts that a kernel's sum and gradient are, on each device, those of its items' own `value_and_grad`.
macro_rules! agrees {
    ($kernel:ident($count:expr $(, $arg:expr)*)) => {
        agrees!($kernel($count $(, $arg)*) on $crate::devices::devices(), within 1e-5)
    };
    ($kernel:ident($count:expr $(, $arg:expr)*) on $devices:expr, within $tolerance:expr) => {{
        let items = (0..$count).map(|item| $kernel::value_and_grad(item $(, $arg)*));
        let add = |mut sum, term| {
            paladium::Tangent::add_scaled(&mut sum, &term, 1.0);
            sum
        };
        let (total, gradient) = items.reduce(add).unwrap();
        for device in $devices {
            let found = $kernel::sum_and_grad(&device, $count $(, $arg)*).unwrap();
            $crate::devices::assert_near(&device, &found.0, &total, $tolerance);
            $crate::devices::assert_near(&device, &found.1, &gradient, $tolerance);
        }
    }};
}

/// Numbers in `-1..1`, which are the same in every run.
pub fn noise(count: usize) -> Vec<f32> {
    let states =
        std::iter::successors(Some(7u32), |state| Some(state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223)));
    states.skip(1).take(count).map(|state| (state >> 8) as f32 / (1 << 23) as f32 - 1.0).collect()
}
