//! A `Value` as a kernel.

use paladium::ErrorKind;
use paladium::prelude::*;

use crate::calls::spring;
use crate::devices::{assert_near, devices, noise};

#[test]
fn columns_indexed_parameters_and_shared_variables() {
    let energy = expr! {
        let a = 0.0f32;
        let b = 0.0;
        let rest = 0.0;
        let stiffness = 0.5;
        stiffness * (abs(b - a) - rest) ** 2
    };
    let (pos, rest) = (noise(20), noise(3000));
    let ends: Vec<[u32; 2]> = (0..3000).map(|i| [i % 20, (i * 7 + 1) % 20]).collect();
    let (first, second): (Vec<u32>, Vec<u32>) = ends.iter().map(|&[a, b]| (a, b)).unzip();
    let (total, gradient) = spring::sum_and_grad(&Device::cpu(), 3000, &pos, &ends, &rest).unwrap();
    let weighted = spring::map_vjp(&Device::cpu(), 3000, &pos, &ends, &rest, &rest).unwrap();
    for device in devices() {
        let rest = device.upload(&rest).unwrap();
        let kernel = energy.graph().kernel().column("rest", &rest).parameter("pos", &pos);
        let kernel = kernel.indexed("a", "pos", &first).indexed("b", "pos", &second);
        let (sum, gradients) = kernel.sum_and_grad(&device, 3000).unwrap();
        assert_eq!(gradients.iter().map(|(name, _)| name).collect::<Vec<_>>(), ["pos", "stiffness"]);
        assert_near(&device, &(sum, &gradients["stiffness"]), &(total, &vec![2.0 * total]), 1e-5);
        assert_near(&device, &gradients["pos"], &gradient, 1e-4);
        assert_near(&device, &kernel.map(&device, 3000).unwrap(), &weighted.0, 1e-6);
        assert_near(&device, &kernel.map_vjp(&device, 3000, &rest).unwrap().1["pos"], &weighted.1, 1e-4);
    }
}

#[test]
fn a_call_of_a_differentiable_function() {
    #[differentiable]
    fn ramp(t: f32, height: f32) -> f32 {
        if t < 0.0 { t * t } else { height * t }
    }
    let ramped = expr! {
        let t = 0.0f32;
        let height = 3.0;
        2 * ramp(t, height)
    };
    for device in devices() {
        let (sum, gradients) = ramped.graph().kernel().column("t", &[-2.0, 5.0]).sum_and_grad(&device, 2).unwrap();
        assert_eq!((sum, &gradients["height"][..]), (38.0, &[10.0][..]), "on {device:?}");
    }
}

#[test]
fn mistakes() {
    let product = Value::variable("x", 1.0f32) * Value::variable("y", 2.0);
    for device in devices() {
        let kernel = || product.kernel().parameter("p", &[1.0, 2.0]);
        let fails = |kernel: paladium::ValueKernel<f32>, kind, words: &str| {
            let error = kernel.sum_and_grad(&device, 2).unwrap_err();
            assert!(error.kind() == kind && error.to_string().contains(words), "on {device:?}: {error}");
        };
        fails(kernel().column("z", &[1.0; 2]), ErrorKind::Argument, "no variable `z`");
        fails(kernel().indexed("x", "q", &[0, 1]), ErrorKind::Argument, "no parameter `q`");
        fails(kernel().indexed("x", "p", &[0, 1]).column("x", &[1.0; 2]), ErrorKind::Argument, "bound twice");
        fails(kernel().parameter("y", &[1.0]), ErrorKind::Argument, "named `y`");
        fails(kernel().indexed("x", "p", &[0, 2]), ErrorKind::OutOfRange, "item 1 of");
        fails(kernel().indexed("x", "p", &[0, 2]), ErrorKind::OutOfRange, "for `p`");
        fails(kernel().column("y", &[1.0]), ErrorKind::OutOfRange, "for `y`");
    }
    let closure = Value::call("twice", &[product], |args| 2.0 * args[0], |_| vec![2.0]);
    assert_eq!(closure.to_cuda().unwrap_err().kind(), ErrorKind::Unsupported);
}
