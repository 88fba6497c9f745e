//! Input that is very deep or very long, or that grows as it is inlined.

use proc_macro2::TokenStream;

use super::corpus::{Invocation, Macro};
use super::watch;

type Shape = (&'static str, &'static str, &'static str);

/// `inner` inside `depth` of `open` and `close`, in which `@` is the level and `$` the one before.
fn nest((open, inner, close): Shape, depth: usize) -> String {
    let level = |text: &str, at: usize| text.replace('@', &(at + 1).to_string()).replace('$', &at.to_string());
    let opens = (0..depth).map(|at| level(open, at));
    opens.chain([level(inner, depth)]).chain((0..depth).map(|at| level(close, at))).collect()
}

/// The forms that nest, each with a depth that is taken and one that is not.
const SHAPES: [(&str, Shape, usize, usize); 19] = [
    ("BODY", ("(", "x", ")"), 240, 2000),
    ("BODY", ("-", "x", ""), 480, 5000),
    ("BODY", ("x * x + ", "x", ""), 480, 5000),
    ("BODY", ("", "x", ".sin()"), 240, 2000),
    ("BODY", ("", "x", " as f64"), 480, 5000),
    ("BODY", ("g(", "x", ")"), 40, 2000),
    ("BODY", ("return ", "x", ""), 100, 5000),
    ("BODY", ("if x > @.0 { ", "x * x", " } else { x }"), 40, 2000),
    ("BODY", ("if x > @.0 { x * x } else ", "{ x }", ""), 40, 2000),
    ("BODY", ("if x > @.0 { return x; } x *= x; ", "x", ""), 20, 250),
    ("BODY", ("let Some(y) = v.get(@) else { return x }; x *= y; ", "x", ""), 20, 250),
    ("match n { BODY }", ("@ => x * @.0, ", "_ => x", ""), 40, 2000),
    ("BODY", ("{ for i in 0..n { ", "x *= x; x", "; } x += x; x }"), 12, 2000),
    ("BODY", ("v.iter().map(|y| y * ", "x", ").sum::<f64>()"), 12, 2000),
    ("let y: BODY = g(); x", ("Vec<", "f64", ">"), 40, 5000),
    ("let c0 = |t| t * x; BODY", ("let c@ = |t| c$(t); ", "c$(x)", ""), 20, 250),
    ("let c0 = |t| t * x; BODY", ("let c@ = |t| c$(c$(t)); ", "c$(x)", ""), 6, 40),
    ("BODY", ("{ for y in v.iter().filter(|y| **y > 0.0).chain(v) { ", "x *= y; x", "; } x }"), 3, 20),
    ("let own = |f, t| f(f, t); BODY", ("own(own, ", "x", ")"), 0, 1),
];

fn invocation(called: Macro, input: String) -> Invocation {
    Invocation { called, arguments: TokenStream::new(), input: input.parse().unwrap() }
}

fn function(frame: &str, body: &str) -> Invocation {
    let body = frame.replace("BODY", body);
    invocation(Macro::Differentiable, format!("fn f(mut x: f64, v: &[f64], n: usize) -> f64 {{ {body} }}"))
}

#[track_caller]
fn assert_past_a_limit(invocation: Invocation) {
    let output = invocation.expand_once().to_string();
    assert!(output.contains("compile_error") && output.contains(" more than "));
}

#[test]
fn nesting_within_the_limits_is_taken() {
    watch(|start| {
        for (frame, shape, depth, _) in SHAPES {
            start(format!("{depth} of {shape:?}"));
            assert!(!function(frame, &nest(shape, depth)).expand().to_string().contains("compile_error"));
        }
    });
}

#[test]
fn nesting_past_the_limits_is_refused() {
    watch(|start| {
        for (frame, shape, _, depth) in SHAPES {
            start(format!("{depth} of {shape:?}"));
            assert_past_a_limit(function(frame, &nest(shape, depth)));
        }
    });
}

#[test]
fn the_other_macros_have_the_same_limit() {
    watch(|start| {
        for (_, shape, taken, refused) in &SHAPES[..4] {
            for (called, head, tail) in [(Macro::Expr, "let x = 1.0;", ""), (Macro::Grad, "|x: f64|", ", 1.0")] {
                start(format!("{shape:?} in {called:?}"));
                let at = |depth| invocation(called, format!("{head} {} {tail}", nest(*shape, depth)));
                assert!(!at(*taken).expand().to_string().contains("compile_error"));
                assert_past_a_limit(at(*refused));
            }
        }
        assert_past_a_limit(invocation(Macro::Derive, format!("struct S({});", nest(("Vec<", "f64", ">"), 5000))));
    });
}

#[test]
fn length_is_not_nesting() {
    let bodies = ["x = x * x; ", "if n > @ { x = -x; } ", "for _ in 0..n { x += 1.0 } ", "let a = [-1.0, -x, @.0]; "];
    for body in bodies.map(|statement| nest((statement, "x", ""), 1000)) {
        assert!(crate::limits::check(&function("BODY", &body).input).is_ok());
    }
}
