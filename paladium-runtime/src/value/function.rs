//! What a node applies to its operands.

use std::sync::Arc;

use paladium_ir::rules::Prim;

use super::routines::{self, Routine};
use crate::NumberLike;
use crate::generated::sketch::Links;

/// The function of a [`Node`](super::Node): an operator, a built-in function, or a call.
#[derive(Clone)]
pub struct Function<T = f64>(pub(super) Kind<T>);

#[derive(Clone)]
pub(super) enum Kind<T> {
    /// The routine was chosen where the node was built, which is where the type's bounds are known.
    Row(Prim, Routine<T>),
    Constant(&'static str, fn() -> T),
    StopGradient(fn(&T) -> T),
    Opaque(Arc<Opaque<T>>),
    /// The partial of an opaque function in the argument at this position.
    Partial(Arc<Opaque<T>>, usize),
}

type Code<T, Output> = Box<dyn Fn(&[T]) -> Output + Send + Sync>;

pub(super) struct Opaque<T> {
    pub name: String,
    value: Code<T, T>,
    gradient: Code<T, Vec<T>>,
    /// What finds its sketch, if `expr!` has called it by name.
    pub link: Option<fn(Links)>,
}

impl<T> Opaque<T> {
    pub fn gradient(&self, args: &[T]) -> Vec<T> {
        let partials = (self.gradient)(args);
        let name = &self.name;
        assert_eq!(partials.len(), args.len(), "the gradient of `{name}` needs one partial for each argument");
        partials
    }
}

impl<T> Function<T> {
    /// The name, such as `sin` or `add`.
    ///
    /// Derivatives also use `chain`, a product in which zero beats infinity, and `f_d0`, the
    /// partial of a called function `f` in its first argument.
    pub fn name(&self) -> String {
        match &self.0 {
            Kind::Row(prim, _) => prim.name().to_owned(),
            Kind::Constant(name, _) => (*name).to_owned(),
            Kind::StopGradient(_) => "stop_gradient".to_owned(),
            Kind::Opaque(opaque) => opaque.name.clone(),
            Kind::Partial(opaque, position) => format!("{}_d{position}", opaque.name),
        }
    }

    /// The function's value at `args`, which are as many as the node's operands.
    pub fn eval(&self, args: &[T]) -> T {
        match &self.0 {
            Kind::Row(prim, routine) => routine(*prim, args),
            Kind::Constant(_, value) => value(),
            Kind::StopGradient(copy) => copy(&args[0]),
            Kind::Opaque(opaque) => (opaque.value)(args),
            Kind::Partial(opaque, position) => opaque.gradient(args).swap_remove(*position),
        }
    }

    pub(super) fn prim(&self) -> Option<Prim> {
        match self.0 {
            Kind::Row(prim, _) => Some(prim),
            _ => None,
        }
    }

    pub(super) fn row(prim: Prim, routine: Routine<T>) -> Self {
        Function(Kind::Row(prim, routine))
    }

    pub(super) fn constant(name: &'static str, value: fn() -> T) -> Self {
        Function(Kind::Constant(name, value))
    }

    pub(super) fn opaque(
        name: &str,
        value: impl Fn(&[T]) -> T + Send + Sync + 'static,
        gradient: impl Fn(&[T]) -> Vec<T> + Send + Sync + 'static,
        link: Option<fn(Links)>,
    ) -> Self {
        Function(Kind::Opaque(Arc::new(Opaque {
            name: name.to_owned(),
            value: Box::new(value),
            gradient: Box::new(gradient),
            link,
        })))
    }
}

impl<T: NumberLike> Function<T> {
    pub(super) fn stop_gradient() -> Self {
        Function(Kind::StopGradient(T::clone))
    }

    pub(super) fn arithmetic(prim: Prim) -> Self {
        Function::row(prim, routines::arithmetic)
    }
}
