// The rows of the rule table that CUDA lacks, or has with other results than Rust. The special functions work in
// `double`, as those of `special/` do.

template <class F> __device__ inline bool pd_is_nan(F x) { return isnan(x); }

template <class F> __device__ inline bool pd_is_finite(F x) { return isfinite(x); }

template <class F> __device__ inline bool pd_is_infinite(F x) { return isinf(x); }

template <class F> __device__ inline bool pd_is_normal(F x) {
    return isfinite(x) && fabs(x) >= F(sizeof(F) == 4 ? 1.1754943508222875e-38 : 2.2250738585072014e-308);
}

template <class F> __device__ inline bool pd_is_sign_negative(F x) { return signbit(x); }

__device__ inline double pd_infinity() { return __longlong_as_double(0x7ff0000000000000ll); }

__device__ inline double pd_nan() { return __longlong_as_double(0x7ff8000000000000ll); }

// The chain rule's product, in which a zero beats an infinity.
template <class F> __device__ inline F pd_chain(F a, F b) { return a == 0 || b == 0 ? F(0) : a * b; }

template <class F> __device__ inline F pd_recip(F x) { return 1 / x; }

template <class F> __device__ inline F pd_midpoint(F a, F b) { return isfinite(a + b) ? (a + b) / 2 : a / 2 + b / 2; }

template <class F> __device__ inline F pd_to_degrees(F x) { return x * F(57.29577951308232); }

template <class F> __device__ inline F pd_to_radians(F x) { return x * F(0.017453292519943295); }

template <class F> __device__ inline F pd_rem_euclid(F a, F b) {
    const F rest = fmod(a, b);
    return rest < 0 ? rest + fabs(b) : rest;
}

template <class F> __device__ inline F pd_div_euclid(F a, F b) {
    return fmod(a, b) < 0 ? trunc(a / b) - copysign(F(1), b) : trunc(a / b);
}

template <class F> __device__ inline F pd_fract(F x) { return x - trunc(x); }

template <class F> __device__ inline F pd_next_up(F x) { return nextafter(x, F(pd_infinity())); }

template <class F> __device__ inline F pd_next_down(F x) { return nextafter(x, F(-pd_infinity())); }

template <class F> __device__ inline F pd_signum(F x) { return isnan(x) ? x : copysign(F(1), x); }

template <class F> __device__ inline F pd_sign(F x) { return x == 0 ? x : pd_signum(x); }

template <class F> __device__ inline F pd_greater(F a, F b) { return F(a > b); }

template <class F> __device__ inline F pd_maximum(F a, F b) { return isnan(a) || isnan(b) ? a + b : fmax(a, b); }

template <class F> __device__ inline F pd_minimum(F a, F b) { return isnan(a) || isnan(b) ? a + b : fmin(a, b); }

template <class F> __device__ inline F pd_clamp(F x, F low, F high) { return x < low ? low : x > high ? high : x; }

template <class F> __device__ inline F pd_relu(F x) { return x <= 0 ? F(0) : x; }

// The share of `a` in the slope of `max(a, b)`.
template <class F> __device__ inline F pd_max_weight(F a, F b) {
    return a > b || (isnan(b) && !isnan(a)) ? F(1) : a == b ? F(0.5) : F(0);
}

template <class F> __device__ inline F pd_min_weight(F a, F b) { return pd_max_weight(-a, -b); }

template <class F> __device__ inline F pd_powi(F x, int n) {
    F power = 1;
    for (unsigned left = n < 0 ? 0u - n : n; left > 0; left /= 2, x *= x) {
        if (left % 2 == 1) power *= x;
    }
    return n < 0 ? 1 / power : power;
}

template <class F> __device__ inline F pd_powf_slope(F x, F p, F f) {
    if (p == 2) return 2 * x;
    if (pd_is_normal(f / x) && pd_is_normal(f)) return p * (f / x);
    return F(pd_chain(double(p), pow(double(x), double(p) - 1)));
}

// `x` over the larger of two magnitudes, where an infinity gives 1.
template <class F> __device__ inline F pd_shrunk(F x, F larger) { return isinf(x) ? copysign(F(1), x) : x / larger; }

template <class F> __device__ inline F pd_hypot_slope(F a, F b, F f) {
    if (pd_is_normal(f)) return a / f;
    const F larger = fmax(fabs(a), fabs(b));
    return a == 0 ? F(0) : pd_shrunk(a, larger) / hypot(pd_shrunk(a, larger), pd_shrunk(b, larger));
}

template <class F> __device__ inline F pd_atan2_slope(F a, F b) {
    if (pd_is_normal(a * a + b * b)) return a / (a * a + b * b);
    const double larger = fmax(fabs(a), fabs(b)), u = pd_shrunk(double(a), larger), v = pd_shrunk(double(b), larger);
    return a == 0 ? F(0) : F(u / (u * u + v * v) / larger);
}

template <class F> __device__ inline F pd_log(F x, F base) { return log(x) / log(base); }

template <class F> __device__ inline F pd_sigmoid(F x) {
    const F small = exp(-fabs(x));
    return (x < 0 ? small : F(1)) / (1 + small);
}

template <class F> __device__ inline F pd_sigmoid_slope(F x, F) {
    const F small = exp(-fabs(x));
    return small / ((1 + small) * (1 + small));
}

template <class F> __device__ inline F pd_softplus(F x) { return fmax(x, F(0)) + log1p(exp(-fabs(x))); }

template <class F> __device__ inline F pd_tanh_slope(F x, F f) { return 4 * pd_sigmoid_slope(2 * x, f); }

template <class F> __device__ inline F pd_asinh_slope(F x) { return 1 / hypot(F(1), x); }

template <class F> __device__ inline F pd_normal_cdf(F x) { return F(0.5 * erfc(x * -0.7071067811865476)); }

// The Bernoulli number with the index `2 k`, for `k` from 1 to 8.
__device__ inline double pd_bernoulli(int k) {
    const double numbers[] = {1. / 6, -1. / 30, 1. / 42, -1. / 30, 5. / 66, -691. / 2730, 7. / 6, -3617. / 510};
    return numbers[k - 1];
}

// `digamma(a + b) - digamma(a)` for positive arguments, with the two series subtracted term by term.
__device__ inline double pd_digamma_rise(double a, double b) {
    double sum = 0;
    for (; a < 10 || a + b < 10; a += 1) sum += b / (a + b) / a;
    const double u = 1 / a, v = 1 / (a + b), gap = b * v * u;
    double power_gap = gap * (u + v), power = v * v;
    for (int k = 1; k <= 8; k++, power *= v * v) {
        sum += pd_bernoulli(k) / (2 * k) * power_gap;
        power_gap = power_gap * u * u + power * gap * (u + v);
    }
    return log1p(b / a) + 0.5 * gap + sum;
}

template <class F> __device__ inline F pd_digamma(F at) {
    const double pi = 3.141592653589793, root = 1.4616321449683622, offset = at - round(at);
    const double pole = at >= 0 ? 0 : offset == 0 ? pd_nan() : pi / tan(pi * offset);
    double x = at < 0 ? 1.0 - at : at, sum = pole;
    if (x >= 1 && x < 2) return F(pd_digamma_rise(root, x - root - 9.549995429965697e-17) - pole);
    for (; x < 10; x += 1) sum += 1 / x;
    double series = 0;
    for (int k = 8; k >= 1; k--) series = (series + pd_bernoulli(k) / (2 * k)) / (x * x);
    return F(log(x) - 0.5 / x - series - sum);
}

// The sum of `(x + k)^-s` over `k` from 0.
__device__ inline double pd_zeta(int s, double x) {
    double steps = 0, series = 0;
    for (; x < 10 + 2 * s; x += 1) steps += pd_powi(1 / x, s - 1) / x;
    double factor = s / (2 * x * x);
    for (int k = 2; k <= 16; k += 2) {
        series += pd_bernoulli(k / 2) * factor;
        factor *= (s + k - 1.0) * (s + k) / ((k + 1) * (k + 2) * x * x);
    }
    return steps + pd_powi(1 / x, s - 1) * (1.0 / (s - 1) + 0.5 / x + series);
}

template <class F> __device__ inline F pd_polygamma(F n, F at) {
    const int s = int(n) + 1;
    const double x = at, parity = s % 2 == 0 ? 1 : -1;
    const double sum = x < 0 ? pd_zeta(s, x - floor(x)) + parity * (pd_zeta(s, ceil(x) - x) - pd_zeta(s, 1 - x)) : pd_zeta(s, x);
    return F(parity * tgamma(double(s)) * sum);
}

// `ln Gamma(x)` less Stirling's approximation of it, for `x` from 10.
__device__ inline double pd_stirling(double x) {
    double sum = 0;
    for (int k = 8; k >= 1; k--) sum = sum / (x * x) + pd_bernoulli(k) / (2 * k * (2 * k - 1));
    return sum / x;
}

template <class F> __device__ inline F pd_ln_beta(F a, F b) {
    const double small = a < b ? a : b, large = a < b ? b : a, sum = small + large;
    if (small <= 0 || large < 10) return F(lgamma(small) + lgamma(large) - lgamma(sum));
    if (isinf(large)) return F(-large * small);
    const double both = pd_stirling(large) - pd_stirling(sum) - (large - 0.5) * log1p(small / large);
    if (small < 10) return F(both + lgamma(small) + small - small * log(sum));
    return F(both + pd_stirling(small) + 0.5 * log(6.283185307179586 / small) + small * log(small / sum));
}

template <class F> __device__ inline F pd_ln_beta_slope(F first, F second) {
    const double a = first, b = second;
    const bool is_close = a > 0 && a + b > 0 && fabs(b) <= 10 * fmax(a, 1.0);
    return F(is_close ? -pd_digamma_rise(a, b) : pd_digamma(a) - pd_digamma(a + b));
}

template <class F> __device__ inline F pd_j0(F x) { return F(j0(double(x))); }

template <class F> __device__ inline F pd_j1(F x) { return F(j1(double(x))); }

template <class F> __device__ inline F pd_y0(F x) { return F(y0(double(x))); }

template <class F> __device__ inline F pd_y1(F x) { return F(y1(double(x))); }

// CUDA's own is NaN for a negative order.
template <class F> __device__ inline F pd_jn(int n, F x) { return F((n % 2 == -1 ? -1 : 1) * jn(max(n, -n), double(x))); }

template <class F> __device__ inline F pd_yn(int n, F x) { return F((n % 2 == -1 ? -1 : 1) * yn(max(n, -n), double(x))); }

template <class F> __device__ inline F pd_bessel_j(F n, F x) { return pd_jn(int(n), x); }

template <class F> __device__ inline F pd_bessel_y(F n, F x) { return pd_yn(int(n), x); }
