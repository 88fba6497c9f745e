use paladium::Value;

use crate::formula;

#[test]
fn brackets_that_matter_stay() {
    for text in [
        "x - (y - z)",
        "x / (y * z)",
        "(x + y) * z",
        "(x ** y) ** z",
        "x ** (y * z)",
        "(-x) ** 2",
        "(-2) ** x",
        "-(x * y)",
        "max(x, y + 1) * pi()",
    ] {
        assert_eq!(formula(text).to_string(), text);
    }
}

#[test]
fn other_brackets_go() {
    for (text, want) in [
        ("((x - y) - z)", "x - y - z"),
        ("x + (y * z)", "x + y * z"),
        ("x ** (y ** z)", "x ** y ** z"),
        ("-(x ** 2)", "-x ** 2"),
        ("x ** (-y)", "x ** -y"),
        ("(-x) * (-y)", "-x * -y"),
        ("(1e-200) * (0.5)", "1e-200 * 0.5"),
    ] {
        assert_eq!(formula(text).to_string(), want);
    }
}

#[test]
fn any_name_reads_back() {
    for name in ["a + b", "", "let", "2", "say \"hi\\\"", "θ"] {
        let text = (Value::variable(name, 3.0) * 2).to_string();
        let read = Value::parse(&text, [(name, 3.0)]).unwrap();
        assert_eq!(read.backward()[name], 2.0, "{text}");
    }
}

#[test]
fn latex() {
    for (text, want) in [
        ("(x + 1) / y ** 2", r"\frac{x + 1}{y^{2}}"),
        ("(x / y) ** (z - 1)", r"\left(\frac{x}{y}\right)^{z - 1}"),
        ("2 * pi() * sqrt(abs(x))", r"2 \cdot \pi \cdot \sqrt{\left|x\right|}"),
        ("asin(x) - ln_1p(y)", r"\arcsin\left(x\right) - \operatorname{ln\_1p}\left(y\right)"),
        ("-x * -y - -z * x", r"-x \cdot \left(-y\right) - \left(-z \cdot x\right)"),
        ("log(x, y + 1)", r"\log_{y + 1}\left(x\right)"),
        ("1e-30 ** x", r"\left(1 \times 10^{-30}\right)^{x}"),
    ] {
        assert_eq!(formula(text).to_latex(), want);
    }
}

#[test]
fn latex_keeps_a_name_as_text() {
    let latex = |name| Value::variable(name, 1.0).to_latex();
    assert_eq!(latex("theta12"), r"\theta_{12}");
    assert_eq!(latex("a-->b"), r"\text{a{-}{-}$>$b}");
    assert_eq!(latex(r"\input{a_b}$"), r"\text{\textbackslash{}input\{a\_b\}\$}");
}
