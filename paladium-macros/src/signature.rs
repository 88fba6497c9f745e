//! A function's signature, checked and with its options applied.

use std::collections::HashSet;

use paladium_ir::{Mutability, Wrapper};
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident};
use syn::ext::IdentExt;
use syn::visit_mut::{self, VisitMut};
use syn::{Error, FnArg, Ident, Pat, Type, parse_quote};

use crate::callback::Callback;
use crate::emit::SlotKind;
use crate::generics::{bounds, bounds_of, mentions, trait_path};
use crate::host::{private_ident, words};
use crate::item::{Answers, Declared};
use crate::options::{Options, Wrt};
use crate::written::{self, Written};

/// A parameter.
pub struct Parameter {
    pub pattern: Pat,
    /// Its own name, or one made for it if it is a pattern.
    pub name: Ident,
    /// Its type, in which each `impl Trait` and elided lifetime has become a generic parameter.
    pub ty: Type,
    /// Whether the public calls give a gradient in it.
    pub is_active: bool,
    /// The fields that they give it in, if not in the whole.
    pub picks: Vec<syn::Member>,
    /// Its signature, if it is a closure that a derivative may come out of.
    pub closure: Option<Callback>,
    /// Whether that derivative is asked for, though the function may give the closure no differentiated value.
    pub wants_captures: bool,
}

/// The `impl` or the trait that a function belongs to.
#[derive(Clone)]
pub struct Owner {
    /// What `Self` is. In a trait, it is the last of the generic parameters.
    pub ty: Type,
    pub generics: syn::Generics,
    pub trait_path: Option<syn::Path>,
    /// Whether it is the trait's declaration.
    pub is_trait: bool,
}

impl Owner {
    /// Whether `Self` looks like a struct or an enum of the user's.
    pub fn is_record(&self) -> bool {
        let is_generic = self.generics.type_params().any(|parameter| words(&self.ty) == [parameter.ident.to_string()]);
        matches!(Written::of(&self.ty), Written::Other(Type::Path(_))) && !is_generic
    }
}

/// What is known of a function from outside it.
#[derive(Clone, Default)]
pub struct Context {
    pub owner: Option<Owner>,
    pub answers: Answers,
    /// What its trait says of it.
    pub declared: Option<Declared>,
}

impl Parameter {
    pub fn is_receiver(&self) -> bool {
        matches!(&self.pattern, Pat::Ident(binding) if binding.ident == "self")
    }

    /// The name that the user knows it by.
    pub fn written_name(&self) -> String {
        if self.is_receiver() { "self".into() } else { self.name.unraw().to_string() }
    }

    /// The type in which a backward sweep may be given it again. A closure never is.
    pub fn again_ty(&self) -> TokenStream {
        if self.closure.is_some() { quote::quote!(()) } else { self.ty.to_token_stream() }
    }

    /// Its type in the plain function.
    pub fn plain_ty(&self) -> TokenStream {
        self.closure.as_ref().and_then(|closure| closure.written.as_deref()).unwrap_or(&self.ty).to_token_stream()
    }

    pub fn is_mutable_reference(&self) -> bool {
        matches!(Written::of(&self.ty), Written::Ref(_, Mutability::Mutable))
    }
}

/// What the derivatives need to know of a signature.
pub struct Signature {
    pub generics: syn::Generics,
    pub parameters: Vec<Parameter>,
    /// The result, as written.
    pub output: Type,
    /// Set if the function can fail.
    pub wrapper: Option<Wrapper>,
    /// The result inside the wrapper.
    pub value: Type,
    /// The part of `value` that is differentiated: all of it, unless the function has `aux`.
    pub differentiated: Type,
    pub aux: bool,
    pub owner: Option<Owner>,
    pub answers: Answers,
    /// Whether a trait has fixed its slots.
    pub is_declared: bool,
}

impl Signature {
    pub fn new(signature: &syn::Signature, options: &Options, context: Context, errors: &mut Vec<Error>) -> Signature {
        let mut refuse = |tokens: &dyn quote::ToTokens, message: &str| errors.push(Error::new_spanned(tokens, message));
        if let Some(token) = &signature.asyncness {
            refuse(token, "an `async` function cannot be differentiated; move its arithmetic into a plain function");
        }
        if let Some(token) = &signature.unsafety {
            refuse(token, "an `unsafe` function cannot be differentiated; move its arithmetic into a safe function");
        }

        let mut generics = NameElided(signature.generics.clone(), None);
        let mut parameters = Vec::new();
        for (position, input) in signature.inputs.iter().enumerate() {
            let (pattern, mut ty) = match input {
                FnArg::Typed(input) => ((*input.pat).clone(), (*input.ty).clone()),
                FnArg::Receiver(syn::Receiver { reference, mutability, self_token, ty, .. }) => {
                    let (ident, mutability) =
                        (Ident::new("self", self_token.span), mutability.filter(|_| reference.is_none()));
                    (
                        Pat::Ident(syn::PatIdent { attrs: Vec::new(), by_ref: None, mutability, ident, subpat: None }),
                        (**ty).clone(),
                    )
                }
            };
            let written_name = if let Pat::Ident(binding) = &pattern {
                binding.ident.clone()
            } else {
                private_ident(&format!("arg{position}"))
            };
            generics.visit_type_mut(&mut ty);
            let is_closure = written::is_function(bounds_of(&generics.0, written::referent(&ty)));
            let closure = Callback::of(&ty, &generics.0).filter(|closure| {
                !closure.is_discrete()
                    && options.rules.is_none()
                    && !matches!(Written::of(written::referent(&ty)), Written::Other(Type::BareFn(_)))
            });
            let items = written::lent_items(bounds_of(&generics.0, written::referent(&ty)));
            let is_device = written::is_device(bounds_of(&generics.0, written::referent(&ty)));
            let can_be_active =
                !written::is_plainly_discrete(items.as_ref().unwrap_or(&ty)) && !is_closure && !is_device;
            let listed: Vec<&Wrt> =
                options.wrt.iter().flatten().filter(|listed| listed.name.unraw() == written_name.unraw()).collect();
            if let (Some(listed), false) = (listed.first(), can_be_active || closure.is_some()) {
                refuse(
                    listed,
                    &format!("`{written_name}` holds no floats, so it has no derivative; leave it out of `wrt(..)`"),
                );
            }
            let is_wanted = match &context.declared {
                Some(declared) => declared.slots.get(position) != Some(&SlotKind::Passive),
                None => options.wrt.is_none() || !listed.is_empty(),
            };
            if can_be_active && is_wanted && items.is_some() {
                let message = "Paladium cannot see what stands behind this parameter, so it has no tangent; take a slice \
                               or a `Vec`, or leave it out of `wrt(..)`";
                refuse(input, message);
            }
            let can_be_active = can_be_active && items.is_none();
            let picks: Vec<syn::Member> = listed.iter().filter_map(|listed| listed.field.clone()).collect();
            if let Some(whole) = listed.iter().find(|listed| listed.field.is_none()).filter(|_| !picks.is_empty()) {
                refuse(whole, &format!("`{written_name}` is listed both whole and by its fields"));
            }
            let mut name = if written_name == "self" { format_ident!("self_") } else { written_name };
            if name == signature.ident {
                // Generated code names the function where the parameter is in scope.
                name.set_span(name.span().resolved_at(proc_macro2::Span::mixed_site()));
            }
            parameters.push(Parameter {
                pattern,
                name,
                ty,
                is_active: can_be_active && is_wanted,
                picks,
                wants_captures: closure.is_some() && is_wanted,
                closure,
            });
        }
        let wrt = options.wrt.as_deref().unwrap_or_default();
        let names: Vec<String> = parameters.iter().map(Parameter::written_name).collect();
        for (position, listed) in wrt.iter().enumerate() {
            if !names.contains(&listed.name.unraw().to_string()) {
                let names: Vec<String> = names.iter().map(|name| format!("`{name}`")).collect();
                refuse(
                    listed,
                    &format!("there is no parameter `{}`; the parameters are {}", listed.name, names.join(", ")),
                );
            } else if wrt[..position].contains(listed) {
                refuse(listed, &format!("`{}` is listed twice", listed.to_token_stream().to_string().replace(' ', "")));
            }
        }

        let mut output: Type = match &signature.output {
            syn::ReturnType::Default => parse_quote!(()),
            syn::ReturnType::Type(_, ty) => (**ty).clone(),
        };
        generics.name_output_lifetimes(&mut output, &parameters);
        if words(&output).iter().any(|word| word == "impl") {
            refuse(
                &output,
                "Paladium cannot see the tangent of an `impl Trait`; write the result's type, such as `Vec<f64>`",
            );
        }
        let (value, wrapper) = match Written::of(&output) {
            Written::Maybe(payload, wrapper) => (payload.clone(), Some(wrapper)),
            _ => (output.clone(), None),
        };
        let loss = match Written::of(&value) {
            Written::Tuple(parts) if options.aux && parts.len() == 2 => Some(parts[0].clone()),
            _ => None,
        };
        if options.aux && loss.is_none() {
            refuse(&signature.output, "with `aux`, the result must be written as a pair: `(loss, extra)`");
        }
        let (aux, differentiated) = (loss.is_some(), loss.unwrap_or(value.clone()));
        Signature {
            generics: generics.0,
            parameters,
            output,
            wrapper,
            value,
            differentiated,
            aux,
            is_declared: context.declared.is_some() || context.owner.as_ref().is_some_and(|owner| owner.is_trait),
            owner: context.owner,
            answers: context.answers,
        }
    }

    /// Whether a derivative could come out of the function, as far as its types show.
    pub fn has_outputs(&self) -> bool {
        let is_output = |parameter: &Parameter| {
            parameter.is_active && parameter.is_mutable_reference() || parameter.closure.is_some()
        };
        !written::is_plainly_discrete(&self.value) || self.parameters.iter().any(is_output)
    }

    /// Whether even stubs of the derivatives can be declared.
    pub fn is_declarable(signature: &syn::Signature) -> bool {
        signature.asyncness.is_none()
            && signature.unsafety.is_none()
            && !words(&signature.output).contains(&"impl".into())
    }

    /// The result's type, with `value` in place of what the wrapper holds.
    pub fn wrapped(&self, value: Type) -> Type {
        let mut output = self.output.clone();
        match payload_mut(&mut output).filter(|_| self.wrapper.is_some()) {
            Some(payload) => *payload = value,
            None => output = value,
        }
        output
    }

    /// The function pointer that stands for the generic parameter `name` in a backward sweep, if that is the type of
    /// closures and no more. Its own type would keep what they borrow borrowed.
    pub fn stand_in_for(&self, name: &Ident) -> Option<TokenStream> {
        let mut users = self.parameters.iter().filter(|parameter| mentions(&parameter.ty, name));
        let pointer = users.clone().next()?.closure.as_ref()?.pointer();
        let is_alone =
            users.all(|user| words(written::referent(&user.ty)) == [name.to_string()]) && !mentions(&self.output, name);
        let is_own =
            !self.owner.iter().flat_map(|owner| owner.generics.type_params()).any(|outer| outer.ident == *name);
        (is_alone && is_own).then_some(pointer)
    }

    /// The names of the traits that the function is known to see.
    pub fn traits(&self) -> HashSet<String> {
        let paths = bounds(&self.generics).into_iter().filter_map(|(_, bound)| trait_path(bound));
        let paths = paths.chain(self.owner.iter().flat_map(|owner| &owner.trait_path));
        paths.filter_map(|path| Some(path.segments.last()?.ident.to_string())).collect()
    }
}

fn payload_mut(ty: &mut Type) -> Option<&mut Type> {
    match ty {
        Type::Group(syn::TypeGroup { elem, .. }) | Type::Paren(syn::TypeParen { elem, .. }) => payload_mut(elem),
        Type::Path(path) => match &mut path.path.segments.last_mut()?.arguments {
            syn::PathArguments::AngleBracketed(arguments) => arguments
                .args
                .iter_mut()
                .find_map(|argument| if let syn::GenericArgument::Type(ty) = argument { Some(ty) } else { None }),
            _ => None,
        },
        _ => None,
    }
}

/// Makes a generic parameter of each `impl Trait` and elided lifetime, so that the sweeps can name them.
/// The second field is the lifetime that all elided ones stand for, in a result.
struct NameElided(syn::Generics, Option<syn::Lifetime>);

impl NameElided {
    fn lifetime(&mut self) -> syn::Lifetime {
        self.1.clone().unwrap_or_else(|| {
            let lifetime = syn::Lifetime::new(&format!("'arg{}", self.0.params.len()), proc_macro2::Span::call_site());
            self.0.params.insert(0, parse_quote!(#lifetime));
            lifetime
        })
    }

    /// An elided lifetime in a result is that of `&self`, or else the only one among the parameters.
    fn name_output_lifetimes(&mut self, output: &mut Type, parameters: &[Parameter]) {
        let mentioned: Vec<String> = parameters.iter().flat_map(|parameter| words(&parameter.ty)).collect();
        let only = self
            .0
            .lifetimes()
            .map(|declared| &declared.lifetime)
            .find(|lifetime| mentioned.contains(&lifetime.ident.to_string()));
        let own = parameters.first().filter(|first| first.is_receiver()).and_then(|receiver| match &receiver.ty {
            Type::Reference(reference) => reference.lifetime.as_ref(),
            _ => None,
        });
        self.1 = Some(own.or(only).cloned().unwrap_or(parse_quote!('static)));
        self.visit_type_mut(output);
    }
}

impl VisitMut for NameElided {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        match ty {
            Type::BareFn(_) => return,
            Type::Reference(reference) if reference.lifetime.is_none() => reference.lifetime = Some(self.lifetime()),
            Type::Path(path) => written::show_lifetime(&mut path.path),
            _ => {}
        }
        visit_mut::visit_type_mut(self, ty);
        if let (Type::Reference(syn::TypeReference { lifetime: Some(lifetime), elem, .. }), None) = (&ty, &self.1) {
            // What a parameter's type implies is spelt out for the hidden functions that lack the parameter. The first
            // bound makes the lifetime early-bound in every `impl` of a trait alike.
            let held: Vec<Ident> =
                self.0.type_params().map(|held| held.ident.clone()).filter(|held| mentions(elem, held)).collect();
            let is_associated =
                |own: &syn::TypeParam| words(elem).contains(&own.ident.to_string()) && !held.contains(&own.ident);
            let associated = self.0.type_params().any(is_associated).then_some(elem).into_iter();
            let inner = self
                .0
                .lifetimes()
                .map(|inner| &inner.lifetime)
                .filter(|inner| words(elem).contains(&inner.ident.to_string()));
            let bounds: syn::WhereClause = parse_quote!(where #lifetime: #lifetime, #(#associated: #lifetime,)* #(#inner: #lifetime,)* #(#held: #lifetime),*);
            self.0.make_where_clause().predicates.extend(bounds.predicates);
        }
        if let (Type::ImplTrait(syn::TypeImplTrait { bounds, .. }), None) = (&ty, &self.1) {
            let name = format_ident!("Impl{}", self.0.params.len());
            self.0.params.push(parse_quote!(#name: #bounds));
            *ty = parse_quote!(#name);
        }
    }

    fn visit_lifetime_mut(&mut self, lifetime: &mut syn::Lifetime) {
        if lifetime.ident == "_" {
            *lifetime = self.lifetime();
        }
    }

    fn visit_parenthesized_generic_arguments_mut(&mut self, _: &mut syn::ParenthesizedGenericArguments) {}
}
