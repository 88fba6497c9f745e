//! The distinct nodes of an expression, operands first.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::{Named, Node, Value, VariableError};
use crate::NumberLike;
use crate::number_like::may_equal;

/// A shared node appears once, and so does each variable name. Nodes are known by their index.
pub(super) struct Graph<'a, T> {
    pub values: Vec<&'a Value<T>>,
    pub roots: Vec<usize>,
    /// The operands of node `i` are `edges[starts[i]..starts[i + 1]]`.
    edges: Vec<usize>,
    starts: Vec<usize>,
    /// The node and the value of each variable that appears.
    variables: HashMap<&'a str, (usize, &'a T)>,
    remembered: Vec<&'a Arc<Named<T>>>,
    /// A name that two variables with different values have.
    conflict: Option<&'a str>,
}

impl<'a, T: NumberLike> Graph<'a, T> {
    /// The graph of one expression, for an interpreter that reads the variables' values.
    #[track_caller]
    pub fn checked(root: &'a Value<T>) -> Self {
        let graph = Graph::new([root]);
        if let Err(error) = graph.check() {
            panic!("{error}");
        }
        graph
    }

    pub fn new(roots: impl IntoIterator<Item = &'a Value<T>>) -> Self {
        let mut graph = Graph {
            values: Vec::new(),
            roots: Vec::new(),
            edges: Vec::new(),
            starts: vec![0],
            variables: HashMap::new(),
            remembered: Vec::new(),
            conflict: None,
        };
        let mut shared = HashMap::new();
        let mut finished = Vec::new();
        // A node is on the stack twice: to enter it, and then with where its operands start.
        let mut stack: Vec<_> = roots.into_iter().map(|root| (root, None)).collect();
        stack.reverse();
        while let Some((value, start)) = stack.pop() {
            let address = (Arc::strong_count(&value.0) > 1).then_some(Arc::as_ptr(&value.0));
            graph.remembered.extend(value.0.remembered.as_ref());
            if let Some(start) = start {
                let index = graph.push(value, finished.drain(start..));
                shared.extend(address.map(|address| (address, index)));
                finished.push(index);
            } else if let Node::Var { name, value: number } = value.node() {
                finished.push(graph.push_variable(value, name, number));
            } else if let Some(&index) = address.and_then(|address| shared.get(&address)) {
                finished.push(index);
            } else {
                stack.push((value, Some(finished.len())));
                stack.extend(value.node().operands().rev().map(|operand| (operand, None)));
            }
        }
        graph.roots = finished;
        graph
    }

    fn push(&mut self, value: &'a Value<T>, operands: impl IntoIterator<Item = usize>) -> usize {
        self.edges.extend(operands);
        self.starts.push(self.edges.len());
        self.values.push(value);
        self.values.len() - 1
    }

    fn push_variable(&mut self, value: &'a Value<T>, name: &'a str, number: &'a T) -> usize {
        if let Some(&(index, first)) = self.variables.get(name) {
            if !std::ptr::eq(first, number) && !may_equal(first, number) {
                self.conflict.get_or_insert(name);
            }
            return index;
        }
        self.variables.insert(name, (self.len(), number));
        self.push(value, [])
    }

    pub fn check(&self) -> Result<(), VariableError> {
        self.conflict.map_or(Ok(()), |name| Err(VariableError::Conflict(name.to_owned())))
    }

    pub fn len(&self) -> usize {
        self.values.len()
    }

    pub fn node(&self, index: usize) -> &'a Node<T> {
        self.values[index].node()
    }

    pub fn operands(&self, index: usize) -> &[usize] {
        &self.edges[self.starts[index]..self.starts[index + 1]]
    }

    /// How many times each node is an operand.
    pub fn uses(&self) -> Vec<usize> {
        let mut uses = vec![0; self.len()];
        for &operand in &self.edges {
            uses[operand] += 1;
        }
        uses
    }

    /// The remembered variables, and then the others from left to right.
    pub fn variables(&self) -> Named<T> {
        let (mut lists, mut names) = (HashSet::new(), HashSet::new());
        let remembered = self.remembered.iter().filter(|list| lists.insert(Arc::as_ptr(list)));
        let present = self.values.iter().filter_map(|value| match value.node() {
            Node::Var { name, value } => Some((&**name, value)),
            _ => None,
        });
        let all = remembered.flat_map(|list| list.iter()).chain(present);
        Named::new(all.filter(|&(name, _)| names.insert(name)).map(|(name, value)| {
            let current = self.variables.get(name).map_or(value, |&(_, value)| value);
            (name.into(), current.clone())
        }))
    }

    /// The node of the variable called `name`, if it appears.
    pub fn variable(&self, name: &str) -> Option<usize> {
        self.variables.get(name).map(|&(index, _)| index)
    }

    /// Computes a result for every node from those of its operands.
    pub fn scan<R: Clone>(&self, mut step: impl FnMut(&'a Node<T>, &[R]) -> R) -> Vec<R> {
        let mut results: Vec<R> = Vec::with_capacity(self.len());
        let mut operands = Vec::new();
        for index in 0..self.len() {
            operands.clear();
            operands.extend(self.operands(index).iter().map(|&operand| results[operand].clone()));
            results.push(step(self.node(index), &operands));
        }
        results
    }

    /// As [`Graph::scan`], for the first root alone. A result is moved into its last use.
    pub fn fold<R: Clone>(&self, mut step: impl FnMut(&'a Node<T>, Vec<R>) -> R) -> R {
        let mut uses = self.uses();
        let mut results: Vec<Option<R>> = Vec::with_capacity(self.len());
        for index in 0..self.len() {
            let operands = self.operands(index).iter().filter_map(|&operand| {
                uses[operand] -= 1;
                let result = &mut results[operand];
                if uses[operand] == 0 { result.take() } else { result.clone() }
            });
            let result = step(self.node(index), operands.collect());
            results.push(Some(result));
        }
        results[self.roots[0]].take().expect("the root is no operand")
    }
}

impl<T: NumberLike> Value<T> {
    /// Runs your own interpreter: `step` gets each node, with the results for its operands.
    ///
    /// A shared node is visited once, and no depth overflows the stack.
    ///
    /// # Panics
    ///
    /// If two variables have one name and different values.
    #[track_caller]
    pub fn fold<R: Clone>(&self, step: impl FnMut(&Node<T>, Vec<R>) -> R) -> R {
        Graph::checked(self).fold(step)
    }
}
