//! The methods of arrays, slices and `Vec`s that the library's others are written in.

use paladium_ir::{Atom, Effect, Expr, IntOp, Kind, Mutability, Place, Step, Stmt, Storage, Ty, Var, contains};
use quote::quote;

use super::iterator::Iter;
use super::maybe::Maybe;
use super::method::Method;
use super::value::Val;
use super::{Hint, Lowerer, Res, library};
use crate::host::INPUTS;
use crate::written::is_one_of;

/// Whether a value of unknown type is taken for a sequence because it has this method. A passive one only is if
/// the method could put a differentiated value in it, and no map or set has that method.
pub fn is_sequence_method(name: &str, is_active: bool) -> bool {
    const READERS: &str = "len is_empty iter iter_mut into_iter to_vec to_owned as_slice as_mut_slice get get_mut first last first_mut last_mut \
        split_at split_at_mut split_at_checked split_first split_last chunks chunks_mut chunks_exact chunks_exact_mut chunk_by windows swap truncate contains \
        partition_point binary_search_by";
    is_one_of("push fill copy_from_slice extend_from_slice", name)
        || is_active && (is_one_of(READERS, name) || library::sequence(name, &quote!()).is_some())
}

impl Lowerer {
    pub(super) fn sequence_method(&mut self, receiver: &Val, method: &Method) -> Res<Option<Val>> {
        let sequence = self.place(self.peel(receiver.clone()))?;
        let name = method.name.trim_end_matches("_mut");
        let by = if method.name.contains("_mut") { Mutability::Mutable } else { Mutability::Shared };
        let Val::Ref(sequence, _) = (if is_one_of("len is_empty push truncate swap", name) {
            Val::Ref(sequence, by)
        } else {
            self.borrow(sequence, by)
        }) else {
            return Ok(None);
        };
        let val = match (name, method.args.as_slice()) {
            ("len", []) => Val::Atom(self.len(&sequence)),
            ("is_empty", []) => {
                let len = self.len(&sequence);
                Val::Atom(self.below(len, Atom::index(0), true))
            }
            ("iter", []) => Val::Iter(self.items(sequence, Some(by))),
            ("into_iter", []) => Val::Iter(self.iter_of(receiver.clone())?),
            ("to_vec" | "into_vec", []) => self.copy_to_vec(sequence).into(),
            ("clone", []) if self.is_slice(&sequence) => receiver.clone(),
            ("clone" | "to_owned", []) => {
                if self.is_slice(&sequence) { self.copy_to_vec(sequence) } else { self.cloned(sequence) }.into()
            }
            ("into_boxed_slice", []) if self.place_is_active(&sequence) => self.boxed_slice(receiver.clone())?,
            ("into" | "try_into", []) => return self.reshape(receiver, sequence, method),
            ("as_slice" | "as_mut_slice" | "as_ref" | "as", []) => Val::Ref(self.whole_span(Val::Place(sequence))?, by),
            ("get", [position]) => self.get(sequence, position.clone(), by)?,
            ("first" | "last" | "split_first" | "split_last", []) => self.end(sequence, name, by),
            ("split_at_checked" | "split_at_mut_checked", [middle]) => {
                let (middle, len) = (self.usize(middle.clone())?, self.len(&sequence));
                Maybe::lazily(self.below(middle, len, true), vec![Val::Place(sequence.clone())], move |this| {
                    Ok(this.halves(&sequence, middle, len, by))
                })
            }
            ("split_at", [middle]) => {
                let (middle, len) = (self.usize(middle.clone())?, self.len(&sequence));
                self.checked(sequence.then(Step::Span { start: Atom::index(0), len: middle }));
                self.halves(&sequence, middle, len, by)
            }
            ("chunks" | "chunks_exact" | "rchunks" | "windows", [size]) => {
                Val::Iter(self.spans(sequence, name, size.clone(), by)?)
            }
            ("chunk_by", [test]) if by == Mutability::Shared && self.place_is_active(&sequence) => {
                Val::Iter(Iter::stream(name, vec![Val::Ref(sequence, by), test.clone()]))
            }
            ("push", [item]) => self.push(&sequence, item.clone(), None).map(|()| Val::UNIT)?,
            ("map", [function]) => self.map_array(receiver, sequence, function)?,
            ("contains" | "starts_with" | "ends_with" | "is_sorted" | "is_sorted_by", _) => {
                self.observe(receiver, method, Ty::BOOL)?
            }
            ("partition_point" | "capacity", _) => self.observe(receiver, method, Ty::USIZE)?,
            ("binary_search_by", _) => {
                let ty = self.fresh(Kind::Opaque);
                self.observe(receiver, method, ty)?
            }
            // What follows only moves items about, which rustc does better when none is differentiated.
            _ if !self.place_is_active(&sequence) && !self.any_active(&method.args) => return Ok(None),
            _ if self.make_temporary_mutable(&sequence) => return self.sequence_method(receiver, method),
            ("truncate", [len]) => {
                let len = self.usize(len.clone())?;
                self.emit(Stmt::Truncate(sequence, len));
                Val::UNIT
            }
            ("swap", [a, b]) => {
                let (a, b) = (self.usize(a.clone())?, self.usize(b.clone())?);
                self.swap(&sequence.at(a), &sequence.at(b))?
            }
            ("reserve" | "reserve_exact" | "shrink_to_fit", _) => Val::UNIT,
            _ => {
                return self.library_method(
                    library::sequence(&method.name, &self.rt),
                    &Val::Ref(sequence, Mutability::Mutable),
                    method,
                );
            }
        };
        Ok(Some(val))
    }

    /// Calls a method that sees arrays in a differentiated sequence.
    pub(super) fn array_method(&mut self, receiver: &Val, call: &syn::ExprMethodCall) -> Res<Option<Val>> {
        let (name, len) = (call.method.to_string(), call.turbofish.as_ref().and_then(|given| given.args.first()));
        let Some(code) = library::arrays(&name, &len) else { return Ok(None) };
        if !matches!(self.kind_behind(receiver), Some(Kind::Seq(..))) || !self.is_active(receiver) {
            return Ok(None);
        }
        if len.is_none() {
            return self.refuse(format!("Paladium must know the length here; write it as in `{name}::<3>()`"));
        }
        self.note_rivals(&call.method, receiver, self.reference_kind(receiver));
        let sequence = self.place(self.peel(receiver.clone()))?;
        let items = vec![Val::Ref(sequence.clone(), Mutability::Shared)];
        if !name.ends_with("_chunk") {
            return self.inline_library(code, items, Hint::None).map(Some);
        }
        let (wanted, found) = (self.constant(&len, Ty::USIZE), self.len(&sequence));
        Ok(Some(Maybe::lazily(self.below(wanted.into(), found, true), items.clone(), move |this| {
            this.inline_library(code.clone(), items.clone(), Hint::None)
        })))
    }

    /// The items of a sequence before `middle`, and the others.
    fn halves(&mut self, sequence: &Place, middle: Atom, len: Atom, by: Mutability) -> Val {
        let spans = [(Atom::index(0), middle), (middle, self.int(IntOp::Sub, len, middle))];
        Val::Tuple(spans.map(|(start, len)| Val::Ref(sequence.then(Step::Span { start, len }), by)).into())
    }

    /// Lets a temporary be changed in place, and says whether that is news.
    fn make_temporary_mutable(&mut self, place: &Place) -> bool {
        let is_owned = self.reference_kind(&place.root.into()).is_none();
        let root = &mut self.vars[place.root];
        is_owned && root.name.is_none() && !std::mem::replace(&mut root.mutable, true)
    }

    fn is_slice(&mut self, place: &Place) -> bool {
        let ty = self.place_ty(place);
        self.vars.types.is_slice(ty)
    }

    pub(super) fn cloned(&mut self, place: Place) -> Var {
        let ty = self.place_ty(&place);
        self.define(ty, if self.vars.types.is_copy(ty) { Expr::Read(place) } else { Expr::Clone(place) })
    }

    pub(super) fn copy_to_vec(&mut self, sequence: Place) -> Var {
        let item = self.item_ty(self.vars.place_ty(&sequence));
        let ty = self.fresh(Kind::Seq(item, Storage::Vec));
        self.define(ty, Expr::Clone(sequence))
    }

    pub(super) fn boxed_slice(&mut self, vec: Val) -> Res<Val> {
        let rt = &self.rt;
        self.boxed(&syn::parse_quote!(#rt::Vec::into_boxed_slice), vec)
    }

    /// `into` a `Vec`, and `try_into` an array.
    fn reshape(&mut self, receiver: &Val, sequence: Place, method: &Method) -> Res<Option<Val>> {
        Ok(match (method.name.as_str(), self.hinted_kind(method.hint)) {
            ("into", None) if self.is_active(receiver) => Some(self.copy_to_vec(sequence).into()),
            ("try_into", Some(Kind::Ref(array, Mutability::Shared))) if self.is_active(receiver) => {
                let method = Method {
                    ident: method.ident.clone(),
                    name: method.name.clone(),
                    args: Vec::new(),
                    hint: Hint::Type(array),
                };
                let Some(Val::Maybe(Maybe { present, payload, parts })) = self.reshape(receiver, sequence, &method)?
                else {
                    return Ok(None);
                };
                Some(Maybe::lazily(present, parts, move |this| Ok(Val::Shared(payload(this)?.into()))))
            }
            ("into", Some(Kind::Seq(_, Storage::Vec))) => Some(self.copy_to_vec(sequence).into()),
            ("try_into", Some(Kind::Seq(_, Storage::Array(Some(len))))) if self.is_active(receiver) => {
                let (wanted, found) = (self.constant(&self.host.get(len).clone(), Ty::USIZE), self.len(&sequence));
                let fits = self.define(Ty::BOOL, Expr::Compare(paladium_ir::Comparison::Equal, wanted.into(), found));
                Some(Maybe::lazily(fits.into(), vec![receiver.clone()], move |this| {
                    this.fill_array(None, Storage::Array(Some(len)), &|this, at| {
                        Ok(this.cloned(sequence.at(at)).into())
                    })
                }))
            }
            ("try_into", None | Some(Kind::Opaque | Kind::Maybe(..) | Kind::Seq(_, Storage::Array(None))))
                if self.is_active(receiver) =>
            {
                // rustc infers the length of this from the array's.
                let ty = self.fresh(Kind::Seq(Ty::UNIT, Storage::Array(None)));
                let like = Place::from(self.foreign_value(quote!([(); _]), Vec::new(), Effect::Contained, ty));
                let (wanted, found) = (self.len(&like), self.len(&sequence));
                let fits = self.define(Ty::BOOL, Expr::Compare(paladium_ir::Comparison::Equal, wanted, found));
                Some(Maybe::lazily(fits.into(), vec![receiver.clone()], move |this| {
                    this.fill_array(Some(like.clone()), Storage::Array(None), &|this, at| {
                        Ok(this.cloned(sequence.at(at)).into())
                    })
                }))
            }
            _ => None,
        })
    }

    fn get(&mut self, sequence: Place, position: Val, by: Mutability) -> Res<Val> {
        let (len, parts) = (self.len(&sequence), vec![Val::Place(sequence.clone())]);
        let Val::Range(range) = position else {
            let index = self.usize(position)?;
            return Ok(Maybe::lazily(self.below(index, len, false), parts, move |_| {
                Ok(Val::Ref(sequence.at(index), by))
            }));
        };
        let (start, end) = self.bounds(&sequence, range);
        let ordered = self.below(start, end, true);
        let present = self.short_circuit(ordered, true, |this| Ok(this.below(end, len, true)))?;
        Ok(Maybe::lazily(present, parts, move |this| {
            Ok(Val::Ref(sequence.then(Step::Span { start, len: this.int(IntOp::Sub, end, start) }), by))
        }))
    }

    /// The first or the last item, with the others if the method splits.
    fn end(&mut self, sequence: Place, name: &str, by: Mutability) -> Val {
        let (len, is_first, splits) = (self.len(&sequence), name.ends_with("first"), name.starts_with("split"));
        Maybe::lazily(self.below(Atom::index(0), len, false), vec![Val::Place(sequence.clone())], move |this| {
            let others = this.int(IntOp::Sub, len, Atom::index(1));
            let item = Val::Ref(sequence.at(if is_first { Atom::index(0) } else { others }), by);
            let rest = Val::Ref(sequence.then(Step::Span { start: Atom::index(is_first.into()), len: others }), by);
            Ok(if splits { Val::Tuple(vec![item, rest]) } else { item })
        })
    }

    fn spans(&mut self, sequence: Place, name: &str, size: Val, by: Mutability) -> Res<Iter> {
        let (size, len, name) = (self.usize(size)?, self.len(&sequence), name.to_string());
        if size.as_int().is_none_or(|size| size == 0) {
            let (method, place) = (syn::Ident::new(&name, self.span), self.place(Val::Atom(size))?);
            let hole = INPUTS.ident(0, self.span);
            self.check(quote!({ let _ = [(); 0].#method(#hole); }), place);
        }
        let count = match name.as_str() {
            "windows" => {
                let overlap = self.int(IntOp::Sub, size, Atom::index(1));
                self.int(IntOp::SaturatingSub, len, overlap)
            }
            "chunks_exact" => self.int(IntOp::Div, len, size),
            _ => self.int(IntOp::DivCeil, len, size),
        };
        let mut parts = vec![Val::Place(sequence.clone())];
        if name == "chunks_exact" {
            // The second part is what `remainder` gives.
            let start = self.int(IntOp::Mul, count, size);
            parts.push(Val::Ref(sequence.then(Step::Span { start, len: self.int(IntOp::Sub, len, start) }), by));
        }
        Ok(Iter::indexed(Some(count), parts, move |this, at| {
            let mut start = if name == "windows" { at } else { this.int(IntOp::Mul, at, size) };
            let mut taken = size;
            if name.ends_with("chunks") {
                let left = this.int(IntOp::Sub, len, start);
                taken = this.int(IntOp::Min, size, left);
                start = if name == "rchunks" { this.int(IntOp::Sub, left, taken) } else { start };
            }
            Ok(Val::Ref(sequence.then(Step::Span { start, len: taken }), by))
        }))
    }

    /// Appends to a `Vec`, whose length may be known.
    pub(super) fn push(&mut self, sequence: &Place, item: Val, len: Option<Atom>) -> Res<()> {
        let item_ty = self.item_ty(self.vars.place_ty(sequence));
        let item = self.stored(item_ty, item)?;
        let len = len.unwrap_or_else(|| self.len(sequence));
        self.note_write(sequence, item)?;
        self.emit(Stmt::Append(sequence.clone(), item, len));
        Ok(())
    }

    pub(super) fn swap(&mut self, a: &Place, b: &Place) -> Res<Val> {
        let (ty, other) = (self.vars.place_ty(a), self.vars.place_ty(b));
        self.vars.types.unify(ty, other);
        let siblings = a.as_item().zip(b.as_item()).is_some_and(|((a, _), (b, _))| a == b);
        if self.vars.types.is_copy(ty) || a.root == b.root && !siblings {
            let (first, second) = (self.cloned(a.clone()), self.cloned(b.clone()));
            self.store(a, second.into())?;
            self.store(b, first.into())?;
        } else {
            if self.place_is_active(a) || self.place_is_active(b) {
                self.activate(a, Some(b.clone())).and_then(|()| self.activate(b, Some(a.clone())))?;
            }
            self.emit(Stmt::Swap(a.clone(), b.clone()));
        }
        Ok(Val::UNIT)
    }

    fn map_array(&mut self, receiver: &Val, sequence: Place, function: &Val) -> Res<Val> {
        let sequence = if self.vars[sequence.root].mutable && matches!(receiver, Val::Place(_)) {
            self.cloned(sequence).into()
        } else {
            sequence
        };
        let storage = match self.kind(self.vars.place_ty(&sequence)) {
            Kind::Seq(_, storage) => storage,
            _ => Storage::Array(None),
        };
        self.fill_array(Some(sequence.clone()), storage, &|this, at| {
            let item = this.cloned(sequence.at(at));
            this.apply(function, vec![item.into()], Hint::None)
        })
    }

    /// An array of the items that `item` gives: as long as `like`, or as rustc infers.
    pub(super) fn fill_array(
        &mut self,
        like: Option<Place>,
        storage: Storage,
        item: &dyn Fn(&mut Self, Atom) -> Res<Val>,
    ) -> Res<Val> {
        let (rt, item_ty) = (self.rt.clone(), self.fresh(Kind::Opaque));
        let ty = self.fresh(Kind::Seq(item_ty, storage));
        let array = match like {
            Some(like) => self.host_value(
                ty,
                Effect::Contained,
                &[Val::Ref(like, Mutability::Shared)],
                |like| quote!(#rt::blank_like(#(#like)*)),
            )?,
            None => self.foreign_value(quote!(#rt::blank_array()), Vec::new(), Effect::Contained, ty),
        };
        self.vars[array].mutable = true;
        let (len, start) = (self.len(&array.into()), self.block.len());
        self.counted(len, &mut |this, at| {
            item(this, at).and_then(|item| this.store(&Place::from(array).at(at), item))
        })?;
        // A passive item may have no blank value, so it is better left to rustc, unless a derivative was stopped for it.
        let stops = contains(&self.block[start..], |stmt| matches!(stmt, Stmt::Let(_, Expr::Detach(_))));
        if !stops && !self.place_is_active(&array.into()) && self.vars.types.any(item_ty, &|kind| *kind == Kind::Opaque)
        {
            return self
                .refuse("Paladium cannot tell the type of this array's items; write it on the closure's result");
        }
        self.settle(array.into())
    }
}
