//! Every function of `std`, `libm` and `paladium::math` through the macro, against mpmath.

use paladium::{differentiable, math};

use crate::reference::cases;

/// The row that a function's name means, if it is not the name itself.
macro_rules! row {
    ($name:ident) => {
        stringify!($name)
    };
    ($name:ident $row:ident) => {
        stringify!($row)
    };
}

/// Checks one function in one float type. `$call` is the code that the user would write.
macro_rules! check {
    ($errors:ident, $float:ident, $row:expr, ($($arg:ident),+) => $($call:tt)+) => {{
        #[differentiable]
        fn f($($arg: $float),+) -> $float {
            $($call)+
        }

        for case in cases::<$float>($row) {
            let [$($arg),+] = case.args[..] else { panic!("the arity of `{}`", $row) };
            let plain = f($($arg),+);
            #[allow(unused_parens)]
            let (value, ($($arg),+)) = f::value_and_grad($($arg),+);
            assert!(value == plain || value.is_nan() && plain.is_nan(), "{}{:?}", $row, case.args);
            $errors.extend(case.errors($row, value, &[$($arg),+]));
        }
    }};
}

/// As `check`, for a function of a float `x` and an integer `n`, in the order given.
macro_rules! check_with_integer {
    ($errors:ident, $row:expr, $x:ident, $n:ident, [$($order:ident),+] => $($call:tt)+) => {{
        #[differentiable]
        fn f($x: f64, $n: i32) -> f64 {
            $($call)+
        }

        for case in cases::<f64>($row) {
            let [$($order),+] = case.args[..] else { panic!("the arity of `{}`", $row) };
            let ((value, $x), $n) = (f::value_and_grad($x, $n as i32), 0.0);
            $errors.extend(case.errors($row, value, &[$($order),+]));
        }
    }};
}

macro_rules! methods {
    ($errors:ident, $float:ident) => {
        methods!($errors, $float:
            abs() signum() copysign(b) floor() ceil() round() round_ties_even() trunc() fract()
            recip() sqrt() cbrt() exp() exp2() exp_m1() ln() ln_1p() log(b) log2() log10() powf(b)
            mul_add(b, c) div_euclid(b) rem_euclid(b) hypot(b) sin() cos() tan() asin() acos() atan()
            atan2(b) sinh() cosh() tanh() asinh() acosh() atanh() to_degrees() to_radians() max(b)
            min(b) clamp(b, c) midpoint(b) next_up() next_down());
        check!($errors, $float, "add", (a, b) => a + b);
        check!($errors, $float, "sub", (a, b) => a - b);
        check!($errors, $float, "mul", (a, b) => a * b);
        check!($errors, $float, "div", (a, b) => a / b);
        check!($errors, $float, "rem", (a, b) => a % b);
        check!($errors, $float, "neg", (a) => -a);
    };
    ($errors:ident, $float:ident: $($name:ident($($arg:ident),*))*) => {
        $(check!($errors, $float, row!($name), (a $(, $arg)*) => a.$name($($arg),*));)*
    };
}

macro_rules! functions {
    ($errors:ident, $float:ident, $module:ident: $($name:ident($($arg:ident),+) $(= $row:ident)?,)*) => {
        $(check!($errors, $float, row!($name $($row)?), ($($arg),+) => $module::$name($($arg),+));)*
    };
}

#[test]
fn std_operators_and_methods() {
    let mut errors = Vec::new();
    methods!(errors, f64);
    methods!(errors, f32);
    check_with_integer!(errors, "powi", x, n, [x, n] => x.powi(n));
    assert!(errors.is_empty(), "\n{}", errors.join("\n"));
}

#[test]
fn libm_functions() {
    let mut errors = Vec::new();
    functions! { errors, f64, libm:
        acos(a), acosh(a), asin(a), asinh(a), atan(a), atan2(a, b), atanh(a), cbrt(a), ceil(a),
        copysign(a, b), cos(a), cosh(a), erf(a), erfc(a), exp(a), exp10(a), exp2(a),
        expm1(a) = exp_m1, fabs(a) = abs, fdim(a, b) = abs_sub, floor(a), fma(a, b, c) = mul_add,
        fmax(a, b) = max, fmaximum(a, b) = maximum, fmaximum_num(a, b) = max, fmin(a, b) = min,
        fminimum(a, b) = minimum, fminimum_num(a, b) = min, fmod(a, b) = rem, hypot(a, b), j0(a),
        j1(a), lgamma(a), log(a) = ln, log10(a), log1p(a) = ln_1p, log2(a),
        nextafter(a, b) = next_after, pow(a, b) = powf, remainder(a, b), rint(a) = round_ties_even,
        round(a), roundeven(a) = round_ties_even, sin(a), sinh(a), sqrt(a), tan(a), tanh(a),
        tgamma(a) = gamma, trunc(a), y0(a), y1(a),
    }
    functions! { errors, f32, libm:
        erff(a) = erf, logf(a) = ln, powf(a, b), tanhf(a) = tanh, fmaximum_numf(a, b) = max,
    }
    check_with_integer!(errors, "ldexp", x, n, [x, n] => libm::ldexp(x, n));
    check_with_integer!(errors, "ldexp", x, n, [x, n] => libm::scalbn(x, n));
    check_with_integer!(errors, "jn", x, n, [n, x] => libm::jn(n, x));
    check_with_integer!(errors, "yn", x, n, [n, x] => libm::yn(n, x));
    assert!(errors.is_empty(), "\n{}", errors.join("\n"));
}

#[test]
fn paladium_math_functions() {
    let mut errors = Vec::new();
    functions! { errors, f64, math:
        relu(a), sigmoid(a), softplus(a), erf(a), erfc(a), normal_cdf(a), gamma(a), lgamma(a),
        digamma(a), ln_beta(a, b),
    }
    assert!(errors.is_empty(), "\n{}", errors.join("\n"));
}
