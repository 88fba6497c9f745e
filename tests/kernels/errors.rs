//! Items that fail, arguments that do not fit, and code that a GPU cannot run.

use paladium::prelude::*;
use paladium::{Error, ErrorKind};

use crate::calls::spring;
use crate::devices::{devices, gpus};

#[track_caller]
fn assert_fails<T>(outcome: Result<T, Error>, kind: ErrorKind, item: Option<usize>, words: &str) {
    let error = outcome.err().expect("it fails");
    assert_eq!((error.kind(), error.item()), (kind, item), "{error}");
    assert!(error.to_string().contains(words), "{error}");
}

#[test]
fn an_index_out_of_range_names_its_slice_and_the_first_item() {
    let (pos, mut ends, rest) = (vec![1.0; 5000], vec![[0, 1]; 5000], vec![1.0; 5000]);
    (ends[2700], ends[4100]) = ([0, 5000], [u32::MAX, 0]);
    for device in devices() {
        let kind = ErrorKind::OutOfRange;
        assert_fails(spring::map(&device, 5000, &pos, &ends, &rest), kind, Some(2700), "for `pos` ");
        assert_fails(spring::sum_and_grad(&device, 5000, &pos, &ends, &rest), kind, Some(2700), "for `pos` ");
        assert_fails(spring::map_vjp(&device, 5000, &pos, &ends, &rest, &rest), kind, Some(2700), "item 2700 ");
        assert_fails(spring::sum_and_grad(&device, 4, &pos[..3], &ends[..3], &rest[..3]), kind, Some(3), "for `ends` ");
        assert_fails(spring::sum_and_grad(&device, 3, &pos, &ends, &rest[..2]), kind, Some(2), "for `rest` ");
        assert_fails(spring::map(&device, 1, &[], &ends, &rest), kind, Some(0), "for `pos` ");
    }
}

#[test]
fn an_index_out_of_range_in_a_callee_a_span_or_a_local_array() {
    #[differentiable]
    fn pair(x: &[f32], from: usize) -> f32 {
        x[from..from + 2].iter().product()
    }
    #[kernel]
    fn reach(i: usize, x: &[f32], slots: &[u32]) -> f32 {
        let mut local = [0.0; 5];
        local[slots[i] as usize] = pair(x, i);
        local[0]
    }
    for device in devices() {
        assert_fails(reach::sum_and_grad(&device, 3, &[1.0; 3], &[0; 3]), ErrorKind::OutOfRange, Some(2), "for `x` ");
        assert_fails(reach::sum_and_grad(&device, 2, &[1.0; 3], &[4, 5]), ErrorKind::OutOfRange, Some(1), "");
    }
}

#[test]
fn a_panic_is_an_error() {
    #[kernel]
    fn picky(i: usize, x: &[f32], divisor: i32) -> f32 {
        assert!(x[i] >= 0.0, "a negative item");
        x[i] * (7 / divisor) as f32
    }
    for device in devices() {
        assert_fails(picky::sum_and_grad(&device, 2, &[1.0, -1.0], 2), ErrorKind::Panicked, Some(1), "`picky`");
        assert_fails(picky::map(&device, 1, &[1.0], 0), ErrorKind::Panicked, Some(0), "zero");
    }
}

#[test]
fn an_overflow_does_not_wrap_into_range() {
    #[kernel]
    fn strided(i: usize, x: &[f32], stride: usize) -> f32 {
        x[i * stride]
    }
    for device in gpus() {
        assert_fails(strided::map(&device, 1, &[1.0], 1 << 40), ErrorKind::Argument, None, "32 bits");
    }
    #[kernel]
    fn far(i: usize, x: &[f32], stride: usize) -> f32 {
        x[(i + 2) * stride]
    }
    for device in devices() {
        assert_eq!(far::map(&device, 1, &[1.0], 1 << 31).unwrap_err().item(), Some(0));
    }
}

#[test]
fn lengths_and_devices_must_match() {
    let (pos, ends, rest) = ([0.0, 1.0], [[0, 1]], [1.0]);
    for device in devices() {
        let (kind, mut short) = (ErrorKind::Argument, device.upload(&[0.0f32]).unwrap());
        assert_fails(spring::map_vjp(&device, 1, &pos, &ends, &rest, &[1.0; 2]), kind, None, "`weights` has 2");
        assert_fails(spring::sum_and_grad_into(&device, 1, &pos, &ends, &rest, &mut [0.0; 3]), kind, None, "`pos`");
        assert_fails(spring::sum_and_grad_into(&device, 1, &pos, &ends, &rest, &mut short), kind, None, "`pos`");
        assert_fails(device.upload(&pos).unwrap().step(&short, 1.0), kind, None, "has 1 items");
    }
    for (gpu, other) in gpus().into_iter().zip(devices()) {
        let pos = gpu.upload(&pos).unwrap();
        assert_fails(spring::map(&other, 1, &pos, &ends, &rest), ErrorKind::Argument, None, "`pos` is on another");
    }
}

#[test]
#[allow(clippy::useless_vec, reason = "it is what is refused")]
fn what_a_gpu_cannot_run_is_refused_with_its_function_and_line() {
    const LINE: u32 = line!();
    #[differentiable]
    fn allocates(x: f32) -> f32 {
        let doubled = 2.0 * x;
        let all = vec![doubled; 3];
        all[1]
    }
    #[differentiable]
    fn calls_it(x: f32) -> f32 {
        allocates(x) + 1.0
    }
    #[differentiable]
    fn ping(x: f32, n: u32) -> f32 {
        if n == 0 { x } else { pong(x, n) }
    }
    #[differentiable]
    fn pong(x: f32, n: u32) -> f32 {
        ping(x * x, n - 1)
    }
    #[differentiable]
    fn widens(x: f32) -> f32 {
        (x as f64).sin() as f32
    }
    #[differentiable]
    fn hides(x: f32, n: u32) -> f32 {
        x * plain(n)
    }
    fn plain(n: u32) -> f32 {
        n as f32
    }
    #[differentiable(finite_differences)]
    fn ruled(x: f32) -> f32 {
        x
    }
    #[differentiable(wrt(x))]
    fn labelled(x: f32, _label: &str) -> f32 {
        x
    }
    let refuses = |outcome, words: String| assert_fails(outcome, ErrorKind::Unsupported, None, &words);
    refuses(calls_it::cuda(), format!("in `allocates` at line {}: it allocates", LINE + 4));
    refuses(ping::wgsl(), format!("in `pong` at line {}: `ping` calls itself", LINE + 17));
    refuses(widens::wgsl(), format!("in `widens` at line {}: WGSL has no `f64`", LINE + 21));
    refuses(hides::cuda(), format!("in `hides` at line {}: Paladium cannot see into `plain`", LINE + 25));
    refuses(ruled::cuda(), "in `ruled`: it has a rule of its own".into());
    refuses(labelled::cuda(), "the parameter `_label`".into());
    assert!(widens::cuda().is_ok());
}

#[test]
fn a_tape_that_runs_out_is_made_longer() {
    #[kernel]
    fn chain(_i: usize, x: f32, steps: u32) -> f32 {
        let mut y = x;
        for _ in 0..steps {
            y = y * y + 0.1 * x;
        }
        y
    }
    agrees!(chain(300, 0.3, 2000));
    for source in [chain::wgsl(), chain::cuda()] {
        assert!(source.unwrap().as_str().contains("more values than the tape holds"));
    }
}

#[test]
#[ignore = "it needs a machine with no GPU driver"]
#[cfg(all(feature = "wgpu", feature = "cuda"))]
fn a_missing_driver_says_what_to_install() {
    assert_fails(Device::wgpu(), ErrorKind::NoDevice, None, "install");
    assert_fails(Device::cuda(), ErrorKind::NoDevice, None, "install");
    assert_eq!(Device::best().name(), Device::cpu().name());
}
