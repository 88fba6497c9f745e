//! The function of every row of the rule table, under the row's name. Generated code calls these.
//!
//! A row that is a method of `std` calls that method, so it has the same bits and the same panics.
//! Steps and [`chain`] are written with `|` and `&`, which leaves no branch to stop vectorisation.

use libm::Libm;
#[cfg(feature = "std")]
use paladium_ir::rules::Prim;

#[cfg(not(feature = "std"))]
#[allow(unused_imports, reason = "another crate may bring in `std`")]
use crate::methods::*;
use crate::{Scalar, special};

/// Says where a number type's [`Functions`] are.
///
/// They are not its own methods, since their names would clash with those of `Float`.
pub trait HasFunctions: Sized {
    /// The implementer of every row for this type.
    type PaladiumFunctions: Functions<Self>;
}

/// Implements the rows for `f32` and `f64`.
pub struct Native;

/// Each body is compiled twice, with `F` as `f32` and as `f64`.
macro_rules! functions {
    ($($prim:ident: $name:ident($($arg:ident $(: $integer:ty)?),+) = $body:expr;)*) => {
        /// Every row's function, on `T`.
        pub trait Functions<T> {$(
            #[doc = concat!("See [`Prim::", stringify!($prim), "`].")]
            fn $name($($arg: functions!(@type T $($integer)?)),+) -> T;
        )*}

        functions!(@native f32 $($name($($arg $(: $integer)?),+) = $body;)*);
        functions!(@native f64 $($name($($arg $(: $integer)?),+) = $body;)*);

        $(
            #[doc = concat!("See [`Prim::", stringify!($prim), "`].")]
            #[inline(always)]
            pub fn $name<T: Scalar>($($arg: functions!(@type T $($integer)?)),+) -> T {
                T::PaladiumFunctions::$name($($arg),+)
            }
        )*

        /// Applies a primitive chosen at run time. An integer argument is passed as a float.
        ///
        /// # Panics
        ///
        /// If the number of arguments is not the primitive's arity.
        #[cfg(feature = "std")]
#[inline]
        pub fn apply<T: Scalar>(prim: Prim, args: &[T]) -> T {
            // The match is exhaustive, so a row with no function does not compile.
            match prim {$(
                Prim::$prim => match *args {
                    [$($arg),+] => $name($($arg $(.widened() as $integer)?),+),
                    _ => wrong_arity(prim, args.len()),
                },
            )*}
        }
    };
    (@native $float:ident $($name:ident($($arg:ident $(: $integer:ty)?),+) = $body:expr;)*) => {
        const _: () = {
            type F = $float;

            impl HasFunctions for F {
                type PaladiumFunctions = Native;
            }

            impl Functions<F> for Native {$(
                #[inline(always)]
                fn $name($($arg: functions!(@type F $($integer)?)),+) -> F {
                    $body
                }
            )*}
        };
    };
    (@type $float:ident) => { $float };
    (@type $float:ident $integer:ty) => { $integer };
}

#[cfg(feature = "std")]
#[cold]
fn wrong_arity(prim: Prim, given: usize) -> ! {
    let (name, arity) = (prim.name(), prim.arity());
    panic!("`{name}` takes {arity} arguments, not {given}")
}

/// Calls an `f64` function and rounds its result to `F`.
macro_rules! wide {
    ($function:path, $($arg:expr),+) => {
        F::narrowed($function($($arg.widened()),+))
    };
}

functions! {
    Add: add(a, b) = a + b;
    Sub: sub(a, b) = a - b;
    Mul: mul(a, b) = a * b;
    Div: div(a, b) = a / b;
    Neg: neg(x) = -x;
    Chain: chain(a, b) = {
        let product = a * b;
        if (a == 0.0) | (b == 0.0) { 0.0 } else { product }
    };
    Quotient: quotient(a, b) = a / b;
    Recip: recip(x) = x.recip();
    MulAdd: mul_add(a, b, c) = a.mul_add(b, c);
    Midpoint: midpoint(a, b) = a.midpoint(b);
    ToDegrees: to_degrees(x) = x.to_degrees();
    ToRadians: to_radians(x) = x.to_radians();
    Ldexp: ldexp(x, n: i32) = Libm::<F>::ldexp(x, n);

    Rem: rem(a, b) = a % b;
    RemEuclid: rem_euclid(a, b) = a.rem_euclid(b);
    Remainder: remainder(a, b) = Libm::<F>::remainder(a, b);
    DivEuclid: div_euclid(a, b) = a.div_euclid(b);

    Floor: floor(x) = x.floor();
    Ceil: ceil(x) = x.ceil();
    Round: round(x) = x.round();
    RoundTiesEven: round_ties_even(x) = x.round_ties_even();
    Trunc: trunc(x) = x.trunc();
    Fract: fract(x) = x.fract();
    NextUp: next_up(x) = x.next_up();
    NextDown: next_down(x) = x.next_down();
    NextAfter: next_after(x, toward) = Libm::<F>::nextafter(x, toward);

    Abs: abs(x) = x.abs();
    Signum: signum(x) = x.signum();
    Copysign: copysign(x, s) = x.copysign(s);
    Max: max(a, b) = a.max(b);
    Min: min(a, b) = a.min(b);
    Maximum: maximum(a, b) = wide!(libm::fmaximum, a, b);
    Minimum: minimum(a, b) = wide!(libm::fminimum, a, b);
    Clamp: clamp(x, low, high) = x.clamp(low, high);
    AbsSub: abs_sub(a, b) = num_traits::Float::abs_sub(a, b);
    Relu: relu(x) = if x <= 0.0 { 0.0 } else { x };

    Sqrt: sqrt(x) = x.sqrt();
    Cbrt: cbrt(x) = x.cbrt();
    Powi: powi(x, n: i32) = x.powi(n);
    Powf: powf(x, p) = x.powf(p);
    Hypot: hypot(a, b) = a.hypot(b);

    Exp: exp(x) = x.exp();
    Exp2: exp2(x) = x.exp2();
    Exp10: exp10(x) = Libm::<F>::exp10(x);
    ExpM1: exp_m1(x) = x.exp_m1();
    Ln: ln(x) = x.ln();
    Ln1p: ln_1p(x) = x.ln_1p();
    Log2: log2(x) = x.log2();
    Log10: log10(x) = x.log10();
    Log: log(x, base) = x.log(base);
    Sigmoid: sigmoid(x) = {
        let small = (-x.abs()).exp();
        (if x < 0.0 { small } else { 1.0 }) / (1.0 + small)
    };
    Softplus: softplus(x) = x.max(0.0) + (-x.abs()).exp().ln_1p();

    Sin: sin(x) = x.sin();
    Cos: cos(x) = x.cos();
    Tan: tan(x) = x.tan();
    Asin: asin(x) = x.asin();
    Acos: acos(x) = x.acos();
    Atan: atan(x) = x.atan();
    Atan2: atan2(a, b) = a.atan2(b);

    Sinh: sinh(x) = x.sinh();
    Cosh: cosh(x) = x.cosh();
    Tanh: tanh(x) = x.tanh();
    Asinh: asinh(x) = x.asinh();
    Acosh: acosh(x) = x.acosh();
    Atanh: atanh(x) = x.atanh();

    Erf: erf(x) = Libm::<F>::erf(x);
    Erfc: erfc(x) = Libm::<F>::erfc(x);
    NormalCdf: normal_cdf(x) = wide!(special::normal_cdf, x);
    Gamma: gamma(x) = Libm::<F>::tgamma(x);
    Lgamma: lgamma(x) = Libm::<F>::lgamma(x);
    Digamma: digamma(x) = wide!(special::digamma, x);
    LnBeta: ln_beta(a, b) = wide!(special::ln_beta, a, b);
    J0: j0(x) = wide!(libm::j0, x);
    J1: j1(x) = wide!(libm::j1, x);
    Jn: jn(n: i32, x) = F::narrowed(libm::jn(n, x.widened()));
    Y0: y0(x) = wide!(libm::y0, x);
    Y1: y1(x) = wide!(libm::y1, x);
    Yn: yn(n: i32, x) = F::narrowed(libm::yn(n, x.widened()));

    Polygamma: polygamma(n, x) = F::narrowed(special::polygamma(n as i32, x.widened()));
    BesselJ: bessel_j(n, x) = jn(n as i32, x);
    BesselY: bessel_y(n, x) = yn(n as i32, x);

    Sign: sign(x) = if x.abs() > 0.0 { F::copysign(1.0, x) } else { x };
    Greater: greater(a, b) = if a > b { 1.0 } else { 0.0 };
    MaxWeight: max_weight(a, b) = {
        let otherwise = if a == b { 0.5 } else { 0.0 };
        if (a > b) | (b.is_nan() & !a.is_nan()) { 1.0 } else { otherwise }
    };
    MinWeight: min_weight(a, b) = max_weight(-a, -b);

    // A slope takes the textbook formula while that loses at most six bits.
    TanhSlope: tanh_slope(x, f) = match 1.0 - f * f {
        slope if slope > 1.0 / 64.0 => slope,
        _ => wide!(special::tanh_slope, x),
    };
    SigmoidSlope: sigmoid_slope(x, f) = match 1.0 - f {
        rest if rest > 1.0 / 64.0 => f * rest,
        _ => (-x).exp() * f * f,
    };
    PowfSlope: powf_slope(x, p, f) = match f / x {
        // When `p` is the literal 2, this arm is all that is compiled.
        _ if p == 2.0 => 2.0 * x,
        power if power.is_normal() & f.is_normal() => p * power,
        _ => wide!(special::powf_slope, x, p),
    };
    HypotSlope: hypot_slope(a, b, f) = {
        if f.is_normal() { a / f } else { wide!(special::hypot_slope, a, b) }
    };
    Atan2Slope: atan2_slope(a, b) = match a * a + b * b {
        squares if squares.is_normal() => a / squares,
        _ => wide!(special::atan2_slope, a, b),
    };
    AsinhSlope: asinh_slope(x) = {
        let root = (1.0 + x * x).sqrt();
        (if root == F::INFINITY { x.abs() } else { root }).recip()
    };
    LnBetaSlope: ln_beta_slope(a, b) = -wide!(special::digamma_rise, a, b);
}
