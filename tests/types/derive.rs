//! The shapes of type that `#[derive(Differentiable)]` takes, and the tangents that it gives them.

use std::marker::PhantomData;
use std::rc::Rc;
use std::sync::Arc;

use num_traits::Float;
use paladium::__private::{Sink, add, empty, field, key};
use paladium::Scalar;
use paladium::prelude::*;

#[derive(Clone, Differentiable)]
struct Line {
    slope: f64,
    offset: f64,
    points: usize,
    #[passive]
    tolerance: f64,
}

const LINE: Line = Line { slope: 2.0, offset: 1.0, points: 3, tolerance: 0.5 };

#[test]
fn a_tangent_has_the_active_fields_alone() {
    let zero: <Line as Differentiable>::Tangent = LINE.zero_tangent();
    assert_eq!(zero, LineTangent { slope: 0.0, offset: 0.0 });
    assert_eq!(format!("{:?}", LineTangent::default()), "LineTangent { slope: 0.0, offset: 0.0 }");
    assert_eq!((LINE.points, LINE.tolerance), (3, 0.5));
}

#[test]
fn a_tuple_struct_keeps_its_positions() {
    #[derive(Differentiable)]
    struct Sample(#[allow(dead_code)] u32, f32, Vec<f64>);
    #[derive(Differentiable)]
    struct Nothing;

    assert_eq!(format!("{:?}", Sample(7, 1.0, vec![2.0]).zero_tangent()), "SampleTangent((), 0.0, [0.0])");
    assert_eq!(Nothing.zero_tangent(), NothingTangent);
}

#[test]
fn a_generic_field_of_floats_has_its_own_type() {
    #[derive(Clone, Copy, Differentiable)]
    struct Bare<T> {
        x: T,
    }
    #[derive(Differentiable)]
    struct Bounded<T: Float = f64, const N: usize = 2>
    where
        T: Default,
    {
        items: [Bare<T>; N],
    }
    #[derive(Differentiable)]
    struct Real<T: Scalar>(T, Bare<T>);
    fn first<T: Scalar + Default>(value: &Bounded<T>) -> T {
        value.zero_tangent().items[0].x
    }

    let tangent = Bare { x: 1.0_f32 }.zero_tangent();
    let copies: [f32; 2] = [tangent, tangent].map(|copy| copy.x);
    assert_eq!(copies, [0.0; 2]);
    assert_eq!(Real(1.0, Bare { x: 2.0 }).zero_tangent().0, 0.0);
    assert_eq!(first(&Bounded { items: [Bare { x: 1.0 }; 2] }), 0.0);
}

#[test]
fn a_parameter_of_passive_fields_needs_no_derivative() {
    struct World;
    #[derive(Differentiable)]
    struct Point<T, Space>(T, PhantomData<Space>);
    #[derive(Differentiable)]
    struct Body<Space, F: Fn() -> Space> {
        at: Point<f64, Space>,
        #[passive]
        _make: F,
    }

    let body = Body { at: Point(1.0, PhantomData), _make: || World };
    assert_eq!(body.zero_tangent(), BodyTangent { at: PointTangent(0.0, ()) });
}

#[test]
fn a_tangent_outlives_what_its_value_borrows() {
    #[derive(Differentiable)]
    struct View<'a, T: 'a> {
        items: &'a [T],
    }
    #[derive(Differentiable)]
    struct Pair<'a, 'b: 'a, T> {
        view: View<'a, T>,
        scale: Option<&'b f64>,
    }

    let tangent = {
        let (items, scale) = (vec![1.0, 2.0], 3.0);
        Pair { view: View { items: &items }, scale: Some(&scale) }.zero_tangent()
    };
    assert_eq!((tangent.view.items, tangent.scale), (vec![0.0; 2], Some(0.0)));
}

#[test]
fn a_field_may_have_an_associated_type() {
    trait Space {
        type Vector;
    }
    struct Plane;
    impl Space for Plane {
        type Vector = [f64; 2];
    }
    #[derive(Differentiable)]
    struct Ray<S: Space> {
        along: Vec<S::Vector>,
    }

    assert_eq!(Ray::<Plane> { along: vec![[1.0, 2.0]] }.zero_tangent().along, [[0.0; 2]]);
}

#[test]
fn types_may_contain_themselves() {
    #[derive(Differentiable)]
    struct Tree<T> {
        weight: T,
        children: Vec<Self>,
        next: Option<Box<Tree<T>>>,
    }
    #[derive(Differentiable)]
    enum Formula {
        Sum(Box<Formula>, Box<Formula>),
        Number(f64),
    }

    let leaf = |weight| Tree { weight, children: Vec::new(), next: None };
    let tree = Tree { weight: 1.0, children: vec![leaf(2.0)], next: Some(Box::new(leaf(3.0))) };
    assert_eq!((tree.to_flat(), tree.zero_tangent().to_flat()), (vec![1.0, 2.0, 3.0], vec![0.0; 3]));

    let sum = Formula::Sum(Box::new(Formula::Number(1.0)), Box::new(Formula::Number(2.0)));
    assert_eq!(format!("{:?}", sum.zero_tangent()), "Sum(Number(0.0), Number(0.0))");
    let mut tangent: FormulaTangent = empty();
    *field::<{ key("Number") }, { key("0") }, _>(field::<{ key("Sum") }, { key("1") }, _>(&mut tangent)) += 4.0;
    assert_eq!(tangent.to_flat(), [0.0, 4.0]);
}

#[test]
fn a_field_may_name_self_anywhere() {
    #[derive(Differentiable)]
    struct Link<'a> {
        weights: [f64; Link::LEN],
        parent: Option<&'a Self>,
    }
    #[derive(Differentiable)]
    struct Fixed([f64; Self::LEN]);
    impl Link<'_> {
        const LEN: usize = 1;
    }
    impl Fixed {
        const LEN: usize = 2;
    }

    let root = Link { weights: [1.0], parent: None };
    assert_eq!(Link { weights: [2.0], parent: Some(&root) }.to_flat(), [2.0, 1.0]);
    assert_eq!(Fixed([1.0; 2]).zero_tangent().0, [0.0; 2]);
}

#[test]
fn types_may_contain_each_other() {
    #[derive(Differentiable)]
    #[paladium(bound(T: Differentiable))]
    enum Term<T> {
        Scaled(#[paladium(boxed)] Box<Scaled<T>>),
        Number(T),
    }
    #[derive(Differentiable)]
    #[paladium(bound(T: Differentiable))]
    struct Scaled<T>(T, Term<T>);

    assert_eq!(Term::Scaled(Box::new(Scaled(2.0, Term::Number(3.0)))).to_flat(), [2.0, 3.0]);
    assert_eq!(TermTangent::<f64>::default(), TermTangent::Number(0.0));
}

#[derive(Differentiable)]
enum Shape {
    Dot,
    Circle(f64, #[allow(dead_code)] bool),
    Plate { width: f64, r#type: f64 },
}

#[test]
fn an_enum_has_the_tangent_of_its_variant() {
    assert_eq!(Shape::Dot.zero_tangent(), ShapeTangent::Dot);
    assert_eq!(Shape::Circle(1.0, true).zero_tangent(), ShapeTangent::Circle(0.0, ()));

    let mut tangent = ShapeTangent::Circle(1.0, ());
    Shape::Plate { width: 1.0, r#type: 2.0 }.reset_tangent(&mut tangent);
    assert_eq!(tangent, ShapeTangent::Plate { width: 0.0, r#type: 0.0 });
}

#[test]
fn of_two_variants_the_one_that_is_not_zero_wins() {
    let circle = ShapeTangent::Circle(1.0, ());
    for (mut sum, term) in [(empty(), circle), (circle, empty())] {
        add(&mut sum, term);
        assert_eq!(sum, circle);
    }
}

#[test]
fn generated_code_reaches_every_field() {
    let mut line: LineTangent = empty();
    *field::<0, { key("offset") }, _>(&mut line) += 2.0;
    let _: &mut Sink = field::<0, { key("points") }, _>(&mut line);
    let _: &mut Sink = field::<0, { key("tolerance") }, _>(&mut line);
    assert_eq!(line, LineTangent { slope: 0.0, offset: 2.0 });

    let mut shape: ShapeTangent = empty();
    *field::<{ key("Plate") }, { key("type") }, _>(&mut shape) += 3.0;
    *field::<{ key("Plate") }, { key("width") }, _>(&mut shape) += 4.0;
    assert_eq!(shape, ShapeTangent::Plate { width: 4.0, r#type: 3.0 });
}

/// A public type with private parts.
#[derive(Default, Differentiable)]
pub struct Public {
    /// A public field.
    pub open: f64,
    hidden: Private,
}

#[derive(Default, Differentiable)]
struct Private {
    inner: f64,
}

#[test]
fn a_public_type_may_have_a_private_one_inside() {
    let mut tangent = Public::default().zero_tangent();
    *field::<0, { key("inner") }, _>(field::<0, { key("hidden") }, _>(&mut tangent)) += 1.0;
    assert_eq!(tangent.hidden.inner, 1.0);
}

#[test]
fn shared_pointers_have_the_tangent_of_their_target() {
    #[derive(Differentiable)]
    struct Shared(Rc<[f64]>, Arc<Line>);

    let tangent = Shared(Rc::new([1.0]), Arc::new(LINE)).zero_tangent();
    assert_eq!(tangent, SharedTangent(vec![0.0], LINE.zero_tangent()));
}

#[test]
fn a_type_named_like_a_standard_container_is_active() {
    #[derive(Differentiable)]
    struct Cell(f64);
    #[derive(Differentiable)]
    struct Grid(Vec<Cell>);

    assert_eq!(Grid(vec![Cell(1.0)]).to_flat(), [1.0]);
}

#[test]
fn the_crate_and_the_tangent_can_be_renamed() {
    use paladium as renamed;

    #[derive(Differentiable)]
    #[paladium(crate = renamed, tangent = Velocity)]
    struct Position(f64);

    assert_eq!(Position(1.0).zero_tangent(), Velocity(0.0));
}

#[test]
fn fields_may_differ_in_a_lifetime_alone() {
    #[derive(Differentiable)]
    struct Named<'a, 'b> {
        name: &'a str,
        unit: &'static str,
        weights: &'a [f64],
        offsets: &'b [f64],
    }
    let named = Named { name: "mass", unit: "kg", weights: &[1.0], offsets: &[2.0, 3.0] };
    assert_eq!((named.name, named.unit, named.zero_tangent().offsets), ("mass", "kg", vec![0.0; 2]));
}
