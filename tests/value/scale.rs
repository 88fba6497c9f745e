use paladium::Value;

#[test]
fn two_hundred_doublings_are_visited_once() {
    let mut e = Value::variable("t1", 1.0);
    for _ in 0..200 {
        e = &e + &e;
    }
    let want = 2f64.powi(200);
    assert_eq!((e.eval(), e.backward()["t1"]), (want, want));
    assert_eq!(e.symbolic_backward()["t1"].eval(), want);
    assert_eq!(e.simplify().eval(), want);
    assert_eq!(e.with_values([("t1", 2.0)]).unwrap().eval(), 2.0 * want);
    let text = e.to_string();
    assert!(text.starts_with("let t2 = t1 + t1; let t3 = t2 + t2; "), "{text}");
    assert_eq!(Value::parse(&text, [("t1", 1.0)]).unwrap().eval(), want);
    for output in [format!("{e:?}"), e.to_latex(), e.to_dot(), e.to_mermaid()] {
        assert!(output.len() < 50_000);
    }
}

#[test]
fn two_hundred_squarings_simplify() {
    let mut e = Value::variable("x", -1.0);
    for _ in 0..200 {
        e = &e * &e;
    }
    assert_eq!(e.simplify().trace().value, 1.0);
    assert_eq!(e.simplify().backward()["x"], -(2f64.powi(200)));
}

#[test]
fn a_chain_a_million_deep_needs_no_stack() {
    let x = Value::variable("x", 1.0);
    let e = (1..1_000_000).fold(x.clone(), |sum, _| sum + &x);
    let traced = e.trace();
    assert_eq!((traced.value, traced.grads["x"]), (1e6, 1e6));
}

#[test]
fn every_other_interpreter_takes_a_deep_chain() {
    let x = Value::variable("x", 0.0);
    let e = (0..50_000).fold(x, |inner, _| inner.sin());
    assert_eq!(e.symbolic_backward()["x"].eval(), 1.0);
    assert_eq!(e.simplify().to_string().len(), 250_001);
    assert!(e.to_latex().starts_with(r"\sin\left(\sin"));
    assert_eq!(e.to_dot().matches("->").count(), 50_000);
}

#[test]
fn a_sum_of_many_variables_simplifies() {
    let terms = (0..5_000).map(|i| Value::variable(format!("w{i}"), 1.0) * 2);
    assert_eq!(terms.sum::<Value>().simplify().eval(), 10_000.0);
}
