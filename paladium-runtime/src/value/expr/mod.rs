//! What `expr!` makes, and what its generated code calls.

mod calls;
mod operations;

use std::fmt::{self, Display, Formatter};
use std::hint::{black_box, cold_path};

pub use calls::{HasDerivative, Partials, linearised};
pub use operations::{Guards, Nodes, Numbers};
pub use paladium_ir::rules::Prim;

pub use super::named::{no_such_variable, write_entries};
use super::{Named, Value};
use crate::{Error, NumberLike, Portable, Scalar, Source, Traced};

/// An expression written with `expr!`, at its variables' values.
///
/// `Code` holds the closures that the macro generated. They capture nothing.
#[derive(Clone, Copy)]
pub struct Expr<T, const VARIABLES: usize, const CONSTANTS: usize, Code> {
    names: &'static [&'static str; VARIABLES],
    variables: [T; VARIABLES],
    constants: [T; CONSTANTS],
    guards: Guards,
    code: Code,
}

impl<T, const V: usize, const C: usize, Grads, Eval, Trace, Name, Build> Expr<T, V, C, (Eval, Trace, Name, Build)>
where
    T: NumberLike,
    Eval: Fn(Numbers<T>, &[T; V], &[T; C]) -> T,
    Trace: Fn(Numbers<T>, &[T; V], &[T; C]) -> (T, [T; V]),
    Name: Fn([T; V]) -> Grads,
    Build: Fn(Nodes<T>, &[Value<T>; V], &[Value<T>; C]) -> Value<T>,
{
    /// The value.
    #[inline(always)]
    pub fn eval(&self) -> T {
        (self.code.0)(Numbers::GUARDED, &self.variables, &self.constants)
    }

    /// The gradient. Read it by field or by name, iterate over it, or print it.
    #[inline(always)]
    pub fn backward(&self) -> Grads {
        self.trace().grads
    }

    /// The value and the gradient.
    #[inline(always)]
    pub fn trace(&self) -> Traced<T, Grads> {
        let (_, trace, name, _) = &self.code;
        let guards = if T::IS_NATIVE { self.guards } else { Guards::Always };
        let numbers = if guards == Guards::Always { Numbers::GUARDED } else { Numbers::UNGUARDED };
        let (mut value, mut grads) = trace(numbers, &self.variables, &self.constants);
        if grads.iter().fold(false, |found, grad| found | guards.are_missed_in(grad)) {
            cold_path();
            // The usual path then keeps nothing for this one. A value that only it used would be computed
            // after the branch, and its `sin` apart from its `cos`.
            let (variables, constants);
            (value, variables, constants) = black_box((value, self.variables.clone(), self.constants.clone()));
            grads = trace(Numbers::GUARDED, &variables, &constants).1;
        }
        Traced { value, grads: name(grads) }
    }

    /// The same expression as a [`Value`].
    pub fn graph(&self) -> Value<T> {
        let variables = std::array::from_fn(|at| Value::variable(self.names[at], self.variables[at].clone()));
        let constants = self.constants.clone().map(Value::lit);
        let all = self.names.iter().map(|&name| name.into()).zip(self.variables.clone());
        (self.code.3)(Nodes::NEW, &variables, &constants).remembering(Named::new(all).into())
    }

    /// See [`Value::symbolic_backward`].
    pub fn symbolic_backward(&self) -> Named<Value<T>> {
        self.graph().symbolic_backward()
    }

    /// See [`Value::to_mermaid`].
    pub fn to_mermaid(&self) -> String
    where
        T: Display,
    {
        self.graph().to_mermaid()
    }

    /// See [`Value::to_dot`].
    pub fn to_dot(&self) -> String
    where
        T: Display,
    {
        self.graph().to_dot()
    }

    /// See [`Value::to_wgsl`].
    pub fn to_wgsl(&self) -> Result<Source, Error>
    where
        T: Scalar + Portable,
    {
        self.graph().to_wgsl()
    }

    /// See [`Value::to_cuda`].
    pub fn to_cuda(&self) -> Result<Source, Error>
    where
        T: Scalar + Portable,
    {
        self.graph().to_cuda()
    }

    /// See [`Value::to_latex`].
    pub fn to_latex(&self) -> String
    where
        T: Display,
    {
        self.graph().to_latex()
    }
}

impl<T, const V: usize, const C: usize, Grads, Eval, Trace, Name, Build> Display
    for Expr<T, V, C, (Eval, Trace, Name, Build)>
where
    T: NumberLike + Display,
    Eval: Fn(Numbers<T>, &[T; V], &[T; C]) -> T,
    Trace: Fn(Numbers<T>, &[T; V], &[T; C]) -> (T, [T; V]),
    Name: Fn([T; V]) -> Grads,
    Build: Fn(Nodes<T>, &[Value<T>; V], &[Value<T>; C]) -> Value<T>,
{
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.graph().fmt(f)
    }
}

/// The values from outside the block, which settle the number type before any closure is checked.
pub struct Constants<T, const C: usize>([T; C]);

impl<T: NumberLike, const C: usize> Constants<T, C> {
    /// Each is a number of the expression's type.
    #[inline(always)]
    pub fn new(constants: [T; C]) -> Self {
        Constants(constants)
    }

    /// Compiles only if `Written`, the type on a variable, is the number type.
    #[inline(always)]
    pub fn of<Written>(self) -> Self
    where
        [Written; 0]: IntoIterator<Item = T>,
    {
        self
    }

    /// Computes the variables. The bounds give each closure its signature.
    #[inline(always)]
    #[allow(clippy::too_many_arguments, reason = "only generated code calls it")]
    pub fn into_expr<const V: usize, Grads, Eval, Trace, Name, Build>(
        self,
        names: &'static [&'static str; V],
        guards: Guards,
        start: impl FnOnce(Numbers<T>, &[T; C]) -> [T; V],
        eval: Eval,
        trace: Trace,
        name: Name,
        build: Build,
    ) -> Expr<T, V, C, (Eval, Trace, Name, Build)>
    where
        Eval: Fn(Numbers<T>, &[T; V], &[T; C]) -> T,
        Trace: Fn(Numbers<T>, &[T; V], &[T; C]) -> (T, [T; V]),
        Name: Fn([T; V]) -> Grads,
        Build: Fn(Nodes<T>, &[Value<T>; V], &[Value<T>; C]) -> Value<T>,
    {
        let variables = start(Numbers::GUARDED, &self.0);
        Expr { names, variables, constants: self.0, guards, code: (eval, trace, name, build) }
    }
}

/// Any row of the rule table, even one that no formula can name.
pub fn row<T: NumberLike + Scalar>(prim: Prim, args: &[Value<T>]) -> Value<T> {
    Value::apply(super::Function::row(prim, super::routines::float), args)
}

/// The exponent of `powi`, as a number.
#[inline(always)]
pub fn exponent<T: NumberLike>(n: i32) -> T {
    T::from_int(n.into())
}

/// The entry called `name`.
#[inline(always)]
pub fn find<T>(mut entries: impl Iterator<Item = (&'static str, T)>, name: &str) -> Option<T> {
    entries.find(|&(known, _)| known == name).map(|(_, entry)| entry)
}
