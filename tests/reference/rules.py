"""Writes rules.txt: the value and partials of every row of the rule table, from mpmath.

    pip install mpmath && python3 tests/reference/rules.py

A line reads `name arguments -> value partials`. Smooth partials are central differences at 150
digits or more, so they share no formula with the table. At kinks and poles the convention is written out.
"""

import itertools
import math
from pathlib import Path

import mpmath as mp

mp.mp.dps = 800
INF, NAN = math.inf, math.nan
# Powers of two are exact in f32 too, and their squares leave its range.
TINY32, HUGE32 = 2.0**-80, 2.0**80
TINY = [1e-200, TINY32]
HUGE = [HUGE32, 1e200]
MIDDLE = [0.25, 0.7, 1.0, 2.5]
lines = []


def signed(points):
    return [-x for x in reversed(points)] + points


def rounded(x):
    return repr(float(x))


def given(name, args, value, *partials):
    assert len(args) == len(partials), name
    lines.append(" ".join([name, *map(rounded, args), "->", *map(rounded, [value, *partials])]))


def difference(f, args, i):
    step = (min(abs(args[i]), 1) or 1) * mp.mpf(10) ** -(mp.mp.dps // 3)
    at = lambda h: f(*args[:i], args[i] + h, *args[i + 1 :])
    slope = (at(step) - at(-step)) / (2 * step)
    assert mp.im(slope) == 0
    return mp.re(slope)


def tuples(points):
    return [tuple(map(mp.mpf, p if isinstance(p, tuple) else (p,))) for p in points]


def smooth(name, f, points, fixed=()):
    """The arguments at the positions in `fixed` are discrete."""
    for args in tuples(points):
        partials = [0 if i in fixed else difference(f, args, i) for i in range(len(args))]
        given(name, args, f(*args), *partials)


def piecewise(name, f, points):
    """`f` returns the value and the partials."""
    for args in tuples(points):
        given(name, args, *f(*args))


def slope(name, f, derivative, points):
    """A slope row: its last argument is `f` of the others, and has no partial."""
    for args in tuples(points):
        partials = [difference(derivative, args, i) for i in range(len(args))]
        given(name, (*args, f(*args)), derivative(*args), *partials, 0)


def trunc(x):
    return mp.sign(x) * mp.floor(abs(x))


def sign_bit(x):
    return math.copysign(1, x)


def sigmoid(x):
    return 1 / (1 + mp.exp(-x))


def lgamma(x):
    return mp.re(mp.loggamma(x))


def psi(n, x):
    return mp.psi(int(n), x)


REALS = signed(TINY + MIDDLE + HUGE) + [0.0]
POSITIVE = TINY + MIDDLE + HUGE
MODERATE = signed(TINY + MIDDLE + [20.0, 45.0, 700.0]) + [0.0]
UNIT = signed(TINY + [0.25, 0.7, 1 - 2.0**-20, 1 - 1e-12]) + [0.0]
PAIRS = [(2.5, 0.75), (-2.5, 0.75), (2.5, -0.75), (-0.7, -1.3), (2.0, 2.0), (0.0, 3.0)]
FAR_PAIRS = [(3e-200, 4e-200), (3e200, -4e200), (3 * TINY32, 4 * TINY32), (-3 * HUGE32, 4 * HUGE32)]
LOPSIDED = [(1e-100, 1e100), (1e100, 1e-100), (3.0, 0.0)]

# Arithmetic.
for name, f in {
    "add": lambda a, b: a + b,
    "sub": lambda a, b: a - b,
    "mul": lambda a, b: a * b,
    "chain": lambda a, b: a * b,
    "midpoint": lambda a, b: (a + b) / 2,
}.items():
    smooth(name, f, PAIRS + FAR_PAIRS + [(0.0, 0.0)])
given("chain", (0, INF), 0, INF, 0)
given("chain", (NAN, 0), 0, 0, NAN)
smooth("div", lambda a, b: a / b, PAIRS + FAR_PAIRS + [(3e-200, 2e-200), (1e100, 1e-100)])
given("div", (1, INF), 0, 0, 0)
given("div", (0, 1e-310), 0, INF, 0)
smooth("quotient", lambda a, b: a / b, PAIRS + FAR_PAIRS)
smooth("neg", lambda x: -x, REALS)
smooth("recip", lambda x: 1 / x, signed(POSITIVE + [1e-150, 1e150]))
smooth("mul_add", lambda a, b, c: a * b + c, [(a, b, 1.5) for a, b in PAIRS + LOPSIDED])
smooth("to_degrees", mp.degrees, REALS)
smooth("to_radians", mp.radians, REALS)
smooth("ldexp", lambda x, n: x * 2**n, [(1.5, 3), (-0.7, -1000), (0.0, 5), (1e-200, 1000)], [1])

# Remainders and rounding.
DIVISIONS = PAIRS + FAR_PAIRS + [(1.0, 0.1), (-1.0, 0.1), (6.0, 2.0), (1e15, 0.3)]
floored = lambda a, b: mp.sign(b) * mp.floor(a / abs(b))
for name, quotient in {
    "rem": lambda a, b: trunc(a / b),
    "rem_euclid": floored,
    "remainder": lambda a, b: mp.nint(a / b),
}.items():
    piecewise(name, lambda a, b: (a - quotient(a, b) * b, 1, -quotient(a, b)), DIVISIONS)
given("rem", (3, INF), 3, 1, 0)
piecewise("div_euclid", lambda a, b: (floored(a, b), 0, 0), PAIRS + FAR_PAIRS)
for name, f in {
    "floor": mp.floor,
    "ceil": mp.ceil,
    "round": lambda x: trunc(x + mp.sign(x) / 2),
    "round_ties_even": mp.nint,
    "trunc": trunc,
    "signum": sign_bit,
    "sign": mp.sign,
}.items():
    piecewise(name, lambda x: (f(x), 0), signed([1e-200, 0.75, 1.0, 2.5, 1e200]) + [0.0])
piecewise("fract", lambda x: (x - trunc(x), 1), REALS)
piecewise("next_up", lambda x: (math.nextafter(x, INF), 1), REALS)
piecewise("next_down", lambda x: (math.nextafter(x, -INF), 1), REALS)
piecewise("next_after", lambda a, b: (math.nextafter(a, b), 1, 0), PAIRS + FAR_PAIRS)

# Kinks. A central difference splits a tie in half, and gives `abs` slope 0 at 0.
ORDERED = PAIRS + [(0.0, 0.0), (3e200, -4e200), (3e-200, 4e-200)]
smooth("abs", abs, REALS)
smooth("copysign", lambda x, s: abs(x) * sign_bit(s), PAIRS + FAR_PAIRS + [(-2.0, 7.0)], [1])
given("copysign", (2, -0.0), -2, -1, 0)
given("copysign", (2, NAN), 2, 1, 0)
for name, f in {"max": max, "min": min}.items():
    smooth(name, f, ORDERED)
    given(name, (3, NAN), 3, 1, 0)
    given(name, (NAN, 3), 3, 0, 1)
    given(name, (-INF, -INF), -INF, 0.5, 0.5)
    smooth(name + "imum", f, ORDERED)
    given(name + "imum", (3, NAN), NAN, 0, 1)
    given(name + "imum", (NAN, 3), NAN, 1, 0)
    piecewise(name + "_weight", lambda a, b: (difference(f, (a, b), 0), 0, 0), ORDERED)
    given(name + "_weight", (3, NAN), 1, 0, 0)
    given(name + "_weight", (NAN, 3), 0, 0, 0)
piecewise(
    "clamp",
    lambda x, low, high: (min(max(x, low), high), low <= x <= high, x < low, x > high),
    [(x, -1, 2.5) for x in REALS] + [(1, 1, 1), (0, 1, 1), (2, 1, 1), (3, -INF, INF)],
)
piecewise("abs_sub", lambda a, b: (max(a - b, 0), a > b, -(a > b)), ORDERED)
piecewise("relu", lambda x: (max(x, 0), x > 0), REALS)
piecewise("greater", lambda a, b: (a > b, 0, 0), ORDERED)

# Powers and roots.
smooth("sqrt", mp.sqrt, POSITIVE)
smooth("cbrt", lambda x: mp.sign(x) * mp.cbrt(abs(x)), signed(POSITIVE))
for name, zero in itertools.product(["sqrt", "cbrt"], [0.0, -0.0]):
    given(name, (zero,), 0, INF)
POWERS = [*itertools.product([-2.5, 0.75, 1e-100], [-2, -1, 0, 1, 2, 3]), (1e100, 3), (1e200, 2)]
smooth("powi", lambda x, n: x ** int(n), POWERS + [(0.0, n) for n in range(4)], [1])
POWERS = [*itertools.product([1e-100, 0.75, 1.0, 2.5, 1e100], [-1.5, 0.0, 0.5, 1.0, 2.0, 3.0])]
smooth("powf", mp.power, POWERS + [(1e-200, 2.25), (1e-200, 2.0), (TINY32, 2.25), (1e-310, 0.5)])
given("powf", (0, 0), 1, 0, -INF)
given("powf", (0, 0.5), 0, INF, 0)
given("powf", (0, 1), 0, 1, 0)
given("powf", (0, 2), 0, 0, 0)
given("powf", (0, 3), 0, 0, 0)
given("powf", (-2, 3), -8, 12, NAN)
given("powf", (-2, 2), 4, -4, NAN)
slope("powf_slope", mp.power, lambda x, p: p * x ** (p - 1), POWERS)
given("powf_slope", (0, 2, 0), 0, 2, 0, 0)
EDGES = [(1.5e308, 1.5e308), (3e-320, 4e-320)]
smooth("hypot", mp.hypot, PAIRS + FAR_PAIRS + LOPSIDED + EDGES[:1] + [(0.0, 0.0)])
given("hypot", EDGES[1], math.hypot(*EDGES[1]), *(x / mp.hypot(*EDGES[1]) for x in EDGES[1]))
given("hypot", (-INF, 1), INF, -1, 0)
slope("hypot_slope", mp.hypot, lambda a, b: a / mp.hypot(a, b), PAIRS + FAR_PAIRS + [(3.0, 0.0)])

# Exponentials and logarithms.
smooth("exp", mp.exp, MODERATE)
given("exp", (-INF,), 0, 0)
smooth("exp2", lambda x: 2**x, MODERATE)
smooth("exp10", lambda x: 10**x, MODERATE)
smooth("exp_m1", mp.expm1, MODERATE)
for name, f in {"ln": mp.log, "log2": lambda x: mp.log(x, 2), "log10": mp.log10}.items():
    smooth(name, f, POSITIVE)
    given(name, (0,), -INF, INF)
smooth("ln_1p", mp.log1p, UNIT + HUGE)
smooth("log", mp.log, itertools.product([1e-200, 0.75, 1.0, 2.5, 1e200], [1e-200, 0.5, 2.5, 1e200]))
SATURATING = MODERATE + signed([2.75, 3.0, 4.0, 4.25, 8.0, 800.0])
smooth("sigmoid", sigmoid, SATURATING)
slope("sigmoid_slope", sigmoid, lambda x: sigmoid(x) * sigmoid(-x), SATURATING)
smooth("softplus", lambda x: mp.log1p(mp.exp(x)), SATURATING)

# Circular and hyperbolic functions.
for name in ["sin", "cos", "tan"]:
    smooth(name, getattr(mp, name), REALS + [math.pi / 2, math.pi])
for name in ["asin", "acos", "atanh"]:
    # `f64::atanh` itself loses digits near -1.
    smooth(name, getattr(mp, name), [x for x in UNIT if name != "atanh" or x > -0.9])
given("asin", (1,), mp.pi / 2, INF)
given("acos", (1,), 0, -INF)
given("acos", (-1,), mp.pi, -INF)
smooth("atan", mp.atan, REALS + [1e150])
smooth("atan2", mp.atan2, PAIRS + FAR_PAIRS + LOPSIDED)
given("atan2", (0, 0), 0, 0, 0)
given("atan2", (1, INF), 0, 0, 0)
smooth("atan2_slope", lambda a, b: a / (a * a + b * b), PAIRS + LOPSIDED + [(3e-100, 4e-100)])
smooth("sinh", mp.sinh, MODERATE)
smooth("cosh", mp.cosh, MODERATE)
smooth("tanh", mp.tanh, SATURATING + [350.0])
slope("tanh_slope", mp.tanh, lambda x: mp.sech(x) ** 2, SATURATING)
smooth("asinh", mp.asinh, REALS)
smooth("asinh_slope", lambda x: 1 / mp.sqrt(1 + x * x), REALS + [1e150])
smooth("acosh", mp.acosh, [1 + 2.0**-8, 1.3, 2.5] + HUGE)
given("acosh", (1,), 0, INF)

# Special functions.
BELL = signed(TINY + MIDDLE + [6.0, 25.0]) + [0.0]
smooth("erf", mp.erf, BELL)
smooth("erfc", mp.erfc, BELL)
smooth("normal_cdf", mp.ncdf, BELL + [-37.0])
mp.mp.dps = 150  # These are slow at more.
GAMMA = [-20.25, -2.5, -0.25, -1e-30, 1e-30, 0.25, 1.0, 1.4616321449683622, 1.75, 2.0, 9.5, 30.0]
smooth("gamma", mp.gamma, GAMMA + [170.0])
smooth("lgamma", lgamma, GAMMA + [HUGE32, 1e50])
smooth("digamma", lambda x: psi(0, x), GAMMA + [HUGE32])
smooth("polygamma", psi, [*itertools.product([1, 2, 5], [-2.25, -1e-9, 0.25, 9.5, 1e6])], [0])
BETAS = [(2.5, 0.75), (2.0, 2.0), (12.0, 3.0), (40.0, 25.0), (2.0**50, 1.0), (1e-30, 2.0), (-0.25, 3.0)]
smooth("ln_beta", lambda a, b: lgamma(a) + lgamma(b) - lgamma(a + b), BETAS + [(1e50, 1e50)])
smooth("ln_beta_slope", lambda a, b: psi(0, a) - psi(0, a + b), BETAS[:4] + BETAS[5:])
for kind, f, points in [
    ("j", mp.besselj, [-2.5, 0.0, 1e-30, 0.75, 2.5, 50.0]),
    ("y", mp.bessely, [1e-30, 0.75, 2.5, 50.0]),
]:
    smooth(kind + "0", lambda x: f(0, x), points)
    smooth(kind + "1", lambda x: f(1, x), points)
    for name in [kind + "n", "bessel_" + kind]:
        smooth(name, lambda n, x: f(int(n), x), itertools.product([-1, 0, 4], points), [0])

Path(__file__).with_suffix(".txt").write_text("\n".join(lines) + "\n")
