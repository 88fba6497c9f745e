//! What users do with values and tangents: arithmetic, `step`, flattening and checking.

use std::rc::Rc;

use paladium::prelude::*;
use paladium::{Tangent, check_gradient_of};

#[derive(Clone, Debug, PartialEq, Differentiable)]
struct Model {
    weights: Vec<f64>,
    epoch: u32,
    #[passive]
    noise: f64,
    head: Head,
}

#[derive(Clone, Debug, PartialEq, Differentiable)]
enum Head {
    Plain,
    Scaled(f32),
}

fn model() -> Model {
    Model { weights: vec![1.0, 2.0], epoch: 7, noise: 0.5, head: Head::Scaled(3.0) }
}

fn tangent(weights: &[f64], scale: f32) -> ModelTangent {
    ModelTangent { weights: weights.to_vec(), head: HeadTangent::Scaled(scale) }
}

#[test]
fn tangents_add_and_scale_by_value_and_by_reference() {
    let (a, b) = (tangent(&[1.0, 2.0], 4.0), tangent(&[10.0, 20.0], 40.0));
    assert_eq!(&a + &b, tangent(&[11.0, 22.0], 44.0));
    assert_eq!(b.clone() - &a, &a * 9.0);
    assert_eq!(0.5 * &a + a.clone() * 0.5_f32, a);
    assert_eq!(-(&b / 10.0), -1.0 * a.clone());

    let mut sum = a.clone();
    sum += &b;
    sum -= a;
    sum *= 3.0;
    sum /= 2.0;
    assert_eq!(sum, tangent(&[15.0, 30.0], 60.0));
}

#[test]
fn a_default_tangent_is_a_zero_of_any_shape() {
    let a = tangent(&[1.0, 2.0], 4.0);
    assert_eq!(ModelTangent::default() + &a, a);
    assert_eq!(&a - ModelTangent::default(), a);

    let mut stepped = model();
    stepped.step(&ModelTangent::default(), 1.0);
    assert_eq!(stepped, model());
}

#[test]
fn standard_tangents_add_and_scale_through_the_trait() {
    let mut sum = (vec![1.0, 2.0], [3.0_f32], Some(4.0));
    sum.add_scaled(&sum.clone(), 2.0);
    sum.scale_by(0.5);
    assert_eq!(sum, (vec![1.5, 3.0], [4.5], Some(6.0)));
}

#[test]
#[should_panic(expected = "one tangent has 1 items where the other has 2")]
fn tangents_of_different_lengths_do_not_add() {
    let _ = tangent(&[1.0], 1.0) + tangent(&[1.0, 2.0], 1.0);
}

#[test]
fn a_step_goes_against_the_tangent() {
    let mut stepped = model();
    stepped.step(&tangent(&[2.0, -2.0], 4.0), 0.5);
    assert_eq!(stepped, Model { weights: vec![0.0, 3.0], head: Head::Scaled(1.0), ..model() });

    let mut weights = [1.0, 2.0];
    weights[..].step(&vec![1.0, 1.0], 1.0);
    assert_eq!(weights, [0.0, 1.0]);
}

#[test]
#[should_panic(expected = "the tangent has the variant `Scaled` where the value has `Plain`")]
fn a_step_needs_the_variant_of_the_value() {
    Head::Plain.step(&HeadTangent::Scaled(1.0), 0.5);
}

#[test]
#[should_panic(expected = "cannot update the floats in a `&f64` that is shared")]
fn a_step_does_not_skip_a_borrowed_float() {
    (1.0, &2.0).step(&(1.0, 1.0), 0.5);
}

#[test]
fn a_step_reaches_into_an_rc_that_is_not_shared() {
    let mut value = (Rc::new(1.0), "a name");
    value.step(&(1.0, ()), 0.25);
    assert_eq!(*value.0, 0.75);
}

#[test]
fn values_and_tangents_flatten_in_field_order() {
    let mut value = model();
    assert_eq!((value.flat_len(), value.to_flat()), (3, vec![1.0, 2.0, 3.0]));
    value.unflatten(&[4.0_f32, 5.0, 6.0]);
    assert_eq!(value, Model { weights: vec![4.0, 5.0], head: Head::Scaled(6.0), ..model() });

    let (mut gradient, mut flat) = (value.zero_tangent(), [0.0_f32; 3]);
    gradient.unflatten(&[7.0, 8.0, 9.0]);
    gradient.flatten_into(&mut flat);
    assert_eq!((gradient, flat), (tangent(&[7.0, 8.0], 9.0), [7.0, 8.0, 9.0]));
}

#[test]
#[should_panic(expected = "the value has 3 floats, but the slice has 2")]
fn a_slice_of_the_wrong_length_is_refused() {
    model().unflatten(&[1.0, 2.0]);
}

#[test]
fn the_prelude_leaves_other_methods_alone() {
    trait Simulation: Differentiable {
        fn step(&mut self) -> u8 {
            1
        }
    }
    impl Simulation for Model {}
    fn run(mut simulation: impl Simulation) -> u8 {
        simulation.step()
    }

    let nested = &Some(Some(1.0));
    assert_eq!((nested.flatten(), run(model())), (Some(1.0), 1));
}

#[test]
fn a_field_is_used_through_paladiums_traits_alone() {
    #[derive(Differentiable)]
    struct Odd(f64);
    #[derive(Differentiable)]
    struct Outer(Odd);
    #[allow(dead_code)]
    impl Odd {
        fn zero_tangent(&self) {}
        fn visit_floats(&self) {}
    }
    #[allow(dead_code)]
    impl OddTangent {
        fn clone(&self) {}
        fn add_tangent(&self) {}
    }

    let one = OuterTangent(OddTangent(1.0));
    assert_eq!(Outer(Odd(1.0)).zero_tangent() + one, one);
}

#[test]
fn a_gradient_is_checked_at_a_derived_point() {
    let f = |model: &Model| match model.head {
        Head::Plain => 0.0,
        Head::Scaled(scale) => f64::from(scale) * model.weights[0] * model.weights[1].sin(),
    };
    let (sin, cos) = 2.0_f64.sin_cos();
    assert_eq!(check_gradient_of(f, &model(), &tangent(&[3.0 * sin, 3.0 * cos], sin as f32)), Ok(()));
    assert_eq!(check_gradient_of(f, &model(), &tangent(&[3.0 * sin, 3.0 * cos], 1.0)).unwrap_err().entry(), Some(2));
    assert!(check_gradient_of(f, &model(), &tangent(&[1.0], 1.0)).is_err());
}
