use ndarray::{Array, Array1, Array2, Array3, ArrayRef1, ArrayView2, Axis, ShapeBuilder, array, s};
use paladium::prelude::*;

#[differentiable]
fn entries(matrices: &[Array2<f64>]) -> Vec<f64> {
    let mut all = Vec::new();
    for matrix in matrices {
        all.extend(matrix.iter());
    }
    all
}

#[test]
fn arithmetic_broadcasts() {
    #[differentiable]
    fn f(x: &[f64]) -> Vec<f64> {
        let a = Array::from_shape_vec((2, 3), x[..6].to_vec()).unwrap();
        let (row, column, k) =
            (Array1::from(x[6..9].to_vec()), Array::from_vec(x[9..11].to_vec()).insert_axis(Axis(1)), x[11]);
        let mut total = Array2::from_elem(a.dim(), k);
        total += &row;
        total *= &a;
        total /= k;
        total[[1, 2]] *= a[(0, 1)];
        let mut all = entries(&[&a + &row, &column - &a, &column * &row, &a / &column, -&a, total]);
        all.extend(entries(&[&a + k, k + &a, &a - k, k - &a, &a * k, k * a.clone(), &a / k, k / &a]));
        all
    }
    check_modes!(f, point(12));
}

#[test]
fn slices_and_reshapes() {
    #[differentiable]
    fn f(x: &[f64]) -> Vec<f64> {
        let cube = Array3::from_shape_vec((2, 3, 4), x.to_vec()).unwrap();
        let (face, turned) = (cube.index_axis(Axis(0), 1), cube.view().permuted_axes([2, 0, 1]));
        let mut all =
            entries(&[face.t().to_owned(), cube.slice(s![.., 1, ..;-2]).to_owned(), face.select(Axis(1), &[3, 0, 3])]);
        all.extend(entries(&[
            turned.to_shape((6, 4)).unwrap().into_owned(),
            face.row(1).broadcast((2, 4)).unwrap().to_owned(),
        ]));
        all.extend(face.column(2).iter());
        all.extend(face.diag().to_vec());
        all.extend([turned[[3, 1, 0]], cube.clone().into_shape_with_order(24).unwrap()[17], face.flatten()[5]]);
        all
    }
    check_modes!(f, point(24));
}

#[test]
fn products_and_sums() {
    #[differentiable]
    fn f(x: &[f64]) -> Vec<f64> {
        let (a, v) = (Array::from_shape_vec((9, 10), x[..90].to_vec()).unwrap(), Array1::from_vec(x[90..].to_vec()));
        let (square, image) = (a.dot(&a.t()), a.dot(&v));
        let mut all = vec![square.sum(), square.mean().unwrap(), v.dot(&v), v.var(1.0), a.std(0.0), square[[2, 5]]];
        for vector in [image.dot(&a), a.sum_axis(Axis(0)), square.mean_axis(Axis(1)).unwrap()] {
            all.extend([vector[0], vector[7]]);
        }
        for row in 0..a.nrows() {
            all.push(a.row(row).dot(&v) * image[row]);
        }
        all
    }
    check_modes!(f, point(100));
}

#[test]
fn elementwise() {
    #[differentiable]
    fn f(x: &[f64]) -> Vec<f64> {
        let (a, k) = (Array::from_shape_vec((2, 3), x[..6].to_vec()).unwrap(), x[6].abs());
        let (size, fixed) = (a.abs(), array![[1.0, 2.0], [3.0, 4.0]]);
        let mut all =
            entries(&[a.exp(), size.ln(), size.sqrt(), a.tanh(), a.pow2(), a.powi(3), size.powf(k), a.clamp(-k, k)]);
        all.extend(entries(&[
            a.mapv(|x| if x > 0.0 { k * x } else { x.sin() }),
            a.t().map(|&x| x * x),
            a.mapv(f64::cos),
        ]));
        all.extend(entries(&[fixed.mapv(|t: f64| (-k * t).exp()), a.slice(s![..;-1, ..]).mapv(|x| x * k)]));
        all
    }
    check_modes!(f, point(7));
}

#[test]
fn mapv_visits_in_the_order_of_memory() {
    #[differentiable]
    fn f(a: ArrayView2<f64>) -> f64 {
        let mut weight = 0.0;
        let weighted = a.mapv(|x| {
            weight += 1.0;
            weight * x
        });
        weighted.sum()
    }

    let a = Array::from_shape_vec((2, 2).f(), vec![0.1, 0.2, 0.3, 0.4]).unwrap();
    assert_eq!(f::value_and_grad(a.view()), (f(a.view()), array![[1.0, 3.0], [2.0, 4.0]]));
}

#[test]
fn a_model_in_a_loop_has_a_gradient_with_its_fields() {
    #[derive(Differentiable)]
    struct Cell<T> {
        weights: Array2<T>,
        bias: Array1<f32>,
        unused: Array2<f32>,
    }

    #[differentiable(wrt(cell))]
    fn last(cell: &Cell<f32>, start: &ArrayRef1<f32>, steps: usize) -> f32 {
        let mut state = start.to_owned();
        for _ in 0..steps {
            state = cell.weights.dot(&state) + &cell.bias;
        }
        state[0]
    }

    let mut cell =
        Cell { weights: array![[2.0, 0.0], [0.0, 3.0]], bias: array![1.0, 1.0], unused: Array2::ones((1, 3)) };
    let gradient = last::grad(&cell, &array![1.0, 1.0], 2);
    assert_eq!(gradient.weights, array![[5.0, 6.0], [0.0, 0.0]]);
    assert_eq!((&gradient.bias, &gradient.unused), (&array![3.0, 0.0], &Array2::zeros((1, 3))));
    cell.step(&gradient, 1.0);
    assert_eq!(cell.bias, array![-2.0, 1.0]);
}

#[test]
fn zero_beats_infinity_in_a_product() {
    #[differentiable(wrt(a))]
    fn f(a: &Array2<f64>, b: &Array2<f64>) -> f64 {
        a.dot(b).column(0).sum()
    }

    let mut b = Array2::ones((12, 12));
    b[[3, 5]] = f64::INFINITY;
    assert_eq!(f::grad(&Array2::ones((12, 12)), &b), Array2::<f64>::ones((12, 12)));
}
