//! Differentiable traits, and functions that are generic over them.

use paladium::prelude::*;

use library::Vec3;

#[differentiable]
trait Surface {
    fn sides(&self) -> usize {
        1
    }

    fn distance(&self, point: Vec3) -> f64;

    fn closeness(&self, point: Vec3) -> f64 {
        (-self.distance(point).powi(2)).exp() * self.sides() as f64
    }

    fn name(&self) -> &'static str {
        "surface"
    }
}

#[derive(Clone, Differentiable)]
struct Sphere {
    centre: Vec3,
    radius: f64,
}

#[differentiable]
impl Surface for Sphere {
    fn distance(&self, point: Vec3) -> f64 {
        (point - self.centre).len() - self.radius
    }
}

#[derive(Differentiable)]
struct Floor(f64);

#[differentiable]
impl Surface for Floor {
    fn sides(&self) -> usize {
        2
    }

    fn distance(&self, point: Vec3) -> f64 {
        point.z - self.0
    }

    fn closeness(&self, point: Vec3) -> f64 {
        1.0 / (1.0 + self.distance(point).powi(2))
    }

    fn name(&self) -> &'static str {
        "floor"
    }
}

#[derive(Differentiable)]
struct Union<A, B>(A, B);

#[differentiable]
impl<A: Surface, B: Surface> Surface for Union<A, B> {
    fn distance(&self, point: Vec3) -> f64 {
        self.0.distance(point).min(self.1.distance(point))
    }
}

/// A sibling with no derivative.
struct Noise;

impl Surface for Noise {
    fn distance(&self, point: Vec3) -> f64 {
        point.x.to_bits() as f64
    }
}

#[test]
fn defaults_and_overrides_through_generics() {
    #[differentiable]
    fn score<S: Surface>(surface: &S, points: &[Vec3]) -> f64 {
        points.iter().map(|&point| surface.closeness(point)).sum()
    }

    #[differentiable]
    fn gap(a: &impl Surface, b: impl Surface, point: Vec3) -> f64 {
        Surface::distance(a, point) * b.distance(point)
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (sphere, points) =
            (Sphere { centre: Vec3::from_slice(x), radius: x[3] }, [Vec3::up(), Vec3::from_slice(&x[3..])]);
        let union = Union(sphere.clone(), Floor(x[4]));
        score(&sphere, &points) + score(&Floor(x[5]), &points) + score(&union, &points) + gap(&union, sphere, points[1])
    }
    agrees!(f);
}

#[test]
fn a_trait_has_suffixes_and_stays_usable_as_an_object() {
    assert_eq!(Floor(1.0).distance_grad(Vec3::up()).0, FloorTangent(-1.0));
    let surfaces: [&dyn Surface; 2] = [&Floor(1.0), &Noise];
    assert_eq!(
        surfaces.map(|surface| (surface.name(), surface.distance(Vec3::ZERO))),
        [("floor", -1.0), ("surface", 0.0)]
    );
}

#[differentiable]
trait System {
    type State: Copy + std::ops::Add<Output = Self::State> + std::ops::Mul<f64, Output = Self::State>;

    fn rate(&self, state: Self::State) -> Self::State;

    fn midpoint(&self, state: Self::State, dt: f64) -> Self::State {
        state + self.rate(state + self.rate(state) * (0.5 * dt)) * dt
    }
}

#[derive(Differentiable)]
struct Decay(f64);

#[differentiable]
impl System for Decay {
    type State = f64;

    fn rate(&self, state: f64) -> f64 {
        -self.0 * state * state
    }
}

#[derive(Differentiable)]
struct Spin {
    axis: Vec3,
}

#[differentiable]
impl System for Spin {
    type State = Vec3;

    fn rate(&self, state: Self::State) -> Self::State {
        self.axis.cross(&state)
    }
}

#[test]
fn associated_types() {
    #[differentiable]
    fn run<S: System>(system: &S, start: S::State, steps: usize) -> S::State {
        let mut state = start;
        for _ in 0..steps {
            state = system.midpoint(state, 0.05);
        }
        state
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        run(&Decay(x[0]), x[1], 3) * run(&Spin { axis: Vec3::from_slice(x) }, Vec3::from_slice(&x[3..]), 4).x
    }
    agrees!(f);
}

#[test]
fn an_extension_trait_of_floats_and_slices() {
    #[differentiable]
    trait Energy {
        fn energy(&self) -> f64;
    }

    #[differentiable]
    impl Energy for f64 {
        fn energy(&self) -> f64 {
            0.5 * self * self
        }
    }

    #[differentiable]
    impl<E: Energy> Energy for Vec<E> {
        fn energy(&self) -> f64 {
            self.iter().map(|part| part.energy()).sum()
        }
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        (x[0] * x[1]).energy() * x.to_vec().energy()
    }
    agrees!(f);
}

#[test]
fn one_impl_of_a_plain_trait() {
    trait Volume {
        fn volume(&self) -> f64;
    }

    #[differentiable]
    impl Volume for Sphere {
        fn volume(&self) -> f64 {
            4.0 * self.radius.powi(3)
        }
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        Sphere { centre: Vec3::ZERO, radius: x[0] * x[1] }.volume()
    }
    agrees!(f);
}

#[test]
fn mutable_receivers_constructors_and_passive_implementors() {
    #[differentiable]
    trait Filter: Sized {
        fn start(gain: f64) -> Self;
        fn feed(&mut self, sample: f64) -> f64;
    }

    #[derive(Differentiable)]
    struct Smooth {
        gain: f64,
        level: f64,
    }

    #[differentiable]
    impl Filter for Smooth {
        fn start(gain: f64) -> Self {
            Smooth { gain, level: 0.0 }
        }

        fn feed(&mut self, sample: f64) -> f64 {
            self.level += self.gain * (sample - self.level);
            self.level
        }
    }

    #[differentiable]
    fn through<F>(gain: f64, samples: &[f64]) -> f64
    where
        F: Filter,
    {
        let mut filter = F::start(gain);
        samples.iter().map(|&sample| filter.feed(sample).powi(2)).sum()
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        const GROUND: Floor = Floor(0.5);
        through::<Smooth>(x[0], &x[1..]) + GROUND.closeness(Vec3::from_slice(x))
    }
    agrees!(f);
}
