use num_complex::{Complex, Complex64};
use paladium::prelude::*;

#[differentiable]
fn parts(numbers: &[Complex64]) -> Vec<f64> {
    numbers.iter().flat_map(|z| [z.re, z.im]).collect()
}

#[test]
fn arithmetic() {
    #[differentiable]
    fn f(x: &[f64]) -> Vec<f64> {
        let (z, w, k) = (Complex::new(x[0], x[1]), Complex64 { re: x[2], im: x[3] }, x[4]);
        let mut total = Complex64::from(k);
        total += z;
        total *= w;
        total -= k;
        total /= z;
        total.re *= k;
        let mixed = [z + k, k + z, z - k, k - z, z * k, k * z, z / k, k / z, k + Complex64::I, (z * w + 1.0).exp()];
        let mut all = vec![z + w, z - w, z * w, z / w, -z, total, z.conj(), z.inv(), z.scale(k), z.unscale(k)];
        all.extend(mixed);
        all.push(mixed.iter().sum::<Complex64>());
        parts(&all)
    }
    check_modes!(f, point(5));
}

#[test]
fn functions() {
    #[differentiable]
    fn f(x: &[f64]) -> Vec<f64> {
        let (z, w, k) = (Complex::new(x[0], x[1]), Complex::new(x[2], x[3]), 2.0 + x[4]);
        let (length, angle) = z.to_polar();
        let mut all = parts(&[z.exp(), z.exp2(), z.expf(k), z.ln(), z.log(k), z.log2(), z.log10(), z.sqrt(), z.cbrt()]);
        all.extend(parts(&[
            z.powi(-3),
            z.powu(4),
            z.powf(k),
            z.powc(w),
            Complex::cis(k),
            Complex::from_polar(k, x[0]),
        ]));
        all.extend(parts(&[z.sin(), z.cos(), z.tan(), z.asin(), z.acos(), z.atan(), z.finv(), z.fdiv(w)]));
        all.extend(parts(&[z.sinh(), z.cosh(), z.tanh(), z.asinh(), z.acosh(), z.atanh()]));
        all.extend([z.norm(), z.norm_sqr(), z.l1_norm(), z.arg(), length, angle]);
        all
    }
    for [re, im] in [[0.7, 0.4], [-1.3, 0.5], [-0.6, -1.1], [1.6, -0.2]] {
        check_modes!(f, [re, im, 0.3, -0.8, 0.5]);
    }
}

#[test]
fn a_gradient_has_the_slope_in_each_part() {
    #[differentiable]
    fn power<T: num_traits::Float>(signal: &[Complex<T>], gain: Complex<T>) -> T {
        signal.iter().fold(T::zero(), |sum, &sample| sum + (sample * gain).norm_sqr())
    }
    let (signal, gain) = power::grad(&[Complex::new(1.0_f32, 2.0)], Complex::new(0.0, 3.0));
    assert_eq!((signal, gain), (vec![Complex::new(18.0, 36.0)], Complex::new(0.0, 30.0)));
}

#[test]
fn zero_beats_infinity_at_the_origin() {
    #[differentiable]
    fn f(z: Complex64) -> f64 {
        z.norm() + z.norm_sqr().sqrt() + z.powf(2.5).re + z.powf(1.0).im + (z.sqrt() * 0.0).re
    }
    assert_eq!(f::grad(Complex::new(0.0, 0.0)), Complex::new(0.0, 1.0));
}

#[test]
fn partials_hold_in_the_tails() {
    #[differentiable]
    fn f(z: Complex64) -> f64 {
        z.arg() + z.ln().re
    }
    let gradient = f::grad(Complex::new(1e200, 0.0));
    assert!((gradient * 1e200 - Complex::new(1.0, 1.0)).norm() < 1e-14, "{gradient}");
}
