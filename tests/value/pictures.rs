use paladium::Value;

use crate::formula;

#[test]
fn a_node_shows_its_value_and_gradient() {
    let dot = formula("x * y + x / 3").to_dot();
    assert_eq!(dot.matches(r#"label="x\nvalue 2\ngrad 3.3333""#).count(), 1, "{dot}");
    assert!(dot.contains(r#"label="÷\nvalue 0.66667\ngrad 1""#), "{dot}");
    assert!(formula("x * y").to_mermaid().contains(r#"n1("y<br>value 3<br>grad 2")"#));
}

#[test]
fn gradient_expressions_share_one_picture() {
    let dot = formula("sin(x * y)").symbolic_backward().to_dot();
    assert_eq!(dot.matches("label=\"cos").count(), 1, "{dot}");
    assert!(dot.contains("∂/∂x") && dot.contains("∂/∂y"), "{dot}");
}

#[test]
fn a_name_cannot_leave_its_label() {
    let plain = Value::variable("a", 1.0).sin();
    let hostile = Value::variable("\"]; n9 --> n0\n%%{init}%% <b>`", 1.0).sin();
    assert_eq!(hostile.to_dot().lines().count(), plain.to_dot().lines().count());
    for markup in ["\"", "]", "-->", "\n", "%", "<", "`"] {
        let count = |e: &Value| e.to_mermaid().matches(markup).count();
        assert_eq!(count(&hostile), count(&plain), "{markup}");
    }
}
