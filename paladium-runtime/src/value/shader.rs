//! An expression as a sketch, and so as WGSL or CUDA.

use std::fmt::Write;

use super::function::Kind;
use super::graph::Graph;
use super::{Node, Value};
use crate::generated::sketch::{Link, Sketch};
use crate::portable::{Layout, Number};
use crate::shader::{Language, Parameter, Signature};
use crate::{Error, ErrorKind, NumberLike, Portable, Scalar, Source};

/// The name of the function that an expression becomes.
pub(super) const NAME: &str = "expression";

/// Each of these declares `expression_value` and `expression_value_and_grad`, whose parameters are the
/// [`variables`](Value::variables) in their order.
///
/// They fail if two variables have one name and different values, or if the expression calls a closure.
impl<T: NumberLike + Scalar + Portable> Value<T> {
    /// The expression and its gradient in WGSL, where it is computed in `f32` whatever `T` is.
    pub fn to_wgsl(&self) -> Result<Source, Error> {
        Signature::functions(self.signature(Number::F32), Language::Wgsl)
    }

    /// The expression and its gradient in CUDA.
    pub fn to_cuda(&self) -> Result<Source, Error> {
        Signature::functions(self.signature(float::<T>()), Language::Cuda)
    }

    fn signature(&self, float: Number) -> Result<Signature, Error> {
        let graph = graph_of(self)?;
        let variables = graph.variables();
        let parameter =
            |(name, _): (&str, _)| Parameter { name: name.into(), layout: Layout::Number(float), is_active: true };
        let position = |wanted: &str| variables.iter().take_while(|(name, _)| *name != wanted).count();
        graph.signature(float, variables.iter().map(parameter).collect(), |name| format!("p{}", position(name)))
    }
}

/// The type of a portable float.
pub(super) fn float<T: Scalar + Portable>() -> Number {
    T::device_layout().leaves()[0].number
}

pub(super) fn graph_of<T: NumberLike>(value: &Value<T>) -> Result<Graph<'_, T>, Error> {
    let graph = Graph::new([value]);
    graph.check().map(|()| graph).map_err(|error| Error::new(ErrorKind::Argument, error))
}

impl<T: NumberLike + Scalar> Graph<'_, T> {
    /// The expression as a function of `parameters`, which are `p0`, `p1` and so on where `read` sketches a variable.
    pub fn signature(
        &self,
        float: Number,
        parameters: Vec<Parameter>,
        read: impl Fn(&str) -> String,
    ) -> Result<Signature, Error> {
        let (ty, mut links) = (float.name(), Vec::new());
        let declared: String = (0..parameters.len()).map(|at| format!(" (p{at} _ _)")).collect();
        let mut text = format!("(fn {NAME} 0 (params{declared}) (result {ty})");
        let literal = |value: T| format!("(number {:?} {ty})", value.widened());
        for index in 0..self.len() {
            let operands = self.operands(index);
            let value = match (self.node(index), self.node(index).function().map(|function| function.0)) {
                (Node::Var { name, .. }, _) => read(name),
                (&Node::Lit(value), _) => literal(value),
                (&Node::Const(value), _) => literal(T::from_int(value)),
                (_, Some(Kind::Constant(_, value))) => literal(value()),
                (_, Some(Kind::StopGradient(_))) => format!("(detach v{})", operands[0]),
                (_, Some(Kind::Row(prim, _))) => {
                    let operand = |(at, node)| {
                        if prim.takes_integer(at) { format!(" (cast v{node} i32)") } else { format!(" v{node}") }
                    };
                    format!("(prim {}{})", prim.name(), operands.iter().enumerate().map(operand).collect::<String>())
                }
                (_, Some(Kind::Opaque(opaque)))
                    if let Some(link @ Link::Callee(_)) = opaque.link.map(Link::made_by) =>
                {
                    links.push(link);
                    let operands: String = operands.iter().map(|node| format!(" (cast v{node} float)")).collect();
                    format!("(cast (call {} _{operands}) {ty})", links.len() - 1)
                }
                (node, _) => {
                    let name = node.function().map(|function| function.name()).unwrap_or_default();
                    let why =
                        format!("a GPU cannot run this expression: Paladium cannot see into `{}`", name.escape_debug());
                    return Err(Error::new(ErrorKind::Unsupported, why));
                }
            };
            let _ = write!(text, " (let v{index} _ {ty} {value})");
        }
        let sketch = Sketch { text: format!("{text} (set result v{}))", self.roots[0]).into(), links };
        Ok(Signature { name: NAME.into(), parameters, result: Layout::Number(float), sketch })
    }
}
