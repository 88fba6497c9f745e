//! A trait.
//!
//! Each differentiable method gets sweeps that hand on to hidden methods of the trait, which an annotated `impl`
//! overrides. Without that, they are those of the default body. An `impl` that is not annotated may have replaced that
//! body, so a derivative through it does not build.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{TraitItem, parse_quote};

use super::Summary;
use super::function::differentiate;
use super::method::{Expander, Marking};
use crate::emit::{self, Derivatives, Items};
use crate::generics::{self, FLOATS};
use crate::hidden;
use crate::host::{map_leaves, words};
use crate::options::Options;
use crate::signature::{Context, Owner, Signature};
use crate::written::{self, is_one_of};

pub fn expand(mut declaration: syn::ItemTrait, options: &Options, errors: &mut Vec<syn::Error>) -> TokenStream {
    let (rt, this, name) = (options.runtime(), hidden::this(), declaration.ident.clone());
    let is_float = written::trait_names(&declaration.supertraits).any(|name| is_one_of(FLOATS, &name));
    let (arguments, supertraits) = (declaration.generics.split_for_impl().1, &declaration.supertraits);
    let mut generics = declaration.generics.clone();
    generics.params.push(parse_quote!(#this: #name #arguments + #supertraits));
    let expander = Expander::new(
        Owner { ty: parse_quote!(#this), generics, trait_path: Some(parse_quote!(#name #arguments)), is_trait: true },
        [],
    );

    let (mut items, mut summary, mut hidden) =
        (Items::default(), Summary { is_float, ..Summary::default() }, emit::annotation_guard(&name));
    let mut differentiated = Vec::new();
    for item in &mut declaration.items {
        let TraitItem::Fn(method) = item else { continue };
        let Some(arguments) = Marking::take(&mut method.attrs).arguments(&method.sig) else {
            hidden.extend(emit::passive_resolvers(&rt, &syn::Visibility::Inherited, &method.sig));
            continue;
        };
        method.attrs.push(parse_quote!(#[allow(dead_code)]));
        let body = method.default.clone().unwrap_or(parse_quote!({}));
        let attributes = [declaration.attrs.as_slice(), &method.attrs].concat();
        let Ok(function) = expander.function(&attributes, &method.sig, &body).map_err(|error| errors.push(error))
        else {
            continue;
        };
        let (stem, context) = (
            format!("{name}_{}", method.sig.ident.unraw()),
            Context { owner: Some(expander.owner.clone()), ..Context::default() },
        );
        let mut own = expander.options(arguments.clone(), options, errors);
        own.rules = None;
        let signature = Signature::new(&function.sig, &own, context.clone(), errors);
        if !Signature::is_declarable(&function.sig) {
            continue;
        }
        differentiated.extend(
            signature.parameters.iter().filter(|parameter| parameter.is_active).map(|parameter| words(&parameter.ty)),
        );
        differentiated.push(words(&signature.differentiated));
        summary.needs_tangent |= signature.is_differentiated_in(&this);
        summary.has_float_parameter |=
            declaration.generics.type_params().any(|parameter| signature.is_generic_float(&parameter.ident));
        let dispatch = Derivatives::dispatching(function.clone(), signature, own, stem.clone());
        let context = Context { declared: Some(dispatch.declared()), ..context };
        let default = method.default.as_ref().and_then(|_| {
            differentiate(
                function,
                expander.options(arguments, options, &mut Vec::new()),
                context,
                format!("{stem}_default"),
                errors,
            )
        });
        [&dispatch].into_iter().chain(&default).for_each(|derivatives| derivatives.declare(&mut items));
        items.hidden.extend(dispatch.program());
        let inherited = syn::Visibility::Inherited;
        hidden.extend([
            dispatch.resolvers(&inherited),
            dispatch.entries_as(&inherited),
            dispatch.provided(default.as_ref()),
        ]);
        summary.methods.push(dispatch.declared());
    }

    bound_associated_types(&mut declaration, &rt, &differentiated);
    if !is_float {
        let operators: Vec<_> = declaration
            .supertraits
            .iter()
            .filter_map(|bound| generics::operator_bound(&rt, &parse_quote!(Self), bound))
            .collect();
        declaration.supertraits.extend(operators);
    }
    let hidden = map_leaves(hidden, &mut |leaf| if this == leaf.to_string() { quote!(Self) } else { leaf.into() });
    let answerer = super::ask::answerer(&declaration, &declaration.vis, &name, &summary.to_text());
    declaration.items.push(TraitItem::Verbatim(hidden));
    items.shown.extend([declaration.into_token_stream(), answerer]);
    items.open()
}

/// Asks of each associated type in a differentiated position that it has a derivative, and that its operators do.
fn bound_associated_types(declaration: &mut syn::ItemTrait, rt: &TokenStream, differentiated: &[Vec<String>]) {
    for item in &mut declaration.items {
        let TraitItem::Type(syn::TraitItemType { ident, bounds, colon_token, .. }) = item else { continue };
        let is_used = |words: &Vec<String>| words.windows(2).any(|pair| hidden::this() == pair[0] && *ident == pair[1]);
        if written::trait_names(&*bounds).any(|name| is_one_of(FLOATS, &name)) {
            bounds.push(parse_quote!(#rt::Scalar));
        } else if differentiated.iter().any(is_used) {
            let operators: Vec<_> = bounds
                .iter()
                .filter_map(|bound| generics::operator_bound(rt, &parse_quote!(Self::#ident), bound))
                .collect();
            colon_token.get_or_insert_default();
            bounds.push(parse_quote!(#rt::Differentiable));
            bounds.extend(operators);
        }
    }
}
