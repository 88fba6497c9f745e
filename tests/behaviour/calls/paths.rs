//! The ways of naming a callee, and recursion.

use paladium::prelude::*;

mod shapes {
    #[paladium::differentiable]
    pub fn disc(r: f64) -> f64 {
        3.0 * square(r)
    }

    #[paladium::differentiable]
    fn square(t: f64) -> f64 {
        t * t
    }

    pub mod solids {
        #[paladium::differentiable]
        pub fn cone(r: f64, h: f64) -> f64 {
            super::disc(r) * h / 3.0 + super::square(h)
        }
    }

    pub use self::solids::cone as funnel;
}

#[test]
fn across_modules() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        shapes::disc(x[0]) * self::shapes::solids::cone(x[1], x[2]) + crate::calls::paths::shapes::disc(x[3])
    }
    agrees!(f);
}

#[test]
fn renamed_imports_and_re_exports() {
    use shapes::disc as area;

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        use shapes::{self as figures, solids::*};
        area(x[0]) * figures::funnel(x[1], x[2]) + cone(x[3], x[4])
    }
    agrees!(f);
}

#[test]
fn derivatives_follow_a_renamed_import() {
    use shapes::disc as area;
    assert_eq!(area::grad(2.0), 12.0);
    assert_eq!(shapes::funnel::grad(2.0, 3.0), (12.0, 10.0));
}

#[test]
fn as_function_values() {
    use shapes::{disc, funnel};

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        x.iter().copied().map(disc).map(f64::sin).fold(0.1, funnel).atan() + [x[0], x[1]].map(shapes::disc)[1]
    }
    agrees!(f);
}

#[test]
fn nested_and_in_conditions() {
    use shapes::{disc, funnel};

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut y = funnel(disc(x[0]).sin(), funnel(x[1], 2.0).cos());
        while disc(y) < 20.0 {
            y = disc(y) + x[2].abs();
        }
        y
    }
    agrees!(f);
}

#[test]
fn own_functions_named_like_known_ones() {
    #[differentiable]
    fn sin(t: f64) -> f64 {
        t * t
    }

    #[differentiable]
    fn sigmoid(t: f64) -> f64 {
        3.0 * t
    }

    #[differentiable]
    fn swap(a: &mut f64, b: &mut f64) {
        *a *= *b;
    }

    mod math {
        #[paladium::differentiable]
        pub fn dot(a: &[f64], b: &[f64]) -> f64 {
            a[0] / b[1]
        }
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let (mut a, mut b) = (sin(x[0]), sigmoid(x[1]));
        swap(&mut a, &mut b);
        a + b * math::dot(x, x)
    }
    agrees!(f);
}

#[test]
fn recursion() {
    #[differentiable]
    fn legendre(n: u32, t: f64) -> f64 {
        let k = f64::from(n);
        match n {
            0 => 1.0,
            1 => t,
            _ => ((2.0 * k - 1.0) * t * legendre(n - 1, t) - (k - 1.0) * legendre(n - 2, t)) / k,
        }
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        legendre(5, x[0]) * x[1]
    }
    agrees!(f);
}

#[test]
fn recursion_over_halves() {
    #[differentiable]
    fn tree(v: &[f64]) -> f64 {
        if let [leaf] = v {
            return *leaf;
        }
        let (left, right) = v.split_at(v.len() / 2);
        tree(left).sin() * tree(right) + v[0]
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        tree(x)
    }
    agrees!(f);
}

#[test]
fn recursion_in_place() {
    #[differentiable]
    fn butterfly(v: &mut [f64]) {
        if v.len() < 2 {
            return;
        }
        let (low, high) = v.split_at_mut(v.len() / 2);
        butterfly(low);
        butterfly(high);
        for (a, b) in low.iter_mut().zip(high) {
            (*a, *b) = (*a * *b, *a - *b);
        }
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut v = x.to_vec();
        butterfly(&mut v);
        v[0] + v[3] * v[5]
    }
    agrees!(f);
}

#[test]
fn mutual_recursion() {
    #[differentiable]
    fn even(n: usize, t: f64, k: &[f64]) -> f64 {
        if n == 0 { t } else { odd(n - 1, t * k[n], k).sin() }
    }

    #[differentiable]
    fn odd(n: usize, t: f64, k: &[f64]) -> f64 {
        if n == 0 { -t } else { even(n - 1, t + k[n], k) * t }
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        even(5, x[0], x) + odd(2, x[1], x)
    }
    agrees!(f);
}

#[test]
fn deep_recursion_runs_each_level_once() {
    use std::cell::Cell;
    #[differentiable(wrt(t))]
    fn f(t: f64, depth: u32, calls: &Cell<u32>) -> f64 {
        calls.set(calls.get() + 1);
        if depth == 0 { 1.0 } else { t * f(t, depth - 1, calls) }
    }
    let calls = Cell::new(0);
    assert_eq!(f::grad(1.0, 300, &calls), 300.0);
    assert_eq!(calls.get(), 301);
}

mod hidden_names {
    use paladium::math::*;
    use paladium::prelude::*;

    #[differentiable]
    fn sigmoid(x: f64) -> f64 {
        3.0 * x
    }

    #[differentiable]
    fn power(x: f64) -> f64 {
        x * x
    }

    #[differentiable]
    fn apply(f: impl Fn(f64) -> f64, x: f64) -> f64 {
        f(x)
    }

    #[test]
    fn a_function_may_hide_one_of_a_glob_or_an_outer_scope() {
        #[differentiable]
        fn power(x: f64) -> f64 {
            x * x * x
        }
        #[differentiable]
        fn apply(f: impl Fn(f64) -> f64, x: f64) -> f64 {
            10.0 * f(x)
        }
        #[differentiable]
        fn f(x: f64) -> f64 {
            sigmoid(x) + relu(x) + apply(|y| power(y), x) + self::power(x)
        }
        assert_eq!(f::value_and_grad(2.0), (92.0, 128.0));
    }
}

#[test]
fn a_plain_function_is_not_taken_for_the_one_that_it_hides() {
    mod own {
        use paladium::math::*;

        fn sigmoid(x: f64) -> f64 {
            x / (1.0 + x.abs())
        }

        #[paladium::differentiable]
        pub fn f(x: f64) -> f64 {
            sigmoid(x) + relu(x)
        }
    }
    let message = crate::oracle::panic_message(|| _ = own::f::grad(1.0));
    assert!(message.contains("own::sigmoid` has no derivative, and hides `paladium::math::sigmoid`"), "{message}");
}

#[test]
fn a_parameter_may_have_its_functions_name() {
    #[differentiable]
    fn scale(x: &[f64], scale: f64) -> f64 {
        x[0] * scale
    }
    assert_eq!(scale::grad(&[2.0], 3.0), (vec![3.0], 2.0));
    assert_eq!(scale::jvp(&[2.0], 3.0, (&[1.0], 0.0)), (6.0, 3.0));
}
