//! The operations of neural networks, on `ndarray`'s arrays. They compute what PyTorch's of the same names do.
//!
//! Each takes arrays and views of any layout, by value or by reference, and can be called from differentiable code.

mod activation;
mod convolution;
mod normalization;
mod pooling;
mod product;
mod window;

use ndarray::{Array, ArrayBase, ArrayD, ArrayRef, ArrayViewD, Data, Dimension};

pub use self::activation::{argmax, log_softmax, relu, sigmoid, softmax};
pub use self::convolution::{Conv2d, conv2d};
pub use self::normalization::{RunningStats, batch_norm};
pub use self::pooling::{MaxPool2d, max_pool2d, max_pool2d_with_indices};
pub use self::product::{addmm, bmm, matmul};

/// An array or a view of `T`s with the axes `D`, or a reference to one.
pub trait Tensor<T, D: Dimension>: Sized {
    /// Its elements.
    fn elements(&self) -> &ArrayRef<T, D>;

    /// An owned array of them, in its own memory if it has any.
    fn into_array(self) -> Array<T, D>
    where
        T: Clone,
    {
        self.elements().to_owned()
    }
}

impl<T, S: Data<Elem = T>, D: Dimension> Tensor<T, D> for ArrayBase<S, D, T> {
    fn elements(&self) -> &ArrayRef<T, D> {
        self
    }

    fn into_array(self) -> Array<T, D>
    where
        T: Clone,
    {
        self.into_owned()
    }
}

impl<T, S: Data<Elem = T>, D: Dimension> Tensor<T, D> for &ArrayBase<S, D, T> {
    fn elements(&self) -> &ArrayRef<T, D> {
        self
    }
}

impl<T, D: Dimension> Tensor<T, D> for &ArrayRef<T, D> {
    fn elements(&self) -> &ArrayRef<T, D> {
        self
    }
}

/// A tensor as rules see it.
fn untyped<'a, T, D: Dimension + 'a>(tensor: &'a impl Tensor<T, D>) -> ArrayViewD<'a, T> {
    tensor.elements().view().into_dyn()
}

/// An array with the number of axes that its function gives.
fn typed<T, D: Dimension>(array: ArrayD<T>) -> Array<T, D> {
    array.into_dimensionality().expect("the function gives these axes")
}

/// Panics unless two shapes `fit`.
#[track_caller]
fn check(fit: bool, function: &str, (first, a): (&str, &[usize]), (second, b): (&str, &[usize])) {
    assert!(fit, "`{function}`: {first} of shape {a:?} does not fit {second} of shape {b:?}");
}

/// Declares the type that has a function's name, through which a caller finds its rule.
macro_rules! namesakes {
    ($($name:ident($arity:literal) = $rule:ident),*) => {$(
        #[doc(hidden)]
        #[allow(non_camel_case_types)]
        pub enum $name {}

        impl $crate::generated::Namesake for $name {}

        impl $name {
            #[doc(hidden)]
            pub const SWEEPS: names!(@sweeps $rule $arity) = $crate::generated::Callee::NEW;
        }
    )*};
}
use namesakes;
