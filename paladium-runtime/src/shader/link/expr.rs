//! The expressions and the types of a sketch.

use paladium_ir::rules::Prim;
use paladium_ir::{Atom, Kind, Ty};

use super::node::{Loan, Node, Sequence, UNSHAPED};
use super::storage::MOST_LISTED;
use super::{Frame, Linker, Res};
use crate::generated::sketch::Link;
use crate::portable::Number;
use crate::shader::program::Fault;
use crate::shader::tree::Tree;

impl<'a> Frame<'a> {
    /// The link at a position, which is `_` if the macro could make none.
    fn link(&self, position: &Tree) -> &'a Link {
        position.head.parse().ok().and_then(|position: usize| self.links.get(position)).unwrap_or(&Link::Unknown)
    }
}

impl Linker {
    pub(super) fn scalar<'a>(&mut self, frame: &mut Frame<'a>, expr: &Tree<'a>) -> Res<Atom> {
        self.expr(frame, expr).and_then(|node| self.load(node))
    }

    pub(super) fn index<'a>(&mut self, frame: &mut Frame<'a>, expr: &Tree<'a>) -> Res<Atom> {
        let index = self.scalar(frame, expr)?;
        self.unify(index, Ty::USIZE).map(|()| index)
    }

    /// The value of each expression, read in turn.
    fn values<'a>(&mut self, frame: &mut Frame<'a>, exprs: &[Tree<'a>]) -> Res<Vec<Node>> {
        exprs.iter().map(|expr| self.expr(frame, expr).and_then(|node| self.snapshot(node, "_"))).collect()
    }

    pub(super) fn expr<'a>(&mut self, frame: &mut Frame<'a>, expr: &Tree<'a>) -> Res<Node> {
        let truth = |holds| Box::new(Node::Scalar(Atom::Bool(holds)));
        Ok(match expr.form() {
            ("true" | "false", []) => *truth(expr.head == "true"),
            ("none", []) => Node::Maybe(truth(false), None),
            ("tuple", parts) => Node::tuple(self.values(frame, parts)?),
            ("array", items) => self.values(frame, items).and_then(|items| self.array(items, "_"))?,
            ("struct", fields) => self.record(frame, fields)?,
            (var, []) => frame.values[var].clone(),
            ("number", [value, ty]) => Node::Scalar(match self.scalar_type(frame, ty) {
                Some(ty) if self.program.vars.types.is_float(ty) => Atom::float(value.number(), ty),
                Some(ty) => Atom::Int(value.number(), ty),
                None => return self.refuse("a GPU has no such type of number"),
            }),
            ("constant", [link, name]) => self.constant(frame.link(link), name.head)?,
            ("some", payload) => Node::Maybe(truth(true), self.values(frame, payload)?.pop().map(Box::new)),
            ("repeat", [item, len]) => {
                let (item, len) = (self.expr(frame, item)?, self.index(frame, len)?);
                let array = self.blank(len, "_")?;
                self.counted("_", len, MOST_LISTED, |this, at| {
                    this.item(&array, at).and_then(|place| this.assign(place, item.clone()))
                })?;
                self.seal(Node::Sequence(array))?
            }
            ("set", [place, value]) => {
                let (value, place) = (self.expr(frame, value)?, self.expr(frame, place)?);
                self.assign(place, value).map(|()| Node::UNIT)?
            }
            ("when", [condition, then, otherwise]) => {
                let (condition, result) = (self.scalar(frame, condition)?, self.vacancy("_", Vec::new(), true));
                self.branch(condition, |this, holds| {
                    let value = this.expr(frame, if holds { then } else { otherwise })?;
                    if this.has_diverged() { Ok(()) } else { this.assign(result.clone(), value) }
                })?;
                if self.has_diverged() { Node::UNIT } else { self.snapshot(result, "_")? }
            }
            ("block", [stmts @ .., value]) => {
                self.block(frame, stmts)?;
                if self.has_diverged() { Node::UNIT } else { self.expr(frame, value)? }
            }
            ("assert", [condition, why]) => {
                let condition = self.scalar(frame, condition)?;
                self.check(condition, Fault::Panic(why.head.into(), self.at.clone()));
                Node::UNIT
            }
            ("prim", [name, args @ ..]) => {
                let prim = Prim::from_name(name.head).expect("the macros have the same table");
                let args = args.iter().map(|arg| self.scalar(frame, arg)).collect::<Res<_>>()?;
                Node::Scalar(self.prim(prim, args)?)
            }
            ("cast", [value, ty]) => match (self.scalar(frame, value)?, self.scalar_type(frame, ty)) {
                (value, Some(ty)) => Node::Scalar(self.cast(value, ty)),
                _ => return self.refuse(UNSHAPED),
            },
            (form @ ("call" | "method" | "operator"), [link, name, args @ ..]) => {
                let link = frame.link(link);
                self.invoke(frame, form, link, name.head, args)?
            }
            (form, [whole, rest @ ..]) => {
                self.expr(frame, whole).and_then(|whole| self.part(frame, form, whole, rest))?
            }
        })
    }

    /// The forms that take one value apart, or refer to it.
    fn part<'a>(&mut self, frame: &mut Frame<'a>, form: &str, whole: Node, rest: &[Tree<'a>]) -> Res<Node> {
        match (form, rest) {
            ("deref", []) => self.deref(whole),
            ("ref" | "ref-mut", []) => Ok(whole.lent(form == "ref-mut")),
            ("detach", []) => self.detach(whole),
            ("field", [name]) => self.field(whole, name.head),
            ("bound", [name]) => match self.resolve(whole)? {
                reference @ Node::Ref(_, loan) => Ok(self.field(reference, name.head)?.lent(loan == Loan::Mutable)),
                value => self.field(value, name.head),
            },
            ("len", []) => self.sequence(whole).map(|sequence| Node::Scalar(sequence.len)),
            ("index", [index]) => {
                let (sequence, index) = (self.sequence(whole)?, self.index(frame, index)?);
                self.checked_item(&sequence, index)
            }
            ("span", [start, len]) => {
                let (sequence, start, len) =
                    (self.sequence(whole)?, self.index(frame, start)?, self.index(frame, len)?);
                self.span(sequence, start, len)
            }
            _ => match (form, self.peel(whole)?) {
                ("is-some", Node::Maybe(present, _)) => Ok(*present),
                ("payload", Node::Maybe(_, Some(payload))) => Ok(*payload),
                _ => self.refuse(UNSHAPED),
            },
        }
    }

    /// A struct literal: its fields, and the value that any others come from under the name `..`.
    fn record<'a>(&mut self, frame: &mut Frame<'a>, listed: &[Tree<'a>]) -> Res<Node> {
        let mut fields: Vec<(String, Node)> = Vec::new();
        for field in listed {
            let value = self.values(frame, &field.parts)?.remove(0);
            value.clone().map_leaves(&mut |leaf| {
                let ty = match &leaf {
                    Node::Scalar(atom) => self.program.vars.atom_ty(*atom),
                    Node::Cell(cell) => self.program.item(self.program.vars[cell.root].ty),
                    _ => Ty::BOOL,
                };
                self.fields.extend((*self.program.vars.types.kind(ty) == Kind::Int).then(|| (ty, self.at.clone())));
                Ok(leaf)
            })?;
            match (field.head, value) {
                ("..", Node::Record(mut base)) => {
                    base.retain(|(name, _)| fields.iter().all(|(own, _)| own != name));
                    fields.extend(base);
                }
                (name, value) => fields.push((name.into(), value)),
            }
        }
        Ok(Node::Record(fields))
    }

    fn invoke<'a>(
        &mut self,
        frame: &mut Frame<'a>,
        form: &str,
        link: &Link,
        name: &str,
        args: &[Tree<'a>],
    ) -> Res<Node> {
        let (receiver, others) = args.split_at(usize::from(form == "method"));
        let mut args = receiver.iter().map(|receiver| self.expr(frame, receiver)).collect::<Res<Vec<_>>>()?;
        args.extend(self.values(frame, others)?);
        let known = match (link, form) {
            (Link::Callee(sketch), _) => return self.call(sketch, args, form == "method"),
            (Link::Recursion, _) => return self.refuse(format!("`{name}` calls itself; write it as a loop")),
            #[cfg(feature = "glam")]
            (Link::Foreign(types), _) if let Some(result) = self.glam(types, form, name, &args)? => Some(result),
            (_, "method") => self.method(name, args)?,
            (_, "operator") => self.operator(name, args)?,
            _ => None,
        };
        known.map_or_else(|| self.refuse(format!("Paladium cannot see into `{name}`; make it `#[differentiable]`")), Ok)
    }

    /// Says that `atom` is a `ty`.
    pub(super) fn unify(&mut self, atom: Atom, ty: Ty) -> Res<()> {
        let own = self.program.vars.atom_ty(atom);
        let types = &mut self.program.vars.types;
        types.unify(own, ty);
        if types.resolve(own) == types.resolve(ty) { Ok(()) } else { self.refuse(UNSHAPED) }
    }

    /// The type of a number, which is remembered as used here.
    pub(super) fn number_type(&mut self, number: Number) -> Ty {
        self.program.first_uses.entry(number.name()).or_insert_with(|| self.at.clone());
        self.program.ty(number)
    }

    fn scalar_type(&mut self, frame: &Frame, ty: &Tree) -> Option<Ty> {
        let number = match ty.form() {
            ("float", []) => return Some(self.program.vars.types.add(Kind::Float)),
            ("int", []) => return Some(self.program.vars.types.add(Kind::Int)),
            ("named", [link]) if let Link::Type(number) = frame.link(link) => *number,
            (name, _) => Number::named(name)?,
        };
        Some(self.number_type(number))
    }

    /// `node`, as a value of the type that the macro knows it to have.
    pub(super) fn conform(&mut self, frame: &Frame, node: Node, ty: &Tree) -> Res<Node> {
        let Some(scalar) = self.scalar_type(frame, ty) else { return self.refine(frame, node, ty) };
        let node = self.peel(node).and_then(|node| self.shape(node, &Node::Scalar(self.program.zero(scalar))))?;
        let atom = self.load(node)?;
        self.unify(atom, scalar).map(|()| Node::Scalar(atom))
    }

    /// `node`, with what `ty` says of its numbers, and with a payload for a `None` to have room for.
    fn refine(&mut self, frame: &Frame, node: Node, ty: &Tree) -> Res<Node> {
        let (node, scalar) = (self.resolve(node)?, self.scalar_type(frame, ty));
        Ok(match (node, ty.form(), scalar) {
            (Node::Scalar(atom), _, Some(scalar)) => self.unify(atom, scalar).map(|()| Node::Scalar(atom))?,
            (Node::Cell(cell), _, Some(scalar)) => {
                let item = self.program.item(self.program.vars[cell.root].ty);
                self.unify(self.program.zero(item), scalar).map(|()| Node::Cell(cell))?
            }
            (Node::Record(fields), ("tuple", types), _) if fields.len() == types.len() => {
                let fields = fields.into_iter().zip(types);
                Node::tuple(fields.map(|((_, field), ty)| self.refine(frame, field, ty)).collect::<Res<_>>()?)
            }
            (Node::Sequence(sequence), ("items", [item]), _) => {
                Node::Sequence(Sequence { first: self.refine(frame, *sequence.first, item)?.into(), ..sequence })
            }
            (Node::Ref(target, loan), ("ref", [ty]), _) => Node::Ref(self.refine(frame, *target, ty)?.into(), loan),
            (Node::Maybe(present, payload), ("option", [ty]), _) => {
                let payload = payload.map(|payload| self.refine(frame, *payload, ty)).transpose()?;
                Node::Maybe(present, payload.or_else(|| self.zero_of(frame, ty)).map(Box::new))
            }
            (node, ..) => node,
        })
    }

    /// A value of zeros, if enough is known of its type.
    fn zero_of(&mut self, frame: &Frame, ty: &Tree) -> Option<Node> {
        match ty.form() {
            ("tuple", types) => types.iter().map(|ty| self.zero_of(frame, ty)).collect::<Option<_>>().map(Node::tuple),
            ("ref", [target]) => Some(self.zero_of(frame, target)?.lent(false)),
            _ => self.scalar_type(frame, ty).map(|ty| Node::Scalar(self.program.zero(ty))),
        }
    }
}
