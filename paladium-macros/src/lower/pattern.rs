//! Patterns: whether a value matches, and what the names then stand for.

use paladium_ir::{Atom, Comparison, Effect, Expr, IntOp, Kind, Mutability, Place, Step, Stmt, Ty};
use quote::{ToTokens, quote};
use syn::visit::Visit;
use syn::visit_mut::{self, VisitMut};
use syn::{Pat, PatIdent};

use super::scope::Key;
use super::value::Val;
use super::{Hint, Lowerer, Res, refuse_at};
use crate::host::private_ident;

/// Whether a pattern may fail to match. If it may not, every name in it is a binding.
#[derive(Clone, Copy, PartialEq)]
pub enum Refutable {
    Yes,
    No,
}

/// Every name in `pattern` that may be a binding.
pub fn names(pattern: &Pat) -> Vec<PatIdent> {
    struct Names(Vec<PatIdent>);
    impl Visit<'_> for Names {
        fn visit_pat_ident(&mut self, binding: &PatIdent) {
            if binding.ident != "None" && !self.0.iter().any(|found| found.ident == binding.ident) {
                self.0.push(binding.clone());
            }
            syn::visit::visit_pat_ident(self, binding);
        }
    }
    let mut found = Names(Vec::new());
    found.visit_pat(pattern);
    found.0
}

/// The cases of an or-pattern that binds names. Each needs an arm of its own.
pub fn alternatives(pattern: &Pat) -> Vec<&Pat> {
    match pattern {
        Pat::Or(cases) if names(pattern).iter().any(|name| !is_capitalised(name)) => cases.cases.iter().collect(),
        _ => vec![pattern],
    }
}

fn is_capitalised(binding: &PatIdent) -> bool {
    binding.ident.to_string().starts_with(char::is_uppercase)
        && binding.subpat.is_none()
        && binding.mutability.is_none()
}

/// What a pattern asks of an `Option` or a `Result`.
enum Variant<'a> {
    Present(&'a Pat),
    Absent,
}

fn variant(pattern: &Pat) -> Option<Variant<'_>> {
    match pattern {
        Pat::Ident(binding) if binding.ident == "None" => Some(Variant::Absent),
        Pat::TupleStruct(tuple) if tuple.path.is_ident("Some") || tuple.path.is_ident("Ok") => {
            tuple.elems.first().map(Variant::Present)
        }
        _ => None,
    }
}

fn is_rest(pattern: &Pat) -> bool {
    matches!(pattern, Pat::Rest(_))
        || matches!(pattern, Pat::Ident(PatIdent { subpat: Some((_, inner)), .. }) if is_rest(inner))
}

impl Lowerer {
    /// The value that a `match` or an `if let` looks at.
    pub(super) fn scrutinee(&mut self, expr: &syn::Expr) -> Res<Val> {
        self.lasting(expr, Hint::None)
    }

    fn is_binding(&self, binding: &PatIdent, refutable: Refutable) -> bool {
        binding.ident != "None"
            && (refutable == Refutable::No
                || !is_capitalised(binding)
                || self.scope.get(&Key::of(&binding.ident)).is_some())
    }

    /// Whether only rustc can match `val` against a pattern that takes it apart.
    fn is_host_matter(&mut self, val: &Val) -> bool {
        self.kind_behind(val) == Some(Kind::Opaque) && !self.is_active(val)
    }

    /// Whether `val` matches.
    pub(super) fn test(&mut self, pattern: &Pat, val: &Val) -> Res<Atom> {
        match (pattern, variant(pattern)) {
            _ if matches!(val, Val::Poison) => Ok(self.define(Ty::BOOL, Expr::Zero).into()),
            (Pat::Wild(_) | Pat::Rest(_), _) => Ok(Atom::Bool(true)),
            (Pat::Ident(binding), _) if self.is_binding(binding, Refutable::Yes) => {
                binding.subpat.as_ref().map_or(Ok(Atom::Bool(true)), |(_, inner)| self.test(inner, val))
            }
            (Pat::Paren(syn::PatParen { pat, .. }) | Pat::Type(syn::PatType { pat, .. }), _) => self.test(pat, val),
            (Pat::Reference(reference), _) => {
                let target = self.deref(val.clone())?;
                self.test(&reference.pat, &target)
            }
            _ if self.is_host_matter(val) => self.host_test(pattern, val),
            (_, Some(Variant::Absent)) => {
                let present = self.is_present(val)?;
                Ok(self.define(Ty::BOOL, Expr::Not(present)).into())
            }
            (_, Some(Variant::Present(inner))) => {
                let present = self.is_present(val)?;
                if matches!(inner, Pat::Ident(binding) if binding.subpat.is_none() && self.is_binding(binding, Refutable::Yes))
                {
                    return Ok(present);
                }
                self.short_circuit(present, true, |this| {
                    this.payload(val.clone(), false).and_then(|payload| this.test(inner, &payload))
                })
            }
            (Pat::Tuple(_) | Pat::Slice(_), _) => {
                let fits = self.length_fits(pattern, val)?;
                self.short_circuit(fits, true, |this| {
                    let parts = this.parts(pattern, this.peel(val.clone()))?;
                    parts.into_iter().try_fold(Atom::Bool(true), |so_far, (inner, part)| {
                        this.short_circuit(so_far, true, |this| this.test(inner, &part))
                    })
                })
            }
            _ => self.host_test(pattern, val),
        }
    }

    fn length_fits(&mut self, pattern: &Pat, val: &Val) -> Res<Atom> {
        let Pat::Slice(slice) = pattern else { return Ok(Atom::Bool(true)) };
        let sequence = self.place(self.peel(val.clone()))?;
        let (len, rests) = (self.len(&sequence), slice.elems.iter().filter(|part| is_rest(part)).count());
        let comparison = if rests == 0 { Comparison::Equal } else { Comparison::LessOrEqual };
        Ok(self.define(Ty::BOOL, Expr::Compare(comparison, Atom::index(slice.elems.len() - rests), len)).into())
    }

    /// Each part of a tuple or slice pattern, with the part of `val` that it matches.
    fn parts<'p>(&mut self, pattern: &'p Pat, val: Val) -> Res<Vec<(&'p Pat, Val)>> {
        let (Pat::Tuple(syn::PatTuple { elems, .. }) | Pat::Slice(syn::PatSlice { elems, .. })) = pattern else {
            return Ok(Vec::new());
        };
        let rest = elems.iter().position(is_rest).unwrap_or(elems.len());
        let val = if let Val::Tuple(_) = val { val } else { Val::Place(self.place(val)?) };
        let mut parts = Vec::new();
        for (at, inner) in elems.iter().enumerate().filter(|(_, inner)| !matches!(inner, Pat::Rest(_))) {
            let from_end = elems.len() - at;
            let part = match (pattern, &val) {
                (Pat::Slice(_), Val::Place(sequence)) if at < rest => Val::Place(sequence.at(Atom::index(at))),
                (Pat::Slice(_), Val::Place(sequence)) => {
                    let len = self.len(sequence);
                    let less =
                        self.int(IntOp::Sub, len, Atom::index(if at == rest { elems.len() - 1 } else { from_end }));
                    Val::Place(if at == rest {
                        sequence.then(Step::Span { start: Atom::index(at), len: less })
                    } else {
                        sequence.at(less)
                    })
                }
                _ if at < rest => self.field(val.clone(), &at.into())?,
                _ => match (self.kind_behind(&val), &val) {
                    (_, Val::Tuple(all)) if all.len() >= from_end => all[all.len() - from_end].clone(),
                    (Some(Kind::Tuple(all)), _) if all.len() >= from_end => {
                        self.field(val.clone(), &(all.len() - from_end).into())?
                    }
                    _ => {
                        return refuse_at(
                            inner,
                            "Paladium cannot see how long this tuple is; write `_` for each part in place of `..`",
                        );
                    }
                },
            };
            parts.push((inner, part));
        }
        Ok(parts)
    }

    /// Has rustc match `val`, which it only looks at.
    fn host_test(&mut self, pattern: &Pat, val: &Val) -> Res<Atom> {
        let mut pattern = pattern.clone();
        Rename { lowerer: self, keep: false, refutable: Refutable::Yes }.visit_pat_mut(&mut pattern);
        // No pattern in a macro's arguments may start with `..=`.
        let pattern =
            if quote!(#pattern).to_string().starts_with("..=") { quote!((#pattern)) } else { quote!(#pattern) };
        let looked_at = match (self.kind_behind(val), self.peel(val.clone())) {
            (Some(Kind::Float | Kind::Int | Kind::Bool), scalar) => {
                let value = self.atom(scalar)?;
                let holds = self.cheap(Ty::BOOL, &[value], |value| quote!(::core::matches!(#(#value)*, #pattern)));
                return self.atom(holds);
            }
            (_, target) if self.reference_kind(val) == Some(Mutability::Mutable) => self.place(target)?,
            _ => self.place(val.clone())?,
        };
        let holds =
            self.host_value(Ty::BOOL, Effect::Contained, &[Val::Ref(looked_at, Mutability::Shared)], |parts| {
                quote!(::core::matches!(*#(#parts)*, #pattern))
            })?;
        Ok(holds.into())
    }

    /// Binds the names of a pattern that `val` matches.
    pub(super) fn bind(&mut self, pattern: &Pat, val: Val, refutable: Refutable) -> Res<()> {
        self.bind_as(pattern, val, None, refutable)
    }

    /// `by` is set once the match has gone through a reference, after which names bind references too.
    fn bind_as(&mut self, pattern: &Pat, val: Val, by: Option<Mutability>, refutable: Refutable) -> Res<()> {
        match pattern {
            _ if matches!(val, Val::Poison) => {
                names(pattern).iter().for_each(|binding| self.scope.bind(Key::of(&binding.ident), Val::Poison))
            }
            _ if !names(pattern).iter().any(|binding| self.is_binding(binding, refutable)) => self.discard(&val),
            Pat::Paren(inner) => self.bind_as(&inner.pat, val, by, refutable)?,
            Pat::Type(typed) => {
                let val = self.annotate(val, &typed.ty)?;
                self.bind_as(&typed.pat, val, by, refutable)?;
            }
            Pat::Reference(reference) => {
                let target = self.deref(val)?;
                self.bind_as(&reference.pat, target, None, refutable)?;
            }
            Pat::Ident(binding) => {
                if let Some((_, inner)) = &binding.subpat {
                    self.bind_as(inner, val.clone(), by, refutable)?;
                }
                let by =
                    if binding.by_ref.is_some() { Some(crate::written::mutability(binding.mutability)) } else { by };
                let val = match (by, val) {
                    (Some(mutability), Val::Place(place)) => self.borrow(place, mutability),
                    (Some(_), val) => Val::Shared(val.into()),
                    (None, Val::Place(rest)) if matches!(rest.path.last(), Some(Step::Span { .. })) => {
                        self.copy_to_vec(rest).into()
                    }
                    (None, Val::Place(field)) if matches!(field.path.last(), Some(Step::Variant { .. })) => {
                        let ty = self.fresh(Kind::Opaque);
                        self.define(ty, Expr::Extract(field)).into()
                    }
                    (None, val) => val,
                };
                self.bind_name(Key::of(&binding.ident), binding.mutability.is_some() && binding.by_ref.is_none(), val)?;
            }
            _ => {
                let by = match (by, self.reference_kind(&val)) {
                    (Some(Mutability::Shared), _) | (_, None) => by,
                    (_, through) => through,
                };
                let is_error = matches!(pattern, Pat::TupleStruct(tuple) if tuple.path.is_ident("Err"));
                let is_structural = matches!(pattern, Pat::Tuple(_) | Pat::Slice(_)) || variant(pattern).is_some();
                let is_record = !is_structural && !is_error && self.is_active(&val);
                let is_host_matter = !is_record && (!is_structural || self.is_host_matter(&val));
                match (variant(pattern), self.peel(val)) {
                    (_, target) if is_host_matter => self.host_bind(pattern, target, by, refutable)?,
                    (_, target) if is_record => {
                        let whole = self.place(target)?;
                        self.note_record(self.vars.place_ty(&whole));
                        for (inner, part) in self.record_parts(pattern, whole)? {
                            self.bind_as(inner, part, by, refutable)?;
                        }
                    }
                    (Some(Variant::Present(inner)), target) => {
                        let payload = self.payload(target, by.is_none())?;
                        self.bind_as(inner, payload, by, refutable)?;
                    }
                    (_, target) => self
                        .parts(pattern, target)?
                        .into_iter()
                        .try_for_each(|(inner, part)| self.bind_as(inner, part, by, refutable))?,
                }
            }
        }
        Ok(())
    }

    /// Has rustc take a passive value apart.
    fn host_bind(&mut self, pattern: &Pat, target: Val, by: Option<Mutability>, refutable: Refutable) -> Res<()> {
        let bindings: Vec<PatIdent> =
            names(pattern).into_iter().filter(|binding| self.is_binding(binding, refutable)).collect();
        let mut renamed = pattern.clone();
        Rename { lowerer: self, keep: true, refutable }.visit_pat_mut(&mut renamed);
        let val = match by {
            Some(mutability) => Val::Ref(self.place(target)?, mutability),
            None => target,
        };
        let names = bindings.iter().map(|binding| matched_ident(&binding.ident));
        let foreign = self.host_code(
            Effect::Contained,
            &[val],
            |parts| quote!(match #(#parts)* { #renamed => (#(#names,)*), _ => ::core::unreachable!() }),
        )?;
        let mut vars = Vec::new();
        for binding in &bindings {
            let (key, ty) = (Key::of(&binding.ident), self.fresh(Kind::Opaque));
            let var = self.vars.add_mutable(&key.name, ty);
            self.vars[var].mutable = binding.mutability.is_some() && binding.by_ref.is_none();
            self.scope.bind(key, var.into());
            vars.push(var);
        }
        self.emit(Stmt::Run(foreign, vars));
        Ok(())
    }

    /// `val`, as the type that is written on it.
    pub(super) fn annotate(&mut self, val: Val, written: &syn::Type) -> Res<Val> {
        let ty = self.written(written);
        let is_known = self.kind_behind(&val) != Some(Kind::Opaque);
        match (self.kind(ty), val) {
            (Kind::Float | Kind::Int | Kind::Bool, val) => self.scalar(val, ty).map(Val::Atom),
            (Kind::Ref(target, _), Val::Ref(place, mutability)) if is_known || mutability == Mutability::Mutable => {
                let found = self.place_ty(&place);
                self.learn_widths(found, target);
                let place = if self.vars.types.is_slice(target) && !self.vars.types.is_slice(found) {
                    self.whole_span(self.peel(Val::Place(place)))?
                } else {
                    place
                };
                Ok(Val::Ref(place, mutability))
            }
            (
                _,
                val @ (Val::Closure(_)
                | Val::Callback(..)
                | Val::Iter(_)
                | Val::Range(_)
                | Val::Shared(_)
                | Val::Maybe(_)),
            ) => Ok(val),
            (_, Val::Path(path)) if self.hindsight.follows_closures && super::call::is_function(&path) => {
                Ok(Val::Path(path))
            }
            (Kind::Tuple(types), Val::Tuple(parts))
                if types.len() == parts.len()
                    && let crate::written::Written::Tuple(written) = crate::written::Written::of(written) =>
            {
                parts
                    .into_iter()
                    .zip(written)
                    .map(|(part, ty)| self.annotate(part, ty))
                    .collect::<Res<_>>()
                    .map(Val::Tuple)
            }
            (_, val) => {
                let value = self.stored(ty, val)?;
                let is_temporary = |var: &paladium_ir::Var| {
                    self.vars[*var].name.is_none() && self.vars[*var].annotation.is_none() && !is_known
                };
                let var = value.var().filter(is_temporary).unwrap_or_else(|| self.define(ty, Expr::Atom(value)));
                self.vars[var].annotation = Some(self.host.add(written));
                Ok(var.into())
            }
        }
    }

    pub(super) fn whole_span(&mut self, sequence: Val) -> Res<Place> {
        let sequence = self.place(sequence)?;
        Ok(sequence.then(Step::Span { start: Atom::index(0), len: self.len(&sequence) }))
    }

    fn bind_name(&mut self, key: Key, mutable: bool, val: Val) -> Res<()> {
        let is_reassigned = mutable
            && (self.facts.reassigned.contains(&key.name) || self.reference_kind(&val) == Some(Mutability::Shared));
        let val = match val {
            Val::Iter(iter) => Val::Iter(self.name_iter(iter, key.clone(), mutable)),
            Val::Range(_) if mutable => {
                self.iter_of(val).map(|iter| Val::Iter(self.name_iter(iter, key.clone(), true)))?
            }
            Val::Closure(_) | Val::Callback(..) | Val::Native(_) | Val::Range(_) => val,
            Val::Path(ref path) if !mutable && super::call::is_function(path) => val,
            Val::Ref(..) | Val::Shared(_) if !is_reassigned => val,
            Val::Maybe(_) if !mutable => val,
            Val::Tuple(parts) if !mutable && !parts.iter().all(|part| matches!(part, Val::Atom(_) | Val::Place(_))) => {
                Val::Tuple(parts.into_iter().map(|part| self.settle(part)).collect::<Res<_>>()?)
            }
            val => match self.settle(val)? {
                reborrowed @ Val::Ref(..) if !is_reassigned => reborrowed,
                val => {
                    let value = self.atom(val)?;
                    // A temporary is simply given the name, so that generated code reads like the source.
                    let is_last = |var| {
                        self.block.last().is_some_and(|stmt| stmt.defined() == [var]) && !self.vars.is_scalar(var)
                    };
                    let var = match value.var() {
                        Some(var) if !mutable || self.vars[var].name.is_none() && is_last(var) => var,
                        _ => self.define(self.vars.atom_ty(value), Expr::Atom(value)),
                    };
                    self.vars[var].name.get_or_insert_with(|| key.name.clone());
                    self.vars[var].mutable = mutable;
                    if mutable { var.into() } else { self.variable(var) }
                }
            },
        };
        self.scope.bind(key, val);
        Ok(())
    }
}

fn matched_ident(name: &syn::Ident) -> syn::Ident {
    private_ident(&format!("matched_{}", Key::of(name).name))
}

/// Gives a pattern's bindings names of the compiler's own, or turns them into `_`.
struct Rename<'a> {
    lowerer: &'a Lowerer,
    keep: bool,
    refutable: Refutable,
}

impl VisitMut for Rename<'_> {
    fn visit_pat_mut(&mut self, pattern: &mut Pat) {
        visit_mut::visit_pat_mut(self, pattern);
        match pattern {
            Pat::Ident(binding) if !self.lowerer.is_binding(binding, self.refutable) => {}
            Pat::Ident(binding) if self.keep => binding.ident = matched_ident(&binding.ident),
            Pat::Ident(binding) => {
                *pattern =
                    Pat::Verbatim(binding.subpat.as_ref().map_or(quote!(_), |(_, inner)| inner.to_token_stream()))
            }
            _ => {}
        }
    }

    fn visit_field_pat_mut(&mut self, field: &mut syn::FieldPat) {
        field.colon_token.get_or_insert_default();
        self.visit_pat_mut(&mut field.pat);
    }
}
