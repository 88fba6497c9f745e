use std::f64::consts::{E, LN_2, PI};

use paladium::{NumberLike, Traced, expr};

use crate::assert_close;
use crate::number_types::boxed;

/// Checks the generated code, the graph and its symbolic gradient alike.
macro_rules! check {
    ($e:expr, $value:expr $(, $name:ident = $slope:expr)*) => {{
        let e = $e;
        let Traced { value, grads } = e.trace();
        for got in [value, e.eval(), e.graph().eval()] {
            assert_close(got, $value);
        }
        assert_eq!(grads, e.backward());
        $(
            let name = stringify!($name);
            let symbolic = e.symbolic_backward()[name].eval();
            for got in [grads.$name, grads[name], e.graph().backward()[name], symbolic] {
                assert_close(got, $slope);
            }
        )*
    }};
}

#[test]
fn textbook_gradients() {
    check!(expr! { let x = 2.0; let y = 3.0; x * y + x }, 8.0, x = 4.0, y = 2.0);
    check!(expr!(let x = 2.0; x * x + x), 6.0, x = 5.0);
    check!(expr![let x = 2.0; 3 * x ** 2 - 4 * x + 5], 9.0, x = 8.0);
    check!(expr! { let x = 2.0; let y = 3.0; let square = x ** 2; square + 2 * y }, 10.0, x = 4.0, y = 2.0);
    check!(expr! { let x = 2.0; (x ** 2) ** 3 }, 64.0, x = 192.0);
    check!(expr! { let x = 2.0; let y = 3.0; x ** y }, 8.0, x = 12.0, y = 8.0 * LN_2);
    check!(expr! { let p = 1; 2 * p + 3 * p }, 5.0, p = 5.0);
    let (sine, cosine) = 1f64.sin_cos();
    check!(expr! { let x = 1.0; sin(x ** 2) + (x ** 2).exp() }, sine + E, x = 2.0 * cosine + 2.0 * E);
}

#[test]
fn a_power_binds_as_in_mathematics() {
    check!(expr! { let x = 3.0; -x ** 2 }, -9.0, x = -6.0);
    check!(expr! { let x = 2.0; x ** 3 ** 2 }, 512.0, x = 2304.0);
    check!(expr! { let x = 2.0; x**-1*4 }, 2.0, x = -1.0);
    check!(expr! { let x = -2.0; 1 / 2 * x ** 3 % 3 }, -1.0, x = 6.0);
    let three = &3.0;
    check!(expr! { let x = 2.0; x * (*three) - x ** *three }, -2.0, x = -9.0);
}

#[test]
fn a_let_is_a_variable_unless_it_uses_another() {
    struct Settings {
        w: f64,
        degree: i32,
    }
    let (w, data, settings) = (2.0, [5.0, 7.0], Settings { w: 10.0, degree: 2 });
    let e = expr! {
        let w = w;
        let angle = pi() / 2;
        let unused = if data[0] - 1.0 > 0.0 { data[1] } else { 0.0 };
        let w = w.powi(settings.degree + 1) * settings.w;
        w / data.len() as f64 + angle * e()
    };
    check!(e, 40.0 + PI / 2.0 * E, w = 60.0, angle = E, unused = 0.0);
    check!(expr! { let x = 3.0; x.powi(settings.degree) }, 9.0, x = 6.0);
    check!(expr! { 1 + 2 }, 3.0);
    check!(expr! { let x = 2.0; x }, 2.0, x = 1.0);
    check!(expr! { let x = 2.0; x * stop_gradient(x) }, 4.0, x = 2.0);
}

#[test]
fn outside_code_runs_once() {
    let mut draws = [1.0, 2.0, 3.0].into_iter();
    let e = expr! { let x = draws.next().unwrap(); x * draws.next().unwrap() };
    check!(e, 2.0, x = 2.0);
    assert_eq!(draws.next(), Some(3.0));
}

#[test]
fn zero_beats_infinity() {
    check!(expr! { let x = 0.0; let y = 0.0; sqrt(x * x + y * y) }, 0.0, x = 0.0, y = 0.0);
    check!(expr! { let x = -1.0; let y = 3.0; max(x, 0).sqrt() + y }, 3.0, x = 0.0, y = 1.0);
    check!(expr! { let x = 0.0; let y = 2.0; x ** y + x ** 0 }, 1.0, x = 0.0, y = 0.0);
    check!(expr! { let x = -4.0; let lost = sqrt(x); 3 * x }, -12.0, x = 3.0);
}

#[test]
fn a_divisor_may_be_too_small_to_have_a_reciprocal() {
    let (top, tiny) = (f64::MIN_POSITIVE / 2f64.powi(40), f64::MIN_POSITIVE / 16.0);
    assert_eq!(expr! { let b = tiny; top / b }.backward().b, -(top / tiny) / tiny);
}

#[test]
fn functions_have_their_std_and_libm_names() {
    check!(expr! { let x = 8.0; log(x, 2) + f64::cbrt(x) }, 5.0, x = 1.0 / (8.0 * LN_2) + 1.0 / 12.0);
    check!(expr! { let x = 2.0; log(x) + ldexp(x, -1) + x.relu() }, LN_2 + 3.0, x = 2.0);
    check!(expr! { let x = 20.0; libm::tanh(x) }, 1.0, x = 1.6993417021166355e-17);
}

#[test]
fn grads_can_be_listed_and_printed() {
    let e = expr! { let r#type = 2.0; let Y = 3.0; r#type ** 2 * Y / 0.5 };
    let grads = e.backward();
    assert_eq!(grads.r#type.sqrt(), 24f64.sqrt());
    assert_eq!(grads.into_iter().collect::<Vec<_>>(), [("type", 24.0), ("Y", 8.0)]);
    assert_eq!(grads.get("z"), None);
    assert_eq!(format!("{grads:.1}"), "{type: 24.0, Y: 8.0}");
    assert_eq!(e.to_string(), "type ** 2 * Y / 0.5");
}

#[test]
fn any_number_type_will_do() {
    fn slope<T: NumberLike>(x: T, c: &T) -> T {
        expr! { let x = x; c * x ** 3 / 3 - sqrt(x) * 0.5 }.backward().x
    }
    assert_eq!(slope(4f32, &2.0), 31.875);
    assert_close(*slope(boxed(4.0), &boxed(2.0)).0, 31.875);
    assert_close(*expr! { let x = boxed(0.5); tanh(x) }.backward().x.0, 0.5f64.cosh().powi(-2));
    let narrow: f32 = expr! { let x: f32 = 0.1; x * x }.backward().x;
    assert_eq!(narrow, 0.2);
}

#[paladium::differentiable]
fn huber(error: f64, delta: f64) -> f64 {
    if error.abs() < delta { 0.5 * error * error } else { delta * (error.abs() - 0.5 * delta) }
}

#[paladium::differentiable]
fn round(x: f64) -> f64 {
    x * x
}

#[test]
fn a_differentiable_function_is_one_node() {
    let e = expr! { let x = 3.0; let d = 1.0; 2 * huber(x * x, d) + huber(x, 4) };
    check!(e, 21.5, x = 15.0, d = 16.0);
    assert_eq!(e.to_string(), "2 * huber(x * x, d) + huber(x, 4)");
}

#[test]
fn a_path_tells_your_function_from_a_built_in() {
    check!(expr! { let x = 1.25; self::round(self::round(x)) + x.round() }, 3.44140625, x = 7.8125);
    check!(expr! { let x = 0.0; softplus(x) }, LN_2, x = 0.5);
}
