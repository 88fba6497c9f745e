//! What `#[differentiable]` has in common with `Value`: its gradients, and pictures.

use std::f64::consts::{E, LN_2};

use paladium::math::softplus;
use paladium::{differentiable, stop_gradient};

use crate::assert_close;

macro_rules! check {
    (|$($name:ident = $at:literal),+| $body:expr, $value:expr, $gradient:expr) => {{
        #[differentiable]
        fn f($($name: f64),+) -> f64 {
            $body
        }
        let traced = f::trace($($at),+);
        assert_close(traced.value, $value);
        let gradient: [f64; _] = $gradient;
        assert_eq!([$($at),+].len(), gradient.len());
        [$(traced.grads.$name),+].into_iter().zip(gradient).for_each(|(got, want)| assert_close(got, want));
    }};
}

#[test]
fn textbook_gradients() {
    check!(|x = 2.0, y = 3.0| x * y + x, 8.0, [4.0, 2.0]);
    check!(|x = 2.0| x * x + x, 6.0, [5.0]);
    check!(|x = 2.0| 3.0 * x.powi(2) - 4.0 * x + 5.0, 9.0, [8.0]);
    check!(|x = 2.0, y = 3.0| x * x + 2.0 * y, 10.0, [4.0, 2.0]);
    check!(|x = 2.0| x.powi(2).powi(3), 64.0, [192.0]);
    check!(|x = 2.0, y = 3.0| x.powf(y), 8.0, [12.0, 8.0 * LN_2]);
    check!(|p = 1.0| 2.0 * p + 3.0 * p, 5.0, [5.0]);
    let (sine, cosine) = 1f64.sin_cos();
    check!(|x = 1.0| x.powi(2).sin() + x.powi(2).exp(), sine + E, [2.0 * cosine + 2.0 * E]);
}

/// The arrows of a DOT graph, by the labels of their ends.
fn arrows(dot: &str) -> Vec<String> {
    let label = |id: &str| {
        let start = format!("{id} [label=\"");
        dot.lines().find_map(|line| line.trim().strip_prefix(&start)?.split("\", style").next()).unwrap()
    };
    let ends = dot.lines().filter_map(|line| line.trim().split([';', '[']).next()?.split_once(" -> "));
    ends.map(|(from, to)| format!("{} -> {}", label(from), label(to.trim()))).collect()
}

#[track_caller]
fn assert_draws(dot: &str, expected: &[&str]) {
    let found = arrows(dot);
    for arrow in expected {
        assert!(found.iter().any(|found| found == arrow), "no {arrow} in {dot}");
    }
}

#[test]
fn a_picture_has_the_user_s_names() {
    #[differentiable]
    fn f<T: num_traits::Float>(x: T, y: T) -> T {
        let area = x * y;
        let _unused = x.cos();
        area.sin()
    }
    assert_eq!(arrows(&f::dot()), [r"x -> area\n×", r"y -> area\n×", r"area\n× -> sin", "sin -> result"]);
    assert!(f::mermaid().starts_with("flowchart LR\n    n0(\"x\"):::input\n"));
}

#[test]
fn loops_and_branches_are_clusters() {
    #[differentiable(wrt(w, b))]
    fn loss(w: &[f64], b: f64, rows: &[Vec<f64>], labels: &[f64]) -> f64 {
        let mut total = 0.0;
        for (row, &y) in rows.iter().zip(labels) {
            let z = row.iter().zip(w).map(|(x, w)| x * w).sum::<f64>() + b;
            if y > 0.5 {
                total += softplus(-z);
            } else {
                total += softplus(z);
            }
        }
        total / labels.len() as f64
    }
    let dot = loss::dot();
    assert_draws(&dot, &["w -> w[k′]", r"b -> z\n+", "softplus -> total", "labels.len() -> ÷", "÷ -> result"]);
    assert_eq!(dot.matches("subgraph").count(), 4, "{dot}");
    assert!(dot.contains("\"for k in 0..min(rows.len(), labels.len())\"") && dot.contains("\"if 0.5 < y\""), "{dot}");
}

#[test]
fn a_mutable_parameter_is_an_output() {
    #[differentiable]
    fn f(v: &mut [f64], gain: f64) {
        v[0] = v[1] * stop_gradient(gain);
    }
    assert_draws(&f::dot(), &["v -> v[1]", "gain -> stop_gradient", "× -> v"]);
    assert!(f::mermaid().contains("n0(\"v\"):::output") && !f::mermaid().contains("result"));
}

#[test]
fn host_code_is_short_and_stays_text() {
    #[differentiable]
    fn f(x: f64, name: &str) -> f64 {
        let scale: f64 = name.replace("\"]; n9 --> <b>", "a replacement that is too long to show").parse().unwrap();
        x * scale
    }
    let (dot, mermaid) = (f::dot(), f::mermaid());
    assert!(dot.contains(r#"name.replace(\"\\\"]; n9 --> <b>\", "#) && !dot.contains("too long"), "{dot}");
    assert!(!mermaid.contains("n9 -->") && !mermaid.contains("<b>"), "{mermaid}");
}

#[test]
fn a_compound_condition_is_written_out() {
    #[differentiable]
    fn f(x: f64, y: f64) -> f64 {
        if x < 1.0 && (y < 2.0 || x < y) { x.sin() } else { y }
    }
    assert!(f::dot().contains("\"if (x < 1.0) &amp;&amp; ((y < 2.0) || (x < y))\""), "{}", f::dot());
}
