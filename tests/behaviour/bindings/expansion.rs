//! `#[cfg]`, `const fn`, attributes, items in bodies and `macro_rules!`.

use paladium::prelude::*;

#[test]
fn cfg_on_statements() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let mut y = x[0];
        #[cfg(test)]
        let k = x[1];
        #[cfg(not(test))]
        let k = does_not_exist(x[2]);
        #[cfg(test)]
        {
            y *= k;
        }
        #[cfg(not(test))]
        {
            y *= x[3];
        }
        #[cfg(not(test))]
        for v in x {
            y += v;
        }
        y * if cfg!(test) { x[4] } else { x[5] }
    }
    agrees!(f);
}

#[test]
fn cfg_on_a_shadowing_let_and_an_arm() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        let y = x[0] * x[1];
        #[cfg(not(test))]
        let y = y * x[2];
        #[cfg(debug_assertions)]
        let y = y.sin();
        match x.len() {
            #[cfg(not(test))]
            6 => 0.0,
            _ => y * y,
        }
    }
    agrees!(f);
}

#[test]
fn const_fn_stays_const() {
    #[differentiable]
    const fn f(x: f64, n: u32) -> f64 {
        let (mut y, mut i) = (1.0, 0);
        while i < n {
            y *= x;
            i += 1;
        }
        y
    }
    const CUBE: f64 = f(2.0, 3);
    assert_eq!(f::value_and_grad(2.0, 3), (CUBE, 12.0));
}

#[test]
fn attributes_on_functions_and_statements() {
    /// Documented.
    #[inline(always)]
    #[differentiable]
    #[must_use]
    #[allow(non_snake_case)]
    pub(crate) fn g(T: f64) -> f64 {
        #[allow(unused_mut)]
        let mut K = T * T;
        #[rustfmt::skip] let y = K * T;
        y
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        g(x[0]) * x[1]
    }
    agrees!(f);
}

#[test]
fn items_in_the_body() {
    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        use std::f64::consts::TAU;
        fn stride(n: usize) -> usize {
            n / 3
        }
        static GAIN: f64 = 1.5;
        let y = (TAU * x[stride(x.len())]).sin() * GAIN * LATER;
        const LATER: f64 = 0.5;
        y * x[0]
    }
    agrees!(f);
}

#[test]
fn stamped_out_for_each_type() {
    macro_rules! cube { ($($name:ident: $float:ty),*) => {$(
        #[differentiable]
        fn $name(t: $float) -> $float {
            let square: $float = t * t;
            square * t + <$float>::sin(t)
        }
    )*}; }
    cube!(narrow: f32, wide: f64);

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        f64::from(narrow(x[0] as f32)) + wide(x[1])
    }
    agrees!(f, in f32);
}

#[test]
fn stamped_expressions_keep_their_grouping() {
    macro_rules! scaled {
        ($name:ident, |$t:ident| $body:expr, $method:ident, $op:tt, $k:literal) => {
            #[differentiable]
            fn $name($t: f64) -> f64 {
                $body * $body.$method() $op $k
            }
        };
    }
    scaled!(g, |t| t + t.cos(), sin, /, -2.0);

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        g(x[0]) * x[1]
    }
    agrees!(f);
}

#[test]
fn stamped_names_are_hygienic() {
    macro_rules! with_own_y {
        ($name:ident, $theirs:ident) => {
            #[differentiable]
            fn $name($theirs: f64, k: f64) -> f64 {
                let mut y = k.sin();
                for _ in 0..2 {
                    y *= $theirs + k;
                }
                y * $theirs
            }
        };
    }
    with_own_y!(g, y);
    with_own_y!(h, other);

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        g(x[0], x[1]) + h(x[2], x[3])
    }
    agrees!(f);
}

#[test]
fn stamped_blocks_statements_and_patterns() {
    macro_rules! summed {
        ($name:ident($v:ident), $item:pat, $step:stmt, $term:block) => {
            #[differentiable]
            fn $name($v: &[f64]) -> f64 {
                let mut total = 0.0;
                for $item in $v.iter().enumerate() {
                    $step
                    total += $term;
                }
                total
            }
        };
    }
    summed!(g(v), (i, &t), let total = t * v[0], { total.sin() * i as f64 });

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        g(x)
    }
    agrees!(f);
}

#[test]
fn passive_macros_in_the_body() {
    macro_rules! twice {
        ($n:expr) => {
            2 * $n
        };
    }

    #[differentiable]
    fn f(x: &[f64]) -> f64 {
        x[twice!(1)] * x[0] * f64::from(twice!(3)) + stringify!(abc).len() as f64 * x[1]
    }
    agrees!(f);
}

#[test]
fn names_of_the_standard_prelude_may_be_shadowed() {
    #[allow(dead_code)]
    mod crowded {
        struct Vec;
        struct Option;
        struct Some;
        struct Default;
        mod core {}
        mod std {}
        #[paladium::differentiable]
        pub fn f(x: &[f64]) -> f64 {
            let mut y = 1.0;
            for v in x {
                if *v > 0.0 {
                    y *= v;
                }
            }
            y
        }
    }
    use crowded::f;
    agrees!(f);
}

#[test]
fn parameters_named_like_generated_ones() {
    #[differentiable]
    fn f(tape: f64, dy: f64, out: f64, dtape: f64, r#type: f64) -> f64 {
        let (result, value, grads) = (tape * dy, out * dtape, r#type);
        result + value * grads
    }
    assert_eq!(f::vjp(1.0, 2.0, 3.0, 4.0, 5.0, 2.0), (62.0, (4.0, 2.0, 40.0, 30.0, 24.0)));
}
