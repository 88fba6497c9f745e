//! What the workloads need of each crate's number type.

use std::ops::{Add, Div, Mul, Neg, Sub};

use echidna::{BReverse, Reverse};
use num_dual::{DualNum, DualSVec64};
use num_traits::Float;
use reverse::Var;

/// The four operators, with an `R` on the right.
pub trait Operators<R>:
    Sized + Add<R, Output = Self> + Sub<R, Output = Self> + Mul<R, Output = Self> + Div<R, Output = Self>
{
}

impl<T, R> Operators<R> for T where T: Add<R, Output = T> + Sub<R, Output = T> + Mul<R, Output = T> + Div<R, Output = T> {}

pub trait Number: Copy + PartialOrd + Operators<Self> + Operators<f64> + Neg<Output = Self> {
    /// A constant, on this number's tape if it needs one.
    fn constant(self, value: f64) -> Self;
    fn exp(self) -> Self;
    fn ln(self) -> Self;
    fn sin(self) -> Self;
    fn sqrt(self) -> Self;
    fn tanh(self) -> Self;
}

/// Forwards the functions to `$home`, which is given `$argument` for each `$x`.
macro_rules! functions {
    ($home:ident, |$x:ident| $argument:expr) => {
        functions!($home, |$x| $argument, exp ln sin sqrt tanh);
    };
    ($home:ident, |$x:ident| $argument:expr, $($function:ident)*) => {$(
        fn $function(self) -> Self {
            let $x = self;
            $home::$function($argument)
        }
    )*};
}

impl Number for Var<'_> {
    fn constant(self, value: f64) -> Self {
        self.tape.add_var(value)
    }

    functions!(Var, |x| &x);
}

impl Number for Reverse<f64> {
    fn constant(self, value: f64) -> Self {
        Reverse::constant(value)
    }

    functions!(Float, |x| x);
}

impl Number for BReverse<f64> {
    fn constant(self, value: f64) -> Self {
        BReverse::constant(value)
    }

    functions!(Float, |x| x);
}

impl Number for DualSVec64<3> {
    fn constant(self, value: f64) -> Self {
        Self::from_re(value)
    }

    functions!(DualNum, |x| &x);
}
