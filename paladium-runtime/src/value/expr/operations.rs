//! The two meanings of generated code: to compute a number, or to build a [`Value`].
#![allow(missing_docs, reason = "each method is the operation of its name")]

use std::marker::PhantomData;

use paladium_ir::rules::Prim;

use crate::generated::sketch::Links;
use crate::value::routines::{self, Domain};
use crate::{NumberLike, Scalar, Transcendental, Value};

/// When a gradient in `f32` or `f64` is computed with guards.
#[derive(Clone, Copy, PartialEq)]
pub enum Guards {
    /// At once: it has none to save, or running it twice could be noticed.
    Always,
    /// In a second run, if the first leaves a NaN.
    AfterNan,
    /// In a second run, if the first leaves a NaN or an infinity.
    AfterNonFinite,
}

impl Guards {
    /// Whether this entry of the first run's gradient calls for a second.
    #[inline(always)]
    pub(super) fn are_missed_in<T: NumberLike>(self, grad: &T) -> bool {
        match self {
            Guards::Always => false,
            Guards::AfterNan => T::is_native_nan(grad),
            Guards::AfterNonFinite => T::is_native_nan(&grad.minus(grad)),
        }
    }
}

/// Computes in `T`.
pub struct Numbers<T> {
    /// Whether it computes as [`Guarded`](crate::generated::Guarded) does.
    is_guarded: bool,
    number: PhantomData<T>,
}

impl<T: NumberLike> Numbers<T> {
    pub(super) const GUARDED: Self = Numbers { is_guarded: true, number: PhantomData };
    pub(super) const UNGUARDED: Self = Numbers { is_guarded: false, number: PhantomData };

    #[inline(always)]
    pub fn int(&self, n: i64) -> T {
        T::from_int(n)
    }

    #[inline(always)]
    pub fn float(&self, value: f64) -> T {
        T::from_f64(value)
    }

    #[inline(always)]
    pub fn rule_constant(&self, value: f64) -> T {
        <T as Domain<T>>::number(value)
    }

    #[inline(always)]
    pub fn pi(&self) -> T
    where
        T: Transcendental,
    {
        T::pi()
    }

    #[inline(always)]
    pub fn e(&self) -> T
    where
        T: Transcendental,
    {
        T::e()
    }

    #[inline(always)]
    pub fn arithmetic<const N: usize>(&self, prim: Prim, args: [T; N]) -> T {
        match (prim, &args[..]) {
            (Prim::Chain, [a, b]) if !self.is_guarded => a.times(b),
            (Prim::Quotient, [a, b]) if !self.is_guarded => a.times(&T::from_int(1).div(b)),
            _ => routines::arithmetic(prim, &args),
        }
    }

    #[inline(always)]
    pub fn transcendental<const N: usize>(&self, prim: Prim, args: [T; N]) -> T
    where
        T: Transcendental,
    {
        routines::transcendental(prim, &args)
    }

    #[inline(always)]
    pub fn floating<const N: usize>(&self, prim: Prim, args: [T; N]) -> T
    where
        T: Scalar,
    {
        routines::float(prim, &args)
    }

    #[inline(always)]
    pub fn stop_gradient(&self, value: T) -> T {
        value
    }

    #[inline(always)]
    pub fn call<const N: usize>(
        &self,
        _name: &str,
        args: [T; N],
        value: fn([T; N]) -> T,
        _gradient: fn([T; N]) -> [T; N],
        _link: fn(Links),
    ) -> T {
        value(args)
    }
}

/// Builds a `Value<T>`.
pub struct Nodes<T>(PhantomData<T>);

impl<T: NumberLike> Nodes<T> {
    pub(super) const NEW: Self = Nodes(PhantomData);

    pub fn int(&self, n: i64) -> Value<T> {
        Value::constant(n)
    }

    pub fn float(&self, value: f64) -> Value<T> {
        Value::lit(T::from_f64(value))
    }

    pub fn pi(&self) -> Value<T>
    where
        T: Transcendental,
    {
        Value::pi()
    }

    pub fn e(&self) -> Value<T>
    where
        T: Transcendental,
    {
        Value::e()
    }

    pub fn arithmetic<const N: usize>(&self, prim: Prim, args: [Value<T>; N]) -> Value<T> {
        Value::row(prim, routines::arithmetic, &args)
    }

    pub fn transcendental<const N: usize>(&self, prim: Prim, args: [Value<T>; N]) -> Value<T>
    where
        T: Transcendental,
    {
        Value::row(prim, routines::transcendental, &args)
    }

    pub fn floating<const N: usize>(&self, prim: Prim, args: [Value<T>; N]) -> Value<T>
    where
        T: Scalar,
    {
        Value::row(prim, routines::float, &args)
    }

    pub fn stop_gradient(&self, value: Value<T>) -> Value<T> {
        value.stop_gradient()
    }

    pub fn call<const N: usize>(
        &self,
        name: &str,
        args: [Value<T>; N],
        value: fn([T; N]) -> T,
        gradient: fn([T; N]) -> [T; N],
        link: fn(Links),
    ) -> Value<T>
    where
        T: 'static,
    {
        let array = |args: &[T]| std::array::from_fn(|at| args[at].clone());
        let (value, gradient) = (move |args: &[T]| value(array(args)), move |args: &[T]| gradient(array(args)).into());
        Value::apply(crate::Function::opaque(name, value, gradient, Some(link)), &args)
    }
}
