//! The types of values, as far as they can be known.

use paladium_ir::{Kind, Mutability, Name, Place, Step, Storage, Ty};
use quote::ToTokens;

use super::value::Val;
use super::{Hint, Lowerer};
use crate::census;
use crate::signature::Signature;
use crate::written::{Written, is_one_of, last_segment};

/// Names that are taken for aliases of floats, unless they are seen to have fields.
const FLOAT_ALIASES: &str = "Real Float Scalar Number Num Precision Fp Flt F real float scalar";

impl Lowerer {
    pub(super) fn kind(&self, ty: Ty) -> Kind {
        self.vars.types.kind(ty).clone()
    }

    pub(super) fn fresh(&mut self, kind: Kind) -> Ty {
        self.vars.types.add(kind)
    }

    /// `ty`, or a type that can be learnt if nothing is known of it.
    pub(super) fn learnable(&mut self, ty: Ty) -> Ty {
        if ty == Ty::OPAQUE { self.fresh(Kind::Opaque) } else { ty }
    }

    /// Registers the generic parameters, and returns those that are types.
    pub(super) fn generics(&mut self, signature: &Signature) -> Vec<(syn::Ident, Ty)> {
        for constant in signature.generics.const_params() {
            let ty = self.written(&constant.ty);
            self.constants.insert(constant.ident.to_string(), ty);
        }
        let register = |parameter: &syn::TypeParam| {
            let name = &parameter.ident;
            let snippet = self.host.intern(name);
            self.host.type_parameters.insert(snippet);
            let ty = self
                .vars
                .types
                .named(if signature.is_generic_float(name) { Kind::Float } else { Kind::Opaque }, Name::Host(snippet));
            self.named_types.insert(name.to_string(), ty);
            (name.clone(), ty)
        };
        signature.generics.type_params().map(register).collect()
    }

    /// The type that the user wrote.
    pub(super) fn written(&mut self, ty: &syn::Type) -> Ty {
        let kind = match Written::of(ty) {
            Written::Float("f32") => return Ty::F32,
            Written::Float(_) => return Ty::F64,
            Written::Int("usize") => return Ty::USIZE,
            Written::Int("i32") => return Ty::I32,
            Written::Int(name) => return self.named(Kind::Int, ty, |_| Name::Primitive(name)),
            Written::Bool => return Ty::BOOL,
            Written::Other(ty) => {
                let name = ty.to_token_stream().to_string();
                let is_alias = is_one_of(FLOAT_ALIASES, &name) && !self.hindsight.records.contains(&name);
                let is_new = !self.named_types.contains_key(&name);
                let named = self.named(if is_alias { Kind::Float } else { Kind::Opaque }, ty, Name::Host);
                if is_new && last_segment(ty).is_some_and(|(name, _)| census::record(&name).is_some()) {
                    self.evidence.records.push(named);
                }
                return named;
            }
            Written::Inferred => Kind::Opaque,
            Written::Vec(item) => Kind::Seq(self.written(item), Storage::Vec),
            Written::Slice(item) => Kind::Seq(self.written(item), Storage::Slice),
            Written::Array(item, syn::Expr::Infer(_)) => Kind::Seq(self.written(item), Storage::Array(None)),
            Written::Array(item, len) => Kind::Seq(self.written(item), Storage::Array(Some(self.host.intern(len)))),
            Written::Tuple(parts) => Kind::Tuple(parts.into_iter().map(|part| self.written(part)).collect()),
            Written::Ref(target, mutability) => Kind::Ref(self.written(target), mutability),
            Written::Maybe(payload, wrapper) => {
                let (kind, name) = (Kind::Maybe(self.written(payload), wrapper), Name::Host(self.host.intern(ty)));
                return self.vars.types.named(kind, name);
            }
        };
        self.fresh(kind)
    }

    /// The one type with this spelling. What is learnt of an alias in one place then holds in all.
    fn named(&mut self, kind: Kind, ty: &syn::Type, name: impl FnOnce(paladium_ir::Snippet) -> Name) -> Ty {
        let name = name(self.host.intern(ty));
        *self.named_types.entry(ty.to_token_stream().to_string()).or_insert_with(|| self.vars.types.named(kind, name))
    }

    pub(super) fn place_ty(&mut self, place: &Place) -> Ty {
        let ty = self.vars.place_ty(place);
        match place.path.last() {
            Some(Step::Span { .. }) => {
                let item = self.item_ty(ty);
                self.fresh(Kind::Seq(item, Storage::Slice))
            }
            _ => self.learnable(ty),
        }
    }

    /// Gives the floats in `found` the types that they have in `written`, to which it may only be coerced.
    pub(super) fn learn_widths(&mut self, found: Ty, written: Ty) {
        match (self.kind(found), self.kind(written)) {
            (Kind::Float, Kind::Float) => self.vars.types.unify(found, written),
            (Kind::Seq(found, _), Kind::Seq(written, _)) => self.learn_widths(found, written),
            (Kind::Tuple(found), Kind::Tuple(written)) => {
                found.into_iter().zip(written).for_each(|(found, written)| self.learn_widths(found, written));
            }
            _ => {}
        }
    }

    /// Whether `ty` is written as `dyn Trait`, or as a pointer to that.
    pub(super) fn is_trait_object(&self, ty: Ty) -> bool {
        let Some(Name::Host(name)) = self.vars.types.name(ty) else { return false };
        crate::host::words(self.host.get(name))
            .iter()
            .find(|word| !is_one_of("Box Rc Arc", word))
            .is_some_and(|word| word == "dyn")
    }

    pub(super) fn item_ty(&mut self, sequence: Ty) -> Ty {
        match self.kind(sequence) {
            Kind::Seq(item, _) => item,
            _ => self.fresh(Kind::Opaque),
        }
    }

    pub(super) fn reference_to(&mut self, place: &Place, mutability: Mutability) -> Ty {
        let target = self.place_ty(place);
        self.fresh(Kind::Ref(target, mutability))
    }

    /// The shape of what `val` is or refers to, if it can exist at run time as it is.
    pub(super) fn kind_behind(&mut self, val: &Val) -> Option<Kind> {
        match self.peel(val.clone()) {
            Val::Atom(atom) => Some(self.kind(self.vars.atom_ty(atom))),
            Val::Place(place) => {
                let ty = self.place_ty(&place);
                Some(self.kind(ty))
            }
            Val::Path(_) => Some(Kind::Opaque),
            _ => None,
        }
    }

    /// The type that `hint` asks for.
    pub(super) fn hinted(&self, hint: Hint) -> Option<Ty> {
        match hint {
            Hint::Type(ty) => Some(ty),
            Hint::Return if !self.outcome.aux => Some(self.vars[self.outcome.result].ty),
            Hint::Return | Hint::None | Hint::Iterator => None,
        }
    }

    pub(super) fn hinted_kind(&self, hint: Hint) -> Option<Kind> {
        self.hinted(hint).map(|ty| self.kind(ty))
    }

    /// The hint for the part of an aggregate that `step` leads to.
    pub(super) fn hint_inside(&self, hint: Hint, step: Step) -> Hint {
        match self.hinted(hint).map(|ty| self.vars.types.project(ty, &step)) {
            Some(ty) if ty != Ty::OPAQUE => Hint::Type(ty),
            _ => Hint::None,
        }
    }
}
