//! Closures and functions that are passed and returned.

use std::cell::Cell;

use paladium::prelude::*;

use library::Vec3;

#[differentiable]
fn apply_twice(f: impl Fn(f64) -> f64, x: f64) -> f64 {
    f(f(x))
}

#[differentiable]
fn square(x: f64) -> f64 {
    x * x
}

#[differentiable]
fn integrate<F>(f: &F, from: f64, to: f64, steps: usize) -> f64
where
    F: Fn(f64) -> f64,
{
    let width = (to - from) / steps as f64;
    (0..steps).map(|i| from + (i as f64 + 0.5) * width).map(f).sum::<f64>() * width
}

#[test]
fn captures_by_reference_and_by_move() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (a, mut b) = (x[0], x[1]);
        let moved = move |t: f64| (b * t).sin();
        b *= x[2];
        let polynomial = |t| x.iter().fold(0.0, |sum, c| sum * t + c);
        apply_twice(|t| a * t.cos() + b, a) + apply_twice(moved, x[3]) + integrate(&polynomial, 0.0, x[4], 5)
    }
    agrees!(f);
}

#[test]
fn functions_by_their_paths() {
    #[differentiable]
    fn through_pointer(f: fn(f64, f64) -> f64, x: f64) -> f64 {
        f(x, 0.5) * f(2.0, x)
    }

    #[differentiable]
    fn weighted(a: f64, b: f64) -> f64 {
        a * b.exp()
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        apply_twice(square, x[0])
            + apply_twice(f64::sin, x[1])
            + apply_twice(paladium::math::sigmoid, x[2])
            + through_pointer(weighted, x[3])
            + through_pointer(|a, b| a - b * b, x[4])
    }
    agrees!(f);
}

#[test]
fn closures_inside_closures_and_loops() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut state = x[0];
        for &k in &x[1..4] {
            let inner = |u: f64| integrate(&|v| (k * u * v + state).sin(), 0.0, u, 3);
            state = integrate(&inner, 0.0, x[5], 2) + if k > 0.0 { apply_twice(inner, k) } else { 0.0 };
        }
        state
    }
    agrees!(f);
}

#[test]
fn passed_on_and_recursive() {
    #[differentiable]
    fn bisect(f: &impl Fn(f64) -> f64, from: f64, to: f64, depth: u32) -> f64 {
        assert!(f(from).is_finite());
        if depth == 0 {
            return integrate(f, from, to, 1) + apply_twice(f, to);
        }
        let middle = 0.5 * (from + to);
        bisect(f, from, middle, depth - 1) * bisect(f, middle, to, depth - 1)
    }

    #[differentiable]
    fn dynamic(f: &dyn Fn(f64) -> f64, x: f64) -> f64 {
        apply_twice(|t| f(t) * x, f(x)) + makers::compose(f, |t| f(t * x))(x)
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let wave = |t: f64| (x[0] * t).sin() + x[1];
        bisect(&wave, x[2], x[3], 2) + dynamic(&wave, x[4])
    }
    agrees!(f);
}

#[test]
fn closures_that_change_their_captures() {
    #[differentiable]
    fn feed(mut sink: impl FnMut(f64), samples: &[f64]) {
        for &sample in samples {
            sink(sample * sample);
        }
    }

    #[differentiable]
    fn last<F: FnMut(f64) -> f64>(f: &mut F, samples: &[f64]) -> f64 {
        samples.iter().fold(0.0, |_, &sample| f(sample))
    }

    #[differentiable]
    fn once(f: impl FnOnce(f64) -> Vec<f64>, x: f64) -> f64 {
        f(x).iter().product()
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (mut level, mut history) = (x[0], Vec::new());
        feed(
            |sample| {
                level = (level * sample).sin();
                history.push(level);
            },
            x,
        );
        let mut sum = level;
        let mut running = move |sample: f64| {
            sum = 0.5 * sum + sample * sum;
            sum
        };
        let both = last(&mut running, &x[..2]) + last(&mut running, &x[2..4]);
        let extended = move |t: f64| {
            history.push(t);
            history
        };
        both + sum + once(extended, x[5])
    }
    agrees!(f);
}

#[differentiable]
fn euler(rate: impl Fn(f64, &[f64], &mut [f64]), start: &[f64], steps: usize) -> Vec<f64> {
    let (mut y, mut slope) = (start.to_vec(), vec![0.0; start.len()]);
    for step in 0..steps {
        rate(0.1 * step as f64, &y, &mut slope);
        for i in 0..y.len() {
            y[i] += 0.1 * slope[i];
        }
    }
    y
}

fn forcing(t: f64) -> f64 {
    t.cos()
}

#[test]
fn slices_outputs_and_passive_arguments() {
    #[differentiable(wrt(y, dy))]
    fn pendulum(t: f64, y: &[f64], dy: &mut [f64]) {
        dy[0] = y[1];
        dy[1] = forcing(t) - y[0].sin();
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let driven = euler(
            |t, y, dy| {
                dy[0] = x[2] * y[0] - x[3] * y[0] * y[1] + forcing(t);
                dy[1] += y[0] * y[1] - x[4] * y[1];
            },
            &x[..2],
            4,
        );
        driven[0] * driven[1] + euler(pendulum, &driven, 3)[1]
    }
    agrees!(f);
}

#[test]
fn two_closures_share_their_captures() {
    #[differentiable]
    fn blend(f: impl Fn(usize) -> f64, g: impl Fn(Vec3) -> Vec3, weights: &[f64]) -> f64 {
        (0..weights.len()).map(|i| g(Vec3::up() * f(i)).x * weights[i]).sum()
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let axis = Vec3::from_slice(x);
        blend(|i| x[i] * axis.y, |v| axis.cross(&v) * x[0], x)
    }
    agrees!(f);
}

#[test]
fn methods_and_traits_take_closures() {
    #[differentiable]
    trait Rule {
        fn sum(&self, f: impl Fn(f64) -> f64) -> f64;
    }

    #[derive(Differentiable)]
    struct Nodes(Vec<f64>);

    #[differentiable]
    impl Rule for Nodes {
        fn sum(&self, f: impl Fn(f64) -> f64) -> f64 {
            self.0.iter().map(|&node| f(node)).sum()
        }
    }

    #[differentiable]
    impl Nodes {
        fn moved<F: Fn(f64) -> f64>(&self, f: F) -> Nodes {
            Nodes(self.0.iter().copied().map(f).collect())
        }

        fn spread(&self) -> f64 {
            self.sum(|node| (node - self.0[0]).powi(2))
        }
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let nodes = Nodes(x.to_vec()).moved(|node| node * x[0]).moved(f64::sin);
        nodes.sum(square) * nodes.spread()
    }
    agrees!(f);
}

#[differentiable]
fn make_scale(a: f64) -> impl Fn(f64) -> f64 {
    move |x| a * x
}

mod makers {
    use super::*;

    #[differentiable]
    pub fn compose(f: impl Fn(f64) -> f64, g: impl Fn(f64) -> f64) -> impl Fn(f64) -> f64 {
        move |x| g(f(x))
    }

    #[differentiable]
    pub fn normalised(weights: &[f64], power: i32) -> Box<dyn Fn(&[f64]) -> f64 + '_> {
        let total: f64 = weights.iter().map(|w| w * w).sum();
        let (scale, axis) = (total.sqrt(), Vec3::from_slice(weights));
        let shift = Vec3::up().dot(axis);
        Box::new(move |x| weights.iter().zip(x).map(|(w, x)| w * x.powi(power)).sum::<f64>() / scale + shift)
    }

    #[differentiable]
    pub fn smoother(gain: f64) -> impl FnMut(f64) -> f64 {
        let mut level = 0.0;
        move |sample| {
            level += gain * (sample - level);
            level
        }
    }
}

#[test]
fn returned_closures() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let scale = make_scale(x[0]);
        let both = makers::compose(make_scale(x[1]), |t| scale(t).sin());
        let mut smooth = makers::smoother(0.2 * x[2]);
        let smoothed: f64 = x.iter().map(|&sample| smooth(sample)).product();
        scale(x[3]) * make_scale(2.0)(x[4])
            + apply_twice(make_scale(x[5]), x[0])
            + apply_twice(&both, x[1])
            + makers::compose(square, f64::cos)(x[2])
            + makers::normalised(&x[..3], 2)(&x[3..])
            + smoothed
    }
    agrees!(f);
}

#[test]
fn a_plain_closure_will_do_where_it_is_given_no_derivative() {
    #[differentiable]
    fn fit(w: f64, sample: impl Fn(usize) -> f64) -> f64 {
        (0..3).map(|i| (w - sample(i)).powi(2)).sum()
    }

    fn tabulate(f: impl Fn(f64) -> f64) -> Vec<f64> {
        vec![f(1.0), f(2.0)]
    }

    #[differentiable]
    fn tabulated(w: f64, basis: impl Fn(f64) -> f64) -> f64 {
        tabulate(basis).iter().map(|entry| w * entry).sum()
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        fit(x[0], |i| x[i] * x[3]) + tabulated(x[1], |t| t * forcing(t)) + tabulated(x[2], forcing)
    }

    let calls = Cell::new(0);
    let counted = |i: usize| {
        calls.set(calls.get() + 1);
        // A derivative inside a plain closure leaves the outer one's tape alone.
        f::grad(&[1.0; 6])[5] + i as f64
    };
    assert_eq!((fit::value_and_grad(2.0, counted), calls.get()), ((5.0, 6.0), 3));
    assert_eq!(tabulated::grad(1.0, |t| t * t), 5.0);
    agrees!(f);
}
