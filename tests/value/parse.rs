use paladium::{ParseError, Value};

use crate::{assert_close, formula};

fn mistake(text: &str) -> ParseError {
    Value::parse(text, [("x", 2.0), ("θ", 1.0), ("twice", 1.0), ("twice", 2.0)]).unwrap_err()
}

#[test]
fn precedence_is_that_of_mathematics() {
    for (text, want) in [
        ("-x ** 2", -4.0),
        ("-2 ^ 2", -4.0),
        ("x ** y ** 2", 512.0),
        ("x ** -1 * y", 1.5),
        ("z - y - x", 0.0),
        ("12 / y / x", 2.0),
        ("1 + z % y * x", 5.0),
        ("1 / 2 + .5 + 1e1 + 2.5E-1", 11.25),
        ("log(e()) + log(8, x) + pow(x, y) + cos(pi())", 11.0),
        ("let s = x + y; let x = s * s;\r\n x − 5 × 2", 15.0),
        ("ldexp(y, -1)", 1.5),
    ] {
        assert_close(formula(text).eval(), want);
    }
}

#[test]
fn an_error_names_its_column() {
    for (text, column, message) in [
        ("", 1, "expected a number, a name or `(`, but the text ends"),
        ("θ + * x", 5, "expected a number, a name or `(`"),
        ("(x + 1", 7, "expected an operator or `)`, but the text ends"),
        ("2x", 2, "expected an operator"),
        ("x + w", 5, "`w` has no value"),
        ("2 * pi", 5, "`pi` has no value; the constant is `pi()`"),
        ("twice", 1, "`twice` has two values"),
        ("1 + sine(x)", 5, "there is no function `sine`"),
        ("tanh_slope(x, 0)", 1, "there is no function `tanh_slope`"),
        ("sin(x, x)", 1, "`sin` takes 1 argument, not 2"),
        ("powi(2, x)", 1, "argument 2 of `powi` must be an integer literal"),
        ("x + 1.2.3", 5, "`1.2.3` is not a number"),
        ("1e999", 1, "`1e999` is too large"),
        ("x $ 1", 3, "unexpected character '$'"),
        ("x + \"y", 5, "this quote is never closed"),
    ] {
        let error = mistake(text);
        assert_eq!((error.column(), error.message()), (column, message), "{text}");
    }
}

#[test]
fn an_error_points_at_its_place() {
    let shown = mistake("let a = x;\na + w * 2\n").to_string();
    assert_eq!(shown, "line 2, column 5: `w` has no value\n  a + w * 2\n      ^");
}

#[test]
fn nesting_has_a_limit() {
    let nested = |open: &str, close: &str, depth| open.repeat(depth) + "x" + &close.repeat(depth);
    for (open, close) in [("(", ")"), ("-", ""), ("abs(", ")"), ("1 ** ", "")] {
        assert!(formula(&nested(open, close, 128)).eval() >= 1.0);
        for depth in [129, 100_000] {
            let error = mistake(&nested(open, close, depth));
            assert!(error.message().contains("more than 128 levels"), "{error}");
        }
    }
}

#[test]
fn a_long_sum_is_not_nesting() {
    let text = vec!["x"; 50_000].join(" + ");
    assert_eq!(formula(&text).backward()["x"], 50_000.0);
}
