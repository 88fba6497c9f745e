//! Iterators. A chain becomes one loop with its closures inlined.
//!
//! While it can, a chain stays *indexed*: a length, and a way to lower the item at a position. That gives counted
//! loops, which reverse without a tape. Any other adapter is a loop from the library, around a sink for its items.

use std::rc::Rc;

use paladium_ir::{Atom, Effect, Expr, IntOp, Kind, Mutability, Name, Place, Shape, Stmt, Storage, Ty, Wrapper};
use proc_macro2::Span;
use quote::quote;

use super::doubt::{Operation, Site};
use super::maybe::Maybe;
use super::method::Method;
use super::scope::Key;
use super::value::Val;
use super::{Hint, Lowerer, Res, library};
use crate::host::Op;
use crate::written::is_one_of;

const ONLY_VEC: &str = "Paladium can only collect differentiated values into a `Vec`; collect them into one, and keep \
    their positions in anything else";

type Get = Rc<dyn Fn(&mut Lowerer, Atom) -> Res<Val>>;

#[derive(Clone)]
pub struct Iter {
    walk: Walk,
    /// What its items come from.
    pub parts: Vec<Val>,
    /// The variable that it was bound to.
    pub origin: Option<Key>,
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
        Iter { walk, parts, origin: None }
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
        Iter { walk, parts: iter.parts, origin: iter.origin.or(Some(key)) }
    }

    /// `&mut iter`.
    pub(super) fn lend(&mut self, iter: Iter, span: Span) -> Res<Iter> {
        if let Walk::Stream { is_variable: true, .. } = iter.walk {
            self.hindsight.host_iterators.extend(iter.origin.clone().filter(|_| !iter.parts.is_empty()));
            self.span = span;
            return self.refuse("Paladium cannot pause this kind of iterator; `collect` it into a `Vec` first");
        }
        Ok(iter)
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

    pub(super) fn iterator_method(&mut self, iter: Iter, method: &Method) -> Res<Option<Val>> {
        let (name, receiver) = (method.name.as_str(), Val::Iter(iter.clone()));
        if is_one_of("next peek nth find find_map position any all by_ref try_fold try_for_each", name) {
            self.lend(iter.clone(), self.span)?;
        }
        if let Walk::Indexed(indexed) = &iter.walk
            && let Some(adapted) = self.adapt_indexed(indexed.clone(), &iter, method)?
        {
            return Ok(Some(Val::Iter(Iter { origin: iter.origin, ..adapted })));
        }
        let parts: Vec<Val> = [receiver.clone()].into_iter().chain(method.args.clone()).collect();
        let val = match (name, &iter.walk) {
            ("into_iter" | "by_ref" | "peekable" | "fuse", _) | ("clone", Walk::Indexed(_) | Walk::Stream { .. }) => {
                receiver
            }
            ("remainder", _) if let [Val::Place(_), rest @ Val::Ref(..)] = iter.parts.as_slice() => rest.clone(),
            ("len", Walk::Indexed(Indexed { len: Some(len), .. })) => Val::Atom(*len),
            ("len", Walk::Host(place)) => {
                let source = [Val::Ref(place.clone(), Mutability::Shared)];
                let len = |source: &[_]| quote!(::core::iter::ExactSizeIterator::len(#(#source)*));
                self.host_value(Ty::USIZE, Effect::Contained, &source, len)?.into()
            }
            ("len", Walk::Stream { adapter, .. }) if let Some(code) = library::length(adapter) => {
                self.inline_library(code, iter.parts.clone(), Hint::Type(Ty::USIZE))?
            }
            ("rev", Walk::Host(place)) => self.host_backwards(place, None)?,
            ("rev", Walk::Stream { adapter, .. })
                if let ("take", [Val::Iter(Iter { walk: Walk::Host(place), .. }), count]) =
                    (adapter.as_str(), iter.parts.as_slice()) =>
            {
                self.host_backwards(place, Some(count))?
            }
            ("rev", Walk::Stream { adapter, .. }) if let Some(code) = library::reversed(adapter) => {
                self.inline_library(code, iter.parts.clone(), Hint::Iterator)?
            }
            ("next" | "peek", Walk::Cursor(indexed, position)) if name == "next" || indexed.cost == Cost::Inert => {
                self.advance(indexed, position, &iter.parts, name == "next")?
            }
            ("next", Walk::Host(place)) => {
                let ty = self.maybe_type(Wrapper::Option);
                let source = [Val::Ref(place.clone(), Mutability::Mutable)];
                self.host_value(
                    ty,
                    Effect::Unknown,
                    &source,
                    |source| quote!(::core::iter::Iterator::next(#(#source)*)),
                )?
                .into()
            }
            ("sum" | "product" | "collect", _) if let Some(Kind::Maybe(_, wrapper)) = self.hinted_kind(method.hint) => {
                self.inline_library(library::until_failure(&method.ident, wrapper), vec![receiver], method.hint)?
            }
            // A `Vec` of floats can be extended with references to them.
            ("partition", _) if self.hinted(method.hint).is_some_and(|ty| !self.vars.types.may_borrow(ty)) => {
                let code = library::consumer(name).map(|partition| quote!(|items, test| {
                    let (first, second) = (#partition)(items, test);
                    (first.iter().map(|item| item.clone()).collect(), second.iter().map(|item| item.clone()).collect())
                }));
                return self.library_method(code, &receiver, method);
            }
            ("sum" | "product", _) => self.total(&iter, name == "sum", method.hint)?,
            ("collect", _) => self.collect(&iter, method.hint)?,
            ("rev", Walk::Stream { adapter, .. })
                if is_one_of("map copied cloned filter filter_map inspect chain flat_map flatten", adapter) =>
            {
                let mut parts = iter.parts.clone();
                for part in &mut parts[..if adapter == "chain" { 2 } else { 1 }] {
                    *part = self.inline_library(
                        quote!(|items| items.into_iter().rev()),
                        vec![part.clone()],
                        Hint::Iterator,
                    )?;
                }
                parts[..if adapter == "chain" { 2 } else { 1 }].reverse();
                Val::Iter(Iter::stream(
                    &if adapter.starts_with("flat") { format!("{adapter}_rev") } else { adapter.clone() },
                    parts,
                ))
            }
            ("zip" | "chain", _) if parts.len() == 2 => {
                let other = self.iter_of(parts[1].clone())?;
                let is_stream = |iter: &Iter| matches!(iter.walk, Walk::Stream { .. });
                let adapter = match (name, is_stream(&iter), is_stream(&other)) {
                    ("zip", true, true) => {
                        return self.refuse(
                            "Paladium cannot run these two iterators in step; `collect` one into a `Vec` first",
                        );
                    }
                    ("zip", false, true) => "zip_by_second",
                    _ => name,
                };
                Val::Iter(Iter::stream(adapter, vec![receiver, Val::Iter(other)]))
            }
            _ if library::adapter(name).is_some() => {
                Val::Iter(Iter { origin: iter.origin, ..Iter::stream(name, parts) })
            }
            _ => return self.library_method(library::consumer(name), &receiver, method),
        };
        Ok(Some(val))
    }

    /// An iterator of rustc's from its last item, or from the last of its first `count`.
    fn host_backwards(&mut self, place: &Place, count: Option<&Val>) -> Res<Val> {
        let vals: Vec<Val> = [Val::Ref(place.clone(), Mutability::Mutable)].into_iter().chain(count.cloned()).collect();
        let (ty, iterator) = (self.fresh(Kind::Opaque), quote!(::core::iter::Iterator));
        let var = self.host_value(ty, Effect::Unknown, &vals, |parts| match parts {
            [items, count] => quote!(#iterator::rev(#iterator::take(#items, #count))),
            _ => quote!(#iterator::rev(#(#parts)*)),
        })?;
        self.vars[var].mutable = true;
        Ok(Val::Iter(Iter::of(Walk::Host(var.into()), Vec::new())))
    }

    fn adapt_indexed(
        &mut self,
        Indexed { len, get, cost }: Indexed,
        iter: &Iter,
        method: &Method,
    ) -> Res<Option<Iter>> {
        let parts: Vec<Val> = iter.parts.iter().chain(&method.args).cloned().collect();
        let shorter = |this: &mut Self, other: Option<Atom>| {
            len.zip(other).map(|(a, b)| this.int(IntOp::Min, a, b)).or(len).or(other)
        };
        let adapted = match (method.name.as_str(), method.args.as_slice(), len) {
            ("map", [function], _) => {
                let acts = match function {
                    Val::Closure(closure) => {
                        Some(self.scan_closure(closure)).is_some_and(|scan| scan.calls || scan.assigns)
                    }
                    _ => true,
                };
                let function = function.clone();
                let mapped = move |this: &mut Self, at| {
                    get(this, at).and_then(|item| this.apply(&function, vec![item], Hint::None))
                };
                Iter::indexed(len, parts, mapped).costing(if acts { Cost::Acts } else { Cost::Reads })
            }
            ("copied" | "cloned", [], _) => {
                Iter::indexed(len, parts, move |this, at| match get(this, at).and_then(|item| this.deref(item))? {
                    Val::Place(place) => Ok(this.cloned(place).into()),
                    val => Ok(val),
                })
                .costing(Cost::Reads)
            }
            ("enumerate", [], _) => {
                Iter::indexed(len, parts, move |this, at| Ok(Val::Tuple(vec![Val::Atom(at), get(this, at)?])))
            }
            ("take", [count], _) => {
                let count = self.usize(count.clone())?;
                Iter::indexed(shorter(self, Some(count)), parts, move |this, at| get(this, at))
            }
            ("rev", [], Some(count)) => Iter::indexed(len, parts, move |this, at| {
                let last = this.int(IntOp::Sub, count, Atom::index(1));
                let at = this.int(IntOp::Sub, last, at);
                get(this, at)
            }),
            ("skip" | "step_by", [count], _) if cost < Cost::Acts => {
                let (shrink, shift) = if method.name == "skip" {
                    (IntOp::SaturatingSub, IntOp::Add)
                } else {
                    (IntOp::DivCeil, IntOp::Mul)
                };
                let count = self.usize(count.clone())?;
                Iter::indexed(len.map(|len| self.int(shrink, len, count)), parts, move |this, at| {
                    let at = this.int(shift, at, count);
                    get(this, at)
                })
            }
            ("cycle", [], Some(count)) if cost < Cost::Acts => {
                let is_filled = self.below(Atom::index(0), count, false);
                let factor = self.define(Ty::USIZE, Expr::Cast(is_filled));
                let most = self.constant(&quote!(usize::MAX), Ty::USIZE);
                let endless = self.int(IntOp::Mul, factor.into(), most.into());
                Iter::indexed(Some(endless), parts, move |this, at| {
                    let at = this.int(IntOp::Rem, at, count);
                    get(this, at)
                })
            }
            ("zip", [other], _) if self.is_indexable(other) => {
                let Walk::Indexed(other) = self.iter_of(other.clone())?.walk else { return Ok(None) };
                let pair = move |this: &mut Self, at| Ok(Val::Tuple(vec![get(this, at)?, (other.get)(this, at)?]));
                Iter::indexed(shorter(self, other.len), parts, pair).costing(other.cost)
            }
            _ => return Ok(None),
        };
        Ok(Some(adapted.costing(cost)))
    }

    fn is_indexable(&mut self, val: &Val) -> bool {
        match (self.peel(val.clone()), self.kind_behind(val)) {
            (Val::Iter(iter), _) => matches!(iter.walk, Walk::Indexed(_)),
            (Val::Range(_), _) => true,
            (_, Some(Kind::Seq(item, _)))
                if self.reference_kind(val).is_some() || !self.vars.types.may_borrow(item) =>
            {
                true
            }
            (_, kind) => matches!(kind, Some(Kind::Seq(..) | Kind::Opaque)) && self.is_active(val),
        }
    }

    /// `next`, or without `moves` `peek`.
    fn advance(&mut self, indexed: &Indexed, position: &Place, parts: &[Val], moves: bool) -> Res<Val> {
        let at = self.atom(Val::Place(position.clone()))?;
        let present = indexed.len.map_or(Atom::Bool(true), |len| self.below(at, len, false));
        if moves {
            let next = self.int(IntOp::Add, at, Atom::index(1));
            self.store(position, Val::Atom(next))?;
        }
        let get = indexed.get.clone();
        let item = Maybe::lazily(present, parts.to_vec(), move |this| {
            get(this, at).map(|item| if moves { item } else { Val::Shared(item.into()) })
        });
        if indexed.cost == Cost::Inert {
            Ok(item)
        } else {
            self.atom(item).map(|built| built.var().map_or(Val::Poison, Val::from))
        }
    }

    /// `sum` or `product`. The total's type is only known once an item has been lowered.
    fn total(&mut self, iter: &Iter, is_sum: bool, hint: Hint) -> Res<Val> {
        let ty = self.hinted(hint).unwrap_or_else(|| self.fresh(Kind::Opaque));
        let site = Site::of(self.span, &0);
        if self.may_have_own_total(ty, &site, is_sum) && self.any_active(&iter.parts) {
            return self.own_total(iter, is_sum, ty, site);
        }
        let (total, start) = (self.vars.add_mutable(if is_sum { "sum" } else { "product" }, ty), self.block.len());
        let sink = move |this: &mut Self, mut items: Vec<Val>| {
            let item = items.remove(0);
            if this.is_record(&item) {
                this.hindsight.own_totals.insert(site.clone());
            }
            let kind = match (this.kind(ty), this.kind_behind(&item)) {
                (kind @ (Kind::Float | Kind::Int), _) | (Kind::Opaque, Some(kind @ (Kind::Float | Kind::Int))) => kind,
                (Kind::Opaque, Some(Kind::Opaque)) if this.is_active(&item) => Kind::Float,
                _ => {
                    return this
                        .refuse("Paladium can only total numbers; say which type they have, as in `sum::<f64>()`");
                }
            };
            let number = this.fresh(kind.clone());
            this.vars.types.unify(ty, number);
            this.update(&total.into(), &if is_sum { syn::parse_quote!(+=) } else { syn::parse_quote!(*=) }, kind, item)
        };
        self.drive(iter, &Val::Native(Rc::new(sink)))?;
        // The standard library's sum of floats starts at negative zero.
        let identity = if self.vars.types.is_float(ty) {
            Atom::float(if is_sum { -0.0 } else { 1.0 }, ty)
        } else {
            Atom::Int((!is_sum).into(), ty)
        };
        self.block.insert(start, Stmt::Let(total, Expr::Atom(identity)));
        self.settle(total.into())
    }

    /// Whether a total of the type `ty` must be left to that type's `Sum` or `Product`. The sum of a number can be.
    fn may_have_own_total(&self, ty: Ty, site: &Site, is_sum: bool) -> bool {
        let is_named =
            matches!(self.vars.types.name(ty), Some(Name::Host(name)) if !self.host.type_parameters.contains(&name));
        let is_unknown = self.vars.types.is_opaque(ty) && !self.hindsight.numbers.contains_key(site);
        is_unknown && (is_sum && is_named || self.is_record_type(ty) || self.hindsight.own_totals.contains(site))
    }

    /// Such a total, as an operator on a `Vec` of the items.
    fn own_total(&mut self, iter: &Iter, is_sum: bool, ty: Ty, site: Site) -> Res<Val> {
        let items = self.collect(iter, Hint::None)?;
        let sequence = self.type_behind(&items);
        let item = self.item_ty(sequence);
        if self.vars.types.is_scalar(self.vars.types.referent(item)) {
            self.hindsight.numbers.insert(site.clone(), self.kind(self.vars.types.referent(item)));
        }
        let (rt, op) = (self.rt.clone(), if is_sum { Op::Sum } else { Op::Product });
        let total = if is_sum { quote!(SumOf) } else { quote!(ProductOf) };
        let result = self.call_operator(op, quote!(|items, ()| #rt::#total::total_of(items)), vec![items])?;
        let found = self.type_behind(&result);
        self.vars.types.unify(found, ty);
        self.doubt(site, Operation::Sum, std::slice::from_ref(&result), &result);
        Ok(result)
    }

    fn collect(&mut self, iter: &Iter, hint: Hint) -> Res<Val> {
        let item = match self.hinted_kind(hint) {
            Some(Kind::Seq(item, Storage::Vec)) => item,

            _ => self.fresh(Kind::Opaque),
        };
        let (ty, start) = (self.fresh(Kind::Seq(item, Storage::Vec)), self.block.len());
        let vec = self.vars.add_mutable("items", ty);
        let mut empty = Expr::Build(Shape::Vec, Vec::new());
        if let Walk::Indexed(Indexed { len: Some(len), get, .. }) = &iter.walk {
            // Floats are stored in a filled vector, since a loop that pushes does not vectorise.
            self.counted(*len, &mut |this, at| {
                let value = get(this, at)
                    .and_then(|value| this.stored(item, value))
                    .map(|value| value.var().map_or(Val::Atom(value), Val::from))?;
                if !this.vars.types.is_float(item) {
                    return this.push(&vec.into(), value, Some(at));
                }
                empty = Expr::Repeat(Atom::float(0.0, item), Some(*len));
                this.store(&Place::from(vec).at(at), value)
            })?;
        } else {
            let sink = move |this: &mut Self, mut items: Vec<Val>| {
                this.push(&vec.into(), items.remove(0), None).map(|()| Val::UNIT)
            };
            self.drive(iter, &Val::Native(Rc::new(sink)))?;
        }
        self.block.insert(start, Stmt::Let(vec, empty));
        match self.hinted_kind(hint) {
            Some(Kind::Seq(_, Storage::Vec)) => {}
            _ if self.hinted(hint).is_some_and(|ty| self.is_standard_type(ty)) => return self.refuse(ONLY_VEC),
            None | Some(Kind::Opaque) if self.place_is_active(&vec.into()) || self.any_active(&iter.parts) => {}
            _ => return self.refuse(ONLY_VEC),
        }
        self.settle(vec.into())
    }
}
