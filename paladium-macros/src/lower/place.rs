//! Place expressions, references to them, and stores.

use paladium_ir::{Atom, Effect, Expr, Input, IntOp, Kind, Mutability, Name, Place, Step, Stmt, Storage, Ty};
use quote::quote;
use syn::spanned::Spanned;

use super::value::{Range, Val};
use super::{Fail, Hint, Lowerer, Res, refuse_at};
use crate::host::{INPUTS, words};

impl Lowerer {
    /// Lowers an expression that may name a place, without copying it out.
    pub(super) fn place_expr(&mut self, expr: &syn::Expr, hint: Hint) -> Res<Val> {
        match expr {
            syn::Expr::Paren(syn::ExprParen { expr, .. }) | syn::Expr::Group(syn::ExprGroup { expr, .. }) => {
                self.place_expr(expr, hint)
            }
            syn::Expr::Unary(syn::ExprUnary { op: syn::UnOp::Deref(_), expr, .. }) => {
                let reference = self.place_expr(expr, Hint::None)?;
                self.deref(reference)
            }
            syn::Expr::Field(field) => {
                let base = self.place_expr(&field.base, Hint::None)?;
                self.field(base, &field.member)
            }
            syn::Expr::Index(index) => {
                let base = self.place_expr(&index.expr, Hint::None)?;
                let base = self.peel(base);
                let base = self.place(base)?;
                let position = self.expr(&index.index, Hint::Type(Ty::USIZE))?;
                self.span = index.bracket_token.span.join();
                let is_cloned = matches!(&*index.index, syn::Expr::MethodCall(call) if call.method == "clone");
                self.index(base, position, is_cloned).map(Val::Place)
            }
            _ => self.expr(expr, hint),
        }
    }

    pub(super) fn deref(&mut self, reference: Val) -> Res<Val> {
        Ok(match reference {
            Val::Ref(place, _) => Val::Place(place),
            Val::Shared(val) => *val,
            val @ (Val::Closure(_) | Val::Callback(..)) => val.wrapped(|code| quote!((*#code))),
            Val::Place(copy) if let Some(sequence) = copy.whole().and_then(|var| self.copied_items.get(&var)) => {
                let (rt, [first, second]) = (&self.rt, [0, 1].map(|hole| INPUTS.ident(hole, self.span)));
                let inputs = vec![Input::Reads(sequence.clone()), Input::Reads(copy.clone())];
                self.foreign_value(quote!(#rt::lends(&#first, &#second)), inputs, Effect::Cheap, Ty::UNIT);
                Val::Place(copy)
            }
            val if matches!(val, Val::Place(_) | Val::Path(_)) => {
                let place = self.place(val)?;
                let is_pointer = matches!(self.kind(self.vars.place_ty(&place)), Kind::Ref(..) | Kind::Opaque);
                Val::Place(if is_pointer { place.then(Step::Deref) } else { place })
            }
            val => val,
        })
    }

    pub(super) fn field(&mut self, base: Val, member: &syn::Member) -> Res<Val> {
        match (self.peel(base), member) {
            (Val::Tuple(mut parts), syn::Member::Unnamed(at)) if (at.index as usize) < parts.len() => {
                Ok(parts.swap_remove(at.index as usize))
            }
            (Val::Range(range), syn::Member::Named(name)) if name == "start" => {
                Ok(Val::Atom(range.start.unwrap_or(Atom::index(0))))
            }
            (base, member) => self.place(base).map(|base| Val::Place(self.member(base, member))),
        }
    }

    /// The place that `value` is written to. Indexing a passive variable of unknown type is left to rustc, which only
    /// lends the item; if `value` is differentiated, the variable is taken for a sequence instead.
    pub(super) fn target_for(&mut self, left: &syn::Expr, value: &Val) -> Res<Place> {
        let (start, place) = (self.block.len(), self.target(left)?);
        if matches!(left, syn::Expr::Index(_))
            && self.vars[place.root].name.is_none()
            && matches!(self.kind(self.vars[place.root].ty), Kind::Ref(_, Mutability::Shared))
            && let Some(Val::Place(variable)) = words(left).first().and_then(|name| self.scope.by_name(name)).cloned()
            && self.vars[variable.root].mutable
            && self.is_active(value)
        {
            self.block.truncate(start);
            self.activate(&variable, None)?;
            return self.target(left);
        }
        Ok(place)
    }

    /// `base[position]`. `may_be_range` says that an opaque position is more likely a range than an index.
    pub(super) fn index(&mut self, base: Place, position: Val, may_be_range: bool) -> Res<Place> {
        let is_sequence = matches!(self.kind(self.vars.place_ty(&base)), Kind::Seq(..)) || self.place_is_active(&base);
        let kind = self.kind_behind(&position).filter(|_| self.reference_kind(&position).is_none());
        match (position, kind) {
            (Val::Range(range), _) if is_sequence => self.slice(base, range),
            (Val::Place(range), Some(Kind::Opaque)) if is_sequence && (may_be_range || self.is_named_range(&range)) => {
                let [start, end] = ["start", "end"].map(|field| {
                    let field = self.host.intern(syn::Ident::new(field, self.span));
                    Some(self.define(Ty::USIZE, Expr::Read(range.then(Step::Member(field)))).into())
                });
                self.slice(base, Range { start, end, inclusive: false })
            }
            (position, _) if self.may_have_own_index(&base, &position) => self.keyed(base, position),
            (position, Some(Kind::Int)) => self.usize(position).map(|index| self.item(base, index)),
            (position, _) if is_sequence => Ok(base.at(self.usize(position)?)),
            (position, _) => {
                let target = self.fresh(Kind::Opaque);
                let ty = self.fresh(Kind::Ref(target, Mutability::Shared));
                let parts = [Val::Ref(base, Mutability::Shared), position];
                let item = self.host_value(ty, Effect::Unknown, &parts, |parts| {
                    let [base, position] = [&parts[0], &parts[1]];
                    quote!(&#base[#position])
                })?;
                Ok(Place::from(item).then(Step::Deref))
            }
        }
    }

    /// Whether `base` may have an `Index` of the user's that a derivative goes through. What a call returns is taken for
    /// a sequence if a loop may index it, since loops over those can be vectorised.
    fn may_have_own_index(&mut self, base: &Place, position: &Val) -> bool {
        let ty = self.vars.place_ty(base);
        let is_tuple = matches!(position, Val::Tuple(_)) || matches!(self.kind_behind(position), Some(Kind::Seq(..)));
        if !self.vars.types.is_opaque(ty) {
            return false;
        }
        if !self.place_is_active(base) {
            return self.vars[base.root].mutable && (is_tuple || self.is_record_type(ty));
        }
        let is_fixed =
            matches!(position, Val::Path(_) | Val::Atom(Atom::Int(..))) || self.reference_kind(position).is_some();
        is_tuple
            || is_fixed
            || self.is_doubtful(base)
            || self.is_record_type(ty)
            || self.vars.types.name(ty).is_some()
            || self.is_no_sequence(ty)
    }

    /// `sequence[index]`. An index that surely lies in a span is counted from the start of the whole sequence.
    pub(super) fn item(&mut self, mut sequence: Place, index: Atom) -> Place {
        match (sequence.path.last().copied(), index.as_int()) {
            (Some(Step::Span { start, len: Atom::Int(len, _) }), Some(offset)) if (0..len).contains(&offset) => {
                sequence.path.pop();
                sequence.at(self.int(IntOp::Add, start, index))
            }
            _ => sequence.at(index),
        }
    }

    fn is_named_range(&self, place: &Place) -> bool {
        matches!(self.vars.types.name(self.vars.place_ty(place)), Some(Name::Host(name)) if self.host.get(name).to_string().contains("Range"))
    }

    /// The bounds of `range` within `sequence`, the end being exclusive.
    pub(super) fn bounds(&mut self, sequence: &Place, range: Range) -> (Atom, Atom) {
        [range.start, range.end]
            .into_iter()
            .flatten()
            .for_each(|bound| self.vars.types.unify(self.vars.atom_ty(bound), Ty::USIZE));
        let end = match range.end {
            Some(last) if range.inclusive => self.int(IntOp::Add, last, Atom::index(1)),
            Some(end) => end,
            None => self.len(sequence),
        };
        (range.start.unwrap_or(Atom::index(0)), end)
    }

    fn slice(&mut self, base: Place, range: Range) -> Res<Place> {
        let (start, end) = self.bounds(&base, range);
        let len = self.int(IntOp::Sub, end, start);
        Ok(self.checked(base.then(Step::Span { start, len })))
    }

    /// Makes reaching `place` panic here if it is out of bounds, even if it is never read.
    pub(super) fn checked(&mut self, place: Place) -> Place {
        let hole = INPUTS.ident(0, self.span);
        self.check(quote!({ let _ = &#hole; }), place.clone());
        place
    }

    pub(super) fn len(&mut self, sequence: &Place) -> Atom {
        match (sequence.path.last(), self.kind(self.vars.place_ty(sequence))) {
            (Some(Step::Span { len, .. }), _) => *len,
            (_, Kind::Seq(_, Storage::Array(Some(len)))) => {
                match self.host.get(len).to_string().trim_end_matches("usize").parse() {
                    Ok(len) => Atom::index(len),
                    Err(_) => self.constant(&self.host.get(len).clone(), Ty::USIZE).into(),
                }
            }
            _ => self.define(Ty::USIZE, Expr::Len(sequence.clone())).into(),
        }
    }

    pub(super) fn reference(&mut self, reference: &syn::ExprReference, hint: Hint) -> Res<Val> {
        let mutability = crate::written::mutability(reference.mutability);
        let inner = if hint == Hint::Iterator { hint } else { self.hint_inside(hint, Step::Deref) };
        match self.place_expr(&reference.expr, inner)? {
            Val::Place(place) => {
                let place = if matches!(place.path.last(), Some(Step::Index(_) | Step::Keyed { .. })) {
                    self.checked(place)
                } else {
                    place
                };
                Ok(self.borrow(place, mutability))
            }
            Val::Poison => Err(Fail::Poisoned),
            val @ (Val::Closure(_) | Val::Callback(..)) => {
                let mutability = reference.mutability;
                Ok(val.wrapped(|code| quote!((&#mutability #code))))
            }
            Val::Iter(iter) => self.lend(iter, reference.span()).map(Val::Iter),
            val @ (Val::Path(_) | Val::Atom(_) | Val::Tuple(_))
                if mutability == Mutability::Mutable || matches!(val, Val::Path(_)) =>
            {
                let place = if mutability == Mutability::Mutable {
                    self.atom(val).and_then(|atom| self.place(Val::Atom(atom)))
                } else {
                    self.place(val)
                }?;
                Ok(self.borrow(place, mutability))
            }
            val => Ok(Val::Shared(Box::new(val))),
        }
    }

    /// A reference to `place`, which keeps its target if a variable on the way is pointed elsewhere.
    pub(super) fn borrow(&mut self, place: Place, mutability: Mutability) -> Val {
        let root_ty = self.vars[place.root].ty;
        if mutability == Mutability::Mutable {
            // What is borrowed mutably is either declared `mut`, or a temporary.
            if self.vars[place.root].name.is_none() && !self.vars.types.may_borrow(root_ty) || place.path.is_empty() {
                let mutable = &mut self.vars[place.root];
                mutable.mutable |= mutable.name.is_none();
            }
            return Val::Ref(place, mutability);
        }
        let prefix = |len: usize| Place { root: place.root, path: place.path[..len].to_vec() };
        let is_shared =
            |len: &usize| matches!(self.kind(self.vars.place_ty(&prefix(*len))), Kind::Ref(_, Mutability::Shared));
        match (0..place.path.len()).rfind(is_shared) {
            Some(len) if self.vars[place.root].mutable || self.is_mutable_reference(root_ty) => {
                let ty = self.vars.place_ty(&prefix(len));
                let root = self.define(ty, Expr::Read(prefix(len)));
                Val::Ref(Place { root, path: place.path[len..].to_vec() }, mutability)
            }
            _ => Val::Ref(place, mutability),
        }
    }

    /// `place = val`.
    pub(super) fn store(&mut self, place: &Place, val: Val) -> Res<()> {
        let value = self.stored(self.vars.place_ty(place), val)?;
        self.note_write(place, value)?;
        self.emit(Stmt::Store(place.clone(), value));
        Ok(())
    }

    /// `val` as the operand that is stored in a place of type `ty`.
    pub(super) fn stored(&mut self, ty: Ty, val: Val) -> Res<Atom> {
        let value = if self.vars.types.is_scalar(ty) { self.scalar(val, ty)? } else { self.atom(val)? };
        self.vars.types.unify(ty, self.vars.atom_ty(value));
        Ok(value)
    }

    pub(super) fn note_write(&mut self, place: &Place, value: Atom) -> Res<()> {
        if self.atom_is_active(value) { self.activate(place, value.var().map(Place::from)) } else { Ok(()) }
    }

    /// `left = right`, where `left` may take the value apart.
    pub(super) fn assign(&mut self, left: &syn::Expr, right: Val) -> Res<()> {
        let (parts, step): (_, fn(usize) -> Step) = match left {
            syn::Expr::Infer(_) => return Ok(()),
            syn::Expr::Paren(inner) => return self.assign(&inner.expr, right),
            syn::Expr::Struct(record) => {
                let whole = Val::Place(self.place(right)?);
                let read = |field: &syn::FieldValue| {
                    self.field(whole.clone(), &field.member).and_then(|part| self.settle(part))
                };
                let values = record.fields.iter().map(read).collect::<Res<Vec<_>>>()?;
                return record.fields.iter().zip(values).try_for_each(|(field, value)| self.assign(&field.expr, value));
            }
            syn::Expr::Tuple(syn::ExprTuple { elems, .. }) | syn::Expr::Call(syn::ExprCall { args: elems, .. }) => {
                (elems, Step::Field)
            }
            syn::Expr::Array(array) => (&array.elems, |at| Step::Index(Atom::index(at))),
            _ => {
                let target = self.target_for(left, &right)?;
                self.keep_aliases(&target);
                return self.store(&target, right);
            }
        };
        if let Some(rest) = parts.iter().rev().skip(1).find(|part| matches!(part, syn::Expr::Range(_))) {
            return refuse_at(
                rest,
                "Paladium takes `..` only at the end of a destructuring assignment; write `_` for each part",
            );
        }
        let whole = if let Val::Tuple(_) = right { right } else { Val::Place(self.place(right)?) };
        for (at, part) in parts.iter().enumerate().filter(|(_, part)| !matches!(part, syn::Expr::Range(_))) {
            let value = match &whole {
                Val::Place(place) => Val::Place(place.then(step(at))),
                _ => self.field(whole.clone(), &syn::Member::from(at))?,
            };
            self.assign(part, value)?;
        }
        Ok(())
    }

    /// A name that borrows from an opaque variable would follow it to its new value if the variable is itself a
    /// reference. The derivative must not, so rustc is asked to rule that out.
    fn keep_aliases(&mut self, target: &Place) {
        let aliases = |(_, val): &(_, Val)| matches!(val, Val::Ref(place, _) if place.root == target.root);
        if target.path.is_empty()
            && self.vars.types.is_opaque(self.vars[target.root].ty)
            && self.scope.innermost().iter().any(aliases)
        {
            let (rt, hole) = (&self.rt, INPUTS.ident(0, self.span));
            self.check(quote::quote_spanned!(self.span=> #rt::is_no_reference(&#hole)), target.clone());
        }
    }

    /// The place that `expr` names, to be written.
    pub(super) fn target(&mut self, expr: &syn::Expr) -> Res<Place> {
        let target = self.place_expr(expr, Hint::None)?;
        self.span = expr.span();
        match target {
            Val::Place(place) => Ok(place),
            Val::Poison => Err(Fail::Poisoned),
            _ => {
                refuse_at(expr, "Paladium cannot follow a derivative that is stored here; store it in a local variable")
            }
        }
    }
}
