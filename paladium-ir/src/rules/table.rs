//! The rows. Each reads `Variant: result = name(arguments) => [one partial an argument], facts`.
//!
//! A partial is written so that it stays accurate wherever its true value is a normal float. Where
//! the textbook formula would cancel or overflow, it is a row of its own, under "Slopes".

use std::f64::consts::{FRAC_2_SQRT_PI, LN_2, LN_10, LOG2_E, LOG10_E, PI, SQRT_2};

use super::Fact::{Costly, Equals, Libm, Method, Slope};
use super::notation::{Name, float, pred, rules, square};
use super::{Parameter, Row, Term};

const FRAC_1_SQRT_2PI: f64 = FRAC_2_SQRT_PI * SQRT_2 / 4.0;

rules! {
    // Arithmetic.

    Add: y = add(a, b) => [1.0, 1.0];
    Sub: y = sub(a, b) => [1.0, -1.0];
    Mul: y = mul(a, b) => [b, a];
    /// Dividing `y` by `b` avoids `b * b`, which underflows.
    Div: y = div(a, b) => [recip(b), -quotient(y, b)];
    Neg: y = neg(x) => [-1.0];
    /// The chain rule's product: `a * b`, but zero if either factor is zero.
    Chain: y = chain(a, b) => [b, a];
    /// `a / b` in a partial. A sweep that will be repeated if its gradient is not finite computes `a * recip(b)`.
    Quotient: y = quotient(a, b) => [recip(b), -quotient(y, b)], Slope, Equals(a / b);
    Recip: y = recip(x) => [-(y * y)], Method, Equals(1.0 / x);
    MulAdd: y = mul_add(a, b, c) => [b, a, 1.0], Method, Libm(&["fma"]), Equals(a * b + c);
    Midpoint: y = midpoint(a, b) => [0.5, 0.5], Method, Equals((a + b) / 2.0);
    ToDegrees: y = to_degrees(x) => [180.0 / PI], Method;
    ToRadians: y = to_radians(x) => [PI / 180.0], Method;
    Ldexp: y = ldexp(x, n: i32) => [ldexp(1.0, n), 0.0], Libm(&["ldexp", "scalbn"]);

    // Remainders. The quotient is recovered from `y`, since `a / b` can round across an integer.

    Rem: y = rem(a, b) => [1.0, -round((a - y) / b)], Costly, Libm(&["fmod"]);
    RemEuclid: y = rem_euclid(a, b) => [1.0, -round((a - y) / b)], Costly, Method;
    Remainder: y = remainder(a, b) => [1.0, -round((a - y) / b)], Costly, Libm(&["remainder"]);
    DivEuclid: y = div_euclid(a, b) => [0.0, 0.0], Costly, Method;

    // Rounding.

    Floor: y = floor(x) => [0.0], Method, Libm(&["floor"]);
    Ceil: y = ceil(x) => [0.0], Method, Libm(&["ceil"]);
    Round: y = round(x) => [0.0], Method, Libm(&["round"]);
    RoundTiesEven: y = round_ties_even(x) => [0.0], Method, Libm(&["rint", "roundeven"]);
    Trunc: y = trunc(x) => [0.0], Method, Libm(&["trunc"]);
    Fract: y = fract(x) => [1.0], Method;
    NextUp: y = next_up(x) => [1.0], Method;
    NextDown: y = next_down(x) => [1.0], Method;
    NextAfter: y = next_after(x, toward) => [1.0, 0.0], Libm(&["nextafter"]);

    // Kinks.

    Abs: y = abs(x) => [sign(x)], Method, Libm(&["fabs"]);
    Signum: y = signum(x) => [0.0], Method;
    Copysign: y = copysign(x, s) => [sign(x) * copysign(1.0, s), 0.0], Method, Libm(&["copysign"]);
    Max: y = max(a, b) => [max_weight(a, b), max_weight(b, a)],
        Method, Libm(&["fmax", "fmaximum_num"]);
    Min: y = min(a, b) => [min_weight(a, b), min_weight(b, a)],
        Method, Libm(&["fmin", "fminimum_num"]);
    /// Unlike `max` it returns a NaN operand: it takes whichever one `min` would leave.
    Maximum: y = maximum(a, b) => [min_weight(b, a), min_weight(a, b)], Libm(&["fmaximum"]);
    /// Unlike `min` it returns a NaN operand: it takes whichever one `max` would leave.
    Minimum: y = minimum(a, b) => [max_weight(b, a), max_weight(a, b)], Libm(&["fminimum"]);
    Clamp: y = clamp(x, low, high)
        => [1.0 - greater(low, x) - greater(x, high), greater(low, x), greater(x, high)], Method;
    /// The positive part of `a - b`.
    AbsSub: y = abs_sub(a, b) => [greater(a, b), -greater(a, b)], Method, Libm(&["fdim"]);
    Relu: y = relu(x) => [greater(x, 0.0)];

    // Powers and roots.

    /// Adding zero turns the root of `-0.0` into `0.0`, so that the slope there is `+inf`.
    Sqrt: y = sqrt(x) => [0.5 / (y + 0.0)], Method, Libm(&["sqrt"]), Equals(powf(x, 0.5));
    Cbrt: y = cbrt(x) => [recip(3.0 * (y * y))], Costly, Method, Libm(&["cbrt"]);
    Powi: y = powi(x, n: i32) => [chain(float(n), powi(x, pred(n))), 0.0],
        Method, Equals(powf(x, float(n)));
    Powf: y = powf(x, p) => [powf_slope(x, p, y), chain(y, ln(x))], Costly, Method, Libm(&["pow"]);
    Hypot: y = hypot(a, b) => [hypot_slope(a, b, y), hypot_slope(b, a, y)],
        Costly, Method, Libm(&["hypot"]), Equals(sqrt(a * a + b * b));

    // Exponentials and logarithms.

    Exp: y = exp(x) => [y], Costly, Method, Libm(&["exp"]);
    Exp2: y = exp2(x) => [LN_2 * y], Costly, Method, Libm(&["exp2"]), Equals(powf(2.0, x));
    Exp10: y = exp10(x) => [LN_10 * y], Costly, Libm(&["exp10"]), Equals(powf(10.0, x));
    /// `y + 1` would cancel for negative `x`.
    ExpM1: y = exp_m1(x) => [exp(x)], Costly, Method, Libm(&["expm1"]), Equals(exp(x) - 1.0);
    Ln: y = ln(x) => [recip(x)], Costly, Method, Libm(&["log"]);
    Ln1p: y = ln_1p(x) => [recip(1.0 + x)], Costly, Method, Libm(&["log1p"]), Equals(ln(1.0 + x));
    Log2: y = log2(x) => [LOG2_E / x], Costly, Method, Libm(&["log2"]), Equals(log(x, 2.0));
    Log10: y = log10(x) => [LOG10_E / x], Costly, Method, Libm(&["log10"]), Equals(log(x, 10.0));
    Log: y = log(x, base) => [recip(ln(base)) / x, -(y / ln(base) / base)],
        Costly, Method, Equals(ln(x) / ln(base));
    Sigmoid: y = sigmoid(x) => [sigmoid_slope(x, y)], Costly, Equals(1.0 / (1.0 + exp(-x)));
    Softplus: y = softplus(x) => [sigmoid(x)], Costly, Equals(ln(1.0 + exp(x)));

    // Circular functions. `(1 - x) * (1 + x)` keeps the digits that `1 - x * x` loses near 1.

    Sin: y = sin(x) => [cos(x)], Costly, Method, Libm(&["sin"]);
    Cos: y = cos(x) => [-sin(x)], Costly, Method, Libm(&["cos"]);
    Tan: y = tan(x) => [1.0 + y * y], Costly, Method, Libm(&["tan"]), Equals(sin(x) / cos(x));
    Asin: y = asin(x) => [recip(sqrt((1.0 - x) * (1.0 + x)))],
        Costly, Method, Libm(&["asin"]), Equals(2.0 * atan(x / (1.0 + sqrt(1.0 - x * x))));
    Acos: y = acos(x) => [-recip(sqrt((1.0 - x) * (1.0 + x)))],
        Costly, Method, Libm(&["acos"]), Equals(2.0 * atan(1.0) - asin(x));
    Atan: y = atan(x) => [recip(1.0 + x * x)], Costly, Method, Libm(&["atan"]);
    Atan2: y = atan2(a, b) => [atan2_slope(b, a), -atan2_slope(a, b)],
        Costly, Method, Libm(&["atan2"]);

    // Hyperbolic functions.

    Sinh: y = sinh(x) => [cosh(x)],
        Costly, Method, Libm(&["sinh"]), Equals((exp(x) - exp(-x)) / 2.0);
    Cosh: y = cosh(x) => [sinh(x)],
        Costly, Method, Libm(&["cosh"]), Equals((exp(x) + exp(-x)) / 2.0);
    Tanh: y = tanh(x) => [tanh_slope(x, y)],
        Costly, Method, Libm(&["tanh"]), Equals(sinh(x) / cosh(x));
    Asinh: y = asinh(x) => [asinh_slope(x)],
        Costly, Method, Libm(&["asinh"]), Equals(ln(x + sqrt(x * x + 1.0)));
    Acosh: y = acosh(x) => [recip(sqrt(x - 1.0) * sqrt(x + 1.0))],
        Costly, Method, Libm(&["acosh"]), Equals(ln(x + sqrt(x * x - 1.0)));
    Atanh: y = atanh(x) => [recip((1.0 - x) * (1.0 + x))],
        Costly, Method, Libm(&["atanh"]), Equals(ln((1.0 + x) / (1.0 - x)) / 2.0);

    // Special functions.

    Erf: y = erf(x) => [FRAC_2_SQRT_PI * exp(-(x * x))], Costly, Libm(&["erf"]);
    Erfc: y = erfc(x) => [-FRAC_2_SQRT_PI * exp(-(x * x))], Costly, Libm(&["erfc"]);
    NormalCdf: y = normal_cdf(x) => [FRAC_1_SQRT_2PI * exp(-0.5 * (x * x))], Costly;
    Gamma: y = gamma(x) => [y * digamma(x)], Costly, Libm(&["tgamma"]);
    Lgamma: y = lgamma(x) => [digamma(x)], Costly, Libm(&["lgamma"]);
    Digamma: y = digamma(x) => [polygamma(1.0, x)], Costly;
    LnBeta: y = ln_beta(a, b) => [ln_beta_slope(a, b), ln_beta_slope(b, a)], Costly;
    J0: y = j0(x) => [-j1(x)], Costly, Libm(&["j0"]);
    J1: y = j1(x) => [0.5 * (j0(x) - bessel_j(2.0, x))], Costly, Libm(&["j1"]);
    Jn: y = jn(n: i32, x)
        => [0.0, 0.5 * (bessel_j(float(n) - 1.0, x) - bessel_j(float(n) + 1.0, x))],
        Costly, Libm(&["jn"]);
    Y0: y = y0(x) => [-y1(x)], Costly, Libm(&["y0"]);
    Y1: y = y1(x) => [0.5 * (y0(x) - bessel_y(2.0, x))], Costly, Libm(&["y1"]);
    Yn: y = yn(n: i32, x)
        => [0.0, 0.5 * (bessel_y(float(n) - 1.0, x) - bessel_y(float(n) + 1.0, x))],
        Costly, Libm(&["yn"]);

    // Families that the special functions' derivatives run through. The order `n` is a whole
    // number held in a float, so that a formula can add to it.

    /// The `n`th derivative of `digamma`, for `n >= 1`.
    Polygamma: y = polygamma(n, x) => [0.0, polygamma(n + 1.0, x)], Costly;
    BesselJ: y = bessel_j(n, x) => [0.0, 0.5 * (bessel_j(n - 1.0, x) - bessel_j(n + 1.0, x))],
        Costly;
    BesselY: y = bessel_y(n, x) => [0.0, 0.5 * (bessel_y(n - 1.0, x) - bessel_y(n + 1.0, x))],
        Costly;

    // Steps, which are the slopes of the kinks.

    /// -1, 0 or 1.
    Sign: y = sign(x) => [0.0];
    /// 1 if `a > b`, and otherwise 0.
    Greater: y = greater(a, b) => [0.0, 0.0];
    /// 1 if `max(a, b)` is `a`, 0 if it is `b`, and a half at a tie.
    MaxWeight: y = max_weight(a, b) => [0.0, 0.0];
    /// 1 if `min(a, b)` is `a`, 0 if it is `b`, and a half at a tie.
    MinWeight: y = min_weight(a, b) => [0.0, 0.0];

    // Slopes. The argument `f` must be the function's own value at the other arguments. It only
    // saves work, so its partial is zero and the other partials are total derivatives.

    TanhSlope: y = tanh_slope(x, f) => [-2.0 * f * y, 0.0], Slope, Equals(square(recip(cosh(x))));
    SigmoidSlope: y = sigmoid_slope(x, f) => [-(y * tanh(0.5 * x)), 0.0],
        Slope, Equals(f * sigmoid(-x));
    PowfSlope: y = powf_slope(x, p, f) => [
        chain(p, powf_slope(x, p - 1.0, powf(x, p - 1.0))),
        powf(x, p - 1.0) + chain(y, ln(x)),
        0.0
    ], Slope, Equals(chain(p, powf(x, p - 1.0)));
    /// Zero at the origin.
    HypotSlope: y = hypot_slope(a, b, f) => [
        chain(square(hypot_slope(b, a, f)), recip(f)),
        -chain(y * hypot_slope(b, a, f), recip(f)),
        0.0
    ], Slope, Equals(chain(a, recip(f)));
    /// `a / (a² + b²)`, and zero at the origin.
    Atan2Slope: y = atan2_slope(a, b) => [
        (atan2_slope(b, a) - y) * (atan2_slope(b, a) + y),
        -2.0 * y * atan2_slope(b, a)
    ], Slope, Equals(chain(chain(a, recip(hypot(a, b))), recip(hypot(a, b))));
    AsinhSlope: y = asinh_slope(x) => [-(x * y * y * y)], Slope, Equals(recip(hypot(1.0, x)));
    /// `digamma(a) - digamma(a + b)`, which would cancel when `b` is much smaller than `a`.
    LnBetaSlope: y = ln_beta_slope(a, b)
        => [polygamma(1.0, a) - polygamma(1.0, a + b), -polygamma(1.0, a + b)], Costly;
}
