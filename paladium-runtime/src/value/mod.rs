//! Expressions built at run time.
//!
//! A [`Value`] is an immutable graph of shared nodes. Every interpreter first lists its nodes in
//! order (`graph.rs`), so none visits a shared node twice and none recurses.

pub mod expr;
mod function;
mod gradient;
mod graph;
mod kernel;
mod methods;
mod named;
mod operators;
mod parse;
mod picture;
mod print;
mod routines;
mod shader;
mod simplify;
mod variables;

use std::sync::Arc;

use paladium_ir::rules::Prim;

pub use function::Function;
pub use kernel::ValueKernel;
pub use named::Named;
pub use parse::ParseError;
pub use variables::VariableError;

use crate::{NumberLike, Transcendental};

/// A formula over named variables, which can be evaluated, differentiated, printed and drawn.
///
/// Cloning is cheap, and shares the nodes.
#[derive(Clone)]
pub struct Value<T = f64>(Arc<Shared<T>>);

/// The outermost operation of a [`Value`].
#[derive(Clone)]
pub enum Node<T = f64> {
    /// A variable. Variables with one name are one variable.
    Var {
        /// The name that its gradient is found under.
        name: Arc<str>,
        /// Its current value.
        value: T,
    },
    /// A number with no derivative.
    Lit(T),
    /// A structural constant, which is exact in every number type.
    Const(i64),
    /// `a + b`.
    Add(Value<T>, Value<T>),
    /// `a - b`.
    Sub(Value<T>, Value<T>),
    /// `a * b`.
    Mul(Value<T>, Value<T>),
    /// `a / b`.
    Div(Value<T>, Value<T>),
    /// `a ** b`.
    Pow(Value<T>, Value<T>),
    /// `-a`.
    Neg(Value<T>),
    /// Any other function, and its arguments. `pi` and `e` have none.
    Apply(Function<T>, Vec<Value<T>>),
}

impl<T> Value<T> {
    /// A variable, whose gradient is found under `name`.
    pub fn variable(name: impl AsRef<str>, value: T) -> Self {
        let name = name.as_ref().into();
        Value::new(Node::Var { name, value })
    }

    /// A number with no derivative.
    pub fn lit(value: T) -> Self {
        Value::new(Node::Lit(value))
    }

    /// A structural constant, such as the 2 of a square.
    pub fn constant(n: i64) -> Self {
        Value::new(Node::Const(n))
    }

    /// The outermost operation, to match on. [`Value::fold`] walks a whole expression.
    pub fn node(&self) -> &Node<T> {
        &self.0.node
    }

    fn new(node: Node<T>) -> Self {
        Value(Arc::new(Shared { node, remembered: None }))
    }
}

impl<T: NumberLike> Value<T> {
    /// A call to a function that is given by its code, and stays one node.
    ///
    /// `gradient` returns one partial for each argument. Such a call has no second derivative.
    pub fn call(
        name: &str,
        args: &[Value<T>],
        value: impl Fn(&[T]) -> T + Send + Sync + 'static,
        gradient: impl Fn(&[T]) -> Vec<T> + Send + Sync + 'static,
    ) -> Self {
        Value::apply(Function::opaque(name, value, gradient, None), args)
    }

    /// The same value, through which no derivative flows.
    pub fn stop_gradient(&self) -> Self {
        Value::apply(Function::stop_gradient(), std::slice::from_ref(self))
    }

    /// A row of the rule table, computed by `routine`.
    fn row(prim: Prim, routine: routines::Routine<T>, operands: &[Value<T>]) -> Self {
        Value::apply(Function::row(prim, routine), operands)
    }

    /// The same expression, as a function of `variables` whether or not it contains them.
    fn remembering(&self, variables: Arc<Named<T>>) -> Self {
        let (node, remembered) = (self.node().clone(), Some(variables));
        Value(Arc::new(Shared { node, remembered }))
    }

    fn apply(function: Function<T>, operands: &[Value<T>]) -> Self {
        let at = |position: usize| operands[position].clone();
        Value::new(match function.prim() {
            Some(Prim::Add) => Node::Add(at(0), at(1)),
            Some(Prim::Sub) => Node::Sub(at(0), at(1)),
            Some(Prim::Mul) => Node::Mul(at(0), at(1)),
            Some(Prim::Div) => Node::Div(at(0), at(1)),
            Some(Prim::Recip) => Node::Div(Value::constant(1), at(0)),
            Some(Prim::Powf | Prim::Powi) => Node::Pow(at(0), at(1)),
            Some(Prim::Neg) => Node::Neg(at(0)),
            _ => Node::Apply(function, operands.to_vec()),
        })
    }
}

impl<T: Transcendental> Value<T> {
    /// The symbolic constant π.
    pub fn pi() -> Self {
        Value::apply(Function::constant("pi", T::pi), &[])
    }

    /// The symbolic constant e.
    pub fn e() -> Self {
        Value::apply(Function::constant("e", T::e), &[])
    }
}

impl<T> Node<T> {
    /// The operands, from left to right.
    pub fn operands(&self) -> impl DoubleEndedIterator<Item = &Value<T>> {
        let (pair, rest): (_, &[_]) = match self {
            Node::Var { .. } | Node::Lit(_) | Node::Const(_) => ([None, None], &[]),
            Node::Add(a, b) | Node::Sub(a, b) | Node::Mul(a, b) | Node::Div(a, b) | Node::Pow(a, b) => {
                ([Some(a), Some(b)], &[])
            }
            Node::Neg(a) => ([Some(a), None], &[]),
            Node::Apply(_, args) => ([None, None], args),
        };
        pair.into_iter().flatten().chain(rest)
    }
}

impl<T: NumberLike> Node<T> {
    /// What the node applies to its operands. Variables, literals and constants have nothing.
    pub fn function(&self) -> Option<Function<T>> {
        let prim = match self {
            Node::Var { .. } | Node::Lit(_) | Node::Const(_) => return None,
            Node::Apply(function, _) => return Some(function.clone()),
            Node::Add(..) => Prim::Add,
            Node::Sub(..) => Prim::Sub,
            Node::Mul(..) => Prim::Mul,
            Node::Div(..) => Prim::Div,
            Node::Pow(..) => Prim::Powf,
            Node::Neg(_) => Prim::Neg,
        };
        Some(Function::arithmetic(prim))
    }
}

/// A node whose drop takes its descendants apart in a loop, since a chain can be very deep.
struct Shared<T> {
    node: Node<T>,
    /// The variables of the expression that this one was derived from. The derivative of `x * y` in
    /// `x` is `y`, and its own derivative in `x` must be zero, not an unknown name.
    remembered: Option<Arc<Named<T>>>,
}

impl<T> Shared<T> {
    fn release_operands(&mut self, pending: &mut Vec<Value<T>>) {
        pending.extend(self.node.operands().map(|operand| Value(Arc::clone(&operand.0))));
        self.node = Node::Const(0);
    }
}

impl<T> Drop for Shared<T> {
    fn drop(&mut self) {
        let mut pending = Vec::new();
        self.release_operands(&mut pending);
        while let Some(operand) = pending.pop() {
            if let Some(mut last) = Arc::into_inner(operand.0) {
                last.release_operands(&mut pending);
            }
        }
    }
}
