//! What the derivatives take each generic parameter for, and the bounds that they add for it.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, format_ident};
use syn::{Ident, Type, TypeParamBound, WherePredicate, parse_quote};

use crate::host::{map_leaves, words};
use crate::item::Summary;
use crate::signature::Signature;
use crate::written::{self, Written, is_one_of};

/// The traits that make a type a float.
pub const FLOATS: &str = "Float FloatCore Real Scalar";

/// Traits that neither floats alone nor differentiable methods are known by.
const SAY_NOTHING: &str = "Copy Clone Debug Display Default Send Sync Sized Into AsRef PartialEq Eq PartialOrd Ord Hash \
    Differentiable Parameters Fn FnMut FnOnce Pointer";

/// The row that an operator trait is on floats, and whether the trait is the assigning form.
pub fn operator(name: &str) -> Option<(Ident, bool)> {
    let (stem, assigns) = name.strip_suffix("Assign").map_or((name, false), |stem| (stem, true));
    is_one_of("Add Sub Mul Div Rem Neg", stem).then(|| (format_ident!("{}", stem.to_lowercase()), assigns))
}

/// Whether a trait of this name may be one of the user's, with `#[differentiable]` on it.
pub fn may_be_annotated(name: &str) -> bool {
    operator(name).is_none()
        && ![FLOATS, SAY_NOTHING, "FromPrimitive ToPrimitive FloatConst Sum Product Iterator IntoIterator From"]
            .iter()
            .any(|list| is_one_of(list, name))
}

/// Each type that `generics` bounds, with one of its bounds.
pub fn bounds(generics: &syn::Generics) -> Vec<(Type, &TypeParamBound)> {
    let inline = generics
        .type_params()
        .flat_map(|syn::TypeParam { ident, bounds, .. }| bounds.iter().map(move |bound| (parse_quote!(#ident), bound)));
    let predicates = generics.where_clause.iter().flat_map(|clause| &clause.predicates);
    let further = predicates
        .filter_map(|predicate| if let WherePredicate::Type(predicate) = predicate { Some(predicate) } else { None });
    let further = further.filter(|predicate| predicate.lifetimes.is_none());
    inline
        .chain(further.flat_map(|predicate| predicate.bounds.iter().map(|bound| (predicate.bounded_ty.clone(), bound))))
        .collect()
}

/// The bounds on `ty`, which are none unless it is a generic parameter or an associated type of one.
pub fn bounds_of<'a>(generics: &'a syn::Generics, ty: &impl ToTokens) -> Vec<&'a TypeParamBound> {
    bounds(generics).into_iter().filter(|(bounded, _)| words(bounded) == words(ty)).map(|(_, bound)| bound).collect()
}

pub fn trait_path(bound: &TypeParamBound) -> Option<&syn::Path> {
    if let TypeParamBound::Trait(bound) = bound { Some(&bound.path) } else { None }
}

/// The bound that gives the derivative of the operator which `bound` gives `ty`, if it gives one.
pub fn operator_bound(rt: &TokenStream, ty: &Type, bound: &TypeParamBound) -> Option<TypeParamBound> {
    let path = trait_path(bound)?;
    let last = path.segments.last()?;
    let (row, assigns) = operator(&last.ident.to_string())?;
    let right = written::type_arguments(&last.arguments).first().map_or(ty.clone(), |&right| right.clone());
    let right = if row == "neg" { parse_quote!(()) } else { right };
    if assigns {
        return Some(parse_quote!(#rt::Assignment<#rt::rows::#row, #right>));
    }
    let syn::PathArguments::AngleBracketed(arguments) = &last.arguments else { return None };
    let output = arguments.args.iter().find_map(|argument| {
        if let syn::GenericArgument::AssocType(output) = argument { Some(&output.ty) } else { None }
    })?;
    Some(parse_quote!(#rt::Operator<#rt::rows::#row, #right, #output>))
}

/// Those of `generics` that `code` mentions, or the bounds of those in turn.
pub fn needed_by(code: &impl ToTokens, generics: &syn::Generics) -> syn::Generics {
    let name =
        |parameter: &syn::GenericParam| words(parameter).into_iter().find(|word| word != "const").unwrap_or_default();
    let mut mentioned = words(code);
    let predicates: Vec<_> = generics.where_clause.iter().flat_map(|clause| &clause.predicates).collect();
    let declarations = generics.params.iter().map(|parameter| (name(parameter), words(parameter)));
    let subject = |predicate: &&WherePredicate| match predicate {
        WherePredicate::Type(bounded) => words(&bounded.bounded_ty).into_iter().next().unwrap_or_default(),
        _ => words(predicate).remove(0),
    };
    let mut rest: Vec<_> =
        declarations.chain(predicates.iter().map(|predicate| (subject(predicate), words(predicate)))).collect();
    while let Some(at) = rest.iter().position(|(bounded, _)| mentioned.contains(bounded)) {
        mentioned.extend(rest.swap_remove(at).1);
    }
    let (kept, dropped): (Vec<_>, Vec<_>) =
        generics.params.iter().partition(|parameter| mentioned.contains(&name(parameter)));
    let predicates = predicates
        .into_iter()
        .filter(|predicate| !dropped.iter().any(|parameter| words(predicate).contains(&name(parameter))));
    syn::Generics { where_clause: Some(parse_quote!(where #(#predicates),*)), ..parse_quote!(<#(#kept),*>) }
}

/// Whether `name` stands in `ty` for itself, and not only at the start of a path.
pub fn mentions(ty: &Type, name: &Ident) -> bool {
    let mut leaves: Vec<TokenTree> = Vec::new();
    map_leaves(ty.to_token_stream(), &mut |leaf| {
        leaves.push(leaf);
        TokenStream::new()
    });
    let leaves: Vec<String> = leaves.iter().map(ToString::to_string).collect();
    (0..leaves.len()).any(|at| *name == leaves[at] && leaves.get(at + 1).is_none_or(|next| next != ":" && next != "as"))
}

/// Whether `name` is `ty`, or is held in it by standard types alone.
fn holds_plainly(ty: &Type, name: &Ident) -> bool {
    match Written::of(ty) {
        Written::Vec(part)
        | Written::Slice(part)
        | Written::Array(part, _)
        | Written::Maybe(part, _)
        | Written::Ref(part, _) => holds_plainly(part, name),
        Written::Tuple(parts) => parts.into_iter().any(|part| holds_plainly(part, name)),
        _ => words(ty) == [name.to_string()],
    }
}

impl Signature {
    fn differentiated_types(&self) -> impl Iterator<Item = &Type> {
        let active = self.parameters.iter().filter(|parameter| parameter.is_active);
        active.map(|parameter| &parameter.ty).chain([&self.differentiated])
    }

    /// Whether the generic parameter `name` is part of an active parameter or of the result.
    pub fn is_differentiated_in(&self, name: &Ident) -> bool {
        self.differentiated_types().any(|ty| mentions(ty, name))
    }

    /// What the differentiable traits among the bounds of `name` say of themselves.
    fn summaries(&self, name: &Ident) -> impl Iterator<Item = Summary> {
        bounds_of(&self.generics, name).into_iter().filter_map(|bound| self.answers.summary(trait_path(bound)?))
    }

    /// Whether the derivatives take the generic parameter `name` for a float.
    pub fn is_generic_float(&self, name: &Ident) -> bool {
        let bounds = bounds_of(&self.generics, name);
        let names: Vec<String> = written::trait_names(bounds.iter().copied()).collect();
        if names.iter().any(|bound| is_one_of(FLOATS, bound)) || self.summaries(name).any(|summary| summary.is_float) {
            return true;
        }
        let last = |bound: &&TypeParamBound| trait_path(bound)?.segments.last().cloned();
        let operators: Vec<_> =
            bounds.iter().filter_map(last).filter(|last| operator(&last.ident.to_string()).is_some()).collect();
        let is_mixed = |last: &syn::PathSegment| {
            written::type_arguments(&last.arguments).iter().any(|right| !mentions(right, name))
        };
        let multiplies = operators.iter().any(|last| last.ident == "Mul" || last.ident == "Div");
        let is_vector = !operators.is_empty() && (!multiplies || operators.iter().any(is_mixed));
        // Any other trait may be a subtrait of `Float`. Where that cannot be asked, or is less likely, its name decides.
        let is_likely = !self.owner.as_ref().is_some_and(|owner| owner.is_trait)
            && self.differentiated_types().any(|ty| holds_plainly(ty, name));
        let sounds_numeric =
            |bound: &String| ["Float", "Real", "Scalar", "Num", "Field"].iter().any(|word| bound.contains(word));
        let may_be_subtrait = |bound: &String| {
            !is_one_of(SAY_NOTHING, bound) && (is_likely || sounds_numeric(bound) || operator(bound).is_some())
        };
        !is_vector
            && self.summaries(name).next().is_none()
            && names.iter().any(may_be_subtrait)
            && self.is_differentiated_in(name)
    }

    /// The bounds that the derivatives add, given the generic parameters that are floats.
    pub fn derivative_bounds(&self, rt: &TokenStream, floats: &[Ident]) -> Vec<WherePredicate> {
        let (mut added, mut vectors) = (Vec::new(), Vec::new());
        for name in self.generics.type_params().map(|parameter| &parameter.ident) {
            let is_closure = written::is_function(bounds_of(&self.generics, name));
            if floats.contains(name) {
                added.push(parse_quote!(#name: #rt::Scalar));
            } else if !is_closure
                && (self.is_differentiated_in(name) || self.summaries(name).any(|summary| summary.needs_tangent))
            {
                added.push(parse_quote!(#name: #rt::Differentiable));
                vectors.push(name.to_string());
            }
        }
        for (ty, bound) in bounds(&self.generics) {
            let is_associated = words(&ty).len() > 1;
            if is_associated && written::trait_names([bound]).any(|name| is_one_of(FLOATS, &name)) {
                added.push(parse_quote!(#ty: #rt::Scalar));
            } else if is_associated || [words(&ty), words(bound)].concat().iter().any(|word| vectors.contains(word)) {
                added.extend(
                    operator_bound(rt, &ty, bound).map(|bound| -> WherePredicate { parse_quote!(#ty: #bound) }),
                );
            }
        }
        added
    }
}
