//! Evaluation, and one reverse sweep that gives gradients as numbers or as expressions.

use std::sync::Arc;

use paladium_ir::rules::Prim;

use super::function::{Function, Kind, Opaque};
use super::graph::Graph;
use super::routines::{self, Bindings, Domain, Routine};
use super::{Named, Node, Value};
use crate::{NumberLike, Traced};

/// Each of these panics if two variables have one name and different values, which
/// [`Value::variables`] reports as an error.
impl<T: NumberLike> Value<T> {
    /// The value at the variables' current values.
    #[track_caller]
    pub fn eval(&self) -> T {
        let graph = Graph::checked(self);
        graph.numbers().swap_remove(graph.roots[0])
    }

    /// The derivative in each variable.
    #[track_caller]
    pub fn backward(&self) -> Named<T> {
        self.trace().grads
    }

    /// The value and the gradient, from one evaluation.
    #[track_caller]
    pub fn trace(&self) -> Traced<T, Named<T>> {
        let graph = Graph::checked(self);
        let mut numbers = graph.numbers();
        let grads = graph.gradient(&numbers);
        let value = numbers.swap_remove(graph.roots[0]);
        Traced { value, grads }
    }

    /// The derivative in each variable, as an expression that can be differentiated again.
    ///
    /// A derivative keeps every variable of `self`, even those that it no longer contains.
    #[track_caller]
    pub fn symbolic_backward(&self) -> Named<Value<T>> {
        let graph = Graph::checked(self);
        let values: Vec<_> = graph.values.iter().map(|&value| value.clone()).collect();
        let variables = Arc::new(graph.variables());
        graph.gradient(&values).map(|_, derivative| derivative.remembering(variables.clone()))
    }
}

impl<T: NumberLike> Node<T> {
    /// Its value, from those of its operands.
    pub(super) fn number(&self, operands: &[T]) -> T {
        match (self, self.function()) {
            (Node::Var { value, .. } | Node::Lit(value), _) => value.clone(),
            (Node::Const(n), _) => T::from_int(*n),
            (_, function) => function.expect("only leaves have none").eval(operands),
        }
    }
}

impl<T: NumberLike> Graph<'_, T> {
    /// The value of every node.
    pub fn numbers(&self) -> Vec<T> {
        self.scan(Node::number)
    }

    /// Whether each node depends on a variable.
    pub fn activity(&self) -> Vec<bool> {
        self.scan(|node, operands| matches!(node, Node::Var { .. }) || operands.contains(&true))
    }

    fn gradient<D: Adjoint<T>>(&self, results: &[D]) -> Named<D> {
        let mut adjoints = self.adjoints(results);
        self.variables().map(|name, _| {
            let adjoint = self.variable(name).and_then(|index| adjoints[index].take());
            adjoint.unwrap_or_else(|| D::number(0.0))
        })
    }

    /// The derivative of the first root in every node, or `None` where nothing flows.
    pub fn adjoints<D: Adjoint<T>>(&self, results: &[D]) -> Vec<Option<D>> {
        let is_active = self.activity();
        let mut adjoints = vec![None; self.len()];
        adjoints[self.roots[0]] = Some(D::number(1.0));
        for index in (0..self.len()).rev().filter(|&index| is_active[index]) {
            let adjoint = adjoints[index].clone().filter(|adjoint| !adjoint.is_zero());
            let (Some(adjoint), Some(function)) = (adjoint, self.node(index).function()) else {
                continue;
            };
            let operands = self.operands(index);
            let args: Vec<D> = operands.iter().map(|&operand| results[operand].clone()).collect();
            let wanted = |position: usize| is_active[operands[position]];
            for (position, partial) in partials(&function, &args, &results[index], wanted) {
                let share = D::row(Prim::Chain, routines::arithmetic, &[adjoint.clone(), partial]);
                let total = &mut adjoints[operands[position]];
                *total = Some(match total.take() {
                    Some(sum) => D::row(Prim::Add, routines::arithmetic, &[sum, share]),
                    None => share,
                });
            }
        }
        adjoints
    }
}

/// The wanted partials that are not zero everywhere, with their positions.
fn partials<T, D: Adjoint<T>>(
    function: &Function<T>,
    args: &[D],
    result: &D,
    wanted: impl Fn(usize) -> bool,
) -> Vec<(usize, D)> {
    match &function.0 {
        &Kind::Row(prim, routine) => {
            let bindings = Bindings { args, result: Some(result), routine };
            let partial = |position| Some((position, bindings.evaluate(prim.partial_ref(position)?)));
            (0..args.len()).filter(|&position| wanted(position)).filter_map(partial).collect()
        }
        Kind::Opaque(opaque) => {
            let partials = D::opaque_partials(opaque, args).into_iter().enumerate();
            partials.filter(|&(position, _)| wanted(position)).collect()
        }
        Kind::Constant(..) | Kind::StopGradient(_) => Vec::new(),
        Kind::Partial(opaque, _) => {
            panic!("the call to `{}` has only a first derivative; write its formula out for a second", opaque.name)
        }
    }
}

/// What the reverse sweep can run in.
pub(super) trait Adjoint<T>: Domain<T> {
    fn opaque_partials(opaque: &Arc<Opaque<T>>, args: &[Self]) -> Vec<Self>;
}

impl<T: NumberLike> Adjoint<T> for T {
    fn opaque_partials(opaque: &Arc<Opaque<T>>, args: &[T]) -> Vec<T> {
        opaque.gradient(args)
    }
}

impl<T: NumberLike> Adjoint<T> for Value<T> {
    fn opaque_partials(opaque: &Arc<Opaque<T>>, args: &[Self]) -> Vec<Self> {
        let partial = |position| Function(Kind::Partial(opaque.clone(), position));
        (0..args.len()).map(|position| Value::apply(partial(position), args)).collect()
    }
}

/// Builds expressions, leaving out the ones and zeros that the rules themselves bring in.
impl<T: NumberLike> Domain<T> for Value<T> {
    fn number(value: f64) -> Self {
        routines::whole(value).map_or_else(|| Value::lit(T::from_f64(value)), Value::constant)
    }

    fn is_zero(&self) -> bool {
        matches!(self.node(), Node::Const(0))
    }

    fn row(prim: Prim, routine: Routine<T>, args: &[Self]) -> Self {
        use Node::Const;
        if let Some(definition) = prim.definition().filter(|_| prim.is_slope()) {
            return Bindings { args, result: None, routine }.evaluate(definition);
        }
        let [a, b] = args else {
            return Value::row(prim, routine, args);
        };
        match (prim, a.node(), b.node()) {
            (Prim::Chain, Const(0), _) | (Prim::Chain, _, Const(0)) => Value::constant(0),
            (Prim::Chain, Const(1), _) => b.clone(),
            (Prim::Chain | Prim::Powf, _, Const(1)) => a.clone(),
            (Prim::Chain, Const(-1), _) => -b,
            (Prim::Chain, _, Const(-1)) => -a,
            (Prim::Chain, Const(_), _) => a * b,
            (Prim::Chain, _, Const(_)) => b * a,
            (Prim::Sub, Const(n), Const(1)) if *n > i64::MIN => Value::constant(n - 1),
            _ => Value::row(prim, routine, args),
        }
    }
}
