//! The methods of iterators.

use paladium_ir::{Atom, Effect, Expr, IntOp, Kind, Mutability, Place, Ty, Wrapper};
use quote::quote;

use super::{Cost, Indexed, Iter, Walk};
use crate::lower::maybe::Maybe;
use crate::lower::method::Method;
use crate::lower::value::Val;
use crate::lower::{Hint, Lowerer, Res, library};
use crate::written::is_one_of;

impl Lowerer {
    pub(in crate::lower) fn iterator_method(&mut self, iter: Iter, method: &Method) -> Res<Option<Val>> {
        let (name, receiver) = (method.name.as_str(), Val::Iter(iter.clone()));
        if is_one_of("next peek nth find find_map position any all try_fold try_for_each", name) {
            self.lend(iter.clone(), self.span)?;
        }
        self.check_draws(&iter, name)?;
        if let Walk::Indexed(indexed) = &iter.walk
            && let Some(adapted) = self.adapt_indexed(indexed.clone(), &iter, method)?
        {
            return Ok(Some(Val::Iter(Iter { origin: iter.origin, ..adapted })));
        }
        let parts: Vec<Val> = [receiver.clone()].into_iter().chain(method.args.clone()).collect();
        let val = match (name, &iter.walk) {
            ("by_ref", _) => Val::Iter(self.lend(iter, self.span)?),
            ("into_iter" | "peekable" | "fuse", _) | ("clone", Walk::Indexed(_) | Walk::Stream { .. }) => receiver,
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
                    ("zip", false, true) => return Ok(Some(Val::Iter(self.zip_by_second(iter, other)))),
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
                let acts = !matches!(function, Val::Closure(_)) || self.any_acts(&method.args);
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
        let is_cut = cost == Cost::Acts && is_one_of("take zip", &method.name) && self.is_watched(iter);
        Ok(Some(adapted.costing(if is_cut { Cost::Cut } else { cost })))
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
}
