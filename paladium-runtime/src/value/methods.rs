//! The functions of the rule table as methods, grouped by what they need of the number type.

use paladium_ir::rules::Prim;

use super::{Value, routines};
use crate::{NumberLike, Scalar, Transcendental};

macro_rules! methods {
    ($routine:ident: $($prim:ident $name:ident($($arg:ident),*),)*) => {$(
        #[doc = concat!("The expression `", stringify!($name), "(self", $(", ", stringify!($arg),)* ")`.")]
        pub fn $name(&self $(, $arg: impl Into<Value<T>>)*) -> Self {
            debug_assert_eq!(Prim::$prim.needs(), methods!(@needs $routine));
            Value::row(Prim::$prim, routines::$routine, &[self.into() $(, $arg.into())*])
        }
    )*};
    (@needs arithmetic) => { paladium_ir::rules::Needs::Arithmetic };
    (@needs transcendental) => { paladium_ir::rules::Needs::Transcendental };
    (@needs float) => { paladium_ir::rules::Needs::Float };
}

impl<T: NumberLike> Value<T> {
    /// The expression `self ** n`.
    pub fn powi(&self, n: i32) -> Self {
        self.pow(n)
    }

    methods! { arithmetic:
        Powf pow(exponent), Powf powf(exponent), Sqrt sqrt(), Recip recip(), Hypot hypot(other),
        MulAdd mul_add(factor, term), Midpoint midpoint(other), Exp2 exp2(), Exp10 exp10(),
        Ln ln(), Ln1p ln_1p(), Log2 log2(), Log10 log10(), Log log(base),
        Asinh asinh(), Acosh acosh(), Atanh atanh(),
    }
}

impl<T: Transcendental> Value<T> {
    methods! { transcendental:
        Exp exp(), ExpM1 exp_m1(), Sigmoid sigmoid(), Softplus softplus(),
        Sin sin(), Cos cos(), Tan tan(), Asin asin(), Acos acos(), Atan atan(),
        Sinh sinh(), Cosh cosh(), Tanh tanh(),
    }
}

impl<T: NumberLike + Scalar> Value<T> {
    methods! { float:
        Abs abs(), Signum signum(), Copysign copysign(sign), Relu relu(),
        Max max(other), Min min(other), Clamp clamp(low, high),
        Floor floor(), Ceil ceil(), Round round(), RoundTiesEven round_ties_even(), Trunc trunc(),
        Fract fract(), RemEuclid rem_euclid(divisor), DivEuclid div_euclid(divisor),
        Cbrt cbrt(), Atan2 atan2(other), ToDegrees to_degrees(), ToRadians to_radians(),
        Erf erf(), Erfc erfc(), NormalCdf normal_cdf(),
        Gamma gamma(), Lgamma lgamma(), Digamma digamma(), LnBeta ln_beta(other),
    }
}
