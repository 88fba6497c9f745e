//! Matrix products.

use ndarray::{Array2, Array3, ArrayD, ArrayViewD, Dimension, Ix2, Ix3};

use super::{Tensor, check, namesakes, typed, untyped};
use crate::foreign::grid::{Grid, add_product, gemm};
use crate::foreign::ndarray::arithmetic::{grid, product_back, product_dot};
use crate::foreign::ndarray::shape::{Array, completed_floats, floats, from_floats, gathered, updated};
use crate::foreign::prelude::*;

/// The product of an `m × k` matrix and a `k × n` one.
///
/// # Panics
///
/// If the shapes do not fit.
#[track_caller]
pub fn matmul<T: Scalar>(a: impl Tensor<T, Ix2>, b: impl Tensor<T, Ix2>) -> Array2<T> {
    let (a, b) = (untyped(&a), untyped(&b));
    let lengths = product_lengths("matmul", &a, &b);
    let mut product = vec![T::zero(); lengths[0] * lengths[1]];
    gemm(&mut product, grid(&a), grid(&b), false);
    typed(from_floats(&lengths, product))
}

/// `bias + matmul(a, b)`, where `bias` is broadcast.
///
/// # Panics
///
/// If the shapes do not fit.
#[track_caller]
pub fn addmm<T: Scalar, D: Dimension>(
    bias: impl Tensor<T, D>,
    a: impl Tensor<T, Ix2>,
    b: impl Tensor<T, Ix2>,
) -> Array2<T> {
    let (bias, a, b) = (untyped(&bias), untyped(&a), untyped(&b));
    let lengths = product_lengths("addmm", &a, &b);
    let spread = bias.broadcast(&lengths[..]);
    check(spread.is_some(), "addmm", ("a bias", bias.shape()), ("a product", &lengths));
    let mut sum = spread.map(|spread| floats(&spread).into_owned()).unwrap_or_default();
    gemm(&mut sum, grid(&a), grid(&b), true);
    typed(from_floats(&lengths, sum))
}

/// The products of a batch of `m × k` matrices and a batch of `k × n` ones.
///
/// # Panics
///
/// If the shapes do not fit.
#[track_caller]
pub fn bmm<T: Scalar>(a: impl Tensor<T, Ix3>, b: impl Tensor<T, Ix3>) -> Array3<T> {
    let (a, b) = (untyped(&a), untyped(&b));
    let fit = a.shape()[0] == b.shape()[0] && a.shape()[2] == b.shape()[1];
    check(fit, "bmm", ("a left factor", a.shape()), ("a right factor", b.shape()));
    let mut products = Array::empty();
    each_product(&mut products, &a, &b, |product, a, b| gemm(product, a, b, false));
    typed(products)
}

namesakes!(matmul(2) = dot, addmm(3) = addmm, bmm(2) = bmm);

#[track_caller]
fn product_lengths<S>(function: &str, a: &ArrayViewD<S>, b: &ArrayViewD<S>) -> [usize; 2] {
    check(a.shape()[1] == b.shape()[0], function, ("a left factor", a.shape()), ("a right factor", b.shape()));
    [a.shape()[0], b.shape()[1]]
}

/// Calls `multiply` with each matrix of `products`, which is completed, and its factors.
fn each_product<S: Scalar>(
    products: &mut ArrayD<S>,
    a: &ArrayViewD<S>,
    b: &ArrayViewD<S>,
    multiply: impl Fn(&mut [S], Grid<S>, Grid<S>),
) {
    let lengths = [a.shape()[0], a.shape()[1], b.shape()[2]];
    let products = completed_floats(products, &lengths).chunks_mut((lengths[1] * lengths[2]).max(1));
    for (product, (a, b)) in products.zip(a.outer_iter().zip(b.outer_iter())) {
        multiply(product, grid(&a), grid(&b));
    }
}

/// Adds the products of two batches, in the chain rule.
fn add_products<S: Scalar>(mode: impl Mode, sums: Option<&mut ArrayD<S>>, a: ArrayViewD<S>, b: ArrayViewD<S>) {
    if let Some(sums) = sums {
        each_product(sums, &a, &b, |sum, a, b| add_product(mode, sum, a, b));
    }
}

fn transposed<S>(batch: ArrayViewD<S>) -> ArrayViewD<S> {
    batch.permuted_axes(&[0, 2, 1][..])
}

rules! { |mode, y, dy|
    addmm(bias: Array, a: Array, b: Array) -> Array {
        dot(dbias, da, db) = {
            let product = product_dot(mode, y.shape(), [a.view(), b.view(), da.view(), db.view()]);
            updated(product, &dbias, |product, bias| product + bias)
        };
        sums(dbias, da, db) = {
            add_to::<Array, S>(dbias, || gathered(&dy.view(), bias.shape()));
            product_back(mode, [a.view(), b.view()], dy, da, db);
        };
    }
    bmm(a: Array, b: Array) -> Array {
        dot(da, db) = {
            let mut dot = Array::empty();
            add_products(mode, Some(&mut dot), da, b);
            add_products(mode, Some(&mut dot), a, db);
            dot
        };
        sums(da, db) = {
            add_products(mode, da, dy.view(), transposed(b));
            add_products(mode, db, transposed(a), dy.view());
        };
    }
}
