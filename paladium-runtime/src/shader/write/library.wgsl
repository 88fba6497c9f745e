// The rows of the rule table that WGSL lacks, or has with other results than Rust. A driver may take it that no float is
// NaN or infinite, and may reorder arithmetic, so the special cases test bits and no formula relies on a cancellation.

fn pd_same_f32(x: f32) -> f32 { return x; }

fn pd_same_u32(x: u32) -> u32 { return x; }

fn pd_same_i32(x: i32) -> i32 { return x; }

fn pd_from_bits(bits: u32) -> f32 { return bitcast<f32>(bits); }

fn pd_nan() -> f32 { return pd_from_bits(0x7fc00000u); }

fn pd_infinity() -> f32 { return pd_from_bits(0x7f800000u); }

fn pd_magnitude(x: f32) -> u32 { return bitcast<u32>(x) & 0x7fffffffu; }

fn pd_is_nan(x: f32) -> bool { return pd_magnitude(x) > 0x7f800000u; }

fn pd_is_finite(x: f32) -> bool { return pd_magnitude(x) < 0x7f800000u; }

fn pd_is_infinite(x: f32) -> bool { return pd_magnitude(x) == 0x7f800000u; }

fn pd_is_normal(x: f32) -> bool { return pd_magnitude(x) >= 0x00800000u && pd_is_finite(x); }

fn pd_is_sign_negative(x: f32) -> bool { return bitcast<i32>(x) < 0i; }

fn pd_equals(a: f32, b: f32) -> bool { return a == b && !pd_is_nan(a) && !pd_is_nan(b); }

// `x + 0.0`, which a driver would take for `x`.
fn pd_add_zero(x: f32) -> f32 { return select(x, 0.0, pd_magnitude(x) == 0u); }

// The chain rule's product, in which a zero beats an infinity.
fn pd_chain(a: f32, b: f32) -> f32 {
    return select(a * b, 0.0, pd_magnitude(a) == 0u || pd_magnitude(b) == 0u);
}

fn pd_recip(x: f32) -> f32 { return 1.0 / x; }

fn pd_mul_add(a: f32, b: f32, c: f32) -> f32 { return fma(a, b, c); }

fn pd_midpoint(a: f32, b: f32) -> f32 {
    return select(0.5 * (a + b), b + (0.5 * a - 0.5 * b), max(abs(a), abs(b)) > 1e38 && pd_is_finite(a) && pd_is_finite(b));
}

fn pd_to_degrees(x: f32) -> f32 { return x * 57.29578; }

fn pd_to_radians(x: f32) -> f32 { return x * 0.017453292; }

fn pd_copysign(x: f32, s: f32) -> f32 {
    return bitcast<f32>(pd_magnitude(x) | (bitcast<u32>(s) & 0x80000000u));
}

fn pd_ldexp(x: f32, n: i32) -> f32 {
    if (!pd_is_normal(x)) { return x; }
    let exponent = i32(pd_magnitude(x) >> 23u) + max(min(n, 300i), -300i);
    if (exponent >= 255i) { return pd_copysign(pd_infinity(), x); }
    if (exponent <= 0i) { return pd_copysign(0.0, x); }
    return bitcast<f32>((bitcast<u32>(x) & 0x807fffffu) | (u32(exponent) << 23u));
}

// The exact remainder, by long division of the significands.
fn pd_rem(a: f32, b: f32) -> f32 {
    if (!pd_is_finite(a) || pd_is_nan(b) || pd_magnitude(b) < 0x00800000u) { return pd_nan(); }
    if (pd_magnitude(a) < pd_magnitude(b)) { return a; }
    let exponent = pd_magnitude(b) >> 23u;
    let divisor = (pd_magnitude(b) & 0x007fffffu) | 0x00800000u;
    var rest = ((pd_magnitude(a) & 0x007fffffu) | 0x00800000u) % divisor;
    for (var left = (pd_magnitude(a) >> 23u) - exponent; left > 0u; left -= min(left, 8u)) {
        rest = (rest << min(left, 8u)) % divisor;
    }
    return pd_copysign(pd_ldexp(f32(rest), i32(exponent) - 150i), a);
}

fn pd_rem_euclid(a: f32, b: f32) -> f32 {
    let rest = pd_rem(a, b);
    return select(rest, rest + abs(b), rest < 0.0);
}

fn pd_div_euclid(a: f32, b: f32) -> f32 {
    let quotient = trunc(a / b);
    return select(quotient, quotient - pd_copysign(1.0, b), pd_rem(a, b) < 0.0);
}

fn pd_remainder(a: f32, b: f32) -> f32 {
    let rest = abs(pd_rem(a, b));
    let is_odd = abs(pd_rem(a, 2.0 * b)) >= abs(b);
    let is_far = 2.0 * rest > abs(b) || (2.0 * rest == abs(b) && is_odd);
    return select(rest, rest - abs(b), is_far) * pd_copysign(1.0, a);
}

fn pd_fract(x: f32) -> f32 { return select(pd_nan(), x - trunc(x), pd_is_finite(x)); }

// Halves go away from zero.
fn pd_round(x: f32) -> f32 {
    return select(trunc(x), trunc(x) + pd_copysign(1.0, x), abs(x - trunc(x)) >= 0.5);
}

fn pd_next_up(x: f32) -> f32 {
    let bits = bitcast<u32>(x);
    if (pd_is_nan(x) || bits == 0x7f800000u) { return x; }
    return bitcast<f32>(select(select(bits + 1u, bits - 1u, pd_is_sign_negative(x)), 1u, pd_magnitude(x) == 0u));
}

fn pd_next_down(x: f32) -> f32 { return -pd_next_up(-x); }

fn pd_next_after(x: f32, toward: f32) -> f32 {
    if (pd_is_nan(toward) || pd_equals(x, toward)) { return toward; }
    return select(pd_next_down(x), pd_next_up(x), x < toward);
}

fn pd_signum(x: f32) -> f32 { return select(pd_copysign(1.0, x), x, pd_is_nan(x)); }

fn pd_sign(x: f32) -> f32 { return select(pd_signum(x), x, pd_magnitude(x) == 0u); }

fn pd_greater(a: f32, b: f32) -> f32 { return f32(a > b && !pd_is_nan(a) && !pd_is_nan(b)); }

fn pd_max(a: f32, b: f32) -> f32 { return select(select(max(a, b), a, pd_is_nan(b)), b, pd_is_nan(a)); }

fn pd_min(a: f32, b: f32) -> f32 { return select(select(min(a, b), a, pd_is_nan(b)), b, pd_is_nan(a)); }

fn pd_maximum(a: f32, b: f32) -> f32 { return select(select(max(a, b), b, pd_is_nan(b)), a, pd_is_nan(a)); }

fn pd_minimum(a: f32, b: f32) -> f32 { return select(select(min(a, b), b, pd_is_nan(b)), a, pd_is_nan(a)); }

fn pd_clamp(x: f32, low: f32, high: f32) -> f32 { return select(min(max(x, low), high), x, pd_is_nan(x)); }

fn pd_abs_sub(a: f32, b: f32) -> f32 { return select(a - b, 0.0, a <= b && !pd_is_nan(a) && !pd_is_nan(b)); }

fn pd_relu(x: f32) -> f32 { return pd_maximum(x, 0.0); }

// The share of `a` in the slope of `max(a, b)`.
fn pd_max_weight(a: f32, b: f32) -> f32 {
    if (pd_is_nan(a) || pd_is_nan(b)) { return f32(!pd_is_nan(a)); }
    return select(f32(a > b), 0.5, a == b);
}

fn pd_min_weight(a: f32, b: f32) -> f32 { return pd_max_weight(-a, -b); }

// `2 atanh(s)`, which is `ln((1 + s) / (1 - s))`, for `s` up to a third.
fn pd_ln_ratio(s: f32) -> f32 {
    let w = s * s;
    return s * (2.0 + w * (2.0 / 3.0 + w * (0.4 + w * (2.0 / 7.0 + w * (2.0 / 9.0 + w * (2.0 / 11.0 + w * (2.0 / 13.0)))))));
}

// The built-in logarithm has only an absolute error near 1.
fn pd_ln(x: f32) -> f32 {
    if (pd_is_nan(x) || x < 0.0) { return pd_nan(); }
    if (!pd_is_normal(x)) { return select(x, -pd_infinity(), x < 1.0); }
    return select(log(x), pd_ln_ratio((x - 1.0) / (x + 1.0)), x > 0.5 && x < 2.0);
}

fn pd_ln_1p(x: f32) -> f32 { return select(pd_ln(1.0 + x), pd_ln_ratio(x / (2.0 + x)), x > -0.5 && x < 1.0); }

fn pd_log2(x: f32) -> f32 { return select(pd_ln(x) * 1.442695, log2(x), pd_is_normal(x) && x > 0.0 && abs(x - 1.25) >= 0.75); }

fn pd_log10(x: f32) -> f32 { return pd_ln(x) * 0.4342945; }

fn pd_log(x: f32, base: f32) -> f32 { return pd_ln(x) / pd_ln(base); }

fn pd_exp10(x: f32) -> f32 { return exp2(x * 3.321928); }

fn pd_exp_m1(x: f32) -> f32 {
    let tail = 1.0 / 120.0 + x * (1.0 / 720.0 + x * (1.0 / 5040.0 + x * (1.0 / 40320.0)));
    return select(exp(x) - 1.0, x * (1.0 + x * (0.5 + x * (1.0 / 6.0 + x * (1.0 / 24.0 + x * tail)))), abs(x) < 0.5);
}

fn pd_powi(x: f32, n: i32) -> f32 {
    var power = 1.0;
    var square = x;
    for (var left = u32(abs(n)); left > 0u; left /= 2u) {
        power = select(power, power * square, left % 2u == 1u);
        square *= square;
    }
    return select(power, 1.0 / power, n < 0i);
}

fn pd_powf(x: f32, p: f32) -> f32 {
    let is_whole = pd_equals(p, trunc(p));
    if (is_whole && abs(p) <= 4.0) { return pd_powi(x, i32(p)); }
    if (pd_equals(x, 1.0) || (pd_equals(x, -1.0) && pd_is_infinite(p))) { return 1.0; }
    if (pd_is_nan(x) || pd_is_nan(p) || (x < 0.0 && pd_is_finite(x) && !is_whole)) { return pd_nan(); }
    let size = exp2(p * pd_log2(abs(x)));
    return select(size, pd_copysign(size, x), is_whole && 0.5 * p != trunc(0.5 * p));
}

fn pd_powf_slope(x: f32, p: f32, f: f32) -> f32 {
    if (pd_equals(p, 2.0)) { return 2.0 * x; }
    if (pd_is_normal(f / x) && pd_is_normal(f)) { return p * (f / x); }
    return pd_chain(p, pd_powf(x, p - 1.0));
}

fn pd_cbrt(x: f32) -> f32 {
    if (!pd_is_normal(x)) { return x; }
    let rough = pd_copysign(exp2(log2(abs(x)) / 3.0), x);
    return (2.0 * rough + x / (rough * rough)) / 3.0;
}

// `x` over the larger of two magnitudes, where an infinity gives 1.
fn pd_shrunk(x: f32, larger: f32) -> f32 {
    let shift = 127i - i32(pd_magnitude(larger) >> 23u);
    return select(pd_ldexp(x, shift) / pd_ldexp(larger, shift), pd_copysign(1.0, x), pd_is_infinite(x));
}

fn pd_hypot(a: f32, b: f32) -> f32 {
    if (pd_is_infinite(a) || pd_is_infinite(b)) { return pd_infinity(); }
    let shift = 127i - i32(max(pd_magnitude(a), pd_magnitude(b)) >> 23u);
    let u = pd_ldexp(a, shift);
    let v = pd_ldexp(b, shift);
    return pd_ldexp(sqrt(u * u + v * v), -shift);
}

fn pd_hypot_slope(a: f32, b: f32, f: f32) -> f32 {
    if (pd_magnitude(a) == 0u) { return 0.0; }
    let larger = pd_max(abs(a), abs(b));
    return pd_shrunk(a, larger) / pd_hypot(pd_shrunk(a, larger), pd_shrunk(b, larger));
}

fn pd_sigmoid(x: f32) -> f32 {
    let small = exp(-abs(x));
    return select(1.0, small, x < 0.0) / (1.0 + small);
}

fn pd_sigmoid_slope(x: f32, f: f32) -> f32 {
    let small = exp(-abs(x));
    return small / ((1.0 + small) * (1.0 + small));
}

fn pd_softplus(x: f32) -> f32 { return pd_max(x, 0.0) + pd_ln_1p(exp(-abs(x))); }

// The upper word of a product.
fn pd_carry(a: u32, b: u32) -> u32 {
    let middle = (a >> 16u) * (b & 0xffffu) + (((a & 0xffffu) * (b & 0xffffu)) >> 16u);
    return (a >> 16u) * (b >> 16u) + (middle >> 16u) + (((a & 0xffffu) * (b >> 16u) + (middle & 0xffffu)) >> 16u);
}

// The sine and the cosine. The built-in ones are coarse, and only meant for angles up to pi. Here the significand is
// multiplied by 96 bits of `2 / pi`, starting where they no longer add whole turns.
fn pd_sin_cos(x: f32) -> vec2<f32> {
    if (!pd_is_finite(x)) { return vec2<f32>(pd_nan()); }
    var angle = abs(x);
    var quarters = 0u;
    if (angle > 0.7853982) {
        var digits = array<u32, 8>(0u, 0xa2f9836eu, 0x4e441529u, 0xfc2757d1u, 0xf534ddc0u, 0xdb629599u, 0x3c439041u, 0xfe5163abu);
        let start = (pd_magnitude(x) >> 23u) - 120u;
        let at = start / 32u;
        let own = vec3<u32>(digits[at], digits[at + 1u], digits[at + 2u]) << vec3<u32>(start % 32u);
        let next = vec3<u32>(digits[at + 1u], digits[at + 2u], digits[at + 3u]) / 2u;
        let window = own | (next >> vec3<u32>(31u - start % 32u));
        let significand = (pd_magnitude(x) & 0x007fffffu) | 0x00800000u;
        let low = significand * window.y + pd_carry(significand, window.z);
        let high = significand * window.x + pd_carry(significand, window.y) + u32(low < significand * window.y);
        quarters = (high + 0x20000000u) >> 30u;
        let upper = i32((high << 2u) | (low >> 30u));
        let flip = u32(upper >> 31u);
        let size = f32(u32(upper) ^ flip) + f32((low << 2u) ^ flip) * 2.3283064e-10;
        angle = select(size, -size, upper < 0i) * 3.6572952e-10;
    }
    let w = angle * angle;
    let sine = angle * (1.0 + w * (-1.0 / 6.0 + w * (1.0 / 120.0 + w * (-1.0 / 5040.0 + w * (1.0 / 362880.0)))));
    let cosine = 1.0 + w * (-0.5 + w * (1.0 / 24.0 + w * (-1.0 / 720.0 + w * (1.0 / 40320.0 - w * (1.0 / 3628800.0)))));
    let turned = select(vec2<f32>(sine, cosine), vec2<f32>(cosine, -sine), quarters % 2u == 1u);
    return select(turned, -turned, quarters >= 2u) * vec2<f32>(pd_copysign(1.0, x), 1.0);
}

fn pd_sin(x: f32) -> f32 { return pd_sin_cos(x).x; }

fn pd_cos(x: f32) -> f32 { return pd_sin_cos(x).y; }

fn pd_tan(x: f32) -> f32 {
    let both = pd_sin_cos(x);
    return both.x / both.y;
}

// Halves the angle of a ratio of at most 1, and sums the series.
fn pd_atan2(a: f32, b: f32) -> f32 {
    if (pd_is_nan(a) || pd_is_nan(b)) { return pd_nan(); }
    let smaller = min(abs(a), abs(b));
    let ratio = select(pd_shrunk(smaller, max(abs(a), abs(b))), 0.0, pd_magnitude(smaller) == 0u);
    let t = ratio / (1.0 + sqrt(1.0 + ratio * ratio));
    let w = t * t;
    let tail = 1.0 / 9.0 - w * (1.0 / 11.0 - w * (1.0 / 13.0 - w * (1.0 / 15.0 - w * (1.0 / 17.0))));
    var angle = 2.0 * t * (1.0 - w * (1.0 / 3.0 - w * (0.2 - w * (1.0 / 7.0 - w * tail))));
    angle = select(angle, 1.5707964 - angle, abs(a) > abs(b));
    return pd_copysign(select(angle, 3.1415927 - angle, pd_is_sign_negative(b)), a);
}

fn pd_atan(x: f32) -> f32 { return pd_atan2(x, 1.0); }

fn pd_asin(x: f32) -> f32 { return pd_atan2(x, sqrt((1.0 - x) * (1.0 + x))); }

fn pd_acos(x: f32) -> f32 { return pd_atan2(sqrt((1.0 - x) * (1.0 + x)), x); }

fn pd_atan2_slope(a: f32, b: f32) -> f32 {
    if (pd_magnitude(a) == 0u) { return 0.0; }
    let larger = pd_max(abs(a), abs(b));
    let u = pd_shrunk(a, larger);
    let v = pd_shrunk(b, larger);
    return u / (u * u + v * v) / larger;
}

fn pd_cosh(x: f32) -> f32 { return exp(abs(x) - 0.6931472) + 0.5 * exp(-abs(x)); }

fn pd_sinh(x: f32) -> f32 {
    let rise = pd_exp_m1(abs(x));
    return pd_copysign(select(0.5 * (rise + rise / (rise + 1.0)), pd_cosh(x), abs(x) > 10.0), x);
}

fn pd_tanh(x: f32) -> f32 {
    let fall = pd_exp_m1(-2.0 * abs(x));
    return pd_copysign(fall / (fall + 2.0), x);
}

fn pd_tanh_slope(x: f32, f: f32) -> f32 { return 4.0 * pd_sigmoid_slope(2.0 * x, f); }

fn pd_asinh(x: f32) -> f32 {
    let size = abs(x);
    return pd_copysign(select(pd_ln_1p(size + x * x / (1.0 + sqrt(1.0 + x * x))), pd_ln(size) + 0.6931472, size > 1e4), x);
}

fn pd_asinh_slope(x: f32) -> f32 { return 1.0 / pd_hypot(1.0, x); }

fn pd_acosh(x: f32) -> f32 {
    if (x < 1.0) { return pd_nan(); }
    return select(2.0 * pd_asinh(sqrt(0.5 * (x - 1.0))), pd_ln(x) + 0.6931472, x > 1e4);
}

fn pd_atanh(x: f32) -> f32 { return pd_copysign(0.5 * pd_ln_1p(2.0 * abs(x) / (1.0 - abs(x))), x); }

// Taylor's series, for `x` up to 1.
fn pd_small_erf(x: f32) -> f32 {
    var sum = 0.0;
    for (var k = 10.0; k >= 0.0; k -= 1.0) {
        sum = 1.0 / (2.0 * k + 1.0) - sum * x * x / (k + 1.0);
    }
    return 1.1283792 * x * sum;
}

// Beyond 1, the continued fraction of the incomplete gamma function.
fn pd_erfc(x: f32) -> f32 {
    if (abs(x) < 1.0) { return 1.0 - pd_small_erf(x); }
    let size = pd_minimum(abs(x), 12.0);
    var rest = 0.0;
    for (var k = 24.0; k >= 1.0; k -= 1.0) {
        rest = k * (k - 0.5) / (size * size + 2.0 * k + 0.5 - rest);
    }
    let tail = 0.5641896 * size * exp(-size * size) / (size * size + 0.5 - rest);
    return select(tail, 2.0 - tail, x < 0.0);
}

fn pd_erf(x: f32) -> f32 {
    if (abs(x) < 1.0) { return pd_small_erf(x); }
    return pd_copysign(1.0 - pd_erfc(abs(x)), x);
}

fn pd_normal_cdf(x: f32) -> f32 { return 0.5 * pd_erfc(x * -0.70710677); }

// `ln Gamma(x)` less Stirling's approximation of it, for `x` from 6.
fn pd_stirling(x: f32) -> f32 {
    let w = 1.0 / (x * x);
    return (1.0 / 12.0 - w * (1.0 / 360.0 - w * (1.0 / 1260.0))) / x;
}

// `sin(pi x)` and `cos(pi x)`, less their common sign.
fn pd_half_turns(x: f32) -> vec2<f32> { return pd_sin_cos(3.1415927 * (x - round(x))); }

fn pd_positive_lgamma(x: f32) -> f32 {
    if (pd_is_infinite(x)) { return x; }
    var z = x;
    var product = 1.0;
    for (; z < 6.0; z += 1.0) { product *= z; }
    return (z - 0.5) * log(z) - z + 0.9189385 + pd_stirling(z) - pd_ln(product);
}

fn pd_lgamma(x: f32) -> f32 {
    if (pd_equals(x, 1.0) || pd_equals(x, 2.0)) { return 0.0; }
    if (x < 0.0) { return pd_ln(3.1415927 / abs(pd_half_turns(x).x)) - pd_positive_lgamma(1.0 - x); }
    return pd_positive_lgamma(x);
}

fn pd_gamma(x: f32) -> f32 {
    if (x < 0.0 && x == trunc(x)) { return pd_nan(); }
    let is_negative = pd_is_sign_negative(x) && (x == 0.0 || 0.5 * floor(x) != floor(0.5 * floor(x)));
    return select(1.0, -1.0, is_negative) * exp(pd_lgamma(x));
}

fn pd_digamma(x: f32) -> f32 {
    var z = x;
    var steps = 0.0;
    if (x < 0.0) {
        let both = pd_half_turns(x);
        steps = select(3.1415927 * both.y / both.x, pd_nan(), x == trunc(x));
        z = 1.0 - x;
    }
    for (; z < 6.0; z += 1.0) { steps += 1.0 / z; }
    let w = 1.0 / (z * z);
    return pd_ln(z) - 0.5 / z - w * (1.0 / 12.0 - w * (1.0 / 120.0 - w * (1.0 / 252.0))) - steps;
}

// The sum of `(x + k)^-s` over `k` from 0.
fn pd_zeta(s: f32, x: f32) -> f32 {
    var z = x;
    var steps = 0.0;
    for (; z < 6.0 + 2.0 * s; z += 1.0) { steps += pd_powi(1.0 / z, i32(s)); }
    let w = 1.0 / (z * z);
    let series = s * w * (1.0 / 12.0 - (s + 1.0) * (s + 2.0) * w * (1.0 / 720.0 - (s + 3.0) * (s + 4.0) * w / 30240.0));
    return steps + pd_powi(1.0 / z, i32(s) - 1i) * (1.0 / (s - 1.0) + 0.5 / z + series);
}

fn pd_polygamma(n: f32, x: f32) -> f32 {
    let parity = select(-1.0, 1.0, i32(n) % 2i == 1i);
    var factorial = 1.0;
    for (var k = 2.0; k <= min(n, 40.0); k += 1.0) { factorial *= k; }
    if (x < 0.0) {
        let mirrored = pd_zeta(n + 1.0, ceil(x) - x) - pd_zeta(n + 1.0, 1.0 - x);
        return factorial * (parity * pd_zeta(n + 1.0, x - floor(x)) + mirrored);
    }
    return parity * factorial * pd_zeta(n + 1.0, x);
}

fn pd_ln_beta(a: f32, b: f32) -> f32 {
    let small = pd_minimum(a, b);
    let large = pd_maximum(a, b);
    if (small <= 0.0 || large < 6.0) { return pd_lgamma(a) + pd_lgamma(b) - pd_lgamma(a + b); }
    if (pd_is_infinite(large)) { return -large * small; }
    let both = pd_stirling(large) - pd_stirling(a + b) - (large - 0.5) * pd_ln_1p(small / large);
    if (small < 6.0) { return both + pd_lgamma(small) + small - small * log(a + b); }
    return both + pd_stirling(small) + 0.5 * pd_ln(6.2831855 / small) + small * pd_ln(small / (a + b));
}

// `digamma(a) - digamma(a + b)`, with the two series subtracted term by term.
fn pd_ln_beta_slope(a: f32, b: f32) -> f32 {
    if (a <= 0.0 || a + b <= 0.0 || abs(b) > 6.0 * max(a, 1.0)) { return pd_digamma(a) - pd_digamma(a + b); }
    var z = a;
    var steps = 0.0;
    for (; pd_minimum(z, z + b) < 6.0; z += 1.0) { steps += b / (z + b) / z; }
    let u = 1.0 / z;
    let v = 1.0 / (z + b);
    let series = 1.0 / 12.0 - (u * u + v * v) / 120.0 + (u * u * (u * u + v * v) + v * v * v * v) / 252.0;
    return -(pd_ln_1p(b * u) + b * v * u * (0.5 + (u + v) * series) + steps);
}

// J and Y of order `n`, by Hankel's expansion, for orders 0 and 1 and `x` from 16.
fn pd_far_bessel(n: f32, x: f32) -> vec2<f32> {
    var term = vec2<f32>(1.0, 0.0);
    var sum = term;
    for (var k = 1.0; k <= 7.0; k += 1.0) {
        term = vec2<f32>(-term.y, term.x) * ((4.0 * n * n - (2.0 * k - 1.0) * (2.0 * k - 1.0)) / (8.0 * k * x));
        sum += term;
    }
    let both = select(pd_sin_cos(x), vec2<f32>(0.0), pd_is_infinite(x));
    let phase = select(vec2<f32>(both.y + both.x, both.x - both.y), vec2<f32>(both.x - both.y, -both.x - both.y), n == 1.0);
    return vec2<f32>(sum.x * phase.x - sum.y * phase.y, sum.x * phase.y + sum.y * phase.x) * (0.5641896 / sqrt(x));
}

// Jn, Y0 and Y1 for `x` from 1e-4, by Miller's downward recurrence and Neumann's series.
fn pd_near_bessel(n: f32, x: f32) -> vec3<f32> {
    var pair = vec2<f32>(1.0, 0.0);
    var sums = vec4<f32>(0.0);
    for (var k = ceil(max(n, x) + 12.0 + 6.0 * pd_cbrt(max(n, x))); k >= 1.0; k -= 1.0) {
        let half = floor(0.5 * k);
        let signed = select(pair.x, -pair.x, 0.5 * half != floor(0.5 * half));
        let of_even = vec3<f32>(2.0 * pair.x, signed / max(half, 1.0), 0.0);
        let of_odd = vec3<f32>(0.0, 0.0, select(signed * k / max(half * (half + 1.0), 1.0), 0.0, k == 1.0));
        sums += vec4<f32>(select(of_odd, of_even, k == 2.0 * half), select(0.0, pair.x, k == n));
        pair = vec2<f32>(2.0 * k / x * pair.x - pair.y, pair.x);
        let scale = select(1.0, 1e-10, abs(pair.x) > 1e10);
        pair *= scale;
        sums *= scale;
    }
    let growth = pd_ln(0.5 * x) + 0.5772157;
    let second = vec2<f32>(growth * pair.x - 2.0 * sums.y, (growth - 1.0) * pair.y - pair.x / x - sums.z);
    return vec3<f32>(select(sums.w, pair.x, n == 0.0), 0.63661975 * second) / (sums.x + pair.x);
}

// The value at order `n`, from those at orders 0 and 1.
fn pd_raised_bessel(n: f32, x: f32, first: vec2<f32>) -> f32 {
    var pair = first;
    for (var k = 1.0; k < n && pd_is_finite(pair.y); k += 1.0) {
        pair = vec2<f32>(pair.y, 2.0 * k / x * pair.y - pair.x);
    }
    return select(pair.y, pair.x, n == 0.0);
}

fn pd_bessel_j(n: f32, x: f32) -> f32 {
    let order = abs(n);
    let size = abs(x);
    var value = x;
    if (size < 1e-4) {
        value = 1.0;
        for (var k = 1.0; k <= min(order, 12.0); k += 1.0) { value *= 0.5 * size / k; }
    } else if (size >= 16.0 && order < size) {
        value = pd_raised_bessel(order, size, vec2<f32>(pd_far_bessel(0.0, size).x, pd_far_bessel(1.0, size).x));
    } else if (!pd_is_nan(x)) {
        value = pd_near_bessel(order, size).x;
    }
    return select(value, -value, i32(order) % 2i == 1i && (n < 0.0) != pd_is_sign_negative(x));
}

fn pd_bessel_y(n: f32, x: f32) -> f32 {
    if (pd_is_nan(x) || x < 0.0) { return pd_nan(); }
    var first = 0.63661975 * vec2<f32>(pd_ln(0.5 * x) + 0.5772157, -1.0 / abs(x));
    if (x >= 16.0) {
        first = vec2<f32>(pd_far_bessel(0.0, x).y, pd_far_bessel(1.0, x).y);
    } else if (x >= 1e-4) {
        first = pd_near_bessel(0.0, x).yz;
    }
    return select(1.0, -1.0, i32(n) % 2i == -1i) * pd_raised_bessel(abs(n), x, first);
}

fn pd_jn(n: i32, x: f32) -> f32 { return pd_bessel_j(f32(n), x); }

fn pd_j0(x: f32) -> f32 { return pd_bessel_j(0.0, x); }

fn pd_j1(x: f32) -> f32 { return pd_bessel_j(1.0, x); }

fn pd_yn(n: i32, x: f32) -> f32 { return pd_bessel_y(f32(n), x); }

fn pd_y0(x: f32) -> f32 { return pd_bessel_y(0.0, x); }

fn pd_y1(x: f32) -> f32 { return pd_bessel_y(1.0, x); }
