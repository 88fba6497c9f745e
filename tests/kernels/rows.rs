//! Every row of the rule table on every device, at the points that test the CPU's own.

use paladium::prelude::*;
use paladium::{NumberLike, Portable, Scalar};
use paladium_ir::rules::Prim;

use crate::devices::{gpus, is_near, wide_devices};
use crate::reference::cases;

/// How far a result may be from the CPU's, in units of the float's epsilon. The CPU's may be as far from the truth.
const TOLERANCE: f64 = 256.0;

/// Describes each value and partial that differs from the CPU's.
fn errors<T: Scalar + NumberLike + Portable + Sync>(prim: Prim, devices: &[Device]) -> Vec<String> {
    let (points, arity): (Vec<Vec<T>>, _) =
        (cases(prim.name()).into_iter().map(|case| case.args).collect(), prim.arity());
    let names: Vec<&str> = (0..arity).map(|at| prim.parameter_name(at)).collect();
    let variables: Vec<_> = names.iter().map(|name| Value::variable(name, T::zero())).collect();
    let (floats, count) = (points.concat(), points.len());
    let indices: Vec<Vec<u32>> =
        (0..arity).map(|at| (0..count).map(|item| (item * arity + at) as u32).collect()).collect();
    let kernel = paladium::__expr::row(prim, &variables).kernel().parameter("args", &floats);
    let kernel =
        names.iter().zip(&indices).fold(kernel, |kernel, (name, indices)| kernel.indexed(name, "args", indices));
    let results = |device: &Device| {
        let (values, gradients) = kernel.map_vjp(device, count, &vec![T::one(); count]).unwrap();
        let each = values.into_iter().zip(gradients["args"].chunks(arity));
        each.map(|(value, partials)| [value].iter().chain(partials).map(|it| it.widened()).collect())
            .collect::<Vec<Vec<f64>>>()
    };
    let (expected, mut errors) = (results(&Device::cpu()), Vec::new());
    let [epsilon, smallest] = [T::epsilon(), T::min_positive_value()].map(T::widened);
    for device in devices {
        for ((point, found), expected) in points.iter().zip(results(device)).zip(&expected) {
            // A GPU may take a subnormal float for zero.
            let is_subnormal = point.iter().any(|arg| arg.is_subnormal());
            let is_close = |(&found, &expected): (&f64, &f64)| {
                is_near(found, expected, epsilon * TOLERANCE * expected.abs() + smallest, 1.0)
            };
            if !is_subnormal && !found.iter().zip(expected).all(is_close) {
                let point: Vec<f64> = point.iter().map(|arg| arg.widened()).collect();
                errors.push(format!("{device:?}: {}{point:?} gives {found:?}, not {expected:?}", prim.name()));
            }
        }
    }
    errors
}

#[test]
fn every_row_agrees_in_f32() {
    let errors: Vec<_> = Prim::ALL.iter().flat_map(|&prim| errors::<f32>(prim, &gpus())).collect();
    assert!(errors.is_empty(), "\n{}", errors.join("\n"));
}

#[test]
fn every_row_agrees_in_f64() {
    let errors: Vec<_> = Prim::ALL.iter().flat_map(|&prim| errors::<f64>(prim, &wide_devices()[1..])).collect();
    assert!(errors.is_empty(), "\n{}", errors.join("\n"));
}
