//! Variables: making them in the shape of a value, storing to them, and copying from them.

use std::cell::OnceCell;
use std::rc::Rc;

use paladium_ir::{Atom, Expr, Place, Stmt};

use super::node::{Cell, Loan, Node, Sequence, UNSHAPED, Vacancy};
use super::{Linker, Res};

/// Arrays of up to this length are copied without a loop.
pub const MOST_LISTED: i128 = 16;

const MOVING_SLICE: &str = "a slice cannot be copied, chosen or reassigned there; keep its bounds in variables instead";

impl Linker {
    /// Storage in the innermost open block that has no shape yet.
    pub(super) fn vacancy(&self, name: &str, lens: Vec<usize>, is_final: bool) -> Node {
        let depth = self.blocks.len() - 1;
        Node::Vacant(
            Rc::new(Vacancy { name: name.into(), lens, depth, is_final, filling: OnceCell::new() }),
            Vec::new(),
        )
    }

    /// A new variable that holds `value`.
    pub(super) fn variable(&mut self, value: Node, name: &str) -> Res<Node> {
        let variable = self.allocate(value.clone(), name, &[], self.blocks.len() - 1)?;
        self.assign(variable.clone(), value)?;
        Ok(variable)
    }

    /// An array of `len` items that are yet to be stored.
    pub(super) fn blank(&mut self, len: Atom, name: &str) -> Res<Sequence> {
        let Some(known) = len.as_int() else { return self.refuse(MOVING_SLICE) };
        Ok(Sequence { first: self.vacancy(name, vec![known as usize], false).into(), len, name: name.into() })
    }

    /// An array that never changes.
    pub(super) fn array(&mut self, items: Vec<Node>, name: &str) -> Res<Node> {
        let array = self.blank(Atom::index(items.len()), name)?;
        for (at, item) in items.into_iter().enumerate() {
            self.item(&array, Atom::index(at)).and_then(|place| self.assign(place, item))?;
        }
        self.seal(Node::Sequence(array))
    }

    /// Says that `node` is never written again.
    pub(super) fn seal(&mut self, node: Node) -> Res<Node> {
        node.map_leaves(&mut |leaf| match self.resolve(leaf)? {
            Node::Cell(cell) => {
                self.sealed.insert(cell.root);
                Ok(Node::Cell(cell))
            }
            leaf @ (Node::Scalar(_) | Node::Vacant(..)) => Ok(leaf),
            filling => self.seal(filling),
        })
    }

    /// Zeroed storage in the shape of `like`, inside arrays of these lengths, declared by the open block at `depth`.
    fn allocate(&mut self, like: Node, name: &str, lens: &[usize], depth: usize) -> Res<Node> {
        let vacant = || {
            let vacancy =
                Vacancy { name: name.into(), lens: lens.into(), depth, is_final: false, filling: OnceCell::new() };
            Node::Vacant(vacancy.into(), Vec::new())
        };
        let item = match self.resolve(like)? {
            Node::Scalar(atom) => self.program.vars.atom_ty(atom),
            Node::Cell(cell) => self.program.item(self.program.vars[cell.root].ty),
            Node::Vacant(..) => return Ok(vacant()),
            Node::Record(fields) => {
                let allocate = |(field, like): (String, Node)| {
                    let storage = self.allocate(like, &format!("{name}_{field}"), lens, depth)?;
                    Ok((field, storage))
                };
                return fields.into_iter().map(allocate).collect::<Res<_>>().map(Node::Record);
            }
            Node::Sequence(Sequence { first, len, .. }) => {
                let Some(known) = len.as_int() else { return self.refuse(MOVING_SLICE) };
                let first = self.allocate(*first, name, &[lens, &[known as usize]].concat(), depth)?.into();
                return Ok(Node::Sequence(Sequence { first, len, name: name.into() }));
            }
            Node::Ref(_, Loan::Mutable) => {
                return self.refuse("a `&mut` cannot be chosen, reassigned or put in an array there; use an index");
            }
            Node::Ref(target, _) => {
                return Ok(Node::Ref(self.allocate(*target, name, lens, depth)?.into(), Loan::Copied));
            }
            Node::Maybe(present, payload) => {
                let present = self.allocate(*present, &format!("{name}_is_some"), lens, depth)?;
                let payload = payload.map_or_else(|| Ok(vacant()), |like| self.allocate(*like, name, lens, depth))?;
                return Ok(Node::Maybe(present.into(), Some(payload.into())));
            }
        };
        let ty = if lens.is_empty() { item } else { self.program.array(item, lens.iter().product::<usize>().max(1)) };
        let root = self.program.vars.add(ty);
        self.program.vars[root].mutable = true;
        self.christen(root.into(), name);
        self.blocks[depth].push(Stmt::Let(root, Expr::Zero));
        let strides = (1..=lens.len()).map(|inner| lens[inner..].iter().product()).collect();
        Ok(Node::Cell(Cell { root, offset: Atom::index(0), strides, is_detached: false }))
    }

    /// Gives `place` the shape of `like`, if it has none.
    pub(super) fn shape(&mut self, place: Node, like: &Node) -> Res<Node> {
        let place = self.resolve(place)?;
        let Node::Vacant(vacancy, _) = &place else { return Ok(place) };
        let storage = self.allocate(like.clone(), &vacancy.name, &vacancy.lens, vacancy.depth)?;
        vacancy.filling.get_or_init(|| storage);
        self.resolve(place)
    }

    /// The place of a cell that `value` is about to be written to.
    pub(super) fn cell(&mut self, place: &Node, value: Atom) -> Res<Place> {
        match place {
            Node::Cell(cell) if self.program.vars[cell.root].mutable && !self.sealed.contains(&cell.root) => {
                self.unify(value, self.program.item(self.program.vars[cell.root].ty))?;
                Ok(self.place_of(cell))
            }
            _ => self.refuse("only local variables can be changed there; bind the value with `let mut` first"),
        }
    }

    pub(super) fn assign(&mut self, place: Node, value: Node) -> Res<()> {
        let (place, value) = (self.resolve(place)?, self.resolve(value)?);
        if let Node::Vacant(vacancy, _) = &place
            && vacancy.is_final
            && vacancy.depth + 1 == self.blocks.len()
        {
            let value = self.snapshot(value, &vacancy.name)?;
            vacancy.filling.get_or_init(|| value);
            return Ok(());
        }
        if let Node::Vacant(..) = value {
            return self.refuse(UNSHAPED);
        }
        match (self.shape(place, &value)?, value) {
            (Node::Record(fields), value) => fields.into_iter().try_for_each(|(name, field)| {
                self.field(value.clone(), &name).and_then(|value| self.assign(field, value))
            }),
            (Node::Sequence(to), value) => {
                let from = self.sequence(value)?;
                if from.len.as_int().is_none() || from.len.as_int() != to.len.as_int() {
                    return self.refuse(MOVING_SLICE);
                }
                self.counted("_", to.len, MOST_LISTED, |this, at| {
                    let (place, value) = (this.item(&to, at)?, this.item(&from, at)?);
                    this.assign(place, value)
                })
            }
            (Node::Ref(copy, Loan::Copied), value) => self.deref(value).and_then(|value| self.assign(*copy, value)),
            (Node::Maybe(has, room), Node::Maybe(present, payload)) => {
                self.assign(*has, *present)?;
                payload.map_or(Ok(()), |payload| self.assign(room.map_or(Node::UNIT, |room| *room), *payload))
            }
            (place, value) => {
                let value = self.load(value)?;
                let place = self.cell(&place, value)?;
                self.emit(Stmt::Store(place, value));
                Ok(())
            }
        }
    }

    /// What `node` holds now, which later stores leave as it is.
    pub(super) fn snapshot(&mut self, node: Node, name: &str) -> Res<Node> {
        Ok(match self.resolve(node)? {
            scalar @ (Node::Scalar(_) | Node::Cell(_)) => {
                let atom = self.load(scalar)?;
                self.christen(atom, name);
                Node::Scalar(atom)
            }
            Node::Record(fields) => {
                let copy = |(field, node): (String, Node)| {
                    let copy = self.snapshot(node, &format!("{name}_{field}"))?;
                    Ok((field, copy))
                };
                Node::Record(fields.into_iter().map(copy).collect::<Res<_>>()?)
            }
            Node::Sequence(sequence) => {
                let (name, mut is_fixed) = (if name == "_" { sequence.name.clone() } else { name.into() }, true);
                sequence.first.clone().map_leaves(&mut |leaf| {
                    let stays = |cell: &Cell| !self.program.vars[cell.root].mutable || self.sealed.contains(&cell.root);
                    is_fixed &= matches!(&leaf, Node::Cell(cell) if stays(cell));
                    if let Node::Cell(cell) = &leaf {
                        self.christen(cell.root.into(), &name);
                    }
                    Ok(leaf)
                })?;
                if is_fixed {
                    return Ok(Node::Sequence(Sequence { name, ..sequence }));
                }
                self.variable(Node::Sequence(sequence), &name).and_then(|copy| self.seal(copy))?
            }
            copied @ Node::Ref(_, Loan::Copied) => self.deref(copied)?.lent(false),
            reference @ Node::Ref(..) => reference,
            Node::Maybe(present, payload) => {
                let payload = payload.map(|payload| self.snapshot(*payload, name).map(Box::new)).transpose()?;
                Node::Maybe(self.snapshot(*present, "_")?.into(), payload)
            }
            Node::Vacant(..) => return self.refuse(UNSHAPED),
        })
    }
}
