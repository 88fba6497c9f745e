//! The generics of the derived impls.
//!
//! A tangent borrows nothing, and has only the generic parameters that its fields use, so it needs no `PhantomData`.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};
use syn::{DeriveInput, GenericParam, Generics, Ident, Type, WherePredicate, parse_quote};

use crate::written::{self, Written};

/// A type with the same tangent as `ty` that can be named outside `item`: it has no `Self`, and no lifetime but
/// `'static`.
pub fn carrier(item: &DeriveInput, ty: &Type) -> Type {
    let mut carrier = ty.clone();
    Detach(item).visit_type_mut(&mut carrier);
    carrier
}

struct Detach<'a>(&'a DeriveInput);

impl VisitMut for Detach<'_> {
    fn visit_path_segment_mut(&mut self, segment: &mut syn::PathSegment) {
        if segment.ident == "Self" {
            let (name, (_, arguments, _)) = (&self.0.ident, self.0.generics.split_for_impl());
            let arguments = arguments.as_turbofish();
            *segment = parse_quote!(#name #arguments);
        }
        visit_mut::visit_path_segment_mut(self, segment);
    }

    fn visit_lifetime_mut(&mut self, lifetime: &mut syn::Lifetime) {
        if self.0.generics.lifetimes().any(|own| own.lifetime == *lifetime) {
            lifetime.ident = Ident::new("static", lifetime.ident.span());
        }
    }
}

/// The bounds under which all of `carriers` are differentiable.
pub fn inferred(item: &DeriveInput, carriers: &[&Type], rt: &TokenStream) -> Vec<WherePredicate> {
    let mut bounds = Vec::new();
    for leaf in carriers.iter().flat_map(|carrier| leaves(carrier)) {
        let used: Vec<&Ident> = type_parameters(&item.generics, leaf).collect();
        if used.is_empty() || is_named(leaf, &item.ident) {
            continue;
        }
        if let Some(element) = written::array_element(leaf) {
            // The alias hides an associated type, with which rustc would match a bound on the leaf only at times.
            bounds.push(parse_quote!(#element: #rt::Scalar));
        } else if mentions(leaf, "static") {
            // A bound on the leaf itself would hide that its tangent is the same for every lifetime.
            bounds.extend(used.iter().map(|name| -> WherePredicate { parse_quote!(#name: #rt::Differentiable) }));
        } else {
            bounds.push(parse_quote!(#leaf: #rt::Differentiable));
        }
    }
    bounds
}

/// The generics of the impls on the user's type, and those of its tangent.
pub fn generics(written: &Generics, carriers: &[&Type], mut needed: Vec<WherePredicate>) -> [Generics; 2] {
    for carrier in carriers.iter().filter(|carrier| mentions(carrier, "static")) {
        needed.extend(type_parameters(written, carrier).map(|name| -> WherePredicate { parse_quote!(#name: 'static) }));
    }
    let mut value = written.clone();
    value.make_where_clause().predicates.extend(needed);

    let is_kept = |parameter: &&GenericParam| {
        !matches!(parameter, GenericParam::Lifetime(_))
            && carriers.iter().any(|carrier| mentions(carrier, &name_of(parameter)))
    };
    let (kept, dropped): (Vec<_>, Vec<_>) = written.params.iter().partition(is_kept);
    let is_free = |tokens: &dyn ToTokens| {
        !mentions(tokens, "Self") && !dropped.iter().any(|parameter| mentions(tokens, &name_of(parameter)))
    };
    let mut tangent = Generics::default();
    for mut parameter in kept.into_iter().cloned() {
        if let GenericParam::Type(parameter) = &mut parameter {
            parameter.bounds = parameter.bounds.iter().filter(|bound| is_free(bound)).cloned().collect();
            parameter.default.take_if(|default| !is_free(default));
        }
        tangent.params.push(parameter);
    }
    for predicate in &value.make_where_clause().predicates {
        if let WherePredicate::Type(predicate) = predicate
            && is_free(&predicate.bounded_ty)
        {
            let bounds = predicate.bounds.iter().filter(|bound| is_free(bound)).cloned().collect();
            tangent.make_where_clause().predicates.push(syn::PredicateType { bounds, ..predicate.clone() }.into());
        }
    }
    [value, tangent]
}

/// Whether `ty` is the type `name`, with any arguments, or an associated type of it.
pub fn is_named(ty: &Type, name: &Ident) -> bool {
    matches!(ty, Type::Path(path) if path.path.segments.first().is_some_and(|first| first.ident == *name))
}

/// Whether `ty` is made of standard types, type parameters and their associated types.
pub fn is_surely_public(ty: &Type, generics: &Generics) -> bool {
    leaves(ty).into_iter().all(|leaf| generics.type_params().any(|parameter| is_named(leaf, &parameter.ident)))
}

/// The named types in `ty` that have no generic parameter, and so no bound to say that they are differentiable.
pub fn unbounded<'a>(ty: &'a Type, generics: &Generics) -> Vec<&'a Type> {
    let is_generic = |leaf: &Type| generics.params.iter().any(|parameter| mentions(leaf, &name_of(parameter)));
    leaves(ty).into_iter().filter(|leaf| !is_generic(leaf)).collect()
}

/// The types that the standard containers in `ty` hold.
fn leaves(ty: &Type) -> Vec<&Type> {
    match Written::of(ty) {
        Written::Vec(part)
        | Written::Slice(part)
        | Written::Array(part, _)
        | Written::Maybe(part, _)
        | Written::Ref(part, _) => leaves(part),
        Written::Tuple(parts) => parts.into_iter().flat_map(leaves).collect(),
        Written::Other(ty) => match written::last_segment(ty) {
            Some((name, parts)) if matches!(name.as_str(), "Box" | "Rc" | "Arc") && parts.len() == 1 => {
                leaves(parts[0])
            }
            _ => vec![ty],
        },
        _ => Vec::new(),
    }
}

/// The type parameters that `ty` uses.
fn type_parameters<'a>(generics: &'a Generics, ty: &Type) -> impl Iterator<Item = &'a Ident> {
    generics.type_params().map(|parameter| &parameter.ident).filter(move |name| mentions(ty, &name.to_string()))
}

fn name_of(parameter: &GenericParam) -> String {
    match parameter {
        GenericParam::Lifetime(parameter) => parameter.lifetime.ident.to_string(),
        GenericParam::Type(parameter) => parameter.ident.to_string(),
        GenericParam::Const(parameter) => parameter.ident.to_string(),
    }
}

fn mentions(tokens: &dyn ToTokens, name: &str) -> bool {
    tokens.to_token_stream().into_iter().any(|token| match token {
        TokenTree::Ident(ident) => ident == name,
        TokenTree::Group(group) => mentions(&group.stream(), name),
        _ => false,
    })
}
