//! The user's structs and enums: building them, and reaching their parts.

use paladium_ir::{Atom, Effect, Expr, Kind, Mutability, Name, Place, Step, Ty};
use quote::{ToTokens, quote};
use syn::Pat;

use super::value::Val;
use super::{Fail, Hint, Lowerer, Res, refuse_at};
use crate::written::{boxed_items, is_one_of, is_plainly_discrete, last_segment};

/// The types of the standard library that a path may start with.
pub const STANDARD_TYPES: &str = "Vec String Box Rc Arc Option Result VecDeque HashMap BTreeMap HashSet BTreeSet BinaryHeap Cell RefCell \
    Mutex RwLock Cow Duration Instant Default";

/// Whether `expr` looks as if it makes a struct or an enum of the user's.
pub fn makes_record(expr: &syn::Expr) -> bool {
    let is_own = |segment: &syn::PathSegment| {
        let name = segment.ident.to_string();
        name.starts_with(char::is_uppercase)
            && name.len() > 1
            && !is_one_of(STANDARD_TYPES, &name)
            && !is_one_of("Some Ok Err", &name)
    };
    match expr {
        syn::Expr::Struct(_) => true,
        syn::Expr::Call(call) if let syn::Expr::Path(function) = &*call.func => {
            let mut names = function.path.segments.iter().rev();
            let (name, owner) = (names.next(), names.next());
            let is_constructor = |name: &syn::PathSegment| {
                let name = name.ident.to_string();
                is_one_of("new default zero zeros identity splat", &name) || name.starts_with("with_")
            };
            name.is_some_and(|name| is_own(name) || is_constructor(name) && owner.is_some_and(is_own))
        }
        _ => false,
    }
}

impl Lowerer {
    /// Whether `ty` is written as one of [`STANDARD_TYPES`].
    pub(super) fn is_standard_type(&self, ty: Ty) -> bool {
        self.spelling(ty).is_some_and(|ty| last_segment(&ty).is_some_and(|(name, _)| is_one_of(STANDARD_TYPES, &name)))
    }

    /// Whether `ty` is written `Box<[T]>`, of items that may have derivatives.
    pub(super) fn is_boxed_slice(&self, ty: Ty) -> bool {
        self.spelling(ty).is_some_and(|ty| boxed_items(&ty).is_some_and(|item| !is_plainly_discrete(item)))
    }

    fn spelling(&self, ty: Ty) -> Option<syn::Type> {
        let Name::Host(name) = self.vars.types.name(ty)? else { return None };
        syn::parse2(self.host.get(name).clone()).ok()
    }

    /// `Name { field: value, ..base }`.
    pub(super) fn struct_literal(&mut self, literal: &syn::ExprStruct) -> Res<Val> {
        self.leave_if_passive(&literal.clone().into())?;
        let mut fields = Vec::new();
        for field in &literal.fields {
            let hint = self.hint_of_field(&literal.path, field);
            match self.operand(&field.expr, hint).and_then(|val| self.atom(val)) {
                Err(Fail::Diverged) => return Err(Fail::Diverged),
                value => fields.push(value.map(|value| (field.member.clone(), value, field.expr.to_token_stream()))),
            }
        }
        let fields = fields.into_iter().collect::<Res<Vec<_>>>()?;
        let base =
            literal.rest.as_ref().map(|base| self.place_expr(base, Hint::None).and_then(|base| self.place(base)));
        self.record(&literal.path, fields, base.transpose()?)
    }

    /// Keeps an `into()` from being taken for a cast between floats, if its field is known to be a derived struct.
    fn hint_of_field(&mut self, path: &syn::Path, field: &syn::FieldValue) -> Hint {
        let (syn::Expr::MethodCall(call), syn::Member::Named(name)) = (&field.expr, &field.member) else {
            return Hint::None;
        };
        let owner = path.segments.last().and_then(|last| crate::census::record(&last.ident.to_string()));
        let is_record = |(own, ty): &(String, String)| name == own && crate::census::record(ty).is_some();
        if call.method != "into" || !owner.is_some_and(|owner| owner.fields.iter().any(is_record)) {
            return Hint::None;
        }
        let ty = self.fresh(Kind::Opaque);
        self.note_record(ty);
        Hint::Type(ty)
    }

    /// `Name(a, b)`.
    pub(super) fn constructor(&mut self, path: &syn::ExprPath, args: Vec<Val>) -> Res<Val> {
        let field = |(at, val): (usize, Val)| Ok((at.into(), self.atom(val)?, path.to_token_stream()));
        let fields = args.into_iter().enumerate().map(field).collect::<Res<_>>()?;
        self.record(&path.path, fields, None)
    }

    /// Builds a value from each field's name, its operand and the code that gave that.
    fn record(
        &mut self,
        path: &syn::Path,
        fields: Vec<(syn::Member, Atom, proc_macro2::TokenStream)>,
        base: Option<Place>,
    ) -> Res<Val> {
        let (ty, name) = (self.fresh(Kind::Opaque), self.host.add(path));
        self.note_record(ty);
        let steps: Vec<_> = fields
            .iter()
            .map(|(member, value, _)| (Step::Variant { path: name, field: self.host.intern(member) }, *value))
            .collect();
        let var = self.define(ty, Expr::Struct(name, steps.clone(), base));
        for ((step, value), (.., code)) in steps.into_iter().zip(fields) {
            if let Some(value) = value.var().filter(|_| self.atom_is_active(value)) {
                self.expect(value.into(), Some(Place::from(var).then(step)), syn::spanned::Spanned::span(&code));
            }
        }
        Ok(var.into())
    }

    /// `Box::new(val)`, or the like of another pointer that owns its target.
    pub(super) fn boxed(&mut self, function: &syn::ExprPath, val: Val) -> Res<Val> {
        let (value, ty, function) = (self.atom(val)?, self.fresh(Kind::Opaque), self.host.add(function));
        Ok(self.define(ty, Expr::Struct(function, vec![(Step::Deref, value)], None)).into())
    }

    /// `base.name`.
    pub(super) fn member(&mut self, base: Place, name: &syn::Member) -> Place {
        let step = match name {
            syn::Member::Unnamed(at) => Step::Field(at.index as usize),
            syn::Member::Named(name) => {
                self.note_record(self.vars.place_ty(&base));
                Step::Member(self.host.intern(name))
            }
        };
        self.unless_picked(base, name).then(step)
    }

    /// `base`, without its derivative if it is a parameter of which `wrt` picks other fields than this one.
    fn unless_picked(&mut self, base: Place, name: &syn::Member) -> Place {
        let is_whole = base.path.iter().all(|step| *step == Step::Deref);
        match self.picks.get_mut(&base.root).filter(|picks| is_whole && !picks.fields.contains(name)) {
            Some(picks) => {
                picks.skips = true;
                Place { root: picks.passive, path: base.path }
            }
            None => base,
        }
    }

    /// Each part of a struct or variant pattern, with the place in `whole` that it matches.
    pub(super) fn record_parts<'p>(&mut self, pattern: &'p Pat, whole: Place) -> Res<Vec<(&'p Pat, Val)>> {
        let (path, parts): (_, Vec<(syn::Member, &Pat)>) = match pattern {
            Pat::Struct(record) => {
                (&record.path, record.fields.iter().map(|field| (field.member.clone(), &*field.pat)).collect())
            }
            Pat::TupleStruct(record) => {
                if let Some(rest) = record.elems.iter().rev().skip(1).find(|part| matches!(part, Pat::Rest(_))) {
                    return refuse_at(
                        rest,
                        "Paladium takes `..` only at the end of this pattern; write `_` for each part",
                    );
                }
                (&record.path, record.elems.iter().enumerate().map(|(at, part)| (at.into(), part)).collect())
            }
            _ => {
                return refuse_at(
                    pattern,
                    "Paladium cannot take a differentiated value apart with this pattern; give each case an arm of its own",
                );
            }
        };
        let path = self.host.add(path);
        let part = |(member, inner): (syn::Member, &'p Pat)| {
            let field = self.host.intern(&member);
            (inner, Val::Place(self.unless_picked(whole.clone(), &member).then(Step::Variant { path, field })))
        };
        Ok(parts.into_iter().filter(|(_, inner)| !matches!(inner, Pat::Rest(_))).map(part).collect())
    }

    /// `base[index]`, where `base` may have an `Index` of the user's.
    pub(super) fn keyed(&mut self, base: Place, index: Val) -> Res<Place> {
        let index = self.atom(index)?;
        let index_ty = self.vars.atom_ty(index);
        if self.kind(index_ty) == Kind::Int && self.vars.types.name(index_ty).is_none() {
            self.vars.types.unify(index_ty, Ty::USIZE);
        }
        // The key is a scalar to the passes, since it can be saved like one.
        let (rt, ty) = (self.rt.clone(), self.fresh(Kind::Int));
        self.host.keys.insert(ty, self.span);
        let is_position = self.vars.types.resolve(index_ty) == Ty::USIZE;
        let parts = [Val::Ref(base.clone(), Mutability::Shared), Val::Shared(Val::Atom(index).into())];
        let key = self.host_value(ty, Effect::Contained, &parts, |parts| {
            let key = quote!(#rt::IndexProbe(#(#parts),*).locate());
            if is_position { quote!(#rt::Brief::brief(#key)) } else { key }
        })?;
        Ok(base.then(Step::Keyed { index, key: key.into() }))
    }
}

/// The fields of a parameter that `wrt` names.
pub struct Picks {
    pub fields: Vec<syn::Member>,
    /// A passive copy of the parameter, through which the others are read.
    pub passive: paladium_ir::Var,
    /// Whether any of those is.
    pub skips: bool,
}
