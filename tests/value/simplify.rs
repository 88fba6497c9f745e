use paladium::Value;

use crate::formula;

#[test]
fn normal_forms() {
    for (text, want) in [
        ("1 * x + 0", "x"),
        ("1.0 * x ** 1.0 + 0.0 * y", "x"),
        ("2 * 3 + 4 ** 2 - 1 / 2", "43 / 2"),
        ("2 * x + y + 3 * x - y", "5 * x"),
        ("x * y + y * x", "2 * x * y"),
        ("5 - 4 * x + x * x * 3", "3 * x ** 2 - 4 * x + 5"),
        ("(x ** 2) ** 3 / x", "x ** 5"),
        ("x / 2 + x / 3", "5 * x / 6"),
        ("1 - x", "1 - x"),
        ("-(-x) - 2 * x", "-x"),
        ("sin(x + y) + sin(y + x)", "2 * sin(x + y)"),
        ("sin(0.5 * x) - sin(x * 0.5)", "0"),
        ("(x + 1) * (1 + x) / y", "(x + 1) ** 2 / y"),
        ("ln(1) + cos(0) * ln(2) * pi()", "ln(2) * pi()"),
        ("sqrt(2.25) * x", "1.5 * x"),
        ("x / 0", "x / 0"),
        ("0 ** -1", "0 ** -1"),
        ("(x ** 2) ** 0.5", "(x ** 2) ** 0.5"),
        ("4611686018427387904 * 4 * x", "18446744073709552000 * x"),
    ] {
        assert_eq!(formula(text).simplify().to_string(), want, "{text}");
    }
}

#[test]
fn derivatives_read_as_in_a_textbook() {
    for (text, want) in [
        ("x ** 3", "3 * x ** 2"),
        ("sin(x ** 2)", "2 * x * cos(x ** 2)"),
        ("y / x", "-y / x ** 2"),
        ("tanh(x)", "1 / cosh(x) ** 2"),
        ("ln(x * x + 1)", "2 * x / (x ** 2 + 1)"),
    ] {
        assert_eq!(formula(text).symbolic_backward()["x"].simplify().to_string(), want);
    }
}

fn random(state: &mut u64, depth: u32) -> Value {
    *state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
    let choice = (*state >> 33) as usize;
    if depth == 0 {
        return formula(["x", "y", "x", "2", "-3", "1", "0", "0.5"][choice % 8]);
    }
    let (a, b) = (random(state, depth - 1), random(state, (choice >> 8) as u32 % depth));
    match choice % 8 {
        0 | 1 => a + b,
        2 => a - b,
        3 => a * b,
        4 => a / (b.pow(2) + 1),
        5 => -a,
        6 => a.pow(2) / formula("x").pow(3),
        _ => a.atan() * b,
    }
}

#[test]
fn simplifying_and_printing_keep_the_value_and_gradient() {
    let mut state = 1;
    for _ in 0..500 {
        let e = random(&mut state, 5) + formula("x");
        let simple = e.simplify();
        assert_eq!(formula(&e.to_string()).eval(), e.eval(), "{e}");
        let slope = e.symbolic_backward()["x"].simplify().to_string();
        for (got, want) in [
            (formula(&simple.to_string()).eval(), e.eval()),
            (simple.backward()["x"], e.backward()["x"]),
            (formula(&slope).eval(), e.backward()["x"]),
        ] {
            assert!((got - want).abs() < 1e-9 * (1.0 + want.abs()), "{e} became {simple}");
        }
    }
}
