//! Every path that this CPU has, against `std`. `--nocapture` shows the largest errors.

use super::*;
use crate::generated::Tuned;

/// How many vectors are drawn from each range.
const DRAWS: usize = 4000;

const EDGES: [f64; 18] = [
    0.0,
    5e-324,
    1e-310,
    f64::MIN_POSITIVE,
    1e-40,
    1.0,
    core::f64::consts::PI,
    88.8,
    104.0,
    708.0,
    709.9,
    745.0,
    1e6,
    1e22,
    3e38,
    f64::MAX,
    f64::INFINITY,
    f64::NAN,
];

/// Runs `$check` with a fast `Simd` on each path.
macro_rules! on_each_path {
    ($check:ident) => {
        $check(Simd(Tuned::<_, true>(Portable)));
        #[cfg(target_arch = "x86_64")]
        {
            Avx2::detect().into_iter().for_each(|path| $check(Simd(Tuned::<_, true>(path))));
            Avx512::detect().into_iter().for_each(|path| $check(Simd(Tuned::<_, true>(path))));
        }
    };
}

/// Numbers between 0 and 1.
fn uniform(state: &mut u64) -> Lanes<f64> {
    let mut lanes = Lanes::default();
    for lane in 0..WIDTH {
        *state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        lanes[lane] = (*state >> 11) as f64 / (1u64 << 53) as f64;
    }
    lanes
}

/// How many units in the last place of a `T` lie between the two. Only equal numbers count if one is special.
fn ulps<T: Scalar>(found: T, wanted: f64) -> f64 {
    let (found, rounded) = (found.widened(), T::narrowed(wanted).widened());
    if !rounded.is_finite() || rounded == 0.0 {
        let is_same = found.to_bits() == rounded.to_bits() || found.is_nan() && rounded.is_nan();
        return if is_same { 0.0 } else { f64::INFINITY };
    }
    let binade = f64::from_bits(rounded.abs().max(T::min_positive_value().widened()).to_bits() >> 52 << 52);
    Some((found - wanted).abs() / binade / T::epsilon().widened())
        .filter(|ulps| !ulps.is_nan())
        .unwrap_or(f64::INFINITY)
}

/// The largest error of `fast` at the edges, and over arguments of all the `sizes` and both signs.
fn largest_error<T: Scalar>(fast: impl Fn(Lanes<T>, Lanes<T>) -> Lanes<T>, exact: fn(f64, f64) -> f64) -> f64 {
    type Range = fn(f64) -> f64;
    let ranges: [Range; 7] = [
        |u| 2.0 * u,
        |u| 1.0 + (u - 0.5) * 1e-3,
        |u| 40.0 * u - 20.0,
        |u| 1416.0 * u - 708.0,
        |u| 1e6 * u,
        |u| (u * 6e5).round() * core::f64::consts::FRAC_PI_2,
        |u| (1400.0 * u - 700.0).exp(),
    ];
    let (mut state, mut points) = (1, Vec::new());
    for range in ranges {
        for _ in 0..DRAWS {
            let (u, v) = (uniform(&mut state), uniform(&mut state));
            let x = Lanes::from_fn(|lane| range(u[lane]));
            points.push((x, Lanes::from_fn(|lane| (v[lane] - 0.5) * 62.0 / x[lane].abs().ln())));
        }
    }
    let edges = || EDGES.into_iter().flat_map(|edge| [edge, -edge]);
    for (x, p) in edges().flat_map(|x| edges().map(move |p| (x, p))) {
        points.push((x.spread(), p.spread()));
        points.push((Lanes::from_fn(|lane| if lane == 5 { x } else { 0.7 }), p.spread()));
    }
    let errors = points.into_iter().flat_map(|(x, p): (Lanes<f64>, Lanes<f64>)| {
        let [x, p] = [x, p].map(|x| Lanes::from_fn(|lane| T::narrowed(x[lane])));
        let found = fast(x, p);
        (0..WIDTH).map(move |lane| ulps(found[lane], exact(x[lane].widened(), p[lane].widened())))
    });
    errors.fold(0.0, f64::max)
}

/// The limits are the manual's figures, with room for another platform's `std`. Where `std` takes over in `f32`, its own error counts too.
fn check_functions<M: Mode>(simd: Simd<M>) {
    macro_rules! within {
        ($($name:ident($x:ident $(, $p:ident)?) $doubles:literal $singles:literal;)*) => {$(
            let exact = |$x, _p| { $(let $p = _p;)? prim::$name($x $(, $p)?) };
            let errors = [
                largest_error::<f64>(|$x, _p| { $(let $p = _p;)? simd.$name($x $(, $p)?) }, exact),
                largest_error::<f32>(|$x, _p| { $(let $p = _p;)? simd.$name($x $(, $p)?) }, exact),
            ];
            println!("{} {errors:.2?}", stringify!($name));
            assert!(errors[0] <= $doubles && errors[1] <= $singles, "{}: {errors:?}", stringify!($name));
        )*};
    }
    println!("{}", core::any::type_name::<M::Path>());
    within! {
        exp(x) 2.0 1.0;
        ln(x) 2.0 1.0;
        sin(x) 3.0 1.0;
        cos(x) 3.0 1.0;
        tanh(x) 4.0 1.0;
        powf(x, p) 3.0 1.0;
        sigmoid(x) 4.0 2.0;
        softplus(x) 3.0 2.0;
    }
}

#[test]
fn the_elementary_functions_keep_to_their_errors() {
    on_each_path!(check_functions);
}

#[test]
fn one_float_gives_what_a_lane_does() {
    fn check(simd: Simd<impl Mode>) {
        for x in EDGES.into_iter().chain([0.3, 2.5, 19.0]).flat_map(|x| [x, -x]) {
            assert_eq!(ulps(simd.one_tanh(x), simd.tanh::<f64>(x.spread())[0]), 0.0, "{x}");
        }
    }
    on_each_path!(check);
}

#[test]
fn totals_loads_and_stores_reach_the_right_lanes() {
    fn check_type<T: Scalar + core::fmt::Debug>(simd: Simd<impl Mode>) {
        let items: Vec<T> = (1..=WIDTH).map(|item| T::narrowed(item as f64)).collect();
        let batch = [1, 10, 100, 1000].map(|factor| Lanes::from_fn(|lane| items[lane] * T::narrowed(factor.into())));
        assert_eq!(simd.totals(batch).map(T::widened), [36.0, 360.0, 3600.0, 36000.0]);
        for len in 1..=WIDTH {
            let (loaded, mut stored) = (simd.load(&items[..len]), [T::zero(); WIDTH]);
            assert_eq!(loaded, Lanes::from_fn(|lane| items[if lane < len { lane } else { 0 }]));
            assert_eq!(simd.total(simd.busy(loaded, len)).widened(), (len * (len + 1) / 2) as f64);
            simd.store(&mut stored[..len], loaded);
            assert_eq!(stored, core::array::from_fn(|at| if at < len { items[at] } else { T::zero() }));
        }
    }
    fn check(simd: Simd<impl Mode>) {
        check_type::<f64>(simd);
        check_type::<f32>(simd);
    }
    on_each_path!(check);
}
