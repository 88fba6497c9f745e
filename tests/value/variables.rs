use paladium::{Value, VariableError, vars};

use crate::{assert_close, formula};

#[test]
fn vars_takes_names_and_types_from_let() {
    vars! { let r#type: f32 = 2.0; let rate = 0.5; }
    let grads = (2.0 * r#type * rate * 3.0).backward();
    assert_eq!(grads.iter().collect::<Vec<_>>(), [("type", &3f32), ("rate", &12.0)]);
    assert_eq!(format!("{grads:.1}"), "{type: 3.0, rate: 12.0}");
}

#[test]
fn one_name_is_one_variable() {
    let e = Value::variable("x", 2.0) * Value::variable("x", 2.0);
    assert_eq!(e.backward()["x"], 4.0);
    let unknown = Value::variable("x", f64::NAN) + Value::variable("x", f64::NAN);
    assert_eq!(unknown.backward()["x"], 2.0);
}

#[test]
fn one_name_with_two_values_is_an_error() {
    for other in [3.0, f64::NAN] {
        let e = Value::variable("x", 2.0) * Value::variable("x", other);
        assert_eq!(e.variables(), Err(VariableError::Conflict("x".into())));
    }
}

#[test]
#[should_panic(expected = "two variables are named \"x\"")]
fn eval_does_not_guess_between_two_values() {
    (Value::variable("x", 2.0) * Value::variable("x", 3.0)).eval();
}

#[test]
#[should_panic(expected = "there is no variable \"w\"")]
fn a_misspelt_name_is_not_a_zero_gradient() {
    let _ = formula("x").backward()["w"];
}

#[test]
fn new_values_leave_the_original_alone() {
    let e = formula("x * y");
    assert_eq!(e.with_values([("x", 10.0)]).unwrap().eval(), 30.0);
    assert_eq!(e.eval(), 6.0);
    assert_eq!(e.with_values([("w", 1.0)]).unwrap_err(), VariableError::Unknown("w".into()));
}

#[test]
fn a_training_loop_converges() {
    vars! { let slope = 0.0; let offset = 0.0; }
    let points = [(0.0, 1.0), (1.0, 3.0), (2.0, 5.0)];
    let mut loss: Value = points.iter().map(|&(x, y)| (&slope * x + &offset - y).pow(2)).sum();
    for _ in 0..500 {
        let grads = loss.backward();
        loss = loss.map_variables(|name, value| value - 0.1 * grads[name]);
    }
    let fitted = loss.variables().unwrap();
    assert_close(fitted["slope"], 2.0);
    assert_close(fitted["offset"], 1.0);
}
