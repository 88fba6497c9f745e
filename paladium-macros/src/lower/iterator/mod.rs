//! Iterators. A chain becomes one loop with its closures inlined.
//!
//! While it can, a chain stays *indexed*: a length, and a way to lower the item at a position. That gives counted
//! loops, which reverse without a tape. Any other adapter is a loop from the library, around a sink for its items.

mod draws;
mod methods;
mod totals;

use std::rc::Rc;

use paladium_ir::{Atom, Effect, Expr, IntOp, Kind, Mutability, Place, Stmt, Ty};
use proc_macro2::Span;
use quote::quote;

use super::scope::Key;
use super::value::Val;
use super::{Hint, Lowerer, Res, library};

type Get = Rc<dyn Fn(&mut Lowerer, Atom) -> Res<Val>>;

#[derive(Clone)]
pub struct Iter {
    walk: Walk,
    /// What its items come from.
    pub parts: Vec<Val>,
    /// The variable that it was bound to.
    pub origin: Option<Key>,
    /// Whether it is a `&mut` to one that may be resumed.
    is_lent: bool,
}

#[derive(Clone)]
enum Walk {
    Indexed(Indexed),
    /// An indexed iterator in a variable, with the position of its next item.
    Cursor(Indexed, Place),
    /// An iterator of rustc's.
    Host(Place),
    /// An adapter of the library on the parts. One in a `mut` variable could be resumed, which it cannot do.
    Stream {
        adapter: String,
        is_variable: bool,
    },
}

#[derive(Clone)]
struct Indexed {
    /// `None` if it never ends.
    len: Option<Atom>,
    get: Get,
    cost: Cost,
}

/// What lowering an item does.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Cost {
    /// It computes indices, so it can be done at any time.
    Inert,
    /// It reads memory, so it must be done now, but can be skipped.
    Reads,
    /// It may have effects, so it is done for each item, in order.
    Acts,
    /// It changes a variable too, and the last items of its source may have been left out.
    Cut,
}

impl Iter {
    /// An iterator whose items are indices and references.
    pub fn indexed(len: Option<Atom>, parts: Vec<Val>, get: impl Fn(&mut Lowerer, Atom) -> Res<Val> + 'static) -> Iter {
        Iter::of(Walk::Indexed(Indexed { len, get: Rc::new(get), cost: Cost::Inert }), parts)
    }

    pub fn stream(adapter: &str, parts: Vec<Val>) -> Iter {
        Iter::of(Walk::Stream { adapter: adapter.into(), is_variable: false }, parts)
    }

    fn of(walk: Walk, parts: Vec<Val>) -> Iter {
        Iter { walk, parts, origin: None, is_lent: false }
    }

    fn costing(mut self, at_least: Cost) -> Iter {
        if let Walk::Indexed(Indexed { cost, .. }) = &mut self.walk
            && *cost < at_least
        {
            *cost = at_least;
        }
        self
    }
}

impl Lowerer {
    /// Lowers what is about to be iterated. A list of mutable references is unrolled, so that each stays a name.
    pub(super) fn iterable(&mut self, expr: &syn::Expr) -> Res<Val> {
        match expr {
            syn::Expr::Array(list) if matches!(list.elems.first(), Some(syn::Expr::Reference(first)) if first.mutability.is_some()) =>
            {
                let each = self
                    .operands(&list.elems, |_, _| Hint::None)?
                    .into_iter()
                    .map(|val| Val::Iter(Iter::stream("once", vec![val])));
                Ok(each
                    .reduce(|first, second| Val::Iter(Iter::stream("chain", vec![first, second])))
                    .unwrap_or(Val::Poison))
            }
            _ => self.lasting(expr, Hint::Iterator),
        }
    }

    /// Lowers an expression whose temporaries must outlive it, as those of a loop's or a `match`'s head do.
    pub(super) fn lasting(&mut self, expr: &syn::Expr, hint: Hint) -> Res<Val> {
        let syn::Expr::MethodCall(call) = expr else { return self.place_expr(expr, hint) };
        let (start, val) = (self.block.len(), self.expr(expr, hint)?);
        let is_host_code =
            matches!(&self.block[start..], [Stmt::Let(_, Expr::Foreign(_))]) && matches!(val, Val::Place(_));
        if !is_host_code
            || !matches!(*call.receiver, syn::Expr::MethodCall(_) | syn::Expr::Call(_) | syn::Expr::Macro(_))
        {
            return Ok(val);
        }
        let whole = self.block.split_off(start);
        let receiver = match self.lasting(&call.receiver, Hint::None)? {
            receiver @ (Val::Place(_) | Val::Poison) => self.place(receiver)?,
            _ => {
                self.block.splice(start.., whole);
                return Ok(val);
            }
        };
        self.vars[receiver.root].mutable |= self.vars[receiver.root].name.is_none();
        let (name, mark) = (crate::host::private_ident("temporary"), self.scope.mark());
        self.scope.bind(Key::of(&name), Val::Place(receiver));
        let outer = syn::Expr::MethodCall(syn::ExprMethodCall { receiver: syn::parse_quote!(#name), ..call.clone() });
        let scan = self.scan(&outer);
        self.scope.rewind(mark);
        self.verbatim(&outer, scan)
    }

    /// `IntoIterator::into_iter(val)`.
    pub(super) fn iter_of(&mut self, val: Val) -> Res<Iter> {
        self.learn_if_optional(&val);
        let (by, is_active) = (self.reference_kind(&val), self.is_active(&val));
        match (self.peel(val.clone()), self.kind_behind(&val)) {
            (Val::Iter(iter), _) => Ok(iter),
            (Val::Range(range), _) => {
                let Some(start) = range.start else { return self.refuse("this range has no start") };
                let ty = self.vars.atom_ty(start);
                let len = range.end.map(|end| self.range_len(start, end, range.inclusive));
                Ok(Iter::indexed(len, Vec::new(), move |this, at| {
                    Ok(this.define(ty, Expr::Int(IntOp::Offset, start, at)).into())
                }))
            }
            (Val::Maybe(_), _) | (_, Some(Kind::Maybe(..))) => Ok(Iter::stream("option", vec![val])),
            (Val::Place(place), Some(Kind::Seq(item, _)))
                if by.is_some() || is_active || !self.vars.types.may_borrow(item) =>
            {
                let place = match by {
                    Some(by) => self.borrow(place, by),
                    None => self.settle(Val::Place(place))?,
                };
                let place = self.place(self.peel(place))?;
                Ok(self.items(place, by))
            }
            (Val::Place(place), Some(Kind::Opaque)) if is_active && !self.is_collection(self.vars.place_ty(&place)) => {
                Ok(if by.is_some() { self.items(place, by) } else { self.copies_of_items(place) })
            }
            _ => {
                self.demand_passive(std::slice::from_ref(&val))?;
                let ty = self.fresh(Kind::Opaque);
                let var = self.host_value(
                    ty,
                    Effect::Unknown,
                    &[val],
                    |source| quote!(::core::iter::IntoIterator::into_iter(#(#source)*)),
                )?;
                self.vars[var].mutable = true;
                Ok(Iter::of(Walk::Host(var.into()), Vec::new()))
            }
        }
    }

    fn range_len(&mut self, start: Atom, end: Atom, inclusive: bool) -> Atom {
        if let (Some(start), Some(end)) = (start.as_int(), end.as_int()) {
            return Atom::Int((end - start + i128::from(inclusive)).clamp(0, usize::MAX as i128), Ty::USIZE);
        }
        let steps = self.define(Ty::USIZE, Expr::Int(IntOp::Steps, start, end)).into();
        if !inclusive {
            return steps;
        }
        let has_last = self.below(start, end, true);
        let last = self.define(Ty::USIZE, Expr::Cast(has_last));
        self.int(IntOp::Add, steps, last.into())
    }

    /// The items of a sequence, by reference or by value.
    pub(super) fn items(&mut self, sequence: Place, by: Option<Mutability>) -> Iter {
        let items = Iter::indexed(Some(self.len(&sequence)), vec![Val::Place(sequence.clone())], move |this, at| {
            Ok(by.map_or_else(|| this.cloned(sequence.at(at)).into(), |by| Val::Ref(sequence.at(at), by)))
        });
        items.costing(if by.is_some() { Cost::Inert } else { Cost::Reads })
    }

    /// The items of a value that may be a sequence or a reference to one. Each is a copy, which may be dereferenced.
    fn copies_of_items(&mut self, sequence: Place) -> Iter {
        let items = Iter::indexed(Some(self.len(&sequence)), vec![Val::Place(sequence.clone())], move |this, at| {
            let item = this.cloned(sequence.at(at));
            this.copied_items.insert(item, sequence.clone());
            Ok(item.into())
        });
        items.costing(Cost::Reads)
    }

    /// The iterator as a variable. A mutable one remembers how far it has got.
    pub(super) fn name_iter(&mut self, iter: Iter, key: Key, mutable: bool) -> Iter {
        let walk = match iter.walk {
            Walk::Indexed(indexed) if mutable => Walk::Cursor(indexed, self.cell("position", Atom::index(0))),
            Walk::Stream { adapter, is_variable } => Walk::Stream { adapter, is_variable: is_variable || mutable },
            walk => walk,
        };
        Iter { walk, origin: iter.origin.or(Some(key)), ..iter }
    }

    /// `&mut iter`.
    pub(super) fn lend(&mut self, iter: Iter, span: Span) -> Res<Iter> {
        if let Walk::Stream { is_variable: true, .. } = iter.walk {
            self.hindsight.host_iterators.extend(iter.origin.clone().filter(|_| !iter.parts.is_empty()));
            self.span = span;
            return self.refuse("Paladium cannot pause this kind of iterator; `collect` it into a `Vec` first");
        }
        Ok(Iter { is_lent: true, ..iter })
    }

    /// A loop over `0..count`.
    pub(super) fn counted(&mut self, count: Atom, body: &mut dyn FnMut(&mut Self, Atom) -> Res<()>) -> Res<()> {
        let counter = self.vars.add(Ty::USIZE);
        self.vars[counter].name = Some("k".into());
        self.host.loops.insert(paladium_ir::LoopId::Counter(counter), self.span);
        let body = self.loop_body(|this| body(this, counter.into()))?;
        self.emit(Stmt::counted(counter, count, body));
        Ok(())
    }

    /// Calls `sink` on each item.
    pub(super) fn drive(&mut self, iter: &Iter, sink: &Val) -> Res<()> {
        match &iter.walk {
            Walk::Indexed(Indexed { len: Some(len), get, .. }) => self.counted(*len, &mut |this, at| {
                get(this, at).and_then(|item| this.apply(sink, vec![item], Hint::None)).map(drop)
            }),
            walk => {
                let (adapter, mut args) = match walk {
                    Walk::Stream { adapter, .. } => (adapter.as_str(), iter.parts.clone()),
                    _ => ("pull", vec![Val::Iter(iter.clone())]),
                };
                args.push(sink.clone());
                let code = library::adapter(adapter).expect("a stream is only made of a known adapter");
                self.inline_library(code, args, Hint::Type(Ty::UNIT)).map(drop)
            }
        }
    }
}
