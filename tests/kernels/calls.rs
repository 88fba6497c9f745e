//! A kernel's calls, its kinds of parameters and results, and buffers.

use paladium::prelude::*;

use crate::devices::{assert_near, devices, gpus, noise, wide_devices};

#[kernel(wrt(pos))]
pub fn spring(i: usize, pos: &[f32], ends: &[[u32; 2]], rest: &[f32]) -> f32 {
    let stretch = (pos[ends[i][1] as usize] - pos[ends[i][0] as usize]).abs() - rest[i];
    0.5 * stretch * stretch
}

/// Springs among `points` points.
fn mesh(points: usize, springs: usize) -> (Vec<f32>, Vec<[u32; 2]>, Vec<f32>) {
    let ends = (0..springs).map(|i| [i % points, (i * 7 + 1) % points].map(|end| end as u32)).collect();
    (noise(points), ends, noise(springs))
}

#[test]
fn the_three_calls() {
    let (pos, ends, rest) = (vec![0.0, 3.0, 1.0], [[0, 1], [1, 2]], [1.0, 5.0]);
    for device in devices() {
        assert_eq!(spring::map(&device, 2, &pos, &ends, &rest), Ok(vec![2.0, 4.5]));
        assert_eq!(spring::sum_and_grad(&device, 2, &pos, &ends, &rest), Ok((6.5, vec![-2.0, -1.0, 3.0])));
        let weighted = spring::map_vjp(&device, 2, &pos, &ends, &rest, &[10.0, 1.0]);
        assert_eq!(weighted, Ok((vec![2.0, 4.5], vec![-20.0, 17.0, 3.0])));
    }
    assert_eq!(spring::grad(0, &pos, &ends, &rest), [-2.0, 2.0, 0.0]);
}

#[test]
fn no_items() {
    for device in devices() {
        assert_eq!(spring::map(&device, 0, &[], &[], &[]), Ok(vec![]));
        assert_eq!(spring::sum_and_grad(&device, 0, &[1.0], &[], &[]), Ok((0.0, vec![0.0])));
        assert_eq!(spring::map_vjp(&device, 0, &[], &[], &[], &[]), Ok((vec![], vec![])));
    }
}

#[test]
fn many_items_share_few_points_or_many() {
    for points in [5, 3000] {
        let (pos, ends, rest) = mesh(points, 5000);
        agrees!(spring(5000, &pos, &ends, &rest) on devices(), within 1e-4);
    }
}

#[test]
fn more_items_than_one_dispatch_holds() {
    #[kernel]
    fn label(i: usize) -> u8 {
        (i % 251) as u8
    }
    let count = 65_535 * 256 + 300;
    for device in gpus() {
        let labels = label::map(&device, count).unwrap();
        assert!(labels.into_iter().map(usize::from).eq((0..251).cycle().take(count)), "on {device:?}");
    }
    assert_eq!(label::map(&Device::cpu(), 253).unwrap()[249..], [249, 250, 0, 1]);
}

#[test]
fn the_threads_change_no_bit() {
    let (pos, ends, rest) = mesh(50, 40_000);
    let on = |threads: usize| {
        let (pool, cpu) = (rayon_core::ThreadPoolBuilder::new().num_threads(threads).build().unwrap(), Device::cpu());
        pool.install(|| {
            let sum = spring::sum_and_grad(&cpu, 40_000, &pos, &ends, &rest).unwrap();
            (sum, spring::map_vjp(&cpu, 40_000, &pos, &ends, &rest, &rest).unwrap())
        })
    };
    let alone = on(1);
    assert!([2, 3, 7].into_iter().all(|threads| on(threads) == alone));
}

#[test]
fn a_descent_stays_on_the_device() {
    let (start, ends, rest) = mesh(40, 100);
    let mut expected = start.clone();
    for _ in 0..5 {
        let (_, gradient) = spring::sum_and_grad(&Device::cpu(), 100, &expected, &ends, &rest).unwrap();
        expected.step(&gradient, 0.05);
    }
    for device in devices() {
        let (mut pos, mut gradient) = (device.upload(&start).unwrap(), device.upload(&start).unwrap());
        let (ends, rest) = (device.upload(&ends).unwrap(), device.upload(&rest).unwrap());
        for _ in 0..5 {
            spring::sum_and_grad_into(&device, 100, &pos, &ends, &rest, &mut gradient).unwrap();
            pos.step(&gradient, 0.05).unwrap();
        }
        assert_near(&device, &pos.download().unwrap(), &expected, 1e-5);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Differentiable)]
struct Particle {
    at: [f32; 2],
    kind: u8,
    #[passive]
    mass: f32,
    charge: f32,
    is_fixed: bool,
}

fn particles() -> Vec<Particle> {
    let particle = |(i, x): (usize, &[f32])| Particle {
        at: [x[0], x[1]],
        kind: i as u8 % 3,
        mass: x[2],
        charge: x[3],
        is_fixed: i % 4 == 0,
    };
    noise(4 * 30).chunks(4).enumerate().map(particle).collect()
}

#[derive(Clone, Debug, Differentiable)]
struct Field {
    pull: [f32; 3],
    twist: (f32, i32),
}

#[test]
fn structs_in_slices_and_by_themselves() {
    #[kernel]
    fn energy(i: usize, particles: &[Particle], field: &Field, scale: f32, shift: usize) -> f32 {
        let (own, other) = (&particles[i], particles[(i + shift) % particles.len()]);
        let force = field.pull[own.kind as usize] * own.charge + field.twist.0.powi(field.twist.1) * other.at[1];
        if own.is_fixed { scale } else { scale * own.mass * force * own.at[0] }
    }
    let (particles, field) = (particles(), Field { pull: [0.5, -2.0, 3.0], twist: (1.5, -2) });
    agrees!(energy(30, &particles, &field, 0.7, 4));
    for device in devices() {
        assert_eq!(device.upload(&particles).unwrap().download().unwrap(), particles);
    }
}

#[test]
fn picked_fields() {
    #[kernel(wrt(field.pull, gain))]
    fn pulled(i: usize, field: &Field, gain: f32) -> f32 {
        gain * field.pull[i] * field.twist.0
    }
    agrees!(pulled(3, &Field { pull: [0.5, -2.0, 3.0], twist: (1.5, 0) }, 2.0));
}

#[test]
fn a_result_with_parts() {
    #[kernel]
    fn moved(i: usize, particles: &[Particle], dt: f32) -> Particle {
        let own = particles[i];
        Particle { at: [own.at[0] + dt * own.charge, own.at[1] * own.at[0]], kind: own.kind + 1, ..own }
    }
    let particles = particles();
    let weights: Vec<_> = noise(90).chunks(3).map(|x| ParticleTangent { at: [x[0], x[1]], charge: x[2] }).collect();
    let (values, mut gradient): (Vec<_>, _) =
        ((0..30).map(|i| moved(i, &particles, 0.5)).collect(), (particles.zero_tangent(), 0.0));
    (0..30)
        .for_each(|i| paladium::Tangent::add_scaled(&mut gradient, &moved::vjp(i, &particles, 0.5, weights[i]).1, 1.0));
    for device in devices() {
        let found = moved::map_vjp(&device, 30, &particles, 0.5, &weights).unwrap();
        assert_eq!(found.0, values, "on {device:?}");
        assert_near(&device, &found.1, &gradient, 1e-5);
    }
}

#[test]
fn generic_in_the_float_and_a_length() {
    #[kernel(wrt(w))]
    fn fit<T: num_traits::Float, const N: usize>(i: usize, w: [T; N], xs: &[T]) -> T {
        let y = w.iter().rev().fold(T::zero(), |y, &w| y * xs[i] + w);
        (y - T::from(std::f64::consts::FRAC_1_PI).unwrap()).powi(2) + T::epsilon()
    }
    let xs = noise(600);
    agrees!(fit(600, [0.5, -1.0, 0.25, 2.0, 1.0, 0.5], &xs));
    let xs: Vec<f64> = xs.into_iter().map(f64::from).collect();
    agrees!(fit(600, [0.5, -1.0], &xs) on wide_devices(), within 1e-13);
}

#[test]
fn the_cpu_takes_any_rust() {
    #[kernel(wrt(w))]
    fn loss(i: usize, w: &[f64], rows: &[Vec<f64>], name: &str) -> f64 {
        let terms: Vec<f64> = rows[i].iter().zip(w).map(|(x, w)| x * w).collect();
        paladium::math::logsumexp(&terms) * name.len() as f64
    }
    let rows = [vec![1.0, 2.0], vec![0.5, -1.0]];
    agrees!(loss(2, &[0.3, 0.4], &rows, "abc") on [Device::cpu()], within 1e-15);
}

#[test]
fn zero_beats_infinity() {
    #[kernel]
    fn length(i: usize, points: &[[f32; 2]]) -> f32 {
        (points[i][0] * points[i][0] + points[i][1] * points[i][1]).sqrt()
    }
    for device in devices() {
        let found = length::sum_and_grad(&device, 2, &[[0.0, 0.0], [0.0, 2.0]]);
        assert_eq!(found, Ok((2.0, vec![[0.0, 0.0], [0.0, 1.0]])), "on {device:?}");
    }
}
