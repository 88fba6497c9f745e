//! An `impl` block.
//!
//! That of a differentiable trait gains the trait's hidden methods. That of an operator gets a twin for the runtime's
//! operator trait. Any other gets an inherent twin, with the resolvers and the public calls.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::visit_mut::{self, VisitMut};

use super::function::differentiate;
use super::method::{Expander, Marking};
use super::slope::{self, Stage};
use super::{Answers, Summary, index, operator};
use crate::emit::{self, Derivatives, Items};
use crate::generics::may_be_annotated;
use crate::hidden;
use crate::host::{Op, locate, words};
use crate::options::Options;
use crate::signature::{Context, Owner};
use crate::written::{Written, is_one_of};

/// Standard traits that no derivative goes through, or that Paladium knows without reading.
const LEFT_ALONE: &str = "Clone Copy Debug Display Default Drop PartialEq Eq PartialOrd Ord Hash Error FromStr IndexMut Deref DerefMut \
    AsRef AsMut Borrow Iterator IntoIterator FromIterator Extend Send Sync Differentiable";

fn trait_name(block: &syn::ItemImpl) -> Option<String> {
    Some(block.trait_.as_ref()?.1.segments.last()?.ident.to_string())
}

/// Whether the block cannot be written before it is known whether its trait is differentiable.
pub fn needs_answer(block: &syn::ItemImpl) -> bool {
    trait_name(block).is_some_and(|name| may_be_annotated(&name) && name != "Index" && !is_one_of(LEFT_ALONE, &name))
}

/// The block as it was written, less the attributes that only Paladium knows.
pub fn written(block: &syn::ItemImpl, options: &Options) -> syn::ItemImpl {
    let mut block = block.clone();
    for item in &mut block.items {
        if let syn::ImplItem::Fn(function) = item {
            Marking::take(&mut function.attrs);
            slope::rewrite(&function.sig, &mut function.block, Vec::new(), &options.krate, Stage::Plain);
            // A method may be written for its derivatives alone.
            function.attrs.push(syn::parse_quote!(#[allow(dead_code)]));
        }
    }
    block
}

/// `block`, with a name for each lifetime that its head leaves out. Its functions would take those for their own.
fn name_lifetimes(mut block: syn::ItemImpl) -> syn::ItemImpl {
    struct Namer<'a>(&'a mut syn::Generics);
    impl VisitMut for Namer<'_> {
        fn visit_type_reference_mut(&mut self, reference: &mut syn::TypeReference) {
            reference.lifetime.get_or_insert_with(|| syn::parse_quote!('_));
            visit_mut::visit_type_reference_mut(self, reference);
            // The head implies this, but the hidden methods of a trait must be told.
            let syn::TypeReference { elem, lifetime, .. } = reference;
            self.0.make_where_clause().predicates.push(syn::parse_quote!(#elem: #lifetime));
        }

        fn visit_lifetime_mut(&mut self, lifetime: &mut syn::Lifetime) {
            if lifetime.ident == "_" {
                *lifetime = syn::Lifetime::new(&format!("'owner{}", self.0.params.len()), Span::call_site());
                self.0.params.insert(0, syn::parse_quote!(#lifetime));
            }
        }

        fn visit_type_bare_fn_mut(&mut self, _: &mut syn::TypeBareFn) {}

        fn visit_parenthesized_generic_arguments_mut(&mut self, _: &mut syn::ParenthesizedGenericArguments) {}
    }
    let mut namer = Namer(&mut block.generics);
    namer.visit_type_mut(&mut block.self_ty);
    block.trait_.iter_mut().for_each(|(_, path, _)| namer.visit_path_mut(path));
    block
}

/// One function of the block, with its derivatives unless it is left out.
struct Member {
    function: syn::ImplItemFn,
    derivatives: Option<Derivatives>,
}

pub fn derivatives(
    block: &syn::ItemImpl,
    options: &Options,
    answers: &Answers,
    errors: &mut Vec<syn::Error>,
) -> TokenStream {
    let op = trait_name(block).and_then(|name| Op::of_trait(&name));
    let is_total = matches!(op, Some((Op::Sum | Op::Product, _)));
    let block = &match op {
        Some(_) if is_total => operator::on_a_vec(block.clone(), &options.runtime()),
        Some(_) => block.clone(),
        None => name_lifetimes(block.clone()),
    };
    let (name, trait_path) = (trait_name(block).unwrap_or_default(), block.trait_.as_ref().map(|(_, path, _)| path));
    let associated = block.items.iter().filter_map(|item| match item {
        syn::ImplItem::Type(associated) if associated.generics.params.is_empty() => {
            Some((associated.ident.to_string(), associated.ty.clone()))
        }
        _ => None,
    });
    let owner = Owner {
        ty: (*block.self_ty).clone(),
        generics: block.generics.clone(),
        trait_path: trait_path.cloned(),
        is_trait: false,
    };
    let expander = Expander::new(owner, associated);
    if name == "Index" {
        return index::expand(block, &expander, &options.runtime()).unwrap_or_else(|error| {
            errors.push(error);
            TokenStream::new()
        });
    }
    if is_one_of(LEFT_ALONE, &name) {
        return TokenStream::new();
    }

    let summary = trait_path.and_then(|path| answers.summary(path));
    let summary = summary.as_ref();
    if summary.is_some() && matches!(Written::of(&block.self_ty), Written::Slice(_)) {
        let message =
            "a differentiable trait needs a type with a size; implement it for `Vec<T>`, or write a free function";
        errors.push(syn::Error::new_spanned(&block.self_ty, message));
        return written(block, options).into_token_stream();
    }
    let is_operator = op.is_some();
    let functions = block
        .items
        .iter()
        .filter_map(|item| if let syn::ImplItem::Fn(function) = item { Some(function) } else { None });
    let member = |function: &syn::ImplItemFn| {
        let (mut function, stem) = (function.clone(), function.sig.ident.unraw().to_string());
        let declared = summary.and_then(|summary| summary.methods.iter().find(|method| method.name == stem)).cloned();
        let arguments = match (Marking::take(&mut function.attrs), &declared) {
            (_, None) if summary.is_some() => None,
            (Marking::Unmarked, Some(_)) => Some(TokenStream::new()),
            (marking, _) => marking.arguments(&function.sig),
        };
        if let Some(path) = trait_path.filter(|_| is_operator && !is_total) {
            operator::spell_operand(&mut function.sig, path);
        }
        let derivatives = arguments.and_then(|arguments| {
            let attributes = [block.attrs.as_slice(), &function.attrs].concat();
            let free = expander
                .function(&attributes, &function.sig, &function.block)
                .map_err(|error| errors.push(error))
                .ok()?;
            let mut options = expander.options(arguments, options, errors);
            options.aux |= declared.as_ref().is_some_and(|declared| declared.aux);
            let context = Context { owner: Some(expander.owner.clone()), answers: answers.clone(), declared };
            differentiate(free, options, context, stem, errors)
        });
        Member { function, derivatives }
    };
    let members: Vec<Member> = functions.map(member).collect();

    let mut items = Items::default();
    items.hidden.extend(trait_path.map(|path| {
        let names = path.segments.iter().map(|segment| &segment.ident);
        let leading = &path.leading_colon;
        quote!(use #leading #(#names)::* as _;)
    }));
    members.iter().flat_map(|member| &member.derivatives).for_each(|derivatives| derivatives.declare(&mut items));
    if let Some(path) = trait_path.filter(|_| !is_operator && expander.owner.is_record()) {
        let derivatives = members.iter().flat_map(|member| &member.derivatives);
        items.hidden.extend(derivatives.filter_map(|derivatives| unhidden(path, summary.is_some(), derivatives)));
    }
    match summary {
        Some(summary) => items.shown.extend(with_hidden_methods(block, options, summary, &members).into_token_stream()),
        None if let Some(op) = op => items.hidden.extend(
            members.iter().flat_map(|member| &member.derivatives).map(|derivatives| operator::twin(op, derivatives)),
        ),
        None => {
            items.shown.extend(needs_answer(block).then(|| written(block, options).into_token_stream()));
            items.hidden.extend(
                inherent_twin(block, &expander.owner, &members, options).map_err(|error| errors.push(error)).ok(),
            );
        }
    }
    items.enclosed()
}

/// Has rustc refuse a method of the trait at `path` that a plain inherent method hides, since a call of that one would
/// find this one's derivative. `has_resolver` says that the trait has a resolver of its own.
fn unhidden(path: &syn::Path, has_resolver: bool, derivatives: &Derivatives) -> Option<TokenStream> {
    let interface = derivatives.interface();
    let (rt, generics, bounds, name) =
        (&interface.rt, &interface.generics, interface.bounds(), &interface.function.sig.ident);
    let owner = interface.signature.owner.as_ref()?;
    let (ty, resolver) = (&owner.ty, hidden::resolver(&name.unraw().to_string()));
    let is_generic = !interface.own_names(true).is_empty() || !interface.own_names(false).is_empty();
    if interface.function.sig.receiver().is_none() || is_generic {
        return None;
    }
    let check = |ty: TokenStream, path: TokenStream| {
        let resolvers = if has_resolver { quote!(<#ty>::#resolver, <#ty as #path>::#resolver) } else { quote!((), ()) };
        let (methods, twins) = (quote!(<#ty>::#name, <#ty as #path>::#name), quote!(#rt::Twins));
        locate(quote!(#rt::is_unhidden((#twins(#methods).likeness(), #twins(#resolvers).likeness()))), name.span())
    };
    if !owner.generics.params.is_empty() {
        let check = check(quote!(#ty), quote!(#path));
        let is_named = path.segments.last()?.arguments.is_none();
        return is_named
            .then(|| quote!(const _: () = { use #rt::lookup::*; fn check #generics() #bounds { #check } };));
    }
    // In a module of its own, no other trait with a method of this name is in scope.
    let check = check(quote!(<Owner as Names>::Type), quote!(Fallback));
    Some(quote! {
        const _: () = {
            mod alone {
                use #rt::Differs as _;
                pub(super) struct Owner;
                pub(super) trait Names { type Type; }
                trait Fallback { fn #name() {} fn #resolver() {} }
                impl<T> Fallback for T {}
                fn check() { #check }
            }
            impl alone::Names for alone::Owner { type Type = #ty; }
        };
    })
}

fn inherent_twin(
    block: &syn::ItemImpl,
    owner: &Owner,
    members: &[Member],
    options: &Options,
) -> syn::Result<TokenStream> {
    if let Some((_, path, _)) = block.trait_.as_ref().filter(|_| !owner.is_record()) {
        let message = "for a type that is not a struct or an enum of your own, the trait needs `#[differentiable]` too";
        return Err(syn::Error::new_spanned(path, message));
    }
    let items = |Member { function, derivatives }: &Member| {
        let vis = if block.trait_.is_some() { syn::parse_quote!(pub) } else { function.vis.clone() };
        match derivatives {
            Some(derivatives) => [derivatives.resolvers(&vis), derivatives.entries_as(&vis)].into_iter().collect(),
            None => emit::passive_resolvers(&options.runtime(), &vis, &function.sig),
        }
    };
    let (items, ty, (generics, _, clause)) = (members.iter().map(items), &owner.ty, owner.generics.split_for_impl());
    let programs = members.iter().flat_map(|member| &member.derivatives).map(Derivatives::program);
    let sketched = members.iter().filter(|_| block.trait_.is_none()).filter_map(|member| {
        let (rt, name) = (options.runtime(), member.function.sig.ident.unraw().to_string());
        member.derivatives.as_ref()?.sketched(ty, quote!(#rt::sketch::Named<{ #rt::key(#name) }>))
    });
    Ok(quote!(#(#programs)* #(#sketched)* impl #generics #ty #clause { #(#items)* }))
}

/// The block of a differentiable trait, with that trait's hidden methods and the bounds that they need.
fn with_hidden_methods(
    block: &syn::ItemImpl,
    options: &Options,
    summary: &Summary,
    members: &[Member],
) -> syn::ItemImpl {
    let (mut whole, guard) = (written(block, options), hidden::of_trait("annotated", "impl"));
    let mut hidden = quote!(#[doc(hidden)] #[inline(always)] fn #guard<Mode>(_: &Mode) {});
    // The trait's own methods ask for what its float parameters need. The rest can only be asked of the whole block.
    let in_trait = block
        .trait_
        .iter()
        .filter(|_| summary.has_float_parameter)
        .flat_map(|(_, path, _)| words(path))
        .collect::<Vec<_>>();
    let is_outer = |word: &String| {
        block.generics.type_params().any(|parameter| parameter.ident == word) && !in_trait.contains(word)
    };
    for Member { function, derivatives } in members {
        let declared = summary.methods.iter().find(|method| function.sig.ident.unraw() == method.name);
        match (declared, derivatives) {
            (Some(declared), Some(derivatives)) => {
                hidden.extend(derivatives.overrides(declared));
                let added =
                    derivatives.added_bounds().into_iter().filter(|bound| words(bound).first().is_some_and(is_outer));
                whole.generics.make_where_clause().predicates.extend(added);
            }
            (Some(declared), None) => hidden.extend(emit::passive_override(declared)),
            (None, _) => {}
        }
    }
    whole.items.push(syn::ImplItem::Verbatim(hidden));
    whole
}
