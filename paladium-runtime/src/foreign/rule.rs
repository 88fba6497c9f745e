//! Rules, and the notation that they are written in.

use super::fixed::numbered;
use super::shape::{Optional, Owned, Shape, View};
use crate::generated::{Mode, is_finite, rarely};
use crate::tangent::is_all_zero;
use crate::{Dual, Scalar};

/// Whose floats a rule reads in the reverse sweep. It may read the extents of all.
#[derive(Clone, Copy)]
pub struct Reads {
    pub arguments: bool,
    pub result: bool,
}

impl Reads {
    pub const NOTHING: Reads = Reads { arguments: false, result: false };
    pub const ARGUMENTS: Reads = Reads { arguments: true, result: false };
    pub const RESULT: Reads = Reads { arguments: false, result: true };
    pub const BOTH: Reads = Reads { arguments: true, result: true };
}

/// A bit for each argument, which is set if its adjoint is wanted.
#[derive(Clone, Copy)]
pub struct Wanted(pub u32);

impl Wanted {
    /// Takes off the first bit.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn take_first(&mut self) -> bool {
        let first = self.0 & 1 == 1;
        self.0 >>= 1;
        first
    }
}

/// The derivative of the function `N`, from this list of shapes to `Y`.
#[diagnostic::on_unimplemented(
    message = "Paladium has no derivative for this function of another crate on arguments of these types",
    label = "the derivative would be lost here",
    note = "`docs/crates.md` lists what has one; wrap anything else in a function with a custom rule"
)]
pub trait Rule<N, Y: Shape>: Shape {
    /// What `adjoints` reads.
    const READS: Reads;

    /// The dot of the result.
    fn dot<S: Scalar>(mode: impl Mode, args: View<Self, S>, y: View<Y, S>, dots: View<Self, S>) -> Owned<Y, S>;

    /// Adds to `sums` the adjoints that are wanted, and perhaps the others.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn adjoints<S: Scalar>(
        mode: impl Mode,
        args: View<Self, S>,
        y: View<Y, S>,
        dy: Owned<Y, S>,
        sums: &mut Owned<Self, S>,
        _: Wanted,
    ) {
        Self::add(sums, by_columns::<N, Self, Y, S>(mode, &args, &y, &dy));
    }
}

/// A function that may fail has the rule of its successes.
#[diagnostic::do_not_recommend]
impl<N, A: Rule<N, Y>, Y: Shape> Rule<N, Optional<Y>> for A {
    const READS: Reads = A::READS;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn dot<S: Scalar>(
        mode: impl Mode,
        args: View<A, S>,
        y: View<Optional<Y>, S>,
        dots: View<A, S>,
    ) -> Option<Owned<Y, S>> {
        y.map(|y| A::dot(mode, args, y, dots))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn adjoints<S: Scalar>(
        mode: impl Mode,
        args: View<A, S>,
        y: View<Optional<Y>, S>,
        dy: Option<Owned<Y, S>>,
        sums: &mut Owned<A, S>,
        wanted: Wanted,
    ) {
        if let Some((y, dy)) = y.zip(dy) {
            A::adjoints(mode, args, y, dy, sums, wanted);
        }
    }
}

/// The function `N` itself, on any floats.
pub trait Formula<N, Y: Shape>: Shape {
    /// Its result, which has the extent of `y`.
    fn value<S: Scalar, R: Scalar>(mode: impl Mode, args: View<Self, S>, y: View<Y, R>) -> Owned<Y, S>;

    /// The dot of that.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn slope<S: Scalar>(mode: impl Mode, args: View<Self, S>, y: View<Y, S>, dots: View<Self, S>) -> Owned<Y, S> {
        let dual = Self::value::<Dual<S>, S>(mode, Self::lend(&Self::dual(&args, &dots)), y);
        Y::map(&Y::lend(&dual), |float: Dual<S>| float.slope)
    }
}

/// The adjoints, from a dot for each float of the arguments. For a linear rule, the optimiser leaves only the sums.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn by_columns<N, A: Rule<N, Y>, Y: Shape, S: Scalar>(
    mode: impl Mode,
    args: &View<A, S>,
    y: &View<Y, S>,
    dy: &Owned<Y, S>,
) -> Owned<A, S> {
    numbered::<A, S>(
        args,
        #[cfg_attr(not(debug_assertions), inline(always))]
        |column| {
            let unit = numbered::<A, S>(args, |at| if at == column { S::one() } else { S::zero() });
            let (slopes, mut sum) = (A::dot(mode, args.clone(), y.clone(), A::lend(&unit)), S::empty_tangent());
            Y::zip(&Y::lend(&slopes), &Y::lend(dy), &mut |slope, weight| {
                if !is_all_zero(&slope) {
                    sum += mode.chain(weight, slope);
                }
                sum
            });
            sum
        },
    )
}

/// Whether a zero must beat an infinity.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn guards(mode: impl Mode) -> bool {
    mode.chain(0.0, f64::INFINITY) == 0.0
}

/// `adjoints`, which plain arithmetic gave, unless they need the guards that dual numbers have.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn guarded<N, A: Rule<N, Y>, Y: Shape, S: Scalar>(
    mode: impl Mode,
    (args, y, dy): (View<A, S>, View<Y, S>, Owned<Y, S>),
    adjoints: Owned<A, S>,
) -> Owned<A, S> {
    let mut are_finite = true;
    A::map(&A::lend(&adjoints), |float: S| {
        are_finite &= is_finite(&[float]);
        float
    });
    if are_finite || !guards(mode) { adjoints } else { rarely(move || by_columns::<N, A, Y, S>(mode, &args, &y, &dy)) }
}

/// Adds `term` to a sum of the shape `P`, if that is wanted.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn add_to<P: Shape, S: Scalar>(sum: Option<&mut Owned<P, S>>, term: impl FnOnce() -> Owned<P, S>) {
    if let Some(sum) = sum {
        P::add(sum, term());
    }
}

/// A list as nested pairs, of types, values or patterns.
macro_rules! list {
    () => { () };
    ($first:tt $($other:tt)*) => { ($first, $crate::foreign::rule::list!($($other)*)) };
}
pub(crate) use list;

/// A table of rules. Its head names the mode, the result and the result's adjoint; the float is `S`.
///
/// A row has generic parameters in brackets, a signature in shapes, and one of these:
///
/// | statement | gives |
/// |---|---|
/// | `value = ..;` | the function, which is run on dual numbers |
/// | `linear = ..;` | the function, which is run on the dots |
/// | `dot(da, db) = ..;` | the dot itself |
///
/// One of these may follow. Without any, the reverse sweep computes a dot for each float of the arguments.
///
/// | statement | gives |
/// |---|---|
/// | `adjoints = (.., ..);` | those of fixed shapes, in plain arithmetic; they are checked, so that zero beats infinity |
/// | `terms = .., ..;` | those of any shapes, each computed only if it is wanted, with `mode.chain` |
/// | `sums(da, db) = ..;` | code that adds them to each `Some`, with `mode.chain` |
///
/// These may read the floats of the arguments, unless the row is linear. `#[reads(RESULT)]` or `BOTH` says otherwise.
macro_rules! rules {
    (|$mode:ident, $y:ident, $dy:ident| $(
        $(#[reads($reads:ident)])?
        $([$($generics:tt)*])? $name:ident($($arg:ident: $shape:ty),*) -> $result:ty {
            $forward:ident $(($($dot:ident),*))? = $formula:expr;
            $($reverse:ident $(($($sum:ident),*))? = $($adjoint:expr),*;)?
        }
    )*) => {$(
        #[allow(unused_variables, unused_parens, clippy::unused_unit)]
        const _: () = {
            use $crate::foreign::rule::{Formula, Reads, Rule, Wanted, list};

            type Name = $crate::generated::Name<{ $crate::generated::key(stringify!($name)) }>;

            rules!(@formula $forward [$($($generics)*)?] ($mode $y) [$($arg: $shape),*] $result, $formula);

            impl<$($($generics)*)?> Rule<Name, $result> for list!($($shape)*) {
                const READS: Reads = rules!(@reads $($reads)? $forward);

                #[cfg_attr(not(debug_assertions), inline(always))]
                fn dot<S: Scalar>(
                    $mode: impl Mode,
                    args: View<Self, S>,
                    $y: View<$result, S>,
                    dots: View<Self, S>,
                ) -> Owned<$result, S> {
                    rules!(@dot $forward ($mode $y args dots) [$($arg)*] [$($($dot)*)?] $result, $formula)
                }

                rules!(@reverse ($mode $y $dy) [$($arg: $shape),*] $result, $($reverse [$($($sum)*)?] $($adjoint),*)?);
            }
        };
    )*};

    (@reads linear) => { Reads::NOTHING };
    (@reads $forward:ident) => { Reads::ARGUMENTS };
    (@reads $reads:ident $forward:ident) => { Reads::$reads };

    (@formula value [$($generics:tt)*] ($mode:ident $y:ident) [$($arg:ident: $shape:ty),*] $result:ty, $value:expr) => {
        impl<$($generics)*> Formula<Name, $result> for list!($($shape)*) {
            #[cfg_attr(not(debug_assertions), inline(always))]
            fn value<S: Scalar, Other: Scalar>(
                $mode: impl Mode,
                list!($($arg)*): View<Self, S>,
                $y: View<$result, Other>,
            ) -> Owned<$result, S> {
                $value
            }
        }
    };
    (@formula $($other:tt)*) => {};

    (@dot value ($mode:ident $y:ident $args:ident $dots:ident) $names:tt [] $result:ty, $value:expr) => {
        <Self as Formula<Name, $result>>::slope::<S>($mode, $args, $y, $dots)
    };
    (@dot linear ($mode:ident $y:ident $args:ident $dots:ident) [$($arg:ident)*] [] $result:ty, $value:expr) => {{
        let list!($($arg)*) = $dots;
        $value
    }};
    (@dot dot ($mode:ident $y:ident $args:ident $dots:ident) [$($arg:ident)*] [$($dot:ident)*] $result:ty, $value:expr) => {{
        let (list!($($arg)*), list!($($dot)*)) = ($args, $dots);
        $value
    }};

    (@reverse $names:tt $args:tt $result:ty,) => {};
    (@reverse ($mode:ident $y:ident $dy:ident) [$($arg:ident: $shape:ty),*] $result:ty, $($form:tt)+) => {
        #[cfg_attr(not(debug_assertions), inline(always))]
        #[allow(unused_mut)]
        fn adjoints<S: Scalar>(
            $mode: impl Mode,
            args: View<Self, S>,
            $y: View<$result, S>,
            $dy: Owned<$result, S>,
            sums: &mut Owned<Self, S>,
            mut wanted: Wanted,
        ) {
            let list!($($arg)*) = Clone::clone(&args);
            rules!(@adjoints ($mode $y $dy args sums wanted) [$($arg: $shape),*] $result, $($form)+);
        }
    };

    (@adjoints ($mode:ident $y:ident $dy:ident $args:ident $sums:ident $wanted:ident) [$($arg:ident: $shape:ty),*]
        $result:ty, adjoints [] $adjoints:expr
    ) => {
        let ($($arg),*) = $adjoints;
        let adjoints = $crate::foreign::rule::guarded::<Name, Self, $result, S>($mode, ($args, $y, $dy), list!($($arg)*));
        Self::add::<S>($sums, adjoints);
    };
    (@adjoints ($mode:ident $y:ident $dy:ident $args:ident $sums:ident $wanted:ident) [$($arg:ident: $shape:ty),*]
        $result:ty, terms [] $($term:expr),*
    ) => {$(
        let (sum, $sums) = $sums;
        if $wanted.take_first() {
            <$shape as Shape>::add::<S>(sum, $term);
        }
    )*};
    (@adjoints ($mode:ident $y:ident $dy:ident $args:ident $sums:ident $wanted:ident) $names:tt
        $result:ty, sums [$($sum:ident)*] $code:expr
    ) => {
        $(
            let (sum, $sums) = $sums;
            let $sum = $wanted.take_first().then_some(sum);
        )*
        $code;
    };
}
pub(crate) use rules;
