//! What the linker has in place of a value or a place, and how it reaches their parts.

use std::cell::OnceCell;
use std::rc::Rc;

use paladium_ir::{Atom, Comparison, Expr, IntOp, Place, Ty, Var};

use super::{Linker, Res};
use crate::shader::program::Fault;

/// A value, or a place that holds one.
#[derive(Clone)]
pub enum Node {
    Scalar(Atom),
    Cell(Cell),
    /// A struct or a tuple.
    Record(Vec<(String, Node)>),
    Sequence(Sequence),
    Ref(Box<Node>, Loan),
    /// An `Option` or a `Result`: whether it has its payload, and the payload unless it surely has none.
    Maybe(Box<Node>, Option<Box<Node>>),
    /// Storage that takes its shape from the first value stored in it, and the indices that lead into it.
    Vacant(Rc<Vacancy>, Vec<Atom>),
}

/// A scalar variable, or an item of a flat array.
#[derive(Clone)]
pub struct Cell {
    pub root: Var,
    pub offset: Atom,
    /// How far the offset moves for each step in the sequences around it, outermost first.
    pub strides: Vec<usize>,
    /// Whether it is read without its derivative.
    pub is_detached: bool,
}

#[derive(Clone)]
pub struct Sequence {
    /// The item at index 0.
    pub first: Box<Node>,
    pub len: Atom,
    /// What a message calls it.
    pub name: Rc<str>,
}

/// The kinds of reference.
#[derive(Clone, Copy, PartialEq)]
pub enum Loan {
    Shared,
    Mutable,
    /// A shared one in a variable, which holds a copy of the target.
    Copied,
}

pub struct Vacancy {
    pub name: String,
    /// The lengths of the arrays around it.
    pub lens: Vec<usize>,
    /// The open block that declares it.
    pub depth: usize,
    /// Whether it is stored to just once on any path.
    pub is_final: bool,
    pub filling: OnceCell<Node>,
}

impl Node {
    pub const UNIT: Node = Node::Record(Vec::new());

    /// A reference to this place.
    pub fn lent(self, is_mutable: bool) -> Node {
        Node::Ref(self.into(), if is_mutable { Loan::Mutable } else { Loan::Shared })
    }

    pub fn tuple(parts: Vec<Node>) -> Node {
        Node::Record(parts.into_iter().enumerate().map(|(at, part)| (at.to_string(), part)).collect())
    }

    /// The same shape, with each scalar, cell and vacancy replaced.
    pub fn map_leaves(self, map: &mut impl FnMut(Node) -> Res<Node>) -> Res<Node> {
        let mut inner = |node: Box<Node>| node.map_leaves(map).map(Box::new);
        Ok(match self {
            Node::Record(fields) => {
                let fields = fields.into_iter().map(|(name, field)| Ok((name, *inner(field.into())?)));
                Node::Record(fields.collect::<Res<_>>()?)
            }
            Node::Sequence(sequence) => Node::Sequence(Sequence { first: inner(sequence.first)?, ..sequence }),
            Node::Ref(target, loan) => Node::Ref(inner(target)?, loan),
            Node::Maybe(present, payload) => Node::Maybe(inner(present)?, payload.map(inner).transpose()?),
            leaf => map(leaf)?,
        })
    }
}

pub const UNSHAPED: &str = "Paladium cannot tell the type of a value here; write it on the `let`";

impl Linker {
    /// What a vacancy has been filled with, if it has.
    pub(super) fn resolve(&mut self, node: Node) -> Res<Node> {
        let Node::Vacant(vacancy, indices) = &node else { return Ok(node) };
        let Some(filling) = vacancy.filling.get() else { return Ok(node) };
        indices.iter().try_fold(filling.clone(), |node, &index| self.advanced(node, index, true))
    }

    /// The target of a reference.
    pub(super) fn deref(&mut self, node: Node) -> Res<Node> {
        match self.resolve(node)? {
            Node::Ref(target, Loan::Copied) => self.snapshot(*target, "_"),
            Node::Ref(target, _) => self.resolve(*target),
            other => Ok(other),
        }
    }

    /// What is behind any number of references.
    pub(super) fn peel(&mut self, node: Node) -> Res<Node> {
        match self.resolve(node)? {
            reference @ Node::Ref(..) => self.deref(reference).and_then(|target| self.peel(target)),
            other => Ok(other),
        }
    }

    pub(super) fn place_of(&self, cell: &Cell) -> Place {
        let root = Place::from(cell.root);
        if self.program.vars.is_scalar(cell.root) { root } else { root.at(cell.offset) }
    }

    /// The scalar that `node` is, holds or refers to.
    pub(super) fn load(&mut self, node: Node) -> Res<Atom> {
        match self.peel(node)? {
            Node::Scalar(atom) => Ok(atom),
            Node::Cell(cell) => {
                let ty = self.program.item(self.program.vars[cell.root].ty);
                let value = self.define(ty, Expr::Read(self.place_of(&cell)));
                Ok(if cell.is_detached { self.define(ty, Expr::Detach(value)) } else { value })
            }
            Node::Vacant(..) => self.refuse(UNSHAPED),
            _ => self.refuse("this works on numbers alone there; use the value's fields or items"),
        }
    }

    /// `node`, without its derivative.
    pub(super) fn detach(&mut self, node: Node) -> Res<Node> {
        node.map_leaves(&mut |leaf| match self.resolve(leaf)? {
            Node::Scalar(atom) => Ok(Node::Scalar(self.define(self.program.vars.atom_ty(atom), Expr::Detach(atom)))),
            Node::Cell(cell) => Ok(Node::Cell(Cell { is_detached: true, ..cell })),
            vacant @ Node::Vacant(..) => Ok(vacant),
            filling => self.detach(filling),
        })
    }

    pub(super) fn field(&mut self, node: Node, name: &str) -> Res<Node> {
        let fields = if let Node::Record(fields) = self.peel(node)? { fields } else { Vec::new() };
        match fields.into_iter().find(|(own, _)| own == name) {
            Some((_, field)) => Ok(field),
            None => self.refuse(format!("the field `{name}` is not one of a struct or a tuple that it can see")),
        }
    }

    pub(super) fn sequence(&mut self, node: Node) -> Res<Sequence> {
        match self.peel(node)? {
            Node::Sequence(sequence) => Ok(sequence),
            _ => self.refuse("only arrays and slices have items there"),
        }
    }

    /// `node`, which is inside a sequence, moved on by `steps` items. With `enters`, it is then a single one.
    fn advanced(&mut self, node: Node, steps: Atom, enters: bool) -> Res<Node> {
        node.map_leaves(&mut |leaf| match leaf {
            Node::Cell(mut cell) => {
                let stride = if enters { cell.strides.remove(0) } else { cell.strides[0] };
                let (program, block) = self.open();
                let distance = program.int(block, IntOp::Mul, steps, Atom::index(stride));
                cell.offset = program.int(block, IntOp::Add, distance, cell.offset);
                Ok(Node::Cell(cell))
            }
            Node::Vacant(vacancy, indices) if vacancy.filling.get().is_none() && enters => {
                Ok(Node::Vacant(vacancy, [indices, vec![steps]].concat()))
            }
            leaf => match self.resolve(leaf)? {
                Node::Vacant(..) | Node::Scalar(_) => self.refuse(UNSHAPED),
                filling => self.advanced(filling, steps, enters),
            },
        })
    }

    /// An item whose index is known to be in range.
    pub(super) fn item(&mut self, sequence: &Sequence, index: Atom) -> Res<Node> {
        self.advanced((*sequence.first).clone(), index, true)
    }

    fn check_bound(&mut self, sequence: &Sequence, comparison: Comparison, index: Atom, bound: Atom) -> Res<()> {
        let holds = self.compare(comparison, index, bound)?;
        self.check(holds, Fault::Index(sequence.name.to_string(), self.at.clone()));
        Ok(())
    }

    pub(super) fn checked_item(&mut self, sequence: &Sequence, index: Atom) -> Res<Node> {
        self.check_bound(sequence, Comparison::Less, index, sequence.len)?;
        self.item(sequence, index)
    }

    pub(super) fn span(&mut self, sequence: Sequence, start: Atom, len: Atom) -> Res<Node> {
        self.check_bound(&sequence, Comparison::LessOrEqual, start, sequence.len)?;
        let left = self.define(Ty::USIZE, Expr::Int(IntOp::Sub, sequence.len, start));
        self.check_bound(&sequence, Comparison::LessOrEqual, len, left)?;
        let first = self.advanced(*sequence.first, start, false)?.into();
        Ok(Node::Sequence(Sequence { first, len, name: sequence.name }))
    }
}
