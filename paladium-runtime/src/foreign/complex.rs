//! `num-complex`. The tangent of a complex number is another, whose parts are those of its parts.
//!
//! Where a function is holomorphic, with the derivative `slope`, a dot is multiplied by that and an adjoint by its
//! conjugate.

use num_complex::Complex;

use super::prelude::*;

/// The shape of a complex number.
pub enum C {}

impl Fixed for C {
    type Form<S: Scalar> = Complex<S>;
    const LEN: usize = 2;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn float<S: Scalar>(z: &Complex<S>, at: usize) -> S {
        [z.re, z.im][at]
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn build<S: Scalar>(mut float: impl FnMut(usize) -> S) -> Complex<S> {
        Complex::new(float(0), float(1))
    }
}

forms!([T: Scalar] Complex<T> => Complex<T>: |z| *z, |z| z;);
fixed_type!([T: Scalar] Complex<T>: C, of T, with Complex<T>);
fixed_tangent!([T: Scalar] Complex<T>: C, of T);
fields!([T] Complex<T>, |z| re: T, im: T);
scaling!([T: Scalar] Complex<T>);
summand!([T: Scalar] Complex<T>);
operator!([] crate::generated::Convert, f32, () => Complex<f32>, of f32);
operator!([] crate::generated::Convert, f64, () => Complex<f64>, of f64);

names!([] C {
    Makes: new = gather, from_polar, cis;
    ByRef: conj, inv = recip, norm_sqr, l1_norm, scale = mul, unscale = div, powi, powu, re = gather, im;
    ByValue: norm, abs = norm, arg, to_polar, recip, finv = recip, fdiv = div, exp, exp2, expf, ln, log, log2, log10,
        sqrt, cbrt, powf, powc, sin, cos, tan, asin, acos, atan, sinh, cosh, tanh, asinh, acosh, atanh;
});

/// `a * b` in the chain rule.
#[cfg_attr(not(debug_assertions), inline(always))]
fn chain<S: Scalar>(mode: impl Mode, a: Complex<S>, b: Complex<S>) -> Complex<S> {
    Complex::new(mode.chain(a.re, b.re) - mode.chain(a.im, b.im), mode.chain(a.re, b.im) + mode.chain(a.im, b.re))
}

/// `1 / z`, without overflow.
#[cfg_attr(not(debug_assertions), inline(always))]
fn recip<S: Scalar>(z: Complex<S>) -> Complex<S> {
    let square = z.norm_sqr();
    match square.is_normal() {
        true => z.conj() / square,
        false if z.re.is_infinite() || z.im.is_infinite() => real(S::zero()),
        false => z.finv(),
    }
}

/// A real number as a complex one.
#[cfg_attr(not(debug_assertions), inline(always))]
fn real<S: Scalar>(re: S) -> Complex<S> {
    Complex::new(re, S::zero())
}

/// The derivative of `z^power` in `z`, given that power `y`.
#[cfg_attr(not(debug_assertions), inline(always))]
fn power_slope<S: Scalar>(z: Complex<S>, power: Complex<S>, y: Complex<S>) -> Complex<S> {
    if z != real(S::zero()) {
        return power * y * recip(z);
    }
    // At the origin, the powers 0, 1 and 2 are all that have a first or a second derivative other than zero.
    match power.re {
        _ if power == real(S::zero()) || power == real(S::one()) => power,
        _ if power == real(lit(2.0)) => z + z,
        re if re > S::one() => real(S::zero()),
        _ => real(S::infinity()),
    }
}

/// `y * ln(z)`, which is the derivative of `y = z^power` in `power`. At the origin, where `y` stays zero, it is zero.
#[cfg_attr(not(debug_assertions), inline(always))]
fn exponent_slope<S: Scalar>(z: Complex<S>, y: Complex<S>) -> Complex<S> {
    if z == real(S::zero()) { z } else { y * z.ln() }
}

/// A shape that is a part of the complex plane.
trait InPlane: Shape {
    /// A dot as a complex number.
    fn embed<S: Scalar>(dot: View<Self, S>) -> Complex<S>;

    /// What of a complex adjoint lies in it.
    fn project<S: Scalar>(adjoint: Complex<S>) -> Owned<Self, S>;
}

macro_rules! in_plane {
    ($([$($generics:tt)*] $shape:ty: |$dot:pat_param| $embed:expr, |$adjoint:pat_param| $project:expr;)*) => {$(
        impl<$($generics)*> InPlane for $shape {
            #[cfg_attr(not(debug_assertions), inline(always))]
            fn embed<S: Scalar>($dot: View<Self, S>) -> Complex<S> {
                $embed
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn project<S: Scalar>($adjoint: Complex<S>) -> Owned<Self, S> {
                $project
            }
        }
    )*};
}
in_plane! {
    [] C: |dot| dot, |adjoint| adjoint;
    [] Number: |dot| real(dot), |adjoint| adjoint.re;
    [P: Setting] Passive<P>: |_| real(S::zero()), |_| None;
}

/// Rules from a function's derivative in each argument.
macro_rules! holomorphic {
    (|$y:ident| $($name:ident($($arg:ident $dot:ident: $shape:ty = $slope:expr),*) reads $what:ident;)*) => {
        rules! { |mode, $y, dy| $(
            #[reads($what)]
            $name($($arg: $shape),*) -> C {
                dot($($dot),*) = <C as Shape>::empty::<S>() $(+ chain(mode, <$shape>::embed::<S>($dot), $slope))*;
                terms = $(<$shape>::project::<S>(chain(mode, dy, Complex::conj(&$slope)))),*;
            }
        )*}
    };
}

holomorphic! { |y|
    mul(z dz: C = w, w dw: C = z) reads ARGUMENTS;
    div(z dz: C = recip(w), w dw: C = -(z * recip(w)) * recip(w)) reads ARGUMENTS;
    div(x dx: Number = recip(w), w dw: C = -(recip(w) * x) * recip(w)) reads ARGUMENTS;
    recip(z dz: C = -recip(z) * recip(z)) reads ARGUMENTS;

    exp(z dz: C = y) reads RESULT;
    exp2(z dz: C = y * lit::<S>(core::f64::consts::LN_2)) reads RESULT;
    expf(z dz: C = exponent_slope(real(base), y), base dbase: Number = power_slope(real(base), z, y)) reads BOTH;
    ln(z dz: C = recip(z)) reads ARGUMENTS;
    log2(z dz: C = recip(z) * lit::<S>(core::f64::consts::LOG2_E)) reads ARGUMENTS;
    log10(z dz: C = recip(z) * lit::<S>(core::f64::consts::LOG10_E)) reads ARGUMENTS;
    sqrt(z dz: C = if y == real(S::zero()) { real(S::infinity()) } else { recip(y + y) }) reads RESULT;
    cbrt(z dz: C = if y == real(S::zero()) { real(S::infinity()) } else { recip(y * y * lit::<S>(3.0)) }) reads RESULT;
    powi(
        z dz: C = if n == 0 { real(S::zero()) } else { Complex::powi(&z, n.saturating_sub(1)) * lit::<S>(n.into()) },
        n dn: Passive<i32> = real(S::zero())
    ) reads ARGUMENTS;
    powu(z dz: C = z.powu(n.saturating_sub(1)) * lit::<S>(n.into()), n dn: Passive<u32> = real(S::zero())) reads ARGUMENTS;
    powf(z dz: C = power_slope(z, real(p), y), p dp: Number = exponent_slope(z, y)) reads BOTH;
    powc(z dz: C = power_slope(z, p, y), p dp: C = exponent_slope(z, y)) reads BOTH;

    sin(z dz: C = z.cos()) reads ARGUMENTS;
    cos(z dz: C = -z.sin()) reads ARGUMENTS;
    tan(z dz: C = recip(z.cos()) * recip(z.cos())) reads ARGUMENTS;
    sinh(z dz: C = z.cosh()) reads ARGUMENTS;
    cosh(z dz: C = z.sinh()) reads ARGUMENTS;
    tanh(z dz: C = recip(z.cosh()) * recip(z.cosh())) reads ARGUMENTS;
    // These hold on whichever side of a cut the result lies.
    asin(z dz: C = recip(y.cos())) reads RESULT;
    acos(z dz: C = -recip(y.sin())) reads RESULT;
    asinh(z dz: C = recip(y.cosh())) reads RESULT;
    acosh(z dz: C = recip(y.sinh())) reads RESULT;
    atan(z dz: C = recip(z * z + S::one())) reads ARGUMENTS;
    atanh(z dz: C = -recip(z * z - S::one())) reads ARGUMENTS;
}

rules! { |mode, y, dy|
    from(x: Number, none: ()) -> C { linear = real(x); adjoints = (dy.re, ()); }
    neg(z: C, none: ()) -> C { linear = -z; adjoints = (-dy, ()); }
    conj(z: C) -> C { linear = z.conj(); adjoints = dy.conj(); }
    im(z: C) -> Number { linear = z.im; }
    add(z: C, w: C) -> C { linear = z + w; adjoints = (dy, dy); }
    add(z: C, x: Number) -> C { linear = z + x; adjoints = (dy, dy.re); }
    add(x: Number, z: C) -> C { linear = z + x; adjoints = (dy.re, dy); }
    sub(z: C, w: C) -> C { linear = z - w; adjoints = (dy, -dy); }
    sub(z: C, x: Number) -> C { linear = z - x; adjoints = (dy, -dy.re); }
    sub(x: Number, z: C) -> C { linear = -z + x; adjoints = (dy.re, -dy); }
    mul(z: C, x: Number) -> C { value = z * x; adjoints = (dy * x, (dy * z.conj()).re); }
    mul(x: Number, z: C) -> C { value = z * x; adjoints = ((dy * z.conj()).re, dy * x); }
    div(z: C, x: Number) -> C { value = z / x; adjoints = (dy / x, -(dy * (z / x).conj()).re / x); }

    norm_sqr(z: C) -> Number { value = z.norm_sqr(); adjoints = z * (dy + dy); }
    norm(z: C) -> Number { value = z.norm(); adjoints = z / z.norm() * dy; }
    l1_norm(z: C) -> Number { value = z.re.abs() + z.im.abs(); }
    arg(z: C) -> Number { value = z.arg(); adjoints = Complex::<S>::i() * recip(z).conj() * dy; }
    to_polar(z: C) -> (Number, Number) { value = z.to_polar(); }
    cis(angle: Number) -> C { value = Complex::cis(angle); }
    from_polar(length: Number, angle: Number) -> C { value = Complex::from_polar(length, angle); }
    log(z: C, base: Number) -> C { value = Complex::new(z.norm().ln(), z.arg()) / base.ln(); }
}
