//! The consumers whose result has a type that is only known from the items: `sum`, `product` and `collect`.

use std::rc::Rc;

use paladium_ir::{Atom, Expr, Kind, Name, Place, Shape, Stmt, Storage, Ty};
use quote::quote;

use super::{Indexed, Iter, Walk};
use crate::host::Op;
use crate::lower::doubt::{Operation, Site};
use crate::lower::value::Val;
use crate::lower::{Hint, Lowerer, Res};

const ONLY_VEC: &str = "Paladium can only collect differentiated values into a `Vec`; collect them into one, and keep \
    their positions in anything else";

impl Lowerer {
    /// `sum` or `product`. The total's type is only known once an item has been lowered.
    pub(super) fn total(&mut self, iter: &Iter, is_sum: bool, hint: Hint) -> Res<Val> {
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

    pub(super) fn collect(&mut self, iter: &Iter, hint: Hint) -> Res<Val> {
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
            _ if self.hinted(hint).is_some_and(|ty| self.is_boxed_slice(ty)) => return self.boxed_slice(vec.into()),
            _ if self.hinted(hint).is_some_and(|ty| self.is_standard_type(ty)) => return self.refuse(ONLY_VEC),
            None | Some(Kind::Opaque) if self.place_is_active(&vec.into()) || self.any_active(&iter.parts) => {}
            _ => return self.refuse(ONLY_VEC),
        }
        self.settle(vec.into())
    }
}
