//! Declaring variables, listing them, and giving them new values.

use std::collections::HashMap;
use std::fmt::{self, Display, Formatter};

use super::graph::Graph;
use super::{Named, Node, Value};
use crate::NumberLike;

/// Declares a [`Value`] variable for each `let`, under the name that it binds.
///
/// `vars! { let x = 2.0; let y: f32 = 3.0; }`
#[macro_export]
macro_rules! vars {
    ($(let $name:ident $(: $number:ty)? = $value:expr;)*) => {$(
        let $name = $crate::Value$(::<$number>)?::variable(
            ::core::stringify!($name).trim_start_matches("r#"),
            $value,
        );
    )*};
}

/// A variable's name does not lead to one value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum VariableError {
    /// Two variables have this name, and different values.
    Conflict(String),
    /// No variable has this name.
    Unknown(String),
}

impl Display for VariableError {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            VariableError::Conflict(name) => write!(
                f,
                "two variables are named {name:?} and have different values; rename one, or use `with_values` to change a value"
            ),
            VariableError::Unknown(name) => write!(f, "the expression has no variable {name:?}"),
        }
    }
}

impl std::error::Error for VariableError {}

impl<T: NumberLike> Value<T> {
    /// The variables and their values.
    ///
    /// # Errors
    ///
    /// If two variables have one name and different values.
    pub fn variables(&self) -> Result<Named<T>, VariableError> {
        let graph = Graph::new([self]);
        graph.check()?;
        Ok(graph.variables())
    }

    /// The same expression, with new values for some variables.
    ///
    /// # Errors
    ///
    /// If a name is not in the expression, or two variables have one name and different values.
    pub fn with_values<N: AsRef<str>>(&self, values: impl IntoIterator<Item = (N, T)>) -> Result<Self, VariableError> {
        let known = self.variables()?;
        let mut changes = HashMap::new();
        for (name, value) in values {
            let name = name.as_ref().to_owned();
            if known.get(&name).is_none() {
                return Err(VariableError::Unknown(name));
            }
            changes.insert(name, value);
        }
        Ok(self.map_variables(|name, old| changes.remove(name).unwrap_or_else(|| old.clone())))
    }

    /// The same expression, with each variable's value replaced by `update(name, value)`.
    ///
    /// # Panics
    ///
    /// If two variables have one name and different values.
    #[track_caller]
    pub fn map_variables(&self, update: impl FnMut(&str, &T) -> T) -> Self {
        let graph = Graph::checked(self);
        let values = graph.variables().map(update);
        let updated = graph.fold(|node, operands| match (node, node.function()) {
            (Node::Var { name, .. }, _) => Value::variable(name, values[&**name].clone()),
            (_, Some(function)) => Value::apply(function, &operands),
            (leaf, None) => Value::new(leaf.clone()),
        });
        updated.remembering(values.into())
    }
}
