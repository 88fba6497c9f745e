//! The operators, on duals, on references to them, and with an `f64` on either side.

use core::iter::{Product, Sum};
use core::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Rem, RemAssign, Sub, SubAssign};

use super::Dual;
use crate::{Scalar, prim};

/// What can stand beside a `Dual<T>` in arithmetic.
trait Operand<T> {
    fn lifted(self) -> Dual<T>;
}

impl<T> Operand<T> for Dual<T> {
    #[inline(always)]
    fn lifted(self) -> Dual<T> {
        self
    }
}

impl<T: Copy> Operand<T> for &Dual<T> {
    #[inline(always)]
    fn lifted(self) -> Dual<T> {
        *self
    }
}

impl<T: Scalar> Operand<T> for f64 {
    #[inline(always)]
    fn lifted(self) -> Dual<T> {
        Dual::narrowed(self)
    }
}

macro_rules! operators {
    ($($operator:ident $row:ident, $assigning:ident $assign:ident;)*) => {$(
        operators!(@binary $operator $row: Dual<T> => Dual<T>, &Dual<T>, f64);
        operators!(@binary $operator $row: &Dual<T> => Dual<T>, &Dual<T>, f64);
        operators!(@binary $operator $row: f64 => Dual<T>, &Dual<T>);
        operators!(@assigning $assigning $assign $row: Dual<T>, &Dual<T>, f64);
    )*};
    (@binary $operator:ident $row:ident: $left:ty => $($right:ty),*) => {$(
        impl<T: Scalar> $operator<$right> for $left {
            type Output = Dual<T>;

            #[inline]
            fn $row(self, right: $right) -> Dual<T> {
                prim::$row(self.lifted(), right.lifted())
            }
        }
    )*};
    (@assigning $assigning:ident $assign:ident $row:ident: $($right:ty),*) => {$(
        impl<T: Scalar> $assigning<$right> for Dual<T> {
            #[inline]
            fn $assign(&mut self, right: $right) {
                *self = prim::$row(*self, right.lifted());
            }
        }
    )*};
}
operators! {
    Add add, AddAssign add_assign;
    Sub sub, SubAssign sub_assign;
    Mul mul, MulAssign mul_assign;
    Div div, DivAssign div_assign;
    Rem rem, RemAssign rem_assign;
}

macro_rules! by_value_and_reference {
    ($([$($lifetime:lifetime)?] $operand:ty),*) => {$(
        impl<$($lifetime,)? T: Scalar> Neg for $operand {
            type Output = Dual<T>;

            #[inline]
            fn neg(self) -> Dual<T> {
                prim::neg(self.lifted())
            }
        }

        impl<$($lifetime,)? T: Scalar> Sum<$operand> for Dual<T> {
            /// Starts from `-0.0`, as a sum of floats does.
            fn sum<I: Iterator<Item = $operand>>(terms: I) -> Self {
                terms.fold(Dual::constant(T::neg_zero()), Add::add)
            }
        }

        impl<$($lifetime,)? T: Scalar> Product<$operand> for Dual<T> {
            fn product<I: Iterator<Item = $operand>>(factors: I) -> Self {
                factors.fold(Dual::constant(T::one()), Mul::mul)
            }
        }
    )*};
}
by_value_and_reference!([] Dual<T>, ['a] &'a Dual<T>);
