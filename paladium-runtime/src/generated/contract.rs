//! What differentiable functions pass to one another. `docs/architecture.md` describes the contract.

use core::any::type_name;

use super::{Path, Portable, Simd, Witness, witness};
use crate::{Scalar, Tangent, prim};

/// How the chain rule multiplies, and what instructions there are.
pub trait Mode: Copy + Send + Sync {
    /// The instructions that the sweep is compiled for.
    type Path: Path;

    /// Whether `fast_math` has been asked for.
    const IS_FAST: bool = false;

    /// The proof that the CPU has those instructions.
    fn path(self) -> Self::Path;

    /// Runs `lanes` if the mode is [`Tuned`]. In any other, it is not even compiled.
    #[inline(always)]
    fn if_tuned(self, _lanes: impl FnOnce()) {}

    /// Likewise if it has `fast_math`.
    #[inline(always)]
    fn if_fast(self, lanes: impl FnOnce()) {
        if Self::IS_FAST {
            lanes();
        }
    }

    /// `tanh`, which is the one function whose form for `fast_math` beats `std`'s on a single float.
    #[inline(always)]
    fn tanh<T: Scalar>(self, x: T) -> T {
        if Self::IS_FAST { Simd(self).one_tanh(x) } else { prim::tanh(x) }
    }

    /// Who chose between forward and reverse mode.
    type Chooser: Chooser;

    /// A witness for that.
    #[inline(always)]
    fn chooser(self) -> Witness<Self::Chooser> {
        witness()
    }

    /// An adjoint times a partial derivative.
    fn chain<T: Scalar>(self, a: T, b: T) -> T;

    /// The same, in code that is not worth vectorising.
    #[inline(always)]
    fn times<T: Scalar>(self, a: T, b: T) -> T {
        self.chain(a, b)
    }

    /// A division inside a partial derivative.
    fn quotient<T: Scalar>(self, a: T, b: T) -> T;
}

/// [`User`] or [`Compiler`].
pub trait Chooser {
    /// Whether a rule for either mode will do.
    const TAKES_ANY_RULE: bool;
}

/// The user has asked for a mode by name.
pub enum User {}

/// Paladium has picked it.
pub enum Compiler {}

impl Chooser for User {
    const TAKES_ANY_RULE: bool = false;
}

impl Chooser for Compiler {
    const TAKES_ANY_RULE: bool = true;
}

/// A zero factor gives zero, whatever the other one is.
#[derive(Clone, Copy)]
pub struct Guarded;

/// Plain multiplication, by a reciprocal in place of a division. Wherever that differs from [`Guarded`] by more than
/// rounding, a NaN or an infinity reaches the gradient.
#[derive(Clone, Copy)]
pub struct Unguarded;

/// [`Unguarded`] on the path `P`, and with `fast_math` if `FAST`.
#[derive(Clone, Copy)]
pub struct Tuned<P, const FAST: bool>(pub P);

/// The mode `M`, in a sweep that the user has not asked for by name.
#[derive(Clone, Copy)]
pub struct Picking<M>(pub M);

impl<M: Mode> Mode for Picking<M> {
    type Path = M::Path;
    type Chooser = Compiler;

    const IS_FAST: bool = M::IS_FAST;

    #[inline(always)]
    fn path(self) -> M::Path {
        self.0.path()
    }

    #[inline(always)]
    fn if_tuned(self, lanes: impl FnOnce()) {
        self.0.if_tuned(lanes);
    }

    #[inline(always)]
    fn chain<T: Scalar>(self, a: T, b: T) -> T {
        self.0.chain(a, b)
    }

    #[inline(always)]
    fn times<T: Scalar>(self, a: T, b: T) -> T {
        self.0.times(a, b)
    }

    #[inline(always)]
    fn quotient<T: Scalar>(self, a: T, b: T) -> T {
        self.0.quotient(a, b)
    }
}

impl Mode for Guarded {
    type Path = Portable;
    type Chooser = User;

    #[inline(always)]
    fn path(self) -> Portable {
        Portable
    }

    #[inline(always)]
    fn chain<T: Scalar>(self, a: T, b: T) -> T {
        prim::chain(a, b)
    }

    /// A branch that is never taken costs less than a test of both factors, and delays nothing.
    #[inline(always)]
    fn times<T: Scalar>(self, a: T, b: T) -> T {
        let product = a * b;
        if product.tangent_bits(|entry| entry.is_nan().into()) == 0 { product } else { rare_chain(a, b) }
    }

    #[inline(always)]
    fn quotient<T: Scalar>(self, a: T, b: T) -> T {
        a / b
    }
}

#[inline(always)]
fn rare_chain<T: Scalar>(a: T, b: T) -> T {
    core::hint::cold_path();
    prim::chain(a, b)
}

impl Mode for Unguarded {
    type Path = Portable;
    type Chooser = User;

    #[inline(always)]
    fn path(self) -> Portable {
        Portable
    }

    #[inline(always)]
    fn chain<T: Scalar>(self, a: T, b: T) -> T {
        a * b
    }

    #[inline(always)]
    fn quotient<T: Scalar>(self, a: T, b: T) -> T {
        a * b.recip()
    }
}

impl<P: Path, const FAST: bool> Mode for Tuned<P, FAST> {
    type Path = P;
    type Chooser = User;

    const IS_FAST: bool = FAST;

    #[inline(always)]
    fn path(self) -> P {
        self.0
    }

    #[inline(always)]
    fn if_tuned(self, lanes: impl FnOnce()) {
        lanes();
    }

    #[inline(always)]
    fn chain<T: Scalar>(self, a: T, b: T) -> T {
        Unguarded.chain(a, b)
    }

    #[inline(always)]
    fn quotient<T: Scalar>(self, a: T, b: T) -> T {
        Unguarded.quotient(a, b)
    }
}

/// A value with no size whose methods are one function's sweeps. These parts are the same for every function.
pub trait Callee: Copy {
    /// The only value.
    const NEW: Self;

    /// An argument that is not supplied again.
    #[inline(always)]
    fn gone<P>(self) -> Option<P> {
        None
    }

    /// The adjoint of a result that is not used.
    #[inline(always)]
    fn unused<D: Tangent>(self) -> D {
        D::empty_tangent()
    }
}

/// The type that shares its name with a differentiable function.
pub trait Namesake {
    /// `function`, which a caller has found under this type's name. A plain function hides the value that a glob has
    /// brought in, but not the type, so the two may be strangers. An optimised build folds the test away.
    #[inline(always)]
    #[track_caller]
    fn own_function<F>(function: F) -> F {
        let (own, found) = (type_name::<Self>(), type_name::<F>());
        if !found.strip_prefix(own).is_some_and(|rest| matches!(rest.as_bytes(), [] | [b'<', ..])) {
            is_hidden(own, found);
        }
        function
    }

    /// The function that a name from `libm` must be: itself, since it has a derivative of its own.
    fn own_or<Own, Library>(own: Own, _: Library) -> Own {
        own
    }
}

#[cold]
#[track_caller]
fn is_hidden(own: &str, found: &str) -> ! {
    panic!(
        "`{found}` has no derivative, and hides `{own}`, which has one; put `#[differentiable]` on it, rename it, or \
         import by name what the glob brings in"
    )
}

/// A function that is named like one of the public calls, so that a path to it looks like a nested derivative.
pub trait Lookalike {
    /// Its sweeps.
    type Sweeps: Callee;
}

/// Declares a [`Callee`] with no size.
macro_rules! callee {
    ($(#[$doc:meta])* $name:ident[$($generics:tt)*][$($argument:tt)*] of $held:ty) => {
        $(#[$doc])*
        pub struct $name<$($generics)*>(core::marker::PhantomData<fn() -> $held>);

        impl<$($generics)*> Clone for $name<$($argument)*> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<$($generics)*> Copy for $name<$($argument)*> {}

        impl<$($generics)*> $crate::generated::Callee for $name<$($argument)*> {
            const NEW: Self = $name(core::marker::PhantomData);
        }
    };
}
pub(crate) use callee;
