//! Builds expressions so that equal ones are the same node, known by a number.

use std::collections::HashMap;
use std::sync::Arc;

use paladium_ir::rules::Prim;

use crate::value::function::{Function, Kind};
use crate::{Node, NumberLike, Value};

/// Literals cannot be hashed, so a new one is compared with only this many recent ones.
const RECENT_LITERALS: usize = 64;

/// An interned expression. Ids count up in the order of first appearance.
pub(super) type Id = usize;

#[derive(PartialEq, Eq, Hash)]
enum Head {
    Variable(Arc<str>),
    Integer(i64),
    Row(Prim),
    Constant(&'static str),
    StopGradient,
    /// The address of an opaque function, and which of its partials this is.
    Opaque(usize, Option<usize>),
}

pub(super) struct Interner<T> {
    values: Vec<Value<T>>,
    ids: HashMap<(Head, Vec<Id>), Id>,
    literals: Vec<(T, Id)>,
}

impl<T: NumberLike> Interner<T> {
    pub fn new() -> Self {
        Interner { values: Vec::new(), ids: HashMap::new(), literals: Vec::new() }
    }

    pub fn value(&self, id: Id) -> Value<T> {
        self.values[id].clone()
    }

    pub fn variable(&mut self, name: &Arc<str>, node: &Node<T>) -> Id {
        self.intern(Head::Variable(name.clone()), &[], |_| Value::new(node.clone()))
    }

    pub fn integer(&mut self, n: i64) -> Id {
        self.intern(Head::Integer(n), &[], |_| Value::constant(n))
    }

    pub fn literal(&mut self, number: &T) -> Id {
        let mut recent = self.literals.iter().rev().take(RECENT_LITERALS);
        if let Some(&(_, id)) = recent.find(|(other, _)| number.compare(other).is_some_and(|order| order.is_eq())) {
            return id;
        }
        self.literals.push((number.clone(), self.values.len()));
        self.values.push(Value::lit(number.clone()));
        self.values.len() - 1
    }

    pub fn operator(&mut self, prim: Prim, operands: &[Id]) -> Id {
        self.apply(Function::arithmetic(prim), operands)
    }

    pub fn apply(&mut self, function: Function<T>, operands: &[Id]) -> Id {
        let head = match &function.0 {
            Kind::Row(prim, _) => Head::Row(*prim),
            Kind::Constant(name, _) => Head::Constant(name),
            Kind::StopGradient(_) => Head::StopGradient,
            Kind::Opaque(opaque) => Head::Opaque(Arc::as_ptr(opaque).addr(), None),
            Kind::Partial(opaque, position) => Head::Opaque(Arc::as_ptr(opaque).addr(), Some(*position)),
        };
        self.intern(head, operands, |operands| Value::apply(function, operands))
    }

    fn intern(&mut self, head: Head, operands: &[Id], build: impl FnOnce(&[Value<T>]) -> Value<T>) -> Id {
        *self.ids.entry((head, operands.to_vec())).or_insert_with(|| {
            let operands: Vec<_> = operands.iter().map(|&id| self.values[id].clone()).collect();
            self.values.push(build(&operands));
            self.values.len() - 1
        })
    }
}
