//! The elementary functions of `fast_math`, with no branches and no tables.
//!
//! Each reduces its argument to a short interval, and evaluates a polynomial there. It only takes ordinary items,
//! and leaves subnormals, huge arguments, infinities and NaN to `std`. An `f32` is computed as an `f64`,
//! with fewer terms. No step needs `mul_add` to be fused.

use core::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI, LOG2_E};

use super::vector::Doubles;

/// Coefficients from the constant one up. Each polynomial interpolates its function at Chebyshev's nodes.
pub struct Series {
    /// `(exp(r) - 1 - r) / r²`, for `|r|` up to `ln(2) / 2`.
    exp: &'static [f64],
    /// `(2 atanh(s) / s - 2) / s²` in `s²`, for `|s|` up to `3 - 2√2`.
    ln: &'static [f64],
    /// `(sin(r) / r - 1) / r²` in `r²`, for `|r|` up to `π / 4`.
    sin: &'static [f64],
    /// `(cos(r) - 1 + r² / 2) / r⁴` in `r²`, likewise.
    cos: &'static [f64],
}

/// Enough terms for an `f64`.
#[rustfmt::skip]
pub const DOUBLE: Series = Series {
    exp: &[
        0.5000000000000001, 0.16666666666666669, 0.041666666666624094, 0.00833333333333006, 0.0013888888917230724,
        0.00019841269863066696, 2.4801521269532122e-5, 2.7557268439678e-6, 2.7620101012098e-7, 2.5100395159429243e-8,
    ],
    ln: &[
        0.6666666666666666, 0.4000000000000088, 0.28571428570803614, 0.22222222391713917, 0.18181795640132906,
        0.15386239702814658, 0.13268773138656886, 0.13086626147840102,
    ],
    sin: &[
        -0.16666666666666666, 0.008333333333330948, -0.00019841269836756774, 2.7557316101617874e-6,
        -2.505113165023518e-8, 1.5918115263265974e-10,
    ],
    cos: &[
        0.041666666666666664, -0.0013888888888887398, 2.480158729876456e-5, -2.7557317271145144e-7,
        2.087614614655861e-9, -1.1382623647474604e-11,
    ],
};

/// Enough terms for an `f32`.
#[rustfmt::skip]
pub const SINGLE: Series = Series {
    exp: &[
        0.5000000013473895, 0.1666666668163221, 0.041666464844507485, 0.00833331091651024, 0.0013933658961533572,
        0.00019891000780597316,
    ],
    ln: &[0.6666666655449709, 0.40000121839806124, 0.28550820815960665, 0.23330467216303835],
    sin: &[-0.16666666663854168, 0.008333331874273714, -0.000198400864995936, 2.7249895230611676e-6],
    cos: &[0.041666664658901405, -0.0013888302919113633, 2.4547916853691016e-5],
};

/// `ln(2)` and `π / 2` as sums. All parts but the last have 32 bits, so their products with a small integer are exact.
const LN_2: [f64; 2] = [0.6931471803691238, 1.9082149292705877e-10];
const HALF_PI: [f64; 3] = [1.5707963267341256, 6.077100506303966e-11, 2.0222662487959506e-21];

/// Adding this rounds a small number to an integer, which the sum has in its lowest bits.
const ROUNDER: f64 = (3u64 << 51) as f64;
const FRACTION_BITS: i32 = 52;
const EXPONENT_BIAS: f64 = 1023.0;

/// `exp` is a normal number up to here, on both sides.
const LARGEST_EXPONENT: f64 = 708.0;
/// The largest angle whose count of right angles is small enough.
const LARGEST_ANGLE: f64 = (1 << 20) as f64;
/// `powf` multiplies the error of `ln` by the logarithm of its result, which may be this large.
const LARGEST_POWER: f64 = 32.0;
/// From here on, `tanh` rounds to 1.
const SATURATION: f64 = 20.0;

/// A result, and whether every item was ordinary. If not, the result means nothing.
///
/// It is computed either way, so that the optimiser can share the work of two functions of one argument.
pub type Attempt<V> = (V, bool);

/// `e^x`.
#[inline(always)]
pub fn exp<V: Doubles>(series: &Series, [x]: [V; 1]) -> Attempt<V> {
    (power_of_e(series, x, None), is_within(x, LARGEST_EXPONENT))
}

/// The natural logarithm.
#[inline(always)]
pub fn ln<V: Doubles>(series: &Series, [x]: [V; 1]) -> Attempt<V> {
    (Logarithm::of(series, x).sum(), is_positive(x))
}

/// The sine.
#[inline(always)]
pub fn sin<V: Doubles>(series: &Series, [x]: [V; 1]) -> Attempt<V> {
    (turned_sine(series, abs(x), 0).xor(sign(x)), is_within(x, LARGEST_ANGLE))
}

/// The cosine.
#[inline(always)]
pub fn cos<V: Doubles>(series: &Series, [x]: [V; 1]) -> Attempt<V> {
    (turned_sine(series, abs(x), 1), is_within(x, LARGEST_ANGLE))
}

/// The hyperbolic tangent, as `m / (m + 2)` where `m = e^(2x) - 1`.
#[inline(always)]
pub fn tanh<V: Doubles>(series: &Series, [x]: [V; 1]) -> Attempt<V> {
    let size = (abs(x) - x.splat(SATURATION)).if_negative(abs(x), x.splat(SATURATION));
    let (scale, excess) = split_power_of_e(series, size + size, None);
    let m = scale.mul_add(excess, scale - x.splat(1.0));
    ((m / (m + x.splat(2.0))).xor(sign(x)), is_within(x, f64::INFINITY))
}

/// `1 / (1 + e^-x)`.
#[inline(always)]
pub fn sigmoid<V: Doubles>(series: &Series, [x]: [V; 1]) -> Attempt<V> {
    let (power, is_ordinary) = exp(series, [-x]);
    (x.splat(1.0) / (x.splat(1.0) + power), is_ordinary)
}

/// `ln(1 + e^x)`. What is rounded off the sum is added back, to first order.
#[inline(always)]
pub fn softplus<V: Doubles>(series: &Series, [x]: [V; 1]) -> Attempt<V> {
    let (one, (small, is_ordinary)) = (x.splat(1.0), exp(series, [-abs(x)]));
    let sum = one + small;
    let excess = Logarithm::of(series, sum).sum() + (small - (sum - one)) / sum;
    (x.if_negative(x.splat(0.0), x) + excess, is_ordinary)
}

/// `x^p`, as `e^(p ln x)` with the exponent in two parts.
#[inline(always)]
pub fn powf<V: Doubles>(series: &Series, [x, p]: [V; 2]) -> Attempt<V> {
    let ((ln_high, ln_low), (p_high, p_low)) = (Logarithm::of(series, x).parts(), halves(p));
    let (high, low) = (p_high * ln_high, p_low.mul_add(ln_high, p * ln_low));
    (power_of_e(series, high, Some(low)), is_positive(x) & is_within(high + low, LARGEST_POWER))
}

#[inline(always)]
fn is_within<V: Doubles>(x: V, largest: f64) -> bool {
    abs(x).is_at_most(x.splat(largest))
}

/// Whether each item is positive, finite and normal.
#[inline(always)]
fn is_positive<V: Doubles>(x: V) -> bool {
    x.splat(f64::MIN_POSITIVE).is_at_most(x) & x.is_at_most(x.splat(f64::MAX))
}

#[inline(always)]
fn sign<V: Doubles>(x: V) -> V {
    x.and(x.splat(-0.0))
}

#[inline(always)]
fn abs<V: Doubles>(x: V) -> V {
    x.xor(sign(x))
}

/// The leading 26 bits of `x` and the rest. The product of two leading parts is exact.
#[inline(always)]
fn halves<V: Doubles>(x: V) -> (V, V) {
    let high = x.and(x.splat(f64::from_bits(u64::MAX << 27)));
    (high, x - high)
}

/// The even and the odd terms are two chains, which a CPU works on at once.
#[inline(always)]
fn polynomial<V: Doubles>(coefficients: &[f64], x: V) -> V {
    let (square, last) = (x * x, coefficients.len() - 1);
    let mut chains = [x; 2];
    let mut at = last + 1;
    while at > 0 {
        at -= 1;
        let coefficient = x.splat(coefficients[at]);
        chains[at % 2] = if at + 2 > last { coefficient } else { chains[at % 2].mul_add(square, coefficient) };
    }
    chains[1].mul_add(x, chains[0])
}

/// `e^(x + tail)`, where `tail` is tiny.
#[inline(always)]
fn power_of_e<V: Doubles>(series: &Series, x: V, tail: Option<V>) -> V {
    let (scale, excess) = split_power_of_e(series, x, tail);
    scale * (x.splat(1.0) + excess)
}

/// The same, as a power of two and the `excess` in its factor `1 + excess`.
#[inline(always)]
fn split_power_of_e<V: Doubles>(series: &Series, x: V, tail: Option<V>) -> (V, V) {
    let rounder = x.splat(ROUNDER + EXPONENT_BIAS);
    let rounded = x.mul_add(x.splat(LOG2_E), rounder);
    let n = rounded - rounder;
    let high = n.mul_add(x.splat(-LN_2[0]), x);
    let r = match tail {
        Some(tail) => high + n.mul_add(x.splat(-LN_2[1]), tail),
        None => n.mul_add(x.splat(-LN_2[1]), high),
    };
    (rounded.shift_left(FRACTION_BITS), (r * r).mul_add(polynomial(series.exp, r), r))
}

/// `sin(x + turns π / 2)`. The sine and the cosine of one angle share all but their last steps.
#[inline(always)]
fn turned_sine<V: Doubles>(series: &Series, x: V, turns: u64) -> V {
    let rounded = x.mul_add(x.splat(FRAC_2_PI), x.splat(ROUNDER));
    let n = rounded - x.splat(ROUNDER);
    let r = n.mul_add(x.splat(-HALF_PI[0]), x);
    let r = n.mul_add(x.splat(-HALF_PI[1]), r);
    let r = n.mul_add(x.splat(-HALF_PI[2]), r);
    let square = r * r;
    let sine = (r * square).mul_add(polynomial(series.sin, square), r);
    let cosine = square.mul_add(square.mul_add(polynomial(series.cos, square), x.splat(-0.5)), x.splat(1.0));
    let quadrant = rounded.add_bits(x.splat(f64::from_bits(turns)));
    quadrant.shift_left(63).if_negative(cosine, sine).xor(sign(quadrant.shift_left(62)))
}

/// `ln(2^exponent (1 + f))`, which is `exponent ln(2) + s (2 + rest)` where `s = f / (2 + f)`.
struct Logarithm<V> {
    exponent: V,
    f: V,
    s: V,
    rest: V,
}

impl<V: Doubles> Logarithm<V> {
    /// Splits `x` so that `1 + f` is within a factor of `√2` of 1.
    #[inline(always)]
    fn of(series: &Series, x: V) -> Self {
        let carried = x.add_bits(x.splat(f64::from_bits(1f64.to_bits() - FRAC_1_SQRT_2.to_bits())));
        let exponent = carried.shift_right(FRACTION_BITS).add_bits(x.splat(ROUNDER)) - x.splat(ROUNDER + EXPONENT_BIAS);
        let fraction = carried.and(x.splat(f64::from_bits((1 << FRACTION_BITS) - 1)));
        let f = fraction.add_bits(x.splat(FRAC_1_SQRT_2)) - x.splat(1.0);
        let s = f / (f + x.splat(2.0));
        Logarithm { exponent, f, s, rest: s * s * polynomial(series.ln, s * s) }
    }

    /// `2s` is written as `f - sf`, whose larger part is exact.
    #[inline(always)]
    fn sum(self) -> V {
        let Logarithm { exponent, f, s, rest } = self;
        exponent.mul_add(f.splat(LN_2[0]), f + s.mul_add(rest - f, exponent * f.splat(LN_2[1])))
    }

    /// The sum as its leading 26 bits and the rest, which together have more than an `f64`'s.
    #[inline(always)]
    fn parts(self) -> (V, V) {
        let Logarithm { exponent, f, s, rest } = self;
        let ((f_high, f_low), (s_high, _)) = (halves(f), halves(s));
        let s_low = (f - (s_high + s_high) - s_high * f_high - s_high * f_low) / (f + f.splat(2.0));
        let (large, middle) = (exponent * f.splat(LN_2[0]), s_high + s_high);
        let small = s.mul_add(rest, exponent.mul_add(f.splat(LN_2[1]), s_low + s_low));
        let (high, _) = halves(large + middle + small);
        (high, large - high + middle + small)
    }
}
