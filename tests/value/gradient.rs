use std::f64::consts::{E, LN_2, PI};

use paladium::{Node, Traced, Value, vars};

use crate::{assert_close, formula};

/// Checks the numeric, symbolic and simplified gradients alike.
#[track_caller]
fn check(e: Value, value: f64, gradient: &[(&str, f64)]) {
    let Traced { value: traced, grads } = e.trace();
    assert_close(e.eval(), value);
    assert_close(traced, value);
    assert_eq!(grads.len(), gradient.len());
    let symbolic = e.symbolic_backward();
    for &(name, want) in gradient {
        assert_close(grads[name], want);
        assert_close(symbolic[name].eval(), want);
        assert_close(symbolic[name].simplify().eval(), want);
    }
}

#[test]
fn textbook_gradients() {
    vars! { let x = 2.0; let y = 3.0; let p = 1.0; }
    check(&x * &y + &x, 8.0, &[("x", 4.0), ("y", 2.0)]);
    check(&x * &x + &x, 6.0, &[("x", 5.0)]);
    check(3 * x.pow(2) - 4 * &x + 5, 9.0, &[("x", 8.0)]);
    check(&x * &x + 2.0 * &y, 10.0, &[("x", 4.0), ("y", 2.0)]);
    check(x.pow(2).pow(3), 64.0, &[("x", 192.0)]);
    check(x.pow(&y), 8.0, &[("x", 12.0), ("y", 8.0 * LN_2)]);
    check(2 * &p + 3 * &p, 5.0, &[("p", 5.0)]);
    let slope = 2.0 * 1f64.cos() + 2.0 * E;
    check(p.pow(2).sin() + p.pow(2).exp(), 1f64.sin() + E, &[("p", slope)]);
    check(Value::pi() * &x / Value::e(), 2.0 * PI / E, &[("x", PI / E)]);
}

#[test]
fn the_manual_s_example() {
    let x = Value::variable("x", 2.0);
    let e = Value::constant(3) * x.pow(Value::constant(2)) - Value::lit(4.0) * &x + 5.0;
    assert_eq!(e.eval(), 9.0);
    assert_eq!(e.backward()["x"], 8.0);
    assert_eq!(e.symbolic_backward()["x"].simplify().to_string(), "6 * x - 4");
    assert_eq!((2.0 * &x).eval(), 4.0);
}

#[test]
fn zero_beats_infinity() {
    vars! { let x = 0.0; let y = 0.0; let below = -1.0; }
    check((&x * &x + &y * &y).sqrt(), 0.0, &[("x", 0.0), ("y", 0.0)]);
    check(below.max(0.0).sqrt(), 0.0, &[("below", 0.0)]);
    check(x.pow(&y + 2), 0.0, &[("x", 0.0), ("y", 0.0)]);
    check(x.pow(0), 1.0, &[("x", 0.0)]);
    check(below.pow(3), -1.0, &[("below", 3.0)]);
    check(x.hypot(&y), 0.0, &[("x", 0.0), ("y", 0.0)]);
    check(x.max(&y), 0.0, &[("x", 0.5), ("y", 0.5)]);
}

#[test]
fn tails_keep_their_digits() {
    vars! { let x = 20.0; let a = 3e-200; let b = 4e-200; }
    check(x.tanh(), 1.0, &[("x", 1.6993417021166355e-17)]);
    assert_close(a.atan2(&b).symbolic_backward()["a"].eval(), 1.6e199);
    assert_close((&a / &b).symbolic_backward()["b"].eval(), -1.875e199);
}

#[test]
fn derivatives_go_to_any_order() {
    let mut e = formula("x ** 3 + sin(x)");
    let (sin, cos) = 2f64.sin_cos();
    for want in [12.0 + cos, 12.0 - sin, 6.0 - cos, sin, cos] {
        e = e.symbolic_backward()["x"].clone();
        assert_close(e.eval(), want);
    }
}

#[test]
fn a_derivative_keeps_the_variables_that_it_lost() {
    let dx = formula("x * y").symbolic_backward()["x"].simplify();
    assert_eq!(dx.backward().to_string(), "{x: 0, y: 1}");
    let moved = dx.with_values([("x", 7.0), ("y", 4.0)]).unwrap();
    assert_eq!((moved.eval(), moved.backward()["x"]), (4.0, 0.0));
}

fn call_area(a: Value, b: Value) -> Value {
    Value::call("area", &[a, b], |v| v[0] * v[1], |v| vec![v[1], v[0]])
}

#[test]
fn a_call_is_one_node_with_a_gradient() {
    let e = call_area(formula("x + 1"), formula("x * y"));
    assert!(matches!(e.node(), Node::Apply(f, args) if f.name() == "area" && args.len() == 2));
    check(e, 18.0, &[("x", 15.0), ("y", 6.0)]);
}

#[test]
#[should_panic(expected = "`area` has only a first derivative")]
fn a_call_refuses_a_second_derivative() {
    call_area(formula("x"), formula("y")).symbolic_backward()["x"].backward();
}

#[test]
fn a_user_can_write_an_interpreter() {
    let degree = formula("x * y * (x + 4) - z").fold(|node, below: Vec<u32>| match node {
        Node::Var { .. } => 1,
        Node::Mul(..) => below.iter().sum(),
        _ => below.into_iter().max().unwrap_or(0),
    });
    assert_eq!(degree, 3);
}
