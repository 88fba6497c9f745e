//! A function's signature, checked and with its options applied.

use paladium_ir::{Mutability, Wrapper};
use quote::format_ident;
use syn::ext::IdentExt;
use syn::visit_mut::{self, VisitMut};
use syn::{Error, FnArg, Ident, Pat, Type, parse_quote};

use crate::host::{private_ident, words};
use crate::options::Options;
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
}

impl Parameter {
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
}

impl Signature {
    pub fn new(signature: &syn::Signature, options: &Options, errors: &mut Vec<Error>) -> Signature {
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
            let FnArg::Typed(input) = input else {
                refuse(input, "a method cannot be differentiated; write a function that takes the fields that it uses");
                continue;
            };
            let name = match &*input.pat {
                Pat::Ident(binding) => binding.ident.clone(),
                _ => private_ident(&format!("arg{position}")),
            };
            let mut ty = (*input.ty).clone();
            generics.visit_type_mut(&mut ty);
            let is_closure = bounds_of(&generics.0, written::referent(&ty)).is_some_and(written::is_function);
            let can_be_active = !written::is_plainly_discrete(&ty) && !is_closure;
            let listed = options.wrt.as_ref().map(|wrt| wrt.iter().find(|listed| listed.unraw() == name.unraw()));
            if let (Some(Some(listed)), false) = (listed, can_be_active) {
                refuse(
                    listed,
                    &format!("`{name}` holds no floats, so it has no derivative; leave it out of `wrt(..)`"),
                );
            }
            let is_active = can_be_active && listed.is_none_or(|listed| listed.is_some());
            parameters.push(Parameter { pattern: (*input.pat).clone(), name, ty, is_active });
        }
        let wrt = options.wrt.as_deref().unwrap_or_default();
        for (position, listed) in wrt.iter().enumerate() {
            if !parameters.iter().any(|parameter| parameter.name.unraw() == listed.unraw()) {
                let names: Vec<String> = parameters.iter().map(|parameter| format!("`{}`", parameter.name)).collect();
                refuse(listed, &format!("there is no parameter `{listed}`; the parameters are {}", names.join(", ")));
            } else if wrt[..position].contains(listed) {
                refuse(listed, &format!("`{listed}` is listed twice"));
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
        Signature { generics: generics.0, parameters, output, wrapper, value, differentiated, aux }
    }

    /// Whether even stubs of the derivatives can be declared.
    pub fn is_declarable(signature: &syn::Signature) -> bool {
        signature.receiver().is_none()
            && signature.asyncness.is_none()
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

    /// Whether the derivatives take the generic parameter `name` for a float.
    pub fn is_generic_float(&self, name: &Ident) -> bool {
        const FLOATS: [&str; 4] = ["Float", "FloatCore", "Real", "Scalar"];
        const SAY_NOTHING: [&str; 16] = [
            "Copy",
            "Clone",
            "Debug",
            "Display",
            "Default",
            "Send",
            "Sync",
            "Sized",
            "Into",
            "AsRef",
            "PartialEq",
            "Eq",
            "PartialOrd",
            "Ord",
            "Hash",
            "Differentiable",
        ];
        let bounds: Vec<String> =
            written::trait_names(bounds_of(&self.generics, &parse_quote!(#name)).unwrap_or_default()).collect();
        let may_be_subtrait = bounds.iter().any(|bound| !SAY_NOTHING.contains(&bound.as_str()));
        bounds.iter().any(|bound| FLOATS.contains(&bound.as_str()))
            || may_be_subtrait && self.is_differentiated_in(name)
    }

    /// Whether the generic parameter `name` is part of an active parameter or of the result.
    pub fn is_differentiated_in(&self, name: &Ident) -> bool {
        let active = self.parameters.iter().filter(|parameter| parameter.is_active).map(|parameter| &parameter.ty);
        active.chain([&self.differentiated]).any(|ty| words(ty).contains(&name.to_string()))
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

/// The bounds on `ty`, if it is a generic parameter.
fn bounds_of<'a>(generics: &'a syn::Generics, ty: &Type) -> Option<Vec<&'a syn::TypeParamBound>> {
    let (name, _) = written::last_segment(ty)?;
    let parameter = generics.type_params().find(|parameter| parameter.ident == name)?;
    let predicates = generics.where_clause.iter().flat_map(|clause| &clause.predicates);
    let further = predicates.filter_map(|predicate| match predicate {
        syn::WherePredicate::Type(predicate) if words(&predicate.bounded_ty) == [name.as_str()] => {
            Some(&predicate.bounds)
        }
        _ => None,
    });
    Some(parameter.bounds.iter().chain(further.flatten()).collect())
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

    /// An elided lifetime in a result is the only one among the parameters.
    fn name_output_lifetimes(&mut self, output: &mut Type, parameters: &[Parameter]) {
        let mentioned: Vec<String> = parameters.iter().flat_map(|parameter| words(&parameter.ty)).collect();
        let only = self
            .0
            .lifetimes()
            .map(|declared| &declared.lifetime)
            .find(|lifetime| mentioned.contains(&lifetime.ident.to_string()));
        self.1 = Some(only.cloned().unwrap_or(parse_quote!('static)));
        self.visit_type_mut(output);
    }
}

impl VisitMut for NameElided {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        match ty {
            Type::BareFn(_) => return,
            Type::Reference(reference) if reference.lifetime.is_none() => reference.lifetime = Some(self.lifetime()),
            _ => {}
        }
        visit_mut::visit_type_mut(self, ty);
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
