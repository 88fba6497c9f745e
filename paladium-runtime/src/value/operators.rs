//! Arithmetic on values, references to them and plain numbers.

use std::iter::{Product, Sum};
use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use super::{Node, Value};
use crate::NumberLike;

impl<T: NumberLike> From<T> for Value<T> {
    fn from(value: T) -> Self {
        Value::lit(value)
    }
}

impl<T: NumberLike> From<i32> for Value<T> {
    fn from(n: i32) -> Self {
        Value::constant(n.into())
    }
}

impl<T: NumberLike> From<&Value<T>> for Value<T> {
    fn from(value: &Value<T>) -> Self {
        value.clone()
    }
}

// On the left, one float type and one integer type let `2.0 * &x` and `2 * &x` be inferred.
macro_rules! operators {
    ($($operator:ident $method:ident $compound:ident $assign:ident,)*) => {$(
        operators!(@for $operator $method: Value<T>, &Value<T>);

        impl<T: NumberLike, R: Into<Value<T>>> $compound<R> for Value<T> {
            fn $assign(&mut self, right: R) {
                *self = $operator::$method(&*self, right);
            }
        }
    )*};
    (@for $operator:ident $method:ident: $($value:ty),*) => {$(
        impl<T: NumberLike, R: Into<Value<T>>> $operator<R> for $value {
            type Output = Value<T>;

            fn $method(self, right: R) -> Value<T> {
                Value::new(Node::$operator(self.into(), right.into()))
            }
        }

        impl<T: NumberLike> $operator<$value> for f64 {
            type Output = Value<T>;

            fn $method(self, right: $value) -> Value<T> {
                $operator::$method(Value::lit(T::from_f64(self)), right)
            }
        }

        impl<T: NumberLike> $operator<$value> for i32 {
            type Output = Value<T>;

            fn $method(self, right: $value) -> Value<T> {
                $operator::$method(Value::<T>::from(self), right)
            }
        }
    )*};
}
operators! {
    Add add AddAssign add_assign,
    Sub sub SubAssign sub_assign,
    Mul mul MulAssign mul_assign,
    Div div DivAssign div_assign,
}

impl<T: NumberLike> Neg for Value<T> {
    type Output = Value<T>;

    fn neg(self) -> Value<T> {
        Value::new(Node::Neg(self))
    }
}

impl<T: NumberLike> Neg for &Value<T> {
    type Output = Value<T>;

    fn neg(self) -> Value<T> {
        -self.clone()
    }
}

impl<T: NumberLike, R: Into<Value<T>>> Sum<R> for Value<T> {
    fn sum<I: Iterator<Item = R>>(terms: I) -> Self {
        let sum = terms.map(R::into).reduce(Add::add);
        sum.unwrap_or_else(|| Value::constant(0))
    }
}

impl<T: NumberLike, R: Into<Value<T>>> Product<R> for Value<T> {
    fn product<I: Iterator<Item = R>>(factors: I) -> Self {
        let product = factors.map(R::into).reduce(Mul::mul);
        product.unwrap_or_else(|| Value::constant(1))
    }
}
