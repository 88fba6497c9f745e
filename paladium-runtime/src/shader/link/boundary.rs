//! What comes into a program from outside and goes out of it: parameters, constants and the result.

use std::collections::{HashMap, HashSet};

use paladium_ir::{Atom, Block, Kind, Storage, Ty};

use super::node::{Cell, Node, Sequence};
use super::{Linker, Res, refusal};
use crate::generated::sketch::Link;
use crate::portable::{Column, Layout, Member, Number};
use crate::shader::program::{Argument, Location, Program, Stream};
use crate::shader::{Parameter, Signature};

/// A program, and the numbers of its result.
#[derive(Clone)]
pub struct Linked {
    pub program: Program,
    pub result: Vec<Atom>,
}

/// Inlines all that a function calls.
pub fn link(signature: &Signature) -> Res<Linked> {
    let layouts = signature.parameters.iter().map(|parameter| &parameter.layout).chain([&signature.result]);
    let is_wide = layouts.flat_map(Layout::leaves).any(|leaf| leaf.number == Number::F64);
    let mut linker = Linker {
        program: Program::new(if is_wide { Number::F64 } else { Number::F32 }),
        blocks: vec![Block::new()],
        at: signature.sketch.location(),
        sealed: HashSet::new(),
        constants: HashMap::new(),
        fields: Vec::new(),
        copies: 1,
    };
    let args = signature.parameters.iter().map(|parameter| linker.parameter(parameter)).collect::<Res<_>>()?;
    let (value, mut result) = (linker.call(&signature.sketch, args, false)?, Vec::new());
    if linker.has_diverged() {
        return linker.refuse("it never returns");
    }
    linker.flatten(value, &signature.result, &mut result)?;

    let Linker { mut program, mut blocks, fields, .. } = linker;
    let is_untyped = |(ty, _): &&(Ty, Location)| program.known(*ty).is_none();
    if let Some((_, at)) = fields.iter().find(is_untyped) {
        return Err(refusal(at, "Paladium cannot tell the type of an integer in this struct; give it a suffix"));
    }
    program.body = blocks.remove(0);
    Ok(Linked { program, result })
}

impl Linker {
    fn parameter(&mut self, Parameter { name, layout, is_active }: &Parameter) -> Res<Node> {
        let Layout::Slice(item) = layout else {
            let number = |leaf: Column| {
                let ty = self.number_type(leaf.number);
                (self.program.vars.add(ty), *is_active && leaf.is_active)
            };
            let numbers: Vec<_> = layout.leaves().into_iter().map(number).collect();
            self.program.arguments.push(Argument::Numbers(numbers.clone()));
            return self.assemble(layout, name, &mut numbers.into_iter().map(|(var, _)| var.into()));
        };
        let stream = |(column, width): (Column, usize)| {
            let item = self.number_type(column.number);
            let ty = self.program.vars.types.add(Kind::Seq(item, Storage::Slice));
            let items = self.program.vars.add(ty);
            Stream { column, width, items, is_active: *is_active && column.is_active, gradient: None }
        };
        let streams: Vec<Stream> = layout.columns().into_iter().map(stream).collect();
        let len = self.program.vars.add(Ty::USIZE);
        self.christen(len.into(), &format!("{name}_len"));
        let mut cursors: Vec<_> =
            streams.iter().map(|stream| Cursor { stream, offset: 0, strides: vec![stream.width] }).collect();
        let first = view(item, true, name, &mut cursors).into();
        self.program.arguments.push(Argument::Slice(len, streams));
        Ok(Node::Sequence(Sequence { first, len: len.into(), name: name.as_str().into() }).lent(false))
    }

    /// A constant, which is made once, in front of all that uses it.
    pub(super) fn constant(&mut self, link: &Link, name: &str) -> Res<Node> {
        let Link::Constant(layout, numbers) = link else {
            return self
                .refuse(format!("`{name}` is not a number, or an array, a tuple or a derived struct of numbers"));
        };
        if !self.constants.contains_key(link) {
            let atom = |(Column { number, .. }, &bits): (Column, &u64)| match (number, self.number_type(number)) {
                (Number::Bool, _) => Atom::Bool(bits != 0),
                (_, ty) if number.is_float() => Atom::float(number.float_of(bits), ty),
                (_, ty) => Atom::Int(if number.is_signed() { (bits as i64).into() } else { bits.into() }, ty),
            };
            let atoms: Vec<Atom> = layout.leaves().into_iter().zip(numbers).map(atom).collect();
            let inner = self.blocks.split_off(1);
            let value = self.assemble(layout, name, &mut atoms.into_iter())?;
            self.blocks.extend(inner);
            self.constants.insert(link.clone(), value);
        }
        Ok(self.constants[link].clone())
    }

    /// A value from its numbers.
    fn assemble(&mut self, layout: &Layout, name: &str, numbers: &mut impl Iterator<Item = Atom>) -> Res<Node> {
        match layout {
            Layout::Number(_) => {
                let number = numbers.next().expect("there is one for each leaf");
                self.christen(number, name);
                Ok(Node::Scalar(number))
            }
            Layout::Array(item, len) => {
                let items = (0..*len).map(|at| self.assemble(item, &format!("{name}_{at}"), numbers));
                items.collect::<Res<_>>().and_then(|items| self.array(items, name))
            }
            Layout::Record(_, members) => {
                let field = |member: &Member| {
                    Ok((
                        member.name.into(),
                        self.assemble(&member.layout, &format!("{name}_{}", member.name), numbers)?,
                    ))
                };
                members.iter().map(field).collect::<Res<_>>().map(Node::Record)
            }
            Layout::Slice(_) => unreachable!("only a whole parameter is a slice"),
        }
    }

    /// Appends the numbers of `value`.
    fn flatten(&mut self, value: Node, layout: &Layout, numbers: &mut Vec<Atom>) -> Res<()> {
        match layout {
            &Layout::Number(number) => {
                let (atom, ty) = (self.load(value)?, self.number_type(number));
                numbers.push(atom);
                self.unify(atom, ty)
            }
            Layout::Array(item, len) => {
                let sequence = self.sequence(value)?;
                (0..*len).try_for_each(|at| {
                    self.item(&sequence, Atom::index(at)).and_then(|value| self.flatten(value, item, numbers))
                })
            }
            Layout::Record(_, members) => members.iter().try_for_each(|member| {
                self.field(value.clone(), member.name).and_then(|field| self.flatten(field, &member.layout, numbers))
            }),
            Layout::Slice(_) => unreachable!("only a whole parameter is a slice"),
        }
    }
}

/// How far a walk through a slice's first item has come in one column.
#[derive(Clone)]
struct Cursor<'a> {
    stream: &'a Stream,
    offset: usize,
    strides: Vec<usize>,
}

/// The part of the first item of the slice `name` that the cursors are at, which they are moved past.
fn view(layout: &Layout, is_active: bool, name: &str, cursors: &mut [Cursor]) -> Node {
    let width = |layout: &Layout, cursor: &Cursor| {
        let leaves = layout.leaves().into_iter().map(|leaf| Column { is_active: leaf.is_active && is_active, ..leaf });
        leaves.filter(|leaf| *leaf == cursor.stream.column).count()
    };
    let mut inner = cursors.to_vec();
    cursors.iter_mut().for_each(|cursor| cursor.offset += width(layout, cursor));
    match layout {
        Layout::Number(_) => inner.into_iter().find(|cursor| width(layout, cursor) == 1).map_or(Node::UNIT, |cursor| {
            let (root, offset) = (cursor.stream.items, Atom::index(cursor.offset));
            Node::Cell(Cell { root, offset, strides: cursor.strides, is_detached: false })
        }),
        Layout::Array(item, len) => {
            inner.iter_mut().for_each(|cursor| cursor.strides.push(width(item, cursor)));
            let first = view(item, is_active, name, &mut inner).into();
            Node::Sequence(Sequence { first, len: Atom::index(*len), name: format!("{name}[..]").into() })
        }
        Layout::Record(_, members) => {
            let field = |member: &Member| {
                (member.name.into(), view(&member.layout, is_active && member.is_active, name, &mut inner))
            };
            Node::Record(members.iter().map(field).collect())
        }
        Layout::Slice(_) => unreachable!("only a whole parameter is a slice"),
    }
}
