//! Pictures of an expression and of its gradient expressions.

use std::fmt::Display;

use paladium_ir::picture::{NodeId, Picture, Role};
use paladium_ir::rules::Prim;

use super::graph::Graph;
use super::{Named, Node, Value};
use crate::NumberLike;

/// Each of these panics if two variables have one name and different values.
impl<T: NumberLike + Display> Value<T> {
    /// A Mermaid flowchart, with each node's value and the result's derivative in it.
    #[track_caller]
    pub fn to_mermaid(&self) -> String {
        self.picture().to_mermaid()
    }

    /// A Graphviz graph, with each node's value and the result's derivative in it.
    #[track_caller]
    pub fn to_dot(&self) -> String {
        self.picture().to_dot()
    }

    #[track_caller]
    fn picture(&self) -> Picture {
        let graph = Graph::checked(self);
        let numbers = graph.numbers();
        let adjoints = graph.adjoints(&numbers);
        draw(&graph, &numbers, Some(&adjoints)).0
    }
}

impl<T: NumberLike + Display> Named<Value<T>> {
    /// A Mermaid flowchart of all the gradient expressions, with the parts that they share.
    pub fn to_mermaid(&self) -> String {
        self.picture().to_mermaid()
    }

    /// A Graphviz graph of all the gradient expressions, with the parts that they share.
    pub fn to_dot(&self) -> String {
        self.picture().to_dot()
    }

    fn picture(&self) -> Picture {
        let graph = Graph::new(self.iter().map(|(_, derivative)| derivative));
        let numbers = graph.numbers();
        let (mut picture, ids) = draw(&graph, &numbers, None);
        for ((name, _), &root) in self.iter().zip(&graph.roots) {
            let lines = [format!("∂/∂{name}"), format!("value {}", brief(&numbers[root]))];
            let output = picture.node(Role::Output, &lines, None);
            picture.edge(ids[root], output, None);
        }
        picture
    }
}

/// With `adjoints`, which are those of the first root, that root is drawn as the result.
fn draw<T: NumberLike + Display>(
    graph: &Graph<T>,
    numbers: &[T],
    adjoints: Option<&[Option<T>]>,
) -> (Picture, Vec<NodeId>) {
    let mut picture = Picture::default();
    let mut ids = Vec::new();
    for (index, is_active) in graph.activity().into_iter().enumerate() {
        let (node, value) = (graph.node(index), brief(&numbers[index]));
        let mut lines = match title(node) {
            Some(title) => vec![title, format!("value {value}")],
            None => vec![value],
        };
        if let Some(adjoints) = adjoints.filter(|_| is_active) {
            let adjoint = adjoints[index].as_ref();
            lines.push(format!("grad {}", adjoint.map_or("0".to_owned(), brief)));
        }
        let role = match node {
            Node::Var { .. } => Role::Input,
            _ if adjoints.is_some() && index == graph.roots[0] => Role::Output,
            _ if is_active => Role::Operation,
            _ => Role::Constant,
        };
        let id = picture.node(role, &lines, None);
        for (position, &operand) in graph.operands(index).iter().enumerate() {
            picture.edge(ids[operand], id, operand_label(node, position).as_deref());
        }
        ids.push(id);
    }
    (picture, ids)
}

fn title<T>(node: &Node<T>) -> Option<String> {
    let title = match node {
        Node::Lit(_) | Node::Const(_) => return None,
        Node::Var { name, .. } => name,
        Node::Add(..) => "+",
        Node::Sub(..) | Node::Neg(_) => "−",
        Node::Mul(..) => "×",
        Node::Div(..) => "÷",
        Node::Pow(..) => "pow",
        Node::Apply(function, _) if function.prim() == Some(Prim::Chain) => "×",
        Node::Apply(function, _) => return Some(function.name()),
    };
    Some(title.to_owned())
}

/// A layout may put arrows in any order, so they are labelled where the order matters.
fn operand_label<T>(node: &Node<T>, position: usize) -> Option<String> {
    match (node, position) {
        (Node::Sub(..), 1) => Some("minus".to_owned()),
        (Node::Div(..), 1) => Some("divisor".to_owned()),
        (Node::Pow(..), 1) => Some("exponent".to_owned()),
        (Node::Apply(function, args), _) if args.len() > 1 && function.prim() != Some(Prim::Chain) => {
            Some(format!("arg {position}"))
        }
        _ => None,
    }
}

/// A number cut to five significant digits, if it is a long one that reads as a float.
fn brief(number: &impl Display) -> String {
    let text = number.to_string();
    let long = text.parse::<f64>().ok().filter(|x| text.len() > 8 && x.is_normal());
    match long.and_then(|x| format!("{x:.4e}").parse::<f64>().ok()) {
        Some(x) if (1e-4..1e5).contains(&x.abs()) => x.to_string(),
        Some(x) => format!("{x:e}"),
        None => text,
    }
}
