//! The notation that the table is written in: ordinary Rust expressions that build [`Term`]s.

use std::ops::{Add, Div, Mul, Neg, Sub};

use super::{Prim, Term};

/// A name that a row binds. Unlike a [`Term`] it is `Copy`, so a formula can repeat it.
#[derive(Clone, Copy)]
pub(super) enum Name {
    Arg(usize),
    Result,
}

impl From<Name> for Term {
    fn from(name: Name) -> Term {
        match name {
            Name::Arg(position) => Term::Arg(position),
            Name::Result => Term::Result,
        }
    }
}

impl From<f64> for Term {
    fn from(value: f64) -> Term {
        Term::Const(value)
    }
}

/// The integer `n`, as a float.
pub(super) fn float(n: Name) -> Term {
    Term::ToFloat(Box::new(n.into()))
}

/// The integer `n - 1`.
pub(super) fn pred(n: Name) -> Term {
    Term::Pred(Box::new(n.into()))
}

/// `term * term`.
pub(super) fn square(term: Term) -> Term {
    term.clone() * term
}

macro_rules! operators {
    ($($operator:ident $method:ident)*) => {$(
        operators!(@for $operator $method: Term, Name);
    )*};
    (@for $operator:ident $method:ident: $($operand:ty),*) => {$(
        impl<R: Into<Term>> $operator<R> for $operand {
            type Output = Term;

            fn $method(self, right: R) -> Term {
                Term::Apply(Prim::$operator, vec![self.into(), right.into()])
            }
        }

        impl $operator<$operand> for f64 {
            type Output = Term;

            fn $method(self, right: $operand) -> Term {
                Term::Const(self).$method(right)
            }
        }
    )*};
}
operators!(Add add Sub sub Mul mul Div div);

impl Neg for Term {
    type Output = Term;

    fn neg(self) -> Term {
        Term::Apply(Prim::Neg, vec![self])
    }
}

impl Neg for Name {
    type Output = Term;

    fn neg(self) -> Term {
        -Term::from(self)
    }
}

/// Turns rows of the form `Variant: y = name(args) => [partials], facts;` into [`Prim`], and makes
/// each `name` a function that the formulas of any row can call.
macro_rules! rules {
    ($(
        $(#[$doc:meta])*
        $prim:ident: $result:ident = $name:ident($($arg:ident $(: $integer:ty)?),+)
            => [$($partial:expr),+] $(, $fact:expr)*;
    )*) => {
        /// A scalar operation with a row in the table.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Prim {$(
            #[doc = concat!("`", stringify!($name($($arg),+)), "`.")]
            $(#[$doc])*
            $prim,
        )*}

        impl Prim {
            /// Every primitive, in the order of the table.
            pub const ALL: &[Prim] = &[$(Prim::$prim),*];

            #[allow(unused_variables)]
            pub(super) fn row(self) -> &'static Row {
                static ROWS: std::sync::LazyLock<Vec<Row>> = std::sync::LazyLock::new(|| vec![$({
                    let [$($arg),+] = std::array::from_fn(Name::Arg);
                    let $result = Name::Result;
                    let partials = [$(Term::from($partial)),+];
                    // A row with too few or too many partials does not compile.
                    let [$(rules!(@ignore $arg)),+] = &partials;
                    Row {
                        name: stringify!($name),
                        parameters: &[$(Parameter {
                            name: stringify!($arg),
                            is_integer: rules!(@given $($integer)?),
                        }),+],
                        partials: partials.into(),
                        facts: vec![$($fact),*],
                    }
                }),*]);
                &ROWS[self as usize]
            }
        }

        $(
            #[allow(dead_code)]
            fn $name($($arg: impl Into<Term>),+) -> Term {
                Term::Apply(Prim::$prim, vec![$($arg.into()),+])
            }
        )*
    };
    (@ignore $arg:ident) => { _ };
    (@given) => { false };
    (@given $integer:ty) => { true };
}
pub(super) use rules;
