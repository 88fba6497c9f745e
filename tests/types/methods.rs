//! Methods, constructors, fields and enums.

use paladium::prelude::*;

use library::{Vec3, Vec3Tangent};

#[derive(Clone, Debug, Differentiable)]
struct Line {
    slope: f64,
    offset: f64,
    #[passive]
    label: String,
}

#[differentiable]
impl Line {
    fn at(&self, x: f64) -> f64 {
        self.slope * x + self.offset
    }

    #[differentiable(wrt(self))]
    fn loss(&self, points: &[(f64, f64)]) -> f64 {
        assert!(!points.is_empty(), "{self:?} has no points");
        points.iter().map(|&(x, y)| (self.at(x) - y).powi(2)).sum()
    }

    fn tilt(&mut self, by: f64) {
        self.slope *= by;
    }

    #[passive]
    fn describe(&self) -> String {
        format!("{}: {}", self.label, self.slope)
    }
}

fn line() -> Line {
    Line { slope: 2.0, offset: 1.0, label: "line".into() }
}

#[test]
fn every_call_is_a_suffix() {
    let (line, expected) = (line(), LineTangent { slope: 3.0, offset: 1.0 });
    assert_eq!(line.at_grad(3.0), (expected, 2.0));
    assert_eq!(line.at_value_and_grad(3.0), (7.0, (expected, 2.0)));
    assert_eq!(line.at_vjp(3.0, 2.0), (7.0, (expected * 2.0, 4.0)));
    assert_eq!(line.at_pullback(3.0).1(1.0), (expected, 2.0));
    assert_eq!(line.at_trace(3.0).grads.x, 2.0);
    let (mut dline, mut dx) = (LineTangent { slope: 9.0, offset: 9.0 }, 9.0);
    assert_eq!(line.at_value_and_grad_into(3.0, (&mut dline, &mut dx)), 7.0);
    assert_eq!((dline, dx), (expected, 2.0));
    assert!(Line::at_mermaid().contains("slope"));
    assert_eq!(line.describe(), "line: 2");
}

#[test]
fn a_model_trains() {
    let (mut line, points) = (line(), [(0.0, -1.0), (1.0, 2.0), (2.0, 5.0)]);
    for _ in 0..500 {
        let gradient = line.loss_grad(&points);
        line.step(&gradient, 0.1);
    }
    assert!((line.slope - 3.0).abs() < 1e-9 && (line.offset + 1.0).abs() < 1e-9, "{line:?}");
}

#[test]
fn a_mutable_receiver_is_an_output() {
    let mut line = line();
    let ((), (dline, dby)) = line.tilt_vjp(3.0, LineTangent { slope: 1.0, offset: 5.0 });
    assert_eq!((line.slope, dline, dby), (6.0, LineTangent { slope: 3.0, offset: 5.0 }, 2.0));
}

#[test]
fn constructors_have_derivatives() {
    let (v, parts) = Vec3::new_vjp(1.0, 2.0, 3.0, Vec3Tangent { x: 4.0, y: 5.0, z: 6.0 });
    assert_eq!((v, parts), (Vec3::new(1.0, 2.0, 3.0), (4.0, 5.0, 6.0)));
}

#[test]
fn each_kind_of_receiver() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut v = Vec3::from_slice(x);
        let before = v.len();
        v.normalize();
        let boxed = Box::new(Vec3::new(x[3], x[4], x[5]));
        let lent = &v;
        let side = if v.is_above(0.0) { lent.unit() } else { boxed.unit() };
        before * Vec3::dot(side, *boxed) + Vec3::len(&boxed.cross(lent)) + v.abs().max(*boxed).sum()
    }
    agrees!(f);
}

#[derive(Clone, Differentiable)]
struct Layer {
    weights: Vec<Vec<f64>>,
    bias: Vec<f64>,
    activation: Activation,
}

#[derive(Clone, Copy, Differentiable)]
enum Activation {
    Identity,
    Tanh,
    Leaky(f64),
    Swish { beta: f64 },
}

#[differentiable]
impl Activation {
    fn apply(&self, x: f64) -> f64 {
        match self {
            Self::Identity => x,
            Activation::Tanh => x.tanh(),
            Activation::Leaky(slope) if x < 0.0 => slope * x,
            Activation::Leaky(_) => x,
            &Activation::Swish { beta } => x / (1.0 + (-beta * x).exp()),
        }
    }
}

#[derive(Clone, Differentiable)]
struct Network {
    layers: Vec<Layer>,
    #[passive]
    decay: f64,
}

#[differentiable]
impl Layer {
    fn forward(&self, input: &[f64]) -> Vec<f64> {
        let unit = |(row, bias): (&Vec<f64>, &f64)| row.iter().zip(input).map(|(w, x)| w * x).sum::<f64>() + bias;
        self.weights.iter().zip(&self.bias).map(unit).map(|z| self.activation.apply(z)).collect()
    }

    fn squares(&self) -> f64 {
        let mut total = 0.0;
        for i in 0..self.weights.len() {
            for j in 0..self.weights[i].len() {
                total += self.weights[i][j] * self.weights[i][j];
            }
        }
        total
    }
}

#[differentiable]
impl Network {
    #[differentiable(wrt(self))]
    fn loss(&self, inputs: &[Vec<f64>]) -> f64 {
        let mut total = 0.0;
        for input in inputs {
            let mut state = input.clone();
            for layer in &self.layers {
                state = layer.forward(&state);
            }
            total += state[0] * state[1];
        }
        total + self.decay * self.layers.iter().map(Layer::squares).sum::<f64>()
    }
}

#[test]
fn nested_structs_with_enums() {
    let layer = |seed: f64, activation| Layer {
        weights: vec![vec![seed.sin(), seed.cos()], vec![-0.4 * seed, 0.7]],
        bias: vec![0.1, -0.2 * seed],
        activation,
    };
    let kinds = [Activation::Tanh, Activation::Leaky(0.2), Activation::Swish { beta: 1.3 }, Activation::Identity];
    let layers = kinds.into_iter().zip([1.0, 2.0, 3.0, 4.0]).map(|(kind, seed)| layer(seed, kind)).collect();
    let (network, inputs) = (Network { layers, decay: 0.01 }, [vec![0.5, -1.0], vec![-0.3, 0.8]]);
    let gradient = network.loss_grad(&inputs);
    paladium::check_gradient_of(|network: &Network| network.loss(&inputs), &network, &gradient).unwrap();
    assert!(matches!(gradient.layers[1].activation, ActivationTangent::Leaky(slope) if slope != 0.0));
}

#[test]
fn enums_built_and_taken_apart() {
    #[derive(Differentiable)]
    enum Shape {
        Circle(f64),
        Rectangle { width: f64, height: f64 },
        Pair(Box<Shape>, Box<Shape>),
    }

    #[differentiable]
    fn area(shape: &Shape) -> f64 {
        match shape {
            Shape::Circle(radius) => 3.0 * radius * radius,
            Shape::Rectangle { width, height } => width * height,
            Shape::Pair(a, b) => area(a) + area(b),
        }
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut shape = if x[0] > 0.0 { Shape::Circle(x[1]) } else { Shape::Rectangle { width: x[2], height: x[3] } };
        if let Shape::Circle(radius) = &mut shape {
            *radius *= x[4];
        }
        let pair = Shape::Pair(Box::new(shape), Box::new(Shape::Circle(x[5])));
        area(&pair).sin()
    }
    agrees!(f);
}

#[derive(Clone, Copy, Differentiable)]
struct Contract {
    spot: f64,
    vol: f64,
    years: f64,
    is_call: bool,
}

#[differentiable]
impl Contract {
    #[differentiable(wrt(self.spot, self.vol, strike))]
    fn price(&self, strike: f64) -> f64 {
        let sign = if self.is_call { 1.0 } else { -1.0 };
        sign * (self.spot * self.vol * self.years.sqrt() - strike)
    }
}

#[test]
fn wrt_picks_fields() {
    let contract = Contract { spot: 3.0, vol: 5.0, years: 4.0, is_call: true };
    assert_eq!(contract.price_grad(1.0), (10.0, 6.0, -1.0));
    assert_eq!(contract.price_trace(1.0).grads.vol, 6.0);
    let (mut spot, mut vol, mut strike) = (0.0, 0.0, 0.0);
    contract.price_value_and_grad_into(1.0, (&mut spot, &mut vol, &mut strike));
    assert_eq!((spot, vol, strike), (10.0, 6.0, -1.0));
}

#[derive(Clone, Copy)]
struct Settings {
    dt: f64,
    steps: usize,
}

impl Settings {
    fn damping(&self) -> f64 {
        1.0 - self.dt
    }
}

#[derive(Clone, Differentiable)]
struct Particle {
    position: Vec3,
    velocity: Vec3,
    hits: u32,
    #[passive]
    mass: f64,
    #[passive]
    settings: Settings,
}

fn drag(mass: f64) -> f64 {
    0.1 / mass
}

#[differentiable]
impl Particle {
    fn new(velocity: Vec3) -> Self {
        Particle { position: Vec3::ZERO, velocity, hits: 0, mass: 2.0, settings: Settings { dt: 0.1, steps: 5 } }
    }

    fn advance(&mut self, force: Vec3) {
        self.velocity += force / self.mass * self.settings.dt;
        self.velocity *= self.settings.damping() - drag(self.mass);
        self.position = self.position + self.velocity * self.settings.dt;
        if self.position.z < 0.0 {
            self.position.z = -self.position.z;
            self.hits += 1;
        }
    }

    fn with_position(mut self, position: Vec3) -> Self {
        self.position = position;
        self
    }
}

#[test]
fn passive_fields_go_to_plain_code() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut particles =
            vec![Particle::new(Vec3::from_slice(x)), Particle::new(Vec3::up()).with_position(Vec3::up())];
        for _ in 0..particles[0].settings.steps {
            let pull = particles[1].position - particles[0].position;
            for particle in particles.iter_mut() {
                particle.advance(pull + Vec3::from_slice(&x[3..]));
            }
        }
        particles.iter().map(|particle| particle.position.len() + f64::from(particle.hits)).sum()
    }
    agrees!(f);
}

#[test]
fn a_cached_field_is_differentiated_through_the_constructor() {
    #[derive(Differentiable)]
    struct Normal {
        sigma: f64,
        ln_sigma: f64,
    }

    #[differentiable]
    impl Normal {
        fn new(sigma: f64) -> Option<Self> {
            (sigma > 0.0).then(|| Normal { sigma, ln_sigma: sigma.ln() })
        }

        fn ln_pdf(&self, x: f64) -> f64 {
            -0.5 * (x / self.sigma).powi(2) - self.ln_sigma
        }
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        match Normal::new(x[0]) {
            Some(normal) => normal.ln_pdf(x[1]),
            None => Normal::new(-x[0]).unwrap().ln_pdf(x[2]),
        }
    }
    agrees!(f);
}

#[test]
fn a_method_with_a_rule() {
    #[derive(Clone, Differentiable)]
    struct Root(f64);

    #[differentiable]
    impl Root {
        #[differentiable(vjp = Self::solve_rule, jvp = Self::solve_slope)]
        fn solve(&self) -> f64 {
            f64::from_bits(self.0.to_bits()).cbrt()
        }

        #[passive]
        fn solve_rule(&self, y: &f64, dy: f64) -> RootTangent {
            RootTangent(dy / (3.0 * y * y))
        }

        #[passive]
        fn solve_slope(&self, y: &f64, dself: &RootTangent) -> f64 {
            dself.0 / (3.0 * y * y)
        }
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        x.iter().map(|&x| Root(x * x).solve()).product()
    }
    agrees!(f, to first order);
}

#[differentiable]
mod optics {
    #[derive(Clone, Copy)]
    pub struct Lens {
        power: f64,
        pub elements: usize,
    }

    #[passive]
    pub struct Catalogue(pub std::collections::HashMap<u32, f64>);

    impl Lens {
        pub fn new(focal_length: f64) -> Lens {
            Lens { power: reciprocal(focal_length), elements: 1 }
        }

        pub fn image(&self, object: f64) -> f64 {
            reciprocal(self.power - reciprocal(object))
        }
    }

    impl std::ops::Add for Lens {
        type Output = Lens;

        fn add(self, other: Lens) -> Lens {
            Lens { power: self.power + other.power, elements: self.elements + other.elements }
        }
    }

    impl std::fmt::Display for Lens {
        fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            write!(out, "{} dioptres", self.power)
        }
    }

    fn reciprocal(x: f64) -> f64 {
        1.0 / x
    }

    #[passive]
    pub fn bits(x: f64) -> f64 {
        x.to_bits() as f64
    }
}

#[test]
fn a_whole_module_with_private_parts() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let lens = optics::Lens::new(x[0]) + optics::Lens::new(x[1]);
        lens.image(x[2]) * lens.elements as f64
    }
    agrees!(f);
    assert_eq!(optics::Lens::new(0.5).to_string(), "2 dioptres");
    assert_eq!(optics::bits(0.0), optics::Catalogue(Default::default()).0.len() as f64);
}
