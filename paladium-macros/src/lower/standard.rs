//! The functions that Paladium knows by their paths: those of `std`, `num_traits` and `libm`, and its own.

use paladium_ir::rules::Prim;
use paladium_ir::{Atom, Effect, Expr, Kind, Mutability, Shape, Storage, Ty, Wrapper};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;

use super::iterator::Iter;
use super::method::Method;
use super::value::Val;
use super::{Hint, Lowerer, Res};
use crate::written::is_one_of;

/// The row and the float type of a function of the `libm` crate.
pub fn libm_function(name: &str) -> Option<(Prim, Ty)> {
    let single = || {
        Prim::from_libm(
            &name.strip_suffix("_numf").map_or(name.strip_suffix('f')?.to_string(), |stem| format!("{stem}_num")),
        )
    };
    Prim::from_libm(name).map(|prim| (prim, Ty::F64)).or_else(|| single().map(|prim| (prim, Ty::F32)))
}

/// The functions of a float type that give a constant.
pub const FLOAT_CONSTANTS: &str = "zero one epsilon infinity neg_infinity nan neg_zero max_value min_value min_positive_value default PI E TAU SQRT_2 LN_2";

impl Lowerer {
    /// The float type that a path's owner names.
    fn float_owner(&mut self, owner: &str) -> Option<Ty> {
        match owner {
            "f32" => Some(Ty::F32),
            "f64" => Some(Ty::F64),
            _ => self.named_types.get(owner).copied().filter(|&ty| self.vars.types.is_float(ty)),
        }
    }

    pub(super) fn is_standard(&mut self, owner: &str, name: &str) -> bool {
        self.float_owner(owner).is_some()
            || is_one_of("libm prim Vec iter array mem __paladium", owner)
            || name == "stop_gradient"
    }

    pub(super) fn standard_function(
        &mut self,
        path: &syn::ExprPath,
        (owner, name): (&str, &str),
        args: &[Val],
        hint: Hint,
    ) -> Res<Option<Val>> {
        let target = |this: &mut Self, val: &Val| this.deref(val.clone()).and_then(|target| this.place(target));
        let repeat = |val: &Val, len| {
            let val = val.clone();
            Val::Iter(Iter::indexed(len, vec![val.clone()], move |this, _| match &val {
                Val::Place(place) if matches!(this.kind(this.vars.place_ty(place)), Kind::Seq(..)) => {
                    Ok(this.cloned(place.clone()).into())
                }
                _ => Ok(val.clone()),
            }))
        };
        let val = match (owner, name, args) {
            ("" | "Option" | "Result", "Some" | "Ok", [payload]) => {
                let payload = self.atom(payload.clone())?;
                self.present(if name == "Ok" { Wrapper::Result } else { Wrapper::Option }, payload).into()
            }
            ("" | "Result", "Err", _) => {
                let ty = self.maybe_type(Wrapper::Result);
                let failure = self.host_value(ty, Effect::Contained, args, |reason| quote!(#path(#(#reason)*)))?;
                self.outcome.failures.insert(failure);
                failure.into()
            }
            ("__paladium", "present", [payload]) => {
                self.atom(payload.clone()).map(|payload| self.present(Wrapper::Either, payload))?.into()
            }
            ("__paladium", "absent", _) => {
                let (rt, ty) = (self.rt.clone(), self.maybe_type(Wrapper::Either));
                self.host_value(ty, Effect::Contained, args, |absent| quote!(#(#absent)*.map(|_| #rt::never())))?.into()
            }
            ("slice", "from_ref", [Val::Ref(item, by)]) if let Some((sequence, start)) = item.as_item() => {
                Val::Ref(sequence.then(paladium_ir::Step::Span { start, len: Atom::index(1) }), *by)
            }
            (_, "try_from", [_]) if let Some(array) = path.qself.as_ref().filter(|_| self.any_active(args)) => {
                let hint = Hint::Type(self.written(&array.ty));
                self.inline_library(quote!(|items| items.try_into()), args.to_vec(), hint)?
            }
            (_, "stop_gradient", [val]) => self.stop_gradient(path, val.clone())?,
            ("libm", _, _) if let Some((prim, ty)) = libm_function(name) => {
                let via = self.host.intern(path);
                self.apply_prim(prim, args.to_vec(), ty, Some(via))?
            }
            ("prim", _, _)
                if let Some(prim) = Prim::from_name(name)
                    .filter(|_| path.path.segments.iter().any(|segment| segment.ident == "__private")) =>
            {
                let ty = self.fresh(Kind::Float);
                self.apply_prim(prim, args.to_vec(), ty, None)?
            }
            ("Vec", "new" | "with_capacity", _) => {
                let written = path
                    .path
                    .segments
                    .iter()
                    .find_map(|segment| crate::written::type_arguments(&segment.arguments).first().copied());
                let item = written.map_or(Ty::OPAQUE, |ty| self.written(ty));
                let item = self.learnable(item);
                let ty = self.fresh(Kind::Seq(item, Storage::Vec));
                match args {
                    [] if written.is_none() => self.define(ty, Expr::Build(Shape::Vec, Vec::new())),
                    _ => self.host_value(ty, Effect::Contained, args, |capacity| quote!(#path(#(#capacity)*)))?,
                }
                .into()
            }
            ("Vec", "from", [items]) if self.is_active(items) => {
                self.place(self.peel(items.clone())).map(|items| self.copy_to_vec(items))?.into()
            }
            ("Vec", "from_iter", [items]) if self.is_active(items) => {
                self.inline_library(quote!(|items| items.into_iter().collect()), args.to_vec(), Hint::None)?
            }
            ("", "from_fn", [function]) if self.is_active(function) => {
                let (rt, name) = (self.rt.clone(), &path.path.segments[0].ident);
                let is_std = quote_spanned!(name.span()=> #rt::same_function(#name::<u8, 0, fn(usize) -> u8>, ::core::array::from_fn::<u8, 0, fn(usize) -> u8>));
                self.foreign_value(is_std, Vec::new(), Effect::Cheap, Ty::UNIT);
                return self.standard_function(path, ("array", "from_fn"), args, hint);
            }
            ("array", "from_fn", [function]) => {
                let storage = if let Some(Kind::Seq(_, storage)) = self.hinted_kind(hint) {
                    storage
                } else {
                    self.turbofish_len(path)
                };
                let inner = self.hint_inside(hint, paladium_ir::Step::Index(Atom::index(0)));
                self.fill_array(None, storage, &|this, at| {
                    let item = this.apply(function, vec![Val::Atom(at)], inner)?;
                    match this.hinted(inner).filter(|&ty| this.vars.types.is_float(ty)) {
                        Some(ty) if !this.is_active(&item) => this.scalar(item, ty).map(Val::Atom),
                        _ => Ok(item),
                    }
                })?
            }
            ("mem", "swap", [a, b]) => {
                let (a, b) = (target(self, a)?, target(self, b)?);
                self.swap(&a, &b)?
            }
            ("mem", "replace", [_, _]) if self.any_active(args) => self.inline_library(
                quote!(|place, mut value| {
                    ::core::mem::swap(place, &mut value);
                    value
                }),
                args.to_vec(),
                hint,
            )?,
            ("mem", "take", [place]) if self.is_active(place) => self.inline_library(
                quote!(|place| ::core::mem::replace(place, Default::default())),
                args.to_vec(),
                hint,
            )?,
            ("" | "mem", "drop", [val]) if self.is_active(val) => Val::UNIT,
            ("convert" | "hint", "identity" | "black_box", [val]) if self.is_active(val) => val.clone(),
            ("iter", "once", [val]) => repeat(val, Some(Atom::index(1))),
            ("iter", "repeat", [val]) => repeat(val, None),
            ("iter", "repeat_n", [val, count]) => repeat(val, Some(self.usize(count.clone())?)),
            ("iter", "repeat_with", [_]) => {
                self.inline_library(quote!(|f| (0usize..).map(|_| f())), args.to_vec(), Hint::Iterator)?
            }
            ("iter", "zip", [_, _]) => {
                self.inline_library(quote!(|a, b| a.into_iter().zip(b)), args.to_vec(), Hint::Iterator)?
            }
            ("iter", "from_fn" | "successors", _) => Val::Iter(Iter::stream(name, args.to_vec())),
            _ => return Ok(None),
        };
        Ok(Some(val))
    }

    fn turbofish_len(&mut self, path: &syn::ExprPath) -> Storage {
        let len = match path.path.segments.last().map(|segment| &segment.arguments) {
            Some(syn::PathArguments::AngleBracketed(arguments)) => arguments.args.iter().nth(1),
            _ => None,
        };
        Storage::Array(len.filter(|len| quote!(#len).to_string() != "_").map(|len| self.host.intern(len)))
    }

    fn stop_gradient(&mut self, path: &syn::ExprPath, val: Val) -> Res<Val> {
        let (rt, span) = (self.rt.clone(), path.span());
        let is_ours = quote_spanned!(span=> #rt::same_function(#path::<()>, #rt::stop_gradient::<()>));
        self.foreign_value(is_ours, Vec::new(), Effect::Cheap, Ty::UNIT);
        if let Val::Ref(place, Mutability::Shared) = &val {
            let ty = self.reference_to(place, Mutability::Shared);
            let var = self.host_value(ty, Effect::Contained, &[val], |reference| quote!(#(#reference)*))?;
            return Ok(self.variable(var));
        }
        let value = self.atom(val)?;
        Ok(self.define(self.vars.atom_ty(value), Expr::Detach(value)).into())
    }

    /// Whether the owner of the function `name` is more likely a type of the user's than an alias of a float.
    fn is_record_name(&mut self, path: &syn::ExprPath, name: &str) -> bool {
        let Some(owner) = path.path.segments.iter().rev().nth(1) else { return false };
        let ty = self.written(&syn::parse_quote!(#owner));
        let is_conversion = name == "from" && !is_one_of("NumCast From", &owner.ident.to_string());
        self.is_record_type(ty) || self.vars.types.is_opaque(ty) && (is_conversion || !owner.arguments.is_none())
    }

    /// `f64::max(a, b)`, `T::from(x)`, `Float::sin(x)` and the like.
    pub(super) fn associated_function(
        &mut self,
        path: &syn::ExprPath,
        (owner, name): (&str, &str),
        args: &[Val],
        hint: Hint,
    ) -> Res<Option<Val>> {
        const TRAITS: &str = "Float FloatCore Real Signed Add Sub Mul Div Neg Clone Into PartialOrd Iterator";
        if may_be_of_own_trait(path, (owner, name)) {
            return Ok(None);
        }
        let is_active = self.any_active(args);
        let is_conversion = name == "from" || name.starts_with("from_") && crate::written::number(&name[5..]).is_some();
        let ty = match self.float_owner(owner) {
            // Whatever has a float's method and is not known to be anything else is an alias of a float.
            None if is_active
                && owner.starts_with(char::is_uppercase)
                && !is_one_of(TRAITS, owner)
                && !self.is_record_name(path, name) =>
            {
                let is_float = is_conversion || super::scalar::is_float_method(name);
                let alias = syn::parse_str(owner)
                    .ok()
                    .filter(|_| is_float && !is_one_of("NumCast From", owner))
                    .map(|alias| self.written(&alias));
                let float = self.fresh(Kind::Float);
                alias.inspect(|&alias| self.vars.types.unify(alias, float)).or(is_conversion.then_some(float))
            }
            ty => ty,
        };
        let gives_option = name != "from" || owner == "NumCast" || path.qself.as_ref().is_some_and(|_| path.path.segments.iter().any(|segment| segment.ident == "NumCast"))
            || self.named_types.get(owner).is_some_and(|&ty| matches!(self.vars.types.name(ty), Some(paladium_ir::Name::Host(name)) if self.host.type_parameters.contains(&name)));
        match (ty, args) {
            (Some(ty), []) if is_one_of(FLOAT_CONSTANTS, name) => Ok(Some(self.constant(&quote!(#path()), ty).into())),
            (Some(_), [source]) if !gives_option && is_active && self.is_record(source) => Ok(None),
            (Some(ty), [source]) if is_conversion => {
                let unwrap = gives_option.then(|| quote!(.unwrap()));
                let converted = match self.kind_behind(source) {
                    _ if is_active => self.convert_by_trait(source.clone(), ty)?,
                    Some(Kind::Float | Kind::Int | Kind::Bool) => {
                        let source = self.atom(self.peel(source.clone()))?;
                        self.cheap(ty, &[source], |source| quote!(#path(#(#source)*)#unwrap))
                    }
                    _ => {
                        self.host_value(ty, Effect::Contained, args, |source| quote!(#path(#(#source)*)#unwrap))?.into()
                    }
                };
                Ok(Some(if gives_option { self.certainly(converted) } else { converted }))
            }
            (_, [receiver, args @ ..])
                if ty.is_some()
                    || is_active
                        && (is_one_of(TRAITS, owner)
                            || is_one_of("Vec Option", owner)
                            || name == "clone" && is_one_of("Rc Arc Box", owner)
                            || path.qself.is_some()) =>
            {
                let is_value = ty.filter(|_| super::scalar::is_float_method(name));
                let receiver =
                    is_value.map_or(Ok(receiver.clone()), |ty| self.scalar(receiver.clone(), ty).map(Val::Atom))?;
                let ident = syn::Ident::new(name, self.span);
                self.method(&receiver, &Method { ident, name: name.into(), args: args.to_vec(), hint })
            }
            _ => Ok(None),
        }
    }
}

/// Whether `path` may name the method of a user's trait, though it starts with a standard type.
fn may_be_of_own_trait(path: &syn::ExprPath, (owner, name): (&str, &str)) -> bool {
    const KNOWN: &str = "Float FloatCore FloatConst Real Signed Zero One NumCast FromPrimitive ToPrimitive AsPrimitive ComplexField \
        RealField Add Sub Mul Div Rem Neg AddAssign SubAssign MulAssign DivAssign RemAssign From Into TryInto Clone ToOwned AsRef \
        PartialEq PartialOrd Iterator IntoIterator DoubleEndedIterator Extend";
    match &path.qself {
        Some(qself) if qself.position > 0 => {
            !is_one_of(KNOWN, &path.path.segments[qself.position - 1].ident.to_string())
        }
        Some(qself) if matches!(*qself.ty, syn::Type::Array(_)) => !super::rivals::is_of_vec(name) && name != "map",
        _ => owner == "Vec" && !super::rivals::is_of_vec(name),
    }
}
