//! Small functions of the kinds that other differentiators have got wrong. `tests/pitfalls` has the right answer to each
//! in Rust, and here a device must give what Rust does.

#![allow(deprecated, reason = "some branch on an equality")]
#![allow(clippy::all, reason = "some are awkward on purpose")]

use paladium::prelude::*;

macro_rules! pitfalls {
    ($($name:ident($x:ident = $at:expr) $body:block)*) => {$(
        #[test]
        fn $name() {
            #[kernel]
            fn pitfall(_item: usize, $x: &[f32]) -> f32 $body
            agrees!(pitfall(1, &$at));
        }
    )*};
}

pitfalls! {
    loop_overwrite(x = [0.7, 1.3]) {
        let mut s = x[0];
        for _ in 0..4 {
            s = s.sin() * x[1];
        }
        s
    }

    accumulator_used_after_loop(x = [1.0, 2.0, 3.0]) {
        let mut total = 2.0;
        for v in x {
            total += v;
        }
        x[0] / total
    }

    inline_divisor(x = [0.5, 2.0]) {
        let mut sum = 0.0;
        for k in 1..=3 {
            sum += x[1] / (k as f32 - x[0]);
        }
        sum
    }

    struct_mutated_after_use(x = [3.0, 2.0]) {
        #[derive(Differentiable)]
        struct Tank {
            level: f32,
        }
        #[differentiable]
        impl Tank {
            fn drain(&mut self) {
                self.level *= 0.5;
            }
        }
        let mut tank = Tank { level: x[0] };
        let pressure = tank.level * x[1];
        tank.drain();
        pressure + tank.level
    }

    nested_ragged_loops(x = [1.5, 2.0, 3.0]) {
        let mut sum = 0.0;
        for i in 0..x.len() {
            let mut term = x[i];
            for j in 0..i {
                term *= x[j];
            }
            sum += term;
        }
        sum
    }

    long_loop(x = [2.0, 0.7]) {
        let mut y = x[0];
        for _ in 0..10_000 {
            y -= 1e-4 * x[1] * y;
        }
        y
    }

    loop_local(x = [2.0, 3.0]) {
        let mut sum = 0.0;
        for k in 1..5 {
            let area = x[0] * x[1];
            sum += area * k as f32;
        }
        sum
    }

    do_while(x = [1.5]) {
        let mut s = x[0];
        loop {
            s = s * x[0] + 1.0;
            if s > 8.0 {
                break s;
            }
        }
    }

    dead_store(x = [2.0, 3.0, 4.0]) {
        let mut a = [x[0], x[1]];
        a[0] = x[2];
        a[0] * a[1]
    }

    aliased_indices(x = [2.0, 3.0]) {
        let mut a = [x[0], x[1]];
        let (i, j) = (1, x.len() - 1);
        a[i] = a[j] * a[i];
        a[0] + a[1]
    }

    reassigned_parameter(x = [2.0]) {
        #[differentiable]
        fn shifted_square(mut t: f32) -> f32 {
            t += 1.0;
            t = t * t;
            t
        }
        shifted_square(x[0]) * x[0]
    }

    self_multiply(x = [1.5]) {
        let mut y = x[0];
        y *= y;
        y *= y;
        y /= y + 1.0;
        y
    }

    same_argument_twice(x = [1.0, 2.0, 3.0]) {
        #[differentiable]
        fn dot(a: &[f32], b: &[f32]) -> f32 {
            a.iter().zip(b).map(|(p, q)| p * q).sum()
        }
        dot(x, x) + dot(x, &x[1..])
    }

    slice_swap(x = [2.0, 3.0, 5.0]) {
        let mut a = [x[0], x[1], x[x.len() - 1]];
        a.swap(0, 2);
        a.swap(1, 1);
        let mut spare = x[0] * x[0];
        let mut other = 3.0 * a[2];
        std::mem::swap(&mut spare, &mut other);
        a[0] * a[1] * a[1] + spare + 10.0 * other
    }

    closure_mutates_capture(x = [2.0, 3.0]) {
        let mut state = 1.0;
        let mut feed = |v: f32| {
            state = state * v + 1.0;
            state
        };
        let first = feed(x[0]);
        first * feed(x[1])
    }

    constant_receiver(x = [3.0]) {
        #[derive(Differentiable)]
        struct Spring(f32);
        #[differentiable]
        impl Spring {
            fn exp(&self, t: f32) -> f32 {
                self.0 * t * t
            }
        }
        const COIL: Spring = Spring(4.0);
        COIL.exp(x[0])
    }

    iterator_chain(x = [1.0, 3.0, 2.0, 5.0]) {
        x.windows(2)
            .map(|w| w[1] - w[0])
            .filter(|&d| d > 0.0)
            .rev()
            .fold(0.0, |acc, d| 0.5 * acc + d * d)
    }

    break_mid_body(x = [2.0, 3.0, 4.0, 5.0]) {
        let mut p = 1.0;
        for &v in x {
            p *= v;
            if p > 20.0 {
                break;
            }
            p += 1.0;
        }
        p
    }

    early_return(x = [1.0, 2.0, 3.0, 4.0]) {
        let mut sum = 0.0;
        for &v in x {
            sum += v;
            if sum > 5.0 {
                return sum * v;
            }
        }
        -sum
    }

    float_while(x = [0.1, 0.4]) {
        let (mut t, mut area) = (x[0], 0.0);
        while t < 1.0 {
            area += t * t * x[1];
            t += x[1];
        }
        area
    }

    short_circuit(x = [2.0, 3.0]) {
        let (mut i, mut p) = (0, 1.0);
        while i < x.len() && x[i] * p > 0.0 {
            p *= x[i];
            i += 1;
        }
        p
    }

    effect_once(x = [2.0, 3.0, 5.0]) {
        let mut rest = x.iter();
        let mut y = 1.0;
        y += rest.next().unwrap();
        y *= rest.next().unwrap();
        y - rest.next().unwrap()
    }

    compound_order(x = [2.0, 3.0]) {
        let mut y = x[0];
        y *= {
            y += x[1];
            x[1]
        };
        y
    }

    awkward_names(x = [2.0, 3.0]) {
        #[allow(non_upper_case_globals)]
        const seed: f32 = 2.0;
        let (dx, d_x) = (x[0], x[1]);
        let (tape, _t0) = (dx * d_x, dx + d_x);
        let (x_bar, r#ref) = (tape * _t0, seed * dx);
        x_bar + r#ref
    }

    precedence(x = [2.0, 3.0]) {
        -x[0].powi(2) - (x[0] - x[1]) / (-2.0 * x[1])
    }

    nested_derivative(x = [3.0]) {
        let mul = |a: (f32, f32), b: (f32, f32)| (a.0 * b.0, a.0 * b.1 + a.1 * b.0);
        let t = (x[0], 1.0);
        let (_, slope) = mul(mul(t, t), (x[0], 0.0));
        x[0] * slope
    }

    unused_nan(x = [-4.0, 3.0]) {
        let _spread = x[0].sqrt();
        x[0] * x[1]
    }

    computed_then_discarded(x = [0.0, 3.0]) {
        let ratio = x[0].sin() / x[0];
        let sinc = if x[0].abs() < 1e-4 {
            1.0 - x[0] * x[0] / 6.0
        } else {
            ratio
        };
        sinc * x[1]
    }

    clamped_sqrt(x = [-1.0, 3.0]) {
        x[0].max(0.0).sqrt() + x[1]
    }

    sqrt_other_input(x = [0.0, 3.0]) {
        x[0].sqrt() + x[1] * x[1]
    }

    norm_at_origin(x = [0.0, 0.0]) {
        x.iter().map(|v| v * v).sum::<f32>().sqrt()
    }

    sqrt_squared(x = [0.0]) {
        let r = x[0].sqrt();
        r * r
    }

    acos_at_one(x = [0.0]) {
        x[0].cos().acos().powi(2)
    }

    logsumexp_masked(x = [1.0, f32::NEG_INFINITY, 2.0]) {
        let top = x.iter().copied().fold(f32::NEG_INFINITY, f32::max);
        top + x.iter().map(|v| (v - top).exp()).sum::<f32>().ln()
    }

    logsumexp_tie(x = [800.0, 800.0]) {
        let top = x.iter().copied().fold(f32::NEG_INFINITY, f32::max);
        top + x.iter().map(|v| (v - top).exp()).sum::<f32>().ln()
    }

    pow_zero_base(x = [0.0, 2.0]) {
        x[0].powf(x[1])
    }

    pow_negative_base(x = [-2.0]) {
        let degree = 3.0;
        x[0].powf(degree)
    }

    product_with_zero(x = [3.0, 0.0, 5.0]) {
        x.iter().product()
    }

    remainder_rounding(x = [1.0, 0.1]) {
        x[0] % x[1]
    }

    copysign_negative(x = [-2.0, 7.0]) {
        x[0].copysign(x[1])
    }

    integer_cast(x = [2.6]) {
        (x[0] as i32) as f32 * x[0]
    }

    tanh_far(x = [800.0]) {
        x[0].tanh()
    }

    tanh_tail(x = [20.0]) {
        x[0].tanh()
    }

    expm1_tail(x = [-45.0]) {
        x[0].exp_m1()
    }

    naive_sigmoid(x = [-800.0]) {
        1.0 / (1.0 + (-x[0]).exp())
    }

    divide_tiny(x = [3e-30, 2e-30]) {
        x[0] / x[1]
    }

    atan2_tiny(x = [3e-30, 4e-30]) {
        x[0].atan2(x[1])
    }

    hypot_huge(x = [3e30, 4e30]) {
        x[0].hypot(x[1])
    }

    max_tie(x = [2.0, 2.0]) {
        x[0].max(x[1])
    }

    max_of_self(x = [2.0]) {
        x[0].max(x[0])
    }

    relu_identity(x = [0.0]) {
        x[0].max(0.0) - (-x[0]).max(0.0)
    }

    max_ignores_nan(x = [3.0, -1.0]) {
        x[0].max(x[1].ln())
    }

    stable_softplus(x = [0.0]) {
        x[0].max(0.0) + (-x[0].abs()).exp().ln_1p()
    }

    zero_shortcut(x = [0.0, 5.0]) {
        if x[0] == 0.0 {
            0.0
        } else {
            x[0] * x[1].sqrt()
        }
    }

    product_early_exit(x = [3.0, 0.0, 5.0]) {
        let mut p = 1.0;
        for v in x {
            if p == 0.0 {
                break;
            }
            p *= v;
        }
        p
    }

    newton_cold(x = [9.0]) {
        let mut r = 1.0;
        while (r * r - x[0]).abs() > 1e-5 {
            r = 0.5 * (r + x[0] / r);
        }
        r
    }

    newton_warm(x = [9.0]) {
        let mut r = 3.0;
        while (r * r - x[0]).abs() > 1e-5 {
            r = 0.5 * (r + x[0] / r);
        }
        r
    }
}
