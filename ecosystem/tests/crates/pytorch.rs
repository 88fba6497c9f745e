//! The twins of the cases in `pytorch/reference.py`.

use ndarray::{Array1, Array2, Array3, Array4, Axis};
use num_complex::Complex;
use paladium::prelude::*;
use paladium::tensor::{self, Conv2d, MaxPool2d, RunningStats, batch_norm, conv2d, matmul, max_pool2d, relu};

/// One line of the reference.
fn expected(case: &str, line: &str) -> Vec<f64> {
    let start = format!("{case} {line} ");
    let floats = include_str!("../../pytorch/reference.txt").lines().find_map(|text| text.strip_prefix(&start));
    floats.expect("the reference has the line").split(' ').map(|float| float.parse().unwrap()).collect()
}

/// Checks the value of `$case` and its derivatives in every mode.
macro_rules! agrees {
    ($case:ident) => {{
        #[differentiable]
        fn loss(x: &[f64]) -> f64 {
            $case(x).iter().enumerate().map(|(at, y)| (at as f64).cos() * (y + 0.25 * y * y)).sum()
        }

        let (x, direction) = (expected(stringify!($case), "point"), expected(stringify!($case), "direction"));
        let ((value, dots), (total, gradient)) = ($case::jvp(&x, &direction), loss::value_and_grad(&x));
        assert_eq!((&value, total), (&$case(&x), loss(&x)));
        for (line, found) in
            [("value", value), ("dots", dots), ("gradient", gradient), ("hvp", loss::hvp(&x, &direction))]
        {
            crate::oracle::assert_close(line, &found, &expected(stringify!($case), line), 1e-10);
        }
    }};
}

#[differentiable]
fn matrix(x: &[f64], rows: usize, cols: usize) -> Array2<f64> {
    Array2::from_shape_vec((rows, cols), x[..rows * cols].to_vec()).unwrap()
}

#[differentiable]
fn batch(x: &[f64], shape: [usize; 4]) -> Array4<f64> {
    Array4::from_shape_vec(shape, x[..shape.iter().product()].to_vec()).unwrap()
}

#[differentiable]
fn entries(batches: &[Array4<f64>]) -> Vec<f64> {
    let mut all = Vec::new();
    for batch in batches {
        all.extend(batch.iter());
    }
    all
}

#[test]
fn complex() {
    #[differentiable]
    fn complex_functions(x: &[f64]) -> Vec<f64> {
        let (z, w, k) = (Complex::new(x[0], x[1]), Complex::new(x[2], x[3]), x[4]);
        let mut numbers =
            vec![z * w + k, k - z / w, z.conj() * k, z.exp(), z.ln(), z.sqrt(), z.powi(3), z.powf(k), z.powc(w)];
        numbers.extend([z.sin(), z.cos(), z.tan(), z.sinh(), z.cosh(), z.tanh(), z.asin(), z.acos(), z.atan()]);
        numbers.iter().flat_map(|z| [z.re, z.im]).chain([z.norm(), z.arg()]).collect()
    }
    agrees!(complex_functions);
}

#[test]
fn matrix_products() {
    #[differentiable]
    fn products(x: &[f64]) -> Vec<f64> {
        let (a, b, bias) = (matrix(x, 9, 8), matrix(&x[72..], 8, 10), Array1::from_vec(x[152..162].to_vec()));
        let left = Array3::from_shape_vec((2, 3, 4), x[162..186].to_vec()).unwrap();
        let right = Array3::from_shape_vec((2, 4, 2), x[186..].to_vec()).unwrap();
        let mut all = Vec::new();
        for product in [matmul(&a, &b), tensor::addmm(&bias, &a, b.view()), matmul(b.t(), a.t())] {
            all.extend(product.flatten().iter());
        }
        all.extend(tensor::bmm(left, &right).flatten().iter());
        all
    }
    agrees!(products);
}

#[test]
fn activation_functions() {
    #[differentiable]
    fn activations(x: &[f64]) -> Vec<f64> {
        let a = batch(x, [1, 2, 3, 4]);
        entries(&[
            relu(&a),
            tensor::sigmoid(a.view()),
            tensor::softmax(&a, Axis(2)),
            tensor::log_softmax(&a * 30.0, Axis(3)),
        ])
    }
    agrees!(activations);
}

#[test]
fn convolution() {
    #[differentiable]
    fn convolutions(x: &[f64]) -> Vec<f64> {
        let (image, plain, grouped) =
            (batch(x, [2, 4, 6, 5]), batch(&x[240..], [6, 4, 3, 3]), batch(&x[456..], [6, 2, 2, 3]));
        let bias = Array1::from_vec(x[528..].to_vec());
        let settings = Conv2d { stride: [2, 1], padding: [1, 3], dilation: [1, 2], groups: 2, ..Conv2d::PLAIN };
        entries(&[
            conv2d(&image, &plain, None, Conv2d { padding: [1, 1], ..Conv2d::PLAIN }),
            conv2d(&image, &grouped, Some(&bias), settings),
            conv2d(&image, &plain, Some(&bias), Conv2d { stride: [1, 2], ..Conv2d::PLAIN }),
        ])
    }
    agrees!(convolutions);
}

#[test]
fn transposed_convolution() {
    #[differentiable]
    fn transposed_convolutions(x: &[f64]) -> Vec<f64> {
        let (image, weights) = (batch(x, [2, 4, 3, 2]), batch(&x[48..], [4, 3, 2, 3]));
        let (bias, plain) = (Array1::from_vec(x[120..].to_vec()), Conv2d { transposed: true, ..Conv2d::PLAIN });
        let settings =
            Conv2d { stride: [2, 3], padding: [1, 0], dilation: [2, 1], groups: 2, output_padding: [1, 2], ..plain };
        entries(&[conv2d(&image, &weights, None, plain), conv2d(&image, &weights, Some(&bias), settings)])
    }
    agrees!(transposed_convolutions);
}

#[test]
fn max_pooling() {
    #[differentiable]
    fn pooling(x: &[f64]) -> Vec<f64> {
        let (image, squares) = (batch(x, [2, 2, 5, 7]), MaxPool2d::new(2));
        let settings = MaxPool2d { kernel: [3, 2], stride: [2, 1], padding: [1, 0], dilation: [1, 2] };
        let (pooled, indices) = tensor::max_pool2d_with_indices(&image, settings);
        let places = stop_gradient(&indices).mapv(|index| index as f64);
        let (placed, chosen) = (&pooled * places, &pooled * tensor::argmax(&image, Axis(1))[[0, 0, 3]] as f64);
        entries(&[max_pool2d(&image, squares), max_pool2d(relu(&image), squares), pooled, placed, chosen])
    }
    agrees!(pooling);
}

#[test]
fn batch_normalization() {
    #[differentiable]
    fn normalization(x: &[f64]) -> Vec<f64> {
        let (image, mut stats) = (batch(x, [3, 2, 2, 2]), RunningStats::new(2));
        let (weight, bias) = (Array1::from_vec(x[24..26].to_vec()), Array1::from_vec(x[26..28].to_vec()));
        let trained = batch_norm(&image, Some(&weight), Some(&bias), &mut stats, true);
        let bare = batch_norm(batch(&x[28..], [4, 2, 1, 1]), None, None, &mut stats, true);
        entries(&[trained, bare, batch_norm(&image, Some(&weight), Some(&bias), &mut stats, false)])
    }
    agrees!(normalization);
}

#[test]
#[should_panic(expected = "`matmul`: a left factor of shape [2, 3] does not fit a right factor of shape [4, 5]")]
fn a_product_names_the_shapes_that_do_not_fit() {
    matmul(Array2::<f32>::zeros((2, 3)), Array2::zeros((4, 5)));
}

#[test]
#[should_panic(expected = "`conv2d`: an input of shape [1, 3, 8, 8] does not fit a kernel of shape [4, 2, 3, 3]")]
fn a_convolution_names_the_shapes_that_do_not_fit() {
    conv2d(Array4::<f32>::zeros((1, 3, 8, 8)), Array4::zeros((4, 2, 3, 3)), None, Conv2d::PLAIN);
}
